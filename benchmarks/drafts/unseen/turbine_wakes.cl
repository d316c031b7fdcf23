// Finds the wind speed at each turbine for each wind case with the Jensen wake model.
__kernel void turbine_wakes(__global const float *east, __global const float *north,
                            __global const float *wind_dir, __global const float *wind_speed,
                            __global float *u_eff, float radius, float ct, float k_wake,
                            int n_turb, int n_cases)
{
    int i = get_global_id(0);
    int c = get_global_id(1);
    if (i >= n_turb || c >= n_cases)
        return;

    float ux = -sin(radians(wind_dir[c]));
    float uy = -cos(radians(wind_dir[c]));
    float deficit2 = 0.0f;

    for (int j = 0; j < n_turb; j++) {
        if (j == i)
            continue;
        float dx = east[i] - east[j];
        float dy = north[i] - north[j];
        float down = dx * ux + dy * uy;
        float across = fabs(dx * uy - dy * ux);
        float wake_r = radius + k_wake * down;
        if (down > 0.0f && across < wake_r) {
            float deficit = (1.0f - sqrt(1.0f - ct)) * pow(radius / wake_r, 2.0f);
            deficit2 += deficit * deficit;
        }
    }
    u_eff[c * n_turb + i] = wind_speed[c] * (1.0f - sqrt(deficit2));
}
