/* Chooses which multiplications fuse with an addition, so that no back end has to.
 *
 * Within one expression, `a*b + c`, `c + a*b`, `a*b - c`, `c - a*b`, `x += a*b` and `x -= a*b` of one real
 * type become fma, also through a minus on the product. Of two products the left one fuses. A constant
 * product never does, so it has the same value here as wherever it is folded. */
#include "okl/passes/atomics.h"
#include "okl/passes/passes.h"
#include "okl/tree/statements.h"

/* A sum of products nests one call in the next, and compilers limit nesting: after this many, the partial
 * sum goes through a variable. */
enum { DEEPEST_CHAIN = 32 };

typedef struct contraction {
  okl_unit *unit;
  const okl_builtin *fma;
  okl_node **before_statement; /* Where a declaration for the current statement goes. */
} contraction;

/* A run of additions and subtractions, each the left operand of the next. */
typedef struct chain {
  int depth;
  okl_symbol *partial_sum;
  okl_node *earlier; /* The assignments to partial_sum, joined by commas. */
} chain;

static bool contract(contraction *state, okl_node *node);

static bool is_real_sum(const okl_node *node) {
  return node->kind == OKL_NODE_BINARY && okl_is_real_type(node->type) &&
         (node->op == OKL_ADD || node->op == OKL_SUBTRACT);
}

static bool is_negation(const okl_node *node) {
  return node->kind == OKL_NODE_UNARY && node->op == OKL_NEGATE;
}

/* The product that `term` is, or NULL. Flips *negated for each minus on it. */
static okl_node *product_in(okl_node *term, bool *negated) {
  for (; is_negation(term); term = term->first_child) *negated = !*negated;
  return term->kind == OKL_NODE_BINARY && term->op == OKL_MULTIPLY ? term : NULL;
}

static bool is_product(okl_node *term) { return product_in(term, &(bool){false}) != NULL; }

static okl_node *argument(okl_unit *unit, okl_node *operand, bool negated) {
  operand->flags &= ~(unsigned)OKL_PARENTHESIZED;
  return negated ? okl_make_unary(unit, OKL_NEGATE, operand) : operand;
}

static okl_node *fuse(contraction *state, okl_node *term, bool negated, okl_node *addend, bool subtracted) {
  okl_unit *unit = state->unit;
  okl_node *product = product_in(term, &negated), *left = product->first_child, *right = left->next;
  return okl_make_builtin(unit, state->fma, product->type, product->location, argument(unit, left, negated),
                          argument(unit, right, false), argument(unit, addend, subtracted));
}

static void store_partial_sum(contraction *state, chain *run, okl_node *sum) {
  okl_unit *unit = state->unit;
  if (!run->partial_sum) {
    run->partial_sum = okl_symbol_new(unit, "partial_sum", okl_unqualified(unit, sum->type), sum->location);
    okl_node *declaration = okl_make_declaration(unit, run->partial_sum, NULL);
    declaration->next = *state->before_statement;
    *state->before_statement = declaration;
  }
  okl_node *target = okl_make_variable(unit, run->partial_sum, sum->location);
  run->earlier = okl_make_comma(unit, run->earlier,
                                okl_make_assignment(unit, target, okl_detach(unit, sum))->first_child);
  run->depth = 0;
  okl_replace(sum, okl_make_variable(unit, run->partial_sum, sum->location));
}

static bool contract_sum(contraction *state, okl_node *sum, chain *run) {
  okl_node *left = sum->first_child, *right = left->next;
  bool left_is_constant = is_real_sum(left) ? contract_sum(state, left, run) : contract(state, left);
  bool right_is_constant = contract(state, right), subtracts = sum->op == OKL_SUBTRACT;
  bool left_fuses = !left_is_constant && is_product(left);
  if (!left_fuses && (right_is_constant || !is_product(right))) return left_is_constant && right_is_constant;

  if (run->depth == DEEPEST_CHAIN) store_partial_sum(state, run, left);
  ++run->depth;
  okl_replace(sum, left_fuses ? fuse(state, left, false, right, subtracts)
                              : fuse(state, right, subtracts, left, false));
  return false;
}

static void contract_update(contraction *state, okl_node *update) {
  okl_node *target = update->first_child, *value = target->next;
  contract(state, target);
  if (contract(state, value) || (update->op != OKL_ADD && update->op != OKL_SUBTRACT)) return;
  if (!okl_is_real_type(target->type) || !okl_same_type(target->type, update->operation_type)) return;
  if (!is_product(value) || okl_has_side_effects(target)) return;
  update->kind = OKL_NODE_ASSIGN;
  target->next = fuse(state, value, update->op == OKL_SUBTRACT, okl_clone(state->unit, target), false);
}

static void contract_block(contraction *state, okl_node *block) {
  okl_node **enclosing = state->before_statement;
  for (okl_node **link = &block->first_child; *link;) {
    okl_node *statement = *link;
    state->before_statement = link;
    contract(state, statement);
    link = &statement->next;
  }
  state->before_statement = enclosing;
}

/* Returns whether `node` is a constant expression: asking okl_fold at each level would be quadratic. */
static bool contract(contraction *state, okl_node *node) {
  okl_atomic_update atomic;
  if (is_real_sum(node)) {
    chain run = {0};
    bool constant = contract_sum(state, node, &run);
    if (run.earlier)
      okl_replace(node, okl_make_comma(state->unit, run.earlier, okl_detach(state->unit, node)));
    return constant;
  }
  if (node->kind == OKL_NODE_BLOCK) {
    contract_block(state, node);
  } else if (node->kind == OKL_NODE_UPDATE) {
    contract_update(state, node);
  } else if (node->kind == OKL_NODE_ATOMIC && okl_match_atomic_update(node, &atomic)) {
    contract(state, atomic.operand);
  } else if (node->kind != OKL_NODE_DECLARE || node->symbol->storage != OKL_STORAGE_CONSTANT) {
    bool constant = true;
    okl_each_child (child, node) constant &= contract(state, child);
    switch (node->kind) {
    case OKL_NODE_CONSTANT: return true;
    case OKL_NODE_VARIABLE: return node->symbol->known_value != NULL;
    case OKL_NODE_BUILTIN: return constant && okl_is_exact_builtin(node->builtin);
    case OKL_NODE_UNARY:
    case OKL_NODE_BINARY:
    case OKL_NODE_AND:
    case OKL_NODE_OR:
    case OKL_NODE_CONDITIONAL:
    case OKL_NODE_CAST: return constant;
    default: break;
    }
  }
  return false;
}

void okl_contract(okl_unit *unit, okl_symbol *function) {
  contraction state = {.unit = unit, .fma = okl_find_builtin("fma")};
  contract_block(&state, function->definition);
}
