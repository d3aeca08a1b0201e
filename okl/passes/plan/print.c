/* printf in host code. The format is cut up and checked here, so no run can mismatch its arguments. */
#include "okl/passes/plan/planner.h"

#include <string.h>

static const char *literal_text(const okl_node *node) {
  while (node->kind == OKL_NODE_CAST) node = node->first_child;
  return node->kind == OKL_NODE_STRING ? node->string : NULL;
}

static void print_text(okl_planner *p, const char *text, size_t length) {
  okl_text format = {.arena = p->unit->kept};
  for (size_t i = 0; i < length; ++i)
    okl_text_add(&format, text[i] == '%' ? "%%" : &text[i], 1 + (text[i] == '%'));
  if (length) okl_plan_emit(p, (okl_step){.opcode = OKL_STEP_PRINT, .format = okl_text_string(&format)});
}

/* Prints `value` by the conversion that starts at `start`. Returns what follows it, or NULL if it does not
 * suit `argument`. */
static const char *print_conversion(okl_planner *p, const char *start, const okl_node *argument,
                                    okl_operand value) {
  const char *size = start + 1 + strspn(start + 1, "-+ #0123456789.");
  const char *letter = size + strspn(size, "hlzjt");
  const char *text = literal_text(argument);
  if (*letter == 's' && letter == start + 1 && text) {
    print_text(p, text, strlen(text));
    return letter + 1;
  }
  bool real = okl_is_real_type(argument->type), wide = !real && letter > size && *size != 'h';
  if (!*letter || argument->type->kind != OKL_TYPE_SCALAR ||
      !strchr(real   ? "aAeEfFgG"
              : wide ? "diouxX"
                     : "diouxXc",
              *letter))
    return NULL;
  okl_scalar scalar = real ? OKL_F64 : wide ? OKL_I64 : OKL_I32;
  int kept = (int)((scalar == OKL_I32 ? letter : size) - start);
  const char *format = okl_format(p->unit->kept, "%.*s%s%c", kept, start, wide ? "ll" : "", *letter);
  value = okl_plan_convert(p, value, argument->type->scalar, scalar);
  okl_plan_emit(p, (okl_step){.opcode = OKL_STEP_PRINT, .scalar = scalar, .left = value, .format = format});
  return letter + 1;
}

void okl_plan_printf(okl_planner *p, const okl_node *call) {
  const okl_node *argument = call->first_child;
  const okl_operand *value = okl_plan_values(p, argument->next);
  const char *rest = literal_text(argument);
  while (rest && *rest) {
    if (rest[0] != '%') {
      size_t length = strcspn(rest, "%");
      print_text(p, rest, length);
      rest += length;
    } else if (rest[1] == '%') {
      print_text(p, rest, 1);
      rest += 2;
    } else {
      argument = argument->next;
      rest = argument ? print_conversion(p, rest, argument, *value++) : NULL;
    }
  }
  if (!rest)
    okl_error(p->unit, call->location,
              "printf in host code takes a literal format, with a number or a literal string to suit each "
              "conversion; move this call inside @outer");
}
