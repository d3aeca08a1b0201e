/* Prints the groups of group.c. In memory's order, vector k holds the short vectors of lanes k, k + size, ...
 * A transposition turns that into the order of the values, in which it holds member k of all lanes. */
#include "okl/emit/vector/emit_access.h"

static const char *named(const ir_access *at, const char *vector) {
  const char *name = ir_format(at->emitter, "okl_part%d", ++*at->emitter->next_id);
  ir_line(at->emitter, "%s %s = %s;", at->vector, name, vector);
  return name;
}

/* Alternates the lower or upper halves of each run of `size` lanes in two vectors. */
static const char *zipped(const ir_access *at, const char *first, const char *second, int size, int upper) {
  int width = at->emitter->width;
  okl_text text = {.arena = at->emitter->arena};
  okl_text_format(&text, "__builtin_shufflevector(%s, %s", first, second);
  for (int lane = 0; lane < width; ++lane)
    okl_text_format(&text, ", %d", lane % 2 * width + lane / size * size + (lane % size + upper * size) / 2);
  okl_text_put(&text, ")");
  return named(at, okl_text_string(&text));
}

static void transpose_runs(const ir_access *at, const char **vectors, int size) {
  for (int round = 1; round < size; round *= 2) {
    const char *next[IR_MOST_GROUPED];
    for (int i = 0; i < size; ++i) next[i] = zipped(at, vectors[i / 2], vectors[(i + size) / 2], size, i % 2);
    for (int i = 0; i < size; ++i) vectors[i] = next[i];
  }
}

/* The short vectors of `count` lanes, from `lane` on in steps of `size`, end to end. */
static const char *joined_loads(const ir_access *at, const char *const *addresses, int lane, int count,
                                int size) {
  ir_emitter *emitter = at->emitter;
  const char *type = okl_vector_type(emitter->printer, at->value->type, size);
  if (count == 1)
    return addresses[lane] ? ir_format(emitter, "*(%su *)%s", type, addresses[lane])
                           : ir_format(emitter, "(%s)0", type);
  return okl_ir_shuffled(emitter, joined_loads(at, addresses, lane, count / 2, size),
                         joined_loads(at, addresses, lane + count / 2 * size, count / 2, size), count * size,
                         0, 1);
}

/* The even or odd elements of each run of `size` lanes in two vectors. */
static const char *unzipped(const ir_access *at, const char *const *vectors, int size, int odd) {
  int width = at->emitter->width;
  okl_text text = {.arena = at->emitter->arena};
  okl_text_format(&text, "__builtin_shufflevector(%s, %s", vectors[0], vectors[1]);
  for (int lane = 0; lane < width; ++lane)
    okl_text_format(&text, ", %d",
                    lane % size * 2 / size * width + lane / size * size + lane * 2 % size + odd);
  okl_text_put(&text, ")");
  return okl_text_string(&text);
}

/* Shuffles within runs of 16 bytes are the cheap ones. To keep the lanes in order, the two vectors take turns
 * at such runs in memory; otherwise each is moved whole. */
static void emit_dense_pair(const ir_access *at, const char *const *addresses) {
  ir_emitter *emitter = at->emitter;
  ir_value *const *members = at->value->group->members;
  int width = emitter->width, run = IR_GROUP_BYTES / at->bytes;
  bool is_whole = emitter->region->any_lane_order;
  const char *vectors[2];
  if (at->value->kind == IR_LOAD) {
    for (int i = 0; i < 2; ++i)
      vectors[i] = named(at, is_whole ? ir_vector_at(at, addresses[i * width / 2])
                                      : joined_loads(at, addresses, i * run / 2, width / run, run));
    for (int i = 0; i < 2; ++i) okl_ir_define(emitter, members[i], at->place, unzipped(at, vectors, run, i));
    return;
  }
  for (int i = 0; i < 2; ++i)
    vectors[i] = named(at, okl_ir_vector(emitter, members[i]->operands[1], at->place));
  const char *halves[] = {zipped(at, vectors[0], vectors[1], run, 0), NULL};
  halves[1] = zipped(at, vectors[0], vectors[1], run, 1);
  int moved = is_whole ? width : run;
  for (int lane = 0; lane < width; lane += moved / 2)
    okl_ir_store_lanes(at, addresses[lane], halves[lane * 2 / moved % 2], lane / moved * moved, moved);
}

void okl_ir_emit_group(const ir_access *at) {
  ir_emitter *emitter = at->emitter;
  const ir_group *group = at->value->group;
  int size = group->size, place = 0;
  while (group->members[place] != group->leader) ++place;
  const char **addresses = okl_ir_lane_addresses(at, -(int64_t)place * at->bytes), *vectors[IR_MOST_GROUPED];
  if (group->is_dense && ir_is_whole(at)) {
    emit_dense_pair(at, addresses);
    return;
  }
  bool loads = at->value->kind == IR_LOAD;
  for (int i = 0; i < size; ++i)
    vectors[i] = named(at, loads ? joined_loads(at, addresses, i, emitter->width / size, size)
                                 : okl_ir_vector(emitter, group->members[i]->operands[1], at->place));
  transpose_runs(at, vectors, size);
  for (int i = 0; loads && i < size; ++i)
    if (group->members[i]) okl_ir_define(emitter, group->members[i], at->place, vectors[i]);
  for (int lane = 0; !loads && lane < emitter->width && addresses[lane]; ++lane)
    okl_ir_store_lanes(at, addresses[lane], vectors[lane % size], lane / size * size, size);
}
