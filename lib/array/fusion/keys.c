/* Describes statements, of text or of nodes, by all that decides their launches. */
#include "lib/array/fusion/replay.h"
#include "lib/array/handle.h"

#include <xxhash.h>

enum { MOST_FOR_ONE = 4 + 4 * OKL_MAX_RANK + 3 * OKL_MAX_CAPTURES }; /* Words, for a capture or a node. */

static bool is_full(const okl_statement_key *key, const uint64_t *end) {
  return end > key->words + OKL_KEY_WORDS - MOST_FOR_ONE;
}

/* Also adds how its store lies against the earlier ones, where they meet. Each word costs a replay time, so
 * the usual device and offset take none. */
static inline uint64_t *add_stored(uint64_t *end, const okl_expr *array, const okl_store *const *earlier,
                                   int count) {
  bool has_device = !count || !earlier[0] || earlier[0]->device != array->device, has_offset = array->offset;
  *end++ = (uint64_t)array->traits << 32 | has_device << 25 | has_offset << 24 |
           (unsigned)array->shape.rank << 16 | array->dtype << 8 | OKL_TERM_ARRAY;
  if (has_device) *end++ = (uintptr_t)array->device;
  if (has_offset) *end++ = (uint64_t)array->offset;
  for (int axis = 0; axis < array->shape.rank; ++axis) {
    *end++ = (uint64_t)array->shape.size[axis];
    *end++ = (uint64_t)array->strides[axis];
  }
  for (int i = 0; i < count; ++i) {
    if (!earlier[i] || (earlier[i] != array->store && !okl_stores_overlap(earlier[i], array->store)))
      continue;
    *end++ = (uint64_t)i << 16 | (uint64_t)(earlier[i] == array->store) << 8 | UINT8_MAX;
    *end++ = array->store->address - earlier[i]->address;
  }
  return end;
}

/* `end` is NULL if the statement cannot be replayed. */
static void close_key(okl_statement_key *key, const uint64_t *end, uint64_t salt) {
  key->length = end ? (size_t)(end - key->words) : 0;
  uint64_t sum = 0;
  for (size_t i = 0; i < key->length; ++i) sum = (sum << 7 | sum >> 57) + key->words[i];
  key->hash = (sum * 0x9e3779b97f4a7c15u >> 32) ^ salt;
}

/* ---- Text ---- */

static const okl_expr *stored_expr(const okl_term *term) {
  return term->kind == OKL_TERM_ARRAY && term->as.array->is_stored ? term->as.array->expr : NULL;
}

/* NULL unless the array is stored. */
static uint64_t *add_bounds(uint64_t *end, const okl_expr *array, const int64_t *lower) {
  if (!array) return NULL;
  *end++ = UINT8_MAX - 2;
  for (int axis = 0; axis < array->shape.rank; ++axis) *end++ = (uint64_t)lower[axis];
  return end;
}

/* No other expression ever has the same. 0 for a held array, or on failure. */
static uint64_t serial_of(const okl_array *array) {
  static _Atomic(uint64_t) last;
  okl_expr *expr = okl_is_pending(array) ? NULL : okl_expr_of(array);
  if (!expr) return 0;
  if (!expr->serial) atomic_compare_exchange_strong(&expr->serial, &(uint64_t){0}, ++last);
  uint64_t serial = expr->serial;
  okl_expr_free(expr);
  return serial;
}

/* We do not see what a lazy array reads, so beside one every array must be the very same. */
static uint64_t *add_identities(uint64_t *end, okl_captures captures) {
  for (int i = 0; i < captures.count; ++i)
    if (captures.terms[i].kind == OKL_TERM_ARRAY && !(*end++ = serial_of(captures.terms[i].as.array)))
      return NULL;
  return end;
}

static uint64_t *add_captures(okl_statement_key *key, okl_captures captures,
                              const int64_t *const *lower_bounds) {
  uint64_t *end = key->words;
  bool has_lazy = false;
  *end++ = (uint64_t)captures.count << 1 | (lower_bounds != NULL);
  for (int i = 0; i < captures.count; ++i) {
    const okl_term *term = &captures.terms[i];
    if (is_full(key, end) || (term->kind != OKL_TERM_NUMBER && !term->as.result)) return NULL;
    const okl_expr *array = stored_expr(term);
    key->stores[i] = array ? array->store : NULL;
    if (array) end = add_stored(end, array, key->stores, i);
    else *end++ = term->dtype << 8 | (term->kind == OKL_TERM_ARRAY ? UINT8_MAX - 1 : term->kind);
    if (lower_bounds && lower_bounds[i] && !(end = add_bounds(end, array, lower_bounds[i]))) return NULL;
    has_lazy |= !array && term->kind == OKL_TERM_ARRAY;
  }
  return has_lazy ? add_identities(end, captures) : end;
}

void okl_describe_text(okl_statement_key *key, const char *text, const okl_captures *captures,
                       const int64_t *const *lower_bounds) {
  key->length = 0;
  if (!text || !captures->names || !captures->terms || captures->count <= 0 ||
      captures->count > OKL_MAX_CAPTURES)
    return;
  key->text = text;
  key->names = captures->names;
  key->count = captures->count;
  key->terms = captures->terms;
  close_key(key, add_captures(key, *captures, lower_bounds), XXH3_64bits(text, strlen(text)));
}

/* ---- Nodes. Their leaves take the place of captures. ---- */

static uint64_t *add_array_leaf(okl_statement_key *key, uint64_t *end, const okl_expr *array) {
  int index = key->count++;
  key->leaves[index] = array;
  key->stores[index] = array->store;
  return add_stored(end, array, key->stores, index);
}

/* A number that is used twice is one argument. */
static uint64_t *add_number(okl_statement_key *key, uint64_t *end, const okl_expr *number) {
  int index = 0;
  bool is_literal = number->traits & OKL_IS_LITERAL;
  while (!is_literal && index < key->count && key->leaves[index] != number) ++index;
  *end++ = number->number.dtype;
  *end++ = is_literal ? number->number.as.u : (uint64_t)index;
  if (index < key->count) return end;
  key->leaves[key->count] = number;
  key->stores[key->count] = NULL;
  key->numbers[key->count++] = number->number;
  return end;
}

static uint64_t *add_window(uint64_t *end, const okl_expr *view) {
  const okl_window *window = view->window;
  for (int axis = 0; axis < window->shape.rank; ++axis) {
    *end++ = (uint64_t)window->shape.size[axis];
    *end++ = (uint64_t)window->step[axis];
    *end++ = (uint64_t)window->axis[axis];
  }
  *end++ = (uint64_t)view->inputs[0]->shape.rank;
  return mempcpy(end, window->start, (size_t)view->inputs[0]->shape.rank * sizeof *end);
}

/* The shapes and strides of the other nodes follow from those of their inputs. */
static uint64_t *add_node(okl_statement_key *key, uint64_t *end, const okl_expr *node) {
  if (is_full(key, end) || key->count == OKL_MAX_CAPTURES) return NULL;
  if (node->kind == OKL_EXPR_STORED) return add_array_leaf(key, end, node);
  *end++ = (uint64_t)node->traits << 48 | (uint64_t)node->count << 32 | (uint64_t)node->shape.rank << 24 |
           node->kind << 16 | node->dtype << 8 | (UINT8_MAX - 3);
  switch (node->kind) {
  case OKL_EXPR_NUMBER: return add_number(key, end, node);
  case OKL_EXPR_OPERATION: *end++ = node->op; break;
  case OKL_EXPR_CAST: break;
  case OKL_EXPR_MAP: end = mempcpy(end, node->code->hash, sizeof node->code->hash); break;
  case OKL_EXPR_VIEW: end = add_window(end, node); break;
  case OKL_EXPR_REDUCE: *end++ = node->axes << 8 | node->how; break;
  case OKL_EXPR_SCAN: *end++ = (unsigned)node->axis << 16 | node->scan << 8 | node->how; break;
  default: return NULL;
  }
  for (int i = 0; end && i < node->count; ++i) end = add_node(key, end, node->inputs[i]);
  return end;
}

void okl_describe_assignment(okl_statement_key *key, const okl_expr *target, const okl_expr *source) {
  key->text = key->names = NULL;
  key->count = 0;
  key->terms = key->numbers;
  key->numbers[0].kind = OKL_TERM_ARRAY;
  close_key(key, add_node(key, add_array_leaf(key, key->words, target), source), 0);
}
