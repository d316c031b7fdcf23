// Spectral frames from [frame][pixel][band] to [frame][band][pixel], with each band's gain.
__kernel void bands_first(__global const ushort *raw, __global const float *gain,
                          __global float *planes, int pixels, int bands)
{
    int band = get_global_id(0), pixel = get_global_id(1), frame = get_global_id(2);
    if (band >= bands)
        return;
    if (pixel >= pixels)
        return;
    planes[(frame * bands + band) * pixels + pixel] =
        raw[(frame * pixels + pixel) * bands + band] * gain[band];
}
