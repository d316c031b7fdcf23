// Values that are vectors or structs already, private arrays, and the helpers that take them.

KERNEL(vector_arithmetic)
{
    int i = get_global_id(0);
    float4 v = (float4)(f[i], 2.0f, (float2)(a[i]));
    v.xy = v.yx;
    v *= f[i];
    v.hi -= v.lo;
    int4 below = v < 1.0f;
    v = below ? -v : fmax(v, 0.5f);
    v = select(v, v.wzyx, (int4)(a[i], -a[i], 1, -1));
    real[i] = v.x + v.y + v.z + v.w;
    out[i] = below.x + 2 * below.w + 4 * any(below) + 8 * all(below.xy) + 16 * (!below).y + 32 * (below && a[i]).z;
}

KERNEL(narrow_vectors_do_not_promote)
{
    int i = get_global_id(0);
    uchar4 bytes = (uchar4)(a[i], 200, i, 7);
    bytes = (bytes + (uchar)100) / (uchar)3 << (uchar4)(9, 1, 2, a[i]);
    char4 signs = as_char4(bytes) > (char)0;
    short2 wide = convert_short2_sat(bytes.xz) * (short)300;
    int2 truths = (int2)((bool)a[i]);
    wide++;
    out[i] = as_int(bytes) + signs.x + wide.x / 7 + abs(wide).y + truths.y + as_int(convert_uchar4_sat(signs));
}

KERNEL(products_stay_apart_in_literals)
{
    int i = get_global_id(0);
    float2 product = (float2)(f[i] * f[i], f[i] * 3.1f) - 1.1f;
    real[i] = product.x + (product * product).y;
}

KERNEL(vectors_under_masks_and_in_loops)
{
    int i = get_global_id(0);
    int2 at = {a[i], 0}, step = (int2)(1, 2);
    float3 sum = 0;
    for (int2 k = at; k.x < 5 && (k * k).y < 90; k += step)
        sum += (float3)(convert_float2(k), 1);
    while ((at + step).x > 3)
        at -= step;
    if (a[i] > 0)
        sum = sum.zxy;
    real[i] = sum.x - sum.z;
    out[i] = at.y;
}

typedef struct { float2 at; int weight; } point;

point moved(point p, float by)
{
    if (by < 0)
        return p;
    p.at += by;
    p.weight++;
    return p;
}

KERNEL(structs_by_value)
{
    int i = get_global_id(0);
    point p = {(float2)(f[i], 1), a[i]}, zero = {0}, q = moved(p, f[i]);
    q = a[i] & 1 ? moved(q, 2) : zero;
    real[i] = q.at.x - p.at.y;
    out[i] = q.weight;
}

void divide(int x, int *quotient, int *rest)
{
    if (x == 0)
        return;
    if (x > 3) {
        *quotient = x / 3;
        if (x == 7)
            return;
    }
    rest[0] += x % 3;
}

int advance(point *p, int by) { p->weight += by; return by + p->weight; }

KERNEL(out_parameters)
{
    int i = get_global_id(0), quotient = -1, rest = 10;
    point p = {(float2)(0), i};
    divide(a[i], &quotient, &rest);
    divide(rest, &rest, &rest);
    int first = advance(&p, p.weight);
    out[i] = quotient * 100 + rest + first + (a[i] > 0 && advance(&p, 2) > 9) + p.weight;
}

float2 clamped(__global const float *f, int2 at, int n)
{
    if (at.x < 0 || at.x >= n)
        return (float2){0, 0};
    return (float2){f[at.x], at.y};
}

KERNEL(helpers_that_guard_their_loads)
{
    int i = get_global_id(0);
    float sum = 0;
    for (int k = -2; clamped(f, (int2)(k + 2, k), n).y < 3; k++)
        sum += clamped(f, (int2)(i + k, k), n).x;
    real[i] = a[i] < 0 ? sum : clamped(f, (int2)(a[i] * 20, 0), n).x;
}

void square_all(int *values, int count)
{
    for (int k = 0; k < count; k++)
        values[k] *= values[k];
}

KERNEL(arrays_of_vectors)
{
    int i = get_global_id(0), table[2][3], row[4];
    for (int k = 0; k < 6; k++)
        table[k / 3][k % 3] = row[k & 3] = a[i] + k;
    if (a[i] > 2)
        table[1][n % 3] += 50;
    table[a[i] & 1][2]++;
    square_all(row, 4);
    out[i] = table[1][n % 3] + table[0][abs(a[i]) % 3] + row[a[i] & 3];
}

KERNEL(spaced_and_reversed_loads)
{
    int i = get_global_id(0);
    if (i >= n / 4)
        return;
    out[i] = a[3 * i + 1] + 10 * a[4 * i + 3] + 100 * a[2 * i] + 1000 * a[n - 1 - i];
}

KERNEL(a_dimension_that_is_not_constant)
{
    int i = get_global_id(0);
    out[i] = a[i] + get_global_id(n & 2 ? 0 : 1) + 3 * get_global_size(abs(a[i]) % 3);
}

__constant int scale = 3;

int2 scaled(int2 v) { return max(v * scale, 0); }

KERNEL(names_that_a_helper_needs_too)
{
    int i = get_global_id(0), max = a[i], scale = 2, select = 0;
    if (max > 3)
        select = scaled((int2)(max, scale)).x;
    out[i] = select + scale;
}

KERNEL(parameters_that_move)
{
    int i = get_global_id(0), before = a[0];
    a += i;
    out = out + i;
    if (i >= n)
        return;
    *out = *a + before;
}

KERNEL(vectors_in_a_step_and_bools_as_operands)
{
    int i = get_global_id(0);
    int2 v = (int2)(i, 1), sum = 0;
    bool positive = a[i] > 0;
    for (int j = 0; j < 3; j++, sum += v)
        v = v.yx + 1;
    out[i] = sum.x + 1000 * (v + positive).x;
}
