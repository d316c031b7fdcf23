/* The server hears of each new shape of launch, and may ask for the contents of its memory.

   The copies are enqueued before the launch, and a thread sends them on. The launch waits until
   they are saved, so only one launch of a queue is in memory at a time. The program never waits. */
#include "layer.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum { HEAD = 4, EXIT_PATIENCE_MS = 5000 }; /* two fields follow for each argument */

struct capture {
    size_t count;
    field *fields;
    cl_event *waits; /* the program's, and then `saved` */
    cl_event saved;
    cl_uint read_count;
    cl_event reads[];
};

static atomic_int unsent;

static uint64_t hashed(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t at = 0; bytes && at < size; at++)
        hash = (hash ^ ((const unsigned char *)bytes)[at]) * 0x100000001b3U;
    return hash;
}

/* Its grid, and the arguments that steer its loops. */
uint64_t shape_of(const shadow *s, const kernel *k, const launch *given)
{
    uint64_t hash = hashed(0xcbf29ce484222325U, given->size, given->rank * sizeof(size_t));
    hash = hashed(hash, given->group, given->rank * sizeof(size_t));
    for (cl_uint at = 0; at < k->count; at++)
        if (s->roles[at] == 'S')
            hash = hashed(hash, k->arguments[at].bytes, k->arguments[at].size);
    return hash;
}

static bool is_new(shadow *s, uint64_t shape)
{
    for (size_t at = 0; at < s->shape_count; at++)
        if (s->shapes[at] == shape)
            return false;
    if (s->shape_count == MOST_SHAPES)
        return false;
    s->shapes[s->shape_count++] = shape;
    return true;
}

static void *handle_in(const argument *a)
{
    void *handle = NULL;
    cltrans_copy(&handle, a->bytes, a->bytes && a->size == sizeof handle ? sizeof handle : 0);
    return handle;
}

static size_t image_fact(cl_mem image, cl_uint name)
{
    size_t fact = 0;
    clGetImageInfo(image, name, sizeof fact, &fact, NULL);
    return fact;
}

/* As `clEnqueueReadImage` takes it. */
static void whole_image(cl_mem image, size_t region[3])
{
    size_t layers = image_fact(image, CL_IMAGE_ARRAY_SIZE), rows = image_fact(image, CL_IMAGE_HEIGHT);
    size_t slices = layers ? layers : image_fact(image, CL_IMAGE_DEPTH);
    region[0] = image_fact(image, CL_IMAGE_WIDTH);
    region[1] = rows ? rows : slices ? slices : 1;
    region[2] = rows && slices ? slices : 1;
}

/* Numbers, which the server knows the meaning of by the argument's role. */
static char *described(const argument *a, char role)
{
    void *handle = handle_in(a);
    cl_uint facts[3] = {0};
    if (role == 's') {
        for (cl_uint at = 0; at < 3; at++)
            clGetSamplerInfo(handle, CL_SAMPLER_NORMALIZED_COORDS + at, sizeof(cl_uint), &facts[at], NULL);
        return formatted("%u %u %u", facts[0], facts[1], facts[2]);
    }
    if (role != 'b' && role != 'i')
        return formatted("%zu", a->size);
    cltrans_region where = cltrans_ask_region(handle);
    size_t region[3] = {0};
    if (role == 'i') {
        whole_image(handle, region);
        clGetImageInfo(handle, CL_IMAGE_FORMAT, 2 * sizeof(cl_uint), facts, NULL);
        clGetMemObjectInfo(handle, CL_MEM_TYPE, sizeof(cl_uint), &facts[2], NULL);
    }
    return formatted("%" PRIuPTR " %" PRIuPTR " %" PRIu64 " %" PRId64 " %u %u %u %zu %zu %zu", (uintptr_t)handle,
                     where.memory, where.start, where.size, facts[0], facts[1], facts[2], region[0],
                     region[1], region[2]);
}

static char *described_grid(const launch *l)
{
    size_t sides[9] = {0};
    const size_t *parts[] = {l->size, l->group, l->offset};
    for (size_t at = 0; at < 3; at++)
        cltrans_copy(&sides[3 * at], parts[at], parts[at] ? l->rank * sizeof(size_t) : 0);
    return formatted("%u %zu %zu %zu %zu %zu %zu %zu %zu %zu", l->rank, sides[0], sides[1], sides[2],
                     sides[3], sides[4], sides[5], sides[6], sides[7], sides[8]);
}

static void free_capture(capture *c)
{
    message whole = {c->fields ? c->count : 0, c->fields};
    free_message(&whole);
    for (cl_uint at = 0; at < c->read_count; at++)
        clReleaseEvent(c->reads[at]);
    if (c->saved)
        clReleaseEvent(c->saved);
    free(c->waits);
    free(c);
}

static capture *new_capture(const shadow *s, const kernel *k, const launch *given, uint64_t shape)
{
    capture *c = allocated(sizeof *c + k->count * sizeof(cl_event));
    if (!c)
        return NULL;
    c->count = HEAD + 2 * (size_t)k->count;
    c->fields = allocated(c->count * sizeof(field));
    c->waits = allocated((given->wait_count + 1) * sizeof(cl_event));
    if (!c->fields || !c->waits) {
        free_capture(c);
        return NULL;
    }
    c->fields[0] = text_field(strdup("shape"));
    c->fields[1] = text_field(strdup(s->id));
    c->fields[2] = text_field(formatted("%" PRIx64, shape));
    c->fields[3] = text_field(described_grid(given));
    for (cl_uint at = 0; at < k->count; at++) {
        const argument *a = &k->arguments[at];
        void *value = a->bytes && strchr("vS", s->roles[at]) ? allocated(a->size) : NULL;
        cltrans_copy(value, a->bytes, value ? a->size : 0);
        c->fields[HEAD + 2 * at] = text_field(described(a, s->roles[at]));
        c->fields[HEAD + 2 * at + 1] = (field){value, value ? a->size : 0};
    }
    return c;
}

/* Through a buffer of ours, for memory that the host may not read. */
static cl_int enqueue_relay(const launch *l, cl_mem memory, const size_t *region, field to, cl_event *read)
{
    size_t origin[3] = {0};
    cl_context context = NULL;
    cl_event copied = NULL;
    clGetCommandQueueInfo(l->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_mem relay = clCreateBuffer(context, CL_MEM_READ_WRITE, to.size, NULL, NULL);
    cl_int status = region
        ? clEnqueueCopyImageToBuffer(l->queue, memory, relay, origin, region, 0, l->wait_count, l->waits, &copied)
        : clEnqueueCopyBuffer(l->queue, memory, relay, 0, 0, to.size, l->wait_count, l->waits, &copied);
    if (!status) {
        status = clEnqueueReadBuffer(l->queue, relay, 0, 0, to.size, (void *)to.bytes, 1, &copied, read);
        clReleaseEvent(copied);
    }
    if (relay)
        clReleaseMemObject(relay);
    return status;
}

/* A copy that fails stays empty, and the server then says so. */
static void enqueue_copy(capture *c, field *to, cl_mem memory, bool is_image, const launch *l)
{
    size_t origin[3] = {0}, region[3] = {0}, size = 0;
    cl_event *read = &c->reads[c->read_count];
    if (is_image) {
        whole_image(memory, region);
        size = region[0] * region[1] * region[2] * image_fact(memory, CL_IMAGE_ELEMENT_SIZE);
    } else {
        clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    }
    void *copy = size ? malloc(size) : NULL;
    if (!copy)
        return;
    cl_int status = is_image
        ? clEnqueueReadImage(l->queue, memory, 0, origin, region, 0, 0, copy, l->wait_count, l->waits, read)
        : clEnqueueReadBuffer(l->queue, memory, 0, 0, size, copy, l->wait_count, l->waits, read);
    if (status)
        status = enqueue_relay(l, memory, is_image ? region : NULL, (field){copy, size}, read);
    *to = (field){copy, status ? 0 : size};
    c->read_count += !status;
}

capture *begin_capture(shadow *s, const kernel *k, launch *given, uint64_t shape)
{
    bool has_valid_waits = !given->wait_count == !given->waits;
    capture *c = has_valid_waits && is_new(s, shape) ? new_capture(s, k, given, shape) : NULL;
    message answer = c ? ask_server(c->fields, c->count) : (message){0, NULL};
    cl_context context;
    if (c && answer.count
        && !clGetCommandQueueInfo(given->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL))
        c->saved = clCreateUserEvent(context, NULL);
    free_message(&answer);
    if (!c || !c->saved) {
        if (c)
            free_capture(c);
        return NULL;
    }
    for (cl_uint at = 0; at < k->count; at++) {
        void *memory = strchr("bi", s->roles[at]) ? handle_in(&k->arguments[at]) : NULL;
        for (cl_uint before = 0; before < at; before++)
            if (s->roles[before] == s->roles[at] && handle_in(&k->arguments[before]) == memory)
                memory = NULL;
        if (memory)
            enqueue_copy(c, &c->fields[HEAD + 2 * at + 1], memory, s->roles[at] == 'i', given);
    }
    clFlush(given->queue);
    cltrans_copy(c->waits, given->waits, given->wait_count * sizeof(cl_event));
    c->waits[given->wait_count++] = c->saved;
    given->waits = c->waits;
    return c;
}

static void *send_capture(void *own)
{
    capture *c = own;
    bool is_whole = true;
    for (cl_uint at = 0; at < c->read_count; at++)
        is_whole &= !clWaitForEvents(1, &c->reads[at]);
    message nothing = is_whole && c->fields[0].bytes ? ask_server(c->fields, c->count) : (message){0, NULL};
    free_message(&nothing);
    cl_event saved = c->saved;
    c->saved = NULL;
    free_capture(c);
    clSetUserEventStatus(saved, CL_COMPLETE);
    clReleaseEvent(saved);
    unsent--;
    return NULL;
}

static void wait_for_captures(void)
{
    for (int waited = 0; unsent && waited < EXIT_PATIENCE_MS; waited++)
        usleep(1000);
}

static void wait_at_exit(void)
{
    (void)atexit(wait_for_captures);
}

void end_capture(capture *c, bool is_launched)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_t thread;
    sigset_t all, programs;
    if (!c)
        return;
    pthread_once(&once, wait_at_exit);
    free((void *)c->fields[0].bytes);
    c->fields[0] = text_field(is_launched ? strdup("launch") : NULL);
    unsent++;
    sigfillset(&all); /* the program's signals are for its own threads */
    pthread_sigmask(SIG_SETMASK, &all, &programs);
    int status = pthread_create(&thread, NULL, send_capture, c);
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
    if (status)
        send_capture(c);
    else
        pthread_detach(thread);
}
