// Each edge point votes for the lines through it.
__kernel void hough_lines(__global const short2 *points, __constant int2 *directions,
                          __global uint *votes, uint count, int angles, int distances)
{
    size_t p = get_global_id(0);
    if (p < count)
        for (int a = 0; a < angles; ++a) {
            int r = (points[p].x * directions[a].x + points[p].y * directions[a].y) >> 14;
            atomic_inc(&votes[a * distances + r + distances / 2]);
        }
}
