// Loads of later trips. The last work-item's row ends where its buffer does.

KERNEL(ahead_along_rows_of_three_widths) {
    for (int k = 0; k < n; k++) {
        real[row + k] = f[row + k] * f[k] + a[row + k];
        bytes[row + k] += a[row + k];
    }
}

KERNEL(ahead_backwards_and_strided) {
    float sum = 0;
    for (int k = n - 1; k >= 0; k--) real[row + k] = sum += f[row + k];
    for (size_t k = i; k < n * ITEMS; k += ITEMS) out[k] -= a[k];
    for (uint k = n; k > 0; --k) bytes[row + k - 1] ^= a[k - 1];
    for (int k = 1; k <= n; k += 3) real[row] += f[row + k - 1];
}

KERNEL(ahead_by_pointers_and_counts) {
    __global const int *p = a + row, *end = p + n;
    int sum = 0, left = n;
    for (; p != end; p++) sum = sum * 3 % 1000 + *p;
    while (left-- > 0) sum ^= *--p + left;
    out[i] = sum + left;
}

KERNEL(ahead_through_a_table) {
    float sum = 0;
    int k;
    for (k = 0; k < n; k++) {
        int at = a[row + k] + 20;
        sum += f[at];
        if (at > 30) continue;
        sum -= f[row + k];
    }
    real[i] = sum + k;
}

KERNEL(ahead_by_the_size_of_the_grid) {
    for (int k = i; k < n * ITEMS; k += get_global_size(0)) real[k] += f[k];
}

KERNEL(ahead_near_the_counters_limits) {
    int sum = 0;
    for (int k = INT_MAX - n; k < INT_MAX; k++) sum += a[row + (k - (INT_MAX - n))];
    for (int k = INT_MIN + n; k > INT_MIN; k--) sum ^= a[row + (k - INT_MIN - 1)];
    for (uint k = -5, end = k + n; k != end; k++) sum += a[row + (k + 5)];
    out[i] = sum;
}

KERNEL(safe_where_the_counter_wraps_below_a_wider_end) {
    int sum = 0;
    for (uint k = -2; k != (size_t)(n % 4); k++) sum += a[k + 2];
    for (uchar k = 250; k != n % 4; k++) sum ^= a[(uchar)(k + 6)];
    out[i] = sum;
}

KERNEL(safe_up_to_a_break) {
    int sum = 0;
    for (int k = 0; k < 1000; k++) {
        if (k == n) break;
        sum += a[row + k];
    }
    for (int k = 0, end = 1000; k < end; k++) {
        sum ^= a[row + k];
        end = n;
    }
    for (int k = 0; k < 1000; k++)
        if (k < n) sum += a[row + k];
    out[i] = sum;
}

KERNEL(safe_behind_its_own_stores) {
    for (int k = 0; k < n - 6; k++) out[row + k + 6] = out[row + k] + 1;
    for (int k = 0; k < n; k++) real[row + k / 2] += f[k];
    for (int k = 0; k < n; k++) bytes[row + k * zero] += a[k];
}

KERNEL(ahead_of_a_counter_that_moves_first) {
    int k = -1, sum = 0;
    while (k < n - 1) {
        k++;
        int u = a[row + k];  // the name of the pass's own counter
        sum += u * k;
    }
    out[i] = sum;
}

KERNEL(ahead_of_vectors_and_their_components) {
    __global const float4 *four = (__global const float4 *)f;
    __global const int16 *sixteen = (__global const int16 *)a;
    float4 sum = 0;
    for (int k = 0; k < n; k++) sum += four[i + k] * four[k].w + four[k].zyxx;
    for (int k = 0; k < n / 3; k++) sum.x += sixteen[i][k];
    vstore4(sum, i, real);
}

#define ADD(to, what) do { to += what; } while (0)

KERNEL(ahead_through_a_macro) {
    float sum = 0;
    for (int k = 0; k < n; k++) ADD(sum, f[row + k]);
    real[i] = sum;
}
