/* Follows accesses into helpers, so that `get(total, 0)` counts as the `total[0]` that it reads. */
#include "okl/passes/reduce/scope.h"

enum { MOST_SPANS = 32 }; /* For one helper, to keep the pass linear. */

/* The accesses whose root, and the factors of whose offset, are parameters that the helper never changes. */
typedef struct okl_helper_spans {
  OKL_LIST(okl_memory_use) uses;
} okl_helper_spans;

static bool is_as_passed(const okl_scope *body, const okl_symbol *variable) {
  return variable->storage == OKL_STORAGE_PARAMETER && !okl_use_of(body->effects, variable)->writes;
}

/* Under a condition, an access at an index may well be guarded against the value that a caller passes. */
static bool follows_from_arguments(const okl_scope *body, const okl_memory_use *use) {
  const okl_span *span = &use->span;
  if (!span->bytes || !span->is_pointed_at || !is_as_passed(body, span->root)) return false;
  for (int i = 0; i < span->offset.count; ++i) {
    const okl_node *factor = okl_before_widening(span->offset.terms[i].factor);
    if (!use->is_certain || factor->kind != OKL_NODE_VARIABLE || !is_as_passed(body, factor->symbol))
      return false;
  }
  return true;
}

static const okl_helper_spans *spans_of(const okl_scope *caller, okl_symbol *helper) {
  static const okl_helper_spans none;
  if (helper->spans) return helper->spans;
  if (caller->depth > OKL_MAX_NESTING) return &none;
  helper->spans = &none; /* For its own calls of itself. */
  const okl_scope *body = okl_study_helper(caller, helper);
  okl_helper_spans *spans = okl_arena_new(&caller->unit->arena, okl_helper_spans);
  okl_each (use, &body->uses)
    if (spans->uses.count < MOST_SPANS && follows_from_arguments(body, use))
      okl_push(&caller->unit->arena, &spans->uses, *use);
  return helper->spans = spans;
}

static const okl_node *argument_for(const okl_node *call, const okl_symbol *parameter) {
  const okl_node *argument = okl_first_argument(call);
  for (okl_symbol **other = okl_callee_of(call)->parameters.items; *other != parameter; ++other)
    argument = argument->next;
  return argument;
}

/* Adds a helper's offset, in the caller's terms. Returns false if it is too large for a linear form. */
static bool add_offset(const okl_scope *scope, const okl_node *call, const okl_linear *offset,
                       okl_linear *sum) {
  for (const okl_term *term = offset->terms; term < offset->terms + offset->count; ++term) {
    const okl_node *argument = argument_for(call, okl_before_widening(term->factor)->symbol);
    if (!okl_add_linear(sum, okl_spelt_out(scope, argument, false), term->coefficient)) return false;
  }
  return !__builtin_add_overflow(sum->constant, offset->constant, &sum->constant);
}

void okl_add_uses_by_helper(okl_scope *scope, const okl_node *call, okl_memory_use argument) {
  okl_symbol *helper = okl_callee_of(call);
  if (!helper) return;
  const okl_helper_spans *spans = spans_of(scope, helper);
  okl_each (inner, &spans->uses) {
    if (argument_for(call, inner->span.root) != argument.lvalue) continue;
    okl_memory_use use = argument;
    use.span.bytes = inner->span.bytes;
    use.is_certain &= inner->is_certain;
    if (add_offset(scope, call, &inner->span.offset, &use.span.offset))
      okl_push(&scope->unit->arena, &scope->uses, use);
  }
}
