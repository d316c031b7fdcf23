// Replays each article's ledger: the stock after each entry, and how often it ran out.
enum { DELIVERY, SALE, STOCKTAKE };

__kernel void stock_levels(__global const char *kind, __global const int *amount, __global long *level,
                           __global int *shortages, long articles, long entries)
{
    long article = get_global_id(0);
    if (article >= articles) return;
    kind += article * entries;
    amount += article * entries;
    level += article * (entries + 1);
    for (long e = 0; e <= entries - 1; e++) {
        switch (kind[e]) {
        case DELIVERY: level[e + 1] = level[e] + amount[e]; break;
        case SALE:     level[e + 1] = level[e] - amount[e]; break;
        default:       level[e + 1] = amount[e];
        }
        if (level[e + 1] < 0) ++shortages[article];
    }
}
