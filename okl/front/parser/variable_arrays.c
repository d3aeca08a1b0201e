/* Arrays of run-time size. They are checked with the types that C gives them, and then flattened, so that
 * later stages see only local arrays whose outermost length is a variable, and plain pointers.
 *
 * Each run-time length is a symbol. Its `definition` holds the user's expression until a declaration
 * computes it once. One that is never declared, as in a cast, is computed where it is needed. */
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/statements.h"

bool okl_is_variable_array(const okl_type *type) {
  for (; type->kind == OKL_TYPE_ARRAY; type = type->base)
    if (type->length == OKL_RUN_TIME_LENGTH) return true;
  return false;
}

bool okl_is_variably_modified(const okl_type *type) {
  for (; type; type = type->base)
    if (type->length_symbol) return true;
  return false;
}

static const okl_type *long_type(void) { return okl_scalar_type(OKL_I64); }

okl_symbol *okl_new_length(okl_parser *parser, okl_node *length) {
  okl_symbol *symbol = okl_symbol_new(parser->unit, "length",
                                      okl_qualified(parser->unit, long_type(), OKL_CONST), length->location);
  symbol->definition = okl_implicit_cast(parser, long_type(), length);
  parser->has_variable_arrays = true;
  return symbol;
}

static okl_node *length_of(okl_parser *parser, const okl_type *array, okl_location where) {
  okl_symbol *symbol = array->length_symbol;
  if (!symbol) return okl_make_integer(parser->unit, OKL_I64, array->length, where);
  if (!symbol->definition) return okl_make_variable(parser->unit, symbol, where);
  if (okl_has_side_effects(symbol->definition))
    okl_reject(parser, symbol->location, "compute this array size in a variable first");
  okl_node *length = okl_clone(parser->unit, symbol->definition);
  length->flags &= ~(unsigned)OKL_IMPLICIT;
  return length;
}

/* What a variable array is flattened to a run of: its first part that has a constant size. */
static const okl_type *fixed_part(const okl_type *type) {
  const okl_type *fixed = type;
  for (; type->kind == OKL_TYPE_ARRAY; type = type->base)
    if (type->length_symbol) fixed = type->base;
  return fixed;
}

static okl_node *count_fixed_parts(okl_parser *parser, const okl_type *array, okl_location where) {
  const okl_type *fixed = fixed_part(array);
  okl_node *count = length_of(parser, array, where);
  while ((array = array->base) != fixed)
    count = okl_make_binary(parser->unit, OKL_MULTIPLY, count, length_of(parser, array, where));
  return count;
}

okl_node *okl_size_expression(okl_parser *parser, const okl_type *type, okl_location where) {
  okl_node *bytes = okl_make_integer(parser->unit, OKL_U64, okl_size_of(fixed_part(type)), where);
  if (!okl_is_variable_array(type)) return bytes;
  return okl_make_binary(parser->unit, OKL_MULTIPLY,
                         okl_make_cast(parser->unit, bytes->type, count_fixed_parts(parser, type, where)),
                         bytes);
}

static void declare_length(okl_parser *parser, okl_symbol *length, const okl_symbol *owner,
                           okl_children *block) {
  length->name = okl_intern_string(parser->unit, okl_format(parser->arena, "%s_length", owner->name->text));
  okl_append_child(block, okl_make_declaration(parser->unit, length, length->definition));
  length->definition = NULL;
}

void okl_declare_lengths(okl_parser *parser, const okl_symbol *symbol, okl_children *block) {
  for (const okl_type *type = symbol->type; type->base; type = type->base)
    if (type->length_symbol && type->length_symbol->definition)
      declare_length(parser, type->length_symbol, symbol, block);
  if (symbol->type->kind == OKL_TYPE_ARRAY && okl_is_variable_array(symbol->type->base)) {
    okl_symbol *total = okl_new_length(parser, count_fixed_parts(parser, symbol->type, symbol->location));
    declare_length(parser, total, symbol, block);
    okl_map_put(parser->arena, &parser->flat_lengths, symbol, total);
  }
  okl_guard_scope(parser, symbol);
}

/* Turns each pointer to a variable array into a pointer to its fixed part. */
static const okl_type *flat_type(okl_parser *parser, const okl_type *type) {
  if (!type->base) return type;
  okl_type *flat = okl_map_get(&parser->flat_types, type);
  if (flat) return flat;
  flat = okl_copy_type(parser->unit, type);
  flat->base = flat_type(parser, fixed_part(type->base));
  bool changed = flat->base != type->base;
  const okl_type **parameters = okl_arena_array(parser->arena, const okl_type *, type->parameter_count);
  for (int i = 0; i < type->parameter_count; ++i)
    changed |= (parameters[i] = flat_type(parser, type->parameters[i])) != type->parameters[i];
  flat->parameters = parameters;
  flat->alias = NULL;
  okl_map_put(parser->arena, &parser->flat_types, type, changed ? flat : type);
  return changed ? flat : type;
}

static void flatten_symbol(okl_parser *parser, okl_symbol *symbol) {
  symbol->type = flat_type(parser, symbol->type);
  okl_symbol *total = okl_map_get(&parser->flat_lengths, symbol);
  if (!total) return;
  okl_type *array = okl_copy_type(parser->unit, symbol->type);
  array->length = OKL_RUN_TIME_LENGTH;
  array->length_symbol = total;
  symbol->type = array;
}

static void flatten(okl_parser *parser, okl_node *node);

/* Rewrites `operand` as `operand op (the fixed parts in one row)`. */
static void scale(okl_parser *parser, okl_node *operand, okl_operator op, const okl_type *row) {
  okl_node *count = count_fixed_parts(parser, row, operand->location);
  flatten(parser, count);
  okl_node *wide = okl_make_cast(parser->unit, long_type(), okl_detach(parser->unit, operand));
  okl_replace(operand, okl_check_height(parser, okl_make_binary(parser->unit, op, wide, count)));
}

/* `node` works on a pointer to the variable array `row`. Where it yields a row, it now yields a pointer. */
static void flatten_row_operation(okl_parser *parser, okl_node *node, const okl_type *row) {
  okl_node *pointer = node->first_child, *other = pointer->next;
  bool moves =
      (node->kind == OKL_NODE_BINARY || node->kind == OKL_NODE_UPDATE) && !okl_is_comparison(node->op);
  if (node->kind == OKL_NODE_DEREFERENCE) {
    okl_replace(node, pointer);
  } else if (node->kind == OKL_NODE_INDEX) {
    scale(parser, other, OKL_MULTIPLY, row);
    okl_replace(node, okl_make_binary(parser->unit, OKL_ADD, pointer, other));
  } else if (moves && other->type->kind == OKL_TYPE_POINTER) {
    scale(parser, node, OKL_DIVIDE, row);
  } else if (moves) {
    scale(parser, other, OKL_MULTIPLY, row);
    if (node->kind != OKL_NODE_UPDATE) return;
    node->operation_type = node->type;
    bool is_postfix = node->flags & OKL_POSTFIX;
    node->flags &= ~(unsigned)(OKL_PREFIX | OKL_POSTFIX);
    if (is_postfix) {
      okl_operator back = node->op == OKL_ADD ? OKL_SUBTRACT : OKL_ADD;
      okl_replace(node, okl_make_binary(parser->unit, back, okl_detach(parser->unit, node),
                                        okl_clone(parser->unit, other)));
    }
  }
}

static void flatten(okl_parser *parser, okl_node *node) {
  okl_node *first = node->first_child;
  const okl_type *operand = first ? first->type : NULL;
  okl_each_child (child, node) flatten(parser, child);
  if (okl_tile_size_of(node)) flatten(parser, okl_tile_size_of(node));
  if (node->kind == OKL_NODE_DECLARE) flatten_symbol(parser, node->symbol);
  if (!node->type) return;
  bool names_array = node->kind == OKL_NODE_VARIABLE && okl_is_variable_array(node->type);
  node->type = names_array ? node->symbol->type : flat_type(parser, node->type);
  if (!operand) return;
  if (operand->kind == OKL_TYPE_POINTER && okl_is_variable_array(operand->base)) {
    flatten_row_operation(parser, node, operand->base);
  } else if (okl_is_variable_array(operand)) { /* Its decay or its address. */
    node->kind = OKL_NODE_CAST;
    node->flags |= OKL_IMPLICIT;
    if (first->type->kind == OKL_TYPE_POINTER) okl_replace(node, first);
  }
}

void okl_flatten_variable_arrays(okl_parser *parser) {
  okl_each (item, &parser->file->symbols) {
    okl_symbol *symbol = *item;
    flatten_symbol(parser, symbol);
    okl_each (parameter, &symbol->parameters) flatten_symbol(parser, *parameter);
    flatten(parser, symbol->definition);
  }
}
