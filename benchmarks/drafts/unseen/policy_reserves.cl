// Values each term life policy as discounted claims less discounted premiums.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define TABLE_AGES 121

__kernel void policy_reserves(__global const int *age, __global const int *years_left,
                              __global const uchar *smoker, __global const double *sum_assured,
                              __global const double *premium, __global const double *qx,
                              __global double *reserve, double interest, double lapse_rate,
                              int n_policies)
{
    int pol = get_global_id(0);
    if (pol < n_policies) {
        double in_force = 1.0;
        double discount = 1.0;
        reserve[pol] = 0.0;
        for (int t = 0; t < years_left[pol]; t++) {
            double q = qx[smoker[pol] * TABLE_AGES + age[pol] + t];
            reserve[pol] -= in_force * premium[pol] * discount;
            discount = discount / (1.0 + interest);
            reserve[pol] += in_force * q * sum_assured[pol] * discount;
            in_force = in_force * (1.0 - q) * (1.0 - lapse_rate);
        }
    }
}
