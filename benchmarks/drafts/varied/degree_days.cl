// Heat that crops gather over a season, and the last frost, in each cell of a map.
kernel void degree_days(global const short *tenths, global float *warmth, global int *last_frost,
                        ulong cells, int days)
{
    size_t cell = get_global_id(0);
    if (cell >= cells) return;
    warmth[cell] = 0;
    last_frost[cell] = -1;
    for (int day = 0; day < days; day++) {
        float degrees = 0.1f * tenths[day * cells + cell];
        warmth[cell] += fmax(degrees - 10.0f, 0.0f);
        if (degrees < 0) last_frost[cell] = day;
    }
}
