/* Dtypes. A built-in one is a handle that points at nothing, and holds its okl_dtype in place of a size, so
 * that Fortran can have it as a constant. */
#include "lib/occa/handles.h"

#include <limits.h>
#include <string.h>

/* ---- The built-in dtypes ---- */

enum { NONE = OKL_DOUBLE + 1, VOID, SCALAR_COUNT };
enum { LONGEST_VECTOR = 4 };

#define WITH_VECTORS(name) {name, name "2", name "3", name "4"}
static const char *const names[SCALAR_COUNT][LONGEST_VECTOR] = {
    [OKL_BYTE] = {"byte"},
    [OKL_BOOLEAN] = {"bool"},
    [OKL_INT8] = WITH_VECTORS("char"),
    [OKL_UINT8] = WITH_VECTORS("uchar"),
    [OKL_INT16] = WITH_VECTORS("short"),
    [OKL_UINT16] = WITH_VECTORS("ushort"),
    [OKL_INT32] = WITH_VECTORS("int"),
    [OKL_UINT32] = WITH_VECTORS("uint"),
    [OKL_INT64] = WITH_VECTORS("long"),
    [OKL_UINT64] = WITH_VECTORS("ulong"),
    [OKL_FLOAT] = WITH_VECTORS("float"),
    [OKL_DOUBLE] = WITH_VECTORS("double"),
    [NONE] = {"none"},
    [VOID] = {"void"},
};

#define BUILT_IN(scalar, count) {.type = OCCA_DTYPE, .bytes = (scalar) | ((count) - 1) << 8}
#define SCALAR(suffix, scalar) const occaDtype occaDtype##suffix = BUILT_IN(scalar, 1)
#define VECTORS(suffix, scalar)                                                                              \
  const occaDtype occaDtype##suffix##2 = BUILT_IN(scalar, 2), occaDtype##suffix##3 = BUILT_IN(scalar, 3),    \
                  occaDtype##suffix##4 = BUILT_IN(scalar, 4)

SCALAR(None, NONE);
SCALAR(Void, VOID);
SCALAR(Byte, OKL_BYTE);
SCALAR(Bool, OKL_BOOLEAN);
SCALAR(Char, OKL_INT8);
SCALAR(Short, OKL_INT16);
SCALAR(Int, OKL_INT32);
SCALAR(Long, OKL_INT64);
SCALAR(Float, OKL_FLOAT);
SCALAR(Double, OKL_DOUBLE);

/* As in OCCA, a sized integer is the C type of that size, whatever its sign. */
SCALAR(Int8, OKL_INT8);
SCALAR(Uint8, OKL_INT8);
SCALAR(Int16, OKL_INT16);
SCALAR(Uint16, OKL_INT16);
SCALAR(Int32, OKL_INT32);
SCALAR(Uint32, OKL_INT32);
SCALAR(Int64, OKL_INT64);
SCALAR(Uint64, OKL_INT64);

VECTORS(Char, OKL_INT8);
VECTORS(Uchar, OKL_UINT8);
VECTORS(Short, OKL_INT16);
VECTORS(Ushort, OKL_UINT16);
VECTORS(Int, OKL_INT32);
VECTORS(Uint, OKL_UINT32);
VECTORS(Long, OKL_INT64);
VECTORS(Ulong, OKL_UINT64);
VECTORS(Float, OKL_FLOAT);
VECTORS(Double, OKL_DOUBLE);

static const char *name_of(okl_dtype dtype) {
  size_t count = okl_dtype_count(dtype);
  return names[okl_dtype_scalar(dtype)][count <= LONGEST_VECTOR ? count - 1 : 0];
}

const char *okl_occa_dtype_spelling(okl_dtype dtype) {
  if (okl_dtype_scalar(dtype) == OKL_BYTE) return "void";
  if (okl_dtype_scalar(dtype) > OKL_DOUBLE) return okl_dtype_name(dtype);
  return name_of(dtype) ? name_of(dtype) : name_of(okl_dtype_scalar(dtype));
}

static occaDtype built_in_named(const char *call, const char *name) {
  for (uint32_t scalar = 0; scalar < SCALAR_COUNT; ++scalar)
    for (uint32_t i = 0; i < LONGEST_VECTOR && names[scalar][i]; ++i)
      if (strcmp(names[scalar][i], name) == 0) return (occaDtype)BUILT_IN(scalar, i + 1);
  okl_occa_fail(call, "there is no built-in dtype '%s'", name);
}

/* ---- Layouts ---- */

typedef struct layout {
  size_t end, alignment; /* Where the last field ends, before any padding. */
  okl_dtype scalar;      /* Of all its parts, or OKL_BYTE if they differ or are unknown. */
} layout;

struct okl_occa_dtype_record {
  char *name;
  okl_json *description; /* What occaDtypeToJson gives. */
  layout fields;
  size_t stated_bytes;
  bool is_registered;
};
typedef okl_occa_dtype_record record;

/* NULL for a built-in dtype. */
static record *record_of(const char *call, occaDtype dtype) {
  if (dtype.type != OCCA_DTYPE) okl_occa_wrong_type(call, dtype, OCCA_DTYPE);
  return (record *)dtype.value.ptr;
}

static size_t aligned(size_t offset, size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

/* With its padding. */
static layout layout_of(const char *call, occaDtype dtype) {
  const record *made = record_of(call, dtype);
  if (!made) {
    okl_dtype scalar = okl_dtype_scalar(dtype.bytes);
    return scalar >= NONE ? (layout){0, 1, OKL_BYTE}
                          : (layout){okl_dtype_bytes(dtype.bytes), okl_dtype_bytes(scalar), scalar};
  }
  layout whole = made->fields;
  whole.end = aligned(whole.end, whole.alignment);
  return made->stated_bytes > whole.end ? (layout){made->stated_bytes, whole.alignment, OKL_BYTE} : whole;
}

/* Lays out `count` of `part` at or after `offset`, as C would. */
static void place(const char *call, layout *whole, size_t offset, layout part, size_t count) {
  size_t end = aligned(offset, part.alignment) + part.end * count;
  whole->scalar = !whole->end || whole->scalar == part.scalar ? part.scalar : OKL_BYTE;
  if (part.alignment > whole->alignment) whole->alignment = part.alignment;
  if (aligned(end, whole->alignment) > INT_MAX) okl_occa_fail(call, "a dtype has at most %d bytes", INT_MAX);
  if (end > whole->end) whole->end = end;
}

okl_dtype okl_occa_dtype(const char *call, occaDtype dtype) {
  layout whole = layout_of(call, dtype);
  if (!whole.end) okl_occa_fail(call, "the dtype '%s' has no size", occaDtypeName(dtype));
  return okl_tuple(whole.scalar, (uint32_t)(whole.end / okl_dtype_bytes(whole.scalar)));
}

/* ---- Making ---- */

static occaJson description_of(const record *made) { return lent(OCCA_JSON, made->description); }

static const char *text_at(const okl_json *json, const char *key) {
  return okl_json_text(okl_json_find(json, key), "");
}

static bool is_kind(const okl_json *description, const char *kind) {
  return strcmp(text_at(description, "type"), kind) == 0;
}

static void describe(const char *call, record *made, const char *description) {
  okl_json_free(made->description);
  check(call, okl_json_parse(description, &made->description));
}

static record *new_record(const char *call, const char *name, const char *description) {
  record *made = allocated(call, malloc(sizeof *made));
  *made = (record){.name = allocated(call, strdup(text_of(call, "name", name))), .fields.alignment = 1};
  describe(call, made, description);
  return made;
}

void okl_occa_dtype_free(record *made) {
  if (!made) return;
  okl_json_free(made->description);
  free(made->name);
  free(made);
}

static void describe_part(occaJson holder, occaDtype part) {
  occaJson description = occaDtypeToJson(part);
  occaJsonObjectSet(holder, "dtype", description);
  occaFree(&description);
}

occaDtype occaCreateDtype(const char *name, int bytes) {
  if (bytes < 0) okl_occa_fail(__func__, "a dtype cannot have %d bytes", bytes);
  record *made = new_record(__func__, name, "type: 'custom'");
  made->stated_bytes = (size_t)bytes;
  occaJsonObjectSet(description_of(made), "name", occaString(name));
  occaJsonObjectSet(description_of(made), "bytes", occaInt(bytes));
  return owned(OCCA_DTYPE, made);
}

occaDtype occaCreateDtypeTuple(occaDtype dtype, int size) {
  if (size < 1) okl_occa_fail(__func__, "a tuple cannot have %d items", size);
  record *made = new_record(__func__, "", "type: 'tuple'");
  place(__func__, &made->fields, 0, layout_of(__func__, dtype), (size_t)size);
  describe_part(description_of(made), dtype);
  occaJsonObjectSet(description_of(made), "size", occaInt(size));
  return owned(OCCA_DTYPE, made);
}

void occaDtypeAddField(occaDtype dtype, const char *name, occaDtype type) {
  record *made = record_of(__func__, dtype);
  if (made && is_kind(made->description, "custom")) describe(__func__, made, "type: 'struct', fields: []");
  okl_json *fields = made ? okl_json_find(made->description, "fields") : NULL;
  if (!fields) okl_occa_fail(__func__, "a built-in dtype or a tuple cannot have fields");
  for (const okl_json *field = okl_json_at(fields, 0); field; field = okl_json_next(field))
    if (strcmp(text_at(field, "name"), text_of(__func__, "name", name)) == 0)
      okl_occa_fail(__func__, "the dtype '%s' already has a field '%s'", made->name, name);

  occaJson field = occaCreateJson();
  occaJsonObjectSet(field, "name", occaString(name));
  describe_part(field, type);
  occaJsonArrayPush(lent(OCCA_JSON, fields), field);
  occaFree(&field);
  size_t offset = is_kind(made->description, "union") ? 0 : made->fields.end;
  place(__func__, &made->fields, offset, layout_of(__func__, type), 1);
  if (made->stated_bytes > aligned(made->fields.end, made->fields.alignment))
    occaJsonObjectSet(description_of(made), "bytes", occaInt((int)made->stated_bytes));
  else okl_json_remove(made->description, okl_json_find(made->description, "bytes"));
}

void occaDtypeRegisterType(occaDtype dtype) {
  record *made = record_of(__func__, dtype);
  if (made) made->is_registered = true;
}

/* ---- Asking ---- */

const char *occaDtypeName(occaDtype dtype) {
  const record *made = record_of(__func__, dtype);
  return made ? made->name : name_of(dtype.bytes);
}

int occaDtypeBytes(occaDtype dtype) { return (int)layout_of(__func__, dtype).end; }

bool occaDtypeIsRegistered(occaDtype dtype) {
  const record *made = record_of(__func__, dtype);
  return !made || made->is_registered;
}

bool occaDtypesAreEqual(occaDtype a, occaDtype b) {
  return record_of(__func__, a) == record_of(__func__, b) && a.bytes == b.bytes;
}

bool occaDtypesMatch(occaDtype a, occaDtype b) {
  if (occaDtypesAreEqual(a, b)) return true;
  if (occaDtypeIsRegistered(a) || occaDtypeIsRegistered(b)) return false;
  const record *first = record_of(__func__, a), *second = record_of(__func__, b);
  if (is_kind(first->description, "custom")) return false;
  char *texts[] = {(char *)occaJsonDump(description_of(first), 0),
                   (char *)occaJsonDump(description_of(second), 0)};
  bool match = strcmp(texts[0], texts[1]) == 0;
  free(texts[0]);
  free(texts[1]);
  return match;
}

/* ---- As JSON ---- */

occaJson occaDtypeToJson(occaDtype dtype) {
  const record *made = record_of(__func__, dtype);
  if (!made) {
    occaJson json = occaJsonParse("type: 'builtin'");
    occaJsonObjectSet(json, "name", occaString(name_of(dtype.bytes)));
    return json;
  }
  okl_json *copy;
  check(__func__, okl_json_copy(made->description, &copy));
  return owned(OCCA_JSON, copy);
}

static int count_at(const char *call, const okl_json *json, const char *key) {
  int64_t count = okl_json_integer(okl_json_find(json, key), 0);
  if (count < 0 || count > INT_MAX) okl_occa_fail(call, "a dtype's '%s' is out of range", key);
  return (int)count;
}

static occaDtype from_json(const char *call, const okl_json *json);

static occaDtype tuple_from_json(const char *call, const okl_json *json) {
  occaDtype item = from_json(call, okl_json_find(json, "dtype"));
  occaDtype tuple = occaCreateDtypeTuple(item, count_at(call, json, "size"));
  occaFree(&item);
  return tuple;
}

static occaDtype fields_from_json(const char *call, const okl_json *json) {
  const okl_json *fields = okl_json_find(json, "fields");
  if (okl_json_kind_of(fields) != OKL_JSON_ARRAY) okl_occa_fail(call, "a dtype's 'fields' must be an array");
  occaDtype whole = occaCreateDtype(text_at(json, "name"), count_at(call, json, "bytes"));
  if (is_kind(json, "union")) describe(call, record_of(call, whole), "type: 'union', fields: []");
  for (const okl_json *field = okl_json_at(fields, 0); field; field = okl_json_next(field)) {
    occaDtype type = from_json(call, okl_json_find(field, "dtype"));
    occaDtypeAddField(whole, text_at(field, "name"), type);
    occaFree(&type);
  }
  return whole;
}

static occaDtype from_json(const char *call, const okl_json *json) {
  if (is_kind(json, "builtin")) return built_in_named(call, text_at(json, "name"));
  if (is_kind(json, "enum")) return occaDtypeInt;
  if (is_kind(json, "custom")) return occaCreateDtype(text_at(json, "name"), count_at(call, json, "bytes"));
  if (is_kind(json, "tuple")) return tuple_from_json(call, json);
  if (is_kind(json, "struct") || is_kind(json, "union")) return fields_from_json(call, json);
  okl_occa_fail(call, "a dtype's 'type' is builtin, custom, enum, struct, tuple or union, not '%s'",
                text_at(json, "type"));
}

occaDtype occaDtypeFromJson(occaJson json) {
  return from_json(__func__, object_of(__func__, json, OCCA_JSON));
}

occaDtype occaDtypeFromJsonString(const char *text) {
  occaJson json = occaJsonParse(text);
  occaDtype dtype = from_json(__func__, object_of(__func__, json, OCCA_JSON));
  occaFree(&json);
  return dtype;
}
