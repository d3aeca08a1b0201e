// Inline kernels: occa::scope names the variables, and OCCA_JIT runs OKL on them.
#ifndef OCCA_CPP_SCOPE_HPP
#define OCCA_CPP_SCOPE_HPP

#include "background.hpp"

// OCCA_JIT(scope, (OKL statements)) builds a kernel once for each device, list of types and properties.
#undef OCCA_JIT
#define OCCA_JIT(variables, body)                                                                            \
  do {                                                                                                       \
    static ::occa::kernelBuilder occa_jit_builder(#body, "occa_jit", __FILE__, __LINE__);                    \
    occa_jit_builder.run(variables);                                                                         \
  } while (false)

namespace OCCA_NAMESPACE {

// A variable of an inline kernel: a number, a memory, a pointer or a vector.
class scopeKernelArg : public kernelArg {
public:
  std::string name;
  dtype_t dtype; // Of the value or the entries.
  bool isConst = true;

  template <class T> scopeKernelArg(std::string label, T &&value) : kernelArg(value), name(std::move(label)) {
    using Value = std::decay_t<T>;
    if constexpr (detail::acts_as_memory<T>) {
      const memory &held = value;
      dtype = held.dtype();
      isConst = std::is_const_v<std::remove_reference_t<T>>;
      is_pointer_ = true;
      owner_ = held.getDevice();
    } else if constexpr (detail::is_number<Value>) {
      dtype = dtype_of_number<decltype(detail::plain(value))>();
    } else {
      static_assert(std::is_pointer_v<Value> || dtype::get<Value>().bytes(), "OKL has no name for this type");
      dtype = dtype::get<Value>();
      isConst = !std::is_pointer_v<Value> || std::is_const_v<std::remove_pointer_t<Value>>;
      is_pointer_ = std::is_pointer_v<Value>;
    }
  }

private:
  friend class scope;

  // Unlike a memory, a number keeps its sign.
  template <class T> static dtype_t dtype_of_number() {
    constexpr dtype_t type = dtype::get<T>();
    return std::is_signed_v<T> || std::is_same_v<T, bool> ? type : dtype_t("unsigned " + type.name(), type);
  }

  bool is_pointer_ = false;
  device owner_;
};

class scope {
public:
  json props;
  occa::device device; // That of its memory, unless one was given.
  std::vector<scopeKernelArg> args;

  scope() = default;
  scope(const occa::device &where) : device(where) {}
  scope(json given) : props(std::move(given)) {}
  scope(std::initializer_list<scopeKernelArg> variables, json given = json()) : props(std::move(given)) {
    for (const scopeKernelArg &variable : variables) add(variable);
  }

  // Replaces a variable of the same name.
  void add(const scopeKernelArg &variable) {
    if (!device.isInitialized()) device = variable.owner_;
    auto same = args.begin();
    while (same != args.end() && same->name != variable.name) ++same;
    if (same == args.end()) args.push_back(variable);
    else *same = variable;
  }
  template <class T> void add(const std::string &name, T &&value) { add({name, std::forward<T>(value)}); }

  scope &operator+=(const scope &other) {
    for (const scopeKernelArg &variable : other.args) add(variable);
    props += other.props;
    return *this;
  }
  scope operator+(const scope &other) const { return scope(*this) += other; }

  int size() const { return static_cast<int>(args.size()); }
  occa::device getDevice() const { return device.isInitialized() ? device : occa::getDevice(); }

private:
  friend class baseFunction;
  friend class kernelBuilder;
  friend class detail::loop;

  std::vector<okl_occa_variable> variables() const {
    std::vector<okl_occa_variable> result;
    result.reserve(args.size());
    for (const scopeKernelArg &arg : args) {
      bool is_untyped = arg.dtype == dtype::byte || arg.dtype == dtype::none;
      result.push_back(
          {arg.name.c_str(), is_untyped ? "void" : arg.dtype.name_, arg.is_pointer_, arg.isConst});
    }
    return result;
  }
};

// A kernel's body, and the kernels that have been built from it. Threads may share one.
class kernelBuilder {
public:
  // Messages place the body at `line` of `file`, unless that is null.
  kernelBuilder(const std::string &body, std::string name, const char *file = nullptr, int line = 0)
      : name_(std::move(name)) {
    okl_occa_builder *made = nullptr;
    detail::check(okl_occa_builder_new(body.c_str(), name_.c_str(), file, line, &made));
    builder_.reset(made, okl_occa_builder_free);
  }

  bool isInitialized() const { return builder_ != nullptr; }
  const std::string &getKernelName() const { return name_; }
  void free() { builder_.reset(); }

  std::string buildKernelSource(const scope &given) const {
    return detail::make<char>(okl_occa_builder_source, builder(), given.size(), given.variables().data())
        .get();
  }
  kernel getOrBuildKernel(const scope &given) const {
    return given.getDevice().buildKernelFromString(buildKernelSource(given), name_, given.props);
  }

  void run(const scope &given = scope()) const {
    okl_kernel *built = nullptr;
    const device where = given.getDevice();
    detail::check(okl_occa_builder_kernel(builder(), where.okl(), given.size(), given.variables().data(),
                                          detail::kernel_properties(where.okl(), given.props).get(), &built));
    detail::argument_list list;
    for (const kernelArg &value : given.args) value.append_to(list);
    detail::check(okl_launch_array(built, list.count, list.arguments));
  }

private:
  okl_occa_builder *builder() const {
    if (!builder_) throw exception("the kernel builder has been freed");
    return builder_.get();
  }

  std::string name_;
  std::shared_ptr<okl_occa_builder> builder_;
};

} // namespace OCCA_NAMESPACE

#endif
