// Back-projects a filtered parallel-beam sinogram into one CT slice.
__kernel void ct_backproject(__global const float *sino, __global float *slice,
                             int size, int n_angles, int n_bins)
{
    int col = get_global_id(0);
    int row = get_global_id(1);
    if (col >= size || row >= size)
        return;

    float x = col - 0.5f * (size - 1);
    float y = row - 0.5f * (size - 1);
    float sum = 0.0f;

    for (int a = 0; a < n_angles; a++) {
        float theta = a * M_PI_F / n_angles;
        float s = x * cos(theta) + y * sin(theta) + 0.5f * (n_bins - 1);
        int bin = (int)floor(s);
        if (bin >= 0 && bin + 1 < n_bins) {
            float w = s - bin;
            sum += (1.0f - w) * sino[a * n_bins + bin] + w * sino[a * n_bins + bin + 1];
        }
    }
    slice[row * size + col] = sum * M_PI_F / n_angles;
}
