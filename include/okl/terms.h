/* Terms, the arrays and numbers that expressions and loops are given, and how they are captured by name.
 * Include okl/array.h, not this. */
#ifndef OKL_TERMS_H
#define OKL_TERMS_H

#include "../okl.h"

typedef struct okl_array okl_array;

typedef enum okl_term_kind {
  OKL_TERM_ARRAY,
  OKL_TERM_NUMBER,
  OKL_TERM_RESULT, /* A number on the host, to be written. */
  OKL_TERM_MEMORY, /* These two are only for parallel loops. */
  OKL_TERM_BYTES
} okl_term_kind;

/* Made by okl_term_of(value), or by the functions below. It borrows what it points to. */
typedef struct okl_term { /* NOLINT(bugprone-tagged-union-member-count): the dtype picks too */
  okl_term_kind kind;
  okl_dtype dtype; /* A number's or result's own type; for bytes, a tuple of that many. */
  union {
    int64_t i; /* A bool too. */
    uint64_t u;
    double real; /* Of any width. */
    const okl_array *array;
    const okl_memory *memory;
    void *result;
    const void *bytes;
  } as;
  double imaginary; /* Of a complex number, whose other part is `real`. */
} okl_term;

enum { OKL_MAX_CAPTURES = 32 };

/* Terms with names. Those are separated by commas, and in each part the last identifier counts:
 * "y, a, grid->u, &total". */
typedef struct okl_captures {
  const char *names;
  int count;
  const okl_term *terms;
} okl_captures;

/* clang-format off */
/* X(name, type, dtype, member) for each type of number. */
#define OKL_EACH_NUMBER(X) \
  X(bool, bool, OKL_BOOLEAN, i) \
  X(int8, signed char, OKL_INT8, i) X(uint8, unsigned char, OKL_UINT8, u) \
  X(int16, short, OKL_INT16, i) X(uint16, unsigned short, OKL_UINT16, u) \
  X(int32, int, OKL_INT32, i) X(uint32, unsigned, OKL_UINT32, u) \
  X(int64, long, OKL_INT64, i) X(uint64, unsigned long, OKL_UINT64, u) \
  X(long_long, long long, OKL_INT64, i) X(unsigned_long_long, unsigned long long, OKL_UINT64, u) \
  X(float, float, OKL_FLOAT, real) X(double, double, OKL_DOUBLE, real)

#define OKL_TERM(function, type, kind, dtype, member) \
  static inline okl_term function(type value) { \
    okl_term term = {kind, dtype, {0}, 0}; \
    term.as.member = value; \
    return term; \
  }
/* okl_term_double(2.5), okl_term_int64(n), okl_term_double_result(&total), ... */
#define OKL_NUMBER(name, type, dtype, member) \
  OKL_TERM(okl_term_##name, type, OKL_TERM_NUMBER, dtype, member) \
  OKL_TERM(okl_term_##name##_result, type *, OKL_TERM_RESULT, dtype, result)
OKL_EACH_NUMBER(OKL_NUMBER) /* NOLINT(bugprone-signed-char-misuse,cert-str34-c): an int8 is a number */
OKL_TERM(okl_term_array, const okl_array *, OKL_TERM_ARRAY, OKL_BYTE, array)
OKL_TERM(okl_term_memory, const okl_memory *, OKL_TERM_MEMORY, OKL_BYTE, memory)
#undef OKL_NUMBER
#undef OKL_TERM
/* clang-format on */

/* A struct or vector by value. */
static inline okl_term okl_term_bytes(const void *value, uint32_t bytes) {
  okl_term term = {OKL_TERM_BYTES, okl_tuple(OKL_BYTE, bytes), {0}, 0};
  term.as.bytes = value;
  return term;
}
static inline okl_term okl_term_complex(okl_dtype dtype, double real, double imaginary) {
  okl_term term = {OKL_TERM_NUMBER, dtype, {0}, 0};
  term.as.real = real;
  term.imaginary = imaginary;
  return term;
}
static inline okl_term okl_term_result(okl_dtype dtype, void *number) {
  okl_term term = {OKL_TERM_RESULT, dtype, {0}, 0};
  term.as.result = number;
  return term;
}
static inline okl_term okl_term_same(okl_term term) { return term; }

/* clang-format off */
#ifdef __cplusplus

#include <initializer_list>

#define OKL_NUMBER(name, type, dtype, member) \
  inline okl_term okl_term_of(type value) { return okl_term_##name(value); } \
  inline okl_term okl_term_of(type *value) { return okl_term_##name##_result(value); }
OKL_EACH_NUMBER(OKL_NUMBER)
#undef OKL_NUMBER
inline okl_term okl_term_of(const okl_array *value) { return okl_term_array(value); }
inline okl_term okl_term_of(const okl_memory *value) { return okl_term_memory(value); }
inline okl_term okl_term_of(okl_term value) { return value; }
okl_term okl_term_of(const void *) = delete; /* It would become a bool. */

#define OKL_CAPTURE(names, count, ...) \
  (okl_captures{names, count, std::initializer_list<okl_term>{OKL_TERMS_##count(__VA_ARGS__, ~)}.begin()})

#else

#define OKL_COMPLEX(name, type, dtype) \
  static inline okl_term okl_term_##name(type value) { \
    return okl_term_complex(dtype, __real__ value, __imag__ value); \
  } \
  static inline okl_term okl_term_##name##_result(type *value) { return okl_term_result(dtype, value); }
OKL_COMPLEX(complex_float, float _Complex, OKL_COMPLEX_FLOAT)
OKL_COMPLEX(complex_double, double _Complex, OKL_COMPLEX_DOUBLE)
#undef OKL_COMPLEX

#define OKL_NUMBER_CASES(name, type, dtype, member) type: okl_term_##name, type *: okl_term_##name##_result,
#define okl_term_of(value) _Generic((value), OKL_EACH_NUMBER(OKL_NUMBER_CASES) \
  OKL_NUMBER_CASES(complex_float, float _Complex, , ) OKL_NUMBER_CASES(complex_double, double _Complex, , ) \
  okl_array *: okl_term_array, const okl_array *: okl_term_array, \
  okl_memory *: okl_term_memory, const okl_memory *: okl_term_memory, okl_term: okl_term_same)(value)

#define OKL_CAPTURE(names, count, ...) \
  ((okl_captures){names, count, (const okl_term[]){OKL_TERMS_##count(__VA_ARGS__, ~)}})

#endif

/* The okl_captures of 1 to 32 values, each evaluated once. It lasts until the end of the statement. */
#define OKL_CAPTURES(names, ...) OKL_CAPTURES_COUNTED(names, OKL_LENGTH(__VA_ARGS__), __VA_ARGS__)
#define OKL_CAPTURES_COUNTED(...) OKL_CAPTURE(__VA_ARGS__)
#define OKL_LENGTH(...) OKL_33RD(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, \
  17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, ~)
#define OKL_33RD(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, \
  _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, n, ...) n
#define OKL_TERMS_1(a, ...) okl_term_of(a)
#define OKL_TERMS_2(a, ...) okl_term_of(a), OKL_TERMS_1(__VA_ARGS__)
#define OKL_TERMS_3(a, ...) okl_term_of(a), OKL_TERMS_2(__VA_ARGS__)
#define OKL_TERMS_4(a, ...) okl_term_of(a), OKL_TERMS_3(__VA_ARGS__)
#define OKL_TERMS_5(a, ...) okl_term_of(a), OKL_TERMS_4(__VA_ARGS__)
#define OKL_TERMS_6(a, ...) okl_term_of(a), OKL_TERMS_5(__VA_ARGS__)
#define OKL_TERMS_7(a, ...) okl_term_of(a), OKL_TERMS_6(__VA_ARGS__)
#define OKL_TERMS_8(a, ...) okl_term_of(a), OKL_TERMS_7(__VA_ARGS__)
#define OKL_TERMS_9(a, ...) okl_term_of(a), OKL_TERMS_8(__VA_ARGS__)
#define OKL_TERMS_10(a, ...) okl_term_of(a), OKL_TERMS_9(__VA_ARGS__)
#define OKL_TERMS_11(a, ...) okl_term_of(a), OKL_TERMS_10(__VA_ARGS__)
#define OKL_TERMS_12(a, ...) okl_term_of(a), OKL_TERMS_11(__VA_ARGS__)
#define OKL_TERMS_13(a, ...) okl_term_of(a), OKL_TERMS_12(__VA_ARGS__)
#define OKL_TERMS_14(a, ...) okl_term_of(a), OKL_TERMS_13(__VA_ARGS__)
#define OKL_TERMS_15(a, ...) okl_term_of(a), OKL_TERMS_14(__VA_ARGS__)
#define OKL_TERMS_16(a, ...) okl_term_of(a), OKL_TERMS_15(__VA_ARGS__)
#define OKL_TERMS_17(a, ...) okl_term_of(a), OKL_TERMS_16(__VA_ARGS__)
#define OKL_TERMS_18(a, ...) okl_term_of(a), OKL_TERMS_17(__VA_ARGS__)
#define OKL_TERMS_19(a, ...) okl_term_of(a), OKL_TERMS_18(__VA_ARGS__)
#define OKL_TERMS_20(a, ...) okl_term_of(a), OKL_TERMS_19(__VA_ARGS__)
#define OKL_TERMS_21(a, ...) okl_term_of(a), OKL_TERMS_20(__VA_ARGS__)
#define OKL_TERMS_22(a, ...) okl_term_of(a), OKL_TERMS_21(__VA_ARGS__)
#define OKL_TERMS_23(a, ...) okl_term_of(a), OKL_TERMS_22(__VA_ARGS__)
#define OKL_TERMS_24(a, ...) okl_term_of(a), OKL_TERMS_23(__VA_ARGS__)
#define OKL_TERMS_25(a, ...) okl_term_of(a), OKL_TERMS_24(__VA_ARGS__)
#define OKL_TERMS_26(a, ...) okl_term_of(a), OKL_TERMS_25(__VA_ARGS__)
#define OKL_TERMS_27(a, ...) okl_term_of(a), OKL_TERMS_26(__VA_ARGS__)
#define OKL_TERMS_28(a, ...) okl_term_of(a), OKL_TERMS_27(__VA_ARGS__)
#define OKL_TERMS_29(a, ...) okl_term_of(a), OKL_TERMS_28(__VA_ARGS__)
#define OKL_TERMS_30(a, ...) okl_term_of(a), OKL_TERMS_29(__VA_ARGS__)
#define OKL_TERMS_31(a, ...) okl_term_of(a), OKL_TERMS_30(__VA_ARGS__)
#define OKL_TERMS_32(a, ...) okl_term_of(a), OKL_TERMS_31(__VA_ARGS__)
/* clang-format on */

#endif
