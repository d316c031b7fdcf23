// For each pixel, the shift along its row at which two views differ least.
__kernel void block_matching(__global const uchar *left, __global const uchar *right, __global uchar *shift,
                             int width, int height, int most)
{
    int x = get_global_id(0), y = get_global_id(1), best = INT_MAX, found = 0;
    if (x < most + 2 || x >= width - 2 || y >= height) return;
    for (int d = 0; d < most; d++) {
        int cost = 0;
        for (int k = -2; k <= 2; k++)
            cost += abs(left[y * width + x + k] - right[y * width + x + k - d]);
        if (cost < best) { best = cost; found = d; }
    }
    shift[y * width + x] = found;
}
