/* ---- What the driver says of a device, a kernel and a buffer. ---- */

typedef struct {
    cl_device_id id;
    cl_ulong local_memory, buffer_limit;
    size_t group_limit, side_limits[16];
    cl_uint address_bits, alignment_bits;
    char platform[256]; /* its name */
} cltrans_device;

typedef struct {
    cl_kernel kernel; /* NULL where the program lacks it */
    size_t required_group[3], group_limit;
    cl_ulong local_memory;
    uint64_t set_at; /* it has the arguments that had changed by then */
} cltrans_entry;

static inline cl_int cltrans_ask_device(cl_device_id id, cltrans_device *d)
{
    cl_platform_id platform = NULL;
    d->platform[0] = 0;
    if (!clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL))
        clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof d->platform, d->platform, NULL);
    clGetDeviceInfo(id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof(cl_ulong), &d->local_memory, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(cl_ulong), &d->buffer_limit, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof(size_t), &d->group_limit, NULL);
    clGetDeviceInfo(id, CL_DEVICE_ADDRESS_BITS, sizeof(cl_uint), &d->address_bits, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof(cl_uint), &d->alignment_bits, NULL);
    d->id = id;
    return clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof d->side_limits, d->side_limits, NULL);
}

/* A new kernel object is asked, since a kernel's local memory includes its arguments'. */
static inline cl_int cltrans_ask_entry(cl_program program, const char *name,
                                       const cltrans_device *device, cltrans_entry *e)
{
    cl_int status;
    int at;
    cl_kernel unused = clCreateKernel(program, name, &status);
    if (status)
        return status;
    clGetKernelWorkGroupInfo(unused, device->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                             sizeof e->required_group, e->required_group, NULL);
    clGetKernelWorkGroupInfo(unused, device->id, CL_KERNEL_LOCAL_MEM_SIZE,
                             sizeof e->local_memory, &e->local_memory, NULL);
    status = clGetKernelWorkGroupInfo(unused, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                      sizeof e->group_limit, &e->group_limit, NULL);
    for (at = 0; at < 2; at++)
        if (device->side_limits[at] < e->group_limit)
            e->group_limit = device->side_limits[at];
    clReleaseKernel(unused);
    return status;
}

/* The memory that a kernel can reach through a buffer, an image or a null. */
static inline cltrans_region cltrans_ask_region(cl_mem memory)
{
    cltrans_region region = {0, 0, 0, CLTRANS_LARGEST_ALIGNMENT};
    cl_mem_object_type type = 0;
    cl_mem_flags flags = 0;
    cl_mem parent = NULL;
    size_t size = 0, offset = 0;
    void *host = NULL;
    if (!memory)
        return region;
    if (clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL)
        || clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL)
        || clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL))
        return cltrans_unknown_region();
    region.size = (int64_t)size;
    if (!parent && !(flags & CL_MEM_USE_HOST_PTR)) {
        region.memory = (uintptr_t)memory;
        return region;
    }
    if (clGetMemObjectInfo(memory, CL_MEM_TYPE, sizeof type, &type, NULL))
        return cltrans_unknown_region();
    if (type != CL_MEM_OBJECT_BUFFER) /* an image may have gaps between its rows */
        return parent ? cltrans_ask_region(parent) : cltrans_unknown_region();
    if (parent ? clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof offset, &offset, NULL)
               : clGetMemObjectInfo(memory, CL_MEM_HOST_PTR, sizeof host, &host, NULL))
        return cltrans_unknown_region();
    if (parent)
        region = cltrans_ask_region(parent);
    else
        offset = (size_t)(uintptr_t)host;
    region.start += offset;
    region.size = region.size < 0 ? region.size : (int64_t)size;
    region.alignment = cltrans_gcd(region.alignment, (int64_t)(offset % CLTRANS_LARGEST_ALIGNMENT));
    return region;
}

/* Whether the device takes this grid for this entry. */
static inline int cltrans_is_valid(const cltrans_grid *grid, const cltrans_device *device,
                                   const cltrans_entry *entry)
{
    uint64_t items = 1;
    int at;
    if (entry->required_group[0] && !grid->has_group)
        return 0;
    for (at = 0; at < 3; at++) {
        uint64_t side = (uint64_t)grid->group[at];
        uint64_t end = (uint64_t)grid->size[at] + (uint64_t)grid->offset[at];
        if (grid->size[at] < 1 || grid->offset[at] < 0
            || (device->address_bits < 64 && end >> device->address_bits))
            return 0;
        if (grid->group[at] < 1 || grid->size[at] % grid->group[at] || side > device->side_limits[at]
            || (entry->required_group[0] && side != entry->required_group[at]))
            return 0;
        items *= side;
    }
    /* Not the entry's own limit: NVIDIA says 256 for kernels that run in groups of 1024. */
    return items <= device->group_limit;
}
