// Maps the change in normalised burn ratio between two satellite scenes.
float burn_ratio(ushort nir_dn, ushort swir_dn)
{
    float nir = nir_dn * 0.0000275f - 0.2f;
    float swir = swir_dn * 0.0000275f - 0.2f;
    return (nir - swir) / (nir + swir + 1e-6f);
}

__kernel void burn_severity(__global const ushort *nir_pre, __global const ushort *swir_pre,
                            __global const ushort *nir_post, __global const ushort *swir_post,
                            __global float *dnbr, __global float *rbr)
{
    int i = get_global_id(0);
    float before = burn_ratio(nir_pre[i], swir_pre[i]);
    float after = burn_ratio(nir_post[i], swir_post[i]);
    dnbr[i] = before - after;
    rbr[i] = dnbr[i] / (before + 1.001f);
}
