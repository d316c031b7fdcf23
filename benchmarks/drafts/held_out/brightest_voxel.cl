// A maximum intensity projection of a CT volume, with the depth of each maximum.
int voxelIndex(int4 dims, int x, int y, int z)
{
    return x + dims.x * (y + dims.y * z);
}

__kernel void brightest_voxel(__global const ushort *volume, __global ushort *projection,
                              __global ushort *depth, int width, int height, int slices)
{
    const int4 dims = (int4)(width, height, slices, 0);
    const int2 pixel = (int2)(get_global_id(1), get_global_id(0));
    if (pixel.x >= width || pixel.y >= height)
        return;
    const int out = voxelIndex(dims, pixel.x, pixel.y, 0);
    for (int z = 0; z < dims.z; z += 1)
    {
        const ushort value = volume[voxelIndex(dims, pixel.x, pixel.y, z)];
        depth[out] = value > projection[out] ? z : depth[out];
        projection[out] = max(projection[out], value);
    }
}
