// For each sequencing read: its G and C bases, its calls of low quality, and its worst quality.
kernel void read_quality(global const char *bases, global const uchar *phred, global uint *gc,
                         global uint *low, global uchar *worst, uint n_reads, uint read_len, uchar cutoff)
{
    size_t r = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (r >= n_reads)
        return;
    global const char *b = bases + r * read_len;
    global const char *end = b + read_len;
    global const uchar *q = phred + r * read_len;
    gc[r] = low[r] = 0;
    worst[r] = 255;
    while (b < end) {
        if (*b == 'G' || *b == 'C')
            gc[r]++;
        if (*q < cutoff)
            low[r]++;
        if (*q < worst[r])
            worst[r] = *q;
        b++;
        q++;
    }
}
