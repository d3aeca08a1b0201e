/* Compiles with another program, which is started with no shell and works in a temporary folder. */
#include "lib/backends/cpu/cpu.h"
#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/base/surroundings.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORKSPACE "okl-build-"
#define WORDS(...)                                                                                           \
  (okl_words) {                                                                                              \
    .items = (const char *[]){__VA_ARGS__}, .count = sizeof(const char *[]){__VA_ARGS__} / sizeof(char *)    \
  }
enum { DAY = 24 * 3600 };
typedef struct workspace {
  char folder[PATH_MAX], input[PATH_MAX], output[PATH_MAX], log[PATH_MAX], rule[PATH_MAX];
} workspace;

/* With no signal blocked, though a worker blocks them. Returns 0 or an errno value. */
static int spawn(const char *const *command, char *const *environment,
                 const posix_spawn_file_actions_t *actions, pid_t *child) {
  posix_spawnattr_t attributes;
  sigset_t none;
  int error = posix_spawnattr_init(&attributes);
  if (error) return error;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  error = posix_spawn(child, command[0], actions, &attributes, (char *const *)command,
                      environment ? environment : okl_environment());
  posix_spawnattr_destroy(&attributes);
  return error;
}

/* Returns 0 or an errno value. */
static int run_and_wait(const char *const *command, char *const *environment, const char *log,
                        bool *succeeded) {
  posix_spawn_file_actions_t actions;
  pid_t child;
  int error = posix_spawn_file_actions_init(&actions);
  if (error) return error;
  error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600);
  if (!error) error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  if (!error && okl_adopted_folder())
    error = posix_spawn_file_actions_addchdir_np(&actions, okl_adopted_folder());
  if (!error) error = spawn(command, environment, &actions, &child);
  posix_spawn_file_actions_destroy(&actions);
  if (error) return error;
  /* If the application ignores SIGCHLD there is no status, and the output file has to tell. */
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  *succeeded = status == 0;
  return 0;
}

static okl_status run_in(const workspace *space, const char *const *command, const okl_compiler_job *work,
                         okl_bytes *out) {
  int error = okl_write_file(space->input, work->source, strlen(work->source));
  if (error) return okl_fail(OKL_ERROR_FILE, "cannot write '%s': %s", space->input, strerror(error));
  bool succeeded;
  error = run_and_wait(command, work->environment, space->log, &succeeded);
  if (error == ENOMEM) return okl_fail_no_memory();
  if (error)
    return okl_fail(OKL_ERROR_COMPILER, "cannot start the compiler '%s': %s", command[0], strerror(error));
  if (succeeded && !(error = okl_read_file(space->output, OKL_BINARY_LIMIT, out))) return OKL_OK;
  if (error == ENOMEM) return okl_fail_no_memory();

  okl_bytes log;
  okl_read_file(space->log, OKL_TEXT_LIMIT, &log);
  okl_set_message("the compiler '%s' failed%s%s", command[0], log.length ? ":\n" : "",
                  log.length ? log.bytes : "");
  free(log.bytes);
  return OKL_ERROR_COMPILER;
}

/* Replaces *out, unless that is NULL. */
static okl_status read_report(const char *path, const char *what, okl_bytes *out) {
  if (!out) return OKL_OK;
  free(out->bytes);
  int error = okl_read_file(path, OKL_TEXT_LIMIT, out);
  if (error == ENOMEM) return okl_fail_no_memory();
  return error ? okl_fail(OKL_ERROR_COMPILER, "the compiler left no %s: %s", what, strerror(error)) : OKL_OK;
}

/* Takes the next word of a Make rule, in which a backslash joins lines or escapes a blank or #, and $$ is $.
 * It is decoded where it lies. Returns NULL at the end. */
static char *next_word(char **rest) {
  char *from = *rest;
  while (isspace((unsigned char)*from) || (from[0] == '\\' && from[1] == '\n')) ++from;
  char *word = from, *to = from;
  for (; *from && !isspace((unsigned char)*from); *to++ = *from++)
    if (from[1] && (*from == '\\' ? strchr(" \t#", from[1]) != NULL : *from == '$' && from[1] == '$')) ++from;
  *rest = *from ? from + 1 : from;
  *to = '\0';
  return *word ? word : NULL;
}

/* All but our own copy of the source. */
static void list_headers(okl_arena *arena, okl_bytes rule, okl_words *out) {
  char *rest = okl_arena_copy(arena, rule.bytes, rule.length);
  rest += strcspn(rest, ":");
  if (*rest) ++rest;
  for (const char *path; (path = next_word(&rest));)
    if (fnmatch("*" WORKSPACE "*/okl-kernel.c*", path, 0) != 0) okl_push(arena, out, path);
}

static void name_files(workspace *space, bool is_cpp) {
  okl_join_path(space->folder, is_cpp ? "okl-kernel.cpp" : "okl-kernel.c", space->input);
  okl_join_path(space->folder, "okl-kernel.so", space->output);
  okl_join_path(space->folder, "okl-kernel.log", space->log);
  okl_join_path(space->folder, "okl-kernel.d", space->rule);
}

static void remove_workspace(const workspace *space) {
  const char *files[] = {space->input, space->output, space->log, space->rule};
  for (size_t i = 0; i < sizeof files / sizeof *files; ++i) unlink(files[i]);
  rmdir(space->folder);
}

/* Removes, once in a process, what killed builds of this user left long ago. `space` is scratch. */
static void remove_abandoned(const char *temporary, workspace *space) {
  static atomic_flag is_done = ATOMIC_FLAG_INIT;
  DIR *folder = atomic_flag_test_and_set(&is_done) ? NULL : opendir(temporary);
  if (!folder) return;
  struct stat status;
  for (const struct dirent *next; (next = readdir(folder));) {
    if (fnmatch(WORKSPACE "??????", next->d_name, 0) != 0 ||
        !okl_join_path(temporary, next->d_name, space->folder) || lstat(space->folder, &status) != 0 ||
        !S_ISDIR(status.st_mode) || status.st_uid != geteuid() || time(NULL) - status.st_mtime < DAY)
      continue;
    for (int is_cpp = 0; is_cpp <= 1; ++is_cpp) {
      name_files(space, is_cpp);
      remove_workspace(space);
    }
  }
  closedir(folder);
}

okl_status okl_run_compiler(okl_arena *arena, okl_compiler_job work, okl_bytes *out) {
  workspace *space = okl_arena_new(arena, workspace);
  okl_words command = {0};
  okl_push(arena, &command, work.compiler->path);
  okl_add_words(arena, &command, work.compiler->words);
  okl_add_words(arena, &command, WORDS("-o", space->output, space->input));
  okl_add_words(arena, &command, work.flags);
  if (work.rule) okl_add_words(arena, &command, WORDS("-MD", "-MT", "kernel", "-MF", space->rule));
  okl_push(arena, &command, NULL);

  char temporary[PATH_MAX];
  snprintf(temporary, sizeof temporary, "%s", okl_variable("TMPDIR") ? okl_variable("TMPDIR") : P_tmpdir);
  okl_anchor_path(temporary);
  remove_abandoned(temporary, space);
  if (!okl_join_path(temporary, WORKSPACE "XXXXXX", space->folder) || !mkdtemp(space->folder))
    return okl_fail(OKL_ERROR_FILE, "cannot make a folder for the compiler in '%s' (TMPDIR): %s", temporary,
                    strerror(errno));
  name_files(space, work.is_cpp);
  okl_status status = run_in(space, command.items, &work, out);
  if (status == OKL_OK) status = read_report(space->log, "log", work.log);
  if (status == OKL_OK) status = read_report(space->rule, "list of headers (-MD)", work.rule);
  if (status != OKL_OK) {
    free(out->bytes);
    *out = (okl_bytes){0};
  }
  remove_workspace(space);
  return status;
}

okl_status okl_compile_externally(okl_build *build, okl_words flags, okl_bytes *out, okl_words *headers) {
  const okl_cpu_target *target = build->target;
  /* libm.so is a linker script, which adds libmvec if it is needed. */
  okl_split_words(&build->arena, "-Wl,-Bsymbolic,--as-needed -lm", &flags);
  okl_compiler_job work = {&target->compiler,        flags,
                           okl_target_source(build), build->is_native && !okl_is_native_c(build),
                           .log = &build->log,       .rule = headers ? &build->headers->text : NULL};
  okl_status status = okl_run_compiler(&build->arena, work, out);
  if (status == OKL_OK && headers) list_headers(&build->arena, *work.rule, headers);
  return status;
}
