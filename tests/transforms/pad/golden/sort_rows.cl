#define GROUP 128
#define LEN 32

// Each work-item sorts one row of LEN values, staged through local memory.
void insertion_sort(__local float *row)
{
    for (int i = 1; i < LEN; i++) {
        float value = row[i];
        int j = i;
        for (; j > 0 && row[j - 1] > value; j--)
            row[j] = row[j - 1];
        row[j] = value;
    }
}

// Leaves 1 free after every 32 elements, to spread them over the banks.
int skewed(int i)
{
    return i + (i >> 5);
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void sort_rows(__global float *data)
{
    __local float rows[GROUP * LEN + 127];
    int lid = get_local_id(0);
    __global float *block = data + get_group_id(0) * GROUP * LEN;

    for (int i = lid; i < GROUP * LEN; i += GROUP)
        rows[skewed(i)] = block[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    insertion_sort(rows + lid * (LEN + 1));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = lid; i < GROUP * LEN; i += GROUP)
        block[i] = rows[skewed(i)];
}
