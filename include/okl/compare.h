/* Compares what two runs of a kernel wrote, by the types of its parameters. See docs/tuning.md. */
#ifndef OKL_COMPARE_H
#define OKL_COMPARE_H

#include "okl.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `count` scalars of one type, side by side from byte `offset` of an element. */
typedef struct okl_element_run {
  okl_dtype scalar;
  size_t count, offset;
} okl_element_run;

enum { OKL_MOST_ELEMENT_RUNS = 64 };

/* Where the numbers of a value lie. Bytes that no run covers are padding. */
typedef struct okl_element {
  size_t bytes;
  bool is_plain_number; /* Of a parameter that takes a number, and not memory or okl_arg_bytes. */
  int run_count;
  okl_element_run runs[OKL_MOST_ELEMENT_RUNS];
} okl_element;

/* Describes a dtype, or the value or element of a parameter. What a kernel does not see as numbers alone
 * (void, a union, a struct with pointers or bit-fields) is one run of OKL_BYTE. */
OKL_API okl_status okl_element_of_dtype(okl_dtype dtype, okl_element *out);
OKL_API okl_status okl_element_of_parameter(const okl_kernel *kernel, int index, okl_element *out);

/* Two reals agree if they are within `absolute`, or within `relative` times the larger of the expected one
 * and a typical one of its array. A negative `relative` allows for reordered sums in the precision of each
 * type. Integers must be equal; a NaN agrees with any NaN, and an infinity with itself. */
typedef struct okl_tolerance {
  double relative, absolute;
} okl_tolerance;

enum { OKL_NUMBER_TEXT_BYTES = 32 };

/* A complex number counts as two. */
typedef struct okl_difference {
  size_t disagreements; /* How many numbers do not agree. */
  /* The largest difference among those, or among all if there are none. It is infinite beside a NaN. */
  double largest;
  size_t index, number; /* Unless that is 0: its element, and which number of the element. */
  char expected[OKL_NUMBER_TEXT_BYTES], actual[OKL_NUMBER_TEXT_BYTES];
} okl_difference;

/* Compares two arrays of `bytes` bytes on the host. A NULL `tolerance` is {-1, 0}. */
OKL_API okl_status okl_compare(const okl_element *element, const void *expected, const void *actual,
                               size_t bytes, const okl_tolerance *tolerance, okl_difference *out);

#ifdef __cplusplus
}
#endif

#endif
