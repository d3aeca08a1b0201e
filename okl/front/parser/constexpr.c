/* Runs a call of a `constexpr` function, or of a helper of ours, whose arguments are constant. It knows
 * scalars, built-in records and structured control flow; at anything else it gives up, and the call stays a
 * call. */
#include "okl/front/parser/functions.h"
#include "okl/front/parser/library.h"

enum { MOST_STEPS = 1 << 22 /* For all of a file. */, MOST_OPERANDS = 3, MOST_MEMBERS = 4 };

typedef enum outcome { GAVE_UP, WENT_ON, BROKE, CONTINUED, RETURNED } outcome;

/* A scalar, or the members of a built-in record. */
typedef struct datum {
  okl_value parts[MOST_MEMBERS];
} datum;

typedef struct frame {
  okl_parser *parser;
  okl_map variables; /* Each one's datum. */
  datum result;
  int depth;
  bool runs_helpers; /* Those of library.h, whose math may be inexact. */
} frame;

static bool evaluate(frame *self, const okl_node *node, datum *out);
static outcome run(frame *self, const okl_node *statement);

static bool is_known_type(const okl_type *type) {
  return type->kind == OKL_TYPE_SCALAR || okl_is_built_in_record(type);
}

static bool descend(frame *self) {
  okl_need_depth(self->parser->unit, ++self->depth + self->parser->nesting);
  if (self->parser->constexpr_steps == MOST_STEPS || self->depth > OKL_MAX_NESTING) return false;
  return ++self->parser->constexpr_steps;
}

static bool test(frame *self, const okl_node *condition, datum *out) {
  if (!evaluate(self, condition, out)) return false;
  *out->parts = okl_convert(*out->parts, condition->type->scalar, OKL_BOOL);
  return true;
}

static bool define(frame *self, frame *owner, const okl_symbol *variable, const okl_node *initial) {
  datum value;
  if (!initial || !is_known_type(variable->type) || !evaluate(self, initial, &value)) return false;
  *(datum *)okl_map_record(self->parser->arena, &owner->variables, variable, sizeof value) = value;
  return true;
}

static bool call(frame *self, const okl_node *node, datum *out) {
  const okl_node *operand = node->first_child;
  const okl_symbol *function = okl_callee_of(node);
  if (!function || !function->definition) return false;
  bool is_helper = self->runs_helpers && okl_helper_text(self->parser, node);
  if (!is_helper && !okl_is_constexpr(self->parser, function)) return false;
  frame callee = {.parser = self->parser, .depth = self->depth, .runs_helpers = true};
  okl_each (parameter, &function->parameters)
    if (!define(self, &callee, *parameter, operand = operand->next)) return false;
  int steps = self->parser->constexpr_steps;
  if (run(&callee, function->definition) != RETURNED) return false;
  if (is_helper) self->parser->constexpr_steps = steps; /* Each of these ends soon, and tables call many. */
  *out = callee.result;
  return true;
}

static bool store(frame *self, const okl_node *node, datum *out) {
  const okl_node *target = node->first_child;
  datum *variable = target->kind == OKL_NODE_VARIABLE ? okl_map_get(&self->variables, target->symbol) : NULL;
  if (!variable || !evaluate(self, target->next, out)) return false;
  datum old = *variable;
  if (node->kind == OKL_NODE_UPDATE) {
    okl_scalar scalar = node->operation_type->scalar;
    if (!okl_operate(node->op, scalar, okl_convert(*old.parts, target->type->scalar, scalar), *out->parts,
                     out->parts))
      return false;
    *out->parts = okl_convert(*out->parts, scalar, target->type->scalar);
  }
  *variable = *out;
  if (node->flags & OKL_POSTFIX) *out = old;
  return true;
}

/* Folds a copy of the node whose operands are their values. */
static bool operate(frame *self, const okl_node *node, datum *out) {
  if (node->kind == OKL_NODE_BUILTIN && !okl_is_pure_builtin(node->builtin)) return false;
  okl_node copy = *node, operands[MOST_OPERANDS], *operand = operands, **link = &copy.first_child;
  okl_each_child (child, node) {
    if (!evaluate(self, child, out)) return false;
    *operand = (okl_node){.kind = OKL_NODE_CONSTANT, .type = child->type, .value = *out->parts};
    *link = operand;
    link = &operand++->next;
  }
  return okl_fold_inexact(&copy, out->parts);
}

static bool gather(frame *self, const okl_node *initializer, datum *out) {
  *out = (datum){0};
  okl_value *member = out->parts;
  okl_each_child (part, initializer) {
    datum value;
    if (part->kind == OKL_NODE_GAP) member += part->value.i;
    else if (evaluate(self, part, &value)) *member++ = *value.parts;
    else return false;
  }
  return true;
}

/* File-scope or static data, or a constant. */
static bool read_data(frame *self, const okl_node *place, datum *out) {
  if (!place->type->record) return okl_fold_inexact(place, out->parts);
  const okl_node *initializer;
  *out = (datum){0};
  return okl_find_data(place, &initializer) && (!initializer || evaluate(self, initializer, out));
}

static bool evaluate_by_kind(frame *self, const okl_node *node, datum *out) {
  const okl_node *first = node->first_child;
  switch (node->kind) {
  case OKL_NODE_VARIABLE: {
    const datum *value = okl_map_get(&self->variables, node->symbol);
    if (value) *out = *value;
    return value || (node->type->record ? read_data(self, node, out) : okl_fold(node, out->parts));
  }
  case OKL_NODE_AND:
  case OKL_NODE_OR:
    return test(self, first, out) &&
           (out->parts->i == (node->kind == OKL_NODE_OR) || test(self, first->next, out));
  case OKL_NODE_CONDITIONAL:
    return test(self, first, out) && evaluate(self, okl_child(node, out->parts->i ? 1 : 2), out);
  case OKL_NODE_COMMA: return evaluate(self, first, out) && evaluate(self, first->next, out);
  case OKL_NODE_ASSIGN:
  case OKL_NODE_UPDATE: return store(self, node, out);
  case OKL_NODE_CALL: return call(self, node, out);
  case OKL_NODE_UNARY:
  case OKL_NODE_BINARY:
  case OKL_NODE_CAST:
  case OKL_NODE_BUILTIN: return operate(self, node, out);
  case OKL_NODE_LITERAL: return evaluate(self, first, out);
  case OKL_NODE_INITIALIZER: return gather(self, node, out);
  case OKL_NODE_MEMBER:
    if (!okl_is_built_in_record(first->type)) return read_data(self, node, out);
    if (!evaluate(self, first, out)) return false;
    *out->parts = out->parts[node->member - first->type->record->members.items];
    return true;
  default: return read_data(self, node, out);
  }
}

static bool evaluate(frame *self, const okl_node *node, datum *out) {
  bool is_known = descend(self) && is_known_type(node->type) && evaluate_by_kind(self, node, out);
  --self->depth;
  return is_known;
}

static outcome run_loop(frame *self, const okl_node *loop) {
  const okl_node *condition = okl_child(loop, 1), *step = condition->next;
  if (loop->attributes && (loop->attributes->mark.kind || loop->attributes->tile_size)) return GAVE_UP;
  if (run(self, loop->first_child) == GAVE_UP) return GAVE_UP;
  for (;;) {
    datum value = {{{.i = 1}}};
    if (condition->kind != OKL_NODE_EMPTY && !test(self, condition, &value)) return GAVE_UP;
    outcome last = value.parts->i ? run(self, step->next) : BROKE;
    if (last == BROKE) return WENT_ON;
    if (last == GAVE_UP || last == RETURNED) return last;
    if (step->kind != OKL_NODE_EMPTY && !evaluate(self, step, &value)) return GAVE_UP;
  }
}

static outcome run_by_kind(frame *self, const okl_node *statement) {
  const okl_node *first = statement->first_child;
  datum value;
  outcome last = WENT_ON;
  switch (statement->kind) {
  case OKL_NODE_EMPTY: return WENT_ON;
  case OKL_NODE_EXPRESSION: return evaluate(self, first, &value) ? WENT_ON : GAVE_UP;
  case OKL_NODE_DECLARE: return define(self, self, statement->symbol, first) ? WENT_ON : GAVE_UP;
  case OKL_NODE_BLOCK:
    for (; first && last == WENT_ON; first = first->next) last = run(self, first);
    return last;
  case OKL_NODE_IF:
    return test(self, first, &value) ? run(self, okl_child(statement, value.parts->i ? 1 : 2)) : GAVE_UP;
  case OKL_NODE_FOR: return run_loop(self, statement);
  case OKL_NODE_BREAK: return BROKE;
  case OKL_NODE_CONTINUE: return CONTINUED;
  case OKL_NODE_RETURN: return first && evaluate(self, first, &self->result) ? RETURNED : GAVE_UP;
  default: return GAVE_UP;
  }
}

static outcome run(frame *self, const okl_node *statement) {
  outcome last = descend(self) ? run_by_kind(self, statement) : GAVE_UP;
  --self->depth;
  return last;
}

okl_node *okl_fold_call(okl_parser *parser, okl_node *node) {
  datum value;
  if (node->type->kind != OKL_TYPE_SCALAR || !call(&(frame){.parser = parser}, node, &value)) return node;
  return okl_make_constant(parser->unit, node->type, *value.parts, node->location);
}

okl_node *okl_evaluate_constant(okl_parser *parser, const okl_node *node) {
  okl_unit *unit = parser->unit;
  datum value;
  if (!okl_fold_inexact(node, value.parts) &&
      !evaluate(&(frame){.parser = parser, .runs_helpers = true}, node, &value))
    return NULL;
  if (!node->type->record) return okl_make_constant(unit, node->type, *value.parts, node->location);
  okl_children members =
      okl_begin_node(parser, OKL_NODE_INITIALIZER, okl_unqualified(unit, node->type), node->location);
  for (int i = 0; i < node->type->record->members.count; ++i)
    okl_append_child(&members,
                     okl_make_constant(unit, okl_member_type(node->type), value.parts[i], node->location));
  return members.parent;
}
