/* Reshapes a grid, so that one of its blocks runs several of the user's in turn.
 *
 * For a target of the whole launch, the blocks are cut into runs whose length depends only on their number.
 * Each lane then keeps its accumulator for a whole run, the partials are few, and no thread count has any
 * say. */
#include "okl/passes/reduce/reduce.h"

enum {
  MOST_RUNS = 4096, /* These fill the largest GPU a few times over. */
  FEWEST_RUNS = 256,
  WORKSPACE_BYTES = 256 << 10, /* Runs are fewer, down to the above, where their partials would take more. */
  LIGHT_NODES = 256,           /* A block this short, with no loop, costs about as much as its fold, */
  LIGHT_RUN = 8,               /* so this many share one. */
  SECOND_LANES = 256
};

static bool declares_shared(const okl_node *node, const void *unused) {
  (void)unused;
  return node->kind == OKL_NODE_DECLARE && node->symbol->storage == OKL_STORAGE_SHARED;
}

/* A FOR that runs `block` for each value of `counter`. They take turns with one copy of their shared storage,
 * which no barrier of the user's knows. */
static okl_node *make_block_loop(okl_unit *unit, okl_symbol *counter, okl_node *count, okl_sequence code,
                                 int likely) {
  okl_node *body = okl_make_block(unit, code, count->location);
  if (okl_search(body, declares_shared, NULL))
    code.last->next = okl_make_simple(unit, OKL_NODE_BARRIER, count->location);
  okl_node *loop = okl_make_counting_loop(unit, counter, count, body);
  loop->attributes = okl_arena_new(&unit->arena, okl_loop_attributes);
  *loop->attributes = (okl_loop_attributes){.runs_blocks = true, .likely_trips = likely};
  return loop;
}

/* Makes the nest's root the first of these loops, each around the next, and the last around `code`. */
static void set_grid(okl_unit *unit, okl_nest *nest, const okl_loop *loops, okl_node *const *counts,
                     int levels, okl_sequence code) {
  okl_loop_attributes *limits = okl_arena_new(&unit->arena, okl_loop_attributes);
  for (int axis = 0; axis < OKL_AXES; ++axis) limits->max_inner_dims[axis] = okl_promised_lanes(nest, axis);
  okl_location at = nest->root->location;
  okl_node *body = nest->block = okl_make_block(unit, code, at);
  for (int level = levels - 1; level >= 0; --level) {
    okl_loop loop = {loops[level].counter, levels - 1 - level, loops[level].most, limits};
    nest->outer[level] =
        okl_make_parallel_loop(unit, OKL_NODE_OUTER, loop, okl_detach(unit, counts[level]), body);
    body = okl_as_block(unit, nest->outer[level]);
  }
  okl_replace_statement(nest->root, nest->outer[0]);
  nest->outer[0] = nest->root;
  nest->outer_count = levels;
}

okl_node *okl_demote_levels(okl_unit *unit, okl_nest *nest, unsigned kept) {
  enum { LIKELY_BLOCKS = 64 };
  okl_location at = nest->root->location;
  okl_node *code = nest->block, *counts[OKL_AXES] = {okl_make_integer(unit, OKL_I32, 1, at)};
  okl_loop loops[OKL_AXES] = {{okl_symbol_new(unit, "block", counts[0]->type, at), .most = 1}};
  const okl_node *demoted[OKL_AXES];
  int levels = 0, plain = 0;
  for (int level = 0; level < nest->outer_count; ++level, kept >>= 1) {
    const okl_node *outer = nest->outer[level];
    if (kept & 1) {
      loops[levels] = *outer->loop;
      counts[levels++] = outer->first_child;
    } else {
      demoted[plain++] = outer;
    }
  }
  if (!plain) return NULL;
  while (plain--)
    code = make_block_loop(unit, demoted[plain]->loop->counter, okl_detach(unit, demoted[plain]->first_child),
                           (okl_sequence){code, code}, LIKELY_BLOCKS);
  set_grid(unit, nest, loops, counts, levels ? levels : 1, (okl_sequence){code, code});
  return code;
}

/* ---- Runs ---- */

static bool weigh(okl_node *node, void *budget) {
  int *left = budget;
  *left -= okl_is_plain_loop(node) ? LIGHT_NODES : 1;
  if (*left > 0 && node->kind == OKL_NODE_VARIABLE && node->symbol->storage == OKL_STORAGE_FUNCTION &&
      node->symbol->definition)
    okl_walk(node->symbol->definition, weigh, left);
  if (node->kind != OKL_NODE_REDUCE) return *left > 0;
  okl_walk(node->first_child, weigh, left);
  return false;
}

static int shortest_run(const okl_nest *nest) {
  int left = LIGHT_NODES;
  okl_walk(nest->block, weigh, &left);
  return left > 0 ? LIGHT_RUN : 1;
}

static int64_t most_runs(const okl_reducer *state) {
  int64_t most = MOST_RUNS, bytes = 0;
  okl_each (site, &state->carriers) bytes += okl_size_of((*site)->carry->type);
  while (most > FEWEST_RUNS && bytes > WORKSPACE_BYTES / most) most /= 2;
  return most;
}

/* Declares each level's count on the host. One is evaluated only if those around it have blocks. Returns
 * their product. */
static okl_symbol *count_blocks(okl_unit *unit, const okl_nest *nest, okl_sequence *host,
                                okl_symbol *counts[OKL_AXES]) {
  okl_node *zero = okl_make_integer(unit, OKL_I64, 0, nest->root->location), *product = NULL;
  for (int level = 0; level < nest->outer_count; ++level) {
    okl_node *count = okl_as_integer(unit, OKL_I64, okl_detach(unit, nest->outer[level]->first_child));
    if (nest->outer_count > 1) count = okl_greater(unit, count, okl_clone(unit, zero));
    if (level) count = okl_select(unit, okl_value_of_symbol(unit, counts[level - 1]), count, 0);
    counts[level] = okl_define_constant(unit, host, "blocks", count);
    count = okl_value_of_symbol(unit, counts[level]);
    product = level ? okl_arithmetic(unit, product, OKL_MULTIPLY, count) : count;
  }
  return nest->outer_count > 1 ? okl_define_constant(unit, host, "all_blocks", product) : counts[0];
}

/* The user's block, after the declarations of its counters. The innermost level moves fastest. */
static okl_sequence block_number(okl_unit *unit, const okl_nest *nest, okl_symbol *const counts[OKL_AXES],
                                 okl_node *number) {
  okl_sequence code = {0};
  for (int level = nest->outer_count - 1; level >= 0; --level) {
    okl_node *position = number;
    if (level) {
      okl_symbol *rest = okl_define_constant(unit, &code, "block", number);
      position = okl_arithmetic(unit, okl_value_of_symbol(unit, rest), OKL_REMAINDER,
                                okl_value_of_symbol(unit, counts[level]));
      number = okl_arithmetic(unit, okl_value_of_symbol(unit, rest), OKL_DIVIDE,
                              okl_value_of_symbol(unit, counts[level]));
    }
    okl_symbol *counter = nest->outer[level]->loop->counter;
    okl_append(&code,
               okl_make_declaration(unit, counter, okl_as_integer(unit, counter->type->scalar, position)));
  }
  okl_append(&code, nest->block);
  return code;
}

static okl_nest *make_second_nest(okl_unit *unit, okl_symbol *runs) {
  okl_location at = runs->location;
  okl_nest *nest = okl_arena_new(&unit->arena, okl_nest);
  okl_node *count = okl_make_test(unit, runs, OKL_GREATER, 0, at);
  nest->root = okl_make_simple(unit, OKL_NODE_OUTER, at);
  set_grid(unit, nest, &(okl_loop){okl_symbol_new(unit, "block", count->type, at), .most = 1}, &count, 1,
           (okl_sequence){0});
  for (int axis = 0; axis < OKL_AXES; ++axis)
    nest->lanes[axis] = okl_make_integer(unit, OKL_I32, axis ? 1 : SECOND_LANES, at);
  return nest;
}

/* Declares the length of a run on the host, and sets runs->count. */
static okl_symbol *measure_runs(okl_unit *unit, okl_sequence *host, okl_symbol *blocks, int shortest,
                                okl_runs *runs) {
  okl_location at = runs->run->location;
  okl_node *even =
      okl_divide_up(unit, okl_value_of_symbol(unit, blocks), okl_make_integer(unit, OKL_I64, runs->most, at));
  okl_symbol *length = okl_define_constant(
      unit, host, "run_length", okl_greater(unit, even, okl_make_integer(unit, OKL_I64, shortest, at)));
  okl_node *count = okl_divide_up(unit, okl_value_of_symbol(unit, blocks), okl_value_of_symbol(unit, length));
  runs->count = okl_define_constant(
      unit, host, "runs", okl_select(unit, okl_make_test(unit, blocks, OKL_GREATER, 0, at), count, 0));
  return length;
}

/* Declares the number of a run's first block, and how many it has. */
static okl_symbol *locate_run(okl_unit *unit, okl_sequence *code, okl_symbol *blocks, okl_symbol *length,
                              okl_symbol *run, okl_symbol **steps) {
  okl_node *start =
      okl_arithmetic(unit, okl_value_of_symbol(unit, run), OKL_MULTIPLY, okl_value_of_symbol(unit, length));
  okl_symbol *first = okl_define_constant(unit, code, "first_block", start);
  okl_node *left =
      okl_arithmetic(unit, okl_value_of_symbol(unit, blocks), OKL_SUBTRACT, okl_value_of_symbol(unit, first));
  *steps =
      okl_define_constant(unit, code, "steps", okl_lesser(unit, okl_value_of_symbol(unit, length), left));
  return first;
}

okl_runs okl_make_runs(okl_reducer *state) {
  okl_unit *unit = state->unit;
  okl_nest *nest = state->nest;
  okl_location at = nest->root->location;
  okl_runs runs = {.most = most_runs(state),
                   .run = okl_symbol_new(unit, "run", okl_scalar_type(OKL_I64), at)};
  int shortest = shortest_run(nest);
  okl_sequence host = {0}, code = {0};
  okl_symbol *counts[OKL_AXES] = {0}, *blocks = count_blocks(unit, nest, &host, counts), *steps;
  okl_symbol *first =
      locate_run(unit, &code, blocks, measure_runs(unit, &host, blocks, shortest, &runs), runs.run, &steps);
  okl_symbol *step = okl_symbol_new(unit, "step", okl_scalar_type(OKL_I64), at);
  okl_node *number =
      okl_arithmetic(unit, okl_value_of_symbol(unit, first), OKL_ADD, okl_value_of_symbol(unit, step));
  runs.loop = make_block_loop(unit, step, okl_value_of_symbol(unit, steps),
                              block_number(unit, nest, counts, number), shortest);
  okl_append(&code, runs.loop);
  set_grid(unit, nest, &(okl_loop){runs.run, .most = runs.most},
           &(okl_node *){okl_value_of_symbol(unit, runs.count)}, 1, code);

  okl_node *place = nest->root;
  nest->root = nest->outer[0] = okl_detach(unit, place);
  runs.second = make_second_nest(unit, runs.count);
  okl_append(&host, nest->root);
  okl_append(&host, runs.second->root);
  okl_replace(place, okl_make_block(unit, host, at));
  return runs;
}

/* ---- Partials. Nests run one after another, so all use the same workspace. ---- */

okl_node *okl_partial(okl_reducer *state, const okl_runs *runs, const okl_type *type, int64_t offset,
                      okl_symbol *index) {
  okl_unit *unit = state->unit;
  okl_lowered_kernel *kernel = state->kernel;
  okl_location at = index->location;
  if (!kernel->workspace) {
    kernel->workspace =
        okl_symbol_new(unit, "partials",
                       okl_qualified(unit, okl_pointer_to(unit, okl_scalar_type(OKL_I8)), OKL_RESTRICT), at);
    kernel->workspace->storage = OKL_STORAGE_PARAMETER;
  }
  int64_t end = offset + runs->most * okl_size_of(type);
  if (end > kernel->workspace_bytes) kernel->workspace_bytes = end;
  okl_node *start = okl_make_variable(unit, kernel->workspace, at);
  if (offset) start = okl_make_binary(unit, OKL_ADD, start, okl_make_integer(unit, OKL_I64, offset, at));
  return okl_make_index(unit, okl_make_cast(unit, okl_pointer_to(unit, type), start),
                        okl_make_variable(unit, index, at));
}
