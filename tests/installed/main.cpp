// A program for OCCA 1.x, which scripts/test-release builds against an installed tree's share/occa-1.
#include <occa.hpp>

int main() try {
  return occa::malloc<double>(3).size() == 3 * sizeof(double) ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
