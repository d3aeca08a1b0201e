/* Finds a nest's @reduce statements, who shares each target, and how long lanes may accumulate for it. */
#include "okl/passes/reduce/reduce.h"
#include "okl/passes/reduce/scope.h"

/* Of the block-level loops around a site, only this many of the outermost are tried as its scope. */
enum { MOST_TRIED_LOOPS = 8, ALL_LEVELS = 7 };

typedef struct surroundings {
  okl_site site;
  okl_node *loops[MOST_TRIED_LOOPS]; /* Outermost first. */
  int loop_count;
} surroundings;

typedef struct finder {
  okl_unit *unit;
  okl_nest *nest;
  okl_effects *effects;
  OKL_LIST(surroundings) found;
  okl_map scopes;     /* By statement. */
  okl_map statements; /* From a target to its REDUCE. */
  okl_map stores;     /* From a variable to a okl_node_list of what writes it. */
} finder;

static const okl_scope *scope_of(finder *state, okl_node *code) {
  okl_scope *scope = okl_map_get(&state->scopes, code);
  if (scope) return scope;
  scope = okl_study_scope(state->unit, state->effects, state->nest, code);
  okl_map_put(&state->unit->arena, &state->scopes, code, scope);
  return scope;
}

static void collect(finder *state, okl_node *node, surroundings *around) {
  if (node->type) return;
  okl_site outside = around->site;
  int loop_count = around->loop_count;
  if (node->kind == OKL_NODE_REDUCE) {
    if (state->found.count == OKL_MOST_REDUCTIONS)
      okl_fatal(state->unit, node->location, "an @outer loop can hold at most %d @reduce statements",
                OKL_MOST_REDUCTIONS);
    around->site.statement = node;
    okl_push(&state->unit->arena, &state->found, *around);
    okl_map_put(&state->unit->arena, &state->statements, okl_reduced_target(node), node);
  } else if (node->kind == OKL_NODE_INNER) {
    if (!outside.lanes) around->site.lanes = node;
    around->site.axes |= 1U << node->loop->axis;
    around->site.is_innermost = okl_is_innermost(node);
  } else if (okl_is_plain_loop(node) && !outside.lanes && loop_count < MOST_TRIED_LOOPS) {
    around->loops[around->loop_count++] = node;
  }
  okl_each_child (child, node) collect(state, child, around);
  around->site = outside;
  around->loop_count = loop_count;
}

/* ---- One scope ---- */

static okl_total total_in(const okl_scope *scope, const okl_node *reduce) {
  return (okl_total){reduce->reduction, okl_child(reduce, 1),
                     okl_spelt_out(scope, okl_child(reduce, 2), false),
                     okl_spelt_out(scope, okl_reduced_target(reduce), true), okl_child(reduce, 3)};
}

static bool merge_alike(const okl_scope *scope, const okl_node *a, const okl_node *b) {
  okl_unit *unit = scope->unit;
  const okl_node *own = okl_value_of_symbol(unit, a->reduction->own),
                 *other = okl_value_of_symbol(unit, a->reduction->other);
  okl_node *first = okl_clone(unit, okl_child(a, 1)),
           *second = okl_applied(unit, b->reduction, okl_child(b, 1), own, other);
  if (!okl_same_type(own->type, b->reduction->own->type)) return false;
  if (first->kind == OKL_NODE_BUILTIN && second->kind == OKL_NODE_BUILTIN && !a->reduction->is_ordered &&
      first->builtin->kind == second->builtin->kind)
    second->builtin = first->builtin; /* fmin is min. */
  return okl_same_expression(first, second);
}

/* The first access in the scope, other than by a @reduce like this one, whose overlap with the target is at
 * least `least`. */
static const okl_node *find_rival(finder *state, const okl_scope *scope, const okl_node *reduce,
                                  okl_overlap least) {
  okl_node *target = okl_spelt_out(scope, okl_reduced_target(reduce), true);
  okl_span span = okl_span_of(target);
  okl_each (use, &scope->uses) {
    const okl_node *other = okl_map_get(&state->statements, use->lvalue);
    if (other == reduce) continue;
    okl_overlap overlap = okl_compare_spans(scope, &span, &use->span);
    if (!other && okl_first_lane_reaches(scope, use, &span)) return use->lvalue;
    if (overlap >= least && (!other || overlap == OKL_OVERLAPPING || !merge_alike(scope, reduce, other)))
      return use->lvalue;
  }
  return NULL;
}

static void refuse_rivals(finder *state, const okl_scope *scope, const okl_node *reduce) {
  const okl_node *rival = find_rival(state, scope, reduce, OKL_OVERLAPPING);
  const okl_node *other = rival ? okl_map_get(&state->statements, rival) : NULL;
  if (other && other->location.position < reduce->location.position) return; /* It has said so. */
  if (rival) okl_refuse_rival(scope, reduce, rival, other);
}

static bool is_steady(const okl_scope *scope, const okl_total *total) {
  return !okl_find_unsteady(scope, total->target, true) && !okl_find_unsteady(scope, total->identity, false);
}

static bool declares_in_header(const okl_node *node, const void *variable) {
  return node->kind == OKL_NODE_FOR && node->first_child->kind == OKL_NODE_DECLARE &&
         node->first_child->symbol == variable;
}

static void refuse_unsteady(finder *state, const okl_scope *scope, const okl_node *reduce) {
  okl_total total = total_in(scope, reduce);
  const okl_node *part = okl_find_unsteady(scope, total.target, true);
  const char *what = part ? "target" : "identity";
  if (!part) part = okl_find_unsteady(scope, total.identity, false);
  if (!part) return;
  const okl_symbol *variable = part->kind == OKL_NODE_VARIABLE ? part->symbol : NULL;
  const okl_node *declaration = variable ? okl_map_get(&scope->declared, variable) : NULL;
  bool is_counter = declaration && declaration->kind == OKL_NODE_INNER;
  bool is_index = variable && okl_search(scope->code, declares_in_header, variable);
  if (is_index)
    okl_error(state->unit, reduce->location,
              "the %s of @reduce changes with '%s', but must be the same throughout its @inner loop; give "
              "that loop at most %d trips, known when compiling, or move it out",
              what, variable->name->text, OKL_MOST_CASES);
  else
    okl_error(state->unit, reduce->location,
              "the %s of @reduce may vary by lane, but must be the same throughout its @inner loop%s", what,
              is_counter ? "; use @atomic" : "");
  if (variable && !is_counter && !is_index)
    okl_note(state->unit, variable->location, "it depends on '%s'", variable->name->text);
}

/* ---- Which levels of the grid tell the targets of blocks apart. Sets of them are bit masks. ---- */

typedef struct dependence {
  finder *state;
  okl_map followed;
  unsigned levels, coarse; /* The second are those that were only divided, and only once. */
} dependence;

static unsigned level_of(const okl_nest *nest, const okl_node *node) {
  for (int level = 0; level < nest->outer_count; ++level)
    if (okl_is_variable(node, nest->outer[level]->loop->counter)) return 1U << level;
  return 0;
}

/* The level whose neighbouring blocks may get the same result from a division, or 0. */
static unsigned divided_level(const okl_nest *nest, okl_node *node) {
  okl_linear dividend = {0};
  if (node->kind != OKL_NODE_BINARY ||
      (node->op != OKL_DIVIDE && node->op != OKL_REMAINDER && node->op != OKL_SHIFT_RIGHT) ||
      !okl_is_integer_type(node->type) || !okl_add_linear(&dividend, node->first_child, 1) ||
      dividend.count != 1)
    return 0;
  int64_t step = dividend.terms->coefficient, divisor = okl_constant_divisor(node);
  bool keeps_apart = divisor ? step >= divisor || step <= -divisor : node->op != OKL_REMAINDER && step != 1;
  return keeps_apart ? 0 : level_of(nest, okl_before_widening(dividend.terms->factor));
}

static bool follow(okl_node *node, void *context) {
  dependence *found = context;
  finder *state = found->state;
  unsigned divided = divided_level(state->nest, node);
  found->levels |= level_of(state->nest, node) | (found->coarse & divided);
  found->coarse |= divided;
  if (node->kind != OKL_NODE_VARIABLE || okl_map_get(&found->followed, node->symbol)) return !divided;
  okl_map_put(&state->unit->arena, &found->followed, node->symbol, node);
  okl_node *declaration = okl_use_of(state->effects, node->symbol)->declaration;
  const okl_node_list *stores = okl_map_get(&state->stores, node->symbol);
  okl_need_depth(state->unit, (int)found->followed.count);
  if (node->symbol->storage == OKL_STORAGE_SHARED || found->followed.count > OKL_MAX_NESTING ||
      (declaration && okl_has_side_effects(declaration)))
    found->levels = ALL_LEVELS;
  if (found->levels == ALL_LEVELS) return false;
  if (declaration) okl_walk(declaration, follow, found);
  if (stores)
    okl_each (store, stores) okl_walk(*store, follow, found);
  return false;
}

static void note_store(const okl_access *access, void *context) {
  finder *state = context;
  okl_arena *arena = &state->unit->arena;
  if (!access->variable || !(access->how & OKL_WRITES)) return;
  okl_node_list *stores = okl_map_record(arena, &state->stores, access->variable, sizeof *stores);
  okl_push(arena, stores, access->node);
}

static unsigned levels_picking(finder *state, okl_node *target) {
  dependence found = {.state = state};
  target = okl_spelt_out(scope_of(state, state->nest->root), target, true);
  okl_span span = okl_span_of(target);
  if (span.root && !span.is_pointed_at) return ALL_LEVELS;
  okl_walk(target, follow, &found);
  return found.levels;
}

/* ---- The step ---- */

/* Statements with one target share a carry. */
static void give_carry(okl_reducer *reducer, okl_site *site) {
  okl_each (earlier, &reducer->carriers)
    if (okl_is_same_object(site->total.target, (*earlier)->total.target)) site->carry = (*earlier)->carry;
  if (site->carry) return;
  site->carry =
      okl_symbol_new(reducer->unit, "partial", site->total.reduction->own->type, site->statement->location);
  site->carry->storage = OKL_STORAGE_SHARED;
  site->carry->is_made_shared = true;
  okl_push(&reducer->unit->arena, &reducer->carriers, site);
}

/* Returns the levels that may stay in the grid. Blocks that share a target run as one. */
static unsigned classify(finder *state, okl_reducer *reducer) {
  unsigned many = okl_levels_with_many_blocks(state->nest), kept = many;
  const okl_scope *whole = scope_of(state, state->nest->root);
  bool keeps_order = false;
  okl_each (site, &reducer->sites) {
    int errors = state->unit->error_count;
    okl_node *reduce = site->statement;
    site->total = total_in(whole, reduce);
    if (many && is_steady(whole, &site->total)) {
      refuse_rivals(state, whole, reduce);
      give_carry(reducer, site);
      keeps_order |= reduce->reduction->is_ordered;
      continue;
    }
    if (site->lanes) refuse_unsteady(state, scope_of(state, site->lanes), reduce);
    if (site->lanes && state->unit->error_count == errors)
      refuse_rivals(state, scope_of(state, site->lanes), reduce);
    if (!many || state->unit->error_count > errors) continue;
    unsigned picking = kept & levels_picking(state, okl_reduced_target(reduce));
    if (picking) kept = picking;
    else
      okl_error(state->unit, reduce->location,
                okl_find_unsteady(whole, site->total.target, true)
                    ? "several blocks may have this target; @reduce needs one for the whole launch, or one "
                      "that the @outer index picks for each block"
                    : "the identity of @reduce must be the same throughout the launch, as its target is");
  }
  kept |= ~many;
  return keeps_order ? kept & ~(kept + 1) : kept; /* Then only the inner levels may go. */
}

/* The outermost loop whose whole run may count as one reduction, or else the INNER. */
static void choose_scope(finder *state, const surroundings *around, okl_node *demoted, okl_site *site) {
  const okl_node *reduce = site->statement;
  for (int i = demoted ? -1 : 0; i < around->loop_count && !reduce->reduction->is_ordered; ++i) {
    const okl_scope *scope = scope_of(state, i < 0 ? demoted : around->loops[i]);
    site->total = total_in(scope, reduce);
    site->scope = scope->code;
    if (is_steady(scope, &site->total) && !find_rival(state, scope, reduce, OKL_MAY_OVERLAP) &&
        !okl_holds_label_or_goto(scope->code))
      return;
  }
  site->total = total_in(scope_of(state, site->lanes), reduce);
  site->scope = site->lanes;
}

void okl_find_sites(okl_reducer *reducer) {
  okl_unit *unit = reducer->unit;
  okl_nest *nest = reducer->nest;
  finder state = {.unit = unit, .nest = nest, .effects = okl_effects_of(unit, nest->root)};
  int errors = unit->error_count;
  collect(&state, nest->block, &(surroundings){0});
  okl_each (around, &state.found) okl_push(&unit->arena, &reducer->sites, around->site);
  okl_visit_accesses(state.effects, nest->block, note_store, &state);
  unsigned kept = classify(&state, reducer);
  if (unit->error_count > errors) return;
  okl_node *demoted = okl_demote_levels(unit, nest, kept);
  for (int i = 0; i < state.found.count; ++i) {
    okl_site *site = &reducer->sites.items[i];
    if (site->lanes && !site->carry) choose_scope(&state, &state.found.items[i], demoted, site);
  }
}
