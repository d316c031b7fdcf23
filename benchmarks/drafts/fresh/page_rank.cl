// One PageRank step over incoming edges in compressed rows.
kernel void page_rank(global int *first_edge, global int *from, global int *out_degree,
                      global float *rank, global float *next_rank, float damping, int vertices)
{
    int v = get_global_id(0);
    if (v < vertices) {
        next_rank[v] = (1.0f - damping) / vertices;
        for (int e = first_edge[v]; e < first_edge[v + 1]; e++)
            next_rank[v] = next_rank[v] + damping * rank[from[e]] / out_degree[from[e]];
    }
}
