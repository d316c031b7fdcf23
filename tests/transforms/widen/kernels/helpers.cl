// Helpers are cloned for the way their arguments vary, or called lane by lane.

typedef struct { int count; float weight; } Sample;

int place(int row, int column, int width) { return row * width + column; }
int me(void) { return get_global_id(0); }
int from_end(void) { return get_global_size(0) + get_global_offset(0) - 1 - me(); }
bool is_odd(int x) { return x & 1; }
int later(int x);

int classify(int x, int limit)
{
    if (x < 0)
        return -1;
    for (int k = 0; k < limit; k++)
        if (k * k >= x)
            return k;
    if (limit > 2)
        return 77;
    return x;
}

int fetch(__global const int *p, int at, int n)
{
    if (at < 0 || at >= n)
        return 0;
    return p[at];
}

void put(__global int *p, int at, int value)
{
    if (value == 3)
        return;
    p[at] = value;
}

int flag(__global int *p, int value)
{
    *p = 1;
    if (value > 0)
        *p = 2;
    return value;
}

int bump(int *counter) { return ++*counter; }
int accumulate(int total, int x) { total += x; return total; }
int through_pointer(int x) { bump(&x); return x; }
Sample sample(int count, float weight) { Sample s = {count, weight}; return s; }

int with_goto(int x)
{
    if (x > 0)
        goto done;
    x = -x;
done:
    return x;
}

KERNEL(calls)
{
    int i = me();
    out[place(0, i, n)] = classify(a[i], 4) + 100 * classify(9, n) + is_odd(a[i]) + later(a[i])
                        + accumulate(n, a[i]) + accumulate(i, a[i]) + through_pointer(a[i]);
    real[i] = from_end() + with_goto(a[i]) + (is_odd(i) ? 0.5f : 0);
}

KERNEL(padded_masked_calls)
{
    int i = get_global_id(0);
    int x = fetch(a, i - 5, n) + fetch(a, i * 7, n);
    if (i < n && is_odd(x))
        put(out, i, fetch(a, i + 5, n));
}

KERNEL(one_lane_writes)
{
    int i = get_global_id(0);
    if (i == 41)
        flag(out, a[i]);
    if (i == 42) {
        int kept = flag(out + 1, a[i]);
        real[i] = kept;
    }
}

KERNEL(out_parameters)
{
    int i = get_global_id(0), counter = a[i];
    int sum = counter + bump(&counter);
    if (sum > 0)
        sum += bump(&counter) * 2;
    Sample s = sample(sum, f[i] * 2);
    s.count += counter;
    out[i] = s.count;
    real[i] = s.weight;
}

int peek(const int *p) { return *p; }
int count_call(__global int *p) { p[0] = p[0] + 1; return 1; }

KERNEL(one_lane_fills_an_escaping_variable)
{
    const int i = get_global_id(0);
    if (i == 20) {
        int x = count_call(out);
        out[1] = peek(&x);
    }
    real[i] = peek(&i) + a[i];
}

KERNEL(callee) { out[get_global_id(0)] = a[get_global_id(0)] + 1; }

KERNEL(calls_a_kernel)
{
    callee(a, f, out, real, n);
    real[get_global_id(0)] = out[get_global_id(0)];
}

int later(int x) { return x * x; }
