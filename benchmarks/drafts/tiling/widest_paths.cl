// One squaring of a capacity matrix: the best route from i to j through any one stop.
__kernel void widest_paths(__global const int *capacity, __global int *best, int nodes)
{
    int i, j, via;
    i = get_global_id(0);
    j = get_global_id(1);
    if (i < nodes && j < nodes) {
        best[i * nodes + j] = capacity[i * nodes + j];
        for (via = 0; via < nodes; ++via) {
            int narrowest = min(capacity[i * nodes + via], capacity[via * nodes + j]);
            if (narrowest > best[i * nodes + j])
                best[i * nodes + j] = narrowest;
        }
    }
}
