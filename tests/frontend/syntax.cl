// Syntax that trips parsers. It must compile to the same code once printed from the tree.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define ROUNDS 4
#define NEGATIVE -1

typedef float pair __attribute__((ext_vector_type(2)));
typedef __global const float *input;
typedef int row[3];
struct node;
struct __attribute__((packed)) tight { char c; int i; };
typedef struct { float re, im; } __attribute__((aligned(16))) complex_t, *complex_p;
struct outer { struct inner { short s[2]; } in; union { int i; float f; }; enum { LOW, HIGH = 5, TOP } level; };
enum signs { MINUS = -1, PLUS = 1, };
__constant int table[][2] = {1, 2, {3, 4}, [3] = {5}};
__constant char greeting[] = "hi" "\x21";
__constant sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;
static inline int helper(const int, row r) __attribute__((always_inline));
;
static inline int helper(const int x, row r) { return x + r[1] + sizeof(table) + sizeof greeting; }
float sum(const float values[const 2], int (*grid)[3]) { return values[0] + 1[values] + (*grid)[2]; }

kernel __attribute__((reqd_work_group_size(ROUNDS, 1, 1))) void __attribute__((vec_type_hint(float4)))
everything(input in, global float4 *__private restrict out, __const unsigned long int n,
           read_only image2d_t image, local uint *shared, __global half *halves, constant struct tight *t)
{
    float4 v = (float4)(1.0f, (float2)(in[0], 2), 3), w = (float4)(0), u = {1, 2, 3, 4};
    float x = (float4)(1, 2, 3, 4).y + (float2)(in[1], in[2]).yx.x + ((float3)(2.0f)).s2, *p = &x;
    half h = 1.5h + halves[0];
    pair two = (pair)(x, -NEGATIVE);
    int grid[2][3] = {{1}, 2, 3}, count = vec_step(float3) + vec_step(v) - -1 + - -n;
    struct outer o = {.in.s[1] = 2, .level = TOP, .f = 1};
    complex_t z = (complex_t){.im = 1}, zs[2];
    enum signs sign_of = n ? MINUS : PLUS;
    signed char tiny = '\377';
    long long unsigned huge = 1ULL << 40;
    typedef int count_t;
    {
        int count_t = 3;
        count += count_t * 2;
    }
    o.i = 0x7fffffff + 1u + 017 + 0xffffffff + 2147483648 + 'a' + sizeof(struct outer);
    zs[0] = z;
    v.hi = v.lo.yx * two;
    w.s03 += v.even;
    w = v > u ? w : -u;
    #pragma unroll ROUNDS
    for (count_t k = 0, j = 1; k < ROUNDS; k++, j <<= 1)
        if (k)
            if (j > 2) continue; else x += j;
        else
            #pragma unroll
            for (;;) break;
    __attribute__((opencl_unroll_hint(2))) while (x < 9) x *= 2;
    do x--; while (x > 20);
    switch (count) {
    case LOW:
    case HIGH + 1: x = 1;
    default: { x += 2; break; }
    case 9: ;
    }
    if (n > 9) goto end;
    x += helper(count, grid[1]) + sum(p, grid) + (n, tiny) + (&zs[0])->im + o.f + h + t->i + huge;
    x += (count & 1 == 1) + (count << 1 + 1) + !count + ~count + (count ? 1 : 2.5) + sign_of + table[3][0];
    out[0] = v + w * x + read_imagef(image, sampler, (int2)(0, 1)) + convert_float4_rte(v < w);
    out[1] = shuffle(v, (uint4)(3, 2, 1, 0)) + vload_half4(0, halves) + as_float4(as_long2(v)) + M_PI_F;
    atomic_inc(shared);
    atomic_cmpxchg(shared, 1, 2);
    atomic_add((global float *)out, 1);
    event_t copied = async_work_group_copy(shared, (global const uint *)in, 4, 0);
    wait_group_events(1, &copied);
    printf("%d\n", count);
end:
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
