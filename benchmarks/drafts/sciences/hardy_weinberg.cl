// Gives each SNP its allele frequency and its chi-square against Hardy-Weinberg proportions.
__kernel void hardy_weinberg(__global const char *geno, __global float *freq,
                             __global float *chisq, int n_snps, int n_people)
{
	int snp = get_global_id(0);
	if (snp >= n_snps) return;

	int n_AA = 0, n_Aa = 0, n_aa = 0;
	for (int i = 0; i < n_people; i++) {
		char g = geno[(long)snp * n_people + i]; // -1 is a missing call
		if (g == 0) n_AA++;
		else if (g == 1) n_Aa++;
		else if (g == 2) n_aa++;
	}

	int n = n_AA + n_Aa + n_aa;
	float q = n > 0 ? (n_Aa + 2 * n_aa) / (2.0f * n) : 0.0f;
	float p = 1 - q;
	freq[snp] = q;
	chisq[snp] = 0;
	if (p > 0 && q > 0) {
		float e_AA = n * p * p, e_Aa = 2 * n * p * q, e_aa = n * q * q;
		chisq[snp] = (n_AA - e_AA) * (n_AA - e_AA) / e_AA
		           + (n_Aa - e_Aa) * (n_Aa - e_Aa) / e_Aa
		           + (n_aa - e_aa) * (n_aa - e_aa) / e_aa;
	}
}
