// Times occa::array and occa::forLoop. It uses only OCCA's interface, so it builds against OCCA too.
//
//   occa-loop-speed [DEVICE]
#include <occa.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace {

template <class Work> double microseconds(int repeats, const Work &work) {
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) work();
  occa::finish();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
         repeats;
}

// The first call, and the median of later ones.
template <class Work> void report(const char *name, int n, const Work &work) {
  double first = microseconds(1, work), times[7];
  for (double &time : times) time = microseconds(1 + 200000 / n, work);
  std::sort(times, times + 7);
  std::printf("%-8s %9d %12.0f %12.2f\n", name, n, first, times[3]);
}

void time_all(int n) {
  const double a = 0.5;
  std::vector<double> ones(n, 1);
  occa::array<double> x(n), y(n);
  x.copyFrom(ones.data());
  y.copyFrom(ones.data());
  occa::scope factor({{"a", a}}), all({{"a", a}, {"x", x}, {"y", y}});
  report("map", n,
         [&] { x.map(OCCA_FUNCTION(factor, [=](const double &v) -> double { return a * v + 1; })); });
  report("mapTo", n, [&] {
    x.mapTo(y, OCCA_FUNCTION(factor, [=](const double &v) -> double { return v * (v + a) - 1; }));
  });
  report("reduce", n, [&] {
    x.reduce<double>(occa::reductionType::sum,
                     OCCA_FUNCTION([](const double &sum, const double &v) -> double { return sum + v * v; }));
  });
  report("max", n, [&] { x.max(); });
  report("forLoop", n, [&] {
    occa::forLoop().tile({n, 256}).run(OCCA_FUNCTION(all, [=](const int i) -> void { y[i] += a * x[i]; }));
  });
}

} // namespace

int main(int argc, char **argv) try {
  occa::setDevice(std::string(argc > 1 ? argv[1] : "{mode: 'OpenMP'}"));
  std::printf("%-8s %9s %12s %12s\n", "", "elements", "first, us", "later, us");
  for (int n : {1000, 100000, 10000000}) time_all(n);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
