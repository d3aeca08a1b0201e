/* Gets a GPU kernel's binary from the cache or from the vendor's compiler. */
#include "lib/backends/gpu/gpu.h"

#include <ctype.h>
#include <stdlib.h>

int okl_entry_count(const okl_build *build) {
  return build->native_source ? 1 : build->translation->kernels->entry_count;
}

const char *okl_entry_symbol(const okl_build *build, int entry) {
  return build->native_source ? build->order.name : build->translation->kernels->entries[entry].symbol;
}

static void locate_entry(const okl_gpu_job *job, okl_cache_entry *out) {
  okl_build *build = job->build;
  okl_hash key = job->identity;
  bool is_complete = true;
  okl_each (option, &job->options) okl_hash_add_string(&key, *option);
  if (build->native_source) is_complete = okl_hash_native_headers(build, &key);
  else okl_hash_add(&key, build->translation->source, build->translation->source_length);
  okl_cache_locate(key, job->suffix, out);
  if (!is_complete) *out->name = '\0';
}

/* Line markers would make every edit above a kernel change its key, so they are printed only now. */
static void retry_with_line_markers(const okl_gpu_job *job, okl_bytes *log) {
  okl_request request = job->build->request;
  if (job->build->native_source || request.line_markers) return;
  request.line_markers = true;
  const okl_translation *marked = okl_translate(&request);
  okl_bytes better = {0};
  bool fails_again =
      marked->outcome == OKL_TRANSLATED && job->compile(job, marked->source, &better) == OKL_ERROR_SOURCE;
  free(fails_again ? log->bytes : better.bytes);
  if (fails_again) *log = better;
  okl_translation_free(marked);
}

static okl_status compile(okl_cache_job *cached, okl_bytes *out) {
  const okl_gpu_job *job = cached->context;
  okl_build *build = job->build;
  cached->notes = okl_announce_compile(build, job->compiler, job->options);
  okl_status status = job->compile(job, cached->notes.source, out);
  if (status == OKL_OK) return status;
  if (status == OKL_ERROR_SOURCE) {
    retry_with_line_markers(job, out);
    int length = (int)strlen(out->bytes);
    while (length && isspace((unsigned char)out->bytes[length - 1])) --length;
    status = okl_fail(OKL_ERROR_COMPILER, "%s cannot compile kernel '%s' of %s:\n%.*s", job->compiler,
                      build->order.name, build->request.path, length, out->bytes);
  }
  free(out->bytes);
  *out = (okl_bytes){0};
  return status;
}

/* Frees the binary. */
static okl_status load(const okl_gpu_job *job, okl_bytes binary, okl_program *program) {
  okl_status status = job->load ? job->load(job, binary, program) : OKL_OK;
  free(binary.bytes);
  return status;
}

okl_status okl_run_gpu_job(const okl_gpu_job *job, okl_program *program, char path[PATH_MAX]) {
  okl_cache_job cached = {.arena = &job->build->arena, .context = (void *)job, .make = compile};
  locate_entry(job, &cached.entry);
  cached.work = cached.entry.key;
  okl_bytes binary;
  okl_status status = okl_cache_obtain(&cached, &binary);
  if (status == OKL_OK) status = load(job, binary, program);
  /* A driver may refuse a binary that it once made. */
  if (status != OKL_OK && !cached.was_made && (status = okl_cache_replace(&cached, &binary)) == OKL_OK)
    status = load(job, binary, program);
  if (status != OKL_OK) return status;
  stpcpy(path, cached.path);
  okl_announce_load(job->build, path);
  return OKL_OK;
}
