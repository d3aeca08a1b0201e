/* JSON values: reading, editing and merging. */
#include "lib/core/json.h"

#include "lib/base/error.h"
#include "lib/core/dtype.h"

#include <stdlib.h>
#include <string.h>

static cJSON *new_node(okl_json_kind kind) {
  cJSON *node;
  switch (kind) {
  case OKL_JSON_BOOLEAN: return cJSON_CreateFalse();
  case OKL_JSON_STRING: return cJSON_CreateString("");
  case OKL_JSON_ARRAY: return cJSON_CreateArray();
  case OKL_JSON_OBJECT: return cJSON_CreateObject();
  case OKL_JSON_NULL: return cJSON_CreateNull();
  case OKL_JSON_NUMBER:
    if ((node = cJSON_CreateRaw("0"))) node->valueint = OKL_INT32;
    return node;
  default:
    if ((node = cJSON_CreateNull())) node->type = cJSON_Invalid;
    return node;
  }
}

static cJSON *copy_node(const okl_json *json) {
  return json ? cJSON_Duplicate(okl_json_node(json), true) : new_node(OKL_JSON_UNSET);
}

okl_status okl_json_new(okl_json_kind kind, okl_json **out) {
  if (!out) return okl_fail_null("out");
  *out = okl_json_of(new_node(kind));
  return *out ? OKL_OK : okl_fail_no_memory();
}

okl_status okl_json_copy(const okl_json *json, okl_json **out) {
  if (!out) return okl_fail_null("out");
  cJSON *copy = copy_node(json);
  *out = okl_json_of(copy);
  if (!copy) return okl_fail_no_memory();
  cJSON_free(copy->string);
  copy->string = NULL;
  return OKL_OK;
}

void okl_json_free(okl_json *root) {
  if (root != okl_settings()) cJSON_Delete(okl_json_node(root));
}

okl_json *okl_settings(void) {
  static cJSON settings = {.type = cJSON_Object};
  return okl_json_of(&settings);
}

/* ---- Reading ---- */

okl_json_kind okl_json_kind_of(const okl_json *json) {
  switch (json ? okl_json_node(json)->type : cJSON_Invalid) {
  case cJSON_NULL: return OKL_JSON_NULL;
  case cJSON_False:
  case cJSON_True: return OKL_JSON_BOOLEAN;
  case cJSON_Raw: return OKL_JSON_NUMBER;
  case cJSON_String: return OKL_JSON_STRING;
  case cJSON_Array: return OKL_JSON_ARRAY;
  case cJSON_Object: return OKL_JSON_OBJECT;
  default: return OKL_JSON_UNSET;
  }
}

static okl_value read_as(const okl_json *json, okl_scalar wanted, okl_value otherwise) {
  const cJSON *node = okl_json_node(json);
  okl_value value = {.u = cJSON_IsTrue(node) != 0};
  okl_scalar scalar = OKL_BOOL;
  bool known =
      cJSON_IsBool(node) || (cJSON_IsRaw(node) && okl_read_number(node->valuestring, &value, &scalar));
  return known ? okl_convert(value, scalar, wanted) : otherwise;
}

bool okl_json_boolean(const okl_json *json, bool otherwise) {
  return read_as(json, OKL_BOOL, (okl_value){.u = otherwise}).u;
}

int64_t okl_json_integer(const okl_json *json, int64_t otherwise) {
  return read_as(json, OKL_I64, (okl_value){.i = otherwise}).i;
}

double okl_json_real(const okl_json *json, double otherwise) {
  return read_as(json, OKL_F64, (okl_value){.f64 = otherwise}).f64;
}

const char *okl_json_text(const okl_json *json, const char *otherwise) {
  const cJSON *node = okl_json_node(json);
  if (cJSON_IsBool(node)) return cJSON_IsTrue(node) ? "true" : "false";
  return cJSON_IsString(node) || cJSON_IsRaw(node) ? node->valuestring : otherwise;
}

okl_dtype okl_json_dtype(const okl_json *json) {
  const cJSON *node = okl_json_node(json);
  return cJSON_IsRaw(node) ? (okl_dtype)node->valueint : cJSON_IsBool(node) ? OKL_BOOLEAN : OKL_BYTE;
}

static cJSON *find_member(const cJSON *object, const char *key, size_t length) {
  if (!cJSON_IsObject(object)) return NULL;
  cJSON *member = object->child;
  while (member && (strncmp(member->string, key, length) != 0 || member->string[length]))
    member = member->next;
  return member;
}

/* Moves *path to its next key, and returns that key's length: 0 at the end. */
static size_t next_key(const char **path) {
  if (!*path) return 0;
  *path += strspn(*path, "/");
  return strcspn(*path, "/");
}

okl_json *okl_json_find(const okl_json *json, const char *path) {
  const cJSON *node = okl_json_node(json);
  for (size_t length; node && (length = next_key(&path)); path += length)
    node = find_member(node, path, length);
  return okl_json_of(node);
}

okl_json *okl_json_at(const okl_json *json, size_t index) {
  return index > INT32_MAX ? NULL : okl_json_of(cJSON_GetArrayItem(okl_json_node(json), (int)index));
}

okl_json *okl_json_next(const okl_json *member) {
  return member ? okl_json_of(okl_json_node(member)->next) : NULL;
}

const char *okl_json_key(const okl_json *member) { return member ? okl_json_node(member)->string : NULL; }

size_t okl_json_size(const okl_json *json) { return (size_t)cJSON_GetArraySize(okl_json_node(json)); }

/* ---- Editing ---- */

/* Each node keeps its address, key and place. */
static void swap_values(cJSON *a, cJSON *b) {
  cJSON old = *a;
  a->type = b->type, a->child = b->child, a->valuestring = b->valuestring, a->valueint = b->valueint;
  b->type = old.type, b->child = old.child, b->valuestring = old.valuestring, b->valueint = old.valueint;
}

/* An unset or null node becomes the container that it is used as. */
static bool use_as(cJSON *node, int type) {
  if (node->type == cJSON_Invalid || node->type == cJSON_NULL) node->type = type;
  return node->type == type;
}

static cJSON *add_member(cJSON *object, const char *key, size_t length) {
  char *name = strndup(key, length);
  cJSON *member = name ? new_node(OKL_JSON_UNSET) : NULL;
  if (!cJSON_AddItemToObject(object, name, member)) {
    cJSON_Delete(member);
    member = NULL;
  }
  free(name);
  return member;
}

okl_status okl_json_make(okl_json *json, const char *path, okl_json **out) {
  if (out) *out = NULL;
  if (!json || !out) return okl_fail_null("json or out");
  cJSON *node = okl_json_node(json);
  const char *key = path;
  for (size_t length; (length = next_key(&key)); key += length) {
    if (!use_as(node, cJSON_Object))
      return okl_fail(OKL_ERROR_PROPERTY,
                      "cannot make '%s': '%.*s' would be a member of a value that is not an object", path,
                      (int)length, key);
    cJSON *member = find_member(node, key, length);
    if (!(node = member ? member : add_member(node, key, length))) return okl_fail_no_memory();
  }
  *out = okl_json_of(node);
  return OKL_OK;
}

okl_status okl_json_insert(okl_json *json, size_t index, okl_json **out) {
  if (out) *out = NULL;
  if (!json || !out) return okl_fail_null("json or out");
  cJSON *array = okl_json_node(json);
  if (!use_as(array, cJSON_Array))
    return okl_fail(OKL_ERROR_PROPERTY, "cannot insert an item into a value that is not an array");
  cJSON *item = new_node(OKL_JSON_UNSET);
  if (!item) return okl_fail_no_memory();
  /* Not cJSON_InsertItemInArray, which Debian 12's cJSON refuses for a new item before an existing one. */
  cJSON *later = okl_json_node(okl_json_at(json, index));
  cJSON_AddItemToArray(array, item);
  for (cJSON *next; later && later != item; later = next) {
    next = later->next;
    cJSON_AddItemToArray(array, cJSON_DetachItemViaPointer(array, later));
  }
  *out = okl_json_of(item);
  return OKL_OK;
}

void okl_json_remove(okl_json *json, okl_json *member) {
  okl_each_member(candidate, json) {
    if (candidate != member) continue;
    cJSON_Delete(cJSON_DetachItemViaPointer(okl_json_node(json), okl_json_node(member)));
    return;
  }
}

/* Consumes `value`, which is NULL if memory ran out. */
static okl_status store(okl_json *json, const char *path, cJSON *value) {
  if (!value) return okl_fail_no_memory();
  okl_json *place;
  okl_status status = okl_json_make(json, path, &place);
  if (status == OKL_OK) swap_values(okl_json_node(place), value);
  cJSON_Delete(value);
  return status;
}

okl_status okl_json_set(okl_json *json, const char *path, const okl_json *value) {
  return store(json, path, copy_node(value));
}

okl_status okl_json_set_empty(okl_json *json, const char *path, okl_json_kind kind) {
  return store(json, path, new_node(kind));
}

okl_status okl_json_set_boolean(okl_json *json, const char *path, bool value) {
  return store(json, path, cJSON_CreateBool(value));
}

okl_status okl_json_set_string(okl_json *json, const char *path, const char *value) {
  return value ? store(json, path, cJSON_CreateString(value)) : okl_fail_null("value");
}

static okl_status store_number(okl_json *json, const char *path, okl_value value, okl_scalar scalar) {
  char spelling[OKL_SPELLING_BYTES];
  okl_spell_number(value, scalar, spelling);
  cJSON *node = cJSON_CreateRaw(spelling);
  if (node) node->valueint = (int)okl_dtype_of(scalar);
  return store(json, path, node);
}

okl_status okl_json_set_integer(okl_json *json, const char *path, int64_t value) {
  return store_number(json, path, (okl_value){.i = value}, value == (int32_t)value ? OKL_I32 : OKL_I64);
}

okl_status okl_json_set_real(okl_json *json, const char *path, double value) {
  return store_number(json, path, (okl_value){.f64 = value}, OKL_F64);
}

okl_status okl_json_set_scalar(okl_json *json, const char *path, okl_dtype dtype, const void *value) {
  if (!value) return okl_fail_null("value");
  if (dtype == OKL_BYTE || dtype > OKL_DOUBLE)
    return okl_fail(OKL_ERROR_ARGUMENT, "okl_json_set_scalar: the type is not a scalar");
  okl_scalar scalar = okl_scalar_of(dtype);
  okl_value bits = {0};
  memcpy(&bits, value, okl_dtype_bytes(dtype));
  if (scalar == OKL_BOOL) return okl_json_set_boolean(json, path, bits.u);
  return store_number(json, path, okl_is_real(scalar) ? bits : okl_convert(bits, OKL_U64, scalar), scalar);
}

/* Moves the values of `layer` into `base`, so that nothing can fail half way. */
static void absorb(cJSON *base, cJSON *layer) {
  if (!cJSON_IsObject(base) || !cJSON_IsObject(layer)) {
    if (!cJSON_IsInvalid(layer)) swap_values(base, layer);
    return;
  }
  for (cJSON *member = layer->child, *next; member; member = next) {
    next = member->next;
    cJSON *existing = cJSON_GetObjectItemCaseSensitive(base, member->string);
    if (existing) absorb(existing, member);
    else cJSON_AddItemToArray(base, cJSON_DetachItemViaPointer(layer, member));
  }
}

okl_status okl_json_merge(okl_json *json, const okl_json *layer) {
  if (!json) return okl_fail_null("json");
  if (!layer) return OKL_OK;
  cJSON *copy = copy_node(layer);
  if (!copy) return okl_fail_no_memory();
  absorb(okl_json_node(json), copy);
  cJSON_Delete(copy);
  return OKL_OK;
}
