/* cuBLAS and hipBLAS, as one caller over two tables. */
#include "lib/linalg/libraries.h"
#include "lib/linalg/product.h"
#include "okl/foreign.h"
#include "okl/keep.h"

#include <pthread.h>
#include <stdlib.h>

enum { OKL_CUBLAS_CONSTANTS(OKL_CONSTANT) OKL_HIPBLAS_CONSTANTS(OKL_CONSTANT) };

#define POINTER(name, cuda, hip, parameters) int(*name) parameters;

static struct {
  OKL_GPU_BLAS_FUNCTIONS(POINTER)
  struct {
    OKL_GPU_BLAS_FUNCTIONS_OF(POINTER, , S)
  } typed[OKL_BLAS_TYPES];
} apis[2];

#define CUDA(name, cuda, hip, parameters) {#cuda, &apis[OKL_FAMILY_CUDA].name},
#define HIP(name, cuda, hip, parameters) {#hip, &apis[OKL_FAMILY_HIP].name},
#define IMPORTS(X) OKL_GPU_BLAS_FUNCTIONS(X) OKL_GPU_BLAS_TYPED_FUNCTIONS(X)

static struct {
  okl_provider provider;
  int operations[2], no_memory;
} vendors[2] = {
    {{.library = {"cuBLAS", {"libcublas.so.13", "libcublas.so.12"}, &okl_cuda_toolkit},
      .packages = "the CUDA toolkit, or libcublas (conda-forge)",
      .imports = (const okl_import[]){IMPORTS(CUDA){0}}},
     {OKL_CUBLAS_OP_N, OKL_CUBLAS_OP_T},
     OKL_CUBLAS_STATUS_ALLOC_FAILED},
    {{.library = {"hipBLAS", {"libhipblas.so.3", "libhipblas.so.2"}, &okl_rocm_toolkit},
      .packages = "ROCm's package hipblas",
      .imports = (const okl_import[]){IMPORTS(HIP){0}}},
     {OKL_HIPBLAS_OP_N, OKL_HIPBLAS_OP_T},
     OKL_HIPBLAS_STATUS_ALLOC_FAILED},
};

static okl_status check(okl_family family, int error, const char *what) {
  if (!error) return OKL_OK;
  return okl_fail(error == vendors[family].no_memory ? OKL_ERROR_NO_MEMORY : OKL_ERROR_DEVICE,
                  "%s cannot %s: error %d", vendors[family].provider.library.title, what, error);
}

/* One for each stream, since a handle's workspace is in use until its stream has done the work. */
typedef struct session {
  okl_device *device;
  void *handle;
  pthread_mutex_t mutex;
} session;

static void free_session(void *value) {
  session *s = value;
  void *previous;
  if (s->handle && okl_enter_device(s->device, &previous) == OKL_OK) {
    apis[okl_family_of(s->device)].destroy(s->handle);
    okl_leave_device(s->device, previous);
  }
  pthread_mutex_destroy(&s->mutex);
  okl_device_free(s->device);
  free(s);
}

static okl_status find_session(okl_stream *stream, void **out) {
  okl_device *device = okl_stream_device(stream);
  const void *words[] = {vendors, okl_stream_unwrap(stream)};
  okl_key key = {words, sizeof words};
  if ((*out = okl_device_kept(device, key))) return OKL_OK;
  session *s = malloc(sizeof *s);
  if (!s) return okl_fail_no_memory();
  *s = (session){okl_device_retain(device), NULL, PTHREAD_MUTEX_INITIALIZER};
  return okl_device_keep(device, key, s, free_session, out);
}

static int multiply(okl_family family, void *handle, const okl_blas_call *call) {
  const okl_product *p = call->product;
  const int *operations = vendors[family].operations;
  char *a = okl_first_element(&p->a), *b = okl_first_element(&p->b), *c = okl_first_element(&p->c);
  int type = okl_blas_type(p->c.dtype);
  if (call->is_gemv)
    return apis[family].typed[type].gemv(handle, operations[call->a.is_transposed], call->a.rows,
                                         call->a.columns, &p->alpha, a, call->a.leading, b, call->b.increment,
                                         &p->beta, c, call->c.increment);
  return apis[family].typed[type].gemm(handle, operations[call->a.is_transposed],
                                       operations[call->b.is_transposed], call->m, call->n, call->k,
                                       &p->alpha, a, call->a.leading, p->a.step, b, call->b.leading,
                                       p->b.step, &p->beta, c, call->c.leading, p->c.step, call->count);
}

okl_status okl_multiply_with_vendor(okl_stream *stream, const okl_blas_call *call) {
  okl_device *device = okl_stream_device(stream);
  okl_family family = okl_family_of(device);
  void *kept = NULL, *previous = NULL;
  okl_status status = okl_stream_admit_foreign(stream, "call a BLAS library");
  if (status == OKL_OK) status = okl_open_provider(&vendors[family].provider);
  if (status == OKL_OK) status = find_session(stream, &kept);
  if (status == OKL_OK) status = okl_enter_device(device, &previous);
  if (status != OKL_OK) return status;

  session *s = kept;
  pthread_mutex_lock(&s->mutex);
  if (!s->handle && (status = check(family, apis[family].create(&s->handle), "start"))) s->handle = NULL;
  if (status == OKL_OK)
    status = check(family, apis[family].set_stream(s->handle, okl_stream_unwrap(stream)), "use a stream");
  if (status == OKL_OK) status = check(family, multiply(family, s->handle, call), "multiply");
  pthread_mutex_unlock(&s->mutex);
  okl_leave_device(device, previous);
  return status;
}
