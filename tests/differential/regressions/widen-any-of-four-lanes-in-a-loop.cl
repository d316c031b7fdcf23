__kernel void kernel4(__global const int *a, __global int *o, int m) {
    __local int s[64];
    int l = get_local_id(0), size = get_local_size(0), g = get_group_id(0);
    int i = get_global_id(0), x = a[i] & 255, r = x;
    if (i - l == size) return;
    for (int t1 = 0; t1 < (m); t1++) {
        if (m > 1) {
            if (l < 3) {
                if ((x & 1) == 0) {
                    o[i] ^= r + 1;
                }
            }
            s[l] = r;
            barrier(CLK_LOCAL_MEM_FENCE);
            r = (r + s[0]) & 65535;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (l < 3) {
                if (x > 2) {
                    o[i] ^= r + 1;
                }
            }
        }
        else {
            s[l] = r;
            barrier(CLK_LOCAL_MEM_FENCE);
            r = (r + s[l ^ 1]) & 65535;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    if ((r & 3) != 1) return;
    o[i] ^= r;
}
