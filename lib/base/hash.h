/* 128-bit hashes of a sequence of pieces. */
#ifndef OKL_BASE_HASH_H
#define OKL_BASE_HASH_H

#include <stdbool.h>
#include <string.h>
#include <xxhash.h>

/* Start from all zeros. */
typedef XXH128_hash_t okl_hash;

enum { OKL_HASH_DIGITS = 32 };

/* Where one piece ends and the next starts is part of the hash. */
static inline void okl_hash_add(okl_hash *hash, const void *bytes, size_t length) {
  okl_hash pair[2] = {*hash, XXH3_128bits(bytes, length)};
  *hash = XXH3_128bits(pair, sizeof pair);
}

static inline void okl_hash_add_string(okl_hash *hash, const char *string) {
  okl_hash_add(hash, string, strlen(string));
}

static inline void okl_hash_spell(okl_hash hash, char digits[OKL_HASH_DIGITS + 1]) {
  for (int i = 0; i < OKL_HASH_DIGITS; ++i)
    digits[i] = "0123456789abcdef"[(i < 16 ? hash.high64 : hash.low64) >> (60 - i % 16 * 4) & 15];
  digits[OKL_HASH_DIGITS] = '\0';
}

/* Reads the digits at the start of `text`. Returns false if there are too few. */
static inline bool okl_hash_parse(const char *text, okl_hash *hash) {
  *hash = (okl_hash){0};
  if (strspn(text, "0123456789abcdef") < OKL_HASH_DIGITS) return false;
  for (int i = 0; i < OKL_HASH_DIGITS; ++i) {
    XXH64_hash_t *half = i < 16 ? &hash->high64 : &hash->low64;
    *half = *half << 4 | (unsigned)(text[i] <= '9' ? text[i] - '0' : text[i] - 'a' + 10);
  }
  return true;
}

#endif
