// Lanes leave loops at different times.

KERNEL(trip_count)
{
    int i = get_global_id(0), sum = 0, k;
    for (k = 0; k < a[i]; k++)
        sum += a[k];
    int last = k;
    for (k = 0; k < 3; k++)
        sum += k;
    out[i] = sum * 32 + last;
}

KERNEL(break_and_continue)
{
    int i = get_global_id(0), sum = 0, rounds = 0;
    for (int k = 0; k < 12; k++) {
        rounds++;
        if ((a[i] + k) % 3 == 0)
            continue;
        if (k == 9)
            break;
        if (a[i] > k) {
            sum += 100;
            if (a[i] & 1)
                break;
            if (k == 4)
                continue;
            sum += 7;
        }
        sum += k;
    }
    out[i] = sum * 16 + rounds;
}

KERNEL(uniform_jumps)
{
    int i = get_global_id(0), x = a[i];
    #pragma unroll 2
    for (int k = 0; k < n; k++, x += 2) {
        if (k & 1)
            continue;
        if (k > 6)
            break;
        x ^= k;
    }
    while (x > 0) {
        x -= 9;
        if (n > 3)
            continue;
        x = 1000;
    }
    out[i] = x;
}

KERNEL(nested_with_return)
{
    int i = get_global_id(0);
    out[i] = 0;
    for (int row = 0; row < 4; row++) {
        int column = 0;
        while (column < a[i] % 5) {
            if (a[row * 5 + column] == a[i]) {
                real[i] = row;
                return;
            }
            column++;
        }
        out[i] += column + 1;
    }
    real[i] = -1;
}

KERNEL(do_loops)
{
    int i = get_global_id(0), x = a[i], steps = 0;
    do {
        steps++;
        if (x & 1) {
            x -= 3;
            continue;
        }
        x -= 5;
    } while (x > 0);
    do {
        if (x < -9)
            break;
        steps += 50;
    } while (0);
    do
        steps += 1000;
    while (++x < -15);
    out[i] = steps + x;
}

KERNEL(header_reads_memory)
{
    int i = get_global_id(0), j = i, k = 0;
    while (j > 0 && a[j - 1] > 0)
        j--;
    for (; a[k] != a[i]; k++) {}
    int left = 3, total = 0;
    while (left--)
        total += a[(i + left) % n];
    out[i] = j + 256 * k + 65536 * total;
}

KERNEL(header_is_not_read_by_nobody)
{
    int i = get_global_id(0), k;
    for (k = n - 3; a[k] < 100; k++)
        if (k + abs(a[i]) % 3 >= n - 1)
            break;
    out[i] = k;
}

KERNEL(round_is_not_run_for_nobody)
{
    int i = get_global_id(0);
    for (int k = 0; k < 2; k++) {
        if (a[i] > 0)
            continue;
        if (a[i] <= 0)
            break;
        real[0] = 1;
    }
    out[i] = 1;
}

KERNEL(grid_stride)
{
    for (int i = get_global_id(0) - get_global_offset(0); i < n; i += get_global_size(0))
        out[i] += a[i];
}

KERNEL(shadowed_counter)
{
    int i = get_global_id(0), sum = 0;
    for (int x = a[i], y = 0; x < 4; x += 5, y++) {
        sum += x + y;
        int x = 3;
        sum *= x;
    }
    out[i] = sum;
}

typedef int step_t;

KERNEL(shadowed_type_and_builtin)
{
    int i = get_global_id(0);
    for (int s = a[i] & 7; s < 20; s += (step_t)258 + max(s, 1)) {
        typedef char step_t;
        step_t max = 1;
        out[i] += max;
    }
}

KERNEL(aligned_or_not)
{
    int i = get_global_id(0);
    if (i >= 40)
        return;
    float sum = 0;
    for (int k = 0; k < 4; k++)
        sum += f[k * (n - 171) + i];
    for (int k = 0; k < 4; k++) {
        int at = k * (n - 170) + i;
        sum += f[at];
        real[at - k * (n - 170) + 40 * k] = sum;
    }
    for (int k = 0; k < 5; k++)
        out[k * 40 + i] = a[k + i];
}
