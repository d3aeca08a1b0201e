/* The changes to statements that several passes and lowerings make. */
#include "okl/passes/rewrite.h"

static bool rename_variable(okl_node *node, void *context) {
  okl_symbol *symbol = node->kind == OKL_NODE_VARIABLE ? okl_map_get(context, node->symbol) : NULL;
  if (symbol) {
    node->symbol = symbol;
    node->type = symbol->type;
  }
  return true;
}

void okl_rename(okl_node *code, const okl_map *renamed) {
  if (renamed->count) okl_walk(code, rename_variable, (void *)renamed);
}

void okl_jump_to(okl_node *jump, const okl_node *label) {
  jump->kind = OKL_NODE_GOTO;
  jump->label = label->label;
  jump->first_child = NULL;
}

/* A new BLOCK with the statements of `block`. */
static okl_node *block_like(okl_unit *unit, const okl_node *block) {
  return okl_make_block(unit, (okl_sequence){.first = block->first_child}, block->location);
}

void okl_end_with_label(okl_unit *unit, okl_node *body, okl_node *label) {
  okl_node *scope = block_like(unit, body);
  scope->next = label;
  body->first_child = scope;
}

okl_node *okl_take_initializer(okl_unit *unit, okl_node *declaration) {
  okl_symbol *variable = declaration->symbol;
  okl_node *value = declaration->first_child;
  okl_location at = declaration->location;
  if (!value) return NULL;
  declaration->first_child = NULL;
  variable->type = okl_unqualified(unit, variable->type);
  variable->known_value = NULL;
  okl_node *target = okl_make_variable(unit, variable, at);
  if (variable->type->kind != OKL_TYPE_ARRAY) return okl_make_assignment(unit, target, value);
  okl_symbol *initial =
      okl_symbol_like(unit, variable, "_initial", okl_qualified(unit, variable->type, OKL_CONST));
  return okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, okl_make_declaration(unit, initial, value),
                      okl_make_copy(unit, target, okl_make_variable(unit, initial, at)));
}

okl_node *okl_find_sole_loop(okl_unit *unit, okl_node *body, okl_node_kind kind, okl_map *declared) {
  okl_node *last = NULL;
  okl_each_child (statement, body) {
    if (statement->kind == OKL_NODE_EMPTY) continue;
    if (last) return NULL;
    if (statement->kind != OKL_NODE_DECLARE) last = statement;
    else if (okl_has_side_effects(statement)) return NULL;
    else okl_map_put(&unit->arena, declared, statement->symbol, statement);
  }
  if (!last || last->kind == kind) return last;
  if (last->kind == OKL_NODE_BLOCK) return okl_find_sole_loop(unit, last, kind, declared);
  bool is_guard = last->kind == OKL_NODE_IF && okl_child(last, 2)->kind == OKL_NODE_EMPTY &&
                  !okl_has_side_effects(last->first_child);
  return is_guard ? okl_find_sole_loop(unit, okl_child(last, 1), kind, declared) : NULL;
}

typedef struct splice {
  const okl_node *loop;
  bool done;
} splice;

/* Replaces the loop, and whatever empty statements follow it, with the statements of its body. */
static bool splice_body(okl_node *node, void *context) {
  splice *state = context;
  for (okl_node **link = &node->first_child; *link && !state->done; link = &(*link)->next) {
    if (*link != state->loop) continue;
    *link = okl_loop_body(state->loop)->first_child;
    state->done = true;
    break;
  }
  return !state->done;
}

void okl_lift_loop(okl_unit *unit, okl_node *body, okl_node *loop) {
  okl_node *rest = block_like(unit, body);
  okl_walk(rest, splice_body, &(splice){.loop = loop});
  okl_loop_body(loop)->first_child = rest->first_child;
  loop->next = NULL;
  body->first_child = loop;
}

void okl_replace_statement(okl_node *statement, okl_node *replacement) {
  replacement->comments = statement->comments;
  replacement->flags |= statement->flags & OKL_AFTER_BLANK_LINE;
  okl_replace(statement, replacement);
}

okl_node *okl_insert_before(okl_unit *unit, okl_node *place, okl_node *statement) {
  okl_node *moved = okl_detach(unit, place);
  moved->next = place->next;
  *place = *statement;
  place->next = moved;
  return moved;
}

okl_node *okl_compute_before(okl_unit *unit, okl_node *value, const char *name) {
  okl_symbol *variable = okl_symbol_new(unit, name, okl_unqualified(unit, value->type), value->location);
  okl_node *declaration = okl_make_declaration(unit, variable, okl_detach(unit, value));
  okl_replace(value, okl_make_variable(unit, variable, value->location));
  return declaration;
}

void okl_put_after(okl_unit *unit, okl_node *statement, okl_node *first) {
  okl_node *block = okl_make_block(unit, (okl_sequence){first, NULL}, statement->location);
  okl_node *last = okl_last_sibling(first);
  last->next = okl_detach(unit, statement);
  last->next->comments = NULL;
  okl_replace_statement(statement, block);
}

/* `{ holds = condition; if (!holds) break; }` */
static okl_node *leave_unless(okl_unit *unit, okl_node *condition) {
  okl_location at = condition->location;
  if (condition->kind == OKL_NODE_EMPTY) return NULL;
  okl_node *declaration = okl_compute_before(unit, condition, "holds");
  okl_node *leave =
      okl_make_if(unit, okl_make_unary(unit, OKL_NOT, condition), okl_make_simple(unit, OKL_NODE_BREAK, at));
  return okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, declaration, leave);
}

void okl_open_loop(okl_unit *unit, okl_node *loop) {
  okl_location at = loop->location;
  okl_node *body = okl_detach(unit, okl_loop_body(loop)), *start = NULL, *again;
  okl_node *test = leave_unless(unit, okl_detach(unit, okl_child(loop, 1)));
  if (loop->kind == OKL_NODE_DO) {
    again = test;
    test = NULL;
  } else {
    start = okl_detach(unit, loop->first_child);
    again = okl_detach(unit, okl_child(loop, 2));
    if (again->kind != OKL_NODE_EMPTY) again = okl_make_statement(unit, again);
  }
  okl_node *flag = okl_declare_zero(unit, "is_again", okl_scalar_type(OKL_I32), at);
  again = okl_make_if(unit, okl_make_variable(unit, flag->symbol, at), again);
  okl_replace_statement(loop, okl_node_new(unit, OKL_NODE_FOR, NULL, at, flag,
                                           okl_make_simple(unit, OKL_NODE_EMPTY, at),
                                           okl_make_setting(unit, flag->symbol, 1, at)->first_child,
                                           okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, again, test, body)));
  if (start) okl_put_after(unit, loop, start->kind == OKL_NODE_BLOCK ? start->first_child : start);
}
