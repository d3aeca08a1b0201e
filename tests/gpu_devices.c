/* What only CUDA, HIP, OpenCL and SYCL devices have: numbers, limits and a vendor's compiler. */
#include "lib/backends/opencl/api.h"
#include "tests/support/support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(gpu_devices, .init = keep_own_cache);

static const char *mode_of(const test_form *form) { return okl_device_describe(form->device).mode; }

static const test_form *next_gpu(const test_form *form) {
  while (form->name && !okl_device_describe(form->device).separate_memory) ++form;
  return form;
}

static const test_form *first_gpu(void) {
  const test_form *form = next_gpu(test_forms());
  if (!form->name) cr_skip_test("no CUDA, HIP, OpenCL or SYCL device is being tested");
  return form;
}
#define for_each_gpu(form) for (const test_form *form = first_gpu(); form->name; form = next_gpu(form + 1))

static void expect_ints(okl_memory *memory, int (*expected)(int)) {
  int count = (int)okl_memory_count(memory), i = 0, *found = malloc(okl_memory_bytes(memory));
  assert_ok(okl_memory_read(memory, 0, OKL_ALL, found));
  while (i < count && found[i] == expected(i)) ++i;
  if (i < count) cr_expect_fail("element %d is %d, not %d", i, found[i], expected(i));
  free(found);
}
static int index_plus_one(int i) { return i + 1; }

/* These say, in every run, which modes the other tests have left out. */
static void expect_opens(const char *mode) {
  okl_device *device;
  if (!okl_device_count(mode)) {
    const char *why = format_text("%s", okl_error_message());
    expect_error(okl_device_open(mode, &device), OKL_ERROR_DEVICE, why);
    cr_skip_test("no test runs in %s mode: %s", mode, why);
  }
  if (!is_tested(mode)) cr_skip_test("no test runs in %s mode: TEST_MODES leaves it out", mode);
  assert_ok(okl_device_open(mode, &device));
  cr_expect_str_eq(okl_device_describe(device).mode, mode);
  okl_device_free(device);
}
Test(gpu_devices, cuda_opens) { expect_opens("CUDA"); }
Test(gpu_devices, hip_opens) { expect_opens("HIP"); }
Test(gpu_devices, opencl_opens) { expect_opens("OpenCL"); }
Test(gpu_devices, sycl_opens) { expect_opens("dpcpp"); }

Test(gpu_devices, a_bad_number_is_refused) {
  for_each_gpu(form) {
    okl_device *device;
    const char *text = "mode: '%s', device_id: %s", *mode = mode_of(form);
    expect_error(okl_device_open(format_text(text, mode, "99"), &device), OKL_ERROR_DEVICE, "device_id 99");
    expect_error(okl_device_open(format_text(text, mode, "-1"), &device), OKL_ERROR_DEVICE, "device_id -1");
    expect_error(okl_device_open(format_text(text, mode, "'0'"), &device), OKL_ERROR_PROPERTY, "an integer");
    if (strstr("OpenCL dpcpp", mode))
      expect_error(okl_device_open(format_text("mode: '%s', platform_id: 99", mode), &device),
                   OKL_ERROR_DEVICE, "platform_id 99");
  }
}

Test(gpu_devices, exhausted_memory_leaves_the_device_usable) {
  for_each_gpu(form) {
    okl_memory *memory;
    size_t bytes = 64 * okl_device_describe(form->device).memory_bytes;
    expect_error(okl_memory_new(form->device, bytes, NULL, &memory), OKL_ERROR_NO_MEMORY,
                 format_text("cannot allocate %zu bytes", bytes));
    assert_ok(okl_memory_new(form->device, 4, "abc", &memory));
    okl_memory_free(memory);
  }
}

Test(gpu_devices, elements_of_any_size_are_filled_at_any_offset) {
  for_each_gpu(form) expect_fills(form->device);
}

Test(gpu_devices, a_grid_past_the_limits_runs_each_block_once) {
  for_each_gpu(form) {
    okl_kernel *kernel = build_kernel(form->device,
                                      "@kernel void run(int ny, int nz, int *x) {\n"
                                      "  for (int k = 0; k < nz; ++k; @outer)\n"
                                      "    for (int j = 0; j < ny; ++j; @outer)\n"
                                      "      for (int i = 0; i < 2; ++i; @outer)\n"
                                      "        for (int t = 0; t < 1; ++t; @inner) {\n"
                                      "          const int at = (k * ny + j) * 2 + i;\n"
                                      "          x[at] += at + 1;\n"
                                      "        }\n"
                                      "}\n",
                                      NULL);
    const int shapes[][2] = {{140001, 2}, {2, 140001}};
    for (size_t i = 0; i < COUNT_OF(shapes); ++i) {
      okl_memory *x = guarded_memory(form->device, OKL_INT32, (size_t)4 * 140001, NULL);
      assert_ok(okl_launch(kernel, shapes[i][0], shapes[i][1], x));
      expect_ints(x, index_plus_one);
      okl_memory_free(x);
    }
    okl_kernel_free(kernel);
  }
}

Test(gpu_devices, a_block_or_shared_array_that_cannot_fit_gives_both_numbers) {
  for_each_gpu(form) {
    okl_kernel *kernel = build_kernel(form->device,
                                      "@kernel void run(int n, int *x) {\n"
                                      "  for (int b = 0; b < 1; ++b; @outer)\n"
                                      "    for (int t = 0; t < n; ++t; @inner) x[t] = t;\n"
                                      "}\n",
                                      NULL);
    expect_error(okl_launch(kernel, 100000, NULL), OKL_ERROR_LAUNCH,
                 "kernel 'run' needs blocks of 100000 lanes, but the device allows ");
    okl_kernel_free(kernel);
    expect_error(okl_kernel_from_string(form->device, shared_kernel(80000000), "run", NULL, &kernel),
                 OKL_ERROR_DEVICE, "needs 80000000 bytes of @shared storage, but a block on ");
  }
}

Test(gpu_devices, a_block_gets_more_than_48_kib_where_the_device_has_it) {
  for_each_gpu(form) {
    okl_kernel *kernel;
    if (okl_kernel_from_string(form->device, shared_kernel(64000), "run", NULL, &kernel) != OKL_OK) {
      expect_contains(okl_error_message(), "needs 64000 bytes");
      continue;
    }
    okl_memory *x = guarded_memory(form->device, OKL_INT32, 100, NULL);
    assert_ok(okl_launch(kernel, x));
    expect_ints(x, index_plus_one);
    okl_memory_free(x);
    okl_kernel_free(kernel);
  }
}

Test(gpu_devices, a_vector_at_a_misaligned_offset_is_refused) {
  for_each_gpu(form) {
    okl_kernel *kernel = build_kernel(
        form->device,
        "@kernel void run(float4 *v) { for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) v[i].y = 1; }",
        NULL);
    okl_memory *whole = guarded_memory(form->device, OKL_FLOAT, 8, NULL), *odd;
    assert_ok(okl_memory_slice(whole, 1, 4, &odd));
    expect_error(okl_launch(kernel, odd), OKL_ERROR_ARGUMENT, "a multiple of 16 bytes");
    okl_memory_free(odd);
    okl_memory_free(whole);
    okl_kernel_free(kernel);
  }
}

Test(gpu_devices, opencl_refuses_to_wrap_a_queue_that_would_not_keep_order) {
  if (!is_tested("OpenCL")) cr_skip_test("no OpenCL device is being tested");
  okl_device *device, *other;
  okl_stream *stream;
  assert_ok(okl_device_open("OpenCL", &device));
  assert_ok(okl_device_open("OpenCL", &other));
  expect_error(okl_stream_wrap(device, NULL, &stream), OKL_ERROR_ARGUMENT, "it is NULL");
  expect_error(okl_stream_wrap(device, okl_stream_unwrap(okl_device_stream(other)), &stream),
               OKL_ERROR_ARGUMENT, "of another device or context");

  void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
  okl_cl_api cl = {.clCreateCommandQueue = dlsym(loader, "clCreateCommandQueue"),
                   .clReleaseCommandQueue = dlsym(loader, "clReleaseCommandQueue")};
  okl_handles handles = okl_device_unwrap(device);
  void *queue = cl.clCreateCommandQueue(handles.context, handles.device,
                                        OKL_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  if (queue) { /* Not every device has such queues. */
    expect_error(okl_stream_wrap(device, queue, &stream), OKL_ERROR_ARGUMENT, "out of order");
    cl.clReleaseCommandQueue(queue);
  }
  okl_device_free(other);
  okl_device_free(device);
}

Test(gpu_devices, opencl_refuses_pinned_memory_to_a_kernel_that_would_see_a_copy) {
  cr_assert_not_null(dlopen(built_file("tests/mock/libdiscrete.so"), RTLD_NOW | RTLD_GLOBAL), "%s",
                     dlerror());
  if (!is_tested("OpenCL")) cr_skip_test("no OpenCL device is being tested");
  okl_device *device;
  assert_ok(okl_device_open("OpenCL", &device));
  okl_kernel *add = build_slow_add(device);
  okl_memory *own = filled_ints(device, 1, 0, NULL), *pinned = filled_ints(device, 1, 0, "host: true");
  expect_error(okl_launch(add, 1, 1, pinned), OKL_ERROR_ARGUMENT,
               "'run' cannot take pinned (host: true) memory");
  assert_ok(okl_launch(add, 1, 1, own));
  cr_expect_eq(count_other_than(own, 1), 0);
  okl_memory_free(own);
  okl_memory_free(pinned);
  okl_kernel_free(add);
  okl_device_free(device);
}

Test(gpu_devices, an_error_of_the_vendors_compiler_names_the_users_line) {
  const char *path = write_test_file("mine.okl", "\n@kernel void run(int *x) {\n"
                                                 "  for (int i = 0; i < 8; ++i; @tile(8, @outer, @inner))\n"
                                                 "    x[i] = __no_such_variable;\n"
                                                 "}\n");
  for_each_gpu(form) {
    okl_kernel *kernel;
    expect_error(okl_kernel_from_file(form->device, path, "run", NULL, &kernel), OKL_ERROR_COMPILER,
                 "mine.okl:4:");
    expect_contains(okl_error_message(), "__no_such_variable");
  }
}

enum { THREADS = 4, LAUNCHES = 200 };

typedef struct worker {
  pthread_t thread;
  okl_kernel *kernel;
  okl_memory *cell;
  int number;
  okl_status status;
} worker;

static void *add_own_number(void *context) {
  worker *w = context;
  okl_stream *stream;
  w->status = okl_stream_new(okl_kernel_device(w->kernel), NULL, &stream);
  for (int i = 0; i < LAUNCHES && w->status == OKL_OK; ++i)
    w->status = okl_launch_on(stream, w->kernel, w->number, w->cell);
  okl_stream_free(stream);
  return NULL;
}
static int all_launches(int i) { return LAUNCHES * (i + 1); }

Test(gpu_devices, threads_that_share_a_kernel_keep_their_own_arguments) {
  for_each_gpu(form) {
    okl_kernel *kernel = build_kernel(form->device,
                                      "@kernel void run(int a, int *x) { for (int i = 0; i < 1; ++i; "
                                      "@tile(1, @outer, @inner)) x[i] += a; }",
                                      NULL);
    okl_memory *cells = guarded_memory(form->device, OKL_INT32, THREADS, NULL);
    worker workers[THREADS];
    for (int i = 0; i < THREADS; ++i) {
      workers[i] = (worker){.kernel = kernel, .number = i + 1};
      assert_ok(okl_memory_slice(cells, (size_t)i, 1, &workers[i].cell));
      cr_assert_eq(pthread_create(&workers[i].thread, NULL, add_own_number, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; ++i) {
      pthread_join(workers[i].thread, NULL);
      cr_expect_eq(workers[i].status, OKL_OK);
      okl_memory_free(workers[i].cell);
    }
    expect_ints(cells, all_launches);
    okl_memory_free(cells);
    okl_kernel_free(kernel);
  }
}

static okl_kernel *build_native(const test_form *form, int step) {
  write_test_file("native/step.h", "#include \"deep/value.h\"\n");
  write_test_file("native/deep/value.h", format_text("#define STEP %d\n", step));
  const char *body =
      strcmp(mode_of(form), "OpenCL") == 0
          ? "__kernel void run(int a, __global int *x) { int i = get_global_id(0);"
          : "extern \"C\" __global__ void run(int a, int *x) { int i = blockIdx.x * LANES + threadIdx.x;";
  const char *path =
      write_test_file("native/run.k", format_text("#include \"step.h\"\n%s x[i] = a + STEP * i; }", body));
  okl_kernel *kernel;
  assert_ok(
      okl_kernel_from_file(form->device, path, "run", "okl: {enabled: false}, defines: {LANES: 4}", &kernel));
  return kernel;
}
static int odd_number(int i) { return 2 * i + 1; }

Test(gpu_devices, a_native_kernel_takes_slices_and_follows_its_headers) {
  leave_out("dpcpp"); /* Its native kernels are host code that submits to a queue; see sycl.c. */
  for_each_gpu(form) {
    okl_memory *whole = guarded_memory(form->device, OKL_INT32, 1024 + 12, NULL), *x;
    assert_ok(okl_memory_slice(whole, 1024, OKL_ALL, &x));
    okl_launch_size size = {{3, 1, 1}, {4, 1, 1}};
    for (int step = 1; step <= 2; ++step) {
      okl_kernel *kernel = build_native(form, step);
      assert_ok(okl_launch_sized(NULL, &size, kernel, 1, x));
      expect_ints(x, step == 1 ? index_plus_one : odd_number);
      okl_kernel_free(kernel);
    }
    okl_memory_free(x);
    okl_memory_free(whole);
  }
}

Test(gpu_devices, a_program_may_end_with_a_launch_in_flight, .exit_code = 7) {
  setenv("POCL_CACHE_DIR", test_path("pocl"), 1); /* So that PoCL is still compiling. */
  okl_device *device = next_gpu(test_forms())->device;
  if (!device) {
    /* Criterion fails a skipped test that has an exit code. */
    fputs("[SKIP] gpu_devices::a_program_may_end_with_a_launch_in_flight: there is no device\n", stderr);
    exit(7);
  }
  static okl_kernel *volatile kernel;
  static okl_memory *volatile x;
  kernel = build_kernel(device, shared_kernel(40000), NULL);
  x = guarded_memory(device, OKL_INT32, 100, NULL);
  assert_ok(okl_launch(kernel, x));
  exit(7);
}
