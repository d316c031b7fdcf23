// Applies the QAOA cost layer of a weighted max-cut problem to a quantum state vector.
__kernel void maxcut_phase(__global float *psi_re, __global float *psi_im,
                           __constant int *edge_u, __constant int *edge_v,
                           __constant float *edge_weight, int num_edges, float gamma) {
    ulong basis = get_global_id(0);

    float cut = 0.0f;
    for (int e = 0; e < num_edges; e++) {
        int bit_u = (basis >> edge_u[e]) & 1;
        int bit_v = (basis >> edge_v[e]) & 1;
        if (bit_u != bit_v) {
            cut += edge_weight[e];
        }
    }

    // multiply by exp(-i gamma cut)
    float re = psi_re[basis];
    float im = psi_im[basis];
    psi_re[basis] = re * cos(gamma * cut) + im * sin(gamma * cut);
    psi_im[basis] = im * cos(gamma * cut) - re * sin(gamma * cut);
}
