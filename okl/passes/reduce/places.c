/* Follows a scope's accesses back to a variable or an argument, and an offset. */
#include "okl/passes/reduce/places.h"

#include "okl/tree/build.h"

/* For one expression, to keep the pass linear. */
enum { MOST_SPELT_NODES = 512, MOST_FOLLOWED_POINTERS = 8 };

/* Whether the address of `child` is wanted, and not its value. */
static bool passes_place(const okl_node *parent, bool is_place) {
  return okl_takes_address(parent) || (is_place && parent->kind == OKL_NODE_MEMBER);
}

/* ---- Spelling out ---- */

int64_t okl_constant_divisor(const okl_node *node) {
  int64_t right;
  if (node->kind != OKL_NODE_BINARY || !okl_integer_value(node->first_child->next, &right) || right < 0)
    return 0;
  return node->op == OKL_DIVIDE ? right : node->op == OKL_SHIFT_RIGHT && right < 63 ? (int64_t)1 << right : 0;
}

static bool is_block_counter(const okl_scope *scope, const okl_node *node) {
  for (int level = 0; level < scope->nest->outer_count; ++level)
    if (okl_is_variable(node, scope->nest->outer[level]->loop->counter)) return true;
  return false;
}

/* The count of the @inner loop whose counter this is, at most; or -1. */
static int64_t most_lanes(const okl_scope *scope, const okl_node *node) {
  const okl_node *loop = node->kind == OKL_NODE_VARIABLE ? okl_map_get(&scope->declared, node->symbol) : NULL;
  return loop && loop->kind == OKL_NODE_INNER ? loop->loop->most : -1;
}

/* Takes the lane out of `(tile * 256 + lane) / 256`, which is how a @tile loop names its block. */
static void simplify_quotient(const okl_scope *scope, okl_node *node) {
  int64_t divisor = okl_constant_divisor(node);
  okl_linear sum = {0};
  if (!divisor || !okl_add_linear(&sum, node->first_child, 1) || sum.constant < 0) return;
  okl_linear quotient = {.constant = sum.constant / divisor};
  int64_t room = divisor - 1 - sum.constant % divisor;
  for (const okl_term *term = sum.terms; term < sum.terms + sum.count; ++term) {
    const okl_node *counter = okl_before_widening(term->factor);
    int64_t last = most_lanes(scope, counter) - 1;
    if (term->coefficient < 0) return;
    if (is_block_counter(scope, counter) && term->coefficient % divisor == 0)
      quotient.terms[quotient.count++] = (okl_term){term->factor, term->coefficient / divisor};
    else if (last >= 0 && last <= room / term->coefficient) room -= last * term->coefficient;
    else return;
  }
  okl_replace(node, okl_linear_expression(scope->unit, &quotient, node->type->scalar, node->location));
}

static void spell_out(const okl_scope *scope, okl_node *node, bool is_place, int *budget) {
  okl_node *value =
      node->kind == OKL_NODE_VARIABLE && !is_place ? okl_only_value_of(scope->effects, node->symbol) : NULL;
  if (value && okl_spend_nodes(value, budget) &&
      (okl_map_get(&scope->declared, node->symbol) ? !okl_has_side_effects(value)
                                                   : okl_is_invariant(scope->effects, value))) {
    okl_replace(node, okl_clone(scope->unit, value));
    spell_out(scope, node, false, budget);
    return;
  }
  okl_each_child (child, node) spell_out(scope, child, passes_place(node, is_place), budget);
  simplify_quotient(scope, node);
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

bool okl_first_lane_reaches(const okl_scope *scope, const okl_memory_use *use, const okl_span *span) {
  if (!okl_map_get(&scope->certain, use->lvalue)) return false;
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

/* ---- Scopes ---- */

static bool is_jump(const okl_node *node, const void *unused) {
  (void)unused;
  return node->kind == OKL_NODE_GOTO || node->kind == OKL_NODE_RETURN;
}

/* An @inner loop with no bound, such as one over a sparse row, is often empty. */
static bool note_certain(okl_node *node, void *context) {
  okl_scope *scope = context;
  if (node->type) okl_map_put(&scope->unit->arena, &scope->certain, node, node);
  if (node->type) return node->kind < OKL_NODE_AND || node->kind > OKL_NODE_CONDITIONAL;
  if (node->kind == OKL_NODE_INNER) return node->loop->most > 0;
  return node->kind <= OKL_NODE_BLOCK || node->kind >= OKL_NODE_ATOMIC;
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

okl_scope *okl_study_scope(okl_unit *unit, okl_effects *effects, const okl_nest *nest, okl_node *code) {
  okl_scope *scope = okl_arena_new(&unit->arena, okl_scope);
  *scope = (okl_scope){.unit = unit, .effects = effects, .nest = nest, .code = code};
  okl_map_declarations(unit, code, &scope->declared);
  if (!okl_search(code, is_jump, NULL)) okl_walk(code, note_certain, scope);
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

void okl_refuse_rival(const okl_scope *scope, const okl_node *reduce, const okl_node *rival,
                      bool is_reduced) {
  okl_error(
      scope->unit, rival->location,
      is_reduced
          ? "this target already has another @reduce operator in this %s loop"
          : "this is the target of @reduce, so nothing else may read or write it until its %s loop ends",
      scope->code->kind == OKL_NODE_OUTER ? "@outer" : "@inner");
  okl_note(scope->unit, reduce->location, "the @reduce is here");
}

unsigned okl_levels_with_many_blocks(const okl_nest *nest) {
  unsigned levels = 0;
  for (int level = 0; level < nest->outer_count; ++level)
    levels |= (unsigned)!okl_is_integer(nest->outer[level]->first_child, 1) << level;
  return levels;
}
