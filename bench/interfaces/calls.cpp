// Times the calls of occa.hpp for survey.py. It uses only OCCA's interface, so it builds against OCCA too.
//
//   calls-cpp ELEMENTS KERNEL_FILE
#include <occa.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

namespace {

template <class Work> double seconds(long repeats, const Work &work) {
  auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < repeats; ++i) work();
  occa::finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Work> void report(const char *name, const Work &work) {
  work();
  long repeats = 1;
  double least;
  while ((least = seconds(repeats, work)) < 0.005) repeats *= 2;
  for (int round = 0; round < 5; ++round) least = std::min(least, seconds(repeats, work));
  std::printf("%s\t%g\n", name, 1e6 * least / double(repeats));
}

void time_objects(const char *file) {
  report("Open a device", [] { occa::device(std::string("{mode: 'OpenMP'}")).free(); });
  report("Build a cached kernel", [&] { occa::buildKernel(file, "axpy").free(); });
  report("Make a stream", [] { occa::createStream().free(); });
  report("Record an event and wait", [] { occa::waitFor(occa::tagStream()); });
  report("Parse properties", [] { occa::json::parse("{defines: {N: 8, real: 'double'}, verbose: false}"); });
  occa::json properties;
  for (int i = 0; i < 100; ++i) properties["defines"]["p_" + std::to_string(i)] = i;
  report("Copy 100 properties", [&] {
    occa::json copy = properties;
    copy["defines/N"] = 8;
  });
  report("Find one of 100 properties", [&] { properties.get<int>("defines/p_77", 0); });
  report("Build with 100 defines", [&] { occa::buildKernel(file, "axpy", properties).free(); });
}

void time_memory(int n, const char *file) {
  std::vector<double> host(size_t(n), 1);
  occa::memory x = occa::malloc<double>(n, host.data()), y = x.clone();
  occa::memoryPool pool = occa::createMemoryPool();
  occa::kernel axpy = occa::buildKernel(file, "axpy");
  const double a = 1e-9;
  report("Allocate from the host", [&] { occa::malloc<double>(n, host.data()).free(); });
  report("Reserve from a pool", [&] { pool.reserve<double>(n).free(); });
  report("Slice", [&] { x.slice(1, n - 1); });
  report("Write", [&] { y.copyFrom(host.data()); });
  report("Read", [&] { y.copyTo(host.data()); });
  report("Copy", [&] { y.copyFrom(x); });
  report("Axpy: a kernel", [&] { axpy(n, a, x, y); });
  report("Axpy: inline", [&] {
    occa::scope scope({{"n", n}, {"a", a}, {"x", x}, {"y", y}});
    OCCA_JIT(scope, (for (int i = 0; i < n; ++i; @tile(256, @outer, @inner)) y[i] += a * x[i];));
  });
  occa::array<double> u(x), v(y);
  occa::scope all({{"a", a}, {"u", u}, {"v", v}});
  report("Axpy: a loop", [&] {
    occa::forLoop().tile({n, 256}).run(OCCA_FUNCTION(all, [=](const int i) -> void { v[i] += a * u[i]; }));
  });
  report("Fill", [&] { v.fill(1); });
  report("A dot product's value", [&] { u.dotProduct(v); });
}

} // namespace

int main(int argc, char **argv) try {
  if (argc != 3) throw std::invalid_argument("usage: calls-cpp ELEMENTS KERNEL_FILE");
  occa::setDevice(std::string("{mode: 'OpenMP', kernel: {compiler_flags: '-O3 -march=native'}}"));
  time_objects(argv[2]);
  time_memory(std::stoi(argv[1]), argv[2]);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
