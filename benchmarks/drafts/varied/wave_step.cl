// One leapfrog step of the acoustic wave equation, fourth order in space.
#define P(dx, dy) now[(y + (dy)) * nx + x + (dx)]

__kernel void wave_step(__global const float *now, __global float *before, __global const float *speed,
                        const int nx, const int ny)
{
    const int y = get_global_id(0), x = get_global_id(1);
    if (x < 2 || y < 2 || x > nx - 3 || y > ny - 3)
        return;
    float near = P(1, 0) + P(-1, 0) + P(0, 1) + P(0, -1);
    float far = P(2, 0) + P(-2, 0) + P(0, 2) + P(0, -2);
    float curvature = 1.3333f * near - 0.0833f * far - 5.0f * P(0, 0);
    before[y * nx + x] = 2 * P(0, 0) - before[y * nx + x] + speed[y * nx + x] * curvature;
}
