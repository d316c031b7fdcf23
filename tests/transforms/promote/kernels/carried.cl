// Values that one trip leaves in memory for a later one.

KERNEL(carried_filter) {
    real[row] = f[row];
    for (int t = 1; t < n; t++) real[row + t] = 0.25f * f[row + t] + 0.75f * real[row + t - 1];
}

KERNEL(carried_two_trips_backwards) {
    for (int t = n - 3; t >= 0; t--)
        out[row + t] += (out[row + t + 1] ^ out[row + t + 2]) & 255;
}

KERNEL(carried_down_a_column) {
    for (uint t = 1; t < n; t++) {
        out[t * ITEMS + i] = out[(t - 1) * ITEMS + i] + a[t * ITEMS + i];
        real[i] += out[t * ITEMS + i];
    }
}

KERNEL(carried_by_a_pointer) {
    __global uchar *p = bytes + row, *end = p + n;
    while (++p < end) *p = p[-1] * 3 + 1;
}

KERNEL(carried_from_the_second_trip) {
    for (int t = 0; t < n; t++)
        bytes[row + t] = t > 0 ? rotate(bytes[row + t - 1], (uchar)3) + a[t] : 200;
}

KERNEL(carried_without_trips) {
    for (int t = 0; t < zero; t++) out[WILD + t] = out[WILD + t - 1] + 1;
    out[i] = 1;
}

KERNEL(carried_by_a_stride_of_0) {
    for (int t = 1; t < n; t++) {
        out[row + t * zero] = out[row + (t - 1) * zero] + (out[row + (t - 2) * zero] & 3);
        real[i] += out[row + (t - 1) * zero];
    }
}

KERNEL(safe_with_a_stride_that_wraps_to_0) {
    long stride = (zero + 1L) << 32;
    if (stride > 0)
        for (int t = 1; t < n; t++) {
            out[(uint)(row + t * stride)] += a[t];
            real[i] += out[(uint)(row + (t - 1) * stride)];
        }
}

KERNEL(carried_up_to_a_break_in_a_case) {
    switch (i % 2) {
    case 0:
        for (int t = 1; t < n; t++) {
            out[row + t] = out[row + t - 1] + a[row + t];
            if (a[row + t] > 17) break;
        }
    default: real[i] = 1;
    }
}

KERNEL(safe_where_a_trip_may_not_store) {
    for (int t = 1; t < n; t++) {
        if (a[row + t] > 0) out[row + t] = out[row + t - 1] + 1;
        if (a[row + t] > 9) continue;
        real[row + t] = real[row + t - 1] + 1;
    }
}

KERNEL(safe_beside_a_second_store) {
    for (int t = 1; t < n; t++) {
        out[row + t] = out[row + t - 1] + 1;
        out[row + (a[t] & 31)] ^= 64;
    }
}
