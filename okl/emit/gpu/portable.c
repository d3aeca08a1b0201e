/* Rewrites the expressions that a GPU's language lacks, or gives another meaning. */
#include "okl/emit/gpu/target.h"
#include "okl/passes/rewrite.h"

#include <string.h>

typedef struct rewriter {
  okl_gpu *gpu;
  okl_unit *unit;
  bool in_constant;
  okl_sequence temporaries; /* For the top of the function. */
} rewriter;

/* ---- Every dialect ---- */

/* A wide integer is `%ld` everywhere, and a real takes no length. */
static void rewrite_format(okl_unit *unit, okl_node *format) {
  while (format->kind == OKL_NODE_CAST) format = format->first_child;
  okl_text text = {.arena = &unit->arena};
  const char *at = format->string;
  for (const char *start; (start = strchr(at, '%'));) {
    const char *length = start + 1 + strspn(start + 1, "-+ #0123456789.*");
    const char *conversion = length + strspn(length, "ljzt");
    okl_text_add(&text, at, (size_t)(length - at));
    if (conversion > length && strchr("diouxX", *conversion)) okl_text_put(&text, "l");
    at = conversion + (*conversion != '\0');
    okl_text_add(&text, conversion, (size_t)(at - conversion));
  }
  okl_text_put(&text, at);
  format->string = okl_text_string(&text);
  format->type = okl_array_of(unit, format->type->base, text.length + 1);
}

/* In C++ a compound literal is no object, and in OpenCL it has no address space. So one that is used as an
 * object becomes `*(t = literal, &t)`. */
static void give_storage(rewriter *state, okl_node *lvalue) {
  okl_unit *unit = state->unit;
  okl_location at = lvalue->location;
  while (lvalue->kind == OKL_NODE_MEMBER) lvalue = lvalue->first_child;
  if (lvalue->kind != OKL_NODE_LITERAL && lvalue->kind != OKL_NODE_INITIALIZER) return;
  okl_node *value = lvalue->kind == OKL_NODE_LITERAL ? lvalue->first_child : okl_detach(unit, lvalue);
  okl_symbol *storage = okl_symbol_new(unit, "literal", okl_unqualified(unit, lvalue->type), at);
  if (state->in_constant) {
    unsigned space = okl_has_address_spaces(state->gpu->dialect) ? OKL_IN_CONSTANT : 0;
    *storage = (okl_symbol){storage->name, okl_qualified(unit, lvalue->type, space), OKL_STORAGE_CONSTANT, at,
                            .definition = value};
    okl_push(&unit->arena, &state->gpu->constants, storage);
    okl_replace(lvalue, okl_make_variable(unit, storage, at));
    return;
  }
  bool is_array = lvalue->type->kind == OKL_TYPE_ARRAY;
  if (is_array) {
    storage->type = okl_box_type(unit, "array", storage->type);
    value = okl_node_new(unit, OKL_NODE_INITIALIZER, storage->type, at, value);
  }
  okl_append(&state->temporaries, okl_make_declaration(unit, storage, NULL));
  okl_node *object = okl_make_variable(unit, storage, at);
  okl_node *store = okl_make_assignment(unit, okl_clone(unit, object), value)->first_child;
  okl_node *address = okl_make_address(unit, object);
  object = okl_make_dereference(unit, okl_make_comma(unit, store, address));
  if (is_array) {
    object = okl_node_new(unit, OKL_NODE_MEMBER, lvalue->type, at, object);
    object->member = storage->type->record->members.items;
  }
  okl_replace(lvalue, object);
}

/* ---- Updates ---- */

/* Replaces `part` with a temporary, and adds its assignment to *first, which may be NULL. */
static void evaluate_first(rewriter *state, okl_node *part, okl_node **first) {
  okl_unit *unit = state->unit;
  okl_symbol *kept = okl_symbol_new(unit, "part", okl_unqualified(unit, part->type), part->location);
  okl_append(&state->temporaries, okl_make_declaration(unit, kept, NULL));
  okl_node *store = okl_make_assignment(unit, okl_value_of_symbol(unit, kept), okl_detach(unit, part));
  *first = okl_make_comma(unit, *first, store->first_child);
  okl_replace(part, okl_value_of_symbol(unit, kept));
}

/* Makes a store's target fit to be named twice. Returns what must be evaluated first, or NULL. */
static okl_node *settle_target(rewriter *state, okl_node *target) {
  while (target->kind == OKL_NODE_MEMBER) target = target->first_child;
  if (!okl_has_side_effects(target)) return NULL;
  okl_node *first = NULL;
  okl_each_child (part, target) evaluate_first(state, part, &first); /* A pointer, and perhaps an index. */
  return first;
}

/* The BINARY that `node` is, or that it holds once `target op= value` is `target = target op value`. */
static okl_node *operation_of(rewriter *state, okl_node *node) {
  if (node->kind == OKL_NODE_BINARY) return node;
  okl_unit *unit = state->unit;
  okl_node *target = okl_detach(unit, node->first_child), *value = node->first_child->next;
  okl_node *first = settle_target(state, target);
  if (okl_has_side_effects(value)) evaluate_first(state, value, &first);
  okl_node *operation = okl_make_binary(
      unit, node->op, okl_make_cast(unit, node->operation_type, okl_clone(unit, target)), value);
  okl_node *store = okl_make_assignment(unit, target, okl_make_cast(unit, node->type, operation));
  okl_replace(node, okl_make_comma(unit, first, store->first_child));
  return operation;
}

static bool operates(const okl_node *node, okl_operator op) {
  return (node->kind == OKL_NODE_BINARY || node->kind == OKL_NODE_UPDATE) && node->op == op;
}

/* ---- Remainders ---- */

static const okl_supplied_builtin signed_remainder = {
    .builtin = {"okl_remainder", OKL_BUILTIN_VENDOR, ""},
    .definition = "\ntemplate <class A, class B> static constexpr auto okl_remainder(A a, B b) { return a - "
                  "a / b * b; }\n"};

static void replace_remainder(rewriter *state, okl_node *node) {
  if (!operates(node, OKL_REMAINDER) || !okl_is_signed(node->first_child->next->type->scalar)) return;
  okl_node *call = operation_of(state, node);
  call->kind = OKL_NODE_BUILTIN;
  call->builtin = &signed_remainder.builtin;
  call->flags = OKL_SUPPLIED;
}

/* ---- Negations. Intel's CPU runtime takes a negated real to be the same in all lanes, and so keeps one copy
 * of it across a barrier. Its optimiser moves negations across barriers, and makes them of x * -1, x / -1 and
 * -0.0 - x once it has worked out the constant. So it is shown neither a negation nor those operands. ---- */

static bool is_plainly_positive(const okl_node *node) {
  const okl_node *leaf = node;
  while (leaf->kind == OKL_NODE_CAST) leaf = leaf->first_child;
  okl_value value;
  if (leaf->first_child || !okl_is_real_type(node->type) || !okl_fold(node, &value)) return false;
  return node->type->scalar == OKL_F32 ? value.f32 > 0 : value.f64 > 0;
}

/* A run of operations is hidden once, since compilers limit the nesting of calls. */
static void hide(okl_unit *unit, okl_node *real) {
  const okl_node *start = real;
  while (start->kind == OKL_NODE_BINARY) start = start->first_child;
  if (start->kind == OKL_NODE_BUILTIN &&
      (start->builtin == &okl_hidden || start->builtin == &okl_hidden_negation))
    return;
  okl_replace(real, okl_make_builtin(unit, &okl_hidden, okl_unqualified(unit, real->type), real->location,
                                     okl_detach(unit, real)));
}

static void hide_negation(rewriter *state, okl_node *node) {
  okl_node *first = node->first_child;
  if (node->kind == OKL_NODE_UNARY && node->op == OKL_NEGATE && okl_is_real_type(node->type)) {
    node->kind = OKL_NODE_BUILTIN;
    node->builtin = &okl_hidden_negation;
  }
  bool hides_left = operates(node, OKL_MULTIPLY) || operates(node, OKL_SUBTRACT),
       hides_right = operates(node, OKL_MULTIPLY) || operates(node, OKL_DIVIDE);
  if (!(hides_left || hides_right) || !okl_is_real_type(first->next->type)) return;
  if (is_plainly_positive(first) || is_plainly_positive(first->next)) return;
  okl_node *left = operation_of(state, node)->first_child;
  if (hides_left) hide(state->unit, left);
  if (hides_right) hide(state->unit, left->next);
}

static void note_barrier(okl_gpu *gpu, okl_node *body) {
  gpu->hides_negations |= okl_holds_kind(body, OKL_NODE_BARRIER);
}

/* ---- OpenCL C ---- */

static bool is_generic_pointer(const okl_unit *unit, const okl_type *type) {
  return unit->request->generic_pointers && okl_is_pointer_type(type) &&
         !(okl_element_type(type->base)->qualifiers & OKL_SPACES);
}

static void rewrite_for_opencl(okl_unit *unit, okl_node *node) {
  okl_node *first = node->first_child;
  if (node->kind == OKL_NODE_CONDITIONAL && okl_is_real_type(first->type)) {
    okl_node *zero = okl_make_integer(unit, first->type->scalar, 0, first->location);
    okl_replace(first, okl_make_binary(unit, OKL_NOT_EQUAL, okl_detach(unit, first), zero));
  }
  /* Two pointers to different memories do not meet in the generic space by themselves. */
  if (node->kind == OKL_NODE_CONDITIONAL ||
      (node->kind == OKL_NODE_BINARY && okl_is_pointer_type(first->next->type)))
    okl_each_child (operand, node)
      if (is_generic_pointer(unit, operand->type)) okl_force_cast(unit, operand, operand->type);
}

/* ---- The step ---- */

static void rewrite(rewriter *state, okl_node *node) {
  okl_unit *unit = state->unit;
  if (node->kind == OKL_NODE_DECLARE && node->symbol->storage == OKL_STORAGE_CONSTANT) return;
  okl_each_child (child, node) rewrite(state, child);
  okl_node *first = node->first_child;
  /* In OpenCL a long long has 128 bits. */
  if (node->kind == OKL_NODE_CONSTANT && okl_size_of(node->type) == 8 && okl_is_integer_type(node->type))
    node->spelling = NULL;
  if (okl_calls_builtin(node, OKL_BUILTIN_PRINTF)) rewrite_format(unit, first);
  if (okl_takes_address(node) || okl_is_store(node)) give_storage(state, first);
  if (state->gpu->dialect->lacks.negative_remainders) replace_remainder(state, node);
  if (state->gpu->hides_negations && !state->in_constant) hide_negation(state, node);
  if (!state->gpu->dialect->syntax.is_cplusplus) rewrite_for_opencl(unit, node);
}

static void rewrite_body(okl_gpu *gpu, okl_node *body) {
  rewriter state = {.gpu = gpu, .unit = gpu->unit};
  rewrite(&state, body);
  okl_prepend(body, state.temporaries);
}

void okl_make_portable(okl_gpu *gpu) {
  if (gpu->unit->request->hide_negations) okl_for_each_body(gpu, note_barrier);
  okl_for_each_body(gpu, rewrite_body);
  for (int i = 0, count = gpu->constants.count; i < count; ++i) {
    const okl_symbol *constant = gpu->constants.items[i];
    if (!constant->definition) continue;
    rewrite(&(rewriter){.gpu = gpu, .unit = gpu->unit, .in_constant = true}, constant->definition);
  }
}
