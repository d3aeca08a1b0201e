/* Reads the property `tune`, and numbers the variants of its lists. */
#include "lib/tune/job.h"

#include "lib/base/error.h"
#include "lib/core/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- The property ---- */

static okl_status refuse(const okl_json *member, const char *wanted) {
  return okl_fail(OKL_ERROR_PROPERTY, "the property 'tune/%s' must be %s", okl_json_key(member), wanted);
}

/* One value stands for an array of it. */
static okl_status make_array(okl_json *value) {
  if (okl_json_kind_of(value) == OKL_JSON_ARRAY) return OKL_OK;
  okl_json *copy, *item;
  okl_status status = okl_json_copy(value, &copy);
  if (status == OKL_OK) status = okl_json_set_empty(value, NULL, OKL_JSON_ARRAY);
  if (status == OKL_OK) status = okl_json_insert(value, 0, &item);
  if (status == OKL_OK) status = okl_json_set(item, NULL, copy);
  okl_json_free(copy);
  return status;
}

static bool is_name(const okl_json *value) { return okl_json_kind_of(value) == OKL_JSON_STRING; }
static bool is_define_value(const okl_json *value) { return okl_json_text(value, NULL) != NULL; }
static bool is_amount(const okl_json *value) {
  double amount = okl_json_real(value, -1);
  return okl_json_kind_of(value) == OKL_JSON_NUMBER && amount >= 0 && isfinite(amount);
}

static bool are_all(const okl_json *array, bool (*suits)(const okl_json *value)) {
  okl_each_member(item, array) {
    if (!suits(item)) return false;
  }
  return true;
}

static okl_status read_array(okl_json *member, bool (*suits)(const okl_json *value), const char *wanted,
                             const okl_json **out) {
  *out = member;
  okl_status status = make_array(member);
  return status != OKL_OK || are_all(member, suits) ? status : refuse(member, wanted);
}

static okl_status read_lists(okl_tune_job *job, okl_json *lists) {
  if (okl_json_kind_of(lists) != OKL_JSON_OBJECT)
    return refuse(lists, "an object such as {BLOCK: [64, 128]}");
  double product = 1;
  for (okl_json *list = okl_json_at(lists, 0); list; list = okl_json_next(list)) {
    const char *name = okl_json_key(list);
    if (!*name || strchr(name, '/'))
      return okl_fail(OKL_ERROR_PROPERTY, "'%s' in 'tune/defines' is not a valid name for a define", name);
    okl_status status = make_array(list);
    if (status != OKL_OK) return status;
    if (!okl_json_at(list, 0) || !are_all(list, is_define_value))
      return okl_fail(OKL_ERROR_PROPERTY,
                      "the property 'tune/defines/%s' must list one or more numbers, strings or booleans",
                      name);
    product *= (double)okl_json_size(list);
  }
  if (product > OKL_MOST_VARIANTS)
    return okl_fail(OKL_ERROR_PROPERTY,
                    "cannot tune '%s': the lists in 'tune/defines' make %.15g variants, and the limit is %d; "
                    "shorten them, or tune a few defines at a time",
                    job->name, product, OKL_MOST_VARIANTS);
  job->lists = lists;
  job->variant_count = (int)product;
  return OKL_OK;
}

static okl_status read_when(okl_tune_job *job, const okl_json *member) {
  static const char *const words[] = {"once", "always", "never"};
  for (job->when = OKL_TUNE_ONCE; job->when <= OKL_TUNE_NEVER; ++job->when)
    if (strcasecmp(okl_json_text(member, ""), words[job->when]) == 0) return OKL_OK;
  return okl_fail(OKL_ERROR_PROPERTY,
                  "the property 'tune/when' (OKL_TUNE) must be 'once', 'always' or 'never', not '%s'",
                  okl_json_text(member, ""));
}

static okl_status read_amount(const okl_json *member, double *out) {
  *out = okl_json_real(member, 0);
  return is_amount(member) ? OKL_OK : refuse(member, "a number that is not negative");
}

/* A misspelt member is an error, since it would change which variant wins. */
static okl_status read_member(okl_tune_job *job, okl_json *member) {
  const char *key = okl_json_key(member);
  if (strcmp(key, "defines") == 0) return read_lists(job, member);
  if (strcmp(key, "when") == 0) return read_when(job, member);
  if (strcmp(key, "tolerance") == 0) return read_amount(member, &job->tolerance.relative);
  if (strcmp(key, "absolute_tolerance") == 0) return read_amount(member, &job->tolerance.absolute);
  if (strcmp(key, "ignore") == 0) return read_array(member, is_name, "names of parameters", &job->ignored);
  if (strcmp(key, "size") == 0)
    return read_array(member, is_amount, "numbers that are not negative", &job->sizes);
  if (strcmp(key, "file") == 0) {
    job->file = okl_json_text(member, "");
    return is_name(member) && *job->file ? OKL_OK : refuse(member, "a path");
  }
  if (strcmp(key, "progress") == 0) {
    job->shows_progress = okl_json_boolean(member, true);
    return okl_json_dtype(member) != OKL_BYTE ? OKL_OK : refuse(member, "true or false");
  }
  return okl_fail(OKL_ERROR_PROPERTY,
                  "unknown property 'tune/%s'; there are defines, when, file, size, ignore, tolerance, "
                  "absolute_tolerance and progress",
                  key);
}

okl_status okl_read_tune_job(okl_tune_job *job, const okl_json *properties) {
  okl_status status = okl_device_layer(job->device, "kernel", properties, &job->properties);
  if (status != OKL_OK) return status;
  /* A build would lay it again, over a variant's defines. */
  okl_json_remove(job->properties, okl_json_find(job->properties, "modes"));
  job->tolerance.relative = -1;
  job->shows_progress = true;
  for (okl_json *member = okl_json_at(okl_json_find(job->properties, "tune"), 0);
       okl_json_key(member) && status == OKL_OK; member = okl_json_next(member))
    if (okl_json_kind_of(member) != OKL_JSON_UNSET) status = read_member(job, member);
  if (status == OKL_OK && !okl_json_at(job->lists, 0))
    return okl_fail(
        OKL_ERROR_PROPERTY,
        "cannot tune '%s': its properties list no values, as {tune: {defines: {BLOCK: [64, 128]}}} "
        "does",
        job->name);
  return status;
}

/* ---- Variants ---- */

int okl_list_stride(const okl_json *list) {
  int stride = 1;
  while ((list = okl_json_next(list))) stride *= (int)okl_json_size(list);
  return stride;
}

static const okl_json *value_of(const okl_json *list, int variant) {
  return okl_json_at(list, (size_t)(variant / okl_list_stride(list)) % okl_json_size(list));
}

okl_status okl_set_variant_defines(const okl_tune_job *job, int variant, okl_json *defines) {
  okl_status status = OKL_OK;
  okl_each_member(list, job->lists) {
    if (status == OKL_OK) status = okl_json_set(defines, okl_json_key(list), value_of(list, variant));
  }
  return status;
}

int okl_find_variant(const okl_tune_job *job, const okl_json *defines) {
  int variant = 0;
  okl_each_member(list, job->lists) {
    const char *wanted = okl_json_text(okl_json_find(defines, okl_json_key(list)), NULL);
    const okl_json *item = wanted ? okl_json_at(list, 0) : NULL;
    for (; item && strcmp(okl_json_text(item, ""), wanted) != 0; item = okl_json_next(item))
      variant += okl_list_stride(list);
    if (!item) return -1;
  }
  return variant;
}

char *okl_name_variant(const okl_tune_job *job, int variant) {
  size_t bytes = 1;
  okl_each_member(list, job->lists) {
    bytes += strlen(okl_json_key(list)) + strlen(okl_json_text(value_of(list, variant), "")) + strlen(" =");
  }
  char *name = calloc(bytes, 1), *end = name;
  if (!name) return NULL;
  okl_each_member(list, job->lists) {
    end = stpcpy(stpcpy(end, end > name ? " " : ""), okl_json_key(list));
    end = stpcpy(stpcpy(end, "="), okl_json_text(value_of(list, variant), ""));
  }
  return name;
}

okl_status okl_variant_properties(const okl_tune_job *job, int variant, okl_json **out) {
  okl_json *defines;
  okl_status status = okl_json_copy(job->properties, out);
  if (status != OKL_OK) return status;
  okl_json_remove(*out, okl_json_find(*out, "tune"));
  status = okl_json_make(*out, "defines", &defines);
  return status == OKL_OK ? okl_set_variant_defines(job, variant, defines) : status;
}

okl_status okl_build_variant(const okl_tune_job *job, int variant, bool is_trial, okl_kernel **out) {
  okl_json *properties;
  okl_status status = okl_variant_properties(job, variant, &properties);
  if (status == OKL_OK && is_trial) status = okl_json_set_boolean(properties, "okl/warnings", false);
  if (status == OKL_OK) status = okl_kernel_build(job->device, job->input, job->name, properties, out);
  okl_json_free(properties);
  return status;
}
