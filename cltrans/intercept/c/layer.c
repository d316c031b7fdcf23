/* What the loader calls. */
#include "layer.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))
#define DEFINE_FUNCTION(place, result, name, ...) type_of_##name name;
#define TAKE_FUNCTION(place, result, name, ...) name = (place) < count ? (type_of_##name)next[place] : NULL;

OPENCL_FUNCTIONS(DEFINE_FUNCTION)

const char *session_folder;
bool is_timing;

void set_hook(dispatch *table, cl_uint place, function hook)
{
    if (place < table->count && table->entries[place])
        table->entries[place] = hook;
}

uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void *allocated(size_t size)
{
    return calloc(1, size + 1);
}

char *formatted(const char *format, ...)
{
    char *text;
    va_list rest;
    va_start(rest, format);
    int length = vasprintf(&text, format, rest);
    va_end(rest);
    return length < 0 ? NULL : text;
}

/* A process may have two loaders. Either one's functions serve for every object. */
static void start_once(const function *next, cl_uint count)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const char *folder = getenv("CLTRANS_SESSION");
    pthread_mutex_lock(&lock);
    if (!session_folder && folder) {
        OPENCL_FUNCTIONS(TAKE_FUNCTION)
        is_timing = getenv("CLTRANS_TIMING") != NULL;
        session_folder = strdup(folder);
        install_objects();
        field hello = text_field("hello");
        message answer = ask_server(&hello, 1);
        free_message(&answer);
    }
    pthread_mutex_unlock(&lock);
}

EXPORTED cl_int clGetLayerInfo(QUERY)
{
    cl_uint version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (answer && room < sizeof version))
        return CL_INVALID_VALUE;
    if (answer)
        *(cl_uint *)answer = version;
    if (length)
        *length = sizeof version;
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint count, const function *next, cl_uint *own_count, const function **own)
{
    enum { MOST_LOADERS = 8, MOST_ENTRIES = 256 };
    static function tables[MOST_LOADERS][MOST_ENTRIES];
    static atomic_int loaders;
    int number = loaders++;
    start_once(next, count);
    if (!session_folder || number >= MOST_LOADERS || count <= place_of_clEnqueueFillImage)
        return CL_INVALID_VALUE;
    dispatch table = {tables[number], count < MOST_ENTRIES ? count : MOST_ENTRIES};
    cltrans_copy(table.entries, next, table.count * sizeof(function));
    install_platforms(&table);
    install_programs(&table);
    install_kernels(&table);
    install_launches(&table);
    if (is_timing) {
        install_timing(&table);
        install_queues(&table);
        install_transfers(&table);
    }
    *own_count = table.count;
    *own = table.entries;
    return CL_SUCCESS;
}

/* Newer loaders pass over a layer that lacks these two. */
EXPORTED cl_int clInitLayerWithProperties(cl_uint count, const function *next, cl_uint *own_count,
                                          const function **own, const cl_ulong *properties)
{
    (void)properties;
    return clInitLayer(count, next, own_count, own);
}

EXPORTED cl_int clDeinitLayer(void)
{
    return CL_SUCCESS;
}
