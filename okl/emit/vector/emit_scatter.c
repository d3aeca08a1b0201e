/* Prints the loads and stores whose lanes lie apart in memory. */
#include "okl/emit/vector/emit_access.h"

/* An address as one pointer and a vector of subscripts, which is what the gather instructions take. */
typedef struct subscripted {
  const char *base;
  const ir_value *index;
  int64_t scale;
} subscripted;

static bool split_address(const ir_access *at, subscripted *out) {
  okl_text offsets = {.arena = at->emitter->arena};
  const ir_value *pointer = at->address;
  *out = (subscripted){0};
  for (; !ir_is_uniform(pointer); pointer = pointer->operands[0]) {
    if (pointer->kind != IR_OFFSET || pointer->serial) return false;
    const ir_value *index = pointer->operands[1];
    if (ir_is_uniform(index)) {
      okl_text_format(&offsets, " + %s * %ld", okl_ir_base(at->emitter, index, at->place.row),
                      (long)pointer->scale);
    } else {
      if (out->index || pointer->scale % at->bytes) return false;
      bool widened = index->kind == IR_CONVERT && !index->serial &&
                     okl_scalar_bytes(index->operands[0]->type) == 4 &&
                     !okl_is_real(index->operands[0]->type);
      out->index = widened && pointer->scale == at->bytes ? index->operands[0] : index;
      out->scale = pointer->scale / at->bytes;
    }
  }
  out->base = ir_format(at->emitter, "(%s *)(%s%s)", at->element,
                        okl_ir_base(at->emitter, pointer, at->place.row), okl_text_string(&offsets));
  return out->index != NULL;
}

/* The subscripts and base for a gather or scatter built-in, or NULL where single accesses are better. */
static const char *hardware_subscripts(const ir_access *at, const char **base) {
  ir_emitter *emitter = at->emitter;
  bool pays = emitter->cpu->fast_gather ||
              (at->lanes < 0 && emitter->cpu->mask_registers && at->value->kind == IR_LOAD);
  subscripted parts;
  if (!pays || at->bytes < 4 || !split_address(at, &parts)) return NULL;
  /* The built-ins take subscripts as signed. Clang 22's scatter also steps by the size of a subscript where
   * it should by that of an element, so the two must be equal. */
  bool scatters = at->value->kind == IR_STORE;
  if (scatters && at->bytes == 4 && parts.index->type != OKL_I32) return NULL;
  *base = parts.base;
  const char *index = okl_ir_vector(emitter, parts.index, at->place);
  if (parts.index->type == OKL_U32 || (scatters && at->bytes == 8 && parts.index->type == OKL_I32))
    index = okl_ir_converted(emitter, index, OKL_I64);
  return parts.scale == 1 ? index : ir_format(emitter, "%s * %ld", index, (long)parts.scale);
}

/* A branch for each lane would be mispredicted, so inactive lanes are pointed where they do no harm. */
const char **okl_ir_lane_addresses(const ir_access *at, int64_t bytes) {
  ir_emitter *emitter = at->emitter;
  const char **addresses = okl_arena_array(emitter->arena, const char *, emitter->width);
  if (at->lanes >= 0) {
    for (int lane = 0; lane < at->lanes; ++lane) {
      const char *address = okl_ir_lane(emitter, at->address, at->place, ir_format(emitter, "%d", lane));
      addresses[lane] = bytes ? ir_format(emitter, "(%s + %ld)", address, (long)bytes) : address;
    }
    return addresses;
  }
  int id = ++*emitter->next_id;
  const char *type = okl_ir_vector_type(emitter, OKL_U64);
  ir_line(emitter, "long okl_nowhere%d[2];", id);
  ir_line(emitter, "%s okl_where%d = %s;", type, id,
          okl_ir_blend(emitter, at->mask, at->place.column,
                       ir_format(emitter, "%s + %luUL", okl_ir_vector(emitter, at->address, at->place),
                                 (unsigned long)bytes),
                       ir_format(emitter, "(%s)(unsigned long)okl_nowhere%d", type, id)));
  for (int lane = 0; lane < ir_lanes_in(emitter, at->place.column); ++lane)
    addresses[lane] = ir_format(emitter, "okl_where%d[%d]", id, lane);
  return addresses;
}

static const char *gather_anywhere(const ir_access *at) {
  ir_emitter *emitter = at->emitter;
  const char *base, *subscripts = hardware_subscripts(at, &base);
  if (subscripts)
    return ir_format(emitter, "__builtin_masked_gather(%s, %s, %s, (%s)0)",
                     okl_ir_bits(emitter, ir_mask_of(at)), subscripts, base, at->vector);
  const char **addresses = okl_ir_lane_addresses(at, 0);
  okl_text list = {.arena = emitter->arena};
  for (int lane = 0; lane < emitter->width && addresses[lane]; ++lane)
    okl_text_format(&list, "%s*(%s *)%s", lane ? ", " : "", at->element, addresses[lane]);
  return ir_format(emitter, "(%s){%s}", at->vector, okl_text_string(&list));
}

static void scatter_anywhere(const ir_access *at, const char *data) {
  ir_emitter *emitter = at->emitter;
  const char *base, *subscripts = hardware_subscripts(at, &base);
  if (subscripts) {
    ir_line(emitter, "__builtin_masked_scatter(%s, %s, %s, %s);", okl_ir_bits(emitter, ir_mask_of(at)),
            subscripts, data, base);
    return;
  }
  const char **addresses = okl_ir_lane_addresses(at, 0);
  for (int lane = 0; lane < emitter->width && addresses[lane]; ++lane)
    okl_ir_store_lanes(at, addresses[lane], data, lane, 1);
}

/* The test that a scattered access is contiguous after all, where that is likely; else NULL. */
static const char *contiguity_test(const ir_access *at) {
  ir_emitter *emitter = at->emitter;
  subscripted parts;
  if (!ir_is_likely_contiguous(at->value) || !split_address(at, &parts) || parts.scale != 1) return NULL;
  /* An unsigned subscript that steps by one only has to stop short of wrapping. */
  if (parts.index->type == OKL_U32 && ir_stride(parts.index) == 1)
    return ir_format(emitter, "%s <= %luU", okl_ir_lane(emitter, parts.index, at->place, "0"),
                     UINT32_MAX + 1UL - (unsigned)emitter->width);
  if (!ir_is_whole(at)) return NULL;
  const char *index = okl_ir_vector(emitter, parts.index, at->place),
             *type = okl_ir_vector_type(emitter, parts.index->type);
  return ir_format(emitter, "(%s)[0] < (%s)[%d] && __builtin_reduce_and(%s == (%s)(%s)[0] + (%s){%s})", index,
                   index, emitter->width - 1, index, type, index, type,
                   okl_number_list(emitter->arena, emitter->width, 0, 1));
}

static const char *first_address(const ir_access *at) {
  return okl_ir_lane(at->emitter, at->address, at->place, "0");
}

const char *okl_ir_gather(const ir_access *at) {
  const char *test = contiguity_test(at);
  if (!test) return gather_anywhere(at);
  return ir_format(at->emitter, "%s ? (%s)%s : %s", test, at->vector,
                   okl_ir_load_active(at, first_address(at), ir_mask_of(at)), gather_anywhere(at));
}

void okl_ir_scatter(const ir_access *at, const char *data) {
  const char *test = contiguity_test(at);
  if (test)
    ir_line(at->emitter, "if (%s) %s;", test,
            okl_ir_store_active(at, first_address(at), ir_mask_of(at), data));
  ir_open(at->emitter, "%s{", test ? "else " : "");
  scatter_anywhere(at, data);
  okl_ir_close(at->emitter);
}
