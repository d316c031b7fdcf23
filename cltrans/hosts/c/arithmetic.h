/* ---- The arithmetic of formulas, in 64 bits. ---- */

#define CLTRANS_UNKNOWN INT64_MIN /* a value that does not fit; it rules its variant out */

static inline int64_t cltrans_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t cltrans_sum(int64_t a, int64_t b)
{
    return (b > 0 ? a > INT64_MAX - b : a < -INT64_MAX - b) ? CLTRANS_UNKNOWN : a + b;
}

static inline int64_t cltrans_product(int64_t a, int64_t b)
{
    return a && llabs(b) > INT64_MAX / llabs(a) ? CLTRANS_UNKNOWN : a * b;
}

static inline int64_t cltrans_shift_left(int64_t a, int64_t count)
{
    if ((count & 63) == 63)
        return a ? CLTRANS_UNKNOWN : 0;
    return cltrans_product(a, (int64_t)1 << (count & 63));
}

static inline int64_t cltrans_shift_right(int64_t a, int64_t count)
{
    count = count < 0 ? 0 : cltrans_min(count, 63);
    return a < 0 ? ~(~a >> count) : a >> count;
}

static inline int64_t cltrans_gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

static inline int64_t cltrans_floor_pow2(int64_t a)
{
    int64_t power = 1;
    while (power <= a / 2)
        power *= 2;
    return power;
}

/* The value as an integer of so many bits. */
static inline int64_t cltrans_wrapped(uint64_t value, int64_t bits, int is_signed)
{
    uint64_t mask = bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
    value &= mask;
    if (value <= mask >> 1 || (!is_signed && bits < 64))
        return (int64_t)value;
    return is_signed ? -(int64_t)(mask - value) - 1 : CLTRANS_UNKNOWN;
}
