// Follows each saver's balance month by month, and keeps all of it.
__kernel void portfolio_paths(__global const double *returns, __global const double *deposit,
                              __global double *balance, int savers, int months)
{
    int s = get_global_id(0);
    if (s >= savers) return;
    __global double *own = balance + (size_t)s * (months + 1);
    own[0] = 0;
    for (int m = 0; m < months; m++)
        own[m + 1] = own[m] * (1 + returns[m]) + deposit[s];
}
