/* Head loss of each water pipe by Darcy-Weisbach, iterating Colebrook for the friction factor. */
__kernel void pipe_friction(__global const float *Q, __global const float *D,
                            __global const float *L, __global float *hf,
                            float rough, int npipes)
{
    const float g = 9.81f;
    const float nu = 1.004e-6f; /* m2/s at 20 C */
    float V, Re, f, fold, rhs;
    int n, iter;

    n = get_global_id(0);
    if (n < npipes) {
        V = Q[n] / (3.14159265f * D[n] * D[n] / 4.0f);
        Re = V * D[n] / nu;

        if (Re < 2300.0f) {
            f = 64.0f / Re;
        } else {
            f = 0.02f;
            iter = 0;
            do {
                fold = f;
                rhs = -2.0f * log10(rough / (3.7f * D[n]) + 2.51f / (Re * sqrt(f)));
                f = 1.0f / (rhs * rhs);
                iter++;
            } while (fabs(f - fold) > 1.0e-7f && iter < 50);
        }
        hf[n] = f * L[n] / D[n] * V * V / (2.0f * g);
    }
}
