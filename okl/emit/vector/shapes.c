/* Classifies each value as uniform, affine or varying across lanes and across rows, and finds the control
 * flow on which lanes part. Phis start hopeful and only get worse, so the sweeps settle. */
#include "okl/emit/vector/stages.h"

enum { MOST_SWEEPS = 12, LARGEST_STRIDE = 1 << 28 };

typedef struct analysis {
  ir_region *region;
  okl_survey *survey;
  bool repeats;
  bool changed, give_up;
  okl_map started; /* The carried phis that have a shape. */
} analysis;

static int64_t add_strides(int64_t a, int64_t b, int64_t factor) {
  if (a == IR_IRREGULAR || b == IR_IRREGULAR) return IR_IRREGULAR;
  if (!b) return a;
  if (factor > LARGEST_STRIDE || factor < -LARGEST_STRIDE) return IR_IRREGULAR;
  int64_t sum = a + b * factor;
  return sum > LARGEST_STRIDE || sum < -LARGEST_STRIDE ? IR_IRREGULAR : sum;
}

/* The stride of `value` from its operands' `strides`, if it is linear in them. */
static int64_t linear_stride(const ir_value *value, const int64_t strides[2]) {
  int64_t factor;
  if (okl_is_real(value->type) || value->type == OKL_BOOL) return IR_IRREGULAR;
  switch (value->kind) {
  case IR_OFFSET: return add_strides(strides[0], strides[1], value->scale);
  case IR_CONVERT: return strides[0];
  case IR_UNARY: return add_strides(0, strides[0], -1);
  case IR_BINARY:
    if (value->op == OKL_ADD) return add_strides(strides[0], strides[1], 1);
    if (value->op == OKL_SUBTRACT) return add_strides(strides[0], strides[1], -1);
    for (int side = 0; side < 2; ++side)
      if (okl_ir_multiplier(value, side, &factor)) return add_strides(0, strides[!side], factor);
    return IR_IRREGULAR;
  default: return IR_IRREGULAR;
  }
}

/* Widening undoes nothing of a wrap. An int subscript that wrapped among its lanes would be out of bounds. */
static bool widens_a_wrap(const ir_value *value) {
  const ir_value *operand = value->operands[0];
  return value->kind == IR_CONVERT && operand->shape.may_wrap &&
         okl_scalar_bytes(value->type) > okl_scalar_bytes(operand->type) &&
         !(value->is_index && operand->type == OKL_I32);
}

static int64_t likely_stride(const ir_value *value) {
  return ir_is_varying(value) ? value->shape.likely_stride : ir_stride(value);
}

/* Wrapped and clamped subscripts, as at a stencil's edge, are mostly what they would be without that. */
static int64_t guess_stride(const ir_value *value) {
  if (okl_is_real(value->type) || value->type == OKL_BOOL || !ir_is_computed(value)) return IR_IRREGULAR;
  int count = value->operand_count;
  int64_t strides[2] = {likely_stride(value->operands[count > 1 ? count - 2 : 0]),
                        likely_stride(value->operands[count - 1])};
  bool is_binary = value->kind == IR_BINARY;
  if (is_binary && !strides[0] && !strides[1]) return 0;
  if (is_binary && !strides[1] &&
      (value->op == OKL_REMAINDER || value->op == OKL_BIT_AND || value->op == OKL_BIT_XOR))
    return strides[0];
  if (is_binary && !strides[1] && strides[0] == 1 &&
      (value->op == OKL_DIVIDE || value->op == OKL_SHIFT_RIGHT))
    return 0;
  bool picks = value->kind == IR_SELECT || (value->kind == IR_MATH && count == 2);
  if (!picks) return linear_stride(value, strides);
  return !strides[0] ? strides[1] : !strides[1] || strides[0] == strides[1] ? strides[0] : IR_IRREGULAR;
}

bool okl_ir_is_exact(const ir_value *value) {
  return !okl_is_real(value->type) && !ir_is_varying(value) && !value->shape.may_wrap &&
         (value->type != OKL_U64 || value->shape.low >= 0);
}

bool okl_ir_is_linear(const ir_value *value) {
  return ir_is_varying(value) ? value->shape.is_linear : !ir_may_wrap(value);
}

/* Signed arithmetic does not overflow, so its result is what longs would give. */
static bool keeps_linear(const ir_value *value) {
  const ir_value *left = value->operands[0], *right = ir_last_operand(value);
  if (!okl_ir_is_linear(left) || !okl_ir_is_linear(right)) return false;
  if (value->kind == IR_OFFSET) return true;
  if (value->kind == IR_CONVERT) return value->type == OKL_I64 && left->type == OKL_I32;
  if (value->kind != IR_BINARY || (value->type != OKL_I32 && value->type != OKL_I64)) return false;
  return value->op == OKL_ADD || value->op == OKL_SUBTRACT ||
         (value->op == OKL_MULTIPLY && (ir_is_uniform(left) || ir_is_uniform(right)));
}

static bool is_distinct(const ir_value *value) {
  return ir_is_varying(value) ? value->shape.is_distinct : !ir_is_uniform(value) && !ir_may_wrap(value);
}

/* A butterfly's partner, `t ^ gap`, and the addresses made from it. */
static bool keeps_distinct(const ir_value *value) {
  const ir_value *left = value->operands[0], *right = ir_last_operand(value);
  if (value->kind == IR_CONVERT) return value->is_index && is_distinct(left);
  bool is_one_to_one = value->kind == IR_OFFSET
                           ? value->scale != 0
                           : value->kind == IR_BINARY && (value->op == OKL_BIT_XOR || value->op == OKL_ADD);
  return is_one_to_one && !okl_is_real(value->type) &&
         (ir_is_uniform(left) ? is_distinct(right) : ir_is_uniform(right) && is_distinct(left));
}

static void shape_operation(ir_value *value, bool fits) {
  ir_shape *shape = &value->shape;
  int last = value->operand_count - 1;
  bool wraps = !fits && (value->kind == IR_CONVERT || !okl_is_signed(value->type));
  for (int axis = 0; axis < IR_AXES; ++axis) {
    bool uniform = true;
    for (int i = 0; i <= last; ++i) {
      uniform &= value->operands[i]->shape.stride[axis] == 0;
      wraps |= value->operands[i]->shape.may_wrap;
    }
    int64_t strides[2] = {value->operands[0]->shape.stride[axis], value->operands[last]->shape.stride[axis]};
    shape->stride[axis] = uniform ? 0 : widens_a_wrap(value) ? IR_IRREGULAR : linear_stride(value, strides);
  }
  shape->may_wrap = wraps && !ir_is_uniform(value);
  /* may_wrap speaks of lanes alone, and a few rows are enough to take a narrow type right round. */
  if (wraps && okl_scalar_bytes(value->type) < 4 && ir_varies_by_row(value))
    shape->stride[IR_ACROSS_ROWS] = IR_IRREGULAR;
  shape->likely_stride = guess_stride(value);
  shape->is_linear = keeps_linear(value);
  shape->is_distinct = keeps_distinct(value);
}

static void make_varying(ir_value *value) {
  value->shape.stride[IR_ACROSS_LANES] = value->shape.stride[IR_ACROSS_ROWS] = IR_IRREGULAR;
}

static void join(ir_shape *shape, const ir_shape *other) {
  for (int axis = 0; axis < IR_AXES; ++axis)
    if (shape->stride[axis] != other->stride[axis]) shape->stride[axis] = IR_IRREGULAR;
  shape->may_wrap |= other->may_wrap;
}

static void start_from(ir_shape *shape, const ir_shape *first) {
  for (int axis = 0; axis < IR_AXES; ++axis) shape->stride[axis] = first->stride[axis];
  shape->may_wrap = first->may_wrap;
}

static void shape_phi(analysis *pass, ir_value *value) {
  const ir_phi *phi = value->phi;
  if (phi->carried) {
    if (!okl_map_get(&pass->started, value)) start_from(&value->shape, &value->operands[0]->shape);
    okl_map_put(&pass->region->unit->arena, &pass->started, value, value);
    join(&value->shape, &value->operands[0]->shape);
    if (pass->give_up) make_varying(value);
    return;
  }
  if (phi->sets.count) start_from(&value->shape, &phi->sets.items[0]->operands[0]->shape);
  okl_each (set, &phi->sets) join(&value->shape, &(*set)->operands[0]->shape);
  if (phi->construct->divergent) value->shape.stride[IR_ACROSS_LANES] = IR_IRREGULAR;
  if (pass->region->rows_diverge) value->shape.stride[IR_ACROSS_ROWS] = IR_IRREGULAR;
}

static void carry_round(analysis *pass, const ir_value *set) {
  ir_shape *shape = &set->target->shape, before = *shape;
  join(shape, &set->operands[0]->shape);
  pass->changed |= before.may_wrap != shape->may_wrap;
  for (int axis = 0; axis < IR_AXES; ++axis) pass->changed |= before.stride[axis] != shape->stride[axis];
}

static void shape_exit(analysis *pass, ir_value *exit) {
  bool divergent = exit->target->divergent || pass->give_up;
  for (ir_value *around = ir_parent(exit); around != exit->target; around = ir_parent(around))
    divergent |= around->divergent;
  if (!divergent || exit->divergent) return;
  pass->changed = exit->divergent = exit->target->divergent = true;
  for (ir_value *around = ir_parent(exit); around != exit->target; around = ir_parent(around)) {
    around->leaks = true;
    around->divergent |= around->kind != IR_IF;
  }
}

bool okl_ir_is_masked(const ir_value *value) {
  for (value = ir_parent(value); value; value = ir_parent(value))
    if (value->divergent || value->leaks) return true;
  return false;
}

static bool compares_counters(const ir_value *test, int depth) {
  enum { MOST_DEPTH = 4 };
  if (ir_is_uniform(test)) return true;
  if (test->kind > IR_BINARY || ir_is_leaf(test) || depth == MOST_DEPTH) return false;
  for (int i = 0; i < test->operand_count; ++i) {
    const ir_value *operand = test->operands[i];
    if (operand->type == OKL_BOOL ? !compares_counters(operand, depth + 1) : ir_is_varying(operand))
      return false;
  }
  return true;
}

bool okl_ir_is_often_masked(const ir_value *value) {
  for (value = ir_parent(value); value; value = ir_parent(value)) {
    const ir_value *choice = value->kind == IR_LOOP ? okl_ir_opening_test(value) : value;
    if (value->leaks || (value->divergent &&
                         (!choice || choice->kind != IR_IF || !compares_counters(choice->operands[0], 0))))
      return true;
  }
  return false;
}

/* The record of the lane array that `access` reaches with one element for each lane, or NULL. */
static okl_affine_array *affine_array(analysis *pass, const ir_value *access) {
  const ir_value *address = access->operands[0];
  const okl_symbol *symbol = okl_ir_root_symbol(address);
  if (!symbol || symbol->storage != OKL_STORAGE_LANE_ARRAY) return NULL;
  okl_symbol_facts *facts = okl_facts_of(pass->survey, symbol);
  bool along_row =
      pass->region->loop->loop->axis == 0 && ir_stride(address) == okl_scalar_bytes(access->type);
  return facts->writes == 1 && !facts->address_taken && along_row && !access->serial ? &facts->affine : NULL;
}

static bool has_rows_of_block(const ir_region *region) {
  return region->rows && region->rows->loop->axis == 1;
}

/* As for lanes, the rows that hold the value must be the first ones, and the same each time. */
static bool writes_rows_alike(const analysis *pass, const ir_value *store) {
  const ir_region *region = pass->region;
  return has_rows_of_block(region) && !region->rows_diverge && region->constant_rows &&
         !region->row->shape.low && !ir_varies_by_row(store->operands[1]);
}

/* The lanes that ever hold a value must be the first ones of their row, and the same each time. */
static void note_store(analysis *pass, const ir_value *store) {
  const ir_region *region = pass->region;
  const ir_value *stored = store->operands[1];
  okl_affine_array *array = affine_array(pass, store);
  bool same_lanes =
      region->constant_start && region->lane->shape.low == 0 && (region->constant_end || !pass->repeats);
  if (array && same_lanes && !ir_is_varying(stored) && !stored->shape.may_wrap && !store->is_pointer &&
      !okl_ir_is_masked(store) && !array->writer) {
    int64_t row_bytes = store->operands[0]->shape.stride[IR_ACROSS_ROWS];
    *array = (okl_affine_array){region, store->type, ir_stride(stored),
                                writes_rows_alike(pass, store) ? row_bytes : IR_IRREGULAR};
    okl_push(&region->unit->arena, &pass->region->affine_arrays, array);
  }
}

static void shape_load(analysis *pass, ir_value *load) {
  for (int axis = 0; axis < IR_AXES; ++axis)
    load->shape.stride[axis] = load->operands[0]->shape.stride[axis] ? IR_IRREGULAR : 0;
  const okl_affine_array *array = affine_array(pass, load);
  if (!array || !array->writer || array->type != load->type) return;
  load->shape.stride[IR_ACROSS_LANES] = array->stride;
  /* With another step, each row reads another element of an exclusive array. */
  if (array->row_bytes != IR_IRREGULAR && has_rows_of_block(pass->region) &&
      array->row_bytes == load->operands[0]->shape.stride[IR_ACROSS_ROWS])
    load->shape.stride[IR_ACROSS_ROWS] = 0;
}

static void shape_leaves(const ir_value *value) {
  for (int i = 0; i < value->operand_count; ++i) {
    ir_value *leaf = value->operands[i];
    if (ir_is_leaf(leaf)) okl_ir_find_fingerprint(leaf, okl_ir_find_range(leaf));
  }
}

static void shape_value(analysis *pass, ir_value *value) {
  ir_value *parent = ir_parent(value);
  value->serial = !parent ? NULL : parent->kind == IR_SERIAL ? parent : parent->serial;
  shape_leaves(value);
  bool fits = okl_ir_find_range(value);
  okl_ir_find_fingerprint(value, fits);
  value->shape.likely_stride = IR_IRREGULAR;
  value->shape.is_linear = value->shape.is_distinct = false;
  if (value->serial || value->kind == IR_CALL) {
    make_varying(value);
    return;
  }
  switch (value->kind) {
  case IR_PHI: shape_phi(pass, value); break;
  case IR_REDUCE:
    value->shape.stride[IR_ACROSS_LANES] = 0;
    value->shape.stride[IR_ACROSS_ROWS] = pass->region->rows ? IR_IRREGULAR : 0;
    break;
  case IR_LOAD: shape_load(pass, value); break;
  case IR_STORE: note_store(pass, value); break;
  case IR_SET:
    if (value->target->phi->carried) carry_round(pass, value);
    break;
  case IR_EXIT: shape_exit(pass, value); break;
  case IR_IF: value->divergent = !ir_is_uniform(value->operands[0]); break;
  default:
    if (ir_is_computed(value)) shape_operation(value, fits);
  }
  if (value->kind == IR_IF || (value->kind == IR_GUARD && value->guards[IR_ACROSS_LANES]))
    for (int i = 0; i < value->operand_count; ++i)
      pass->region->rows_diverge |= ir_varies_by_row(value->operands[i]);
}

void okl_ir_forget_affine_arrays(ir_region *region) {
  okl_each (array, &region->affine_arrays) (*array)->writer = NULL;
  region->affine_arrays.count = 0;
}

void okl_ir_find_shapes(ir_region *region, okl_survey *survey, bool repeats) {
  analysis pass = {.region = region, .survey = survey, .repeats = repeats, .changed = true};
  okl_ir_find_fingerprint(region->lane, true);
  if (region->row) okl_ir_find_fingerprint(region->row, true);
  ir_each_within (value, &region->body) value->divergent = value->leaks = false;
  for (int sweep = 0; pass.changed; ++sweep) {
    pass.changed = false;
    region->rows_diverge = region->is_split;
    pass.give_up = sweep >= MOST_SWEEPS;
    okl_ir_forget_affine_arrays(region);
    ir_each_within (value, &region->body) shape_value(&pass, value);
  }
}
