// The curl of a periodic 2-D velocity field, one cell a work-item.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;

int cell(int row, int col, int cols) { return row * cols + col; }

__kernel void vorticity(__global const real *u, __global const real *v, __global real *omega,
                        const int rows, const int cols, const real dx)
{
    int gid = get_global_id(0);
    if (gid >= rows * cols) return;
    int row = gid % rows;
    int col = gid / rows;

    int north = (row + 1) % rows, south = (row + rows - 1) % rows;
    int east = (col + 1) % cols, west = (col + cols - 1) % cols;

    real dvdx = (v[cell(row, east, cols)] - v[cell(row, west, cols)]) / (2 * dx);
    real dudy = (u[cell(north, col, cols)] - u[cell(south, col, cols)]) / (2 * dx);
    omega[cell(row, col, cols)] = dvdx - dudy;
}
