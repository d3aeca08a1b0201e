/* Chooses how wide a region's vectors are and how many run together, from a rough count of instructions. */
#include "okl/emit/vector/stages.h"

enum {
  ASSUMED_TRIPS = 16, /* Of a loop whose length is not constant, when comparing two ways to run it. */
  LONG_TRIPS = 256,   /* The same when guessing a launch's time, where too low a guess costs more. */
  MOST_FREQUENT = 1 << 30,
  MOST_ADDRESS_DEPTH = 8,
  SCATTERED_SIZE = 32,
  PARTED_TRIP_COST = 8,
  TINY_BODY = 4,
  SHORT_BODY = 64,
  HEAVY_BRANCH = 60,
  STREAMED_BODY = 40,
  MOST_MASKED_GATHERS = 32,
  MOST_JAMMED_VALUES = 400,    /* Copies of the body make the back-end compile longer. */
  MOST_JAMMED_BYTES = 16 << 10 /* Lanes' own arrays should stay in the first cache. */
};

int64_t okl_ir_frequency(const ir_value *value, int64_t unknown) {
  int64_t frequency = 1;
  for (value = ir_parent(value); value && frequency < MOST_FREQUENT; value = ir_parent(value))
    if (value->kind == IR_LOOP) frequency *= value->construct->trips ? value->construct->trips : unknown;
  return frequency < MOST_FREQUENT ? frequency : MOST_FREQUENT;
}

static bool is_library_math(const ir_value *value) {
  return value->kind == IR_MATH && value->builtin->kind == OKL_BUILTIN_MATH;
}

static bool is_division(const ir_value *value) {
  return value->kind == IR_BINARY && (value->op == OKL_DIVIDE || value->op == OKL_REMAINDER) &&
         (okl_is_real(value->type) || value->operands[1]->kind != IR_CONSTANT);
}

static int64_t scalar_cost(const ir_value *value) {
  if (is_library_math(value) || value->kind == IR_CALL || value->kind == IR_ATOMIC) return 50;
  if (is_division(value) || (value->kind == IR_MATH && value->builtin->kind == OKL_BUILTIN_SQRT)) return 10;
  if (value->kind == IR_IF) return value->divergent ? 2 : 1;
  bool is_free = value->kind == IR_OFFSET || value->kind == IR_PHI || value->kind == IR_SET ||
                 value->kind == IR_REDUCE || value->is_index || value->bounded || value->kind >= IR_EXIT;
  return !is_free;
}

static int64_t access_cost(const ir_value *access, const okl_vector_unit *cpu, int width) {
  bool masked = okl_ir_is_often_masked(access), gathers = access->kind == IR_LOAD && cpu->fast_gather;
  switch (okl_ir_access_kind(access)) {
  case IR_SCALAR_ACCESS: return 1;
  case IR_CONTIGUOUS:
  case IR_REVERSED: return !masked || cpu->mask_registers ? 1 : cpu->bytes < 32 ? 2 * width : 3;
  case IR_BUTTERFLY: return 4;
  default: break;
  }
  if (!masked && okl_ir_is_likely_contiguous(access)) return width;
  if (!masked && access->group && access->group->is_dense) return 3;
  if (!masked && !access->group && okl_ir_interleaving(access, width))
    return 2 * (int64_t)okl_ir_interleaving(access, width);
  /* Addresses that are not computed one by one must first be taken out of a vector. */
  bool extracts = masked || !okl_ir_is_linear(access->operands[0]);
  if (access->group) return (1 + extracts) * width / access->group->size + 2 + masked;
  return gathers ? width + extracts * width / 2 : (2 + extracts) * width + 2 * masked;
}

/* Each trip keeps masks and results for the lanes that have left. Where lanes wait for global memory
 * together, that is free. */
static int64_t parting_cost(const ir_value *loop) {
  ir_each_within (value, &loop->construct->body)
    if (ir_is_access(value) && !okl_ir_is_in_block(value->operands[0])) return 0;
  return (int64_t)PARTED_TRIP_COST * ASSUMED_TRIPS;
}

static int64_t vector_cost(const ir_value *value, const okl_vector_unit *cpu, int width) {
  if (value->serial) return width * scalar_cost(value);
  if (value->kind == IR_SERIAL) return 3 * (int64_t)width;
  if (ir_is_access(value)) return access_cost(value, cpu, width);
  if (value->kind == IR_IF && value->divergent) return 3;
  if (value->kind == IR_LOOP && value->divergent) return parting_cost(value);
  if (value->kind == IR_REDUCE) return 6;
  if (!ir_is_varying(value)) return scalar_cost(value);
  int inline_math = is_library_math(value) ? okl_ir_inline_math_cost(value, cpu) : 0;
  if (inline_math) return inline_math;
  bool lane_by_lane = (is_library_math(value) && !cpu->math_isa) ||
                      (is_division(value) && !okl_is_real(value->type) && okl_scalar_bytes(value->type) == 8);
  return lane_by_lane ? width * (scalar_cost(value) + 1) : scalar_cost(value);
}

/* Counting and addressing, which unrolling and addressing modes mostly absorb in either form. */
static bool is_bookkeeping(const ir_value *value) {
  if (value->kind == IR_IF) return !value->divergent;
  return value->kind <= IR_OFFSET && !okl_is_real(value->type) &&
         (!ir_is_varying(value) || value->shape.is_linear);
}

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
        okl_ir_frequency(value, ASSUMED_TRIPS) * scalar_cost(value);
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
  bool moves = value->kind > IR_OFFSET || depth == MOST_ADDRESS_DEPTH;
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
    profile.gathers +=
        ir_is_access(value) && okl_ir_access_kind(value) >= IR_STRIDED && !okl_ir_is_likely_contiguous(value);
    if (okl_ir_is_often_masked(value) && !loop->divergent && ir_is_varying(value))
      profile.branched += (int)scalar_cost(value);
    profile.shared_loads += value->kind == IR_LOAD && ir_is_varying(value) && !ir_varies_by_row(value);
  }
  return profile;
}

static void note_value(region_profile *profile, const ir_value *value, const okl_vector_unit *cpu) {
  profile->has_serial |= value->kind == IR_SERIAL;
  profile->has_loops |= value->kind == IR_LOOP;
  if (is_library_math(value) && ir_is_varying(value)) {
    int instructions = okl_ir_inline_math_cost(value, cpu);
    profile->has_calls |= !instructions;
    profile->size += instructions;
  }
  int bytes = okl_scalar_bytes(value->type);
  if (value->streams && (!profile->streamed_bytes || bytes < profile->streamed_bytes))
    profile->streamed_bytes = bytes;
  if (ir_is_access(value) && okl_ir_access_kind(value) >= IR_STRIDED)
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
    *total += okl_ir_frequency(value, ASSUMED_TRIPS);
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
  /* A gather takes longer than the latency that more vectors would hide, and more lanes skip fewer branches.
   */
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
  if (region->constant_start && region->constant_end && columns < 4 * most)
    strategy->columns = even_part(columns, most);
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
      has_chains && region->rows && !region->rows_part && !region->is_flat && ir_count(region->row) > 1;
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
  int64_t scalar = 0, vector = 0, scalar_time = 0, vector_time = 0;
  ir_each_within (value, &region->body) {
    int64_t frequency = okl_ir_frequency(value, ASSUMED_TRIPS), worst = okl_ir_frequency(value, LONG_TRIPS);
    if (!is_bookkeeping(value)) {
      scalar += frequency * scalar_cost(value);
      vector += frequency * vector_cost(value, cpu, width);
    }
    scalar_time += worst * scalar_cost(value);
    vector_time += worst * vector_cost(value, cpu, width);
  }

  ir_strategy strategy = {.width = 1, .columns = 1, .rows = 1, .lane_cost = 16 * scalar_time};
  if (region->one_lane) strategy.reason = "only one lane runs";
  else if (!cpu->bytes) strategy.reason = "the lane-by-lane form was asked for";
  else if (storage * width > *stack_left) strategy.reason = "each lane has large arrays";
  else if ((vector > filled * scalar || has_many_masked_gathers(region, cpu)) && !cpu->always)
    strategy.reason = "its scattered accesses would cost more than vectors save";
  if (strategy.reason) return strategy;
  strategy.width = width;
  strategy.lane_cost = 16 * vector_time / filled;
  choose_gang(region, rows_may_join, storage, &strategy);
  *stack_left -= storage * width * strategy.columns * strategy.rows;
  return strategy;
}

bool okl_ir_may_stay_in_registers(const ir_region *region, ir_strategy strategy, bool is_loop_body) {
  const okl_vector_unit *cpu = &region->unit->request->vector;
  if (!strategy.is_short || !region->constant_start || !region->constant_end || region->rows) return false;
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
