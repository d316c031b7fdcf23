// How far each document's word frequencies lie from the collection's.
__kernel void topic_divergence(__global const float *frequency, __global const float *overall,
                               __global float *divergence, int documents, int words)
{
    int document = get_global_id(0);
    if (document >= documents)
        return;
    __global const float *own = frequency + (size_t)document * words;
    float total = 0;
    for (int word = words - 1; word >= 0; word--)
        total += own[word];
    float distance = 0;
    for (int word = 0; word < words; word++)
        distance += fabs(own[word] - total * overall[word]);
    divergence[document] = distance / total;
}
