/* The operators of complex numbers. Their helpers spell out each fused multiply-add and keep every other
 * product in a variable, so that folding one gives the same bits as running it. */
#include "okl/front/parser/expressions.h"
#include "okl/front/parser/library.h"

#include <string.h>

const okl_type *okl_common_complex(okl_parser *parser, okl_node_list arguments, bool integers_are_double) {
  bool is_double = false;
  okl_each (argument, &arguments) {
    const okl_type *type = (*argument)->type;
    if (okl_is_integer_type(type)) is_double |= integers_are_double && okl_default_real(parser) == OKL_F64;
    else is_double |= okl_member_type(type)->scalar == OKL_F64;
  }
  return okl_number_type(parser, is_double ? OKL_C64 : OKL_C32);
}

okl_node *okl_make_complex(okl_parser *parser, const okl_type *type, okl_node *real, okl_node *imaginary) {
  okl_location where = (real ? real : imaginary)->location;
  okl_node *parts[] = {real, imaginary};
  for (int i = 0; i < 2; ++i) {
    const okl_type *part = okl_member_type(type);
    parts[i] = parts[i] ? okl_convert_to(parser, part, parts[i], "in a part of a complex number")
                        : okl_make_integer(parser->unit, part->scalar, 0, where);
    if (okl_is_wrong(parts[i])) return parts[i];
  }
  return okl_node_from(parser->unit, OKL_NODE_INITIALIZER, okl_unqualified(parser->unit, type), where, parts,
                       2);
}

okl_node *okl_complex_part(okl_parser *parser, okl_node *complex, int part) {
  return okl_make_member(parser->unit, complex, &complex->type->record->members.items[part]);
}

/* ---- Operators ---- */

/* A real operand stays real, as in C: it has no zero to spoil a sign or to meet an infinity. */
typedef enum operands { BOTH_COMPLEX, LEFT_REAL, RIGHT_REAL, OPERANDS_COUNT } operands;

/* The imaginary part of a product is not fused, so that z * w is w * z, and z * conj(z) is real. */
static const char *const operators[][OPERANDS_COUNT] = {
    [OKL_ADD] = {"T add(T a, T b) { return {a.re + b.re, a.im + b.im}; }",
                 "T add(E a, T b) { return {a + b.re, b.im}; }",
                 "T add(T a, E b) { return {a.re + b, a.im}; }"},
    [OKL_SUBTRACT] = {"T subtract(T a, T b) { return {a.re - b.re, a.im - b.im}; }",
                      "T subtract(E a, T b) { return {a - b.re, -b.im}; }",
                      "T subtract(T a, E b) { return {a.re - b, a.im}; }"},
    [OKL_MULTIPLY] = {"T multiply(T a, T b) { const E p = a.re * b.im, q = a.im * b.re;"
                      "  return {std::fma(a.re, b.re, -(a.im * b.im)), p + q}; }",
                      "T multiply(E a, T b) { return {a * b.re, a * b.im}; }",
                      "T multiply(T a, E b) { return {a.re * b, a.im * b}; }"},
    [OKL_DIVIDE] = {"T divide(T a, T b) { return std::__okl_quotient(a, b); }",
                    "T divide(E a, T b) { return std::__okl_quotient((T)a, b); }",
                    "T divide(T a, E b) { return {a.re / b, a.im / b}; }"}};

/* a * b + c, for the operands of each product above. */
static const char *const fused_products[OPERANDS_COUNT] = {
    ("T multiply_add(T a, T b, T c) { return {std::fma(a.re, b.re, std::fma(-a.im, b.im, c.re)),"
     "  std::fma(a.re, b.im, std::fma(a.im, b.re, c.im))}; }"),
    "T multiply_add(E a, T b, T c) { return {std::fma(a, b.re, c.re), std::fma(a, b.im, c.im)}; }",
    "T multiply_add(T a, E b, T c) { return {std::fma(a.re, b, c.re), std::fma(a.im, b, c.im)}; }"};

static okl_node *negated_if(okl_parser *parser, bool negates, okl_node *node) {
  if (!negates) return node;
  if (!node->type->record) return okl_make_unary(parser->unit, OKL_NEGATE, node);
  return okl_call_exact_helper(parser, "T negate(T z) { return {-z.re, -z.im}; }", node->type,
                               OKL_OPERANDS(node), node->location);
}

/* Which of the three helpers `node` calls, or OPERANDS_COUNT. */
static operands find_call(const okl_parser *parser, const okl_node *node, const char *const *texts) {
  const char *text = okl_helper_text(parser, node);
  operands kind = BOTH_COMPLEX;
  while (kind < OPERANDS_COUNT && !(text && strcmp(text, texts[kind]) == 0)) ++kind;
  return kind;
}

/* Fuses a sum of two complex numbers of one type, as okl_contract does one of reals. Returns NULL if
 * `product` is none. */
static okl_node *fuse(okl_parser *parser, const okl_node *product, bool product_is_negated, okl_node *addend,
                      bool addend_is_negated) {
  operands kind = find_call(parser, product, operators[OKL_MULTIPLY]);
  if (kind == OPERANDS_COUNT) return NULL;
  okl_node *a = okl_child(product, 1), *b = a->next;
  okl_node_list terms = OKL_OPERANDS(negated_if(parser, product_is_negated, a), b,
                                     negated_if(parser, addend_is_negated, addend));
  return okl_call_helper(parser, fused_products[kind], product->type, terms, product->location);
}

okl_node *okl_operate_on_complex(okl_parser *parser, okl_operator op, okl_node *left, okl_node *right,
                                 okl_location where) {
  if (!right) return op == OKL_NEGATE && okl_is_complex(left->type) ? negated_if(parser, true, left) : NULL;
  if (!okl_is_number_type(left->type) || !okl_is_number_type(right->type)) return NULL;
  if (!left->type->record && !right->type->record) return NULL;
  okl_node_list both = OKL_OPERANDS(left, right);
  const okl_type *type = okl_common_complex(parser, both, false);
  if (op == OKL_EQUAL || op == OKL_NOT_EQUAL) {
    okl_node *equal = okl_call_exact_helper(
        parser, "bool are_equal(T a, T b) { return a.re == b.re && a.im == b.im; }", type, both, where);
    return op == OKL_EQUAL || okl_is_wrong(equal) ? equal : okl_make_unary(parser->unit, OKL_NOT, equal);
  }
  if (op > OKL_DIVIDE) return NULL;
  okl_node *fused = NULL;
  if (op <= OKL_SUBTRACT && okl_same_type(left->type, right->type)) {
    fused = fuse(parser, left, false, right, op == OKL_SUBTRACT);
    if (!fused) fused = fuse(parser, right, op == OKL_SUBTRACT, left, false);
  }
  operands kind = !left->type->record ? LEFT_REAL : !right->type->record ? RIGHT_REAL : BOTH_COMPLEX;
  return fused ? fused : okl_call_exact_helper(parser, operators[op][kind], type, both, where);
}

/* ---- Sums that are made part by part ---- */

/* Adds the declaration of a variable that holds `value`, and returns that variable. */
static okl_node *hold(okl_parser *parser, okl_children *block, const char *name, okl_node *value) {
  okl_unit *unit = parser->unit;
  okl_symbol *symbol = okl_symbol_new(unit, name, okl_unqualified(unit, value->type), value->location);
  okl_append_child(block, okl_make_declaration(unit, symbol, value));
  return okl_make_variable(unit, symbol, value->location);
}

/* `target op= term`, or `target op= term * factor`. */
typedef struct sum {
  okl_operator op;
  okl_node *target, *term, *factor;
} sum;

static bool match_sum_by(okl_parser *parser, okl_node *node, sum *out) {
  const char *text = okl_helper_text(parser, node);
  if (text && okl_child(node, 1)->next) {
    *out = (sum){out->op, okl_child(node, 1), okl_child(node, 2), NULL};
    return okl_is_number_type(out->term->type) &&
           strcmp(text, okl_update_text(parser, out->op, out->term->type)) == 0;
  }
  if (node->kind != OKL_NODE_ASSIGN || okl_has_side_effects(node->first_child)) return false;
  okl_node *target = node->first_child, *value = target->next;
  if (find_call(parser, value, fused_products) < OPERANDS_COUNT) {
    *out = (sum){OKL_ADD, target, okl_child(value, 1), okl_child(value, 2)};
    return okl_same_expression(target, okl_child(value, 3));
  }
  if (find_call(parser, value, operators[out->op]) == OPERANDS_COUNT) return false;
  *out = (sum){out->op, target, okl_child(value, 2), NULL};
  return okl_same_expression(target, okl_child(value, 1));
}

static bool match_sum(okl_parser *parser, const okl_node *statement, sum *out) {
  if (statement->kind != OKL_NODE_EXPRESSION || !okl_is_complex(statement->first_child->type)) return false;
  for (okl_operator op = OKL_ADD; op <= OKL_SUBTRACT; ++op) {
    out->op = op;
    if (match_sum_by(parser, statement->first_child, out))
      return !okl_holds_expression(out->term, out->target) &&
             !(out->factor && okl_holds_expression(out->factor, out->target));
  }
  return false;
}

okl_node *okl_split_complex_sum(okl_parser *parser, okl_node *statement) {
  okl_unit *unit = parser->unit;
  okl_location where = statement->location;
  sum found;
  if (!match_sum(parser, statement, &found)) return NULL;
  okl_node *term = found.term, *target = found.target;
  if (found.factor) term = okl_check_binary(parser, OKL_MULTIPLY, term, found.factor, where);
  okl_children block = okl_begin_node(parser, OKL_NODE_BLOCK, NULL, where);
  bool is_complex = okl_is_complex(term->type);
  if (is_complex) term = hold(parser, &block, "term", term);
  if (okl_has_side_effects(target))
    target = okl_make_dereference(unit, hold(parser, &block, "target", okl_make_address(unit, target)));
  okl_node **first = block.tail;
  for (int part = 0; part <= is_complex; ++part) {
    okl_node *value = is_complex ? okl_complex_part(parser, okl_clone(unit, term), part) : term;
    okl_node *update = okl_check_update(
        parser, found.op, okl_complex_part(parser, okl_clone(unit, target), part), value, where);
    okl_append_child(&block, okl_node_new(unit, OKL_NODE_EXPRESSION, NULL, where, update));
  }
  okl_replace(statement, block.parent);
  return *first;
}
