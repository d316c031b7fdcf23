// Helpers, scopes and jumps. LEN is 24 or, sized at run time, the argument n.

void fill(int *values, int count, int seed)
{
    for (int i = 0; i < count; i++)
        values[i] = seed * (i + 1) % 101;
}

int total(const int values[], int count);

KERNEL(one_helper_for_every_space)
{
    int pooled[LEN], small[4], single, loaded[LEN];
    fill(pooled, n, IN(0));
    fill(small, 4, IN(1));
    fill(&single, 1, IN(2));
    fill(loaded, n, IN(3));
    OUT = total(pooled + 1, n - 1) + total(small, 4) + total(&single, 1) + total(loaded, n) + vload2(0, loaded).y;
}

int total(const int values[], int count)
{
    int sum = 0;
    while (count--)
        sum += *values++;
    return sum;
}

static int with_ints(int n, int seed)
{
    int own[LEN];
    fill(own, n, seed);
    return own[seed % n] + total(own, n);
}

int with_floats(int n, int seed)
{
    float own[LEN];
    for (int i = 0; i < n; i++)
        own[i] = seed + i;
    return own[seed % n];
}

int with_longs(int n, int seed)
{
    long own[LEN];
    for (int i = 0; i < n; i++)
        own[i] = (long)seed << i;
    return own[seed % n] % 1000 + with_floats(n, seed) + own[0];
}

KERNEL(neighbours_in_different_helpers)
{
    int kept[LEN], sum = 0;
    fill(kept, n, IN(0));
    for (int round = 0; round < 4; round++)
        switch (IN(round) % 3) {
        case 0: sum += with_ints(n, IN(5)); break;
        case 1: sum += with_floats(n, IN(6)); break;
        default: sum += with_longs(n, IN(7));
        }
    OUT = sum + total(kept, n) + with_floats(n, with_ints(n, IN(1)));
}

KERNEL(types_that_share_bytes_keep_their_order)
{
    int k = PICK(n), j = IN(0) % n, sum;
    { float reals[LEN]; reals[k] = 1.0f; reals[j] = 2.0f; sum = reals[k]; }
    { int whole[LEN]; whole[j] = 30; whole[k] = 40; sum += whole[j]; }
    { float reals[LEN]; reals[j] = 500.0f; reals[k] = 600.0f; sum += reals[j]; }
    OUT = sum;
}

int *larger(int *a, int *b) { return *a > *b ? a : b; }

int ping_pong(int *given, int n, int rounds)
{
    int other[LEN], *from = given, *to = other;
    while (rounds--) {
        for (int i = 0; i < n; i++)
            to[i] = (from[i] + from[(i + 1) % n]) % 997;
        int *old = from;
        from = to, to = old;
    }
    return from[3];
}

KERNEL(pointers_that_meet)
{
    int large[LEN], small[2], again[LEN];
    fill(large, n, IN(0));
    fill(small, 2, IN(1));
    fill(again, n, IN(2));
    OUT = larger(large + 2, small)[1] + vload2(0, again).x;
    OUT += ping_pong(large, n, PICK(4));
    OUT += ping_pong(again, n, 3);
}

int trace(int n, int square[][LEN])
{
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += square[i][i];
    return sum;
}

KERNEL(rows_handed_to_a_helper)
{
    int square[4][LEN];
    for (int i = 0; i < 4; i++)
        fill(square[i], n, IN(i));
    int sum = 0;
    { int n = 2; sum = square[n][n]; }
    OUT = sum + square[3][PICK(n)];
}

KERNEL(square_handed_to_a_helper)
{
    uchar unused[LEN];
    int square[LEN / 8][LEN], (*rows)[LEN] = square;
    for (int i = 0; i < 3; i++)
        fill(rows[i], n, IN(i));
    OUT = square[PICK(3)][PICK(n)] + (n == 24 ? 0 : trace(n, square));
}

KERNEL(early_exits)
{
    int sum = 0;
    for (int round = 0; round < 50; round++) {
        int own[LEN];
        fill(own, n, round + IN(0));
        if (own[3] % 3 == 0)
            continue;
        OUT = sum += own[PICK(n)];
        if (own[5] == 7)
            return;
        if (own[5] == 8)
            break;
    }
    if (sum & 1)
        return;
    for (int pair[LEN], i = 0; i < 2; i++)
        OUT += pair[i] = sum;
}

KERNEL(jumps_past_declarations)
{
    int sum = 0, rounds = 0;
    switch (PICK(2)) {
        int before[20];
    case 0:;
        int between[20];
        fill(between, 20, 3);
        sum = between[7];
    default:
        fill(before, 20, IN(0));
        fill(between, 20, IN(1));
        sum += total(before, 20) + total(between, 20) + with_ints(n, 4);
    }
    if (sum & 1)
        goto inside;
    {
        int skipped[20];
        sum++;
    inside:
        fill(skipped, 20, sum % 50);
        sum += skipped[PICK(20)];
    }
again:;
    int repeated[LEN];
    fill(repeated, n, rounds);
    sum += repeated[PICK(n)];
    if (++rounds < 40)
        goto again;
    OUT = sum;
}

KERNEL(parameters_that_change)
{
    int own[LEN];
    out += ID;
    fill(own, n, IN(0));
    int last = own[n - 1];
    in++;
    *out = last + *in + own[PICK(n)];
}

KERNEL(called_as_a_helper)
{
    int own[LEN];
    fill(own, n, IN(3));
    parameters_that_change(in, out, n);
    OUT += total(own, n);
}

KERNEL(dimensions_that_it_never_asks_about)
{
    int own[LEN];
    for (int i = 0; i < n; i++)
        own[i] = i;
    atomic_add(out + get_global_id(0) % 5, own[get_global_id(0) % n]);
}

int first_of(int n, const int values[LEN]) { return values[0]; }

KERNEL(lengths_in_parameters_and_prototypes)
{
    int total(const int values[], int count);
    int own[LEN], small[1] = {5};
    fill(own, n, IN(0));
    OUT = first_of(n, own) + first_of(n, small) + total(own, n);
}

KERNEL(no_id_but_a_ticket)
{
    int own[LEN], ticket = atomic_inc(out);
    fill(own, n, ticket);
    atomic_add(out + 1 + ticket % 7, own[ticket % n]);
}
