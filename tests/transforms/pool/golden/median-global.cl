// The free part of a work-item's stack in global memory. A function takes its
// arrays from a copy of its own, so they are free again when it returns.
typedef struct {
    __global uchar *top, *end;
} global_stack;

// Interleaved stacks come in blocks of this many, so neighbouring elements of
// one work-item's array lie this far apart.
__constant long POOL_LANES = 32;

__global void *global_stack_take(global_stack *stack, long count, ulong size)
{
    __global uchar *array = stack->top;
    if (count > 0)
        stack->top += count * size * POOL_LANES;
    return array;
}

// Which stack is this work-item's.
size_t global_slot(void)
{
    size_t slot = get_group_id(2) * get_num_groups(1) + get_group_id(1);
    slot = slot * get_num_groups(0) + get_group_id(0);
    slot = slot * get_local_size(2) + get_local_id(2);
    slot = slot * get_local_size(1) + get_local_id(1);
    return slot * get_local_size(0) + get_local_id(0);
}

global_stack global_stack_of(__global void *pool, ulong bytes, ulong size)
{
    __global uchar *block = (__global uchar *)pool
            + global_slot() / POOL_LANES * POOL_LANES * bytes;
    __global uchar *top = block + global_slot() % POOL_LANES * size;
    global_stack stack = {top, top + POOL_LANES * bytes};
    return stack;
}

// The median of `count` values that lie `stride` apart.
float median_of_global(__global const float *values, int count, int stride, global_stack free_stack)
{
    global_stack stack = free_stack;
    // OpenCL C forbids such a length; the pool pass allows it.
    __global float *sorted = global_stack_take(&stack, count, sizeof(*sorted));
    for (int i = 0; i < count; i++) {
        float value = values[i * stride];
        int j = i;
        for (; j > 0 && sorted[(j - 1) * POOL_LANES] > value; j--)
            sorted[j * POOL_LANES] = sorted[(j - 1) * POOL_LANES];
        sorted[j * POOL_LANES] = value;
    }
    return sorted[count / 2 * POOL_LANES];
}

// Each pixel's median over a stack of frames.
// median, with its arrays on stacks in global memory.
// A smaller grid loops over the original one.
__kernel void median_global(__global const float *frames, __global float *out, int count,
                            int pixels, __global uchar *pool, ulong pool_bytes, ulong size_x)
{
    global_stack free_stack = global_stack_of(pool, pool_bytes, 4);
    for (size_t id_x = get_global_id(0); id_x - get_global_offset(0) < size_x;
         id_x += get_global_size(0)) {
        int pixel = id_x;
        if (pixel < pixels)
            out[pixel] = median_of_global(frames + pixel, count, pixels, free_stack);
    }
}
