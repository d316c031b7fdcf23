inline float gelu(float v)
{
    return 0.5f * v * (1.0f + tanh(0.79788456f * (v + 0.044715f * v * v * v)));
}

__kernel void gelu_bias(__global float *hidden, __global const float *bias, uint features, uint total)
{
    uint at = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (at < total)
        hidden[at] = gelu(hidden[at] + bias[at % features]);
}
