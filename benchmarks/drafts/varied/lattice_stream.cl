// Moves the nine populations of a lattice gas to their neighbours, on a torus.
constant int east[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, north[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};

kernel void lattice_stream(global const float *from, global float *to, int nx, int ny)
{
    int x = get_global_id(0), y = get_global_id(1);
    for (int q = 0; q < 9; q++)
        to[(q * ny + y) * nx + x] = from[(q * ny + (y - north[q] + ny) % ny) * nx + (x - east[q] + nx) % nx];
}
