// occa.hpp, used as applications use it.
#include <occa.hpp>

#include <occa.h>
#include <occa/experimental.hpp>
#include <occa/internal/utils/cli.hpp>
#include <occa/internal/utils/testing.hpp>
#include <occa/modes/cuda/utils.hpp>

#include <complex>
#include <criterion/criterion.h>
#include <thread>

extern "C" {
#include "tests/support/support.h"
}

// The linker sends this program's calls of operator new here.
void *real_new(size_t bytes) __asm__("__real__Znwm");
void *counted_new(size_t bytes) __asm__("__wrap__Znwm");
static thread_local int allocations;
void *counted_new(size_t bytes) {
  ++allocations;
  return real_new(bytes);
}

namespace {

// One function for all checks compiles several times faster than Criterion's macros at each.
void expect_at(int line, bool holds, const char *condition) {
  cr_expect(holds, "line %d: %s", line, condition);
}
#define expect(...) expect_at(__LINE__, __VA_ARGS__, #__VA_ARGS__)

void expect_message(int line, const char *message, const char *words) {
  cr_expect_not_null(strstr(message, words), "line %d: expected \"%s\" in:\n%s", line, words, message);
}
#define expect_throw(words, ...)                                                                             \
  try {                                                                                                      \
    __VA_ARGS__;                                                                                             \
    expect_message(__LINE__, "(nothing was thrown)", words);                                                 \
  } catch (const std::exception &error) {                                                                    \
    expect_message(__LINE__, error.what(), words);                                                           \
  }

using ints = std::vector<int>;

std::vector<occa::device> devices() {
  std::vector<occa::device> result;
  for_each_device(opened) result.push_back(occa::device::fromOkl(opened));
  return result;
}

occa::memory upload(const occa::device &device, const ints &values) {
  return device.malloc<int>(static_cast<occa::dim_t>(values.size()), values.data());
}

ints download(const occa::memory &memory) {
  ints result(memory.byte_size() / sizeof(int));
  memory.copyTo(result.data());
  return result;
}

const char add_source[] = "@kernel void add(int n, double value, int *x, const int *more) {\n"
                          "  for (int i = 0; i < n; ++i; @tile(4, @outer, @inner))\n"
                          "    x[i] += value + (more ? more[i] : 0);\n"
                          "}\n";

template <class T> struct typed_memory : occa::memory {
  typed_memory(const occa::memory &base) : occa::memory(base) { setDtype(occa::dtype::get<T>()); }
};

struct wrapper {
  occa::memory held;
  operator occa::memory &() { return held; }
  operator occa::kernelArg() { return held; }
};

struct holder {
  occa::memory held;
  operator const occa::memory &() const { return held; }
};

struct range {
  int first, step;
};

} // namespace

// ---- JSON ----

Test(occa_cpp, json_is_a_value_with_lasting_references) {
  occa::properties props;
  expect(!props.isInitialized() && props.toString().empty());
  occa::json &size = props["defines/N"];
  for (int i = 0; i < 100; ++i) props["defines"]["D" + std::to_string(i)] = i;
  size = 8;
  occa::json copy = props;
  size = 9;
  expect(static_cast<int>(copy["defines/N"]) == 8 && props["defines/N"] == 9 && copy != props);
  props = props["defines"];
  expect(props.size() == 101 && props.keys()[0] == "D0" && props.has("N") && !props.remove("N").has("N"));
  expect_throw("'deeper' would be a member of a value that is not an object", props["D1/deeper"]);

  props["name"] = "CPU";
  std::string &name = props["name"].string();
  name += "s";
  std::string assigned;
  assigned = props["name"];
  expect(assigned == "CPUs" && props["name"].isString());
  const occa::json &fixed = props;
  expect(!fixed["absent/too"].isInitialized() && !props.has("absent"));
}

Test(occa_cpp, json_is_made_from_braces) {
  occa::json nested({{"a/b", 1}, {"c", {{"d", "text"}, {"e", true}}}});
  expect(nested.dump(0) == R"({"a": {"b": 1}, "c": {"d": "text", "e": true}})");
  expect(occa::json("async", true) == occa::json({{"async", true}}) && nested["c/e"].isBool());
  occa::json list = occa::json::parse("[1]");
  list[2] = 3;
  expect(list[1].isNull() && list.toVector<int>() == ints({1, 0, 3}));
  expect_throw("there is no item -1", list[-1]);
}

Test(occa_cpp, adding_json_joins_appends_merges_and_assigns) {
  occa::json props;
  props["flags"] += "-O3";
  props["flags"] += std::string(" -g");
  props["includes"].asArray();
  props["includes"] += "a.h";
  props["defines"].asObject()["A"] = 1;
  props += occa::json({{"defines/B", 2LL}, {"count", 2}});
  props["count"] += 3;
  expect(props.dump(0) ==
         R"({"count": 5, "defines": {"A": 1, "B": 2L}, "flags": "-O3 -g", "includes": ["a.h"]})");
  expect((props + occa::json("count", 0.5))["count"] == 0.5 && props["count"] + 0.5 == 5.5);
  expect_throw("cannot add the JSON \"x\" to 5", props["count"] += "x");
}

Test(occa_cpp, json_survives_printing_and_loading) {
  occa::json props, loaded;
  props["third"] = 1.0 / 3;
  props["half"] = 0.5F;
  props["big"] = INT64_MAX;
  props.set("a/b", "quote\"");
  expect(props.get<std::string>("third") == "3.3333333333333331e-01");
  expect(props.get<std::string>("half") == "5.00000000e-01f");
  expect(props.get<std::string>("absent").empty() && props.get("absent", 7) == 7);
  expect(loaded.load(props.toString()) == props && loaded.hash() == props.hash());
  expect(loaded.object().count("a/b") == 1 && static_cast<int64_t>(loaded["big"]) == INT64_MAX);
  props.write(test_path("props.json"));
  expect(occa::json::read(test_path("props.json")) == props);
  expect(!loaded.load("// {only: 'a comment'}").isInitialized() && loaded.load(" {}").isObject());
  expect(loaded.load("mask: 0x10").dump(0) == R"({"mask": 0x10})");
  expect_throw("1:", loaded.load("{a: }"));
}

Test(occa_cpp, hashes_tell_properties_apart_whatever_their_order) {
  occa::hash_t first = occa::json::parse("a: 1, b: 2").hash();
  expect(first == occa::json::parse("b: 2, a: 1").hash() && first != occa::json::parse("a: 2, b: 1").hash());
  expect(first.getString().size() == 16 && occa::hash_t::fromString(first.getFullString()) == first);
  expect(first.isInitialized() && !(first ^ first).isInitialized() && occa::hash("a") != occa::hash("b"));
  expect_throw("'xyz' is not a hash", occa::hash_t::fromString("xyz"));
}

// ---- Devices, streams and the environment ----

Test(occa_cpp, devices_are_set_up_leniently) {
  occa::device device;
  expect(!device.isInitialized() && device.mode() == "No Mode");
  expect_throw("the device is not initialised", device.malloc(4));
  device.setup("mode: 'Serial', kernel: {defines: {N: 3}}");
  expect(device.mode() == "Serial" && device.arch() == "CPU" && device.kernelProperties()["defines/N"] == 3);
  expect(occa::device({{"mode", "serial"}}).mode() == "Serial");
  static std::string log;
  okl_set_log_handler([](const char *text) { log += text; });
  expect(occa::device(std::string("{mode: 'Vulkan', device_id: 0}")).mode() == "Serial");
  expect_contains(log.c_str(), "there is no mode \"Vulkan\"");
  expect(occa::getDeviceCount("{mode: 'Serial'}") == 1 && occa::getDeviceCount("{mode: 'Vulkan'}") == 0);
  expect(occa::getDeviceCount({{"mode", "OpenCL"}, {"platform_id", 99}}) == 0);

  occa::device copy = device;
  occa::memory survivor = upload(device, {1, 2});
  expect(survivor.getDevice() == copy && copy.memoryAllocated() == 8);
  device.free();
  expect(!copy.isInitialized() && download(survivor) == ints({1, 2}));
}

Test(occa_cpp, copies_of_a_device_share_the_current_stream) {
  for (const occa::device &device : devices()) {
    occa::stream first = device.getStream(), second = device.createStream({{"nonblocking", true}});
    occa::device(device).setStream(second);
    expect(device.getStream() == second && first != second && second.properties()["nonblocking"].boolean());
    occa::streamTag start = device.tagStream();
    occa::memory x = device.malloc<int>(2, occa::json("host", true));
    const int values[] = {4, 5};
    x.copyFrom(values, occa::json("async", true));
    occa::streamTag end = device.tagStream();
    first.waitFor(end);
    device.waitFor(end);
    expect(device.timeBetween(start, end) >= 0 && x.ptr<int>()[1] == 5);
    device.setStream(first);
    expect_throw("the stream tag is not initialised", device.waitFor(occa::streamTag()));
  }
}

Test(occa_cpp, unwrap_gives_the_address_of_the_vendors_handle) {
  leave_out("dpcpp"); // Its handles are addresses already; see sycl_program.cpp.
  auto at = [](void *address) { return *static_cast<void **>(address); };
  for (const occa::device &device : devices()) {
    void *stream = occa::unwrap(device.getStream());
    occa::streamTag tag = device.tagStream();
    occa::memory large = device.malloc<int>(1 << 16);
    expect(at(device.unwrap()) == okl_device_unwrap(device.okl()).device);
    expect(at(tag.unwrap()) == okl_event_unwrap(tag.okl()));
    expect(at(stream) == okl_stream_unwrap(device.getStream().okl()));
    expect(device.wrapStream(stream).unwrap() == stream);
    expect(at(large.unwrap()) == large.ptr());
    if (device.mode() != "OpenCL") expect(at((large + 3).unwrap()) == large.ptr<int>() + 3);
    else expect_throw("starts inside its cl_mem", (large + 3).unwrap());
  }
}

Test(occa_cpp, c_and_cpp_share_the_background_device_and_the_settings) {
  expect(occa::getDevice() == occa::host());
  occa::settings()["kernel/defines/FROM_CPP"] = 1;
  occaJsonObjectSet(occaSettings(), "kernel/defines/FROM_C", occaInt(2));
  occa::setDevice({{"mode", "Serial"}, {"name", "first"}});
  expect(occa::getDevice().kernelProperties()["defines"].keys() == occa::strVector({"FROM_C", "FROM_CPP"}));
  expect(occaJsonObjectHas(occaDeviceProperties(), "name") && occa::settings()["kernel/defines/FROM_C"] == 2);
  occaSetDeviceFromString("mode: 'Serial', name: 'second'");
  expect(occa::malloc<int>(1).getDevice().properties()["name"] == "second");
  occa::settings().remove("kernel/defines/FROM_CPP");
  occa::getDevice().setup("mode: 'Serial', name: 'third'");
  expect(occa::deviceProperties()["name"] == "third" &&
         !occa::deviceProperties().has("kernel/defines/FROM_CPP"));
  std::thread([] { expect(occa::getDevice() == occa::host()); }).join();
  occa::setDevice(occa::host());
}

Test(occa_cpp, the_cache_folder_changes_in_mid_run) {
  occa::device device("mode: 'Serial'");
  auto is_built_in = [&](const std::string &folder, int variant) {
    std::string source =
        std::string(add_source).replace(0, 0, "#define more more" + std::to_string(variant) + "\n");
    return device.buildKernelFromString(source, "add").binaryFilename().rfind(folder + "cache/", 0) == 0;
  };
  const auto first = occa::env::OCCA_CACHE_DIR;
  expect(first == test_path("cache/") && is_built_in(first, 1));
  occa::env::setOccaCacheDir(test_path("set"));
  expect(occa::env::OCCA_CACHE_DIR == test_path("set/") && is_built_in(test_path("set/"), 2));
  occa::env::OCCA_CACHE_DIR = test_path("assigned/");
  expect(is_built_in(test_path("assigned/"), 3));
  occa::env::OCCA_CACHE_DIR = first;
  expect(is_built_in(first, 4));
}

Test(occa_cpp, kernels_are_found_in_libraries) {
  write_test_file("solver/add.okl", add_source);
  expect(!occa::io::exists("occa://solver/add.okl"));
  occa::io::addLibraryPath("solver", test_path("solver"));
  occa::loadKernels("solver");
  expect(occa::io::exists("occa://solver/add.okl") && !occa::io::exists("occa://solver/absent.okl"));
  static occa::kernel until_exit = occa::buildKernel("occa://solver/add.okl", "add");
  expect(until_exit.name() == "add" && until_exit.sourceFilename() == test_path("solver/add.okl"));
}

// ---- Memory ----

Test(occa_cpp, complex_numbers_are_arguments_and_entries) {
  occa::kernel twice =
      occa::buildKernelFromString("@kernel void run(double _Complex z, double _Complex *y) {"
                                  "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) *y += 2 * z; }",
                                  "run");
  occa::memory y = occa::malloc(1, occa::dtype::complex_double);
  std::complex<double> sum;
  twice(std::complex<double>(1, 2), y);
  expect(okl_launch(twice.okl(), std::complex<float>(3, 4), y.okl()) == OKL_OK);
  y.copyTo(&sum);
  expect(sum == std::complex<double>(8, 12) && okl_memory_dtype(y.okl()) == OKL_COMPLEX_DOUBLE);
}

Test(occa_cpp, vectors_have_arithmetic_and_are_arguments) {
  occa::float3 a(3, 0, 4), b = -2 * normalize(a) + occa::float3(0, 1) / 0.5;
  b *= 5;
  expect(length(a) == 5 && dot(a, b) == -50 && cross(occa::int3(0, 1), occa::int3(1)).z == 1);
  occa::kernel add =
      occa::buildKernelFromString("@kernel void run(float3 a, float4 b, float *y) {"
                                  "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) *y = a.z + b.y; }",
                                  "run");
  occa::memory y = occa::malloc<float>(1);
  float sum = 0;
  add(a, clamp(b, 0, 7), y);
  y.copyTo(&sum);
  expect(sum == 11);
  expect_throw("it takes a value of 12 bytes", add(occa::float2(), b, y));
}

Test(occa_cpp, dtypes_are_values_named_as_in_c) {
  namespace dtype = occa::dtype;
  expect(dtype::get<range>() == dtype::none && dtype::get<const double *>() == dtype::double_);
  expect(dtype::get<long long>().name() == "long" && dtype::get<unsigned>() == dtype::int_);
  expect(dtype::get<occa::float4>().bytes() == 16 && dtype::byte != dtype::char_);
  occa::dtype_t pair("pair"), mixed;
  pair.addField("x", dtype::int_).addField("y", dtype::int_).registerType();
  mixed.addField("x", dtype::int_).addField("y", dtype::double_, 2).addField("z", dtype::char_);
  expect(pair.okl() == okl_tuple(OKL_INT32, 2) && mixed.okl() == okl_tuple(OKL_BYTE, 32));
  expect(occa::malloc(3, pair).byte_size() == 24 && occa::malloc<range>(3).byte_size() == 24);
  expect(occa::malloc(3, occa::dtype_t::tuple(dtype::float_, 4)).byte_size() == 48);
  expect_throw("the dtype 'none', which has no size", occa::malloc(3, dtype::none));
  expect_throw("cannot have -3 entries", occa::malloc<int>(-3));
}

Test(occa_cpp, sizes_and_copies_count_entries) {
  for (const occa::device &device : devices()) {
    occa::memory x = upload(device, {0, 1, 2, 3}), y = device.malloc<int>(4, x);
    expect(x.size() == 4 && x.length() == 4 && x.byte_size() == 16 && device.malloc(16).size() == 16);
    int two[] = {8, 9};
    x.copyFrom(two, 2, 1, "async: true");
    y.copyFrom(x, 1, 0, 2);
    y.copyTo(x, 1, 0, 3);
    occa::memcpy(two, y, 2, 0);
    expect(download(x) == ints({3, 8, 9, 3}) && two[0] == 9 && two[1] == 1);
    x.cast(occa::dtype::byte).copyTo(y, 8, 2, 4);
    expect(download(y) == ints({9, 1, 8, 9}) && download(y.clone()) == download(y));
    x.slice(0, 1).copyTo(y);
    expect(download(y)[0] == 3);
    expect_throw("cannot write 2 elements at offset 3", x.copyFrom(two, 2, 3));
    expect_throw("cannot slice at offset -1", x + -1);
  }
}

Test(occa_cpp, an_empty_memory_does_nothing) {
  occa::memory empty = occa::malloc<int>(0), full = occa::malloc<int>(1);
  int value = 7;
  empty.copyFrom(&value, 1);
  empty.copyTo(&value);
  empty.copyTo(occa::null);
  full.copyFrom(empty, 0);
  expect(value == 7 && !empty.isInitialized() && !(empty + 3).isInitialized() && !empty.ptr());
  expect(empty.size() == 0 && empty.dtype() == occa::dtype::none && empty == occa::null);
  expect_throw("the memory is not initialised", full.copyFrom(empty));
  expect(full != nullptr && (full = nullptr) == nullptr);
}

Test(occa_cpp, copies_of_a_memory_are_one_and_views_are_not) {
  occa::device device("mode: 'Serial'");
  occa::memory whole = device.malloc(18), copy = whole, view = whole.cast(occa::dtype::short_);
  typed_memory<int> typed = whole;
  expect(copy.dtype() == occa::dtype::int_ && copy.size() == 4 && copy.byte_size() == 18 && view.size() == 9);
  copy.setDtype(occa::dtype::char_);
  expect(typed.size() == 18 && whole == copy && whole.slice(0) != whole && view != whole);

  occa::memory slice = view + 1, other;
  slice.ptr<short>()[0] = 5;
  expect(whole.ptr<short>()[1] == 5);
  other.swap(view);
  expect(!view.isInitialized() && other.size() == 9);
  whole.free();
  other.free();
  expect(!copy.isInitialized() && !typed.isInitialized() && slice.ptr<short>()[0] == 5);
  slice = occa::memory();
  expect(device.memoryAllocated() == 0 && device.maxMemoryAllocated() == 18);
}

Test(occa_cpp, a_handle_that_memcpy_made_only_borrows) {
  occa::device device("mode: 'Serial'");
  occa::memory original = upload(device, {1, 2}), other = upload(device, {3});
  {
    occa::memory copies[4];
    auto copy_bytes = [](void *to, const void *from) { std::memcpy(to, from, sizeof(occa::memory)); };
    for (occa::memory &copy : copies) copy_bytes(&copy, &original);
    expect(download(copies[0]) == ints{1, 2});
    copies[1] = upload(device, {4});
    copies[2] = occa::memory(copies[2]);
    copies[3].swap(other);
    expect(other == original && download(copies[3]) == ints{3});
  }
  other = nullptr;
  expect(download(original) == ints{1, 2} && device.memoryAllocated() == 8);
  original = nullptr;
  expect(device.memoryAllocated() == 0);
}

Test(occa_cpp, memory_can_be_the_callers_array) {
  int values[] = {1, 2};
  expect(occa::malloc<int>(2, values, {{"use_host_pointer", true}}).ptr() == values);
  expect(occa::wrapMemory(values, 2).size() == 2 &&
         occa::cpu::wrapMemory(occa::host(), values, 8).size() == 8);
}

Test(occa_cpp, pool_space_returns_with_the_last_handle) {
  for (const occa::device &device : devices()) {
    occa::memoryPool pool = device.createMemoryPool({{"resize_through_host", true}});
    pool.setAlignment(256);
    occa::memory first = pool.reserve<int>(2), slice = first + 1;
    first.copyFrom(ints({1, 2}).data());
    expect(pool.reserve(4096).size() == 4096);
    expect(pool.size() >= 4096 + 256 && pool.reserved() == 256);
    first = occa::memory();
    expect(pool.numReservations() == 1 && download(slice) == ints({2}));
    slice.free();
    pool.shrinkToFit();
    expect(pool.size() == 0 && !pool.reserve<int>(0).isInitialized());
  }
}

// ---- Kernels ----

Test(occa_cpp, kernels_take_whatever_stands_for_memory) {
  enum { two = 2 };
  for (const occa::device &device : devices()) {
    const occa::kernel add = device.buildKernelFromString(add_source, "add");
    occa::memory x = upload(device, {0, 0, 0});
    wrapper wrapped{x};
    add(3, 1, typed_memory<int>(x), occa::memory());
    add(two, 10.0F, x + 1, nullptr);
    add(size_t(1), 100.0, wrapped, occa::null);
    add(1, 0, holder{x}, upload(device, {1000}));
    expect(download(x) == ints({1101, 11, 11}));
    expect_throw("'x'", add(3, 1, x.cast(occa::dtype::float_), nullptr));
    expect_throw("4", add(3, 1, x));
    expect_throw("the kernel is not initialised", occa::kernel()(3));
  }
}

Test(occa_cpp, a_launch_allocates_nothing) {
  occa::kernel add = occa::buildKernelFromString(add_source, "add");
  wrapper x{upload(occa::host(), {0})};
  int before = allocations;
  add(1, 1.0, x.held, occa::null);
  add(1, 2.0, x, occa::null);
  x.held.copyFrom(x.held, occa::json());
  expect(before > 0 && allocations == before && download(x) == ints({3}));
}

Test(occa_cpp, stored_arguments_keep_their_values) {
  occa::kernel count = occa::buildKernelFromString(
      "struct range { int first, step; };\n"
      "@kernel void count(range r, int *x) {\n"
      "  for (int i = 0; i < 2; ++i; @tile(2, @outer, @inner)) x[i] = r.first + i * r.step;\n"
      "}\n",
      "count");
  occa::memory x = upload(occa::host(), {0, 0, 0});
  count(range{1, 2}, x);
  expect(download(x) == ints({1, 3, 0}));
  occa::kernelArg both = range{5, 1};
  both.add(x + 1);
  count(both);
  expect(both.size() == 2 && download(x) == ints({1, 5, 6}));
  count.pushArg(range{7, 1});
  count.pushArg(x);
  x.setDtype(occa::dtype::byte);
  occa::kernel(count).run();
  expect(download(x) == ints({7, 8, 6}));
  for (int i = 0; i < OCCA_MAX_ARGS; ++i) count.pushArg(i);
  expect_throw("a launch takes at most 256 arguments", count.run());
}

Test(occa_cpp, builds_take_the_properties_that_applications_pass) {
  occa::properties props;
  for (const char *placeholder : {"defines", "device", "kernel", "memory"}) props[placeholder].asObject();
  for (const char *placeholder : {"includes", "header", "flags", "include_paths"})
    props[placeholder].asArray();
  props["includes"] += write_test_file("step.h", "#define STEP 10\n");
  props["defines/JOIN(a)"] = "a##1";
  props["compiler_flags"] += "-O3 -g";
  props["serial/include_std"] = true;
  occa::kernel set = occa::buildKernelFromString("@kernel void set(int *x1) { for (int i = 0; i < 1; ++i; "
                                                 "@tile(1, @outer, @inner)) JOIN(x)[i] = STEP; }",
                                                 "set", props);
  occa::memory x = occa::malloc<int>(1);
  set(x);
  expect(download(x) == ints({10}) && set.properties()["defines/JOIN(a)"] == "a##1");
  occa::kernel copy = set;
  set.free();
  expect(!copy.isInitialized() && copy.name().empty());
  expect_throw(":1:22: error", occa::buildKernelFromString("@kernel void bad() { x y; }", "bad"));
  expect(!occa::buildKernelFromString("@kernel void bad(", "bad", "silent: true").isInitialized());
}

Test(occa_cpp, native_kernels_get_their_run_dims) {
  if (!is_tested("OpenCL")) cr_skip_test("there is no OpenCL");
  occa::device device("mode: 'OpenCL'");
  occa::kernel number = device.buildKernelFromString(
      "__kernel void number(__global int *x) { x[get_global_id(0)] = get_group_id(0) + 1; }", "number",
      {{"okl/enabled", false}});
  occa::memory x = upload(device, {0, 0, 0, 0, 0});
  number.setRunDims(2, 2);
  number(x);
  expect(download(x) == ints({1, 1, 2, 2, 0}));
}

Test(occa_cpp, one_pass_compiles_and_another_only_loads) {
  const char *path = write_test_file("add.okl", add_source);
  occa::json compile({{"build/compile_only", true}}), load({{"build/load_only", true}});
  expect_throw("is not in the cache", occa::buildKernel(path, "add", load));
  occa::kernel compiled = occa::buildKernel(path, "", compile), loaded = occa::buildKernel(path, "add", load);
  expect(!compiled.isInitialized() && loaded.isInitialized() && compiled.hash() == loaded.hash());
  expect(compiled.hash().getString().size() == 16);
  expect(occa::buildKernel(path, "", compile + occa::json("defines/N", 1)).hash() != compiled.hash());
  expect(occa::buildKernelFromBinary(loaded.binaryFilename(), "add").isInitialized());
}

Test(occa_cpp, inline_kernels_run_on_a_scope) {
  for (const occa::device &device : devices()) {
    occa::array<int> x(device, 3);
    const occa::memory y = upload(device, {1, 2, 3});
    x.fill(10);
    for (int scale : {1, 100}) {
      occa::scope scope({{"n", 0}, {"big", 3000000000U}, {"x", x}}, {{"defines/SCALE", scale}});
      scope.add("y", y);
      scope += occa::scope({{"n", 3}});
      // clang-format off
      OCCA_JIT(scope, (
        for (int i = 0; i < n; ++i; @tile(4, @outer, @inner)) x[i] += SCALE * y[i] * (big / 3000000000U);
      ));
      // clang-format on
    }
    expect(download(x) == ints({111, 212, 313}) && download(x.slice(2).clone()) == ints({313}));
  }
  std::string place = "occa_cpp.cpp:" + std::to_string(__LINE__ + 1);
  expect_throw(place.c_str(), OCCA_JIT({}, (unknown = 1;)));
}

Test(occa_cpp, lambdas_map_and_reduce_on_every_device) {
  for (const occa::device &device : devices()) {
    const occa::array<int> x = upload(device, {3, -1, 4, 1}), weights = upload(device, {1, 10, 100, 1000});
    const int offset = 2;
    occa::scope scope({{"weights", weights}, {"offset", offset}}, {{"defines/SCALE", 1}});
    constexpr int SCALE = 0;
    occa::array<int> y = x.map(OCCA_FUNCTION(scope, [=](const int &value, int i, const int *all) {
      const int mirrored = all[3 - i], scaled = SCALE * value;
      return weights[i] * scaled + mirrored + offset;
    }));
    expect(download(y) == ints({6, -4, 401, 1005}) && y[0] + y[3] == 1011);
    auto add_square =
        OCCA_FUNCTION([](const double &sum, const int &value) -> double { return sum + value * value; });
    expect(x.reduce<double>(occa::reductionType::sum, 100, add_square) == 127 && add_square(1, 2) == 5);
  }
}

Test(occa_cpp, arrays_have_algorithms) {
  occa::array<int> x = occa::range(7, -3, -3).toArray(), none;
  expect(download(x) == ints({7, 4, 1, -2}) && x.min() == -2 && x.max() == 7 && x.dotProduct(x) == 70);
  expect(download(x.reverse().concat(x.shiftLeft(1, 9))) == ints({-2, 1, 4, 7, 4, 1, -2, 9}));
  expect(download(x.shiftRight(3).clamp(1, 5)) == ints({1, 1, 1, 5}));
  expect(x.concat(x).indexOf(1) == 2 && x.concat(x).lastIndexOf(1) == 6 && !x.includes(0) &&
         x.indexOf(0) == -1);
  auto is_small = OCCA_FUNCTION([](const int value) -> bool { return value < 2; });
  expect(x.findIndex(is_small) == 2 && x.some(is_small) && !x.every(is_small));
  expect(none.findIndex(is_small) == -1 && none.every(is_small) && !none.reverse().length());
  x.resize(5);
  expect(download(x) == ints({7, 4, 1, -2, 0}));
  expect_throw("dotProduct of 5 entries with 0", x.dotProduct(none));
}

Test(occa_cpp, for_loops_take_ranges_and_index_arrays) {
  occa::array<int> y(6);
  occa::scope scope({{"y", y}});
  const occa::array<int> rows = upload(occa::host(), {1, 0});
  occa::forLoop().tile({rows, 2}, {occa::range(2, -1), 2}).run(OCCA_FUNCTION(scope, [=](const occa::int2 at) {
    y[3 * at.x + at.y] = 10 * at.x + at.y;
  }));
  expect(download(y) == ints({0, 1, 2, 10, 11, 12}));
  occa::forLoop().outer(2).inner(occa::range(0, 3, 2)).run(scope, OCCA_FUNCTION([=](int row, int i) {
                                                             y[3 * row + i] += 100;
                                                           }));
  occa::forLoop().outer(1).run(OCCA_FUNCTION(scope, [=](int) {
    OKL("@inner");
    for (int t = 0; t < 2; ++t) y[t] = -y[t];
  }));
  expect(download(y) == ints({-100, -1, 102, 110, 11, 112}));
  int uncaptured = 0;
  std::string place = "occa_cpp.cpp:" + std::to_string(__LINE__ + 1);
  auto faulty = OCCA_FUNCTION(scope, [=](int i) { y[i] = uncaptured; });
  expect_throw(place.c_str(), occa::forLoop().tile({6, 2}).run(faulty));
  expect_throw(place.c_str(), occa::range(6).forEach(faulty));
}

Test(occa_cpp, the_functions_property_makes_helpers) {
  const int factor = 0;
  occa::json props(
      {{"functions/scaled", OCCA_FUNCTION({{"factor", factor}}, [=](int v) { return factor * v; })}});
  occa::memory x = upload(occa::host(), {1, 2});
  occa::buildKernelFromString("@kernel void run(int *x) { for (int i = 0; i < 2; ++i; @tile(2, @outer, "
                              "@inner)) x[i] = scaled(x[i], 3); }",
                              "run", props)(x);
  expect(download(x) == ints({3, 6}));
}

Test(occa_cpp, examples_read_their_options) {
  occa::cli::parser parser;
  parser.withDescription("An example")
      .addOption(occa::cli::option('d', "device").withArg().withDefaultValue("{mode: 'Serial'}"))
      .addOption(occa::cli::option('v', "verbose"));
  const char *words[] = {"example", "-v"};
  occa::json given = parser.parseArgs(2, words);
  expect(given["options/device"] == "{mode: 'Serial'}" && given["options/verbose"].boolean());
  expect(occa::areBitwiseEqual(0.5, 0.5) && !occa::areBitwiseEqual(0.0, -0.0));
}
