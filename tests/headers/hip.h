/* Our declarations of HIP and hiprtc. */
#include "lib/backends/driver/api.h"
#include "tests/headers/check.h"

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

/* HIP's addresses are pointers, which are passed as our integers are. */
SAME_VALUE(sizeof(okl_address), sizeof(hipDeviceptr_t))
#define okl_address hipDeviceptr_t

#define CALL(name, cuda, hip, parameters) SAME_CALL(int, hip, parameters)
#define VALUE(name, cuda, hip, value) SAME_VALUE(hip, value)

OKL_DRIVER_FUNCTIONS(CALL)
OKL_RTC_FUNCTIONS(CALL)
OKL_HIP_FUNCTIONS(SAME_CALL)

OKL_DRIVER_CONSTANTS(VALUE)
OKL_HIP_CONSTANTS(SAME_VALUE)
SAME_VALUE(hipDeviceAttributeMaxBlockDimZ, hipDeviceAttributeMaxBlockDimX + 2)
SAME_VALUE(hipDeviceAttributeMaxGridDimZ, hipDeviceAttributeMaxGridDimX + 2)

SAME_PLACE(hipKernelNodeParams, func, okl_hip_kernel_node, function)
SAME_PLACE(hipKernelNodeParams, gridDim.x, okl_hip_kernel_node, blocks.x)
SAME_PLACE(hipKernelNodeParams, gridDim.z, okl_hip_kernel_node, blocks.z)
SAME_PLACE(hipKernelNodeParams, blockDim.x, okl_hip_kernel_node, lanes.x)
SAME_PLACE(hipKernelNodeParams, blockDim.z, okl_hip_kernel_node, lanes.z)
SAME_PLACE(hipKernelNodeParams, sharedMemBytes, okl_hip_kernel_node, shared_bytes)
SAME_PLACE(hipKernelNodeParams, kernelParams, okl_hip_kernel_node, arguments)

SAME_PLACE(hipMemsetParams, dst, okl_hip_fill_node, to)
SAME_PLACE(hipMemsetParams, value, okl_hip_fill_node, value)
SAME_PLACE(hipMemsetParams, elementSize, okl_hip_fill_node, value_bytes)
SAME_PLACE(hipMemsetParams, width, okl_hip_fill_node, count)
SAME_PLACE(hipMemsetParams, height, okl_hip_fill_node, height)

#if HIP_VERSION_MAJOR >= 6
OKL_HIP_6_FUNCTIONS(SAME_CALL)
SAME_VALUE(sizeof(hipDeviceProp_tR0600), sizeof(okl_hip_properties))
SAME_VALUE(offsetof(hipDeviceProp_tR0600, gcnArchName), offsetof(okl_hip_properties, arch))
#endif
