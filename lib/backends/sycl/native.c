/* Native kernels on SYCL: C++ functions that submit to a queue. They are host code, so the CPU's back end
 * compiles, caches, loads and calls them. */
#include "lib/backends/sycl/sycl.h"

#include <stdlib.h>
#include <sys/random.h>

/* ---- Building ---- */

/* SYCL keeps pointers into an object whose kernels it has seen, so none is unloaded. */
okl_status okl_sycl_choose_native_target(okl_build *build) {
  okl_cpu_target *target = okl_arena_new(&build->arena, okl_cpu_target);
  const char *named = okl_property_string(build, "compiler", NULL);
  okl_status status = build->order.binary ? OKL_OK : okl_sycl_find_compiler(build, named, &target->compiler);
  if (status != OKL_OK) return status;
  okl_split_words(&build->arena, "-fsycl -Wl,-z,nodelete", &target->flags);
  return okl_complete_native_target(build, target, "OCCA_DPCPP_LINKER_FLAGS");
}

/* SYCL knows a kernel by its type's name, throughout the process, and so would run one build of a file in
 * place of another. A lambda's name holds its parameter's type, which each compile therefore calls something
 * new. */
static okl_status compile(okl_build *build, okl_hash *key, okl_bytes *out) {
  unsigned long long unique;
  if (getentropy(&unique, sizeof unique) != 0)
    return okl_fail(OKL_ERROR_COMPILER, "cannot get random bytes: %s", strerror(errno));
  okl_cpu_target *target = (okl_cpu_target *)build->target;
  okl_push(&build->arena, &target->flags, okl_format(&build->arena, "-Dnd_item=nd_item_%llx", unique));
  return okl_compile_native(build, key, out);
}

okl_status okl_sycl_write_native_recipe(okl_build *build) {
  okl_status status = okl_cpu_write_recipe(build);
  build->recipe.compile = compile;
  return status;
}

/* ---- Loading ---- */

typedef struct loaded_binary {
  struct loaded_binary *next;
  okl_hash hash;
} loaded_binary;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static loaded_binary *loaded;

/* Refuses the kernels that `compile` cannot tell apart. */
static okl_status admit(const okl_build *build, okl_bytes binary) {
  okl_hash hash = {0};
  okl_hash_add(&hash, binary.bytes, binary.length);
  for (const loaded_binary *known = loaded; known; known = known->next)
    if (XXH128_isEqual(known->hash, hash)) return OKL_OK;
  okl_sycl_failure name = okl_sycl->find_namesake(binary.bytes, binary.length);
  if (name)
    return okl_fail(OKL_ERROR_SOURCE,
                    "%s: error: SYCL already has another kernel named %s, and would run that one; name it "
                    "differently in each build, or use an unnamed lambda that takes a sycl::nd_item",
                    build->request.path, name);
  loaded_binary *added = malloc(sizeof *added);
  if (!added) return okl_fail_no_memory();
  *added = (loaded_binary){loaded, hash};
  loaded = added;
  return OKL_OK;
}

okl_status okl_sycl_load_native(const okl_build *build, okl_bytes binary, const char *path,
                                okl_program **out) {
  pthread_mutex_lock(&mutex);
  okl_status status = admit(build, binary);
  if (status == OKL_OK) status = okl_cpu_load(build, binary, path, out);
  pthread_mutex_unlock(&mutex);
  return status;
}

/* ---- Launching ---- */

enum { QUEUE, RANGE, ADDED_ARGUMENTS };

typedef struct native_call {
  okl_call call;
  int count;
  okl_native_argument arguments[OKL_MAX_PARAMETERS];
} native_call;

static void call_function(void *range, void *context) {
  native_call *native = context;
  native->arguments[RANGE].value = range;
  okl_cpu_launch_native(&native->call, NULL, native->count, native->arguments);
}

okl_status okl_sycl_launch_native(const okl_call *call, const okl_grid *grid, int count,
                                  const okl_native_argument *arguments) {
  const okl_sycl_program *program = okl_sycl_program_of(call);
  if (count > OKL_MAX_PARAMETERS - ADDED_ARGUMENTS)
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "native kernel '%s' was given %d arguments; in dpcpp mode the limit is %d",
                    program->common.name, count, OKL_MAX_PARAMETERS - ADDED_ARGUMENTS);
  okl_status status = okl_check_native_grid(&program->common, grid, program->common.limits->block_lanes);
  if (status != OKL_OK) return status;
  native_call native = {.call.program = program->native,
                        .count = ADDED_ARGUMENTS + count,
                        .arguments[QUEUE].value = call->queue.handle};
  for (int i = 0; i < count; ++i) native.arguments[ADDED_ARGUMENTS + i] = arguments[i];
  okl_sycl_work work = {.blocks = grid->blocks, .lanes = grid->lanes};
  return okl_sycl_conclude_launch(program, okl_sycl->with_range(&work, call_function, &native));
}
