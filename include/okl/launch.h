/* okl_launch(kernel, ...), which makes a launch read like a call in C and in C++. Include okl.h, not this. */
#ifndef OKL_LAUNCH_H
#define OKL_LAUNCH_H

#define OKL_NUMBER(name, type, kind, member)                                                                 \
  static inline okl_argument name(type value) {                                                              \
    okl_argument argument = {kind, sizeof value, {0}};                                                       \
    argument.as.member = value;                                                                              \
    return argument;                                                                                         \
  }
OKL_NUMBER(okl_arg_int8, int8_t, OKL_ARGUMENT_SIGNED, i)
OKL_NUMBER(okl_arg_int16, int16_t, OKL_ARGUMENT_SIGNED, i)
OKL_NUMBER(okl_arg_int32, int32_t, OKL_ARGUMENT_SIGNED, i)
OKL_NUMBER(okl_arg_signed, int64_t, OKL_ARGUMENT_SIGNED, i)
OKL_NUMBER(okl_arg_uint8, uint8_t, OKL_ARGUMENT_UNSIGNED, u)
OKL_NUMBER(okl_arg_uint16, uint16_t, OKL_ARGUMENT_UNSIGNED, u)
OKL_NUMBER(okl_arg_uint32, uint32_t, OKL_ARGUMENT_UNSIGNED, u)
OKL_NUMBER(okl_arg_unsigned, uint64_t, OKL_ARGUMENT_UNSIGNED, u)
OKL_NUMBER(okl_arg_float, float, OKL_ARGUMENT_REAL, real)
OKL_NUMBER(okl_arg_real, double, OKL_ARGUMENT_REAL, real)
#undef OKL_NUMBER

/* A char is signed on some machines and unsigned on others, and keeps its value on both. */
static inline okl_argument okl_arg_char(char value) {
  okl_argument argument = okl_arg_signed(value);
  argument.bytes = 1;
  return argument;
}
static inline okl_argument okl_arg_memory(const okl_memory *value) {
  okl_argument argument = {OKL_ARGUMENT_MEMORY, 0, {0}};
  argument.as.memory = value;
  return argument;
}
static inline okl_argument okl_arg_pointer(const void *value) {
  okl_argument argument = {OKL_ARGUMENT_POINTER, 0, {0}};
  argument.as.pointer = value;
  return argument;
}
/* A struct or vector by value: okl_launch(kernel, okl_arg_bytes(&box, sizeof box), x). */
static inline okl_argument okl_arg_bytes(const void *value, uint32_t bytes) {
  okl_argument argument = {OKL_ARGUMENT_BYTES, bytes, {0}};
  argument.as.pointer = value;
  return argument;
}
static inline okl_argument okl_arg_same(okl_argument argument) { return argument; }

#ifdef __cplusplus

/* A complex number is passed by address, so the argument lasts as long as `value`. The template takes
 * std::complex and its likes, without their headers. */
template <typename Complex, typename Part = typename Complex::value_type>
auto okl_arg(const Complex &value) -> decltype(value.imag(), okl_argument()) {
  static_assert(Part(0.5) > 0 && sizeof(Part) <= sizeof(double),
                "a complex argument holds floats or doubles");
  return okl_arg_bytes(&value, sizeof value);
}
inline okl_argument okl_arg(bool value) { return okl_arg_uint8(value); }
inline okl_argument okl_arg(char value) { return okl_arg_char(value); }
inline okl_argument okl_arg(signed char value) { return okl_arg_int8(value); }
inline okl_argument okl_arg(short value) { return okl_arg_int16(value); }
inline okl_argument okl_arg(int value) { return okl_arg_int32(value); }
inline okl_argument okl_arg(long value) { return okl_arg_signed(value); }
inline okl_argument okl_arg(long long value) { return okl_arg_signed(value); }
inline okl_argument okl_arg(unsigned char value) { return okl_arg_uint8(value); }
inline okl_argument okl_arg(unsigned short value) { return okl_arg_uint16(value); }
inline okl_argument okl_arg(unsigned value) { return okl_arg_uint32(value); }
inline okl_argument okl_arg(unsigned long value) { return okl_arg_unsigned(value); }
inline okl_argument okl_arg(unsigned long long value) { return okl_arg_unsigned(value); }
inline okl_argument okl_arg(float value) { return okl_arg_float(value); }
inline okl_argument okl_arg(double value) { return okl_arg_real(value); }
inline okl_argument okl_arg(long double value) { return okl_arg_real(static_cast<double>(value)); }
inline okl_argument okl_arg(const okl_memory *value) { return okl_arg_memory(value); }
inline okl_argument okl_arg(const void *value) { return okl_arg_pointer(value); }
inline okl_argument okl_arg(decltype(nullptr)) { return okl_arg_pointer(nullptr); }
inline okl_argument okl_arg(okl_argument value) { return value; }

template <typename... Values>
okl_status okl_launch_sized(okl_stream *stream, const okl_launch_size *size, const okl_kernel *kernel,
                            const Values &...values) {
  const okl_argument arguments[] = {okl_arg(values)..., okl_argument()};
  return okl_launch_array_on(stream, size, kernel, sizeof...(values), arguments);
}
template <typename... Values>
okl_status okl_launch_on(okl_stream *stream, const okl_kernel *kernel, const Values &...values) {
  return okl_launch_sized(stream, nullptr, kernel, values...);
}
template <typename... Values> okl_status okl_launch(const okl_kernel *kernel, const Values &...values) {
  return okl_launch_sized(nullptr, nullptr, kernel, values...);
}

#else

/* For the branch of okl_arg that a complex number does not take. */
okl_argument okl_arg_unused(double _Complex value);

/* These take a kernel and up to 64 arguments, evaluate each once, and return an okl_status. */
#define okl_launch(...) okl_launch_sized(NULL, NULL, __VA_ARGS__)
#define okl_launch_on(stream, ...) okl_launch_sized(stream, NULL, __VA_ARGS__)
#define okl_launch_sized(stream, size, ...) OKL_LAUNCH(stream, size, OKL_COUNT(__VA_ARGS__), __VA_ARGS__, ~)

/* clang-format off */
/* A complex number is copied to an object that lasts to the end of the enclosing block. */
#define okl_arg(value) _Generic((value), \
  float _Complex: OKL_ARG_COMPLEX(float _Complex, value), \
  double _Complex: OKL_ARG_COMPLEX(double _Complex, value), default: OKL_ARG_FUNCTION(value)(value))
#define OKL_ARG_COMPLEX(type, value) \
  okl_arg_bytes((const type[]){_Generic((value), type: (value), default: 0)}, sizeof(type))
#ifdef __FLT16_MAX__
#define OKL_ARG_HALF _Float16: okl_arg_float,
#else
#define OKL_ARG_HALF
#endif
#define OKL_ARG_FUNCTION(value) __extension__ _Generic((value), OKL_ARG_HALF \
  float _Complex: okl_arg_unused, double _Complex: okl_arg_unused, \
  bool: okl_arg_uint8, char: okl_arg_char, \
  signed char: okl_arg_int8, unsigned char: okl_arg_uint8, \
  short: okl_arg_int16, unsigned short: okl_arg_uint16, \
  int: okl_arg_int32, unsigned: okl_arg_uint32, \
  long: okl_arg_signed, unsigned long: okl_arg_unsigned, \
  long long: okl_arg_signed, unsigned long long: okl_arg_unsigned, \
  float: okl_arg_float, double: okl_arg_real, long double: okl_arg_real, \
  okl_memory *: okl_arg_memory, const okl_memory *: okl_arg_memory, \
  okl_argument: okl_arg_same, default: okl_arg_pointer)

#define OKL_LAUNCH(...) OKL_LAUNCH_COUNTED(__VA_ARGS__)
#define OKL_LAUNCH_COUNTED(stream, size, count, kernel, ...) \
  okl_launch_array_on(stream, size, kernel, count, (const okl_argument[]){OKL_EACH_##count(__VA_ARGS__)})
#define OKL_COUNT(...) OKL_NTH(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, \
  49, 48, 47, 46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, \
  23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define OKL_NTH(_0, _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, \
  _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, \
  _40, _41, _42, _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, \
  _61, _62, _63, _64, n, ...) n
#define OKL_EACH_0(...) {OKL_ARGUMENT_SIGNED, 0, {0}}
#define OKL_EACH_1(a, ...) okl_arg(a), OKL_EACH_0(__VA_ARGS__)
#define OKL_EACH_2(a, ...) okl_arg(a), OKL_EACH_1(__VA_ARGS__)
#define OKL_EACH_3(a, ...) okl_arg(a), OKL_EACH_2(__VA_ARGS__)
#define OKL_EACH_4(a, ...) okl_arg(a), OKL_EACH_3(__VA_ARGS__)
#define OKL_EACH_5(a, ...) okl_arg(a), OKL_EACH_4(__VA_ARGS__)
#define OKL_EACH_6(a, ...) okl_arg(a), OKL_EACH_5(__VA_ARGS__)
#define OKL_EACH_7(a, ...) okl_arg(a), OKL_EACH_6(__VA_ARGS__)
#define OKL_EACH_8(a, ...) okl_arg(a), OKL_EACH_7(__VA_ARGS__)
#define OKL_EACH_9(a, ...) okl_arg(a), OKL_EACH_8(__VA_ARGS__)
#define OKL_EACH_10(a, ...) okl_arg(a), OKL_EACH_9(__VA_ARGS__)
#define OKL_EACH_11(a, ...) okl_arg(a), OKL_EACH_10(__VA_ARGS__)
#define OKL_EACH_12(a, ...) okl_arg(a), OKL_EACH_11(__VA_ARGS__)
#define OKL_EACH_13(a, ...) okl_arg(a), OKL_EACH_12(__VA_ARGS__)
#define OKL_EACH_14(a, ...) okl_arg(a), OKL_EACH_13(__VA_ARGS__)
#define OKL_EACH_15(a, ...) okl_arg(a), OKL_EACH_14(__VA_ARGS__)
#define OKL_EACH_16(a, ...) okl_arg(a), OKL_EACH_15(__VA_ARGS__)
#define OKL_EACH_17(a, ...) okl_arg(a), OKL_EACH_16(__VA_ARGS__)
#define OKL_EACH_18(a, ...) okl_arg(a), OKL_EACH_17(__VA_ARGS__)
#define OKL_EACH_19(a, ...) okl_arg(a), OKL_EACH_18(__VA_ARGS__)
#define OKL_EACH_20(a, ...) okl_arg(a), OKL_EACH_19(__VA_ARGS__)
#define OKL_EACH_21(a, ...) okl_arg(a), OKL_EACH_20(__VA_ARGS__)
#define OKL_EACH_22(a, ...) okl_arg(a), OKL_EACH_21(__VA_ARGS__)
#define OKL_EACH_23(a, ...) okl_arg(a), OKL_EACH_22(__VA_ARGS__)
#define OKL_EACH_24(a, ...) okl_arg(a), OKL_EACH_23(__VA_ARGS__)
#define OKL_EACH_25(a, ...) okl_arg(a), OKL_EACH_24(__VA_ARGS__)
#define OKL_EACH_26(a, ...) okl_arg(a), OKL_EACH_25(__VA_ARGS__)
#define OKL_EACH_27(a, ...) okl_arg(a), OKL_EACH_26(__VA_ARGS__)
#define OKL_EACH_28(a, ...) okl_arg(a), OKL_EACH_27(__VA_ARGS__)
#define OKL_EACH_29(a, ...) okl_arg(a), OKL_EACH_28(__VA_ARGS__)
#define OKL_EACH_30(a, ...) okl_arg(a), OKL_EACH_29(__VA_ARGS__)
#define OKL_EACH_31(a, ...) okl_arg(a), OKL_EACH_30(__VA_ARGS__)
#define OKL_EACH_32(a, ...) okl_arg(a), OKL_EACH_31(__VA_ARGS__)
#define OKL_EACH_33(a, ...) okl_arg(a), OKL_EACH_32(__VA_ARGS__)
#define OKL_EACH_34(a, ...) okl_arg(a), OKL_EACH_33(__VA_ARGS__)
#define OKL_EACH_35(a, ...) okl_arg(a), OKL_EACH_34(__VA_ARGS__)
#define OKL_EACH_36(a, ...) okl_arg(a), OKL_EACH_35(__VA_ARGS__)
#define OKL_EACH_37(a, ...) okl_arg(a), OKL_EACH_36(__VA_ARGS__)
#define OKL_EACH_38(a, ...) okl_arg(a), OKL_EACH_37(__VA_ARGS__)
#define OKL_EACH_39(a, ...) okl_arg(a), OKL_EACH_38(__VA_ARGS__)
#define OKL_EACH_40(a, ...) okl_arg(a), OKL_EACH_39(__VA_ARGS__)
#define OKL_EACH_41(a, ...) okl_arg(a), OKL_EACH_40(__VA_ARGS__)
#define OKL_EACH_42(a, ...) okl_arg(a), OKL_EACH_41(__VA_ARGS__)
#define OKL_EACH_43(a, ...) okl_arg(a), OKL_EACH_42(__VA_ARGS__)
#define OKL_EACH_44(a, ...) okl_arg(a), OKL_EACH_43(__VA_ARGS__)
#define OKL_EACH_45(a, ...) okl_arg(a), OKL_EACH_44(__VA_ARGS__)
#define OKL_EACH_46(a, ...) okl_arg(a), OKL_EACH_45(__VA_ARGS__)
#define OKL_EACH_47(a, ...) okl_arg(a), OKL_EACH_46(__VA_ARGS__)
#define OKL_EACH_48(a, ...) okl_arg(a), OKL_EACH_47(__VA_ARGS__)
#define OKL_EACH_49(a, ...) okl_arg(a), OKL_EACH_48(__VA_ARGS__)
#define OKL_EACH_50(a, ...) okl_arg(a), OKL_EACH_49(__VA_ARGS__)
#define OKL_EACH_51(a, ...) okl_arg(a), OKL_EACH_50(__VA_ARGS__)
#define OKL_EACH_52(a, ...) okl_arg(a), OKL_EACH_51(__VA_ARGS__)
#define OKL_EACH_53(a, ...) okl_arg(a), OKL_EACH_52(__VA_ARGS__)
#define OKL_EACH_54(a, ...) okl_arg(a), OKL_EACH_53(__VA_ARGS__)
#define OKL_EACH_55(a, ...) okl_arg(a), OKL_EACH_54(__VA_ARGS__)
#define OKL_EACH_56(a, ...) okl_arg(a), OKL_EACH_55(__VA_ARGS__)
#define OKL_EACH_57(a, ...) okl_arg(a), OKL_EACH_56(__VA_ARGS__)
#define OKL_EACH_58(a, ...) okl_arg(a), OKL_EACH_57(__VA_ARGS__)
#define OKL_EACH_59(a, ...) okl_arg(a), OKL_EACH_58(__VA_ARGS__)
#define OKL_EACH_60(a, ...) okl_arg(a), OKL_EACH_59(__VA_ARGS__)
#define OKL_EACH_61(a, ...) okl_arg(a), OKL_EACH_60(__VA_ARGS__)
#define OKL_EACH_62(a, ...) okl_arg(a), OKL_EACH_61(__VA_ARGS__)
#define OKL_EACH_63(a, ...) okl_arg(a), OKL_EACH_62(__VA_ARGS__)
#define OKL_EACH_64(a, ...) okl_arg(a), OKL_EACH_63(__VA_ARGS__)
/* clang-format on */

#endif
#endif
