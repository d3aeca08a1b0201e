/* `okl cache`: lists, shows, verifies and clears the cache. */
#include "bin/cache.h"

#include "bin/options.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

typedef struct survey {
  void (*print)(const okl_cache_item *item);
  size_t entries, damaged, bytes;
} survey;

static void print_row(const okl_cache_item *item) {
  if (item->is_intact && !*item->notes.kernel) return;
  char date[32] = "?";
  struct tm local;
  if (localtime_r(&(time_t){item->last_use}, &local)) strftime(date, sizeof date, "%F %R", &local);
  printf("%.12s  %-6s %7zu KiB  %s  %s  %s%s\n", item->key, strrchr(item->path, '.') + 1,
         (item->bytes + 1023) / 1024, date, item->is_intact ? item->notes.kernel : "(damaged)",
         item->notes.file, item->is_in_layer ? "  (layer)" : "");
}

static void print_if_damaged(const okl_cache_item *item) {
  if (!item->is_intact) printf("damaged  %s\n", item->path);
}

static void print_details(const okl_cache_item *item) {
  const okl_cache_notes *notes = &item->notes;
  print_if_damaged(item);
  if (item->is_intact)
    printf("entry    %s\nkernel   %s\nfile     %s\ncommand  %s\n\n---- log ----\n%s%s\n---- source ----\n%s",
           item->path, notes->kernel, notes->file, notes->command, notes->warnings, notes->log,
           notes->source);
}

static void count_and_print(const okl_cache_item *item, void *context) {
  survey *seen = context;
  ++seen->entries;
  seen->damaged += !item->is_intact;
  seen->bytes += item->bytes;
  seen->print(item);
}

static bool visit(const char *key, survey *seen) {
  return check(okl_cache_visit(key, count_and_print, seen)) &&
         (!key || seen->entries || fail("no entry's key starts with '%s'", key));
}

static bool list(const char *key) {
  survey seen = {.print = print_row};
  if (!visit(key, &seen)) return false;
  printf("%.1f MiB in all\n", (double)seen.bytes / (1 << 20));
  return true;
}

static bool show(const char *key) {
  if (!key) return fail("cache show needs a KEY, as 'cache list' prints them");
  return visit(key, &(survey){.print = print_details});
}

static bool verify(const char *key) {
  survey seen = {.print = print_if_damaged};
  if (!visit(key, &seen)) return false;
  printf("%zu intact, %zu damaged\n", seen.entries - seen.damaged, seen.damaged);
  return !seen.damaged;
}

static bool clear(const char *key) {
  return key ? fail("cache clear does not take '%s'", key) : check(okl_cache_clear());
}

bool run_cache_action(const char *action, const char *key) {
  if (strcmp(action, "list") == 0) return list(key);
  if (strcmp(action, "show") == 0) return show(key);
  if (strcmp(action, "verify") == 0) return verify(key);
  if (strcmp(action, "clear") == 0) return clear(key);
  return fail("cache has no action '%s'; it has: " CACHE_ACTIONS, action);
}

bool confirm_clearing(void) {
  char *folder, answer[16];
  if (!check(okl_get_cache_folder(&folder))) return false;
  fprintf(stderr, "Remove the cached kernels in %s? [y/n] ", folder);
  free(folder);
  return (fgets(answer, sizeof answer, stdin) && (*answer == 'y' || *answer == 'Y')) ||
         fail("nothing was removed; --yes skips the question");
}
