// One layer of a neural network, as a first draft.
__kernel void dense(__global const float *in, __global const float *weights, __global float *out, int n)
{
    int row = get_global_id(0), column = get_global_id(1);
    out[row * n + column] = 0;
    for (int k = 0; k < n; k++)
        out[row * n + column] += in[row * n + k] * weights[k * n + column];
}

__kernel void activate(__global const float *in, __global float *out)
{
    int i = get_global_id(0);
    out[i] = clamp(in[i], -1.0f, 1.0f);
}
