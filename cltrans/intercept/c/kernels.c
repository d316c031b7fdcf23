/* Following each kernel's arguments. */
#include "layer.h"

static atomic_uint_fast64_t stamps, releases;
static atomic_bool has_other_setters; /* an extension's, whose calls pass us by */

static kernel *new_kernel(cl_kernel handle, program *p)
{
    cl_uint count = 0;
    size_t length = 0;
    if (!handle || !p || clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL)
        || clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &length))
        return NULL;
    kernel *k = allocated(sizeof *k + count * sizeof(argument) + length);
    if (!k)
        return NULL;
    k->program = p;
    k->count = count;
    k->name = (char *)&k->arguments[count];
    clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, length, k->name, NULL);
    retain_object(PROGRAM, p->object.handle);
    p->kernels++;
    add_object(KERNEL, &k->object, handle);
    return k;
}

static void store(argument *a, size_t size, const void *value)
{
    uint64_t now = releases;
    bool is_alike = a->size == size && !a->bytes == !value;
    bool may_be_new = size == sizeof(cl_mem) && a->releases != now;
    if (a->stamp && is_alike && !may_be_new && (!value || !memcmp(a->bytes, value, size)))
        return;
    if (!is_alike) {
        free(a->bytes);
        a->bytes = value ? allocated(size) : NULL;
    }
    cltrans_copy(a->bytes, value, a->bytes ? size : 0);
    a->size = size;
    a->releases = now;
    a->stamp = value && !a->bytes ? 0 : ++stamps;
}

bool has_all_arguments(const kernel *k)
{
    for (cl_uint at = 0; at < k->count; at++)
        if (!k->arguments[at].stamp)
            return false;
    return !k->has_unseen_settings && !has_other_setters;
}

static cl_kernel on_clCreateKernel(cl_program owner, const char *name, cl_int *status)
{
    cl_kernel handle = clCreateKernel(owner, name, status);
    new_kernel(handle, find_object(PROGRAM, owner));
    return handle;
}

static cl_int on_clCreateKernelsInProgram(cl_program owner, cl_uint room, cl_kernel *handles, cl_uint *count)
{
    cl_uint own = 0;
    count = count ? count : &own;
    cl_int status = clCreateKernelsInProgram(owner, room, handles, count);
    for (cl_uint at = 0; !status && handles && at < *count && at < room; at++)
        new_kernel(handles[at], find_object(PROGRAM, owner));
    return status;
}

static cl_kernel on_clCloneKernel(cl_kernel model_handle, cl_int *status)
{
    cl_kernel handle = clCloneKernel(model_handle, status);
    kernel *model = find_object(KERNEL, model_handle), *k = model ? new_kernel(handle, model->program) : NULL;
    for (cl_uint at = 0; k && at < k->count; at++)
        if (model->arguments[at].stamp)
            store(&k->arguments[at], model->arguments[at].size, model->arguments[at].bytes);
    if (k)
        k->has_unseen_settings = model->has_unseen_settings;
    return handle;
}

static cl_int on_clRetainKernel(cl_kernel handle)
{
    retain_object(KERNEL, handle);
    return clRetainKernel(handle);
}

static cl_int on_clReleaseKernel(cl_kernel handle)
{
    kernel *k = release_object(KERNEL, handle);
    if (k) {
        for (cl_uint at = 0; at < k->count; at++)
            free(k->arguments[at].bytes);
        k->program->kernels--;
        release_program(k->program->object.handle);
        free(k);
    }
    return clReleaseKernel(handle);
}

static cl_int on_clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    cl_int status = clSetKernelArg(handle, index, size, value);
    kernel *k = find_object(KERNEL, handle);
    if (k && index < k->count && status)
        k->arguments[index].stamp = 0; /* only the driver knows what it holds now */
    else if (k && index < k->count)
        store(&k->arguments[index], size, value);
    return status;
}

static cl_int on_clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void *pointer)
{
    kernel *k = find_object(KERNEL, handle);
    if (k && index < k->count)
        k->arguments[index].stamp = 0;
    return clSetKernelArgSVMPointer(handle, index, pointer);
}

static cl_int on_clSetKernelExecInfo(cl_kernel handle, cl_uint name, size_t size, const void *value)
{
    kernel *k = find_object(KERNEL, handle);
    if (k)
        k->has_unseen_settings = true;
    return clSetKernelExecInfo(handle, name, size, value);
}

static void *noted(void *extension, const char *name)
{
    if (extension && name && !strncmp(name, "clSetKernel", strlen("clSetKernel")))
        has_other_setters = true;
    return extension;
}

static void *on_clGetExtensionFunctionAddress(const char *name)
{
    return noted(clGetExtensionFunctionAddress(name), name);
}

static void *on_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return noted(clGetExtensionFunctionAddressForPlatform(platform, name), name);
}

static cl_int on_clReleaseMemObject(cl_mem memory)
{
    releases++;
    return clReleaseMemObject(memory);
}

static cl_int on_clReleaseSampler(cl_sampler sampler)
{
    releases++;
    return clReleaseSampler(sampler);
}

void install_kernels(dispatch *table)
{
    HOOK(table, clCreateKernel);
    HOOK(table, clCreateKernelsInProgram);
    HOOK(table, clCloneKernel);
    HOOK(table, clRetainKernel);
    HOOK(table, clReleaseKernel);
    HOOK(table, clSetKernelArg);
    HOOK(table, clSetKernelArgSVMPointer);
    HOOK(table, clSetKernelExecInfo);
    HOOK(table, clGetExtensionFunctionAddress);
    HOOK(table, clGetExtensionFunctionAddressForPlatform);
    HOOK(table, clReleaseMemObject);
    HOOK(table, clReleaseSampler);
}
