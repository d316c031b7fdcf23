typedef struct { int lowest, highest, alarms; } Range;

__kernel void sensor_ranges(__global const short *log, __global Range *ranges, int limit,
                            int readings)
{
    const size_t sensor = get_global_id(0), sensors = get_global_size(0);
    Range range = {INT_MAX, INT_MIN, 0};
    int t = 0;
    while (t < readings) {
        short value = log[t * sensors + sensor];
        range.lowest = min(range.lowest, (int)value);
        range.highest = max(range.highest, (int)value);
        if (value > limit)
            range.alarms++;
        t++;
    }
    ranges[sensor] = range;
}
