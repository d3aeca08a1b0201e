/* Prints expressions, with the user's parentheses and casts, and those others that C needs. */
#include "okl/emit/print_private.h"

#include <assert.h>

typedef enum precedence {
  COMMA,
  ASSIGNMENT,
  CONDITIONAL,
  LOGICAL_OR,
  LOGICAL_AND,
  BIT_OR,
  BIT_XOR,
  BIT_AND,
  EQUALITY,
  RELATION,
  SHIFT,
  SUM,
  PRODUCT,
  PREFIX,
  POSTFIX
} precedence;

/* An initialiser spells out this many skipped elements, as C++ has no designator for them. */
enum {
  LONGEST_SPELT_GAP = 64,
  TALLEST_AS_WRITTEN = 64 /* Needless parentheses go above this: some compilers take only 256 levels. */
};

static void add_operand(okl_printer *printer, okl_node *node, precedence least);

static precedence precedence_of(const okl_node *node) {
  static const precedence of_operator[] = {[OKL_ADD] = SUM,           [OKL_SUBTRACT] = SUM,
                                           [OKL_MULTIPLY] = PRODUCT,  [OKL_DIVIDE] = PRODUCT,
                                           [OKL_REMAINDER] = PRODUCT, [OKL_SHIFT_LEFT] = SHIFT,
                                           [OKL_SHIFT_RIGHT] = SHIFT, [OKL_BIT_AND] = BIT_AND,
                                           [OKL_BIT_OR] = BIT_OR,     [OKL_BIT_XOR] = BIT_XOR,
                                           [OKL_EQUAL] = EQUALITY,    [OKL_NOT_EQUAL] = EQUALITY,
                                           [OKL_LESS] = RELATION,     [OKL_LESS_EQUAL] = RELATION,
                                           [OKL_GREATER] = RELATION,  [OKL_GREATER_EQUAL] = RELATION};
  switch (node->kind) {
  case OKL_NODE_COMMA: return COMMA;
  case OKL_NODE_ASSIGN: return ASSIGNMENT;
  case OKL_NODE_UPDATE:
    return node->flags & OKL_POSTFIX ? POSTFIX : node->flags & OKL_PREFIX ? PREFIX : ASSIGNMENT;
  case OKL_NODE_CONDITIONAL: return CONDITIONAL;
  case OKL_NODE_OR: return LOGICAL_OR;
  case OKL_NODE_AND: return LOGICAL_AND;
  case OKL_NODE_BINARY: return of_operator[node->op];
  case OKL_NODE_UNARY:
  case OKL_NODE_CAST:
  case OKL_NODE_ADDRESS:
  case OKL_NODE_DEREFERENCE: return PREFIX;
  default: return POSTFIX;
  }
}

/* ---- Conversions. Passes move nodes, so one is left unwritten only where C is sure to make it. ---- */

static bool is_decay(const okl_node *node) {
  if (!okl_is_implicit_cast(node) || node->type->kind != OKL_TYPE_POINTER) return false;
  const okl_type *from = node->first_child->type;
  return from->kind == OKL_TYPE_FUNCTION ||
         (from->kind == OKL_TYPE_ARRAY && okl_same_type(from->base, node->type->base));
}

/* A string literal is of plain char, so its decay to our signed char stays a cast. */
static okl_node *undecayed(okl_node *node) {
  return is_decay(node) && node->first_child->kind != OKL_NODE_STRING ? node->first_child : node;
}

static bool is_implicit_arithmetic_cast(const okl_node *node) {
  return okl_is_implicit_cast(node) && node->type->kind == OKL_TYPE_SCALAR &&
         node->first_child->type->kind == OKL_TYPE_SCALAR;
}

static bool is_promotion(const okl_node *node) {
  return is_implicit_arithmetic_cast(node) && node->type->scalar == OKL_I32 &&
         node->first_child->type->scalar < OKL_I32;
}

static okl_node *unconverted(okl_node *node) {
  if (is_implicit_arithmetic_cast(node)) node = node->first_child;
  return is_promotion(node) ? node->first_child : node;
}

static okl_scalar promoted(const okl_node *node) {
  bool narrow_field = okl_is_bit_field(node) && node->member->bits < 32;
  return narrow_field ? OKL_I32 : okl_promoted(node->type->scalar);
}

/* The type in which C operates on two scalars: okl_scalar is in order of rank. */
static okl_scalar common_scalar(const okl_node *left, const okl_node *right) {
  return promoted(left) > promoted(right) ? promoted(left) : promoted(right);
}

/* For an operand that C promotes. */
static okl_node *unpromoted(okl_node *node) {
  okl_node *plain = unconverted(node);
  return plain != node && promoted(plain) == node->type->scalar ? plain : node;
}

/* For two operands that C brings to a common type. */
static void unbalance(okl_node **left, okl_node **right) {
  if ((*left)->type->kind != OKL_TYPE_SCALAR || (*right)->type->kind != OKL_TYPE_SCALAR) return;
  if (common_scalar(unconverted(*left), unconverted(*right)) != (*left)->type->scalar) return;
  *left = unconverted(*left);
  *right = unconverted(*right);
}

static bool only_adds_qualifiers(const okl_node *node) {
  if (!okl_is_implicit_cast(node)) return false;
  const okl_type *to = node->type, *from = node->first_child->type;
  return to->kind == OKL_TYPE_POINTER && from->kind == OKL_TYPE_POINTER && to->base->kind != OKL_TYPE_ARRAY &&
         okl_same_type(to->base, from->base) && !(from->base->qualifiers & ~to->base->qualifiers);
}

/* For a value that C converts as if by assignment. */
static okl_node *unassigned(okl_node *node) {
  return only_adds_qualifiers(node) ? node->first_child : unconverted(node);
}

/* For a value between braces, where C++ forbids narrowing. */
static okl_node *unbraced(okl_node *node) {
  if (!is_implicit_arithmetic_cast(node)) return unassigned(node);
  okl_value value;
  okl_scalar from = node->first_child->type->scalar, to = node->type->scalar;
  if (!okl_fold(node->first_child, &value) || (okl_is_real(from) && !okl_is_real(to))) return node;
  bool fits =
      okl_is_real(from) || (value.i >= 0 && okl_convert(okl_convert(value, from, to), to, from).i == value.i);
  return fits ? node->first_child : node;
}

/* ---- Initialisers ---- */

/* Prints the value of an expression that is constant to us but not to C. */
static bool add_folded(okl_printer *printer, okl_node *node) {
  bool names_a_value = okl_holds_kind(node, OKL_NODE_VARIABLE) || okl_holds_kind(node, OKL_NODE_BUILTIN);
  okl_value value;
  if (!names_a_value || node->type->kind != OKL_TYPE_SCALAR || !okl_fold_inexact(node, &value)) return false;
  okl_add(printer, okl_constant_text(printer, node->type->scalar, value));
  return true;
}

static void add_braces(okl_printer *printer, okl_node *node, bool constant);

static void add_initial(okl_printer *printer, okl_node *node, bool constant, bool in_braces) {
  if (node->kind == OKL_NODE_INITIALIZER) add_braces(printer, node, constant);
  else if (!constant || !add_folded(printer, node))
    add_operand(printer, in_braces ? unbraced(node) : unassigned(node), ASSIGNMENT);
}

static void add_elements(okl_printer *printer, okl_node *node, bool constant) {
  okl_type_kind kind = node->type->base->kind;
  const char *zero = kind == OKL_TYPE_ARRAY || kind == OKL_TYPE_RECORD ? "{0}" : "0";
  int64_t position = 0, printed = 0;
  okl_each_child (element, node) {
    if (element->kind == OKL_NODE_GAP) {
      position += element->value.i;
      continue;
    }
    if (printed) okl_add_comma(printer);
    if (position - printed > LONGEST_SPELT_GAP && !printer->hooks->syntax.is_cplusplus) {
      okl_text_format(&printer->out, "[%lld] = ", (long long)position);
    } else {
      for (; printed < position; ++printed) {
        okl_add(printer, zero);
        okl_add_comma(printer);
      }
    }
    add_initial(printer, element, constant, true);
    printed = ++position;
  }
}

static void add_members(okl_printer *printer, okl_node *node, bool constant) {
  const okl_record *record = node->type->record;
  bool designated = record->is_union, first = true;
  okl_each_child (value, node) designated |= value->kind == OKL_NODE_GAP;
  const okl_member *member = record->is_union ? node->member : record->members.items;
  okl_each_child (value, node) {
    if (value->kind == OKL_NODE_GAP) {
      member += value->value.i;
      continue;
    }
    if (!first) okl_add_comma(printer);
    if (designated) okl_text_format(&printer->out, ".%s = ", okl_member_text(printer, member));
    add_initial(printer, value, constant, true);
    first = false;
    ++member;
  }
}

static void add_braces(okl_printer *printer, okl_node *node, bool constant) {
  okl_add(printer, "{");
  int start = printer->out.length;
  if (node->type->kind == OKL_TYPE_ARRAY) add_elements(printer, node, constant);
  else if (node->type->kind == OKL_TYPE_RECORD) add_members(printer, node, constant);
  else if (node->first_child) add_initial(printer, node->first_child, constant, true);
  okl_add(printer, printer->out.length == start ? "0}" : "}");
}

void okl_add_value(okl_printer *printer, okl_node *value, bool constant) {
  add_initial(printer, value, constant, false);
}

/* ---- Operators ---- */

static void add_type_in_parentheses(okl_printer *printer, const okl_type *type) {
  okl_text_format(&printer->out, "(%s)", okl_declaration_text(printer, type, ""));
}

static void add_literal(okl_printer *printer, const okl_type *type, okl_node *initial) {
  bool has_braces = initial->kind == OKL_NODE_INITIALIZER;
  if (printer->hooks->syntax.is_cplusplus) {
    if (okl_first_use(printer, "okl_make"))
      okl_text_put(&printer->prelude, "template <class okl_type> using okl_make = okl_type;\n");
    okl_text_format(&printer->out, "okl_make<%s>", okl_declaration_text(printer, type, ""));
  } else {
    add_type_in_parentheses(printer, type);
  }
  okl_add(printer, has_braces ? "" : "{");
  add_initial(printer, initial, false, true);
  okl_add(printer, has_braces ? "" : "}");
}

static void add_infix(okl_printer *printer, okl_node *left, const char *text, okl_node *right,
                      precedence own) {
  add_operand(printer, left, own);
  okl_add(printer, own == COMMA ? "" : " ");
  okl_add(printer, text);
  okl_add(printer, " ");
  add_operand(printer, right, own + 1);
}

static bool is_shift(okl_operator op) { return op == OKL_SHIFT_LEFT || op == OKL_SHIFT_RIGHT; }

static void add_binary(okl_printer *printer, okl_node *node) {
  okl_node *left = node->first_child, *right = left->next;
  if (is_shift(node->op)) {
    left = unpromoted(left);
    right = unpromoted(right);
  } else {
    unbalance(&left, &right);
  }
  add_infix(printer, left, okl_operator_name(node->op), right, precedence_of(node));
}

static void add_unary(okl_printer *printer, okl_node *node) {
  okl_node *operand = unpromoted(node->first_child);
  bool may_start_with_minus = operand->kind == OKL_NODE_UNARY || operand->kind == OKL_NODE_UPDATE;
  okl_add(printer, okl_operator_name(node->op));
  add_operand(printer, operand, node->op == OKL_NEGATE && may_start_with_minus ? POSTFIX : PREFIX);
}

static void add_update(okl_printer *printer, okl_node *node) {
  okl_node *target = node->first_child, *value = target->next;
  const char *step = node->op == OKL_ADD ? "++" : "--";
  if (node->flags & OKL_POSTFIX) {
    add_operand(printer, target, POSTFIX);
    okl_add(printer, step);
  } else if (node->flags & OKL_PREFIX) {
    okl_add(printer, step);
    add_operand(printer, target, PREFIX);
  } else {
    if (target->type->kind != OKL_TYPE_SCALAR || is_shift(node->op)) value = unpromoted(value);
    else if (common_scalar(target, unconverted(value)) == value->type->scalar) value = unconverted(value);
    add_operand(printer, target, PREFIX);
    okl_text_format(&printer->out, " %s= ", okl_operator_name(node->op));
    add_operand(printer, value, ASSIGNMENT);
  }
}

static void add_conditional(okl_printer *printer, okl_node *node) {
  okl_node *then = okl_child(node, 1), *otherwise = then->next;
  unbalance(&then, &otherwise);
  add_operand(printer, node->first_child, LOGICAL_OR);
  okl_add(printer, " ? ");
  add_operand(printer, then, ASSIGNMENT);
  okl_add(printer, " : ");
  add_operand(printer, otherwise, CONDITIONAL);
}

static void add_member(okl_printer *printer, okl_node *node) {
  okl_node *record = node->first_child;
  bool by_pointer = record->kind == OKL_NODE_DEREFERENCE;
  add_operand(printer, by_pointer ? record->first_child : record, POSTFIX);
  okl_add(printer, by_pointer ? "->" : ".");
  okl_add(printer, okl_member_text(printer, node->member));
}

static void add_call(okl_printer *printer, okl_node *node) {
  okl_node *callee = node->first_child;
  const okl_type *type = callee->type->kind == OKL_TYPE_POINTER ? callee->type->base : callee->type;
  add_operand(printer, callee, POSTFIX);
  okl_add(printer, "(");
  int position = 0;
  for (okl_node *argument = callee->next; argument; argument = argument->next, ++position) {
    if (position) okl_add(printer, ", ");
    add_operand(printer, position < type->parameter_count ? unassigned(argument) : argument, ASSIGNMENT);
  }
  okl_add(printer, ")");
}

static void add_printf_argument(okl_printer *printer, okl_node *argument, bool is_format) {
  okl_node *plain = argument;
  while (okl_is_implicit_cast(plain)) plain = plain->first_child;
  argument = plain->kind == OKL_NODE_STRING ? plain : unpromoted(argument);
  bool needs_cast = is_format && argument->kind != OKL_NODE_STRING;
  okl_add(printer, needs_cast ? "(const char *)" : "");
  add_operand(printer, argument, needs_cast ? PREFIX : ASSIGNMENT);
}

static void add_builtin(okl_printer *printer, okl_node *node) {
  const okl_type *type = node->first_child ? node->first_child->type : node->type;
  if (type->kind == OKL_TYPE_POINTER) type = type->base;
  if (node->flags & OKL_SUPPLIED && okl_first_use(printer, node->builtin->name))
    okl_text_put(&printer->prelude, ((const okl_supplied_builtin *)node->builtin)->definition);
  okl_add(printer, printer->hooks->builtin_name(printer, node->builtin, type->scalar));
  if (node->flags & OKL_BARE_NAME) return;
  okl_add(printer, "(");
  okl_each_child (argument, node) {
    if (node->builtin->kind == OKL_BUILTIN_PRINTF)
      add_printf_argument(printer, argument, argument == node->first_child);
    else add_operand(printer, argument, ASSIGNMENT);
    if (argument->next) okl_add(printer, ", ");
  }
  okl_add(printer, ")");
}

static void add_string(okl_printer *printer, const okl_node *node) {
  size_t length = (size_t)node->type->length;
  if (length && !node->string[length - 1]) --length;
  okl_add(printer, okl_string_text(printer, node->string, length));
}

static void add_node(okl_printer *printer, okl_node *node) {
  okl_node *first = node->first_child;
  switch (node->kind) {
  case OKL_NODE_CONSTANT: okl_add(printer, okl_constant_node_text(printer, node)); break;
  case OKL_NODE_STRING: add_string(printer, node); break;
  case OKL_NODE_VARIABLE: okl_add(printer, okl_symbol_text(printer, node->symbol)); break;
  case OKL_NODE_UNARY: add_unary(printer, node); break;
  case OKL_NODE_BINARY: add_binary(printer, node); break;
  case OKL_NODE_AND: add_infix(printer, first, "&&", first->next, LOGICAL_AND); break;
  case OKL_NODE_OR: add_infix(printer, first, "||", first->next, LOGICAL_OR); break;
  case OKL_NODE_COMMA: add_infix(printer, first, ",", first->next, COMMA); break;
  case OKL_NODE_CONDITIONAL: add_conditional(printer, node); break;
  case OKL_NODE_UPDATE: add_update(printer, node); break;
  case OKL_NODE_MEMBER: add_member(printer, node); break;
  case OKL_NODE_CALL: add_call(printer, node); break;
  case OKL_NODE_BUILTIN: add_builtin(printer, node); break;
  case OKL_NODE_INITIALIZER: add_literal(printer, node->type, node); break;
  case OKL_NODE_LITERAL: add_literal(printer, node->type, first); break;
  case OKL_NODE_ASSIGN:
    add_operand(printer, first, PREFIX);
    okl_add(printer, " = ");
    add_operand(printer, unassigned(first->next), ASSIGNMENT);
    break;
  case OKL_NODE_CAST:
    add_type_in_parentheses(printer, node->type);
    add_operand(printer, first, PREFIX);
    break;
  case OKL_NODE_ADDRESS:
  case OKL_NODE_DEREFERENCE:
    okl_add(printer, node->kind == OKL_NODE_ADDRESS ? "&" : "*");
    add_operand(printer, first, PREFIX);
    break;
  case OKL_NODE_INDEX:
    add_operand(printer, first, POSTFIX);
    okl_add(printer, "[");
    add_operand(printer, unpromoted(first->next), COMMA);
    okl_add(printer, "]");
    break;
  default: assert(!"a statement within an expression");
  }
}

/* Prints `node` so that it binds at least as tightly as `least`. */
static void add_operand(okl_printer *printer, okl_node *node, precedence least) {
  node = undecayed(node);
  precedence own = precedence_of(node);
  bool as_written = (node->flags & OKL_PARENTHESIZED) && own < POSTFIX && node->height < TALLEST_AS_WRITTEN;
  bool parenthesized = own < least || as_written;
  if (parenthesized) okl_add(printer, "(");
  if (!printer->hooks->expression || !printer->hooks->expression(printer, node)) add_node(printer, node);
  if (parenthesized) okl_add(printer, ")");
}

void okl_add_expression(okl_printer *printer, okl_node *expression) {
  add_operand(printer, expression, COMMA);
}

const char *okl_expression_text(okl_printer *printer, okl_node *expression) {
  int start = printer->out.length;
  add_operand(printer, expression, ASSIGNMENT);
  return okl_take_output(printer, start);
}

const char *okl_operand_text(okl_printer *printer, okl_node *expression) {
  int start = printer->out.length;
  add_operand(printer, expression, PREFIX);
  return okl_take_output(printer, start);
}
