// Shares each zone's commuters among destination zones with a gravity model.
kernel void commuter_trips(global const float *workers, global const float *jobs,
                           global const float *minutes, global float *trips,
                           float beta, int zones)
{
    int origin = get_global_id(0);
    if (origin >= zones) return;

    float accessibility = 0;
    for (int dest = 0; dest < zones; dest++)
        accessibility += jobs[dest] * exp(-beta * minutes[origin * zones + dest]);

    for (int dest = 0; dest < zones; dest++) {
        float pull = jobs[dest] * exp(-beta * minutes[origin * zones + dest]);
        trips[origin * zones + dest] = workers[origin] * pull / accessibility;
    }
}
