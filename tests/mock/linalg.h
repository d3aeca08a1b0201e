/* A stand-in for cuBLAS, cuFFT, hipBLAS and hipFFT, which computes by plain sums in the host's memory. It
 * refuses what the real ones' manuals forbid, and destroys the inputs that they may. */
#ifndef OKL_TESTS_MOCK_LINALG_H
#define OKL_TESTS_MOCK_LINALG_H

/* Each library exports one of these, named `mock_library`. */
typedef struct mock_linalg {
  /* Set by the test. */
  int *(*current_device)(void);
  int error;
  /* Read by it. */
  int live_objects, device;
  void *stream; /* Of the last call, as the device is. */
} mock_linalg;

#endif
