/* Chooses the form of small_product.okl, and launches it. */
#include "lib/linalg/kernels.h"
#include "lib/linalg/product.h"
#include "lib/linalg/sources.h"

#include <stdlib.h>

enum { MOST_SIZE = 32, LEAST_COUNT = 8, DEVICE_ROWS = 4, BLOCK_LANES = 256, SHARED_BYTES = 16 << 10 };
enum { MOST_GROUP = 64 }; /* CUDA's limit on a block's third axis. */

static const okl_kernel_text text = {
    OKL_SOURCE_SMALL_PRODUCT, "small_product",
    "M N K ROWS COLUMNS LANES GROUP READS_C A_DOWN A_ACROSS B_DOWN B_ACROSS C_DOWN C_ACROSS"};

/* A few matrices would not pay for a compile. */
bool okl_is_small_product(const okl_product *p) {
  return p->c.count >= LEAST_COUNT && p->c.rows <= MOST_SIZE && p->c.columns <= MOST_SIZE &&
         p->a.columns <= MOST_SIZE;
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t parts(int64_t total, int64_t size) { return (total + size - 1) / size; }

typedef struct tile {
  int64_t rows, columns, lanes;
} tile;

static int vector_bytes(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return 64;
#endif
  return 32;
}

/* The one that takes the fewest turns of a CPU's arithmetic units, of those that fit its registers. */
static tile choose_host_tile(int64_t m, int64_t n, okl_dtype dtype) {
  enum { FREE_REGISTERS = 15, SUMS_IN_FLIGHT = 8 };
  int64_t size = okl_is_complex_dtype(dtype) ? 2 : 1, least_turns = INT64_MAX;
  tile best = {.lanes = least(n, vector_bytes() * size / (int64_t)okl_dtype_bytes(dtype))};
  for (int64_t columns = 1; columns <= parts(n, best.lanes); ++columns)
    for (int64_t rows = 1; rows <= m && (rows * columns + rows + 1) * size <= FREE_REGISTERS; ++rows) {
      int64_t sums = rows * columns * size, loads = (rows + columns) * size;
      int64_t turns = parts(m, rows) * parts(n, columns * best.lanes) *
                      (2 * (sums < SUMS_IN_FLIGHT ? SUMS_IN_FLIGHT : sums) + loads);
      if (turns < least_turns) least_turns = turns, best.rows = rows, best.columns = columns;
    }
  return best;
}

static okl_status launch(okl_stream *stream, const okl_product *p) {
  const okl_matrices *a = &p->a, *b = &p->b, *c = &p->c;
  okl_device *device = okl_stream_device(stream);
  uint32_t bytes = (uint32_t)okl_dtype_bytes(c->dtype);
  int64_t m = c->rows, n = c->columns, k = a->columns;
  tile t = okl_is_host(device) ? choose_host_tile(m, n, c->dtype) : (tile){least(m, DEVICE_ROWS), 1, n};
  int64_t group = least(BLOCK_LANES / (parts(m, t.rows) * t.lanes), SHARED_BYTES / (k * n * bytes));
  group = group < 1 ? 1 : least(group, MOST_GROUP);
  const int64_t macros[OKL_MOST_MACROS] = {m,         n,         k,       t.rows,
                                           t.columns, t.lanes,   group,   p->reads_c,
                                           a->down,   a->across, b->down, n == 1 ? 1 : b->across,
                                           c->down,   c->across};
  const okl_kernel *kernel;
  okl_status status = okl_specialise(device, &text, c->dtype, macros, &kernel);
  if (status != OKL_OK) return status;
  okl_argument factors[2];
  for (int i = 0; i < 2; ++i) {
    const okl_scalar *value = i ? &p->beta : &p->alpha;
    factors[i] = okl_is_complex_dtype(c->dtype)
                     ? okl_arg_bytes(value, bytes)
                     : okl_arg(c->dtype == OKL_FLOAT ? *value->single : *value->wide);
  }
  return okl_launch_on(stream, kernel, c->count, k, factors[0], factors[1], OKL_BATCH_ARGUMENTS(*a),
                       OKL_BATCH_ARGUMENTS(*b), OKL_BATCH_ARGUMENTS(*c));
}

okl_status okl_multiply_small(okl_stream *stream, const okl_product *p) {
  const okl_matrices *c = &p->c;
  bool runs_down = c->columns == 1 || (c->rows > 1 && llabs(c->down) < llabs(c->across));
  okl_product along_rows = runs_down ? okl_transposed_product(p) : *p;
  return launch(stream, &along_rows);
}
