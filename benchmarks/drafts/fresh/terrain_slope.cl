// The slope of a terrain model by Horn's method.
float height(__global const short *dem, int r, int c, int nrows, int ncols)
{
    r = clamp(r, 0, nrows - 1);
    c = clamp(c, 0, ncols - 1);
    return dem[r * ncols + c];
}

#define Z(dr, dc) height(dem, r + (dr), c + (dc), nrows, ncols)

__kernel void terrain_slope(__global const short *dem, __global float *slope, int nrows, int ncols, float cellsize)
{
    int r = get_group_id(0) * get_local_size(0) + get_local_id(0);
    int c = get_group_id(1) * get_local_size(1) + get_local_id(1);
    if (r >= nrows || c >= ncols)
        return;
    float dzdx = (Z(-1, 1) + 2 * Z(0, 1) + Z(1, 1) - Z(-1, -1) - 2 * Z(0, -1) - Z(1, -1)) / (8 * cellsize);
    float dzdy = (Z(1, -1) + 2 * Z(1, 0) + Z(1, 1) - Z(-1, -1) - 2 * Z(-1, 0) - Z(-1, 1)) / (8 * cellsize);
    slope[r * ncols + c] = 100.0f * sqrt(dzdx * dzdx + dzdy * dzdy);
}
