// Turns received QAM symbols into 8-bit log-likelihood ratios.
kernel void qam_soft_bits(global const float2 *rx, constant float2 *points, global char *llr,
                          int bits, float noise_var, int nsym)
{
    int s = get_global_id(0);
    if (s >= nsym) return;

    for (int b = 0; b < bits; b++) {
        float d0 = 1e30f, d1 = 1e30f;
        for (int m = 0; m < (1 << bits); m++) {
            float di = rx[s].x - points[m].x;
            float dq = rx[s].y - points[m].y;
            float d = di*di + dq*dq;
            if ((m >> b) & 1)
                d1 = fmin(d1, d);
            else
                d0 = fmin(d0, d);
        }
        llr[s*bits + b] = (char)clamp((d1 - d0) / noise_var, -127.0f, 127.0f);
    }
}
