/* Tells a tuning job's device, properties, source and problem size. The source is hashed as it is written,
 * not as it is translated, so that results outlive an upgrade. */
#include "lib/tune/identity.h"

#include "lib/base/error.h"
#include "lib/bundle/attach.h"
#include "lib/core/includes.h"
#include "lib/core/json.h"
#include "okl/foreign.h"

#include <inttypes.h>
#include <stdio.h>

/* ---- Sets, as sums of their members' hashes, so that order does not count ---- */

static void add_member(okl_hash *set, okl_hash member) {
  set->low64 += member.low64;
  set->high64 += member.high64;
}

/* ---- The device ---- */

static okl_status name_device(const okl_device *device, okl_tune_identity *out) {
  okl_hardware hardware = device->hardware;
  const char *mode = device->mode->name;
  /* An open CPU device has not taken the time to find its name. */
  okl_status status = okl_is_for_host(device->mode) ? okl_hardware_at(mode, 0, &hardware) : OKL_OK;
  if (device->mode->mode == OKL_MODE_OPENMP)
    snprintf(hardware.arch, sizeof hardware.arch, "%d threads", okl_device_threads(device));
  if (strcmp(hardware.arch, hardware.name) == 0 || strcmp(hardware.arch, "CPU") == 0) *hardware.arch = '\0';
  snprintf(out->device, sizeof out->device, "%s, %s%s%s", mode, hardware.name, *hardware.arch ? ", " : "",
           hardware.arch);
  return status;
}

/* ---- The properties ---- */

/* These say where things are or what to print, or are for finding a fault in the variant that runs. */
static const char *const incidental[] = {"build",        "verbose",   "okl/background", "okl/check",
                                         "okl/color",    "okl/debug", "tune/file",      "okl/include_paths",
                                         "okl/warnings", "tune/size", "tune/progress",  "tune/when"};

static bool is_incidental(const okl_json *properties, const okl_json *value) {
  for (size_t i = 0; i < sizeof incidental / sizeof *incidental; ++i)
    if (okl_json_find(properties, incidental[i]) == value) return true;
  return false;
}

/* Adds each number or string with the path to it. */
static void add_leaves(okl_hash *set, const okl_json *properties, const okl_json *value, okl_hash path) {
  uint64_t index = 0;
  okl_each_member(member, value) {
    okl_hash longer = path;
    if (okl_json_key(member)) okl_hash_add_string(&longer, okl_json_key(member));
    else okl_hash_add(&longer, &index, sizeof index);
    ++index;
    if (!is_incidental(properties, member)) add_leaves(set, properties, member, longer);
  }
  const char *text = okl_json_text(value, okl_json_kind_of(value) == OKL_JSON_NULL ? "" : NULL);
  if (!text) return;
  okl_hash_add_string(&path, text);
  add_member(set, path);
}

static void hash_properties(const okl_tune_job *job, const okl_flags *flags, okl_tune_identity *out) {
  okl_hash hash = {0};
  add_leaves(&hash, job->properties, job->properties, (okl_hash){0});
  /* The flags may come from a variable. */
  okl_each (macro, &flags->defines) {
    okl_hash_add_string(&hash, macro->name);
    okl_hash_add_string(&hash, macro->value);
  }
  if (flags->fast_math) okl_hash_add_string(&hash, "fast math");
  okl_hash_spell(hash, out->properties);
}

/* ---- The source ---- */

typedef struct survey {
  const okl_tune_job *job;
  okl_tune_identity *identity;
  okl_hash texts;
  bool has_computed_include;
} survey;

static void add_text(survey *self, const char *text, size_t length) {
  okl_hash hash = {0};
  okl_hash_add(&hash, text, length);
  add_member(&self->texts, hash);
}

/* Those of every variant, since the conditions around an #include are ignored. */
typedef struct header_scan {
  survey *survey;
  okl_build *build;
  okl_words paths;
} header_scan;

static void scan_text(header_scan *self, const char *text, const char *path);

static void scan_header(header_scan *self, const char *name, const char *includer) {
  okl_arena *arena = &self->build->arena;
  okl_included header;
  int error = okl_find_header(self->build->headers, name, includer, &header);
  if (error == ENOMEM) longjmp(*arena->escape, OKL_ESCAPE_NO_MEMORY);
  if (error) return;
  okl_each (path, &self->paths)
    if (strcmp(*path, header.path) == 0) return;
  const char *path = okl_format(arena, "%s", header.path);
  okl_push(arena, &self->paths, path);
  add_text(self->survey, header.text, header.length);
  scan_text(self, header.text, path);
}

static void scan_text(header_scan *self, const char *text, const char *path) {
  okl_inclusions inclusions = okl_find_inclusions(&self->build->arena, text);
  okl_each (inclusion, &inclusions) {
    if (inclusion->name) scan_header(self, inclusion->name, path);
    else self->survey->has_computed_include = true;
  }
}

static okl_status survey_request(okl_build *build, void *context) {
  survey *self = context;
  if (build->is_native)
    return okl_fail(OKL_ERROR_UNSUPPORTED,
                    "cannot tune '%s': a native kernel's parameters and launch size are unknown",
                    self->job->name);
  hash_properties(self->job, &build->flags, self->identity);
  okl_status status = okl_read_source(build);
  if (status != OKL_OK) return status;
  const okl_request *request = &build->request;
  header_scan scan = {self, build, {0}};
  add_text(self, request->text, request->length);
  okl_each (name, &request->includes) scan_header(&scan, *name, request->path);
  okl_each (line, &request->headers) scan_text(&scan, *line, request->path);
  scan_text(&scan, request->text, request->path);
  return OKL_OK;
}

typedef struct hashing_reader {
  survey *survey;
  okl_search *search;
} hashing_reader;

static int read_hashing(void *context, const char *name, const char *includer, okl_included *out) {
  hashing_reader *reader = context;
  int error = okl_find_header(reader->search, name, includer, out);
  if (!error) add_text(reader->survey, out->text, out->length);
  return error;
}

/* Only the preprocessor can follow an #include of a macro. A variant that it refuses is still a variant. */
static okl_status survey_by_preprocessing(okl_build *build, void *context) {
  hashing_reader reader = {context, build->headers};
  okl_status status = okl_read_source(build);
  if (status != OKL_OK) return status;
  build->request.read_include = read_hashing;
  build->request.reader_context = &reader;
  build->request.preprocess_only = true;
  status = okl_translate_source(build);
  build->request.reader_context = NULL;
  return status == OKL_ERROR_SOURCE ? OKL_OK : status;
}

static okl_status survey_variant(survey *self, int variant, okl_build_finisher *look) {
  const okl_tune_job *job = self->job;
  okl_json *properties;
  okl_status status = okl_variant_properties(job, variant, &properties);
  okl_order order = {.mode = job->device->mode,
                     .device = job->device,
                     .input = job->input,
                     .name = job->name,
                     .properties = properties,
                     .is_layered = true,
                     .stops_at_request = true};
  if (status == OKL_OK) status = okl_run_build(order, look, self);
  okl_json_free(properties);
  return status;
}

okl_status okl_identify_tune_job(const okl_tune_job *job, okl_tune_identity *out) {
  *out = (okl_tune_identity){0};
  survey self = {.job = job, .identity = out};
  okl_status status = name_device(job->device, out);
  if (status == OKL_OK) status = survey_variant(&self, 0, survey_request);
  if (status == OKL_ERROR_FILE && okl_are_bundles_in_use()) return OKL_OK;
  for (int i = 0; self.has_computed_include && i < job->variant_count && status == OKL_OK; ++i)
    status = survey_variant(&self, i, survey_by_preprocessing);
  okl_hash_spell(self.texts, out->source);
  return status;
}

/* ---- The problem ---- */

static okl_status add_size(okl_json *sizes, uint64_t size) {
  okl_json *item;
  char digits[sizeof "18446744073709551615"];
  snprintf(digits, sizeof digits, "%" PRIu64, size);
  okl_json *number;
  okl_status status = okl_json_parse(digits, &number); /* Since a number that is set gets C's suffix. */
  if (status == OKL_OK) status = okl_json_insert(sizes, SIZE_MAX, &item);
  if (status == OKL_OK) status = okl_json_set(item, NULL, number);
  okl_json_free(number);
  return status;
}

static uint64_t size_of(const okl_argument *argument) {
  switch (argument->kind) {
  case OKL_ARGUMENT_SIGNED: return argument->as.i < 0 ? -argument->as.u : argument->as.u;
  case OKL_ARGUMENT_UNSIGNED: return argument->as.u;
  case OKL_ARGUMENT_MEMORY: return okl_memory_bytes(argument->as.memory);
  default: return 0;
  }
}

okl_status okl_measure_problem(const okl_tune_job *job, okl_json *sizes) {
  okl_status status = OKL_OK;
  okl_each_member(size, job->sizes) {
    if (status == OKL_OK) status = add_size(sizes, (uint64_t)okl_json_integer(size, 0));
  }
  for (int i = 0; !job->sizes && i < job->count && status == OKL_OK; ++i)
    status = add_size(sizes, size_of(&job->arguments[i]));
  return status;
}
