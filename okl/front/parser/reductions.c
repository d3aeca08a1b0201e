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
    if (okl_is_complex(state->type)) kind.op = OKL_ADD; /* An imaginary part starts at zero. */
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
static okl_node *read_step(reader *state, okl_node *update, const okl_token *sign) {
  okl_parser *parser = state->parser;
  okl_node *value = okl_detach(parser->unit, state->target->next);
  okl_walk(value, replace_target, state);
  if (update->kind == OKL_NODE_ASSIGN) return value;
  ++state->mentions;
  value = okl_check_binary(parser, sign ? (okl_operator)(sign->kind - OKL_TOKEN_ADD_ASSIGN) : update->op,
                           named(state, state->reduction->own), value, state->at);
  return okl_convert_to(parser, state->type, value, "in @reduce");
}

/* Whether the step is `+`, `-`, `*` or `/` between two vectors or complex numbers, where those are calls. */
static bool read_record_operator(const reader *state, const okl_node *step, okl_operator *out) {
  const okl_node *written = okl_is_built_in_record(state->type) ? merge_like(state, step) : NULL;
  for (*out = OKL_ADD; written && *out <= OKL_DIVIDE; ++*out)
    if (okl_same_expression(written->first_child, merge_by(state, (operation){*out, NULL})->first_child))
      return true;
  return false;
}

/* Whether the step is one of the operators that need no identity. */
static bool is_known(const reader *state, okl_node *step, const okl_token *sign, operation *out) {
  okl_operator op;
  if (state->type->kind == OKL_TYPE_SCALAR)
    return read_operation(unconverted(step), out) && is_chain(state, step, *out);
  if (sign && sign->kind != '=') return read_operator(sign->kind - OKL_TOKEN_ADD_ASSIGN, out);
  return read_record_operator(state, step, &op) && read_operator(op, out) &&
         (op != OKL_SUBTRACT || is_own(okl_child(step, 1), state));
}

/* These two return the merge, with the identity as its sibling; or NULL after an error. */
static okl_node *operator_parts(const reader *state, okl_node *step, operation kind) {
  okl_unit *unit = state->parser->unit;
  if (state->type->kind == OKL_TYPE_SCALAR && !survives_conversion(state, step, kind)) {
    okl_reject(state->parser, state->at,
               "@reduce cannot regroup this operation in '%s' for a target of type '%s'; %s",
               okl_type_name(unit, step->type), okl_type_name(unit, state->type),
               state->type->scalar == OKL_BOOL ? "use |= or &=" : "convert the value first");
    return NULL;
  }
  okl_node *merge = merge_by(state, kind);
  merge->next = identity_of(state, kind);
  return merge;
}

static okl_node *function_parts(const reader *state, const okl_node *step, const okl_token *sign,
                                const okl_token *identity) {
  okl_node *merge = sign && sign->kind == '=' && !read_record_operator(state, step, &(okl_operator){0})
                        ? merge_like(state, step)
                        : NULL;
  if (merge && identity) {
    merge->next = parse_identity(state, identity);
    return merge;
  }
  okl_reject(state->parser, state->at, "%s",
             merge ? "@reduce needs the identity of this function: write @reduce(IDENTITY)"
                   : "@reduce takes +=, -=, *=, &=, |=, ^=, or 't = f(t, v)', where f is min, max or a "
                     "function of two "
                     "values of one type");
  return NULL;
}

/* The target of an update, or NULL after an error. */
static okl_node *find_target(const reader *state, okl_node *update, const okl_token *sign) {
  bool is_call =
      update->kind == OKL_NODE_CALL && sign && update->location.position == sign->location.position;
  okl_node *target = is_call ? okl_child(update, 1) : okl_is_store(update) ? update->first_child : NULL;
  const char *problem = !target ? "belongs before one update, such as 'total[0] += x[i];'"
                        : okl_holds_pointer(target->type) ? "cannot combine pointers; use an index"
                        : okl_is_narrow(target->type)
                            ? "would round each partial result to 16 bits; reduce into a float"
                            : NULL;
  if (problem) okl_reject(state->parser, state->at, "@reduce %s", problem);
  return problem ? NULL : target;
}

okl_node *okl_check_reduction(okl_parser *parser, const okl_attributes *attributes, const okl_token *start,
                              okl_node *statement) {
  okl_unit *unit = parser->unit;
  okl_node *update = statement->first_child;
  const okl_token *sign = find_sign(parser, start);
  reader state = {parser, attributes->written[OKL_AT_REDUCE]->location,
                  .reduction = okl_arena_new(parser->arena, okl_reduction)};
  if (parser->stuck_at || okl_is_wrong(update) || !(state.target = find_target(&state, update, sign)))
    return statement;
  state.type = okl_unqualified(unit, state.target->type);
  state.reduction->own = new_placeholder(&state, "own");
  state.reduction->other = new_placeholder(&state, "other");
  okl_node *step = read_step(&state, update, sign);
  if (state.mentions > 1) okl_reject(parser, state.at, "the value that @reduce takes cannot read its target");
  if (state.mentions > 1 || okl_is_wrong(step)) return statement;

  operation kind;
  state.reduction->is_ordered = !is_known(&state, step, sign, &kind);
  okl_node *merge = state.reduction->is_ordered ? function_parts(&state, step, sign, attributes->identity)
                                                : operator_parts(&state, unconverted(step), kind);
  if (!merge) return statement;
  okl_node *reduce = okl_node_new(unit, OKL_NODE_REDUCE, NULL, state.at,
                                  okl_make_assignment(unit, state.target, step), merge, merge->next);
  reduce->reduction = state.reduction;
  return reduce;
}
