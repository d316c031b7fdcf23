// Work-groups and the work-item functions. LEN is 24 or, sized at run time, the argument n.

int mixed(int sum, size_t value) { return (sum * 31 + value) % 1000003; }

int whereabouts(int sum, uint along)
{
    sum = mixed(sum, get_global_id(along));
    sum = mixed(sum, get_global_size(along));
    sum = mixed(sum, get_global_offset(along));
    sum = mixed(sum, get_local_id(along));
    sum = mixed(sum, get_local_size(along));
    sum = mixed(sum, get_group_id(along));
    return mixed(sum, get_num_groups(along));
}

KERNEL(every_work_item_function)
{
    int own[LEN];
    own[PICK(n)] = get_work_dim();
    for (uint along = 0; along < 3; along++)
        own[PICK(n)] = whereabouts(own[PICK(n)], along);
    OUT = mixed(own[PICK(n)], get_group_id(0) + 100 * get_group_id(1) + get_num_groups(2));
}

KERNEL(the_grid_alone)
{
    int own[LEN];
    own[PICK(n)] = get_work_dim();
    for (uint along = 0; along < 3; along++)
        own[PICK(n)] = mixed(mixed(own[PICK(n)], get_global_id(along)), get_global_size(along));
    OUT = own[PICK(n)];
}

KERNEL(barriers_and_local_memory)
{
    typedef int number;
    const int room = 256;
    int own[LEN];
    __local number shared[room], first;
    int lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    int count = get_local_size(0) * get_local_size(1) * get_local_size(2);
    for (int i = 0; i < n; i++)
        own[i] = IN(i);
    shared[lid] = own[PICK(n)];
    if (lid == 0)
        first = own[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid % 3 == 2)
        return;
    OUT = shared[(lid + 1) % count] + first + own[2];
}

int rotated(__local int *shared, int value, int n)
{
    int own[LEN];
    int lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    own[value % n] = shared[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    int other = shared[lid ^ 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return (other + own[value % n]) % 500;
}

KERNEL(barriers_in_a_helper)
{
    __local int shared[256];
    int value = IN(0);
    for (int round = 0; round < 3; round++)
        value = rotated(shared, value, n);
    OUT = value;
}
