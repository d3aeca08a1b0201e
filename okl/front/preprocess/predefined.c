/* The macros that need no #define, and the headers that need no file. A definition is only read when its
 * name is first met, so those that a kernel does not use cost nothing. */
#include "okl/front/preprocess/preprocessor.h"

#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct predefined {
  char name[20]; /* With any parameters. */
  char value[36];
} predefined;

/* clang-format off */
static const predefined language_macros[] = {
  {"__OKL__", "1"}, {"__OCCA__", "1"}, {"OKL_VERSION", "20000"}, {"OCCA_VERSION", "20000"},
  {"OCCA_MAJOR_VERSION", "2"}, {"OCCA_MINOR_VERSION", "0"}, {"OCCA_PATCH_VERSION", "0"},
  {"__STDC__", "1"}, {"__STDC_HOSTED__", "0"}, {"__STDC_VERSION__", "199901L"},
  {"and", "&&"}, {"or", "||"}, {"not", "!"}, {"xor", "^"}, {"bitand", "&"}, {"bitor", "|"}, {"compl", "~"},
  {"and_eq", "&="}, {"or_eq", "|="}, {"not_eq", "!="}, {"xor_eq", "^="},
};

static const predefined standard_macros[] = {
  /* math.h */
  {"M_E", "2.7182818284590452354"}, {"M_LOG2E", "1.4426950408889634074"},
  {"M_LOG10E", "0.43429448190325182765"}, {"M_LN2", "0.69314718055994530942"},
  {"M_LN10", "2.30258509299404568402"}, {"M_PI", "3.14159265358979323846"},
  {"M_PI_2", "1.57079632679489661923"}, {"M_PI_4", "0.78539816339744830962"},
  {"M_1_PI", "0.31830988618379067154"}, {"M_2_PI", "0.63661977236758134308"},
  {"M_2_SQRTPI", "1.12837916709551257390"}, {"M_SQRT2", "1.41421356237309504880"},
  {"M_SQRT1_2", "0.70710678118654752440"},
  {"INFINITY", "__builtin_inff()"}, {"NAN", "__builtin_nanf(\"\")"}, {"HUGE_VALF", "__builtin_inff()"},
  {"HUGE_VAL", "__builtin_inf()"}, {"MAXFLOAT", "3.40282347e+38f"},
  /* complex.h, which must be included for the rest */
  {"_Complex_I", "1.0if"},
  /* float.h */
  {"FLT_RADIX", "2"}, {"FLT_EVAL_METHOD", "0"}, {"FLT_ROUNDS", "1"},
  {"FLT_MAX", "3.40282347e+38f"}, {"FLT_MIN", "1.17549435e-38f"}, {"FLT_TRUE_MIN", "1.40129846e-45f"},
  {"FLT_EPSILON", "1.19209290e-7f"}, {"FLT_MANT_DIG", "24"}, {"FLT_DIG", "6"}, {"FLT_DECIMAL_DIG", "9"},
  {"FLT_MIN_EXP", "(-125)"}, {"FLT_MAX_EXP", "128"}, {"FLT_MIN_10_EXP", "(-37)"}, {"FLT_MAX_10_EXP", "38"},
  {"DBL_MAX", "1.7976931348623157e+308"}, {"DBL_MIN", "2.2250738585072014e-308"},
  {"DBL_TRUE_MIN", "4.9406564584124654e-324"}, {"DBL_EPSILON", "2.2204460492503131e-16"},
  {"DBL_MANT_DIG", "53"}, {"DBL_DIG", "15"}, {"DBL_DECIMAL_DIG", "17"}, {"DECIMAL_DIG", "17"},
  {"DBL_MIN_EXP", "(-1021)"}, {"DBL_MAX_EXP", "1024"}, {"DBL_MIN_10_EXP", "(-307)"}, {"DBL_MAX_10_EXP", "308"},
  /* limits.h */
  {"CHAR_BIT", "8"}, {"CHAR_MIN", "(-128)"}, {"CHAR_MAX", "127"},
  {"SCHAR_MIN", "(-128)"}, {"SCHAR_MAX", "127"}, {"UCHAR_MAX", "255"},
  {"SHRT_MIN", "(-32768)"}, {"SHRT_MAX", "32767"}, {"USHRT_MAX", "65535"},
  {"INT_MIN", "(-2147483647 - 1)"}, {"INT_MAX", "2147483647"}, {"UINT_MAX", "4294967295U"},
  {"LONG_MIN", "(-9223372036854775807L - 1)"}, {"LONG_MAX", "9223372036854775807L"},
  {"ULONG_MAX", "18446744073709551615UL"},
  {"LLONG_MIN", "LONG_MIN"}, {"LLONG_MAX", "LONG_MAX"}, {"ULLONG_MAX", "ULONG_MAX"},
  /* stdint.h */
  {"INT8_MIN", "SCHAR_MIN"}, {"INT8_MAX", "SCHAR_MAX"}, {"UINT8_MAX", "UCHAR_MAX"},
  {"INT16_MIN", "SHRT_MIN"}, {"INT16_MAX", "SHRT_MAX"}, {"UINT16_MAX", "USHRT_MAX"},
  {"INT32_MIN", "INT_MIN"}, {"INT32_MAX", "INT_MAX"}, {"UINT32_MAX", "UINT_MAX"},
  {"INT64_MIN", "LONG_MIN"}, {"INT64_MAX", "LONG_MAX"}, {"UINT64_MAX", "ULONG_MAX"},
  {"INTMAX_MIN", "LONG_MIN"}, {"INTMAX_MAX", "LONG_MAX"}, {"UINTMAX_MAX", "ULONG_MAX"},
  {"INTPTR_MIN", "LONG_MIN"}, {"INTPTR_MAX", "LONG_MAX"}, {"UINTPTR_MAX", "ULONG_MAX"},
  {"PTRDIFF_MIN", "LONG_MIN"}, {"PTRDIFF_MAX", "LONG_MAX"}, {"SIZE_MAX", "ULONG_MAX"},
  {"INT8_C(n)", "n"}, {"INT16_C(n)", "n"}, {"INT32_C(n)", "n"}, {"INT64_C(n)", "n ## L"},
  {"UINT8_C(n)", "n"}, {"UINT16_C(n)", "n"}, {"UINT32_C(n)", "n ## U"}, {"UINT64_C(n)", "n ## UL"},
  {"INTMAX_C(n)", "n ## L"}, {"UINTMAX_C(n)", "n ## UL"},
  /* inttypes.h */
  {"PRId32", "\"d\""}, {"PRIi32", "\"i\""}, {"PRIu32", "\"u\""}, {"PRIx32", "\"x\""},
  {"PRId64", "\"ld\""}, {"PRIi64", "\"li\""}, {"PRIu64", "\"lu\""}, {"PRIx64", "\"lx\""},
  /* stddef.h and assert.h */
  {"NULL", "((void *)0)"}, {"assert(...)", "((void)0)"},
};

/* Each is also known as C++ names it: `math` stands for math.h and cmath. */
static const char c_headers[] =
  " assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg"
  " stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar wctype ";

static const char cpp_headers[] =
  " algorithm any array atomic bit bitset charconv chrono codecvt compare complex concepts condition_variable"
  " deque exception execution filesystem format forward_list fstream functional future initializer_list"
  " iomanip ios iosfwd iostream istream iterator limits list locale map memory memory_resource mutex new"
  " numbers numeric optional ostream queue random ranges ratio regex scoped_allocator set shared_mutex span"
  " sstream stack stdexcept streambuf string string_view system_error thread tuple type_traits typeindex"
  " typeinfo unordered_map unordered_set utility valarray variant vector version ";
/* clang-format on */

static bool lists(const char *words, const char *word, size_t length) {
  for (const char *space = words; space[1]; space = strchr(space + 1, ' '))
    if (strcspn(space + 1, " ") == length && !memcmp(space + 1, word, length)) return true;
  return false;
}

bool okl_is_standard_header(const char *name) {
  size_t length = strlen(name);
  if (length > 2 && !strcmp(name + length - 2, ".h")) return lists(c_headers, name, length - 2);
  return lists(cpp_headers, name, length) || (*name == 'c' && lists(c_headers, name + 1, length - 1));
}

static const char built_in_path[] = "<built-in>";

/* Returns whether it did. */
static bool define_if_free(okl_preprocessor *pp, const okl_name *name, const char *value) {
  if (name->macro && name->macro != &pp->undefined) return false;
  okl_define_macro(pp, built_in_path, name->text, value);
  return true;
}

void okl_include_standard_header(okl_preprocessor *pp, const char *name) {
  if (strcmp(name, "complex.h") != 0 && strcmp(name, "tgmath.h") != 0) return;
  okl_name *unit = okl_intern_string(pp->unit, "I");
  if (define_if_free(pp, unit, "_Complex_I")) unit->macro->is_standard = true;
  define_if_free(pp, okl_intern_string(pp->unit, "complex"), "_Complex");
}

static const predefined *find(const predefined *table, size_t count, const okl_name *name) {
  if (name->length < 2 || (size_t)name->length >= sizeof table->name) return NULL;
  for (const predefined *entry = table; entry < table + count; ++entry) {
    if (memcmp(entry->name, name->text, 2) != 0 || memcmp(entry->name, name->text, (size_t)name->length) != 0)
      continue;
    if (!entry->name[name->length] || entry->name[name->length] == '(') return entry;
  }
  return NULL;
}

static const char *date_or_time(okl_arena *arena, bool wants_date) {
  static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                   "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  struct tm now = {0};
  localtime_r(&(time_t){time(NULL)}, &now);
  if (wants_date)
    return okl_format(arena, "\"%s %2d %d\"", months[now.tm_mon], now.tm_mday, now.tm_year + 1900);
  return okl_format(arena, "\"%02d:%02d:%02d\"", now.tm_hour, now.tm_min, now.tm_sec);
}

/* The value of a macro that differs between compilations, or NULL if `name` is not one. */
static const char *varying_value(okl_preprocessor *pp, const char *name) {
  static const char *const modes[] = {[OKL_MODE_SERIAL] = "SERIAL", [OKL_MODE_OPENMP] = "OPENMP",
                                      [OKL_MODE_CUDA] = "CUDA",     [OKL_MODE_HIP] = "HIP",
                                      [OKL_MODE_OPENCL] = "OPENCL", [OKL_MODE_SYCL] = "DPCPP",
                                      [OKL_MODE_METAL] = "METAL"};
  const okl_request *request = pp->unit->request;
  if (!strcmp(name, "OKL_MODE")) {
    pp->unit->unfit_modes |= ~(1u << request->mode);
    return okl_quote(pp, modes[request->mode]);
  }
  if (!strcmp(name, "OKL_KERNEL_HASH")) return okl_quote(pp, request->hash ? request->hash : "");
  if (!strcmp(name, "OCCA_USING_GPU")) {
    const unsigned cpus = (1u << OKL_MODE_CUDA) - 1;
    pp->unit->unfit_modes |= request->mode >= OKL_MODE_CUDA ? cpus : ~cpus;
    return request->mode >= OKL_MODE_CUDA ? "1" : NULL;
  }
  if (!strcmp(name, "__DATE__") || !strcmp(name, "__TIME__"))
    return date_or_time(&pp->unit->arena, name[2] == 'D');
  return NULL;
}

static okl_macro_kind special_kind(const char *name) {
  static const char *const names[] = {[OKL_MACRO_FILE] = "__FILE__",
                                      [OKL_MACRO_LINE] = "__LINE__",
                                      [OKL_MACRO_COUNTER] = "__COUNTER__",
                                      [OKL_MACRO_PRAGMA] = "_Pragma",
                                      [OKL_MACRO_OKL] = "OKL",
                                      [OKL_MACRO_HAS_INCLUDE] = "__has_include"};
  for (okl_macro_kind kind = OKL_MACRO_FILE; kind < COUNT(names); ++kind)
    if (!strcmp(name, names[kind])) return kind;
  return OKL_MACRO_NONE;
}

void okl_predefine(okl_preprocessor *pp, okl_name *name) {
  okl_set_macro(pp, name, &pp->undefined);
  if (pp->unit->request->is_preprocessed) return;
  const predefined *entry;
  const char *value;
  okl_macro_kind kind;
  if ((entry = find(language_macros, COUNT(language_macros), name))) {
    okl_define_macro(pp, built_in_path, entry->name, entry->value);
  } else if ((entry = find(standard_macros, COUNT(standard_macros), name))) {
    okl_define_macro(pp, built_in_path, entry->name, entry->value);
    name->macro->is_standard = true;
  } else if (*name->text != '_' && *name->text != 'O') {
    return;
  } else if ((value = varying_value(pp, name->text))) {
    okl_define_macro(pp, built_in_path, name->text, value);
  } else if ((kind = special_kind(name->text))) {
    name->macro = okl_arena_new(&pp->unit->arena, okl_macro);
    name->macro->kind = kind;
  }
}
