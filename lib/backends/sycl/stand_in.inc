// What generated kernels use of <sycl/sycl.hpp>, on the compiler's SPIR-V built-ins. Reading the real header
// would take forty times as long as the rest of a compile. The names are those of okl/emit/gpu/dialects/sycl.c.
#define SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(nd_range_kernel)                                                   \
  [[__sycl_detail__::add_ir_attributes_function("sycl-nd-range-kernel", 3)]]
#define OKL_INLINE __attribute__((always_inline)) inline
#define OKL_IMPORT __attribute__((sycl_device))
#define OKL_LOCAL __attribute__((opencl_local))

OKL_IMPORT __attribute__((const)) unsigned long __spirv_BuiltInWorkgroupId(int);
OKL_IMPORT __attribute__((const)) unsigned long __spirv_BuiltInLocalInvocationId(int);
OKL_IMPORT __attribute__((const)) unsigned long __spirv_BuiltInWorkgroupSize(int);
OKL_IMPORT __attribute__((const)) unsigned long __spirv_BuiltInGlobalOffset(int);
OKL_IMPORT __attribute__((const)) unsigned __spirv_BuiltInSubgroupMaxSize(); // For kernels that declare it.
extern "C" OKL_IMPORT OKL_LOCAL unsigned char *__sycl_allocateLocalMemory(unsigned long, unsigned long);
template <class... T> OKL_IMPORT int __spirv_ocl_printf(const char *, T...);

namespace sycl {

// ---- Lanes and blocks ----

// With SPIR-V's numbers.
enum class memory_scope { device = 1, work_group = 2 };
enum class memory_order { relaxed = 0, acq_rel = 0x8, seq_cst = 0x10 };
constexpr int okl_all_memory = 0x380;

struct okl_group {};
struct okl_item {
  OKL_INLINE okl_group get_group() const { return {}; }
  OKL_INLINE unsigned long get_group(int axis) const { return __spirv_BuiltInWorkgroupId(2 - axis); }
  OKL_INLINE unsigned long get_local_id(int axis) const { return __spirv_BuiltInLocalInvocationId(2 - axis); }
  OKL_INLINE unsigned long get_local_range(int axis) const { return __spirv_BuiltInWorkgroupSize(2 - axis); }
};

OKL_INLINE void group_barrier(okl_group) {
  __spirv_ControlBarrier(int(memory_scope::work_group), int(memory_scope::work_group),
                         int(memory_order::seq_cst) | okl_all_memory);
}

namespace ext::oneapi {
namespace this_work_item {
template <int> OKL_INLINE okl_item get_nd_item() { return {}; }
}

// The attribute inlines it before memory is given out, or all arrays of one type would be the same array.
template <class T> [[__sycl_detail__::add_ir_attributes_function("sycl-forceinline", true)]]
OKL_INLINE T *group_local_memory_for_overwrite(okl_group) {
  return (T *)(unsigned char *)__sycl_allocateLocalMemory(sizeof(T), alignof(T));
}

namespace experimental {
typedef unsigned okl_aligned __attribute__((ext_vector_type(4)));

// The compiler passes a special class as the parameters of its __init.
template <class> class [[__sycl_detail__::sycl_type(work_group_memory)]] __attribute__((sycl_special_class))
work_group_memory {
  OKL_LOCAL okl_aligned *start;
  void __init(OKL_LOCAL okl_aligned *given) { start = given; }

public:
  work_group_memory() = default;
  OKL_INLINE okl_aligned &operator[](int i) const { return ((okl_aligned *)start)[i]; }
};

template <class... T> int printf(const char *format, T... values) {
  return __spirv_ocl_printf(format, values...);
}
} // namespace experimental
} // namespace ext::oneapi

// ---- Pointers and atomics ----

namespace access {
enum class address_space { private_space, global_space, local_space };
enum class decorated { no };
} // namespace access

template <access::address_space space, access::decorated, class T> OKL_INLINE auto address_space_cast(T *pointer) {
  constexpr int workgroup = 4, cross_workgroup = 5, function = 7; // SPIR-V's storage classes.
  if constexpr (space == access::address_space::global_space)
    return (__attribute__((opencl_global)) T *)__spirv_GenericCastToPtrExplicit_ToGlobal(pointer, cross_workgroup);
  else if constexpr (space == access::address_space::local_space)
    return (OKL_LOCAL T *)__spirv_GenericCastToPtrExplicit_ToLocal(pointer, workgroup);
  else return (__attribute__((opencl_private)) T *)__spirv_GenericCastToPtrExplicit_ToPrivate(pointer, function);
}

template <class T, memory_order order, memory_scope scope> struct atomic_ref {
  static constexpr int where = int(scope), how = int(order) | okl_all_memory;
  T *word;
  OKL_INLINE explicit atomic_ref(T &given) : word(&given) {}
  OKL_INLINE T load() { return __spirv_AtomicLoad(word, where, how); }
  OKL_INLINE T exchange(T value) { return __spirv_AtomicExchange(word, where, how, value); }
  OKL_INLINE void compare_exchange_strong(T &expected, T value) {
    expected = __spirv_AtomicCompareExchange(word, where, how, how, value, expected);
  }
  OKL_INLINE T fetch_and(T value) { return __spirv_AtomicAnd(word, where, how, value); }
  OKL_INLINE T fetch_or(T value) { return __spirv_AtomicOr(word, where, how, value); }
  OKL_INLINE T fetch_xor(T value) { return __spirv_AtomicXor(word, where, how, value); }
  OKL_INLINE T fetch_add(T value) {
    if constexpr (__is_floating_point(T)) return __spirv_AtomicFAddEXT(word, where, how, value);
    else return __spirv_AtomicIAdd(word, where, how, value);
  }
  OKL_INLINE T fetch_min(T value) {
    if constexpr (__is_signed(T)) return __spirv_AtomicSMin(word, where, how, value);
    else return __spirv_AtomicUMin(word, where, how, value);
  }
  OKL_INLINE T fetch_max(T value) {
    if constexpr (__is_signed(T)) return __spirv_AtomicSMax(word, where, how, value);
    else return __spirv_AtomicUMax(word, where, how, value);
  }
};

OKL_INLINE void atomic_fence(memory_order order, memory_scope scope) {
  __spirv_MemoryBarrier(int(scope), int(order) | okl_all_memory);
}

// ---- Numbers ----

typedef _Float16 half;
template <class To, class From> OKL_INLINE To bit_cast(From value) { return __builtin_bit_cast(To, value); }
template <class T> OKL_INLINE T popcount(T bits) { return __builtin_popcountg(bits); }
template <class T> OKL_INLINE T clz(T bits) { return __builtin_clzg(bits, int(8 * sizeof bits)); }
template <class T> OKL_INLINE T ctz(T bits) { return __builtin_ctzg(bits, int(8 * sizeof bits)); }

#define OKL_FORWARD(name, builtin) template <class... T> OKL_INLINE auto name(T... a) { return builtin(a...); }
#define OKL_MATH(name) OKL_FORWARD(name, __spirv_ocl_##name)
OKL_FORWARD(isnan, __spirv_IsNan) OKL_FORWARD(isinf, __spirv_IsInf) OKL_FORWARD(isfinite, __spirv_IsFinite)
OKL_FORWARD(signbit, __spirv_SignBitSet)
OKL_MATH(fma) OKL_MATH(sqrt) OKL_MATH(fabs) OKL_MATH(fmin) OKL_MATH(fmax) OKL_MATH(floor) OKL_MATH(ceil)
OKL_MATH(trunc) OKL_MATH(round) OKL_MATH(rint) OKL_MATH(logb) OKL_MATH(copysign) OKL_MATH(fmod)
OKL_MATH(remainder) OKL_MATH(fdim) OKL_MATH(nextafter) OKL_MATH(ldexp) OKL_MATH(exp) OKL_MATH(exp2)
OKL_MATH(expm1) OKL_MATH(log) OKL_MATH(log2) OKL_MATH(log10) OKL_MATH(log1p) OKL_MATH(cbrt) OKL_MATH(sin)
OKL_MATH(cos) OKL_MATH(tan) OKL_MATH(asin) OKL_MATH(acos) OKL_MATH(atan) OKL_MATH(sinh) OKL_MATH(cosh)
OKL_MATH(tanh) OKL_MATH(asinh) OKL_MATH(acosh) OKL_MATH(atanh) OKL_MATH(erf) OKL_MATH(erfc) OKL_MATH(tgamma)
OKL_MATH(lgamma) OKL_MATH(pow) OKL_MATH(atan2) OKL_MATH(hypot) OKL_MATH(exp10) OKL_MATH(ilogb)
OKL_MATH(sincos) OKL_MATH(frexp) OKL_MATH(modf) OKL_MATH(remquo)

} // namespace sycl

#undef OKL_INLINE
#undef OKL_IMPORT
#undef OKL_LOCAL
#undef OKL_FORWARD
#undef OKL_MATH
