/* A GPU language, as a table of spellings; dialects/ has the tables. In a pattern, `$1`, `$2` and `$3` stand
 * for operands. */
#ifndef OKL_EMIT_GPU_DIALECT_H
#define OKL_EMIT_GPU_DIALECT_H

#include "okl/emit/print.h"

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

/* The memories in which there is an instruction for a sum of reals. */
typedef enum okl_real_sums { OKL_SUMS_NO_REALS, OKL_SUMS_REALS_IN_GLOBAL, OKL_SUMS_REALS } okl_real_sums;

/* The atomics on words of one width. All zeros if there are none. */
typedef struct okl_atomic_words {
  const char *unsigned_type, *signed_type;
  /* The old value of the word at `$1`, which they update with `$2`; a comparison, only if that was `$3`. */
  const char *updates[OKL_NO_INSTRUCTION];
  okl_real_sums real_sums;
  const char *to_real, *to_bits; /* Functions that reinterpret. */
  const char *preamble;          /* What the source needs before it uses them, or NULL. */
} okl_atomic_words;

/* Text for the built-in of this name. A list of them ends with a NULL name. */
typedef struct okl_substitute {
  const char *name, *text;
} okl_substitute;

typedef struct okl_gpu_parameter {
  const okl_type *type;
  const char *name;
} okl_gpu_parameter;

/* What surrounds the code of one lane. */
typedef struct okl_entry_frame {
  const char *symbol, *attributes;
  okl_location location;
  OKL_LIST(okl_gpu_parameter) parameters;
  bool has_dynamic_shared; /* The code refers to `okl_shared`, which the frame must declare. */
} okl_entry_frame;

typedef struct okl_dialect {
  const char *name;
  okl_syntax syntax;        /* If it has address spaces, they are inferred. */
  bool names_private_space; /* No pointer may leave its address space out. */
  struct {
    bool recursion, function_pointers, bit_fields, doubles, gotos;
    bool union_parameters, row_parameters; /* Of an entry. The second are pointers to arrays. */
    bool negative_remainders;              /* `%` is undefined for a negative operand. */
    /* NULL; or words, as below. It then also lacks the vendors' built-ins that `calls` does not replace. */
    const char *builtins;
  } lacks;
  const char *header;         /* For source that people build themselves. */
  const char *no_contraction; /* Left out under fast math. */
  const char *opening, *closing;

  /* Prints all of an entry that comes before its code. */
  void (*begin_entry)(okl_printer *printer, const okl_entry_frame *frame);
  /* A memory comes as a buffer and an offset, and no other parameter may hold a pointer or a bool. */
  bool takes_buffers;
  /* Attributes of an entry, or NULL: for a block's size along x, y and z; for a bound on their product; and
   * for @simd_length. */
  const char *exact_lanes, *most_lanes, *simd_lanes;

  /* Specifiers. */
  const char *helper, *constant, *table;
  int64_t table_bytes; /* Tables past this total are declared as other constants are. */

  const char *static_shared;  /* Defines `$2`, of the type `$3`; `$1` is its declaration in C. */
  const char *dynamic_shared; /* `okl_shared`, as a pointer to bytes. */
  /* Shared variables of a constant size go there too, if others do or they exceed `static_shared_bytes`. */
  bool pools_shared;
  int64_t static_shared_bytes;

  const char *block_id[3], *lane_id[3], *lane_count[3];
  const char *hidden_zero;            /* One that no compiler knows; NULL if `hide_negations` cannot apply. */
  const char *assume;                 /* That `$1` holds; or NULL. */
  const char *barrier, *full_barrier; /* The second orders global memory too. */
  const char *fence;                  /* Lines that order a lane's accesses for other blocks; or NULL. */
  /* The word `$1` of lane `$2` in the caller's group of 32, of which `$3` or all take part; or NULL. */
  const char *shuffle;

  const char *float_math, *double_math; /* The library's function `$1`. */
  const char *accurate_math; /* The same, if those are approximate unless asked not to be; else NULL. */
  const char *classify;      /* What goes before isnan and its kin. */
  const char *integer_abs;   /* For the type `$1`; NULL to use our own. */
  const char *printf_name;
  const okl_substitute *calls; /* Patterns that replace calls of vendors' built-ins. */
  /* Bodies for the math that the library lacks, or has in another form. The parameters are `a`, `b` and `c`,
   * and `$1` is the type of `a`. */
  const okl_substitute *math;
  const char *recodings[OKL_RECODING_COUNT]; /* Bodies for okl_recoding_name. */

  okl_atomic_words words[2]; /* Of 32 and 64 bits. */
  const char *atomic_type;   /* The type `$1`, as `updates` want to find it. */
  const char *first_guess;   /* At the word `$1` points to, before a compare-exchange. */
  const char *is_private;    /* Whether `$1` points at a lane's own variable; NULL if its type tells. */

  /* Names that the language claims. Each word has a space on both sides. */
  const char *reserved_words, *reserved_prefixes;
  bool reserves_vectors;  /* float4, uint16 and so on. */
  bool reserves_capitals; /* Its headers define more macros than we could list. */
} okl_dialect;

extern const okl_dialect okl_cuda_dialect, okl_hip_dialect, okl_opencl_dialect, okl_sycl_dialect,
    okl_metal_dialect;

/* NULL for a CPU's mode. */
const okl_dialect *okl_dialect_for(okl_mode mode);

static inline bool okl_has_address_spaces(const okl_dialect *dialect) { return dialect->syntax.spaces[0]; }
/* Whether `words`, each with a space on both sides, has `name`. */
bool okl_has_word(const char *words, const char *name);
/* Whether a user's name must change. */
bool okl_dialect_reserves(const okl_dialect *dialect, const char *name);
/* The text for `name`, or NULL. `list` may be NULL. */
const char *okl_substitute_for(const okl_substitute *list, const char *name);

/* `operands` has as many items as the pattern uses. */
const char *okl_fill(okl_unit *unit, const char *pattern, const char *const *operands);
#define okl_spell(unit, pattern, ...) okl_fill(unit, pattern, (const char *const[]){__VA_ARGS__})

/* For `begin_entry`: the frame's parameters as a list, and then `last` unless that is NULL. */
const char *okl_parameters_text(okl_printer *printer, const okl_entry_frame *frame, const char *last);

#endif
