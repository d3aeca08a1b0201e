/* Follows an access back to a variable or an argument, and an offset; and compares two such spans. */
#include "okl/passes/reduce/scope.h"

enum { MOST_FOLLOWED_POINTERS = 8 }; /* For one access, to keep the pass linear. */

static bool follow_pointer(okl_span *span, okl_node *pointer);

/* These return whether the offset is known. */
static bool follow_lvalue(okl_span *span, okl_node *lvalue) {
  okl_node *base = lvalue->first_child;
  switch (lvalue->kind) {
  case OKL_NODE_VARIABLE: span->root = lvalue->symbol; return true;
  case OKL_NODE_MEMBER:
    return follow_lvalue(span, base) && !lvalue->member->is_bit_field &&
           !__builtin_add_overflow(span->offset.constant, lvalue->member->offset, &span->offset.constant);
  case OKL_NODE_DEREFERENCE: return follow_pointer(span, base);
  case OKL_NODE_INDEX:
    return follow_pointer(span, base) && okl_size_of(lvalue->type) &&
           okl_add_linear(&span->offset, base->next, okl_size_of(lvalue->type));
  default: return false;
  }
}

static bool follow_pointer(okl_span *span, okl_node *pointer) {
  okl_node *base = pointer->first_child;
  if (pointer->type->kind != OKL_TYPE_POINTER) return false;
  if (okl_takes_address(pointer)) return follow_lvalue(span, base);
  if (pointer->kind == OKL_NODE_CAST) return follow_pointer(span, base);
  if (pointer->kind == OKL_NODE_BINARY) {
    int64_t bytes = okl_size_of(pointer->type->base);
    return follow_pointer(span, base) && bytes &&
           okl_add_linear(&span->offset, base->next, pointer->op == OKL_ADD ? bytes : -bytes);
  }
  span->is_pointed_at = true;
  return pointer->kind == OKL_NODE_VARIABLE && follow_lvalue(span, pointer);
}

okl_span okl_span_of(okl_node *lvalue) {
  okl_span span = {0};
  if (follow_lvalue(&span, lvalue)) span.bytes = okl_size_of(lvalue->type);
  return span;
}

bool okl_span_at(okl_node *pointer, okl_span *out) {
  *out = (okl_span){0};
  return follow_pointer(out, pointer);
}

/* The variable or argument that a span lies in, or NULL if a pointer could lead anywhere. */
static const okl_symbol *origin_of(okl_effects *effects, okl_span span) {
  for (int i = 0; i < MOST_FOLLOWED_POINTERS && span.root; ++i) {
    if (!span.is_pointed_at || span.root->storage == OKL_STORAGE_PARAMETER) return span.root;
    okl_node *value = okl_only_value_of(effects, span.root);
    span = (okl_span){0};
    if (value) follow_pointer(&span, value);
  }
  return NULL;
}

static bool have_same_terms(const okl_linear *a, const okl_linear *b) {
  int matches = 0;
  for (const okl_term *first = a->terms; first < a->terms + a->count; ++first)
    for (const okl_term *second = b->terms; second < b->terms + b->count; ++second)
      matches +=
          first->coefficient == second->coefficient && okl_same_expression(first->factor, second->factor);
  return matches == a->count && matches == b->count;
}

static okl_overlap compare_offsets(const okl_span *a, const okl_span *b) {
  if (a->root != b->root || a->is_pointed_at != b->is_pointed_at) return OKL_MAY_OVERLAP;
  int64_t distance;
  if (!a->bytes || !b->bytes || !have_same_terms(&a->offset, &b->offset) ||
      __builtin_sub_overflow(b->offset.constant, a->offset.constant, &distance))
    return OKL_MAY_OVERLAP;
  if (!distance && a->bytes == b->bytes) return OKL_SAME_SPAN;
  return distance < a->bytes && distance > -b->bytes ? OKL_OVERLAPPING : OKL_APART;
}

okl_overlap okl_compare_spans(const okl_scope *scope, const okl_span *a, const okl_span *b) {
  const okl_symbol *first = origin_of(scope->effects, *a), *second = origin_of(scope->effects, *b);
  return first && second && first != second ? OKL_APART : compare_offsets(a, b);
}

bool okl_first_lane_reaches(const okl_scope *scope, const okl_memory_use *use, const okl_span *span) {
  if (!use->is_certain) return false;
  okl_span first = use->span;
  first.offset.count = 0;
  for (const okl_term *term = use->span.offset.terms; term < use->span.offset.terms + use->span.offset.count;
       ++term) {
    const okl_node *factor = okl_before_widening(term->factor);
    const okl_node *loop =
        factor->kind == OKL_NODE_VARIABLE ? okl_map_get(&scope->declared, factor->symbol) : NULL;
    if (!loop || loop->kind == OKL_NODE_DECLARE) first.offset.terms[first.offset.count++] = *term;
  }
  return compare_offsets(&first, span) >= OKL_OVERLAPPING;
}

bool okl_is_same_object(okl_node *a, okl_node *b) {
  okl_span first = okl_span_of(a), second = okl_span_of(b);
  return compare_offsets(&first, &second) == OKL_SAME_SPAN || okl_same_expression(a, b);
}
