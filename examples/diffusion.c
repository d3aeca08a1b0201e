/* Lets heat leave a plate whose edges are cold. The Laplacian is built from a first derivative, as lazy
 * arrays, and each step is still one kernel. Usage: diffusion [DEVICE] */
#include "example.h"

#include <math.h>
#include <okl/array.h>

enum { SIDE = 513, STEPS = 200 };

/* Along the first axis, or the second. */
static okl_array *derivative(const okl_array *f, int axis, double h) {
  okl_array *slope;
  check(okl_formula(&slope, axis ? "(f[:, 1:] - f[:, :-1]) * (1 / h)" : "(f[1:] - f[:-1]) * (1 / h)", f, h));
  return slope;
}

/* At the inner points. It takes no memory, and reads `u` each time that it is used. */
static okl_array *laplacian(const okl_array *u, double h) {
  okl_array *ux = derivative(u, 0, h), *uxx = derivative(ux, 0, h);
  okl_array *uy = derivative(u, 1, h), *uyy = derivative(uy, 1, h), *sum;
  check(okl_formula(&sum, "uxx[:, 1:-1] + uyy[1:-1]", uxx, uyy));
  okl_array *parts[] = {ux, uxx, uy, uyy};
  for (int i = 0; i < 4; ++i) okl_array_free(parts[i]);
  return sum;
}

static void step(okl_array *next, const okl_array *u, const okl_array *curvature, double dt) {
  check(okl_compute("next[1:-1, 1:-1] = u[1:-1, 1:-1] + dt * curvature", next, u, dt, curvature));
}

int main(int argc, char **argv) {
  okl_device *device = open_device(argc, argv);
  int n = SIDE;
  double h = 1.0 / (n - 1), dt = h * h / 5, start = 0, error;
  okl_array *mode, *u[2], *curvature[2];
  check(okl_formula(&mode, "sin(pi * h * arange(n))[:, None] * sin(pi * h * arange(n))", h, n));
  for (int k = 0; k < 2; ++k) {
    check(okl_array_clone(mode, device, OKL_C_ORDER, &u[k]));
    curvature[k] = laplacian(u[k], h);
  }

  for (int i = 0; i < STEPS; ++i) {
    if (i == 2) start = seconds(device); /* The first step waited for the compiler. */
    step(u[1 - i % 2], u[i % 2], curvature[i % 2], dt);
  }
  double each = (seconds(device) - start) / (STEPS - 2);

  /* The grid's own eigenmode keeps its shape, and shrinks by a known factor at each step. */
  double decay = pow(1 - 8 * dt * pow(sin(PI * h / 2) / h, 2), STEPS);
  check(okl_compute("error = max(abs(u - decay * mode))", &error, u[STEPS % 2], decay, mode));
  printf("result:  the peak fell to %.6f, and the largest error is %.1e\n", decay, error);
  printf("speed:   %.3f ms a step\n", 1e3 * each);

  for (int k = 0; k < 2; ++k) {
    okl_array_free(curvature[k]);
    okl_array_free(u[k]);
  }
  okl_array_free(mode);
  okl_device_free(device);
  return verdict(error < 1e-12);
}
