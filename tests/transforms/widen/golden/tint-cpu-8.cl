__kernel void tint(__global const uchar *rgb, __global uchar *tinted, int count)
{
    int i = get_global_id(0);
    if (i >= count)
        return;
    int r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
    tinted[3 * i] = min((100 * r + 197 * g + 48 * b) >> 8, 255);
    tinted[3 * i + 1] = min((89 * r + 176 * g + 43 * b) >> 8, 255);
    tinted[3 * i + 2] = (70 * r + 137 * g + 34 * b) >> 8;
}

// tint, as one of the original work-items runs it.
void tint_item(__global const uchar *rgb, __global uchar *tinted, int count, size_t id)
{
    int i = id;
    if (i >= count)
        return;
    int r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
    tinted[3 * i] = min((100 * r + 197 * g + 48 * b) >> 8, 255);
    tinted[3 * i + 1] = min((89 * r + 176 * g + 43 * b) >> 8, 255);
    tinted[3 * i + 2] = (70 * r + 137 * g + 34 * b) >> 8;
}

// One wide access, at any address.
uchar8 load_uchar8(__global const uchar *p)
{
    typedef struct {
        uchar8 value;
    } __attribute__((packed)) Unaligned;
    return ((__global const Unaligned *)p)->value;
}

// The lanes' elements lie 3 apart.
uchar8 load_uchar8_every_3(__global const uchar *p)
{
    uchar8 a = load_uchar8(p);
    uchar8 b = load_uchar8(p + 8);
    uchar8 c = load_uchar8(p + 14);
    return (uchar8)(a.s0, a.s3, a.s6, b.s1, b.s4, c.s1, c.s4, c.s7);
}

// One wide access, at any address.
void store_uchar8(uchar8 value, __global uchar *p)
{
    typedef struct {
        uchar8 value;
    } __attribute__((packed)) Unaligned;
    ((__global Unaligned *)p)->value = value;
}

// Each lane's 3 values, one after another.
void store_uchar8_interleave_3(uchar8 a, uchar8 b, uchar8 c, __global uchar *p)
{
    store_uchar8(select(select(a.s00011122, b.s00011122, (char8)(0, -1, 0, 0, -1, 0, 0, -1)),
                        c.s00011122, (char8)(0, 0, -1, 0, 0, -1, 0, 0)), p);
    store_uchar8(select(select(a.s23334445, b.s23334445, (char8)(0, 0, -1, 0, 0, -1, 0, 0)),
                        c.s23334445, (char8)(-1, 0, 0, -1, 0, 0, -1, 0)), p + 8);
    store_uchar8(select(select(a.s55666777, b.s55666777, (char8)(-1, 0, 0, -1, 0, 0, -1, 0)),
                        c.s55666777, (char8)(0, -1, 0, 0, -1, 0, 0, -1)), p + 16);
}

// tint, with each work-item doing 8 neighbours in dimension 0.
// Launch it at offset 0 there; it covers the original ids from begin up to end.
__kernel void tint_x8(__global const uchar *rgb, __global uchar *tinted, int count, ulong begin,
                      ulong end)
{
    size_t first = begin + get_global_id(0) * 8;
    int i = first;
    if (first + 8 <= end && i + 7 < count) {
        int8 r = convert_int8(load_uchar8_every_3(rgb + 3 * i));
        int8 g = convert_int8(load_uchar8_every_3(rgb + 3 * i + 1));
        int8 b = convert_int8(load_uchar8_every_3(rgb + 3 * i + 2));
        store_uchar8_interleave_3(convert_uchar8(min((100 * r + 197 * g + 48 * b) >> 8,
                                                     (int8)(255))),
                                  convert_uchar8(min((89 * r + 176 * g + 43 * b) >> 8,
                                                     (int8)(255))),
                                  convert_uchar8((70 * r + 137 * g + 34 * b) >> 8), tinted + 3 * i);
    } else {
        #pragma unroll 1
        for (int lane = 0; lane < 8 && first + lane < end; lane++)
            tint_item(rgb, tinted, count, first + lane);
    }
}
