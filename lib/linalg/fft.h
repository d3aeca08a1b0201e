/* One transform as a library sees it, and the libraries. */
#ifndef OKL_LINALG_FFT_H
#define OKL_LINALG_FFT_H

#include "lib/linalg/libraries.h"
#include "lib/linalg/operands.h"

enum { OKL_FFT_ALIGNMENT = 16 }; /* FFTW's plans hold for addresses that agree in this. */

/* All that a library's plan depends on. It has no padding, so bytes can be compared. */
typedef struct okl_fft_problem {
  okl_dtype dtype; /* The signal's, as the sizes are. */
  void *queue;     /* A plan's workspace serves one stream. */
  int batch_rank, rank;
  okl_fftw_axis axes[OKL_MAX_RANK]; /* The batch's, and then the transform's, with the halved one last. */
  int threads;
  int8_t misalignments[2];
  uint8_t direction; /* 1 is the inverse. */
  uint8_t traits;
} okl_fft_problem;
enum { OKL_FFT_IN_PLACE = 1, OKL_FFT_MEASURED = 2 };

static inline int64_t okl_fft_batch_count(const okl_fft_problem *problem) {
  int64_t count = 1;
  for (int axis = 0; axis < problem->batch_rank; ++axis) count *= problem->axes[axis].size;
  return count;
}

/* Where an array's first element is. */
typedef struct okl_fft_data {
  okl_memory *memory;
  size_t offset, bytes; /* The second if it is packed. */
} okl_fft_data;

static inline char *okl_fft_address(okl_fft_data data) {
  return (char *)okl_memory_address(data.memory) + data.offset;
}

/* None scales. Each may destroy the input of an inverse real transform. */
typedef struct okl_fft_library {
  /* Positive ones: on others FFTW's planner can recurse without end. Otherwise both arrays are packed, and
   * aligned for a complex number. */
  bool takes_strides;
  bool destroys_inputs; /* Of any transform. */
  bool needs_symmetry;  /* In the spectrum of a real signal. FFTW, like NumPy, ignores what breaks it. */
  okl_status (*plan)(okl_stream *stream, const okl_fft_problem *problem, void **out);
  okl_status (*run)(okl_stream *stream, const okl_fft_problem *problem, void *plan, okl_fft_data in,
                    okl_fft_data out);
  void (*destroy)(okl_device *device, const okl_fft_problem *problem, void *plan);
} okl_fft_library;

extern const okl_fft_library okl_fftw, okl_cufft, okl_hipfft, okl_clfft;
/* For any device: it copies to the host and back, and waits. */
extern const okl_fft_library okl_fftw_by_copies;

#endif
