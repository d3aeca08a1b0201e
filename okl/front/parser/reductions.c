/* Checks a @reduce statement, and takes it apart into a target, a step, a merge and an identity. */
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"
#include "okl/front/parser/statements.h"

#include <math.h>
#include <string.h>

typedef struct reader {
  okl_parser *parser;
  okl_location at;
  okl_reduction *reduction;
  okl_node *target;
  const okl_type *type; /* Of partial results. */
  int mentions;         /* Of the target, in the step. */
} reader;

/* One of the operators that need no identity from the user. */
typedef struct operation {
  okl_operator op;            /* Never OKL_SUBTRACT, whose partials are added. */
  const okl_builtin *extreme; /* A min or max, which stands in for `op`; or NULL. */
} operation;

static bool is_conversion(const reader *state, const okl_node *node) {
  static const char *const helpers[] = {"widen", "narrow", "round_to_odd", "convert"};
  for (size_t i = 0; i < sizeof helpers / sizeof *helpers; ++i)
    if (okl_calls_helper(state->parser, node, helpers[i])) return true;
  return okl_is_implicit_cast(node);
}

static okl_node *unconverted(const reader *state, okl_node *node) {
  while (is_conversion(state, node)) node = okl_first_argument(node);
  return node;
}

static okl_node *converted(const reader *state, const okl_type *type, okl_node *node) {
  return okl_convert_to(state->parser, type, node, "in @reduce");
}

static okl_node *named(const reader *state, okl_symbol *symbol) {
  return okl_make_variable(state->parser->unit, symbol, state->at);
}

static okl_symbol *new_placeholder(const reader *state, const char *name) {
  okl_symbol *symbol = okl_symbol_new(state->parser->unit, name, state->type, state->at);
  symbol->storage = OKL_STORAGE_CONSTANT;
  return symbol;
}

static bool replace_target(okl_node *node, void *context) {
  reader *state = context;
  bool widens = okl_calls_helper(state->parser, node, "widen");
  if (!okl_same_expression(widens ? okl_first_argument(node) : node, state->target)) return true;
  okl_node *own = named(state, state->reduction->own);
  okl_replace(node, okl_is_narrow(node->type) ? converted(state, node->type, own) : own);
  ++state->mentions;
  return false;
}

/* Makes `t < v ? v : t` and its like, which is what a MAX macro leaves, a call of min or max. */
static void name_extreme(const reader *state, okl_node *node) {
  node = unconverted(state, node);
  okl_node *test = node->first_child;
  if (node->kind != OKL_NODE_CONDITIONAL || node->type->kind != OKL_TYPE_SCALAR ||
      test->kind != OKL_NODE_BINARY || !okl_holds_expression(node, state->target) ||
      okl_holds_kind(node, OKL_NODE_ASSIGN) || okl_holds_kind(node, OKL_NODE_UPDATE))
    return;
  bool is_less = test->op == OKL_LESS || test->op == OKL_LESS_EQUAL;
  if (!is_less && test->op != OKL_GREATER && test->op != OKL_GREATER_EQUAL) return;
  okl_node *left = test->first_child, *right = left->next, *taken = unconverted(state, test->next);
  bool takes_left = okl_same_expression(taken, unconverted(state, left));
  if (!okl_same_expression(taken, unconverted(state, takes_left ? left : right)) ||
      !okl_same_expression(unconverted(state, test->next->next),
                           unconverted(state, takes_left ? right : left)))
    return;
  name_extreme(state, left);
  name_extreme(state, right);
  okl_node *call =
      okl_make_builtin(state->parser->unit, okl_find_builtin(is_less == takes_left ? "min" : "max"),
                       left->type, node->location, left, right);
  okl_replace(node, okl_implicit_cast(state->parser, node->type, call));
}

static bool is_own(const okl_node *node, const reader *state) {
  return okl_is_variable(node, state->reduction->own);
}

/* ---- Operators ---- */

/* Whether `node` is `a * b + c`. */
static bool is_fused(const reader *state, const okl_node *node) {
  return okl_calls_builtin(node, OKL_BUILTIN_FMA) || okl_calls_helper(state->parser, node, "multiply_add");
}

/* On vectors and complex numbers these are calls. */
static bool applies(const reader *state, const okl_node *node, okl_operator op) {
  return node->kind == OKL_NODE_BINARY ? node->op == op
                                       : okl_calls_helper(state->parser, node, okl_operator_word(op));
}

static bool read_operation(const reader *state, const okl_node *node, operation *out) {
  static const okl_operator operators[] = {OKL_MULTIPLY, OKL_BIT_AND, OKL_BIT_OR, OKL_BIT_XOR};
  static const char *const extremes[] = {"min", "max", "fmin", "fmax"};
  *out = (operation){OKL_ADD, NULL};
  if (okl_calls_min_or_max(node)) out->extreme = node->builtin;
  for (size_t i = 0; i < sizeof extremes / sizeof *extremes; ++i)
    if (okl_calls_helper(state->parser, node, extremes[i])) out->extreme = okl_find_builtin(extremes[i]);
  for (size_t i = 0; i < sizeof operators / sizeof *operators; ++i)
    if (applies(state, node, operators[i])) out->op = operators[i];
  return out->extreme || applies(state, node, out->op) || applies(state, node, OKL_SUBTRACT) ||
         is_fused(state, node);
}

static bool are_alike(operation a, operation b) {
  return a.extreme && b.extreme ? a.extreme->kind == b.extreme->kind : a.extreme == b.extreme && a.op == b.op;
}

/* Whether `node` is the target, with further operands joined to it by `wanted` alone. */
static bool is_chain(const reader *state, okl_node *node, operation wanted) {
  operation found;
  node = unconverted(state, node);
  if (is_own(node, state)) return true;
  if (!read_operation(state, node, &found) || !are_alike(found, wanted)) return false;
  okl_node *left = okl_first_argument(node), *right = left->next;
  if (is_fused(state, node)) return is_chain(state, right->next, wanted);
  return is_chain(state, left, wanted) ||
         (!applies(state, node, OKL_SUBTRACT) && is_chain(state, right, wanted));
}

static bool is_truth_value(const reader *state, okl_node *node) {
  node = unconverted(state, node);
  return node->type->scalar == OKL_BOOL || node->kind == OKL_NODE_AND || node->kind == OKL_NODE_OR ||
         (node->kind == OKL_NODE_BINARY && okl_is_comparison(node->op)) ||
         (node->kind == OKL_NODE_UNARY && node->op == OKL_NOT);
}

/* Whether partial results may be converted to the target's type in any grouping. `step` is the operation. */
static bool survives_conversion(const reader *state, okl_node *step, operation kind) {
  okl_scalar target = state->type->scalar, computed = step->type->scalar;
  if (okl_is_real(target)) return true;
  if (step->type->kind != OKL_TYPE_SCALAR || okl_is_real(computed)) return false;
  if (kind.extreme) return !okl_is_signed(target) || okl_is_signed(computed);
  if (target != OKL_BOOL || kind.op == OKL_BIT_AND || kind.op == OKL_BIT_OR) return true;
  return kind.op == OKL_BIT_XOR && is_truth_value(state, step->first_child) &&
         is_truth_value(state, step->first_child->next);
}

/* -0 adds nothing even to -0, and a NaN gives way to every number in min and max. */
static okl_node *scalar_identity(const reader *state, okl_scalar scalar, operation kind) {
  int64_t integer = kind.op == OKL_MULTIPLY ? 1 : kind.op == OKL_BIT_AND ? -1 : 0;
  if (kind.extreme) {
    int64_t most = okl_is_signed(scalar) ? INT64_MAX >> (64 - 8 * okl_scalar_bytes(scalar)) : -1;
    integer = kind.extreme->kind == OKL_BUILTIN_MIN ? most : ~most;
  }
  if (okl_is_real(scalar) && (kind.extreme || kind.op == OKL_ADD))
    return okl_make_real(state->parser->unit, scalar, kind.extreme ? NAN : -0.0, state->at);
  return okl_make_integer(state->parser->unit, scalar, integer, state->at);
}

/* For a number, a vector or a complex number. */
static okl_node *identity_of(const reader *state, operation kind) {
  if (state->type->kind == OKL_TYPE_SCALAR) return scalar_identity(state, state->type->scalar, kind);
  okl_children parts = okl_begin_node(state->parser, OKL_NODE_INITIALIZER, state->type, state->at);
  okl_each (member, &state->type->record->members) {
    okl_append_child(&parts, scalar_identity(state, member->type->scalar, kind));
    if (okl_is_complex(state->type)) kind.op = OKL_ADD; /* An imaginary part starts at zero. */
  }
  return parts.parent;
}

static okl_node *merge_by(const reader *state, operation kind) {
  okl_parser *parser = state->parser;
  okl_node *own = named(state, state->reduction->own), *other = named(state, state->reduction->other), *merge;
  if (kind.extreme && okl_is_vector(state->type)) {
    merge = okl_call_on_members(parser, kind.extreme->kind == OKL_BUILTIN_MIN ? "min" : "max", false,
                                OKL_OPERANDS(own, other), state->at);
  } else if (kind.extreme) {
    own = okl_promote(parser, own);
    merge =
        okl_make_builtin(parser->unit, kind.extreme, own->type, state->at, own, okl_promote(parser, other));
  } else {
    merge = okl_check_binary(parser, kind.op, own, other, state->at);
  }
  return converted(state, state->type, merge);
}

/* ---- The user's function ---- */

/* `step` with `other` in the place of the value, or NULL if it is no function of two such values. */
static okl_node *merge_like(const reader *state, const okl_node *step) {
  okl_unit *unit = state->parser->unit;
  okl_node *merge = okl_clone(unit, step), *call = unconverted(state, merge);
  if (call->kind != OKL_NODE_CALL && call->kind != OKL_NODE_BUILTIN) return NULL;
  for (okl_operator op = OKL_ADD; op <= OKL_BIT_XOR; ++op)
    if (applies(state, call, op)) return NULL;
  okl_node *left = okl_first_argument(call);
  if (!left || !left->next || left->next->next || !okl_same_type(left->type, left->next->type)) return NULL;
  if (call->kind == OKL_NODE_CALL && call->first_child->type->kind != OKL_TYPE_FUNCTION) return NULL;
  okl_node *own = is_own(unconverted(state, left), state) ? left : left->next,
           *value = own == left ? left->next : left;
  if (!is_own(unconverted(state, own), state)) return NULL;
  okl_replace(value, okl_clone(unit, own));
  unconverted(state, value)->symbol = state->reduction->other;
  return merge;
}

static okl_node *parse_identity(const reader *state, const okl_token *start) {
  okl_parser *parser = state->parser;
  okl_bookmark bookmark = okl_revisit(parser, start);
  okl_node *identity = okl_parse_initializer(parser, &(const okl_type *){state->type});
  okl_expect(parser, ')');
  okl_resume(parser, bookmark);
  return identity;
}

/* ---- The statement ---- */

/* The first assignment among the tokens from `start` to the cursor, or NULL. */
static const okl_token *find_sign(const okl_parser *parser, const okl_token *start) {
  for (; start < parser->token; ++start)
    if (start->kind == '=' || start->kind >= OKL_TOKEN_ADD_ASSIGN) return start;
  return NULL;
}

/* The target's new value, before it is rounded to 16 bits. An operator on a record is a call, which takes the
 * target by reference if that cannot be named twice. */
static okl_node *read_step(reader *state, okl_node *update, const okl_token *sign) {
  okl_parser *parser = state->parser;
  okl_node *value = okl_detach(parser->unit, state->target->next);
  if (update->kind == OKL_NODE_ASSIGN) name_extreme(state, value);
  okl_walk(value, replace_target, state);
  if (update->kind != OKL_NODE_ASSIGN) {
    ++state->mentions;
    value = okl_check_binary(parser, sign ? (okl_operator)(sign->kind - OKL_TOKEN_ADD_ASSIGN) : update->op,
                             named(state, state->reduction->own), value, state->at);
  } else if (okl_is_narrow(value->type)) {
    value = okl_detach(parser->unit, unconverted(state, value));
  }
  return converted(state, state->type, value);
}

/* Whether the step is one of the operators that need no identity. */
static bool is_known(const reader *state, okl_node *step, operation *out) {
  return read_operation(state, unconverted(state, step), out) && is_chain(state, step, *out);
}

/* These two return the merge, with the identity as its sibling; or NULL after an error. */
static okl_node *operator_parts(const reader *state, okl_node *step, operation kind,
                                const okl_token *identity) {
  okl_unit *unit = state->parser->unit;
  if (state->type->kind == OKL_TYPE_SCALAR && !survives_conversion(state, step, kind)) {
    okl_reject(state->parser, state->at,
               "@reduce cannot regroup this operation in '%s' for a target of type '%s'; %s",
               okl_type_name(unit, step->type), okl_type_name(unit, state->type),
               state->type->scalar == OKL_BOOL ? "use |= or &=" : "convert the value first");
    return NULL;
  }
  if (identity) parse_identity(state, identity); /* It must make sense, though ours serves. */
  okl_node *merge = merge_by(state, kind);
  merge->next = identity_of(state, kind);
  return merge;
}

static okl_node *function_parts(const reader *state, const okl_node *step, const okl_token *identity) {
  okl_node *merge = merge_like(state, step);
  if (merge && identity) {
    merge->next = parse_identity(state, identity);
    return merge;
  }
  okl_reject(state->parser, state->at, "%s",
             merge ? "@reduce needs the identity of this function: write @reduce(IDENTITY)"
                   : "@reduce takes +=, -=, *=, &=, |=, ^=, or 't = f(t, v)', where f is min, max or a "
                     "function of two values of one type");
  return NULL;
}

/* `z++` of a complex number or a 16-bit float is a call. Any other update is returned as it is. */
static okl_node *without_postfix(okl_parser *parser, okl_node *update) {
  if (!okl_calls_helper(parser, update, "step")) return update;
  return okl_check_update(parser, strchr(okl_helper_text(parser, update), '+') ? OKL_ADD : OKL_SUBTRACT,
                          okl_first_argument(update),
                          okl_make_integer(parser->unit, OKL_I32, 1, update->location), update->location);
}

/* The target of an update, or NULL after an error. */
static okl_node *find_target(const reader *state, okl_node *update, const okl_token *sign) {
  bool is_call =
      update->kind == OKL_NODE_CALL && sign && update->location.position == sign->location.position;
  okl_node *target = is_call ? okl_child(update, 1) : okl_is_store(update) ? update->first_child : NULL;
  const char *problem = !target ? "belongs before one update, such as 'total[0] += x[i];'"
                        : okl_holds_pointer(target->type) ? "cannot combine pointers; use an index"
                                                          : NULL;
  if (problem) okl_reject(state->parser, state->at, "@reduce %s", problem);
  return problem ? NULL : target;
}

okl_node *okl_check_reduction(okl_parser *parser, const okl_attributes *attributes, const okl_token *start,
                              okl_node *statement) {
  okl_unit *unit = parser->unit;
  okl_node *update = without_postfix(parser, statement->first_child);
  const okl_token *sign = find_sign(parser, start);
  reader state = {parser, attributes->written[OKL_AT_REDUCE]->location,
                  .reduction = okl_arena_new(parser->arena, okl_reduction)};
  if (parser->stuck_at || okl_is_wrong(update) || !(state.target = find_target(&state, update, sign)))
    return statement;
  const okl_type *stored = okl_unqualified(unit, state.target->type);
  state.type = okl_is_narrow(stored) ? okl_scalar_type(OKL_F32) : stored;
  state.reduction->own = new_placeholder(&state, "own");
  state.reduction->other = new_placeholder(&state, "other");
  okl_node *step = read_step(&state, update, sign);
  if (state.mentions > 1) okl_reject(parser, state.at, "the value that @reduce takes cannot read its target");
  if (state.mentions > 1 || okl_is_wrong(step)) return statement;

  operation kind;
  state.reduction->is_ordered = !is_known(&state, step, &kind);
  okl_node *merge = state.reduction->is_ordered
                        ? function_parts(&state, step, attributes->identity)
                        : operator_parts(&state, unconverted(&state, step), kind, attributes->identity);
  if (!merge) return statement;
  okl_node *round_trip = NULL;
  if (okl_is_narrow(stored))
    round_trip = okl_widened(parser, converted(&state, stored, named(&state, state.reduction->own)));
  okl_node *reduce =
      okl_node_new(unit, OKL_NODE_REDUCE, NULL, state.at, okl_make_assignment(unit, state.target, step),
                   merge, merge->next, round_trip);
  reduce->reduction = state.reduction;
  return reduce;
}
