// Follows each patient's hourly plasma concentration under twice-daily oral dosing.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

double elimination(double conc, double vmax, double km) {
  return vmax * conc / (km + conc);
}

__kernel void drug_levels(__global const double *weight, __global const double *vmax,
                          __global double *conc, double dose, int n_patients, int n_hours) {
  int id = get_global_id(0);
  if (id >= n_patients) return;

  double ka = 1.1, k12 = 0.35, k21 = 0.2; // per hour
  double km = 4.0;                        // mg/L
  double volume = 0.65 * weight[id];      // L
  double dt = 0.1;
  double gut = 0, central = 0, tissue = 0;

  for (int hour = 0; hour < n_hours; hour++) {
    if (hour % 12 == 0) gut += dose;
    for (int step = 0; step < 10; step++) {
      double absorbed = ka * gut;
      double exchanged = k12 * central - k21 * tissue;
      double cleared = elimination(central / volume, vmax[id], km);
      gut -= dt * absorbed;
      central += dt * (absorbed - exchanged - cleared);
      tissue += dt * exchanged;
    }
    conc[id * n_hours + hour] = central / volume;
  }
}
