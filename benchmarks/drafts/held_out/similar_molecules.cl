// The Tanimoto similarity of each query's fingerprint to each one in a library.
#define WORDS 16

void count_bits(__global ulong *a, __global ulong *b, __global int *both, __global int *either)
{
    for (__global ulong *stop = a + WORDS; a != stop; a++, b++) {
        both[0] += popcount(*a & *b);
        either[0] += popcount(*a | *b);
    }
}

__kernel void similar_molecules(__global ulong *queries, __global ulong *library, __global int *both,
                                __global int *either, __global float *similarity)
{
    int q = get_global_id(0), m = get_global_id(1);
    int pair = q * get_global_size(1) + m;
    count_bits(queries + q * WORDS, library + m * WORDS, both + pair, either + pair);
    similarity[pair] = (float)both[pair] / either[pair];
}
