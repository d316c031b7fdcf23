// Each runs on ROWS x COLUMNS work-items or more. `a` is rows x n, and `b` is n x columns.

KERNEL(returns_before_the_loop)
{
    if (y >= rows)
        return;
    if (x >= columns)
        return;
    if (a[y * n] < -0.5f) {
        OUT = 7;
        return;
    }
    float sum = 0;
    EACH sum += A * B;
    OUT = sum;
}

// A zero that fills a ragged tile would change all three.
KERNEL(zeros_infinities_and_minima)
{
    INSIDE {
        float negative = -0.0f, least = INFINITY, scaled = 0;
        EACH {
            negative += -fabs(A * B) * 0;
            least = fmin(least, fabs(A) + fabs(B) + 1);
            scaled += fabs(A + 3) * INFINITY;
        }
        OUT = isinf(scaled) ? copysign(least, negative) : NAN;
    }
}

KERNEL(sum_in_memory)
{
    INSIDE EACH OUT += A * B;
}

KERNEL(upper_triangle)
{
    INSIDE {
        if (x > y) {
            float sum = 0;
            EACH sum += A * B;
            OUT = sum;
        } else {
            OUT += 1;
        }
    }
}

// No work-item reads the last row of `a` but with the mask, nor any element beyond it.
KERNEL(a_guard_of_the_rows_alone)
{
    INSIDE {
        float sum = 0;
        EACH if (y + 1 < rows && k > 0) sum += a[(y + 1) * n + k - 1];
        OUT = sum;
    }
}

KERNEL(work_that_idle_items_must_not_do)
{
    INSIDE {
        int best = 0, count = 1;
        EACH {
            best = A < B ? k : best;
            count += 100 / (count + (A < B)) + (a[best] > 0);
        }
        OUT = best * 1000 + count;
    }
}

float inner(__global const float *p, __global const float *q, int step, uint n)
{
    float total = get_global_id(1) + get_global_size(0) + get_global_offset(1) + get_work_dim();
    while (n--) {
        total += *p++ * *q;
        q += step;
    }
    return total;
}

KERNEL(a_helper_with_stepping_pointers)
{
    a += y * n;
    INSIDE OUT = inner(a, b + x, columns, n);
}

KERNEL(two_loops_in_a_third)
{
    int k, round;
    INSIDE for (round = 0; round < 2; round++) {
        float2 sum = {round, OUT};
        for (k = n - 1; k >= 0; k -= 2)
            sum.s0 += A - B;
        if (rows > 3)
            for (k = 1; k < n; k++) {
                if (k % 3 == 0)
                    continue;
                sum.s1 += A * B;
            }
        OUT = sum.s0 - sum.s1;
    }
}

KERNEL(clamped_window)
{
    INSIDE {
        float sum = 0;
        for (int dy = -2; dy <= 2; dy++)
            for (int dx = 0; dx < n % 7; dx++)
                sum += PIXEL(clamp(y + dy, 0, rows - 1), max(x - dx, 0)) * a[dx];
        OUT = sum;
    }
}

KERNEL(guarded_window)
{
    INSIDE {
        float least = INFINITY;
        for (int v = y - 1; v <= y + 1; v++) {
            if (v < 0 || v >= rows)
                continue;
            for (int u = x - 3; u <= x + 3; u++)
                least = u >= 0 && u < columns ? fmin(least, fabs(PIXEL(v, u))) : least;
        }
        OUT = least;
    }
}

KERNEL(window_of_the_interior)
{
    INSIDE {
        float sum = 0;
        if (x > 0 && y > 0 && x < columns - 1 && y < rows - 1)
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    sum += PIXEL(y + dy, x + dx);
        OUT = sum;
    }
}

KERNEL(turn)
{
    INSIDE OUT = image[x * rows + (rows - 1 - y)] + PIXEL(y, x);
}

KERNEL(stream)
{
    if (x < columns && y == 0) {
        float sum = 0;
        EACH out[k % rows * columns + x] = sum += B * a[k];
    }
}
