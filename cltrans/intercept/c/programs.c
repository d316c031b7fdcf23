/* Following each program's source and options, also through a binary that the program cached. */
#include "layer.h"

#include <inttypes.h>
#include <unistd.h>

enum { MOST_DEVICES = 64 };

static program *new_program(cl_program handle)
{
    program *p = handle ? allocated(sizeof *p) : NULL;
    if (p) {
        pthread_mutex_init(&p->lock, NULL);
        add_object(PROGRAM, &p->object, handle);
    }
    return p;
}

static void set_text(char **text, char *owned)
{
    free(*text);
    *text = owned;
}

void release_program(cl_program handle)
{
    program *p = release_object(PROGRAM, handle);
    if (!p)
        return;
    free_shadows(p->shadows);
    pthread_mutex_destroy(&p->lock);
    free(p->source);
    free(p->options);
    free(p->folder);
    free(p->built_at);
    free(p);
}

static cl_program on_clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                               const size_t *lengths, cl_int *status)
{
    cl_program handle = clCreateProgramWithSource(context, count, strings, lengths, status);
    program *p = new_program(handle);
    size_t total = 0, end = 0;
    for (cl_uint at = 0; p && at < count; at++)
        total += lengths && lengths[at] ? lengths[at] : strlen(strings[at]);
    if (p)
        p->source = allocated(total);
    for (cl_uint at = 0; p && p->source && at < count; at++) {
        size_t length = lengths && lengths[at] ? lengths[at] : strlen(strings[at]);
        cltrans_copy(p->source + end, strings[at], length);
        end += length;
    }
    /* Drivers differ on whether anything after a null counts. */
    if (p && p->source && strlen(p->source) + 1 < total)
        set_text(&p->source, NULL);
    return handle;
}

static cl_program on_clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                               const size_t *sizes, const unsigned char **binaries,
                                               cl_int *statuses, cl_int *status)
{
    cl_program handle = clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
    program *p = new_program(handle);
    field question[1 + MOST_DEVICES] = {text_field("source")};
    if (!p)
        return handle;
    p->is_binary = true;
    for (cl_uint at = 0; at < count && at < MOST_DEVICES; at++)
        question[1 + at] = (field){binaries[at], sizes[at]};
    message answer = count <= MOST_DEVICES ? ask_server(question, 1 + count) : (message){0, NULL};
    char **texts[] = {&p->source, &p->options, &p->folder, &p->built_at};
    for (size_t at = 0; answer.count == 4 && at < 4; at++)
        *texts[at] = strdup(answer.fields[at].bytes);
    free_message(&answer);
    return handle;
}

/* These two get a record with no source, so that their launches are timed and reported. */
static cl_program on_clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                                   const char *options, cl_uint input_count, const cl_program *inputs,
                                   void (*notify)(cl_program, void *), void *data, cl_int *status)
{
    uint64_t start = nanoseconds();
    cl_program handle = clLinkProgram(context, count, devices, options, input_count, inputs, notify, data, status);
    if (is_timing)
        log_build(start);
    if (!notify) /* which may have taken references that we did not count */
        new_program(handle);
    return handle;
}

static cl_program on_clCreateProgramWithIL(cl_context context, const void *code, size_t size, cl_int *status)
{
    cl_program handle = clCreateProgramWithIL(context, code, size, status);
    new_program(handle);
    return handle;
}

static cl_int on_clRetainProgram(cl_program handle)
{
    retain_object(PROGRAM, handle);
    return clRetainProgram(handle);
}

static cl_int on_clReleaseProgram(cl_program handle)
{
    release_program(handle);
    return clReleaseProgram(handle);
}

/* Once true, it stays so: a driver may remember a variable that the program has removed again. */
bool may_have_added_options(void)
{
    static atomic_bool was_seen;
    if (cltrans_has_added_options())
        was_seen = true;
    return was_seen;
}

/* A driver may refuse a build while a kernel is queued, even a released one. Where a shadow is
   queued in its place, this gives a kernel to hold during the build, so that the driver still does. */
static cl_kernel retire_shadows(program *p)
{
    cl_kernel stand_in = NULL;
    pthread_mutex_lock(&p->lock);
    for (shadow *s = p->kernels ? NULL : p->shadows; s; s = s->next)
        if (release_and_probe(s, p->options) && !stand_in)
            stand_in = clCreateKernel(p->object.handle, s->name, NULL);
    if (stand_in) {
        set_text(&p->source, NULL); /* its originals run from now on */
    } else if (!p->kernels) {
        free_shadows(p->shadows);
        p->shadows = NULL;
    }
    pthread_mutex_unlock(&p->lock);
    return stand_in;
}

/* Before the build, whose callback may already launch. A program with kernels cannot be built. */
static void note_build(program *p, bool is_for_all_devices, const char *options)
{
    pthread_mutex_lock(&p->lock);
    if (!p->is_binary && !p->kernels) {
        if (p->options && !is_for_all_devices && strcmp(p->options, options) != 0)
            set_text(&p->source, NULL); /* its devices may now have different options */
        set_text(&p->options, strdup(options));
        set_text(&p->folder, getcwd(NULL, 0));
        set_text(&p->built_at, formatted("%" PRIu64, nanoseconds()));
        free_shadows(p->shadows); /* another thread may only just have released the last kernel */
        p->shadows = NULL;
    }
    pthread_mutex_unlock(&p->lock);
}

/* After a build that failed, the driver may keep the code of an earlier one, with its options. */
static void note_outcome(program *p, cl_int status)
{
    pthread_mutex_lock(&p->lock);
    if (status && p->was_built && !p->is_binary && !p->kernels)
        set_text(&p->source, NULL);
    p->was_built |= !status;
    pthread_mutex_unlock(&p->lock);
}

static cl_int on_clBuildProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                                const char *options, void (*notify)(cl_program, void *), void *data)
{
    program *p = find_object(PROGRAM, handle);
    uint64_t start = nanoseconds();
    size_t bytes = 0;
    cl_kernel stand_in = p ? retire_shadows(p) : NULL;
    (void)may_have_added_options();
    if (p && !stand_in && !clGetProgramInfo(handle, CL_PROGRAM_DEVICES, 0, NULL, &bytes))
        note_build(p, !devices || count * sizeof(cl_device_id) == bytes, options ? options : "");
    cl_int status = clBuildProgram(handle, count, devices, options, notify, data);
    if (stand_in)
        clReleaseKernel(stand_in);
    p = find_object(PROGRAM, handle); /* the callback may have released it */
    if (p)
        note_outcome(p, status);
    if (is_timing)
        log_build(start);
    return status;
}

/* What is compiled is for a link, with options and headers that we do not follow. */
static void note_compilation(program *p)
{
    pthread_mutex_lock(&p->lock);
    set_text(&p->source, NULL);
    pthread_mutex_unlock(&p->lock);
}

static cl_int on_clCompileProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                                  const char *options, cl_uint header_count, const cl_program *headers,
                                  const char **names, void (*notify)(cl_program, void *), void *data)
{
    program *p = find_object(PROGRAM, handle);
    uint64_t start = nanoseconds();
    cl_kernel stand_in = p ? retire_shadows(p) : NULL;
    if (p)
        note_compilation(p);
    cl_int status = clCompileProgram(handle, count, devices, options, header_count, headers, names, notify, data);
    if (stand_in)
        clReleaseKernel(stand_in);
    if (is_timing)
        log_build(start);
    return status;
}

static cl_int on_clGetProgramInfo(cl_program handle, QUERY)
{
    cl_int status = clGetProgramInfo(handle, name, room, answer, length);
    program *p = !status && answer && name == CL_PROGRAM_BINARIES ? find_object(PROGRAM, handle) : NULL;
    size_t sizes[MOST_DEVICES], bytes = 0;
    if (!p || may_have_added_options()
        || clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &bytes))
        return status;
    pthread_mutex_lock(&p->lock);
    for (size_t at = 0; p->source && p->options && at < bytes / sizeof(size_t); at++) {
        field binary = {((void **)answer)[at], sizes[at]};
        field news[] = {text_field("binary"), binary, text_field(p->source), text_field(p->options),
                        text_field(p->folder), text_field(p->built_at)};
        message nothing = binary.bytes && binary.size ? ask_server(news, 6) : (message){0, NULL};
        free_message(&nothing);
    }
    pthread_mutex_unlock(&p->lock);
    return status;
}

void install_programs(dispatch *table)
{
    HOOK(table, clCreateProgramWithSource);
    HOOK(table, clCreateProgramWithBinary);
    HOOK(table, clLinkProgram);
    HOOK(table, clCreateProgramWithIL);
    HOOK(table, clRetainProgram);
    HOOK(table, clReleaseProgram);
    HOOK(table, clBuildProgram);
    HOOK(table, clCompileProgram);
    HOOK(table, clGetProgramInfo);
}
