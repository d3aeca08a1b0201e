/* The types and constants that need no include. They are found only when a name has no declaration, so they
 * cost nothing unused, and the user's own declarations win. */
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"

#include <string.h>

static const struct {
  char name[10];
  okl_scalar scalar;
} scalars[] = {{"bool", OKL_BOOL},    {"size_t", OKL_U64},    {"ptrdiff_t", OKL_I64}, {"ssize_t", OKL_I64},
               {"intptr_t", OKL_I64}, {"uintptr_t", OKL_U64}, {"intmax_t", OKL_I64},  {"uintmax_t", OKL_U64},
               {"int8_t", OKL_I8},    {"uint8_t", OKL_U8},    {"int16_t", OKL_I16},   {"uint16_t", OKL_U16},
               {"int32_t", OKL_I32},  {"uint32_t", OKL_U32},  {"int64_t", OKL_I64},   {"uint64_t", OKL_U64},
               {"uchar", OKL_U8},     {"ushort", OKL_U16},    {"uint", OKL_U32},      {"ulong", OKL_U64}};

static const char vector_elements[OKL_SCALAR_COUNT][7] = {
    [OKL_I8] = "char",  [OKL_U8] = "uchar", [OKL_I16] = "short", [OKL_U16] = "ushort", [OKL_I32] = "int",
    [OKL_U32] = "uint", [OKL_I64] = "long", [OKL_U64] = "ulong", [OKL_F32] = "float",  [OKL_F64] = "double"};

/* `members` is a list of names, each followed by a space. */
static const okl_type *built_in_record(okl_parser *parser, const okl_name *name, okl_number number,
                                       okl_scalar element, const char *members) {
  okl_type *type = okl_map_get(&parser->built_in_records, name);
  if (type) return type;
  type = okl_new_record(parser, name, parser->token->location);
  type->record->number = number;
  type->record->is_vector = !number;
  for (const char *end; (end = strchr(members, ' ')); members = end + 1)
    okl_push(parser->arena, &type->record->members,
             (okl_member){.name = okl_intern(parser->unit, members, (size_t)(end - members)),
                          .type = okl_scalar_type(element)});
  okl_define_members(parser, type->record);
  okl_map_put(parser->arena, &parser->built_in_records, name, type);
  return type;
}

const okl_type *okl_number_type(okl_parser *parser, okl_number number) {
  static const char *const tags[] = {"binary16", "bfloat16", "complex_float", "complex_double"};
  const okl_name *tag = okl_intern_string(parser->unit, tags[number - OKL_F16]);
  if (okl_is_narrow_number(number)) return built_in_record(parser, tag, number, OKL_U16, "bits ");
  return built_in_record(parser, tag, number, (okl_scalar)okl_part_of(number), "re im ");
}

const okl_type *okl_predefined_type(okl_parser *parser, const okl_name *name) {
  for (size_t i = 0; i < sizeof scalars / sizeof *scalars; ++i)
    if (strcmp(scalars[i].name, name->text) == 0) return okl_scalar_type(scalars[i].scalar);
  for (okl_number number = OKL_F16; *name->text == '_' && okl_is_narrow_number(number); ++number)
    if (strcmp(okl_number_name(number), name->text) == 0) return okl_number_type(parser, number);
  static const char *const members[] = {"x y ", "x y z ", "x y z w "};
  size_t stem = (size_t)name->length - 1;
  int length = name->text[stem] - '0';
  if (length < 2 || length > 4) return NULL;
  for (okl_scalar element = OKL_I8; element < OKL_SCALAR_COUNT; ++element)
    if (strlen(vector_elements[element]) == stem && memcmp(vector_elements[element], name->text, stem) == 0)
      return built_in_record(parser, name, 0, element, members[length - 2]);
  return NULL;
}

void okl_consider_predefined_types(okl_nearest *nearest) {
  for (size_t i = 0; i < sizeof scalars / sizeof *scalars; ++i) okl_consider(nearest, scalars[i].name);
}

okl_node *okl_predefined_value(okl_parser *parser, const okl_token *token) {
  okl_unit *unit = parser->unit;
  if (okl_is_word(token, "true")) return okl_make_integer(unit, OKL_BOOL, 1, token->location);
  if (okl_is_word(token, "false")) return okl_make_integer(unit, OKL_BOOL, 0, token->location);
  if (okl_is_word(token, "nullptr"))
    return okl_null_pointer(parser, okl_pointer_to(unit, okl_void_type()), token->location);
  if (!parser->function || !okl_is_word(token, "__func__")) return NULL;
  const okl_name *name = parser->function->name;
  okl_node *string =
      okl_node_new(unit, OKL_NODE_STRING, okl_array_of(unit, okl_scalar_type(OKL_I8), name->length + 1),
                   token->location, NULL);
  string->string = name->text;
  return string;
}
