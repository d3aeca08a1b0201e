/* Chooses the names of the output: the user's own, unless the target claims one or it is in use. */
#include "okl/emit/print_private.h"

#include <stdlib.h>
#include <string.h>

/* The keywords of C and C++ that OKL may leave free, and the macros that compilers predefine. Sorted. */
static const char *const keywords[] = {"NULL",
                                       "alignas",
                                       "alignof",
                                       "and",
                                       "and_eq",
                                       "asm",
                                       "auto",
                                       "bitand",
                                       "bitor",
                                       "bool",
                                       "catch",
                                       "char16_t",
                                       "char32_t",
                                       "char8_t",
                                       "class",
                                       "co_await",
                                       "co_return",
                                       "co_yield",
                                       "compl",
                                       "concept",
                                       "const_cast",
                                       "consteval",
                                       "constexpr",
                                       "constinit",
                                       "decltype",
                                       "delete",
                                       "dynamic_cast",
                                       "explicit",
                                       "export",
                                       "false",
                                       "friend",
                                       "i386",
                                       "linux",
                                       "mutable",
                                       "namespace",
                                       "new",
                                       "noexcept",
                                       "not",
                                       "not_eq",
                                       "nullptr",
                                       "operator",
                                       "or",
                                       "or_eq",
                                       "private",
                                       "protected",
                                       "public",
                                       "reinterpret_cast",
                                       "requires",
                                       "static_assert",
                                       "static_cast",
                                       "template",
                                       "this",
                                       "thread_local",
                                       "throw",
                                       "true",
                                       "try",
                                       "typeid",
                                       "typename",
                                       "typeof",
                                       "typeof_unqual",
                                       "unix",
                                       "using",
                                       "virtual",
                                       "wchar_t",
                                       "xor",
                                       "xor_eq"};

/* Besides the built-ins, what generated code or its compiler may refer to by name. Sorted. */
static const char *const library_names[] = {"abort",   "bcmp",   "calloc",      "exp10",  "exp10f",  "fmax",
                                            "fmaxf",   "fmin",   "fminf",       "free",   "ldexp",   "ldexpf",
                                            "main",    "malloc", "memcmp",      "memcpy", "memmove", "memset",
                                            "putchar", "puts",   "sched_yield", "std",    "strlen"};

static int compare_to_item(const void *name, const void *item) {
  return strcmp(name, *(const char *const *)item);
}

#define IS_LISTED(name, list)                                                                                \
  (bsearch(name, list, sizeof(list) / sizeof *(list), sizeof *(list), compare_to_item) != NULL)

static bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }

/* Drops the underscores that would make a name the compiler's. */
static const char *without_underscores(const char *name) {
  bool reserved = name[0] == '_' && (name[1] == '_' || is_capital(name[1]));
  return reserved ? name + strspn(name, "_") : name;
}

static bool is_library_builtin(const char *name) {
  const okl_builtin *builtin = okl_find_builtin(name);
  return builtin && builtin->kind != OKL_BUILTIN_MIN && builtin->kind != OKL_BUILTIN_MAX;
}

/* A definition of such a name, even a static one, would capture the calls meant for the library. */
static bool is_library_name(okl_printer *printer, const char *name) {
  if (IS_LISTED(name, library_names) || is_library_builtin(name)) return true;
  size_t stem = strlen(name) - 1;
  return name[stem] == 'f' && is_library_builtin(okl_arena_copy(&printer->unit->arena, name, stem));
}

static const okl_name *unreserved(okl_printer *printer, const okl_name *name, bool has_linkage) {
  okl_unit *unit = printer->unit;
  const char *text = without_underscores(name->text);
  if (!*text || (*text >= '0' && *text <= '9') || strncmp(text, "okl_", strlen("okl_")) == 0 ||
      strcmp(text, "okl") == 0)
    text = okl_format(&unit->arena, "user_%s", text);
  else if (IS_LISTED(text, keywords) || (has_linkage && is_library_name(printer, text)) ||
           (printer->hooks->is_reserved && printer->hooks->is_reserved(printer, text)))
    text = okl_format(&unit->arena, "%s_", text);
  return okl_intern_string(unit, text);
}

typedef struct owner {
  bool present;
  int suffixes; /* How many numbered variants were tried: none is tried twice, so time stays linear. */
} owner;

static owner *owner_of(okl_printer *printer, okl_name_space *space, const okl_name *name) {
  return okl_map_record(&printer->unit->arena, &space->owners, name, sizeof(owner));
}

/* Gives `thing` the name `wanted`, or the next free one of `wanted_2`, `wanted_3` and so on. */
static const okl_name *claim(okl_printer *printer, okl_name_space *space, const void *thing,
                             const okl_name *wanted) {
  okl_unit *unit = printer->unit;
  owner *first = owner_of(printer, space, wanted), *chosen = first;
  const okl_name *name = wanted;
  while (chosen->present) {
    const char *joint = wanted->text[wanted->length - 1] == '_' ? "" : "_";
    name = okl_intern_string(unit,
                             okl_format(&unit->arena, "%s%s%d", wanted->text, joint, 2 + first->suffixes++));
    chosen = owner_of(printer, space, name);
  }
  chosen->present = true;
  okl_map_put(&unit->arena, &space->spellings, thing, name->text);
  return name;
}

static const char *lasting_name(okl_printer *printer, okl_name_space *space, const void *thing,
                                const okl_name *name, bool has_linkage) {
  const char *spelling = okl_map_get(&space->spellings, thing);
  return spelling ? spelling : claim(printer, space, thing, unreserved(printer, name, has_linkage))->text;
}

const char *okl_symbol_name(okl_printer *printer, const okl_symbol *symbol) {
  struct okl_print_names *names = printer->names;
  const char *spelling = okl_map_get(&names->ordinary.spellings, symbol);
  if (spelling) return spelling;
  if (symbol->storage == OKL_STORAGE_FUNCTION || symbol->storage == OKL_STORAGE_CONSTANT)
    return lasting_name(printer, &names->ordinary, symbol, symbol->name, true);

  const okl_name *wanted =
      symbol->name ? unreserved(printer, symbol->name, false) : okl_intern_string(printer->unit, "unnamed");
  const okl_name *name = claim(printer, &names->ordinary, symbol, wanted);
  okl_push(&printer->unit->arena, &names->in_scope, (okl_scoped_name){symbol, name});
  return name->text;
}

void okl_respell_symbol(okl_printer *printer, const okl_symbol *symbol, const char *text) {
  okl_symbol_name(printer, symbol);
  okl_map_put(&printer->unit->arena, &printer->names->ordinary.spellings, symbol, text);
}

int okl_open_scope(okl_printer *printer) { return printer->names->in_scope.count; }

void okl_close_scope(okl_printer *printer, int scope) {
  struct okl_print_names *names = printer->names;
  while (names->in_scope.count > scope) {
    okl_scoped_name last = names->in_scope.items[--names->in_scope.count];
    owner_of(printer, &names->ordinary, last.name)->present = false;
    okl_map_put(&printer->unit->arena, &names->ordinary.spellings, last.symbol, NULL);
  }
}

const char *okl_alias_name(okl_printer *printer, const okl_alias *alias) {
  return lasting_name(printer, &printer->names->ordinary, alias, alias->name, true);
}

const char *okl_tag_name(okl_printer *printer, const okl_record *record) {
  const okl_name *name = record->name ? record->name : okl_intern_string(printer->unit, "unnamed");
  return lasting_name(printer, &printer->names->tags, record, name, false);
}

const char *okl_member_text(okl_printer *printer, const okl_member *member) {
  /* All records share one space, in which equal names are one thing. */
  const void *thing = member->name ? (const void *)member->name : member;
  const okl_name *name = member->name ? member->name : okl_intern_string(printer->unit, "unnamed");
  return lasting_name(printer, &printer->names->members, thing, name, false);
}

const char *okl_label_name(okl_printer *printer, const okl_name *label) {
  return lasting_name(printer, &printer->names->labels, label, label, false);
}
