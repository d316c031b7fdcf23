// Each group's sum of squared residuals.
#define GROUP 256

__kernel void squared_error(__global const float *observed, __global const float *fitted,
                            __global float *partial, int n)
{
    __local float sums[GROUP];
    int lid = get_local_id(0);
    float sum = 0.0f;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        float residual = observed[i] - fitted[i];
        sum += residual * residual;
    }
    sums[lid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int half_size = GROUP / 2; half_size > 0; half_size >>= 1) {
        if (lid < half_size)
            sums[lid] += sums[lid + half_size];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0)
        partial[get_group_id(0)] = sums[0];
}
