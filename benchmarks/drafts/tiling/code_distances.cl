#define WORDS 16

// The bits in which each image's descriptor differs from each query's.
__kernel void code_distances(__global const uint *gallery, __global const uint *queries,
                             __global ushort *distances)
{
    size_t image = get_global_id(0), query = get_global_id(1);
    uint bits = 0;
    for (size_t w = 0; w < WORDS; w++)
        bits += popcount(gallery[image * WORDS + w] ^ queries[query * WORDS + w]);
    distances[query * get_global_size(0) + image] = bits;
}
