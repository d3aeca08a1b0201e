/* Reads addresses as linear functions of the lane, and compares them. */
#include "okl/emit/gpu/footprints.h"

#include <stdlib.h>
#include <string.h>

/* Numbers within LARGEST cannot overflow below. UNBOUNDED stands for the span of an unknown extent. */
enum { MOST_EXPANSIONS = 32, MOST_RANGES = 8, LARGEST = 1 << 28 };
static const int64_t unbounded = (int64_t)1 << 59;

static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : llabs(a); }
static bool is_small(int64_t number) { return number > -LARGEST && number < LARGEST; }

/* ---- Tracing ---- */

typedef struct tracer {
  okl_index_facts *facts;
  okl_footprint *footprint;
  struct {
    const okl_index_range *range;
    int64_t stride;
  } ranged[MOST_RANGES];
  int ranged_count, expansions;
  bool is_lost;
} tracer;

bool okl_study_plain_loop(okl_index_facts *facts, const okl_node *loop) {
  okl_node *start = loop->first_child, *test = start->next, *step = test->next;
  if (start->kind != OKL_NODE_DECLARE || !start->first_child || test->kind != OKL_NODE_BINARY) return false;
  const okl_symbol *index = start->symbol;
  const okl_node *tested = okl_before_widening(test->first_child);
  int64_t first, bound, amount;
  okl_value holds;
  if (!okl_is_variable(tested, index) || !okl_is_comparison(test->op) ||
      !okl_integer_value(start->first_child, &first) || !okl_integer_value(test->first_child->next, &bound) ||
      !is_small(first) || !is_small(bound))
    return false;
  if (step->kind == OKL_NODE_UPDATE && step->op == OKL_ADD && okl_variable_of(step->first_child) == index &&
      okl_integer_value(step->first_child->next, &amount) && amount > 0 && is_small(amount) &&
      (test->op == OKL_LESS || test->op == OKL_LESS_EQUAL) && index->type->scalar >= OKL_I32 &&
      okl_use_of(facts->memory->effects, index)->writes == 1)
    *(okl_index_range *)okl_map_record(&facts->memory->unit->arena, &facts->ranges, index,
                                       sizeof(okl_index_range)) =
        (okl_index_range){first, bound - (test->op == OKL_LESS)};
  return okl_operate(test->op, OKL_I64, (okl_value){.i = first}, (okl_value){.i = bound}, &holds) && holds.i;
}

/* The value that a variable always has, if looking through it is still affordable. */
static okl_node *expand(tracer *t, const okl_node *node) {
  if (node->kind != OKL_NODE_VARIABLE || ++t->expansions > MOST_EXPANSIONS) return NULL;
  return okl_only_value_of(t->facts->memory->effects, node->symbol);
}

static bool is_fixed(tracer *t, const okl_node *node) {
  if (node->kind == OKL_NODE_VARIABLE)
    return node->symbol->known_value || okl_map_get(&t->facts->fixed, node->symbol);
  if (node->kind != OKL_NODE_CONSTANT && node->kind != OKL_NODE_BINARY && node->kind != OKL_NODE_UNARY &&
      node->kind != OKL_NODE_CAST && node->kind != OKL_NODE_MEMBER)
    return false;
  okl_each_child (child, node)
    if (!is_fixed(t, child)) return false;
  return true;
}

static void add_offset(tracer *t, okl_node *offset, int64_t scale);

static void add_term(tracer *t, okl_node *factor, int64_t scale) {
  okl_footprint *footprint = t->footprint;
  const okl_symbol *variable = factor->kind == OKL_NODE_VARIABLE ? factor->symbol : NULL;
  const okl_loop *lanes = variable ? okl_map_get(&t->facts->axes, variable) : NULL;
  const okl_index_range *range = variable ? okl_map_get(&t->facts->ranges, variable) : NULL;
  okl_node *value = expand(t, factor);
  okl_linear fixed = footprint->fixed;
  if (lanes && footprint->extents[lanes->axis] != 1) {
    footprint->strides[lanes->axis] += scale;
  } else if (range && t->ranged_count < MOST_RANGES) {
    t->ranged[t->ranged_count].range = range;
    t->ranged[t->ranged_count++].stride = scale;
  } else if (value && (!is_fixed(t, factor) || is_fixed(t, value))) {
    add_offset(t, value, scale);
  } else if (is_fixed(t, factor) && okl_add_linear(&fixed, factor, scale) && !fixed.constant) {
    footprint->fixed = fixed;
  } else if (!lanes || lanes->most != 1) {
    footprint->period = gcd(footprint->period, scale);
  }
}

static void add_constant(tracer *t, int64_t bytes) {
  t->is_lost |= !is_small(bytes);
  if (t->is_lost) return;
  t->footprint->low += bytes;
  t->footprint->high += bytes;
}

static void add_offset(tracer *t, okl_node *offset, int64_t scale) {
  okl_linear sum = {0};
  t->is_lost |= !okl_add_linear(&sum, offset, scale);
  add_constant(t, sum.constant);
  for (const okl_term *term = sum.terms; term < sum.terms + sum.count; ++term) {
    t->is_lost |= !is_small(term->coefficient);
    if (!t->is_lost) add_term(t, term->factor, term->coefficient);
  }
}

static void trace_lvalue(tracer *t, okl_node *lvalue);

static void trace_pointer(tracer *t, okl_node *pointer) {
  okl_node *first = pointer->first_child, *value = expand(t, pointer);
  if (okl_takes_address(pointer)) {
    trace_lvalue(t, first);
  } else if (pointer->kind == OKL_NODE_CAST && okl_is_pointer_type(first->type)) {
    trace_pointer(t, first);
  } else if (pointer->kind == OKL_NODE_BINARY) {
    trace_pointer(t, first);
    add_offset(t, first->next, (pointer->op == OKL_ADD ? 1 : -1) * okl_size_of(first->type->base));
    t->is_lost |= !okl_size_of(first->type->base);
  } else if (value) {
    trace_pointer(t, value);
  } else if (pointer->kind == OKL_NODE_VARIABLE && is_fixed(t, pointer)) {
    t->footprint->base = pointer->symbol;
  }
}

static void trace_lvalue(tracer *t, okl_node *lvalue) {
  okl_node *first = lvalue->first_child;
  if (lvalue->kind == OKL_NODE_VARIABLE) {
    t->footprint->base = lvalue->symbol;
  } else if (lvalue->kind == OKL_NODE_MEMBER) {
    trace_lvalue(t, first);
    add_constant(t, lvalue->member->offset);
  } else if (lvalue->kind == OKL_NODE_INDEX || lvalue->kind == OKL_NODE_DEREFERENCE) {
    trace_pointer(t, first);
    if (first->next) add_offset(t, first->next, okl_size_of(lvalue->type));
  }
}

/* An index that moves less than any lane does widens the bytes touched; any other repeats them. */
static void add_ranges(tracer *t) {
  okl_footprint *footprint = t->footprint;
  int64_t least = INT64_MAX;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    t->is_lost |= !is_small(footprint->strides[axis]);
    if (footprint->strides[axis] && llabs(footprint->strides[axis]) < least)
      least = llabs(footprint->strides[axis]);
  }
  for (int i = 0; i < t->ranged_count; ++i) {
    int64_t stride = t->ranged[i].stride, first = stride * t->ranged[i].range->first,
            last = stride * t->ranged[i].range->last;
    if (llabs(stride) >= least) {
      footprint->period = gcd(footprint->period, stride);
    } else {
      footprint->low += first < last ? first : last;
      footprint->high += first < last ? last : first;
    }
  }
}

void okl_trace_address(okl_index_facts *facts, okl_node *lvalue, okl_footprint *footprint) {
  tracer t = {.facts = facts, .footprint = footprint};
  footprint->high = okl_size_of(lvalue->type) - 1;
  trace_lvalue(&t, lvalue);
  add_ranges(&t);
  if (t.is_lost) footprint->base = NULL;
}

/* ---- Comparing ---- */

/* Whether no multiple of `period` lies from `low` to `high`. Of 0, only 0 is one. */
static bool misses(int64_t low, int64_t high, int64_t period) {
  if (!period) return low > 0 || high < 0;
  int64_t above = (low % period + period) % period;
  return above && above + (high - low) < period;
}

static int64_t span_of(int64_t stride, int64_t extent) {
  if (!stride) return 0;
  return extent && is_small(extent) ? stride * (extent - 1) : stride > 0 ? unbounded : -unbounded;
}

static bool same_terms(const okl_linear *a, const okl_linear *b) {
  okl_linear difference = *a;
  for (const okl_term *term = b->terms; term < b->terms + b->count; ++term)
    if (!okl_add_linear(&difference, term->factor, -term->coefficient)) return false;
  return !difference.count;
}

static int64_t common_period(const okl_footprint *a, const okl_footprint *b) {
  int64_t period = gcd(a->period, b->period);
  if (same_terms(&a->fixed, &b->fixed)) return period;
  for (int i = 0; i < a->fixed.count; ++i) period = gcd(period, a->fixed.terms[i].coefficient);
  for (int i = 0; i < b->fixed.count; ++i) period = gcd(period, b->fixed.terms[i].coefficient);
  return period;
}

static bool are_disjoint(const okl_footprint *a, const okl_footprint *b, int64_t period) {
  int64_t low = a->low - b->high, high = a->high - b->low;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    int64_t spans[] = {span_of(a->strides[axis], a->extents[axis]),
                       -span_of(b->strides[axis], b->extents[axis])};
    for (int i = 0; i < 2; ++i) *(spans[i] < 0 ? &low : &high) += spans[i];
  }
  return misses(low, high, period);
}

/* Whether both accesses give each lane the same place, too far from every other lane's to overlap. */
static bool keep_to_own_places(const okl_footprint *a, const okl_footprint *b, int64_t period) {
  int64_t strides[OKL_AXES], spans[OKL_AXES], nearest = unbounded, farthest = 0;
  int count = 0;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    int64_t first = a->extents[axis], second = b->extents[axis];
    if (first == 1 && second == 1) continue;
    if (first != 1 && second != 1 && a->strides[axis] != b->strides[axis]) return false;
    strides[count] = llabs(first != 1 ? a->strides[axis] : b->strides[axis]);
    spans[count] = span_of(strides[count], !first || !second ? 0 : first > second ? first : second);
    farthest += spans[count++];
  }
  for (int i = 0; i < count; ++i) {
    int64_t gap = strides[i];
    for (int j = 0; j < count; ++j)
      if (j != i && strides[j] <= strides[i]) gap -= spans[j];
    if (gap < nearest) nearest = gap;
  }
  int64_t low = a->low - b->high, high = a->high - b->low;
  return nearest > 0 && misses(low + nearest, high + farthest, period) &&
         misses(low - farthest, high - nearest, period);
}

static bool has_one_lane(const okl_footprint *footprint) {
  return footprint->extents[0] == 1 && footprint->extents[1] == 1 && footprint->extents[2] == 1;
}

bool okl_may_meet(const okl_footprint *a, const okl_footprint *b) {
  if (!(a->regions & b->regions) || (a->touch == b->touch && a->touch != OKL_TOUCH_WRITE) ||
      (has_one_lane(a) && has_one_lane(b)))
    return false;
  if (!a->base || a->base != b->base) return true;
  int64_t period = common_period(a, b);
  return !are_disjoint(a, b, period) && !keep_to_own_places(a, b, period);
}

bool okl_same_footprint(const okl_footprint *a, const okl_footprint *b) {
  if (a->regions != b->regions || a->touch != b->touch || a->is_ours != b->is_ours ||
      a->is_excused != b->is_excused || a->base != b->base ||
      memcmp(a->extents, b->extents, sizeof a->extents) != 0)
    return false;
  return !a->base ||
         (a->low == b->low && a->high == b->high && a->period == b->period &&
          memcmp(a->strides, b->strides, sizeof a->strides) == 0 && same_terms(&a->fixed, &b->fixed));
}
