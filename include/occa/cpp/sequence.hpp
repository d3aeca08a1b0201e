// The members that take a lambda, which occa::array and occa::range share.
#ifndef OCCA_CPP_SEQUENCE_HPP
#define OCCA_CPP_SEQUENCE_HPP

#include "loop.hpp"

#include <climits>

namespace OCCA_NAMESPACE {

enum class reductionType : unsigned char { sum, multiply, bitOr, bitAnd, bitXor, boolOr, boolAnd, min, max };

template <class T> class array;

namespace detail {

// `Derived` has a `length`, and `arguments(loop)`, which gives a lambda's for the element at occa_i.
template <class Derived> class sequence {
public:
  device getDevice() const { return device_; }
  void setTileSize(int size, int /* iterations */ = 1) {
    if (size > 0) tile_ = std::min(size, 1024); // No GPU has larger blocks.
  }

  template <class... Arguments> bool every(const function<bool(Arguments...)> &test) const {
    return reduce_with<bool>("all", "occa_total = ", test, ";");
  }
  template <class... Arguments> bool some(const function<bool(Arguments...)> &test) const {
    return reduce_with<bool>("any", "occa_total = ", test, ";");
  }
  // The first, or -1.
  template <class... Arguments> int findIndex(const function<bool(Arguments...)> &test) const {
    int first = reduce_with<int>("min", "if (", test, ") occa_total = occa_i;");
    return first == INT_MAX ? -1 : first;
  }

  template <class... Arguments> void forEach(const function<void(Arguments...)> &visit) const {
    if (!derived().length()) return;
    loop each(device_);
    each.run(each.call(visit, begin(each)) + ';');
  }
  template <class Result, class... Arguments>
  array<Result> map(const function<Result(Arguments...)> &lambda) const {
    array<Result> output = new_output<Result>();
    return mapTo(output, lambda);
  }
  template <class Result, class... Arguments>
  array<Result> mapTo(array<Result> &output, const function<Result(Arguments...)> &lambda) const {
    // As in OCCA, a lambda that takes all the values leaves a longer output its length.
    if (sizeof...(Arguments) < 3 || output.length() < derived().length())
      output.resize(output.isInitialized() ? output.getDevice() : device_,
                    static_cast<dim_t>(derived().length()));
    if (!derived().length()) return output;
    loop each(device_);
    each.capture(type_name<Result>(), "occa_output", okl_term_memory(output.memory().okl()));
    each.run("occa_output[occa_i] = " + each.call(lambda, begin(each)) + ';');
    return output;
  }

  // The lambda adds an element to a partial result, which starts at the identity. `type` combines those.
  template <class Result, class... Arguments>
  Result reduce(reductionType type, const function<Result(Arguments...)> &lambda) const {
    loop each(device_ready());
    strVector arguments = begin(each);
    arguments.insert(arguments.begin(), "occa_total");
    each.name_type("T2", type_name<Result>());
    static constexpr const char *names[] = {"sum", "product", "bit_or", "bit_and", "bit_xor",
                                            "any", "all",     "min",    "max"};
    return each.reduce<Result>(names[static_cast<int>(type)],
                               "occa_total = " + each.call(lambda, arguments) + ';');
  }
  // `initial` takes part once.
  template <class Result, class... Arguments>
  Result reduce(reductionType type, const std::common_type_t<Result> &initial,
                const function<Result(Arguments...)> &lambda) const {
    Result total = reduce(type, lambda);
    if (type == reductionType::sum) return Result(initial + total);
    if (type == reductionType::multiply) return Result(std::multiplies<>()(initial, total));
    if (type == reductionType::min) return std::min(initial, total);
    if (type == reductionType::max) return std::max(initial, total);
    if constexpr (std::is_integral_v<Result>) {
      if (type == reductionType::bitOr) return Result(initial | total);
      if (type == reductionType::bitAnd) return Result(initial & total);
      if (type == reductionType::bitXor) return Result(initial ^ total);
    }
    return type == reductionType::boolOr ? initial || total : initial && total;
  }

protected:
  // That of an array that has none is the background device.
  device device_ready() const { return device_.isInitialized() ? device_ : occa::getDevice(); }

  template <class Result> array<Result> new_output() const {
    array<Result> output(device_ready(), 0);
    output.memory_ = loop::new_output(output.getDevice(), entry_dtype<Result>(), derived().length());
    return output;
  }

  strVector begin(loop &each) const {
    each.add_range(0, static_cast<dim_t>(derived().length()), 1).tile = tile_;
    return derived().arguments(each);
  }

  device device_;

private:
  friend Derived;
  explicit sequence(const device &where) : device_(where) {}
  const Derived &derived() const { return static_cast<const Derived &>(*this); }

  template <class Result>
  Result reduce_with(const char *how, const char *before, const baseFunction &lambda,
                     const char *after) const {
    loop each(device_ready());
    return each.reduce<Result>(how, before + each.call(lambda, begin(each)) + after);
  }

  int tile_ = 0;
};

} // namespace detail
} // namespace OCCA_NAMESPACE

#endif
