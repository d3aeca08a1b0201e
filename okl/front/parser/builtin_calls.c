/* Calls of built-in functions: finds what a name stands for, and picks the type that it works in. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"
#include "okl/front/parser/names.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef enum call_form {
  FORM_NONE,
  FORM_PLAIN,
  FORM_RECIPROCAL,
  FORM_TO_LONG,
  FORM_INFINITY,
  FORM_NAN,
  FORM_IS_NORMAL,
  FORM_COMPARISON,
  FORM_UNORDERED,
  FORM_LESS_OR_GREATER,
  FORM_VECTOR,
  FORM_LIBRARY,
  FORM_COMPLEX
} call_form;

typedef struct meaning {
  call_form form;
  const okl_builtin *builtin;
  const okl_library_function *function;
  const okl_complex_function *complex;
  okl_operator comparison;
  const okl_type *type; /* The vector's, or the real type that a suffix forces. */
} meaning;

/* The functions that are made from other things, so that no back end needs to know them. */
static const struct {
  char name[16], builtin[10];
  call_form form;
  okl_operator comparison;
} derived[] = {{"rsqrt", "sqrt", FORM_RECIPROCAL, 0},
               {"lround", "round", FORM_TO_LONG, 0},
               {"llround", "round", FORM_TO_LONG, 0},
               {"lrint", "rint", FORM_TO_LONG, 0},
               {"llrint", "rint", FORM_TO_LONG, 0},
               {"nearbyint", "rint", FORM_PLAIN, 0},
               {"scalbn", "ldexp", FORM_PLAIN, 0},
               {"scalbln", "ldexp", FORM_PLAIN, 0},
               {"nexttoward", "nextafter", FORM_PLAIN, 0},
               {"llabs", "labs", FORM_PLAIN, 0},
               {"occaAtomicAdd", "atomicAdd", FORM_PLAIN, 0},
               {"__builtin_inf", "", FORM_INFINITY, 0},
               {"huge_val", "", FORM_INFINITY, 0},
               {"nan", "", FORM_NAN, 0},
               {"isnormal", "ilogb", FORM_IS_NORMAL, 0},
               {"isunordered", "isnan", FORM_UNORDERED, 0},
               {"islessgreater", "fabs", FORM_LESS_OR_GREATER, 0},
               {"isgreater", "", FORM_COMPARISON, OKL_GREATER},
               {"isgreaterequal", "", FORM_COMPARISON, OKL_GREATER_EQUAL},
               {"isless", "", FORM_COMPARISON, OKL_LESS},
               {"islessequal", "", FORM_COMPARISON, OKL_LESS_EQUAL}};

static const char *after_prefix(const char *text, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static meaning find_exactly(const char *name, bool has_suffix) {
  const okl_builtin *builtin = okl_find_builtin(name);
  if (builtin) return (meaning){.form = FORM_PLAIN, .builtin = builtin};
  for (size_t i = 0; i < sizeof derived / sizeof *derived; ++i)
    if (strcmp(derived[i].name, name) == 0)
      return (meaning){.form = derived[i].form,
                       .builtin = okl_find_builtin(derived[i].builtin),
                       .comparison = derived[i].comparison};
  const okl_library_function *function = okl_find_library_function(name, has_suffix);
  if (function) return (meaning){.form = FORM_LIBRARY, .function = function};
  const okl_complex_function *complex = okl_find_complex_function(name);
  if (complex) return (meaning){.form = FORM_COMPLEX, .complex = complex};
  const char *plain = after_prefix(name, "__builtin_");
  return plain && *plain != '_' ? find_exactly(plain, has_suffix) : (meaning){.form = FORM_NONE};
}

/* `sinf` is sin in float, and `sinl` in double. */
static meaning find_with_suffix(okl_parser *parser, const okl_name *name) {
  size_t stem = (size_t)name->length - 1;
  char suffix = name->text[stem];
  meaning found = {.form = FORM_NONE};
  if (suffix == 'f' || suffix == 'l')
    found = find_exactly(okl_arena_copy(parser->arena, name->text, stem), true);
  if (found.builtin && !strchr(found.builtin->signature, 'r')) found.form = FORM_NONE;
  found.type = okl_scalar_type(suffix == 'f' ? OKL_F32 : OKL_F64);
  return found;
}

static meaning find_meaning(okl_parser *parser, const okl_name *name) {
  const char *made = after_prefix(name->text, "make_");
  const okl_type *vector =
      made && *made ? okl_predefined_type(parser, okl_intern_string(parser->unit, made)) : NULL;
  if (vector && okl_is_vector(vector)) return (meaning){.form = FORM_VECTOR, .type = vector};
  meaning found = find_exactly(name->text, false);
  return found.form ? found : find_with_suffix(parser, name);
}

bool okl_is_vendor_name(const okl_name *name) { return after_prefix(name->text, "__"); }

bool okl_is_builtin_name(okl_parser *parser, const okl_name *name) {
  return okl_is_vendor_name(name) || find_meaning(parser, name).form;
}

static okl_node *make_call(okl_parser *parser, const okl_builtin *builtin, const okl_type *type,
                           okl_node_list arguments, okl_location where) {
  okl_each (argument, &arguments)
    if (okl_is_wrong(*argument)) return *argument;
  return okl_with_builtin(
      okl_node_from(parser->unit, OKL_NODE_BUILTIN, type, where, arguments.items, arguments.count), builtin);
}

okl_node *okl_pass_through(okl_parser *parser, const okl_name *name, const okl_type *type,
                           okl_node_list arguments, okl_location where) {
  okl_builtin *builtin = okl_arena_new(parser->arena, okl_builtin);
  *builtin = (okl_builtin){.name = name->text, .kind = OKL_BUILTIN_VENDOR, .signature = ""};
  return make_call(parser, builtin, type, arguments, where);
}

/* With no prototype, the best guess at a result is the common type of the numbers passed. */
static okl_node *call_unknown(okl_parser *parser, const okl_name *name, okl_node_list arguments,
                              okl_location where) {
  const okl_type *type = okl_scalar_type(OKL_I32);
  okl_each (argument, &arguments) {
    *argument = okl_widened(parser, okl_value_of(parser, *argument));
    if ((*argument)->type->kind == OKL_TYPE_SCALAR) type = okl_common_type(type, (*argument)->type);
  }
  return okl_pass_through(parser, name, type, arguments, where);
}

/* The type that the generic letters of a signature stand for in this call. See okl/tree/builtin.c. */
static const okl_type *generic_type(const okl_parser *parser, const char *signature,
                                    okl_node_list arguments) {
  const okl_type *generic = okl_scalar_type(strchr(signature, 'r') ? OKL_F32 : OKL_I32);
  for (int i = 0; i < arguments.count; ++i) {
    char letter = signature[i + 1];
    const okl_type *type = arguments.items[i]->type, *pointee = type->base;
    bool decides = pointee && (strchr("ANC", letter) ? pointee->kind == OKL_TYPE_SCALAR
                                                     : letter == 'R' && okl_is_real_type(pointee));
    if (decides) return okl_scalar_type(pointee->scalar);
    if (type->kind != OKL_TYPE_SCALAR || !strchr("ran", letter)) continue;
    if (letter == 'r' && okl_is_integer_type(type)) type = okl_scalar_type(okl_default_real(parser));
    generic = okl_common_type(generic, type);
  }
  return generic;
}

static const okl_type *type_for_letter(okl_parser *parser, char letter, const okl_type *generic) {
  okl_unit *unit = parser->unit;
  switch (letter) {
  case 'v': return okl_void_type();
  case 'i': return okl_scalar_type(OKL_I32);
  case 'u': return okl_scalar_type(OKL_U32);
  case 'l': return okl_scalar_type(OKL_I64);
  case 'q': return okl_scalar_type(OKL_U64);
  case 'f': return okl_scalar_type(OKL_F32);
  case 'd': return okl_scalar_type(OKL_F64);
  case 'I': return okl_pointer_to(unit, okl_scalar_type(OKL_I32));
  case 'C': return okl_pointer_to(unit, okl_qualified(unit, generic, OKL_CONST));
  case 'R':
  case 'A':
  case 'N': return okl_pointer_to(unit, generic);
  default: return generic;
  }
}

static okl_node *convert_argument(okl_parser *parser, const okl_name *name, const okl_type *type,
                                  okl_node *argument) {
  const okl_type *pointee = argument->type->base;
  if (type->base && pointee) {
    if (pointee->qualifiers & ~type->base->qualifiers & OKL_CONST)
      return okl_reject(parser, argument->location, "'%s' cannot store through a pointer to const",
                        name->text);
    type = okl_pointer_to(parser->unit,
                          okl_qualified(parser->unit, type->base, pointee->qualifiers & OKL_VOLATILE));
  }
  return okl_convert_to(parser, type, argument, "in an argument");
}

static okl_node *call_by_signature(okl_parser *parser, const okl_name *name, meaning found,
                                   okl_node_list arguments, okl_location where) {
  const char *signature = found.builtin->signature;
  if (!okl_check_argument_count(parser, name->text, (int)strlen(signature) - 1, arguments.count, where))
    return okl_wrong_expression(parser, where);
  const okl_type *generic = found.type ? found.type : generic_type(parser, signature, arguments);
  if (generic->scalar == OKL_BOOL || (strchr(signature, 'n') && !okl_is_integer_type(generic)))
    return okl_reject(parser, where, "'%s' cannot work on '%s'", name->text,
                      okl_type_name(parser->unit, generic));
  for (int i = 0; i < arguments.count; ++i)
    arguments.items[i] = convert_argument(parser, name, type_for_letter(parser, signature[i + 1], generic),
                                          arguments.items[i]);
  return make_call(parser, found.builtin, type_for_letter(parser, *signature, generic), arguments, where);
}

static okl_node *call_printf(okl_parser *parser, const okl_builtin *builtin, okl_node_list arguments,
                             okl_location where) {
  if (!arguments.count) return okl_reject(parser, where, "'printf' needs a format");
  okl_each (argument, &arguments) *argument = okl_promote_argument(parser, *argument);
  okl_check_format(parser, arguments);
  return make_call(parser, builtin, okl_scalar_type(OKL_I32), arguments, where);
}

static okl_node *special_value(okl_parser *parser, meaning found, okl_location where) {
  return okl_make_real(parser->unit, found.type ? found.type->scalar : okl_default_real(parser),
                       found.form == FORM_NAN ? NAN : INFINITY, where);
}

/* isgreater and its kin. Each argument is evaluated once. */
static okl_node *compare(okl_parser *parser, const okl_name *name, meaning found, okl_node **pair,
                         okl_location where) {
  if (found.form == FORM_COMPARISON)
    return okl_check_binary(parser, found.comparison, pair[0], pair[1], where);
  if (found.form == FORM_UNORDERED) {
    for (int i = 0; i < 2; ++i)
      pair[i] = call_by_signature(parser, name, found, (okl_node_list){&pair[i], 1, 1}, where);
    return okl_check_binary(parser, OKL_BIT_OR, pair[0], pair[1], where);
  }
  okl_node *difference = okl_check_binary(parser, OKL_SUBTRACT, pair[0], pair[1], where);
  okl_node *distance = call_by_signature(parser, name, found, (okl_node_list){&difference, 1, 1}, where);
  return okl_check_binary(parser, OKL_GREATER, distance, okl_make_integer(parser->unit, OKL_I32, 0, where),
                          where);
}

/* Tests the result of ilogb, which for zero, infinity and NaN is far outside the normal range. */
static okl_node *is_normal_exponent(okl_unit *unit, okl_node *exponent) {
  int highest = (exponent->first_child->type->scalar == OKL_F32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 1;
  okl_node *lowest = okl_make_integer(unit, OKL_U32, 1 - highest, exponent->location);
  okl_node *above_lowest =
      okl_make_binary(unit, OKL_SUBTRACT, okl_make_cast(unit, lowest->type, exponent), lowest);
  return okl_make_binary(unit, OKL_LESS, above_lowest,
                         okl_make_integer(unit, OKL_U32, 2 * highest, exponent->location));
}

/* Whether its arguments and its result all have one type. */
static bool is_uniform(meaning found) {
  const char *signature = found.builtin->signature;
  return found.form <= FORM_RECIPROCAL && *signature && !signature[strspn(signature, "ra")];
}

/* Calls a function of reals on vectors or complex numbers. Returns NULL if it has none, or is no such
 * function. */
static okl_node *call_on_records(okl_parser *parser, const okl_name *name, meaning found,
                                 okl_node_list arguments, okl_location where) {
  if (!found.builtin) return NULL;
  const okl_type *complex = NULL;
  okl_each (argument, &arguments) {
    *argument = okl_widened(parser, *argument);
    if (okl_is_complex((*argument)->type)) complex = (*argument)->type;
  }
  if (found.builtin->kind == OKL_BUILTIN_PRINTF) return NULL;
  if (complex) {
    const okl_complex_function *variant =
        found.form == FORM_PLAIN ? okl_find_complex_variant(found.builtin->name) : NULL;
    if (variant) return okl_call_complex(parser, variant, found.type, arguments, where);
    return okl_reject(parser, where, "'%s' cannot work on '%s'", name->text,
                      okl_number_name(complex->record->number));
  }
  const char *signature = found.builtin->signature;
  if (!is_uniform(found) || arguments.count != (int)strlen(signature) - 1) return NULL;
  return okl_call_on_members(parser, name->text, *signature == 'r', arguments, where);
}

static bool has_record(okl_node_list arguments) {
  okl_each (argument, &arguments)
    if ((*argument)->type->record) return true;
  return false;
}

okl_node *okl_check_builtin_call(okl_parser *parser, const okl_name *name, okl_node_list arguments,
                                 okl_location where) {
  meaning found = find_meaning(parser, name);
  if (has_record(arguments)) {
    okl_node *call = call_on_records(parser, name, found, arguments, where);
    if (call) return call;
  }
  switch (found.form) {
  case FORM_NONE: return call_unknown(parser, name, arguments, where);
  case FORM_VECTOR: return okl_construct_vector(parser, found.type, arguments, where);
  case FORM_LIBRARY: return okl_call_library(parser, found.function, found.type, arguments, where);
  case FORM_COMPLEX: return okl_call_complex(parser, found.complex, found.type, arguments, where);
  case FORM_INFINITY:
  case FORM_NAN:
    okl_check_argument_count(parser, name->text, found.form == FORM_NAN, arguments.count, where);
    return special_value(parser, found, where);
  case FORM_COMPARISON:
  case FORM_UNORDERED:
  case FORM_LESS_OR_GREATER:
    if (!okl_check_argument_count(parser, name->text, 2, arguments.count, where))
      return okl_wrong_expression(parser, where);
    return compare(parser, name, found, arguments.items, where);
  default: break;
  }
  if (found.builtin->kind == OKL_BUILTIN_PRINTF) return call_printf(parser, found.builtin, arguments, where);
  okl_node *call = call_by_signature(parser, name, found, arguments, where);
  if (okl_is_wrong(call) || found.form == FORM_PLAIN) return call;
  if (found.form == FORM_IS_NORMAL) return is_normal_exponent(parser->unit, call);
  if (found.form == FORM_TO_LONG) return okl_make_cast(parser->unit, okl_scalar_type(OKL_I64), call);
  return okl_make_binary(parser->unit, OKL_DIVIDE,
                         okl_make_integer(parser->unit, call->type->scalar, 1, where), call);
}
