/* Finds a compiler that runs as a program, and asks it about itself. */
#include "lib/backends/cpu/cpu.h"
#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/base/surroundings.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { FIRST_CLANG_WITH_VECTORS = 22 };
static const char *const usual_compilers[] = {"clang-22", "cc", "gcc", "clang"};

/* ---- Where it looks for headers ---- */

/* The build's environment, but that messages are not translated. */
static char *const *in_english(okl_arena *arena) {
  OKL_LIST(char *) variables = {0};
  for (char *const *variable = okl_environment(); variable && *variable; ++variable)
    if (fnmatch("LC_ALL=*", *variable, 0) != 0) okl_push(arena, &variables, *variable);
  okl_push(arena, &variables, "LC_ALL=C");
  okl_push(arena, &variables, NULL);
  return variables.items;
}

/* Reads what GCC and Clang print under -v. */
static okl_search_folders read_search(okl_arena *arena, char *report) {
  static const char missing[] = "ignoring nonexistent directory \"";
  okl_search_folders search = {0};
  okl_words *list = NULL;
  for (char *line; (line = strsep(&report, "\n"));) {
    if (list && *line == ' ') {
      okl_push(arena, list, line + 1);
      continue;
    }
    list = strcmp(line, "#include \"...\" search starts here:") == 0 ? &search.quoted
           : strcmp(line, "#include <...> search starts here:") == 0 ? &search.bracketed
                                                                     : NULL;
    if (strncmp(line, missing, strlen(missing)) != 0) continue;
    *strrchr(line, '"') = '\0';
    okl_push(arena, &search.missing, line + strlen(missing));
  }
  return search;
}

okl_status okl_ask_search_folders(okl_build *build, okl_search_folders *out) {
  const okl_cpu_target *target = build->target;
  okl_arena *arena = &build->arena;
  okl_compiler_job work = {&target->compiler, .source = "", .is_cpp = !okl_is_native_c(build),
                           .environment = in_english(arena), .log = &build->headers->text};
  okl_add_words(arena, &work.flags, target->flags);
  okl_split_words(arena, "-E -v -w", &work.flags);
  okl_bytes nothing = {0};
  okl_status status = okl_run_compiler(arena, work, &nothing);
  free(nothing.bytes);
  if (status != OKL_OK) return status;
  *out = read_search(arena, okl_arena_copy(arena, work.log->bytes, work.log->length));
  /* Of a compiler that tells nothing, we know only the folders that we gave it. */
  if (!out->bracketed.count) out->quoted = out->bracketed = target->folders;
  return OKL_OK;
}

/* ---- Where and what it is ---- */

static bool is_program(const char *path, struct stat *status) {
  return stat(path, status) == 0 && S_ISREG(status->st_mode) && (status->st_mode & 0111);
}

static bool find_program(const char *name, char path[PATH_MAX], struct stat *status) {
  if (strchr(name, '/')) return okl_expand_path(name, path) && is_program(path, status);
  char folder[PATH_MAX];
  for (const char *list = okl_variable("PATH") ? okl_variable("PATH") : "/usr/bin";
       okl_next_folder(&list, folder);)
    if (okl_join_path(folder, name, path) && is_program(path, status)) return true;
  return false;
}

static okl_status ask_version(okl_cache_job *cached, okl_bytes *answer) {
  okl_compiler_job work = {.compiler = cached->context, .source = "__clang_major__ __VERSION__\n"};
  okl_split_words(cached->arena, "-E -P", &work.flags);
  return okl_run_compiler(cached->arena, work, answer);
}

/* Asks the compiler what it is. The answer is cached, so that a warm build starts no process. */
static okl_status identify(okl_arena *arena, okl_cpu_compiler *compiler) {
  okl_cache_job cached = {
      .work = compiler->identity, .arena = arena, .context = compiler, .make = ask_version};
  okl_cache_locate(compiler->identity, ".compiler", &cached.entry);
  okl_bytes answer;
  okl_status status = okl_cache_obtain(&cached, &answer);
  if (status != OKL_OK) return status;
  long clang_version = strtol(answer.bytes, NULL, 10);
  free(answer.bytes);
  compiler->toolchain = clang_version ? OKL_CLANG : OKL_GCC;
  compiler->takes_vectors = clang_version >= FIRST_CLANG_WITH_VECTORS;
  return OKL_OK;
}

okl_status okl_find_named_compiler(okl_build *build, okl_words command, const char *origin,
                                   okl_cpu_compiler *out) {
  char *path = okl_arena_alloc(&build->arena, PATH_MAX);
  struct stat status;
  if (!find_program(command.items[0], path, &status))
    return okl_fail(OKL_ERROR_COMPILER, "cannot find the compiler '%s' (%s)", command.items[0], origin);
  *out = (okl_cpu_compiler){.path = path};
  okl_add_words(&build->arena, &out->words,
                (okl_words){.items = command.items + 1, .count = command.count - 1});
  okl_hash_add_string(&out->identity, path);
  okl_hash_add_words(&out->identity, out->words);
  okl_hash_add(&out->identity, &status.st_size, sizeof status.st_size);
  okl_hash_add(&out->identity, &status.st_mtim, sizeof status.st_mtim);
  return identify(&build->arena, out);
}

okl_status okl_find_external_compiler(okl_build *build, const char *name, okl_cpu_compiler *out) {
  char path[PATH_MAX];
  for (size_t i = 0; !name && i < sizeof usual_compilers / sizeof *usual_compilers; ++i)
    if (find_program(usual_compilers[i], path, &(struct stat){0})) name = usual_compilers[i];
  if (name) return okl_find_named_compiler(build, (okl_words){&name, 1, 1}, "okl/compiler", out);
  return okl_fail(OKL_ERROR_COMPILER,
                  "there is no Clang plug-in, and no C compiler on the PATH; name one in OKL_COMPILER");
}
