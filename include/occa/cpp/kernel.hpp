// occa::kernel and its arguments. A launch allocates nothing.
#ifndef OCCA_CPP_KERNEL_HPP
#define OCCA_CPP_KERNEL_HPP

#include "memory.hpp"

#include <optional>

namespace OCCA_NAMESPACE {

class kernelArg;

namespace detail {

template <class T, class = void> inline constexpr bool makes_kernel_arg = false;
template <class T>
inline constexpr bool makes_kernel_arg<T, std::void_t<decltype(std::declval<T &>().operator kernelArg())>> =
    true;

template <class T>
inline constexpr bool is_struct =
    (std::is_class_v<T> || std::is_union_v<T>) && !std::is_same_v<T, okl_argument>;
template <class T> inline constexpr bool is_memory = std::is_base_of_v<memory, std::decay_t<T>>;
template <class T>
inline constexpr bool acts_as_memory =
    std::is_class_v<std::decay_t<T>> && std::is_convertible_v<T &, const memory &>;
// Whether a T has to be asked what arguments it stands for.
template <class T>
inline constexpr bool converts_itself = std::is_base_of_v<kernelArg, std::decay_t<T>> || makes_kernel_arg<T>;

template <class T>
inline constexpr bool is_direct = !converts_itself<T> && (is_memory<T> || !acts_as_memory<T>);

// For a T that is direct. A struct's argument points at it.
template <class T> okl_argument argument_of(T &value) {
  using Value = std::decay_t<T>;
  if constexpr (is_memory<T>) return okl_arg_memory(static_cast<const memory &>(value).okl());
  else if constexpr (is_number<Value>) return okl_arg(plain(Value(value)));
  else if constexpr (is_struct<Value>) return okl_arg_bytes(std::addressof(value), sizeof value);
  else return okl_arg(value);
}

struct argument_list {
  int count = 0;
  okl_argument arguments[OCCA_MAX_ARGS];

  void add(okl_argument next) {
    if (count == OCCA_MAX_ARGS)
      throw exception("a launch takes at most " + std::to_string(OCCA_MAX_ARGS) + " arguments");
    arguments[count++] = next;
  }
};

} // namespace detail

// Any number of arguments, usually one. It keeps memory alive, and has its own copy of a struct.
class kernelArg {
public:
  kernelArg() = default;
  template <class T, detail::only_if<!detail::converts_itself<T>> = 0> kernelArg(T &&value) {
    using Value = std::decay_t<T>;
    if constexpr (detail::acts_as_memory<T>) {
      const memory &held = value;
      first_ = {okl_arg_memory(nullptr), held.state_};
    } else if constexpr (detail::is_struct<Value>) {
      auto copy = std::make_shared<Value>(value);
      first_ = {detail::argument_of(*copy), copy};
    } else {
      first_ = {detail::argument_of(value), nullptr};
    }
  }

  int size() const { return first_ ? 1 + static_cast<int>(rest_.size()) : 0; }
  void add(kernelArg more) {
    if (more.first_) append(std::move(*more.first_));
    for (entry &next : more.rest_) append(std::move(next));
  }

private:
  friend class kernel;
  friend class kernelBuilder;
  friend class detail::loop;

  struct entry {
    okl_argument argument;
    std::shared_ptr<void> holder; // A memory's state, or a struct.
  };

  void append(entry next) {
    if (first_) rest_.push_back(std::move(next));
    else first_ = std::move(next);
  }

  // Looks a memory up only now, since setDtype and free change what its handle has.
  static okl_argument resolve(const entry &stored) {
    if (stored.argument.kind != OKL_ARGUMENT_MEMORY || !stored.holder) return stored.argument;
    return okl_arg_memory(static_cast<detail::memory_state *>(stored.holder.get())->object.get());
  }
  void append_to(detail::argument_list &list) const {
    if (first_) list.add(resolve(*first_));
    for (const entry &stored : rest_) list.add(resolve(stored));
  }

  // For a value that outlives the result, and so need not be held.
  template <class T> static kernelArg lent(T &value) {
    if constexpr (detail::is_direct<T>) return detail::argument_of(value);
    else return value;
  }

  std::optional<entry> first_; // Apart, so that one argument needs no allocation.
  std::vector<entry> rest_;
};

struct dim {
  int dims = 0;
  udim_t x = 1, y = 1, z = 1;

  dim() = default;
  dim(udim_t along_x) : dims(1), x(along_x) {}
  dim(udim_t along_x, udim_t along_y) : dims(2), x(along_x), y(along_y) {}
  dim(udim_t along_x, udim_t along_y, udim_t along_z) : dims(3), x(along_x), y(along_y), z(along_z) {}

  bool isZero() const { return !x || !y || !z; }
  udim_t &operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  udim_t operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  bool operator==(const dim &other) const { return x == other.x && y == other.y && z == other.z; }
};

namespace detail {

struct kernel_state : resource_state<okl_kernel> {
  static constexpr const char *noun = "kernel";
  hash_t hash;
  std::string name, source_path;
  std::optional<okl_launch_size> size;
  kernelArg pushed;
};

} // namespace detail

class kernel : public detail::resource<detail::kernel_state> {
public:
  kernel() = default;
  kernel(std::nullptr_t) {}

  const std::string &name() const { return isInitialized() ? state().name : detail::intern(""); }
  const std::string &sourceFilename() const {
    return isInitialized() ? state().source_path : detail::intern("");
  }
  const std::string &binaryFilename() const {
    return detail::intern(isInitialized() ? okl_kernel_binary_path(okl()) : "");
  }
  const json &properties() const { return converted(okl_kernel_properties(okl())); }
  // Names the request: the text, the mode and the properties. A build/compile_only kernel has one too.
  hash_t hash() const { return state_ ? state_->hash : hash_t(); }

  int maxDims() const { return isInitialized() ? 3 : -1; }
  dim maxOuterDims() const { return {UINT64_MAX, UINT64_MAX, UINT64_MAX}; }
  dim maxInnerDims() const { return maxOuterDims(); }
  // The size of a native kernel's launches. With any zero, nothing runs.
  void setRunDims(dim outer, dim inner) {
    if (!okl_kernel_is_native(okl())) return;
    state().size = inner.isZero() ? okl_launch_size{{0, 0, 0}, {1, 1, 1}}
                                  : okl_launch_size{{outer.x, outer.y, outer.z}, {inner.x, inner.y, inner.z}};
  }

  // Scalars are converted to their parameters' types. An uninitialised memory is a null pointer.
  template <class... Values> void operator()(Values &&...values) const {
    if constexpr ((detail::is_direct<Values> && ...)) {
      const okl_argument arguments[] = {detail::argument_of(values)..., okl_argument()};
      launch(sizeof...(values), arguments);
    } else {
      run({kernelArg::lent(values)...});
    }
  }
  void run(std::initializer_list<kernelArg> values) const {
    detail::argument_list list;
    for (const kernelArg &value : values) value.append_to(list);
    launch(list.count, list.arguments);
  }

  // Pushed arguments belong to every copy of the handle, and stay until they are cleared.
  void pushArg(const kernelArg &value) { state().pushed.add(value); }
  void clearArgs() {
    if (isInitialized()) state().pushed = kernelArg();
  }
  void run() const {
    detail::argument_list list;
    state().pushed.append_to(list);
    launch(list.count, list.arguments);
  }

private:
  friend class device;

  // `built` may be null.
  kernel(detail::owned<okl_kernel> built, const device &owner) {
    if (!built) return;
    detail::kernel_state &own = adopt(std::move(built), owner);
    own.hash = hash_t::fromString(okl_kernel_hash(okl()));
    own.name = okl_kernel_name(okl());
    own.source_path = okl_kernel_source_path(okl());
  }

  void launch(int count, const okl_argument *arguments) const {
    const detail::kernel_state &own = state();
    const okl_launch_size *size = own.size ? &*own.size : nullptr;
    okl_status status = okl_launch_array_on(nullptr, size, okl(), count, arguments);
    if (status == OKL_ERROR_ARGUMENT) status = launch_unpadded(size, count, arguments);
    detail::check(status);
  }

  // The host's float3 has a fourth member, and the kernel's has none. Only a refused launch pays to see that.
  __attribute__((cold)) okl_status launch_unpadded(const okl_launch_size *size, int count,
                                                   const okl_argument *arguments) const {
    std::vector<okl_argument> cut(arguments, arguments + count);
    bool is_changed = false;
    for (int i = 0; i < std::min(count, okl_kernel_parameter_count(okl())); ++i) {
      okl_parameter_info to;
      if (cut[i].kind != OKL_ARGUMENT_BYTES || okl_kernel_parameter(okl(), i, &to) != OKL_OK) continue;
      size_t bytes = okl_dtype_bytes(to.dtype);
      if (to.is_memory || okl_dtype_count(to.dtype) != 3 || cut[i].bytes != bytes / 3 * 4) continue;
      cut[i].bytes = static_cast<uint32_t>(bytes);
      is_changed = true;
    }
    return is_changed ? okl_launch_array_on(nullptr, size, okl(), count, cut.data()) : OKL_ERROR_ARGUMENT;
  }
};

inline kernel device::build(okl_input input, const std::string &name, const json &props) const {
  auto own = detail::kernel_properties(object(), props);
  if (!okl_json_boolean(okl_json_find(own.get(), "build/compile_only"), false))
    return {detail::make<okl_kernel>(okl_occa_build, object(), input, name.c_str(), own.get()), *this};
  char digits[33];
  detail::check(okl_device_precompile(object(), input, name.c_str(), own.get(), digits));
  kernel result;
  result.adopt(detail::owned<okl_kernel>(), *this).hash = hash_t::fromString(digits);
  return result;
}

inline kernel device::buildKernel(const std::string &path, const std::string &name, const json &props) const {
  return build({path.c_str(), nullptr}, name, props);
}

inline kernel device::buildKernelFromString(const std::string &source, const std::string &name,
                                            const json &props) const {
  return build({nullptr, source.c_str()}, name, props);
}

inline kernel device::buildKernelFromBinary(const std::string &path, const std::string &name,
                                            const json &props) const {
  return {detail::make<okl_kernel>(okl_occa_build_from_binary, object(), path.c_str(), name.c_str(),
                                   detail::call_properties(props).get()),
          *this};
}

} // namespace OCCA_NAMESPACE

#endif
