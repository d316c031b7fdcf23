// Solves Kepler's equation for each body with Newton's method.
kernel void kepler_orbits(global const float *mean, global const float *eccentricity, global float *anomaly,
                          int bodies)
{
    int b = get_global_id(0);
    if (b >= bodies) return;
    float e = eccentricity[b], angle = mean[b];
    for (int round = 0; round < 6; round++)
        angle -= (angle - e * sin(angle) - mean[b]) / (1 - e * cos(angle));
    anomaly[b] = angle;
}
