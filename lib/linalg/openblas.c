/* OpenBLAS, on the device's own threads.
 *
 * Two pools of threads would spin on each other's cores. So our team shares out the work and OpenBLAS is held
 * to one thread, unless it was built for OpenMP, and so has the same team. */
#include "lib/linalg/openblas.h"

#include "lib/linalg/libraries.h"
#include "lib/linalg/product.h"
#include "okl/foreign.h"

#include <pthread.h>
#include <string.h>

enum { OKL_OPENBLAS_CONSTANTS(OKL_CONSTANT) };
enum { LEAST_SHARED_WORK = 1 << 18, GEMV_WEIGHT = 8 }; /* In multiply-adds of a gemm. */

#define LAPACK_POINTERS(name, symbol, parameters) int(*name[OKL_BLAS_TYPES]) parameters;
#define LAPACK_IMPORTS(name, symbol, parameters)                                                             \
  {"s" #symbol, &api.name[0]}, {"d" #symbol, &api.name[1]}, {"c" #symbol, &api.name[2]},                     \
      {"z" #symbol, &api.name[3]},
/* Of OpenBLAS's OpenMP run time, if it has one. */
#define OPENMP_FUNCTIONS(X) X(int, omp_get_max_threads, (void)) X(void, omp_set_num_threads, (int threads))

static struct {
  OKL_OPENBLAS_FUNCTIONS(OKL_POINTER)
  OKL_LAPACK_FUNCTIONS(LAPACK_POINTERS)
  OPENMP_FUNCTIONS(OKL_POINTER)
  int threading;
  bool is_reentrant;
} api;

static bool start(void *handle);
static okl_provider openblas = {
    .library = {"OpenBLAS", {"libopenblas.so.0"}, NULL},
    .packages = "libopenblas0-openmp (Debian) or libopenblas (conda-forge)",
    .imports =
        (const okl_import[]){OKL_OPENBLAS_FUNCTIONS(OKL_IMPORT) OKL_LAPACK_FUNCTIONS(LAPACK_IMPORTS){0}},
    .start = start,
};

static bool start(void *handle) {
  const char *config = api.openblas_get_config();
  if (strstr(config, "USE64BITINT")) {
    okl_set_message("libopenblas.so.0 was built for 64-bit integers");
    return false;
  }
  api.threading = api.openblas_get_parallel();
  api.is_reentrant = api.threading != OKL_OPENBLAS_SEQUENTIAL || strstr(config, "USE_LOCKING");
  return api.threading != OKL_OPENBLAS_OPENMP ||
         okl_import_all(&openblas.library, handle, (const okl_import[]){OPENMP_FUNCTIONS(OKL_IMPORT){0}});
}

static okl_status open_for(okl_stream *stream) {
  okl_status status = okl_stream_admit_foreign(stream, "call OpenBLAS");
  return status == OKL_OK ? okl_open_provider(&openblas) : status;
}

/* ---- Threads ---- */

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* The size of its own pool is the process's, so the last of our calls gives the application's back. */
static void hold_pool(int change) {
  static int holders, size;
  pthread_mutex_lock(&mutex);
  if (!holders && (size = api.openblas_get_num_threads()) > 1) api.openblas_set_num_threads(1);
  if (!(holders += change) && size > 1) api.openblas_set_num_threads(size);
  pthread_mutex_unlock(&mutex);
}

typedef struct job {
  void (*run)(const void *context, int64_t piece);
  const void *context;
  int64_t pieces;
} job;

static void run_share(void *context, int thread, int threads) {
  const job *work = context;
  int before = api.threading == OKL_OPENBLAS_OPENMP ? api.omp_get_max_threads() : 1;
  if (before > 1) api.omp_set_num_threads(1);
  for (int64_t piece = work->pieces * thread / threads; piece < work->pieces * (thread + 1) / threads;
       ++piece)
    work->run(work->context, piece);
  if (before > 1) api.omp_set_num_threads(before);
}

static int choose_threads(okl_stream *stream, double work) {
  return api.is_reentrant && work >= LEAST_SHARED_WORK ? okl_device_threads(okl_stream_device(stream)) : 1;
}

static void run_job(okl_stream *stream, int threads, job work) {
  if (api.threading == OKL_OPENBLAS_THREAD) hold_pool(1);
  if (!api.is_reentrant) pthread_mutex_lock(&mutex);
  if (threads > 1 && work.pieces > 1) okl_device_run_threads(okl_stream_device(stream), run_share, &work);
  else if (threads > 1) work.run(work.context, 0);
  else run_share(&work, 0, 1);
  if (!api.is_reentrant) pthread_mutex_unlock(&mutex);
  if (api.threading == OKL_OPENBLAS_THREAD) hold_pool(-1);
}

/* ---- Products ---- */

typedef struct tiling {
  const okl_blas_call *call;
  int down, across; /* Tiles of each c. */
} tiling;

/* Gives each thread a tile, as nearly square as can be, since each packs its own rows and columns. */
static tiling choose_tiles(const okl_blas_call *call, int threads) {
  bool shares_team = call->count == 1 && api.threading == OKL_OPENBLAS_OPENMP;
  int tiles = shares_team ? 1 : (threads - 1) / call->count + 1;
  tiling best = {call, 1, tiles};
  for (int down = 2; down <= tiles; ++down) {
    double edges = (double)call->m / down + (double)call->n * down / tiles;
    if (tiles % down == 0 && edges < (double)call->m / best.down + (double)call->n / best.across)
      best = (tiling){call, down, tiles / down};
  }
  return best;
}

static int64_t tile_start(int size, int64_t tile, int tiles) {
  enum { GRAIN = 16 };
  return tile == tiles ? size : size * tile / tiles / GRAIN * GRAIN;
}

static char *element(const okl_matrices *m, int64_t matrix, int64_t i, int64_t j) {
  return okl_first_element(m) +
         (matrix * m->step + i * m->down + j * m->across) * (int64_t)okl_dtype_bytes(m->dtype);
}

static int operation(okl_blas_layout layout) {
  return layout.is_transposed ? OKL_CblasTrans : OKL_CblasNoTrans;
}

static void multiply_tile(const void *context, int64_t piece) {
  const tiling *tiles = context;
  const okl_blas_call *call = tiles->call;
  const okl_product *p = call->product;
  int64_t down = piece % tiles->down, across = piece / tiles->down % tiles->across;
  int64_t matrix = piece / tiles->down / tiles->across;
  int64_t i = tile_start(call->m, down, tiles->down), j = tile_start(call->n, across, tiles->across);
  int m = (int)(tile_start(call->m, down + 1, tiles->down) - i), k = call->k;
  int n = (int)(tile_start(call->n, across + 1, tiles->across) - j);
  if (!m || !n) return;
  char *a = element(&p->a, matrix, i, 0), *b = element(&p->b, matrix, 0, j),
       *c = element(&p->c, matrix, i, j);

#define MULTIPLY(letter, factor)                                                                             \
  call->n == 1                                                                                               \
      ? api.cblas_##letter##gemv(OKL_CblasColMajor, operation(call->a), call->a.is_transposed ? k : m,       \
                                 call->a.is_transposed ? m : k, factor(p->alpha), a, call->a.leading, b,     \
                                 call->b.increment, factor(p->beta), c, call->c.increment)                   \
      : api.cblas_##letter##gemm(OKL_CblasColMajor, operation(call->a), operation(call->b), m, n, k,         \
                                 factor(p->alpha), a, call->a.leading, b, call->b.leading, factor(p->beta),  \
                                 c, call->c.leading)
#define SINGLE(scalar) (scalar).single[0]
#define WIDE(scalar) (scalar).wide[0]
#define ADDRESS(scalar) &(scalar)
  if (p->c.dtype == OKL_FLOAT) MULTIPLY(s, SINGLE);
  else if (p->c.dtype == OKL_DOUBLE) MULTIPLY(d, WIDE);
  else if (p->c.dtype == OKL_COMPLEX_FLOAT) MULTIPLY(c, ADDRESS);
  else MULTIPLY(z, ADDRESS);
}

okl_status okl_multiply_with_openblas(okl_stream *stream, const okl_blas_call *call) {
  okl_status status = open_for(stream);
  if (status != OKL_OK) return status;
  int threads = choose_threads(stream, (double)call->count * call->m * call->k *
                                           (call->n == 1 ? GEMV_WEIGHT : call->n));
  tiling tiles = choose_tiles(call, threads);
  run_job(stream, threads, (job){multiply_tile, &tiles, (int64_t)call->count * tiles.down * tiles.across});
  return OKL_OK;
}

/* ---- LU ---- */

typedef struct lu_job {
  const okl_lapack_batch *batch;
  int *faults, columns;
  char *x; /* NULL to factor. */
} lu_job;

static void run_lu(const void *context, int64_t matrix) {
  const lu_job *work = context;
  const okl_lapack_batch *batch = work->batch;
  int64_t column_bytes = batch->n * (int64_t)okl_dtype_bytes(batch->dtype);
  char *factors = batch->factors + matrix * batch->n * column_bytes;
  int *pivots = batch->pivots + matrix * batch->n, type = okl_blas_type(batch->dtype), n = batch->n;
  if (!work->x) api.getrf[type](&n, &n, factors, &n, pivots, &work->faults[matrix]);
  else
    api.getrs[type]("N", &n, &work->columns, factors, &n, pivots,
                    work->x + matrix * work->columns * column_bytes, &n, &(int){0});
}

static okl_status run_lu_job(okl_stream *stream, lu_job work) {
  const okl_lapack_batch *batch = work.batch;
  okl_status status = open_for(stream);
  if (status != OKL_OK) return status;
  int threads = choose_threads(stream, (double)batch->count * batch->n * batch->n * work.columns);
  run_job(stream, threads, (job){run_lu, &work, batch->count});
  return OKL_OK;
}

okl_status okl_factor_with_openblas(okl_stream *stream, const okl_lapack_batch *batch, int *faults) {
  return run_lu_job(stream, (lu_job){batch, faults, batch->n, NULL});
}

okl_status okl_solve_with_openblas(okl_stream *stream, const okl_lapack_batch *batch, int columns, char *x) {
  return run_lu_job(stream, (lu_job){batch, NULL, columns, x});
}
