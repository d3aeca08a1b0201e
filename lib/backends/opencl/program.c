/* Compiles and loads kernels on OpenCL. A program is always loaded from its binary, so a cold start runs the
 * same code as a warm one. */
#include "lib/backends/opencl/opencl.h"
#include "lib/base/surroundings.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const okl_option understood[] = {
    {"-cl-mad-enable", OKL_SWITCH, false},
    {"-cl-no-signed-zeros", OKL_SWITCH, false},
    {"-cl-unsafe-math-optimizations", OKL_SWITCH, false},
    {"-cl-finite-math-only", OKL_SWITCH, true},
    {"-cl-fast-relaxed-math", OKL_SWITCH, true},
    {"-cl-denorms-are-zero", OKL_SWITCH, false},
    {"-cl-opt-disable", OKL_SWITCH, false},
    {"-cl-single-precision-constant", OKL_SWITCH, true},
    {0},
};

static const okl_option_table option_table = {
    .generated = "-w",
    .native = "",
    .exact_math = "",                             /* Generated source turns contraction off itself. */
    .fast_math = "-cl-unsafe-math-optimizations", /* Infinities and NaNs keep their meaning. */
    .debug = "-cl-opt-disable",
    .line_tables = "",
    .understood = understood,
};

/* The version of OpenCL C that is asked for, as far as the device has it; 0 for the compiler's default. */
static int choose_language(const okl_build *build, const okl_cl_device *device) {
  const char *asked = okl_variable("OCCA_OPENCL_C_VERSION");
  okl_each (word, &build->flags.others)
    if (strncmp(*word, "-cl-std=", strlen("-cl-std=")) == 0) asked = *word;
  int version = asked                                              ? okl_cl_read_version(asked)
                : build->is_native || device->has_generic_pointers ? 20
                                                                   : 0;
  if (version < 12 && !build->is_native) return 0;
  /* A device of OpenCL 3.0 need not have OpenCL C 2.0. It offers what it can do of that as 3.0. */
  if (version >= 20 && device->version >= 30) return 30;
  return version < device->c_version ? version : device->c_version;
}

static const char *choose_options(okl_build *build, const okl_cl_device *device) {
  okl_text text = {.arena = &build->arena};
  okl_words options = okl_choose_options(build, &option_table);
  okl_each (option, &options) okl_text_format(&text, "%s ", *option);
  if (device->rounds_correctly && !build->request.fast_math)
    okl_text_put(&text, "-cl-fp32-correctly-rounded-divide-sqrt ");
  int language = choose_language(build, device);
  if (language) okl_text_format(&text, "-cl-std=CL%d.%d ", language / 10, language % 10);
  return okl_text_string(&text);
}

static int build_program(const okl_build *build, void *program, const char *options) {
  const okl_cl_device *device = build->order.device->state;
  return okl_cl.clBuildProgram(program, 1, &device->id, options, NULL, NULL);
}

/* The recipe's options are one string, as OpenCL takes them, and then a native kernel's folders. Drivers do
 * not agree on quoting, so a folder that would need it is opened, and goes by its descriptor. */
static int build_source(const okl_build *build, void *program) {
  enum { ADDED_BYTES = 64 };
  const okl_words *words = &build->recipe.options;
  size_t bytes = 0;
  okl_each (word, words) bytes += strlen(*word) + ADDED_BYTES;
  char *options = malloc(bytes + ADDED_BYTES);
  if (!options) return OKL_CL_OUT_OF_HOST_MEMORY;
  char *end = stpcpy(options, words->items[0]);
  int opened[words->count];
  for (int i = 1; i < words->count; ++i) {
    const char *folder = words->items[i];
    bool is_plain = !strpbrk(folder, " \t\n\v\f\r\"'\\");
    opened[i] = is_plain ? -1 : open(folder, O_PATH | O_CLOEXEC);
    if (is_plain) end = stpcpy(stpcpy(end, " -I "), folder);
    else end += sprintf(end, " -I /proc/%d/fd/%d", getpid(), opened[i]);
  }
  /* A driver's own cache may go by the source and the options alone. */
  if (build->is_native) okl_hash_spell(build->recipe.headers, stpcpy(end, " -D OKL_HEADERS_"));
  int error = build_program(build, program, options);
  for (int i = 1; i < words->count; ++i)
    if (opened[i] >= 0) close(opened[i]);
  free(options);
  return error;
}

static int take_log(const okl_cl_device *device, void *program, okl_bytes *out) {
  int error =
      okl_cl.clGetProgramBuildInfo(program, device->id, OKL_CL_PROGRAM_BUILD_LOG, 0, NULL, &out->length);
  if (error) return error;
  if (!(out->bytes = calloc(out->length + 1, 1))) return OKL_CL_OUT_OF_HOST_MEMORY;
  return okl_cl.clGetProgramBuildInfo(program, device->id, OKL_CL_PROGRAM_BUILD_LOG, out->length, out->bytes,
                                      NULL);
}

/* An application's context may have other devices. Nothing was built for those, so their sizes are 0. */
static int take_binary(void *program, okl_bytes *out) {
  uint32_t count;
  int error = okl_cl.clGetProgramInfo(program, OKL_CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);
  if (error) return error;
  size_t sizes[count];
  char *binaries[count];
  memset(sizes, 0, sizeof sizes);
  memset(binaries, 0, sizeof binaries);
  if ((error = okl_cl.clGetProgramInfo(program, OKL_CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL)))
    return error;
  uint32_t ours = 0;
  while (ours < count && !sizes[ours]) ++ours;
  if (ours == count) return OKL_CL_INVALID_PROGRAM_EXECUTABLE;
  out->length = sizes[ours];
  if (!(binaries[ours] = out->bytes = calloc(out->length + 1, 1))) return OKL_CL_OUT_OF_HOST_MEMORY;
  return okl_cl.clGetProgramInfo(program, OKL_CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL);
}

static okl_status compile_source(const okl_build *build, const char *source, okl_bytes *out) {
  const okl_cl_device *device = build->order.device->state;
  int error;
  void *program = okl_cl.clCreateProgramWithSource(device->context, 1, &source, NULL, &error);
  if (!error) error = build_source(build, program);
  bool is_refused = error == OKL_CL_BUILD_PROGRAM_FAILURE;
  if (is_refused) error = take_log(device, program, out);
  else if (!error) error = take_binary(program, out);
  if (program) okl_cl.clReleaseProgram(program);
  if (error) return okl_cl_fail(error, "compile kernel '%s'", build->order.name);
  return is_refused ? OKL_ERROR_SOURCE : OKL_OK;
}

static okl_status compile(okl_build *build, okl_hash *key, okl_bytes *out) {
  (void)key;
  return okl_compile_for_gpu(build, compile_source, out);
}

okl_status okl_cl_choose_target(okl_build *build) {
  const okl_cl_device *device = build->order.device ? build->order.device->state : NULL;
  build->request.generic_pointers =
      device && device->has_generic_pointers && choose_language(build, device) >= 20;
  build->request.hide_negations = device && device->loses_negations;
  return OKL_OK;
}

okl_status okl_cl_write_recipe(okl_build *build) {
  if (!build->order.device)
    return okl_fail(OKL_ERROR_UNSUPPORTED, "kernel '%s': OpenCL compiles only on a device",
                    build->order.name);
  const okl_cl_device *device = build->order.device->state;
  const char *options = choose_options(build, device);
  okl_recipe *recipe = &build->recipe;
  *recipe = (okl_recipe){.code = device->identity,
                         .target = build->order.device->hardware.name,
                         .suffix = ".clbin",
                         .compiler = "OpenCL",
                         .compile = compile};
  okl_hash_add_string(&recipe->code, okl_target_source(build));
  okl_hash_add_string(&recipe->code, options);
  okl_push(&build->arena, &recipe->options, options);
  okl_words folders = build->is_native ? okl_native_folders(build) : (okl_words){0};
  okl_add_words(&build->arena, &recipe->options, folders);
  if (!build->order.binary) okl_key_gpu_recipe(build, device->identity);
  return okl_check_shared_storage(build, &device->limits);
}

static int find_function(okl_program *program, const char *symbol) {
  okl_cl_function *function = &program->functions[program->function_count];
  int error;
  *function = (okl_cl_function){.kernel = okl_cl.clCreateKernel(program->handle, symbol, &error),
                                .mutex = PTHREAD_MUTEX_INITIALIZER};
  if (error) return error;
  ++program->function_count;
  error = okl_cl.clGetKernelInfo(function->kernel, OKL_CL_KERNEL_NUM_ARGS, sizeof function->argument_count,
                                 &function->argument_count, NULL);
  if (error) return error;
  if (!(function->scalars = calloc(function->argument_count + 1, sizeof *function->scalars)))
    return OKL_CL_OUT_OF_HOST_MEMORY;
  return okl_cl.clGetKernelWorkGroupInfo(function->kernel, program->device->id, OKL_CL_KERNEL_WORK_GROUP_SIZE,
                                         sizeof function->most_lanes, &function->most_lanes, NULL);
}

void okl_cl_unload(okl_program *program) {
  while (program->function_count) {
    okl_cl_function *function = &program->functions[--program->function_count];
    okl_cl.clReleaseKernel(function->kernel);
    free(function->scalars);
  }
  free(program->functions);
  if (program->handle) okl_cl.clReleaseProgram(program->handle);
  free(program);
}

static int load_program(const okl_build *build, okl_bytes binary, okl_program *program) {
  const okl_cl_device *device = program->device;
  int count = okl_entry_count(build), error;
  if (!(program->functions = calloc((size_t)count + 1, sizeof *program->functions)))
    return OKL_CL_OUT_OF_HOST_MEMORY;
  const unsigned char *bytes = (const unsigned char *)binary.bytes;
  program->handle =
      okl_cl.clCreateProgramWithBinary(device->context, 1, &device->id, &binary.length, &bytes, NULL, &error);
  if (!error) error = build_program(build, program->handle, build->recipe.options.items[0]);
  for (int i = 0; !error && i < count; ++i) error = find_function(program, okl_entry_symbol(build, i));
  return error;
}

okl_status okl_cl_load(const okl_build *build, okl_bytes binary, const char *path, okl_program **out) {
  (void)path;
  okl_program *program = calloc(1, sizeof *program);
  if (!program) return okl_fail_no_memory();
  program->device = build->order.device->state;
  okl_start_gpu_program(build, &program->device->limits, &program->common);
  int error = load_program(build, binary, program);
  if (!error) {
    *out = program;
    return OKL_OK;
  }
  okl_cl_unload(program);
  if (error == OKL_CL_INVALID_KERNEL_NAME && build->is_native)
    return okl_fail(OKL_ERROR_SOURCE, "%s has no __kernel function named '%s'", build->request.path,
                    build->order.name);
  return okl_cl_fail(error, "load kernel '%s'", build->order.name);
}
