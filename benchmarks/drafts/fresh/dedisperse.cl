/* Adds up a radio telescope's channels along the delay curve of each trial dispersion measure. */
__kernel void dedisperse(__global const unsigned char *filterbank, __global const int *delay,
                         __global unsigned int *series, int ndm, int nchan, int nsamp_in, int nsamp_out)
{
	int dm = get_global_id(0);
	int t = get_global_id(1);
	int chan;

	if (dm >= ndm || t >= nsamp_out)
		return;

	series[dm * nsamp_out + t] = 0;
	for (chan = 0; chan < nchan; chan++)
		series[dm * nsamp_out + t] += filterbank[chan * nsamp_in + t + delay[dm * nchan + chan]];
}
