/* Parallel loops and reductions whose bodies are OKL text. See docs/parallel-for.md.
 *
 *   okl_parallel_for(OKL_OVER(OKL_RANGE(i, 0, n)), "y[i] += a * x[i];", y, a, x);
 *   okl_parallel_reduce(OKL_OVER(OKL_RANGE(i, 0, n)), "sum(dot)", "dot += x[i] * y[i];", &dot, x, y);
 */
#ifndef OKL_PARALLEL_H
#define OKL_PARALLEL_H

#include "okl/array.h" /* NOLINT(misc-header-include-cycle): either may come first */

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What a loop runs over ---- */

typedef enum okl_loop_level {
  OKL_LEVEL_TILED, /* Cut into blocks of lanes. */
  OKL_LEVEL_OUTER, /* An @outer loop. With no INNER range, the body has its own @inner loops. */
  OKL_LEVEL_INNER
} okl_loop_level;

typedef struct okl_loop_range {
  const char *index;         /* Its name in the body. */
  int64_t start, stop, step; /* start, start + step, ... that come before `stop`. */
  const okl_array *indices;  /* Or, unless this is NULL, the elements of an integer array of rank 1. */
  int tile;                  /* A block's iterations; 0 leaves that to the library. */
  okl_loop_level level;
} okl_loop_range;

/* How a CPU's threads share the iterations. A GPU schedules its blocks itself. */
typedef enum okl_schedule {
  OKL_SCHEDULE_AUTO,
  OKL_SCHEDULE_STATIC, /* One block for each core. */
  OKL_SCHEDULE_DYNAMIC /* Small blocks, which idle threads take over. */
} okl_schedule;

/* Start from all zeros: only one range is needed. */
typedef struct okl_parallel_loop {
  okl_loop_range ranges[OKL_MAX_RANK]; /* They end at the first with no `index`. */
  /* In C order the last range runs fastest, and arrays count from 0. In Fortran order the first does, and
   * they count from 1. */
  okl_array_order order;
  okl_schedule schedule;
  okl_dtype index_type;   /* OKL_INT32, or else they have 64 bits. */
  okl_device *device;     /* If NULL, that of the stream, or of the first array or memory. */
  okl_stream *stream;     /* If NULL, the current one. */
  const char *preamble;   /* OKL at file scope: types, helpers and #includes. */
  const char *properties; /* JSON text. */
  /* Unless NULL, element c is NULL or holds the first index on each axis of capture c, if that is an array.
   */
  const int64_t *const *lower_bounds;
} okl_parallel_loop;

/* OKL_OVER(OKL_RANGE(j, 0, rows), OKL_STEPS(i, n - 1, -1, -2, .tile = 64), .stream = stream), in C. */
#define OKL_OVER(...) (&(const okl_parallel_loop){.ranges[0] = __VA_ARGS__})
/* clang-format off */
#define OKL_RANGE(name, first, ...) {.index = #name, .step = 1, .start = first, .stop = __VA_ARGS__}
#define OKL_STEPS(name, first, end, ...) {.index = #name, .start = first, .stop = end, .step = __VA_ARGS__}
#define OKL_INDICES(name, ...) {.index = #name, .indices = __VA_ARGS__}
/* clang-format on */

/* ---- Captures whose type the body must be told. A binding writes the same text among its names. ---- */

#define OKL_STRUCT(type, variable) okl_term_bytes(&(variable), sizeof(variable))
#define OKL_STRUCT_RESULT(type, variable) okl_term_result(okl_tuple(OKL_BYTE, sizeof(variable)), &(variable))
/* A memory with elements of `type`, or a number that is converted to it. */
#define OKL_TYPED(type, value) okl_term_of(value)

/* ---- Running ---- */

typedef struct okl_parallel_body {
  const char *text; /* OKL statements. */
  /* NULL, or a list such as "sum(total), max(peak), merge(best, {0, -1})": sum, product, min, max, all, any,
   * bit_and, bit_or or bit_xor of a result; or your own function, a result and its identity. */
  const char *reductions;
  const char *file; /* Where messages place the text, unless NULL. */
  int line;
} okl_parallel_body;

/* Runs the body once for each combination of the ranges' indices, in any order or at once. It knows the
 * captures by name, as a formula does: arrays as x[i][j] or x(i, j), memories as pointers, and numbers and
 * structs as constants.
 *
 * A result is a pointer to a number, for which the call waits, or an array of rank 0. In each iteration
 * its name is a variable that starts at the identity. The result is set to the combination of them all. */
OKL_API okl_status okl_parallel_run(const okl_parallel_loop *loop, okl_parallel_body body,
                                    okl_captures captures);

#define okl_parallel_for(loop, text, ...)                                                                    \
  okl_parallel_run(loop, okl_parallel_body_at(text, NULL, __FILE__, __builtin_LINE()),                       \
                   OKL_CAPTURES(#__VA_ARGS__, __VA_ARGS__))
#define okl_parallel_reduce(loop, reductions, text, ...)                                                     \
  okl_parallel_run(loop, okl_parallel_body_at(text, reductions, __FILE__, __builtin_LINE()),                 \
                   OKL_CAPTURES(#__VA_ARGS__, __VA_ARGS__))

static inline okl_parallel_body okl_parallel_body_at(const char *text, const char *reductions,
                                                     const char *file, int line) {
  okl_parallel_body body = {text, reductions, file, line};
  return body;
}

#ifdef __cplusplus
}
#endif

#endif
