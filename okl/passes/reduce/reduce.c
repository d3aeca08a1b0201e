/* Lowers @reduce. Each lane adds to an accumulator of its own. At the end of a scope the lanes are folded,
 * and lane 0 merges their total into the target.
 *
 * For a target of the whole launch, a run of blocks does all that with a variable of its own, the carry, and
 * stores that as its partial. A second nest of one block then reduces the partials into the real target. */
#include "okl/passes/reduce/reduce.h"
#include "okl/passes/reduce/scope.h"

enum { MOST_LANES = 1 << 30 };

static okl_node *in_lanes(okl_unit *unit, int axis, okl_node *count, okl_sequence code) {
  okl_node *lanes = okl_make_lanes(unit, axis, count);
  okl_prepend(okl_loop_body(lanes), code);
  return lanes;
}

static okl_node *in_first_lane(okl_unit *unit, int axis, okl_sequence code, okl_location at) {
  return in_lanes(unit, axis, okl_make_integer(unit, OKL_I32, 1, at), code);
}

static okl_node *in_every_lane(okl_unit *unit, const okl_nest *nest, okl_sequence code) {
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    okl_node *count = okl_lanes_on(unit, nest, axis);
    if (!axis || !okl_is_integer(count, 1)) code.first = code.last = in_lanes(unit, axis, count, code);
  }
  return code.first;
}

/* A copy of a call of one argument, with that replaced. */
static okl_node *called_on(okl_unit *unit, const okl_node *call, okl_node *argument) {
  return okl_node_new(unit, OKL_NODE_CALL, call->type, call->location, okl_clone(unit, call->first_child),
                      argument);
}

/* `own = code;`, where the code is a step or the merge. */
static okl_node *make_update(okl_unit *unit, const okl_total *total, const okl_node *code,
                             const okl_node *own, const okl_node *other) {
  const okl_node *widening = okl_is_narrow(own->type) ? total->round_trip : NULL;
  okl_node *value = okl_applied(unit, total->reduction, code,
                                widening ? called_on(unit, widening, okl_clone(unit, own)) : own, other);
  return okl_make_assignment(unit, okl_clone(unit, own),
                             widening ? called_on(unit, okl_child(widening, 1), value) : value);
}

static okl_node *make_merge(okl_unit *unit, const okl_total *total, const okl_node *own,
                            const okl_node *other) {
  return make_update(unit, total, total->merge, own, other);
}

/* ---- A total that is still the identity leaves its target untouched. So a guard that keeps all lanes from a
 * @reduce protects the target too, which may lie past the end of its array. ---- */

static okl_node *compared(okl_unit *unit, const okl_node *left, okl_operator op, const okl_node *right) {
  const okl_type *type = okl_scalar_type(okl_promoted(left->type->scalar));
  return okl_make_binary(unit, op, okl_make_cast(unit, type, okl_clone(unit, left)),
                         okl_make_cast(unit, type, okl_clone(unit, right)));
}

static okl_node *sign_of(okl_unit *unit, const okl_node *real) {
  return okl_make_builtin(unit, okl_find_builtin("signbit"), okl_scalar_type(OKL_I32), real->location,
                          okl_clone(unit, real));
}

static okl_node *either(okl_unit *unit, okl_node *left, okl_node *right) {
  return okl_node_new(unit, OKL_NODE_OR, left->type, left->location, left, right);
}

/* Two NaNs are alike, and the two zeros are not. */
static okl_node *scalars_differ(okl_unit *unit, const okl_node *a, const okl_node *b) {
  okl_node *differ = compared(unit, a, OKL_NOT_EQUAL, b);
  if (!okl_is_real_type(a->type)) return differ;
  return okl_make_and(unit,
                      either(unit, differ, compared(unit, sign_of(unit, a), OKL_NOT_EQUAL, sign_of(unit, b))),
                      either(unit, compared(unit, a, OKL_EQUAL, a), compared(unit, b, OKL_EQUAL, b)));
}

/* Appends code that sets `flag` if two lvalues differ. */
static void compare(okl_unit *unit, okl_sequence *code, okl_symbol *flag, okl_node *a, okl_node *b) {
  okl_location at = a->location;
  if (a->type->kind == OKL_TYPE_SCALAR) {
    okl_append(code, okl_make_if(unit, scalars_differ(unit, a, b), okl_make_setting(unit, flag, 1, at)));
  } else if (a->type->kind == OKL_TYPE_RECORD) {
    okl_each (member, &a->type->record->members)
      if (member->name)
        compare(unit, code, flag, okl_make_member(unit, okl_clone(unit, a), member),
                okl_make_member(unit, okl_clone(unit, b), member));
  } else {
    okl_symbol *entry = okl_symbol_new(unit, "entry", okl_scalar_type(OKL_I64), at);
    okl_node *count = okl_make_integer(unit, OKL_I64, a->type->length, at);
    okl_sequence body = {0};
    compare(unit, &body, flag, okl_make_index(unit, a, okl_value_of_symbol(unit, entry)),
            okl_make_index(unit, b, okl_value_of_symbol(unit, entry)));
    okl_append(code, okl_make_counting_loop(unit, entry, count, okl_make_block(unit, body, at)));
  }
}

static okl_node *make_delivery(okl_unit *unit, const okl_gathering *gathering) {
  const okl_total *total = &gathering->total;
  okl_node *gathered = okl_value_of_symbol(unit, gathering->accumulator);
  okl_node *merge = make_merge(unit, total, total->target, gathered);
  if (total->target->kind == OKL_NODE_VARIABLE) return merge;
  okl_sequence code = {0};
  okl_symbol *none = okl_define_constant(unit, &code, "identity", okl_clone(unit, total->identity));
  okl_append(&code, okl_declare_zero(unit, "has_values", okl_scalar_type(OKL_I32), gathered->location));
  okl_symbol *flag = code.last->symbol;
  compare(unit, &code, flag, gathered, okl_value_of_symbol(unit, none));
  okl_append(&code, okl_make_if(unit, okl_value_of_symbol(unit, flag), merge));
  return okl_make_block(unit, code, gathered->location);
}

/* ---- Accumulators ---- */

static okl_symbol *accumulator_for(okl_reducer *state, const okl_total *total, okl_node *scope) {
  okl_each (known, &state->gatherings)
    if (known->scope == scope && okl_is_same_object(known->total.target, total->target))
      return known->accumulator;
  const okl_symbol *own = total->reduction->own;
  okl_symbol *accumulator = okl_symbol_new(state->unit, "gathered", own->type, own->location);
  accumulator->storage = OKL_STORAGE_EXCLUSIVE;
  okl_push(&state->unit->arena, &state->gatherings, (okl_gathering){*total, scope, accumulator});
  return accumulator;
}

static okl_node *make_fold(okl_unit *unit, const okl_gathering *gathering) {
  okl_symbol *own = gathering->accumulator, *other = okl_symbol_new(unit, "other", own->type, own->location);
  okl_reduction *reduction = okl_arena_new(&unit->arena, okl_reduction);
  *reduction = (okl_reduction){own, other, gathering->total.reduction->is_ordered};
  okl_node *fold = okl_node_new(
      unit, OKL_NODE_FOLD, NULL, own->location, okl_make_declaration(unit, other, NULL),
      make_merge(unit, &gathering->total, okl_value_of_symbol(unit, own), okl_value_of_symbol(unit, other)));
  fold->reduction = reduction;
  return fold;
}

/* Puts a scope between the start and the end of all its accumulators. Folds of one kind stand together, so
 * that a GPU can run them at once. */
static void surround_scope(const okl_reducer *state, okl_node *scope) {
  okl_unit *unit = state->unit;
  okl_sequence starts = {0}, deliveries = {0}, code = {0};
  okl_each (gathering, &state->gatherings) {
    if (gathering->scope != scope) continue;
    okl_append(&starts, okl_make_assignment(unit, okl_value_of_symbol(unit, gathering->accumulator),
                                            okl_clone(unit, gathering->total.identity)));
    okl_append(&deliveries, make_delivery(unit, gathering));
  }
  okl_append(&code, in_every_lane(unit, state->nest, starts));
  okl_append(&code, okl_detach(unit, scope));
  for (int is_ordered = 0; is_ordered < 2; ++is_ordered)
    okl_each (gathering, &state->gatherings)
      if (gathering->scope == scope && gathering->total.reduction->is_ordered == is_ordered)
        okl_append(&code, make_fold(unit, gathering));
  okl_append(&code, in_first_lane(unit, 0, deliveries, scope->location));
  okl_replace(scope, okl_make_block(unit, code, scope->location));
}

static void surround_scopes(const okl_reducer *state) {
  okl_sequence declarations = {0};
  okl_each (gathering, &state->gatherings) {
    okl_append(&declarations, okl_make_declaration(state->unit, gathering->accumulator, NULL));
    if (gathering->scope->kind != OKL_NODE_BLOCK)
      surround_scope(state, gathering->scope); /* Else it is done. */
  }
  okl_prepend(state->nest->block, declarations);
}

/* Between two @inner levels the value is computed where it stands, and the first lane below takes it. */
static okl_node *gather_between_levels(okl_unit *unit, const okl_site *site, const okl_total *total,
                                       const okl_node *own) {
  okl_sequence code = {0};
  okl_node *none = okl_value_of_symbol(
      unit, okl_define_constant(unit, &code, "identity", okl_clone(unit, total->identity)));
  okl_node *step = okl_applied(unit, total->reduction, okl_reduced_target(site->statement)->next, none, NULL);
  okl_node *value = okl_value_of_symbol(unit, okl_define_constant(unit, &code, "value", step));
  okl_node *merge = make_merge(unit, total, own, value);
  okl_append(&code,
             in_first_lane(unit, __builtin_ctz(~site->axes), (okl_sequence){merge, merge}, own->location));
  return okl_make_block(unit, code, own->location);
}

static void lower_site(okl_reducer *state, const okl_site *site, okl_node *run_loop) {
  okl_unit *unit = state->unit;
  okl_total total = site->total;
  okl_node *scope = site->scope, *own = okl_reduced_target(site->statement), *step = own->next;
  if (site->carry) {
    total.target = own = okl_value_of_symbol(unit, site->carry);
    scope = total.reduction->is_ordered ? site->lanes : run_loop;
  }
  if (site->lanes)
    own = okl_make_variable(unit, accumulator_for(state, &total, scope), site->statement->location);
  okl_replace_statement(site->statement, site->lanes && !site->is_innermost
                                             ? gather_between_levels(unit, site, &total, own)
                                             : make_update(unit, &total, step, own, NULL));
}

/* ---- The second nest ---- */

/* A lane's loop over its partials: a stretch of them if their order counts, and else one in each row. */
static okl_node *make_partials_loop(okl_unit *unit, const okl_runs *runs, const okl_loop *lanes,
                                    bool is_ordered, okl_symbol *run, okl_sequence body) {
  okl_node *start = okl_as_integer(unit, OKL_I64, okl_value_of_symbol(unit, lanes->counter)),
           *end = okl_value_of_symbol(unit, runs->count);
  if (is_ordered) {
    okl_node *length = okl_divide_up(unit, okl_clone(unit, end),
                                     okl_make_integer(unit, OKL_I64, lanes->most, end->location));
    start = okl_arithmetic(unit, start, OKL_MULTIPLY, okl_clone(unit, length));
    end = okl_lesser(unit, okl_arithmetic(unit, okl_clone(unit, start), OKL_ADD, length), end);
  }
  return okl_make_loop(unit, run, start, OKL_LESS, end,
                       okl_plus(unit, okl_value_of_symbol(unit, run), is_ordered ? 1 : lanes->most), body);
}

/* The INNER of the second nest, which has no body yet. */
static okl_node *make_second_lanes(okl_unit *unit, const okl_runs *runs) {
  okl_node *width = okl_lanes_on(unit, runs->second, 0);
  okl_node *count = okl_lesser(unit, okl_as_integer(unit, OKL_I64, okl_clone(unit, width)),
                               okl_value_of_symbol(unit, runs->count));
  okl_node *lanes = runs->second->block->first_child =
      okl_make_lanes(unit, 0, okl_as_integer(unit, OKL_I32, count));
  okl_integer_value(width, &lanes->loop->most);
  return lanes;
}

static void pass_on_carries(okl_reducer *state, const okl_runs *runs) {
  okl_unit *unit = state->unit;
  okl_reducer second = {.unit = unit, .kernel = state->kernel, .nest = runs->second};
  okl_node *lanes = make_second_lanes(unit, runs);
  okl_sequence declarations = {0}, stores = {0}, loops = {0};
  int64_t offset = 0;
  for (int is_ordered = 0; is_ordered < 2; ++is_ordered) {
    okl_symbol *run = okl_symbol_like(unit, runs->run, "", runs->run->type);
    okl_sequence merges = {0};
    okl_each (site, &state->carriers) {
      const okl_total *total = &(*site)->total;
      okl_symbol *carry = (*site)->carry;
      if (total->reduction->is_ordered != is_ordered) continue;
      okl_append(&declarations, okl_make_declaration(unit, carry, okl_clone(unit, total->identity)));
      okl_append(&stores, okl_make_assignment(unit, okl_partial(state, runs, carry->type, offset, runs->run),
                                              okl_value_of_symbol(unit, carry)));
      okl_append(&merges,
                 make_merge(unit, total, okl_value_of_symbol(unit, accumulator_for(&second, total, lanes)),
                            okl_partial(state, runs, carry->type, offset, run)));
      offset += runs->most * okl_size_of(carry->type);
    }
    if (merges.first)
      okl_append(&loops, make_partials_loop(unit, runs, lanes->loop, is_ordered, run, merges));
  }
  okl_prepend(state->nest->block, declarations);
  runs->loop->next = in_first_lane(unit, 0, stores, lanes->location);
  okl_prepend(okl_loop_body(lanes), loops);
  surround_scopes(&second);
}

/* ---- The pass ---- */

/* A CPU has room for any number of lanes, if an int counts them. */
static void limit_lanes(const okl_reducer *state) {
  okl_unit *unit = state->unit;
  okl_nest *nest = state->nest;
  okl_location at = state->gatherings.items->accumulator->location;
  int64_t product = 1, lanes;
  for (int axis = 0; axis < OKL_AXES; ++axis)
    if (okl_integer_value(nest->lanes[axis], &lanes) && lanes > 0 &&
        (__builtin_mul_overflow(product, lanes, &product) || product > MOST_LANES))
      okl_fatal(unit, at, "@reduce needs a block of at most %d lanes; use @tile", MOST_LANES);
  okl_node *all = okl_lanes_in_all(unit, nest);
  if (okl_is_cpu_mode(unit->request->mode) || okl_integer_value(all, &lanes)) return;
  int64_t most = okl_most_folded_on_gpu(unit, nest);
  okl_push(&unit->arena, &nest->requirements,
           (okl_requirement){
               okl_arithmetic(unit, all, OKL_LESS_EQUAL, okl_make_integer(unit, OKL_I32, most, at)), at,
               okl_format(&unit->arena, "this @reduce has room for a block of %d lanes", (int)most)});
}

/* Returns the second nest, or NULL if there is none. */
static okl_nest *lower_nest(okl_unit *unit, okl_lowered_kernel *kernel, okl_nest *nest) {
  okl_reducer state = {.unit = unit, .kernel = kernel, .nest = nest};
  int errors = unit->error_count;
  okl_bound_lanes(unit, nest);
  okl_separate_targets(unit, nest);
  okl_find_sites(&state);
  if (unit->error_count > errors) return NULL;
  okl_runs runs = state.carriers.count ? okl_make_runs(&state) : (okl_runs){0};
  okl_each (site, &state.sites) lower_site(&state, site, runs.loop);
  if (state.gatherings.count) limit_lanes(&state);
  surround_scopes(&state);
  if (runs.second) pass_on_carries(&state, &runs);
  return runs.second;
}

void okl_lower_reductions(okl_unit *unit, okl_lowered_kernel *kernel) {
  __typeof__(kernel->nests) written = kernel->nests;
  kernel->nests = (__typeof__(written)){0};
  okl_each (nest, &written) {
    okl_push(&unit->arena, &kernel->nests, *nest);
    okl_nest *second =
        okl_holds_statement((*nest)->block, OKL_NODE_REDUCE) ? lower_nest(unit, kernel, *nest) : NULL;
    if (second) okl_push(&unit->arena, &kernel->nests, second);
  }
}
