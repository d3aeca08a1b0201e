/* A kernel's code, loaded or still being compiled, which all kernels with the same binary and name share. */
#include "lib/core/module.h"

#include "lib/base/error.h"
#include "lib/base/surroundings.h"
#include "lib/core/binary.h"

#include <stdlib.h>

/* ---- The modules of this process ---- */

enum { BUCKETS = 512 };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static okl_module *buckets[BUCKETS];

/* The folder counts: after it changes, a build must leave its entry in the new one. So does the name, since
 * the native kernels of a file share one binary. CPU devices have no state, and so share their modules. */
static okl_hash identify(const okl_build *build) {
  const okl_binary *supplied = build->order.binary;
  okl_hash key = supplied ? build->recipe.code : build->cached->entry.key;
  if (supplied) okl_hash_add(&key, supplied->bytes.bytes, supplied->bytes.length);
  else okl_hash_add_string(&key, build->cached->entry.root);
  okl_hash_add_string(&key, build->order.name);
  okl_hash_add(&key, &build->order.device->state, sizeof(void *));
  return key;
}

static okl_module *share(okl_hash key) {
  pthread_mutex_lock(&mutex);
  okl_module *module = buckets[key.low64 % BUCKETS];
  while (module && (!XXH128_isEqual(module->key, key) || module->failure)) module = module->next;
  if (module) ++module->references;
  pthread_mutex_unlock(&mutex);
  return module;
}

static void publish(okl_module *module) {
  pthread_mutex_lock(&mutex);
  okl_module **bucket = &buckets[module->key.low64 % BUCKETS];
  module->next = *bucket;
  *bucket = module;
  pthread_mutex_unlock(&mutex);
}

/* Returns true for the last reference. With `only_last`, it keeps any other. */
static bool unshare_module(okl_module *module, bool only_last) {
  pthread_mutex_lock(&mutex);
  bool is_last = module->references == 1;
  if (!only_last) --module->references;
  okl_module **link = &buckets[module->key.low64 % BUCKETS];
  while (is_last && *link && *link != module) link = &(*link)->next;
  if (is_last && *link) *link = module->next;
  pthread_mutex_unlock(&mutex);
  return is_last;
}

/* ---- Which compiles can be left for later: those in which nothing that the user wrote can still fail. The
 * compiler and its options are the user's too, so the first compile with each command is not one. ---- */

enum { REMEMBERED_COMMANDS = 32 };
static _Atomic uint64_t proven_commands[REMEMBERED_COMMANDS];

static uint64_t hash_command(const okl_recipe *recipe) {
  okl_hash hash = {0};
  okl_hash_add_string(&hash, recipe->compiler);
  okl_hash_add_words(&hash, recipe->options);
  return hash.low64;
}

static bool is_proven(uint64_t command) {
  for (int i = 0; i < REMEMBERED_COMMANDS; ++i)
    if (proven_commands[i] == command) return true;
  return false;
}

static void prove(uint64_t command) {
  static atomic_uint count;
  if (!is_proven(command)) proven_commands[count++ % REMEMBERED_COMMANDS] = command;
}

static bool may_return_early(const okl_build *build) {
  return build->in_background && !build->load_only && !build->verbose && !build->is_native &&
         !build->translation->calls_unknown_code;
}

/* ---- Filling a module ---- */

/* Leaves it empty after a miss, unless it `may_compile`. */
static okl_status load(okl_module *module, okl_build *build, bool may_compile) {
  okl_program *program = NULL;
  okl_status status = build->order.binary ? okl_load_supplied_binary(build, &program)
                                          : okl_load_binary(build, may_compile, &program);
  if (!program) return status;
  if (!(module->path = strdup(build->order.binary ? "" : build->cached->path))) {
    module->backend->unload(program);
    return okl_fail_no_memory();
  }
  module->program = program;
  return OKL_OK;
}

static void drop_build(okl_module *module) {
  okl_free_kept_build(module->build);
  free(module->surroundings);
  module->build = NULL;
  module->surroundings = NULL;
}

static void note_outcome(okl_module *module, okl_status status) {
  if (status == OKL_OK) return;
  okl_set_message("cannot finish building kernel '%s' of %s: %s", module->build->order.name,
                  module->build->request.path, okl_error_message());
  module->message = strdup(okl_error_message());
  module->failure = status;
}

#define MODULE_OF(task, member) ((okl_module *)((char *)(task) - offsetof(okl_module, member)))

static void compile_later(okl_task *task) {
  okl_module *module = MODULE_OF(task, compiling);
  okl_adopt_surroundings(module->surroundings);
  note_outcome(module, okl_cache_obtain(module->build->cached, &module->build->compiled));
  okl_adopt_surroundings(NULL);
}

static void load_later(okl_task *task) {
  okl_module *module = MODULE_OF(task, loading);
  okl_adopt_surroundings(module->surroundings);
  if (!module->failure) note_outcome(module, load(module, module->build, true));
  okl_adopt_surroundings(NULL);
  drop_build(module);
}

static bool defer(okl_module *module, okl_build *build) {
  if (!(module->surroundings = okl_capture_surroundings()) || !(module->build = okl_keep_build(build))) {
    drop_build(module);
    return false;
  }
  module->compiling.run = compile_later;
  module->loading.run = load_later;
  okl_postpone_task(&module->loading);
  okl_start_task(&module->compiling);
  return true;
}

static okl_status refuse_to_compile(const okl_build *build) {
  return okl_fail(OKL_ERROR_FILE, "kernel '%s' of %s is not in the cache '%s', and build/load_only is set",
                  build->order.name, build->request.path, build->cached->entry.root);
}

static okl_status fill(okl_module *module, okl_build *build) {
  if (build->load_only) okl_finish_tasks();
  okl_status status = load(module, build, false);
  if (status != OKL_OK || module->program) return status;
  if (build->load_only) return refuse_to_compile(build);
  uint64_t command = hash_command(&build->recipe);
  if (may_return_early(build) && is_proven(command) && defer(module, build)) return OKL_OK;
  status = load(module, build, true);
  if (status == OKL_OK && !build->is_native) prove(command);
  module->key = identify(build); /* Compiling a native kernel may have moved its entry. */
  return status;
}

okl_status okl_module_get(okl_build *build, okl_module **out) {
  okl_hash key = identify(build);
  okl_module *module = build->recipe.is_uncacheable ? NULL : share(key);
  okl_status status;
  if (module) status = may_return_early(build) ? OKL_OK : okl_module_wait(module);
  else {
    if (!(module = malloc(sizeof *module))) return okl_fail_no_memory();
    *module = (okl_module){.backend = build->order.device->backend, .key = key, .references = 1};
    if ((status = fill(module, build)) == OKL_OK && !build->recipe.is_uncacheable) publish(module);
  }
  if (status == OKL_OK) *out = module;
  else okl_module_release(module);
  return status;
}

okl_status okl_module_wait(okl_module *module) {
  if (module->program) return OKL_OK;
  okl_finish_task(&module->compiling);
  okl_finish_task(&module->loading);
  if (module->program) return OKL_OK;
  return okl_fail(module->failure, "%s", module->message ? module->message : "out of host memory");
}

/* Loading may borrow from the kernel that is going, so it cannot be left to the others. */
static bool leave(okl_module *module) {
  okl_finish_task(&module->compiling);
  if (unshare_module(module, true)) return true;
  okl_finish_task(&module->loading);
  return unshare_module(module, false);
}

void okl_module_release(okl_module *module) {
  okl_hold_forks();
  if (leave(module)) {
    if (module->program) module->backend->unload(module->program);
    drop_build(module);
    free(module->path);
    free(module->message);
    free(module);
  }
  okl_allow_forks();
}
