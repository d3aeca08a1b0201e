/* Our declarations of OpenCL. */
#include "lib/backends/opencl/api.h"
#include "tests/headers/check.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>

OKL_CL_FUNCTIONS(SAME_CALL)
OKL_CL_CONSTANTS(SAME_VALUE)
OKL_CL_ERRORS(SAME_VALUE)
SAME_VALUE(sizeof(cl_buffer_region), sizeof(size_t[2]))
