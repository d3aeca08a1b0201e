/* From a build's recipe to its binary, and on to a program, for every back end. */
#include "lib/core/binary.h"

#include "lib/base/error.h"
#include "lib/core/spans.h"

#include <stdlib.h>

static void place(okl_cache_job *job, okl_hash key) {
  const okl_recipe *recipe = &((const okl_build *)job->context)->recipe;
  okl_cache_locate(key, recipe->suffix, &job->entry);
  if (recipe->is_uncacheable) *job->entry.name = '\0';
}

static void follow_files(okl_cache_job *job) {
  const okl_build *build = job->context;
  okl_hash key = job->work;
  build->recipe.add_files(build, &key);
  place(job, key);
}

static okl_cache_notes take_notes(okl_build *build) {
  okl_text command = {.arena = &build->arena};
  okl_text_put(&command, build->recipe.compiler);
  okl_each (option, &build->recipe.options) okl_text_format(&command, " %s", *option);
  return (okl_cache_notes){.kernel = build->order.name,
                           .file = build->request.path,
                           .command = okl_text_string(&command),
                           .source = okl_target_source(build),
                           .warnings = okl_text_string(&build->warnings)};
}

static okl_status compile(okl_cache_job *job, okl_bytes *out) {
  okl_build *build = job->context;
  job->notes = take_notes(build);
  if (build->verbose) okl_log("okl: compiling '%s': %s\n", job->notes.kernel, job->notes.command);
  okl_hash key = job->work;
  okl_span span = okl_begin_build(build, OKL_COMPILING);
  okl_status status = build->recipe.compile(build, &key, out);
  okl_end_span(&span, OKL_OK);
  if (build->is_native) place(job, key);
  job->notes.log = build->log.bytes;
  return status;
}

void okl_locate_binary(okl_build *build) {
  okl_cache_job *job = build->cached = okl_arena_new(&build->arena, okl_cache_job);
  job->work = build->recipe.key;
  job->arena = &build->arena;
  job->context = build;
  job->make = compile;
  job->relocate = build->recipe.add_files ? follow_files : NULL;
  if (job->relocate) follow_files(job);
  else place(job, job->work);
}

okl_status okl_obtain_binary(okl_build *build, void *out) {
  okl_binary *binary = out;
  *binary = (okl_binary){
      .code = build->recipe.code, .target = build->recipe.target, .vector = build->request.vector};
  okl_locate_binary(build);
  return okl_cache_obtain(build->cached, &binary->bytes);
}

static okl_status load(const okl_build *build, okl_bytes binary, const char *path, okl_program **out) {
  okl_status status = build->order.mode->backend->load(build, binary, path, out);
  if (status != OKL_OK) *out = NULL;
  else if (build->verbose)
    okl_log("okl: loading '%s' from %s\n", build->order.name,
            *path                 ? path
            : build->order.binary ? "a bundle"
                                  : "memory, since it cannot be cached");
  return status;
}

static okl_status load_and_free(const okl_build *build, okl_bytes binary, okl_program **out) {
  okl_status status = load(build, binary, build->cached->path, out);
  free(binary.bytes);
  return status;
}

okl_status okl_load_binary(okl_build *build, bool may_compile, okl_program **out) {
  okl_cache_job *job = build->cached;
  okl_bytes binary = build->compiled;
  build->compiled = (okl_bytes){0};
  *out = NULL;
  if (!may_compile && !okl_cache_read(&job->entry, &binary, job->path)) return OKL_OK;
  okl_status status = binary.bytes ? OKL_OK : okl_cache_obtain(job, &binary);
  if (status != OKL_OK) return status;
  status = load_and_free(build, binary, out);

  /* A driver may refuse a binary that it once made. */
  if (job->was_made || (status != OKL_ERROR_DEVICE && status != OKL_ERROR_COMPILER)) return status;
  if (!may_compile) return OKL_OK;
  status = okl_cache_replace(job, &binary);
  return status == OKL_OK ? load_and_free(build, binary, out) : status;
}

okl_status okl_check_supplied_binary(const okl_build *build) {
  if (XXH128_isEqual(build->order.binary->code, build->recipe.code)) return OKL_OK;
  return okl_fail(OKL_ERROR_UNSUPPORTED,
                  "the binary of kernel '%s' is for other hardware, other settings or another release",
                  build->order.name);
}

/* From a copy: drivers read an ELF file's structures where they lie, and a bundle's bytes may lie anywhere.
 */
okl_status okl_load_supplied_binary(okl_build *build, okl_program **out) {
  okl_bytes supplied = build->order.binary->bytes,
            aligned = {calloc(supplied.length + 1, 1), supplied.length};
  if (!aligned.bytes) return okl_fail_no_memory();
  memcpy(aligned.bytes, supplied.bytes, supplied.length);
  okl_status status = load(build, aligned, "", out);
  free(aligned.bytes);
  return status;
}
