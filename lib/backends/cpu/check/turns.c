/* Follows the blocks, loops and barriers, and remembers who had each turn that left a stamp. */
#include "lib/backends/cpu/check/checker.h"

enum { AXES = 3, ANY_LANE = -1 };
static const okl_stamp one_turn = (okl_stamp)1 << OKL_TURN_SHIFT, last_turn = (okl_stamp)15 << 60;

static okl_check_run *const run = &okl_the_checker.run;
static okl_check_port *const port = &okl_the_checker.port;

/* The salt never comes back, in this launch or another. */
static void forget_seen_reads(void) { port->salt += 0x9E3779B97F4A7C15; }

okl_stamp okl_next_turn(void) {
  if (port->turn > last_turn) okl_abandon_launch("it runs too many lanes to check");
  run->open_row = NULL;
  port->critical = 0;
  port->turn += one_turn;
  if (run->depth) return port->turn;
  forget_seen_reads();
  return run->settled = port->turn;
}

/* Drops the rows that only shared memory knows of, once no race can involve them. */
static void sift_rows(void) {
  for (int i = run->sifted_rows; i < run->rows.count; ++i)
    if (run->rows.items[i].is_lasting) run->rows.items[run->sifted_rows++] = run->rows.items[i];
  run->rows.count = run->sifted_rows;
}

void okl_pass_barrier(void) {
  okl_stamp turn = okl_next_turn();
  if (run->checks->has_excuses) run->barrier = turn;
  if (run->depth) forget_seen_reads();
  else sift_rows();
}

void okl_begin_block(int loop) {
  run->loop = loop;
  run->depth = 0;
  port->lane = 0;
  okl_pass_barrier();
  port->levels[0].iteration = port->turn;
}

static int depth_of(int loop) { return run->checks->loops[loop].slot - OKL_FIRST_LANE_SLOT + 1; }

void okl_begin_loop(int loop) {
  const int64_t *lanes = run->grid->lanes;
  int depth = depth_of(loop), axis = run->checks->loops[loop].axis;
  /* A read that the iteration around it made cannot stand for those of these lanes. */
  if (run->rows.count && run->rows.items[run->rows.count - 1].last >= port->levels[depth - 1].iteration)
    forget_seen_reads();
  okl_check_level *level = &port->levels[depth];
  *level = (okl_check_level){.began = okl_next_turn(),
                             .stride = axis == 0 ? 1 : lanes[0] * (axis == 2 ? lanes[1] : 1)};
  port->lane -= level->stride; /* Each iteration adds it. */
  run->loop = loop;
  run->depth = depth;
}

void okl_end_loop(int loop) {
  for (int depth = depth_of(loop); run->depth >= depth; --run->depth)
    port->lane -= port->levels[run->depth].counter * port->levels[run->depth].stride;
  run->loop = run->checks->loops[loop].parent;
  okl_next_turn();
  if (!run->depth && !run->checks->has_excuses) sift_rows();
}

/* ---- Who had a turn ---- */

okl_actor okl_present_actor(void) {
  okl_actor actor = {.loop = run->loop};
  for (int i = 0; i < AXES; ++i) actor.counters[i] = (int)port->levels[i + 1].counter;
  for (int i = 0; i < 2 * AXES; ++i) actor.indices[i] = port->indices[i];
  return actor;
}

okl_row *okl_open_row(void) {
  okl_push(&run->arena, &run->rows, (okl_row){.first = port->turn, .actor = okl_present_actor()});
  return run->open_row = &run->rows.items[run->rows.count - 1];
}

okl_actor okl_actor_of(okl_stamp stamp) {
  const okl_row *row = run->rows.items;
  for (int count = run->rows.count; count > 1; count -= count / 2)
    if (row[count / 2].first <= stamp) row += count / 2;
  okl_actor actor = row->actor;
  long steps = (long)((stamp - row->first) / one_turn), span = (long)((row->last - row->first) / one_turn);
  if (!steps) return actor;
  long *index = &actor.indices[run->checks->loops[actor.loop].slot];
  *index += (long)((unsigned long)row->last_index - (unsigned long)*index) / span * steps;
  actor.counters[depth_of(actor.loop) - 1] += (int)steps;
  return actor;
}

/* On an axis that it lacks, an innermost loop runs in lane 0, and other code in every lane. */
static void find_gpu_lane(const okl_actor *actor, int out[AXES]) {
  const okl_check_loop *loops = run->checks->loops;
  for (int axis = 0; axis < AXES; ++axis)
    out[axis] = loops[actor->loop].is_innermost || run->grid->lanes[axis] == 1 ? 0 : ANY_LANE;
  for (int loop = actor->loop; depth_of(loop) > 0; loop = loops[loop].parent)
    out[loops[loop].axis] = actor->counters[depth_of(loop) - 1];
}

bool okl_lacks_barrier(okl_stamp earlier) {
  okl_actor first = okl_actor_of(earlier), second = okl_present_actor();
  if (!run->checks->loops[first.loop].is_excused) return false;
  int a[AXES], b[AXES];
  find_gpu_lane(&first, a);
  find_gpu_lane(&second, b);
  return a[0] != b[0] || a[1] != b[1] || a[2] != b[2];
}
