/* Computes an interference pattern with complex numbers and vectors, and stores it in 16-bit floats.
 * Usage: interference [DEVICE] */
#include "example.h"

#include <complex.h>
#include <math.h>

enum { SIDE = 256, SOURCES = 5, REPEATS = 20 };
static const float wavenumber = 40;
static const float complex background = 0.5f * I;

/* As in the kernel. */
typedef struct source {
  float x, y, z;
  float complex amplitude;
} source;

static double exact_intensity(const source *sources, int row, int column) {
  double complex total = background;
  for (const source *s = sources; s < sources + SOURCES; ++s) {
    double r = hypot(hypot(2.0 * column / SIDE - 1 - s->x, 2.0 * row / SIDE - 1 - s->y), s->z);
    total += s->amplitude * cexp(I * wavenumber * r) / r;
  }
  return creal(total * conj(total));
}

int main(int argc, char **argv) {
  source sources[SOURCES];
  for (int k = 0; k < SOURCES; ++k) {
    float complex turn = cexpf(I * (float)(2 * PI * k / SOURCES));
    sources[k] = (source){crealf(turn) / 2, cimagf(turn) / 2, 1, turn};
  }

  okl_device *device = open_device(argc, argv);
  okl_memory *device_sources = device_array(device, okl_tuple(OKL_BYTE, sizeof(source)), SOURCES, sources);
  okl_memory *screen = device_array(device, OKL_HALF, (size_t)SIDE * SIDE, NULL);
  okl_kernel *kernel;
  check(okl_kernel_from_file(device, KERNEL_DIR "/interference.okl", "intensities", NULL, &kernel));

  /* The first launch with this number of sources compiles its variant. */
  check(okl_launch(kernel, SIDE, SOURCES, device_sources, wavenumber, background, screen));
  double start = seconds(device);
  for (int i = 0; i < REPEATS; ++i)
    check(okl_launch(kernel, SIDE, SOURCES, device_sources, wavenumber, background, screen));
  double each = (seconds(device) - start) / REPEATS;

  static uint16_t halves[SIDE][SIDE];
  check(okl_memory_read(screen, 0, OKL_ALL, halves));
  double worst = 0;
  for (int row = 0; row < SIDE; ++row)
    for (int column = 0; column < SIDE; ++column) {
      double exact = exact_intensity(sources, row, column);
      double error = fabs(okl_half_to_real(halves[row][column]) - exact) / (1 + exact);
      if (isnan(error) || error > worst) worst = error;
    }
  printf("result:  %d intensities are within %.1e of the host's\n", SIDE * SIDE, worst);
  printf("speed:   %.2f ms a screen, %.0f million waves a second\n", 1e3 * each,
         1e-6 * SIDE * SIDE * SOURCES / each);

  okl_kernel_free(kernel);
  okl_memory_free(device_sources);
  okl_memory_free(screen);
  okl_device_free(device);
  return verdict(worst < 1e-3); /* A half has 11 bits. */
}
