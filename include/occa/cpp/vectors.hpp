// The host's side of OKL's vector types, and their arithmetic. A vector of three is one of four.
#ifndef OCCA_CPP_VECTORS_HPP
#define OCCA_CPP_VECTORS_HPP

#include "base.hpp"

#include <cmath>
#include <ostream>

namespace OCCA_NAMESPACE {

template <class T> struct type2 {
  T x, y;
  constexpr type2(T first = 0, T second = 0) : x(first), y(second) {}
};
template <class T> struct type4 {
  T x, y, z, w;
  constexpr type4(T first = 0, T second = 0, T third = 0, T fourth = 0)
      : x(first), y(second), z(third), w(fourth) {}
};

namespace detail {

// The vector of what `f` gives for each pair of members.
template <class T, class F> constexpr type2<T> zip(const type2<T> &a, const type2<T> &b, F f) {
  return {static_cast<T>(f(a.x, b.x)), static_cast<T>(f(a.y, b.y))};
}
template <class T, class F> constexpr type4<T> zip(const type4<T> &a, const type4<T> &b, F f) {
  return {static_cast<T>(f(a.x, b.x)), static_cast<T>(f(a.y, b.y)), static_cast<T>(f(a.z, b.z)),
          static_cast<T>(f(a.w, b.w))};
}
template <class V, class F> constexpr V each(const V &a, F f) {
  return zip(a, a, [&](auto member, auto) { return f(member); });
}

template <class V> inline constexpr bool is_vector = false;
template <class T> inline constexpr bool is_vector<type2<T>> = true;
template <class T> inline constexpr bool is_vector<type4<T>> = true;
// V, if it is a vector and `Number` is a number.
template <class V, class Number = int>
using vector_type = std::enable_if_t<is_vector<V> && std::is_arithmetic_v<Number>, V>;

} // namespace detail

#define OCCA_VECTOR_OPERATOR(op)                                                                             \
  template <class V> constexpr detail::vector_type<V> operator op(const V &a, const V &b) {                  \
    return detail::zip(a, b, [](auto p, auto q) { return p op q; });                                         \
  }                                                                                                          \
  template <class V, class N> constexpr detail::vector_type<V, N> operator op(const V &a, N b) {             \
    return detail::each(a, [=](auto p) { return p op b; });                                                  \
  }                                                                                                          \
  template <class V, class N> constexpr detail::vector_type<V, N> operator op(N a, const V &b) {             \
    return detail::each(b, [=](auto q) { return a op q; });                                                  \
  }                                                                                                          \
  template <class V, class B> constexpr detail::vector_type<V> &operator op## = (V & a, const B &b) {        \
    return a = a op b;                                                                                       \
  }
OCCA_VECTOR_OPERATOR(+)
OCCA_VECTOR_OPERATOR(-)
OCCA_VECTOR_OPERATOR(*)
OCCA_VECTOR_OPERATOR(/)
#undef OCCA_VECTOR_OPERATOR

template <class V> constexpr detail::vector_type<V> operator-(const V &a) {
  return detail::each(a, [](auto p) { return -p; });
}

template <class T> constexpr double dot(const type2<T> &a, const type2<T> &b) {
  return a.x * b.x + a.y * b.y;
}
template <class T> constexpr double dot(const type4<T> &a, const type4<T> &b) {
  return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
template <class V, class = detail::vector_type<V>> double length(const V &a) { return std::sqrt(dot(a, a)); }
template <class V> detail::vector_type<V> normalize(const V &a) { return a * (1 / length(a)); }
template <class V, class N> constexpr detail::vector_type<V, N> clamp(const V &a, N least, N most) {
  return detail::each(a, [=](auto p) { return p < least ? least : most < p ? most : p; });
}
// As in OCCA, this is the opposite of what a kernel's `cross` gives.
template <class T> constexpr type4<T> cross(const type4<T> &a, const type4<T> &b) {
  return {b.y * a.z - b.z * a.y, b.z * a.x - b.x * a.z, b.x * a.y - b.y * a.x};
}

template <class T> std::ostream &operator<<(std::ostream &out, const type2<T> &a) {
  return out << '[' << a.x << ", " << a.y << "]\n";
}
template <class T> std::ostream &operator<<(std::ostream &out, const type4<T> &a) {
  return out << '[' << a.x << ", " << a.y << ", " << a.z << ", " << a.w << "]\n";
}

} // namespace OCCA_NAMESPACE

#endif
