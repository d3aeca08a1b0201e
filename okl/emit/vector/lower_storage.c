/* Lowers variables, copies and initialisers to loads and stores of scalars. */
#include "okl/emit/vector/lower.h"

enum { MOST_BYTES_COPIED = 4096, MOST_OBJECT_BYTES = 16 << 10 };

static bool holds_union(const okl_type *type) {
  type = okl_element_type(type);
  if (type->kind != OKL_TYPE_RECORD) return false;
  okl_each (member, &type->record->members)
    if (holds_union(member->type)) return true;
  return type->record->is_union;
}

ir_value *okl_lower_object(ir_lowering *lowering, const okl_type *type, const okl_name *name) {
  ir_value *address = okl_ir_new(lowering->region, IR_OBJECT, OKL_U64, NULL);
  address->is_pointer = true;
  address->object = okl_arena_new(&lowering->region->unit->arena, ir_object);
  *address->object = (ir_object){.name = name, .bytes = okl_size_of(type), .id = address->id};
  if (address->object->bytes > MOST_OBJECT_BYTES)
    okl_ir_refuse(lowering->region, lowering->location, "each lane has an array of over 16 KiB");
  else address->object->escapes = holds_union(type);
  return address;
}

ir_value *okl_lower_load(ir_lowering *lowering, ir_value *address, const okl_type *type) {
  ir_value *load = okl_ir_new(lowering->region, IR_LOAD, ir_scalar_of(type), address);
  load->is_pointer = type->kind == OKL_TYPE_POINTER;
  load->is_atomic = lowering->atomic;
  /* Only another block can change memory behind our back, and it cannot reach this block's. */
  if (type->qualifiers & OKL_VOLATILE && !okl_ir_is_in_block(address))
    okl_ir_refuse(lowering->region, lowering->location, "it reads volatile memory that may be global");
  return okl_lower_emit(lowering, load);
}

void okl_lower_store(ir_lowering *lowering, ir_value *address, ir_value *value) {
  ir_value *store = okl_ir_new(lowering->region, IR_STORE, value->type, address, value);
  store->is_pointer = value->is_pointer;
  store->is_atomic = lowering->atomic;
  okl_lower_emit(lowering, store);
}

ir_value *okl_lower_byte_offset(ir_lowering *lowering, ir_value *address, int64_t bytes) {
  if (!address || !bytes) return address;
  ir_region *region = lowering->region;
  return okl_lower_emit(lowering, okl_ir_offset(region, address, okl_ir_constant(region, OKL_I64, bytes), 1));
}

static void refuse_bit_field(ir_lowering *lowering, const okl_member *member) {
  if (member->is_bit_field) okl_ir_refuse(lowering->region, lowering->location, "it uses a bit-field");
}

static void copy_part(ir_lowering *lowering, ir_value *to, ir_value *from, const okl_type *type,
                      int64_t offset) {
  if (type->kind == OKL_TYPE_ARRAY) {
    for (int64_t i = 0; i < type->length; ++i)
      copy_part(lowering, to, from, type->base, offset + i * okl_size_of(type->base));
  } else if (type->kind == OKL_TYPE_RECORD && type->record->is_union) {
    static const okl_scalar words[] = {[1] = OKL_U8, [2] = OKL_U16, [4] = OKL_U32, [8] = OKL_U64};
    int64_t word = type->record->alignment < 8 ? type->record->alignment : 8;
    for (int64_t at = 0; at < type->record->bytes; at += word)
      copy_part(lowering, to, from, okl_scalar_type(words[word]), offset + at);
  } else if (type->kind == OKL_TYPE_RECORD) {
    okl_each (member, &type->record->members) {
      refuse_bit_field(lowering, member);
      copy_part(lowering, to, from, member->type, offset + member->offset);
    }
  } else {
    ir_value *value = from ? okl_lower_load(lowering, okl_lower_byte_offset(lowering, from, offset), type)
                           : okl_ir_constant(lowering->region, ir_scalar_of(type), 0);
    value->is_pointer = type->kind == OKL_TYPE_POINTER;
    okl_lower_store(lowering, okl_lower_byte_offset(lowering, to, offset), value);
  }
}

void okl_lower_copy(ir_lowering *lowering, ir_value *to, ir_value *from, const okl_type *type) {
  if (okl_size_of(type) > MOST_BYTES_COPIED)
    okl_ir_refuse(lowering->region, lowering->location, "it copies or initialises over 4 KiB at once");
  else copy_part(lowering, to, from, type, 0);
}

static void initialize_parts(ir_lowering *lowering, ir_value *address, const okl_type *type,
                             const okl_node *initial) {
  okl_lower_copy(lowering, address, NULL, type);
  int64_t position = 0;
  okl_each_child (part, initial) {
    if (part->kind == OKL_NODE_GAP) {
      position += part->value.i;
    } else if (type->kind == OKL_TYPE_ARRAY) {
      ir_value *element = okl_lower_byte_offset(lowering, address, position++ * okl_size_of(type->base));
      okl_lower_initialize(lowering, element, type->base, part);
    } else if (!lowering->region->refusal) {
      const okl_member *member =
          type->record->is_union ? initial->member : &type->record->members.items[position++];
      refuse_bit_field(lowering, member);
      okl_lower_initialize(lowering, okl_lower_byte_offset(lowering, address, member->offset), member->type,
                           part);
    }
  }
}

void okl_lower_initialize(ir_lowering *lowering, ir_value *address, const okl_type *type, okl_node *initial) {
  if (!okl_lower_enter(lowering, initial)) return;
  if (initial->kind == OKL_NODE_INITIALIZER) {
    initialize_parts(lowering, address, type, initial);
  } else if (initial->kind == OKL_NODE_STRING) {
    okl_lower_copy(lowering, address, NULL, type);
    const okl_type *shorter = initial->type->length < type->length ? initial->type : type;
    okl_lower_copy(lowering, address, okl_lower_address(lowering, initial), shorter);
  } else if (okl_is_aggregate(type)) {
    okl_lower_copy(lowering, address, okl_lower_address(lowering, initial), type);
  } else {
    okl_lower_store(lowering, address, okl_lower_value(lowering, initial));
  }
  okl_lower_leave(lowering);
}

void okl_lower_bind(ir_lowering *lowering, ir_frame *frame, okl_symbol *symbol, ir_value *value) {
  okl_arena *arena = &lowering->region->unit->arena;
  if (!value->name) value->name = symbol->name;
  okl_map_put(arena, &frame->constants, symbol, value);
}

static bool is_no_literal(const okl_node *node, const void *unused) {
  (void)unused;
  if (node->kind == OKL_NODE_INITIALIZER || node->kind == OKL_NODE_GAP) return false;
  bool is_arithmetic = node->kind == OKL_NODE_CONSTANT || node->kind == OKL_NODE_UNARY ||
                       node->kind == OKL_NODE_BINARY || node->kind == OKL_NODE_CAST;
  return !is_arithmetic || node->type->kind != OKL_TYPE_SCALAR || !okl_fold(node, &(okl_value){0});
}

/* An array of literals that nothing changes need not be each lane's own. */
static bool is_table(const okl_symbol *array, const okl_symbol_facts *facts, const okl_node *initial) {
  if (array->type->kind != OKL_TYPE_ARRAY || !initial || initial->kind != OKL_NODE_INITIALIZER) return false;
  bool is_fixed =
      okl_element_type(array->type)->qualifiers & OKL_CONST || (!facts->writes && !facts->address_taken);
  return is_fixed && !okl_search(initial, is_no_literal, NULL);
}

void okl_lower_variable(ir_lowering *lowering, ir_frame *frame, okl_symbol *symbol, okl_node *initial,
                        bool may_be_skipped) {
  const okl_symbol_facts *facts = okl_facts_of(lowering->survey, symbol);
  if (symbol->storage == OKL_STORAGE_LOCAL && is_table(symbol, facts, initial)) {
    symbol->storage = OKL_STORAGE_CONSTANT;
    symbol->definition = initial;
  }
  if (symbol->storage == OKL_STORAGE_CONSTANT) return;
  if (initial && initial->kind != OKL_NODE_INITIALIZER && !okl_is_aggregate(symbol->type) && !facts->writes &&
      !facts->address_taken && !may_be_skipped) {
    /* C lets an initialiser name its own variable. */
    okl_lower_bind(lowering, frame, symbol, okl_lower_undefined(lowering, symbol->type));
    okl_lower_bind(lowering, frame, symbol, okl_lower_value(lowering, initial));
    return;
  }
  ir_value *address = okl_lower_object(lowering, symbol->type, symbol->name);
  okl_map_put(&lowering->region->unit->arena, &frame->variables, symbol, address);
  if (initial) okl_lower_initialize(lowering, address, symbol->type, initial);
}
