/* Evaluates the expression of an #if, in 64-bit integers and, as OCCA does, in doubles. */
#include "okl/front/preprocess/preprocessor.h"

typedef struct number {
  okl_value value;
  okl_scalar scalar; /* OKL_I64, OKL_U64 or OKL_F64. */
} number;

typedef struct evaluator {
  okl_preprocessor *pp;
  const char *path;
  okl_location end;
  okl_token token; /* The next one, expanded. */
  int depth;
  bool has_failed; /* Then `token` stays the end, so that every rule returns. */
} evaluator;

static number truth(bool holds) { return (number){{.u = holds}, OKL_I64}; }
static number converted(number x, okl_scalar scalar) {
  return (number){okl_convert(x.value, x.scalar, scalar), scalar};
}
static bool is_true(number x) { return converted(x, OKL_BOOL).value.u; }
static okl_scalar common_scalar(number a, number b) { return a.scalar > b.scalar ? a.scalar : b.scalar; }

static void advance(evaluator *self) {
  if (self->has_failed || okl_next_expanded(self->pp, &self->token) == OKL_TOKEN_END)
    self->token = (okl_token){.kind = OKL_TOKEN_END, .location = self->end};
}

static number give_up(evaluator *self) {
  self->has_failed = true;
  advance(self);
  return truth(false);
}

static number refuse(evaluator *self, okl_location where, const char *problem) {
  if (!self->has_failed) okl_error(self->pp->unit, where, "%s", problem);
  return give_up(self);
}

static number refuse_token(evaluator *self, const char *expected) {
  okl_arena *arena = &self->pp->unit->arena;
  const char *found = self->token.kind == OKL_TOKEN_END ? "the end of the line"
                                                        : okl_format(arena, "'%s'", self->token.name->text);
  return refuse(self, self->token.location,
                okl_format(arena, "expected %s in #if, but found %s", expected, found));
}

static void expect(evaluator *self, int kind) {
  if (self->token.kind == kind) advance(self);
  else refuse_token(self, (char[]){'\'', (char)kind, '\'', '\0'});
}

static number literal(evaluator *self) {
  okl_token token = self->token;
  okl_literal read;
  if (!okl_read_literal(self->pp->unit, &token, &read)) return give_up(self);
  advance(self);
  if (okl_is_real(read.scalar)) return converted((number){read.value, read.scalar}, OKL_F64);
  /* Here every type has 64 bits, so 0xFFFFFFFF is signed. */
  bool is_unsigned = read.scalar == OKL_U64 || (read.scalar == OKL_U32 && strpbrk(token.name->text, "uU"));
  return (number){read.value, is_unsigned ? OKL_U64 : OKL_I64};
}

static number defined(evaluator *self) {
  okl_token name;
  bool has_parentheses = okl_next_unexpanded(self->pp, &name) == '(';
  if (has_parentheses) okl_next_unexpanded(self->pp, &name);
  if (name.kind != OKL_TOKEN_NAME)
    return refuse(self, self->token.location, "expected a macro name after 'defined'");
  advance(self);
  if (has_parentheses) expect(self, ')');
  return truth(okl_macro_of(self->pp, name.name)->kind != OKL_MACRO_NONE);
}

static number has_include(evaluator *self) {
  okl_preprocessor *pp = self->pp;
  okl_location where = self->token.location;
  okl_token token;
  if (okl_next_unexpanded(pp, &token) != '(') return refuse(self, where, "expected '(' after __has_include");
  okl_token_kind (*next)(okl_preprocessor *, okl_token *) =
      okl_peek(pp).kind == '<' ? okl_next_unexpanded : okl_next_expanded;
  okl_buffer operand = {0};
  while (next(pp, &token) != ')' && token.kind != OKL_TOKEN_END) okl_buffer_add(pp, &operand, token);
  okl_token_span tokens = okl_tokens_in(&operand);
  const char *name = okl_take_header_name(pp, &tokens, where);
  bool is_closed = token.kind == ')' && tokens.first == tokens.end;
  okl_buffer_release(pp, &operand);
  if (!name) return give_up(self);
  if (!is_closed) return refuse(self, where, "expected ')' after the header's name");
  advance(self);
  return truth(okl_has_include(pp, name, self->path));
}

/* A name that is no macro counts as 0. */
static number name(evaluator *self) {
  okl_token token = self->token;
  if (okl_spells(&token, "defined")) return defined(self);
  if (okl_macro_of(self->pp, token.name)->kind == OKL_MACRO_HAS_INCLUDE) return has_include(self);
  if (okl_spells(&token, "sizeof"))
    return refuse(self, token.location, "#if cannot use sizeof, because the preprocessor knows no types");
  advance(self);
  if (self->token.kind != '(') return truth(okl_spells(&token, "true"));
  return refuse(self, token.location,
                okl_format(&self->pp->unit->arena,
                           "'%s' is not a macro with parameters, so #if cannot call it", token.name->text));
}

static void descend(evaluator *self) {
  okl_check_nesting(self->pp, ++self->depth, self->token.location, "the operands of #if");
  okl_need_depth(self->pp->unit, self->depth);
  advance(self);
}

/* `is_live` is false in an operand that && || or ?: passes over, where dividing by zero is no error. */
static number expression(evaluator *self, bool is_live);

static number unary(evaluator *self, bool is_live) {
  int kind = self->token.kind;
  if (kind == OKL_TOKEN_NUMBER || kind == OKL_TOKEN_CHARACTER) return literal(self);
  if (kind == OKL_TOKEN_NAME) return name(self);
  if (kind != '(' && kind != '+' && kind != '-' && kind != '~' && kind != '!')
    return refuse_token(self, "a number");
  okl_location where = self->token.location;
  descend(self);
  number result = kind == '(' ? expression(self, is_live) : unary(self, is_live);
  --self->depth;
  if (kind == '(') expect(self, ')');
  else if (kind == '-') okl_operate(OKL_NEGATE, result.scalar, result.value, result.value, &result.value);
  else if (kind == '~' && result.scalar == OKL_F64) refuse(self, where, "this operator needs an integer");
  else if (kind == '~') result.value.u = ~result.value.u;
  return kind == '!' ? truth(!is_true(result)) : result;
}

static number operate(evaluator *self, const okl_token *sign, number left, number right, bool is_live) {
  okl_operator op = okl_infix_of[sign->kind].op;
  okl_scalar scalar = common_scalar(left, right);
  if (scalar == OKL_F64 && op >= OKL_REMAINDER && op <= OKL_BIT_XOR)
    return refuse(self, sign->location, "this operator needs integers");
  if (op == OKL_SHIFT_LEFT || op == OKL_SHIFT_RIGHT) scalar = left.scalar;
  number result = {.scalar = okl_is_comparison(op) ? OKL_I64 : scalar};
  if (!okl_operate(op, scalar, converted(left, scalar).value, converted(right, scalar).value,
                   &result.value) &&
      is_live)
    return refuse(self, sign->location, "division by zero in #if");
  return result;
}

/* Reads operators that bind more tightly than `floor`. */
static number binary(evaluator *self, int floor, bool is_live) {
  number left = unary(self, is_live);
  for (okl_infix next; (next = okl_infix_of[self->token.kind]).precedence > floor;) {
    okl_token token = self->token;
    bool is_logical = token.kind == OKL_TOKEN_OR || token.kind == OKL_TOKEN_AND;
    bool is_decided = is_logical && is_true(left) == (token.kind == OKL_TOKEN_OR);
    advance(self);
    number right = binary(self, next.precedence, is_live && !is_decided);
    left =
        is_logical ? truth(is_true(is_decided ? left : right)) : operate(self, &token, left, right, is_live);
  }
  return left;
}

static number conditional(evaluator *self, bool is_live) {
  number condition = binary(self, 0, is_live);
  if (self->token.kind != '?') return condition;
  descend(self);
  number then = expression(self, is_live && is_true(condition));
  expect(self, ':');
  number otherwise = conditional(self, is_live && !is_true(condition));
  --self->depth;
  return converted(is_true(condition) ? then : otherwise, common_scalar(then, otherwise));
}

static number expression(evaluator *self, bool is_live) {
  number result = conditional(self, is_live);
  while (self->token.kind == ',') {
    advance(self);
    result = conditional(self, is_live);
  }
  return result;
}

bool okl_evaluate_condition(okl_preprocessor *pp, okl_token_span tokens, const okl_token *end,
                            const char *path) {
  evaluator self = {.pp = pp, .path = path, .end = end->location};
  okl_push_closed(pp, tokens);
  advance(&self);
  number result = expression(&self, true);
  if (self.token.kind != OKL_TOKEN_END) refuse_token(&self, "an operator");
  okl_pop_closed(pp);
  return !self.has_failed && is_true(result);
}
