/* The reserved words, and the features of C++ and later C that we refuse by name. */
#include "okl/front/parser/parser.h"

#define WORD(text, keyword) {#text, OKL_KEYWORD_##keyword}

static const struct {
  char text[18];
  unsigned char keyword;
} keywords[] = {
    WORD(break, BREAK), WORD(case, CASE), WORD(continue, CONTINUE), WORD(default, DEFAULT), WORD(do, DO), WORD(else, ELSE),
    WORD(for, FOR), WORD(goto, GOTO), WORD(if, IF), WORD(return, RETURN), WORD(switch, SWITCH), WORD(while, WHILE),
    WORD(sizeof, SIZEOF), WORD(_Alignof, ALIGNOF), WORD(alignof, ALIGNOF), WORD(__alignof__, ALIGNOF),
    WORD(_Static_assert, STATIC_ASSERT), WORD(static_assert, STATIC_ASSERT),
    WORD(static_cast, NAMED_CAST), WORD(reinterpret_cast, NAMED_CAST), WORD(const_cast, NAMED_CAST),
    WORD(void, VOID), WORD(_Bool, BOOL), WORD(char, CHAR), WORD(short, SHORT), WORD(int, INT), WORD(long, LONG),
    WORD(float, FLOAT), WORD(double, DOUBLE), WORD(_Complex, COMPLEX), WORD(signed, SIGNED), WORD(unsigned, UNSIGNED),
    WORD(struct, STRUCT), WORD(union, UNION), WORD(enum, ENUM), WORD(typeof, TYPEOF), WORD(__typeof__, TYPEOF), WORD(decltype, TYPEOF),
    WORD(const, CONST), WORD(volatile, VOLATILE), WORD(restrict, RESTRICT), WORD(__restrict, RESTRICT), WORD(__restrict__, RESTRICT),
    WORD(typedef, TYPEDEF), WORD(static, STATIC), WORD(extern, EXTERN), WORD(auto, AUTO), WORD(constexpr, CONSTEXPR),
    WORD(inline, SKIPPED), WORD(register, SKIPPED), WORD(_Noreturn, SKIPPED), WORD(__inline, SKIPPED), WORD(__inline__, SKIPPED),
    WORD(__forceinline__, SKIPPED), WORD(__noinline__, SKIPPED), WORD(__device__, SKIPPED), WORD(__host__, SKIPPED), WORD(__constant__, SKIPPED),
    WORD(__attribute__, SKIPPED_CALL), WORD(__launch_bounds__, SKIPPED_CALL), WORD(__align__, SKIPPED_CALL), WORD(alignas, SKIPPED_CALL), WORD(_Alignas, SKIPPED_CALL),
    WORD(using, USING)};

static const struct {
  char word[14];
  char message[68];
} refusals[] = {{"template", "a template must be at file scope, and begin with this word"},
                {"namespace", "a namespace must be at file scope, and begin with this word"},
                {"thread_local", "OKL has no thread_local; use @exclusive or a local variable"},
                {"threadIdx", "OKL has no threadIdx; use the index of an @inner loop"},
                {"blockIdx", "OKL has no blockIdx; use the index of an @outer loop"},
                {"blockDim", "OKL has no blockDim; use the bound of an @inner loop"},
                {"gridDim", "OKL has no gridDim; use the bound of an @outer loop"},
                {"class", "OKL has no classes; use a struct and plain functions"},
                {"new", "OKL has no dynamic memory; use an array, or pass memory in"},
                {"throw", "'throw' must begin its expression"},
                {"try", "OKL has no exceptions; store an error code in memory"},
                {"asm", "OKL has no inline assembly; use a native kernel"},
                {"__asm__", "OKL has no inline assembly; use a native kernel"},
                {"__real__", "OKL spells '__real__ z' as z.re"},
                {"__imag__", "OKL spells '__imag__ z' as z.im"},
                {"_Generic", "OKL has no _Generic"},
                {"__shared__", "OKL spells '__shared__' as @shared"},
                {"__global__", "OKL spells '__global__' as @kernel"}};

void okl_mark_keywords(okl_unit *unit) {
  for (size_t i = 0; i < sizeof keywords / sizeof *keywords; ++i)
    okl_intern_string(unit, keywords[i].text)->keyword = keywords[i].keyword;
  for (size_t i = 0; i < sizeof refusals / sizeof *refusals; ++i)
    okl_intern_string(unit, refusals[i].word)->keyword = OKL_KEYWORD_REFUSED;
}

okl_keyword okl_keyword_of(const okl_token *token) {
  return token->kind == OKL_TOKEN_NAME && !token->name->binding ? (okl_keyword)token->name->keyword
                                                                : OKL_NO_KEYWORD;
}

bool okl_is_identifier(const okl_token *token) {
  if (token->kind != OKL_TOKEN_NAME) return false;
  return !token->name->keyword || (token->name->keyword >= OKL_KEYWORD_USING && *token->name->text != '_');
}

bool okl_refuse_feature(okl_parser *parser) {
  const okl_token *token = parser->token;
  if (okl_keyword_of(token) != OKL_KEYWORD_REFUSED) return false;
  for (size_t i = 0; i < sizeof refusals / sizeof *refusals; ++i)
    if (okl_is_word(token, refusals[i].word))
      okl_syntax_error(parser, token->location, "%s", refusals[i].message);
  return true;
}

void okl_consider_keywords(okl_nearest *nearest) {
  for (size_t i = 0; i < sizeof keywords / sizeof *keywords; ++i) okl_consider(nearest, keywords[i].text);
}
