/* The recipe of a kernel's shared object, and its loading. */
#include "lib/backends/cpu/check/check.h"
#include "lib/backends/cpu/cpu.h"
#include "lib/base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- The recipe ---- */

static okl_hash hash_code(okl_build *build) {
  const okl_cpu_target *target = build->target;
  const okl_host *host = okl_describe_host();
  okl_hash code = {0};
  okl_hash_add_string(&code, okl_target_source(build));
  okl_hash_add_string(&code, !build->is_native ? "OKL" : okl_is_native_c(build) ? "C" : "C++");
  okl_hash_add(&code, (bool[]){build->request.fast_math, build->debug}, 2 * sizeof(bool));
  if (build->is_native) {
    okl_hash_add_words(&code, build->flags.others);
    okl_hash_add_string(&code, target->linker_flags ? target->linker_flags : "");
    okl_hash_add_string(&code, build->order.mode->name);
  }
  if (target->native) okl_hash_add(&code, host->identity, sizeof host->identity);
  else okl_hash_add_string(&code, target->isa->name);
  return code;
}

/* An OKL entry's symbol carries the hash of its code, so that no other object can be taken for this one. */
enum { NAME_BYTES = 64 /* Enough for a profile to tell kernels apart. */, SYMBOL_BYTES = 2 * NAME_BYTES };
static const char *name_symbol(const okl_build *build, int entry, char out[SYMBOL_BYTES]) {
  if (build->is_native) return build->order.name;
  char digits[OKL_HASH_DIGITS + 1];
  okl_hash_spell(build->recipe.code, digits);
  snprintf(out, SYMBOL_BYTES, "%.*s_%s_%d", NAME_BYTES, okl_entry_symbol(build, entry), digits, entry);
  return out;
}

static okl_status compile(okl_build *build, okl_hash *key, okl_bytes *out) {
  if (build->is_native) return okl_compile_native(build, key, out);
  const okl_cpu_target *target = build->target;
  okl_words flags = target->flags;
  char symbol[SYMBOL_BYTES];
  for (int i = 0; i < okl_entry_count(build); ++i)
    okl_push(&build->arena, &flags,
             okl_format(&build->arena, "-D%s=%s", okl_entry_symbol(build, i), name_symbol(build, i, symbol)));
  return target->compiler.toolchain == OKL_PLUGIN ? okl_compile_in_process(build, flags, out)
                                                  : okl_compile_externally(build, flags, out, NULL);
}

okl_status okl_cpu_write_recipe(okl_build *build) {
  const okl_cpu_target *target = build->target;
  okl_recipe *recipe = &build->recipe;
  *recipe = (okl_recipe){.code = hash_code(build),
                         .target = target->native ? "native" : target->isa->name,
                         .preference = target->native ? 0 : OKL_CACHE_LINE / target->isa->unit.bytes,
                         .key = target->compiler.identity,
                         .suffix = ".so",
                         .compiler = target->compiler.path,
                         .compile = compile,
                         .add_files = build->is_native ? okl_add_native_files : NULL};
  okl_add_words(&build->arena, &recipe->options, target->compiler.words);
  okl_add_words(&build->arena, &recipe->options, target->flags);
  okl_hash_add(&recipe->key, &recipe->code, sizeof recipe->code);
  okl_hash_add_words(&recipe->key, target->flags);
  if (target->passes) okl_hash_add_string(&recipe->key, target->passes);
  okl_hash_add(&recipe->key, &okl_describe_host()->glibc_version, sizeof(int));
  return OKL_OK;
}

/* ---- Loading ---- */

/* dlopen returns the old object for a path that is still loaded, and descriptors are reused. So each load
 * spells its path differently: the bits of a counter, as "./" and "/". */
static void *open_descriptor(int descriptor) {
  static atomic_ullong loads;
  char path[192], *end = stpcpy(path, "/proc/self/fd/");
  for (unsigned long long bits = ++loads; bits; bits >>= 1) end = stpcpy(end, bits & 1 ? "./" : "/");
  snprintf(end, (size_t)(path + sizeof path - end), "%d", descriptor);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* For a binary that is in no cache, or in one whose files cannot be executed. */
static okl_status open_from_memory(const okl_build *build, okl_bytes binary, void **library) {
  int descriptor = memfd_create("okl-kernel", MFD_CLOEXEC);
  int error = descriptor < 0 ? errno : okl_write_all(descriptor, binary.bytes, binary.length);
  errno = error;
  *library = error ? NULL : open_descriptor(descriptor);
  bool ran_out = errno == ENOMEM;
  if (descriptor >= 0) close(descriptor);
  if (*library) return OKL_OK;
  if (ran_out) return okl_fail_no_memory();
  const char *why = error ? strerror(error) : dlerror(), *after_path = strstr(why, ": ");
  return okl_fail(OKL_ERROR_COMPILER, "cannot load kernel '%s' of %s: %s", build->order.name,
                  build->request.path, after_path ? after_path + 2 : why);
}

/* dlsym also searches the libraries that an object needs, where a user's name may well be found. */
static bool is_defined_in(void *library, const void *symbol) {
  struct link_map *own, *found;
  return dlinfo(library, RTLD_DI_LINKMAP, &own) == 0 &&
         dladdr1(symbol, &(Dl_info){0}, (void **)&found, RTLD_DL_LINKMAP) && found == own;
}

static okl_status find_function(const okl_build *build, void *library, const char *symbol,
                                okl_cpu_function **out) {
  void *address = dlsym(library, symbol);
  *out = (okl_cpu_function *)address;
  if (!build->is_native)
    return address
               ? OKL_OK
               : okl_fail(OKL_ERROR_COMPILER, "cannot load kernel '%s': %s", build->order.name, dlerror());
  if (address && is_defined_in(library, address)) return OKL_OK;
  return okl_fail(OKL_ERROR_SOURCE, "%s: error: there is no function '%s'; in C++ it must be extern \"C\"",
                  build->request.path, symbol);
}

static okl_status open_library(const okl_build *build, okl_bytes binary, const char *path, void **library) {
  /* An object that was linked with -ffast-math turns on flush-to-zero as it is loaded. */
  fenv_t arithmetic;
  fegetenv(&arithmetic);
  *library = *path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
  okl_status status = *library ? OKL_OK : open_from_memory(build, binary, library);
  fesetenv(&arithmetic);
  return status;
}

okl_status okl_cpu_load(const okl_build *build, okl_bytes binary, const char *path, okl_program **out) {
  int count = okl_entry_count(build);
  okl_program *program = malloc(sizeof *program + (size_t)count * sizeof(okl_cpu_function *));
  if (!program) return okl_fail_no_memory();
  okl_status status = open_library(build, binary, path, &program->library);
  char symbol[SYMBOL_BYTES];
  for (int i = 0; i < count && status == OKL_OK; ++i)
    status = find_function(build, program->library, name_symbol(build, i, symbol), &program->functions[i]);
  if (status == OKL_OK && build->request.check.is_on) status = okl_connect_checker(program->library);
  if (status == OKL_OK) *out = program;
  else okl_cpu_unload(program);
  return status;
}

void okl_cpu_unload(okl_program *program) {
  if (program->library) dlclose(program->library);
  free(program);
}
