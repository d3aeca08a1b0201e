// occa::device, and what its objects have in common. A member that makes an object is defined beside it.
#ifndef OCCA_CPP_DEVICE_HPP
#define OCCA_CPP_DEVICE_HPP

#include "env.hpp"

#include <strings.h>

namespace OCCA_NAMESPACE {

class kernel;
class memory;
class memoryPool;
class stream;
class streamTag;

namespace detail {

// An object's properties, which few programs ask for, converted when one first does.
class lazy_json {
public:
  const json &of(const okl_json *node) {
    static std::mutex mutex;
    std::lock_guard<std::mutex> lock(mutex);
    if (!value_) value_ = std::make_unique<json>(json::fromOkl(node));
    return *value_;
  }

private:
  std::unique_ptr<json> value_;
};

struct device_state : shared<okl_device> {
  static constexpr const char *noun = "device";
  const std::string *mode = nullptr, *arch = nullptr;
  lazy_json properties;
};

} // namespace detail

class device : public detail::handle<detail::device_state> {
public:
  device() = default;
  device(const json &props) { setup(props); }
  device(jsonInitializerList props) { setup(props); }
  template <class Text, detail::only_if<std::is_convertible_v<const Text &, std::string_view>> = 0>
  device(const Text &props) {
    setup(props);
  }
  // Becomes another owner of a device of okl.h.
  static device fromOkl(okl_device *opened) {
    device result;
    if (opened) result.open(detail::owned<okl_device>(okl_device_retain(opened)));
    return result;
  }

  // `props` may be JSON text. An unknown mode warns, and gives Serial.
  void setup(const json &props) {
    open(detail::make<okl_device>(okl_occa_open, detail::call_properties(props).get()));
  }

  const std::string &mode() const { return isInitialized() ? *state().mode : detail::intern("No Mode"); }
  const std::string &arch() const { return isInitialized() ? *state().arch : detail::intern("No Arch"); }
  udim_t memorySize() const { return describe().memory_bytes; }
  udim_t memoryAllocated() const { return describe().allocated_bytes; }
  udim_t maxMemoryAllocated() const { return describe().peak_bytes; }
  bool hasSeparateMemorySpace() const { return describe().separate_memory; }
  hash_t hash() const { return isInitialized() ? occa::hash(mode() + ' ' + arch()) : hash_t(); }
  void *unwrap() const { return detail::address_of(okl(), okl_device_unwrap(object()).device); }

  const json &properties() const { return state().properties.of(okl_device_properties(object())); }
  const json &kernelProperties() const { return properties()["kernel"]; }
  const json &memoryProperties() const { return properties()["memory"]; }
  const json &streamProperties() const { return properties()["stream"]; }
  json kernelProperties(const json &props) const { return layered("kernel", props); }
  json memoryProperties(const json &props) const { return layered("memory", props); }
  json streamProperties(const json &props) const { return layered("stream", props); }
  friend std::ostream &operator<<(std::ostream &out, const device &value) {
    return out << value.properties();
  }

  // These wait for the current stream, and for all.
  void finish() const {
    if (isInitialized()) detail::check(okl_stream_finish(okl_device_stream(okl())));
  }
  void finishAll() const {
    if (isInitialized()) detail::check(okl_device_finish(okl()));
  }

  stream createStream(const json &props = json()) const;
  stream wrapStream(void *vendors, const json &props = json()) const;
  stream getStream() const;
  void setStream(const stream &next) const;
  streamTag tagStream() const;
  void waitFor(const streamTag &tag) const;
  double timeBetween(const streamTag &start, const streamTag &end) const;

  kernel buildKernel(const std::string &path, const std::string &name, const json &props = json()) const;
  kernel buildKernelFromString(const std::string &source, const std::string &name,
                               const json &props = json()) const;
  kernel buildKernelFromBinary(const std::string &path, const std::string &name,
                               const json &props = json()) const;

  // With no type, entries are bytes. No entries give an uninitialised memory.
  memory malloc(dim_t entries, const dtype_t &type, const void *initial = nullptr,
                const json &props = json()) const;
  memory malloc(dim_t entries, const dtype_t &type, const memory &initial, const json &props = json()) const;
  memory malloc(dim_t entries, const dtype_t &type, const json &props) const;
  template <class T = void>
  memory malloc(dim_t entries, const void *initial = nullptr, const json &props = json()) const;
  template <class T = void>
  memory malloc(dim_t entries, const memory &initial, const json &props = json()) const;
  template <class T = void> memory malloc(dim_t entries, const json &props) const;

  memory wrapMemory(const void *address, dim_t entries, const dtype_t &type,
                    const json &props = json()) const;
  template <class T = void>
  memory wrapMemory(const T *address, dim_t entries, const json &props = json()) const;

  memoryPool createMemoryPool(const json &props = json()) const;

private:
  void open(detail::owned<okl_device> opened) {
    detail::device_state &made = adopt(std::move(opened));
    made.mode = &detail::intern(describe().mode);
    made.arch = &detail::intern(describe().arch);
  }
  okl_device_info describe() const {
    return isInitialized() ? okl_device_describe(okl()) : okl_device_info();
  }
  json layered(const char *kind, const json &props) const {
    auto own = detail::call_properties(props);
    return json::fromOkl(detail::make<okl_json>(okl_device_layer, object(), kind, own.get()).get());
  }
  kernel build(okl_input input, const std::string &name, const json &props) const;
};

namespace detail {

template <class Object> struct resource_state : shared<Object> {
  device owner;
  lazy_json properties;
};

// A handle to something that a device made. `State` derives from resource_state.
template <class State> class resource : public handle<State> {
public:
  device getDevice() const { return this->isInitialized() ? this->state().owner : device(); }
  const std::string &mode() const { return getDevice().mode(); }

protected:
  template <class Object> State &adopt(owned<Object> made, const device &owner) {
    State &result = handle<State>::adopt(std::move(made));
    result.owner = owner;
    return result;
  }
  // `node` is the object's properties.
  const json &converted(const okl_json *node) const {
    return this->isInitialized() ? this->state().properties.of(node) : json::unset();
  }
};

} // namespace detail

inline hash_t hash(const device &value) { return value.hash(); }

// How many devices have the `mode` of `props`, and in OpenCL and SYCL its `platform_id`. `props` may be JSON
// text.
inline int getDeviceCount(const json &props) {
  const json wanted = props.isString() ? json::parse(props.string()) : props;
  const std::string mode = wanted["mode"];
  int present = okl_device_count(mode.c_str()), count = 0;
  if (!present || !wanted.has("platform_id")) return present;
  const std::string known = okl_mode_named(mode.c_str());
  if (known != "OpenCL" && known != "dpcpp") return present;
  for (int i = 0; i < present; ++i) {
    okl_hardware hardware;
    detail::check(okl_hardware_at(mode.c_str(), i, &hardware));
    count += wanted["platform_id"] == hardware.platform_id;
  }
  return count;
}

inline bool modeIsEnabled(const std::string &mode) { return okl_device_count(mode.c_str()) > 0; }

} // namespace OCCA_NAMESPACE

#endif
