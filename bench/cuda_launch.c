/* What a launch costs beside a bare cuLaunchKernel of the same work, on the same stream.
 * Usage: cuda-launch */
#include "bench/timing.h"
#include "lib/backends/driver/api.h"

#include <dlfcn.h>

/* A batch fits the driver's queue, so that issuing it never waits for the GPU. */
enum { BATCH = 250, ROUNDS = 400 };

static const char okl_source[] = "@kernel void run(int n, double a, const double *x, double *y) {"
                                 "  for (int i = 0; i < n; ++i; @tile(16, @outer, @inner)) y[i] = a * x[i];"
                                 "}";
static const char cuda_source[] =
    "extern \"C\" __global__ void run(int n, double a, const double *x, double *y) {"
    "  int i = blockIdx.x * 16 + threadIdx.x;"
    "  if (i < n) y[i] = a * x[i];"
    "}";

static okl_driver_api cuda;
static okl_device *device;
static okl_kernel *kernel;
static okl_memory *x, *y;
static void *function;

static void check_cuda(int error) {
  if (error) errx(1, "CUDA gives error %d", error);
}

static void load_bare_function(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW), *module;
#define IMPORT(name, symbol, hip, parameters) *(void **)&cuda.name = dlsym(library, #symbol);
  OKL_DRIVER_FUNCTIONS(IMPORT)
  okl_kernel *native;
  check(okl_kernel_from_string(device, cuda_source, "run", "okl: {enabled: false}", &native));
  static _Alignas(64) char binary[1 << 20];
  FILE *file = fopen(okl_kernel_binary_path(native), "rb");
  if (!file || !fread(binary, 1, sizeof binary, file) || fclose(file)) err(1, "cannot read the cached cubin");
  check_cuda(cuda.load_module(&module, binary));
  check_cuda(cuda.get_function(&function, module, "run"));
  okl_kernel_free(native);
}

static void launch_bare(void) {
  int n = 1;
  double a = 0.5;
  void *from = okl_memory_address(x), *to = okl_memory_address(y), *arguments[] = {&n, &a, &from, &to};
  void *stream = okl_stream_unwrap(okl_device_stream(device));
  for (int i = 0; i < BATCH; ++i)
    check_cuda(cuda.launch(function, 1, 1, 1, 16, 1, 1, 0, stream, arguments, NULL));
}

static void launch_ours(void) {
  for (int i = 0; i < BATCH; ++i) check(okl_launch(kernel, 1, 0.5, x, y));
}

typedef struct times {
  double issued[ROUNDS], finished[ROUNDS];
} times;

static void time_batch(void (*launch)(void), times *out, int round) {
  double start = now();
  launch();
  out->issued[round] = (now() - start) / BATCH;
  check(okl_device_finish(device));
  out->finished[round] = (now() - start) / BATCH;
}

static void report(const char *until, double *bare, double *ours) {
  double a = median(bare, ROUNDS), b = median(ours, ROUNDS);
  printf("until %-9s cuLaunchKernel %.3f us, okl_launch %.3f us, ratio %.3f\n", until, a * 1e6, b * 1e6,
         b / a);
}

int main(void) {
  check(okl_device_open("CUDA", &device));
  check(okl_kernel_from_string(device, okl_source, "run", NULL, &kernel));
  check(okl_memory_new_typed(device, OKL_DOUBLE, 1, &(double){1}, NULL, &x));
  check(okl_memory_new_typed(device, OKL_DOUBLE, 1, NULL, NULL, &y));
  load_bare_function();
  static times bare, ours;
  for (int round = 0; round < ROUNDS; ++round) {
    time_batch(launch_bare, &bare, round);
    time_batch(launch_ours, &ours, round);
  }
  report("issued:", bare.issued, ours.issued);
  report("finished:", bare.finished, ours.finished);
  return 0;
}
