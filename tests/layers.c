/* Which folder may include which, as docs/architecture.md draws it. */
#include "tests/support/support.h"

#include <stdlib.h>
#include <unistd.h>

/* From the bottom up. A folder may include its own headers, the public ones, and those whose paths start with
 * one of its words. Those lie in earlier rows, so there is no cycle. */
static const struct layer {
  const char *folder, *uses;
} layers[] = {
    {"okl/", ""},
    {"lib/base/", "okl/base/"},
    {"lib/cache/", "okl/base/ lib/base/"},
    {"lib/profile/", "lib/base/"},
    {"lib/core/", "okl/ lib/base/ lib/cache/cache.h lib/profile/profile.h"},
    {"lib/backends/clang/", ""},
    {"lib/backends/cpu/", "okl/ lib/base/ lib/cache/cache.h lib/core/ lib/backends/clang/"},
    {"lib/backends/gpu/", "lib/base/ lib/core/"},
    {"lib/backends/driver/", "lib/base/ lib/core/ lib/backends/gpu/"},
    {"lib/backends/opencl/", "lib/base/ lib/core/ lib/backends/gpu/"},
    {"lib/backends/sycl/", "lib/base/ lib/core/ lib/backends/gpu/ lib/backends/cpu/cpu.h"},
    {"lib/graph/", "lib/base/ lib/core/"},
    {"lib/bundle/", "okl/base/ lib/base/ lib/core/"},
    {"lib/orders/", "lib/base/ lib/core/ lib/bundle/attach.h"},
    {"lib/tune/", "lib/base/ lib/cache/cache.h lib/core/ lib/bundle/attach.h"},
    {"lib/array/", "lib/base/ lib/core/loans.h"},
    {"lib/layout/", "okl/layout/ lib/base/ lib/array/"},
    {"lib/linalg/", "lib/base/ lib/array/"},
    {"lib/occa/", ""},
    {"lib/fortran/", ""},
    {"lib/python/", ""},
    {"bin/", ""},
};

static bool starts_with(const char *path, const char *start, size_t length) {
  return strncmp(path, start, length) == 0;
}

static const struct layer *layer_of(const char *path) {
  for (const struct layer *layer = layers; layer < layers + COUNT_OF(layers); ++layer)
    if (starts_with(path, layer->folder, strlen(layer->folder))) return layer;
  return NULL;
}

static bool may_include(const struct layer *layer, const char *header) {
  bool is_public = access(format_text(SOURCE_DIR "/include/%s", header), F_OK) == 0;
  if (is_public) return layer != layers; /* The compiler knows no run time. */
  const struct layer *owner = layer_of(header);
  if (!owner || owner >= layer) return !owner || owner == layer; /* What the build generates has no layer. */
  for (const char *word = layer->uses; *word; word += strspn(word, " ")) {
    size_t length = strcspn(word, " ");
    if (starts_with(header, word, length)) return true;
    word += length;
  }
  return false;
}

Test(layers, each_folder_includes_only_what_lies_below_it) {
  char *lines = strdup(shell(0, "cd \"" SOURCE_DIR "\" && grep -rE --include='*.[ch]' --include='*.cpp'"
                                " '^#include \"' okl lib bin"));
  for (char *rest = lines, *line; *(line = strsep(&rest, "\n"));) {
    const char *file = strsep(&line, ":");
    strsep(&line, "\"");
    const char *header = strsep(&line, "\"");
    const struct layer *layer = layer_of(file);
    if (!layer) cr_expect_fail("%s is in no layer", file);
    else if (strstr(header, "..") || !may_include(layer, header))
      cr_expect_fail("%s may not include %s", file, header);
  }
  free(lines);
}
