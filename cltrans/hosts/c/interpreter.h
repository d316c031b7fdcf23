/* ---- The plan interpreter. It turns the user's launch into a variant's, and calls no driver. ---- */

#define CLTRANS_ENUMERATOR(name, value) CLTRANS_##name,
#define CLTRANS_CASE(name, value) case CLTRANS_##name: return value;

typedef enum {
    /* Here a, b and c are plain numbers. */
    CLTRANS_NUMBER,
    CLTRANS_BYTES, /* argument a from byte b on, as c bits; signed where c is negative */
    /* Here they are the numbers of earlier steps. */
    CLTRANS_READINGS(CLTRANS_ENUMERATOR)
    CLTRANS_ARITHMETIC(CLTRANS_ENUMERATOR)
    /* Effects come last in their stage. a is an earlier step, and b a position or a dimension. */
    CLTRANS_REQUIRE, CLTRANS_SET_ULONG, CLTRANS_SET_LOCAL, CLTRANS_SET_SCRATCH, CLTRANS_SET_STATUS,
    CLTRANS_SET_GLOBAL_SIZE, CLTRANS_SET_LOCAL_SIZE, CLTRANS_SET_GLOBAL_OFFSET,
    CLTRANS_END_STAGE /* b is whether a gives the rank, and c whether the local size was set */
} cltrans_op;

typedef struct { cltrans_op op; int64_t a, b, c; } cltrans_step;
typedef struct {
    const char *entry;
    const cltrans_step *steps;
    size_t length;
    const char *unfit_for; /* words of platforms that may get it wrong, each ended by a null */
} cltrans_variant;
typedef struct {
    const char *kinds; /* a letter a parameter: local, a value or memory that the plan reads, or other */
    const cltrans_variant *variants;
    size_t count, most_arguments, most_steps;
} cltrans_plan;

/* The bytes that a kernel can reach through a buffer or an image. */
typedef struct {
    uintptr_t memory; /* the handle of the outermost buffer, or 0 for the host's memory */
    uint64_t start;
    int64_t size, alignment; /* the size may be CLTRANS_UNKNOWN */
} cltrans_region;

typedef struct {
    /* As the user set it. */
    int is_set;
    size_t size;
    unsigned char *bytes; /* null for local memory */
    uint64_t changed_at;
    cltrans_region region;
    /* As the variant needs it. */
    cltrans_op kind; /* the effect that sets it, or CLTRANS_NUMBER for none */
    int64_t value;
} cltrans_argument;

/* Beyond the rank, sizes are 1 and offsets are 0. */
typedef struct {
    int64_t rank, size[3], group[3], offset[3];
    int has_group;
} cltrans_grid;

/* Everything that formulas can read. */
typedef struct {
    cltrans_grid grid;
    cltrans_argument *arguments;
    int64_t argument_count;
    int64_t largest_buffer, group_limit, local_memory_left, buffer_limit, base_alignment;
} cltrans_launch;

#define CLTRANS_LARGEST_ALIGNMENT 128

static inline cltrans_region cltrans_unknown_region(void)
{
    cltrans_region region = {0, 0, CLTRANS_UNKNOWN, 1};
    return region;
}

static inline int cltrans_are_apart(cltrans_region a, cltrans_region b)
{
    if (a.size == 0 || b.size == 0)
        return 1;
    if (a.size < 0 || b.size < 0)
        return 0;
    return a.memory != b.memory || a.start + (uint64_t)a.size <= b.start
        || b.start + (uint64_t)b.size <= a.start;
}

static inline cltrans_region cltrans_region_at(const cltrans_launch *launch, int64_t at)
{
    return at >= 0 && at < launch->argument_count ? launch->arguments[at].region
                                                  : cltrans_unknown_region();
}

static inline int64_t cltrans_argument_value(const cltrans_launch *launch, int64_t at)
{
    return at >= 0 && at < launch->argument_count ? launch->arguments[at].value : 0;
}

static inline int64_t cltrans_side(const int64_t *sides, int64_t dimension, int64_t otherwise)
{
    return dimension >= 0 && dimension < 3 ? sides[dimension] : otherwise;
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

static inline int64_t cltrans_compute(cltrans_op op, int64_t a, int64_t b, int64_t c)
{
    if (a == CLTRANS_UNKNOWN || (b == CLTRANS_UNKNOWN && op != CLTRANS_SELECT))
        return CLTRANS_UNKNOWN;
    switch ((int)op) {
    CLTRANS_ARITHMETIC(CLTRANS_CASE)
    default: return CLTRANS_UNKNOWN;
    }
}

static inline int64_t cltrans_read(const cltrans_launch *launch, cltrans_op op, int64_t a,
                                   int64_t b, int64_t c)
{
    switch ((int)op) {
    CLTRANS_READINGS(CLTRANS_CASE)
    default: return cltrans_compute(op, a, b, c);
    }
}

static inline int64_t cltrans_evaluate(const cltrans_launch *launch, const cltrans_step *step,
                                       const int64_t *values)
{
    if (step->op == CLTRANS_NUMBER)
        return step->a;
    if (step->op == CLTRANS_BYTES)
        return cltrans_wrapped(cltrans_bytes(&launch->arguments[step->a], (size_t)step->b),
                               llabs(step->c), step->c < 0);
    return cltrans_read(launch, step->op, values[step->a], values[step->b], values[step->c]);
}

/* Forget what an earlier variant did to the arguments. */
static inline void cltrans_reset_arguments(cltrans_launch *launch, const char *kinds)
{
    size_t at, byte, count = strlen(kinds);
    launch->largest_buffer = 0;
    for (at = 0; at < (size_t)launch->argument_count; at++) {
        cltrans_argument *argument = &launch->arguments[at];
        int kind = at < count ? kinds[at] : 'o';
        argument->kind = kind == 'l' ? CLTRANS_SET_LOCAL : CLTRANS_NUMBER;
        argument->value = cltrans_wrapped(kind == 'v' ? cltrans_bytes(argument, 0) : kind == 'l' ? argument->size : 0, 64, 0);
        for (byte = 8; kind == 'v' && argument->bytes && byte < argument->size; byte++)
            if (argument->bytes[byte])
                argument->value = CLTRANS_UNKNOWN;
        if (kind == 'l')
            launch->local_memory_left -= cltrans_min(argument->value & INT64_MAX, INT32_MAX);
        if (kind == 'm') {
            int64_t size = argument->region.size < 0 ? launch->buffer_limit : argument->region.size;
            launch->largest_buffer = size > launch->largest_buffer ? size : launch->largest_buffer;
        } else {
            argument->region = cltrans_unknown_region();
        }
    }
}

static inline void cltrans_plan_argument(cltrans_launch *launch, cltrans_op kind, int64_t at,
                                         int64_t value)
{
    cltrans_argument *argument = &launch->arguments[at];
    if (kind == CLTRANS_SET_LOCAL)
        launch->local_memory_left += argument->value - value;
    if (kind == CLTRANS_SET_SCRATCH || kind == CLTRANS_SET_STATUS) {
        argument->region.memory = (uintptr_t)argument; /* which is no buffer's handle */
        argument->region.size = kind == CLTRANS_SET_SCRATCH ? value : (int64_t)sizeof(cl_uint);
        argument->region.alignment = CLTRANS_LARGEST_ALIGNMENT;
    }
    argument->kind = kind;
    argument->value = value;
}

/* Settle the rank, and whether there is a local size. 0 if the grid does not fit the rank given. */
static inline int cltrans_end_stage(cltrans_grid *grid, const int64_t *rank, int sets_group)
{
    int64_t at, needed = 1;
    int has_zero = 0, has_other = 0;
    for (at = 0; at < 3; at++)
        if (grid->size[at] != 1 || grid->offset[at] != 0)
            needed = at + 1;
    grid->rank = rank ? *rank : needed > grid->rank ? needed : grid->rank;
    if (grid->rank < needed || grid->rank > 3)
        return 0;
    for (at = 0; at < 3; at++) {
        if (at >= grid->rank && rank && grid->group[at] > 1)
            return 0;
        if (at >= grid->rank)
            grid->group[at] = 1;
        has_zero |= grid->group[at] == 0;
        has_other |= grid->group[at] < 0 || grid->group[at] > 1;
    }
    /* A local size that was not given reads as 0, and a pass fills up its grid with ones. */
    grid->has_group |= sets_group && (has_other || !has_zero);
    for (at = 0; at < 3 && !grid->has_group; at++)
        grid->group[at] = 1;
    return 1;
}

/* Turn the launch into the variant's, or give 0 if it does not suit. `values` has room for a number
   for each step. */
static inline int cltrans_apply(const cltrans_plan *plan, const cltrans_variant *variant,
                                cltrans_launch *launch, int64_t *values)
{
    size_t n;
    cltrans_reset_arguments(launch, plan->kinds);
    for (n = 0; n < variant->length; n++) {
        const cltrans_step *step = &variant->steps[n];
        int64_t value = step->op >= CLTRANS_REQUIRE ? values[step->a] : 0;
        if (step->op < CLTRANS_REQUIRE) {
            values[n] = cltrans_evaluate(launch, step, values);
            if (step->op == CLTRANS_BUFFER_SIZE && values[n] == CLTRANS_UNKNOWN)
                return 0;
        } else if (step->op == CLTRANS_END_STAGE) {
            if (!cltrans_end_stage(&launch->grid, step->b ? &value : NULL, step->c != 0))
                return 0;
        } else if (value == CLTRANS_UNKNOWN || (step->op == CLTRANS_REQUIRE && !value)) {
            return 0;
        } else if (step->op == CLTRANS_SET_GLOBAL_SIZE) {
            launch->grid.size[step->b] = value;
        } else if (step->op == CLTRANS_SET_GLOBAL_OFFSET) {
            launch->grid.offset[step->b] = value;
        } else if (step->op == CLTRANS_SET_LOCAL_SIZE) {
            launch->grid.group[step->b] = value;
        } else if (step->op != CLTRANS_REQUIRE) {
            cltrans_plan_argument(launch, step->op, step->b, value);
        }
    }
    return 1;
}
