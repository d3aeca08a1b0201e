/* Chooses how wide a region's vectors are and how many run together. */
#include "okl/emit/vector/stages.h"

enum {
  MOST_ADDRESS_DEPTH = 8,
  SCATTERED_SIZE = 32,

  TINY_BODY = 4,
  SHORT_BODY = 64,
  HEAVY_BRANCH = 60,
  STREAMED_BODY = 40,
  MOST_MASKED_GATHERS = 32,
  MOST_JAMMED_VALUES = 400,    /* Copies of the body make the back-end compile longer. */
  MOST_JAMMED_BYTES = 16 << 10 /* Lanes' own arrays should stay in the first cache. */
};

/* Vectors of doubles have half the lanes. That is the better trade unless doubles are rare. */
static int choose_width(const ir_region *region, const okl_vector_unit *cpu) {
  int64_t wide = 0, narrow = 0;
  ir_each_within (value, &region->body) {
    const ir_value *data = value->kind == IR_STORE ? value->operands[1] : value;
    if (value->kind > IR_STORE || value->serial || value->is_index || value->shape.is_linear ||
        value->kind == IR_OFFSET || data->type == OKL_BOOL ||
        (value->kind != IR_STORE && !ir_is_varying(data)))
      continue;
    *(okl_scalar_bytes(data->type) == 8 ? &wide : &narrow) +=
        okl_ir_frequency(value, IR_ASSUMED_TRIPS) * okl_ir_scalar_cost(value);
  }
  int width = cpu->bytes / (2 * wide > narrow ? 8 : 4);
  while (width > 2 && width / 2 >= ir_count(region->lane)) width /= 2;
  while (ir_safe_lanes(region) && width > ir_safe_lanes(region)) width /= 2;
  return width;
}

typedef struct loop_profile {
  int chains;       /* Vectors that each pass computes from those of the pass before. */
  int shared_loads; /* Vectors that every row would load alike. */
  int gathers;
  int branched; /* Instructions that run only if some lane of the gang wants them. */
  bool divergent;
} loop_profile;

typedef struct region_profile {
  loop_profile loop;  /* The busiest that has chains, if it matters. */
  int size;           /* In vector instructions. */
  int streamed_bytes; /* Of the narrowest element that is streamed, or 0. */
  bool has_serial, has_calls, has_loops;
} region_profile;

/* Whether `value` may differ from one pass of `loop` to the next. */
static bool moves_in(const ir_value *loop, const ir_value *value, int depth) {
  if (!okl_ir_encloses(loop, value)) return false;
  bool moves = !ir_is_computed(value) || depth == MOST_ADDRESS_DEPTH;
  for (int i = 0; !moves && i < value->operand_count; ++i)
    moves = moves_in(loop, value->operands[i], depth + 1);
  return moves;
}

static loop_profile profile_loop(const ir_value *loop) {
  loop_profile profile = {.divergent = loop->divergent};
  okl_each (phi, &loop->construct->carried) profile.chains += ir_is_varying(*phi);
  ir_each_within (value, &loop->construct->body) {
    profile.chains += value->kind == IR_STORE && okl_ir_is_private(value->operands[0]) &&
                      !moves_in(loop, value->operands[0], 0);
    profile.gathers += ir_is_access(value) && ir_lies_apart(value) && !ir_is_likely_contiguous(value);
    if (okl_ir_is_often_masked(value) && !loop->divergent && ir_is_varying(value))
      profile.branched += (int)okl_ir_scalar_cost(value);
    profile.shared_loads += value->kind == IR_LOAD && ir_is_varying(value) && !ir_varies_by_row(value);
  }
  return profile;
}

static void note_value(region_profile *profile, const ir_value *value, const okl_vector_unit *cpu) {
  profile->has_serial |= value->kind == IR_SERIAL;
  profile->has_loops |= value->kind == IR_LOOP;
  if (ir_is_library_math(value) && ir_is_varying(value)) {
    int instructions = okl_ir_inline_math_cost(value, cpu);
    profile->has_calls |= !instructions;
    profile->size += instructions;
  }
  int bytes = okl_scalar_bytes(value->type);
  if (value->streams && (!profile->streamed_bytes || bytes < profile->streamed_bytes))
    profile->streamed_bytes = bytes;
  if (ir_is_access(value) && ir_lies_apart(value))
    profile->size += SCATTERED_SIZE / (value->group ? value->group->size : 1);
  else profile->size += ir_is_varying(value) || value->kind == IR_STORE;
}

static region_profile profile_region(const ir_region *region) {
  region_profile profile = {0};
  okl_map work = {0};
  int64_t busiest = 0, most = 0;
  ir_each_within (value, &region->body) {
    note_value(&profile, value, &region->unit->request->vector);
    const ir_value *loop = ir_is_varying(value) || value->kind == IR_STORE ? ir_parent(value) : NULL;
    while (loop && loop->kind != IR_LOOP) loop = ir_parent(loop);
    if (!loop) continue;
    int64_t *total = okl_map_record(&region->unit->arena, &work, loop, sizeof *total);
    *total += okl_ir_frequency(value, IR_ASSUMED_TRIPS);
    if (*total > busiest) busiest = *total;
  }
  /* Lanes' own arrays stay in registers only if few vectors run together, so a minor loop must not decide. */
  int share = region->objects.count ? 1 : 4;
  ir_each_within (value, &region->body) {
    const int64_t *total = value->kind == IR_LOOP ? okl_map_get(&work, value) : NULL;
    if (!total || *total <= most || share * *total < busiest) continue;
    loop_profile loop = profile_loop(value);
    if (loop.chains) most = *total, profile.loop = loop;
  }
  return profile;
}

static int at_most(int value, int64_t limit) { return limit < 1 ? 1 : value < limit ? value : (int)limit; }

/* The largest part of at most `most` that cuts `total` into as few parts as `most` does, evenly. */
static int even_part(int64_t total, int most) {
  int64_t parts = (total + most - 1) / most;
  return (int)((total + parts - 1) / parts);
}

/* An arithmetic unit needs about eight independent chains to stay busy, and they must fit in registers. */
static int vectors_for_chains(const region_profile *profile, const okl_vector_unit *cpu) {
  const loop_profile *loop = &profile->loop;
  int vectors =
      at_most(loop->divergent ? IR_MOST_COLUMNS / 2 : IR_MOST_COLUMNS, cpu->registers * 3 / 4 / loop->chains);
  vectors = at_most(vectors, MOST_JAMMED_VALUES / profile->size);
  /* A gather outlasts the latency that more vectors would hide, and more lanes skip fewer branches. */
  return loop->gathers || loop->branched > HEAVY_BRANCH ? at_most(vectors, 2) : vectors;
}

/* A short body spreads its counting and tests over several vectors, and a streaming one fills a line. */
static int vectors_for_overhead(const region_profile *profile, int width) {
  int vectors = profile->has_loops || profile->has_calls ? 1 : at_most(4, SHORT_BODY / (profile->size + 1));
  int line = profile->streamed_bytes ? IR_LINE_BYTES / profile->streamed_bytes / width : 1;
  return line > vectors && line <= 4 && profile->size <= STREAMED_BODY ? line : vectors;
}

static void choose_columns(const ir_region *region, int most, ir_strategy *strategy) {
  int64_t columns = (ir_count(region->lane) + strategy->width - 1) / strategy->width;
  if (ir_has_constant_lanes(region) && columns < 4 * most) strategy->columns = even_part(columns, most);
  else /* A power of two divides the usual tile. */
    while (2 * strategy->columns <= at_most(most, region->constant_end || columns < 4 ? columns : 4))
      strategy->columns *= 2;
}

static void choose_gang(const ir_region *region, bool rows_may_join, int64_t storage, ir_strategy *strategy) {
  region_profile profile = profile_region(region);
  strategy->is_short = profile.size < SHORT_BODY && !profile.has_loops;
  if (profile.has_serial) return;
  /* A call spills every vector, so more of them in flight gain nothing. */
  bool has_chains = profile.loop.chains && !profile.has_calls;
  int vectors = has_chains ? vectors_for_chains(&profile, &region->unit->request->vector)
                           : vectors_for_overhead(&profile, strategy->width);
  if (storage) vectors = at_most(vectors, MOST_JAMMED_BYTES / (storage * strategy->width));
  if (ir_safe_lanes(region)) vectors = at_most(vectors, ir_safe_lanes(region) / strategy->width);

  rows_may_join &=
      has_chains && region->rows && !region->rows_diverge && !region->is_flat && ir_count(region->row) > 1;
  choose_columns(region, rows_may_join && profile.loop.shared_loads && vectors >= 4 ? 2 : vectors, strategy);
  if (!rows_may_join) return;
  /* Rows that are left over need a second copy of the body. */
  int64_t rows = ir_count(region->row);
  strategy->rows = even_part(rows, at_most(vectors, vectors / strategy->columns));
  if (strategy->rows > 2 && rows % strategy->rows && rows % (strategy->rows - 1) == 0) --strategy->rows;
}

/* With no instruction for it, a gather under a mask is little faster than the lanes one by one, and slow to
 * compile. */
static bool has_many_masked_gathers(const ir_region *region, const okl_vector_unit *cpu) {
  int count = 0;
  ir_each_within (value, &region->body)
    count += value->kind == IR_LOAD && okl_ir_access_kind(value) == IR_SCATTERED && okl_ir_is_masked(value);
  return count > MOST_MASKED_GATHERS && !cpu->fast_gather;
}

ir_strategy okl_ir_choose_strategy(ir_region *region, bool rows_may_join, int64_t *stack_left) {
  const okl_vector_unit *cpu = &region->unit->request->vector;
  int width = cpu->bytes && !region->one_lane ? choose_width(region, cpu) : 1;
  if (width > 1) okl_ir_group_accesses(region, width);
  okl_ir_choose_recipes(region);
  int64_t lanes = ir_count(region->lane), storage = okl_ir_lane_bytes(region);
  int64_t filled = lanes < width ? lanes : width;
  ir_costs costs = okl_ir_count_costs(region, width);

  ir_strategy strategy = {
      .width = 1, .columns = 1, .rows = 1, .lane_cost = IR_COST_SCALE * costs.scalar_time};
  if (region->one_lane) strategy.reason = "only one lane runs";
  else if (!cpu->bytes) strategy.reason = "the lane-by-lane form was asked for";
  else if (storage * width > *stack_left) strategy.reason = "each lane has large arrays";
  else if ((costs.vector > filled * costs.scalar || has_many_masked_gathers(region, cpu)) && !cpu->always)
    strategy.reason = "its scattered accesses would cost more than vectors save";
  if (strategy.reason) return strategy;
  strategy.width = width;
  strategy.lane_cost = IR_COST_SCALE * costs.vector_time / filled;
  choose_gang(region, rows_may_join, storage, &strategy);
  *stack_left -= storage * width * strategy.columns * strategy.rows;
  return strategy;
}

bool okl_ir_may_stay_in_registers(const ir_region *region, ir_strategy strategy, bool is_loop_body) {
  const okl_vector_unit *cpu = &region->unit->request->vector;
  if (!strategy.is_short || !ir_has_constant_lanes(region) || region->rows) return false;
  int64_t bytes = 0;
  int size = 0;
  bool reads_arguments = false;
  ir_each_within (value, &region->body) {
    size += ir_is_varying(value) && !value->shape.is_linear;
    if (!ir_is_access(value)) continue;
    bool is_global = !okl_ir_is_in_block(value->operands[0]);
    reads_arguments |= is_global;
    if (value->kind != IR_STORE) continue;
    if (is_global) return false;
    bytes += ir_count(region->lane) * okl_scalar_bytes(value->type);
  }
  return bytes && bytes <= (int64_t)cpu->registers * cpu->bytes &&
         (is_loop_body || (!reads_arguments && size <= TINY_BODY));
}
