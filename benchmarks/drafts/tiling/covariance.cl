#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void covariance(__global double *returns, __global double *mean, __global double *matrix,
                         int days, int assets)
{
    int a = get_global_id(1), b = get_global_id(0);
    if (a < assets && b < assets && b >= a) {
        double sum = 0.0;
        for (int day = 0; day < days; day++)
            sum += (returns[day * assets + a] - mean[a]) * (returns[day * assets + b] - mean[b]);
        matrix[a * assets + b] = sum / (days - 1);
        matrix[b * assets + a] = sum / (days - 1);
    }
}
