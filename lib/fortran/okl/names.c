/* Reads the list that names a call's values. It is read at every call, so it allocates nothing. */
#include "lib/fortran/okl/binding.h"

static const char *after_blanks(const char *at) {
  while (*at == ' ' || *at == '\t' || *at == '\n') ++at;
  return at;
}

static bool is_digit(char c) { return (unsigned)(c - '0') < 10; }

/* The one at *at, after any blanks. It moves *at past that and the next blanks. */
static inline okl_name read_name(const char **at) {
  const char *start = after_blanks(*at), *end = start;
  while ((unsigned)((*end | 32) - 'a') < 26 || *end == '_' || (is_digit(*end) && end > start)) ++end;
  *at = after_blanks(end);
  return (okl_name){(int)(end - start), start};
}

static bool accept(const char **at, char mark) {
  bool found = **at == mark;
  if (found) *at = after_blanks(*at + 1);
  return found;
}

static bool same_name(okl_name a, okl_name b, bool in_any_case) {
  bool same = a.length == b.length;
  for (int i = 0; same && i < a.length; ++i) same = !((a.chars[i] ^ b.chars[i]) & (in_any_case ? ~32 : ~0));
  return same;
}

/* Its place, or -1. */
static int find_name(const okl_names *names, okl_name name, bool in_any_case) {
  for (int i = 0; i < names->count; ++i)
    if (same_name(names->names[i], name, in_any_case)) return i;
  return -1;
}

/* ---- Lower bounds ---- */

/* "0:", "-2:", "first:" or ":". */
static bool read_bound(const char **at, const okl_names *names, okl_actual *const *values, int64_t *out) {
  bool is_negative = accept(at, '-');
  *out = 1;
  if (is_digit(**at)) {
    for (*out = 0; is_digit(**at); ++*at)
      if (__builtin_mul_overflow(*out, 10, out) || __builtin_add_overflow(*out, **at - '0', out))
        return false;
    *at = after_blanks(*at);
  } else if (is_negative || **at != ':') {
    int index = find_name(names, read_name(at), true);
    if (index < 0 || !okl_integer_of(values[index], out)) return false;
  }
  return !(is_negative && __builtin_sub_overflow(0, *out, out)) && accept(at, ':');
}

/* `at` follows the parenthesis. */
static okl_status read_bounds(const char *at, okl_actual *const *values, int index, okl_names *out) {
  int *count = &out->bound_counts[index];
  bool is_read;
  do is_read = read_bound(&at, out, values, &out->bounds[index][(*count)++]);
  while (is_read && *count < OKL_MAX_RANK && accept(&at, ','));
  okl_name name = out->names[index];
  return is_read && *at == ')'
             ? OKL_OK
             : okl_refuse("the bounds of '%.*s' must be like (0:, first:, :), with numbers or named integers",
                          name.length, name.chars);
}

/* ---- The list ---- */

/* Reads [type(TYPE)] [PARENT%]NAME. Returns false if it is none. */
static bool read_entity(const char **at, okl_name *type, okl_name *name) {
  *type = (okl_name){0};
  *name = read_name(at);
  if (**at == '(' && same_name(*name, (okl_name){4, "type"}, true)) {
    accept(at, '(');
    *type = read_name(at);
    if (!type->length || type->length > OKL_MOST_NAME || !accept(at, ')')) return false;
    *name = read_name(at);
  }
  while (accept(at, '%')) *name = read_name(at);
  return name->length && name->length <= OKL_MOST_NAME;
}

static char *append(char *end, okl_name name) { return mempcpy(end, name.chars, (size_t)name.length); }

/* The library reads any other list as it is. */
static void spell_types_for_c(const okl_name *types, okl_names *names) {
  char *end = names->room;
  for (int i = 0; i < names->count; ++i) {
    if (i) end = stpcpy(end, ", ");
    if (types[i].length) end = stpcpy(append(stpcpy(end, "OKL_STRUCT("), types[i]), ",");
    end = stpcpy(append(end, names->names[i]), types[i].length ? ")" : "");
  }
  names->for_c = names->room;
}

static okl_status check_values(const char *list, okl_actual *const *values, const okl_names *names) {
  for (int i = 0; i < names->count; ++i)
    if (!values[i] || !values[i]->base_addr)
      return okl_refuse("'%.*s' in \"%s\" has no value, or one that is not allocated", names->names[i].length,
                        names->names[i].chars, list);
  if (names->count < OKL_MOST_VALUES && values[names->count])
    return okl_refuse("there are more values than the %d names in \"%s\"", names->count, list);
  return OKL_OK;
}

okl_status okl_read_names(const char *list, okl_actual *const *values, okl_names *out) {
  const char *at = list, *bounds[OKL_MOST_VALUES];
  okl_name types[OKL_MOST_VALUES];
  uint32_t bounded = 0;
  bool is_read, has_types = false;
  out->count = 0;
  do {
    int index = out->count++;
    out->bound_counts[index] = 0;
    if ((is_read = read_entity(&at, &types[index], &out->names[index])) && accept(&at, '(')) {
      bounded |= 1u << index;
      at += strcspn(bounds[index] = at, ")");
      is_read = accept(&at, ')');
    }
    has_types |= types[index].length > 0;
  } while (is_read && out->count < OKL_MOST_VALUES && accept(&at, ','));
  if (!is_read || *at)
    return okl_refuse(
        "expected up to %d names such as x, u(0:, :) or type(box) b, but found \"%s\" in \"%s\"",
        OKL_MOST_VALUES, at, list);
  out->for_c = list;
  if (has_types) spell_types_for_c(types, out);
  okl_status status = check_values(list, values, out);
  for (; bounded && status == OKL_OK; bounded &= bounded - 1)
    status = read_bounds(bounds[__builtin_ctz(bounded)], values, __builtin_ctz(bounded), out);
  return status;
}

/* ---- What a call writes ---- */

static uint32_t bit_for(const okl_names *names, const char *at, bool in_any_case) {
  int index = find_name(names, read_name(&at), in_any_case);
  return index < 0 ? 0 : 1u << index;
}

uint32_t okl_find_target(const okl_names *names, const char *statement) {
  uint32_t target = bit_for(names, statement, true);
  if (target) return target;
  /* It follows the parentheses of "where (mask) x = ...". */
  const char *at = statement + strcspn(statement, "(");
  for (int depth = 0; *at && (depth += (*at == '(') - (*at == ')'));) ++at;
  return *at ? bit_for(names, at + 1, true) : 0;
}

uint32_t okl_find_results(const okl_names *names, const char *reductions) {
  uint32_t results = 0;
  for (int depth = 0; *reductions; ++reductions) {
    if (*reductions == '(' && !depth++) results |= bit_for(names, reductions + 1, false);
    depth -= *reductions == ')';
  }
  return results;
}
