/* The built-in functions of reals, vectors and memory that are written in OKL. */
#include "okl/front/parser/library.h"
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"

#include <string.h>

/* How a function's arguments decide T. */
typedef enum domain { REALS, NUMBERS, VECTORS, REAL_VECTORS, TRIPLES, OBJECTS, COPIED, FILLED } domain;

typedef struct okl_library_function {
  char name[10];
  int argument_count;
  domain domain;
  const char *text;
  const char *term, *separator; /* What okl_for_members puts for the `$` in the text. */
} okl_library_function;

#define PI "(T)3.14159265358979323846"
/* h is x less the nearest even number. That, and each later difference, is exact. */
#define REDUCE "const T h = x - 2 * std::rint(x / 2), a = std::fabs(h); "
#define EACH_ELEMENT "for (unsigned long k = 0; k < bytes / sizeof(T); ++k) "
#define PLAIN(name, count, domain, text) {#name, count, domain, text, NULL, NULL}

static const okl_library_function functions[] = {
    PLAIN(sinpi, 1, REALS,
          "T sinpi(T x) { " REDUCE "const T b = a > 0.5f ? 1 - a : a; "
          "return std::copysign(b > 0.25f ? std::cos(" PI " * (0.5f - b)) : std::sin(" PI
          " * b), b == 0 ? x : h); }"),
    PLAIN(cospi, 1, REALS,
          "T cospi(T x) { " REDUCE "const T b = a > 0.5f ? 1 - a : a; "
          "const T c = b > 0.25f ? std::sin(" PI " * (0.5f - b)) : std::cos(" PI
          " * b); return a > 0.5f ? -c : c; }"),
    PLAIN(tanpi, 1, REALS, "T tanpi(T x) { return std::sinpi(x) / std::cospi(x); }"),
    PLAIN(sincospi, 3, REALS, "void sincospi(T x, T *s, T *c) { *s = std::sinpi(x); *c = std::cospi(x); }"),
    PLAIN(asinpi, 1, REALS, "T asinpi(T x) { return std::asin(x) / " PI "; }"),
    PLAIN(acospi, 1, REALS, "T acospi(T x) { return std::acos(x) / " PI "; }"),
    PLAIN(atanpi, 1, REALS, "T atanpi(T x) { return std::atan(x) / " PI "; }"),
    PLAIN(atan2pi, 2, REALS, "T atan2pi(T y, T x) { return std::atan2(y, x) / " PI "; }"),
    PLAIN(rcbrt, 1, REALS, "T rcbrt(T x) { return 1 / std::cbrt(x); }"),
    PLAIN(rhypot, 2, REALS, "T rhypot(T x, T y) { return 1 / std::hypot(x, y); }"),
    PLAIN(clamp, 3, NUMBERS, "T clamp(T x, T low, T high) { return x < low ? low : high < x ? high : x; }"),
    {"dot", 2, VECTORS, "E dot(T a, T b) { return $; }", "a.# * b.#", " + "},
    PLAIN(length, 1, REAL_VECTORS, "E length(T a) { return std::sqrt(std::dot(a, a)); }"),
    PLAIN(distance, 2, REAL_VECTORS, "E distance(T a, T b) { return std::length(a - b); }"),
    PLAIN(normalize, 1, REAL_VECTORS, "T normalize(T a) { return a / std::length(a); }"),
    PLAIN(cross, 2, TRIPLES,
          "T cross(T a, T b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; "
          "}"),
    PLAIN(swap, 2, OBJECTS, "void swap(T &a, T &b) { T old = a; a = b; b = old; }"),
    PLAIN(memcpy, 3, COPIED,
          "T *memcpy(T *to, const T *from, unsigned long bytes) { " EACH_ELEMENT
          "to[k] = from[k]; return to; }"),
    PLAIN(memset, 3, FILLED,
          "T *memset(T *to, int byte, unsigned long bytes) { " EACH_ELEMENT
          "to[k] = (unsigned char)byte; return to; }"),
};

const okl_library_function *okl_find_library_function(const char *name, bool must_be_real) {
  for (const okl_library_function *function = functions;
       function < functions + sizeof functions / sizeof *functions; ++function)
    if (strcmp(function->name, name) == 0)
      return !must_be_real || function->domain == REALS ? function : NULL;
  return NULL;
}

static const okl_type *common_number(const okl_parser *parser, okl_node_list arguments, bool is_real) {
  const okl_type *common = okl_scalar_type(is_real ? OKL_F32 : OKL_I32);
  okl_each (argument, &arguments) {
    const okl_type *type = (*argument)->type;
    if (okl_is_complex(type)) return NULL;
    if (type->base && okl_is_real_type(type->base)) return type->base;
    if (is_real && okl_is_integer_type(type)) type = okl_scalar_type(okl_default_real(parser));
    if (type->kind == OKL_TYPE_SCALAR) common = okl_common_type(common, type);
  }
  return common;
}

static bool is_multiple(const okl_node *count, int64_t bytes) {
  okl_value value;
  if (okl_is_integer_type(count->type) && okl_fold(count, &value)) return value.i % bytes == 0;
  return count->kind == OKL_NODE_BINARY && count->op == OKL_MULTIPLY &&
         (is_multiple(count->first_child, bytes) || is_multiple(count->first_child->next, bytes));
}

/* memcpy and memset work on whole numbers where that means the same, and otherwise on bytes. */
static const okl_type *unit_of_memory(okl_node *const *arguments, bool is_copy) {
  const okl_type *to = arguments[0]->type->base, *from = arguments[1]->type->base;
  if (!to || (is_copy && !from)) return NULL;
  to = okl_element_type(to);
  okl_value byte;
  bool is_alike =
      is_copy ? okl_same_type(to, okl_element_type(from)) : okl_fold(arguments[1], &byte) && !byte.u;
  bool is_whole = to->kind == OKL_TYPE_SCALAR && is_alike && is_multiple(arguments[2], okl_size_of(to));
  return is_whole ? to : okl_scalar_type(OKL_U8);
}

/* Returns NULL if the arguments are outside the function's domain. */
static const okl_type *choose_type(const okl_parser *parser, domain kind, okl_node_list arguments) {
  const okl_type *first = arguments.items[0]->type;
  switch (kind) {
  case REALS:
  case NUMBERS: return common_number(parser, arguments, kind == REALS);
  case VECTORS: return okl_is_vector(first) ? first : NULL;
  case REAL_VECTORS: return okl_is_vector(first) && okl_is_real_type(okl_member_type(first)) ? first : NULL;
  case TRIPLES: return okl_is_vector(first) && first->record->members.count == 3 ? first : NULL;
  case OBJECTS:
    return first->kind != OKL_TYPE_ARRAY && okl_is_complete(first) && !okl_is_variably_modified(first) ? first
                                                                                                       : NULL;
  default: return unit_of_memory(arguments.items, kind == COPIED);
  }
}

static okl_node *call_on_memory(okl_parser *parser, const okl_library_function *function,
                                const okl_type *type, okl_node_list arguments, okl_location where) {
  okl_unit *unit = parser->unit;
  type = okl_scalar_type(type->scalar);
  if (okl_element_type(arguments.items[0]->type->base)->qualifiers & OKL_CONST)
    return okl_reject(parser, where, "'%s' cannot store through a pointer to const", function->name);
  for (int i = 0; i < (function->domain == COPIED ? 2 : 1); ++i) {
    const okl_type *pointer = okl_pointer_to(unit, okl_qualified(unit, type, i ? OKL_CONST : 0));
    arguments.items[i] = okl_make_cast(unit, pointer, okl_value_of(parser, arguments.items[i]));
  }
  return okl_implicit_cast(parser, okl_pointer_to(unit, okl_void_type()),
                           okl_call_helper(parser, function->text, type, arguments, where));
}

static const char *text_for(okl_parser *parser, const okl_library_function *function, const okl_type *type) {
  const char *gap = strchr(function->text, '$');
  if (!gap) return function->text;
  return okl_format(parser->arena, "%.*s%s%s", (int)(gap - function->text), function->text,
                    okl_for_members(parser, type, function->term, function->separator), gap + 1);
}

okl_node *okl_call_library(okl_parser *parser, const okl_library_function *function, const okl_type *forced,
                           okl_node_list arguments, okl_location where) {
  const char *name = function->name;
  if (!okl_check_argument_count(parser, name, function->argument_count, arguments.count, where))
    return okl_wrong_expression(parser, where);
  okl_each (argument, &arguments)
    if (okl_is_wrong(*argument)) return *argument;
  bool is_numeric = function->domain <= NUMBERS;
  if (is_numeric && *function->text == 'T' && !forced) {
    okl_node *vector = okl_call_on_members(parser, name, function->domain == REALS, arguments, where);
    if (vector) return vector;
  }
  if (is_numeric)
    okl_each (argument, &arguments) *argument = okl_widened(parser, *argument);
  const okl_type *type = forced ? forced : choose_type(parser, function->domain, arguments);
  if (!type)
    return okl_reject(parser, where, "'%s' cannot work on '%s'", name,
                      okl_type_name(parser->unit, arguments.items[0]->type));
  if (function->domain >= COPIED) return call_on_memory(parser, function, type, arguments, where);
  return okl_call_helper(parser, text_for(parser, function, type), type, arguments, where);
}
