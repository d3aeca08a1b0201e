// An application with SYCL code of its own. tests/sycl.c builds it with icpx, and runs it.
#include <occa.hpp>
#include <sycl/sycl.hpp>

#include <cstdio>
#include <cstdlib>

namespace {

#define expect(condition) ((condition) ? void() : (std::printf("line %d failed\n", __LINE__), std::exit(1)))

constexpr int count = 1000;
const char *const source = "@kernel void add(const int n, const int value, int *x) {\n"
                           "  for (int i = 0; i < n; ++i; @tile(64, @outer, @inner)) x[i] += value;\n"
                           "}\n";

bool all_are(sycl::queue &queue, const int *x, int value) {
  std::vector<int> found(count);
  queue.copy(x, found.data(), count).wait();
  return found == std::vector<int>(count, value);
}

bool refuses(const occa::device &device, sycl::queue queue, const std::string &words) {
  try {
    device.wrapStream(&queue);
    return false;
  } catch (const occa::exception &error) {
    return std::string(error.what()).find(words) != std::string::npos;
  }
}

void use_the_librarys_objects(const occa::device &device) {
  auto &queue = *static_cast<sycl::queue *>(device.getStream().unwrap());
  expect(queue.get_device() == *static_cast<sycl::device *>(device.unwrap()));
  occa::memory memory = device.malloc<int>(count);
  int *x = *static_cast<int **>(memory.unwrap());
  queue.parallel_for(count, [=](sycl::id<1> i) { x[i] = 3; });
  device.buildKernelFromString(source, "add")(count, 4, memory);
  occa::streamTag tag = device.tagStream();
  static_cast<sycl::event *>(tag.unwrap())->wait();
  sycl::queue other(queue.get_device());
  expect(all_are(other, x, 7));

  auto kind = [&](const char *properties) {
    return sycl::get_pointer_type(device.malloc<int>(1, occa::json::parse(properties)).ptr(),
                                  queue.get_context());
  };
  expect(kind("{}") == sycl::usm::alloc::device);
  expect(kind("{host: true}") == sycl::usm::alloc::host);
  expect(kind("{unified: true}") == sycl::usm::alloc::shared);
}

void lend_a_queue_and_memory(const occa::device &device) {
  const auto &own = *static_cast<sycl::device *>(device.unwrap());
  sycl::queue queue(own, sycl::property::queue::in_order());
  int *x = sycl::malloc_device<int>(count, queue);
  queue.fill(x, 1, count);
  auto *passing = new sycl::queue(queue);
  device.setStream(device.wrapStream(passing));
  delete passing;
  device.buildKernelFromString(source, "add")(count, 10, device.wrapMemory(x, count));
  expect(all_are(queue, x, 11));
  sycl::free(x, queue);

  expect(refuses(device, sycl::queue(own), "in_order"));
  expect(refuses(device, {sycl::context(own), own, sycl::property::queue::in_order()},
                 "another device or context"));
}

void lend_a_context(sycl::device own) {
  sycl::context context(own);
  sycl::queue queue(context, own, sycl::property::queue::in_order());
  int *x = sycl::malloc_shared<int>(count, queue);
  std::fill_n(x, count, 5);
  okl_device *device;
  okl_stream *stream;
  okl_memory *memory;
  okl_kernel *add;
  expect(okl_device_wrap("SYCL", {&own, &context}, &device) == OKL_OK);
  expect(okl_stream_wrap(device, &queue, &stream) == OKL_OK);
  expect(okl_memory_wrap(device, OKL_INT32, count, x, &memory) == OKL_OK);
  expect(okl_kernel_from_string(device, source, "add", nullptr, &add) == OKL_OK);
  expect(okl_launch_on(stream, add, count, 1, memory) == OKL_OK);
  expect(all_are(queue, x, 6));
  okl_kernel_free(add);
  okl_memory_free(memory);
  okl_stream_free(stream);
  okl_device_free(device);
  sycl::free(x, queue);
}

} // namespace

int main() try {
  occa::device device("{mode: 'SYCL'}");
  expect(device.mode() == "dpcpp");
  use_the_librarys_objects(device);
  lend_a_queue_and_memory(device);
  lend_a_context(*static_cast<sycl::device *>(device.unwrap()));
  std::puts("passed");
} catch (const std::exception &error) {
  std::puts(error.what());
  return 1;
}
