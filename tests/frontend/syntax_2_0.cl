// OpenCL C 2.0: generic pointers, C11 atomics, group functions and program-scope variables.
global atomic_int counter = ATOMIC_VAR_INIT(0);
int launches;
typedef int (^transformer)(int);
int (^const doubled)(int) = ^(int x) { return 2 * x; };

float first(const float *any_space) { return *any_space; }

kernel void modern(global float *a, global atomic_uint *flags, local float *tile)
{
    generic float *p = a;
    uint expected = 0;
    atomic_fetch_add_explicit(&counter, 1, memory_order_relaxed, memory_scope_device);
    if (atomic_compare_exchange_strong(flags, &expected, 1u))
        launches += atomic_load(&counter);
    *to_global(p) = first(tile) + work_group_reduce_add(a[get_global_linear_id()]);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    a[1] = work_group_broadcast(a[2], 0) + get_enqueued_local_size(0) + ctz(expected);
}

kernel void piped(read_only pipe int source, global int *out) { read_pipe(source, out + get_global_id(0)); }

kernel void with_block(global int *out)
{
    transformer triple = ^(int x) { return 3 * x; };
    out[get_global_id(0)] = triple(1);
}

kernel void calls_block(global int *out) { out[get_global_id(0)] = doubled(1); }

kernel void with_assembly(global int *out) { __asm__ volatile("" ::: "memory"); out[get_global_id(0)] = 1; }

kernel void plain(global float *a) { a[get_global_id(0)] = first(a + get_global_id(0)) + launches; }
