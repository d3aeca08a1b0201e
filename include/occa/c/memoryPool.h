/* Memory pools. A reservation is a memory, whose space returns when it and its slices are freed. */
#ifndef OCCA_C_MEMORYPOOL_H
#define OCCA_C_MEMORYPOOL_H

#include "types.h"

OCCA_API bool occaMemoryPoolIsInitialized(occaMemoryPool pool);
/* What these three return is lent. */
OCCA_API occaDevice occaMemoryPoolGetDevice(occaMemoryPool pool);
OCCA_API const char *occaMemoryPoolMode(occaMemoryPool pool);
OCCA_API occaJson occaMemoryPoolGetProperties(occaMemoryPool pool);

/* In bytes, but for the number of reservations. */
OCCA_API occaUDim_t occaMemoryPoolSize(occaMemoryPool pool);
OCCA_API occaUDim_t occaMemoryPoolReserved(occaMemoryPool pool);
OCCA_API occaUDim_t occaMemoryPoolNumReservations(occaMemoryPool pool);
OCCA_API occaUDim_t occaMemoryPoolAlignment(occaMemoryPool pool);

/* Reservations never move, so the pool keeps each of its allocations that holds one. */
OCCA_API void occaMemoryPoolResize(occaMemoryPool pool, occaUDim_t bytes);
OCCA_API void occaMemoryPoolShrinkToFit(occaMemoryPool pool);
OCCA_API void occaMemoryPoolSetAlignment(occaMemoryPool pool, occaUDim_t bytes);

/* A size of 0 gives an uninitialised memory. */
OCCA_API occaMemory occaMemoryPoolReserve(occaMemoryPool pool, occaUDim_t bytes);
OCCA_API occaMemory occaMemoryPoolTypedReserve(occaMemoryPool pool, occaUDim_t entries, occaDtype dtype);

#endif
