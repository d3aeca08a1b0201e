/* Copies and fills that have been checked. */
#ifndef OKL_CORE_COPY_H
#define OKL_CORE_COPY_H

#include "lib/core/objects.h"

typedef enum okl_transfer_kind {
  OKL_TRANSFER_WRITE,
  OKL_TRANSFER_READ,
  OKL_TRANSFER_COPY,
  OKL_TRANSFER_FILL
} okl_transfer_kind;

static inline const char *okl_transfer_verb(okl_transfer_kind kind) {
  static const char *const verbs[] = {"write", "read", "copy", "fill"};
  return verbs[kind];
}

typedef struct okl_transfer {
  okl_transfer_kind kind;
  const okl_memory *to, *from; /* Just the ranges, which are not empty. NULL for the host's side. */
  void *host;                  /* The host's side, or the element of a fill. */
  size_t bytes;
} okl_transfer;

/* With `takes_turn` it is one of the calls that name no stream. */
okl_status okl_perform_transfer(const okl_stream *stream, const okl_transfer *transfer, bool takes_turn);
/* Whether it is just one `copy` or `fill` of the back end, on the ranges' buffers. */
bool okl_is_on_device(const okl_transfer *transfer);

#endif
