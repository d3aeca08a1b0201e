/* Checks the form of a @reduce statement, and takes it apart into a target, a step, a merge and an identity.
 */
#include "okl/front/parser/parser.h"

#include <math.h>

typedef struct reader {
  okl_parser *parser;
  okl_location at;
  okl_reduction *reduction;
  okl_node *target;
  const okl_type *type;
  int mentions; /* Of the target, in the step. */
} reader;

/* One of the operators that need no identity from the user. */
typedef struct operation {
  okl_operator op;            /* Never OKL_SUBTRACT, whose partials are added. */
  const okl_builtin *extreme; /* A min or max, which stands in for `op`; or NULL. */
} operation;

static okl_node *unconverted(okl_node *node) {
  while (node->kind == OKL_NODE_CAST && node->flags & OKL_IMPLICIT) node = node->first_child;
  return node;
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
  if (!okl_same_expression(node, state->target)) return true;
  okl_replace(node, named(state, state->reduction->own));
  ++state->mentions;
  return false;
}

static bool is_own(const okl_node *node, const void *state) {
  return okl_is_variable(node, ((const reader *)state)->reduction->own);
}

/* ---- Operators ---- */

static bool read_operator(okl_operator op, operation *out) {
  *out = (operation){op == OKL_SUBTRACT ? OKL_ADD : op, NULL};
  return op <= OKL_MULTIPLY || (op >= OKL_BIT_AND && op <= OKL_BIT_XOR);
}

static bool read_operation(const okl_node *node, operation *out) {
  if (node->kind == OKL_NODE_BINARY) return read_operator(node->op, out);
  if (!okl_calls_builtin(node, OKL_BUILTIN_MIN) && !okl_calls_builtin(node, OKL_BUILTIN_MAX)) return false;
  *out = (operation){.extreme = node->builtin};
  return true;
}

static bool are_alike(operation a, operation b) {
  return a.extreme && b.extreme ? a.extreme->kind == b.extreme->kind : a.extreme == b.extreme && a.op == b.op;
}

/* Whether `node` is the target, with further operands joined to it by `wanted` alone. */
static bool is_chain(const reader *state, okl_node *node, operation wanted) {
  operation found;
  node = unconverted(node);
  if (is_own(node, state)) return true;
  if (!read_operation(node, &found) || !are_alike(found, wanted)) return false;
  bool subtracts = node->kind == OKL_NODE_BINARY && node->op == OKL_SUBTRACT;
  return is_chain(state, node->first_child, wanted) ||
         (!subtracts && is_chain(state, node->first_child->next, wanted));
}

static bool is_truth_value(okl_node *node) {
  node = unconverted(node);
  return node->type->scalar == OKL_BOOL || node->kind == OKL_NODE_AND || node->kind == OKL_NODE_OR ||
         (node->kind == OKL_NODE_BINARY && okl_is_comparison(node->op)) ||
         (node->kind == OKL_NODE_UNARY && node->op == OKL_NOT);
}

/* Whether partial results may be converted to the target's type in any grouping. `step` is the operation. */
static bool survives_conversion(const reader *state, okl_node *step, operation kind) {
  okl_scalar target = state->type->scalar, computed = step->type->scalar;
  if (okl_is_real(target)) return true;
  if (okl_is_real(computed)) return false;
  if (kind.extreme) return !okl_is_signed(target) || okl_is_signed(computed);
  if (target != OKL_BOOL || kind.op == OKL_BIT_AND || kind.op == OKL_BIT_OR) return true;
  return kind.op == OKL_BIT_XOR && is_truth_value(step->first_child) &&
         is_truth_value(step->first_child->next);
}

/* -0 adds nothing even to -0, and a NaN gives way to every number in min and max. */
static okl_node *scalar_identity(const reader *state, okl_scalar scalar, operation kind) {
  int64_t integer = kind.op == OKL_MULTIPLY ? 1 : kind.op == OKL_BIT_AND ? -1 : 0;
  if (kind.extreme) {
    int64_t most = okl_is_signed(scalar) ? INT64_MAX >> (64 - 8 * okl_scalar_bytes(scalar)) : -1;
    integer = kind.extreme->kind == OKL_BUILTIN_MIN ? most : ~most;
  }
  okl_node *identity = okl_make_integer(state->parser->unit, scalar, integer, state->at);
  if (okl_is_real(scalar) && (kind.extreme || kind.op == OKL_ADD))
    identity->value = okl_convert((okl_value){.f64 = kind.extreme ? NAN : -0.0}, OKL_F64, scalar);
  return identity;
}

/* For a number, a vector or a complex number. */
static okl_node *identity_of(const reader *state, operation kind) {
  if (state->type->kind == OKL_TYPE_SCALAR) return scalar_identity(state, state->type->scalar, kind);
  okl_children parts = okl_begin_node(state->parser, OKL_NODE_INITIALIZER, state->type, state->at);
  okl_each (member, &state->type->record->members) {
    okl_append_child(&parts, scalar_identity(state, member->type->scalar, kind));
    if (!okl_is_vector(state->type)) kind.op = OKL_ADD; /* An imaginary part starts at zero. */
  }
  return parts.parent;
}

static okl_node *merge_by(const reader *state, operation kind) {
  okl_parser *parser = state->parser;
  okl_node *own = named(state, state->reduction->own), *other = named(state, state->reduction->other), *merge;
  if (kind.extreme) {
    own = okl_promote(parser, own);
    merge =
        okl_node_new(parser->unit, OKL_NODE_BUILTIN, own->type, state->at, own, okl_promote(parser, other));
    merge->builtin = kind.extreme;
  } else {
    merge = okl_check_binary(parser, kind.op, own, other, state->at);
  }
  return okl_convert_to(parser, state->type, merge, "in @reduce");
}

/* ---- The user's function ---- */

/* `step` with `other` in the place of the value, or NULL if it is no function of two such values. */
static okl_node *merge_like(const reader *state, const okl_node *step) {
  okl_unit *unit = state->parser->unit;
  okl_node *merge = okl_clone(unit, step), *call = unconverted(merge);
  if (call->kind != OKL_NODE_CALL && call->kind != OKL_NODE_BUILTIN) return NULL;
  okl_node *left = call->kind == OKL_NODE_CALL ? call->first_child->next : call->first_child;
  if (!left || !left->next || left->next->next || !okl_same_type(left->type, left->next->type)) return NULL;
  if (call->kind == OKL_NODE_CALL && call->first_child->type->kind != OKL_TYPE_FUNCTION) return NULL;
  okl_node *own = is_own(unconverted(left), state) ? left : left->next,
           *value = own == left ? left->next : left;
  if (!is_own(unconverted(own), state)) return NULL;
  okl_replace(value, okl_clone(unit, own));
  unconverted(value)->symbol = state->reduction->other;
  return merge;
}

static okl_node *parse_identity(const reader *state, const okl_token *start) {
  okl_parser *parser = state->parser;
  const okl_token *token = parser->token, *previous = parser->previous;
  parser->token = start;
  okl_node *identity = okl_parse_initializer(parser, &(const okl_type *){state->type});
  okl_expect(parser, ')');
  parser->stuck_at = NULL;
  parser->token = token;
  parser->previous = previous;
  return identity;
}

/* ---- The statement ---- */

/* The first assignment among the tokens from `start` to the cursor, or NULL. */
static const okl_token *find_sign(const okl_parser *parser, const okl_token *start) {
  for (; start < parser->token; ++start)
    if (start->kind == '=' || start->kind >= OKL_TOKEN_ADD_ASSIGN) return start;
  return NULL;
}

/* The target's new value. An operator on a record is a call, which takes the target by reference if that
 * cannot be named twice. */
static okl_node *read_step(reader *state, okl_node *update, okl_operator written) {
  okl_parser *parser = state->parser;
  okl_node *value = okl_detach(parser->unit, state->target->next);
  okl_walk(value, replace_target, state);
  if (update->kind == OKL_NODE_ASSIGN) return value;
  ++state->mentions;
  value = okl_check_binary(parser, update->kind == OKL_NODE_UPDATE ? update->op : written,
                           named(state, state->reduction->own), value, state->at);
  return okl_convert_to(parser, state->type, value, "in @reduce");
}

/* Adds the merge and the identity after `statement`. Returns false after an error. */
static bool complete(reader *state, okl_node *statement, const okl_token *sign, const okl_token *identity) {
  okl_parser *parser = state->parser;
  okl_node *step = statement->first_child->first_child->next, *last = unconverted(step);
  operation kind;
  bool is_scalar = state->type->kind == OKL_TYPE_SCALAR;
  bool is_known = is_scalar ? read_operation(last, &kind) && is_chain(state, last, kind)
                            : sign->kind != '=' && read_operator(sign->kind - OKL_TOKEN_ADD_ASSIGN, &kind);
  if (is_known && is_scalar && !survives_conversion(state, last, kind)) {
    okl_reject(parser, state->at,
               "@reduce cannot regroup this operation in '%s' for a target of type '%s'; %s",
               okl_type_name(parser->unit, last->type), okl_type_name(parser->unit, state->type),
               state->type->scalar == OKL_BOOL ? "use |= or &=" : "convert the value first");
    return false;
  }
  state->reduction->is_ordered = !is_known;
  okl_node *merge = statement->next = is_known ? merge_by(state, kind) : merge_like(state, step);
  if (!merge || (!is_known && sign->kind != '='))
    okl_reject(
        parser, state->at,
        "@reduce takes +=, -=, *=, &=, |=, ^=, or 't = f(t, v)', where f is min, max or a function of two "
        "values of one type");
  else if (!is_known && !identity)
    okl_reject(parser, state->at, "@reduce needs the identity of this function: write @reduce(IDENTITY)");
  else merge->next = is_known ? identity_of(state, kind) : parse_identity(state, identity);
  return merge && merge->next;
}

okl_node *okl_check_reduction(okl_parser *parser, const okl_attributes *attributes, const okl_token *start,
                              okl_node *statement) {
  okl_unit *unit = parser->unit;
  okl_node *update = statement->first_child;
  const okl_token *sign = find_sign(parser, start);
  reader state = {parser, attributes->written[OKL_AT_REDUCE]->location,
                  .reduction = okl_arena_new(parser->arena, okl_reduction)};
  if (parser->stuck_at || okl_is_wrong(update)) return statement;
  bool is_call = update->kind == OKL_NODE_CALL && sign && okl_child(update, 1) && okl_child(update, 2) &&
                 update->location.position == sign->location.position;
  if (!okl_is_store(update) && !is_call) {
    okl_reject(parser, state.at, "@reduce belongs before one update, such as 'total[0] += x[i];'");
    return statement;
  }
  state.target = okl_child(update, is_call);
  state.type = okl_unqualified(unit, state.target->type);
  if (okl_holds_pointer(state.type)) {
    okl_reject(parser, state.at, "@reduce cannot combine pointers; use an index");
    return statement;
  }
  if (okl_is_narrow(state.type)) {
    okl_reject(parser, state.at, "@reduce would round each step to 16 bits; reduce into a float");
    return statement;
  }
  state.reduction->own = new_placeholder(&state, "own");
  state.reduction->other = new_placeholder(&state, "other");
  okl_node *step = read_step(&state, update, sign ? sign->kind - OKL_TOKEN_ADD_ASSIGN : 0);
  if (state.mentions > 1) okl_reject(parser, state.at, "the value that @reduce takes cannot read its target");
  if (state.mentions > 1 || okl_is_wrong(step)) return statement;
  okl_node *assignment = okl_make_assignment(unit, state.target, step);
  if (!complete(&state, assignment, sign, attributes->identity)) return statement;
  okl_node *merge = assignment->next;
  okl_node *reduce = okl_node_new(unit, OKL_NODE_REDUCE, NULL, state.at, assignment, merge, merge->next);
  reduce->reduction = state.reduction;
  return reduce;
}
