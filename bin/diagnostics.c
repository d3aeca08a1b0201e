/* Takes the compiler's messages apart, and prints them again for people or programs. Each is a heading,
 * `FILE:LINE:COLUMN: error: TEXT` or less of it, and perhaps a source line and a caret; notes follow it. */
#include "bin/diagnostics.h"

#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

typedef struct diagnostic {
  struct diagnostic *next, *notes;
  const char *severity, *file, *text, *excerpt; /* The file and the excerpt may be "". */
  int line, column;                             /* 0 for a file as a whole. */
  unsigned modes;                               /* A bit for each that gave it. */
  char strings[];
} diagnostic;

/* ---- Reading ---- */

static const char *after_line(const char *at) {
  at = strchrnul(at, '\n');
  return at + (*at != '\0');
}

static const char *after_entry(const char *heading) {
  const char *source = after_line(heading), *caret = after_line(source);
  caret += strspn(caret, " \t");
  return caret[0] == '^' && (caret[1] == '\n' || !caret[1]) ? after_line(caret) : source;
}

/* Cuts `:NUMBER` off the end of `place`. Returns 0 if it has none. */
static int take_number(char *place) {
  char *colon = strrchr(place, ':');
  if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")]) return 0;
  *colon = '\0';
  return (int)strtol(colon + 1, NULL, 10);
}

/* Returns what follows `SEVERITY: ` at `at`, or NULL. */
static char *take_severity(char *at, diagnostic *entry) {
  static const char *const severities[] = {"error", "warning", "note"};
  for (size_t i = 0; i < COUNT_OF(severities); ++i) {
    size_t length = strlen(severities[i]);
    if (strncmp(at, severities[i], length) != 0 || strncmp(at + length, ": ", 2) != 0) continue;
    entry->severity = severities[i];
    return at + length + 2;
  }
  return NULL;
}

static void read_heading(char *heading, diagnostic *entry) {
  char *text = take_severity(heading, entry);
  for (char *colon = heading; !text && (colon = strstr(colon, ": ")); ++colon) {
    if (!(text = take_severity(colon + 2, entry))) continue;
    *colon = '\0';
    entry->column = take_number(heading);
    entry->line = take_number(heading);
    entry->file = heading;
  }
  entry->text = text ? text : heading;
}

static diagnostic *read_entry(const char *start, const char *end) {
  diagnostic *entry = malloc(sizeof *entry + (size_t)(end - start) + 1);
  if (!entry) return NULL;
  *entry = (diagnostic){.severity = "note", .file = ""};
  *(char *)mempcpy(entry->strings, start, (size_t)(end - start)) = '\0';
  char *excerpt = entry->strings, *heading = strsep(&excerpt, "\n");
  if (excerpt && *excerpt && end[-1] == '\n') entry->strings[end - start - 1] = '\0';
  entry->excerpt = excerpt ? excerpt : "";
  read_heading(heading, entry);
  return entry;
}

static int compare_headings(const void *left, const void *right) {
  const diagnostic *a = left, *b = right;
  int order = a->line != b->line ? a->line - b->line : a->column - b->column;
  if (!order) order = strcmp(a->file, b->file);
  if (!order) order = strcmp(a->severity, b->severity);
  return order ? order : strcmp(a->text, b->text);
}

/* Takes the entry. *notes is where its notes go, or NULL for one that is a repeat. */
static bool admit(diagnostics *all, diagnostic *entry, int mode, diagnostic ***notes) {
  if (all->warnings_are_errors) entry->severity = "error";
  diagnostic **found = tsearch(entry, &all->by_heading, compare_headings);
  if (found) (*found)->modes |= 1U << mode;
  *notes = found && *found == entry ? &entry->notes : NULL;
  if (!*notes) {
    free(entry);
    return found || fail("out of memory");
  }
  *(all->last ? &all->last->next : &all->first) = entry;
  all->last = entry;
  all->error_count += strcmp(entry->severity, "error") == 0;
  return true;
}

bool add_messages(diagnostics *all, const char *messages, int mode) {
  diagnostic **notes = NULL;
  for (const char *end; *messages; messages = end) {
    diagnostic *entry = read_entry(messages, end = after_entry(messages));
    if (!entry) return fail("out of memory");
    if (strcmp(entry->severity, "note") != 0) {
      if (!admit(all, entry, mode, &notes)) return false;
    } else if (notes) {
      *notes = entry;
      notes = &entry->next;
    } else free(entry);
  }
  return true;
}

bool add_file_error(diagnostics *all, const char *path, const char *text, int mode) {
  char *heading;
  if (asprintf(&heading, "%s: error: %s", path, text) < 0) return fail("out of memory");
  for (char *c = heading; *c; ++c)
    if (iscntrl((unsigned char)*c)) *c = '?';
  bool added = add_messages(all, heading, mode);
  free(heading);
  return added;
}

static void free_with_notes(void *first) {
  for (diagnostic *note = ((diagnostic *)first)->notes, *next; note; note = next) {
    next = note->next;
    free(note);
  }
  free(first);
}

void free_diagnostics(diagnostics *all) { tdestroy(all->by_heading, free_with_notes); }

/* ---- Printing ---- */

/* Only for a message that some of the modes did not give. */
static void print_modes(const mode_list *modes, unsigned bits) {
  if (!bits || bits == (1U << modes->count) - 1) return;
  const char *before = " [";
  for (int i = 0; i < modes->count; ++i) {
    if (!(bits >> i & 1)) continue;
    printf("%s%s", before, modes->names[i]);
    before = ", ";
  }
  putchar(']');
}

static void print_lines(const diagnostics *all, const diagnostic *entry, diagnostic_form form) {
  for (; entry; entry = entry->next) {
    fputs(*entry->file ? entry->file : "okl", stdout);
    if (entry->line) printf(":%d:%d", entry->line, entry->column);
    printf(": %s: %s", entry->severity, entry->text);
    print_modes(all->modes, entry->modes);
    putchar('\n');
    if (form == WITH_EXCERPTS && *entry->excerpt) puts(entry->excerpt);
    print_lines(all, entry->notes, form);
  }
}

static bool describe_place(const diagnostic *entry, okl_json *item) {
  return (!*entry->file || check(okl_json_set_string(item, "file", entry->file))) &&
         (!entry->line || (check(okl_json_set_integer(item, "line", entry->line)) &&
                           check(okl_json_set_integer(item, "column", entry->column)))) &&
         check(okl_json_set_string(item, "severity", entry->severity)) &&
         check(okl_json_set_string(item, "message", entry->text));
}

static bool describe(const diagnostics *all, const diagnostic *entry, okl_json *item) {
  okl_json *added;
  bool made = describe_place(entry, item) && check(okl_json_set_empty(item, "modes", OKL_JSON_ARRAY)) &&
              check(okl_json_set_empty(item, "notes", OKL_JSON_ARRAY));
  for (int i = 0; made && i < all->modes->count; ++i)
    made =
        !(entry->modes >> i & 1) || (check(okl_json_insert(okl_json_find(item, "modes"), SIZE_MAX, &added)) &&
                                     check(okl_json_set_string(added, NULL, all->modes->names[i])));
  for (const diagnostic *note = entry->notes; made && note; note = note->next)
    made =
        check(okl_json_insert(okl_json_find(item, "notes"), SIZE_MAX, &added)) && describe_place(note, added);
  return made;
}

static bool print_json(const diagnostics *all) {
  okl_json *array, *item;
  char *text = NULL;
  bool made = check(okl_json_new(OKL_JSON_ARRAY, &array));
  for (const diagnostic *entry = all->first; made && entry; entry = entry->next)
    made = check(okl_json_insert(array, SIZE_MAX, &item)) && describe(all, entry, item);
  if ((made = made && check(okl_json_print(array, 2, &text)))) puts(text);
  free(text);
  okl_json_free(array);
  return made;
}

bool print_diagnostics(const diagnostics *all, diagnostic_form form) {
  if (form == AS_JSON) return print_json(all);
  print_lines(all, all->first, form);
  return true;
}
