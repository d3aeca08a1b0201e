/* Plans each innermost @inner loop of a block, and prints those that gain. */
#include "okl/emit/vector/vector.h"

#include "okl/emit/cpu/scalar.h"
#include "okl/emit/vector/emit.h"
#include "okl/emit/vector/lookahead.h"
#include "okl/emit/vector/study.h"

enum {
  PICOSECONDS_PER_INSTRUCTION = 128,
  ASSUMED_COUNT = 256,    /* Of a loop whose length is not constant. Too low a guess would idle threads. */
  STACK_BYTES = 192 << 10 /* For lanes' own arrays. A loop has them up to four times, and a thread 2 MiB. */
};

typedef struct planned_loop {
  ir_region region;
  ir_strategy strategy;
  bool is_being_printed;
} planned_loop;

struct okl_vectorizer {
  okl_unit *unit;
  okl_text *explanation;
  okl_survey survey;
  okl_transposer transposer;
  okl_map loops;                       /* From the INNER at which printing starts to its planned_loop. */
  okl_map outermost;                   /* From an outermost INNER to its okl_copy_uses. */
  double instructions, streamed_bytes; /* For one block. */
  OKL_LIST(ir_phase) phases;
  ir_lookahead lookahead;
  ir_region *busiest;
  double most_instructions; /* Its own. */
  int64_t stack_left;
  int64_t row_lanes; /* Of the block, or 0 if that is not constant. */
  int next_id;
  bool may_assume_apart;
};

/* How many times a block runs the body. */
static double lanes_run(const ir_region *region, ir_setting where) {
  int64_t lanes = ir_count(region->lane);
  if (region->is_flat) lanes /= ir_count(region->row);
  return where.runs * (double)(lanes < INT32_MAX ? lanes : ASSUMED_COUNT);
}

/* Only a loop whose length we know can keep pace with the next block's data. */
static void note_phase(okl_vectorizer *vectorizer, planned_loop *planned, ir_setting where) {
  const ir_region *region = &planned->region;
  if (where.has_unknown_runs || ir_count(region->lane) > INT32_MAX / 2) return;
  double lanes = lanes_run(region, where);
  if (region->rows) lanes *= (double)ir_count(region->row) / (double)region->rows->loop->most;
  if (lanes > 0)
    okl_push(&vectorizer->unit->arena, &vectorizer->phases,
             ((ir_phase){&planned->region, planned->strategy, lanes}));
}

static void plan_loop(okl_vectorizer *vectorizer, okl_node *loop, ir_setting where) {
  okl_unit *unit = vectorizer->unit;
  planned_loop *planned = okl_arena_new(&unit->arena, planned_loop);
  ir_region *region = &planned->region;
  *region = (ir_region){
      .unit = unit, .loop = loop, .rows = where.rows, .may_assume_apart = vectorizer->may_assume_apart};
  planned->strategy = okl_ir_study(region, where, &vectorizer->transposer, &vectorizer->stack_left);
  region->ends_row = region->constant_end && region->lane->shape.high + 1 == vectorizer->row_lanes;
  if (vectorizer->explanation && !loop->loop->attributes->is_ours)
    okl_ir_explain(region, planned->strategy, vectorizer->explanation);

  double instructions = lanes_run(region, where) * (double)planned->strategy.lane_cost / IR_COST_SCALE;
  vectorizer->instructions += instructions;
  if (instructions > vectorizer->most_instructions)
    vectorizer->busiest = region, vectorizer->most_instructions = instructions;
  if (planned->strategy.width > 1) {
    vectorizer->streamed_bytes += lanes_run(region, where) * (double)okl_ir_marked_bytes(region);
    note_phase(vectorizer, planned, where);
    okl_each (array, &region->assumed_apart)
      okl_facts_of(&vectorizer->survey, *array)->is_assumed_apart = true;
  } else {
    /* Without vectors, the IR is worth printing only for the lanes that it skips. */
    int64_t storage = okl_ir_lane_bytes(region);
    if (region->refusal || !unit->request->vector.bytes || !region->narrows_lanes ||
        storage > vectorizer->stack_left)
      return;
    vectorizer->stack_left -= storage;
  }
  okl_node *start = ir_prints_rows(region, planned->strategy) ? where.rows : loop;
  okl_map_put(&unit->arena, &vectorizer->loops, start, planned);
}

/* Whether the body of `loop` is one @inner loop that is equally long each time. */
static bool holds_rectangle(const okl_node *loop) {
  okl_node *only = okl_loop_body(loop)->first_child;
  return only && !only->next && only->kind == OKL_NODE_INNER &&
         !okl_mentions(only->first_child, loop->loop->counter);
}

static bool is_one_inner(const okl_node *statement) {
  while (statement->kind == OKL_NODE_BLOCK && statement->first_child && !statement->first_child->next)
    statement = statement->first_child;
  return statement->kind == OKL_NODE_INNER && okl_is_innermost(statement);
}

static void bound_symbol(okl_vectorizer *vectorizer, const okl_symbol *symbol, int64_t low, int64_t high) {
  okl_symbol_facts *facts = okl_facts_of(&vectorizer->survey, symbol);
  facts->bounded = true;
  facts->low = low;
  facts->high = high;
}

static ir_setting enter_inner(okl_vectorizer *vectorizer, okl_node *loop, ir_setting where) {
  int64_t most = loop->loop->most, count = most > 0 && most < INT32_MAX ? most : ASSUMED_COUNT;
  if (most > 0) bound_symbol(vectorizer, loop->loop->counter, 0, most - 1);
  where.rows = holds_rectangle(loop) ? loop : NULL;
  where.runs *= (double)count;
  where.has_unknown_runs |= count != most;
  where.row_count = where.row_count < INT32_MAX ? where.row_count * count : where.row_count;
  return where;
}

/* Unrolling whole @inner loops is meant for a GPU's registers. Here it only overflows the decoded cache. So
 * the user's pragma is overruled, and so is the C compiler where the gangs themselves may be unrolled. */
static void keep_rolled(okl_unit *unit, okl_node *loop, bool repeats_one_inner) {
  if (!unit->request->vector.bytes) return;
  if (repeats_one_inner && !loop->attributes)
    loop->attributes = okl_arena_new(&unit->arena, okl_loop_attributes);
  if (loop->attributes && okl_holds_statement(loop, OKL_NODE_INNER)) loop->attributes->unroll = 1;
}

static ir_setting enter_plain_loop(okl_vectorizer *vectorizer, okl_node *loop, ir_setting where) {
  okl_counted_loop counted;
  bool is_counted = loop->kind == OKL_NODE_FOR && okl_count_loop(&vectorizer->survey, loop, &counted);
  if (is_counted) bound_symbol(vectorizer, counted.index, counted.low, counted.high);
  int likely = loop->attributes ? loop->attributes->likely_trips : 0;
  where.runs *= is_counted ? (double)counted.trips : likely ? likely : ASSUMED_COUNT;
  where.has_unknown_runs |= !is_counted;
  where.repeats = true;
  where.is_loop_body = !where.uses && is_one_inner(okl_loop_body(loop));
  keep_rolled(vectorizer->unit, loop, where.is_loop_body);
  return where;
}

static void plan_statement(okl_vectorizer *vectorizer, okl_node *node, ir_setting where) {
  okl_unit *unit = vectorizer->unit;
  if (node->kind == OKL_NODE_INNER) {
    if (!where.uses) {
      where.uses = okl_map_record(&unit->arena, &vectorizer->outermost, node, sizeof *where.uses);
      okl_find_written_arrays(unit, node, where.uses);
    }
    if (okl_is_innermost(node)) {
      plan_loop(vectorizer, node, where);
      return;
    }
    where = enter_inner(vectorizer, node, where);
  } else if (okl_is_plain_loop(node)) {
    where = enter_plain_loop(vectorizer, node, where);
  } else if (node->kind == OKL_NODE_EXPRESSION && node->first_child->flags & OKL_SUPPLIED) {
    vectorizer->instructions +=
        where.runs * ((const okl_supplied_builtin *)node->first_child->builtin)->instructions;
  }
  okl_each_child (child, node) {
    where.repeats |= child->kind == OKL_NODE_LABEL;
    if (!child->type) plan_statement(vectorizer, child, where);
  }
}

/* Tells the run time how long a lane takes, and what it should check before a launch. */
static void describe_entry(okl_vectorizer *vectorizer, const okl_nest *nest) {
  /* The run time multiplies by the block's lanes, and takes an axis with no bound as one lane. */
  double picoseconds = vectorizer->instructions * PICOSECONDS_PER_INSTRUCTION;
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    okl_value lanes;
    if (nest->lanes[axis])
      picoseconds /= !okl_fold(nest->lanes[axis], &lanes) ? ASSUMED_COUNT : lanes.i > 1 ? (double)lanes.i : 1;
  }
  nest->entry->lane_picoseconds = picoseconds < INT32_MAX ? (int64_t)picoseconds + 1 : INT32_MAX;
  nest->entry->streamed_bytes =
      vectorizer->streamed_bytes < INT32_MAX ? (int64_t)vectorizer->streamed_bytes : INT32_MAX;
  for (int i = 0; i < nest->captures.count; ++i) {
    const okl_symbol_facts *facts = okl_facts_of(&vectorizer->survey, nest->captures.items[i]);
    if (facts->is_streamed || facts->is_assumed_apart) okl_hope_apart(nest->entry, i);
    nest->entry->reorders |= facts->is_assumed_apart;
  }
}

okl_vectorizer *okl_vectorizer_new(okl_unit *unit, okl_nest *nest, okl_text *explanation) {
  okl_vectorizer *vectorizer = okl_arena_new(&unit->arena, okl_vectorizer);
  *vectorizer = (okl_vectorizer){
      .unit = unit, .explanation = explanation, .survey = {.unit = unit}, .stack_left = STACK_BYTES};
  vectorizer->transposer.survey = &vectorizer->survey;
  vectorizer->may_assume_apart = nest->captures.count <= OKL_MOST_HOPED;
  if (unit->request->vector.bytes) {
    okl_close_up_nests(unit, nest->block);
    okl_absorb_strided_loops(unit, nest->block);
    okl_unflatten_loops(unit, nest->block);
  }
  okl_value row_lanes;
  if (nest->lanes[0] && okl_fold(nest->lanes[0], &row_lanes)) vectorizer->row_lanes = row_lanes.i;
  okl_survey_block(&vectorizer->survey, nest->block);
  plan_statement(vectorizer, nest->block, (ir_setting){.runs = 1, .row_count = 1});
  if (vectorizer->most_instructions > 0.9 * vectorizer->instructions)
    okl_ir_leave_sweeps_to_processor(vectorizer->busiest);
  if (vectorizer->survey.innermost_loops > 1 && vectorizer->streamed_bytes > 0)
    okl_ir_plan_lookahead(&vectorizer->survey, vectorizer->phases.items, vectorizer->phases.count,
                          vectorizer->instructions, &vectorizer->lookahead);

  describe_entry(vectorizer, nest);
  return vectorizer;
}

size_t okl_track_bytes(const okl_vectorizer *vectorizer) {
  return (size_t)vectorizer->lookahead.track_count * IR_TRACK_BYTES;
}

void okl_print_block_opening(const okl_vectorizer *vectorizer, okl_printer *printer) {
  if (vectorizer->lookahead.track_count) okl_ir_emit_aims(printer, &vectorizer->lookahead);
}

bool okl_print_vectorized(okl_vectorizer *vectorizer, okl_printer *printer, okl_node *node) {
  if (node->kind == OKL_NODE_DECLARE) okl_declare_copies(printer, &vectorizer->transposer, node->symbol);
  if (node->kind != OKL_NODE_INNER) return false;
  const okl_copy_uses *uses = okl_map_get(&vectorizer->outermost, node);
  if (uses) okl_update_copies(printer, &vectorizer->transposer, uses);
  planned_loop *planned = okl_map_get(&vectorizer->loops, node);
  if (!planned || planned->is_being_printed) return false;
  /* Loops that were planned after this one may read what it writes. */
  if (planned->strategy.width > 1) okl_ir_find_streams(&planned->region, &vectorizer->survey);
  planned->is_being_printed = true; /* It may fall back on its own tree. */
  okl_ir_emit_region(printer, &planned->region, planned->strategy, &vectorizer->next_id);
  planned->is_being_printed = false;
  return true;
}
