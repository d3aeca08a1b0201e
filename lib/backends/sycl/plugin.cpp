// The calls of SYCL that the back end makes. This is host code, so any C++ compiler builds it.
#include "lib/backends/sycl/plugin.h"

#include <sycl/backend/opencl.hpp>
#include <sycl/sycl.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>

namespace {

namespace oneapi = sycl::ext::oneapi::experimental;

template <class T> T &as(void *handle) { return *static_cast<T *>(handle); }

// Turns a function that throws into one of the table.
template <auto function, class... Arguments> okl_sycl_failure caught(Arguments... arguments) {
  thread_local char message[4096];
  try {
    function(arguments...);
    return nullptr;
  } catch (const std::exception &error) {
    std::snprintf(message, sizeof message, "%s", error.what());
    return message;
  } catch (...) {
    return "an exception of an unknown type";
  }
}

// ---- Devices. What is static here is never destroyed, since exit may take SYCL apart first. ----

struct listed_device {
  sycl::device device;
  sycl::context *context;
  int platform_id, device_id;
};

std::vector<listed_device> list_devices() {
  std::vector<listed_device> found;
  int platform_id = 0;
  for (const sycl::platform &platform : sycl::platform::get_platforms()) {
    std::vector<sycl::device> own = platform.get_devices();
    auto *context = own.empty() ? nullptr : new sycl::context(platform.khr_get_default_context());
    for (size_t i = 0; i < own.size(); ++i) found.push_back({own[i], context, platform_id, int(i)});
    ++platform_id;
  }
  return found;
}

std::vector<listed_device> &devices() {
  static auto *all = new std::vector<listed_device>(list_devices());
  return *all;
}

void count(int *device_count, int *platform_count) {
  *device_count = int(devices().size());
  *platform_count = devices().empty() ? 0 : devices().back().platform_id + 1;
}

okl_handles listed(int index) { return {&devices()[index].device, devices()[index].context}; }

void describe(okl_handles *handles, okl_sycl_facts *out) {
  namespace info = sycl::info::device;
  const sycl::device &device = as<sycl::device>(handles->device);
  okl_hardware &hardware = out->hardware;
  hardware.platform_id = hardware.device_id = -1; // A sub-device has no numbers.
  for (listed_device &known : devices()) {
    if (known.device.get_platform() != device.get_platform()) continue;
    if (!handles->context || as<sycl::context>(handles->context) == *known.context)
      handles->context = known.context;
    if (known.device != device) continue;
    handles->device = &known.device;
    hardware.platform_id = known.platform_id;
    hardware.device_id = known.device_id;
  }
  std::snprintf(hardware.name, sizeof hardware.name, "%s", device.get_info<info::name>().c_str());
  std::strcpy(hardware.arch, hardware.name);
  hardware.memory_bytes = device.get_info<info::global_mem_size>();
  hardware.is_gpu = device.is_gpu();
  std::snprintf(out->platform, sizeof out->platform, "%s",
                device.get_platform().get_info<sycl::info::platform::name>().c_str());
  std::snprintf(out->driver, sizeof out->driver, "%s", device.get_info<info::driver_version>().c_str());
  sycl::range<3> lanes = device.get_info<info::max_work_item_sizes<3>>();
  for (int axis = 0; axis < 3; ++axis) out->lanes[axis] = int64_t(lanes[2 - axis]);
  out->block_lanes = int64_t(device.get_info<info::max_work_group_size>());
  out->shared_bytes = device.get_info<info::local_mem_size>();
  for (size_t length : device.get_info<info::sub_group_sizes>())
    if (length - 1 < 64) out->simd_lengths |= uint64_t(1) << (length - 1);
  for (sycl::info::fp_config has : device.get_info<info::single_fp_config>())
    out->rounds_correctly |= has == sycl::info::fp_config::correctly_rounded_divide_sqrt;
  out->takes_spirv = sycl::device(device).ext_oneapi_can_build(oneapi::source_language::spirv);
  out->is_opencl = device.get_backend() == sycl::backend::opencl;
}

// ---- Queues and events ----

std::mutex queues_mutex;

std::list<sycl::queue> &queues() {
  static auto *all = new std::list<sycl::queue>;
  return *all;
}

// Freeing does not wait for the work that uses a thing, as it does in CUDA.
void finish_context(const sycl::context &context) {
  std::unique_lock lock(queues_mutex);
  std::list<sycl::queue> all = queues();
  lock.unlock();
  for (sycl::queue &queue : all)
    if (queue.get_context() == context) queue.wait();
}

constexpr auto try_finishing = caught<finish_context, const sycl::context &>;

void rethrow_first(const sycl::exception_list &errors) {
  if (errors.size()) std::rethrow_exception(*errors.begin());
}

// Profiling slows every launch, so it is left off where single events can be timed.
sycl::queue new_queue(const sycl::device &device, const sycl::context &context) {
  namespace property = sycl::property::queue;
  if (device.has(sycl::aspect::ext_oneapi_queue_profiling_tag))
    return {context, device, rethrow_first, property::in_order()};
  return {context, device, rethrow_first, {property::in_order(), property::enable_profiling()}};
}

void create_queue(okl_handles handles, void *wrapped, void **out) {
  const sycl::device &device = as<sycl::device>(handles.device);
  const sycl::context &context = as<sycl::context>(handles.context);
  sycl::queue queue = wrapped ? as<sycl::queue>(wrapped) : new_queue(device, context);
  if (!queue.is_in_order()) throw std::invalid_argument("it lacks sycl::property::queue::in_order");
  if (queue.get_device() != device || queue.get_context() != context)
    throw std::invalid_argument("it is of another device or context");
  std::lock_guard lock(queues_mutex);
  *out = &queues().emplace_back(queue);
}

void release_queue(void *handle) {
  std::lock_guard lock(queues_mutex);
  queues().remove_if([&](const sycl::queue &queue) { return &queue == handle; });
}

void finish(void *queue) { as<sycl::queue>(queue).wait_and_throw(); }

void record(void *handle, void **event) {
  sycl::queue &queue = as<sycl::queue>(handle);
  bool has_tags = queue.get_device().has(sycl::aspect::ext_oneapi_queue_profiling_tag);
  *event =
      new sycl::event(has_tags ? oneapi::submit_profiling_tag(queue) : queue.ext_oneapi_submit_barrier());
}

void release_event(void *event) { delete &as<sycl::event>(event); }
void wait_for(void *event) { as<sycl::event>(event).wait_and_throw(); }
void follow(void *queue, void *event) {
  as<sycl::queue>(queue).ext_oneapi_submit_barrier({as<sycl::event>(event)});
}

void time_of(void *event, uint64_t *nanoseconds) {
  *nanoseconds = as<sycl::event>(event).get_profiling_info<sycl::info::event_profiling::command_end>();
}

// ---- Memory ----

void allocate(okl_handles handles, okl_sycl_placement placement, size_t bytes, void **out) {
  constexpr size_t alignment = 128; // The most that OpenCL grants.
  constexpr sycl::usm::alloc kinds[] = {sycl::usm::alloc::device, sycl::usm::alloc::host,
                                        sycl::usm::alloc::shared};
  *out = sycl::aligned_alloc(alignment, bytes, as<sycl::device>(handles.device),
                             as<sycl::context>(handles.context), kinds[placement]);
  if (!*out) throw std::runtime_error("there is no room");
}

void release(okl_handles handles, void *address) {
  try_finishing(as<sycl::context>(handles.context));
  sycl::free(address, as<sycl::context>(handles.context));
}

void copy(void *queue, void *to, const void *from, size_t bytes) {
  oneapi::memcpy(as<sycl::queue>(queue), to, from, bytes);
}

template <class T> void fill_with(void *queue, void *to, size_t count, const void *element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  oneapi::fill(as<sycl::queue>(queue), static_cast<T *>(to), value, count);
}

void fill(void *queue, void *to, size_t count, const void *element, size_t bytes) {
  if (bytes == 1) fill_with<uint8_t>(queue, to, count, element);
  else if (bytes == 2) fill_with<uint16_t>(queue, to, count, element);
  else if (bytes == 4) fill_with<uint32_t>(queue, to, count, element);
  else fill_with<uint64_t>(queue, to, count, element);
}

// ---- Kernels. SYCL has no call that gives or takes a driver's binary, so those go through OpenCL. ----

template <class T> using cl_owner = std::unique_ptr<std::remove_pointer_t<T>, cl_int (*)(T)>;

void check(cl_int error) {
  if (error) throw std::runtime_error("OpenCL's error " + std::to_string(error));
}

auto build_spirv(okl_handles handles, okl_sycl_code code) {
  const auto *bytes = reinterpret_cast<const std::byte *>(code.bytes);
  auto source = oneapi::create_kernel_bundle_from_source(as<sycl::context>(handles.context),
                                                         oneapi::source_language::spirv,
                                                         std::vector<std::byte>(bytes, bytes + code.length));
  return oneapi::build(source, {as<sycl::device>(handles.device)},
                       oneapi::properties{oneapi::build_options(code.options)});
}

// The program has a binary for each device of its context, and at least ours is not empty.
void compile(okl_handles handles, okl_sycl_code code, char **bytes, size_t *length) {
  auto bundle = build_spirv(handles, code);
  if (bundle.get_backend() != sycl::backend::opencl) return;
  cl_owner<cl_program> program(sycl::get_native<sycl::backend::opencl>(bundle).at(0), clReleaseProgram);
  cl_owner<cl_device_id> device(sycl::get_native<sycl::backend::opencl>(as<sycl::device>(handles.device)),
                                clReleaseDevice);
  auto ask = [&](cl_program_info name, auto &list) {
    check(clGetProgramInfo(program.get(), name, list.size() * sizeof(void *), list.data(), nullptr));
  };
  std::vector<cl_device_id> all(as<sycl::context>(handles.context).get_devices().size());
  std::vector<size_t> lengths(all.size());
  std::vector<char *> binaries(all.size());
  ask(CL_PROGRAM_DEVICES, all);
  ask(CL_PROGRAM_BINARY_SIZES, lengths);
  size_t ours = std::find(all.begin(), all.end(), device.get()) - all.begin();
  *length = lengths.at(ours);
  if (!(*bytes = binaries[ours] = static_cast<char *>(std::calloc(*length + 1, 1)))) throw std::bad_alloc();
  ask(CL_PROGRAM_BINARIES, binaries);
}

cl_owner<cl_program> load_binary(okl_handles handles, okl_sycl_code code) {
  cl_owner<cl_context> context(sycl::get_native<sycl::backend::opencl>(as<sycl::context>(handles.context)),
                               clReleaseContext);
  cl_device_id id = sycl::get_native<sycl::backend::opencl>(as<sycl::device>(handles.device));
  cl_owner<cl_device_id> device(id, clReleaseDevice);
  const auto *bytes = reinterpret_cast<const unsigned char *>(code.bytes);
  cl_int error;
  cl_owner<cl_program> program(
      clCreateProgramWithBinary(context.get(), 1, &id, &code.length, &bytes, nullptr, &error),
      clReleaseProgram);
  check(error);
  check(clBuildProgram(program.get(), 1, &id, code.options, nullptr, nullptr));
  return program;
}

void load(okl_handles handles, okl_sycl_code code, okl_sycl_kernel *kernels, int count) {
  auto take_each = [&](auto find) {
    for (okl_sycl_kernel *kernel = kernels; kernel < kernels + count; ++kernel) {
      auto *found = new sycl::kernel(find(std::string("__sycl_kernel_") + kernel->symbol));
      kernel->handle = found;
      kernel->most_lanes = int64_t(found->get_info<sycl::info::kernel_device_specific::work_group_size>(
          as<sycl::device>(handles.device)));
    }
  };
  if (code.is_spirv) {
    auto bundle = build_spirv(handles, code);
    return take_each([&](const std::string &name) { return bundle.ext_oneapi_get_kernel(name); });
  }
  cl_owner<cl_program> program = load_binary(handles, code);
  take_each([&](const std::string &name) {
    cl_int error;
    cl_owner<cl_kernel> kernel(clCreateKernel(program.get(), name.c_str(), &error), clReleaseKernel);
    check(error);
    return sycl::make_kernel<sycl::backend::opencl>(kernel.get(), as<sycl::context>(handles.context));
  });
}

void unload(okl_sycl_kernel *kernels, int count) {
  if (count && kernels->handle) try_finishing(as<sycl::kernel>(kernels->handle).get_context());
  for (int i = 0; i < count; ++i) delete static_cast<sycl::kernel *>(kernels[i].handle);
}

// x is the last dimension, along which neighbouring lanes lie.
sycl::nd_range<3> range_of(const okl_sycl_work *work) {
  sycl::range<3> blocks(work->blocks[2], work->blocks[1], work->blocks[0]),
      lanes(work->lanes[2], work->lanes[1], work->lanes[0]);
  return {blocks * lanes, lanes};
}

void start(void *queue, void *kernel, const okl_sycl_work *work) {
  oneapi::submit(as<sycl::queue>(queue), [&](sycl::handler &group) {
    for (int i = 0; i < work->count; ++i) {
      auto [address, bytes] = work->arguments[i];
      if (bytes) group.set_arg(i, oneapi::raw_kernel_arg(address, bytes));
      else group.set_arg(i, const_cast<void *>(address));
    }
    if (work->shared_bytes) {
      oneapi::work_group_memory<char[]> shared(work->shared_bytes, group);
      group.set_arg(work->count, shared);
    }
    group.parallel_for(range_of(work), as<sycl::kernel>(kernel));
  });
}

void with_range(const okl_sycl_work *work, void (*body)(void *, void *), void *context) {
  sycl::nd_range<3> range = range_of(work);
  body(&range, context);
}

void find_namesake(const char *bytes, size_t length) {
  for (const sycl::kernel_id &id : sycl::get_kernel_ids())
    if (memmem(bytes, length, id.get_name(), std::strlen(id.get_name()) + 1))
      throw std::runtime_error(id.get_name());
}

} // namespace

const okl_sycl_api okl_sycl_plugin = {
    .count = caught<count>,
    .listed = listed,
    .describe = caught<describe>,
    .create_queue = caught<create_queue>,
    .release_queue = release_queue,
    .finish = caught<finish>,
    .record = caught<record>,
    .release_event = release_event,
    .wait = caught<wait_for>,
    .follow = caught<follow>,
    .time_of = caught<time_of>,
    .allocate = caught<allocate>,
    .release = caught<release>,
    .copy = caught<copy>,
    .fill = caught<fill>,
    .compile = caught<compile>,
    .load = caught<load>,
    .unload = unload,
    .launch = caught<start>,
    .with_range = caught<with_range>,
    .find_namesake = caught<find_namesake>,
};
