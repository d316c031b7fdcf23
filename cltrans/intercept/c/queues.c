/* Every queue keeps times. Where the program did not ask for that, it does not see it. */
#include "layer.h"

enum { MOST_WORDS = 32 };

typedef struct {
    object object;
    size_t length;
    cl_ulong properties[MOST_WORDS]; /* as the program gave them */
} timed_queue;

static cl_command_queue remembered(cl_command_queue handle, const cl_ulong *properties, size_t length)
{
    timed_queue *q = handle ? allocated(sizeof *q) : NULL;
    if (q) {
        q->length = length * sizeof(cl_ulong);
        cltrans_copy(q->properties, properties, q->length);
        add_object(QUEUE, &q->object, handle);
    }
    return handle;
}

static cl_command_queue on_clCreateCommandQueue(cl_context context, cl_device_id device, cl_ulong flags,
                                                cl_int *status)
{
    cl_command_queue timed = NULL;
    if (!(flags & CL_QUEUE_PROFILING_ENABLE))
        timed = clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status);
    return timed ? remembered(timed, NULL, 0) : clCreateCommandQueue(context, device, flags, status);
}

static cl_command_queue on_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                              const cl_ulong *given, cl_int *status)
{
    cl_ulong own[MOST_WORDS + 2] = {CL_QUEUE_PROPERTIES, 0};
    size_t at = 0, end = 2;
    for (; given && given[at] && at + 3 < MOST_WORDS; at += 2) {
        size_t to = given[at] == CL_QUEUE_PROPERTIES ? 0 : end;
        own[to] = given[at];
        own[to + 1] = given[at + 1];
        end += to ? 2 : 0;
    }
    cl_command_queue timed = NULL;
    if (!(own[1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) && !(given && given[at])) {
        own[1] |= CL_QUEUE_PROFILING_ENABLE;
        timed = clCreateCommandQueueWithProperties(context, device, own, status);
    }
    return timed ? remembered(timed, given, given ? at + 1 : 0)
                 : clCreateCommandQueueWithProperties(context, device, given, status);
}

static cl_int on_clRetainCommandQueue(cl_command_queue handle)
{
    retain_object(QUEUE, handle);
    return clRetainCommandQueue(handle);
}

static cl_int on_clReleaseCommandQueue(cl_command_queue handle)
{
    free(release_object(QUEUE, handle));
    cl_int status = clReleaseCommandQueue(handle);
    collect_times();
    return status;
}

static cl_int on_clGetCommandQueueInfo(cl_command_queue handle, QUERY)
{
    const timed_queue *q = name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_PROPERTIES_ARRAY ? find_object(QUEUE, handle) : NULL;
    size_t unused;
    if (q && name == CL_QUEUE_PROPERTIES_ARRAY && !clGetCommandQueueInfo(handle, name, 0, NULL, &unused)) {
        if (answer && room < q->length)
            return CL_INVALID_VALUE;
        cltrans_copy(answer, q->properties, answer ? q->length : 0);
        if (length)
            *length = q->length;
        return CL_SUCCESS;
    }
    cl_int status = clGetCommandQueueInfo(handle, name, room, answer, length);
    if (q && name == CL_QUEUE_PROPERTIES && answer && !status)
        *(cl_ulong *)answer &= ~(cl_ulong)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

static cl_int on_clGetEventProfilingInfo(cl_event event, QUERY)
{
    cl_command_queue handle = NULL;
    clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &handle, NULL);
    if (handle && find_object(QUEUE, handle))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return clGetEventProfilingInfo(event, name, room, answer, length);
}

void install_queues(dispatch *table)
{
    HOOK(table, clCreateCommandQueue);
    HOOK(table, clCreateCommandQueueWithProperties);
    HOOK(table, clRetainCommandQueue);
    HOOK(table, clReleaseCommandQueue);
    HOOK(table, clGetCommandQueueInfo);
    HOOK(table, clGetEventProfilingInfo);
}
