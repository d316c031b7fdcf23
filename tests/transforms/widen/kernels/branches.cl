// An inactive lane must not load, store or divide.

KERNEL(nested)
{
    int i = get_global_id(0), x = a[i], y = 1, shared = 5;
    if (x > 0) {
        int local_value = n * 2;
        if (x > 10)
            y = local_value;
        else if (n > 100)
            y += x;
        shared = 7;
    } else if (x == 0) {
        real[i] = 1;
    } else {
        x = -x;
        y = 3;
    }
    out[i] = x * 100 + y + shared;
}

KERNEL(padded_guard_after_a_store)
{
    int i = get_global_id(0);
    if (i < n)
        real[i] = 1;
    if (i >= n || a[i] < 0)
        return;
    if (i > 0 && a[i - 1] > 0)
        out[i] = a[i - 1];
    else
        out[i] = i + 1 < n ? a[i + 1] : -1;
}

KERNEL(padded_guards_around_loads)
{
    const uint i = get_global_id(0);
    int limit = n - abs(a[0]);
    if (!(i < limit))
        return;
    int x = a[i];
    if (i == 50 || 5 > i)
        return;
    if (i - 9 < 150u && x > -5)
        out[i] = x + a[i - 9];
}

KERNEL(padded_descending)
{
    int back = n - 1 - (int)get_global_id(0);
    if (back >= 0)
        out[back] = a[back] * 2;
}

KERNEL(divide_by_zero)
{
    int i = get_global_id(0), x = 1000, none = n - n;
    if (a[i])
        x /= a[i];
    if (a[i] > 100)
        x = n / none + a[n * 1000];
    out[i] = x + (a[i] != 0 && n % a[i] > 1) + (a[i] == 0 ? 0 : n / a[i]);
}

KERNEL(both_sides_assign)
{
    int i = get_global_id(0), t, u;
    if (a[i] & 1) {
        t = 1;
        u = 4;
        out[i] = u;
    } else {
        t = 2;
        u = 9;
        out[i] = u;
    }
    real[i] = t;
}

KERNEL(returns)
{
    int i = get_global_id(0);
    out[i] = 0;
    if (a[i] > 0) {
        out[i] = 1;
        if (a[i] > 9) {
            real[i] = 2;
            return;
        }
        if (n > 5)
            return;
    }
    if (n < 0)
        return;
    out[i] += 10;
}

KERNEL(side_effects)
{
    int i = get_global_id(0), x = a[i], y = 0, z, k = 0;
    z = y = x++ + 2;
    x > 3 && (y += 5);
    x > 0 || z--;
    int w = x < 0 ? y++ : (z += 2, z * 2);
    x & 1 ? (void)(k = 3) : (void)0;
    real[i] = out[i] = w + ++k;
    out[i] += x + y + z + (out[i] > 0 || k++) + sizeof(x) + sizeof x++;
    real[i]++;
}

KERNEL(switches)
{
    int i = get_global_id(0), x = 0;
    bool seen = false;
    switch (a[i] & 7) {
    case 0:
        return;
    default:
        x = 9;
        break;
    case 1:
    case 2: {
        int t = i * 2;
        x = t;
        break;
    }
    }
    switch (a[i] % 3) {
    case 1:
        x += 100;
        seen = x;
    case 2:
        x += 1000;
        break;
    }
    out[i] = x + seen;
}

KERNEL(only_one_item)
{
    if (get_global_id(0) == 17)
        out[0] = get_global_size(0) * 1000 + get_global_offset(0) + get_work_dim() * 100;
    if (a[get_global_id(0)] > 19)
        real[1] = 4;
}

#define NEXT(s) (s = s * 1664525u + 1013904223u)

KERNEL(effects_in_lists)
{
    int i = get_global_id(0), k = a[i];
    uint seed = a[i];
    uint2 pair = (uint2)(NEXT(seed), NEXT(seed));
    int steps[3] = {++k, ++k, ++k};
    out[i] = pair.x - pair.y + steps[0] * steps[1] + steps[2];
}

int descending(int i) { return INT_MAX - (i - 5); }

KERNEL(idle_first_lane_would_overflow)
{
    int i = get_global_id(0);
    long wide = 0, called = 0;
    if (i >= 5) {
        long direct = INT_MAX - (i - 5);
        wide = direct;
        called = descending(i);
    }
    out[i] = (wide >> 20) + (called >> 24);
    if (i < 6 || a[i] > 100)
        return;
    real[i] = (long)(INT_MAX - (i - 6));
}

KERNEL(padded_guard_with_a_varying_part)
{
    int i = get_global_id(0), v = a[i % n], left = n;
    if (i >= n || v == 0)
        return;
    while (left > 9) {
        left /= 2;
        if (left == 3)
            return;
    }
    out[i] = left;
}
