/* Compiles and loads OKL kernels on SYCL. icpx makes SPIR-V of the device code alone, and the driver compiles
 * that. The binary is the driver's where it gives one, and otherwise the SPIR-V. */
#include "lib/backends/sycl/configuration.h"
#include "lib/backends/sycl/sycl.h"
#include "lib/base/surroundings.h"

#include <stdio.h>
#include <stdlib.h>

#define PORTABLE "spir64"
#define ORIGIN "OCCA_DPCPP_COMPILER"

typedef struct sycl_target {
  okl_cpu_compiler compiler;
  const okl_sycl_device *device; /* NULL if the binary is for any device. */
  bool is_spirv;
  const char *driver_options;
} sycl_target;

/* ---- Options ---- */

static const okl_option understood[] = {
    {"-ffp-contract", OKL_SETTING, false},
    {"-funsafe-math-optimizations", OKL_SWITCH, false},
    {"-fno-unroll-loops", OKL_SWITCH, false},
    {0},
};

/* The launch passes every parameter, so none may be dropped. */
static const okl_option_table option_table = {
    .generated =
        "-fsycl -fsycl-device-only -fsycl-device-obj=spirv -fno-sycl-dead-args-optimization -std=c++17 "
        "-O2 -w -fno-strict-aliasing -ffp-model=precise",
    .exact_math = "-ffp-contract=off",
    .fast_math =
        "-ffp-contract=fast -funsafe-math-optimizations", /* Infinities and NaNs keep their meaning. */
    .debug = "-O0 -g",
    .line_tables = "-gline-tables-only",
    .understood = understood,
};

/* The user's options for Level Zero, such as -ze-opt-large-register-file. */
static const char *level_zero_options(okl_build *build) {
  okl_text text = {.arena = &build->arena};
  okl_each (word, &build->flags.others)
    if (strncmp(*word, "-ze-", strlen("-ze-")) == 0) okl_text_format(&text, " %s", *word);
  return okl_text_string(&text);
}

/* SPIR-V does not say how division and roots are rounded. */
static const char *choose_driver_options(okl_build *build, const okl_sycl_facts *facts) {
  const char *own = facts->is_opencl ? "" : level_zero_options(build);
  if (!facts->rounds_correctly || build->request.fast_math) return own;
  return okl_format(&build->arena, "-%s-fp32-correctly-rounded-divide-sqrt%s", facts->is_opencl ? "cl" : "ze",
                    own);
}

/* ---- Compiling ---- */

okl_status okl_sycl_find_compiler(okl_build *build, const char *otherwise, okl_cpu_compiler *out) {
  const char *named = okl_variable(ORIGIN) ? okl_variable(ORIGIN) : otherwise;
  okl_words command = {0};
  if (named) okl_split_words(&build->arena, named, &command);
  if (!command.count) okl_push(&build->arena, &command, OKL_SYCL_COMPILER);
  return okl_find_named_compiler(build, command, ORIGIN, out);
}

static okl_status name_compiler(okl_build *build, char out[PATH_MAX]) {
  if (setjmp(*build->arena.escape)) return okl_fail_no_memory();
  okl_cpu_compiler compiler;
  okl_status status = okl_sycl_find_compiler(build, NULL, &compiler);
  if (status == OKL_OK) snprintf(out, PATH_MAX, "%s, to SPIR-V", compiler.path);
  return status;
}

okl_status okl_sycl_describe_compiler(char out[PATH_MAX]) {
  jmp_buf escape;
  okl_build build = {.arena = {.escape = &escape}};
  okl_status status = name_compiler(&build, out);
  okl_arena_free(&build.arena);
  return status;
}

static okl_status run_compiler(okl_arena *arena, const okl_build *build, const char *source, okl_bytes *out) {
  if (setjmp(*arena->escape)) return okl_fail_no_memory();
  const sycl_target *target = build->target;
  const char *whole = okl_format(arena, "%s#line 1 \"<generated>\"\n%s", OKL_SYCL_STAND_IN, source);
  return okl_run_compiler(
      arena, (okl_compiler_job){&target->compiler, build->recipe.options, whole, .is_cpp = true}, out);
}

static okl_status make_spirv(const okl_build *build, const char *source, okl_bytes *out) {
  jmp_buf escape;
  okl_arena arena = {.escape = &escape};
  okl_status status = run_compiler(&arena, build, source, out);
  okl_arena_free(&arena);
  const char *log = status == OKL_ERROR_COMPILER ? strchr(okl_error_message(), '\n') : NULL;
  if (!log) return status;
  return (out->bytes = strdup(log + 1)) ? OKL_ERROR_SOURCE : okl_fail_no_memory();
}

/* Level Zero gives no binary, but keeps its own, so that the load finds this work done. */
static okl_status run_driver(const okl_build *build, okl_bytes *binary) {
  const sycl_target *target = build->target;
  okl_sycl_code code = {binary->bytes, binary->length, true, target->driver_options};
  okl_bytes made = {0};
  okl_sycl_failure failure = okl_sycl->compile(target->device->handles, code, &made.bytes, &made.length);
  if (!failure && target->is_spirv) return OKL_OK;
  free(binary->bytes);
  if (failure) free(made.bytes);
  *binary = failure ? (okl_bytes){0} : made;
  return okl_sycl_check(failure, "compile kernel '%s' of %s", build->order.name, build->request.path)
             ? OKL_ERROR_COMPILER
             : OKL_OK;
}

static okl_status compile(okl_build *build, okl_hash *key, okl_bytes *out) {
  (void)key;
  const sycl_target *target = build->target;
  okl_status status = okl_compile_for_gpu(build, make_spirv, out);
  return status == OKL_OK && target->device ? run_driver(build, out) : status;
}

/* ---- The recipe ---- */

static okl_status check_simd_lengths(okl_build *build, const okl_sycl_facts *facts) {
  for (int i = 0; i < okl_entry_count(build); ++i) {
    int length = build->translation->kernels->entries[i].simd_length;
    if (!length || (length <= 64 && facts->simd_lengths >> (length - 1) & 1)) continue;
    okl_text lengths = {.arena = &build->arena};
    for (int bit = 0; bit < 64; ++bit)
      if (facts->simd_lengths >> bit & 1)
        okl_text_format(&lengths, "%s%d", lengths.length ? ", " : "", bit + 1);
    return okl_fail(OKL_ERROR_DEVICE, "kernel '%s' of %s has a simd_length of %d, but %s has only %s",
                    build->order.name, build->request.path, length, facts->hardware.name,
                    okl_text_string(&lengths));
  }
  return OKL_OK;
}

static okl_status check_device(okl_build *build, const okl_sycl_device *device) {
  if (!device->facts.takes_spirv)
    return okl_fail(OKL_ERROR_UNSUPPORTED,
                    "kernel '%s': %s takes no SPIR-V; open it in its vendor's own mode", build->order.name,
                    device->facts.hardware.name);
  okl_status status = check_simd_lengths(build, &device->facts);
  return status == OKL_OK ? okl_check_shared_storage(build, &device->limits) : status;
}

static okl_status aim(okl_build *build, const okl_sycl_device *device, sycl_target *target) {
  const okl_binary *supplied = build->order.binary;
  const char *arch = okl_property_string(build, "arch", NULL);
  if (arch && strcmp(arch, PORTABLE) != 0)
    return okl_fail(OKL_ERROR_PROPERTY,
                    "in dpcpp mode the property 'arch' can only be " PORTABLE ", not '%s'", arch);
  bool is_portable = arch || (supplied && strcmp(supplied->target, PORTABLE) == 0);
  target->device = is_portable ? NULL : device;
  target->is_spirv = !target->device || !device->facts.is_opencl;
  target->driver_options = device ? choose_driver_options(build, &device->facts) : "";
  return build->status == OKL_OK && device ? check_device(build, device) : build->status;
}

okl_status okl_sycl_choose_target(okl_build *build) {
  const okl_sycl_device *device = build->order.device ? build->order.device->state : NULL;
  build->request.hide_negations =
      device && okl_loses_negations(device->facts.platform, &device->facts.hardware);
  return build->is_native && !build->order.is_listing ? okl_sycl_choose_native_target(build) : OKL_OK;
}

okl_status okl_sycl_write_recipe(okl_build *build) {
  if (build->is_native) return okl_sycl_write_native_recipe(build);
  const okl_sycl_device *device = build->order.device ? build->order.device->state : NULL;
  sycl_target *target = okl_arena_new(&build->arena, sycl_target);
  build->target = target;
  okl_status status = aim(build, device, target);
  if (status == OKL_OK && !build->order.binary)
    status = okl_sycl_find_compiler(build, NULL, &target->compiler);
  if (status != OKL_OK) return status;

  const okl_sycl_device *sole_device = target->is_spirv ? NULL : device; /* That can load the binary. */
  okl_recipe *recipe = &build->recipe;
  *recipe = (okl_recipe){.target = sole_device ? sole_device->facts.hardware.name : PORTABLE,
                         .preference = target->is_spirv,
                         .suffix = target->is_spirv ? ".spv" : ".clbin",
                         .compiler = target->compiler.path,
                         .options = okl_choose_options(build, &option_table),
                         .compile = compile};
  okl_hash_add_string(&recipe->code, okl_target_source(build));
  okl_hash_add_words(&recipe->code, recipe->options);
  okl_hash_add_string(&recipe->code, recipe->target);
  okl_hash_add_string(&recipe->code, sole_device ? sole_device->facts.driver : level_zero_options(build));
  okl_hash identity = target->compiler.identity;
  okl_hash_add_string(&identity, OKL_SYCL_STAND_IN);
  okl_key_gpu_recipe(build, identity);
  return OKL_OK;
}

/* ---- Loading ---- */

static okl_status load_entries(const okl_build *build, okl_bytes binary, okl_sycl_program *program) {
  const sycl_target *target = build->target;
  okl_sycl_code code = {binary.bytes, binary.length, target->is_spirv, target->driver_options};
  program->kernel_count = okl_entry_count(build);
  for (int i = 0; i < program->kernel_count; ++i) program->kernels[i].symbol = okl_entry_symbol(build, i);
  return okl_sycl_check(
      okl_sycl->load(program->device->handles, code, program->kernels, program->kernel_count),
      "load kernel '%s'", build->order.name);
}

okl_status okl_sycl_load(const okl_build *build, okl_bytes binary, const char *path, okl_program **out) {
  okl_sycl_program *program =
      calloc(1, sizeof *program + (size_t)okl_entry_count(build) * sizeof *program->kernels);
  if (!program) return okl_fail_no_memory();
  program->device = build->order.device->state;
  okl_start_gpu_program(build, &program->device->limits, &program->common);
  okl_status status = build->is_native ? okl_sycl_load_native(build, binary, path, &program->native)
                                       : load_entries(build, binary, program);
  if (status == OKL_OK) *out = (okl_program *)program;
  else okl_sycl_unload((okl_program *)program);
  return status;
}

void okl_sycl_unload(okl_program *loaded) {
  okl_sycl_program *program = (okl_sycl_program *)loaded;
  if (program->native) okl_cpu_unload(program->native);
  okl_sycl->unload(program->kernels, program->kernel_count);
  free(program);
}
