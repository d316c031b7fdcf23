// Present value and duration of each bond under each interest-rate scenario.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct { double face; double coupon; int periods; int rating; } Bond;
typedef struct { double value; double duration; } Risk;

double cash_flow(__global const Bond *bond, int period)
{
    double amount = bond->face * bond->coupon;
    if (period == bond->periods - 1)
        amount += bond->face;
    return amount;
}

__kernel void bond_values(__global const Bond *bonds, __global const double *discount, __global Risk *risk,
                          const int numBonds, const int numScenarios, const int maxPeriods)
{
    const int b = get_global_id(0);
    const int s = get_global_id(1);
    if (b < numBonds && s < numScenarios) {
        __global Risk *r = &risk[b * numScenarios + s];
        r->value = 0.0;
        r->duration = 0.0;
        for (int k = 0; k < bonds[b].periods; ++k) {
            double pv = cash_flow(&bonds[b], k) * discount[s * maxPeriods + k];
            r->value = r->value + pv;
            r->duration = r->duration + (k + 1) * pv;
        }
        r->duration /= r->value;
    }
}
