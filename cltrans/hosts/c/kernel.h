/* ---- Kernels that follow their plans. ---- */

/* Beside OpenCL's own error codes. */
#define CLTRANS_OVERFLOW (-9001)   /* a work-item outgrew its stack, so results are incomplete */
#define CLTRANS_NO_VARIANT (-9002) /* the launch suits no entry, and there is no original */

/* What a launch takes. */
typedef struct {
    const char *entry;     /* the kernel that runs */
    int is_fallback;       /* it is not the plan's first choice */
    size_t scratch_bytes;  /* device memory that the launch has to itself */
    size_t overflow_bytes; /* after CLTRANS_OVERFLOW, the least that a work-item needed */
} cltrans_report;

typedef struct {
    cl_mem buffer;
    size_t size;
} cltrans_scratch;

/* Like a cl_kernel, it is for one thread at a time. */
typedef struct {
    cltrans_report last; /* of the last launch, or the last cltrans_choose */
    const cltrans_plan *plan;
    cl_program program;
    cltrans_device device; /* of the last launch; the entries' limits are for it too */
    cltrans_entry *entries;
    cltrans_argument *arguments;
    int64_t *values;
    cltrans_scratch *scratch; /* by argument */
    cl_event scratch_use;
    uint64_t changes; /* of arguments; the clock for `changed_at` and `set_at` */
    /* The last launch, while the plan would make the same of its grid again. */
    int is_repeatable;
    size_t which;
    cltrans_grid given, real;
} cltrans_kernel;

/* As memcpy, which linters flag in a user's build. */
static inline void cltrans_copy(void *to, const void *from, size_t size)
{
    while (size--)
        ((unsigned char *)to)[size] = ((const unsigned char *)from)[size];
}

static inline cl_int cltrans_learn_limits(cltrans_kernel *k, cl_command_queue queue)
{
    cl_device_id id;
    size_t n;
    cl_int status = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL);
    if (status || id == k->device.id)
        return status;
    k->is_repeatable = 0;
    status = cltrans_ask_device(id, &k->device);
    for (n = 0; n < k->plan->count && !status; n++)
        if (k->entries[n].kernel)
            status = cltrans_ask_entry(k->program, k->plan->variants[n].entry, &k->device, &k->entries[n]);
    if (status)
        k->device.id = NULL;
    return status;
}

/* Fill in the user's grid. 0 for a malformed launch, which must get the original's error. */
static inline int cltrans_read_grid(const cltrans_kernel *k, cltrans_grid *grid, cl_uint rank,
                                    const size_t *offset, const size_t *size, const size_t *group)
{
    size_t at;
    if (rank < 1 || rank > 3 || !size)
        return 0;
    for (at = 0; k->plan->kinds[at]; at++)
        if (!k->arguments[at].is_set)
            return 0;
    grid->rank = rank;
    grid->has_group = group != NULL;
    for (at = 0; at < 3; at++) {
        grid->size[at] = at < rank ? cltrans_wrapped(size[at], 64, 0) : 1;
        grid->offset[at] = offset && at < rank ? cltrans_wrapped(offset[at], 64, 0) : 0;
        grid->group[at] = group && at < rank ? cltrans_wrapped(group[at], 64, 0) : 1;
    }
    return cltrans_is_valid(grid, &k->device, &k->entries[k->plan->count - 1]);
}

/* Whether the program has the variant's entry, and the driver has no known fault that it would meet. */
static inline int cltrans_may_run(const cltrans_kernel *k, size_t which)
{
    const char *name = k->plan->variants[which].unfit_for;
    for (; *name; name += strlen(name) + 1)
        if (strstr(k->device.platform, name))
            return 0;
    return k->entries[which].kernel != NULL;
}

/* Whether a variant with stages suits the launch. If so, `real` is its entry's grid. */
static inline int cltrans_suits(cltrans_kernel *k, size_t which, const cltrans_grid *given,
                                cltrans_grid *real)
{
    const cltrans_entry *entry = &k->entries[which];
    cltrans_launch launch;
    launch.grid = *given;
    launch.arguments = k->arguments;
    launch.argument_count = (int64_t)k->plan->most_arguments;
    launch.group_limit = (int64_t)entry->group_limit;
    launch.local_memory_left = (int64_t)k->device.local_memory - (int64_t)entry->local_memory;
    launch.buffer_limit = (int64_t)k->device.buffer_limit;
    launch.base_alignment = k->device.alignment_bits / 8;
    if (!cltrans_apply(k->plan, &k->plan->variants[which], &launch, k->values))
        return 0;
    *real = launch.grid;
    return cltrans_is_valid(real, &k->device, entry);
}

/* The first variant from `which` on that suits the launch, or the count if none does. `given` is
   null for a malformed launch. */
static inline size_t cltrans_next(cltrans_kernel *k, size_t which, const cltrans_grid *given,
                                  cltrans_grid *real)
{
    cltrans_report nothing = {NULL, 0, 0, 0};
    size_t at;
    k->last = nothing;
    k->is_repeatable = 0;
    for (; which < k->plan->count; which++) {
        const cltrans_variant *variant = &k->plan->variants[which];
        if (!cltrans_may_run(k, which)
            || (variant->length && !(given && cltrans_suits(k, which, given, real))))
            continue;
        k->last.entry = variant->entry;
        k->last.is_fallback = which > 0;
        for (at = 0; variant->length && at < k->plan->most_arguments; at++)
            if (k->arguments[at].kind == CLTRANS_SET_SCRATCH)
                k->last.scratch_bytes += (size_t)k->arguments[at].value;
        break;
    }
    return which;
}

/* A new entry has another grid, and may need more registers or memory than the original. After
   these errors, the next variant is tried. */
static inline int cltrans_is_refusal(cl_int status)
{
    return status == CL_INVALID_VALUE || status == CL_INVALID_ARG_SIZE
        || status == CL_INVALID_GLOBAL_WORK_SIZE || status == CL_INVALID_GLOBAL_OFFSET
        || status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE
        || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY
        || status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

/* Release the scratch buffers, unless the next launch on this queue is sure to have them to itself.
   OpenCL frees them only after the launches that use them. */
static inline void cltrans_drop_scratch(cltrans_kernel *k, cl_command_queue unless_free_on)
{
    cl_command_queue queue = NULL;
    cl_command_queue_properties properties = 0;
    cl_int state = CL_QUEUED;
    size_t at;
    if (unless_free_on && !k->scratch_use)
        return;
    if (unless_free_on) {
        clGetEventInfo(k->scratch_use, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        clGetEventInfo(k->scratch_use, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
        clGetCommandQueueInfo(unless_free_on, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
        if (state == CL_COMPLETE
            || (queue == unless_free_on && !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)))
            return;
    }
    for (at = 0; at < k->plan->most_arguments; at++) {
        if (k->scratch[at].buffer)
            clReleaseMemObject(k->scratch[at].buffer);
        k->scratch[at].buffer = NULL;
    }
    if (k->scratch_use)
        clReleaseEvent(k->scratch_use);
    k->scratch_use = NULL;
}

static inline cl_int cltrans_set_hidden(cltrans_kernel *k, cl_kernel entry, cl_mem *overflow)
{
    cl_context context;
    cl_uint at, zero = 0;
    cl_int status = clGetKernelInfo(entry, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, NULL);
    for (at = 0; at < k->plan->most_arguments && !status; at++) {
        cltrans_argument *argument = &k->arguments[at];
        cl_ulong number = (cl_ulong)argument->value;
        size_t bytes = (size_t)argument->value;
        if (argument->kind == CLTRANS_SET_ULONG) {
            status = clSetKernelArg(entry, at, sizeof number, &number);
        } else if (argument->kind == CLTRANS_SET_LOCAL) {
            status = clSetKernelArg(entry, at, bytes, NULL);
        } else if (argument->kind == CLTRANS_SET_STATUS) {
            *overflow = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, &status);
            status = status ? status : clSetKernelArg(entry, at, sizeof(cl_mem), overflow);
        } else if (argument->kind == CLTRANS_SET_SCRATCH) {
            cltrans_scratch *scratch = &k->scratch[at];
            if (!scratch->buffer || scratch->size < bytes) {
                if (scratch->buffer)
                    clReleaseMemObject(scratch->buffer);
                scratch->buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
                scratch->size = bytes;
            }
            status = status ? status : clSetKernelArg(entry, at, sizeof(cl_mem), &scratch->buffer);
        }
    }
    return status;
}

/* Only the last entry gets each argument at once. Most others never run. */
static inline cl_int cltrans_catch_up(cltrans_kernel *k, size_t which)
{
    cltrans_entry *entry = &k->entries[which];
    cl_int status = CL_SUCCESS;
    cl_uint at;
    for (at = 0; which + 1 < k->plan->count && k->plan->kinds[at] && !status; at++)
        if (k->arguments[at].changed_at > entry->set_at)
            status = clSetKernelArg(entry->kernel, at, k->arguments[at].size, k->arguments[at].bytes);
    entry->set_at = status ? 0 : k->changes;
    return status;
}

static inline cl_int cltrans_enqueue_grid(cl_command_queue queue, cl_kernel entry,
                                          const cltrans_grid *grid, cl_uint wait_count,
                                          const cl_event *wait_list, cl_event *event)
{
    size_t at, size[3], group[3], offset[3];
    for (at = 0; at < 3; at++) {
        size[at] = (size_t)grid->size[at];
        group[at] = (size_t)grid->group[at];
        offset[at] = (size_t)grid->offset[at];
    }
    return clEnqueueNDRangeKernel(queue, entry, (cl_uint)grid->rank, offset, size,
                                  grid->has_group ? group : NULL, wait_count, wait_list, event);
}

static inline cl_int cltrans_launch_entry(cl_command_queue queue, cltrans_kernel *k, cl_kernel entry,
                                          const cltrans_grid *grid, cl_uint wait_count,
                                          const cl_event *wait_list, cl_event *event)
{
    cl_mem overflow = NULL;
    cl_event own = NULL;
    cl_uint needed = 0;
    cl_int status;
    if (k->last.scratch_bytes)
        cltrans_drop_scratch(k, queue);
    status = cltrans_set_hidden(k, entry, &overflow);
    k->is_repeatable = !status && !overflow && !k->last.scratch_bytes;
    if (!status)
        status = cltrans_enqueue_grid(queue, entry, grid, wait_count, wait_list, &own);
    if (!status && k->last.scratch_bytes) {
        if (k->scratch_use)
            clReleaseEvent(k->scratch_use);
        clRetainEvent(k->scratch_use = own);
    }
    if (!status && overflow && (clEnqueueReadBuffer(queue, overflow, CL_TRUE, 0, sizeof needed,
                                                    &needed, 1, &own, NULL) || needed)) {
        k->last.overflow_bytes = needed;
        status = needed ? CLTRANS_OVERFLOW : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    if (overflow)
        clReleaseMemObject(overflow);
    if (event && !status)
        *event = own;
    else if (own)
        clReleaseEvent(own);
    return status;
}

static inline int cltrans_is_same_grid(const cltrans_grid *a, const cltrans_grid *b)
{
    return a->rank == b->rank && a->has_group == b->has_group && !memcmp(a->size, b->size, sizeof a->size)
        && !memcmp(a->group, b->group, sizeof a->group) && !memcmp(a->offset, b->offset, sizeof a->offset);
}

/* ---- The interface. ---- */

static inline void cltrans_release_kernel(cltrans_kernel *k)
{
    size_t at;
    if (!k)
        return;
    for (at = 0; k->entries && at < k->plan->count; at++)
        if (k->entries[at].kernel)
            clReleaseKernel(k->entries[at].kernel);
    if (k->scratch)
        cltrans_drop_scratch(k, NULL);
    for (at = 0; k->arguments && at < k->plan->most_arguments; at++)
        free(k->arguments[at].bytes);
    free(k->entries);
    free(k->arguments);
    free(k->values);
    free(k->scratch);
    free(k);
}

/* As clCreateKernel. Where the program is the original, the kernel launches that. */
static inline cltrans_kernel *cltrans_create_kernel(cl_program program, const cltrans_plan *plan,
                                                    cl_int *error)
{
    cltrans_kernel *k = (cltrans_kernel *)calloc(1, sizeof *k);
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    size_t at;
    if (k) {
        k->plan = plan;
        k->program = program; /* its kernels keep it alive */
        k->entries = (cltrans_entry *)calloc(plan->count, sizeof *k->entries);
        k->arguments = (cltrans_argument *)calloc(plan->most_arguments + 1, sizeof *k->arguments);
        k->values = (int64_t *)calloc(plan->most_steps + 1, sizeof *k->values);
        k->scratch = (cltrans_scratch *)calloc(plan->most_arguments + 1, sizeof *k->scratch);
    }
    /* Only the last entry must exist, so its status is the one that counts. */
    for (at = 0; k && k->entries && k->arguments && k->values && k->scratch && at < plan->count; at++)
        k->entries[at].kernel = clCreateKernel(program, plan->variants[at].entry, &status);
    if (error)
        *error = status;
    if (!status)
        return k;
    cltrans_release_kernel(k);
    return NULL;
}

/* As clSetKernelArg, with the original's arguments. */
static inline cl_int cltrans_set_arg(cltrans_kernel *k, cl_uint index, size_t size, const void *value)
{
    cltrans_argument *argument;
    cl_int status;
    char kind;
    if (!k || index >= strlen(k->plan->kinds))
        return k ? CL_INVALID_ARG_INDEX : CL_INVALID_KERNEL;
    argument = &k->arguments[index];
    kind = k->plan->kinds[index];
    argument->is_set = 0;
    status = clSetKernelArg(k->entries[k->plan->count - 1].kernel, index, size, value);
    if (status || (kind == 'v' && !value))
        return status ? status : CL_INVALID_ARG_VALUE;
    if (kind == 'm') {
        cltrans_region region = cltrans_ask_region(value ? *(const cl_mem *)value : NULL);
        k->is_repeatable &= region.memory == argument->region.memory && region.start == argument->region.start
            && region.size == argument->region.size && region.alignment == argument->region.alignment;
        argument->region = region;
    }
    if (!value || argument->size != size) {
        free(argument->bytes);
        argument->bytes = NULL;
    }
    if (kind == 'l' || (kind == 'v' && !(argument->bytes && !memcmp(argument->bytes, value, size))))
        k->is_repeatable = 0;
    if (value && !argument->bytes)
        argument->bytes = (unsigned char *)malloc(size + 1);
    if (value && !argument->bytes)
        return CL_OUT_OF_HOST_MEMORY;
    cltrans_copy(argument->bytes, value, value ? size : 0);
    argument->changed_at = ++k->changes;
    argument->size = size;
    argument->is_set = 1;
    return CL_SUCCESS;
}

/* Fill in kernel->last for a launch with the arguments that are set, without making it. */
static inline cl_int cltrans_choose(cl_command_queue queue, cltrans_kernel *k, cl_uint rank,
                                    const size_t *offset, const size_t *size, const size_t *group)
{
    cltrans_grid given, real;
    const cltrans_grid *grid;
    cl_int status = k ? cltrans_learn_limits(k, queue) : CL_INVALID_KERNEL;
    if (status)
        return status;
    grid = cltrans_read_grid(k, &given, rank, offset, size, group) ? &given : NULL;
    return cltrans_next(k, 0, grid, &real) < k->plan->count ? CL_SUCCESS : CLTRANS_NO_VARIANT;
}

/* As clEnqueueNDRangeKernel, with the original's grid. It waits only where a stack may overflow. */
static inline cl_int cltrans_enqueue(cl_command_queue queue, cltrans_kernel *k, cl_uint rank,
                                     const size_t *offset, const size_t *size, const size_t *group,
                                     cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    cltrans_grid given = {0, {0}, {0}, {0}, 0}, real = given;
    const cltrans_grid *grid;
    size_t which = 0;
    cl_int status = k ? cltrans_learn_limits(k, queue) : CL_INVALID_KERNEL;
    if (status)
        return status;
    grid = cltrans_read_grid(k, &given, rank, offset, size, group) ? &given : NULL;
    if (grid && k->is_repeatable && cltrans_is_same_grid(grid, &k->given) && !cltrans_catch_up(k, k->which)) {
        status = cltrans_enqueue_grid(queue, k->entries[k->which].kernel, &k->real, wait_count, wait_list, event);
        if (!cltrans_is_refusal(status))
            return status;
    }
    status = CLTRANS_NO_VARIANT;
    for (; (which = cltrans_next(k, which, grid, &real)) < k->plan->count; which++) {
        cl_kernel entry = k->entries[which].kernel;
        status = cltrans_catch_up(k, which);
        if (status)
            continue;
        if (k->plan->variants[which].length) {
            status = cltrans_launch_entry(queue, k, entry, &real, wait_count, wait_list, event);
        } else {
            status = clEnqueueNDRangeKernel(queue, entry, rank, offset, size, group, wait_count, wait_list, event);
            k->is_repeatable = grid != NULL;
            real = grid ? given : real;
        }
        k->is_repeatable &= !status;
        if (!cltrans_is_refusal(status) || !k->plan->variants[which].length)
            break;
    }
    if (k->is_repeatable) {
        k->which = which;
        k->given = given;
        k->real = real;
    }
    return status;
}
