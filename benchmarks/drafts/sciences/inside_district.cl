// Marks the addresses that lie inside a district boundary; coordinates are whole metres.
__kernel void inside_district(__global const int *points, __global const int *ring,
                              __global uchar *inside, uint point_count, uint vertex_count)
{
    size_t p = get_global_id(0);
    if (p >= point_count)
        return;

    int px = points[2 * p];
    int py = points[2 * p + 1];
    bool odd = false;

    for (uint i = 0; i < vertex_count; i++) {
        uint j = (i + 1) % vertex_count;
        int x1 = ring[2 * i], y1 = ring[2 * i + 1];
        int x2 = ring[2 * j], y2 = ring[2 * j + 1];

        if ((y1 > py) != (y2 > py)) {
            long side = (long)(x2 - x1) * (py - y1) - (long)(px - x1) * (y2 - y1);
            if ((side > 0) == (y2 > y1))
                odd = !odd;
        }
    }
    inside[p] = odd ? 1 : 0;
}
