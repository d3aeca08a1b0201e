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

/* The functions that take these do so in the versions that we name. */
SAME_VALUE(sizeof(CUDA_KERNEL_NODE_PARAMS), sizeof(CUDA_KERNEL_NODE_PARAMS_v2))
SAME_VALUE(sizeof(CUDA_MEMCPY3D), sizeof(CUDA_MEMCPY3D_v2))
SAME_VALUE(sizeof(CUDA_MEMSET_NODE_PARAMS), sizeof(CUDA_MEMSET_NODE_PARAMS_v1))

SAME_PLACE(CUDA_KERNEL_NODE_PARAMS_v2, func, okl_cuda_kernel_node, function)
SAME_PLACE(CUDA_KERNEL_NODE_PARAMS_v2, gridDimX, okl_cuda_kernel_node, blocks.x)
SAME_PLACE(CUDA_KERNEL_NODE_PARAMS_v2, gridDimZ, okl_cuda_kernel_node, blocks.z)
SAME_PLACE(CUDA_KERNEL_NODE_PARAMS_v2, blockDimX, okl_cuda_kernel_node, lanes.x)
SAME_PLACE(CUDA_KERNEL_NODE_PARAMS_v2, blockDimZ, okl_cuda_kernel_node, lanes.z)
SAME_PLACE(CUDA_KERNEL_NODE_PARAMS_v2, sharedMemBytes, okl_cuda_kernel_node, shared_bytes)
SAME_PLACE(CUDA_KERNEL_NODE_PARAMS_v2, kernelParams, okl_cuda_kernel_node, arguments)

SAME_PLACE(CUDA_MEMCPY3D_v2, srcMemoryType, okl_cuda_copy_node, from.memory_type)
SAME_PLACE(CUDA_MEMCPY3D_v2, srcDevice, okl_cuda_copy_node, from.address)
SAME_PLACE(CUDA_MEMCPY3D_v2, dstMemoryType, okl_cuda_copy_node, to.memory_type)
SAME_PLACE(CUDA_MEMCPY3D_v2, dstDevice, okl_cuda_copy_node, to.address)
SAME_PLACE(CUDA_MEMCPY3D_v2, WidthInBytes, okl_cuda_copy_node, bytes)
SAME_PLACE(CUDA_MEMCPY3D_v2, Height, okl_cuda_copy_node, height)
SAME_PLACE(CUDA_MEMCPY3D_v2, Depth, okl_cuda_copy_node, depth)

SAME_PLACE(CUDA_MEMSET_NODE_PARAMS_v1, dst, okl_cuda_fill_node, to)
SAME_PLACE(CUDA_MEMSET_NODE_PARAMS_v1, value, okl_cuda_fill_node, value)
SAME_PLACE(CUDA_MEMSET_NODE_PARAMS_v1, elementSize, okl_cuda_fill_node, value_bytes)
SAME_PLACE(CUDA_MEMSET_NODE_PARAMS_v1, width, okl_cuda_fill_node, count)
SAME_PLACE(CUDA_MEMSET_NODE_PARAMS_v1, height, okl_cuda_fill_node, height)
