/* Native kernels on a CPU: C++ or C functions, which the application's own compiler builds. */
#include "lib/backends/cpu/cpu.h"
#include "lib/base/surroundings.h"
#include "lib/core/includes.h"

/* ---- The command ---- */

static const char *variable_or_property(okl_build *build, const char *variable, const char *path) {
  return okl_variable(variable) ? okl_variable(variable) : okl_property_string(build, path, NULL);
}

/* The choice may have several words, as in "ccache g++". */
static okl_status choose_compiler(okl_build *build, okl_cpu_compiler *out) {
  bool is_c = okl_is_native_c(build);
  const char *variable = is_c ? "OCCA_CC" : "OCCA_CXX",
             *name = variable_or_property(build, variable, "compiler");
  if (!name) name = okl_variable(is_c ? "CC" : "CXX");
  okl_words words = {0};
  if (name) okl_split_words(&build->arena, name, &words);
  if (!words.count) okl_push(&build->arena, &words, is_c ? "cc" : "c++");
  return okl_find_named_compiler(build, words,
                                 okl_format(&build->arena, "%s, or the property 'compiler'", variable), out);
}

static void add_options(okl_build *build, const char *option, okl_words values, okl_words *flags) {
  okl_each (value, &values) {
    okl_push(&build->arena, flags, option);
    okl_push(&build->arena, flags, *value);
  }
}

/* Folders that nobody named must not hide a <standard> header. */
static void add_header_flags(okl_build *build, okl_cpu_target *target) {
  okl_words named = target->folders = okl_header_folders(build);
  named.count -= OKL_IMPLIED_FOLDERS;
  add_options(build, "-I", named, &target->flags);
  add_options(build, "-iquote", target->folders, &target->flags);
}

static void add_linker_flags(okl_build *build, okl_cpu_target *target, const char *variable) {
  okl_words folders = {0}, *flags = &target->flags;
  okl_add_listed_folders(&build->arena, "OCCA_LIBRARY_PATH", &folders);
  add_options(build, "-L", folders, flags);
  const char *shared = variable_or_property(build, "OCCA_COMPILER_SHARED_FLAGS", "compiler_shared_flags");
  target->linker_flags = variable_or_property(build, variable, "compiler_linker_flags");
  okl_split_words(&build->arena, shared ? shared : "-shared -fPIC", flags);
  if (target->linker_flags) okl_split_words(&build->arena, target->linker_flags, flags);
}

okl_status okl_complete_native_target(okl_build *build, okl_cpu_target *target, const char *linker_variable) {
  okl_arena *arena = &build->arena;
  okl_status status = okl_choose_isa(build, &target->isa);
  if (status != OKL_OK) return status;
  okl_words *flags = &target->flags;
  if (!build->flags.others.count) okl_push(arena, flags, "-O3");
  okl_add_words(arena, flags, build->flags.others);
  if (target->isa) okl_push(arena, flags, okl_format(arena, "-march=%s", target->isa->arch));
  if (build->debug) okl_split_words(arena, "-O0 -g", flags);
  if (build->order.mode->mode == OKL_MODE_OPENMP) okl_push(arena, flags, "-fopenmp");
  /* Or the static data of inline functions and templates would be that of the first kernel to be loaded. */
  if (target->compiler.toolchain == OKL_GCC && !okl_is_native_c(build))
    okl_push(arena, flags, "-fno-gnu-unique");
  add_header_flags(build, target);
  add_linker_flags(build, target, linker_variable);
  target->native = !target->isa; /* Any of the user's flags may mean -march=native. */
  build->target = target;
  return build->status;
}

okl_status okl_choose_native_target(okl_build *build) {
  okl_cpu_target *target = okl_arena_new(&build->arena, okl_cpu_target);
  okl_status status = build->order.binary ? OKL_OK : choose_compiler(build, &target->compiler);
  return status == OKL_OK ? okl_complete_native_target(build, target, "OCCA_LDFLAGS") : status;
}

/* ---- Launching. Every argument is a pointer, and our ABIs let a caller pass more than the callee takes.
 * ---- */

#define TIMES_4(each, at) each(at), each(at + 1), each(at + 2), each(at + 3)
#define TIMES_16(each, at)                                                                                   \
  TIMES_4(each, at), TIMES_4(each, at + 4), TIMES_4(each, at + 8), TIMES_4(each, at + 12)
#define TIMES_64(each, at)                                                                                   \
  TIMES_16(each, at), TIMES_16(each, at + 16), TIMES_16(each, at + 32), TIMES_16(each, at + 48)
#define TIMES_256(each, at)                                                                                  \
  TIMES_64(each, at), TIMES_64(each, at + 64), TIMES_64(each, at + 128), TIMES_64(each, at + 192)
#define PARAMETER(at) const void *
#define ARGUMENT(at) pointers[at]
#define CALL(function, times) ((void (*)(times(PARAMETER, 0)))(void (*)(void))(function))(times(ARGUMENT, 0))

enum { FEW_ARGUMENTS = 16 };
_Static_assert(OKL_MAX_PARAMETERS == 256, "the longest call below passes every argument");

okl_status okl_cpu_launch_native(const okl_call *call, const okl_grid *grid, int count,
                                 const okl_native_argument *arguments) {
  (void)grid;
  const void *pointers[OKL_MAX_PARAMETERS];
  for (int i = 0; i < (count <= FEW_ARGUMENTS ? FEW_ARGUMENTS : OKL_MAX_PARAMETERS); ++i)
    pointers[i] = i >= count           ? NULL
                  : arguments[i].value ? arguments[i].value
                                       : okl_buffer_address(arguments[i].buffer);
  if (count <= FEW_ARGUMENTS) CALL(call->program->functions[0], TIMES_16);
  else CALL(call->program->functions[0], TIMES_256);
  return OKL_OK;
}
