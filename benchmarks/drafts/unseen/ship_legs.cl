// Finds the great-circle length and the speed of each leg of a ship's track.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define EARTH_RADIUS_NM 3440.065

__kernel void ship_legs(__global const double *lat, __global const double *lon,
                        __global const int *seconds, __global double *miles,
                        __global double *knots, const int nFixes)
{
  const int i = get_global_id(0);
  if (i >= nFixes - 1) return;

  const double phi1 = lat[i] * M_PI / 180.0;
  const double phi2 = lat[i+1] * M_PI / 180.0;
  const double dLambda = (lon[i+1] - lon[i]) * M_PI / 180.0;

  const double a = sin((phi2 - phi1)/2) * sin((phi2 - phi1)/2)
                 + cos(phi1) * cos(phi2) * sin(dLambda/2) * sin(dLambda/2);
  const double d = 2 * EARTH_RADIUS_NM * atan2(sqrt(a), sqrt(1 - a));

  miles[i] = d;
  knots[i] = d * 3600.0 / (seconds[i+1] - seconds[i]);
}
