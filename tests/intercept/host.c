/* A host that knows nothing of cltrans. `host SCENE...` prints a checksum for each scene. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { COUNT = 4096, THREADS = 4, ROUNDS = 50 };

static const char *source = "__kernel void add(__global int *sums, __global const int *terms, int by)\n"
                            "{ size_t i = get_global_id(0); sums[i] += terms[i] * by + STEP; }\n";
static cl_device_id device;

typedef struct {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
} world;

static void check(cl_int status)
{
    if (status) {
        printf("OpenCL error %d\n", status);
        exit(1); /* NOLINT(concurrency-mt-unsafe) */
    }
}

static world new_world(cl_command_queue_properties properties)
{
    world w = {clCreateContext(NULL, 1, &device, NULL, NULL, NULL), NULL, NULL};
    w.queue = clCreateCommandQueue(w.context, device, properties, NULL);
    w.program = clCreateProgramWithSource(w.context, 1, &source, NULL, NULL);
    check(clBuildProgram(w.program, 0, NULL, "-DSTEP=3", NULL, NULL));
    return w;
}

static void free_world(world w)
{
    check(clReleaseProgram(w.program) | clReleaseCommandQueue(w.queue) | clReleaseContext(w.context));
}

static cl_mem ramp(world w, cl_mem_flags flags)
{
    int values[COUNT];
    for (int at = 0; at < COUNT; at++)
        values[at] = at % 97;
    return clCreateBuffer(w.context, flags | CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
}

static cl_kernel adder(world w, cl_mem sums, cl_mem terms, int by)
{
    cl_kernel k = clCreateKernel(w.program, "add", NULL);
    check(clSetKernelArg(k, 0, sizeof(cl_mem), &sums) | clSetKernelArg(k, 1, sizeof(cl_mem), &terms));
    check(clSetKernelArg(k, 2, sizeof by, &by));
    return k;
}

static void launch(world w, cl_kernel k, size_t size)
{
    check(clEnqueueNDRangeKernel(w.queue, k, 1, NULL, &size, NULL, 0, NULL, NULL));
}

/* Releases the buffer. */
static unsigned checksum(world w, cl_mem buffer)
{
    unsigned values[COUNT], sum = 0;
    check(clFinish(w.queue));
    check(clEnqueueReadBuffer(w.queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (int at = 0; at < COUNT; at++)
        sum = sum * 31 + values[at];
    check(clReleaseMemObject(buffer));
    return sum;
}

static unsigned plain(world w)
{
    cl_mem sums = ramp(w, 0), terms = ramp(w, CL_MEM_HOST_NO_ACCESS);
    cl_kernel k = adder(w, sums, terms, 2);
    for (int by = 0; by < ROUNDS; by++) {
        check(clSetKernelArg(k, 2, sizeof by, &by));
        launch(w, k, COUNT - by % 2);
    }
    check(clReleaseKernel(k) | clReleaseMemObject(terms));
    return checksum(w, sums);
}

typedef struct {
    world world;
    unsigned sum;
} task;

static void *on_own_queue(void *given)
{
    task *t = given;
    t->world.queue = clCreateCommandQueue(t->world.context, device, 0, NULL);
    t->sum = plain(t->world);
    check(clReleaseCommandQueue(t->world.queue));
    return NULL;
}

static unsigned threads(world w)
{
    pthread_t running[THREADS];
    task tasks[THREADS];
    unsigned sum = plain(w); /* PoCL's compiler is not for several threads at once */
    for (int at = 0; at < THREADS; at++) {
        tasks[at].world = w;
        check(pthread_create(&running[at], NULL, on_own_queue, &tasks[at]));
    }
    for (int at = 0; at < THREADS; at++) {
        check(pthread_join(running[at], NULL));
        sum += tasks[at].sum;
    }
    return sum;
}

static unsigned contexts(world w)
{
    world other = new_world(0);
    unsigned sum = plain(w) + plain(other);
    free_world(other);
    return sum + plain(w);
}

static unsigned clones(world w)
{
    cl_mem sums = ramp(w, 0), terms = ramp(w, 0);
    cl_kernel first = adder(w, sums, terms, 2), second = clCloneKernel(first, NULL);
    int by = 7;
    check(clSetKernelArg(first, 2, sizeof by, &by));
    launch(w, second, COUNT);
    launch(w, first, COUNT / 2);
    check(clReleaseKernel(first));
    launch(w, second, COUNT / 4);
    check(clReleaseKernel(second) | clReleaseMemObject(terms));
    return checksum(w, sums);
}

static unsigned parts(world w)
{
    cl_mem whole = ramp(w, 0), halves[2];
    for (size_t at = 0; at < 2; at++) {
        cl_buffer_region region = {at * COUNT / 2 * sizeof(int), COUNT / 2 * sizeof(int)};
        halves[at] = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    }
    cl_kernel apart = adder(w, halves[0], halves[1], 5), same = adder(w, whole, whole, 3);
    launch(w, apart, COUNT / 2);
    launch(w, same, COUNT);
    check(clReleaseKernel(apart) | clReleaseKernel(same) | clReleaseMemObject(halves[0]) | clReleaseMemObject(halves[1]));
    return checksum(w, whole);
}

/* Launches out of order, which wait for an event that is set only after all are enqueued. */
static unsigned events(world given)
{
    world w = {given.context, clCreateCommandQueue(given.context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL), given.program};
    cl_mem sums = ramp(w, 0);
    cl_kernel k = adder(w, sums, sums, 1);
    cl_event gate = clCreateUserEvent(w.context, NULL), chain[4];
    for (size_t at = 0, size = COUNT; at < 4; at++, size /= 2)
        check(clEnqueueNDRangeKernel(w.queue, k, 1, NULL, &size, NULL, 1, at ? &chain[at - 1] : &gate, &chain[at]));
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    check(clWaitForEvents(1, &chain[3]));
    for (size_t at = 0; at < 4; at++)
        check(clReleaseEvent(chain[at]));
    unsigned sum = checksum(w, sums);
    check(clReleaseEvent(gate) | clReleaseKernel(k) | clReleaseCommandQueue(w.queue));
    return sum;
}

/* Through the file `binary`, which the first run writes. */
static unsigned cached(world w)
{
    static unsigned char binary[1 << 22];
    unsigned char *start = binary;
    FILE *file = fopen("binary", "rb");
    size_t size = file ? fread(binary, 1, sizeof binary, file) : 0;
    if (!file) {
        check(clGetProgramInfo(w.program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        check(size > sizeof binary || clGetProgramInfo(w.program, CL_PROGRAM_BINARIES, sizeof start, &start, NULL));
        file = fopen("binary", "wb");
        check(!file || fwrite(binary, 1, size, file) != size);
    }
    check(fclose(file));
    w.program = clCreateProgramWithBinary(w.context, 1, &device, &size, (const unsigned char **)&start, NULL, NULL);
    check(clBuildProgram(w.program, 0, NULL, NULL, NULL, NULL));
    unsigned sum = plain(w);
    check(clReleaseProgram(w.program));
    return sum;
}

/* The driver refuses a second build, which has data for a callback but none, and keeps the first. */
static unsigned refused(world w)
{
    const char *text = "kernel void add(global int *a, global int *b, int n) { a[get_global_id(0)] += STEP; }";
    w.program = clCreateProgramWithSource(w.context, 1, &text, NULL, NULL);
    check(clBuildProgram(w.program, 0, NULL, "-DSTEP=1", NULL, NULL));
    check(!clBuildProgram(w.program, 0, NULL, "-DSTEP=2", NULL, &w));
    unsigned sum = plain(w);
    check(clReleaseProgram(w.program));
    return sum;
}

/* Builds again after it has released its kernel: while that is queued, and once it has run. */
static unsigned rebuilt(world w)
{
    size_t size = COUNT;
    cl_event gate = clCreateUserEvent(w.context, NULL);
    w.program = clCreateProgramWithSource(w.context, 1, &source, NULL, NULL);
    check(clBuildProgram(w.program, 0, NULL, "-DSTEP=1", NULL, NULL));
    cl_mem sums = ramp(w, 0);
    cl_kernel k = adder(w, sums, sums, 1);
    check(clEnqueueNDRangeKernel(w.queue, k, 1, NULL, &size, NULL, 1, &gate, NULL) | clReleaseKernel(k));
    printf("%d ", clBuildProgram(w.program, 0, NULL, "-DSTEP=2", NULL, NULL));
    printf("%d ", clCompileProgram(w.program, 0, NULL, "-DSTEP=4", 0, NULL, NULL, NULL, NULL));
    check(clSetUserEventStatus(gate, CL_COMPLETE) | clReleaseEvent(gate));
    unsigned sum = checksum(w, sums);
    sum = sum * 7 + plain(w);
    printf("%d ", clBuildProgram(w.program, 0, NULL, "-DSTEP=5", NULL, NULL));
    sum = sum * 7 + plain(w);
    check(clReleaseProgram(w.program));
    return sum;
}

/* What the program can learn of its objects, and its errors. */
static unsigned questions(world w)
{
    char text[1000];
    size_t size = COUNT, group = 7;
    cl_uint count;
    cl_ulong number;
    cl_event event;
    cl_mem sums = ramp(w, 0);
    cl_kernel k = adder(w, sums, sums, 1), unset = clCreateKernel(w.program, "add", NULL);
    check(clEnqueueNDRangeKernel(w.queue, k, 1, NULL, &size, NULL, 0, NULL, &event));
    check(clWaitForEvents(1, &event));
    printf("%d ", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof number, &number, NULL));
    check(clGetCommandQueueInfo(w.queue, CL_QUEUE_PROPERTIES, sizeof number, &number, NULL));
    check(clGetProgramInfo(w.program, CL_PROGRAM_KERNEL_NAMES, sizeof text, text, NULL));
    check(clGetKernelInfo(k, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    printf("%s %u %u ", text, count, (unsigned)number);
    check(clGetProgramInfo(w.program, CL_PROGRAM_SOURCE, sizeof text, text, NULL));
    printf("%d %d ", strcmp(text, source), clSetKernelArg(k, 3, sizeof count, &count));
    printf("%d ", clEnqueueNDRangeKernel(w.queue, k, 1, NULL, &size, &group, 0, NULL, NULL));
    printf("%d ", clEnqueueNDRangeKernel(w.queue, unset, 1, NULL, &size, NULL, 0, NULL, NULL));
    printf("%d ", clEnqueueNDRangeKernel(w.queue, k, 4, NULL, &size, NULL, 0, NULL, NULL));
    check(clReleaseKernel(k) | clReleaseKernel(unset) | clReleaseEvent(event));
    return checksum(w, sums);
}

/* For benchmarks: the least time that a launch takes the host, and the growth of its memory. */
static unsigned million(world w)
{
    enum { BATCHES = 1000, BATCH = 1000 };
    cl_mem sums = ramp(w, 0), terms = ramp(w, 0);
    cl_kernel k = adder(w, sums, terms, 2);
    struct rusage early = {0}, late;
    double least = 1e9;
    for (int batch = 0; batch < BATCHES; batch++) {
        struct timespec from, to;
        size_t size = 64;
        cl_event gate = clCreateUserEvent(w.context, NULL); /* so that the device's threads rest */
        check(clEnqueueMarkerWithWaitList(w.queue, 1, &gate, NULL));
        clock_gettime(CLOCK_MONOTONIC, &from);
        for (int by = 0; by < BATCH; by++) {
            check(clSetKernelArg(k, 2, sizeof by, &by));
            launch(w, k, size);
        }
        clock_gettime(CLOCK_MONOTONIC, &to);
        double each = ((double)(to.tv_sec - from.tv_sec) * 1e6 + (double)(to.tv_nsec - from.tv_nsec) / 1e3) / BATCH;
        least = each < least ? each : least;
        check(clSetUserEventStatus(gate, CL_COMPLETE));
        check(clFinish(w.queue) | clReleaseEvent(gate));
        getrusage(RUSAGE_SELF, batch == BATCHES / 20 ? &early : &late);
    }
    printf("%.2f us a launch, %ld KiB more ", least, late.ru_maxrss - early.ru_maxrss);
    check(clReleaseKernel(k) | clReleaseMemObject(terms));
    return checksum(w, sums);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        unsigned (*play)(world);
    } scenes[] = {{"plain", plain}, {"threads", threads}, {"contexts", contexts}, {"clones", clones},
                  {"parts", parts}, {"events", events}, {"cached", cached}, {"questions", questions},
                  {"refused", refused}, {"rebuilt", rebuilt}, {"million", million}};
    cl_platform_id platforms[8];
    const char *choice = getenv("PYOPENCL_CTX"); /* NOLINT(concurrency-mt-unsafe) */
    check(clGetPlatformIDs(8, platforms, NULL));
    check(clGetDeviceIDs(platforms[choice ? strtol(choice, NULL, 10) : 0], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    world w = new_world(0);
    for (int at = 1; at < count; at++)
        for (size_t which = 0; which < sizeof scenes / sizeof *scenes; which++)
            if (!strcmp(words[at], scenes[which].name))
                printf("%s %u\n", words[at], scenes[which].play(w));
    free_world(w);
    return 0;
}
