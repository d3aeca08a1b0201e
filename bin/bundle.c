/* `okl bundle`: builds bundles ahead of time, and looks inside them. */
#include "bin/bundle.h"

#include "bin/options.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* ---- build ---- */

typedef struct job {
  char **inputs;
  const okl_json *properties;
  okl_bundle *given, *made; /* The inputs that are bundles, and the result. */
} job;

bool add_bundle_target(bundle_options *options, const char *target) {
  if (options->target_count == MOST_TARGETS) return fail("--for may be given at most %d times", MOST_TARGETS);
  options->targets[options->target_count++] = target;
  return true;
}

static bool is_bundle(const char *path) {
  struct stat status;
  const char *suffix = strrchr(path, '.');
  return (suffix && strcmp(suffix, ".oklb") == 0) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static bool merge_file(okl_bundle *bundle, const char *path) {
  okl_bundle *other;
  bool merged = check(okl_bundle_open(path, &other)) && check(okl_bundle_merge(bundle, other));
  okl_bundle_free(other);
  return merged;
}

/* Each target starts afresh, since a list may name other kernels for each mode. Either `hardware` or
 * `device` is NULL. */
static bool compile_for(const job *self, const char *mode, const char *hardware, okl_device *device) {
  okl_bundle *part;
  bool compiled = check(okl_bundle_new(&part)) && check(okl_bundle_merge(part, self->given));
  for (char **input = self->inputs; compiled && *input; ++input)
    compiled = is_bundle(*input) || add_kernel_list(part, *input, mode, device, self->properties);
  compiled = compiled &&
             check(device ? okl_bundle_compile_on(part, device) : okl_bundle_compile(part, mode, hardware)) &&
             check(okl_bundle_merge(self->made, part));
  okl_bundle_free(part);
  return compiled;
}

static bool compile_for_device(const job *self, const char *properties) {
  okl_device *device;
  bool compiled = check(okl_device_open(properties, &device)) &&
                  compile_for(self, okl_device_describe(device).mode, NULL, device);
  okl_device_free(device);
  return compiled;
}

static bool starts_with(const char *text, const char *start) {
  return strncasecmp(text, start, strlen(start)) == 0;
}

static bool is_cpu_level(const char *name) {
  static const char *const levels[] = {"native", "avx512", "avx2", "sse2", "neon"};
  for (size_t i = 0; i < sizeof levels / sizeof *levels; ++i)
    if (strcasecmp(name, levels[i]) == 0) return true;
  return false;
}

static bool compile_for_target(const job *self, const char *target) {
  if (mode_of_gpu(target)) return compile_for(self, mode_of_gpu(target), target, NULL);
  if (is_cpu_level(target))
    return compile_for(self, "Serial", target, NULL) && compile_for(self, "OpenMP", target, NULL);
  const char *colon = strchr(target, ':');
  for (int i = 0; okl_mode_at(i); ++i) {
    const char *mode = okl_mode_at(i);
    if (colon && starts_with(target, mode) && target + strlen(mode) == colon)
      return compile_for(self, mode, colon + 1, NULL);
  }
  if (colon || okl_mode_named(target)) return compile_for_device(self, target);
  return fail(
      "--for takes a CPU (native, avx512, avx2, sse2, neon), a GPU such as sm_90 or gfx90a, a mode or "
      "device properties, not '%s'",
      target);
}

static bool build(const bundle_options *options, const okl_json *properties, char **inputs) {
  if (!options->output) return fail("bundle build needs --output FILE");
  job self = {.inputs = inputs, .properties = properties};
  bool built = check(okl_bundle_new(&self.given)) && check(okl_bundle_new(&self.made));
  for (char **input = inputs; built && *input; ++input) {
    if (!is_bundle(*input)) continue;
    built =
        okl_json_size(properties)
            ? fail("-D, -I and -k are for kernel lists; the source in '%s' is preprocessed already", *input)
            : merge_file(self.given, *input);
  }
  if (!options->target_count) built = built && compile_for_device(&self, NULL);
  for (int i = 0; built && i < options->target_count; ++i)
    built = compile_for_target(&self, options->targets[i]);
  built = built && check(okl_bundle_save(self.made, options->output));
  okl_bundle_free(self.given);
  okl_bundle_free(self.made);
  return built;
}

/* ---- list, show, verify ---- */

static bool visit_file(const char *path, okl_bundle_visitor *visitor, void *context) {
  okl_bundle *bundle;
  bool visited = check(okl_bundle_open(path, &bundle)) && check(okl_bundle_visit(bundle, visitor, context));
  okl_bundle_free(bundle);
  return visited;
}

static void list_item(const okl_bundle_item *item, void *context) {
  (void)context;
  printf("%-24s %-7s %-8s %8zu  %s  %s\n", item->name, item->mode, *item->target ? item->target : "-",
         item->binary_bytes, *item->file ? item->file : "<string>", item->properties);
}

static void count_binary(const okl_bundle_item *item, void *count) { *(int *)count += *item->target != '\0'; }

static bool verify(const char *path) {
  int count = 0;
  if (!visit_file(path, count_binary, &count)) return false;
  printf("%s: intact, with %d %s\n", path, count, count == 1 ? "binary" : "binaries");
  return true;
}

typedef struct showing {
  const char *name;
  bool is_found;
} showing;

static void show_item(const okl_bundle_item *item, void *context) {
  showing *self = context;
  if (strcmp(item->name, self->name) != 0) return;
  self->is_found = true;
  fputs("// ", stdout);
  list_item(item, NULL);
  puts(item->source);
}

static bool show(char **operands) {
  if (!operands[1] || operands[2]) return fail("bundle show takes a bundle and a kernel's name");
  showing self = {.name = operands[1]};
  return visit_file(operands[0], show_item, &self) &&
         (self.is_found || fail("'%s' has no kernel named '%s'", operands[0], self.name));
}

bool run_bundle_action(const bundle_options *options, const okl_json *properties, char **operands) {
  const char *action = *operands++;
  if (strcmp(action, "build") == 0) return build(options, properties, operands);
  if (options->output || options->target_count || okl_json_size(properties))
    return fail("only 'bundle build' takes options");
  if (strcmp(action, "show") == 0) return show(operands);
  bool lists = strcmp(action, "list") == 0, succeeded = true;
  if (!lists && strcmp(action, "verify") != 0)
    return fail("bundle takes build, list, show or verify, not '%s'", action);
  for (; *operands; ++operands)
    succeeded &= lists ? visit_file(*operands, list_item, NULL) : verify(*operands);
  return succeeded;
}
