/* Launches three transformed kernels through the header, and checks them against the originals. */
#include "kernels.cl.h"
#include "sizes.h"

#include <stdio.h>

enum { SIDE = 64, COUNT = SIDE * SIDE, WINDOW = 40 };

static cl_command_queue queue;
static cl_mem x, y;
static float input[COUNT], expected[COUNT], actual[COUNT];

static void check(cl_int status)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", status);
        exit(1);
    }
}

/* Reads the result and puts the input back. */
static void take(float *result)
{
    check(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof input, result, 0, NULL, NULL));
    check(clEnqueueWriteBuffer(queue, y, CL_TRUE, 0, sizeof input, input, 0, NULL, NULL));
}

/* The original is still there under its name, for a host that knows nothing of plans. */
static cl_kernel original(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status);
    check(clSetKernelArg(kernel, 0, sizeof x, &x));
    check(clSetKernelArg(kernel, 1, sizeof y, &y));
    return kernel;
}

static int differs(cltrans_kernel *fast, cl_kernel plain, cl_uint rank, const size_t *size,
                   const size_t *group)
{
    int is_different;
    take(actual);
    check(clEnqueueNDRangeKernel(queue, plain, rank, NULL, size, group, 0, NULL, NULL));
    take(expected);
    is_different = memcmp(expected, actual, sizeof actual) != 0;
    printf("%s %s, with %s\n", fast->last.entry, is_different ? "DIFFERS" : "matches",
           fast->last.scratch_bytes ? "scratch" : "no scratch");
    cltrans_release_kernel(fast);
    clReleaseKernel(plain);
    return is_different;
}

int main(void)
{
    const size_t items = COUNT - WINDOW - 1, square[] = {SIDE, SIDE}, tile[] = {TILE, TILE};
    const cl_int count = COUNT - 50, window = WINDOW, side = SIDE;
    const cl_float a = 2.5f;
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_program program;
    cltrans_kernel *fast;
    cl_kernel plain;
    cl_int status;
    int i, failures = 0;

    for (i = 0; i < COUNT; i++)
        input[i] = (float)(i * 37 % 101);
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof input, input, &status);
    check(status);
    y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof input, input, &status);
    check(status);
    program = kernels_build(context, device, NULL, &status);
    check(status);

    fast = kernels_create_saxpy(program, NULL);
    check(kernels_launch_saxpy(queue, fast, 1, NULL, &items, NULL, x, y, a, count, 0, NULL, NULL));
    plain = original(program, "saxpy");
    check(clSetKernelArg(plain, 2, sizeof a, &a));
    check(clSetKernelArg(plain, 3, sizeof count, &count));
    failures += differs(fast, plain, 1, &items, NULL);

    fast = kernels_create_low_sum(program, NULL);
    check(kernels_launch_low_sum(queue, fast, 1, NULL, &items, NULL, x, y, window, 0, NULL, NULL));
    plain = original(program, "low_sum");
    check(clSetKernelArg(plain, 2, sizeof window, &window));
    failures += differs(fast, plain, 1, &items, NULL);

    fast = kernels_create_transpose(program, NULL);
    check(kernels_launch_transpose(queue, fast, 2, NULL, square, tile, x, y, side,
                                   TILE * TILE * sizeof(float), 0, NULL, NULL));
    plain = original(program, "transpose");
    check(clSetKernelArg(plain, 2, sizeof side, &side));
    check(clSetKernelArg(plain, 3, TILE * TILE * sizeof(float), NULL));
    failures += differs(fast, plain, 2, square, tile);

    clReleaseProgram(program);
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return failures;
}
