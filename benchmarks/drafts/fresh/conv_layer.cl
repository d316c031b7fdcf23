// A convolution layer without padding: one output value a work-item.
__kernel void conv_layer(__global const float* input, __global const float* filter,
                         __global const float* bias, __global float* output,
                         int in_channels, int out_channels, int in_size, int ksize) {
  int out_size = in_size - ksize + 1;
  int index = get_global_id(0);
  if (index >= out_channels * out_size * out_size) return;
  int x = index % out_size;
  int y = (index / out_size) % out_size;
  int oc = index / out_size / out_size;

  output[index] = bias[oc];
  for (int ic = 0; ic < in_channels; ic++)
    for (int ky = 0; ky < ksize; ky++)
      for (int kx = 0; kx < ksize; kx++)
        output[index] += input[(ic * in_size + y + ky) * in_size + x + kx] *
                         filter[((oc * in_channels + ic) * ksize + ky) * ksize + kx];
}
