// occa::stream and occa::streamTag.
#ifndef OCCA_CPP_STREAM_HPP
#define OCCA_CPP_STREAM_HPP

#include "device.hpp"

namespace OCCA_NAMESPACE {
namespace detail {

struct stream_state : resource_state<okl_stream> {
  static constexpr const char *noun = "stream";
};
struct tag_state : resource_state<okl_event> {
  static constexpr const char *noun = "stream tag";
};

} // namespace detail

class streamTag : public detail::resource<detail::tag_state> {
public:
  streamTag() = default;
  streamTag(std::nullptr_t) {}

  void wait() const {
    if (isInitialized()) detail::check(okl_event_wait(okl()));
  }
  void *unwrap() const { return detail::address_of(getDevice().okl(), okl_event_unwrap(object())); }

private:
  friend class device;
  friend class stream;
  streamTag(detail::owned<okl_event> made, const device &owner) { adopt(std::move(made), owner); }
};

class stream : public detail::resource<detail::stream_state> {
public:
  stream() = default;
  stream(std::nullptr_t) {}

  const json &properties() const { return converted(okl_stream_properties(okl())); }
  void *unwrap() const { return detail::address_of(getDevice().okl(), okl_stream_unwrap(object())); }
  friend std::ostream &operator<<(std::ostream &out, const stream &value) {
    return out << value.properties();
  }

  void finish() const {
    if (isInitialized()) detail::check(okl_stream_finish(okl()));
  }
  // Holds back the stream's later work, and not the host.
  void waitFor(const streamTag &tag) const { detail::check(okl_stream_follow(object(), tag.object())); }

private:
  friend class device;
  stream(detail::owned<okl_stream> made, const device &owner) { adopt(std::move(made), owner); }
};

inline stream device::createStream(const json &props) const {
  return {detail::make<okl_stream>(okl_stream_new, object(), detail::call_properties(props).get()), *this};
}

inline stream device::wrapStream(void *vendors, const json & /* props */) const {
  return {detail::make<okl_stream>(okl_occa_wrap_stream, object(), vendors), *this};
}

inline stream device::getStream() const {
  return {detail::owned<okl_stream>(okl_stream_retain(okl_device_stream(object()))), *this};
}

// An uninitialised stream stands for the one that the device was opened with.
inline void device::setStream(const stream &next) const {
  detail::check(okl_device_set_stream(object(), next.okl()));
}

inline streamTag device::tagStream() const {
  return {detail::make<okl_event>(okl_event_record, okl_device_stream(object())), *this};
}

inline void device::waitFor(const streamTag &tag) const { detail::check(okl_event_wait(tag.object())); }

inline double device::timeBetween(const streamTag &start, const streamTag &end) const {
  double seconds = 0;
  detail::check(okl_event_seconds(start.object(), end.object(), &seconds));
  return seconds;
}

} // namespace OCCA_NAMESPACE

#endif
