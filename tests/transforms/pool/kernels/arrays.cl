// Every kind of private array. LEN is 24 or, sized at run time, the argument n.

KERNEL(two_dimensions)
{
    int table[LEN][5], cube[3][LEN][2];
    for (int i = 0; i < n; i++)
        for (uint j = 0; j < 5; j++) {
            table[i][j] = IN(i + j);
            cube[j % 3][i][j & 1] = table[i][j] * 3;
        }
    OUT = table[PICK(n)][PICK(5)] + cube[1][PICK(n)][1] + *table[2] + **cube[0] + (PICK(4))[table[1]];
}

KERNEL(every_element_size)
{
    uchar bytes[LEN * 3]; short shorts[LEN * 2]; bool flags[LEN * 3]; ulong longs[LEN];
    float3 triples[LEN]; size_t sizes[LEN];
    for (int i = 0; i < n; i++) {
        bytes[i] = IN(i); shorts[i] = -IN(i); flags[i] = IN(i) & 2; longs[i] = (ulong)IN(i) << 33;
        triples[i] = (float3)(i, IN(i), 1); sizes[i] = i;
        triples[i].zx += 2.0f;
    }
    int k = PICK(n);
    OUT = bytes[k] + shorts[k] + flags[k] + (longs[k] >> 31) + sizes[k] + (int)(triples[k].y + triples[k].z);
}

typedef struct { char tag; int list[3]; float2 at; } item;
struct __attribute__((packed)) tight { char tag; int value; };
typedef union { char small; int large; } either;

KERNEL(structs)
{
    item items[LEN];
    struct tight packed[LEN];
    struct { int a, b; } pairs[LEN];
    for (int i = 0; i < n; i++) {
        item fresh = {i, {IN(i), 2, 3}, (float2)(1, i)};
        items[i] = fresh;
        items[i].list[i % 3] += 7;
        (packed + i)->value = IN(i + 1);
        pairs[i].b = items[i].at.y;
    }
    item *chosen = &items[PICK(n)];
    OUT = chosen->list[0] + chosen[0].tag + packed[PICK(n)].value + pairs[PICK(n)].b;
}

KERNEL(pointers_into_elements)
{
    struct cell { int grid[2][3]; int last; } cells[LEN];
    for (int i = 0; i < n; i++) {
        int (*rows)[3] = cells[i].grid, *last = &cells[i].last;
        for (int j = 0; j < 6; j++)
            rows[j / 3][j % 3] = IN(i + j);
        *last = (*&cells[i].grid)[1][2];
    }
    OUT = cells[PICK(n)].grid[1][PICK(3)] + cells[PICK(n)].last;
}

KERNEL(initialisers_zero_fill_and_run_every_time)
{
    int sum = 0;
    for (int round = 0; round < 3; round++) {
        int zeros[30] = {0}, some[4][8] = {{1, IN(1)}, [2] = {[3] = round, 5}, 6, 7};
        int2 pairs[12] = {{1, 2}, (int2)(round), 9};
        item items[4] = {1, 2, 3, 4, (float2)(5), [2].list[1] = round, [3] = {.tag = 4}};
        either unions[20] = {{1}};
        int k = PICK(4);
        sum += zeros[PICK(30)] + some[k][PICK(8)] + pairs[k].y + items[k].list[1] + items[k].tag + unions[k + 1].large;
        zeros[PICK(30)] = some[k][PICK(8)] = pairs[k].y = items[k].list[1] = unions[k + 1].large = 100;
    }
    OUT = sum;
}

KERNEL(long_initialisers_and_text)
{
    int primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, IN(0)};
    short square[5][8] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18};
    char text[80] = "pool\tme", words[9][8] = {"one", "two"};
    primes[PICK(5)]++; square[PICK(5)][0]++; text[PICK(3)]++; words[1][PICK(8)]++;
    OUT = primes[PICK(18)] + square[PICK(5)][PICK(8)] + text[PICK(10)] + words[PICK(3)][1] + sizeof primes;
}

__constant int WIDTH = 6;

KERNEL(const_bounds)
{
    const int rows = 2 * WIDTH;
    enum { EXTRA = 3 };
    int table[rows][WIDTH + EXTRA];
    for (int i = 0; i < rows; i++) {
        const int EXTRA = 1;
        for (int j = 0; j < 9; j++)
            table[i][j] = IN(i * j) + EXTRA;
    }
    OUT = table[PICK(12)][PICK(9)] + sizeof table;
}

KERNEL(size_and_address_keep_their_meaning)
{
    int table[LEN][3], fixed[20];
    char small[sizeof fixed / sizeof fixed[0]];
    int (*whole)[LEN][3] = &table, (*row)[3] = table + 1;
    for (int i = 0; i < (int)(sizeof table / sizeof *table); i++)
        table[i][0] = table[i][1] = table[i][2] = IN(i);
    fixed[PICK(20)] = small[19] = 3;
    row++;
    OUT = sizeof table + 1000 * sizeof table[0] + 7 * sizeof *whole + 11 * sizeof small + (*whole)[PICK(n)][1]
        + (*row)[2] + (&table[5] - row) + ((int *)(&table + 1) - &table[0][0]) + fixed[PICK(20)];
}

KERNEL(pointer_arithmetic)
{
    int values[LEN], *end = values + n, sum = 0;
    for (int *p = values, i = 0; p != end; i++)
        *p++ = IN(i);
    for (const int *p = end; p > values; )
        sum = sum * 3 % 1009 + *--p;
    int *middle = 4 + values, *none = 0;
    middle += PICK(4); middle -= 2u; middle--;
    none = sum & 1 ? middle : NULL;
    OUT = sum + middle[-1] + (middle - values) + (none ? *none : -1) + !values;
}

KERNEL(casts_and_vector_access)
{
    int loaded[LEN], plain[LEN];
    int wide[LEN] __attribute__((aligned(16)));
    uint words[LEN];
    float whole[LEN], halves[LEN];
    for (int i = 0; i < n; i += 4) {
        vstore4((int4)(IN(i), 1, 2, i), 0, loaded + i);
        ((int4 *)wide)[i / 4] = vload4(i / 4, loaded) * 2;
    }
    for (int i = 0; i < n; i++) {
        plain[i] = words[i] = IN(i) * 2654435761u;
        modf(IN(i) / 4.0f, &whole[i]);
        vstore_half((float)IN(i), i, (half *)halves);
    }
    OUT = wide[PICK(n)] + ((uchar *)words)[PICK(4 * n)] + plain[PICK(n)] % 9 + (int)whole[PICK(n)]
        + (int)vload_half(PICK(n), (half *)halves);
}

KERNEL(alignment)
{
    char odd[LEN * 3 + 1];
    char asked[LEN * 3] __attribute__((aligned(128)));
    long4 wide[LEN / 8];
    odd[PICK(n)] = asked[PICK(n)] = 5;
    wide[PICK(3)] = 7;
    OUT = ((size_t)odd & 0) + (size_t)asked % 128 + (size_t)wide % 32 + odd[PICK(n)] + asked[PICK(n)] + wide[PICK(3)].w;
}

KERNEL(arrays_of_global_pointers)
{
    __global const int *places[LEN];
    for (int i = 0; i < n; i++)
        places[i] = in + i;
    OUT = *places[PICK(n)];
}

KERNEL(types_defined_with_their_variables)
{
    struct { int sum; } total = {0}, parts[LEN], more[LEN];
    enum { IDLE, BUSY } state = IDLE;
    struct point { int x; } points[20];
    __constant int steps[2] = {1, 2};
    parts[PICK(n)].sum = more[PICK(n)].sum = points[PICK(20)].x = IN(0);
    total.sum += parts[PICK(n)].sum + more[PICK(n)].sum + points[PICK(20)].x + steps[n & 1] + state;
    state = BUSY;
    OUT = total.sum;
}

KERNEL(constants_that_measure_an_array)
{
    int fixed[20];
    enum { COUNT = sizeof fixed / sizeof fixed[0] };
    const int bytes = sizeof(fixed);
    typedef char same[sizeof fixed];
    __constant char table[bytes] = {1};
    fixed[PICK(COUNT)] = sizeof(same) + sizeof(char[sizeof fixed]) + sizeof table;
    OUT = fixed[PICK(COUNT)] + table[0];
}
