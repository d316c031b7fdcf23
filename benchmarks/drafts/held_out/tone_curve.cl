// Applies a polynomial tone curve to RGBA pixels.
__kernel void tone_curve(__global const uchar4 *src, __global uchar4 *dst, __constant float *coeff,
                         int degree, int width, int height)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    if (x >= width || y >= height) return;

    const float4 c = convert_float4(src[y * width + x]) * (1.0f / 256.0f);
    float4 acc = (float4)(coeff[degree]);
    for (int d = degree - 1; d >= 0; d--)
        acc = fma(acc, c, (float4)(coeff[d]));
    dst[y * width + x] = convert_uchar4_sat(acc * 256.0f);
}
