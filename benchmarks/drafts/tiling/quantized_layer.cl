__kernel void quantized_layer(__global const uchar *input, __global const char *filter,
                              __global uchar *output, uint depth, uint channels, int zero_point)
{
    uint channel = get_global_id(0), pixel = get_global_id(1);
    __global const uchar *in = input + pixel * depth;
    __global const char *tap = filter + channel;
    int accumulator = 0;
    uint left = depth;
    while (left--) {
        accumulator += (*in++ - zero_point) * *tap;
        tap += channels;
    }
    output[pixel * channels + channel] = convert_uchar_sat((accumulator >> 12) + 128);
}
