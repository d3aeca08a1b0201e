/* Steps through a formula's text, for the reader of each syntax. */
#ifndef OKL_ARRAY_FORMULA_TEXT_H
#define OKL_ARRAY_FORMULA_TEXT_H

#include "lib/array/formula/formula.h"

enum { OKL_MOST_NESTING = 100 };

static inline const char *skip_blanks(okl_formula_reader *reader) {
  while (*reader->at == ' ' || (*reader->at >= '\t' && *reader->at <= '\r')) ++reader->at;
  return reader->at;
}

static inline bool starts_with(const char *text, const char *start) {
  while (*start && *text == *start) ++text, ++start;
  return !*start;
}

static inline bool accept(okl_formula_reader *reader, const char *mark) {
  bool found = starts_with(skip_blanks(reader), mark);
  if (found) reader->at += strlen(mark);
  return found;
}

static inline bool accept_word(okl_formula_reader *reader, const char *word) {
  return okl_word_is(okl_identifier_at(skip_blanks(reader)), word) && accept(reader, word);
}

/* Notes the place if `result` is the first failure. */
static inline okl_expr *blame(okl_formula_reader *reader, const char *place, okl_expr *result) {
  if (!result && !reader->fault) reader->fault = place;
  return result;
}

static inline okl_expr *expected(okl_formula_reader *reader, const char *what) {
  return blame(reader, skip_blanks(reader), okl_refuse("expected %s", what));
}

/* Gives `expr` if `mark` follows it. */
static inline okl_expr *before(okl_formula_reader *reader, okl_expr *expr, const char *mark,
                               const char *what) {
  return !expr || accept(reader, mark) ? expr : okl_replacing(expr, expected(reader, what));
}

#endif
