/* Makes, measures, compares and names types. */
#include "okl/tree/type.h"

#include <inttypes.h>

const okl_type *okl_error_type(void) {
  static const okl_type type = {.kind = OKL_TYPE_ERROR};
  return &type;
}

const okl_type *okl_void_type(void) {
  static const okl_type type = {.kind = OKL_TYPE_VOID};
  return &type;
}

const okl_type *okl_scalar_type(okl_scalar scalar) {
#define SCALAR(which) [which] = {.kind = OKL_TYPE_SCALAR, .scalar = (which) }
  static const okl_type types[OKL_SCALAR_COUNT] = {
      SCALAR(OKL_BOOL), SCALAR(OKL_I8),  SCALAR(OKL_U8),  SCALAR(OKL_I16), SCALAR(OKL_U16), SCALAR(OKL_I32),
      SCALAR(OKL_U32),  SCALAR(OKL_I64), SCALAR(OKL_U64), SCALAR(OKL_F32), SCALAR(OKL_F64)};
#undef SCALAR
  return &types[scalar];
}

okl_type *okl_copy_type(okl_unit *unit, const okl_type *type) {
  okl_type *copy = okl_arena_new(&unit->arena, okl_type);
  *copy = *type;
  return copy;
}

const okl_type *okl_pointer_to(okl_unit *unit, const okl_type *base) {
  return okl_copy_type(unit, &(okl_type){.kind = OKL_TYPE_POINTER, .base = base, .depth = base->depth + 1});
}

const okl_type *okl_array_of(okl_unit *unit, const okl_type *element, int64_t length) {
  return okl_copy_type(
      unit,
      &(okl_type){.kind = OKL_TYPE_ARRAY, .base = element, .length = length, .depth = element->depth + 1});
}

const okl_type *okl_element_type(const okl_type *type) {
  while (type->kind == OKL_TYPE_ARRAY) type = type->base;
  return type;
}

static const okl_type *with_qualifiers(okl_unit *unit, const okl_type *type, unsigned qualifiers) {
  if (okl_element_type(type)->qualifiers == qualifiers) return type;
  if (type->kind == OKL_TYPE_SCALAR && !type->alias && !qualifiers) return okl_scalar_type(type->scalar);
  okl_type *copy = okl_copy_type(unit, type);
  if (type->kind == OKL_TYPE_ARRAY) {
    copy->base = with_qualifiers(unit, type->base, qualifiers);
    copy->alias = NULL;
  } else {
    copy->qualifiers = qualifiers;
    if (type->alias && type->alias->type->qualifiers & ~qualifiers) copy->alias = NULL;
  }
  return copy;
}

const okl_type *okl_qualified(okl_unit *unit, const okl_type *type, unsigned qualifiers) {
  return with_qualifiers(unit, type, okl_element_type(type)->qualifiers | qualifiers);
}

const okl_type *okl_unqualified(okl_unit *unit, const okl_type *type) {
  return with_qualifiers(unit, type, 0);
}

int64_t okl_size_of(const okl_type *type) {
  switch (type->kind) {
  case OKL_TYPE_SCALAR: return okl_scalar_bytes(type->scalar);
  case OKL_TYPE_POINTER:
  case OKL_TYPE_REFERENCE: return 8;
  case OKL_TYPE_ARRAY: return type->length < 0 ? 0 : type->length * okl_size_of(type->base);
  case OKL_TYPE_RECORD: return type->record->complete ? type->record->bytes : 0;
  default: return 0;
  }
}

int64_t okl_alignment_of(const okl_type *type) {
  type = okl_element_type(type);
  int64_t alignment = type->kind == OKL_TYPE_RECORD ? type->record->alignment : okl_size_of(type);
  return alignment ? alignment : 1;
}

bool okl_same_parameters(const okl_type *a, const okl_type *b) {
  if (a->parameter_count != b->parameter_count || a->variadic != b->variadic) return false;
  if (a->parameters == b->parameters) return true;
  for (int i = 0; i < a->parameter_count; ++i)
    if (!okl_same_type(a->parameters[i], b->parameters[i])) return false;
  return true;
}

bool okl_same_type(const okl_type *a, const okl_type *b) {
  if (a == b) return true;
  if (a->kind != b->kind) return false;
  switch (a->kind) {
  case OKL_TYPE_SCALAR: return a->scalar == b->scalar;
  case OKL_TYPE_RECORD: return a->record == b->record;
  case OKL_TYPE_ARRAY: return a->length == b->length && okl_same_type(a->base, b->base);
  case OKL_TYPE_FUNCTION: return okl_same_type(a->base, b->base) && okl_same_parameters(a, b);
  case OKL_TYPE_POINTER:
  case OKL_TYPE_REFERENCE: {
    unsigned differing = okl_element_type(a->base)->qualifiers ^ okl_element_type(b->base)->qualifiers;
    return !(differing & (OKL_CONST | OKL_VOLATILE)) && okl_same_type(a->base, b->base);
  }
  default: return true;
  }
}

static const char *qualifier_text(unsigned qualifiers) {
  static const char *const texts[] = {"", "const ", "volatile ", "const volatile "};
  return texts[qualifiers & (OKL_CONST | OKL_VOLATILE)];
}

static const char *specifier_text(okl_unit *unit, const okl_type *type) {
  if (type->alias) return type->alias->name->text;
  if (type->kind == OKL_TYPE_SCALAR) return okl_scalar_name(type->scalar);
  if (type->kind != OKL_TYPE_RECORD) return type->kind == OKL_TYPE_VOID ? "void" : "?";
  const okl_record *record = type->record;
  if (record->number) return okl_number_name(record->number);
  if (record->is_vector) return record->name->text;
  return okl_format(&unit->arena, "%s %s", record->is_union ? "union" : "struct",
                    record->name ? record->name->text : "{...}");
}

/* Adds the step from `type` to its base to an abstract declarator. */
static const char *extend_declarator(okl_unit *unit, const okl_type *type, const char *inner) {
  okl_text text = {.arena = &unit->arena};
  if (type->kind == OKL_TYPE_POINTER || type->kind == OKL_TYPE_REFERENCE) {
    okl_text_format(&text, "%c%s", type->kind == OKL_TYPE_POINTER ? '*' : '&',
                    qualifier_text(type->qualifiers));
    if (!*inner && text.length > 1) text.bytes[--text.length] = '\0';
    okl_text_put(&text, inner);
    return okl_text_string(&text);
  }
  okl_text_format(&text, *inner == '*' || *inner == '&' ? "(%s)" : "%s", inner);
  if (type->kind == OKL_TYPE_FUNCTION) {
    okl_text_put(&text, "(");
    for (int i = 0; i < type->parameter_count; ++i)
      okl_text_format(&text, "%s%s", i ? ", " : "", okl_type_name(unit, type->parameters[i]));
    okl_text_put(&text, type->variadic ? ", ...)" : ")");
  } else if (type->length >= 0) {
    okl_text_format(&text, "[%" PRId64 "]", type->length);
  } else {
    okl_text_put(&text, type->length == OKL_UNKNOWN_LENGTH ? "[]" : "[*]");
  }
  return okl_text_string(&text);
}

const char *okl_type_name(okl_unit *unit, const okl_type *type) {
  const char *declarator = "";
  for (; type->base && !type->alias; type = type->base)
    declarator = extend_declarator(unit, type, declarator);
  unsigned qualifiers = type->qualifiers & ~(type->alias ? type->alias->type->qualifiers : 0);
  return okl_format(&unit->arena, "%s%s%s%s", qualifier_text(qualifiers), specifier_text(unit, type),
                    *declarator && *declarator != '[' ? " " : "", declarator);
}

const char *okl_unqualified_name(okl_unit *unit, const okl_type *type) {
  return okl_type_name(unit, okl_unqualified(unit, type));
}
