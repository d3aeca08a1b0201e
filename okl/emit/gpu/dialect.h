/* A GPU language, as a table of spellings. In a pattern, `$1`, `$2` and `$3` stand for operands. */
#ifndef OKL_EMIT_GPU_DIALECT_H
#define OKL_EMIT_GPU_DIALECT_H

#include "okl/tree/builtin.h"
#include "okl/tree/type.h"

/* The atomic operations that hardware may have. */
typedef enum okl_instruction {
  OKL_ATOMIC_ADD,
  OKL_ATOMIC_AND,
  OKL_ATOMIC_OR,
  OKL_ATOMIC_XOR,
  OKL_ATOMIC_MIN,
  OKL_ATOMIC_MAX,
  OKL_ATOMIC_EXCHANGE,
  OKL_ATOMIC_COMPARE,
  OKL_NO_INSTRUCTION
} okl_instruction;

/* The atomics on words of one width. */
typedef struct okl_atomic_words {
  const char *unsigned_type, *signed_type;
  const char *names[OKL_NO_INSTRUCTION];
  const char *real_add;          /* NULL if there is none. */
  const char *to_real, *to_bits; /* Functions that reinterpret. */
  const char *preamble;          /* What the source needs before it uses them, or NULL. */
} okl_atomic_words;

/* A pattern that replaces a call of a vendor built-in. */
typedef struct okl_substitute {
  const char *name, *pattern;
} okl_substitute;

typedef struct okl_dialect {
  const char *name;
  bool is_cplusplus;
  /* Pointers name the memory that they point to; nothing recurses, and no pointer leads to a function. */
  bool has_address_spaces;
  bool lacks_bit_fields;
  const char *header;         /* For source that people build themselves. */
  const char *no_contraction; /* Left out under fast math. */
  const char *opening, *closing;

  /* Specifiers. */
  const char *entry, *helper, *shared, *constant, *table;
  int64_t table_bytes; /* Tables past this total are declared as other constants are. */
  const char
      *dynamic_shared; /* Declares the bytes `$1` that a launch provides; NULL if they are a parameter. */
  int64_t static_shared_bytes; /* The most that can be declared without it. */
  const char *exact_lanes;     /* Of x, y and z; or NULL. */
  const char *most_lanes;      /* Of their product; or NULL. */

  const char *block_id[3], *lane_id[3], *lane_count[3];
  const char *assume;                 /* That `$1` holds; or NULL. */
  const char *barrier, *full_barrier; /* The second orders global memory too. */
  const char *fence;                  /* Lines that order a lane's accesses as other blocks see them. */
  /* The word `$1` of lane `$2` in the caller's group of 32, of which `$3` or all take part; or NULL. */
  const char *shuffle;

  const char *float_suffix;                  /* Of math functions. */
  const char *integer_abs;                   /* For the type `$1`; NULL to use our own. */
  const char *sincos;                        /* Stores the sine and cosine of `$1` through `$2` and `$3`. */
  const okl_substitute *substitutes;         /* Ends with a NULL name. */
  const char *recodings[OKL_RECODING_COUNT]; /* Bodies for okl_recoding_name. */

  okl_atomic_words words[2]; /* Of 32 and 64 bits. */
  const char *word_qualifier;
  const char *first_guess; /* At the word `$1` points to, before a compare-exchange. */
  const char *is_private;  /* Whether `$1` points at a lane's own variable; NULL if its type tells. */

  /* Names that the language claims. Each word has a space on both sides. */
  const char *reserved_words, *reserved_prefixes;
} okl_dialect;

const okl_dialect *okl_dialect_for(okl_mode mode);

/* `operands` has as many items as the pattern uses. */
const char *okl_fill(okl_unit *unit, const char *pattern, const char *const *operands);
#define okl_spell(unit, pattern, ...) okl_fill(unit, pattern, (const char *const[]){__VA_ARGS__})

#endif
