/* Gets a kernel's machine code: from this process, from the cache, or from a compiler. */
#include "lib/backends/cpu/cpu.h"
#include "lib/core/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_mutex_t programs_mutex = PTHREAD_MUTEX_INITIALIZER;
static okl_program *programs;

/* Of the compiler's command and input. */
static okl_hash make_key(okl_build *build) {
  const okl_cpu_target *target = build->target;
  const okl_host *host = okl_describe_host();
  okl_hash key = target->compiler.identity;
  if (build->is_native) {
    okl_hash_add_string(&key, build->native_source);
    okl_hash_add_string(&key, okl_is_native_c(build) ? "C" : "C++");
  } else okl_hash_add(&key, build->translation->source, build->translation->source_length);
  okl_each (flag, &target->flags) okl_hash_add_string(&key, *flag);
  if (target->passes) okl_hash_add_string(&key, target->passes);
  okl_hash_add(&key, &host->glibc_version, sizeof host->glibc_version);
  if (target->native) okl_hash_add(&key, host->identity, sizeof host->identity);
  return key;
}

static void locate(okl_cache_job *job) {
  const okl_build *build = job->context;
  okl_hash key = job->work;
  if (build->is_native) okl_add_native_files(build, &key);
  okl_cache_locate(key, ".so", &job->entry);
}

/* Each OKL entry's symbol carries the key, so that no other object can be taken for this one. */
static okl_words name_symbols(okl_build *build, okl_hash key) {
  okl_words symbols = {0};
  if (build->is_native) {
    okl_push(&build->arena, &symbols, build->order.name);
    return symbols;
  }
  const okl_signature *kernel = build->translation->kernels;
  char digits[OKL_HASH_DIGITS + 1];
  okl_hash_spell(key, digits);
  for (int i = 0; i < kernel->entry_count; ++i)
    okl_push(&build->arena, &symbols, okl_format(&build->arena, "%s_%s", kernel->entries[i].symbol, digits));
  return symbols;
}

static okl_cache_notes announce(okl_build *build, okl_words flags) {
  const okl_cpu_target *target = build->target;
  okl_words options = {0};
  okl_each (word, &target->compiler.words) okl_push(&build->arena, &options, *word);
  okl_each (flag, &flags) okl_push(&build->arena, &options, *flag);
  return okl_announce_compile(build, target->compiler.path, options);
}

/* Only compiling a native kernel shows which files it reads, so that moves its entry. */
static okl_status compile(okl_cache_job *job, okl_bytes *out) {
  okl_build *build = job->context;
  const okl_cpu_target *target = build->target;
  okl_words flags = target->flags, symbols = name_symbols(build, job->work);
  for (int i = 0; !build->is_native && i < symbols.count; ++i)
    okl_push(&build->arena, &flags,
             okl_format(&build->arena, "-D%s=%s", build->translation->kernels->entries[i].symbol,
                        symbols.items[i]));
  job->notes = announce(build, flags);
  if (target->compiler.toolchain == OKL_PLUGIN) return okl_compile_in_process(build, flags, out);
  okl_hash key = job->work;
  okl_status status = build->is_native ? okl_compile_native(build, &key, out)
                                       : okl_compile_externally(build, flags, out, NULL);
  okl_cache_locate(key, ".so", &job->entry);
  job->notes.log = build->log.bytes;
  return status;
}

static void plan(okl_build *build, okl_cache_job *job) {
  *job = (okl_cache_job){
      .work = make_key(build), .arena = &build->arena, .context = build, .make = compile, .relocate = locate};
  locate(job);
}

okl_status okl_cpu_compile(okl_build *build, char path[PATH_MAX]) {
  okl_cache_job job;
  okl_bytes binary;
  plan(build, &job);
  okl_status status = okl_cache_obtain(&job, &binary);
  free(binary.bytes);
  stpcpy(path, job.path);
  return status;
}

/* dlopen returns the old object for a path that is still loaded, and descriptors are reused. So each load
 * spells its path differently: the bits of a counter, as "./" and "/". */
static void *open_descriptor(int descriptor) {
  static atomic_ullong loads;
  char path[192], *end = stpcpy(path, "/proc/self/fd/");
  for (unsigned long long bits = ++loads; bits; bits >>= 1) end = stpcpy(end, bits & 1 ? "./" : "/");
  snprintf(end, (size_t)(path + sizeof path - end), "%d", descriptor);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* For a cache that cannot be written, or whose files cannot be executed. */
static okl_status open_from_memory(const okl_build *build, okl_bytes binary, void **library) {
  int descriptor = memfd_create("okl-kernel", MFD_CLOEXEC);
  int error = descriptor < 0 ? errno : okl_write_all(descriptor, binary.bytes, binary.length);
  *library = error ? NULL : open_descriptor(descriptor);
  if (descriptor >= 0) close(descriptor);
  if (*library) return OKL_OK;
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

static okl_status open_program(const okl_build *build, okl_program *program, okl_bytes binary,
                               okl_words symbols) {
  /* An object that was linked with -ffast-math turns on flush-to-zero as it is loaded. */
  fenv_t arithmetic;
  fegetenv(&arithmetic);
  if (*program->path) program->library = dlopen(program->path, RTLD_NOW | RTLD_LOCAL);
  okl_status status = program->library ? OKL_OK : open_from_memory(build, binary, &program->library);
  fesetenv(&arithmetic);
  for (int i = 0; i < symbols.count && status == OKL_OK; ++i)
    status = find_function(build, program->library, symbols.items[i], &program->functions[i]);
  return status;
}

static void free_program(okl_program *program) {
  if (program && program->library) dlclose(program->library);
  free(program);
}

/* The folder counts: after it changes, a build must leave its entry in the new one. So does the
 * name, since the native kernels of a file share one binary. */
static okl_hash identify(const okl_build *build, const okl_cache_entry *entry) {
  okl_hash key = entry->key;
  okl_hash_add_string(&key, entry->root);
  okl_hash_add_string(&key, build->order.name);
  return key;
}

static okl_program *new_program(const okl_build *build, const okl_cache_job *job, int function_count) {
  size_t table_bytes = (size_t)function_count * sizeof(okl_cpu_function *);
  okl_program *program = malloc(sizeof *program + table_bytes + strlen(job->path) + 1);
  if (!program) return NULL;
  *program = (okl_program){.references = 1, .key = identify(build, &job->entry)};
  program->path = (char *)(program->functions + function_count);
  stpcpy(program->path, job->path);
  return program;
}

static okl_program *share_loaded(okl_hash key) {
  pthread_mutex_lock(&programs_mutex);
  okl_program *program = programs;
  while (program && !XXH128_isEqual(program->key, key)) program = program->next;
  if (program) ++program->references;
  pthread_mutex_unlock(&programs_mutex);
  return program;
}

static void publish(okl_program *program) {
  pthread_mutex_lock(&programs_mutex);
  program->next = programs;
  programs = program;
  pthread_mutex_unlock(&programs_mutex);
}

okl_status okl_cpu_load(okl_build *build, okl_program **out) {
  okl_cache_job job;
  plan(build, &job);
  if ((*out = share_loaded(identify(build, &job.entry)))) return OKL_OK;

  okl_words symbols = name_symbols(build, job.work);
  okl_bytes binary;
  okl_status status = okl_cache_obtain(&job, &binary);
  if (status != OKL_OK) return status;
  okl_announce_load(build, job.path);

  okl_program *program = new_program(build, &job, symbols.count);
  status = program ? open_program(build, program, binary, symbols) : okl_fail_no_memory();
  free(binary.bytes);
  if (status == OKL_OK) publish(*out = program);
  else free_program(program);
  return status;
}

void okl_cpu_unload(okl_program *program) {
  pthread_mutex_lock(&programs_mutex);
  bool is_last = --program->references == 0;
  if (is_last) {
    okl_program **link = &programs;
    while (*link != program) link = &(*link)->next;
    *link = program->next;
  }
  pthread_mutex_unlock(&programs_mutex);
  if (is_last) free_program(program);
}
