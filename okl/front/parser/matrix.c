/* Reads and checks @mma, @elements and @accumulator. */
#include "okl/tree/matrix.h"
#include "okl/front/parser/declarations.h"
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"
#include "okl/front/parser/statements.h"

bool okl_is_matrix_name(const okl_token *name) {
  return okl_is_word(name, "mma") || okl_is_word(name, "elements") || okl_is_word(name, "accumulator");
}

/* ---- Accumulators ---- */

static bool is_matrix_of_reals(const okl_type *type) {
  for (int rank = 0; rank < 2; ++rank, type = type->base)
    if (type->kind != OKL_TYPE_ARRAY || type->length < 1) return false;
  return okl_is_real_type(type) && !type->qualifiers;
}

static void parse_accumulators(okl_parser *parser, okl_location where, okl_children *block) {
  okl_node **first = block->tail;
  int errors = parser->unit->error_count;
  if (okl_starts_declaration(parser)) okl_parse_declaration(parser, &(okl_attributes){0}, block);
  if (!*first) okl_reject(parser, where, "@accumulator needs a local array, such as 'float sum[64][64]'");
  for (okl_node *node = *first; node && parser->unit->error_count == errors; node = node->next) {
    okl_symbol *symbol = node->symbol;
    if (symbol->storage != OKL_STORAGE_LOCAL || !is_matrix_of_reals(symbol->type))
      okl_reject(parser, node->location,
                 "an @accumulator must be a plain array of float or double with two constant sizes");
    else if (node->first_child)
      okl_reject(parser, node->location, "an @accumulator starts at zero; give it other values in @elements");
    symbol->storage = OKL_STORAGE_SHARED;
    symbol->is_accumulator = true;
  }
}

/* ---- The header ---- */

typedef struct header {
  okl_parser *parser;
  okl_matrix_loops *loops;
  okl_symbol *indices[OKL_MATRIX_AXES];
  okl_node *counts[OKL_MATRIX_AXES];
  const okl_token *tf32;
} header;

static bool names(const okl_node *node, const void *variable) { return okl_is_variable(node, variable); }

static bool depends_on(const header *h, const okl_node *node, int axis) {
  return okl_search(node, names, h->indices[axis]);
}

/* `name < count` */
static void parse_range(header *h, int axis) {
  okl_parser *parser = h->parser;
  const okl_token *name = okl_expect_identifier(parser, "an index, as in 'i < 64'");
  if (!name) return;
  okl_expect(parser, '<');
  okl_node *count = okl_require_integer(parser, okl_parse_assignment(parser), "an index's bound");
  for (int earlier = 0; earlier < axis; ++earlier)
    if (depends_on(h, count, earlier))
      okl_reject(parser, count->location, "the bounds of %s cannot depend on its indices", h->loops->name);
  h->counts[axis] = okl_implicit_cast(parser, okl_scalar_type(OKL_I32), count);
  h->indices[axis] =
      okl_symbol_new(parser->unit, name->name->text,
                     okl_qualified(parser->unit, okl_scalar_type(OKL_I32), OKL_CONST), name->location);
  okl_bind_symbol(parser, h->indices[axis]);
}

static void parse_header(header *h) {
  okl_parser *parser = h->parser;
  okl_expect(parser, '(');
  for (int axis = 0; axis < h->loops->axes && !parser->stuck_at; ++axis) {
    if (axis && !okl_accept(parser, ','))
      okl_syntax_error(parser, parser->token->location, "%s needs its indices, as in '%s(i < 64, j < 64%s)'",
                       h->loops->name, h->loops->name, h->loops->axes > OKL_DEPTH ? ", k < 16" : "");
    parse_range(h, axis);
  }
  if (h->loops->axes > OKL_DEPTH && okl_accept(parser, ',')) {
    if (okl_is_word(parser->token, "tf32")) h->tf32 = okl_take(parser);
    else okl_expected(parser, "'tf32'");
  }
  okl_expect(parser, ')');
}

/* ---- The product ---- */

/* To the nearest number of 11 digits, with ties away from zero. */
static const char round_to_tf32[] =
    "float round_to_tf32(T x) { return std::__okl_bits_to_float("
    "x != x ? 0x7fc00000u : (std::__okl_float_to_bits(x) + 0x1000) & 0xffffe000u); }";

static okl_factor_kind kind_of(const okl_parser *parser, const okl_node *factor) {
  if (factor->type->scalar == OKL_F64) return OKL_DOUBLE_FACTORS;
  if (!okl_calls_helper(parser, factor, "widen")) return OKL_FLOAT_FACTORS;
  return okl_child(factor, 1)->type->record->number == OKL_F16 ? OKL_HALF_FACTORS : OKL_BFLOAT_FACTORS;
}

/* Returns NULL after reporting a statement that is not `target += a * b` or its kin, in one real type. */
static okl_node *find_product(const header *h, const okl_node *store) {
  okl_parser *parser = h->parser;
  bool is_store = store->kind == OKL_NODE_ASSIGN ||
                  (store->kind == OKL_NODE_UPDATE && (store->op == OKL_ADD || store->op == OKL_SUBTRACT));
  okl_node *product = is_store ? store->first_child->next : NULL;
  while (product && okl_is_implicit_cast(product)) product = product->first_child;
  if (is_store && !okl_is_real_type(store->type))
    okl_reject(parser, store->location, "@mma sums into float or double, not '%s'",
               okl_type_name(parser->unit, store->type));
  else if (!product || product->kind != OKL_NODE_BINARY || product->op != OKL_MULTIPLY)
    okl_reject(parser, store->location,
               "@mma needs a statement such as 'c[i][j] += a[i][k] * b[k][j];', with '+=', '-=' or '='");
  else if (product->type->scalar != store->type->scalar)
    okl_reject(parser, product->location,
               "this product is '%s', but @mma sums it into '%s'; convert the factors",
               okl_scalar_name(product->type->scalar), okl_scalar_name(store->type->scalar));
  else return product;
  return NULL;
}

/* Puts the factor of the rows first. */
static void check_indices(const header *h, const okl_node *target, okl_node *factors[2]) {
  const char *i = h->indices[OKL_ROW]->name->text, *j = h->indices[OKL_COLUMN]->name->text,
             *k = h->indices[OKL_DEPTH]->name->text;
  if (depends_on(h, factors[0], OKL_COLUMN) || depends_on(h, factors[1], OKL_ROW)) {
    okl_node *first = factors[0];
    factors[0] = factors[1];
    factors[1] = first;
  }
  if (!depends_on(h, target, OKL_ROW) || !depends_on(h, target, OKL_COLUMN) ||
      depends_on(h, target, OKL_DEPTH))
    okl_reject(h->parser, target->location,
               "the target of @mma must depend on '%s' and '%s', and not on '%s'", i, j, k);
  else if (depends_on(h, factors[0], OKL_COLUMN) || depends_on(h, factors[1], OKL_ROW))
    okl_reject(h->parser, factors[0]->location,
               "one factor of @mma must not depend on '%s', and the other not on '%s'", i, j);
}

static void settle_factors(const header *h, okl_node *factors[2]) {
  okl_parser *parser = h->parser;
  okl_factor_kind kind = kind_of(parser, factors[0]);
  h->loops->factors = kind == kind_of(parser, factors[1]) ? kind : OKL_FLOAT_FACTORS;
  if (!h->tf32) return;
  if (h->loops->factors != OKL_FLOAT_FACTORS)
    okl_reject(parser, h->tf32->location, "'tf32' is for float factors");
  h->loops->factors = OKL_TF32_FACTORS;
  for (int side = 0; side < 2; ++side)
    factors[side] = okl_call_helper(parser, round_to_tf32, okl_scalar_type(OKL_F32),
                                    OKL_OPERANDS(factors[side]), factors[side]->location);
}

static okl_node *parse_product(const header *h) {
  okl_parser *parser = h->parser;
  okl_unit *unit = parser->unit;
  bool has_braces = okl_accept(parser, '{');
  okl_node *store = okl_parse_expression(parser);
  okl_expect(parser, ';');
  if (has_braces && !okl_accept(parser, '}')) okl_expected(parser, "'}' after the one statement of @mma");
  okl_node *product = parser->stuck_at || okl_is_wrong(store) ? NULL : find_product(h, store);
  if (!product) return NULL;
  okl_node *target = okl_detach(unit, store->first_child);
  okl_node *factors[] = {okl_detach(unit, product->first_child), okl_detach(unit, okl_child(product, 1))};
  check_indices(h, target, factors);
  settle_factors(h, factors);
  h->loops->overwrites = store->kind == OKL_NODE_ASSIGN;
  if (!h->loops->overwrites && store->op == OKL_SUBTRACT)
    factors[0] = okl_make_unary(unit, OKL_NEGATE, factors[0]);
  okl_node *sum = okl_node_new(unit, OKL_NODE_BUILTIN, product->type, product->location, factors[0],
                               factors[1], okl_clone(unit, target));
  sum->builtin = okl_find_builtin("fma");
  return okl_make_assignment(unit, target, sum);
}

/* ---- The statements ---- */

/* No `break`, `continue` or `case` in it belongs to a statement around it. */
static okl_node *parse_closed_body(okl_parser *parser) {
  okl_jumps *jumps = parser->jumps, before = *jumps;
  jumps->open_loops = 0;
  jumps->open_switch = NULL;
  okl_node *body = okl_parse_body(parser);
  jumps->open_loops = before.open_loops;
  jumps->open_switch = before.open_switch;
  return body;
}

static okl_node *make_loops(const header *h, okl_node *statement, okl_location where) {
  okl_unit *unit = h->parser->unit;
  for (int axis = h->loops->axes - 1; axis >= 0; --axis) {
    okl_node *body = okl_node_new(unit, OKL_NODE_BLOCK, NULL, where, statement);
    statement = okl_make_counting_loop(unit, h->indices[axis], h->counts[axis], body);
  }
  statement->location = where;
  statement->attributes = okl_arena_new(&unit->arena, okl_loop_attributes);
  statement->attributes->matrix = h->loops;
  return statement;
}

void okl_parse_matrix_statement(okl_parser *parser, okl_children *block) {
  const okl_token *sign = okl_take(parser), *name = okl_take(parser);
  parser->unit->has_matrix_statements = true;
  if (okl_is_word(name, "accumulator")) {
    parse_accumulators(parser, sign->location, block);
    return;
  }
  bool is_product = okl_is_word(name, "mma");
  int errors = parser->unit->error_count;
  header h = {.parser = parser, .loops = okl_arena_new(parser->arena, okl_matrix_loops)};
  *h.loops = (okl_matrix_loops){.name = is_product ? "@mma" : "@elements", .axes = is_product ? 3 : 2};
  okl_enter_scope(parser);
  parse_header(&h);
  okl_node *statement = parser->stuck_at ? NULL : is_product ? parse_product(&h) : parse_closed_body(parser);
  okl_leave_scope(parser);
  if (statement && parser->unit->error_count == errors)
    okl_append_child(block, make_loops(&h, statement, sign->location));
}
