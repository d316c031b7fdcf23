/* Timing the commands that move memory. */
#include "layer.h"

#define LISTED(...) __VA_ARGS__

static void watch_transfer(cl_event own, cl_event *wanted, const char *what, size_t bytes, cl_bool blocks)
{
    if (own)
        watch(own, wanted, formatted("transfer\t%s\t%zu", what, bytes));
    if (blocks)
        collect_times();
}

static size_t bytes_in(const size_t *region, cl_mem image)
{
    size_t element = 1;
    if (image)
        clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
    return region[0] * region[1] * region[2] * element;
}

#define TIMED_COMMAND(name, what, bytes, blocks, parameters, arguments) \
    static cl_int on_##name(cl_command_queue queue, LISTED parameters, EVENTS) \
    { \
        cl_event own = NULL; \
        cl_int status = name(queue, LISTED arguments, wait_count, waits, &own); \
        watch_transfer(own, event, what, own ? (bytes) : 0, blocks); \
        return status; \
    }
#define TIMED(name, what, bytes, blocks, parameters, arguments) \
    TIMED_COMMAND(name, what, bytes, blocks, (cl_mem memory, LISTED parameters), (memory, LISTED arguments))
#define OF_BUFFER(name, what) \
    TIMED(name, what, size, blocks, (cl_bool blocks, size_t at, size_t size, void *host), (blocks, at, size, host))
#define OF_IMAGE(name, what) \
    TIMED(name, what, bytes_in(region, memory), blocks, \
          (cl_bool blocks, const size_t *at, const size_t *region, size_t row, size_t slice, void *host), \
          (blocks, at, region, row, slice, host))
#define OF_RECTANGLE(name, what) \
    TIMED(name, what, bytes_in(region, NULL), blocks, (cl_bool blocks, RECTANGLES, void *host), \
          (blocks, from, to, region, from_row, from_slice, to_row, to_slice, host))

OF_BUFFER(clEnqueueReadBuffer, "read")
OF_BUFFER(clEnqueueWriteBuffer, "write")
OF_IMAGE(clEnqueueReadImage, "read")
OF_IMAGE(clEnqueueWriteImage, "write")
OF_RECTANGLE(clEnqueueReadBufferRect, "read")
OF_RECTANGLE(clEnqueueWriteBufferRect, "write")
TIMED(clEnqueueCopyBuffer, "copy", size, 0, (cl_mem other, size_t from, size_t to, size_t size),
      (other, from, to, size))
TIMED(clEnqueueCopyBufferRect, "copy", bytes_in(region, NULL), 0, (cl_mem other, RECTANGLES),
      (other, from, to, region, from_row, from_slice, to_row, to_slice))
TIMED(clEnqueueCopyImage, "copy", bytes_in(region, memory), 0,
      (cl_mem other, const size_t *from, const size_t *to, const size_t *region), (other, from, to, region))
TIMED(clEnqueueCopyImageToBuffer, "copy", bytes_in(region, memory), 0,
      (cl_mem other, const size_t *from, const size_t *region, size_t to), (other, from, region, to))
TIMED(clEnqueueCopyBufferToImage, "copy", bytes_in(region, other), 0,
      (cl_mem other, size_t from, const size_t *to, const size_t *region), (other, from, to, region))
TIMED(clEnqueueFillBuffer, "fill", size, 0, (void *pattern, size_t period, size_t at, size_t size),
      (pattern, period, at, size))
TIMED(clEnqueueFillImage, "fill", bytes_in(region, memory), 0,
      (void *colour, const size_t *at, const size_t *region), (colour, at, region))
TIMED(clEnqueueUnmapMemObject, "map", 0, 0, (void *host), (host))
TIMED_COMMAND(clEnqueueMigrateMemObjects, "migrate", 0, 0, (cl_uint count, const cl_mem *all, cl_ulong flags),
              (count, all, flags))
TIMED_COMMAND(clEnqueueSVMMemcpy, "copy", size, blocks, (cl_bool blocks, void *to, const void *from, size_t size),
              (blocks, to, from, size))
TIMED_COMMAND(clEnqueueSVMMemFill, "fill", size, 0, (void *to, const void *pattern, size_t period, size_t size),
              (to, pattern, period, size))

static void *on_clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, cl_ulong flags,
                                   size_t at, size_t size, EVENTS, cl_int *status)
{
    cl_event own = NULL;
    void *host = clEnqueueMapBuffer(queue, memory, blocks, flags, at, size, wait_count, waits, &own, status);
    watch_transfer(own, event, "map", size, blocks);
    return host;
}

static void *on_clEnqueueMapImage(cl_command_queue queue, cl_mem memory, cl_bool blocks, cl_ulong flags,
                                  const size_t *at, const size_t *region, size_t *row, size_t *slice, EVENTS,
                                  cl_int *status)
{
    cl_event own = NULL;
    void *host = clEnqueueMapImage(queue, memory, blocks, flags, at, region, row, slice, wait_count, waits,
                                   &own, status);
    watch_transfer(own, event, "map", own ? bytes_in(region, memory) : 0, blocks);
    return host;
}

void install_transfers(dispatch *table)
{
    HOOK(table, clEnqueueReadBuffer);
    HOOK(table, clEnqueueWriteBuffer);
    HOOK(table, clEnqueueReadImage);
    HOOK(table, clEnqueueWriteImage);
    HOOK(table, clEnqueueReadBufferRect);
    HOOK(table, clEnqueueWriteBufferRect);
    HOOK(table, clEnqueueCopyBuffer);
    HOOK(table, clEnqueueCopyBufferRect);
    HOOK(table, clEnqueueCopyImage);
    HOOK(table, clEnqueueCopyImageToBuffer);
    HOOK(table, clEnqueueCopyBufferToImage);
    HOOK(table, clEnqueueFillBuffer);
    HOOK(table, clEnqueueFillImage);
    HOOK(table, clEnqueueUnmapMemObject);
    HOOK(table, clEnqueueMigrateMemObjects);
    HOOK(table, clEnqueueSVMMemcpy);
    HOOK(table, clEnqueueSVMMemFill);
    HOOK(table, clEnqueueMapBuffer);
    HOOK(table, clEnqueueMapImage);
}
