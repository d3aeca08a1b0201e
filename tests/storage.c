/* Shared, exclusive and local variables that are large, or whose number of lanes is known only at launch. */
#include "tests/support/support.h"

Test(storage, shared_arrays_may_be_larger_than_a_stack) {
  leave_out(GPU_MODES);
  expect_run("@kernel void run(int n, double *y) {\n"
             "  for (int b = 0; b < n; ++b; @outer) {\n"
             "    @shared double big[4][600000], small[4];\n"
             "    for (int i = 0; i < 4; ++i; @inner) {\n"
             "      for (int k = 0; k < 600000; k += 999) big[i][k] = b + i + k;\n"
             "      small[i] = sizeof big / sizeof big[0];\n"
             "    }\n"
             "    for (int i = 0; i < 4; ++i; @inner)\n"
             "      if (i == 1) y[b] = (*&big)[3 - i][599400] + small[0];\n"
             "  }\n"
             "}\n",
             VALUE(3), OUT(double, 599406, 599407, 599408));
}

Test(storage, large_locals_get_their_initial_values_each_time) {
  leave_out(GPU_MODES);
  expect_run("typedef struct { int count; double values[20000]; } table;\n"
             "@kernel void run(double *y) {\n"
             "  for (int b = 0; b < 2; ++b; @outer)\n"
             "    for (int i = 0; i < 2; ++i; @inner) {\n"
             "      double local[2000000] = {1, [1999999] = i};\n"
             "      table t = {.values = {[5] = 10}};\n"
             "      local[7 + i] += 100;\n"
             "      y[2 * b + i] = local[0] + local[7] + local[1999999] + t.values[5] + t.count++;\n"
             "    }\n"
             "}\n",
             OUT(double, 111, 12, 111, 12));
}

Test(storage, large_exclusive_arrays_keep_each_lane_apart) {
  expect_run("@kernel void run(int *y) {\n"
             "  for (int b = 0; b < 2; ++b; @outer) {\n"
             "    @exclusive int r[300000];\n"
             "    for (int i = 0; i < 3; ++i; @inner) r[0] = b, r[299999] = 10 * i;\n"
             "    for (int i = 0; i < 3; ++i; @inner) y[3 * b + i] = r[0] + r[299999];\n"
             "  }\n"
             "}\n",
             OUT(int, 0, 10, 20, 1, 11, 21));
}

/* Each lane fills a scalar, a matrix, a struct and an array that a helper reads, and then adds them up. */
static const char exclusives[] =
    "int sum(const int *v) { return v[0] + v[1]; }\n"
    "#define LANES for (int z = 0; z < NZ; ++z; @inner) for (int j = 0; j < NY; ++j; @inner) \\\n"
    "              for (int i = 0; i < NX; ++i; @inner)\n"
    "@kernel void run(int nx, int ny, int nz, int *y) {\n"
    "  for (int b = 0; b < 2; ++b; @outer) {\n"
    "    @exclusive int id, m[2][3], pair[2], tail[3];\n"
    "    @exclusive struct { char c; double d; } s;\n"
    "    LANES {\n"
    "      id = ((b * NZ + z) * NY + j) * NX + i;\n"
    "      for (int k = 0; k < 6; ++k) m[k / 3][k % 3] = k * id;\n"
    "      pair[0] = tail[1] = id; pair[1] = tail[2] = 1; s.c = 2; s.d = id;\n"
    "    }\n"
    "    LANES y[id] = m[1][2] + m[0][1] + sum(pair) + sum(&tail[1]) + s.c + s.d;\n"
    "  }\n"
    "}\n";

static void expect_exclusives(const char *defines, int nx, int ny, int nz) {
  static int expected[2 * 1100 * 3 * 2];
  size_t count = (size_t)2 * nx * ny * nz;
  for (size_t id = 0; id < count; ++id) expected[id] = 9 * (int)id + 4;
  expect_run_with(exclusives, format_text("{defines: {%s}}", defines), VALUE(nx), VALUE(ny), VALUE(nz),
                  {.is_memory = true, .dtype = OKL_INT32, .count = count, .expected = expected});
}

Test(storage, exclusives_of_every_shape_work_in_a_constant_block) {
  expect_exclusives("NX: 5, NY: 3, NZ: 2", 5, 3, 2);
  expect_exclusives("NX: 1, NY: 3, NZ: 1", 1, 3, 1);
  expect_exclusives("NX: 1, NY: 1, NZ: 1", 1, 1, 1);
}

Test(storage, exclusives_of_every_shape_work_in_a_block_sized_at_launch) {
  expect_exclusives("NX: 'nx', NY: 'ny', NZ: 'nz'", 17, 3, 2);
  expect_exclusives("NX: 5, NY: 'ny', NZ: 1", 5, 3, 1);
  expect_exclusives("NX: 1, NY: 2, NZ: 'nz'", 1, 2, 3);
}

Test(storage, a_cpu_block_may_have_thousands_of_lanes) {
  leave_out(GPU_MODES);
  expect_exclusives("NX: 'nx', NY: 'ny', NZ: 'nz'", 1100, 3, 2);
}
