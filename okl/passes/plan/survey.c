/* Checks that the host can run a kernel's host code, and finds what each nest takes from it.
 *
 * Pointers that flow into one another share an origin, which records whether any came from device memory
 * or from host storage. A misuse is reported here if it is certain; the plan catches the rest as it runs. */
#include "okl/passes/plan/planner.h"

enum { FROM_DEVICE = 1, FROM_HOST = 2 };

typedef struct okl_origin {
  struct okl_origin *merged_into;
  unsigned sources;
} origin;

/* A pointer that host code goes through, or else that a nest takes as `captured`. */
typedef struct pointer_use {
  origin *origin;
  okl_location where;
  const okl_symbol *captured;
} pointer_use;

typedef struct survey {
  okl_planner *planner;
  okl_unit *unit;
  const okl_symbol *function;
  okl_nest *nest;
  int nest_count, depth;
  origin *in_memory; /* Of all pointers that are themselves in arrays, structs or addressed variables. */
  OKL_LIST(pointer_use) uses;
} survey;

static origin *visit(survey *s, const okl_node *node);

static origin *new_origin(survey *s, unsigned sources) {
  origin *made = okl_arena_new(&s->unit->arena, origin);
  made->sources = sources;
  return made;
}

static origin *representative(origin *o) {
  for (; o->merged_into; o = o->merged_into)
    if (o->merged_into->merged_into) o->merged_into = o->merged_into->merged_into;
  return o;
}

/* NULL is the origin of whatever is not a pointer, and of a null pointer. */
static origin *merge(origin *a, origin *b) {
  if (!a || !b) return a ? a : b;
  a = representative(a);
  b = representative(b);
  a->sources |= b->sources;
  if (a != b) b->merged_into = a;
  return a;
}

static okl_host_symbol *facts_of(survey *s, const okl_symbol *symbol) {
  okl_host_symbol *host = okl_host_symbol_of(s->planner, symbol);
  const okl_type *type = symbol->type->kind == OKL_TYPE_FUNCTION ? symbol->type->base : symbol->type;
  if (type->kind == OKL_TYPE_POINTER && !host->origin) host->origin = new_origin(s, 0);
  return host;
}

/* Returns the origin of the lvalue's address, which is NULL where host code names the storage itself. */
static origin *visit_place(survey *s, const okl_node *node) {
  const okl_node *base = node->first_child;
  switch (node->kind) {
  case OKL_NODE_VARIABLE:
    if (node->symbol->storage == OKL_STORAGE_FUNCTION)
      okl_error(s->unit, node->location,
                "host code cannot take a function's address; move this inside @outer");
    facts_of(s, node->symbol)->named = true;
    return NULL;
  case OKL_NODE_INDEX: visit(s, base->next); return visit(s, base);
  case OKL_NODE_DEREFERENCE: return visit(s, base);
  case OKL_NODE_MEMBER:
    if (node->member->is_bit_field) okl_error(s->unit, node->location, OKL_NO_HOST_BIT_FIELDS);
    return visit_place(s, base);
  case OKL_NODE_LITERAL: merge(s->in_memory, visit(s, base)); return NULL;
  default: visit(s, node); return NULL;
  }
}

static origin *visit_address(survey *s, const okl_node *lvalue) {
  origin *address = visit_place(s, lvalue);
  if (lvalue->kind == OKL_NODE_VARIABLE) {
    okl_host_symbol *host = facts_of(s, lvalue->symbol);
    host->addressed = true;
    merge(s->in_memory, host->origin);
  }
  return address ? address : new_origin(s, FROM_HOST);
}

/* A read or a write. Returns the origin of the value that the lvalue holds. */
static origin *visit_access(survey *s, const okl_node *lvalue) {
  origin *address = visit_place(s, lvalue);
  if (address) okl_push(&s->unit->arena, &s->uses, (pointer_use){address, lvalue->location, NULL});
  if (lvalue->kind == OKL_NODE_VARIABLE) return facts_of(s, lvalue->symbol)->origin;
  return lvalue->type->kind == OKL_TYPE_POINTER ? s->in_memory : NULL;
}

static origin *visit_assignment(survey *s, const okl_node *node) {
  const okl_node *target = node->first_child;
  const okl_symbol *variable = okl_variable_of(target);
  if (variable && (target->kind == OKL_NODE_VARIABLE || okl_holds_pointer(target->type)))
    facts_of(s, variable)->written = true;
  return merge(visit_access(s, target), visit(s, target->next));
}

static origin *visit_cast(survey *s, const okl_node *node) {
  const okl_node *operand = node->first_child;
  if (operand->type->kind == OKL_TYPE_ARRAY) return visit_address(s, operand);
  origin *from = visit(s, operand);
  if (operand->type->kind == OKL_TYPE_POINTER && okl_is_integer_type(node->type) &&
      node->type->scalar != OKL_BOOL)
    okl_error(s->unit, node->location,
              "host code cannot turn a pointer into an integer, as device memory need not have an address; "
              "move this inside @outer");
  return node->type->kind == OKL_TYPE_POINTER ? from : NULL;
}

static void visit_helper(survey *s, okl_symbol *function) {
  okl_host_symbol *host = facts_of(s, function);
  const okl_symbol *caller = s->function;
  host->named = host->being_surveyed = true;
  s->function = function;
  visit(s, function->definition);
  s->function = caller;
  host->being_surveyed = false;
  okl_push(&s->unit->arena, &s->planner->helpers, function);
}

/* Why the host cannot call `callee`, or NULL if it can. */
static const char *obstacle_to_call(survey *s, const okl_symbol *callee) {
  if (!callee) return "a function through a pointer";
  if (!callee->definition) return "a function that has no body";
  if (callee->is_kernel) return "a kernel";
  if (facts_of(s, callee)->being_surveyed) return "a function recursively";
  return s->depth > OKL_MAX_HEIGHT ? "helpers nested this deeply" : NULL;
}

static origin *visit_call(survey *s, const okl_node *node) {
  okl_symbol *function = okl_callee_of(node);
  const char *obstacle = obstacle_to_call(s, function);
  if (obstacle) {
    okl_error(s->unit, node->location, "host code cannot call %s; pass the result as an argument", obstacle);
    return NULL;
  }
  int position = 0;
  for (const okl_node *argument = okl_first_argument(node); argument; argument = argument->next, ++position) {
    origin *passed = visit(s, argument);
    if (position < function->parameters.count)
      merge(facts_of(s, function->parameters.items[position])->origin, passed);
  }
  if (!facts_of(s, function)->named) visit_helper(s, function);
  return facts_of(s, function)->origin;
}

static void check_builtin(survey *s, const okl_node *node) {
  okl_builtin_kind kind = node->builtin->kind;
  if (kind == OKL_BUILTIN_MATH_OUT || kind == OKL_BUILTIN_ATOMIC || kind == OKL_BUILTIN_VENDOR)
    okl_error(s->unit, node->location, "host code cannot call '%s'; move this inside @outer",
              node->builtin->name);
}

static void visit_declaration(survey *s, const okl_node *node) {
  const okl_symbol *symbol = node->symbol;
  if (symbol->type->kind == OKL_TYPE_ARRAY && symbol->type->length == OKL_RUN_TIME_LENGTH)
    okl_error(s->unit, node->location,
              "an array in host code needs a constant size; give '%s' one, or declare it inside @outer",
              symbol->name->text);
  origin *held = facts_of(s, symbol)->origin;
  if (node->first_child) merge(held, visit(s, node->first_child));
}

static void capture(survey *s, okl_symbol *symbol, okl_location where) {
  okl_host_symbol *host = okl_map_get(&s->planner->symbols, symbol);
  if (!host || !okl_is_local_or_parameter(symbol) || host->last_captor == s->nest) return;
  host->last_captor = s->nest;
  okl_push(&s->unit->arena, &s->nest->captures, symbol);
  if (s->nest->captures.count == OKL_MAX_PARAMETERS + 1)
    okl_error(s->unit, where,
              "an @outer loop can use at most %d variables from outside it; put some in an array",
              OKL_MAX_PARAMETERS);
  if (host->origin) okl_push(&s->unit->arena, &s->uses, (pointer_use){host->origin, where, symbol});
  /* The plan's form of a pointer means nothing to a device, which gets an aggregate's bytes as they are. */
  bool as_passed = symbol->storage == OKL_STORAGE_PARAMETER && !host->written;
  if (okl_is_aggregate(symbol->type) && !as_passed && okl_holds_pointer(symbol->type))
    okl_error(s->unit, where,
              "'%s' holds pointers that host code assigns; give them in its initialiser, or declare it "
              "inside the @outer loop",
              symbol->name->text);
}

static bool find_captures(okl_node *node, void *context) {
  if (node->kind == OKL_NODE_VARIABLE) capture(context, node->symbol, node->location);
  if (node->kind == OKL_NODE_DECLARE && node->symbol->type->length_symbol)
    capture(context, node->symbol->type->length_symbol, node->location);
  return true;
}

static void visit_nest(survey *s) {
  okl_nest *nest = s->nest = s->planner->kernel->nests.items[s->nest_count++];
  for (int i = 0; i < nest->outer_count; ++i) visit(s, nest->outer[i]->first_child);
  for (int axis = 0; axis < OKL_AXES; ++axis)
    if (nest->lanes[axis]) visit(s, nest->lanes[axis]);
  okl_walk(nest->block, find_captures, s);
  okl_each (required, &nest->requirements) visit(s, required->condition);
  okl_each (sized, &nest->sized_arrays) {
    visit(s, sized->end);
    capture(s, sized->end->symbol, sized->array->location);
  }
}

/* A pointer that is computed from others has their origin. */
static origin *visit_children(survey *s, const okl_node *node) {
  bool is_pointer = node->type && node->type->kind == OKL_TYPE_POINTER;
  origin *result = NULL;
  okl_each_child (child, node) {
    origin *part = visit(s, child);
    bool is_discarded =
        child == node->first_child && (node->kind == OKL_NODE_COMMA || node->kind == OKL_NODE_CONDITIONAL);
    if (is_pointer && !is_discarded) result = merge(result, part);
    else if (node->kind == OKL_NODE_INITIALIZER) merge(s->in_memory, part);
    else if (node->kind == OKL_NODE_RETURN) merge(facts_of(s, s->function)->origin, part);
  }
  return result;
}

static origin *visit_node(survey *s, const okl_node *node) {
  switch (node->kind) {
  case OKL_NODE_VARIABLE:
  case OKL_NODE_INDEX:
  case OKL_NODE_DEREFERENCE:
  case OKL_NODE_MEMBER:
  case OKL_NODE_LITERAL: return visit_access(s, node);
  case OKL_NODE_ADDRESS: return visit_address(s, node->first_child);
  case OKL_NODE_ASSIGN:
  case OKL_NODE_UPDATE: return visit_assignment(s, node);
  case OKL_NODE_CAST: return visit_cast(s, node);
  case OKL_NODE_CALL: return visit_call(s, node);
  case OKL_NODE_BUILTIN: check_builtin(s, node); return visit_children(s, node);
  case OKL_NODE_DECLARE: visit_declaration(s, node); return NULL;
  case OKL_NODE_OUTER: visit_nest(s); return NULL;
  default: return visit_children(s, node);
  }
}

/* Returns the origin of an expression's value. */
static origin *visit(survey *s, const okl_node *node) {
  okl_need_depth(s->unit, ++s->depth);
  origin *result = visit_node(s, node);
  --s->depth;
  return result;
}

static void check_use(survey *s, const pointer_use *use) {
  unsigned sources = representative(use->origin)->sources;
  if (!use->captured && sources == FROM_DEVICE)
    okl_error(s->unit, use->where,
              "code outside @outer runs on the host, and cannot read or write device memory; pass the value "
              "as an argument, or move this inside an @outer loop");
  if (use->captured && sources == FROM_HOST)
    okl_error(s->unit, use->where,
              "'%s' points at the host's storage, which an @outer loop cannot reach; declare the pointer "
              "inside the loop",
              use->captured->name->text);
}

void okl_survey_host_code(okl_planner *p) {
  const okl_symbol *kernel = p->kernel->function;
  survey s = {.planner = p, .unit = p->unit, .function = kernel};
  s.in_memory = new_origin(&s, 0);
  int most = OKL_MAX_PARAMETERS - (p->kernel->workspace != NULL);
  if (kernel->parameters.count > most) {
    okl_error(p->unit, kernel->location, "a kernel%s can have at most %d parameters",
              p->kernel->workspace ? " with @reduce" : "", most);
    return;
  }
  if (p->kernel->workspace) facts_of(&s, p->kernel->workspace);
  okl_each (parameter, &kernel->parameters) {
    origin *held = facts_of(&s, *parameter)->origin;
    if (okl_holds_pointer((*parameter)->type)) merge(held ? held : s.in_memory, new_origin(&s, FROM_DEVICE));
  }
  visit(&s, kernel->definition);
  okl_each (use, &s.uses) check_use(&s, use);
}
