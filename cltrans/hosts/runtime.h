/* The part that every cltrans header shares. It is C99 and C++, and needs only OpenCL 1.2. */
#ifndef CLTRANS_RUNTIME_1
#define CLTRANS_RUNTIME_1

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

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

/* ---- Plans. A variant is a list of steps, and a, b and c are the numbers of earlier ones. ---- */

#define CLTRANS_UNKNOWN INT64_MIN /* a value that 64 bits cannot hold rules its variant out */

typedef enum {
    /* Here a, b and c are plain numbers. */
    CLTRANS_NUMBER, CLTRANS_BYTES, CLTRANS_LARGEST_BUFFER, CLTRANS_GROUP_LIMIT,
    CLTRANS_LOCAL_MEMORY_LEFT, CLTRANS_BUFFER_LIMIT, CLTRANS_END_OF_STAGE,
    /* Values. */
    CLTRANS_GLOBAL_SIZE, CLTRANS_GLOBAL_OFFSET, CLTRANS_LOCAL_SIZE, CLTRANS_ARGUMENT,
    CLTRANS_ADD, CLTRANS_SUBTRACT, CLTRANS_MULTIPLY, CLTRANS_FLOOR_DIV, CLTRANS_CEIL_DIV,
    CLTRANS_QUOTIENT, CLTRANS_REMAINDER, CLTRANS_AND, CLTRANS_OR, CLTRANS_XOR, CLTRANS_SHIFT_LEFT,
    CLTRANS_SHIFT_RIGHT, CLTRANS_LESS, CLTRANS_AT_MOST, CLTRANS_EQUAL, CLTRANS_UNEQUAL,
    CLTRANS_MIN, CLTRANS_MAX, CLTRANS_GCD, CLTRANS_FLOOR_POW2, CLTRANS_SELECT, CLTRANS_SIGNED,
    CLTRANS_UNSIGNED,
    /* Effects, which count from the end of the stage. b is a position or a dimension. */
    CLTRANS_REQUIRE, CLTRANS_SET_ULONG, CLTRANS_SET_LOCAL, CLTRANS_SET_SCRATCH, CLTRANS_SET_STATUS,
    CLTRANS_SET_GLOBAL_SIZE, CLTRANS_SET_LOCAL_SIZE, CLTRANS_SET_GLOBAL_OFFSET
} cltrans_op;

typedef struct { cltrans_op op; int64_t a, b, c; } cltrans_step;
typedef struct { const char *entry; const cltrans_step *steps; size_t length; } cltrans_variant;
typedef struct {
    const char *kinds; /* a letter a parameter: value, memory, local or other */
    const cltrans_variant *variants;
    size_t count, most_arguments, most_steps;
} cltrans_plan;

/* ---- Kernels. Like a cl_kernel, one is for one thread at a time. ---- */

typedef struct {
    cl_kernel kernel; /* NULL where the program lacks it */
    size_t required_group[3], group_limit;
    cl_ulong local_memory;
} cltrans_entry;

typedef struct {
    unsigned char *bytes; /* a value's */
    size_t size;          /* of the value, the buffer or the local memory */
    int is_set;
    cltrans_op kind; /* from here on, of the launch being planned */
    int64_t value, next;
    cl_mem scratch;
    size_t scratch_size;
} cltrans_argument;

typedef struct {
    cltrans_report last; /* of the last launch, or the last cltrans_choose */
    const cltrans_plan *plan;
    cl_program program;
    cltrans_entry *entries;
    cltrans_argument *arguments;
    int64_t *values;
    cl_device_id device; /* that the limits here and in the entries are for */
    cl_ulong local_memory, buffer_limit;
    cl_event scratch_use;
} cltrans_kernel;

typedef struct {
    cl_uint rank;
    int has_group;
    int64_t size[3], group[3], offset[3], local_memory_left;
} cltrans_grid;

static inline int64_t cltrans_product(int64_t a, int64_t b)
{
    return a && llabs(b) > INT64_MAX / llabs(a) ? CLTRANS_UNKNOWN : a * b;
}

static inline int64_t cltrans_sum(int64_t a, int64_t b)
{
    return (b > 0 ? a > INT64_MAX - b : a < -INT64_MAX - b) ? CLTRANS_UNKNOWN : a + b;
}

static inline int64_t cltrans_wrapped(uint64_t value, int64_t bits, int is_signed)
{
    uint64_t mask = bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
    value &= mask;
    if (value <= mask >> 1 || (!is_signed && bits < 64))
        return (int64_t)value;
    return is_signed ? -(int64_t)(mask - value) - 1 : CLTRANS_UNKNOWN;
}

static inline int64_t cltrans_compute(cltrans_op op, int64_t a, int64_t b, int64_t c)
{
    if (op == CLTRANS_SELECT)
        return a == CLTRANS_UNKNOWN ? a : a ? b : c;
    if (a == CLTRANS_UNKNOWN || b == CLTRANS_UNKNOWN)
        return CLTRANS_UNKNOWN;
    switch ((int)op) {
    case CLTRANS_ADD: return cltrans_sum(a, b);
    case CLTRANS_SUBTRACT: return cltrans_sum(a, -b);
    case CLTRANS_MULTIPLY: return cltrans_product(a, b);
    case CLTRANS_FLOOR_DIV: return b ? a / b - (a % b && (a < 0) != (b < 0)) : 0;
    case CLTRANS_CEIL_DIV: return b ? a / b + (a % b && (a < 0) == (b < 0)) : 0;
    case CLTRANS_QUOTIENT: return b ? a / b : 0;
    case CLTRANS_REMAINDER: return b ? a % b : 0;
    case CLTRANS_AND: return a & b;
    case CLTRANS_OR: return a | b;
    case CLTRANS_XOR: return a ^ b;
    case CLTRANS_SHIFT_LEFT:
        if ((b & 63) == 63)
            return a ? CLTRANS_UNKNOWN : 0;
        return cltrans_product(a, (int64_t)1 << (b & 63));
    case CLTRANS_SHIFT_RIGHT:
        b = b < 0 ? 0 : b > 63 ? 63 : b;
        return a < 0 ? ~(~a >> b) : a >> b;
    case CLTRANS_LESS: return a < b;
    case CLTRANS_AT_MOST: return a <= b;
    case CLTRANS_EQUAL: return a == b;
    case CLTRANS_UNEQUAL: return a != b;
    case CLTRANS_MIN: return a < b ? a : b;
    case CLTRANS_MAX: return a > b ? a : b;
    case CLTRANS_GCD:
        while (b) {
            c = a % b;
            a = b;
            b = c;
        }
        return llabs(a);
    case CLTRANS_FLOOR_POW2:
        for (c = 1; c <= a / 2; c *= 2) {}
        return c;
    case CLTRANS_SIGNED: return b > 64 ? a : cltrans_wrapped((uint64_t)a, b, 1);
    case CLTRANS_UNSIGNED: return cltrans_wrapped((uint64_t)a, b, 0);
    default: return CLTRANS_UNKNOWN;
    }
}

/* Up to eight of a value's bytes from `first` on, as a little-endian number. */
static inline uint64_t cltrans_bytes(const cltrans_argument *argument, size_t first)
{
    uint64_t value = 0;
    size_t at;
    for (at = first; argument->bytes && at < first + 8 && at < argument->size; at++)
        value |= (uint64_t)argument->bytes[at] << 8 * (at - first);
    return value;
}

static inline int64_t cltrans_reading(const cltrans_kernel *k, const cltrans_entry *entry,
                                      const cltrans_grid *grid, const cltrans_step *step)
{
    const int64_t *v = k->values;
    int64_t largest = 0, at = step->op > CLTRANS_END_OF_STAGE ? v[step->a] : 0;
    int is_dimension = at >= 0 && at < (int64_t)grid->rank;
    switch ((int)step->op) {
    case CLTRANS_NUMBER: return step->a;
    case CLTRANS_BYTES: /* argument a from byte b, as c bits; signed where c is negative */
        return cltrans_wrapped(cltrans_bytes(&k->arguments[step->a], (size_t)step->b),
                               llabs(step->c), step->c < 0);
    case CLTRANS_LARGEST_BUFFER:
        for (; k->plan->kinds[at]; at++)
            if (k->plan->kinds[at] == 'm' && (int64_t)k->arguments[at].size > largest)
                largest = (int64_t)k->arguments[at].size;
        return largest;
    case CLTRANS_GROUP_LIMIT: return (int64_t)entry->group_limit;
    case CLTRANS_LOCAL_MEMORY_LEFT: return grid->local_memory_left;
    case CLTRANS_BUFFER_LIMIT: return (int64_t)k->buffer_limit;
    case CLTRANS_GLOBAL_SIZE: return is_dimension ? grid->size[at] : 1;
    case CLTRANS_GLOBAL_OFFSET: return is_dimension ? grid->offset[at] : 0;
    case CLTRANS_LOCAL_SIZE: return !grid->has_group ? 0 : is_dimension ? grid->group[at] : 1;
    case CLTRANS_ARGUMENT:
        return at >= 0 && at < (int64_t)k->plan->most_arguments ? k->arguments[at].value : 0;
    default: return cltrans_compute(step->op, at, v[step->b], v[step->c]);
    }
}

static inline void cltrans_start(cltrans_kernel *k, cltrans_grid *grid)
{
    size_t at, byte, count = strlen(k->plan->kinds);
    for (at = 0; at < k->plan->most_arguments; at++) {
        cltrans_argument *argument = &k->arguments[at];
        int is_local = at < count && k->plan->kinds[at] == 'l';
        argument->kind = is_local ? CLTRANS_SET_LOCAL : CLTRANS_NUMBER;
        argument->value = cltrans_wrapped(is_local ? argument->size : cltrans_bytes(argument, 0), 64, 0);
        for (byte = 8; argument->bytes && byte < argument->size; byte++)
            if (argument->bytes[byte])
                argument->value = CLTRANS_UNKNOWN;
        argument->next = argument->value;
        grid->local_memory_left -= is_local ? argument->value : 0;
    }
}

/* Turn the user's grid into a variant's, and plan its arguments. 0 if it does not suit. */
static inline int cltrans_apply(cltrans_kernel *k, size_t which, cltrans_grid *grid)
{
    const cltrans_variant *variant = &k->plan->variants[which];
    cltrans_grid next;
    size_t n, at;
    grid->local_memory_left = (int64_t)k->local_memory - (int64_t)k->entries[which].local_memory;
    cltrans_start(k, grid);
    next = *grid;
    for (n = 0; n < variant->length; n++) {
        const cltrans_step *step = &variant->steps[n];
        int64_t value = step->op >= CLTRANS_REQUIRE ? k->values[step->a] : 0;
        if (step->op == CLTRANS_END_OF_STAGE) {
            *grid = next;
            for (at = 0; at < k->plan->most_arguments; at++)
                k->arguments[at].value = k->arguments[at].next;
        } else if (step->op < CLTRANS_REQUIRE) {
            k->values[n] = cltrans_reading(k, &k->entries[which], grid, step);
        } else if (value == CLTRANS_UNKNOWN || (step->op == CLTRANS_REQUIRE && !value)) {
            return 0;
        } else if (step->op == CLTRANS_SET_GLOBAL_SIZE) {
            next.size[step->b] = value;
        } else if (step->op == CLTRANS_SET_GLOBAL_OFFSET) {
            next.offset[step->b] = value;
        } else if (step->op == CLTRANS_SET_LOCAL_SIZE) {
            next.group[step->b] = value;
            next.has_group = 1;
        } else if (step->op != CLTRANS_REQUIRE) {
            cltrans_argument *argument = &k->arguments[step->b];
            if (step->op == CLTRANS_SET_LOCAL)
                next.local_memory_left += argument->value - value;
            argument->kind = step->op;
            argument->next = value;
        }
    }
    return 1;
}

/* New kernel objects are asked, since a kernel's local memory includes its arguments'. */
static inline cl_int cltrans_learn_limits(cltrans_kernel *k, cl_command_queue queue)
{
    cl_device_id device;
    size_t n, sides[16] = {0};
    cl_int status = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    if (status || device == k->device)
        return status;
    clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong), &k->local_memory, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(cl_ulong), &k->buffer_limit, NULL);
    status = clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL);
    for (n = 0; n < k->plan->count && !status; n++) {
        cltrans_entry *e = &k->entries[n];
        cl_kernel unused = e->kernel ? clCreateKernel(k->program, k->plan->variants[n].entry, &status) : NULL;
        if (!unused)
            continue;
        clGetKernelWorkGroupInfo(unused, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                 sizeof e->required_group, e->required_group, NULL);
        clGetKernelWorkGroupInfo(unused, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                 sizeof e->local_memory, &e->local_memory, NULL);
        status = clGetKernelWorkGroupInfo(unused, device, CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof e->group_limit, &e->group_limit, NULL);
        e->group_limit = e->group_limit < sides[0] ? e->group_limit : sides[0];
        e->group_limit = e->group_limit < sides[1] ? e->group_limit : sides[1];
        clReleaseKernel(unused);
    }
    k->device = status ? NULL : device;
    return status;
}

/* A launch that a driver may have something against is left to the original. */
static inline int cltrans_is_sound(const cltrans_kernel *k, cltrans_grid *grid, cl_uint rank,
                                   const size_t *offset, const size_t *size, const size_t *group)
{
    const size_t *required = k->entries[k->plan->count - 1].required_group;
    size_t at;
    memset(grid, 0, sizeof *grid);
    grid->rank = rank;
    grid->has_group = group != NULL;
    if (rank < 1 || rank > 3 || !size || (required[0] && !group))
        return 0;
    for (at = 0; at < 3; at++) {
        size_t side = group && at < rank ? group[at] : 1;
        grid->size[at] = at < rank ? cltrans_wrapped(size[at], 64, 0) : 1;
        grid->offset[at] = offset && at < rank ? cltrans_wrapped(offset[at], 64, 0) : 0;
        grid->group[at] = cltrans_wrapped(side, 64, 0);
        if (grid->size[at] < 1 || grid->offset[at] < 0 || grid->group[at] < 1
            || grid->size[at] % grid->group[at] || (required[0] && side != required[at]))
            return 0;
    }
    for (at = 0; k->plan->kinds[at]; at++)
        if (!k->arguments[at].is_set)
            return 0;
    return 1;
}

/* The first variant from `which` on that suits the launch, or the count if none does. */
static inline size_t cltrans_next(cltrans_kernel *k, size_t which, cltrans_grid *grid, cl_uint rank,
                                  const size_t *offset, const size_t *size, const size_t *group)
{
    size_t at;
    memset(&k->last, 0, sizeof k->last);
    for (; which < k->plan->count; which++) {
        const cltrans_variant *variant = &k->plan->variants[which];
        if (variant->length && !(k->entries[which].kernel
                                 && cltrans_is_sound(k, grid, rank, offset, size, group)
                                 && cltrans_apply(k, which, grid)))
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

/* Scratch serves again once its last launch is sure to be over. OpenCL frees it no sooner. */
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
        clGetEventInfo(k->scratch_use, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
        clGetCommandQueueInfo(unless_free_on, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
        if (state == CL_COMPLETE
            || (queue == unless_free_on && !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)))
            return;
    }
    for (at = 0; at < k->plan->most_arguments; at++) {
        if (k->arguments[at].scratch)
            clReleaseMemObject(k->arguments[at].scratch);
        k->arguments[at].scratch = NULL;
    }
    if (k->scratch_use)
        clReleaseEvent(k->scratch_use);
    k->scratch_use = NULL;
}

static inline cl_int cltrans_set_hidden(cltrans_kernel *k, cl_kernel entry, cl_mem *overflow)
{
    cl_context context;
    cl_uint at, zero = 0;
    cl_int status = clGetKernelInfo(entry, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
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
            if (!argument->scratch || argument->scratch_size < bytes) {
                if (argument->scratch)
                    clReleaseMemObject(argument->scratch);
                argument->scratch = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
                argument->scratch_size = bytes;
            }
            status = status ? status : clSetKernelArg(entry, at, sizeof(cl_mem), &argument->scratch);
        }
    }
    return status;
}

static inline cl_int cltrans_launch_entry(cl_command_queue queue, cltrans_kernel *k, cl_kernel entry,
                                          const cltrans_grid *grid, cl_uint wait_count,
                                          const cl_event *wait_list, cl_event *event)
{
    size_t at, size[3], group[3], offset[3];
    cl_mem overflow = NULL;
    cl_event own = NULL;
    cl_uint needed = 0;
    cl_int status;
    for (at = 0; at < 3; at++) {
        size[at] = (size_t)grid->size[at];
        group[at] = (size_t)grid->group[at];
        offset[at] = (size_t)grid->offset[at];
    }
    if (k->last.scratch_bytes)
        cltrans_drop_scratch(k, queue);
    status = cltrans_set_hidden(k, entry, &overflow);
    if (!status)
        status = clEnqueueNDRangeKernel(queue, entry, grid->rank, offset, size,
                                        grid->has_group ? group : NULL, wait_count, wait_list, &own);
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

/* ---- The interface. ---- */

static inline void cltrans_release_kernel(cltrans_kernel *k)
{
    size_t at;
    if (!k)
        return;
    for (at = 0; k->entries && at < k->plan->count; at++)
        if (k->entries[at].kernel)
            clReleaseKernel(k->entries[at].kernel);
    if (k->arguments)
        cltrans_drop_scratch(k, NULL);
    for (at = 0; k->arguments && at < k->plan->most_arguments; at++)
        free(k->arguments[at].bytes);
    free(k->entries);
    free(k->arguments);
    free(k->values);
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
    }
    /* Only the last entry must exist, so its status is the one that counts. */
    for (at = 0; k && k->entries && k->arguments && k->values && at < plan->count; at++)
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
    cl_int status = CL_SUCCESS;
    size_t at;
    if (!k || index >= strlen(k->plan->kinds))
        return k ? CL_INVALID_ARG_INDEX : CL_INVALID_KERNEL;
    argument = &k->arguments[index];
    argument->is_set = 0;
    for (at = k->plan->count; at-- && !status;)
        if (k->entries[at].kernel)
            status = clSetKernelArg(k->entries[at].kernel, index, size, value);
    if (status)
        return status;
    argument->size = k->plan->kinds[index] == 'm' ? 0 : size;
    if (k->plan->kinds[index] == 'm' && value && *(const cl_mem *)value)
        status = clGetMemObjectInfo(*(const cl_mem *)value, CL_MEM_SIZE, sizeof(size_t),
                                    &argument->size, NULL);
    if (k->plan->kinds[index] == 'v') {
        free(argument->bytes);
        argument->bytes = (unsigned char *)malloc(size);
        if (!argument->bytes)
            return CL_OUT_OF_HOST_MEMORY;
        memcpy(argument->bytes, value, size);
    }
    argument->is_set = !status;
    return status;
}

/* Fill in kernel->last for a launch with the arguments that are set, without making it. */
static inline cl_int cltrans_choose(cl_command_queue queue, cltrans_kernel *k, cl_uint rank,
                                    const size_t *offset, const size_t *size, const size_t *group)
{
    cltrans_grid grid;
    cl_int status = k ? cltrans_learn_limits(k, queue) : CL_INVALID_KERNEL;
    if (!status && cltrans_next(k, 0, &grid, rank, offset, size, group) == k->plan->count)
        return CLTRANS_NO_VARIANT;
    return status;
}

/* As clEnqueueNDRangeKernel, with the original's grid. It waits only where a stack may overflow. */
static inline cl_int cltrans_enqueue(cl_command_queue queue, cltrans_kernel *k, cl_uint rank,
                                     const size_t *offset, const size_t *size, const size_t *group,
                                     cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    cltrans_grid grid;
    size_t which = 0;
    cl_int status = k ? cltrans_learn_limits(k, queue) : CL_INVALID_KERNEL;
    if (status)
        return status;
    memset(&grid, 0, sizeof grid);
    status = CLTRANS_NO_VARIANT;
    for (; (which = cltrans_next(k, which, &grid, rank, offset, size, group)) < k->plan->count; which++) {
        cl_kernel entry = k->entries[which].kernel;
        if (!k->plan->variants[which].length)
            return clEnqueueNDRangeKernel(queue, entry, rank, offset, size, group, wait_count,
                                          wait_list, event);
        status = cltrans_launch_entry(queue, k, entry, &grid, wait_count, wait_list, event);
        /* A new entry may need more registers or memory than the one behind it. */
        if (status != CL_INVALID_WORK_GROUP_SIZE && status != CL_INVALID_WORK_ITEM_SIZE
            && status != CL_OUT_OF_RESOURCES && status != CL_OUT_OF_HOST_MEMORY
            && status != CL_MEM_OBJECT_ALLOCATION_FAILURE)
            break;
    }
    return status;
}

/* A program that failed to build is returned too, for its log. */
static inline cl_program cltrans_build(cl_context context, cl_device_id device,
                                       const char *const *lines, const char *options,
                                       const char *more, cl_int *status)
{
    cl_uint count = 0;
    cl_program program = NULL;
    size_t length = strlen(options), rest = more ? strlen(more) : 0;
    char *joined = (char *)calloc(length + rest + 2, 1);
    *status = CL_OUT_OF_HOST_MEMORY;
    while (lines[count])
        count++;
    if (joined) {
        memcpy(joined, options, length);
        joined[length] = ' ';
        memcpy(joined + length + 1, more ? more : "", rest);
        program = clCreateProgramWithSource(context, count, (const char **)(uintptr_t)lines, NULL, status);
    }
    if (program)
        *status = clBuildProgram(program, device ? 1 : 0, device ? &device : NULL, joined, NULL, NULL);
    free(joined);
    return program;
}

/* Where the driver rejects the new source, as for other macros, the original is built. */
static inline cl_program cltrans_build_either(cl_context context, cl_device_id device,
                                              const char *const *source, const char *const *original,
                                              const char *options, const char *more, cl_int *error)
{
    cl_int status;
    cl_program program = cltrans_build(context, device, source, options, more, &status);
    if (status == CL_BUILD_PROGRAM_FAILURE && original) {
        clReleaseProgram(program);
        program = cltrans_build(context, device, original, options, more, &status);
    }
    if (error)
        *error = status;
    return program;
}

#endif
