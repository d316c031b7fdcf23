// Scores a position weight matrix on both strands at each position of a genome (bases are 0 to 3).
#define ALPHABET 4
#define COMPLEMENT(base) (3 - (base))

__kernel void motif_scan(__global uchar *genome, __global float *pwm, __global float *forward,
                         __global float *reverse, unsigned int genome_length, unsigned int motif_length)
{
    unsigned int pos = get_global_id(0);
    if (pos + motif_length <= genome_length) {
        forward[pos] = 0;
        reverse[pos] = 0;
        for (unsigned int j = 0; j < motif_length; j++) {
            forward[pos] += pwm[j * ALPHABET + genome[pos + j]];
            reverse[pos] += pwm[(motif_length - 1 - j) * ALPHABET + COMPLEMENT(genome[pos + j])];
        }
    }
}
