/* Follows a scope's accesses back to a variable or an argument, and an offset. */
#include "okl/passes/reduce/places.h"

#include "okl/tree/build.h"

enum {
  MOST_SPELT_NODES = 512,
  MOST_FOLLOWED_POINTERS = 8
}; /* For one expression, to keep the pass linear. */

/* Whether the address of `child` is wanted, and not its value. */
static bool passes_place(const okl_node *parent, bool is_place) {
  return okl_takes_address(parent) || (is_place && parent->kind == OKL_NODE_MEMBER);
}

/* ---- Spelling out ---- */

static bool spend_node(okl_node *node, void *budget) {
  (void)node;
  return --*(int *)budget > 0;
}

static void spell_out(const okl_scope *scope, okl_node *node, bool is_place, int *budget) {
  okl_node *value =
      node->kind == OKL_NODE_VARIABLE && !is_place ? okl_only_value_of(scope->effects, node->symbol) : NULL;
  if (value) okl_walk(value, spend_node, budget);
  if (value && *budget > 0 &&
      (okl_map_get(&scope->declared, node->symbol) ? !okl_has_side_effects(value)
                                                   : okl_is_invariant(scope->effects, value))) {
    okl_replace(node, okl_clone(scope->unit, value));
    spell_out(scope, node, false, budget);
    return;
  }
  okl_each_child (child, node) spell_out(scope, child, passes_place(node, is_place), budget);
}

okl_node *okl_spelt_out(const okl_scope *scope, const okl_node *expression, bool is_place) {
  okl_node *copy = okl_clone(scope->unit, expression);
  spell_out(scope, copy, is_place, &(int){MOST_SPELT_NODES});
  return copy;
}

/* ---- Spans ---- */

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

bool okl_is_same_object(okl_node *a, okl_node *b) {
  okl_span first = okl_span_of(a), second = okl_span_of(b);
  return compare_offsets(&first, &second) == OKL_SAME_SPAN || okl_same_expression(a, b);
}

/* ---- Scopes ---- */

static bool note_declared(okl_node *node, void *context) {
  okl_scope *scope = context;
  if (node->kind == OKL_NODE_DECLARE) okl_map_put(&scope->unit->arena, &scope->declared, node->symbol, node);
  if (node->kind == OKL_NODE_INNER || node->kind == OKL_NODE_OUTER)
    okl_map_put(&scope->unit->arena, &scope->declared, node->loop->counter, node);
  return !node->type;
}

/* What a pointer points at needs another key than the pointer itself. */
static const void *key_of(const okl_span *span) {
  return span->is_pointed_at ? (const void *)&span->root->type : span->root;
}

static void note_access(const okl_access *access, void *context) {
  okl_scope *scope = context;
  okl_arena *arena = &scope->unit->arena;
  okl_memory_use use = {.lvalue = access->through};
  bool writes = access->how & OKL_WRITES;
  if (access->variable && writes) okl_map_put(arena, &scope->written, access->variable, scope);
  if (access->variable || !access->through) return;
  bool is_argument = access->node->kind == OKL_NODE_CALL || access->node->kind == OKL_NODE_BUILTIN;
  okl_node *spelt = okl_spelt_out(scope, access->through, !is_argument);
  if (!is_argument) use.span = okl_span_of(spelt);
  else if (!access->is_indirect && follow_pointer(&use.span, spelt) && spelt->kind == OKL_NODE_ADDRESS)
    use.span.bytes = okl_size_of(spelt->type->base);
  if (writes && use.span.root) okl_map_put(arena, &scope->written, key_of(&use.span), scope);
  okl_push(arena, &scope->uses, use);
}

okl_scope *okl_study_scope(okl_unit *unit, okl_effects *effects, okl_node *code) {
  okl_scope *scope = okl_arena_new(&unit->arena, okl_scope);
  *scope = (okl_scope){.unit = unit, .effects = effects, .code = code};
  okl_walk(code, note_declared, scope);
  okl_visit_accesses(effects, code, note_access, scope);
  return scope;
}

const okl_node *okl_find_unsteady(const okl_scope *scope, const okl_node *expression, bool is_place) {
  if (expression->kind == OKL_NODE_VARIABLE) {
    const okl_symbol *variable = expression->symbol;
    bool changes = !is_place && okl_map_get(&scope->written, variable);
    return changes || variable->storage == OKL_STORAGE_EXCLUSIVE || okl_map_get(&scope->declared, variable)
               ? expression
               : NULL;
  }
  okl_each_child (child, expression) {
    const okl_node *unsteady = okl_find_unsteady(scope, child, passes_place(expression, is_place));
    if (unsteady) return unsteady;
  }
  if (is_place || (expression->kind != OKL_NODE_INDEX && expression->kind != OKL_NODE_DEREFERENCE))
    return NULL;
  okl_span read = okl_span_of((okl_node *)expression);
  return read.root && okl_map_get(&scope->written, key_of(&read)) ? expression : NULL;
}
