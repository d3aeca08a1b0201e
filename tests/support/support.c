/* Each test's private folder and environment. */
#include "tests/support/support.h"

#include <criterion/hooks.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder;
static pid_t owner;

/* Keeps formatted strings reachable, so that leak checks report only the library's. */
static struct kept_text {
  struct kept_text *next;
  char *text;
} *kept;

const char *format_text(const char *format, ...) {
  struct kept_text *link = malloc(sizeof *link);
  va_list arguments;
  va_start(arguments, format);
  if (!link || vasprintf(&link->text, format, arguments) < 0) abort();
  va_end(arguments);
  link->next = kept;
  kept = link;
  return link->text;
}

const char *test_path(const char *name) { return format_text("%s/%s", folder, name); }

const char *write_test_file(const char *name, const char *text) {
  for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
    mkdir(format_text("%s/%.*s", folder, (int)(slash - name), name), 0700);
  const char *path = test_path(name);
  FILE *file = fopen(path, "wb");
  cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
  return path;
}

const char *built_file(const char *name) {
  char program[PATH_MAX];
  if (!realpath("/proc/self/exe", program)) abort();
  return format_text("%s/%s", dirname(dirname(program)), name);
}

const char *shell(int status, const char *command) {
  FILE *pipe = popen(format_text("cd '%s' && (%s) 2>&1", test_path(""), command), "r");
  cr_assert_not_null(pipe);
  char *line = NULL;
  size_t capacity = 0;
  const char *output = format_text("%s", getdelim(&line, &capacity, '\0', pipe) > 0 ? line : "");
  free(line);
  int ending = pclose(pipe);
  cr_expect(WIFEXITED(ending) && WEXITSTATUS(ending) == status, "%s should exit with %d:\n%s", command,
            status, output);
  return output;
}

bool have_program(const char *name) {
  for (const char *next = getenv("PATH"); next && *next; next += *next == ':') {
    int length = (int)strcspn(next, ":");
    if (access(format_text("%.*s/%s", length, next, name), X_OK) == 0) return true;
    next += length;
  }
  return false;
}

static void forget_user_variables(void) {
  for (char **entry = environ; *entry;) {
    if (strncmp(*entry, "OCCA_", 5) == 0 || strncmp(*entry, "OKL_", 4) == 0) {
      unsetenv(format_text("%.*s", (int)strcspn(*entry, "="), *entry));
      entry = environ;
    } else ++entry;
  }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

__attribute__((constructor)) static void enter_private_folder(void) {
  const char *temporary = getenv("TMPDIR");
  folder = (char *)format_text("%s/okl-test-XXXXXX", temporary ? temporary : "/tmp");
  if (!mkdtemp(folder)) abort();
  owner = getpid();
  forget_user_variables();
  setenv("OCCA_CACHE_DIR", test_path("cache"), 1);
  /* PoCL's own cache goes by a kernel's text, and saves a later run most of its time. */
  setenv("POCL_CACHE_DIR", built_file("tests/pocl-cache"), 0);
}

static bool keeps_own_cache;

void keep_own_cache(void) { keeps_own_cache = true; }

void share_cache(void) {
  const char *shared = getenv("TEST_CACHE");
  if (!shared || keeps_own_cache) return;
  setenv("OCCA_CACHE_DIR", shared, 1);
  setenv("OKL_TUNE_FILE", test_path("tuning.jsonl"), 0);
}

__attribute__((destructor)) static void remove_private_folder(void) {
  if (getpid() == owner) nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* Criterion mentions a skipped test only when it is verbose. */
ReportHook(POST_ALL)(struct criterion_global_stats *all) {
  for (const struct criterion_suite_stats *suite = all->suites; suite; suite = suite->next)
    for (const struct criterion_test_stats *test = suite->tests; test; test = test->next)
      if (test->test_status == CR_STATUS_SKIPPED && test->message)
        fprintf(stderr, "[SKIP] %s::%s: %s\n", test->test->category, test->test->name, test->message);
}

/* Otherwise AddressSanitizer ends the program where malloc would fail. */
const char *__asan_default_options(void) { return "allocator_may_return_null=1"; }
