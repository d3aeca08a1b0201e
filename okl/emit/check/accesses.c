/* Rewrites expressions for check mode. An access becomes `*(T *)okl_reach(base, site, offset, ...)`, with the
 * offset computed in integers, so that no compiler may assume it to be in bounds. A variable's address gets
 * its tag where it is taken, and a pointer loses it where its number could be seen. */
#include "okl/emit/check/instrumenter.h"
#include "okl/passes/linear.h"

#include <string.h>

static bool is_pointer(const okl_node *node) { return node->type->kind == OKL_TYPE_POINTER; }

static okl_node *as_number(okl_unit *unit, okl_node *node) {
  return okl_make_cast(unit, okl_scalar_type(OKL_U64), node);
}

static okl_node *constant(okl_unit *unit, int64_t value, okl_location at) {
  return okl_make_integer(unit, OKL_I64, value, at);
}

static okl_node *object_at(okl_unit *unit, const okl_type *type, okl_node *address) {
  return okl_make_dereference(unit, okl_make_cast(unit, okl_pointer_to(unit, type), address));
}

/* A rewritten copy of `node`, which has no sibling. */
static okl_node *instrumented(okl_instrumenter *state, const okl_node *node) {
  okl_node *copy = okl_detach(state->unit, node);
  okl_instrument_expression(state, copy);
  return copy;
}

/* ---- The path from a variable or a pointer to an lvalue ---- */

/* The array or record of which `lvalue` is a part, or NULL. */
static okl_node *whole_of(const okl_node *lvalue) {
  okl_node *first = lvalue->first_child;
  if (lvalue->kind == OKL_NODE_MEMBER) return first;
  if (lvalue->kind != OKL_NODE_INDEX && lvalue->kind != OKL_NODE_DEREFERENCE) return NULL;
  bool is_element = okl_is_array_decay(first) && okl_same_type(first->first_child->type->base, lvalue->type);
  return is_element ? first->first_child : NULL;
}

static okl_node *root_of(okl_node *lvalue) {
  while (whole_of(lvalue)) lvalue = whole_of(lvalue);
  return lvalue;
}

static bool follows_pointer(const okl_node *root) {
  return root->kind == OKL_NODE_INDEX || root->kind == OKL_NODE_DEREFERENCE;
}

static const char *name_in(const okl_node *node) {
  while (node && node->kind != OKL_NODE_VARIABLE) node = node->first_child;
  return node && node->symbol->name ? node->symbol->name->text : NULL;
}

bool okl_has_own_bounds(const okl_node *array) {
  if (array->type->length < 0 || array->kind == OKL_NODE_VARIABLE) return false;
  if (array->kind == OKL_NODE_MEMBER) return array->type->length > 1;
  for (; array && follows_pointer(array); array = whole_of(array)) {
    const okl_node *subscript = array->first_child->next;
    if (subscript && (okl_holds_kind(subscript, OKL_NODE_VARIABLE) || !okl_is_integer(subscript, 0)))
      return true;
  }
  return array && array->kind == OKL_NODE_MEMBER && okl_has_own_bounds(array);
}

static bool is_surely_within(const okl_node *subscript, const okl_type *array) {
  int64_t known;
  return okl_integer_value(subscript, &known) && known >= 0 && known < array->length;
}

static okl_node *subscript_of(okl_instrumenter *state, const okl_node *element) {
  okl_unit *unit = state->unit;
  const okl_node *array = whole_of(element), *written = element->first_child->next;
  if (!array || !okl_has_own_bounds(array) || is_surely_within(written, array->type))
    return instrumented(state, written);
  okl_check_site site = {
      .bytes = okl_size_of(element->type), .name = name_in(array), .length = array->type->length};
  okl_location at = written->location;
  return okl_call_support(state, "okl_subscript", okl_scalar_type(OKL_I64), at, okl_add_site(state, site, at),
                          instrumented(state, written), constant(unit, site.length, at));
}

/* The bytes from the root's variable or pointer to `lvalue`. */
static okl_node *offset_of(okl_instrumenter *state, const okl_node *lvalue) {
  okl_unit *unit = state->unit;
  okl_location at = lvalue->location;
  okl_node *own = okl_make_integer(unit, OKL_U64, 0, at);
  if (lvalue->kind == OKL_NODE_MEMBER) own->value.i = lvalue->member->offset;
  if (lvalue->kind == OKL_NODE_INDEX)
    own = okl_make_binary(unit, OKL_MULTIPLY, as_number(unit, subscript_of(state, lvalue)),
                          okl_make_integer(unit, OKL_U64, okl_size_of(lvalue->type), at));
  return whole_of(lvalue) ? okl_make_binary(unit, OKL_ADD, offset_of(state, whole_of(lvalue)), own) : own;
}

/* Whether an access to it could go wrong. A temporary's cannot be followed, since it has no address. */
static bool needs_check(okl_node *lvalue) {
  const okl_node *root = root_of(lvalue);
  if (lvalue->type->kind == OKL_TYPE_FUNCTION || lvalue->type->kind == OKL_TYPE_VOID) return false;
  if (root->kind != OKL_NODE_VARIABLE) return follows_pointer(root);
  if (okl_space_of(root->symbol) != OKL_CHECK_LOCAL) return true;
  for (; lvalue != root; lvalue = whole_of(lvalue))
    if (lvalue->kind == OKL_NODE_INDEX &&
        !is_surely_within(lvalue->first_child->next, whole_of(lvalue)->type))
      return true;
  return false;
}

/* ---- Variables ---- */

/* A lane works on a copy of a lone number. */
static okl_node *copy_of(okl_instrumenter *state, const okl_node *use) {
  okl_unit *unit = state->unit;
  okl_symbol *copy = okl_map_get(&state->copies, use->symbol);
  if (!copy) {
    copy = okl_symbol_like(unit, use->symbol, "_copy", okl_unqualified(unit, use->type));
    okl_map_put(&unit->arena, &state->copies, use->symbol, copy);
    okl_append(&state->copying, okl_make_declaration(unit, copy, okl_detach(unit, use)));
    okl_append(&state->returning, okl_make_assignment(unit, okl_detach(unit, use),
                                                      okl_make_variable(unit, copy, use->location)));
  }
  return okl_make_variable(unit, copy, use->location);
}

/* A call of the support function `stem` for the variable's space, with the arguments that describe it. */
static okl_node *call_on_variable(okl_instrumenter *state, const char *stem, const okl_type *type,
                                  const okl_node *use) {
  okl_unit *unit = state->unit;
  okl_location at = use->location;
  okl_check_space space = okl_space_of(use->symbol);
  okl_node *tag = okl_tag_for(state, use->symbol), *bytes = okl_bytes_of(unit, use->symbol);
  if (space == OKL_CHECK_LOCAL)
    return okl_call_support(state, okl_format(&unit->arena, "%s_local", stem), type, at, tag, bytes,
                            okl_make_address(unit, okl_detach(unit, use)));
  bool is_number = okl_is_lone_number(state, use->symbol);
  okl_node *lane =
      space == OKL_CHECK_SHARED ? constant(unit, 0, at) : okl_make_variable(unit, state->lane, at);
  return okl_call_support(state, okl_format(&unit->arena, "%s_%s", stem, is_number ? "number" : "held"), type,
                          at, tag, bytes,
                          okl_make_variable(unit, okl_map_get(&state->addresses, use->symbol), at), lane,
                          is_number ? okl_make_address(unit, copy_of(state, use)) : NULL);
}

/* Of a @reduce. It has an address for each lane, which are too many to tag. */
static bool is_accumulator(const okl_symbol *variable) {
  return variable->is_made_shared && variable->storage == OKL_STORAGE_EXCLUSIVE;
}

/* For an lvalue that is not read. */
static void instrument_place(okl_instrumenter *state, okl_node *lvalue) {
  if (lvalue->kind == OKL_NODE_MEMBER) {
    instrument_place(state, lvalue->first_child);
  } else if (lvalue->kind != OKL_NODE_VARIABLE) {
    okl_each_child (child, lvalue) okl_instrument_expression(state, child);
  } else if (lvalue->type->kind != OKL_TYPE_FUNCTION && !is_accumulator(lvalue->symbol)) {
    okl_note_escape(state, lvalue->symbol);
    okl_node *tagged = call_on_variable(state, "okl_point_at", okl_scalar_type(OKL_U64), lvalue);
    okl_replace(lvalue, object_at(state->unit, lvalue->type, tagged));
  }
}

/* ---- Accesses ---- */

/* `(T[1]){value}`, or a null pointer if there is no value. */
static okl_node *address_of_copy(okl_unit *unit, okl_node *value, okl_location at) {
  if (!value) return okl_make_integer(unit, OKL_I32, 0, at);
  const okl_type *box = okl_array_of(unit, okl_unqualified(unit, value->type), 1);
  return okl_node_new(unit, OKL_NODE_LITERAL, box, at,
                      okl_node_new(unit, OKL_NODE_INITIALIZER, box, at, value));
}

/* Returns the call that checks an access, stores `value` unless that is NULL, and gives the address. */
static okl_node *reach(okl_instrumenter *state, okl_node *lvalue, okl_check_site site, okl_node *value) {
  okl_unit *unit = state->unit;
  okl_location at = lvalue->location;
  const okl_type *address = okl_pointer_to(unit, okl_void_type());
  okl_node *root = root_of(lvalue);
  site.bytes = okl_size_of(lvalue->type);
  site.name = name_in(root);
  site.is_record = lvalue->type->kind == OKL_TYPE_RECORD || okl_is_bit_field(lvalue);
  site.holds_pointer = okl_holds_pointer(lvalue->type);
  /* What is const is seldom watched, so it is not worth the code. */
  bool is_seldom = follows_pointer(root) && lvalue->type->qualifiers & OKL_CONST;
  bool is_unusual =
      is_seldom || site.holds_pointer || (state->helper && okl_is_library_helper(state->helper));
  okl_node *how = constant(unit, site.how | (is_unusual ? OKL_UNUSUAL : 0), at);
  if (!follows_pointer(root)) okl_note_use(state, lvalue, how);
  okl_node *call = follows_pointer(root)
                       ? okl_call_support(state, "okl_reach", address, at,
                                          as_number(unit, instrumented(state, root->first_child)))
                       : call_on_variable(state, "okl_reach", address, root);
  okl_node *access = okl_node_new(unit, OKL_NODE_BUILTIN, address, at, okl_add_site(state, site, at),
                                  offset_of(state, lvalue), constant(unit, site.bytes, at), how,
                                  address_of_copy(unit, value, at));
  okl_last_sibling(call->first_child)->next = access->first_child;
  return call;
}

static void instrument_access(okl_instrumenter *state, okl_node *lvalue, okl_check_site site) {
  okl_unit *unit = state->unit;
  if (!needs_check(lvalue)) {
    if (root_of(lvalue)->kind != OKL_NODE_VARIABLE) instrument_place(state, lvalue);
    return;
  }
  okl_node *address = reach(state, lvalue, site, NULL);
  if (!okl_is_bit_field(lvalue)) {
    okl_replace(lvalue, object_at(unit, lvalue->type, address));
    return;
  }
  okl_node *record =
      okl_make_binary(unit, OKL_SUBTRACT, as_number(unit, address),
                      okl_make_integer(unit, OKL_U64, lvalue->member->offset, lvalue->location));
  lvalue->first_child = object_at(unit, lvalue->first_child->type, record);
}

/* The addend of `t = fma(a, b, t)`, which is what contraction makes of `t += a * b`; or NULL. */
static okl_node *own_addend(const okl_node *assignment) {
  okl_node *target = assignment->first_child, *value = target->next;
  if (!okl_calls_builtin(value, OKL_BUILTIN_FMA) || !follows_pointer(root_of(target))) return NULL;
  bool is_update = okl_same_expression(okl_child(value, 2), target) && !okl_has_side_effects(target) &&
                   !okl_has_side_effects(value);
  return is_update ? okl_child(value, 2) : NULL;
}

/* The value is computed before the target counts as written, and the checker sees it. */
static void instrument_assignment(okl_instrumenter *state, okl_node *node) {
  okl_node *target = node->first_child, *value = target->next;
  okl_node *addend = own_addend(node);
  okl_check_site site = {.how = OKL_WRITING | (addend ? OKL_READING : 0)};
  if (addend) { /* The store's stamp stands for both. */
    okl_instrument_expression(state, value->first_child);
    okl_instrument_expression(state, value->first_child->next);
    instrument_access(state, addend, (okl_check_site){.how = OKL_READING | OKL_UNRACED});
  } else {
    okl_instrument_expression(state, value);
  }
  if (okl_is_bit_field(target) || !needs_check(target)) instrument_access(state, target, site);
  else okl_replace(node, object_at(state->unit, node->type, reach(state, target, site, value)));
}

/* A faulty read gives zero, which must not stop the program. */
static void guard_divisor(okl_instrumenter *state, okl_node *operation) {
  okl_unit *unit = state->unit;
  okl_node *divisor = operation->first_child->next;
  int64_t known;
  if (!okl_is_division(operation->op) || !okl_is_integer_type(divisor->type) ||
      (okl_integer_value(divisor, &known) && known))
    return;
  if (operation->kind == OKL_NODE_UPDATE && !okl_is_integer_type(operation->operation_type)) return;
  okl_location at = operation->location;
  okl_node *call = okl_call_support(state, "okl_divisor", okl_scalar_type(OKL_I64), at,
                                    okl_add_site(state, (okl_check_site){0}, at), okl_detach(unit, divisor));
  okl_replace(divisor, okl_make_cast(unit, divisor->type, call));
}

static void instrument_update(okl_instrumenter *state, okl_node *update, bool is_atomic) {
  okl_instrument_expression(state, update->first_child->next);
  guard_divisor(state, update);
  instrument_access(state, update->first_child,
                    (okl_check_site){.how = OKL_READING | OKL_WRITING | (is_atomic ? OKL_ATOMIC : 0)});
}

void okl_instrument_atomic_update(okl_instrumenter *state, okl_node *update) {
  instrument_update(state, update, true);
}

/* ---- Pointers that leave our sight ---- */

static void untag(okl_instrumenter *state, okl_node *pointer) {
  okl_unit *unit = state->unit;
  if (!is_pointer(pointer) || okl_holds_kind(pointer, OKL_NODE_STRING)) return;
  okl_node *number = okl_call_support(state, "okl_plain", okl_scalar_type(OKL_U64), pointer->location,
                                      as_number(unit, okl_detach(unit, pointer)));
  okl_replace(pointer, okl_make_cast(unit, pointer->type, number));
}

/* What a built-in does to the object that its argument points at; 0 if we cannot tell. */
static int use_by(const okl_builtin *builtin, int position) {
  if (builtin->kind == OKL_BUILTIN_ATOMIC) return OKL_READING | OKL_WRITING | OKL_ATOMIC;
  if (!builtin->signature || strlen(builtin->signature) <= (size_t)position + 1) return 0;
  char letter = builtin->signature[position + 1];
  return letter == 'C' ? OKL_READING : strchr("RANI", letter) ? OKL_WRITING : 0;
}

static void instrument_builtin(okl_instrumenter *state, okl_node *call) {
  okl_unit *unit = state->unit;
  int position = 0;
  okl_each_child (argument, call) {
    okl_check_site site = {.how = use_by(call->builtin, position++)};
    if (!is_pointer(argument) || !site.how) {
      okl_instrument_expression(state, argument);
      untag(state, argument);
      continue;
    }
    okl_node *object = argument->kind == OKL_NODE_ADDRESS
                           ? argument->first_child
                           : okl_make_dereference(unit, okl_detach(unit, argument));
    instrument_access(state, object, site);
    okl_replace(argument, okl_make_address(unit, object));
  }
}

/* A report names the call in the block, or that of a library helper, which has no place of its own. */
static void note_call(okl_instrumenter *state, okl_node *call) {
  okl_unit *unit = state->unit;
  const okl_node *callee = call->first_child;
  bool is_library = callee->kind == OKL_NODE_VARIABLE && okl_is_library_helper(callee->symbol);
  if (state->helper && (!is_library || okl_is_library_helper(state->helper))) return;
  okl_location at = callee->location;
  okl_node *note = okl_call_support(state, "okl_note_call", okl_void_type(), at,
                                    okl_add_site(state, (okl_check_site){0}, at));
  for (int how = OKL_READING; is_library && how <= (OKL_READING | OKL_WRITING); ++how)
    okl_add_site(state, (okl_check_site){.how = how}, at);
  okl_replace(call, okl_node_new(unit, OKL_NODE_COMMA, call->type, at, note, okl_detach(unit, call)));
}

static void instrument_operation(okl_instrumenter *state, okl_node *node) {
  okl_node *first = node->first_child;
  okl_each_child (child, node) okl_instrument_expression(state, child);
  bool shows_addresses = (node->kind == OKL_NODE_CAST && okl_is_integer_type(node->type)) ||
                         (node->kind == OKL_NODE_BINARY && is_pointer(first->next));
  if (shows_addresses)
    okl_each_child (child, node) untag(state, child);
  else if (node->kind == OKL_NODE_BINARY) guard_divisor(state, node);
  else if (node->kind == OKL_NODE_CALL) note_call(state, node);
}

void okl_instrument_expression(okl_instrumenter *state, okl_node *node) {
  switch (node->kind) {
  case OKL_NODE_VARIABLE:
  case OKL_NODE_INDEX:
  case OKL_NODE_DEREFERENCE:
  case OKL_NODE_MEMBER:
    if (node->type->kind == OKL_TYPE_ARRAY) instrument_place(state, node);
    else instrument_access(state, node, (okl_check_site){.how = OKL_READING});
    break;
  case OKL_NODE_ADDRESS: instrument_place(state, node->first_child); break;
  case OKL_NODE_ASSIGN: instrument_assignment(state, node); break;
  case OKL_NODE_UPDATE: instrument_update(state, node, false); break;
  case OKL_NODE_BUILTIN: instrument_builtin(state, node); break;
  default: instrument_operation(state, node);
  }
}
