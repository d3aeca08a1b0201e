/* Gives host code the sizes of the @shared arrays that only a launch knows, and lays those arrays out. */
#include "okl/passes/extents.h"
#include "okl/passes/linear.h"
#include "okl/tree/statements.h"

enum { CACHE_LINE = 64 };

typedef struct sizing {
  okl_unit *unit;
  okl_nest *nest;
  okl_effects *effects; /* These two are made for the first such array. */
  okl_extents *extents;
} sizing;

static okl_node *real_number(okl_unit *unit, int64_t value, okl_location at) {
  return okl_make_integer(unit, OKL_F64, value, at);
}

/* A copy of an integer expression in doubles, whose signed sums and products cannot overflow. */
static okl_node *without_overflow(okl_unit *unit, okl_node *integer) {
  integer = okl_before_widening(integer);
  if (integer->kind != OKL_NODE_BINARY || integer->op > OKL_MULTIPLY ||
      !okl_is_signed(integer->type->scalar) || !okl_is_integer_type(integer->first_child->type))
    return okl_make_cast(unit, okl_scalar_type(OKL_F64), okl_clone(unit, integer));
  return okl_make_binary(unit, integer->op, without_overflow(unit, integer->first_child),
                         without_overflow(unit, integer->first_child->next));
}

/* The length of an array of several dimensions is a product of longs, and two negative ones must not pass. */
static okl_node *no_factor_is_negative(okl_unit *unit, okl_node *length) {
  if (length->kind == OKL_NODE_BINARY && length->op == OKL_MULTIPLY)
    return okl_make_and(unit, no_factor_is_negative(unit, length->first_child),
                        no_factor_is_negative(unit, length->first_child->next));
  return okl_make_binary(unit, OKL_GREATER_EQUAL, without_overflow(unit, length),
                         real_number(unit, 0, length->location));
}

static void require(sizing *state, const okl_symbol *array, okl_node *condition, const char *problem) {
  okl_arena *arena = &state->unit->arena;
  const char *subject = array->is_made_shared
                            ? "the storage of this collective"
                            : okl_format(arena, "the size of the @shared array '%s'", array->name->text);
  okl_push(arena, &state->nest->requirements,
           (okl_requirement){condition, array->location, okl_format(arena, "%s %s", subject, problem)});
}

static void add_array(sizing *state, okl_symbol *array, okl_node *length) {
  okl_unit *unit = state->unit;
  okl_nest *nest = state->nest;
  okl_location at = array->location;
  int64_t element = okl_size_of(array->type->base);
  int alignment = okl_is_cpu_mode(unit->request->mode) ? CACHE_LINE : OKL_WIDEST_LOAD;
  okl_node *bytes =
      okl_make_binary(unit, OKL_MULTIPLY, without_overflow(unit, length), real_number(unit, element, at));
  require(state, array, no_factor_is_negative(unit, length), "is negative");
  require(state, array, okl_make_binary(unit, OKL_LESS_EQUAL, bytes, real_number(unit, INT32_MAX, at)),
          "is 2 GiB or more");

  okl_symbol *start = okl_run_time_shared_size(nest);
  okl_node *end = okl_arithmetic(unit, length, OKL_MULTIPLY, okl_make_integer(unit, OKL_I64, element, at));
  end = okl_plus(unit, end, alignment - 1);
  end->flags |= OKL_PARENTHESIZED;
  end = okl_arithmetic(unit, end, OKL_BIT_AND, okl_make_integer(unit, OKL_I64, -alignment, at));
  if (start) end = okl_arithmetic(unit, okl_make_variable(unit, start, at), OKL_ADD, end);
  okl_symbol *variable = okl_symbol_like(unit, array, "_end", okl_qualified(unit, end->type, OKL_CONST));
  okl_push(&unit->arena, &nest->sized_arrays,
           (okl_sized_array){array, start, okl_make_declaration(unit, variable, end)});
}

static void size_array(sizing *state, okl_symbol *array, bool is_guarded) {
  okl_unit *unit = state->unit;
  if (!state->effects) {
    state->effects = okl_effects_of(unit, state->nest->root);
    state->extents = okl_extents_new(unit, state->effects, state->nest->root);
  }
  okl_node *length = okl_on_host(
      state->extents, okl_make_variable(unit, array->type->length_symbol, array->location), is_guarded);
  if (length) add_array(state, array, length);
  else
    okl_error(unit, array->location,
              "'%s' is @shared, so its size must be known before the launch: it may depend on arguments and "
              "host-side variables, but not on device memory, a loop's index or what the block changes",
              array->name->text);
}

static void find_arrays(sizing *state, okl_node *node, bool is_guarded) {
  if (node->kind == OKL_NODE_DECLARE && okl_is_sized_at_launch(node->symbol))
    size_array(state, node->symbol, is_guarded);
  if (node->type || node->kind == OKL_NODE_INNER) return;
  is_guarded |= node->kind != OKL_NODE_BLOCK || okl_ends_with_label(node);
  okl_each_child (child, node) find_arrays(state, child, is_guarded);
}

void okl_size_shared_arrays(okl_unit *unit, okl_nest *nest) {
  find_arrays(&(sizing){.unit = unit, .nest = nest}, nest->block, false);
}
