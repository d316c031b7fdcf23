// The green channel of a Bayer image, from the four neighbours where it is missing.
kernel void demosaic_green(global const ushort *raw, global ushort *green, int cols, int rows)
{
    int c = get_global_id(0), r = get_global_id(1);
    if (c >= cols || r >= rows) return;
    int left = max(c - 1, 0), right = min(c + 1, cols - 1);
    int up = max(r - 1, 0), down = min(r + 1, rows - 1);
    if ((r + c) & 1)
        green[r * cols + c] = raw[r * cols + c];
    else
        green[r * cols + c] = (raw[r * cols + left] + raw[r * cols + right]
                               + raw[up * cols + c] + raw[down * cols + c] + 2) / 4;
}
