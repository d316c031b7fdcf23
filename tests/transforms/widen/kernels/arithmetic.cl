// Scalar C and OpenCL's vectors disagree about truth, promotion, shifts and conversion.

KERNEL(true_is_one)
{
    int i = get_global_id(0);
    bool positive = a[i] > 0, wanted = n > 3, from_float = f[i];
    int sum = (a[i] < 3) + 2 * !a[i] + 4 * (a[i] && f[i] > 0) + 8 * (a[i] > 5 || n < 0);
    int spread = wanted;
    spread += positive + from_float + (bool)(a[i] & 2) + true;
    positive |= a[i] == -3;
    wanted = a[i] & 4;
    out[i] = sum + 16 * spread + 256 * positive + 512 * isgreater(f[i], 1.0f) + 1024 * wanted
           + 2048 * signbit(f[i]) + (n > 0 ? positive : n == 0) + (n && a[i]) + (a[i] + (bool)n);
    real[i] = (f[i] > 0) * 0.5f - positive;
}

KERNEL(promotion)
{
    size_t i = get_global_id(0);
    uchar small = a[i] * 13, other = 200;
    char narrow = a[i] * 9;
    ushort middle = -a[i];
    short negative = -300;
    small += 77;
    narrow >>= 1;
    middle *= 3;
    negative /= narrow | 1;
    small++;
    out[i] = (small + other) / 2 + ~small + -middle + (narrow < small) + (small << 9) + negative
           + (small ? 1 : 2) + !narrow + (a[i] < 1u) + (i < -1) + 'a';
    real[i] = small * 0.5f + narrow / 3 + i;
}

KERNEL(shifts_and_division)
{
    int i = get_global_id(0);
    long big = (long)a[i] << (a[i] + 40);
    uint u = a[i];
    uchar count = a[i];
    out[i] = (1 << count) ^ (a[i] >> 33) ^ (u >> (ulong)n) ^ (big >> count) ^ (n << i)
           ^ a[i] / 7 ^ a[i] % 7 ^ u / 7 ^ 1000 / (a[i] | 1) ^ big % (n + i) ^ (i << 30) / 3;
}

KERNEL(conversions)
{
    int i = get_global_id(0);
    int whole = f[i] * 10;
    whole *= 1.5f;
    whole += f[i];
    float x = f[i];
    x++;
    x += 1L << 40;
    ulong huge = (ulong)a[i] * 0x123456789abcdefUL;
    out[i] = whole + convert_uchar_sat(a[i] * 30) + convert_int_rte(f[i]) + (as_int(f[i]) >> 8)
           + convert_short_sat_rtn(f[i] * 1e4f) + abs(a[i]) / -1 + convert_int(a[i] > 0)
           + (char)clamp(f[i] * 20, -99.0f, 99.0f);
    real[i] = x + huge + as_float(0x3f800000 + i) + (uint)a[i];
}

KERNEL(doubles)
{
    int i = get_global_id(0);
    double x = f[i] * 0.1;
    if (x > 0.2)
        x = -x / 3;
    char tiny = a[i];
    if (x)
        tiny = x < 0 ? tiny + 1 : 5;
    real[i] = x;
    out[i] = tiny + isnan(x / a[i]) + (x == 0.0f);
}

KERNEL(fused_as_before)
{
    int i = get_global_id(0);
    float p = n * 0.01f, q = 1.0f / n;
    float sum = p * q + f[i];
    sum -= q * p;
    sum += f[i] * p;
    real[i] = sum;
}

KERNEL(exact_builtins)
{
    int i = get_global_id(0);
    uchar c = a[i];
    out[i] = min(a[i], 3) + max(n - 200, a[i]) + clamp(i, a[i] - 30, 100) + select(1, a[i], a[i] & 1)
           + rotate(c, (uchar)3) + popcount(a[i]) + clz(c) + mul_hi(a[i], 1 << 30) + mad24(i, a[i], n)
           + add_sat(c, (uchar)200) + upsample(c, c) + abs_diff(a[i], i) + any(a[i]) + all(a[i])
           + bitselect(a[i], i, 0xf0) + hadd(a[i], n) + ilogb(f[i]) + select(a[i], 4, n);
    real[i] = fmax(f[i], 0) + floor(f[i]) + fabs(f[i]) + ldexp(f[i], a[i] / 8) + step(0.5f, f[i])
            + copysign(2.0f, f[i]) + fma(f[i], 2, 3.0f) + select(f[i], 2.0f, a[i]);
}

KERNEL(approximate_builtins)
{
    int i = get_global_id(0);
    float cosine, sine = sincos(f[i], &cosine);
    real[i] = 20 + exp(f[i] / 4) + pow(fabs(f[i]), 1.5f) + pown(f[i] / 4, 3) + length(f[i])
            + dot(f[i], 0.5f) + normalize(f[i]) + sine * cosine + mix(1.0f, 2.0f, fabs(f[i]) / 4);
}

KERNEL(bytes_whose_sums_fit_a_short)
{
    int i = get_global_id(0);
    uchar x = a[i] * 13, y = i * 7;
    char z = a[i] * 6;
    out[i] = (x + 2 * y + 1) / 3 + 1000 * ((x * 100 + y) >> 4) + (z * 200 - x) + x * y + ((x - y) >> 1) + (z - y) / 5;
}
