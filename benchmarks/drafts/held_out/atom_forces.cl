// Soft-sphere forces from a neighbour list that ends in -1.
#define DIM 3

__kernel void atom_forces(__global float *pos, __global int *neighbours, __global float *force,
                          int natoms, int maxneigh, float cutoff2)
{
    for (int i = get_global_id(0); i < natoms; i += get_global_size(0)) {
        for (int d = 0; d < DIM; d++) force[DIM*i+d] = 0;
        for (int n = 0; n < maxneigh; n++) {
            int j = neighbours[i*maxneigh+n];
            if (j < 0) break;
            float dr[DIM], r2 = 0;
            for (int d = 0; d < DIM; d++) {
                dr[d] = pos[DIM*i+d] - pos[DIM*j+d];
                r2 += dr[d]*dr[d];
            }
            if (r2 < cutoff2)
                for (int d = 0; d < DIM; d++) force[DIM*i+d] += (cutoff2 - r2)*dr[d];
        }
    }
}
