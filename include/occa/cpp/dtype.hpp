// occa::dtype_t, the type of a memory's entries: an okl_dtype with a name.
#ifndef OCCA_CPP_DTYPE_HPP
#define OCCA_CPP_DTYPE_HPP

#include "vectors.hpp"

#include <algorithm>

namespace OCCA_NAMESPACE {

class dtype_t {
public:
  constexpr dtype_t() = default;
  // An opaque type, which launches do not check; or with fields, a struct of at least `size` bytes.
  dtype_t(const std::string &label, int size = 0, bool /* registered */ = false)
      : dtype_t(label, dtype_t("", OKL_BYTE, 1, size)) {}
  dtype_t(const std::string &label, const dtype_t &layout, bool /* registered */ = false) : dtype_t(layout) {
    name_ = detail::intern(label).c_str();
  }
  // `count` scalars of `width` bytes each. `label` lasts for the rest of the program.
  constexpr dtype_t(const char *label, okl_dtype scalar, int width, int count)
      : name_(label), scalar_(scalar), bytes_(width * count), alignment_(width) {}

  static dtype_t tuple(const dtype_t &item, int count, bool /* registered */ = false) {
    return dtype_t().addField("", item, count);
  }
  // Fields are padded as in C. A struct of several kinds of scalar is opaque.
  dtype_t &addField(const std::string & /* name */, const dtype_t &field, int count = 1) {
    if (count < 1) throw exception("a tuple or field needs at least 1 entry, not " + std::to_string(count));
    scalar_ = !fields_end_ || scalar_ == field.scalar_ ? field.scalar_ : okl_dtype(OKL_BYTE);
    fields_end_ = padded(fields_end_, field.alignment_) + field.bytes_ * count;
    alignment_ = std::max(alignment_, field.alignment_);
    bytes_ = padded(std::max(bytes_, fields_end_), alignment_);
    return *this;
  }

  // A dtype is a value, so every one can be used as it is.
  void registerType() {}
  bool isRegistered() const { return true; }

  const std::string &name() const { return detail::intern(name_); }
  constexpr int bytes() const { return bytes_; }
  okl_dtype okl() const {
    if (bytes_ < 1) throw exception("memory cannot have the dtype '" + name() + "', which has no size");
    return okl_tuple(scalar_, static_cast<uint32_t>(bytes_ / okl_dtype_bytes(scalar_)));
  }

  bool operator==(const dtype_t &other) const {
    return scalar_ == other.scalar_ && bytes_ == other.bytes_ && std::strcmp(name_, other.name_) == 0;
  }
  bool operator!=(const dtype_t &other) const { return !(*this == other); }
  friend std::ostream &operator<<(std::ostream &out, const dtype_t &type) { return out << type.name_; }

private:
  friend class scope;
  static int padded(int size, int alignment) { return (size + alignment - 1) / alignment * alignment; }

  const char *name_ = "";
  okl_dtype scalar_ = OKL_BYTE;
  int bytes_ = 0, alignment_ = 1, fields_end_ = 0;
};

namespace dtype {

inline constexpr dtype_t none("none", OKL_BYTE, 1, 0), void_("void", OKL_BYTE, 1, 0);
inline constexpr dtype_t byte("byte", OKL_BYTE, 1, 1), bool_("bool", OKL_BOOLEAN, 1, 1);
inline constexpr dtype_t char_("char", OKL_INT8, 1, 1), short_("short", OKL_INT16, 2, 1);
inline constexpr dtype_t int_("int", OKL_INT32, 4, 1), long_("long", OKL_INT64, 8, 1);
inline constexpr dtype_t float_("float", OKL_FLOAT, 4, 1), double_("double", OKL_DOUBLE, 8, 1);
inline constexpr dtype_t float16("_Float16", OKL_HALF, 2, 1), bfloat16("__bf16", OKL_BFLOAT16, 2, 1);
inline constexpr dtype_t complex_float("float _Complex", OKL_COMPLEX_FLOAT, 4, 2);
inline constexpr dtype_t complex_double("double _Complex", OKL_COMPLEX_DOUBLE, 8, 2);
// As in OCCA, an integer is the C type of its size, whatever its sign.
inline constexpr dtype_t int8 = char_, int16 = short_, int32 = int_, int64 = long_;
inline constexpr dtype_t uint8 = char_, uint16 = short_, uint32 = int_, uint64 = long_;

// `none` for a type that has no dtype, and for a pointer that of its target.
template <class T> constexpr dtype_t get() {
  if constexpr (std::is_pointer_v<T>) return get<std::remove_pointer_t<T>>();
  else if constexpr (!std::is_same_v<T, std::remove_cv_t<T>>) return get<std::remove_cv_t<T>>();
  else if constexpr (std::is_void_v<T>) return void_;
  else if constexpr (std::is_same_v<T, bool>) return bool_;
  else if constexpr (std::is_same_v<T, float>) return float_;
  else if constexpr (std::is_same_v<T, double>) return double_;
  else if constexpr (!std::is_integral_v<T>) return none;
  else return sizeof(T) == 1 ? int8 : sizeof(T) == 2 ? int16 : sizeof(T) == 4 ? int32 : int64;
}

} // namespace dtype

#define OCCA_VECTORS(name, T, scalar)                                                                        \
  using name##2 = type2<T>;                                                                                  \
  using name##3 = type4<T>;                                                                                  \
  using name##4 = type4<T>;                                                                                  \
  namespace dtype {                                                                                          \
  inline constexpr dtype_t name##2(#name "2", scalar, sizeof(T), 2);                                         \
  inline constexpr dtype_t name##3(#name "3", scalar, sizeof(T), 3);                                         \
  inline constexpr dtype_t name##4(#name "4", scalar, sizeof(T), 4);                                         \
  template <> constexpr dtype_t get<type2<T>>() { return name##2; }                                          \
  template <> constexpr dtype_t get<type4<T>>() { return name##4; }                                          \
  }
OCCA_VECTORS(char, char, OKL_INT8)
OCCA_VECTORS(uchar, unsigned char, OKL_UINT8)
OCCA_VECTORS(short, short, OKL_INT16)
OCCA_VECTORS(ushort, unsigned short, OKL_UINT16)
OCCA_VECTORS(int, int, OKL_INT32)
OCCA_VECTORS(uint, unsigned, OKL_UINT32)
OCCA_VECTORS(long, long, OKL_INT64)
OCCA_VECTORS(ulong, unsigned long, OKL_UINT64)
OCCA_VECTORS(float, float, OKL_FLOAT)
OCCA_VECTORS(double, double, OKL_DOUBLE)
#undef OCCA_VECTORS

namespace detail {

// The dtype of a memory of T. A type that has none is opaque, and keeps its size.
template <class T> constexpr dtype_t entry_dtype() {
  if constexpr (std::is_void_v<T>) return dtype::byte;
  else if constexpr (!std::is_pointer_v<T> && dtype::get<T>().bytes()) return dtype::get<T>();
  else return dtype_t("byte", OKL_BYTE, 1, sizeof(T));
}

template <class T> constexpr okl_dtype scalar_of() {
  if constexpr (std::is_same_v<T, bool>) return OKL_BOOLEAN;
  else if constexpr (std::is_floating_point_v<T>) return sizeof(T) == sizeof(float) ? OKL_FLOAT : OKL_DOUBLE;
  else if constexpr (sizeof(T) == 1) return std::is_signed_v<T> ? OKL_INT8 : OKL_UINT8;
  else if constexpr (sizeof(T) == 2) return std::is_signed_v<T> ? OKL_INT16 : OKL_UINT16;
  else if constexpr (sizeof(T) == 4) return std::is_signed_v<T> ? OKL_INT32 : OKL_UINT32;
  else return std::is_signed_v<T> ? OKL_INT64 : OKL_UINT64;
}

template <class T> inline constexpr bool is_number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// A number in a type that okl.h has.
template <class T> constexpr auto plain(T number) {
  if constexpr (std::is_enum_v<T>) return static_cast<std::underlying_type_t<T>>(number);
  else if constexpr (std::is_same_v<T, long double>) return static_cast<double>(number);
  else return number;
}

} // namespace detail
} // namespace OCCA_NAMESPACE

#endif
