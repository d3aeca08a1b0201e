// occa::memory and occa::memoryPool.
#ifndef OCCA_CPP_MEMORY_HPP
#define OCCA_CPP_MEMORY_HPP

#include "device.hpp"

// OCCA_BYTE_UNITS makes `size`, and the counts and offsets of copies, bytes in place of entries. The
// functions that it changes get other symbols, so each file of a program has the units that it was compiled
// with.
#if defined(OCCA_BYTE_UNITS) && OCCA_BYTE_UNITS
#define OCCA_IN_UNITS [[gnu::abi_tag("bytes")]]
#define OCCA_UNITS ::occa::detail::units::bytes
#else
#define OCCA_IN_UNITS
#define OCCA_UNITS ::occa::detail::units::entries
#endif

namespace OCCA_NAMESPACE {
namespace detail {

class loop;

enum class units : bool { entries, bytes };

struct memory_state : resource_state<okl_memory> {
  static constexpr const char *noun = "memory";
  dtype_t type;
  owned<okl_memory> whole; // As bytes, if the dtype leaves some over at the end.
};
struct pool_state : resource_state<okl_pool> {
  static constexpr const char *noun = "memory pool";
};

inline size_t entry_count(dim_t entries) {
  if (entries < 0) throw exception("a memory cannot have " + std::to_string(entries) + " entries");
  return static_cast<size_t>(entries);
}

} // namespace detail

// A count of -1 is the rest of the memory. An uninitialised memory acts as an empty one.
class memory : public detail::resource<detail::memory_state> {
public:
  memory() = default;
  memory(std::nullptr_t) {}

  memory &swap(memory &other) noexcept {
    swap_with(other);
    return *this;
  }
  const json &properties() const { return converted(okl_memory_properties(okl())); }
  friend std::ostream &operator<<(std::ostream &out, const memory &value) {
    return out << value.properties();
  }

  template <class T = void> T *ptr() { return static_cast<T *>(okl_memory_address(okl())); }
  template <class T = void> const T *ptr() const { return static_cast<T *>(okl_memory_address(okl())); }
  void *unwrap() const {
    size_t offset = 0;
    void *storage = okl_memory_unwrap(object(), &offset);
    if (mode() != "OpenCL") return detail::address_of(okl_memory_address(okl()));
    if (offset)
      throw exception("cannot unwrap a memory that starts inside its cl_mem; use okl_memory_unwrap");
    return detail::address_of(storage);
  }
  // Frees the handle, and never the storage.
  void detach() {
    okl_memory_detach(okl());
    free();
  }

  udim_t length() const { return okl_memory_count(okl()); }
  udim_t byte_size() const { return okl_memory_bytes(whole()); }
  OCCA_IN_UNITS udim_t size() const { return size_in(OCCA_UNITS); }

  // ---- Types and views ----

  const dtype_t &dtype() const { return isInitialized() ? state().type : dtype::none; }
  // Changes every copy of the handle, and no other view.
  void setDtype(const dtype_t &type) {
    detail::memory_state &own = state();
    if (type.okl() != okl_memory_dtype(okl())) retype(own, type);
    own.type = type;
  }
  memory cast(const dtype_t &type) const {
    if (!isInitialized()) return {};
    memory result(bytes_view(), dtype::byte, state().owner);
    result.setDtype(type);
    return result;
  }

  // These always count entries.
  memory slice(dim_t offset, dim_t count = -1) const {
    if (!isInitialized()) return {};
    return {slice_of(okl(), offset, count), state().type, state().owner};
  }
  memory operator+(dim_t offset) const { return slice(offset); }
  memory &operator+=(dim_t offset) { return *this = slice(offset); }

  memory clone() const {
    if (!isInitialized()) return {};
    return state().owner.malloc(static_cast<dim_t>(byte_size()), *this, properties()).cast(dtype());
  }

  // ---- Copies. With the property `async` they only join the current stream. ----

  OCCA_IN_UNITS void copyFrom(const void *from, dim_t count = -1, dim_t offset = 0,
                              const json &props = json()) {
    write(OCCA_UNITS, from, count, offset, is_async(props));
  }
  OCCA_IN_UNITS void copyTo(void *to, dim_t count = -1, dim_t offset = 0, const json &props = json()) const {
    read(OCCA_UNITS, to, count, offset, is_async(props));
  }
  // The count is in this memory's entries, and each offset in its own memory's.
  OCCA_IN_UNITS void copyFrom(const memory &from, dim_t count = -1, dim_t to_offset = 0,
                              dim_t from_offset = 0, const json &props = json()) {
    copy(OCCA_UNITS, *this, from, count, to_offset, from_offset, is_async(props));
  }
  OCCA_IN_UNITS void copyTo(const memory &to, dim_t count = -1, dim_t to_offset = 0, dim_t from_offset = 0,
                            const json &props = json()) const {
    copy(OCCA_UNITS, to, *this, count, to_offset, from_offset, is_async(props));
  }
  OCCA_IN_UNITS void copyFrom(const void *from, const json &props) { copyFrom(from, -1, 0, props); }
  OCCA_IN_UNITS void copyTo(void *to, const json &props) const { copyTo(to, -1, 0, props); }
  OCCA_IN_UNITS void copyFrom(const memory &from, const json &props) { copyFrom(from, -1, 0, 0, props); }
  OCCA_IN_UNITS void copyTo(const memory &to, const json &props) const { copyTo(to, -1, 0, 0, props); }

private:
  friend class device;
  friend class kernelArg;
  friend class memoryPool;
  friend class detail::loop;
  using view = detail::owned<okl_memory>;

  memory(view made, const dtype_t &type, const device &owner) { adopt(std::move(made), owner).type = type; }

  static view slice_of(okl_memory *parent, dim_t offset, dim_t count) {
    return detail::make<okl_memory>(okl_memory_slice, parent, size_t(offset), size_t(count));
  }
  static view cast_of(okl_memory *parent, okl_dtype type) {
    return detail::make<okl_memory>(okl_memory_cast, parent, type);
  }
  okl_memory *whole() const { return state_ && state_->whole ? state_->whole.get() : okl(); }
  view bytes_view() const { return cast_of(whole(), OKL_BYTE); }

  void retype(detail::memory_state &own, const dtype_t &type) const {
    view bytes = bytes_view();
    auto size = static_cast<dim_t>(byte_size());
    dim_t spare = size % type.bytes();
    own.object = cast_of(slice_of(bytes.get(), 0, size - spare).get(), type.okl());
    own.whole = spare ? std::move(bytes) : nullptr;
  }

  udim_t size_in(detail::units unit) const { return unit == detail::units::bytes ? byte_size() : length(); }
  // The memory with `unit` for its elements. `keeper` holds it, if it has to be made.
  okl_memory *in(detail::units unit, view &keeper) const {
    if (unit == detail::units::entries || state().type.bytes() == 1) return object();
    keeper = bytes_view();
    return keeper.get();
  }

  // As in OCCA 2.0, a string in place of the properties is ignored: programs that pass one do not wait.
  static bool is_async(const json &props) { return props.isObject() && props["async"].boolean(); }

  void write(detail::units unit, const void *from, dim_t count, dim_t offset, bool async) const {
    if (!isInitialized()) return;
    view keeper;
    okl_memory *to = in(unit, keeper);
    detail::check(async ? okl_stream_write(nullptr, to, size_t(offset), size_t(count), from)
                        : okl_memory_write(to, size_t(offset), size_t(count), from));
  }

  void read(detail::units unit, void *to, dim_t count, dim_t offset, bool async) const {
    if (!isInitialized()) return;
    view keeper;
    okl_memory *from = in(unit, keeper);
    detail::check(async ? okl_stream_read(nullptr, from, size_t(offset), size_t(count), to)
                        : okl_memory_read(from, size_t(offset), size_t(count), to));
  }

  static void transfer(okl_memory *to, dim_t to_offset, okl_memory *from, dim_t from_offset, dim_t count,
                       bool async) {
    detail::check(
        async ? okl_stream_copy(nullptr, to, size_t(to_offset), from, size_t(from_offset), size_t(count))
              : okl_memory_copy(to, size_t(to_offset), from, size_t(from_offset), size_t(count)));
  }

  // This is `to` or `from`, and `count` is in its elements.
  void copy(detail::units unit, const memory &to, const memory &from, dim_t count, dim_t to_offset,
            dim_t from_offset, bool async) const {
    if (count == 0 || (!to.isInitialized() && !from.isInitialized())) return;
    view to_keeper, from_keeper;
    okl_memory *target = to.in(unit, to_keeper), *source = from.in(unit, from_keeper);
    if (this == &to) return transfer(target, to_offset, source, from_offset, count, async);
    // okl.h counts in the target's elements, so both become bytes.
    view range = cast_of(slice_of(source, from_offset, count).get(), OKL_BYTE);
    view room = cast_of(slice_of(target, to_offset, -1).get(), OKL_BYTE);
    transfer(room.get(), 0, range.get(), 0, static_cast<dim_t>(okl_memory_bytes(range.get())), async);
  }
};

// A null pointer for a kernel.
inline const memory null;

// Sizes are in bytes.
class memoryPool : public detail::resource<detail::pool_state> {
public:
  memoryPool() = default;
  memoryPool(std::nullptr_t) {}

  memoryPool &swap(memoryPool &other) noexcept {
    swap_with(other);
    return *this;
  }
  const json &properties() const { return converted(describe().properties); }
  udim_t size() const { return describe().bytes; }
  udim_t reserved() const { return describe().reserved_bytes; }
  udim_t numReservations() const { return describe().reservations; }
  udim_t alignment() const { return describe().alignment; }

  void resize(udim_t bytes) { detail::check(okl_pool_resize(object(), bytes)); }
  void shrinkToFit() { resize(0); }
  void setAlignment(udim_t bytes) { detail::check(okl_pool_set_alignment(object(), bytes)); }

  // The space returns to the pool when the memory and its slices are gone.
  memory reserve(dim_t entries, const dtype_t &type) {
    okl_pool *pool = object();
    if (entries == 0) return {};
    return {
        detail::make<okl_memory>(okl_pool_reserve, pool, nullptr, type.okl(), detail::entry_count(entries)),
        type, state().owner};
  }
  template <class T = void> memory reserve(dim_t entries) {
    return reserve(entries, detail::entry_dtype<T>());
  }

private:
  friend class device;
  memoryPool(detail::owned<okl_pool> made, const device &owner) { adopt(std::move(made), owner); }
  okl_pool_info describe() const { return okl_pool_describe(okl()); }
};

inline memoryPool device::createMemoryPool(const json &props) const {
  return {detail::make<okl_pool>(okl_pool_new, object(), detail::call_properties(props).get()), *this};
}

inline memory device::malloc(dim_t entries, const dtype_t &type, const void *initial,
                             const json &props) const {
  okl_device *owner = object();
  if (entries == 0) return {};
  return {detail::make<okl_memory>(okl_memory_new_typed, owner, type.okl(), detail::entry_count(entries),
                                   initial, detail::call_properties(props).get()),
          type, *this};
}

inline memory device::malloc(dim_t entries, const dtype_t &type, const memory &initial,
                             const json &props) const {
  memory result = malloc(entries, type, props);
  if (entries && initial.byte_size()) result.copy(detail::units::bytes, result, initial, -1, 0, 0, false);
  return result;
}

inline memory device::malloc(dim_t entries, const dtype_t &type, const json &props) const {
  return malloc(entries, type, nullptr, props);
}

template <class T> memory device::malloc(dim_t entries, const void *initial, const json &props) const {
  return malloc(entries, detail::entry_dtype<T>(), initial, props);
}

template <class T> memory device::malloc(dim_t entries, const memory &initial, const json &props) const {
  return malloc(entries, detail::entry_dtype<T>(), initial, props);
}

template <class T> memory device::malloc(dim_t entries, const json &props) const {
  return malloc(entries, detail::entry_dtype<T>(), props);
}

inline memory device::wrapMemory(const void *address, dim_t entries, const dtype_t &type,
                                 const json & /* props */) const {
  return {detail::make<okl_memory>(okl_memory_wrap, object(), type.okl(), detail::entry_count(entries),
                                   const_cast<void *>(address)),
          type, *this};
}

template <class T> memory device::wrapMemory(const T *address, dim_t entries, const json &props) const {
  return wrapMemory(address, entries, detail::entry_dtype<T>(), props);
}

// OCCA 1.1's spellings of device::wrapMemory.
namespace cpu {
inline memory wrapMemory(const device &owner, void *address, udim_t bytes, const json &props = json()) {
  return owner.wrapMemory(address, static_cast<dim_t>(bytes), props);
}
} // namespace cpu
namespace cuda {
using cpu::wrapMemory;
}

} // namespace OCCA_NAMESPACE

#endif
