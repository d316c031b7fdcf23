// Subscripts that leave their rows. Oclgrind reports those in the originals too.

int unmasked(__local int rows[][32], int at) { return rows[LX % 31][at]; }

FIXED(skew, subscripts_that_run_into_other_rows)
{
    __local int ahead[33][32], back[33][32], handed[33][32];
    FILL(ahead[k / 32][k % 32] = back[k / 32][k % 32] = handed[k / 32][k % 32], 33 * 32);
    SYNC;
    OUT = ahead[LX][LY] + ahead[LX][1] + ahead[LY][LX + IN(0) % 9];
    OUT += 3 * (back[LX][LY] + back[LX][1] + back[LX + 1][LY - 2]);
    OUT += 7 * (handed[LX][LY] + handed[LX][1] + unmasked(handed, n + LY - 2));
}

FIXED(degree, a_middle_subscript_that_runs_into_other_layers)
{
    __local int by_data[4][32][8], by_pointer[4][32][8];
    FILL(by_data[k / 256][k / 8 % 32][k % 8] = by_pointer[k / 256][k / 8 % 32][k % 8], 1024);
    SYNC;
    for (int k = 0; k < 32; k++)
        OUT += by_data[LX / 8][k][LX % 8] + 3 * by_pointer[LX / 8][k][LX % 8];
    OUT += by_data[1][IN(0) % 90][LY] + (by_pointer[1] + 40)[LY][LX % 8];
}

DECLINED(within, a_subscript_that_runs_into_other_structs)
{
    __local struct { int cells[32]; } rows[33];
    FILL(rows[k / 32].cells[k % 32], 33 * 32);
    SYNC;
    OUT = rows[LX].cells[LY] + rows[LX].cells[1] + rows[LY].cells[LX + IN(0) % 9];
}
