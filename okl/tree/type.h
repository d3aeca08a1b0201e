/* Types. They never change once complete, and have the same layout on every back end. */
#ifndef OKL_TREE_TYPE_H
#define OKL_TREE_TYPE_H

#include "okl/unit.h"

typedef enum okl_type_kind {
  OKL_TYPE_ERROR, /* Of whatever was already reported; silences further messages. No pass sees it. */
  OKL_TYPE_VOID,
  OKL_TYPE_SCALAR, /* Enumerations are int. */
  OKL_TYPE_POINTER,
  OKL_TYPE_REFERENCE, /* Only as the type of a symbol, and only until okl_lower_references. */
  OKL_TYPE_ARRAY,
  OKL_TYPE_RECORD, /* A struct, a union, or a vector such as double4. */
  OKL_TYPE_FUNCTION
} okl_type_kind;

enum { OKL_CONST = 1, OKL_VOLATILE = 2, OKL_RESTRICT = 4, OKL_GLOBAL_POINTER = 8 /* @globalPtr */ };
/* Further qualifiers: OpenCL's address spaces, which only its lowering adds. */
enum { OKL_IN_GLOBAL = 16, OKL_IN_SHARED = 32, OKL_IN_CONSTANT = 64, OKL_IN_PRIVATE = 128, OKL_SPACES = 240 };

typedef struct okl_type okl_type;

typedef struct okl_member {
  const okl_name *name; /* NULL for an unnamed bit-field. */
  const okl_type *type;
  int64_t offset; /* For a bit-field, of the aligned unit of its type that holds it. */
  okl_location location;
  const char *comment;
  const struct okl_dim *dim; /* The parser's. */
  bool is_anonymous;         /* A struct or union that the user left unnamed; the parser makes up its name. */
  bool is_bit_field;
  int bits;
} okl_member;

typedef struct okl_record {
  const okl_name *name; /* The tag, else its first typedef name, else NULL. */
  okl_location location;
  const char *comment;
  bool is_union, is_vector, complete;
  okl_number number; /* The 16-bit float or complex number that it stands for, or 0. */
  OKL_LIST(okl_member) members;
  int64_t bytes, alignment;
  bool has_const_member; /* At any depth, so that it cannot be assigned whole. */
  bool has_pointer;      /* At any depth. */
  int depth;             /* Of its deepest member's type. */
} okl_record;

enum { OKL_UNKNOWN_LENGTH = -1, OKL_RUN_TIME_LENGTH = -2 };

struct okl_type {
  okl_type_kind kind;
  unsigned qualifiers; /* An array's are on its elements. */
  okl_scalar scalar;
  const okl_type *base; /* What is pointed at, the element, or the result. */
  int64_t length;       /* Of an array. */
  /* For OKL_RUN_TIME_LENGTH: a const long, declared earlier, that holds it. Only the outermost dimension
   * of a local array has one; the checker turns pointers to such arrays into flat pointers. */
  struct okl_symbol *length_symbol;
  okl_record *record;
  const okl_type *const *parameters;
  int parameter_count;
  bool variadic;
  bool returns_reference;        /* The parser's: `base` is the pointer that stands for it. */
  int depth;                     /* The parser's, to bound recursion. */
  const struct okl_alias *alias; /* The typedef this was written as, or NULL. For printing and @dim. */
};

typedef struct okl_alias {
  const okl_name *name;
  const okl_type *type;
  const struct okl_dim *dim; /* The parser's. */
  const char *comment;
} okl_alias;

const okl_type *okl_error_type(void);
const okl_type *okl_void_type(void);
const okl_type *okl_scalar_type(okl_scalar scalar);
const okl_type *okl_pointer_to(okl_unit *unit, const okl_type *base);
const okl_type *okl_array_of(okl_unit *unit, const okl_type *element, int64_t length);
/* A copy for the caller to adjust before anything else sees it. */
okl_type *okl_copy_type(okl_unit *unit, const okl_type *type);
/* `type` itself, or what an array of any rank is made of. */
const okl_type *okl_element_type(const okl_type *type);
/* Adds qualifiers to, or removes all from, `type` or an array's elements. */
const okl_type *okl_qualified(okl_unit *unit, const okl_type *type, unsigned qualifiers);
const okl_type *okl_unqualified(okl_unit *unit, const okl_type *type);

/* 0 for a type with no constant size. */
int64_t okl_size_of(const okl_type *type);
int64_t okl_alignment_of(const okl_type *type);
/* Ignores aliases and the outermost qualifiers. */
bool okl_same_type(const okl_type *a, const okl_type *b);
/* Of two function types. */
bool okl_same_parameters(const okl_type *a, const okl_type *b);
/* As a user would write it, for messages. */
const char *okl_type_name(okl_unit *unit, const okl_type *type);
const char *okl_unqualified_name(okl_unit *unit, const okl_type *type);

static inline bool okl_is_integer_type(const okl_type *type) {
  return type->kind == OKL_TYPE_SCALAR && !okl_is_real(type->scalar);
}
static inline bool okl_is_real_type(const okl_type *type) {
  return type->kind == OKL_TYPE_SCALAR && okl_is_real(type->scalar);
}
static inline bool okl_is_vector(const okl_type *type) { return type->record && type->record->is_vector; }
static inline bool okl_is_complex(const okl_type *type) {
  return type->record && okl_is_complex_number(type->record->number);
}
static inline bool okl_is_narrow(const okl_type *type) {
  return type->record && okl_is_narrow_number(type->record->number);
}
/* A vector, complex number or 16-bit float: up to four scalars of one type. */
static inline bool okl_is_built_in_record(const okl_type *type) {
  return type->record && (type->record->is_vector || type->record->number);
}
static inline bool okl_is_aggregate(const okl_type *type) {
  return type->kind == OKL_TYPE_ARRAY || type->kind == OKL_TYPE_RECORD;
}
/* Whether it is a pointer, or has one as an element or member at any depth. */
static inline bool okl_holds_pointer(const okl_type *type) {
  type = okl_element_type(type);
  return type->kind == OKL_TYPE_POINTER || (type->kind == OKL_TYPE_RECORD && type->record->has_pointer);
}

#endif
