/* Lists what a statement declares, writes and accesses, and finds what stays the same throughout it. */
#include "okl/passes/reduce/scope.h"

#include "okl/tree/build.h"

enum { MOST_SPELT_NODES = 512 }; /* For one expression, to keep the pass linear. */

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

/* ---- Scopes ---- */

/* The `return` that ends a helper skips nothing. */
static bool is_jump(const okl_node *node, const void *last) {
  return node->kind == OKL_NODE_GOTO || (node->kind == OKL_NODE_RETURN && node != last);
}

/* An @inner loop with no bound, such as one over a sparse row, is often empty. */
static bool note_certain(okl_node *node, void *context) {
  okl_scope *scope = context;
  if (node->type) okl_map_put(&scope->unit->arena, &scope->certain, node, node);
  if (node->type) return node->kind < OKL_NODE_AND || node->kind > OKL_NODE_CONDITIONAL;
  if (node->kind == OKL_NODE_INNER) return node->loop->most > 0;
  return node->kind <= OKL_NODE_BLOCK || node->kind == OKL_NODE_RETURN || node->kind >= OKL_NODE_ATOMIC;
}

/* What a pointer points at needs another key than the pointer itself. */
static const void *key_of(const okl_span *span) {
  return span->is_pointed_at ? (const void *)&span->root->type : span->root;
}

static void note_access(const okl_access *access, void *context) {
  okl_scope *scope = context;
  okl_arena *arena = &scope->unit->arena;
  bool writes = access->how & OKL_WRITES;
  if (access->variable && writes) okl_map_put(arena, &scope->written, access->variable, scope);
  if (access->variable || !access->through) return;
  bool is_argument = access->node->kind == OKL_NODE_CALL || access->node->kind == OKL_NODE_BUILTIN;
  okl_node *spelt = okl_spelt_out(scope, access->through, !is_argument);
  okl_memory_use use = {access->through, .is_certain = okl_map_get(&scope->certain, access->through)};
  if (!is_argument) {
    use.span = okl_span_of(spelt);
  } else if (!access->is_indirect && okl_span_at(spelt, &use.span)) {
    okl_add_uses_by_helper(scope, access->node, use);
    if (spelt->kind == OKL_NODE_ADDRESS) use.span.bytes = okl_size_of(spelt->type->base);
  }
  if (writes && use.span.root) okl_map_put(arena, &scope->written, key_of(&use.span), scope);
  okl_push(arena, &scope->uses, use);
}

static okl_scope *study(okl_scope blank) {
  okl_scope *scope = okl_arena_new(&blank.unit->arena, okl_scope);
  *scope = blank;
  okl_node *code = scope->code;
  okl_map_declarations(scope->unit, code, &scope->declared);
  if (!okl_search(code, is_jump, okl_last_sibling(code->first_child))) okl_walk(code, note_certain, scope);
  okl_visit_accesses(scope->effects, code, note_access, scope);
  return scope;
}

okl_scope *okl_study_scope(okl_unit *unit, okl_effects *effects, const okl_nest *nest, okl_node *code) {
  return study((okl_scope){unit, effects, nest, .code = code});
}

okl_scope *okl_study_helper(const okl_scope *caller, const okl_symbol *helper) {
  okl_unit *unit = caller->unit;
  okl_node *body = helper->definition;
  int depth = caller->depth + body->height;
  okl_need_depth(unit, depth);
  return study((okl_scope){unit, okl_effects_of(unit, body), caller->nest, body, .depth = depth});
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
