/* Prints loads and stores. An inactive lane never touches memory that is not its own. */
#include "okl/emit/vector/emit.h"

enum { MOST_INTERLEAVED = 4 };

/* One vector's worth of a load or store. */
typedef struct access {
  ir_emitter *emitter;
  const ir_value *value, *address;
  ir_place place;
  ir_mask mask;
  const char *element, *vector; /* Type names. */
  int bytes;
} access;

static bool is_full(const access *at) { return okl_ir_is_full(at->emitter, at->mask, at->place.column); }
static const char *mask_of(const access *at) { return okl_ir_mask(at->emitter, at->mask, at->place.column); }

/* The address that lies `bytes` past the first lane's, where that is affine. */
static const char *address_past(const access *at, int64_t bytes) {
  const char *base = okl_ir_base(at->emitter, at->address, at->place.row);
  bytes += (int64_t)at->place.column * at->emitter->width * ir_stride(at->address);
  return bytes ? ir_format(at->emitter, "(%s + %ld)", base, (long)bytes) : base;
}

static const char *whole_vector(const access *at, const char *address) {
  return ir_format(at->emitter, "*(%su *)%s", at->vector, address);
}

/* Lanes' own storage is padded to whole vectors, and no other thread sees it. */
static bool owns_whole_vector(const access *at) {
  const ir_emitter *emitter = at->emitter;
  if (at->address->root->kind == IR_OBJECT) return true;
  return okl_ir_is_private(at->address) && emitter->aligned && emitter->region->loop->loop->axis == 0 &&
         ir_stride(at->address) > 0;
}

static const char *reversed(const access *at, const char *vector) {
  int width = at->emitter->width;
  return ir_format(at->emitter, "__builtin_shufflevector(%s, %s, %s)", vector, vector,
                   okl_number_list(at->emitter->arena, width, width - 1, -1));
}

static const char *load_adjacent(const access *at, const char *address, const char *mask) {
  if (is_full(at) || owns_whole_vector(at)) return whole_vector(at, address);
  return ir_format(at->emitter, "__builtin_masked_load(%s, (%s *)%s, (%s)0)", okl_ir_bits(at->emitter, mask),
                   at->element, address, at->vector);
}

static void store_adjacent(const access *at, const char *address, const char *mask, const char *data) {
  ir_emitter *emitter = at->emitter;
  const char *target = whole_vector(at, address);
  if (is_full(at) || (!at->mask.id && at->address->root->kind == IR_OBJECT))
    ir_line(emitter, "%s = %s;", target, data);
  else if (owns_whole_vector(at))
    ir_line(emitter, "%s = %s ? %s : (%s)%s;", target, okl_ir_bits(emitter, mask), data, at->vector, target);
  else
    ir_line(emitter, "__builtin_masked_store(%s, %s, (%s *)%s);", okl_ir_bits(emitter, mask), data,
            at->element, address);
}

/* Without mask registers, a masked store is slower than a few narrow ones. */
static void store_in_pieces(const access *at, const char *data) {
  ir_emitter *emitter = at->emitter;
  for (int done = 0, lanes = emitter->width / 2; lanes; lanes /= 2) {
    if (done + lanes > emitter->last_lanes) continue;
    const char *address = address_past(at, (int64_t)done * at->bytes);
    if (lanes == 1) ir_line(emitter, "*(%s *)%s = (%s)[%d];", at->element, address, data, done);
    else
      ir_line(emitter, "*(%su *)%s = __builtin_shufflevector(%s, %s, %s);",
              okl_vector_type(emitter->printer, at->value->type, lanes), address, data, data,
              okl_number_list(emitter->arena, lanes, done, 1));
    done += lanes;
  }
}

/* Loads all that lies between the first lane's element and the last's, and picks the lanes out of it. */
static const char *load_interleaved(const access *at, int step) {
  ir_emitter *emitter = at->emitter;
  int width = emitter->width, span = (width - 1) * step + 1;
  const char *gathered = whole_vector(at, address_past(at, 0));
  for (int covered = width; covered < span; covered += width) {
    int start = covered + width <= span ? covered : span - width;
    okl_text shuffle = {.arena = emitter->arena};
    okl_text_format(&shuffle, "__builtin_shufflevector(%s, %s", gathered,
                    whole_vector(at, address_past(at, (int64_t)start * at->bytes)));
    for (int lane = 0; lane < width; ++lane) {
      int position = lane * step;
      okl_text_format(&shuffle, ", %d",
                      position < covered         ? (covered == width ? position : lane)
                      : position < start + width ? width + position - start
                                                 : -1);
    }
    okl_text_put(&shuffle, ")");
    gathered = okl_text_string(&shuffle);
  }
  return gathered;
}

/* An address as one pointer and a vector of subscripts, which is what the gather instructions take. */
typedef struct subscripted {
  const char *base;
  const ir_value *index;
  int64_t scale;
} subscripted;

static bool split_address(const access *at, subscripted *out) {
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
static const char *hardware_subscripts(const access *at, const char **base) {
  ir_emitter *emitter = at->emitter;
  bool pays = emitter->cpu->fast_gather ||
              (at->mask.id && emitter->cpu->mask_registers && at->value->kind == IR_LOAD);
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

static const char *element_at(const access *at, const char *lane) {
  return ir_format(at->emitter, "*(%s *)%s", at->element,
                   okl_ir_lane(at->emitter, at->address, at->place, lane));
}

/* Prints `statement` for each active lane `okl_l`, in order. */
static void for_each_lane(const access *at, const char *statement) {
  ir_emitter *emitter = at->emitter;
  ir_line(emitter, "#pragma unroll");
  ir_line(emitter, "for (int okl_l = 0; okl_l < %d; ++okl_l)", ir_lanes_in(emitter, at->place.column));
  if (at->mask.id) ir_line(emitter, "  if (%s[okl_l] < 0) %s;", mask_of(at), statement);
  else ir_line(emitter, "  %s;", statement);
}

static const char *gather(const access *at) {
  ir_emitter *emitter = at->emitter;
  const char *base, *subscripts = hardware_subscripts(at, &base);
  if (subscripts)
    return ir_format(emitter, "__builtin_masked_gather(%s, %s, %s, (%s)0)", okl_ir_bits(emitter, mask_of(at)),
                     subscripts, base, at->vector);
  if (at->mask.id) {
    const char *result = ir_format(emitter, "okl_each%d", ++*emitter->next_id);
    ir_line(emitter, "%s %s = 0;", at->vector, result);
    for_each_lane(at, ir_format(emitter, "%s[okl_l] = %s", result, element_at(at, "okl_l")));
    return result;
  }
  okl_text list = {.arena = emitter->arena};
  for (int lane = 0; lane < ir_lanes_in(emitter, at->place.column); ++lane)
    okl_text_format(&list, "%s%s", lane ? ", " : "", element_at(at, ir_format(emitter, "%d", lane)));
  return ir_format(emitter, "(%s){%s}", at->vector, okl_text_string(&list));
}

static void scatter(const access *at, const char *data) {
  ir_emitter *emitter = at->emitter;
  const char *base, *subscripts = hardware_subscripts(at, &base);
  if (subscripts)
    ir_line(emitter, "__builtin_masked_scatter(%s, %s, %s, %s);", okl_ir_bits(emitter, mask_of(at)),
            subscripts, data, base);
  else for_each_lane(at, ir_format(emitter, "%s = (%s)[okl_l]", element_at(at, "okl_l"), data));
}

/* The test that a scattered access is contiguous after all, where that is likely; else NULL. */
static const char *contiguity_test(const access *at) {
  ir_emitter *emitter = at->emitter;
  subscripted parts;
  if (!is_full(at) || at->address->shape.likely_stride != at->bytes || !split_address(at, &parts) ||
      parts.scale != 1)
    return NULL;
  const char *index = okl_ir_vector(emitter, parts.index, at->place),
             *type = okl_ir_vector_type(emitter, parts.index->type);
  return ir_format(emitter, "(%s)[0] < (%s)[%d] && __builtin_reduce_and(%s == (%s)(%s)[0] + (%s){%s})", index,
                   index, emitter->width - 1, index, type, index, type,
                   okl_number_list(emitter->arena, emitter->width, 0, 1));
}

static const char *first_lanes_vector(const access *at) {
  return whole_vector(at, okl_ir_lane(at->emitter, at->address, at->place, "0"));
}

static const char *last_lanes_address(const access *at) {
  return address_past(at, -(int64_t)(at->emitter->width - 1) * at->bytes);
}

static const char *load_vector(const access *at, ir_access_kind kind) {
  ir_emitter *emitter = at->emitter;
  int64_t stride = ir_stride(at->address);
  if (kind == IR_CONTIGUOUS) return load_adjacent(at, address_past(at, 0), mask_of(at));
  if (kind == IR_REVERSED)
    return reversed(at, load_adjacent(at, last_lanes_address(at), reversed(at, mask_of(at))));
  if (kind == IR_STRIDED && is_full(at) && stride > 0 && stride % at->bytes == 0 &&
      stride / at->bytes <= MOST_INTERLEAVED && stride / at->bytes < emitter->width)
    return load_interleaved(at, (int)(stride / at->bytes));
  const char *test = contiguity_test(at);
  return test ? ir_format(emitter, "%s ? (%s)%s : %s", test, at->vector, first_lanes_vector(at), gather(at))
              : gather(at);
}

static void store_vector(const access *at, ir_access_kind kind) {
  ir_emitter *emitter = at->emitter;
  const char *data = okl_ir_vector(emitter, at->value->operands[1], at->place), *test;
  if (kind == IR_CONTIGUOUS && !at->mask.id && !is_full(at) && !emitter->cpu->mask_registers &&
      !owns_whole_vector(at)) {
    store_in_pieces(at, data);
  } else if (kind == IR_CONTIGUOUS) {
    store_adjacent(at, address_past(at, 0), mask_of(at), data);
  } else if (kind == IR_REVERSED) {
    store_adjacent(at, last_lanes_address(at), reversed(at, mask_of(at)), reversed(at, data));
  } else if ((test = contiguity_test(at))) {
    ir_line(emitter, "if (%s) %s = %s;", test, first_lanes_vector(at), data);
    ir_open(emitter, "else {");
    scatter(at, data);
    okl_ir_close(emitter);
  } else {
    scatter(at, data);
  }
}

static void emit_scalar(ir_emitter *emitter, const ir_value *value, int row) {
  const char *element =
      ir_format(emitter, "*(%s *)%s", value->is_pointer ? "char *" : okl_scalar_text(value->type),
                okl_ir_scalar(emitter, value->operands[0], row));
  if (value->kind == IR_LOAD) okl_ir_define(emitter, value, (ir_place){row, 0}, element);
  else ir_line(emitter, "%s = %s;", element, okl_ir_scalar(emitter, value->operands[1], row));
}

void okl_ir_emit_access(ir_emitter *emitter, const ir_value *value, ir_mask mask) {
  ir_access_kind kind = ir_is_lone(emitter, value) ? IR_SCALAR_ACCESS : okl_ir_access_kind(value);
  bool by_row =
      ir_varies_by_row(value->operands[0]) || ir_varies_by_row(value->operands[value->operand_count - 1]);
  for (int row = 0; row < (by_row ? emitter->rows : 1); ++row) {
    if (kind == IR_SCALAR_ACCESS) emit_scalar(emitter, value, row);
    for (int column = 0; kind != IR_SCALAR_ACCESS && column < emitter->columns; ++column) {
      access at = {emitter,
                   value,
                   value->operands[0],
                   {row, column},
                   mask,
                   okl_scalar_text(value->type),
                   okl_ir_vector_type(emitter, value->type),
                   okl_scalar_bytes(value->type)};
      if (value->kind == IR_LOAD) okl_ir_define(emitter, value, at.place, load_vector(&at, kind));
      else store_vector(&at, kind);
    }
  }
}
