// Kernels in the styles of published packages and of the classic suites. They have no rivals.
// All take the same arguments: n x n items, and buffers of 4 * n * n values.
#define KERNEL(name) __kernel void name(__global const float *in, __global const int *keys, \
                                        __global float *out, int n)
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))

// A tone curve on RGBA pixels.
KERNEL(tone_curve)
{
    float4 pixel = ((__global const float4 *)in)[Y * n + X];
    float luma = 0.3f * pixel.x + 0.6f * pixel.y + 0.1f * pixel.z;
    pixel.xyz *= pow(luma + 0.1f, 0.45f) / (luma + 0.1f);
    ((__global float4 *)out)[Y * n + X] = clamp(pixel, 0.0f, 1.0f);
}

KERNEL(blend_pixels)
{
    __global const float4 *pixels = (__global const float4 *)in;
    ((__global float4 *)out)[Y * n + X] = 0.25f * pixels[Y * n + X] + 0.75f * pixels[X];
}

float2 times(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

KERNEL(complex_polynomial)
{
    float2 z = vload2(Y * n + X, in), sum = 0.0f;
    for (int k = 0; k < 12; k++)
        sum = times(sum, z) + (float2)(in[k], 0.5f);
    vstore2(sum, Y * n + X, out);
}

KERNEL(rgb_to_grey)
{
    int i = Y * n + X;
    out[i] = 0.299f * in[3 * i] + 0.587f * in[3 * i + 1] + 0.114f * in[3 * i + 2];
}

KERNEL(sobel)
{
    if (X < 1 || Y < 1 || X >= n - 1 || Y >= n - 1)
        return;
    __global const float *p = in + Y * n + X;
    float across = p[1 - n] + 2 * p[1] + p[1 + n] - p[-1 - n] - 2 * p[-1] - p[n - 1];
    float down = p[n - 1] + 2 * p[n] + p[n + 1] - p[-n - 1] - 2 * p[-n] - p[1 - n];
    out[Y * n + X] = sqrt(across * across + down * down);
}

float2 read_clamped(__global const float *image, int n, int2 at)
{
    at = clamp(at, 0, n - 1);
    return (float2)(image[at.y * n + at.x], 0);
}

// Every access goes through a helper that takes and gives vectors.
KERNEL(mean_filter)
{
    float sum = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += read_clamped(in, n, (int2)(X, Y) + (int2)(x, y)).x;
    out[Y * n + X] = sum / 9;
}

KERNEL(nearest_centre)
{
    int i = Y * n + X, nearest = 0;
    float least = INFINITY;
    for (int centre = 0; centre < 8; centre++) {
        float distance = 0;
        for (int d = 0; d < 4; d++) {
            float step = in[d * n * n + i] - in[centre * 4 + d];
            distance += step * step;
        }
        if (distance < least) {
            least = distance;
            nearest = centre;
        }
    }
    out[i] = nearest;
}

typedef struct { float x, y, speed_x, speed_y; } particle;

void bounce(float *place, float *speed)
{
    *place += 0.1f * *speed;
    if (*place > 1)
        *speed = -*speed;
}

KERNEL(particles)
{
    particle p = ((__global const particle *)in)[Y * n + X];
    for (int step = 0; step < 10; step++) {
        bounce(&p.x, &p.speed_x);
        bounce(&p.y, &p.speed_y);
    }
    ((__global particle *)out)[Y * n + X] = p;
}

KERNEL(bilinear_zoom)
{
    float x = X * 0.37f, y = Y * 0.37f;
    int left = x, top = y;
    __global const float *p = in + top * n + left;
    out[Y * n + X] = mix(mix(p[0], p[1], x - left), mix(p[n], p[n + 1], x - left), y - top);
}

KERNEL(sparse_product)
{
    int row = Y * n + X;
    float sum = 0;
    for (int k = 0; k < keys[row] % 4; k++)
        sum += in[4 * row + k] * in[keys[4 * row + k]];
    out[row] = sum;
}

KERNEL(frontier)
{
    int node = Y * n + X;
    if (keys[node] % 16 == 0)
        for (int edge = 0; edge < 4; edge++)
            out[4 * node + edge] = in[keys[4 * node + edge]] + 1;
}

KERNEL(median_of_five)
{
    float window[5];
    for (int k = 0; k < 5; k++)
        window[k] = in[Y * n + X + k];
    for (int pass = 0; pass < 3; pass++)
        for (int k = 0; k < 4 - pass; k++) {
            float low = fmin(window[k], window[k + 1]);
            window[k + 1] = fmax(window[k], window[k + 1]);
            window[k] = low;
        }
    out[Y * n + X] = window[2];
}

// The rest run in groups of 16 x 16.
KERNEL(block_sum)
{
    __local float sums[256];
    int lid = get_local_id(1) * 16 + get_local_id(0);
    sums[lid] = in[Y * n + X];
    for (int stride = 128; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < stride)
            sums[lid] += sums[lid + stride];
    }
    if (lid == 0)
        out[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = sums[0];
}

KERNEL(tiled_product)
{
    __local float a[16][16], b[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < 64; start += 16) {
        a[y][x] = in[Y * n + start + x];
        b[y][x] = in[(start + y) * n + X];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            sum += a[y][k] * b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[Y * n + X] = sum;
}

KERNEL(tiled_diffusion)
{
    __local float tile[16][16];
    int x = get_local_id(0), y = get_local_id(1);
    float value = in[Y * n + X];
    for (int step = 0; step < 4; step++) {
        tile[y][x] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (x > 0 && x < 15 && y > 0 && y < 15)
            value += 0.2f * (tile[y][x - 1] + tile[y][x + 1] + tile[y - 1][x] + tile[y + 1][x] - 4 * value);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[Y * n + X] = value;
}
