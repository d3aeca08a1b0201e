/* Tells the user what became of an @inner loop, and which of its lines miss the fast path. */
#include "okl/emit/vector/stages.h"

void okl_explain_line(okl_unit *unit, okl_text *out, okl_location where, const char *kind, const char *text) {
  okl_position position = okl_position_of(unit, where);
  okl_text_format(out, "%s:%d:%d: %s: %s\n", position.path, position.line, position.column, kind, text);
}

static const char *why_serial(const ir_value *serial) {
  ir_each_within (value, &serial->construct->body) {
    if (value->kind == IR_ATOMIC) return "this @atomic update runs lane by lane";
    if (value->kind == IR_CALL) return "this call runs lane by lane";
  }
  return "this update runs lane by lane, since lanes may share its address";
}

static const char *remark_on(const ir_region *region, const ir_value *value) {
  if (value->kind == IR_SERIAL) return why_serial(value);
  if (value->serial) return NULL;
  if (value->kind == IR_SPLIT) return "the lanes run in segments that have one quotient each";
  if (value->kind == IR_REDUCE) return "the lanes make this update as one, by their total";
  if (value->kind == IR_LOOP && value->divergent)
    return "lanes leave this loop at different times, under masks";
  if (!ir_is_access(value)) return NULL;
  bool loads = value->kind == IR_LOAD;
  if (value->group && value->group->is_dense)
    return region->any_lane_order
               ? "these pairs move as whole vectors, since the order of the lanes does not matter"
               : "these pairs lie side by side, and are sorted into two vectors";
  if (value->group) return "each lane moves this with its neighbours in memory, as one short vector";
  if (okl_ir_access_kind(value) == IR_STRIDED) return loads ? "a strided load" : "a strided store";
  if (okl_ir_access_kind(value) != IR_SCATTERED) return NULL;
  if (ir_is_likely_contiguous(value)) return "this access is tested for being contiguous when it runs";
  return loads ? "a gather" : "a scatter";
}

void okl_ir_explain(const ir_region *region, ir_strategy strategy, okl_text *out) {
  okl_arena *arena = &region->unit->arena;
  if (strategy.width == 1) {
    okl_explain_line(region->unit, out, region->loop->location, "not vectorised", strategy.reason);
    if (region->refusal)
      okl_explain_line(region->unit, out, region->refusal_location, "note", "the cause is here");
    return;
  }
  int vectors = strategy.rows * strategy.columns;
  const char *text = okl_format(arena, "%d lanes in a vector", strategy.width);
  if (vectors > 1) text = okl_format(arena, "%s, %d vectors at a time", text, vectors);
  if (strategy.rows > 1) text = okl_format(arena, "%s from %d rows", text, strategy.rows);
  if (region->is_flat) text = okl_format(arena, "%s, running on from row to row", text);
  okl_explain_line(region->unit, out, region->loop->location, "vectorised", text);
  if (region->unrolls_loops)
    okl_explain_line(region->unit, out, region->loop->location, "note",
                     "short loops through records are unrolled");
  okl_map told = {0};
  ir_each_within (value, &region->body) {
    const char *remark = remark_on(region, value);
    const void *place = ir_key((uint64_t)value->location.position << 32 | value->location.expansion << 1 | 1);
    if (!remark || okl_map_get(&told, place) == remark) continue;
    okl_map_put(arena, &told, place, remark);
    okl_explain_line(region->unit, out, value->location, "note", remark);
  }
}
