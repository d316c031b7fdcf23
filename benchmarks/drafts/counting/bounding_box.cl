// The box around the marked pixels, and their number.
__kernel void bounding_box(__global const uchar *mask, __global int *box, int width)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    if (mask[y * width + x] > 127) {
        atomic_min(&box[0], x);
        atomic_min(&box[1], y);
        atomic_max(&box[2], x);
        atomic_max(&box[3], y);
        atomic_inc(&box[4]);
    }
}
