/* Tokens, as the preprocessor hands them to the parser. */
#ifndef OKL_FRONT_TOKEN_H
#define OKL_FRONT_TOKEN_H

#include "okl/unit.h"

/* NOLINTNEXTLINE(cert-int09-c): the gap is for punctuators. */
typedef enum okl_token_kind {
  OKL_TOKEN_END,
  OKL_TOKEN_NAME,      /* Keywords too. */
  OKL_TOKEN_NUMBER,    /* A preprocessing number, as spelt. */
  OKL_TOKEN_CHARACTER, /* As spelt, with its quotes. */
  OKL_TOKEN_STRING,    /* As spelt, with its quotes. */
  /* `#pragma unroll` and `#pragma nounroll`: this token, the macro-expanded count
   * if there is one, then OKL_TOKEN_PRAGMA_END. `#pragma occa attributes` arrives
   * as its attributes; other pragmas are dropped. */
  OKL_TOKEN_UNROLL,
  OKL_TOKEN_NOUNROLL,
  OKL_TOKEN_PRAGMA_END,
  OKL_TOKEN_STRAY, /* A character that starts no token. The preprocessor reports those that survive. */

  /* A punctuator of one character, `@` included, is its own kind: '+'. Digraphs
   * and `and`, `not_eq` and the like arrive as the punctuator they stand for. */
  OKL_TOKEN_ARROW = 128,
  OKL_TOKEN_INCREMENT,
  OKL_TOKEN_DECREMENT,
  OKL_TOKEN_SHIFT_LEFT,
  OKL_TOKEN_SHIFT_RIGHT,
  OKL_TOKEN_LESS_EQUAL,
  OKL_TOKEN_GREATER_EQUAL,
  OKL_TOKEN_EQUAL,
  OKL_TOKEN_NOT_EQUAL,
  OKL_TOKEN_AND,
  OKL_TOKEN_OR,
  OKL_TOKEN_ELLIPSIS,
  OKL_TOKEN_PASTE,
  OKL_TOKEN_SCOPE,      /* `::` */
  OKL_TOKEN_ADD_ASSIGN, /* These follow the order of okl_operator. */
  OKL_TOKEN_SUBTRACT_ASSIGN,
  OKL_TOKEN_MULTIPLY_ASSIGN,
  OKL_TOKEN_DIVIDE_ASSIGN,
  OKL_TOKEN_REMAINDER_ASSIGN,
  OKL_TOKEN_SHIFT_LEFT_ASSIGN,
  OKL_TOKEN_SHIFT_RIGHT_ASSIGN,
  OKL_TOKEN_BIT_AND_ASSIGN,
  OKL_TOKEN_BIT_OR_ASSIGN,
  OKL_TOKEN_BIT_XOR_ASSIGN
} okl_token_kind;

enum { OKL_TOKEN_AFTER_SPACE = 1, OKL_TOKEN_STARTS_LINE = 2, OKL_TOKEN_AFTER_BLANK_LINE = 4 };

typedef struct okl_token {
  uint8_t kind;     /* An okl_token_kind or a punctuator's character. */
  uint8_t flags;    /* Higher bits are the preprocessor's own. */
  uint32_t comment; /* Index in okl_tokens.comments of those just before this token, or 0. */
  okl_location location;
  okl_name *name; /* The spelling, for every kind. */
} okl_token;

/* What a token means between two operands. && and || have no `op`. */
typedef struct okl_infix {
  unsigned char precedence; /* 0 for a token that is no binary operator. */
  unsigned char op;         /* An okl_operator. */
} okl_infix;

extern const okl_infix okl_infix_of[UINT8_MAX + 1]; /* By kind. */

typedef struct okl_tokens {
  const okl_token *items;       /* Ends with OKL_TOKEN_END. */
  const okl_comments *comments; /* Collected only for okl_request.standalone. */
} okl_tokens;

/* Preprocesses unit->request. A standard header that the reader does not find is skipped: the parser
 * knows its types and functions, and its macros (M_PI, DBL_MAX, INT_MAX, NULL) are always defined. */
okl_tokens okl_preprocess(okl_unit *unit);
/* Text from which a request that `is_preprocessed` gets the same tokens, on the same lines. */
okl_text okl_print_tokens(okl_unit *unit, okl_tokens tokens);

typedef struct okl_literal {
  okl_scalar scalar;
  okl_value value;
  bool is_imaginary; /* A real with the suffix i or j. */
} okl_literal;

/* Reads a number or character token, whatever the locale. Reports a malformed one and returns false. */
bool okl_read_literal(okl_unit *unit, const okl_token *token, okl_literal *out);
/* Appends the bytes that a string token stands for. */
void okl_read_string(okl_unit *unit, const okl_token *token, okl_text *out);

#endif
