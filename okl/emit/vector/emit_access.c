/* Prints the loads and stores whose lanes lie close enough for whole vectors, and hands on the rest. */
#include "okl/emit/vector/emit_access.h"

#include "okl/emit/cpu/scalar.h"
#include "okl/emit/vector/lookahead.h"

/* The address that lies `bytes` past the first lane's, where that is affine. */
static const char *address_past(const ir_access *at, int64_t bytes) {
  const char *base = okl_ir_base(at->emitter, at->address, at->place.row);
  bytes += (int64_t)at->place.column * at->emitter->width * ir_stride(at->address);
  return bytes ? ir_format(at->emitter, "(%s + %ld)", base, (long)bytes) : base;
}

/* Lanes' own storage is padded to whole vectors, and no other thread sees it. */
static bool owns_whole_vector(const ir_access *at) {
  const ir_emitter *emitter = at->emitter;
  if (at->address->root->kind == IR_OBJECT) return true;
  return okl_ir_is_private(at->address) && emitter->aligned && emitter->region->loop->loop->axis == 0 &&
         ir_stride(at->address) > 0;
}

static const char *reversed(const ir_access *at, const char *vector) {
  int width = at->emitter->width;
  return okl_ir_shuffled(at->emitter, vector, vector, width, width - 1, -1);
}

const char *okl_ir_load_active(const ir_access *at, const char *address, const char *mask) {
  if (ir_is_whole(at)) return ir_vector_at(at, address);
  return ir_format(at->emitter, "__builtin_masked_load(%s, (%s *)%s, (%s)0)", okl_ir_bits(at->emitter, mask),
                   at->element, address, at->vector);
}

const char *okl_ir_store_active(const ir_access *at, const char *address, const char *mask,
                                const char *data) {
  if (ir_is_whole(at)) return ir_format(at->emitter, "%s = %s", ir_vector_at(at, address), data);
  return ir_format(at->emitter, "__builtin_masked_store(%s, %s, (%s *)%s)", okl_ir_bits(at->emitter, mask),
                   data, at->element, address);
}

void okl_ir_store_lanes(const ir_access *at, const char *address, const char *data, int first, int count) {
  ir_emitter *emitter = at->emitter;
  if (count == 1) ir_line(emitter, "*(%s *)%s = (%s)[%d];", at->element, address, data, first);
  else
    ir_line(emitter, "*(%su *)%s = %s;", okl_vector_type(emitter->printer, at->value->type, count), address,
            okl_ir_shuffled(emitter, data, data, count, first, 1));
}

static const char *load_adjacent(const ir_access *at, const char *address, const char *mask) {
  return owns_whole_vector(at) ? ir_vector_at(at, address) : okl_ir_load_active(at, address, mask);
}

/* The partners of a gang lie together only if it is within an aligned run of a power of two lanes. */
static bool partners_stay_together(const ir_emitter *emitter) {
  int lanes = emitter->columns * emitter->width, run = emitter->width;
  while (run < lanes) run *= 2;
  return emitter->start >= 0 ? emitter->start % run == 0
                             : run == lanes && emitter->region->lane->shape.low % run == 0;
}

static bool has_margins(const ir_access *at) {
  const ir_value *root = at->address->root;
  if (okl_ir_access_kind(at->value) == IR_BUTTERFLY && !partners_stay_together(at->emitter)) return false;
  return root->kind == IR_SYMBOL && okl_has_margins(at->emitter->region->unit, root->symbol);
}

/* LLVM makes a masked store of a load, a blend and a store. Without mask registers that is several times
 * slower, so the blend goes through a function that hides it. */
static const char *hiding_function(const ir_access *at) {
  ir_emitter *emitter = at->emitter;
  int bytes = emitter->width * at->bytes;
  if (emitter->cpu->mask_registers || (bytes != 16 && bytes != 32)) return "";
  const char *name = ir_format(emitter, "%s_hidden", at->vector);
  if (okl_first_use(emitter->printer, name))
    okl_text_format(&emitter->printer->prelude,
                    "__attribute__((always_inline))\nstatic inline %s %s(%s v) {\n"
                    "#ifdef __AVX__\n  __asm__(\"\" : \"+x\"(v));\n#endif\n  return v;\n}\n",
                    at->vector, name, at->vector);
  return name;
}

static bool may_keep_old_value(const ir_value *store) {
  const ir_value *data = store->operands[1];
  return data->kind == IR_SELECT &&
         (data->operands[1]->kind == IR_LOAD || data->operands[2]->kind == IR_LOAD);
}

static void store_adjacent(const ir_access *at, const char *address, const char *mask, const char *data) {
  ir_emitter *emitter = at->emitter;
  const char *target = ir_vector_at(at, address);
  bool is_own = owns_whole_vector(at);
  bool rest_is_padding =
      !at->mask.id && is_own && (at->address->root->kind == IR_OBJECT || emitter->region->ends_row);
  if (ir_is_whole(at) || rest_is_padding)
    ir_line(emitter, "%s = %s(%s);", target, may_keep_old_value(at->value) ? hiding_function(at) : "", data);
  else if (is_own || has_margins(at))
    ir_line(emitter, "%s = %s(%s ? %s : (%s)%s);", target, at->mask.id ? hiding_function(at) : "",
            okl_ir_bits(emitter, mask), data, at->vector, target);
  else ir_line(emitter, "%s;", okl_ir_store_active(at, address, mask, data));
}

/* Without mask registers, a masked store is slower than a few narrow ones. */
static void store_in_pieces(const ir_access *at, const char *data) {
  for (int done = 0, lanes = at->emitter->width / 2; lanes; lanes /= 2) {
    if (done + lanes > at->lanes) continue;
    okl_ir_store_lanes(at, address_past(at, (int64_t)done * at->bytes), data, done, lanes);
    done += lanes;
  }
}

/* Loads all that lies between the first lane's element and the last's, and picks the lanes out of it. */
static const char *load_interleaved(const ir_access *at, int step) {
  ir_emitter *emitter = at->emitter;
  int width = emitter->width, span = (width - 1) * step + 1;
  const char *gathered = ir_vector_at(at, address_past(at, 0));
  for (int covered = width; covered < span; covered += width) {
    int start = covered + width <= span ? covered : span - width;
    okl_text shuffle = {.arena = emitter->arena};
    okl_text_format(&shuffle, "__builtin_shufflevector(%s, %s", gathered,
                    ir_vector_at(at, address_past(at, (int64_t)start * at->bytes)));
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

static const char *last_lanes_address(const ir_access *at) {
  return address_past(at, -(int64_t)(at->emitter->width - 1) * at->bytes);
}

/* The partners of an aligned vector's lanes fill another such vector. */
static const char *partners_address(const ir_access *at) {
  ir_emitter *emitter = at->emitter;
  return ir_format(emitter, "(%s + ((%s + %d) ^ (%s & -%d)) * %d)",
                   okl_ir_base(emitter, at->address->operands[0], at->place.row), emitter->first_lane,
                   at->place.column * emitter->width,
                   okl_ir_base(emitter, okl_ir_butterfly_gap(at->value), at->place.row), emitter->width,
                   at->bytes);
}

/* Defines the function that swaps each lane of a vector with its partner: by one instruction, or one bit of
 * the gap at a time. */
static const char *swap_function(ir_emitter *emitter, okl_scalar element) {
  const char *type = okl_ir_vector_type(emitter, element), *name = ir_format(emitter, "%s_swap", type);
  if (!okl_first_use(emitter->printer, name)) return name;
  okl_text *out = &emitter->printer->prelude;
  okl_text_format(out, "__attribute__((always_inline))\nstatic inline %s %s(%s v, int gap) {\n", type, name,
                  type);
  int bytes = okl_scalar_bytes(element);
  int words = emitter->width * bytes / 4;
  if (words == 8 || words == 16)
    okl_text_format(
        out,
        "#ifdef __AVX%s__\n"
        "  typedef int words __attribute__((vector_size(%d)));\n"
        "  return __builtin_bit_cast(%s, __builtin_ia32_permvarsi%d(__builtin_bit_cast(words, v),\n"
        "      (words){%s} ^ (gap & %d) * %d));\n"
        "#endif\n",
        words == 8 ? "2" : "512F", 4 * words, type, 32 * words, okl_number_list(emitter->arena, words, 0, 1),
        emitter->width - 1, bytes / 4);
  for (int bit = 1; bit < emitter->width; bit *= 2) {
    okl_text_format(out, "  if (gap & %d) v = __builtin_shufflevector(v, v", bit);
    for (int lane = 0; lane < emitter->width; ++lane) okl_text_format(out, ", %d", lane ^ bit);
    okl_text_put(out, ");\n");
  }
  okl_text_put(out, "  return v;\n}\n");
  return name;
}

static const char *swapped(const ir_access *at, const char *vector, okl_scalar element) {
  return ir_format(at->emitter, "%s(%s, %s)", swap_function(at->emitter, element), vector,
                   okl_ir_scalar(at->emitter, okl_ir_butterfly_gap(at->value), at->place.row));
}

static const char *partners_mask(const ir_access *at) {
  return swapped(at, ir_mask_of(at), okl_ir_mask_element(at->emitter));
}

static const char *load_vector(const ir_access *at, ir_access_kind kind) {
  if (!at->lanes) return "0";
  if (kind == IR_CONTIGUOUS) return load_adjacent(at, address_past(at, 0), ir_mask_of(at));
  if (kind == IR_REVERSED)
    return reversed(at, load_adjacent(at, last_lanes_address(at), reversed(at, ir_mask_of(at))));
  if (kind == IR_BUTTERFLY && at->emitter->aligned)
    return swapped(at, load_adjacent(at, partners_address(at), partners_mask(at)), at->value->type);
  int step = okl_ir_interleaving(at->value, at->emitter->width);
  return step && ir_is_whole(at) ? load_interleaved(at, step) : okl_ir_gather(at);
}

static const char *stored_vector(const ir_access *at) {
  return okl_ir_vector(at->emitter, at->value->operands[1], at->place);
}

static void store_vector(const ir_access *at, ir_access_kind kind) {
  if (!at->lanes) return;
  const char *data = stored_vector(at);
  if (kind == IR_CONTIGUOUS && at->lanes > 0 && !ir_is_whole(at) && !at->emitter->cpu->mask_registers &&
      !owns_whole_vector(at))
    store_in_pieces(at, data);
  else if (kind == IR_CONTIGUOUS) store_adjacent(at, address_past(at, 0), ir_mask_of(at), data);
  else if (kind == IR_REVERSED)
    store_adjacent(at, last_lanes_address(at), reversed(at, ir_mask_of(at)), reversed(at, data));
  else if (kind == IR_BUTTERFLY && at->emitter->aligned)
    store_adjacent(at, partners_address(at), partners_mask(at), swapped(at, data, at->value->type));
  else okl_ir_scatter(at, data);
}

static void emit_scalar(ir_emitter *emitter, const ir_value *value, int row) {
  const char *element =
      ir_format(emitter, "*(%s *)%s", value->is_pointer ? "char *" : okl_scalar_text(value->type),
                okl_ir_scalar(emitter, value->operands[0], row));
  if (value->kind == IR_LOAD) okl_ir_define(emitter, value, (ir_place){row, 0}, element);
  else ir_line(emitter, "%s = %s;", element, okl_ir_scalar(emitter, value->operands[1], row));
}

static ir_access access_at(ir_emitter *emitter, const ir_value *value, ir_mask mask, ir_place place) {
  int lanes = mask.id ? -1 : ir_lanes_in(emitter, place.column);
  if (mask.prefix) {
    lanes = mask.prefix - place.column * emitter->width;
    lanes = lanes < 0 ? 0 : lanes < emitter->width ? lanes : emitter->width;
  }
  return (ir_access){emitter,
                     value,
                     value->operands[0],
                     place,
                     mask,
                     lanes,
                     okl_scalar_text(value->type),
                     okl_ir_vector_type(emitter, value->type),
                     okl_scalar_bytes(value->type)};
}

/* Sends whole cache lines straight to memory where the launch allows it; a part of one would cost more than
 * it saves. Returns how many columns that dealt with. */
static int stream_lines(ir_emitter *emitter, const ir_value *store, int row) {
  int vector_bytes = emitter->width * okl_scalar_bytes(store->type);
  int line = vector_bytes > IR_LINE_BYTES ? vector_bytes : IR_LINE_BYTES;
  int columns = emitter->columns - (emitter->last_lanes < emitter->width);
  columns -= columns % (line / vector_bytes);
  if (!columns) return 0;
  ir_access at = access_at(emitter, store, (ir_mask){0}, (ir_place){row, 0});
  ir_open(emitter, "if (okl_liberties & %d && !((long)%s & %d)) {", OKL_MAY_STREAM, address_past(&at, 0),
          line - 1);
  for (; at.place.column < columns; ++at.place.column)
    ir_line(emitter, "__builtin_nontemporal_store(%s, (%s *)%s);", stored_vector(&at), at.vector,
            address_past(&at, 0));
  okl_ir_close(emitter);
  ir_open(emitter, "else {");
  for (at.place.column = 0; at.place.column < columns; ++at.place.column) store_vector(&at, IR_CONTIGUOUS);
  okl_ir_close(emitter);
  return columns;
}

static bool varies_by_row(const ir_value *access) {
  return access && (ir_varies_by_row(access->operands[0]) || ir_varies_by_row(ir_last_operand(access)));
}

static void emit_track(ir_emitter *emitter, const ir_value *access) {
  ir_access at =
      access_at(emitter, access, (ir_mask){0}, (ir_place){emitter->rows - 1, emitter->columns - 1});
  okl_ir_emit_track(emitter->printer, access->track - 1, address_past(&at, at.lanes * ir_stride(at.address)));
}

void okl_ir_emit_access(ir_emitter *emitter, const ir_value *value, ir_mask mask) {
  bool is_lone = ir_is_lone(emitter, value), by_row = varies_by_row(value);
  ir_access_kind kind = is_lone ? IR_SCALAR_ACCESS : okl_ir_access_kind(value);
  const ir_group *group = is_lone ? NULL : value->group;
  if (value->track) emit_track(emitter, value);
  if (group && group->leader != value) return;
  for (int i = 0; group && i < group->size; ++i) by_row |= varies_by_row(group->members[i]);
  if (value->kind == IR_LOAD) by_row = ir_varies_by_row(value);
  for (int row = 0; row < (by_row ? emitter->rows : 1); ++row) {
    if (kind == IR_SCALAR_ACCESS) {
      emit_scalar(emitter, value, row);
      continue;
    }
    for (int column = value->streams && !mask.id ? stream_lines(emitter, value, row) : 0;
         column < emitter->columns; ++column) {
      ir_access at = access_at(emitter, value, mask, (ir_place){row, column});
      if (group) okl_ir_emit_group(&at);
      else if (value->kind == IR_LOAD) okl_ir_define(emitter, value, at.place, load_vector(&at, kind));
      else store_vector(&at, kind);
    }
  }
}

void okl_ir_emit_prefetches(ir_emitter *emitter, const ir_value *first, ir_mask mask) {
  bool is_open = false;
  for (const ir_value *value = first; value; value = value->next) {
    if (!value->prefetch || ir_is_lone(emitter, value) || (value->streams && !mask.id)) continue;
    if (!is_open) ir_open(emitter, "if (okl_liberties & %d) {", OKL_MAY_PREFETCH);
    is_open = true;
    int64_t stride =
        ir_is_varying(value->operands[0]) ? okl_scalar_bytes(value->type) : ir_stride(value->operands[0]);
    int64_t bytes = ir_gang_lanes(emitter) * stride;
    for (int row = 0; row < (varies_by_row(value) ? emitter->rows : 1); ++row) {
      const char *address = okl_ir_lane(emitter, value->operands[0], (ir_place){row, 0}, "0");
      for (int past = 0; past < bytes; past += IR_LINE_BYTES)
        ir_line(emitter, "__builtin_prefetch(%s + %d, 0, 2);", address, value->prefetch + past);
    }
  }
  if (is_open) okl_ir_close(emitter);
}
