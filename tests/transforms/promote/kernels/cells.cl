// Elements that a loop comes back to.

KERNEL(held_sum) { for (int k = 0; k < n; k++) real[i] += f[row + k] * f[k]; }

KERNEL(held_spelt_out_with_unsigned_counters) {
    real[i] = 0;
    for (uint k = 0; k < n; k++) real[i] = real[i] + f[row + k];
    for (size_t k = 0; k < n; ++k) real[i] = real[i] * 0.5f - f[k];
}

void add_positive(__global int *to, int amount) {
    if (amount < 0) return;
    *to += amount;
}
int peek(__global const int *from, int at) { return from[at]; }
#define CELL(at) out[(at)]
#define BUMP(cell, by) do { (cell) ^= (by); } while (0)

KERNEL(held_through_helpers_and_macros) {
    for (int k = 0; k < n; k++) {
        add_positive(out + i, a[row + k]);  // it may return early
        BUMP(CELL(i), peek(out, i) >> 2);
    }
}

KERNEL(held_where_a_const_pointer_reads_it_first) {
    for (int k = 0; k < n; k++) {
        int seen = peek(out, i), other = peek((__global int *)real, row + k);
        out[i] = seen + a[row + k];
        ((__global int *)real)[row + k] = other ^ 1;
    }
}

KERNEL(held_with_stepping_pointers) {
    __global const int *p = a + row;
    __global int *total = &out[i];
    int left = n;
    while (left--) *total += *p++;
    do *total ^= left; while (++left < 3);
}

KERNEL(held_in_nested_loops) {
    for (int y = 0; y < n / 8; y++)
        for (int x = 0; x < n % 8; x++) {
            int at = i * 2;
            out[at] += a[y * 8 + x];
            out[at + 1] -= out[at] & 7;
        }
}

KERNEL(held_without_trips_at_a_wild_address) {
    for (int k = 0; k < zero; k++) out[WILD] += a[WILD];
    for (int k = 0; k < n; k++)
        for (int j = zero; j > 0; j--) real[WILD] += f[k];
    for (int k = 0; k < n; k++)
        if (a[k] > 99) bytes[WILD]++;
    out[i] = 1;
}

// Two work-items name each element, and only one of them touches it.
KERNEL(held_only_by_its_owner) {
    for (int k = 0; k < n; k++)
        if (i % 2 && a[row + k] > 0) out[i / 2] += a[row + k];
}

// All read it, and none writes it.
KERNEL(held_and_never_stored) {
    for (int k = 0; k < n; k++)
        if (a[row + k] > out[i / 4] + 99) out[i / 4] = a[row + k];
    real[i] = 1;
}

KERNEL(held_across_jumps) {
    for (int k = 0; k < n; k++) {
        if (a[row + k] == 3) continue;
        out[i] += k;
        if (a[row + k] == -19) return;
        if (a[row + k] > 18) break;
        out[i] ^= 5;
    }
    out[i] *= 2;
}

KERNEL(held_around_a_switch) {
    for (int k = 0; k < n; k++)
        switch (a[row + k] & 7) {
        case 0: out[i] += k;
        case 1: real[i] += out[i]; break;
        case 2: continue;
        case 3: if (k > 30) return;
        default: out[i] ^= 9;
        }
}

KERNEL(held_within_a_case) {
    switch (i % 3) {
    case 0: for (int k = 0; k < n; k++) out[i] += a[k];
    case 1: { for (int k = 0; k < n; k++) out[i] ^= a[k]; break; }
    default: out[i] = 2;
    }
}

KERNEL(held_narrow_and_wrapping) {
    for (int k = 0; k < n; k++) {
        bytes[i] += 77 + k;
        out[i] += bytes[i] / 3;
    }
}

// These built-ins depend on the width of their argument.
KERNEL(held_narrow_under_a_condition) {
    for (int k = 0; k < n; k++)
        if (a[row + k] > 0 && clz(bytes[i]) < 7) bytes[i] -= 9 + k;
}

typedef struct { int count; float2 sum; } Tally;

KERNEL(held_members_and_components) {
    __global Tally *tally = (__global Tally *)out + i;
    __global float4 *colour = (__global float4 *)real;
    for (int k = 0; k < n; k++) {
        tally->count++;
        tally->sum.y += f[k];
        colour[i].x -= f[row + k];
        colour[i + ITEMS] += f[k];
    }
}

KERNEL(held_under_hidden_names) {
    int out_value = 3, has_trips = 4, at = i;
    __global int *cell = out + i;
    for (int k = 0; k < n; k++) {
        *cell += out_value;
        real[at] += has_trips;
        int cell = a[k], at = cell + 1;
        if (at == 20) return;
    }
    for (int k = 0; k < n; k++) *cell += k;
}

KERNEL(held_until_it_ends_the_loop) {
    out[i] = i;
    while (out[i] < n) out[i] += 3;
}

KERNEL(held_at_a_loaded_subscript) {
    for (int k = 0; k < n; k++) out[i * 32 + (a[i] & 31)] += a[row + k];
}

KERNEL(hoisted_gain) { for (int k = 0; k < n; k++) real[row + k] = f[k] * f[i + 1]; }

__kernel void inner(__global const int *a, __global int *out, int n) {
    for (int k = 0; k < n; k++) out[get_global_id(0)] += a[k];
}

KERNEL(held_in_a_kernel_that_it_calls) { inner(a, out, n); }
