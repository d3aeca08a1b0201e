/* Fits host_product.okl or device_product.okl to a batch of small matrices, and launches it. */
#include "lib/linalg/kernels.h"
#include "lib/linalg/product.h"
#include "lib/linalg/sources.h"

#include <limits.h>
#include <stdlib.h>

enum { MOST_SIZE = 32, LEAST_COUNT = 8 };

#define PRODUCT_MACROS "M N K SCALES READS_C A_DOWN A_ACROSS B_DOWN B_ACROSS C_DOWN C_ACROSS "
static const okl_kernel_text host_text = {OKL_SOURCE_HOST_PRODUCT, "host_product",
                                          PRODUCT_MACROS "LANES PANELS WIDE_STRIPS STRIPS"};
static const okl_kernel_text device_text = {OKL_SOURCE_DEVICE_PRODUCT, "device_product",
                                            PRODUCT_MACROS "ROWS GROUP"};

/* The values of the macros that only one of them has. */
typedef struct tiling {
  int64_t values[4];
} tiling;

/* A few matrices would not pay for a compile. */
bool okl_is_small_product(const okl_product *p) {
  return p->c.count >= LEAST_COUNT && p->c.rows <= MOST_SIZE && p->c.columns <= MOST_SIZE &&
         p->a.columns <= MOST_SIZE;
}

static int least(int a, int b) { return a < b ? a : b; }
static int most(int a, int b) { return a > b ? a : b; }
static int parts(int total, int size) { return (total + size - 1) / size; }

/* ---- On a CPU ---- */

enum { REGISTERS = 16, SUMS_IN_FLIGHT = 9 /* That keep the multiply-add units busy. */ };

/* NEON's 32 registers count as 16 pairs. Tiles that fill AVX-512's 32 are no faster. */
static int vector_bytes(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return 64;
#endif
  return 32;
}

/* The fewest for a panel of `columns` vectors. Beside a tile's sums, the registers hold the factors of its
 * shorter side, and one of the other. */
static int count_strips(int m, int columns) {
  return parts(m, most((REGISTERS - columns - 1) / columns, (REGISTERS - 1) / (columns + 1)));
}

/* For one step of the depth: 4 for each multiply-add, or turn that waits for one, and 1 for each load. */
static int tile_cost(int rows, int columns) {
  return 4 * most(rows * columns, SUMS_IN_FLIGHT) + rows + columns;
}

static int panel_cost(int m, int columns) {
  int strips = count_strips(m, columns), taller = m % strips;
  return taller * tile_cost(m / strips + 1, columns) + (strips - taller) * tile_cost(m / strips, columns);
}

static int choose_panels(int m, int vectors) {
  int best = 0, least_cost = INT_MAX;
  for (int widest = least(vectors, REGISTERS / 2); widest > 0; --widest) {
    int panels = parts(vectors, widest), columns = vectors / panels, wider = vectors % panels;
    int cost = wider * panel_cost(m, columns + 1) + (panels - wider) * panel_cost(m, columns);
    if (cost < least_cost) best = panels, least_cost = cost;
  }
  return best;
}

static tiling tile_for_host(int m, int n, int k, okl_dtype dtype) {
  enum { SHORT_DEPTH = 24 };
  int reals = okl_is_complex_dtype(dtype) ? 2 : 1, width = n * reals;
  int lanes = vector_bytes() * reals / (int)okl_dtype_bytes(dtype);
  while (lanes > width) lanes /= 2;
  int vectors = parts(width, lanes), panels = choose_panels(m, vectors), columns = vectors / panels;
  /* Storing more sums at once stalls the units, which a short depth does not repay if smaller tiles fit. */
  int few_rows = SUMS_IN_FLIGHT / columns;
  bool fits = k * reals <= SHORT_DEPTH && m % few_rows == 0 && panels * columns * lanes == width;
  return (tiling){
      {lanes, panels, count_strips(m, columns + 1), fits ? m / few_rows : count_strips(m, columns)}};
}

/* ---- On a GPU ---- */

static tiling tile_for_device(int m, int n, int k, okl_dtype dtype) {
  enum { MOST_ROWS = 4, BLOCK_LANES = 256, SHARED_BYTES = 16 << 10 };
  enum { MOST_GROUP = 64 }; /* CUDA's limit on a block's third axis. */
  int rows = least(m, MOST_ROWS), bytes = (int)okl_dtype_bytes(dtype);
  int group = least(BLOCK_LANES / (parts(m, rows) * n), SHARED_BYTES / (k * n * bytes));
  return (tiling){{rows, least(group, MOST_GROUP)}};
}

/* ---- The launch ---- */

static okl_argument factor_argument(const okl_scalar *factor, okl_dtype dtype) {
  if (okl_is_complex_dtype(dtype)) return okl_arg_bytes(factor, okl_dtype_bytes(dtype));
  return okl_arg(dtype == OKL_FLOAT ? factor->single[0] : factor->wide[0]);
}

static okl_status launch(okl_stream *stream, const okl_product *p) {
  const okl_matrices *a = &p->a, *b = &p->b, *c = &p->c;
  okl_device *device = okl_stream_device(stream);
  int m = (int)c->rows, n = (int)c->columns, k = (int)a->columns;
  bool is_host = okl_is_host(device), scales = !okl_scalar_equals(p->alpha, c->dtype, 1);
  tiling t = (is_host ? tile_for_host : tile_for_device)(m, n, k, c->dtype);
  /* clang-format off */
  const int64_t macros[OKL_MOST_MACROS] = {
      m, n, k, scales, okl_reads_c(p),
      a->down, a->across, b->down, n == 1 ? 1 : b->across, c->down, c->across,
      t.values[0], t.values[1], t.values[2], t.values[3]};
  /* clang-format on */
  const okl_kernel *kernel;
  okl_status status = okl_specialise(device, is_host ? &host_text : &device_text, c->dtype, macros, &kernel);
  if (status != OKL_OK) return status;
  return okl_launch_on(stream, kernel, c->count, factor_argument(&p->alpha, c->dtype),
                       factor_argument(&p->beta, c->dtype), OKL_BATCH_ARGUMENTS(*a), OKL_BATCH_ARGUMENTS(*b),
                       OKL_BATCH_ARGUMENTS(*c));
}

okl_status okl_multiply_small(okl_stream *stream, const okl_product *p) {
  const okl_matrices *c = &p->c;
  bool runs_down = c->columns == 1 || (c->rows > 1 && llabs(c->down) < llabs(c->across));
  okl_product along_rows = runs_down ? okl_transposed_product(p) : *p;
  return launch(stream, &along_rows);
}
