// occa::array<T>, a memory of T, and occa::range.
#ifndef OCCA_CPP_ARRAY_HPP
#define OCCA_CPP_ARRAY_HPP

#include "sequence.hpp"

namespace OCCA_NAMESPACE {

// Counts are always entries, and -1 is the rest. Its lambdas take a value, and perhaps its index and all
// values.
template <class T> class array : public detail::sequence<array<T>> {
public:
  array() : base(device()) {}
  array(dim_t count) : array(occa::getDevice(), count) {}
  array(const device &owner, dim_t count) : base(owner), memory_(owner.malloc<T>(count)) {}
  array(const occa::memory &storage)
      : base(storage.getDevice()), memory_(storage.cast(detail::entry_dtype<T>())) {}

  bool isInitialized() const { return memory_.isInitialized(); }
  dtype_t dtype() const { return detail::entry_dtype<T>(); }
  udim_t length() const { return memory_.length(); }
  occa::memory memory() const { return memory_; }
  operator const occa::memory &() const { return memory_; }

  // ---- Views and copies ----

  array slice(dim_t offset, dim_t count = -1) const { return memory_.slice(offset, count); }
  array clone() const { return memory_.clone(); }

  // A new length takes new memory, which starts with the old entries.
  void resize(dim_t count) { resize(this->device_ready(), count); }
  void resize(const device &owner, dim_t count) {
    if (count == size()) return;
    array resized(owner, count);
    if (count && size()) resized.copyFrom(memory_, std::min(count, size()));
    memory_ = resized.memory_;
    this->device_ = owner;
  }
  array concat(const array &other) const {
    if (!size()) return other.clone();
    array both(this->device_, size() + other.size());
    both.copyFrom(memory_, size());
    if (other.size()) both.slice(size()).copyFrom(other.memory_);
    return both;
  }

  void copyFrom(const T *from, dim_t count = -1) { memory_.slice(0, count).copyFrom(from); }
  void copyFrom(const occa::memory &from, dim_t count = -1) { memory_.slice(0, count).copyFrom(from); }
  void copyTo(T *to, dim_t count = -1) const { memory_.slice(0, count).copyTo(to); }
  void copyTo(const occa::memory &to, dim_t count = -1) const { memory_.slice(0, count).copyTo(to); }
  array &fill(const T &value) {
    if (isInitialized()) detail::check(okl_memory_fill(memory_.okl(), 0, OKL_ALL, &value));
    return *this;
  }

  // On the host this is a copy, one of the thread's last 16. It is a reference so that lambdas compile.
  T &operator[](dim_t index) const {
    static thread_local T copies[16];
    static thread_local unsigned next;
    T &copy = copies[next++ % 16];
    detail::check(okl_memory_read(memory_.okl(), static_cast<size_t>(index), 1, &copy));
    return copy;
  }

  // ---- Reductions ----

  T min() const { return reduce_text<T>("min", "occa_total = occa_values[occa_i];"); }
  T max() const { return reduce_text<T>("max", "occa_total = occa_values[occa_i];"); }
  T dotProduct(const array &other) const {
    if (other.size() < size())
      throw exception("dotProduct of " + std::to_string(size()) + " entries with " +
                      std::to_string(other.size()));
    return reduce_text<T>("sum", "occa_total = occa_values[occa_i] * a[occa_i];", other);
  }
  bool includes(const T &target) const { return lastIndexOf(target) >= 0; }
  dim_t indexOf(const T &target) const {
    auto first = reduce_text<dim_t>("min", "if (occa_values[occa_i] == a) occa_total = occa_i;", target);
    return first < size() ? first : -1;
  }
  dim_t lastIndexOf(const T &target) const {
    return std::max<dim_t>(
        reduce_text<dim_t>("max", "if (occa_values[occa_i] == a) occa_total = occa_i;", target), -1);
  }

  // ---- New arrays ----

  template <class Result> array<Result> cast() const { return map_text<Result>("occa_values[occa_i]"); }
  array reverse() const { return map_text<T>("occa_values[a - occa_i]", size() - 1); }
  array shiftLeft(int offset, const T &empty = T()) const { return shifted(offset, empty); }
  array shiftRight(int offset, const T &empty = T()) const { return shifted(-dim_t(offset), empty); }
  array clampMin(const T &least) const {
    return map_text<T>("occa_values[occa_i] < a ? a : occa_values[occa_i]", least);
  }
  array clampMax(const T &most) const {
    return map_text<T>("occa_values[occa_i] > a ? a : occa_values[occa_i]", most);
  }
  array clamp(const T &least, const T &most) const {
    return map_text<T>("occa_values[occa_i] < a ? a : occa_values[occa_i] > b ? b : occa_values[occa_i]",
                       least, std::max(least, most));
  }

private:
  using base = detail::sequence<array>;
  template <class Derived> friend class detail::sequence;

  dim_t size() const { return static_cast<dim_t>(length()); }
  array shifted(dim_t offset, const T &empty) const {
    return map_text<T>("occa_i + a >= 0 && occa_i + a < b ? occa_values[occa_i + a] : c", offset, size(),
                       empty);
  }

  strVector arguments(detail::loop &each) const {
    each.name_type("T", detail::type_name<T>());
    capture(each, "occa_values", *this);
    return {"occa_values[occa_i]", "occa_i", "occa_values"};
  }

  static void capture(detail::loop &each, const char *name, const array &values) {
    static_assert(dtype::get<T>().bytes(), "OKL has no name for this type");
    each.capture("const " + detail::type_name<T>(), name, okl_term_memory(values.memory_.okl()));
  }
  template <class Value> static void capture(detail::loop &each, const char *name, const Value &value) {
    each.capture(name, value);
  }

  // In these texts the operands are a, b and c.
  template <class... Operands> void begin_with(detail::loop &each, const Operands &...operands) const {
    this->begin(each);
    [[maybe_unused]] char name[] = "a";
    ((capture(each, name, operands), ++name[0]), ...);
  }
  template <class Result, class... Operands>
  Result reduce_text(const char *how, const char *body, const Operands &...operands) const {
    detail::loop each(this->device_ready());
    begin_with(each, operands...);
    return each.reduce<Result>(how, body);
  }
  template <class Result, class... Operands>
  array<Result> map_text(const char *value, const Operands &...operands) const {
    array<Result> output = this->template new_output<Result>();
    detail::loop each(output.getDevice());
    begin_with(each, operands...);
    each.capture(detail::type_name<Result>(), "occa_output", okl_term_memory(output.memory().okl()));
    each.run(std::string("occa_output[occa_i] = ") + value + ';');
    return output;
  }

  occa::memory memory_;
};

// The ints start, start + step, ... that come before `end`. Its lambdas take one of them.
class range : public detail::sequence<range> {
public:
  dim_t start, end, step;

  range(dim_t stop) : range(0, stop) {}
  range(dim_t first, dim_t stop) : range(occa::getDevice(), first, stop) {}
  range(dim_t first, dim_t stop, dim_t stride) : range(occa::getDevice(), first, stop, stride) {}
  range(const device &where, dim_t stop) : range(where, 0, stop) {}
  range(const device &where, dim_t first, dim_t stop) : range(where, first, stop, stop < first ? -1 : 1) {}
  // As in OCCA, a step of 0 is 1.
  range(const device &where, dim_t first, dim_t stop, dim_t stride)
      : sequence(where), start(first), end(stop), step(stride ? stride : 1) {}

  dtype_t dtype() const { return dtype::int_; }
  udim_t length() const {
    if (step > 0) return start < end ? (udim_t(end) - udim_t(start) - 1) / udim_t(step) + 1 : 0;
    return step && start > end ? (udim_t(start) - udim_t(end) - 1) / -udim_t(step) + 1 : 0;
  }
  // A template, so that only a program that calls it compiles it.
  template <class T = int> array<T> toArray() const {
    return map(OCCA_FUNCTION([](const int index) -> T { return index; }));
  }

private:
  friend sequence;

  // The launch refuses what an int cannot hold.
  strVector arguments(detail::loop &each) const {
    each.capture("int", "occa_start", okl_term_int64(start));
    each.capture("int", "occa_last", okl_term_int64(length() ? start + step * dim_t(length() - 1) : 0));
    if (step == 1) return {"occa_start + occa_i"};
    each.capture("long", "occa_step", okl_term_int64(step));
    return {"(int)(occa_start + occa_step * occa_i)"};
  }
};

} // namespace OCCA_NAMESPACE

#endif
