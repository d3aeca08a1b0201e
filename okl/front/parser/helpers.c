/* Turns a helper's text into a call, and updates the records whose operators are such helpers. */
#include "okl/front/lex.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/functions.h"
#include "okl/front/parser/library.h"

#include <string.h>

static const okl_token *tokens_of(okl_parser *parser, const char *text, okl_location where) {
  OKL_LIST(okl_token) tokens = {0};
  for (const char *limit = strchr(text, '\0'), *end; *(text += strspn(text, " ")); text = end) {
    okl_token token = {.kind = (uint8_t)okl_scan_token(text, limit, &end), .location = where};
    token.name = okl_intern(parser->unit, text, (size_t)(end - text));
    okl_push(parser->arena, &tokens, token);
  }
  okl_push(parser->arena, &tokens, (okl_token){.kind = OKL_TOKEN_END});
  return tokens.items;
}

static void bind_type(okl_parser *parser, const char *name, const okl_type *type) {
  okl_bind(parser, (okl_binding){.kind = OKL_BINDING_TYPEDEF,
                                 .name = okl_intern_string(parser->unit, name),
                                 .type = type});
}

/* What tells the helpers for one type from those for another: "double2", "unsigned_int". */
static const char *suffix_for(okl_parser *parser, const okl_type *type) {
  const char *name = type->kind == OKL_TYPE_SCALAR  ? okl_scalar_name(type->scalar)
                     : okl_is_built_in_record(type) ? type->record->name->text
                                                    : "objects";
  char *suffix = okl_arena_copy(parser->arena, name, strlen(name));
  for (char *space = suffix; (space = strchr(space, ' '));) *space = '_';
  return suffix;
}

typedef struct helper {
  const okl_type *type;
  okl_symbol *function;
} helper;

static okl_symbol *helper_for(okl_parser *parser, const char *text, const okl_type *type,
                              okl_location where) {
  const okl_name *key = okl_intern_string(parser->unit, text);
  OKL_LIST(helper) *known = okl_map_record(parser->arena, &parser->helpers, key, sizeof *known);
  okl_each (made, known)
    if (okl_same_type(made->type, type)) return made->function;
  okl_detour detour = okl_begin_detour(parser, &parser->global, tokens_of(parser, text, where));
  bind_type(parser, "T", type);
  bind_type(parser, "E", okl_member_type(type));
  okl_declarator declarator;
  okl_symbol *function = okl_parse_signature(parser, &declarator);
  function->name = okl_intern_string(
      parser->unit, okl_format(parser->arena, "%s_%s", function->name->text, suffix_for(parser, type)));
  okl_parse_function_body(parser, function, &declarator);
  okl_end_detour(parser, &detour);
  okl_push(parser->arena, known, (helper){type, function});
  okl_map_put(parser->arena, &parser->helper_texts, function, key->text);
  return function;
}

okl_node *okl_call_helper(okl_parser *parser, const char *text, const okl_type *type, okl_node_list arguments,
                          okl_location where) {
  if (parser->stuck_at) return okl_wrong_expression(parser, where);
  okl_each (argument, &arguments) (*argument)->next = NULL; /* It may come out of another node. */
  type = type->kind == OKL_TYPE_SCALAR ? okl_scalar_type(type->scalar) : okl_unqualified(parser->unit, type);
  return okl_check_call(parser, okl_make_variable(parser->unit, helper_for(parser, text, type, where), where),
                        arguments);
}

static bool is_constant(const okl_node *node) {
  if (node->kind != OKL_NODE_INITIALIZER) return okl_fold(node, &(okl_value){0});
  okl_each_child (part, node)
    if (!okl_fold(part, &(okl_value){0})) return false;
  return true;
}

okl_node *okl_call_exact_helper(okl_parser *parser, const char *text, const okl_type *type,
                                okl_node_list arguments, okl_location where) {
  bool are_constant = true;
  okl_each (argument, &arguments) are_constant = are_constant && is_constant(*argument);
  okl_node *call = okl_call_helper(parser, text, type, arguments, where);
  okl_node *constant = are_constant ? okl_evaluate_constant(parser, call) : NULL;
  return constant ? constant : call;
}

const char *okl_helper_text(const okl_parser *parser, const okl_node *node) {
  const okl_symbol *callee = okl_callee_of(node);
  return callee ? okl_map_get(&parser->helper_texts, callee) : NULL;
}

bool okl_calls_helper(const okl_parser *parser, const okl_node *node, const char *name) {
  const char *text = okl_helper_text(parser, node);
  if (!text) return false;
  size_t end = strcspn(text, "("), length = strlen(name);
  return end > length && text[end - length - 1] == ' ' && strncmp(text + end - length, name, length) == 0;
}

const char *okl_operator_word(okl_operator op) {
  static const char *const words[] = {"add",        "subtract",    "multiply", "divide", "modulo",
                                      "shift_left", "shift_right", "both",     "either", "differing"};
  return words[op];
}

/* ---- Updates ---- */

static const char *operand_type(const okl_type *type) {
  if (okl_is_vector(type)) return "T";
  return okl_number_name(type->record ? type->record->number : (okl_number)type->scalar);
}

const char *okl_update_text(okl_parser *parser, okl_operator op, const okl_type *operand) {
  return okl_format(parser->arena, "T update(T &a, %s b) { return a %s= b; }", operand_type(operand),
                    okl_operator_name(op));
}

static okl_node *assign_result(okl_parser *parser, okl_operator op, okl_node *target, okl_node *value,
                               okl_location where) {
  return okl_check_assign(parser, target,
                          okl_check_binary(parser, op, okl_clone(parser->unit, target), value, where), where);
}

okl_node *okl_update_record(okl_parser *parser, okl_operator op, okl_node *target, okl_node *value,
                            okl_location where) {
  if (!okl_has_side_effects(target)) return assign_result(parser, op, target, value, where);
  okl_node *trial =
      assign_result(parser, op, okl_clone(parser->unit, target), okl_clone(parser->unit, value), where);
  if (okl_is_wrong(trial)) return trial;
  return okl_call_helper(parser, okl_update_text(parser, op, value->type), target->type,
                         OKL_OPERANDS(target, value), where);
}

okl_node *okl_step_record(okl_parser *parser, okl_operator op, okl_node *target, okl_location where) {
  const char *text = okl_format(parser->arena, "T step(T &a) { const T old = a; a %s= 1; return old; }",
                                okl_operator_name(op));
  return okl_call_helper(parser, text, target->type, OKL_OPERANDS(target), where);
}
