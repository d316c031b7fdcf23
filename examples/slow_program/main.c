/* Runs a few layers of a network, and prints a checksum: `network [SIZE [LAYERS]]`.
   It knows nothing of cltrans, unless it is built with -DWITH_HEADER. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef WITH_HEADER
#include "kernels.cl.h"
#endif

static void check(cl_int status, const char *step)
{
    if (status) {
        (void)fprintf(stderr, "%s failed: %d\n", step, status);
        exit(1);
    }
}

static cl_device_id first_device(void)
{
    const char *choice = getenv("PLATFORM");
    cl_platform_id platforms[8] = {0};
    cl_device_id device;
    check(clGetPlatformIDs(8, platforms, NULL), "finding a driver");
    check(clGetDeviceIDs(platforms[choice ? strtoul(choice, NULL, 10) % 8 : 0], CL_DEVICE_TYPE_ALL, 1, &device, NULL),
          "finding a device");
    return device;
}

#ifdef WITH_HEADER
typedef cltrans_kernel *kernel;
#define BUILD(context, device, status) kernels_build(context, device, NULL, status)
#define CREATE(program, name) kernels_create_##name(program, NULL)
#define SET_ARG cltrans_set_arg
#define ENQUEUE cltrans_enqueue
#else
typedef cl_kernel kernel;
#define CREATE(program, name) clCreateKernel(program, #name, NULL)
#define SET_ARG clSetKernelArg
#define ENQUEUE clEnqueueNDRangeKernel
static cl_program BUILD(cl_context context, cl_device_id device, cl_int *status)
{
    static char text[1 << 16];
    const char *source = text;
    FILE *file = fopen("kernels.cl", "rb");
    check(!file || !fread(text, 1, sizeof text - 1, file) || fclose(file), "reading kernels.cl");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    *status = clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    return program;
}
#endif

int main(int count, char **words)
{
    cl_int status, n = count > 1 ? (cl_int)strtol(words[1], NULL, 10) : 512;
    long layers = count > 2 ? strtol(words[2], NULL, 10) : 12;
    size_t grid[] = {(size_t)n, (size_t)n}, cells = grid[0] * grid[1], bytes = cells * sizeof(float);
    float *values = malloc(bytes);
    check(!values, "allocating");
    for (size_t at = 0; at < cells; at++)
        values[at] = (float)(at * 7919 % 251) / 500 - 0.25F;

    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem state = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
    cl_mem weights = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
    cl_mem sums = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    cl_program program = BUILD(context, device, &status);
    check(status, "building");

    kernel dense = CREATE(program, dense), activate = CREATE(program, activate);
    check(SET_ARG(dense, 0, sizeof(cl_mem), &state) | SET_ARG(dense, 1, sizeof(cl_mem), &weights)
              | SET_ARG(dense, 2, sizeof(cl_mem), &sums) | SET_ARG(dense, 3, sizeof n, &n)
              | SET_ARG(activate, 0, sizeof(cl_mem), &sums) | SET_ARG(activate, 1, sizeof(cl_mem), &state),
          "setting arguments");
    for (long layer = 0; layer < layers; layer++) {
        check(ENQUEUE(queue, dense, 2, NULL, grid, NULL, 0, NULL, NULL), "dense");
        check(ENQUEUE(queue, activate, 1, NULL, &cells, NULL, 0, NULL, NULL), "activate");
    }
    check(clEnqueueReadBuffer(queue, state, CL_TRUE, 0, bytes, values, 0, NULL, NULL), "reading");

    double sum = 0;
    for (size_t at = 0; at < cells; at++)
        sum += values[at] * (double)(at % 5);
    printf("checksum %.9g\n", sum);
#ifdef WITH_HEADER
    printf("dense ran as %s\n", dense->last.entry);
#endif
    free(values);
    return 0;
}
