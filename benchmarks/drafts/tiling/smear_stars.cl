// A point spread function of any size. Pixels beyond the frame count as dark.
__kernel void smear_stars(__global const float *sky, __global const float *spread,
                          __global float *seen, int width, int height, int size)
{
    int x = get_global_id(0), y = get_global_id(1), reach = size / 2;
    if (x >= width || y >= height)
        return;
    float light = 0;
    for (int j = 0; j < size; j++) {
        int row = y + reach - j;
        if (row < 0 || row >= height)
            continue;
        for (int i = 0; i < size; i++) {
            int column = x + reach - i;
            if (column >= 0 && column < width)
                light += sky[row * width + column] * spread[j * size + i];
        }
    }
    seen[y * width + x] = light;
}
