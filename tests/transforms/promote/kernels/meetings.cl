// Elements that something else may touch meanwhile.

KERNEL(safe_where_subscripts_meet) {
    for (int k = 0; k < n; k++) out[row + 5] += out[row + k];
    for (int k = 0; k < n; k++) real[row + k] -= real[row + 7];
    for (int k = 0; k < n; k++) {
        bytes[row] += a[k];
        bytes[row + (a[row + k] & 3)] ^= 21;
    }
}

KERNEL(ahead_where_a_stepping_pointer_meets_a_subscript) {
    __global int *p = out + row + n;
    for (int k = n - 1; k >= 0; k--) {
        out[row + 5] -= a[row + k];
        out[row + 5] -= *--p;
    }
}

KERNEL(safe_where_a_64_bit_subscript_steps_back) {
    __global int *next = out + row + 1;
    for (int k = 0; k < n; k++) {
        out[row] += a[k];
        next[(size_t)(k & 1) - 1] ^= k;
    }
}

KERNEL(held_beside_what_it_cannot_meet) {
    for (int k = 1; k < n; k++) out[row] += out[row + k];
}

typedef union { int whole; uchar parts[4]; } Word;

KERNEL(safe_through_other_types) {
    __global Word *word = (__global Word *)out + i;
    __global float4 *four = (__global float4 *)real + i;
    for (int k = 0; k < n; k++) {
        word->whole ^= a[k];
        word->parts[1] += 3;
        ((__global uchar *)out)[4 * i] += 5;
        four->y += f[k];
        four->xy = four->yx;
        real[ITEMS * 4 + i * 2] += vload2(i, real + ITEMS * 4).x;
    }
}

KERNEL(safe_through_chosen_pointers) {
    __global int *p = i % 2 ? out : (__global int *)bytes, *q = out + row, *r = q + 1, *held;
    for (int k = 0; k < (i < 2 ? n : 0); k++) {
        out[row] += a[k];
        p[row] ^= k;
        *q += *r;
        held = q, q = r, r = held;
    }
}

KERNEL(safe_where_a_subscript_wraps) {
    for (int k = 0; k < n; k++) {
        out[row] += a[k];
        out[row + (uchar)(k * 128 + 256) / 128] ^= k;
    }
}

KERNEL(safe_across_barriers) {
    for (int k = 0; k < n; k++) {
        out[i] += a[k];
        barrier(CLK_GLOBAL_MEM_FENCE);
        real[i] += out[(i + 1) % ITEMS];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

KERNEL(held_between_barriers) {
    for (int turn = 0; turn < 2; turn++) {
        for (int k = 0; k < n; k++) out[i] += a[k];
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int k = 0; k < n; k++) real[i] += out[(i + 1) % ITEMS];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

KERNEL(safe_beside_atomics) {
    for (int k = 0; k < n; k++) {
        out[i] += a[k];
        atomic_xor(out + i, k);
        real[i] = frexp(real[i] + f[k], out + i);
    }
}

KERNEL(safe_under_a_constant_of_its_own) {
    enum { AT = 1 };
    for (int k = 0; k < n; k++) {
        enum { AT = 2 };
        typedef uchar small;
        small at = i + 256;
        out[row + AT] += a[row + k / 2 + AT];
        real[at] += f[k];
    }
}
