float inner_product(__global const float *a, __global const float *b, int length)
{
    float total = 0;
    for (int e = 0; e < length; e++)
        total += a[e] * b[e];
    return total;
}

__kernel void attention_scores(__global const float *queries, __global const float *keys,
                               __global float *scores, int tokens, int width)
{
    int key = get_global_id(0), query = get_global_id(1), head = get_global_id(2);
    if (key >= tokens || query >= tokens)
        return;
    queries += head * tokens * width;
    keys += head * tokens * width;
    float score = inner_product(queries + query * width, keys + key * width, width);
    scores[(head * tokens + query) * tokens + key] = score * rsqrt((float)width);
}
