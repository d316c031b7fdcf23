/* ---- Building the embedded source. ---- */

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
        cltrans_copy(joined, options, length);
        joined[length] = ' ';
        cltrans_copy(joined + length + 1, more, rest);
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
