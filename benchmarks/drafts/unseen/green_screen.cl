// Replaces the green backdrop of an RGB video frame and removes green spill.
__kernel void green_screen(__global const uchar *fg, __global const uchar *bg,
                           __global uchar *out, int width, int height,
                           float keyCb, float keyCr, float inner, float outer)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height) return;

    int p = (y * width + x) * 3;
    float r = fg[p];
    float g = fg[p + 1];
    float b = fg[p + 2];

    float cb = 128.0f - 0.168736f * r - 0.331264f * g + 0.5f * b;
    float cr = 128.0f + 0.5f * r - 0.418688f * g - 0.081312f * b;
    float dist = sqrt((cb - keyCb) * (cb - keyCb) + (cr - keyCr) * (cr - keyCr));

    float alpha;
    if (dist < inner)
        alpha = 0.0f;
    else if (dist < outer)
        alpha = (dist - inner) / (outer - inner);
    else
        alpha = 1.0f;

    if (g > (r + b) / 2)
        g = (r + b) / 2;

    out[p]     = (uchar)(alpha * r + (1 - alpha) * bg[p] + 0.5f);
    out[p + 1] = (uchar)(alpha * g + (1 - alpha) * bg[p + 1] + 0.5f);
    out[p + 2] = (uchar)(alpha * b + (1 - alpha) * bg[p + 2] + 0.5f);
}
