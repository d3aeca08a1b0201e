/* Device memory. Sizes, counts and offsets are in entries of its dtype, which for untyped memory are bytes.
 * An undefined handle is taken as an uninitialised memory, of size 0. */
#ifndef OCCA_C_MEMORY_H
#define OCCA_C_MEMORY_H

#include "types.h"

OCCA_API bool occaMemoryIsInitialized(occaMemory memory);
OCCA_API occaUDim_t occaMemorySize(occaMemory memory);
OCCA_API void *occaMemoryPtr(occaMemory memory);
/* These two are lent. */
OCCA_API occaDevice occaMemoryGetDevice(occaMemory memory);
OCCA_API occaJson occaMemoryGetProperties(occaMemory memory);

/* A view that keeps the storage alive. A count of -1 is the rest. */
OCCA_API occaMemory occaMemorySlice(occaMemory memory, occaDim_t offset, occaDim_t count);
OCCA_API occaMemory occaMemoryClone(occaMemory memory);
/* Frees the handle but not the storage, which stays valid at occaMemoryPtr's address. */
OCCA_API void occaMemoryDetach(occaMemory memory);

/* Copies between the host and an uninitialised memory do nothing. */
OCCA_API void occaCopyPtrToMem(occaMemory to, const void *from, occaUDim_t count, occaUDim_t offset,
                               occaJson properties);
OCCA_API void occaCopyMemToPtr(void *to, occaMemory from, occaUDim_t count, occaUDim_t offset,
                               occaJson properties);
/* `count` is in the entries of `to`, and each offset in its own memory's. */
OCCA_API void occaCopyMemToMem(occaMemory to, occaMemory from, occaUDim_t count, occaUDim_t to_offset,
                               occaUDim_t from_offset, occaJson properties);

#endif
