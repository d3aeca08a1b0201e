/* Sends a wave packet through a double slit with a stencil kernel, and draws it. The scheme conserves
 * energy, which is the check. Usage: wave [DEVICE [PICTURE.ppm]] */
#include "example.h"

#include <math.h>

enum { WIDTH = 1024, HEIGHT = 640, CELLS = WIDTH * HEIGHT, STEPS = 1200, WALL = 400, WAVELENGTH = 24 };
static const float courant = 0.5f; /* The cells that a wave travels in one step. */

static bool is_water(int x, int y) {
  if (x == 0 || x == WIDTH - 1 || y == 0 || y == HEIGHT - 1) return false;
  bool in_slit = abs(abs(y - HEIGHT / 2) - 50) < 12;
  return abs(x - WALL) > 3 || in_slit;
}

/* The packet's height, before it reaches the wall. */
static float packet(int x, int y, int step) {
  double along = x - 200 - (double)courant * step, across = y - HEIGHT / 2.0;
  return (float)(exp(-pow(along / 130, 4) - pow(across / 160, 2)) * sin(2 * PI * along / WAVELENGTH));
}

/* The energy that leapfrog steps conserve, in the columns from `first` on. */
static double energy(const float *before, const float *now, int first) {
  double sum = 0;
  for (int y = 0; y < HEIGHT - 1; ++y)
    for (int i = y * WIDTH + first; i < (y + 1) * WIDTH - 1; ++i) {
      double strain = (now[i + 1] - now[i]) * (before[i + 1] - before[i]) +
                      (now[i + WIDTH] - now[i]) * (before[i + WIDTH] - before[i]);
      sum += pow(now[i] - before[i], 2) + courant * courant * strain;
    }
  return sum / 2;
}

/* Crests are orange, troughs blue and walls white. */
static void draw(const char *path, const float *height, const float *water) {
  static const double crest[3] = {255, 150, 40}, trough[3] = {40, 140, 255};
  FILE *file = fopen(path, "wb");
  if (file) {
    fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
    for (int i = 0; i < CELLS; ++i) {
      const double *color = height[i] > 0 ? crest : trough, brightness = tanhf(4 * fabsf(height[i]));
      for (int c = 0; c < 3; ++c) fputc(water[i] > 0 ? (int)(color[c] * brightness) : 255, file);
    }
  }
  if (!file || ferror(file) || fclose(file)) {
    perror(path);
    exit(EXIT_FAILURE);
  }
  printf("picture: %s\n", path);
}

int main(int argc, char **argv) {
  static float water[CELLS], height[2][CELLS]; /* height[step % 2] is the height at that step. */
  for (int i = 0; i < CELLS; ++i) {
    water[i] = is_water(i % WIDTH, i / WIDTH);
    for (int step = 0; step < 2; ++step) height[step][i] = water[i] * packet(i % WIDTH, i / WIDTH, step);
  }
  double first_energy = energy(height[0], height[1], 0);

  okl_device *device = open_device(argc, argv);
  okl_memory *device_water = device_array(device, OKL_FLOAT, CELLS, water);
  okl_memory *field[2] = {device_array(device, OKL_FLOAT, CELLS, height[0]),
                          device_array(device, OKL_FLOAT, CELLS, height[1])};
  okl_kernel *advance;
  check(okl_kernel_from_file(device, KERNEL_DIR "/wave.okl", "wave_step", NULL, &advance));

  double start = 0;
  for (int step = 1; step <= STEPS; ++step) {
    check(okl_launch(advance, WIDTH, HEIGHT, courant * courant, device_water, field[step % 2],
                     field[(step + 1) % 2]));
    if (step == 1) start = seconds(device); /* The first launch may wait for the compiler. */
  }
  double each = (seconds(device) - start) / (STEPS - 1);

  for (int i = 0; i < 2; ++i) check(okl_memory_read(field[i], 0, OKL_ALL, height[i]));
  double drift = fabs(energy(height[0], height[1], 0) / first_energy - 1);
  double through = energy(height[0], height[1], WALL) / first_energy;
  printf("result:  in %d steps %.1f%% of the energy passed the slits, and the total drifted by %.1e\n", STEPS,
         100 * through, drift);
  printf("speed:   %.3f ms a step, %.2f billion cells/s\n", 1e3 * each, 1e-9 * CELLS / each);
  draw(argc > 2 ? argv[2] : "wave.ppm", height[1], water);

  okl_kernel_free(advance);
  okl_memory_free(device_water);
  okl_memory_free(field[0]);
  okl_memory_free(field[1]);
  okl_device_free(device);
  return verdict(drift < 1e-5 && through > 0.1);
}
