/* The `@` attributes, and the accesses that @dim and @layout give a meaning. */
#ifndef OKL_FRONT_PARSER_ATTRIBUTES_H
#define OKL_FRONT_PARSER_ATTRIBUTES_H

#include "okl/front/parser/parser.h"

struct okl_mapping; /* A layout; see okl/layout/layout.h. */

/* attributes.c */

typedef enum okl_attribute {
  OKL_AT_KERNEL,
  OKL_AT_OUTER,
  OKL_AT_INNER,
  OKL_AT_TILE,
  OKL_AT_NOBARRIER,
  OKL_AT_MAX_INNER_DIMS,
  OKL_AT_SIMD_LENGTH,
  OKL_AT_SHARED,
  OKL_AT_EXCLUSIVE,
  OKL_AT_RESTRICT,
  OKL_AT_GLOBAL_PTR,
  OKL_AT_DIM,
  OKL_AT_DIM_ORDER,
  OKL_AT_LAYOUT,
  OKL_AT_SPECIALIZE,
  OKL_AT_BARRIER,
  OKL_AT_ATOMIC,
  OKL_AT_REDUCE,
  OKL_ATTRIBUTE_COUNT
} okl_attribute;

/* Sets of attributes. */
enum {
  OKL_LOOP_ATTRIBUTES = (1 << OKL_AT_SHARED) - (1 << OKL_AT_OUTER),
  OKL_STORAGE_ATTRIBUTES = 1 << OKL_AT_SHARED | 1 << OKL_AT_EXCLUSIVE,
  OKL_POINTER_ATTRIBUTES = 1 << OKL_AT_RESTRICT | 1 << OKL_AT_GLOBAL_PTR,
  OKL_DIM_ATTRIBUTES = 1 << OKL_AT_DIM | 1 << OKL_AT_DIM_ORDER | 1 << OKL_AT_LAYOUT
};

typedef struct okl_dim {
  OKL_LIST(const okl_token *) extents; /* Where each begins: it is parsed again at every use. */
  OKL_LIST(int64_t) order;             /* Fastest first; empty without @dimOrder. */
  const okl_token *layout_text;        /* Where the argument of @layout begins. Then there are no extents. */
  const struct okl_mapping *layout;    /* Its value, once okl_settle_layout has read it. */
  const okl_symbol *function;          /* Where that was. A template's argument can carry a type elsewhere. */
} okl_dim;

/* All zeros is none. */
typedef struct okl_attributes {
  const okl_token *written[OKL_ATTRIBUTE_COUNT]; /* The `@` of each that is present. */
  okl_loop_attributes loop;
  okl_dim dim;
  const okl_token *identity; /* Where that of @reduce begins. It is parsed once its type is known. */
} okl_attributes;

bool okl_at_attribute(const okl_parser *parser);
/* Adds the attributes at the cursor, if any. */
void okl_parse_attributes(okl_parser *parser, okl_attributes *attributes);
/* Reports and removes those outside the set `allowed`. */
void okl_allow_attributes(okl_parser *parser, okl_attributes *attributes, unsigned allowed);
/* Returns a value for okl_loop_attributes.unroll. */
int okl_parse_unroll_pragma(okl_parser *parser);
void okl_report_misplaced(okl_parser *parser, const okl_attributes *attributes, okl_attribute which);
/* Each checks that the attributes suit one another and their subject, and returns what they amount to. */
okl_loop_attributes *okl_finish_loop_attributes(okl_parser *parser, const okl_attributes *attributes);
const okl_type *okl_apply_pointer_attributes(okl_parser *parser, const okl_attributes *attributes,
                                             const okl_type *type);

static inline bool okl_is_indexable(const okl_type *type) {
  return type->kind == OKL_TYPE_POINTER || type->kind == OKL_TYPE_ARRAY || type->kind == OKL_TYPE_ERROR;
}

/* dims.c */

/* Checks the @dim, @dimOrder or @layout of a declaration. Returns NULL if it has none. */
const okl_dim *okl_finish_dim(okl_parser *parser, const okl_attributes *attributes, const okl_type *type);
/* The same, but it leaves a layout unread, since that may name later parameters. */
const okl_dim *okl_finish_parameter_dim(okl_parser *parser, const okl_attributes *attributes,
                                        const okl_type *type);
/* The @dim or @layout of an array or pointer, or NULL. */
const okl_dim *okl_dim_of(const okl_node *node);
/* Parses an extent of @dim in the scope of its use. */
okl_node *okl_parse_extent(okl_parser *parser, const okl_token *extent, okl_location use);
/* Turns `v(i, j, k)` into `v[i + a * (j + b * k)]`. */
okl_node *okl_expand_dim(okl_parser *parser, okl_node *array, const okl_dim *dim, okl_node_list indices);

/* layouts.c */

/* Parses `@layout name = ...;` if that comes next. `block` is NULL at file scope. */
bool okl_accept_layout_definition(okl_parser *parser, okl_children *block);
/* Reads the argument of @layout, if `dim` has one, in the current scope; and checks it against `type`. */
void okl_settle_layout(okl_parser *parser, const okl_dim *dim, const okl_type *type);
/* Parses a coordinate in parentheses. Gives the element of `array`, or else of the array that the layout
 * views, or else the index. */
okl_node *okl_parse_layout_access(okl_parser *parser, const struct okl_mapping *value, okl_node *array,
                                  okl_location where);
/* The value of its @layout. Reports one that cannot be used here. */
const struct okl_mapping *okl_layout_of_dim(okl_parser *parser, const okl_dim *dim, okl_location use);
/* @size, @cosize and @tile_count. */
bool okl_is_layout_measure(const okl_token *name);
okl_node *okl_parse_layout_measure(okl_parser *parser);

#endif
