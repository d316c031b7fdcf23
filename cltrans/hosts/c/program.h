/* ---- Building the embedded source. ---- */

#define CLTRANS_BUILD_ATTEMPTS 8

/* Processes that compile one new source at once can fail each other's builds in PoCL's cache. The
   log of such a build reports no error from the compiler or the linker. */
static inline int cltrans_lost_cache_race(cl_program program)
{
    cl_device_id devices[64];
    size_t at, bytes = 0, length;
    int is_lost = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &bytes))
        return 0;
    for (at = 0; at < bytes / sizeof(cl_device_id) && !is_lost; at++) {
        char *log = NULL;
        if (!clGetProgramBuildInfo(program, devices[at], CL_PROGRAM_BUILD_LOG, 0, NULL, &length))
            log = (char *)calloc(length + 1, 1);
        if (log && !clGetProgramBuildInfo(program, devices[at], CL_PROGRAM_BUILD_LOG, length, log, NULL))
            is_lost = strstr(log, "failed to build the program") && !strstr(log, "error:")
                && !strstr(log, "Error(s)");
        free(log);
    }
    return is_lost;
}

/* Whether a driver may add options of its own to a build, and so change what the source means. */
static inline int cltrans_has_added_options(void)
{
    static const char *const names[] = {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
                                        "AMD_OCL_BUILD_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS"};
    size_t at;
    for (at = 0; at < sizeof names / sizeof *names; at++) {
        const char *value = getenv(names[at]);
        if (value && *value)
            return 1;
    }
    return 0;
}

/* A program that failed to build is returned too, for its log. */
static inline cl_program cltrans_build(cl_context context, cl_device_id device,
                                       const char *const *lines, const char *options,
                                       const char *more, cl_int *status)
{
    cl_uint count = 0, attempts;
    cl_program program = NULL;
    size_t length = strlen(options), rest = more ? strlen(more) : 0;
    char *joined = (char *)calloc(length + rest + 2, 1);
    *status = CL_OUT_OF_HOST_MEMORY;
    while (lines[count])
        count++;
    if (joined) {
        cltrans_copy(joined, options, length);
        joined[length] = ' ';
        cltrans_copy(joined + length + 1, more, rest);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): a plain cast would warn under -Wcast-qual */
        program = clCreateProgramWithSource(context, count, (const char **)(uintptr_t)lines, NULL, status);
    }
    for (attempts = 0; program && attempts < CLTRANS_BUILD_ATTEMPTS; attempts++) {
        *status = clBuildProgram(program, device ? 1 : 0, device ? &device : NULL, joined, NULL, NULL);
        if (*status != CL_BUILD_PROGRAM_FAILURE || !cltrans_lost_cache_race(program))
            break;
    }
    free(joined);
    return program;
}

/* Where the driver rejects the new source, as for other macros, the original is built. */
static inline cl_program cltrans_build_either(cl_context context, cl_device_id device,
                                              const char *const *source, const char *const *original,
                                              const char *options, const char *more, cl_int *error)
{
    cl_int status;
    const char *const *first = original && cltrans_has_added_options() ? original : source;
    cl_program program = cltrans_build(context, device, first, options, more, &status);
    if (status == CL_BUILD_PROGRAM_FAILURE && original && first != original) {
        clReleaseProgram(program);
        program = cltrans_build(context, device, original, options, more, &status);
    }
    if (error)
        *error = status;
    return program;
}
