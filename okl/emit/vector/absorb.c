/* Turns a loop by which the lanes stride over a range, `for (n = t; n < N; n += LANES)`, into an @inner loop
 * over that range. Every other stage then sees `n` as the lane, and no vector is left part empty. */
#include "okl/emit/vector/stages.h"
#include "okl/passes/linear.h"
#include "okl/tree/statements.h"

enum { MOST_SUBSTITUTIONS = 16, MOST_ARRAYS = 16, MOST_ABSORBED = 16 };

/* An innermost @inner loop, or a nest of two, whose last statement may be such a loop. */
typedef struct candidate {
  okl_survey *survey;
  okl_node *levels[2]; /* The lanes, and the rows or NULL. */
  okl_node *loop;
  okl_map values;  /* From a variable declared before `loop`, which never changes, to its initialiser. */
  okl_map varying; /* The counters, and those declared before `loop` that differ from lane to lane. */
  int budget;
} candidate;

static bool is_beyond_arithmetic(const okl_node *node, const void *survey) {
  if (okl_is_fixed_element((okl_survey *)survey, node)) return false;
  if (node->kind == OKL_NODE_VARIABLE)
    return !okl_is_local_or_parameter(node->symbol) && !node->symbol->known_value;
  return !okl_is_plain_term(node) || okl_may_divide_by_zero(node);
}

static bool is_arithmetic(candidate *at, const okl_node *expression) {
  return !okl_search(expression, is_beyond_arithmetic, at->survey);
}

/* Whether code outside the lanes can compute it. */
static bool is_known_to_block(candidate *at, okl_node *expression) {
  return is_arithmetic(at, expression) && !okl_find_mention(expression, &at->varying) &&
         !okl_find_mention(expression, &at->values);
}

static void note_declarations(candidate *at) {
  okl_arena *arena = &at->survey->unit->arena;
  for (int i = 0; i < 2 && at->levels[i]; ++i)
    okl_map_put(arena, &at->varying, at->levels[i]->loop->counter, at);
  okl_each_child (statement, okl_loop_body(at->levels[0])) {
    if (statement->kind != OKL_NODE_DECLARE) continue;
    const okl_symbol_facts *facts = okl_facts_of(at->survey, statement->symbol);
    okl_node *value = statement->first_child;
    bool is_fixed = value && !facts->writes && !facts->address_taken && is_arithmetic(at, value);
    if (is_fixed) okl_map_put(arena, &at->values, statement->symbol, value);
    if (!is_fixed || okl_find_mention(value, &at->varying))
      okl_map_put(arena, &at->varying, statement->symbol, at);
  }
}

static bool substitute(okl_node *node, void *context) {
  candidate *at = context;
  const okl_node *value;
  while (node->kind == OKL_NODE_VARIABLE && (value = okl_map_get(&at->values, node->symbol)) &&
         at->budget-- > 0)
    okl_replace(node, okl_clone(at->survey->unit, value));
  return true;
}

static okl_node *spelt_out(candidate *at, const okl_node *expression) {
  okl_node *copy = okl_clone(at->survey->unit, expression);
  at->budget = MOST_SUBSTITUTIONS;
  okl_walk(copy, substitute, at);
  return copy;
}

/* Takes the term of a level's counter out of `sum`, if it has that coefficient. */
static bool take_counter(okl_linear *sum, const okl_node *level, int64_t coefficient) {
  for (int i = 0; i < sum->count; ++i) {
    if (!okl_is_variable(okl_before_widening(sum->terms[i].factor), level->loop->counter)) continue;
    bool matches = sum->terms[i].coefficient == coefficient;
    sum->terms[i] = sum->terms[--sum->count];
    return matches;
  }
  return false;
}

static bool is_unsigned(const okl_node *node, const void *unused) {
  (void)unused;
  return okl_is_integer_type(node->type) && !okl_is_signed(node->type->scalar);
}

/* Where the first lane starts, if the others follow it one by one and `step` is their number; else NULL. */
static okl_node *first_of_range(candidate *at, const okl_node *start, int64_t step) {
  okl_node *value = spelt_out(at, start);
  okl_linear sum = {0};
  int64_t lanes = 1, count;
  if (!okl_add_linear(&sum, value, 1)) return NULL;
  for (int i = 0; i < 2 && at->levels[i]; ++i, lanes *= count)
    if (!okl_integer_value(at->levels[i]->first_child, &count) || count < 1 || count > step ||
        !take_counter(&sum, at->levels[i], lanes))
      return NULL;
  bool may_wrap = (sum.count || sum.constant) && okl_search(value, is_unsigned, NULL);
  if (lanes != step || may_wrap) return NULL;
  okl_node *first = okl_linear_expression(at->survey->unit, &sum, start->type->scalar, start->location);
  return is_known_to_block(at, first) ? first : NULL;
}

/* ---- One lane's trips were in order, and will now be those of many. So none may depend on another. ---- */

typedef struct array_use {
  const okl_symbol *array;
  const okl_node *element; /* The first that is accessed. */
  bool is_written, has_other_uses;
  int mentions; /* One in a loop counts as two. */
} array_use;

typedef struct body_uses {
  okl_survey *survey;
  array_use arrays[MOST_ARRAYS];
  int count, open_loops;
  okl_map own; /* The variables that the body declares. */
  bool is_refused;
} body_uses;

static void note_array(body_uses *uses, const okl_symbol *array, const okl_node *element, bool is_written) {
  array_use *use = uses->arrays;
  while (use < uses->arrays + uses->count && use->array != array) ++use;
  uses->is_refused |= use == uses->arrays + MOST_ARRAYS;
  if (uses->is_refused) return;
  if (use == uses->arrays + uses->count)
    uses->arrays[uses->count++] = (array_use){.array = array, .element = element};
  use->is_written |= is_written;
  use->mentions += uses->open_loops ? 2 : 1;
  use->has_other_uses |= !element || !use->element || !okl_same_expression(use->element, element);
}

static void note_code(body_uses *uses, const okl_node *node, bool is_written);

static void note_element(body_uses *uses, const okl_node *element, bool is_written) {
  const okl_node *base = okl_base_of(element);
  uses->is_refused |= base->kind != OKL_NODE_VARIABLE;
  if (uses->is_refused) return;
  bool is_pointer = base->type->kind == OKL_TYPE_POINTER;
  if (is_pointer || !okl_map_get(&uses->own, base->symbol))
    note_array(uses, base->symbol, element->type->kind == OKL_TYPE_ARRAY || element == base ? NULL : element,
               is_written);
  for (; element != base; element = element->first_child) {
    uses->is_refused |= element->type->kind == OKL_TYPE_POINTER && !okl_is_array_decay(element);
    if (element->kind == OKL_NODE_INDEX) note_code(uses, element->first_child->next, false);
  }
}

static void note_code(body_uses *uses, const okl_node *node, bool is_written) {
  switch (node->kind) {
  case OKL_NODE_VARIABLE:
    if (node->type->kind == OKL_TYPE_SCALAR && node->symbol->storage != OKL_STORAGE_SHARED) return;
    if (node->symbol->storage != OKL_STORAGE_FUNCTION) note_element(uses, node, is_written);
    return;
  case OKL_NODE_INDEX:
  case OKL_NODE_MEMBER: note_element(uses, node, is_written); return;
  case OKL_NODE_DECLARE: okl_map_put(&uses->survey->unit->arena, &uses->own, node->symbol, uses); break;
  case OKL_NODE_BREAK:
  case OKL_NODE_CONTINUE: uses->is_refused |= !uses->open_loops; break;
  case OKL_NODE_CALL:
  case OKL_NODE_BUILTIN: uses->is_refused |= okl_has_side_effects(node); break;
  case OKL_NODE_ADDRESS:
  case OKL_NODE_DEREFERENCE:
  case OKL_NODE_GOTO: uses->is_refused = true; break;
  default: break;
  }
  bool is_loop = okl_is_plain_loop(node);
  uses->open_loops += is_loop;
  okl_each_child (child, node)
    if (!uses->is_refused) note_code(uses, child, okl_is_store(node) && child == node->first_child);
  uses->open_loops -= is_loop;
}

static bool may_overlap(okl_survey *survey, const okl_symbol *a, const okl_symbol *b) {
  const okl_symbol *pair[] = {a, b};
  for (int i = 0; i < 2; ++i)
    if (!okl_holds_pointer(pair[i]->type) && !okl_facts_of(survey, pair[i])->address_taken) return false;
  return a->storage != OKL_STORAGE_PARAMETER || b->storage != OKL_STORAGE_PARAMETER ||
         !(a->type->qualifiers & b->type->qualifiers & OKL_RESTRICT);
}

/* Two trips may still write one element. Lanes keep their order within one access, so *may_meet is set only
 * if a trip may reach a written array twice. */
static bool are_trips_independent(okl_survey *survey, const okl_node *body, bool *may_meet) {
  *may_meet = false;
  body_uses uses = {.survey = survey};
  note_code(&uses, body, false);
  for (const array_use *use = uses.arrays; use < uses.arrays + uses.count; ++use) {
    uses.is_refused |= use->is_written && use->has_other_uses;
    *may_meet |= use->is_written && use->mentions > 1;
    for (const array_use *other = uses.arrays; use->is_written && other < uses.arrays + uses.count; ++other)
      uses.is_refused |= other != use && may_overlap(survey, use->array, other->array);
  }
  return !uses.is_refused;
}

/* ---- The new loop ---- */

static okl_node *make_range_loop(candidate *at, okl_symbol *index, okl_node *first, okl_node *end) {
  okl_unit *unit = at->survey->unit;
  okl_node *body = okl_loop_body(at->loop), *count = end;
  okl_sequence opening = {0};
  okl_each_child (statement, okl_loop_body(at->levels[0]))
    if (statement->kind == OKL_NODE_DECLARE && !okl_map_get(&at->varying, statement->symbol))
      okl_append(&opening, okl_clone(unit, statement));
  okl_symbol *counter = index;
  if (!okl_is_integer(first, 0)) {
    counter = okl_symbol_like(unit, index, "_lane", index->type);
    count = okl_select(unit, okl_make_binary(unit, OKL_LESS, okl_clone(unit, first), okl_clone(unit, end)),
                       okl_arithmetic(unit, end, OKL_SUBTRACT, okl_clone(unit, first)), 0);
    okl_append(&opening,
               okl_make_declaration(
                   unit, index,
                   okl_arithmetic(unit, first, OKL_ADD, okl_make_variable(unit, counter, body->location))));
  }
  okl_prepend(body, opening);
  okl_loop loop = {.counter = counter, .axis = -1, .attributes = at->levels[0]->loop->attributes};
  if (!okl_integer_value(count, &loop.most)) loop.most = -1;
  okl_node *range = okl_make_parallel_loop(unit, OKL_NODE_INNER, loop, count, body);
  range->location = at->loop->location;
  return range;
}

static okl_node *find_range_loop(candidate *at) {
  const okl_node *start = at->loop->first_child, *test = start->next, *step = test->next;
  if (step->kind == OKL_NODE_EXPRESSION) step = step->first_child;
  if (start->kind != OKL_NODE_DECLARE || !start->first_child || test->kind != OKL_NODE_BINARY ||
      test->op != OKL_LESS || step->kind != OKL_NODE_UPDATE || step->op != OKL_ADD)
    return NULL;
  okl_symbol *index = start->symbol;
  const okl_symbol_facts *facts = okl_facts_of(at->survey, index);
  int64_t stride;
  if (!okl_is_integer_type(index->type) || okl_size_of(index->type) < 4 || facts->writes != 1 ||
      facts->address_taken || !okl_is_variable(test->first_child, index) ||
      !okl_is_variable(step->first_child, index) || !okl_integer_value(step->first_child->next, &stride) ||
      stride < 2)
    return NULL;
  note_declarations(at);
  okl_map_put(&at->survey->unit->arena, &at->varying, index, at);
  okl_node *first = first_of_range(at, start->first_child, stride),
           *end = spelt_out(at, test->first_child->next);
  okl_node *body = okl_loop_body(at->loop);
  int64_t from, to;
  bool may_meet;
  if (!first || !is_known_to_block(at, end)) return NULL;
  okl_map_put(&at->survey->unit->arena, &at->varying, index, NULL);
  if (okl_find_mention(body, &at->varying) ||
      (okl_integer_value(first, &from) && okl_integer_value(end, &to) && from >= to) ||
      !are_trips_independent(at->survey, body, &may_meet))
    return NULL;
  okl_node *range = make_range_loop(at, index, first, end);
  okl_loop_attributes *attributes = okl_arena_new(&at->survey->unit->arena, okl_loop_attributes);
  *attributes = *range->loop->attributes;
  attributes->safe_lanes = may_meet ? stride : 0;
  range->loop->attributes = attributes;
  return range;
}

static bool only_declares(const okl_node *block) {
  okl_each_child (statement, block)
    if (statement->kind != OKL_NODE_DECLARE || okl_has_side_effects(statement)) return false;
  return true;
}

/* Moves the last statement of `lanes` to a loop of its own after the outermost of the two levels. */
static bool absorb_last(okl_survey *survey, okl_node *lanes, okl_node *rows) {
  okl_node **link = &okl_loop_body(lanes)->first_child, *outermost = rows ? rows : lanes;
  while (*link && (*link)->next) link = &(*link)->next;
  if (!*link || (*link)->kind != OKL_NODE_FOR) return false;
  okl_node *range = find_range_loop(&(candidate){.survey = survey, .levels = {lanes, rows}, .loop = *link});
  if (!range) return false;
  *link = NULL;
  if (only_declares(okl_loop_body(lanes))) {
    okl_replace(outermost, range);
    return false;
  }
  range->next = outermost->next;
  outermost->next = range;
  return true;
}

static bool absorb(okl_node *node, void *survey) {
  if (node->kind != OKL_NODE_INNER) return !node->type;
  okl_node *only = okl_loop_body(node)->first_child;
  if (node->loop->axis < 0) return false;
  bool has_rows = !okl_is_innermost(node);
  if (has_rows && (only->kind != OKL_NODE_INNER || only->next || !okl_is_innermost(only))) return true;
  for (int i = 0; i < MOST_ABSORBED; ++i) /* Each gets a copy of the declarations. */
    if (!absorb_last(survey, has_rows ? only : node, has_rows ? node : NULL)) break;
  return true;
}

void okl_absorb_strided_loops(okl_unit *unit, okl_node *block) {
  okl_survey survey = {.unit = unit};
  okl_survey_block(&survey, block);
  okl_walk(block, absorb, &survey);
}
