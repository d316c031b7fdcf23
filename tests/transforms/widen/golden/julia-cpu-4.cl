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

// julia, as one of the original work-items runs it.
void julia_item(__global int *picture, float cx, float cy, int limit, size_t id, ulong begin,
                ulong end)
{
    int column = id, row = get_global_id(1), width = end - begin;
    float step = 3.0f / width;
    picture[row * width + column] = escape_time(column * step - 1.5f, row * step - 1.5f, cx, cy, limit);
}

// escape_time, for 4 work-items at once.
int4 escape_time_x4(float4 x, float y, float cx, float cy, int limit)
{
    float4 y_lanes = y;
    int4 active = -1;
    int4 result = 0;
    int4 live = active;
    for (int round = 0; round < limit; round++) {
        int4 taken = live & (x * x + y_lanes * y_lanes > 4.0f);
        result = select(result, (int4)(round), taken);
        active &= ~taken;
        live &= ~taken;
        if (!any(live))
            break;
        float4 next = x * x - y_lanes * y_lanes + cx;
        y_lanes = 2.0f * x * y_lanes + cy;
        x = next;
    }
    if (!any(active))
        return result;
    return select(result, (int4)(limit), active);
}

// julia, with each work-item doing 4 neighbours in dimension 0.
// Launch it at offset 0 there; it covers the original ids from begin up to end.
__kernel void julia_x4(__global int *picture, float cx, float cy, int limit, ulong begin, ulong end)
{
    size_t first = begin + get_global_id(0) * 4;
    if (first + 4 <= end) {
        int column = first;
        int row = get_global_id(1);
        int width = end - begin;
        float step = 3.0f / width;
        vstore4(escape_time_x4(convert_float4(column + (int4)(0, 1, 2, 3)) * step - 1.5f,
                               row * step - 1.5f, cx, cy, limit), 0,
                picture + row * width + column);
    } else {
        #pragma unroll 1
        for (int lane = 0; lane < 4 && first + lane < end; lane++)
            julia_item(picture, cx, cy, limit, first + lane, begin, end);
    }
}
