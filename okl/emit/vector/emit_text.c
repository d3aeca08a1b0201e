/* Spells the vector form's types, names, operands and masks. */
#include "okl/emit/vector/emit.h"

void okl_ir_close(ir_emitter *emitter) {
  --emitter->printer->indent;
  ir_line(emitter, "}");
}

#define WIDTHS(element) {"okl_" element "x2", "okl_" element "x4", "okl_" element "x8", "okl_" element "x16"}

const char *okl_vector_type(okl_printer *printer, okl_scalar element, int lanes) {
  static const char *const names[OKL_SCALAR_COUNT][4] = {
      WIDTHS("b"),   WIDTHS("i8"),  WIDTHS("u8"),  WIDTHS("i16"), WIDTHS("u16"), WIDTHS("i32"),
      WIDTHS("u32"), WIDTHS("i64"), WIDTHS("u64"), WIDTHS("f32"), WIDTHS("f64")};
  const char *name = names[element][__builtin_ctz((unsigned)lanes) - 1];
  if (!okl_first_use(printer, name)) return name;
  okl_text_format(&printer->prelude, "typedef %s %s __attribute__((ext_vector_type(%d)));\n",
                  okl_scalar_text(element), name, lanes);
  if (element == OKL_BOOL)
    okl_text_format(&printer->prelude, "#define okl_bits%d(mask) __builtin_convertvector((mask) < 0, %s)\n",
                    lanes, name);
  else
    okl_text_format(&printer->prelude, "typedef %s %su __attribute__((aligned(1), may_alias));\n", name,
                    name);
  return name;
}

const char *okl_number_list(okl_arena *arena, int count, int64_t first, int64_t step) {
  okl_text list = {.arena = arena};
  for (int i = 0; i < count; ++i) okl_text_format(&list, i ? ", %ld" : "%ld", (long)(first + i * step));
  return okl_text_string(&list);
}

/* A mask fills a register, like the values that it mostly selects between. */
okl_scalar okl_ir_mask_element(const ir_emitter *emitter) {
  return emitter->cpu->bytes / emitter->width == 8 ? OKL_I64 : OKL_I32;
}

const char *okl_ir_vector_type(ir_emitter *emitter, okl_scalar type) {
  if (type == OKL_BOOL) type = okl_ir_mask_element(emitter);
  return okl_vector_type(emitter->printer, type, emitter->width);
}

const char *okl_ir_converted(ir_emitter *emitter, const char *vector, okl_scalar type) {
  return ir_format(emitter, "__builtin_convertvector(%s, %s)", vector, okl_ir_vector_type(emitter, type));
}

const char *okl_ir_shuffled(ir_emitter *emitter, const char *a, const char *b, int count, int first,
                            int step) {
  return ir_format(emitter, "__builtin_shufflevector(%s, %s, %s)", a, b,
                   okl_number_list(emitter->arena, count, first, step));
}

static bool is_affine(const ir_emitter *emitter, const ir_value *value) {
  return !ir_is_uniform(value) && !ir_is_varying(value) && !ir_is_lone(emitter, value);
}

const char *okl_ir_type(ir_emitter *emitter, const ir_value *value) {
  if (ir_is_vector(emitter, value)) return okl_ir_vector_type(emitter, value->type);
  if (value->is_pointer) return "char *";
  return is_affine(emitter, value) ? "long" : okl_scalar_text(value->type);
}

const char *okl_ir_name(ir_emitter *emitter, const ir_value *value, ir_place place) {
  static const char *const rows[IR_MOST_COLUMNS] = {"_r0", "_r1", "_r2", "_r3", "_r4", "_r5", "_r6", "_r7"};
  static const char *const columns[IR_MOST_COLUMNS] = {"_0", "_1", "_2", "_3", "_4", "_5", "_6", "_7"};
  bool lone = ir_is_lone(emitter, value);
  return ir_format(emitter, "okl_%s%d%s%s%s%s", lone ? "s" : "", value->id, value->name ? "_" : "",
                   value->name ? value->name->text : "",
                   !lone && emitter->rows > 1 && ir_varies_by_row(value) ? rows[place.row] : "",
                   !lone && emitter->columns > 1 && ir_is_varying(value) ? columns[place.column] : "");
}

void okl_ir_define(ir_emitter *emitter, const ir_value *value, ir_place place, const char *text) {
  bool is_pointer = value->is_pointer && !ir_is_vector(emitter, value);
  ir_line(emitter, "%s%s%s = %s;", okl_ir_type(emitter, value), is_pointer ? "" : " ",
          okl_ir_name(emitter, value, place), text);
}

static const char *leaf_text(ir_emitter *emitter, const ir_value *leaf, int row) {
  okl_printer *printer = emitter->printer;
  switch (leaf->kind) {
  case IR_CONSTANT:
  case IR_UNDEFINED: {
    const char *text = okl_constant_text(printer, leaf->type, leaf->value);
    return leaf->is_pointer ? ir_format(emitter, "(char *)%s", text) : text;
  }
  case IR_INPUT: {
    const char *text = okl_operand_text(printer, leaf->node);
    return leaf->is_pointer ? ir_format(emitter, "(char *)%s", text) : text;
  }
  case IR_SYMBOL: return ir_format(emitter, "(char *)&%s", okl_symbol_text(printer, leaf->symbol));
  case IR_OBJECT: return ir_format(emitter, "okl_object%d", leaf->object->id);
  case IR_LANE: return emitter->first_lane;
  case IR_QUOTIENT: return ir_format(emitter, "okl_quotient%d", leaf->id);
  case IR_ROW: {
    const char *counter = okl_symbol_text(printer, emitter->region->rows->loop->counter);
    return row ? ir_format(emitter, "(%s + %d)", counter, row) : counter;
  }
  case IR_GANG_LANE: return ir_format(emitter, "%dL", row * emitter->columns * emitter->width);
  default: return ir_format(emitter, "%dL", emitter->rows * emitter->columns * emitter->width);
  }
}

/* The C variable of a value that is not a vector, or what stands for a leaf. */
static const char *plain_text(ir_emitter *emitter, const ir_value *value, int row) {
  return ir_is_leaf(value) ? leaf_text(emitter, value, row) : okl_ir_name(emitter, value, (ir_place){row, 0});
}

const char *okl_ir_base(ir_emitter *emitter, const ir_value *value, int row) {
  const char *text = plain_text(emitter, value, row);
  bool is_long = value->is_pointer || value->type == OKL_I64 || is_affine(emitter, value);
  return is_long ? text : ir_format(emitter, "(long)%s", text);
}

static const char *narrowed(ir_emitter *emitter, const ir_value *value, const char *base) {
  if (value->is_pointer || value->type == OKL_I64) return base;
  return ir_format(emitter, "(%s)%s", okl_scalar_text(value->type), base);
}

const char *okl_ir_scalar(ir_emitter *emitter, const ir_value *value, int row) {
  if (emitter->serial && !emitter->all_serial) return okl_ir_lane(emitter, value, (ir_place){0}, "okl_l");
  const char *text = plain_text(emitter, value, row);
  return is_affine(emitter, value) || value->kind == IR_LANE ? narrowed(emitter, value, text) : text;
}

/* Sums that may wrap are made in unsigned arithmetic. */
static const char *advanced(ir_emitter *emitter, const ir_value *value, int row, const char *distance) {
  const char *sum = ir_format(emitter, ir_may_wrap(value) ? "(long)((unsigned long)%s + %s)" : "(%s + %s)",
                              plain_text(emitter, value, row), distance);
  return narrowed(emitter, value, sum);
}

enum { MOST_REBUILT = 6 };

static const char *lane_text(ir_emitter *emitter, const ir_value *value, ir_place place, const char *lane,
                             int depth);

/* Whether one lane of a signed integer is better computed from its operands than taken out of its vector: it
 * then needs no vector at all, or shares one with the subscripts that differ from it by a uniform term. */
static bool is_worth_rebuilding(const ir_value *value) {
  if (value->serial || !ir_is_varying(value) || (value->type != OKL_I32 && value->type != OKL_I64))
    return false;
  if (value->kind == IR_CONVERT) return value->type == OKL_I64 && value->operands[0]->type == OKL_I32;
  bool is_sum = value->kind == IR_BINARY && (value->op == OKL_ADD || value->op == OKL_SUBTRACT);
  return value->shape.is_linear ||
         (is_sum && (ir_is_uniform(value->operands[0]) || ir_is_uniform(value->operands[1])));
}

/* One lane of a subscript, as a long. */
static const char *subscript_text(ir_emitter *emitter, const ir_value *value, ir_place place,
                                  const char *lane, int depth) {
  if (depth == MOST_REBUILT || ir_is_lone(emitter, value) || !is_worth_rebuilding(value)) {
    bool widens =
        value->kind == IR_CONVERT && value->is_index && !value->serial && ir_is_varying(value->operands[0]);
    return ir_format(emitter, "(long)%s",
                     lane_text(emitter, widens ? value->operands[0] : value, place, lane, MOST_REBUILT));
  }
  const char *left = subscript_text(emitter, value->operands[0], place, lane, depth + 1);
  if (value->kind == IR_CONVERT) return left;
  return ir_format(emitter, "(%s %s %s)", left, okl_operator_name(value->op),
                   subscript_text(emitter, value->operands[1], place, lane, depth + 1));
}

/* An address is rebuilt from its subscripts, which are cheaper to take out of vectors than pointers are. */
static const char *lane_text(ir_emitter *emitter, const ir_value *value, ir_place place, const char *lane,
                             int depth) {
  if (ir_is_uniform(value) || ir_is_lone(emitter, value)) return plain_text(emitter, value, place.row);
  if (!ir_is_varying(value))
    return advanced(emitter, value, place.row,
                    place.column ? ir_format(emitter, "(%d + %s) * %ldL", place.column * emitter->width, lane,
                                             (long)ir_stride(value))
                                 : ir_format(emitter, "%s * %ldL", lane, (long)ir_stride(value)));
  if (!value->serial && depth < MOST_REBUILT && value->kind == IR_OFFSET)
    return ir_format(emitter, "(%s + %s * %ld)",
                     lane_text(emitter, value->operands[0], place, lane, depth + 1),
                     subscript_text(emitter, value->operands[1], place, lane, 0), (long)value->scale);
  const char *cast = value->is_pointer ? "(char *)" : value->type == OKL_BOOL ? "(bool)" : "";
  return ir_format(emitter, "%s%s[%s]", cast, okl_ir_name(emitter, value, place), lane);
}

const char *okl_ir_lane(ir_emitter *emitter, const ir_value *value, ir_place place, const char *lane) {
  return lane_text(emitter, value, place, lane, 0);
}

const char *okl_ir_vector(ir_emitter *emitter, const ir_value *value, ir_place place) {
  if (ir_is_varying(value)) return okl_ir_name(emitter, value, place);
  const char *type = okl_ir_vector_type(emitter, value->type), *first = plain_text(emitter, value, place.row);
  if (value->type == OKL_BOOL) return ir_format(emitter, "(%s)-(int)%s", type, first);
  if (value->is_pointer || !ir_is_uniform(value))
    first = ir_format(emitter, "(%s)%s", okl_scalar_text(value->type), first);
  if (ir_is_uniform(value)) return ir_format(emitter, "(%s)%s", type, first);
  okl_text steps = {.arena = emitter->arena};
  for (int lane = 0; lane < emitter->width; ++lane) {
    okl_value step = {.i = (place.column * emitter->width + lane) * ir_stride(value)};
    okl_text_put(&steps, lane ? ", " : "");
    okl_text_put(&steps,
                 okl_constant_text(emitter->printer, value->type, okl_convert(step, OKL_I64, value->type)));
  }
  return ir_format(emitter, "((%s)%s + (%s){%s})", type, first, type, okl_text_string(&steps));
}

const char *okl_ir_operand_like(ir_emitter *emitter, const ir_value *value, const ir_value *like,
                                ir_place place) {
  if (ir_is_vector(emitter, like)) return okl_ir_vector(emitter, value, place);
  return is_affine(emitter, like) ? okl_ir_base(emitter, value, place.row)
                                  : okl_ir_scalar(emitter, value, place.row);
}

bool okl_ir_is_full(const ir_emitter *emitter, ir_mask mask, int column) {
  return !mask.id && ir_lanes_in(emitter, column) == emitter->width;
}

const char *okl_ir_mask(ir_emitter *emitter, ir_mask mask, int column) {
  if (mask.id) return ir_format(emitter, "okl_mask%d_%d", mask.id, column);
  const char *type = okl_ir_vector_type(emitter, OKL_BOOL);
  if (okl_ir_is_full(emitter, mask, column)) return ir_format(emitter, "(%s)-1", type);
  return ir_format(emitter, "((%s){%s})", type, okl_number_list(emitter->arena, emitter->last_lanes, -1, 0));
}

const char *okl_ir_bits(ir_emitter *emitter, const char *mask) {
  okl_vector_type(emitter->printer, OKL_BOOL, emitter->width);
  return ir_format(emitter, "okl_bits%d(%s)", emitter->width, mask);
}

const char *okl_ir_blend(ir_emitter *emitter, ir_mask mask, int column, const char *vector,
                         const char *filler) {
  if (okl_ir_is_full(emitter, mask, column)) return vector;
  return ir_format(emitter, "(%s ? %s : %s)", okl_ir_bits(emitter, okl_ir_mask(emitter, mask, column)),
                   vector, filler);
}
