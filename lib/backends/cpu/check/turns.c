/* Follows the blocks, loops and barriers, and remembers who had each turn that left a stamp. */
#include "lib/backends/cpu/check/checker.h"

enum { AXES = 3, ANY_LANE = -1 };
static const okl_stamp one_turn = (okl_stamp)1 << OKL_TURN_SHIFT, last_turn = (okl_stamp)15 << 60;

static okl_check_run *const run = &okl_the_checker.run;
static okl_port *const port = &okl_the_checker.port;

static int depth_of(int loop) { return run->checks->loops[loop].slot - OKL_FIRST_LANE_SLOT + 1; }

/* ---- Rows ---- */

okl_actor okl_present_actor(void) {
  okl_actor actor = {.loop = run->loop};
  for (int i = 0; i < AXES; ++i) actor.counters[i] = (int)port->levels[i + 1].counter;
  for (int i = 0; i < 2 * AXES; ++i) actor.indices[i] = port->indices[i];
  return actor;
}

static okl_row present_row(void) {
  return (okl_row){port->turn, port->steps[run->checks->loops[run->loop].slot], okl_present_actor(),
                   .is_lasting = port->marks[1]};
}

/* Ends the present row. */
static void next_turn(void) {
  if (port->turn > last_turn) okl_abandon_launch("it runs too many lanes to check");
  if (port->marks[0] || port->marks[1]) okl_push(&run->arena, &run->rows, present_row());
  port->marks[0] = port->marks[1] = 0;
  port->critical = 0;
  port->turn += one_turn;
}

/* Drops the rows that only shared memory knows of, once no race can involve them. */
static void sift_rows(void) {
  for (int i = run->sifted_rows; i < run->rows.count; ++i)
    if (run->rows.items[i].is_lasting) run->rows.items[run->sifted_rows++] = run->rows.items[i];
  run->rows.count = run->sifted_rows;
}

okl_actor okl_actor_of(okl_stamp stamp) {
  stamp &= -one_turn;
  int low = 0;
  for (int high = run->rows.count; low < high;) {
    int middle = low + (high - low) / 2;
    if (run->rows.items[middle].last < stamp) low = middle + 1;
    else high = middle;
  }
  okl_row row = low < run->rows.count ? run->rows.items[low] : present_row();
  unsigned long back = (row.last - stamp) / one_turn;
  if (!back) return row.actor;
  long *index = &row.actor.indices[run->checks->loops[row.actor.loop].slot];
  *index = (long)((unsigned long)*index - back * (unsigned long)row.step);
  row.actor.counters[depth_of(row.actor.loop) - 1] -= (int)back;
  return row.actor;
}

/* ---- Events ---- */

/* Tells the port where the code in hand stands. */
static void settle(void) {
  if (!run->depth) port->levels[1].began = port->levels[1].iteration = port->turn;
  port->began = port->levels[run->depth ? run->depth : 1].began;
  port->settled = port->levels[1].began < run->barrier ? port->levels[1].began : run->barrier;
}

void okl_pass_barrier(void) {
  next_turn();
  if (run->checks->has_excuses) run->barrier = port->turn;
  if (!run->depth) sift_rows();
  settle();
}

void okl_begin_block(int loop) {
  okl_pass_barrier();
  run->loop = loop;
  port->levels[0].iteration = port->turn;
}

void okl_begin_loop(int loop) {
  const int64_t *lanes = run->grid->lanes;
  int axis = run->checks->loops[loop].axis;
  next_turn();
  run->loop = loop;
  okl_level *level = &port->levels[run->depth = depth_of(loop)];
  *level = (okl_level){.began = port->turn, .stride = axis == 0 ? 1 : lanes[0] * (axis == 2 ? lanes[1] : 1)};
  settle();
}

void okl_end_loop(int loop) {
  next_turn();
  run->depth = depth_of(loop) - 1;
  run->loop = run->checks->loops[loop].parent;
  if (!run->depth && !run->checks->has_excuses) sift_rows();
  settle();
}

/* ---- Barriers ---- */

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
