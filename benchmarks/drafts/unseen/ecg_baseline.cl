// Removes baseline wander from ECG leads by subtracting a moving average.
__kernel void ecg_baseline(__global const short *raw, __global short *clean,
                           int nSamples, int nLeads, int halfWin)
{
    int t = get_global_id(0);
    int lead = get_global_id(1);
    if (t >= nSamples || lead >= nLeads) return;

    int first = max(t - halfWin, 0);
    int last = min(t + halfWin, nSamples - 1);

    int sum = 0;
    for (int k = first; k <= last; k++)
        sum += raw[lead * nSamples + k];

    int baseline = sum / (last - first + 1);
    clean[lead * nSamples + t] = convert_short_sat(raw[lead * nSamples + t] - baseline);
}
