// Hydrostatic pressure, integrated from the surface down each water column.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GRAVITY 9.81
#define AT(field, k, j, i) field[((size_t)(k) * nlat + (j)) * nlon + (i)]

double density(double temperature, double salinity)
{
    return 1027.0 * (1.0 - 2.0e-4 * (temperature - 10.0) + 7.6e-4 * (salinity - 35.0));
}

__kernel void ocean_pressure(__global double *temp, __global double *salt, __global double *dz,
                             __global double *pressure, int nlev, int nlat, int nlon)
{
    int j = get_global_id(0);
    int i = get_global_id(1);
    if (j < nlat && i < nlon) {
        AT(pressure, 0, j, i) = 101325.0;
        for (int k = 1; k < nlev; k++)
            AT(pressure, k, j, i) = AT(pressure, k - 1, j, i)
                                  + GRAVITY * density(AT(temp, k, j, i), AT(salt, k, j, i)) * dz[k];
    }
}
