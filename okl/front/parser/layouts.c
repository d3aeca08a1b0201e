/* Layouts in kernels: @layout, @size and @cosize, and `name(i, j)`. The algebra runs here, as the text is
 * read, and leaves only integer arithmetic in the tree. */
#include "okl/front/parser/attributes.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/names.h"
#include "okl/layout/language.h"

#include <inttypes.h>

/* What values take of the stack, in levels of nesting: those of an operation, and of each open parenthesis.
 */
enum { LEVELS_TO_COMPUTE = 12, LEVELS_PER_TERM = 5 };

typedef enum purpose { FOR_LAYOUT, FOR_COORDINATE, FOR_NUMBER } purpose;

typedef struct token_reader {
  okl_layout_reader reader;
  okl_algebra algebra;
  okl_parser *parser;
  int nesting; /* The parser's, where the layout begins. */
  purpose purpose;
  const okl_mapping *subject; /* What a coordinate is of. */
  okl_children *block;        /* Unless NULL, it takes constants that keep the values of variables. */
  okl_node_list kept;         /* Their DECLAREs. */
  okl_node_list effects;      /* The operands that may have side effects. */
} token_reader;

/* Stands for a layout whose error has been reported. */
static const okl_mapping wrong_layout;

_Noreturn static void stop_quietly(token_reader *r) { okl_give_up(&r->algebra, ""); }

/* Call as each term begins. */
static void claim_stack(token_reader *r) {
  r->parser->nesting = r->nesting + LEVELS_TO_COMPUTE + LEVELS_PER_TERM * r->reader.depth;
  okl_check_depth(r->parser, r->parser->nesting, r->parser->token->location);
}

/* ---- Operands ---- */

static const void *token_here(okl_layout_reader *reader) { return ((token_reader *)reader)->parser->token; }

static bool token_accept(okl_layout_reader *reader, char punctuator) {
  okl_parser *parser = ((token_reader *)reader)->parser;
  if (punctuator != '_') return okl_accept(parser, punctuator);
  return okl_is_word(parser->token, "_") && !parser->token->name->binding && okl_take(parser);
}

static bool gives_integers(const okl_symbol *symbol) {
  const okl_type *result = symbol->type->base;
  return (symbol->storage == OKL_STORAGE_FUNCTION || symbol->dim) && result && okl_is_integer_type(result);
}

/* The user's own functions and arrays keep their names, if a layout could use what they give. */
static okl_layout_function token_accept_function(okl_layout_reader *reader) {
  token_reader *r = (token_reader *)reader;
  const okl_token *token = r->parser->token;
  claim_stack(r);
  if (r->purpose == FOR_COORDINATE || !okl_is_identifier(token) || token[1].kind != '(') return OKL_FN_COUNT;
  const okl_binding *binding = token->name->binding;
  if (binding && binding->symbol && gives_integers(binding->symbol)) return OKL_FN_COUNT;
  okl_layout_function function = okl_find_layout_function(token->name->text, (size_t)token->name->length);
  if (function != OKL_FN_COUNT) okl_take(r->parser);
  else if (!binding && !okl_is_builtin_name(r->parser, token->name) &&
           !okl_predefined_type(r->parser, token->name))
    okl_refuse_layout_function(&r->algebra, token->name->text, (size_t)token->name->length);
  return function;
}

/* Whether the parenthesis is the algebra's, and not the start of C such as `(n + 1) / 2`. */
static bool opens_tuple(const okl_token *token) {
  int open = 0;
  do {
    if (token->kind == OKL_TOKEN_END || token->kind == ';' || (open == 1 && token->kind == ',')) return true;
    open += (token->kind == '(') - (token->kind == ')');
    ++token;
  } while (open);
  return token->kind == ',' || token->kind == ')' || token->kind == ':' || token->kind == ';';
}

/* A constant that holds what `value` is now. */
static okl_node *keep(token_reader *r, okl_node *value) {
  okl_unit *unit = r->parser->unit;
  okl_each (earlier, &r->kept)
    if (okl_same_expression((*earlier)->first_child, value) && !okl_has_side_effects(value))
      return okl_make_variable(unit, (*earlier)->symbol, value->location);
  const char *name = value->kind == OKL_NODE_VARIABLE ? value->symbol->name->text : "kept";
  okl_symbol *symbol = okl_symbol_new(
      unit, name, okl_qualified(unit, okl_scalar_type(value->type->scalar), OKL_CONST), value->location);
  okl_node *declaration = okl_make_declaration(unit, symbol, value);
  okl_push(r->parser->arena, &r->kept, declaration);
  okl_append_child(r->block, declaration);
  return okl_make_variable(unit, symbol, value->location);
}

static okl_amount whole_amount(token_reader *r, okl_node *node) {
  okl_amount amount = okl_given(&r->algebra, node);
  bool is_fixed = node->kind == OKL_NODE_VARIABLE && node->symbol->type->qualifiers & OKL_CONST;
  if (!amount.unknown || is_fixed) return amount;
  if (r->block) return okl_given(&r->algebra, keep(r, node));
  if (okl_has_side_effects(node)) okl_push(r->parser->arena, &r->effects, node);
  return amount;
}

/* The algebra sees a product's factors and sign, so it knows that 2 divides `2 * n`, and that `-ld` falls. */
static okl_amount factored_amount(token_reader *r, okl_node *node) {
  bool is_product = node->kind == OKL_NODE_BINARY && node->op == OKL_MULTIPLY;
  bool is_negation = node->kind == OKL_NODE_UNARY && node->op == OKL_NEGATE;
  if ((!is_product && !is_negation) || !okl_is_signed(node->type->scalar))
    return whole_amount(r, okl_detach(r->parser->unit, node));
  okl_amount product = okl_known(is_negation ? -1 : 1);
  okl_each_child (factor, node) product = okl_times(&r->algebra, product, factored_amount(r, factor));
  return product;
}

static okl_amount amount_of(token_reader *r, okl_node *node) {
  bool is_index = r->purpose == FOR_COORDINATE;
  node = okl_require_integer(r->parser, node, is_index ? "an index" : "a number in a layout");
  if (okl_is_wrong(node)) stop_quietly(r);
  return is_index ? whole_amount(r, node) : factored_amount(r, node);
}

static void put_dim(token_reader *r, const okl_dim *dim, okl_location use, okl_mapping *out) {
  okl_algebra *algebra = &r->algebra;
  okl_mapping shape;
  okl_begin_mapping(&shape, NULL);
  int tuple = okl_open_tuple(algebra, &shape);
  okl_each (extent, &dim->extents)
    okl_put_number(algebra, &shape, amount_of(r, okl_parse_extent(r->parser, *extent, use)));
  okl_close_tuple(&shape, tuple, false);
  okl_pack_shape(algebra, shape.modes, false, out);
  okl_amount stride = okl_known(1);
  okl_each (axis, &dim->order) {
    okl_layout_mode *mode = &out->modes[1 + *axis];
    mode->stride = stride;
    stride = okl_times(algebra, stride, mode->size);
  }
}

static bool has_unknowns(const okl_mapping *layout) {
  okl_each_leaf (leaf, layout->modes)
    if (!okl_both_known(leaf->size, leaf->stride)) return true;
  return layout->offset.unknown;
}

const okl_mapping *okl_layout_of_dim(okl_parser *parser, const okl_dim *dim, okl_location use) {
  if (!dim->layout) okl_reject(parser, use, "this parameter's layout is not known yet; declare it first");
  else if (dim->function && dim->function != parser->function && dim->layout != &wrong_layout &&
           has_unknowns(dim->layout))
    okl_reject(parser, use, "this layout depends on variables of '%s'", dim->function->name->text);
  else return dim->layout;
  return &wrong_layout;
}

static void put_known_layout(token_reader *r, const okl_mapping *layout, okl_mapping *out) {
  if (layout == &wrong_layout) stop_quietly(r);
  okl_copy_mapping(out, layout);
}

static bool token_accept_operand(okl_layout_reader *reader, okl_mapping *out) {
  token_reader *r = (token_reader *)reader;
  okl_parser *parser = r->parser;
  if (okl_at(parser, '(') && opens_tuple(parser->token)) return false;
  okl_named named = okl_look_up(parser, parser->token);
  if (named.binding && named.binding->layout && okl_after(named.token)->kind != '(') {
    okl_take_name(parser, named);
    put_known_layout(r, named.binding->layout, out);
    return true;
  }
  okl_node *node = okl_parse_assignment(parser);
  const okl_dim *dim = okl_is_wrong(node) || r->purpose == FOR_COORDINATE ? NULL : okl_dim_of(node);
  if (!dim) {
    if (node->type->base && r->purpose != FOR_COORDINATE)
      okl_give_up(&r->algebra, "this has no layout; declare it with @layout or @dim");
    okl_put_number(&r->algebra, out, amount_of(r, node));
    return true;
  }
  if (okl_has_side_effects(node)) okl_push(parser->arena, &r->effects, node);
  if (dim->layout_text) put_known_layout(r, okl_layout_of_dim(parser, dim, node->location), out);
  else put_dim(r, dim, node->location, out);
  out->array = node;
  return true;
}

/* ---- Evaluating ---- */

/* Leaves a layout, or one number. */
static void read_for_purpose(token_reader *r, okl_mapping *out) {
  okl_layout_reader *reader = &r->reader;
  const okl_token *start = r->parser->token;
  if (r->purpose == FOR_LAYOUT) {
    okl_read_value(reader, out);
  } else if (r->purpose == FOR_NUMBER) {
    okl_take(r->parser);
    okl_read_call(reader, okl_find_layout_function(start->name->text, (size_t)start->name->length), start,
                  out);
  } else {
    okl_take(r->parser);
    okl_read_tuple(reader, out);
    reader->blamed = start;
    okl_amount index = okl_index_of(&r->algebra, r->subject, okl_plain_modes(&r->algebra, out));
    okl_begin_mapping(out, NULL);
    okl_put_number(&r->algebra, out, index);
  }
  okl_each (operand, &r->effects)
    if (r->purpose == FOR_LAYOUT || okl_count_uses(out->modes->size, *operand) != 1) {
      okl_reject(r->parser, (*operand)->location,
                 "the layout would not compute this exactly once, so put it in a variable first");
      stop_quietly(r);
    }
}

static bool attempt(token_reader *r, okl_mapping *out) {
  if (okl_try(&r->algebra, r->parser->arena)) return false;
  read_for_purpose(r, out);
  return true;
}

/* After a failure, which it reports, the parser is stuck or the cursor is where it was. */
static bool evaluate(okl_parser *parser, purpose why, const okl_mapping *subject, okl_children *block,
                     okl_mapping *out) {
  const okl_token *start = parser->token;
  token_reader r = {
      .reader = {&r.algebra, token_here, token_accept, token_accept_function, token_accept_operand, start, 0},
      .parser = parser,
      .nesting = parser->nesting,
      .purpose = why,
      .subject = subject,
      .block = block};
  bool succeeded = attempt(&r, out);
  parser->nesting = r.nesting;
  if (parser->stuck_at) return false;
  if (succeeded) return true;
  const okl_token *blamed = r.reader.blamed;
  if (blamed->kind == ';' && *r.algebra.problem)
    okl_syntax_error(parser, blamed->location, "%s", r.algebra.problem);
  else if (*r.algebra.problem) okl_reject(parser, blamed->location, "%s", r.algebra.problem);
  if (!parser->stuck_at) parser->token = start;
  return false;
}

static const okl_mapping *parse_layout(okl_parser *parser, okl_children *block) {
  okl_mapping value;
  if (!evaluate(parser, FOR_LAYOUT, NULL, block, &value)) return &wrong_layout;
  return (const okl_mapping *)okl_arena_copy(parser->arena, &value, okl_bytes_of_mapping(&value));
}

/* A shape or a tuple of layouts can be used as a layout. Returns NULL after reporting another value. */
static const okl_mapping *as_layout(okl_parser *parser, const okl_mapping *value, okl_location where,
                                    okl_mapping *room, okl_index_bounds *bounds) {
  if (value == &wrong_layout) return NULL;
  okl_algebra algebra;
  if (okl_try(&algebra, parser->arena)) {
    okl_reject(parser, where, "%s", algebra.problem);
    return NULL;
  }
  const okl_mapping *layout = okl_as_layout(&algebra, value, room);
  *bounds = okl_bounds_of(&algebra, layout);
  return layout;
}

/* ---- Declarations ---- */

void okl_settle_layout(okl_parser *parser, const okl_dim *dim, const okl_type *type) {
  if (!dim || !dim->layout_text || parser->stuck_at) return;
  okl_location where = dim->layout_text->location;
  const okl_mapping **layout = &((okl_dim *)dim)->layout;
  if (!*layout) {
    ((okl_dim *)dim)->function = parser->function;
    okl_bookmark bookmark = okl_revisit(parser, dim->layout_text);
    *layout = parse_layout(parser, NULL);
    if (*layout != &wrong_layout && !okl_at(parser, ')'))
      okl_reject(parser, parser->token->location,
                 "expected ')': @layout takes one layout, such as (4,8):(1,4)");
    okl_resume(parser, bookmark);
  }
  okl_mapping room;
  okl_index_bounds bounds;
  if (!as_layout(parser, *layout, where, &room, &bounds)) *layout = &wrong_layout;
  else if (type->kind == OKL_TYPE_ARRAY && type->length > 0 && !(*layout)->offset.unknown &&
           (bounds.least < 0 || bounds.most >= type->length))
    okl_reject(parser, where,
               "this layout can reach the index %" PRId64 ", but the array has %" PRId64 " elements",
               bounds.least < 0 ? bounds.least : bounds.most, type->length);
}

bool okl_accept_layout_definition(okl_parser *parser, okl_children *block) {
  const okl_token *start = parser->token;
  if (start->kind != '@' || !okl_is_word(start + 1, "layout") || !okl_is_identifier(start + 2)) return false;
  okl_take(parser);
  okl_take(parser);
  const okl_token *name = okl_take(parser);
  okl_expect(parser, '=');
  const okl_mapping *layout = parse_layout(parser, block);
  while (layout == &wrong_layout && !okl_at(parser, ';') && !okl_at(parser, '}') &&
         !okl_at(parser, OKL_TOKEN_END))
    okl_take(parser);
  okl_bind(parser,
           (okl_binding){
               .kind = OKL_BINDING_LAYOUT, .name = name->name, .location = name->location, .layout = layout});
  okl_expect(parser, ';');
  return true;
}

/* ---- Expressions ---- */

static okl_node *skip_wrong(okl_parser *parser, okl_location where) {
  if (okl_at(parser, '(')) okl_skip_brackets(parser);
  return okl_wrong_expression(parser, where);
}

okl_node *okl_parse_layout_access(okl_parser *parser, const okl_mapping *value, okl_node *array,
                                  okl_location where) {
  okl_mapping room, index;
  okl_index_bounds bounds;
  if (value != &wrong_layout && !okl_at(parser, '('))
    return okl_reject(parser, where,
                      "a layout is not a value; give it a coordinate in parentheses, or take its @size");
  const okl_mapping *layout = as_layout(parser, value, where, &room, &bounds);
  if (!layout || !evaluate(parser, FOR_COORDINATE, layout, NULL, &index)) return skip_wrong(parser, where);
  bool is_wide = bounds.least <= INT32_MIN || bounds.most > INT32_MAX;
  okl_node *offset =
      okl_check_height(parser, okl_expand_amount(parser->unit, index.modes->size, is_wide, where));
  if (!array && layout->array) {
    array = okl_clone(parser->unit, layout->array);
    array->location = where;
  }
  return array ? okl_check_index(parser, array, offset, where) : offset;
}

bool okl_is_layout_measure(const okl_token *name) {
  return okl_is_word(name, "size") || okl_is_word(name, "cosize") || okl_is_word(name, "tile_count");
}

okl_node *okl_parse_layout_measure(okl_parser *parser) {
  okl_location where = okl_take(parser)->location;
  okl_mapping number;
  if (evaluate(parser, FOR_NUMBER, NULL, NULL, &number))
    return okl_check_height(parser, okl_expand_amount(parser->unit, number.modes->size, false, where));
  okl_take(parser);
  return skip_wrong(parser, where);
}
