/* Prints control flow: as C's own where lanes agree, and with masks where they part. Code under a mask
 * runs only if some lane is active, unless all it does is merge values. */
#include "okl/emit/vector/emit.h"
#include "okl/emit/vector/lookahead.h"

enum {
  MOST_TERM_DEPTH = 4,
  SHORT_SERIAL = 8,
  PASS_TRIPS = 8,
  MOST_DUPLICATED = 200, /* Values in code that gets a second, unmasked copy. */
  MATH_SIZE = 40,        /* What library math counts as there: it is long, and no faster without a mask. */
  MOST_UNROLLED = 640,   /* Vector instructions in a loop once it is fully unrolled. */
  SMALL_BODY = 160,      /* The same for a loop that gains no registers by it, */
  SMALL_STENCIL = 320    /* and for one whose rows may then share loads. */
};

static const ir_mask dead = {.dead = true};

typedef struct label {
  int id;
  bool used;
} label;

/* A BLOCK or LOOP that is being printed. */
typedef struct exit_target {
  label end;
  ir_mask arrivals; /* Collects the lanes that reach its end, if not all that entered will. */
} exit_target;

static ir_mask emit_values(ir_emitter *emitter, const ir_value *first, const ir_value *end, ir_mask mask,
                           label *skip);

static label new_label(ir_emitter *emitter) { return (label){.id = ++*emitter->next_id}; }

static void place_label(ir_emitter *emitter, const label *target) {
  if (target->used) ir_line(emitter, "okl_end%d:;", target->id);
}

static bool diverges(const ir_emitter *emitter, const ir_value *construct) {
  return construct->divergent && !ir_is_lone(emitter, construct);
}

static bool loses_lanes(const ir_emitter *emitter, const ir_value *construct) {
  return construct->leaks && !ir_is_lone(emitter, construct);
}

/* ---- Masks ---- */

/* The lanes of `within` for which `condition` is `wanted`; with no condition, none or all of them. */
static ir_mask new_mask(ir_emitter *emitter, ir_mask within, const ir_value *condition, bool wanted) {
  ir_mask mask = {.id = ++*emitter->next_id};
  for (int column = 0; column < emitter->columns; ++column) {
    const char *lanes = wanted || condition ? okl_ir_mask(emitter, within, column) : "0";
    if (condition) {
      const char *test = ir_format(emitter, "%s%s", wanted ? "" : "~",
                                   okl_ir_vector(emitter, condition, (ir_place){0, column}));
      lanes = okl_ir_is_full(emitter, within, column) ? test : ir_format(emitter, "%s & %s", lanes, test);
    }
    ir_line(emitter, "%s %s = %s;", okl_ir_vector_type(emitter, OKL_BOOL), okl_ir_mask(emitter, mask, column),
            lanes);
  }
  return mask;
}

static void update_mask(ir_emitter *emitter, ir_mask target, const char *assignment, ir_mask source) {
  for (int column = 0; target.id && !source.dead && column < emitter->columns; ++column)
    ir_line(emitter, "%s %s %s;", okl_ir_mask(emitter, target, column), assignment,
            okl_ir_mask(emitter, source, column));
}

static const char *any_lane(ir_emitter *emitter, ir_mask mask) {
  okl_text lanes = {.arena = emitter->arena};
  for (int column = 0; column < emitter->columns; ++column)
    okl_text_format(&lanes, "%s%s", column ? " | " : "", okl_ir_mask(emitter, mask, column));
  return ir_format(emitter, "__builtin_reduce_or(%s)", okl_ir_bits(emitter, okl_text_string(&lanes)));
}

/* ---- Phis and exits ---- */

static const char *phi_variable(ir_emitter *emitter, const ir_value *phi, ir_place place) {
  return ir_format(emitter, "%s_phi", okl_ir_name(emitter, phi, place));
}

/* Where a gang keeps a value of the wide loop from one pass to the next. */
static const char *kept_variable(ir_emitter *emitter, const ir_value *phi, ir_place place, const char *gang) {
  return ir_format(emitter, "%s_kept[%s]", okl_ir_name(emitter, phi, place), gang);
}

static const char *this_gang(ir_emitter *emitter) {
  return ir_format(emitter, "(okl_x - %ld) / %d", (long)emitter->region->lane->shape.low,
                   emitter->columns * emitter->width);
}

static const char *first_value(ir_emitter *emitter, const ir_value *phi, ir_place place) {
  const char *initial = phi->operand_count ? okl_ir_operand_like(emitter, phi->operands[0], phi, place) : "0";
  if (!phi->phi->carried || phi->phi->construct != emitter->wide_loop) return initial;
  return ir_format(emitter, "okl_has_passed ? %s : %s",
                   kept_variable(emitter, phi, place, this_gang(emitter)), initial);
}

static void declare_phis(ir_emitter *emitter, const ir_values *phis) {
  okl_each (entry, phis) {
    const ir_value *phi = *entry;
    ir_each_place (place, emitter, phi)
      ir_line(emitter, "%s %s = %s;", okl_ir_type(emitter, phi), phi_variable(emitter, phi, place),
              first_value(emitter, phi, place));
  }
}

static void emit_set(ir_emitter *emitter, const ir_value *set, ir_mask mask) {
  const ir_value *phi = set->target, *construct = phi->phi->construct;
  bool is_first = construct->kind == IR_IF && set->list == &construct->construct->body;
  bool blends = mask.id && diverges(emitter, construct) && !phi->phi->carried && !is_first;
  ir_each_place (place, emitter, phi) {
    const char *variable = phi_variable(emitter, phi, place);
    const char *value = okl_ir_operand_like(emitter, set->operands[0], phi, place);
    ir_line(emitter, "%s = %s;", variable,
            blends ? okl_ir_blend(emitter, mask, place.column, value, variable) : value);
  }
}

static void emit_exit(ir_emitter *emitter, const ir_value *exit, ir_mask mask) {
  exit_target *target = okl_map_get(&emitter->targets, exit->target);
  if (diverges(emitter, exit)) {
    update_mask(emitter, target->arrivals, "|=", mask);
  } else {
    ir_line(emitter, "goto okl_end%d;", target->end.id);
    target->end.used = true;
  }
}

/* ---- Branches ---- */

/* Prints `list` in braces after `head`, and adds the lanes that reach its end to `arrivals`. */
static void emit_branch(ir_emitter *emitter, const char *head, const ir_list *list, ir_mask mask,
                        ir_mask arrivals) {
  label skip = new_label(emitter);
  ir_open(emitter, "%s{", head);
  update_mask(emitter, arrivals, "|=", emit_values(emitter, list->first, NULL, mask, &skip));
  place_label(emitter, &skip);
  okl_ir_close(emitter);
}

/* Whether a copy of `list` for when all lanes are active would be enough faster, and short enough. */
static bool deserves_copy(const ir_list *list) {
  int size = 0, gathers = 0;
  bool gains = false;
  ir_each_within (value, list) {
    size += ir_is_library_math(value) ? MATH_SIZE : 1;
    if (size > MOST_DUPLICATED) return false;
    gains |= value->kind == IR_SERIAL;
    if (!ir_is_access(value) || value->serial) continue;
    ir_access_kind kind = okl_ir_access_kind(value);
    if (kind == IR_SCATTERED && !ir_is_likely_contiguous(value) && !value->group) ++gathers;
    else gains |= kind != IR_SCALAR_ACCESS || value->streams;
  }
  return gains || gathers > 1; /* A mask costs one gather less than the test would. */
}

/* A comparison of affine values holds in every lane if it holds in the first and the last. Returns that
 * test on scalars, or NULL if `condition` is not made of such comparisons. */
static const char *holds_at_both_ends(ir_emitter *emitter, const ir_value *condition, bool wanted,
                                      int depth) {
  if (ir_is_uniform(condition))
    return ir_format(emitter, "%s%s", wanted ? "" : "!", okl_ir_scalar(emitter, condition, 0));
  if (depth == MOST_TERM_DEPTH || condition->serial || condition->kind > IR_BINARY) return NULL;
  const ir_value *left = condition->operands[0];
  if (condition->kind == IR_UNARY) return holds_at_both_ends(emitter, left, !wanted, depth + 1);
  const ir_value *right = condition->operands[1];
  if (condition->op == (wanted ? OKL_BIT_AND : OKL_BIT_OR)) {
    const char *first = holds_at_both_ends(emitter, left, wanted, depth + 1);
    const char *second = holds_at_both_ends(emitter, right, wanted, depth + 1);
    return first && second ? ir_format(emitter, "%s && %s", first, second) : NULL;
  }
  if (condition->op < OKL_LESS || !okl_ir_is_exact(left) || !okl_ir_is_exact(right)) return NULL;
  bool is_less = (condition->op <= OKL_LESS_EQUAL) == wanted;
  bool last_decides = (ir_stride(left) > ir_stride(right)) == is_less;
  long lane = last_decides ? ir_gang_lanes(emitter) - 1 : 0;
  return ir_format(emitter, "%s(%s + %ld %s %s + %ld)", wanted ? "" : "!", okl_ir_base(emitter, left, 0),
                   lane * ir_stride(left), okl_operator_name(condition->op), okl_ir_base(emitter, right, 0),
                   lane * ir_stride(right));
}

/* The test that `condition` is `wanted` in all the lanes that exist. */
static const char *all_lanes(ir_emitter *emitter, const ir_value *condition, bool wanted) {
  const char *test = holds_at_both_ends(emitter, condition, wanted, 0);
  return test ? test
              : ir_format(emitter, "!%s",
                          any_lane(emitter, new_mask(emitter, (ir_mask){0}, condition, !wanted)));
}

/* How many lanes at the start of the gang take one side of `choice`, if no others do; else 0. */
static int known_prefix(const ir_emitter *emitter, const ir_value *choice, bool side, ir_mask entry) {
  int64_t end;
  if (entry.id || emitter->start < 0 ||
      !okl_ir_lanes_below(emitter->region, choice->operands[0], !side, &end))
    return 0;
  int64_t lanes = end - emitter->start;
  return lanes > 0 && lanes < ir_gang_lanes(emitter) ? (int)lanes : 0;
}

static void emit_masked_branch(ir_emitter *emitter, const ir_value *choice, bool side, ir_mask entry,
                               ir_mask arrivals) {
  const ir_list *list = side ? &choice->construct->body : &choice->construct->otherwise;
  if (!list->first && !arrivals.id) return;
  ir_mask taken = new_mask(emitter, entry, choice->operands[0], side);
  taken.prefix = known_prefix(emitter, choice, side, entry);
  if (okl_ir_only_merges(list))
    update_mask(emitter, arrivals, "|=", emit_values(emitter, list->first, NULL, taken, NULL));
  else emit_branch(emitter, ir_format(emitter, "if (%s) ", any_lane(emitter, taken)), list, taken, arrivals);
}

/* Where all lanes are active and take one side, that side runs without masks. */
static void emit_divergent_if(ir_emitter *emitter, const ir_value *choice, ir_mask mask, ir_mask arrivals) {
  bool may_agree =
      !mask.id && !known_prefix(emitter, choice, true, mask) && !known_prefix(emitter, choice, false, mask);
  int copies = 0;
  for (int side = 1; side >= 0 && may_agree; --side) {
    const ir_list *list = side ? &choice->construct->body : &choice->construct->otherwise;
    if (!deserves_copy(list)) continue;
    emit_branch(emitter, ir_format(emitter, "if (%s) ", all_lanes(emitter, choice->operands[0], side)), list,
                mask, arrivals);
    ir_open(emitter, "else {");
    ++copies;
  }
  emit_masked_branch(emitter, choice, true, mask, arrivals);
  emit_masked_branch(emitter, choice, false, mask, arrivals);
  while (copies--) okl_ir_close(emitter);
}

static void emit_if(ir_emitter *emitter, const ir_value *value, ir_mask mask, ir_mask arrivals) {
  const ir_construct *choice = value->construct;
  if (diverges(emitter, value)) {
    emit_divergent_if(emitter, value, mask, arrivals);
    return;
  }
  emit_branch(emitter, ir_format(emitter, "if (%s) ", okl_ir_scalar(emitter, value->operands[0], 0)),
              &choice->body, mask, arrivals);
  if (choice->otherwise.first || arrivals.id)
    emit_branch(emitter, "else ", &choice->otherwise, mask, arrivals);
}

/* ---- Loops ---- */

/* Runs the loop without masks until the first lane is about to leave it. */
static void emit_while_all_stay(ir_emitter *emitter, const ir_value *loop, const ir_value *test,
                                const char *head) {
  ir_mask all = {0};
  ir_line(emitter, "#pragma nounroll");
  ir_open(emitter, "%s {", head);
  emit_values(emitter, loop->construct->body.first, test, all, NULL);
  ir_line(emitter, "if (!(%s)) break;", all_lanes(emitter, test->operands[0], true));
  emit_values(emitter, test->next, NULL, all, NULL);
  okl_ir_close(emitter);
}

void okl_ir_emit_passes(ir_emitter *emitter, const char *gang_loop, int gangs) {
  const ir_value *loop = emitter->wide_loop;
  const ir_values *phis = &loop->construct->carried;
  okl_each (phi, phis)
    ir_each_place (place, emitter, *phi)
      ir_line(emitter, "%s %s;", okl_ir_type(emitter, *phi),
              kept_variable(emitter, *phi, place, ir_format(emitter, "%d", gangs)));
  ir_line(emitter, "bool okl_has_passed = 0;");
  ir_open(emitter, "for (bool okl_more = okl_liberties & %d; okl_more; okl_has_passed = 1) {",
          OKL_MAY_PREFETCH);
  ir_line(emitter, "#pragma nounroll");
  ir_open(emitter, "%s{", gang_loop);
  emit_values(emitter, emitter->region->body.first, loop, (ir_mask){0}, NULL);
  declare_phis(emitter, phis);
  ir_line(emitter, "int okl_trips = 0;");
  emit_while_all_stay(emitter, loop, okl_ir_opening_test(loop),
                      ir_format(emitter, "for (; okl_trips < %d; ++okl_trips)", PASS_TRIPS));
  ir_line(emitter, "if (okl_trips < %d) okl_more = 0;", PASS_TRIPS);
  okl_each (phi, phis)
    ir_each_place (place, emitter, *phi)
      ir_line(emitter, "%s = %s;", kept_variable(emitter, *phi, place, this_gang(emitter)),
              phi_variable(emitter, *phi, place));
  okl_ir_close(emitter);
  okl_ir_close(emitter);
}

/* The vector instructions of `list` once its loops are unrolled as they will be. */
static int64_t unrolled_size(const ir_emitter *emitter, const ir_list *list, bool *indexes_own);

static bool unrolls(const ir_emitter *emitter, const ir_value *loop, int64_t *size, bool *indexes_own) {
  bool own = false;
  int64_t body = unrolled_size(emitter, &loop->construct->body, &own), trips = loop->construct->trips;
  /* A lane's own array can live in registers only once its subscripts are constant. */
  bool full = trips && !diverges(emitter, loop) && loop->construct->unroll != 1 &&
              trips * (body + 1) <= (own                                           ? MOST_UNROLLED
                                     : emitter->rows > 1 && trips <= emitter->rows ? SMALL_STENCIL
                                                                                   : SMALL_BODY);
  *size = full ? trips * body : body;
  *indexes_own |= own;
  return full;
}

static int64_t unrolled_size(const ir_emitter *emitter, const ir_list *list, bool *indexes_own) {
  int64_t size = 0, nested;
  ir_each (value, list) {
    if (value->kind == IR_LOOP) {
      unrolls(emitter, value, &nested, indexes_own);
      size += nested;
    } else if (ir_is_construct(value)) {
      size += unrolled_size(emitter, &value->construct->body, indexes_own) +
              unrolled_size(emitter, &value->construct->otherwise, indexes_own);
    } else if (value->kind == IR_STORE || (ir_is_varying(value) && value->kind != IR_PHI)) {
      bool scattered = ir_is_access(value) && ir_lies_apart(value);
      size += (int64_t)emitter->rows * emitter->columns * (scattered ? emitter->width : 1);
      *indexes_own |= ir_is_access(value) && value->operands[0]->root->kind == IR_OBJECT;
    }
  }
  return size;
}

/* At the start of the gang, for which `loop` is NULL, or at the end of a trip. */
static void emit_fetches(ir_emitter *emitter, const ir_value *loop) {
  const ir_region *region = emitter->region;
  if (region->lookahead && region->fetching_loop == loop && ir_gang_lanes(emitter) >= region->fetching_lanes)
    okl_ir_emit_fetches(emitter->printer, region->lookahead,
                        region->fetched_share * emitter->rows / (double)(loop ? loop->construct->trips : 1));
}

static void emit_loop(ir_emitter *emitter, const ir_value *loop, ir_mask mask, exit_target *target) {
  const ir_list *body = &loop->construct->body;
  declare_phis(emitter, &loop->construct->carried);
  ir_mask staying = mask;
  if (diverges(emitter, loop)) {
    const ir_value *test = mask.id ? NULL : okl_ir_opening_test(loop);
    if (test && deserves_copy(body)) emit_while_all_stay(emitter, loop, test, "for (;;)");
    staying = new_mask(emitter, mask, NULL, true);
  }
  int64_t size;
  bool indexes_own = false;
  if (unrolls(emitter, loop, &size, &indexes_own)) ir_line(emitter, "#pragma unroll");
  else if (!ir_is_lone(emitter, loop)) ir_line(emitter, "#pragma nounroll");
  ir_open(emitter, "for (;;) {");
  ir_mask end = emit_values(emitter, body->first, NULL, staying, &target->end);
  emit_fetches(emitter, loop);
  if (end.dead) ir_line(emitter, "break;");
  else if (end.id != staying.id) update_mask(emitter, staying, "=", end);
  okl_ir_close(emitter);
}

/* ---- One lane at a time ---- */

/* The values of a SERIAL that code after it uses. */
static ir_values results_of(ir_emitter *emitter, const ir_value *serial) {
  ir_values results = {0};
  ir_each (value, &serial->construct->body)
    if (value->outlives_serial) okl_push(emitter->arena, &results, value);
  return results;
}

static void emit_serial(ir_emitter *emitter, const ir_value *serial, ir_mask mask) {
  ir_values results = results_of(emitter, serial);
  const char **vectors = okl_arena_array(emitter->arena, const char *, results.count);
  for (int i = 0; i < results.count; ++i) {
    vectors[i] = okl_ir_name(emitter, results.items[i], (ir_place){0});
    okl_ir_define(emitter, results.items[i], (ir_place){0}, "0");
  }
  int size = 0;
  ir_each_within (value, &serial->construct->body)
    size += value->kind == IR_LOOP || value->kind == IR_CALL ? SHORT_SERIAL : 1;
  if (size < SHORT_SERIAL && !mask.id) ir_line(emitter, "#pragma unroll");
  ir_open(emitter, "for (int okl_l = 0; okl_l < %d; ++okl_l) {", emitter->last_lanes);
  if (mask.id) ir_line(emitter, "if (%s[okl_l] >= 0) continue;", okl_ir_mask(emitter, mask, 0));
  emitter->serial = serial;
  emit_values(emitter, serial->construct->body.first, NULL, (ir_mask){0}, NULL);
  for (int i = 0; i < results.count; ++i) {
    const ir_value *result = results.items[i];
    ir_line(emitter, "%s[okl_l] = %s%s;", vectors[i],
            result->is_pointer         ? "(unsigned long)"
            : result->type == OKL_BOOL ? "-(int)"
                                       : "",
            okl_ir_name(emitter, result, (ir_place){0}));
  }
  emitter->serial = NULL;
  okl_ir_close(emitter);
}

/* ---- Lists ---- */

/* Returns the lanes that are active after it. */
static ir_mask emit_construct(ir_emitter *emitter, const ir_value *value, ir_mask mask) {
  declare_phis(emitter, &value->construct->phis);
  exit_target target = {.end = new_label(emitter)};
  if (loses_lanes(emitter, value)) target.arrivals = new_mask(emitter, mask, NULL, false);
  okl_map_put(emitter->arena, &emitter->targets, value, &target);
  if (value->kind == IR_IF) emit_if(emitter, value, mask, target.arrivals);
  else if (value->kind == IR_LOOP) emit_loop(emitter, value, mask, &target);
  else if (value->kind == IR_BLOCK) emit_branch(emitter, "", &value->construct->body, mask, target.arrivals);
  else if (emitter->all_serial) emit_values(emitter, value->construct->body.first, NULL, mask, NULL);
  else emit_serial(emitter, value, mask);
  okl_map_put(emitter->arena, &emitter->targets, value, NULL);
  place_label(emitter, &target.end);
  return target.arrivals.id ? target.arrivals : mask;
}

/* Prints the values from `first` up to `end`, and returns the lanes that get past them. If on the way
 * none is left, the code jumps to `skip`. */
static ir_mask emit_values(ir_emitter *emitter, const ir_value *first, const ir_value *end, ir_mask mask,
                           label *skip) {
  for (const ir_value *value = first; value != end; value = value->next) {
    okl_print_line_marker(emitter->printer, value->location);
    if (ir_is_computed(value)) {
      okl_ir_emit_operation(emitter, value, mask);
    } else if (value->kind == IR_PHI) {
      ir_each_place (place, emitter, value)
        okl_ir_define(emitter, value, place, phi_variable(emitter, value, place));
    } else if (value->kind == IR_REDUCE) {
      okl_ir_emit_reduction(emitter, value, mask);
    } else if (ir_is_access(value)) {
      okl_ir_emit_access(emitter, value, mask);
    } else if (value->kind == IR_ATOMIC || value->kind == IR_CALL) {
      okl_ir_emit_call(emitter, value);
    } else if (value->kind == IR_SET) {
      emit_set(emitter, value, mask);
    } else if (value->kind == IR_EXIT) {
      emit_exit(emitter, value, mask);
      return dead;
    } else if (ir_is_construct(value)) {
      mask = emit_construct(emitter, value, mask);
      if (!loses_lanes(emitter, value)) continue;
      ir_line(emitter, "if (!%s) goto okl_end%d;", any_lane(emitter, mask), skip->id);
      skip->used = true;
    }
  }
  okl_print_line_marker(emitter->printer, emitter->region->loop->location);
  if (!end) okl_ir_emit_prefetches(emitter, first, mask);
  return mask;
}

void okl_ir_declare_objects(ir_emitter *emitter) {
  int lanes = emitter->rows * emitter->columns * emitter->width;
  okl_each (object, &emitter->region->objects)
    ir_line(emitter, "__attribute__((aligned(64))) char okl_object%d[%ld];", (*object)->id,
            (long)(*object)->bytes * lanes);
}

void okl_ir_emit_body(ir_emitter *emitter, ir_mask mask) {
  okl_ir_declare_objects(emitter);
  emit_fetches(emitter, NULL);
  emit_values(emitter, emitter->region->body.first, NULL, mask, NULL);
}
