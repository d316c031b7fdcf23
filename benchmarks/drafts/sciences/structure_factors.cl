// Sums the X-ray structure factor of each reflection over the atoms of an orthorhombic cell.
typedef struct {
    float x, y, z;
    float electrons;
    float b_iso;
} Atom;

__kernel void structure_factors(__global const int *hkl, __global const Atom *atoms,
                                __global float *f_real, __global float *f_imag,
                                int nrefl, int natoms, float a, float b, float c)
{
    int r = get_global_id(0);
    if (r >= nrefl) return;

    int h = hkl[3*r], k = hkl[3*r+1], l = hkl[3*r+2];
    float stol2 = 0.25f * (h*h/(a*a) + k*k/(b*b) + l*l/(c*c)); // (sin(theta)/lambda)^2

    float A = 0.f, B = 0.f;
    for (int j = 0; j < natoms; j++) {
        Atom at = atoms[j];
        float f = at.electrons * exp(-at.b_iso * stol2);
        float phase = 2.f * M_PI_F * (h*at.x + k*at.y + l*at.z);
        A += f * cos(phase);
        B += f * sin(phase);
    }
    f_real[r] = A;
    f_imag[r] = B;
}
