/* Rewrites what is good C but not good C++. */
#include "okl/emit/gpu/target.h"
#include "okl/passes/rewrite.h"

#include <string.h>

enum { LONGEST_GAP = 65536 };

/* ---- Expressions and declarations ---- */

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
  const okl_type *plain = okl_pointer_to(unit, okl_without_qualifiers(unit, node->type, OKL_VOLATILE));
  okl_node *address = okl_make_address(unit, okl_detach(unit, node));
  okl_force_cast(unit, address, plain);
  okl_replace(node, okl_make_dereference(unit, address));
}

/* The printer must spell out each element that is skipped, and NVRTC takes minutes over a million. */
static void check_gap(const okl_gpu *gpu, const okl_node *gap, const okl_node *initializer) {
  if (gap->kind == OKL_NODE_GAP && gap->next && gap->value.i > LONGEST_GAP)
    okl_error(gpu->unit, initializer->location,
              "in %s, an initialiser cannot skip more than %d elements; assign the later ones instead",
              gpu->dialect->name, LONGEST_GAP);
}

static bool is_step_of_bool(const okl_node *node) {
  return node->kind == OKL_NODE_UPDATE && node->type->kind == OKL_TYPE_SCALAR &&
         node->type->scalar == OKL_BOOL;
}

static void rewrite(const okl_gpu *gpu, okl_node *node) {
  okl_unit *unit = gpu->unit;
  okl_node *first = node->first_child;
  okl_node_kind kind = node->kind;
  if (kind == OKL_NODE_DECLARE && node->symbol->storage == OKL_STORAGE_CONSTANT) return;
  okl_each_child (child, node) rewrite(gpu, child);
  if (kind == OKL_NODE_DECLARE && !first)
    node->symbol->type = okl_without_qualifiers(unit, node->symbol->type, OKL_CONST);
  if (!first) return;
  if (kind == OKL_NODE_DECLARE) spell_out_string(unit, first, node->symbol->type);
  if (kind == OKL_NODE_INITIALIZER)
    okl_each_child (element, node) {
      check_gap(gpu, element, node);
      spell_out_string(unit, element, element->type);
    }
  if (kind == OKL_NODE_EXPRESSION && is_step_of_bool(first)) first->flags &= ~(unsigned)OKL_POSTFIX;
  if (is_step_of_bool(node)) node->flags &= ~(unsigned)OKL_PREFIX;
  if (kind != OKL_NODE_MEMBER && kind != OKL_NODE_ADDRESS)
    okl_each_child (operand, node) drop_volatile(unit, operand);
  /* Two structs in different memories have no common type. */
  if (kind == OKL_NODE_CONDITIONAL && node->type->kind == OKL_TYPE_RECORD &&
      okl_has_address_spaces(gpu->dialect))
    for (okl_node *branch = first->next; branch; branch = branch->next)
      okl_force_cast(unit, branch, node->type);
}

/* In C a function may run off its end if its value is not used. In C++ that is taken never to happen. */
static void end_with_return(okl_unit *unit, const okl_symbol *helper) {
  const okl_type *type = helper->type->base;
  okl_node *body = helper->definition, *last = body->first_child ? okl_last_sibling(body->first_child) : NULL;
  if (type->kind == OKL_TYPE_VOID || (last && last->kind == OKL_NODE_RETURN)) return;
  okl_node_kind kind = type->kind == OKL_TYPE_RECORD ? OKL_NODE_INITIALIZER : OKL_NODE_CONSTANT;
  okl_node *zero = okl_node_new(unit, kind, okl_unqualified(unit, type), helper->location, NULL);
  *(last ? &last->next : &body->first_child) =
      okl_node_new(unit, OKL_NODE_RETURN, NULL, helper->location, zero);
}

/* ---- No jump may enter a scope past an initialiser. Statements are numbered in order. ---- */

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

static void rewrite_body(okl_gpu *gpu, okl_node *body) {
  jump_finder finder = {.unit = gpu->unit};
  okl_walk(body, note_goto, &finder);
  finder.position = 0;
  split_bypassed(&finder, body);
  rewrite(gpu, body);
}

void okl_make_cplusplus(okl_gpu *gpu) {
  okl_each (helper, &gpu->helpers) end_with_return(gpu->unit, *helper);
  okl_for_each_body(gpu, rewrite_body);
  okl_each (constant, &gpu->constants) {
    if (!(*constant)->definition) continue;
    rewrite(gpu, (*constant)->definition);
    spell_out_string(gpu->unit, (*constant)->definition, (*constant)->type);
  }
}
