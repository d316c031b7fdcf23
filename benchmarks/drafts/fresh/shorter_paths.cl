// One squaring of the distance matrix, which also notes the vertex that each better path goes through.
#define NO_PATH 1000000

kernel void shorter_paths(global const int *dist, global int *best, global int *via, int n)
{
    int i = get_global_id(0), j = get_global_id(1);
    if (i >= n || j >= n) return;
    best[i * n + j] = dist[i * n + j];
    int k = 0;
    while (k < n) {
        if (dist[i * n + k] != NO_PATH && dist[i * n + k] + dist[k * n + j] < best[i * n + j]) {
            best[i * n + j] = dist[i * n + k] + dist[k * n + j];
            via[i * n + j] = k;
        }
        k++;
    }
}
