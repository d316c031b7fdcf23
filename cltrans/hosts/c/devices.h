/* ---- Choosing among a header's sources, by the device. ---- */

/* The devices that a source is for. A zero or an empty name stands for any. */
typedef struct {
    cl_ulong type;
    cl_uint vendor;
    const char *name; /* "device", or "device (platform)" */
    const char *const *source;
} cltrans_audience;

/* What follows `words` in `text`, or null. Drivers pad names with spaces, which do not count. */
static inline const char *cltrans_after(const char *text, const char *words)
{
    for (; text; text++, words++) {
        text += strspn(text, " ");
        words += strspn(words, " ");
        if (!*words || *text != *words)
            return *words ? NULL : text;
    }
    return NULL;
}

/* 0 if it is not for this device. The more of the device it names, the better. */
static inline int cltrans_fit(const cltrans_audience *audience, cl_device_id id)
{
    char name[256] = "";
    cl_ulong type = 0;
    cl_uint vendor = 0;
    cltrans_device device;
    const char *rest;
    cltrans_ask_device(id, &device);
    clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(id, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name, name, NULL);
    if ((audience->type & ~type) || (audience->vendor && audience->vendor != vendor))
        return 0;
    if (!*audience->name)
        return audience->vendor ? 2 : 1;
    rest = cltrans_after(audience->name, name);
    if (rest && !*rest)
        return 3;
    rest = cltrans_after(cltrans_after(cltrans_after(rest, "("), device.platform), ")");
    return rest && !*rest ? 4 : 0;
}

/* The source that best suits the device, or all of the context's. Null if none does. */
static inline const char *const *cltrans_source_for(cl_context context, cl_device_id device,
                                                    const cltrans_audience *audiences)
{
    cl_device_id devices[64];
    size_t at, bytes = sizeof(cl_device_id);
    const char *const *best = NULL;
    int best_fit = 0;
    devices[0] = device;
    if (!device && clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &bytes))
        return NULL;
    for (; audiences->source; audiences++) {
        int fit = 4;
        for (at = 0; at < bytes / sizeof(cl_device_id); at++)
            fit = (int)cltrans_min(fit, cltrans_fit(audiences, devices[at]));
        best = fit > best_fit ? audiences->source : best;
        best_fit = fit > best_fit ? fit : best_fit;
    }
    return best;
}

/* Each source but the first has an empty kernel that tells it apart, also as a cached binary. */
static inline int cltrans_has_kernel(cl_program program, const char *name)
{
    cl_kernel found = clCreateKernel(program, name, NULL);
    return found && !clReleaseKernel(found);
}
