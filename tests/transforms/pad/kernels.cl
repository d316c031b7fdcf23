// Each kernel runs in groups of 32 x 4. The word after FIXED is how its conflicts go away.

FIXED(padding, classic)
{
    __local int tile[32][32], spare[4][32];
    FILL(tile[k / 32][k % 32], 1024);
    spare[LY][LX] = LX;
    SYNC;
    OUT = tile[LX][LY] + spare[3 - LY][LX];
}

FIXED(padding, the_row_length_is_a_loop_bound_too)
{
    const int side = ROW;
    __local int tile[side][ROW];
    FILL(tile[k / side][k % ROW], ROW * ROW);
    SYNC;
    int sum = sizeof tile + sizeof tile[0] + sizeof(tile[0][0]);
    for (int k = 0; k < ROW; k++)
        sum += tile[LX][k] * k;
    OUT = sum;
}

FIXED(padding, three_dimensions)
{
    __local int cube[2][32][32];
    FILL(cube[k / 1024][k / 32 % 32][k % 32], 2048);
    SYNC;
    for (int k = 0; k < 32; k++)
        OUT += cube[k & 1][LX][k];
}

FIXED(skew, three_short_dimensions)
{
    __local int cube[32][4][8];
    FILL(cube[k / 32][k / 8 % 4][k % 8], 1024);
    SYNC;
    for (int k = 0; k < 32; k++)
        OUT += cube[LX][k / 8][k % 8];
}

FIXED(skew, plus_one_is_not_enough)
{
    __local int tile[64][32];
    FILL(tile[k / 32][k % 32], 64 * 32);
    SYNC;
    for (int k = 0; k < 30; k++)
        OUT += tile[2 * LX][k];
}

FIXED(padding, wide_and_narrow_elements)
{
    __local int4 wide[32][8];
    __local long longs[32][16];
    __local uchar bytes[32][128];
    FILL(wide[k / 8][k % 8], 256);
    FILL(longs[k / 16][k % 16], 512);
    FILL(bytes[k / 128][k % 128], 4096);
    SYNC;
    int4 whole = wide[LX][LY];
    OUT = whole.x + wide[LX][1].w + longs[LX][LY] + bytes[LX][LY];
}

int column(__local int rows[][32], int at);

FIXED(padding, rows_handed_to_a_helper)
{
    __local int tile[33][32];
    FILL(tile[k / 32][k % 32], 33 * 32);
    SYNC;
    __local int (*later)[32] = tile + 1;
    OUT = column(tile, LY) + column(later, 7) + later[LX][0];
}

int column(__local int rows[][32], int at) { return rows[LX][at & 31]; }

FIXED(padding, atomics_on_a_tile)
{
    __local int counts[32][32];
    FILL(counts[k / 32][k % 32], 1024);
    SYNC;
    atomic_add(&counts[LX][0], LY);
    SYNC;
    OUT = counts[LX][0];
}

FIXED(skew, a_flat_cast_sees_the_layout)
{
    __local int tile[32][32];
    __local int *flat = (__local int *)tile;
    FILL(flat[k], 1024);
    SYNC;
    OUT = tile[LX][LY] + (&tile[0][0])[LX * 32 + 1] + *(tile[LX] + 2);
}

FIXED(skew, row_zero_as_the_whole_array)
{
    __local int tile[32][32];
    FILL(tile[k / 32][k % 32], 1024);
    SYNC;
    OUT = tile[LX][LY] + tile[LX][5] + tile[0][IN(0) % 32];
}

FIXED(padding, a_loop_that_steps_by_the_group)
{
    __local int tile[32][32];
    FILL(tile[k / 32][k % 32], 1024);
    SYNC;
    for (int k = LY; k < 32; k += get_local_size(1))
        OUT += tile[LX][k];
}

FIXED(skew, a_stride_that_doubles)
{
    __local int tree[256];
    FILL(tree[k], 256);
    for (uint stride = 1; stride < 256; stride *= 2) {
        SYNC;
        uint at = 2 * stride * LID;
        if (at < 256)
            tree[at] += tree[at + stride];
    }
    SYNC;
    OUT = tree[0];
}

int sum_of(__local const int *row, int count)
{
    int sum = 0;
    for (int k = 0; k < count; k++)
        sum += row[k] * (k + 1);
    return sum;
}

FIXED(skew, pointers_to_whole_rows)
{
    __local int rows[34 * 32], other[32];
    FILL(rows[k], 34 * 32);
    FILL(other[k], 32);
    SYNC;
    __local int *mine = &rows[LX * 32];
    mine += 32;
    OUT = sum_of(mine, 40) + mine[-1] + sum_of(other, 32) + (mine > rows);
}

int walked(__local int *from, __local int *to)
{
    int sum = to - from;
    while (from < to)
        sum = sum * 3 % 1009 + *from++;
    return sum;
}

FIXED(skew, pointers_anywhere)
{
    __local int rows[33 * 32];
    FILL(*(rows + k), 33 * 32);
    SYNC;
    __local int *mine = &rows[LX * 32 + LY];
    OUT = walked(mine, mine + 20) + mine[1];
}

FIXED(skew, rows_of_forty_eight)
{
    __local int rows[32 * 48];
    FILL(rows[k], 32 * 48);
    SYNC;
    int sum = 0;
    for (int k = 0; k < 48; k++)
        sum += rows[LX * 48 + k] * k;
    OUT = sum + sum_of(rows + LX * 48, 3);
}

FIXED(skew, buffers_that_swap)
{
    __local int first[1024], second[1024];
    __local int *from = first, *to = second;
    FILL(from[k], 1024);
    for (int round = 0; round < 3; round++) {
        SYNC;
        for (int y = LY; y < 32; y += 4)
            to[LX * 32 + y] = from[y * 32 + LX] + round;
        __local int *old = from;
        from = to, to = old;
    }
    SYNC;
    OUT = second[LID] + from[LID + 1];
}

typedef struct { int key, values[3]; } entry;

FIXED(skew, structs)
{
    __local entry entries[256];
    FILL(entries[k].key = entries[k].values[1], 256);
    SYNC;
    OUT = entries[LX * 8].key + (entries + LX * 8 + 1)->values[1];
}

FIXED(skew, a_block_from_the_host)
{
    FILL(block[k], 2048);
    SYNC;
    int2 at = (int2)(get_local_id(0), get_local_id(1));
    OUT = block[at.x * get_local_size(0) + at.y] + block[mad24(at.x, 64, 63)];
}

FIXED(skew, a_stride_from_an_argument)
{
    FILL(block[k], 32 * n);
    SYNC;
    OUT = block[LX * n + LY] + block[LX * n + 9];
}

FIXED(skew, a_block_carved_into_arrays)
{
    __local short *shorts = (__local short *)(block + 1024 + 2);
    __local float *reals = (__local float *)(block + 2);
    block += 1;
    FILL(reals[k], 1024);
    FILL(shorts[k], 2040);
    SYNC;
    atomic_inc(block + 1025 + 1020 + (LID == 0));
    OUT = shorts[LX * 64 + LY] + (int)reals[LX * 32 + LY] + (int)reals[LX * 32];
}

FIXED(skew, a_negative_stride_in_unsigned_arithmetic)
{
    __local int tile[1024];
    for (int round = 0; round < 8; round++) {
        uint x = LX & 31, y = LY + 4 * round;
        tile[31 * 32 + y * -32 + x] = x + 100 * y;
    }
    SYNC;
    OUT = tile[LX * 32 + LY];
}

FIXED(degree, a_row_pointer_that_walks_a_cube)
{
    __local int cube[4][32][8];
    __local int (*rows)[8] = cube[0];
    FILL(rows[k / 8][k % 8], 1024);
    SYNC;
    for (int k = 0; k < 32; k++)
        OUT += cube[LX / 8][k][LX % 8];
}

FIXED(degree, a_row_handed_to_an_atomic)
{
    __local int cube[2][32][32];
    FILL(cube[1][k / 32][k % 32], 1024);
    SYNC;
    atomic_inc(cube[1][LY + 1]);
    SYNC;
    OUT = cube[1][LX][LY];
}

FIXED(skew, only_in_later_groups)
{
    __local int tile[1024];
    if (get_group_id(0) == 0)
        return;
    FILL(tile[k], 1024);
    SYNC;
    OUT = tile[LX * 32 + LY] + tile[LX ^ (n & 1)];
}

FIXED(skew, vector_loads_and_stores)
{
    __local int tile[1024];
    FILL(tile[k], 1024);
    SYNC;
    int4 own = vload4(LID * 2, tile) + vload3(1, tile + LID * 8).xyzz;
    SYNC;
    vstore4(own + vload4(0, tile + LID * 8 + 1), 0, tile + LID * 8 + 2);
    SYNC;
    OUT = vload4(0, tile + LX * 32 + 3).y + vload2(15, tile + LX * 32).x + tile[LX * 32];
}

DECLINED(several, a_vector_store_that_may_move_itself)
{
    __local int tile[1024];
    FILL(tile[k], 1024);
    SYNC;
    if (LID == 0)
        vstore2((int2)(1, 2), tile[0] & 0, tile);
    SYNC;
    OUT = tile[LX * 32];
}

DECLINED(several, asynchronous_copies)
{
    __local int tile[3][32];
    event_t copied = async_work_group_copy(&tile[0][0], in, 96, 0);
    wait_group_events(1, &copied);
    OUT = tile[LX % 3][LY];
}

DECLINED(stored, pointers_in_memory)
{
    __local int tile[1024];
    __local int *halves[2] = {tile, tile + 512};
    FILL(halves[k / 512][k % 512], 1024);
    SYNC;
    OUT = tile[LX * 32];
}

DECLINED(unknown, subscripts_from_data)
{
    __local int table[1024];
    FILL(table[k], 1024);
    SYNC;
    OUT = table[IN(0) * 2];
}
