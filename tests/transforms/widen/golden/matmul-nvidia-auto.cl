__kernel void matmul(__global const float *a, __global const float *b, __global float *c, int n)
{
    int col = get_global_id(0), row = get_global_id(1);
    if (row < n && col < n) {
        float sum = 0.0f;
        for (int k = 0; k < n; k++)
            sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }
}

// matmul, as one of the original work-items runs it.
void matmul_item(__global const float *a, __global const float *b, __global float *c, int n,
                 size_t id, size_t id_y)
{
    int col = id, row = id_y;
    if (row < n && col < n) {
        float sum = 0.0f;
        for (int k = 0; k < n; k++)
            sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }
}

// One wide access where the address allows it.
void store_float4(float4 value, __global float *p)
{
    if ((size_t)p % sizeof(float4) == 0)
        *(__global float4 *)p = value;
    else
        vstore4(value, 0, p);
}

// matmul, with each work-item doing 4 neighbours in dimension 0.
// Launch it at offset 0 there; it covers the original ids from begin up to end.
// It does 8 rows of dimension 1 likewise.
__kernel void matmul_x4x8(__global const float *a, __global const float *b, __global float *c,
                          int n, ulong begin, ulong end, ulong begin_y, ulong end_y)
{
    size_t first = begin + get_global_id(0) * 4;
    size_t id_y = begin_y + get_global_id(1) * 8;
    int col = first;
    int row_r0 = id_y;
    int row_r1 = id_y + 1;
    int row_r2 = id_y + 2;
    int row_r3 = id_y + 3;
    int row_r4 = id_y + 4;
    int row_r5 = id_y + 5;
    int row_r6 = id_y + 6;
    int row_r7 = id_y + 7;
    if (first + 4 <= end && id_y + 8 <= end_y && row_r0 + 7 < n && col + 3 < n) {
        float4 sum_r0 = 0.0f;
        float4 sum_r1 = 0.0f;
        float4 sum_r2 = 0.0f;
        float4 sum_r3 = 0.0f;
        float4 sum_r4 = 0.0f;
        float4 sum_r5 = 0.0f;
        float4 sum_r6 = 0.0f;
        float4 sum_r7 = 0.0f;
        if ((size_t)(b + col) % sizeof(float4) == 0 && n % 4 == 0) {
            for (int k = 0; k < n; k++) {
                float4 b_0 = *(__global const float4 *)(b + k * n + col);
                sum_r0 += a[row_r0 * n + k] * b_0;
                sum_r1 += a[row_r1 * n + k] * b_0;
                sum_r2 += a[row_r2 * n + k] * b_0;
                sum_r3 += a[row_r3 * n + k] * b_0;
                sum_r4 += a[row_r4 * n + k] * b_0;
                sum_r5 += a[row_r5 * n + k] * b_0;
                sum_r6 += a[row_r6 * n + k] * b_0;
                sum_r7 += a[row_r7 * n + k] * b_0;
            }
        } else {
            for (int k = 0; k < n; k++) {
                float4 b_0 = vload4(0, b + k * n + col);
                sum_r0 += a[row_r0 * n + k] * b_0;
                sum_r1 += a[row_r1 * n + k] * b_0;
                sum_r2 += a[row_r2 * n + k] * b_0;
                sum_r3 += a[row_r3 * n + k] * b_0;
                sum_r4 += a[row_r4 * n + k] * b_0;
                sum_r5 += a[row_r5 * n + k] * b_0;
                sum_r6 += a[row_r6 * n + k] * b_0;
                sum_r7 += a[row_r7 * n + k] * b_0;
            }
        }
        store_float4(sum_r0, c + row_r0 * n + col);
        store_float4(sum_r1, c + row_r1 * n + col);
        store_float4(sum_r2, c + row_r2 * n + col);
        store_float4(sum_r3, c + row_r3 * n + col);
        store_float4(sum_r4, c + row_r4 * n + col);
        store_float4(sum_r5, c + row_r5 * n + col);
        store_float4(sum_r6, c + row_r6 * n + col);
        store_float4(sum_r7, c + row_r7 * n + col);
    } else {
        #pragma unroll 1
        for (size_t y = id_y; y < id_y + 8 && y < end_y; y++)
            #pragma unroll 1
            for (int lane = 0; lane < 4; lane++)
                if (first + lane < end)
                    matmul_item(a, b, c, n, first + lane, y);
    }
}
