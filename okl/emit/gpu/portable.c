/* Rewrites what is good C but not good C++, or not good OpenCL C. */
#include "okl/emit/gpu/regions.h"
#include "okl/emit/gpu/statements.h"

#include <string.h>

enum { LONGEST_GAP = 65536 };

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
  object = okl_make_dereference(unit, okl_node_new(unit, OKL_NODE_COMMA, address->type, at, store, address));
  if (is_array) {
    object = okl_node_new(unit, OKL_NODE_MEMBER, lvalue->type, at, object);
    object->member = storage->type->record->members.items;
  }
  okl_replace(lvalue, object);
}

/* ---- C++ ---- */

static const okl_type *without(okl_unit *unit, const okl_type *type, unsigned qualifiers) {
  return okl_qualified(unit, okl_unqualified(unit, type), okl_element_type(type)->qualifiers & ~qualifiers);
}

static okl_node *cast_to(okl_unit *unit, const okl_type *type, okl_node *operand) {
  return okl_node_new(unit, OKL_NODE_CAST, type, operand->location, operand);
}

/* A string cannot fill an array that has no room for its NUL. */
static void spell_out_string(okl_unit *unit, okl_node *string, const okl_type *array) {
  if (string->kind != OKL_NODE_STRING || array->kind != OKL_TYPE_ARRAY ||
      strnlen(string->string, (size_t)string->type->length) < (size_t)array->length)
    return;
  okl_sequence letters = {0};
  for (int64_t i = 0; i < array->length; ++i)
    okl_append(&letters, okl_make_integer(unit, array->base->scalar, string->string[i], string->location));
  okl_node *list = okl_node_new(unit, OKL_NODE_INITIALIZER, array, string->location, NULL);
  list->first_child = letters.first;
  okl_replace(string, list);
}

/* A volatile struct cannot be copied. */
static void drop_volatile(okl_unit *unit, okl_node *node) {
  if (!node->type || node->type->kind != OKL_TYPE_RECORD || !(node->type->qualifiers & OKL_VOLATILE)) return;
  const okl_type *plain = okl_pointer_to(unit, without(unit, node->type, OKL_VOLATILE));
  okl_replace(
      node, okl_make_dereference(unit, cast_to(unit, plain, okl_make_address(unit, okl_detach(unit, node)))));
}

/* The printer must spell out each element that is skipped, and NVRTC takes minutes over a million. */
static void check_gap(const rewriter *state, const okl_node *gap, const okl_node *initializer) {
  if (gap->kind == OKL_NODE_GAP && gap->next && gap->value.i > LONGEST_GAP)
    okl_error(state->unit, initializer->location,
              "in %s, an initialiser cannot skip more than %d elements; assign the later ones instead",
              state->gpu->dialect->name, LONGEST_GAP);
}

static bool is_step_of_bool(const okl_node *node) {
  return node->kind == OKL_NODE_UPDATE && node->type->kind == OKL_TYPE_SCALAR &&
         node->type->scalar == OKL_BOOL;
}

static void rewrite_for_cplusplus(rewriter *state, okl_node *node) {
  okl_unit *unit = state->unit;
  okl_node *first = node->first_child;
  okl_node_kind kind = node->kind;
  if (kind == OKL_NODE_DECLARE && !first && node->symbol->storage != OKL_STORAGE_CONSTANT)
    node->symbol->type = without(unit, node->symbol->type, OKL_CONST);
  if (!first) return;
  if (kind == OKL_NODE_DECLARE) spell_out_string(unit, first, node->symbol->type);
  if (kind == OKL_NODE_INITIALIZER)
    okl_each_child (element, node) {
      check_gap(state, element, node);
      spell_out_string(unit, element, element->type);
    }
  if (kind == OKL_NODE_EXPRESSION && is_step_of_bool(first)) first->flags &= ~(unsigned)OKL_POSTFIX;
  if (is_step_of_bool(node)) node->flags &= ~(unsigned)OKL_PREFIX;
  if (kind != OKL_NODE_MEMBER && kind != OKL_NODE_ADDRESS)
    okl_each_child (operand, node) drop_volatile(unit, operand);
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
      if (is_generic_pointer(unit, operand->type))
        okl_replace(operand, cast_to(unit, okl_unqualified(unit, operand->type), okl_detach(unit, operand)));
}

/* ---- No jump may enter the scope of a variable past its initialiser. Statements are numbered in order. ----
 */

typedef struct sources {
  int first, last; /* Of the jumps that lead to a label, or into a statement; 0 if none does. */
} sources;

typedef struct jump_finder {
  okl_unit *unit;
  okl_map labels; /* Their sources. */
  int position, nearest_switch;
} jump_finder;

static void add_sources(sources *all, sources more) {
  if (more.first && (!all->first || more.first < all->first)) all->first = more.first;
  if (more.last > all->last) all->last = more.last;
}

static bool note_goto(okl_node *node, void *context) {
  jump_finder *finder = context;
  if (node->type) return false;
  int position = ++finder->position;
  if (node->kind == OKL_NODE_GOTO)
    add_sources(okl_map_record(&finder->unit->arena, &finder->labels, node->label, sizeof(sources)),
                (sources){position, position});
  return true;
}

static void split_declaration(okl_unit *unit, okl_node *declaration) {
  okl_node *assignment = okl_take_initializer(unit, declaration);
  assignment->next = declaration->next;
  declaration->next = assignment;
}

typedef struct numbered {
  okl_node *statement;
  int position;
  sources entering;
} numbered;

static sources split_bypassed(jump_finder *finder, okl_node *node) {
  if (node->type) return (sources){0};
  int position = ++finder->position, outer_switch = finder->nearest_switch;
  if (node->kind == OKL_NODE_CASE || node->kind == OKL_NODE_DEFAULT)
    return (sources){outer_switch, outer_switch};
  const sources *jumps = node->kind == OKL_NODE_LABEL ? okl_map_get(&finder->labels, node->label) : NULL;
  if (jumps) return *jumps;

  if (node->kind == OKL_NODE_SWITCH) finder->nearest_switch = position;
  OKL_LIST(numbered) children = {0};
  okl_each_child (child, node) {
    numbered next = {child, finder->position + 1, {0}};
    next.entering = split_bypassed(finder, child);
    if (child->kind == OKL_NODE_DECLARE || next.entering.first)
      okl_push(&finder->unit->arena, &children, next);
  }
  finder->nearest_switch = outer_switch;

  sources later = {0}, all = {0};
  for (int i = children.count - 1; i >= 0; --i) {
    okl_node *child = children.items[i].statement;
    add_sources(&all, children.items[i].entering);
    /* The printer closes the scope before a label that ends a block. */
    if (child->kind != OKL_NODE_LABEL || child->next) add_sources(&later, children.items[i].entering);
    if (node->kind == OKL_NODE_BLOCK && child->kind == OKL_NODE_DECLARE && child->first_child &&
        child->symbol->storage != OKL_STORAGE_CONSTANT && later.first &&
        (later.first < children.items[i].position || later.last > finder->position))
      split_declaration(finder->unit, child);
  }
  return all;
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
  if (node->kind == OKL_NODE_BUILTIN && node->builtin->kind == OKL_BUILTIN_PRINTF)
    rewrite_format(unit, first);
  if (node->kind == OKL_NODE_ADDRESS || node->kind == OKL_NODE_ASSIGN || node->kind == OKL_NODE_UPDATE ||
      okl_is_array_decay(node))
    give_storage(state, first);
  if (state->gpu->dialect->syntax.is_cplusplus) rewrite_for_cplusplus(state, node);
  else rewrite_for_opencl(unit, node);
}

static void rewrite_body(okl_gpu *gpu, okl_node *body) {
  rewriter state = {.gpu = gpu, .unit = gpu->unit};
  if (gpu->dialect->syntax.is_cplusplus) {
    jump_finder finder = {.unit = gpu->unit};
    okl_walk(body, note_goto, &finder);
    finder.position = 0;
    split_bypassed(&finder, body);
  }
  rewrite(&state, body);
  okl_prepend(body, state.temporaries);
}

void okl_make_portable(okl_gpu *gpu) {
  okl_each (helper, &gpu->helpers) rewrite_body(gpu, (*helper)->definition);
  okl_each (nest, &gpu->nests) rewrite_body(gpu, (*nest)->nest->block);
  for (int i = 0, count = gpu->constants.count; i < count; ++i) {
    const okl_symbol *constant = gpu->constants.items[i];
    if (!constant->definition) continue;
    rewrite(&(rewriter){.gpu = gpu, .unit = gpu->unit, .in_constant = true}, constant->definition);
    if (gpu->dialect->syntax.is_cplusplus) spell_out_string(gpu->unit, constant->definition, constant->type);
  }
}
