// The orbit is chaotic, so its rounding must not be left to the compiler.
#pragma OPENCL FP_CONTRACT OFF

int escape_time(float x, float y, float cx, float cy, int limit)
{
    for (int round = 0; round < limit; round++) {
        if (x * x + y * y > 4.0f)
            return round;
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
    }
    return limit;
}

__kernel void julia(__global int *picture, float cx, float cy, int limit)
{
    int column = get_global_id(0), row = get_global_id(1), width = get_global_size(0);
    float step = 3.0f / width;
    picture[row * width + column] = escape_time(column * step - 1.5f, row * step - 1.5f, cx, cy, limit);
}
