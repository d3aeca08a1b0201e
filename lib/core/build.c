/* One trip through the compiler. */
#include "lib/core/build.h"

#include "lib/base/error.h"
#include "lib/base/workers.h"
#include "lib/core/memo.h"
#include "lib/core/properties.h"
#include "lib/core/spans.h"

#include <errno.h>
#include <stdlib.h>

static okl_status layer_properties(okl_build *build) {
  const okl_order *order = &build->order;
  if (order->is_layered) return okl_json_copy(order->properties, &build->properties);
  if (order->device) return okl_device_layer(order->device, "kernel", order->properties, &build->properties);
  okl_json *config;
  okl_status status = okl_read_config(&config);
  if (status != OKL_OK) return status;
  okl_layers layers = {.mode = order->mode->name, .config = config};
  status = okl_layer_properties(layers, "kernel", order->properties, &build->properties);
  okl_json_free(config);
  return status;
}

static okl_status find_text(okl_build *build) {
  okl_input input = build->order.input;
  okl_request *request = &build->request;
  if (input.text) {
    request->path = input.path ? input.path : OKL_STRING_PATH;
    request->text = input.text;
    request->length = strlen(input.text);
    return OKL_OK;
  }
  int error = okl_find_kernel_file(build->source, input.path);
  if (error == EFBIG)
    return okl_fail(OKL_ERROR_SOURCE, "%s: error: the source is larger than %d MiB", input.path,
                    OKL_TEXT_LIMIT >> 20);
  if (error)
    return okl_fail_file(error, "cannot read the kernel file '%s': %s%s", input.path, strerror(error),
                         error == ENOENT ? okl_kernel_search_hint(input.path) : "");
  request->path = build->source->path;
  request->text = build->source->text.bytes;
  request->length = build->source->text.length;
  return OKL_OK;
}

/* Without the member `build`, which tells how far to go and not what to make. */
static okl_status print_properties(const okl_json *properties, char **out) {
  if (!okl_json_find(properties, "build")) return okl_json_print(properties, 0, out);
  okl_json *copy;
  okl_status status = okl_json_copy(properties, &copy);
  if (status != OKL_OK) return status;
  okl_json_remove(copy, okl_json_find(copy, "build"));
  status = okl_json_print(copy, 0, out);
  okl_json_free(copy);
  return status;
}

static okl_status hash_request(okl_build *build) {
  char *properties;
  okl_status status = print_properties(build->properties, &properties);
  if (status != OKL_OK) return status;
  okl_hash hash = {0};
  okl_hash_add(&hash, build->request.text, build->request.length);
  okl_hash_add_string(&hash, build->order.mode->name);
  okl_hash_add_string(&hash, properties);
  free(properties);
  okl_hash_spell(hash, build->hash);
  build->request.hash = build->hash;
  return OKL_OK;
}

okl_status okl_translate_source(okl_build *build) {
  const okl_order *order = &build->order;
  bool uses_cache = !order->is_listing && !order->is_prepared;
  okl_span span = okl_begin_build(build, OKL_TRANSLATING);
  build->translation = (uses_cache ? okl_translate_with_memo : okl_translate)(&build->request);
  okl_end_span(&span, OKL_OK);
  if (build->translation->outcome == OKL_OUT_OF_MEMORY) return okl_fail_no_memory();
  okl_text_put(&build->warnings, build->translation->messages);
  if (build->translation->outcome == OKL_TRANSLATED) return OKL_OK;
  const char *messages = okl_text_string(&build->warnings);
  int length = build->warnings.length;
  return okl_fail(OKL_ERROR_SOURCE, "%.*s", length - (length && messages[length - 1] == '\n'), messages);
}

static void put_line_marker(okl_text *text, const char *path) {
  okl_text_put(text, "#line 1 ");
  okl_put_quoted(text, path);
  okl_text_put(text, "\n");
}

/* The text that the properties inject, and then the file, under its own name. */
static void assemble_native_source(okl_build *build) {
  const okl_request *request = &build->request;
  okl_text text = {.arena = &build->arena};
  put_line_marker(&text, "<properties>");
  for (const okl_define *macro = request->defines; macro && macro < request->defines + request->define_count;
       ++macro)
    okl_text_format(&text, "#undef %.*s\n#define %s %s\n", (int)strcspn(macro->name, "("), macro->name,
                    macro->name, macro->value);
  okl_each (name, &request->includes) okl_text_format(&text, "#include \"%s\"\n", *name);
  okl_each (line, &request->headers) okl_text_format(&text, "%s\n", *line);
  put_line_marker(&text, request->path);
  const char *start = okl_after_byte_order_mark(request->text);
  okl_text_add(&text, start, (size_t)(request->text + request->length - start));
  okl_text_put(&text, "\n");
  build->native_source = okl_text_string(&text);
}

/* What the properties inject is in the text already. */
static void take_as_prepared(okl_build *build) {
  okl_request *request = &build->request;
  request->define_count = request->includes.count = request->headers.count = 0;
  request->read_include = NULL;
  request->is_preprocessed = true;
  request->special_values = build->order.special_values;
  if (build->is_native) build->native_source = request->text;
}

okl_status okl_read_source(okl_build *build) {
  okl_status status = find_text(build);
  if (status == OKL_OK) status = hash_request(build);
  if (status != OKL_OK) return status;
  if (build->order.is_prepared) take_as_prepared(build);
  else if (build->is_native) assemble_native_source(build);
  return OKL_OK;
}

static okl_status run_steps(okl_build *build, okl_build_finisher *finish, void *out) {
  if (setjmp(*build->arena.escape)) return okl_fail_no_memory();
  okl_status status = layer_properties(build);
  if (status == OKL_OK) status = okl_read_request(build);
  if (status == OKL_OK && build->order.stops_at_request) return finish(build, out);
  if (status == OKL_OK) status = okl_read_source(build);
  const okl_backend *backend = build->order.mode->backend;
  if (status == OKL_OK && backend) status = backend->choose_target(build);
  if (status == OKL_OK && !build->is_native) status = okl_translate_source(build);
  if (status == OKL_OK && backend && !build->order.is_listing) status = backend->write_recipe(build);
  return status == OKL_OK ? finish(build, out) : status;
}

okl_status okl_run_build(okl_order order, okl_build_finisher *finish, void *out) {
  jmp_buf escape;
  okl_search source = {0}, headers = {0};
  okl_build build = {.order = order, .arena = {.escape = &escape}, .source = &source, .headers = &headers};
  build.warnings.arena = &build.arena;
  okl_hold_forks();
  okl_status status = run_steps(&build, finish, out);
  okl_allow_forks();
  okl_translation_free(build.translation);
  okl_json_free(build.properties);
  free(build.log.bytes);
  free(source.text.bytes);
  free(headers.text.bytes);
  okl_arena_free(&build.arena);
  return status;
}

okl_status okl_show_messages(okl_build *build) {
  bool show_warnings = okl_property_flag(build, "okl/warnings", true);
  if (build->status != OKL_OK || build->order.is_quiet) return build->status;
  if (show_warnings && build->warnings.length) okl_log("%s", okl_text_string(&build->warnings));
  if (build->verbose && build->translation && build->translation->explanation)
    okl_log("%s", build->translation->explanation);
  return OKL_OK;
}

okl_build *okl_keep_build(okl_build *build) {
  const char *name = build->order.name, *path = build->request.path;
  okl_build *kept = malloc(sizeof *kept + strlen(name) + 1 + strlen(path) + 1);
  if (!kept) return NULL;
  char *kept_name = (char *)(kept + 1), *kept_path = stpcpy(kept_name, name) + 1;
  stpcpy(kept_path, path);
  *kept = *build;
  kept->order = (okl_order){.mode = build->order.mode, .device = build->order.device, .name = kept_name};
  kept->request.kernel = kept_name;
  kept->request.path = kept_path;
  kept->request.text = NULL;
  kept->source = kept->headers = NULL;
  kept->arena.escape = NULL;
  kept->warnings.arena = kept->cached->arena = &kept->arena;
  kept->cached->context = kept;
  build->arena = (okl_arena){.escape = build->arena.escape};
  build->cached = NULL;
  return kept;
}

void okl_free_kept_build(okl_build *kept) {
  if (!kept) return;
  free(kept->log.bytes);
  free(kept->compiled.bytes);
  okl_arena_free(&kept->arena);
  free(kept);
}
