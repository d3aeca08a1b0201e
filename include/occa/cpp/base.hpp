// What all of occa.hpp stands on: its integers, its exception, and counted handles to the objects of okl.h.
#ifndef OCCA_CPP_BASE_HPP
#define OCCA_CPP_BASE_HPP

#include "../c/defines.h"
#include "../common.h"

#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <ostream>
#include <set>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

// Throws unless `condition` holds. `words` is a chain for <<.
#define OCCA_ERROR(words, condition)                                                                         \
  do {                                                                                                       \
    if (condition) break;                                                                                    \
    std::ostringstream occa_error_text;                                                                      \
    occa_error_text << words;                                                                                \
    throw ::occa::exception(occa_error_text.str());                                                          \
  } while (false)
#define OCCA_FORCE_ERROR(words) OCCA_ERROR(words, false)

// The visibility makes the namespace's variables one for a program and its libraries, whatever their flags.
#define OCCA_NAMESPACE occa __attribute__((visibility("default")))

namespace OCCA_NAMESPACE {

using dim_t = int64_t;
using udim_t = uint64_t;
using strVector = std::vector<std::string>;

class exception : public std::exception {
public:
  std::string message;
  okl_status status;

  explicit exception(std::string text, okl_status cause = OKL_ERROR_ARGUMENT)
      : message(std::move(text)), status(cause) {}
  const char *what() const noexcept override { return message.c_str(); }
  std::string toString() const { return message; }
  friend std::ostream &operator<<(std::ostream &out, const exception &error) { return out << error.message; }
};

template <class A, class B> bool areBitwiseEqual(const A &a, const B &b) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): the bits are the point
  return sizeof a == sizeof b && std::memcmp(&a, &b, sizeof a) == 0;
}

namespace detail {

template <bool condition> using only_if = std::enable_if_t<condition, int>;

[[noreturn, gnu::cold]] inline void fail(okl_status status) { throw exception(okl_error_message(), status); }
inline void check(okl_status status) {
  if (status != OKL_OK) fail(status);
}

struct release {
  void operator()(char *text) const { std::free(text); }
  void operator()(okl_json *object) const { okl_json_free(object); }
  void operator()(okl_device *object) const { okl_device_free(object); }
  void operator()(okl_stream *object) const { okl_stream_free(object); }
  void operator()(okl_event *object) const { okl_event_free(object); }
  void operator()(okl_memory *object) const { okl_memory_free(object); }
  void operator()(okl_pool *object) const { okl_pool_free(object); }
  void operator()(okl_kernel *object) const { okl_kernel_free(object); }
};
template <class Object> using owned = std::unique_ptr<Object, release>;

// Calls a function of okl.h whose last parameter is its result, and takes that over.
template <class Object, class Function, class... Values>
owned<Object> make(Function function, Values... values) {
  Object *result = nullptr;
  check(function(values..., &result));
  return owned<Object>(result);
}

// A string that lasts for the rest of the program, for the few names that are returned by reference.
inline const std::string &intern(const std::string &name) {
  static std::mutex mutex;
  static auto *const names = new std::set<std::string>;
  std::lock_guard<std::mutex> lock(mutex);
  return *names->insert(name).first;
}

// What `unwrap` returns: not the vendor's handle, but its address.
inline void *address_of(void *vendors) {
  void *address = nullptr;
  check(okl_occa_address_of(vendors, &address));
  return address;
}

inline void *address_of(const okl_device *owner, void *vendors) {
  void *address = nullptr;
  check(okl_occa_unwrap(owner, vendors, &address));
  return address;
}

// What the copies of a handle share.
template <class Object> struct shared {
  owned<Object> object;
  std::shared_ptr<void> self; // From dontUseRefs to free.
};

// `State` derives from `shared`, and has the `noun` that messages call it.
template <class State> class handle {
public:
  handle() = default;
  handle(std::nullptr_t) {}
  // There is no move, since programs go on using a handle that they have moved from.
  handle(const handle &other) : state_(other.state_) {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): hold takes its copy first
  handle &operator=(const handle &other) {
    hold(other.state_);
    return *this;
  }
  ~handle() { forget_if_borrowed(); }

  // The object of okl.h, which stays the handle's; null if that is not initialised.
  auto *okl() const { return state_ ? state_->object.get() : nullptr; }
  bool isInitialized() const { return okl(); }
  bool operator==(const handle &other) const { return okl() == other.okl(); }
  bool operator!=(const handle &other) const { return okl() != other.okl(); }

  // Keeps the object until `free`, whatever becomes of the handles.
  void dontUseRefs() {
    if (isInitialized()) state_->self = state_;
  }
  // Leaves every copy of the handle uninitialised.
  void free() {
    if (state_) *state_ = State();
    hold(nullptr);
  }

protected:
  State &state() const {
    if (!isInitialized()) fail_uninitialised();
    return *state_;
  }
  auto *object() const { return state().object.get(); }

  template <class Object> State &adopt(owned<Object> made) {
    hold(std::make_shared<State>());
    state_->object = std::move(made);
    return *state_;
  }

  void swap_with(handle &other) noexcept {
    std::shared_ptr<State> mine = state_;
    hold(other.state_);
    other.hold(std::move(mine));
  }

  std::shared_ptr<State> state_; // Only `hold` changes it.

private:
  // nekRS copies structs of handles with memcpy. Such a copy took no reference, so it must give none back.
  const handle *home_ = this;
  void forget_if_borrowed() noexcept {
    if (home_ != this) new (&state_) std::shared_ptr<State>();
    home_ = this;
  }
  void hold(std::shared_ptr<State> next) noexcept {
    forget_if_borrowed();
    state_.swap(next);
  }

  [[noreturn, gnu::cold]] static void fail_uninitialised() {
    throw exception(std::string("the ") + State::noun + " is not initialised, or has been freed");
  }
};

} // namespace detail
} // namespace OCCA_NAMESPACE

#endif
