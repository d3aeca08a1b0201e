/* Our declarations of CLBlast and clFFT. */
#define CL_TARGET_OPENCL_VERSION 120

#include "lib/linalg/api.h"
#include "tests/headers/check.h"

#include <clFFT.h>
#include <clblast_c.h>

SAME_PLACE(cl_float2, v2, okl_cl_float2, vector)
SAME_PLACE(cl_double2, v2, okl_cl_double2, vector)
#define okl_cl_float2 cl_float2
#define okl_cl_double2 cl_double2

OKL_CLBLAST_FUNCTIONS(SAME_CALL)
OKL_CLBLAST_CONSTANTS(SAME_VALUE)
OKL_CLFFT_FUNCTIONS(SAME_CALL)
OKL_CLFFT_CONSTANTS(SAME_VALUE)
