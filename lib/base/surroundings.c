/* The environment and the working folder, as they were when a build was asked for. */
#include "lib/base/surroundings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct okl_surroundings {
  const char *folder;
  char *environment[]; /* The strings follow. */
};

static _Thread_local const okl_surroundings *adopted;

okl_surroundings *okl_capture_surroundings(void) {
  char folder[PATH_MAX];
  if (!getcwd(folder, sizeof folder)) return NULL;
  size_t count = 0, bytes = strlen(folder) + 1;
  for (; environ && environ[count]; ++count) bytes += strlen(environ[count]) + 1;
  okl_surroundings *copy = malloc(sizeof *copy + (count + 1) * sizeof(char *) + bytes);
  if (!copy) return NULL;
  char *room = (char *)(copy->environment + count + 1);
  for (size_t i = 0; i < count; ++i) room = stpcpy(copy->environment[i] = room, environ[i]) + 1;
  copy->environment[count] = NULL;
  copy->folder = room;
  stpcpy(room, folder);
  return copy;
}

void okl_adopt_surroundings(const okl_surroundings *surroundings) { adopted = surroundings; }

char *const *okl_environment(void) { return adopted ? adopted->environment : environ; }

const char *okl_getenv(const char *name) {
  if (!adopted) return getenv(name);
  size_t length = strlen(name);
  for (char *const *entry = adopted->environment; *entry; ++entry)
    if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') return *entry + length + 1;
  return NULL;
}

const char *okl_variable(const char *name) {
  const char *value = okl_getenv(name);
  return value && *value ? value : NULL;
}

bool okl_read_flag_word(const char *text, bool *out) {
  static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on", "n", "y"};
  for (size_t i = 0; i < sizeof words / sizeof *words; ++i) {
    if (strcasecmp(text, words[i]) != 0) continue;
    *out = i % 2;
    return true;
  }
  return false;
}

const char *okl_adopted_folder(void) { return adopted ? adopted->folder : NULL; }
