/* Small rewrites of statements that the loop passes share. */
#include "okl/passes/rewrite.h"

void okl_append(okl_sequence *sequence, okl_node *statement) {
  statement->next = NULL;
  *(sequence->last ? &sequence->last->next : &sequence->first) = statement;
  sequence->last = statement;
}

void okl_prepend(okl_node *block, okl_sequence statements) {
  if (!statements.first) return;
  statements.last->next = block->first_child;
  block->first_child = statements.first;
}

okl_node *okl_make_block(okl_unit *unit, okl_sequence statements, okl_location location) {
  okl_node *block = okl_node_new(unit, OKL_NODE_BLOCK, NULL, location, NULL);
  block->first_child = statements.first;
  return block;
}

okl_symbol *okl_symbol_like(okl_unit *unit, const okl_symbol *original, const char *suffix,
                            const okl_type *type) {
  const char *name = okl_format(&unit->arena, "%s%s", original->name->text, suffix);
  return okl_symbol_new(unit, name, type, original->location);
}

okl_node *okl_make_parallel_loop(okl_unit *unit, okl_node_kind kind, okl_loop loop, okl_node *count,
                                 okl_node *body) {
  okl_node *node = okl_node_new(unit, kind, NULL, body->location, count, body);
  node->loop = okl_arena_new(&unit->arena, okl_loop);
  *node->loop = loop;
  return node;
}

okl_node *okl_make_counting_loop(okl_unit *unit, okl_symbol *counter, okl_node *count, okl_node *body) {
  okl_location at = count->location;
  const okl_type *type = okl_unqualified(unit, counter->type);
  counter->type = type;
  okl_scalar promoted = okl_promoted(type->scalar);
  okl_node *start = okl_make_declaration(unit, counter, okl_make_integer(unit, type->scalar, 0, at));
  okl_node *condition = okl_make_binary(unit, OKL_LESS, okl_make_variable(unit, counter, at), count);
  okl_node *step = okl_node_new(unit, OKL_NODE_UPDATE, type, at, okl_make_variable(unit, counter, at),
                                okl_make_integer(unit, promoted, 1, at));
  step->op = OKL_ADD;
  step->flags = OKL_PREFIX;
  step->operation_type = okl_scalar_type(promoted);
  return okl_node_new(unit, OKL_NODE_FOR, NULL, at, start, condition, step, body);
}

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

okl_node *okl_make_label(okl_unit *unit, okl_location location) {
  okl_node *label = okl_node_new(unit, OKL_NODE_LABEL, NULL, location, NULL);
  okl_name *name = okl_arena_new(&unit->arena, okl_name);
  *name = *okl_intern_string(unit, "done");
  label->label = name;
  return label;
}

void okl_jump_to(okl_node *jump, const okl_node *label) {
  jump->kind = OKL_NODE_GOTO;
  jump->label = label->label;
  jump->first_child = NULL;
}

void okl_end_with_label(okl_unit *unit, okl_node *body, okl_node *label) {
  okl_node *scope = okl_node_new(unit, OKL_NODE_BLOCK, NULL, body->location, NULL);
  scope->first_child = body->first_child;
  scope->next = label;
  body->first_child = scope;
}

bool okl_ends_with_label(const okl_node *block) {
  const okl_node *last = NULL;
  okl_each_child (statement, block) last = statement;
  return last && last->kind == OKL_NODE_LABEL;
}

okl_node *okl_make_copy(okl_unit *unit, okl_node *target, okl_node *source) {
  const okl_type *type = target->type;
  if (type->kind != OKL_TYPE_ARRAY) return okl_make_assignment(unit, target, source);
  okl_location at = target->location;
  okl_node *count =
      type->length == OKL_RUN_TIME_LENGTH
          ? okl_make_variable(unit, type->length_symbol, at)
          : okl_make_integer(unit, type->length > INT32_MAX ? OKL_I64 : OKL_I32, type->length, at);
  okl_symbol *position = okl_symbol_new(unit, "entry", count->type, at);
  okl_node *copy = okl_make_copy(unit, okl_make_index(unit, target, okl_make_variable(unit, position, at)),
                                 okl_make_index(unit, source, okl_make_variable(unit, position, at)));
  return okl_make_counting_loop(unit, position, count, okl_node_new(unit, OKL_NODE_BLOCK, NULL, at, copy));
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
  okl_node *rest = okl_node_new(unit, OKL_NODE_BLOCK, NULL, body->location, NULL);
  rest->first_child = body->first_child;
  okl_walk(rest, splice_body, &(splice){.loop = loop});
  okl_loop_body(loop)->first_child = rest->first_child;
  loop->next = NULL;
  body->first_child = loop;
}

static bool is_among(const okl_node *node, const void *variables) {
  return node->kind == OKL_NODE_VARIABLE && okl_map_get(variables, node->symbol);
}

okl_node *okl_find_mention(okl_node *code, const okl_map *variables) {
  return okl_search(code, is_among, variables);
}

bool okl_holds_statement(const okl_node *code, okl_node_kind kind) {
  if (code->type || code->kind == kind) return !code->type;
  okl_each_child (child, code)
    if (okl_holds_statement(child, kind)) return true;
  return false;
}
