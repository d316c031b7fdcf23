/* The part that every cltrans header shares. It is C99 and C++, and needs only OpenCL 1.2. */
#ifdef CLTRANS_RUNTIME_1
#error "a header from an earlier cltrans is included too; write it again"
#endif
#ifndef CLTRANS_RUNTIME_2
#define CLTRANS_RUNTIME_2

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "operations.h"
#include "arithmetic.h"
#include "interpreter.h"
#include "queries.h"
#include "kernel.h"
#include "program.h"
#include "devices.h"

#endif
