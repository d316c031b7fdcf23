__kernel void hermitian_part(__global const float2 *matrix, __global float2 *result, int order)
{
    int column = get_global_id(0), row = get_global_id(1);
    if (row < order && column < order) {
        float2 here = matrix[row * order + column], mirrored = matrix[column * order + row];
        result[row * order + column] = 0.5f * (float2)(here.x + mirrored.x, here.y - mirrored.y);
    }
}
