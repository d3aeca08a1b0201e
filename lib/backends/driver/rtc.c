/* Compiles with NVRTC or hiprtc. Each takes many milliseconds to load, so a warm start only looks at its
 * file. */
#include "lib/backends/driver/driver.h"
#include "lib/base/path.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool find_file(const okl_library *library, char path[PATH_MAX]) {
  if (okl_locate_library(library, path)) return true;
  void *handle = okl_open_library(library); /* Only the loader knows the folders of ld.so.conf. */
  struct link_map *map;
  return handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && okl_join_path("", map->l_name, path);
}

/* Its full name holds its version. Not its folder or date, so that nodes share their cache entries. */
static bool identify(const okl_rtc *rtc) {
  char path[PATH_MAX], real[PATH_MAX];
  struct stat status;
  if (!find_file(&rtc->library, path)) return false;
  if (!realpath(path, real) || stat(real, &status) != 0) {
    okl_set_message("cannot read %s at %s: %s", rtc->library.title, path, strerror(errno));
    return false;
  }
  okl_hash_add_string(&rtc->state->identity, strrchr(real, '/'));
  okl_hash_add(&rtc->state->identity, &status.st_size, sizeof status.st_size);
  stpcpy(rtc->state->path, real);
  return true;
}

static bool load(const okl_rtc *rtc) {
  okl_rtc_state *state = rtc->state;
  void *handle = okl_open_library_at(&rtc->library, state->path);
  if (!handle || !okl_import_all(&rtc->library, handle, rtc->imports)) return false;
  state->api.get_version(&state->major, &state->minor);
  if (rtc->finish_loading) rtc->finish_loading();
  return state->is_loaded = true;
}

static okl_status prepare(const okl_rtc *rtc, bool must_load) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  bool is_ready = (*rtc->state->path || identify(rtc)) && (!must_load || rtc->state->is_loaded || load(rtc));
  pthread_mutex_unlock(&mutex);
  return is_ready ? OKL_OK : OKL_ERROR_COMPILER;
}

okl_status okl_rtc_describe(const okl_rtc *rtc, char out[PATH_MAX]) {
  okl_status status = prepare(rtc, true);
  if (status == OKL_OK)
    snprintf(out, PATH_MAX, "%.32s %d.%d (%.*s)", rtc->library.title, rtc->state->major, rtc->state->minor,
             PATH_MAX - OKL_NAME_BYTES, rtc->state->path);
  return status;
}

/* Takes the binary of a program that compiled, and the log of one that did not. */
static okl_status take_result(const okl_rtc *rtc, void *program, bool compiled, okl_bytes *out) {
  const okl_rtc_api *api = &rtc->state->api;
  size_t bytes = 0;
  int error = (compiled ? api->get_binary_bytes : api->get_log_bytes)(program, &bytes);
  if (!(out->bytes = calloc(bytes + 1, 1))) return okl_fail_no_memory();
  out->length = bytes;
  if (!error && bytes) error = (compiled ? api->get_binary : api->get_log)(program, out->bytes);
  if (error || !bytes)
    return okl_fail(OKL_ERROR_COMPILER, "%s gave neither a binary nor a reason (error %d)",
                    rtc->library.title, error);
  if (!compiled && rtc->tidy_log) rtc->tidy_log(out->bytes);
  return compiled ? OKL_OK : OKL_ERROR_SOURCE;
}

static okl_status compile_source(const okl_build *build, const char *source, okl_bytes *out) {
  const okl_rtc *rtc = build->target;
  const okl_rtc_api *api = &rtc->state->api;
  okl_status status = prepare(rtc, true);
  if (status != OKL_OK) return status;

  int count = build->recipe.options.count;
  const char *options[count + OKL_RTC_SHORTCUTS];
  memcpy(options, build->recipe.options.items, (size_t)count * sizeof *options);
  if (rtc->add_shortcuts) count += rtc->add_shortcuts(build->is_native, options + count);
  void *program;
  int error = api->create(&program, source, rtc->source_name, 0, NULL, NULL);
  if (error == OKL_RTC_NO_MEMORY) return okl_fail_no_memory();
  if (error) return okl_fail(OKL_ERROR_COMPILER, "%s cannot start (error %d)", rtc->library.title, error);
  if (rtc->lacks_arch && rtc->lacks_arch(build->recipe.target)) {
    status = okl_fail(OKL_ERROR_COMPILER, "%s at %s does not know the architecture '%s'", rtc->library.title,
                      rtc->state->path, build->recipe.target);
  } else {
    error = api->compile(program, count, options);
    status = error == OKL_RTC_NO_MEMORY ? okl_fail_no_memory() : take_result(rtc, program, !error, out);
  }
  api->destroy(&program);
  return status;
}

static okl_status compile(okl_build *build, okl_hash *key, okl_bytes *out) {
  (void)key;
  return okl_compile_for_gpu(build, compile_source, out);
}

static okl_status choose_arch(okl_build *build, const okl_rtc *rtc, const char **out) {
  const okl_json *arch = okl_json_find(build->properties, "arch"), *major = okl_json_find(arch, "major");
  const okl_device *device = build->order.device;
  if (major)
    *out = okl_format(&build->arena, "%s%s%s", rtc->arch_prefix, okl_json_text(major, ""),
                      okl_json_text(okl_json_find(arch, "minor"), "0"));
  else *out = okl_property_string(build, "arch", device ? device->hardware.arch : "");
  if (build->status != OKL_OK || strncmp(*out, rtc->arch_prefix, strlen(rtc->arch_prefix)) == 0)
    return build->status;
  return okl_fail(OKL_ERROR_PROPERTY, "the property 'arch' must name an architecture such as %s, not '%s'",
                  rtc->arch_example, *out);
}

static void add_include_folders(okl_build *build, const okl_rtc *rtc, okl_words *options) {
  okl_words folders = okl_native_folders(build);
  okl_each (folder, &folders) okl_push(&build->arena, options, okl_format(&build->arena, "-I%s", *folder));
  const char *library = rtc->state->path;
  okl_push(&build->arena, options,
           okl_format(&build->arena, "-I%.*s/../include", (int)(strrchr(library, '/') - library), library));
}

/* build->target is the okl_rtc. */
okl_status okl_driver_write_recipe(okl_build *build) {
  const okl_rtc *rtc = build->target;
  const okl_gpu *gpu = build->order.device ? build->order.device->state : NULL;
  const char *arch;
  okl_status status = choose_arch(build, rtc, &arch);
  if (status == OKL_OK && gpu) status = okl_check_shared_storage(build, &gpu->limits);
  if (status != OKL_OK) return status;

  okl_recipe *recipe = &build->recipe;
  *recipe = (okl_recipe){.target = arch,
                         .suffix = rtc->binary_suffix,
                         .compiler = rtc->library.title,
                         .options = okl_choose_options(build, &rtc->options),
                         .compile = compile};
  okl_words *options = &recipe->options;
  okl_push(&build->arena, options, okl_format(&build->arena, "%s%s", rtc->arch_option, arch));
  okl_hash_add_string(&recipe->code, okl_target_source(build));
  okl_hash_add_words(&recipe->code, *options);
  if (build->order.binary || (status = prepare(rtc, false)) != OKL_OK) return status;

  if (build->is_native) add_include_folders(build, rtc, options);
  okl_key_gpu_recipe(build, rtc->state->identity);
  return OKL_OK;
}
