/* Adds the visibilities of point sources to those of each baseline. */
#define TWO_PI 6.2831853f

struct source { float l, m, flux; };

void add_phasor(__global float *re, __global float *im, float amplitude, float phase)
{
	*re += amplitude * cos(phase);
	*im += amplitude * sin(phase);
}

__kernel void sky_model(__global struct source *sky, __global float *u, __global float *v,
                        __global float *vis_re, __global float *vis_im, unsigned nsources, unsigned nbaselines)
{
	size_t b = get_global_id(0);
	if (b < nbaselines)
		for (size_t s = 0; s != nsources; ++s)
			add_phasor(&vis_re[b], &vis_im[b], sky[s].flux, -TWO_PI * (u[b] * sky[s].l + v[b] * sky[s].m));
}
