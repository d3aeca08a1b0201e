/* NumPy's .npy files, versions 1.0 to 3.0. A function that returns false has printed why. */
#ifndef OKL_BIN_RUN_NPY_H
#define OKL_BIN_RUN_NPY_H

#include "bin/run/array.h"

/* The caller frees out->data, whatever comes of it. */
bool read_npy(const char *path, host_array *out);
/* A vector's members become a last axis. */
bool write_npy(const char *path, const host_array *array);

/* ---- npy_header.c ---- */

typedef struct npy_type {
  okl_element element;
  uint64_t big_endian; /* A bit for each run. */
} npy_type;

typedef struct npy_header {
  npy_type type;
  bool fortran_order;
  int rank;
  size_t shape[MOST_AXES];
} npy_header;

/* Reads the Python dictionary. */
bool parse_npy_header(const char *path, const char *text, npy_header *out);

enum { NPY_DESCR_BYTES = 128 * OKL_MOST_ELEMENT_RUNS };
/* As a Python literal: '<f4' for what is uniform, and otherwise a field for each run. */
void describe_for_numpy(const okl_element *element, char out[NPY_DESCR_BYTES]);

#endif
