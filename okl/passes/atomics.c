/* Recognises the @atomic statements that update one object, however they are written. */
#include "okl/passes/atomics.h"
#include "okl/passes/passes.h"
#include "okl/tree/build.h"

static okl_node *unconverted(okl_node *node) { return okl_is_implicit_cast(node) ? node->first_child : node; }

static bool is_addressable_scalar(const okl_node *target) {
  return target->type->kind == OKL_TYPE_SCALAR && !okl_is_bit_field(target);
}

/* The operand of `operation` besides `target`, or NULL if `target` is not one. */
static okl_node *other_operand(okl_node *operation, const okl_node *target, bool commutes) {
  okl_node *left = operation->first_child, *right = left->next;
  if (okl_has_side_effects(target)) return NULL;
  if (okl_same_expression(unconverted(left), target)) return right;
  return commutes && okl_same_expression(unconverted(right), target) ? left : NULL;
}

bool okl_match_atomic_update(const okl_node *atomic, okl_atomic_update *out) {
  if (atomic->first_child->kind != OKL_NODE_EXPRESSION) return false;
  okl_node *store = atomic->first_child->first_child, *target = store->first_child;
  if (!okl_is_store(store) || !is_addressable_scalar(target)) return false;
  if (store->kind == OKL_NODE_UPDATE) {
    *out = (okl_atomic_update){target, target->next, store->operation_type->scalar, store->op, NULL};
  } else {
    okl_node *value = unconverted(target->next);
    if (!okl_calls_min_or_max(value)) return false;
    *out = (okl_atomic_update){target, other_operand(value, target, true), value->type->scalar,
                               .extreme = value->builtin};
  }
  /* An update reads its operand first and on its own, which would be wrong for `x += x * y`. */
  return out->operand && !okl_holds_expression(out->operand, target);
}

/* Rewrites `x = x op v` as `x op= v`. */
static void make_update(okl_node *assignment) {
  okl_node *target = assignment->first_child, *value = unconverted(target->next);
  if (!is_addressable_scalar(target) || value->kind != OKL_NODE_BINARY || okl_is_comparison(value->op))
    return;
  bool commutes = value->op == OKL_ADD || value->op == OKL_MULTIPLY || value->op >= OKL_BIT_AND;
  okl_node *operand = other_operand(value, target, commutes);
  if (!operand) return;
  assignment->kind = OKL_NODE_UPDATE;
  assignment->op = value->op;
  assignment->operation_type = value->type;
  target->next = operand;
  operand->next = NULL;
}

static bool match_statement(okl_node *statement, okl_atomic_update *out) {
  if (statement->kind == OKL_NODE_ATOMIC) return okl_match_atomic_update(statement, out);
  return okl_match_atomic_update(&(okl_node){.first_child = statement}, out);
}

static bool commute(const okl_atomic_update *a, const okl_atomic_update *b) {
  if (a->extreme || b->extreme) return a->extreme && b->extreme && a->extreme->kind == b->extreme->kind;
  if (a->op <= OKL_SUBTRACT) return b->op <= OKL_SUBTRACT;
  return a->op == b->op && (a->op == OKL_MULTIPLY || a->op >= OKL_BIT_AND);
}

bool okl_is_list_of_updates(const okl_node *atomic) {
  const okl_node *block = atomic->first_child;
  okl_atomic_update first, update;
  if (!block->first_child || !match_statement(block->first_child, &first)) return false;
  okl_each_child (statement, block)
    if (!match_statement(statement, &update) || !commute(&first, &update)) return false;
  return true;
}

static bool normalize(okl_node *node, void *unit) {
  if (node->kind != OKL_NODE_ATOMIC) return !node->type;
  okl_node *statement = node->first_child;
  while ((statement->kind == OKL_NODE_BLOCK || statement->kind == OKL_NODE_ATOMIC) &&
         statement->first_child && !statement->first_child->next)
    statement = statement->first_child;
  if (statement->kind == OKL_NODE_EXPRESSION) {
    node->first_child = statement;
    if (statement->first_child->kind == OKL_NODE_ASSIGN) make_update(statement->first_child);
  }
  okl_atomic_update update;
  if (okl_match_atomic_update(node, &update)) return true;
  okl_make_critical(unit, node);
  if (okl_is_list_of_updates(node)) /* Each then rounds as an update does, whether or not it runs alone. */
    okl_each_child (part, node->first_child)
      okl_replace(part, okl_node_new(unit, OKL_NODE_ATOMIC, NULL, part->location, okl_detach(unit, part)));
  return true;
}

void okl_make_critical(okl_unit *unit, okl_node *atomic) {
  if (atomic->first_child->kind != OKL_NODE_BLOCK)
    atomic->first_child = okl_node_new(unit, OKL_NODE_BLOCK, NULL, atomic->location, atomic->first_child);
}

void okl_normalize_atomics(okl_unit *unit, okl_symbol *function) {
  okl_walk(function->definition, normalize, unit);
}
