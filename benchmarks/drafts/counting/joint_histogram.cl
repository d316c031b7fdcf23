// For the mutual information of two scans.
#define BINS 32

inline int bin_of(float v) { return clamp((int)(v * BINS), 0, BINS - 1); }

kernel void joint_histogram(global const float *fixed, global const float *moving,
                            volatile global int *joint, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    int at = y * width + x;
    atomic_add(joint + bin_of(fixed[at]) * BINS + bin_of(moving[at]), 1);
}
