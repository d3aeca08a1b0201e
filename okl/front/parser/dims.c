/* @dim and @dimOrder: checks their declarations, and turns each use into a subscript. */
#include "okl/front/parser/attributes.h"
#include "okl/front/parser/expressions.h"

static bool has_valid_order(okl_parser *parser, const okl_dim *dim) {
  if (dim->order.count != dim->extents.count) return false;
  bool *seen = okl_arena_array(parser->arena, bool, dim->order.count);
  okl_each (position, &dim->order) {
    if (*position >= dim->order.count || seen[*position]) return false;
    seen[*position] = true;
  }
  return true;
}

const okl_dim *okl_finish_parameter_dim(okl_parser *parser, const okl_attributes *attributes,
                                        const okl_type *type) {
  okl_attribute which = attributes->written[OKL_AT_LAYOUT] ? OKL_AT_LAYOUT : OKL_AT_DIM;
  const okl_token *extents = attributes->written[which], *order = attributes->written[OKL_AT_DIM_ORDER];
  const okl_dim *inherited = type->alias ? type->alias->dim : NULL;
  if (!extents && !order) return inherited;
  okl_dim *dim = okl_arena_new(parser->arena, okl_dim);
  *dim = attributes->dim;
  if (!extents && inherited) dim->extents = inherited->extents;
  if (!dim->extents.count && !dim->layout_text) {
    okl_report_misplaced(parser, attributes, order ? OKL_AT_DIM_ORDER : which);
    return NULL;
  }
  if (extents && !okl_is_indexable(type))
    okl_reject(parser, extents->location, "@%s needs a pointer or an array, not '%s'",
               which == OKL_AT_DIM ? "dim" : "layout", okl_type_name(parser->unit, type));
  if (order && !has_valid_order(parser, dim)) {
    okl_reject(parser, order->location, "@dimOrder must list each of 0 to %d once", dim->extents.count - 1);
    dim->order.count = 0;
  }
  return dim;
}

const okl_dim *okl_finish_dim(okl_parser *parser, const okl_attributes *attributes, const okl_type *type) {
  const okl_dim *dim = okl_finish_parameter_dim(parser, attributes, type);
  okl_settle_layout(parser, dim, type);
  return dim;
}

const okl_dim *okl_dim_of(const okl_node *node) {
  if (node->kind == OKL_NODE_VARIABLE && node->symbol->dim) return node->symbol->dim;
  if (node->kind == OKL_NODE_MEMBER && node->member->dim) return node->member->dim;
  return node->type->alias ? node->type->alias->dim : NULL;
}

okl_node *okl_parse_extent(okl_parser *parser, const okl_token *extent, okl_location use) {
  int errors_before = parser->unit->error_count;
  okl_bookmark bookmark = okl_revisit(parser, extent);
  parser->in_dim_extent = true;
  okl_node *value = okl_require_integer(parser, okl_parse_assignment(parser), "an extent of @dim");
  if (!okl_at(parser, ',')) okl_expect(parser, ')');
  if (parser->unit->error_count > errors_before)
    okl_note(parser->unit, use, "the extents of @dim are computed here, where it is used");
  parser->in_dim_extent = false;
  okl_resume(parser, bookmark);
  return value;
}

okl_node *okl_expand_dim(okl_parser *parser, okl_node *array, const okl_dim *dim, okl_node_list indices) {
  okl_location where = array->location;
  if (parser->in_dim_extent) return okl_reject(parser, where, "an extent of @dim cannot itself use @dim");
  if (indices.count != dim->extents.count)
    return okl_reject(parser, where, "@dim gives this array %d dimension%s, but it is used with %d",
                      dim->extents.count, dim->extents.count == 1 ? "" : "s", indices.count);
  okl_node *offset = NULL;
  for (int i = indices.count - 1; i >= 0; --i) {
    int64_t axis = dim->order.count ? dim->order.items[i] : i;
    okl_node *index = okl_require_integer(parser, indices.items[axis], "an index");
    if (offset) {
      okl_node *skipped = okl_check_binary(
          parser, OKL_MULTIPLY, okl_parse_extent(parser, dim->extents.items[axis], where), offset, where);
      index = okl_check_height(parser, okl_check_binary(parser, OKL_ADD, index, skipped, where));
    }
    offset = index;
  }
  return okl_check_index(parser, array, offset, where);
}
