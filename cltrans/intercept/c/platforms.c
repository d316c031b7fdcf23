/* A loader that stands in for the program's own lists the platforms as that one does. Otherwise
   "platform 0" could be another device under the layer. */
#include "layer.h"

#include <dlfcn.h>

enum { MOST_PLATFORMS = 32, MOST_PROPERTIES = 32 };

static struct {
    char *order; /* for each of the program's platforms, '0' plus its place in this loader */
    type_of_clGetPlatformIDs list;
    type_of_clGetPlatformInfo ask;
    type_of_clGetDeviceIDs devices;
    type_of_clCreateContextFromType context;
} stand_in;

static cl_int on_clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    cl_platform_id all[MOST_PLATFORMS] = {0};
    cl_uint length = (cl_uint)strlen(stand_in.order);
    cl_int status = stand_in.list(room, platforms, count);
    if (status || stand_in.list(MOST_PLATFORMS, all, NULL))
        return status;
    for (cl_uint at = 0; platforms && at < room && at < length; at++)
        platforms[at] = all[(unsigned)(stand_in.order[at] - '0') % MOST_PLATFORMS];
    if (count)
        *count = length;
    return CL_SUCCESS;
}

static cl_platform_id given_or_first(cl_platform_id platform)
{
    if (!platform)
        on_clGetPlatformIDs(1, &platform, NULL);
    return platform;
}

static cl_int on_clGetPlatformInfo(cl_platform_id platform, QUERY)
{
    return stand_in.ask(given_or_first(platform), name, room, answer, length);
}

static cl_int on_clGetDeviceIDs(cl_platform_id platform, cl_ulong type, cl_uint room, cl_device_id *devices,
                                cl_uint *count)
{
    return stand_in.devices(given_or_first(platform), type, room, devices, count);
}

static cl_context on_clCreateContextFromType(const intptr_t *given, cl_ulong type, void (*notify)(void),
                                             void *data, cl_int *status)
{
    intptr_t own[MOST_PROPERTIES + 3] = {CL_CONTEXT_PLATFORM, (intptr_t)given_or_first(NULL)};
    for (size_t at = 0; given && given[at]; at += 2) {
        if (given[at] == CL_CONTEXT_PLATFORM || at >= MOST_PROPERTIES)
            return stand_in.context(given, type, notify, data, status);
        own[at + 2] = given[at];
        own[at + 3] = given[at + 1];
    }
    return stand_in.context(own, type, notify, data, status);
}

void install_platforms(dispatch *table)
{
    const char *folder = getenv("CLTRANS_STAND_IN"), *order = getenv("CLTRANS_PLATFORM_ORDER");
    const function *next = table->entries;
    Dl_info loader;
    if (!folder || !order || !dladdr((void *)next[place_of_clGetPlatformIDs], &loader))
        return;
    if (strncmp(loader.dli_fname, folder, strlen(folder)) != 0)
        return;
    stand_in.order = strdup(order);
    if (!stand_in.order)
        return;
    stand_in.list = (type_of_clGetPlatformIDs)next[place_of_clGetPlatformIDs];
    stand_in.ask = (type_of_clGetPlatformInfo)next[place_of_clGetPlatformInfo];
    stand_in.devices = (type_of_clGetDeviceIDs)next[place_of_clGetDeviceIDs];
    stand_in.context = (type_of_clCreateContextFromType)next[place_of_clCreateContextFromType];
    HOOK(table, clGetPlatformIDs);
    HOOK(table, clGetPlatformInfo);
    HOOK(table, clGetDeviceIDs);
    HOOK(table, clCreateContextFromType);
}
