/* Our declarations of CUDA and NVRTC. */
#include "lib/backends/driver/api.h"
#include "tests/headers/check.h"

#include <cuda.h>
#include <nvrtc.h>

/* The header turns a name into that of its newest version, which must be the one that we import. The
 * exception has the same parameters, and drivers before 12.8 lack it. */
#undef cuEventElapsedTime
int cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
#define SPELL(name) #name
#define CALL(name, cuda, hip, parameters)                                                                    \
  SAME_CALL(int, cuda, parameters)                                                                           \
  static_assert(sizeof #cuda == sizeof SPELL(cuda), #cuda " has a newer version");
#define VALUE(name, cuda, hip, value) SAME_VALUE(cuda, value)

OKL_DRIVER_FUNCTIONS(CALL)
OKL_RTC_FUNCTIONS(CALL)
OKL_CUDA_FUNCTIONS(SAME_CALL)
#if CUDA_VERSION >= 12040
OKL_CUDA_12_4_FUNCTIONS(SAME_CALL)
#endif

OKL_DRIVER_CONSTANTS(VALUE)
OKL_CUDA_CONSTANTS(SAME_VALUE)
SAME_VALUE(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + 2)
SAME_VALUE(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + 2)
