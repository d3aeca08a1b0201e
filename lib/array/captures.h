/* The names of captured terms. */
#ifndef OKL_ARRAY_CAPTURES_H
#define OKL_ARRAY_CAPTURES_H

#include "okl/array.h"

#include <string.h>

/* A piece of some longer text. Print it with "%.*s". */
typedef struct okl_word {
  int length;
  const char *text;
} okl_word;

static inline bool okl_same_word(okl_word a, okl_word b) {
  return a.length == b.length && *a.text == *b.text && memcmp(a.text, b.text, (size_t)a.length) == 0;
}
static inline bool okl_word_is(okl_word word, const char *text) {
  return *word.text == *text && okl_same_word(word, (okl_word){(int)strlen(text), text});
}

/* The identifier at `text`, whose length is 0 if there is none. */
okl_word okl_identifier_at(const char *text);

/* Gives each term's name. Fails unless there is one name for each, and no two are the same. */
okl_status okl_capture_names(okl_captures captures, okl_word names[OKL_MAX_CAPTURES]);

#endif
