/* What the layer needs of OpenCL, so that it builds where no OpenCL headers are installed.
   Each function is a pointer to the next layer's, or to the driver's. */
#ifndef CLTRANS_CL_H
#define CLTRANS_CL_H

#include <stddef.h>
#include <stdint.h>

typedef int32_t cl_int;
typedef uint32_t cl_uint, cl_bool, cl_mem_object_type;
typedef uint64_t cl_ulong, cl_mem_flags, cl_command_queue_properties;
typedef void *cl_platform_id, *cl_device_id, *cl_context, *cl_command_queue, *cl_mem, *cl_program,
    *cl_kernel, *cl_event, *cl_sampler;

enum {
    CL_SUCCESS = 0, CL_TRUE = 1, CL_COMPLETE = 0, CL_QUEUED = 3,
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4, CL_OUT_OF_RESOURCES = -5, CL_OUT_OF_HOST_MEMORY = -6,
    CL_PROFILING_INFO_NOT_AVAILABLE = -7, CL_BUILD_PROGRAM_FAILURE = -11,
    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST = -14, CL_INVALID_VALUE = -30,
    CL_INVALID_KERNEL = -48, CL_INVALID_ARG_INDEX = -49, CL_INVALID_ARG_VALUE = -50,
    CL_INVALID_ARG_SIZE = -51, CL_INVALID_WORK_GROUP_SIZE = -54, CL_INVALID_WORK_ITEM_SIZE = -55,
    CL_INVALID_GLOBAL_OFFSET = -56, CL_INVALID_OPERATION = -59, CL_INVALID_GLOBAL_WORK_SIZE = -63,

    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1, CL_QUEUE_PROFILING_ENABLE = 2,
    CL_QUEUE_ON_DEVICE = 4, CL_MEM_READ_WRITE = 1, CL_MEM_USE_HOST_PTR = 8,
    CL_MEM_COPY_HOST_PTR = 32, CL_MEM_OBJECT_BUFFER = 0x10F0,

    CL_DEVICE_TYPE = 0x1000, CL_DEVICE_VENDOR_ID = 0x1001, CL_CONTEXT_DEVICES = 0x1081,
    CL_CONTEXT_PLATFORM = 0x1084,
    CL_PLATFORM_NAME = 0x0902, CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005, CL_DEVICE_ADDRESS_BITS = 0x100D,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010, CL_DEVICE_MEM_BASE_ADDR_ALIGN = 0x1019,
    CL_DEVICE_LOCAL_MEM_SIZE = 0x1023, CL_DEVICE_NAME = 0x102B, CL_DRIVER_VERSION = 0x102D,
    CL_DEVICE_PLATFORM = 0x1031, CL_QUEUE_CONTEXT = 0x1090, CL_QUEUE_DEVICE = 0x1091,
    CL_QUEUE_PROPERTIES = 0x1093, CL_QUEUE_PROPERTIES_ARRAY = 0x1098, CL_MEM_TYPE = 0x1100,
    CL_MEM_FLAGS = 0x1101, CL_MEM_SIZE = 0x1102, CL_MEM_HOST_PTR = 0x1103,
    CL_MEM_ASSOCIATED_MEMOBJECT = 0x1107, CL_MEM_OFFSET = 0x1108, CL_IMAGE_FORMAT = 0x1110,
    CL_IMAGE_ELEMENT_SIZE = 0x1111, CL_IMAGE_WIDTH = 0x1114, CL_IMAGE_HEIGHT = 0x1115,
    CL_IMAGE_DEPTH = 0x1116, CL_IMAGE_ARRAY_SIZE = 0x1117, CL_SAMPLER_NORMALIZED_COORDS = 0x1152,
    CL_SAMPLER_ADDRESSING_MODE = 0x1153, CL_SAMPLER_FILTER_MODE = 0x1154,
    CL_PROGRAM_DEVICES = 0x1163, CL_PROGRAM_BINARY_SIZES = 0x1165, CL_PROGRAM_BINARIES = 0x1166,
    CL_PROGRAM_BUILD_LOG = 0x1183, CL_KERNEL_FUNCTION_NAME = 0x1190, CL_KERNEL_NUM_ARGS = 0x1191,
    CL_KERNEL_CONTEXT = 0x1193, CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11B1, CL_KERNEL_LOCAL_MEM_SIZE = 0x11B2,
    CL_EVENT_COMMAND_QUEUE = 0x11D0, CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    CL_PROFILING_COMMAND_QUEUED = 0x1280, CL_PROFILING_COMMAND_START = 0x1282,
    CL_PROFILING_COMMAND_END = 0x1283, CL_LAYER_API_VERSION = 0x4240, CL_LAYER_API_VERSION_100 = 100
};

#define QUERY cl_uint name, size_t room, void *answer, size_t *length
#define EVENTS cl_uint wait_count, const cl_event *waits, cl_event *event
#define RECTANGLES const size_t *from, const size_t *to, const size_t *region, size_t from_row, \
    size_t from_slice, size_t to_row, size_t to_slice

/* Each with its place in the loader's table. */
#define OPENCL_FUNCTIONS(X) \
    X(0, cl_int, clGetPlatformIDs, cl_uint, cl_platform_id *, cl_uint *) \
    X(1, cl_int, clGetPlatformInfo, cl_platform_id, QUERY) \
    X(2, cl_int, clGetDeviceIDs, cl_platform_id, cl_ulong, cl_uint, cl_device_id *, cl_uint *) \
    X(3, cl_int, clGetDeviceInfo, cl_device_id, QUERY) \
    X(5, cl_context, clCreateContextFromType, const intptr_t *, cl_ulong, void (*)(void), void *, cl_int *) \
    X(8, cl_int, clGetContextInfo, cl_context, QUERY) \
    X(9, cl_command_queue, clCreateCommandQueue, cl_context, cl_device_id, cl_ulong, cl_int *) \
    X(10, cl_int, clRetainCommandQueue, cl_command_queue) \
    X(11, cl_int, clReleaseCommandQueue, cl_command_queue) \
    X(12, cl_int, clGetCommandQueueInfo, cl_command_queue, QUERY) \
    X(14, cl_mem, clCreateBuffer, cl_context, cl_mem_flags, size_t, void *, cl_int *) \
    X(18, cl_int, clReleaseMemObject, cl_mem) \
    X(20, cl_int, clGetMemObjectInfo, cl_mem, QUERY) \
    X(21, cl_int, clGetImageInfo, cl_mem, QUERY) \
    X(24, cl_int, clReleaseSampler, cl_sampler) \
    X(25, cl_int, clGetSamplerInfo, cl_sampler, QUERY) \
    X(26, cl_program, clCreateProgramWithSource, cl_context, cl_uint, const char **, const size_t *, cl_int *) \
    X(27, cl_program, clCreateProgramWithBinary, cl_context, cl_uint, const cl_device_id *, const size_t *, \
      const unsigned char **, cl_int *, cl_int *) \
    X(28, cl_int, clRetainProgram, cl_program) \
    X(29, cl_int, clReleaseProgram, cl_program) \
    X(30, cl_int, clBuildProgram, cl_program, cl_uint, const cl_device_id *, const char *, \
      void (*)(cl_program, void *), void *) \
    X(32, cl_int, clGetProgramInfo, cl_program, QUERY) \
    X(33, cl_int, clGetProgramBuildInfo, cl_program, cl_device_id, QUERY) \
    X(34, cl_kernel, clCreateKernel, cl_program, const char *, cl_int *) \
    X(35, cl_int, clCreateKernelsInProgram, cl_program, cl_uint, cl_kernel *, cl_uint *) \
    X(36, cl_int, clRetainKernel, cl_kernel) \
    X(37, cl_int, clReleaseKernel, cl_kernel) \
    X(38, cl_int, clSetKernelArg, cl_kernel, cl_uint, size_t, const void *) \
    X(39, cl_int, clGetKernelInfo, cl_kernel, QUERY) \
    X(40, cl_int, clGetKernelWorkGroupInfo, cl_kernel, cl_device_id, QUERY) \
    X(41, cl_int, clWaitForEvents, cl_uint, const cl_event *) \
    X(42, cl_int, clGetEventInfo, cl_event, QUERY) \
    X(43, cl_int, clRetainEvent, cl_event) \
    X(44, cl_int, clReleaseEvent, cl_event) \
    X(45, cl_int, clGetEventProfilingInfo, cl_event, QUERY) \
    X(46, cl_int, clFlush, cl_command_queue) \
    X(47, cl_int, clFinish, cl_command_queue) \
    X(48, cl_int, clEnqueueReadBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, void *, EVENTS) \
    X(49, cl_int, clEnqueueWriteBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, void *, EVENTS) \
    X(50, cl_int, clEnqueueCopyBuffer, cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, EVENTS) \
    X(51, cl_int, clEnqueueReadImage, cl_command_queue, cl_mem, cl_bool, const size_t *, const size_t *, \
      size_t, size_t, void *, EVENTS) \
    X(52, cl_int, clEnqueueWriteImage, cl_command_queue, cl_mem, cl_bool, const size_t *, const size_t *, \
      size_t, size_t, void *, EVENTS) \
    X(53, cl_int, clEnqueueCopyImage, cl_command_queue, cl_mem, cl_mem, const size_t *, const size_t *, \
      const size_t *, EVENTS) \
    X(54, cl_int, clEnqueueCopyImageToBuffer, cl_command_queue, cl_mem, cl_mem, const size_t *, \
      const size_t *, size_t, EVENTS) \
    X(55, cl_int, clEnqueueCopyBufferToImage, cl_command_queue, cl_mem, cl_mem, size_t, const size_t *, \
      const size_t *, EVENTS) \
    X(56, void *, clEnqueueMapBuffer, cl_command_queue, cl_mem, cl_bool, cl_ulong, size_t, size_t, EVENTS, \
      cl_int *) \
    X(57, void *, clEnqueueMapImage, cl_command_queue, cl_mem, cl_bool, cl_ulong, const size_t *, \
      const size_t *, size_t *, size_t *, EVENTS, cl_int *) \
    X(58, cl_int, clEnqueueUnmapMemObject, cl_command_queue, cl_mem, void *, EVENTS) \
    X(59, cl_int, clEnqueueNDRangeKernel, cl_command_queue, cl_kernel, cl_uint, const size_t *, \
      const size_t *, const size_t *, EVENTS) \
    X(60, cl_int, clEnqueueTask, cl_command_queue, cl_kernel, EVENTS) \
    X(65, void *, clGetExtensionFunctionAddress, const char *) \
    X(84, cl_event, clCreateUserEvent, cl_context, cl_int *) \
    X(85, cl_int, clSetUserEventStatus, cl_event, cl_int) \
    X(86, cl_int, clEnqueueReadBufferRect, cl_command_queue, cl_mem, cl_bool, RECTANGLES, void *, EVENTS) \
    X(87, cl_int, clEnqueueWriteBufferRect, cl_command_queue, cl_mem, cl_bool, RECTANGLES, void *, EVENTS) \
    X(88, cl_int, clEnqueueCopyBufferRect, cl_command_queue, cl_mem, cl_mem, RECTANGLES, EVENTS) \
    X(98, cl_int, clCompileProgram, cl_program, cl_uint, const cl_device_id *, const char *, cl_uint, \
      const cl_program *, const char **, void (*)(cl_program, void *), void *) \
    X(99, cl_program, clLinkProgram, cl_context, cl_uint, const cl_device_id *, const char *, cl_uint, \
      const cl_program *, void (*)(cl_program, void *), void *, cl_int *) \
    X(102, cl_int, clEnqueueFillBuffer, cl_command_queue, cl_mem, void *, size_t, size_t, size_t, EVENTS) \
    X(103, cl_int, clEnqueueFillImage, cl_command_queue, cl_mem, void *, const size_t *, const size_t *, EVENTS) \
    X(104, cl_int, clEnqueueMigrateMemObjects, cl_command_queue, cl_uint, const cl_mem *, cl_ulong, EVENTS) \
    X(107, void *, clGetExtensionFunctionAddressForPlatform, cl_platform_id, const char *) \
    X(123, cl_command_queue, clCreateCommandQueueWithProperties, cl_context, cl_device_id, const cl_ulong *, \
      cl_int *) \
    X(129, cl_int, clEnqueueSVMMemcpy, cl_command_queue, cl_bool, void *, const void *, size_t, EVENTS) \
    X(130, cl_int, clEnqueueSVMMemFill, cl_command_queue, void *, const void *, size_t, size_t, EVENTS) \
    X(134, cl_int, clSetKernelArgSVMPointer, cl_kernel, cl_uint, const void *) \
    X(135, cl_int, clSetKernelExecInfo, cl_kernel, cl_uint, size_t, const void *) \
    X(137, cl_kernel, clCloneKernel, cl_kernel, cl_int *) \
    X(138, cl_program, clCreateProgramWithIL, cl_context, const void *, size_t, cl_int *)

#define DECLARE_FUNCTION(place, result, name, ...) \
    typedef result (*type_of_##name)(__VA_ARGS__); \
    extern type_of_##name name; \
    enum { place_of_##name = (place) };
OPENCL_FUNCTIONS(DECLARE_FUNCTION)

#endif
