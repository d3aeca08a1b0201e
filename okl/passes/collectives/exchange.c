/* Writes a collective as plain code. Lanes pass their values through shared arrays, or on CUDA and HIP
 * through shuffles, and every way of scanning keeps the order that primitives.h lays down. */
#include "okl/passes/collectives/exchange.h"

#include "okl/passes/collectives/primitives.h"
#include "okl/passes/linear.h"

enum { GROUP = OKL_GROUP_LANES, MOST_GROUPS = 1024 / GROUP /* In a block of CUDA or HIP. */ };
enum { MOST_UNROLLED_BYTES = 16 };

const okl_builtin okl_group_shuffle = {"okl_shuffle", OKL_BUILTIN_VENDOR, ""};
const okl_builtin okl_vector_scans[OKL_SCAN_OPERATORS] = {
    {"add", OKL_BUILTIN_VENDOR, ""}, {"multiply", OKL_BUILTIN_VENDOR, ""}, {"and", OKL_BUILTIN_VENDOR, ""},
    {"or", OKL_BUILTIN_VENDOR, ""},  {"xor", OKL_BUILTIN_VENDOR, ""},      {"min", OKL_BUILTIN_VENDOR, ""},
    {"max", OKL_BUILTIN_VENDOR, ""}};

typedef struct writer {
  okl_exchanges *shared;
  okl_unit *unit;
  const okl_lane_order *order;
  const okl_collective *collective;
  const okl_type *type; /* Of the values. */
  okl_location at;
  okl_node *combination; /* Of a scan. */
  okl_symbol *lane;
  okl_sequence *out; /* Where statements go. */
  okl_meeting meeting;
} writer;

/* ---- Expressions and statements ---- */

static okl_node *use(const writer *w, okl_symbol *variable) {
  return okl_make_variable(w->unit, variable, w->at);
}

static okl_node *number(const writer *w, int64_t value) {
  return okl_make_integer(w->unit, OKL_I32, value, w->at);
}

static okl_node *lane_count(const writer *w) { return okl_clone(w->unit, w->order->count); }

static okl_node *apply(const writer *w, okl_node *left, okl_operator op, okl_node *right) {
  if (left->kind == OKL_NODE_BINARY && op >= OKL_BIT_AND && op <= OKL_BIT_XOR)
    left->flags |= OKL_PARENTHESIZED;
  return okl_is_comparison(op) ? okl_make_binary(w->unit, op, left, right)
                               : okl_arithmetic(w->unit, left, op, right);
}

/* `variable op value` */
static okl_node *with(const writer *w, okl_symbol *variable, okl_operator op, int64_t value) {
  return apply(w, use(w, variable), op, number(w, value));
}

static okl_node *element(const writer *w, okl_symbol *array, okl_node *index) {
  return okl_make_index(w->unit, use(w, array), index);
}

static okl_node *choose(const writer *w, okl_node *condition, okl_node *then, okl_node *otherwise) {
  return okl_node_new(w->unit, OKL_NODE_CONDITIONAL, okl_unqualified(w->unit, then->type), w->at, condition,
                      then, otherwise);
}

static okl_symbol *new_variable(const writer *w, const char *name, const okl_type *type) {
  return okl_symbol_new(w->unit, name, okl_unqualified(w->unit, type), w->at);
}

static okl_symbol *declare(const writer *w, const char *name, okl_node *value) {
  okl_symbol *variable = new_variable(w, name, value->type);
  okl_append(w->out, okl_make_declaration(w->unit, variable, value));
  return variable;
}

static void assign(const writer *w, okl_node *target, okl_node *value) {
  okl_append(w->out, okl_make_assignment(w->unit, target, value));
}

static void meet(writer *w) {
  okl_append(w->out, w->meeting.barrier = okl_make_simple(w->unit, OKL_NODE_BARRIER, w->at));
}

/* The statements of a branch or loop that is being written. */
typedef struct body {
  okl_node *block;
  okl_sequence statements, *around;
} body;

static void enter(writer *w, body *entered, okl_node *statement) {
  okl_append(w->out, statement);
  entered->around = w->out;
  w->out = &entered->statements;
}

static void leave(writer *w, const body *entered) {
  entered->block->first_child = entered->statements.first;
  w->out = entered->around;
}

static void enter_if(writer *w, body *branch, okl_node *condition) {
  *branch = (body){.block = okl_make_simple(w->unit, OKL_NODE_BLOCK, w->at)};
  enter(w, branch, okl_make_if(w->unit, condition, branch->block));
}

/* `for (int index = first; index < end; index = next)` */
static void enter_loop(writer *w, body *loop, okl_symbol *index, okl_node *first, okl_node *end,
                       okl_node *next) {
  okl_node *node = okl_make_loop(w->unit, index, first, OKL_LESS, end, next, (okl_sequence){0});
  *loop = (body){.block = okl_loop_body(node)};
  enter(w, loop, node);
}

static okl_symbol *new_index(const writer *w, const char *name) {
  return new_variable(w, name, okl_scalar_type(OKL_I32));
}

/* ---- Shared storage ---- */

static okl_symbol *declare_shared(const writer *w, const char *name, const okl_type *type) {
  okl_symbol *shared = new_variable(w, name, type);
  shared->storage = OKL_STORAGE_SHARED;
  shared->is_made_shared = true;
  okl_append(&w->shared->storage, okl_make_declaration(w->unit, shared, NULL));
  return shared;
}

/* An array with an element for each lane of the block, in whole groups. */
static const okl_type *slots_type(const writer *w) {
  okl_unit *unit = w->unit;
  okl_node *length = okl_make_integer(unit, OKL_I64, 1, w->at);
  for (int axis = 0; axis < OKL_AXES; ++axis) {
    okl_node *lanes = okl_as_integer(unit, OKL_I64, okl_clone(unit, w->shared->nest->lanes[axis]));
    length = apply(w, length, OKL_MULTIPLY, okl_greater(unit, lanes, number(w, 1)));
  }
  length = apply(w, okl_plus(unit, length, GROUP - 1), OKL_BIT_AND, number(w, -GROUP));
  okl_type *type = okl_copy_type(unit, okl_array_of(unit, w->type, OKL_RUN_TIME_LENGTH));
  if (okl_integer_value(length, &type->length)) return type;
  type->length_symbol = new_variable(w, "slot_count", length->type);
  okl_append(&w->shared->storage, okl_make_declaration(unit, type->length_symbol, length));
  return type;
}

static okl_slot_pair *slot_pair(const writer *w) {
  okl_exchanges *shared = w->shared;
  okl_each (pair, &shared->pairs)
    if (okl_same_type(pair->element, w->type)) return pair;
  okl_push(&w->unit->arena, &shared->pairs, (okl_slot_pair){.element = w->type});
  return &shared->pairs.items[shared->pairs.count - 1];
}

/* Returns an array in which each lane has left its value. */
static okl_symbol *fill_slots(const writer *w, okl_node *value) {
  okl_slot_pair *pair = slot_pair(w);
  okl_symbol **slots = &pair->arrays[pair->uses++ % 2];
  if (!*slots) *slots = declare_shared(w, "slots", slots_type(w));
  assign(w, element(w, *slots, use(w, w->lane)), value);
  return *slots;
}

/* ---- Broadcasts and shuffles ---- */

static bool has_shuffles(const writer *w) {
  okl_mode mode = w->unit->request->mode;
  return w->order->is_physical && (mode == OKL_MODE_CUDA || mode == OKL_MODE_HIP);
}

static okl_node *shuffle_in_group(const writer *w, okl_node *value, okl_node *source) {
  okl_node *present = w->order->most <= GROUP
                          ? lane_count(w)
                          : apply(w, lane_count(w), OKL_SUBTRACT, with(w, w->lane, OKL_BIT_AND, -GROUP));
  int64_t count;
  if (okl_integer_value(w->order->count, &count) && count % GROUP == 0) present = number(w, GROUP);
  return okl_make_builtin(w->unit, &okl_group_shuffle, w->type, w->at, value, source, present);
}

static okl_node *write_broadcast(writer *w, okl_node *operand, okl_node *lane) {
  okl_unit *unit = w->unit;
  okl_symbol *value = declare(w, "value", operand), *source = w->meeting.source = declare(w, "source", lane);
  okl_symbol *slot = declare_shared(w, "slot", w->type);
  okl_node *nearest =
      okl_lesser(unit, okl_greater(unit, use(w, source), number(w, 0)), okl_plus(unit, lane_count(w), -1));
  body branch;
  enter_if(w, &branch, apply(w, use(w, w->lane), OKL_EQUAL, okl_as_integer(unit, OKL_I32, nearest)));
  assign(w, use(w, slot), use(w, value));
  leave(w, &branch);
  meet(w);
  return use(w, slot);
}

static okl_node *write_shuffle(writer *w, okl_node *value, okl_node *lane) {
  okl_unit *unit = w->unit;
  okl_symbol *wanted = declare(w, "wanted", lane);
  okl_scalar word = okl_scalar_bytes(lane->type->scalar) == 8 ? OKL_U64 : OKL_U32;
  okl_node *is_present = apply(w, okl_as_integer(unit, word, use(w, wanted)), OKL_LESS,
                               okl_as_integer(unit, word, lane_count(w)));
  okl_node *source = okl_as_integer(unit, OKL_I32, use(w, wanted)), *result;
  if (has_shuffles(w) && w->order->most <= GROUP) {
    source = choose(w, is_present, source, use(w, w->lane));
    result = use(w, declare(w, "value", shuffle_in_group(w, value, source)));
  } else { /* Two loads let the vector form see the pattern of each. */
    okl_symbol *slots = fill_slots(w, value);
    result = choose(w, is_present, element(w, slots, source), element(w, slots, use(w, w->lane)));
  }
  meet(w);
  return result;
}

/* ---- Scans ---- */

/* `target = earlier op later` */
static void combine(const writer *w, okl_node *target, okl_node *earlier, okl_node *later) {
  okl_map operands = {0};
  okl_map_put(&w->unit->arena, &operands, w->collective->earlier, declare(w, "earlier", earlier));
  okl_map_put(&w->unit->arena, &operands, w->collective->later, declare(w, "later", later));
  okl_node *combination = okl_clone(w->unit, w->combination);
  okl_rename(combination, &operands);
  assign(w, target, combination);
}

/* `array[index] = array[source] op array[index]` */
static void combine_elements(const writer *w, okl_symbol *array, okl_node *source, okl_node *index) {
  combine(w, element(w, array, okl_clone(w->unit, index)), element(w, array, source),
          element(w, array, index));
}

/* The steps within a group are written out, since PoCL is slow to compile barriers in loops. */
static bool has_step(const writer *w, int gap) { return gap < GROUP && gap < w->order->most; }

static okl_node *source_at_gap(const writer *w, okl_symbol *lane, int gap) {
  return okl_plus(w->unit, gap == 1 ? use(w, lane) : with(w, lane, OKL_BIT_AND, -gap), -1);
}

/* OKL_SCAN_OPERATORS for any other combination. */
static okl_scan_operator operator_of(const writer *w) {
  const okl_node *node = w->combination, *first = node->first_child;
  if (!first || !first->next || !okl_is_variable(first, w->collective->earlier) ||
      !okl_is_variable(first->next, w->collective->later))
    return OKL_SCAN_OPERATORS;
  if (okl_calls_builtin(node, OKL_BUILTIN_MIN)) return OKL_SCAN_MIN;
  if (okl_calls_builtin(node, OKL_BUILTIN_MAX)) return OKL_SCAN_MAX;
  if (node->kind != OKL_NODE_BINARY) return OKL_SCAN_OPERATORS;
  if (node->op >= OKL_BIT_AND) return OKL_SCAN_AND + (node->op - OKL_BIT_AND);
  return node->op == OKL_ADD ? OKL_SCAN_ADD : OKL_SCAN_MULTIPLY;
}

static void scan_in_turn(writer *w, okl_symbol *slots) {
  okl_symbol *i = new_index(w, "i");
  body loop;
  enter_loop(w, &loop, i, number(w, 1), lane_count(w), with(w, i, OKL_ADD, 1));
  combine_elements(w, slots, with(w, i, OKL_SUBTRACT, 1), use(w, i));
  leave(w, &loop);
}

/* Takes each lane through all the steps, and keeps for each gap the total that its lanes need next. A whole
 * group of small values is unrolled, which leaves no branch. */
static void scan_group(writer *w, okl_symbol *slots, okl_symbol *first, okl_node *size) {
  okl_symbol *group = declare(w, "group", okl_make_address(w->unit, element(w, slots, use(w, first))));
  okl_symbol *carry =
      declare(w, "carry", element(w, group, choose(w, use(w, first), number(w, -1), number(w, 0))));
  okl_symbol *totals[GROUP] = {0}, *i = new_index(w, "i");
  for (int gap = 1; has_step(w, gap); gap *= 2) totals[gap] = declare(w, "total", use(w, carry));
  body loop, branch;
  enter_loop(w, &loop, i, number(w, 0), size, with(w, i, OKL_ADD, 1));
  if (size->kind == OKL_NODE_CONSTANT && okl_size_of(w->type) <= MOST_UNROLLED_BYTES) {
    loop.around->last->attributes = okl_arena_new(&w->unit->arena, okl_loop_attributes);
    loop.around->last->attributes->unroll = OKL_UNROLL_FULLY;
  }
  okl_symbol *value = declare(w, "value", element(w, group, use(w, i)));
  for (int gap = 1; has_step(w, gap); gap *= 2) {
    enter_if(w, &branch, apply(w, with(w, i, OKL_BIT_AND, gap), OKL_EQUAL, number(w, 0)));
    assign(w, use(w, totals[gap]), use(w, value));
    leave(w, &branch);
    enter_if(w, &branch, with(w, i, OKL_BIT_AND, gap));
    combine(w, use(w, value), use(w, totals[gap]), use(w, value));
    leave(w, &branch);
  }
  enter_if(w, &branch, use(w, first));
  combine(w, use(w, value), use(w, carry), use(w, value));
  leave(w, &branch);
  assign(w, element(w, group, use(w, i)), use(w, value));
  leave(w, &loop);
}

static void scan_groups(writer *w, okl_symbol *slots) {
  okl_symbol *first = new_index(w, "first");
  okl_node *whole = apply(w, lane_count(w), OKL_BIT_AND, number(w, -GROUP));
  okl_node *rest = apply(w, lane_count(w), OKL_BIT_AND, number(w, GROUP - 1));
  if (w->order->most >= GROUP) {
    body loop;
    enter_loop(w, &loop, first, number(w, 0), okl_clone(w->unit, whole), with(w, first, OKL_ADD, GROUP));
    scan_group(w, slots, first, number(w, GROUP));
    leave(w, &loop);
  }
  if (okl_is_integer(rest, 0)) return;
  body branch;
  enter_if(w, &branch, okl_clone(w->unit, rest));
  scan_group(w, slots, declare(w, "first", whole), rest);
  leave(w, &branch);
}

/* What the three ways below leave after their barrier: the inclusive scan at lane `last`, which is the lane's
 * own or the one before. */
typedef struct partial_scan {
  okl_node *value;
  okl_symbol *totals; /* If `value` covers only the group: each group's total is the last of `stride`. */
  int stride;
} partial_scan;

/* On a CPU, block-level code scans the whole array. */
static partial_scan scan_in_block(writer *w, okl_node *value, okl_symbol *last) {
  okl_symbol *slots = fill_slots(w, value);
  meet(w);
  okl_sequence work = {0}, *lanes = w->out;
  okl_scan_operator op = operator_of(w);
  w->out = &work;
  if (op != OKL_SCAN_OPERATORS && w->unit->request->vector.bytes) {
    okl_node *values = okl_make_address(w->unit, element(w, slots, number(w, 0)));
    okl_node *call =
        okl_make_builtin(w->unit, &okl_vector_scans[op], okl_void_type(), w->at, values, lane_count(w));
    okl_append(&work, okl_make_statement(w->unit, call));
  } else if (op != OKL_SCAN_OPERATORS && (op > OKL_SCAN_MULTIPLY || okl_is_integer_type(w->type))) {
    scan_in_turn(w, slots); /* No order changes these. */
  } else {
    scan_groups(w, slots);
  }
  w->out = lanes;
  w->meeting.work = okl_make_block(w->unit, work, w->at);
  return (partial_scan){.value = element(w, slots, use(w, last))};
}

/* No lane writes an element in the step in which others read it. */
static partial_scan scan_in_slots(writer *w, okl_node *value, okl_symbol *last) {
  okl_symbol *slots = fill_slots(w, value);
  body branch;
  for (int gap = 1; has_step(w, gap); gap *= 2) {
    meet(w);
    enter_if(w, &branch, with(w, w->lane, OKL_BIT_AND, gap));
    combine_elements(w, slots, source_at_gap(w, w->lane, gap), use(w, w->lane));
    leave(w, &branch);
  }
  meet(w);
  return (partial_scan){element(w, slots, use(w, last)), w->order->most > GROUP ? slots : NULL, GROUP};
}

static okl_symbol *share_totals(writer *w, okl_symbol *value) {
  int64_t groups = (w->order->most + GROUP - 1) / GROUP;
  okl_symbol *totals = declare_shared(
      w, "totals", okl_array_of(w->unit, w->type, groups < MOST_GROUPS ? groups : MOST_GROUPS));
  body branch;
  enter_if(w, &branch, apply(w, with(w, w->lane, OKL_BIT_AND, GROUP - 1), OKL_EQUAL, number(w, GROUP - 1)));
  assign(w, element(w, totals, with(w, w->lane, OKL_DIVIDE, GROUP)), use(w, value));
  leave(w, &branch);
  return totals;
}

static partial_scan scan_by_shuffles(writer *w, okl_node *operand, okl_symbol *last) {
  okl_symbol *value = declare(w, "value", operand);
  body branch;
  for (int gap = 1; has_step(w, gap); gap *= 2) {
    okl_node *source = apply(w, source_at_gap(w, w->lane, gap), OKL_BIT_AND, number(w, GROUP - 1));
    okl_symbol *other = declare(w, "other", shuffle_in_group(w, use(w, value), source));
    enter_if(w, &branch, with(w, w->lane, OKL_BIT_AND, gap));
    combine(w, use(w, value), use(w, other), use(w, value));
    leave(w, &branch);
  }
  partial_scan partial = {use(w, value), w->order->most > GROUP ? share_totals(w, value) : NULL, 1};
  if (last != w->lane) {
    assign(w, use(w, value), shuffle_in_group(w, use(w, value), with(w, last, OKL_BIT_AND, GROUP - 1)));
    if (partial.totals)
      partial.value = choose(w, with(w, w->lane, OKL_BIT_AND, GROUP - 1), partial.value,
                             element(w, partial.totals, with(w, last, OKL_DIVIDE, GROUP)));
  }
  meet(w);
  return partial;
}

static okl_node *group_total(const writer *w, partial_scan partial, okl_node *group) {
  okl_node *first = apply(w, group, OKL_MULTIPLY, number(w, partial.stride));
  return element(w, partial.totals, okl_plus(w->unit, first, partial.stride - 1));
}

static okl_node *complete_scan(writer *w, partial_scan partial, okl_symbol *last) {
  if (!partial.totals) return partial.value;
  okl_symbol *prefix = declare(w, "prefix", partial.value), *group = new_index(w, "group");
  body branch, loop;
  enter_if(w, &branch, with(w, last, OKL_GREATER_EQUAL, GROUP));
  okl_symbol *carry = declare(w, "carry", group_total(w, partial, number(w, 0)));
  enter_loop(w, &loop, group, number(w, 1), with(w, last, OKL_DIVIDE, GROUP), with(w, group, OKL_ADD, 1));
  combine(w, use(w, carry), use(w, carry), group_total(w, partial, use(w, group)));
  leave(w, &loop);
  combine(w, use(w, prefix), use(w, carry), use(w, prefix));
  leave(w, &branch);
  return use(w, prefix);
}

static partial_scan begin_scan(writer *w, okl_node *value, okl_symbol *last) {
  if (okl_is_cpu_mode(w->unit->request->mode)) return scan_in_block(w, value, last);
  return (has_shuffles(w) ? scan_by_shuffles : scan_in_slots)(w, value, last);
}

static okl_node *write_exclusive_scan(writer *w, okl_node *value, okl_node *start) {
  if (okl_holds_kind(start, OKL_NODE_VARIABLE) || okl_has_side_effects(start))
    start = use(w, declare(w, "start", start));
  okl_symbol *last = declare(w, "last", with(w, w->lane, OKL_SUBTRACT, 1));
  partial_scan partial = begin_scan(w, value, last);
  okl_symbol *before = declare(w, "before", start);
  body branch;
  enter_if(w, &branch, with(w, w->lane, OKL_GREATER, 0));
  okl_node *prefix = complete_scan(w, partial, last);
  if (w->collective->has_start) combine(w, use(w, before), use(w, before), prefix);
  else assign(w, use(w, before), prefix);
  leave(w, &branch);
  return use(w, before);
}

static okl_node *write_collective(writer *w, const okl_node *call) {
  okl_node *value = okl_detach(w->unit, call->first_child), *second = okl_detach(w->unit, okl_child(call, 1));
  if (w->collective->form == OKL_BROADCAST) return write_broadcast(w, value, second);
  if (w->collective->form == OKL_SHUFFLE) return write_shuffle(w, value, second);
  w->combination = second;
  if (w->collective->form == OKL_EXCLUSIVE_SCAN) return write_exclusive_scan(w, value, okl_child(call, 2));
  return complete_scan(w, begin_scan(w, value, w->lane), w->lane);
}

void okl_exchange(okl_exchanges *exchanges, const okl_lane_order *order, okl_node *call, okl_sequence *out) {
  const okl_collective *collective = okl_collective_of(call);
  writer w = {exchanges,  exchanges->unit, order,      collective,
              call->type, call->location,  .out = out, .meeting.collective = collective};
  w.lane = declare(&w, "lane", okl_clone(w.unit, order->lane));
  /* The result is read at once, since a later collective reuses the storage. */
  okl_replace(call, use(&w, declare(&w, "result", write_collective(&w, call))));
  okl_push(&w.unit->arena, &exchanges->meetings, w.meeting);
}
