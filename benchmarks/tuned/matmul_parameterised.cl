// The suite's matmul, with the parameters that Kernel Tuner varies. Every size must divide n.
#define COLUMNS (block_size_x * tile_size_x)
#define ROWS (block_size_y * tile_size_y)

__kernel void matmul(__global const float *restrict a, __global const float *restrict b,
                     __global float *restrict c, int n)
{
    __local float strip_a[depth][ROWS + 1], strip_b[depth][COLUMNS];
    int x = get_local_id(0), y = get_local_id(1), own = y * block_size_x + x;
    int left = get_group_id(0) * COLUMNS, top = get_group_id(1) * ROWS;
    float sum[tile_size_y][tile_size_x] = {{0}};
    for (int first = 0; first < n; first += depth) {
        for (int at = own; at < ROWS * depth; at += block_size_x * block_size_y)
            strip_a[at % depth][at / depth] = a[(top + at / depth) * n + first + at % depth];
        for (int at = own; at < depth * COLUMNS; at += block_size_x * block_size_y)
            strip_b[at / COLUMNS][at % COLUMNS] = b[(first + at / COLUMNS) * n + left + at % COLUMNS];
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int k = 0; k < depth; k++)
            #pragma unroll
            for (int i = 0; i < tile_size_y; i++)
                #pragma unroll
                for (int j = 0; j < tile_size_x; j++)
                    sum[i][j] += strip_a[k][i * block_size_y + y] * strip_b[k][j * block_size_x + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < tile_size_y; i++)
        for (int j = 0; j < tile_size_x; j++)
            c[(top + i * block_size_y + y) * n + left + j * block_size_x + x] = sum[i][j];
}
