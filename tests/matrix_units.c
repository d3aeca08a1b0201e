/* @mma, @elements and @accumulator. TEST_MATRIX_KERNELS=N tries N more kernels of random shapes. */
#include "okl/passes/matrix/units.h"
#include "tests/support/support.h"

#include <math.h>
#include <okl/layout.h>
#include <stdlib.h>

/* ---- Products of any shape, in any block ---- */

typedef struct shape {
  const char *factor; /* Or "tf32". */
  int m, n, k;
  const char *lanes; /* The counts of the block's two @inner loops, or NULL for none. */
} shape;

enum { SHAPES = 7, LARGEST = 70, ROOM = 2 * LARGEST * LARGEST, STRIDE = LARGEST + 3, CUT = 2 };

/* The left factor is transposed, in shared memory, and the right one has a leading dimension. */
static const char product_macro[] =
    "#define LANES(rows, columns) for (int r = 0; r < rows; ++r; @inner) "
    "for (int t = 0; t < columns; ++t; @inner) if (cut < 0) y[t] = r;\n"
    "#define PRODUCT left[k][i] * (F)x[k * %d + j]\n"
    "#define PRODUCTS(M, N, K, lanes, ...) for (int b = 0; b < 1; ++b; @outer) {"
    "  @shared F left[K][M];"
    "  @shared S square[M][N];"
    "  @accumulator S sum[M][N];"
    "  lanes"
    "  @elements(k < K, i < M) left[k][i] = x[7 + k * M + i];"
    "  for (int round = 0; round < 2; ++round) @mma(i < M, j < N, k < K __VA_ARGS__) sum[i][j] += PRODUCT;"
    "  const int rows = min(M, M - cut);"
    "  @mma(i < rows, j < min(N - cut, N), k < min(K, K - cut) __VA_ARGS__) sum[i][j] -= PRODUCT;"
    "  @mma(i < M, j < N, k < K __VA_ARGS__) square[i][j] = (F)x[k * %d + j] * left[k][i];"
    "  @elements(i < M, j < N) { y[i * N + j] = sum[i][j]; z[j * M + i] = square[i][j]; }"
    "  @mma(i < rows, j < N, k < K __VA_ARGS__) z[j * M + i] += PRODUCT;"
    "}\n";

static bool is_double(const shape *s) { return strcmp(s->factor, "double") == 0; }

static const char *products_kernel(const shape *shapes, size_t count) {
  const char *source = format_text(product_macro, STRIDE, STRIDE);
  source = format_text(
      "%s@kernel void run(int cut, const float *x, float *f, double *d, const int *width) {\n", source);
  for (const shape *s = shapes; s < shapes + count; ++s) {
    bool is_tf32 = strcmp(s->factor, "tf32") == 0;
    source = format_text(
        "%s{ typedef %s F; typedef %s S; S *y = %s + %d, *z = y + %d; PRODUCTS(%d, %d, %d, %s%s) }\n", source,
        is_tf32 ? "float" : s->factor, is_double(s) ? "double" : "float", is_double(s) ? "d" : "f",
        (int)(s - shapes) * ROOM, ROOM / 2, s->m, s->n, s->k,
        s->lanes ? format_text("LANES(%s)", s->lanes) : "", is_tf32 ? ", , tf32" : ",");
  }
  return format_text("%s}\n", source);
}

static void multiply_on_host(const shape *s, const float *x, double *y, double *z) {
  for (int i = 0; i < s->m; ++i)
    for (int j = 0; j < s->n; ++j)
      for (int k = 0; k < s->k; ++k) {
        double product = x[7 + k * s->m + i] * x[k * STRIDE + j];
        y[i * s->n + j] += i < s->m - CUT && j < s->n - CUT && k < s->k - CUT ? product : 2 * product;
        z[j * s->m + i] += i < s->m - CUT ? 2 * product : product;
      }
}

static unsigned draw(unsigned *seed, unsigned choices) {
  *seed = *seed * 1664525 + 1013904223;
  return (*seed >> 16) % choices;
}

/* The factors have so few digits that every type and order is exact. */
static void expect_products(const shape *shapes, size_t count) {
  static float x[LARGEST * STRIDE], f[SHAPES * ROOM];
  static double d[SHAPES * ROOM];
  unsigned seed = 1;
  for (size_t i = 0; i < COUNT_OF(x); ++i) x[i] = (float)draw(&seed, 64) / 4 - 8;
  memset(d, 0, sizeof d);
  for (size_t s = 0; s < count; ++s) {
    double *y = d + s * ROOM;
    multiply_on_host(&shapes[s], x, y, y + ROOM / 2);
    for (size_t i = 0; i < ROOM; ++i) {
      f[s * ROOM + i] = is_double(&shapes[s]) ? 0 : (float)y[i];
      if (!is_double(&shapes[s])) y[i] = 0;
    }
  }
  expect_run(products_kernel(shapes, count), VALUE(CUT), IN_ARRAY(x), OUT_ARRAY(f), OUT_ARRAY(d), IN(int, 5));
}

Test(matrix_units, multiply_tiles_of_any_shape_in_any_block) {
  if (!getenv("TEST_MODES")) leave_out("OpenMP OpenCL"); /* Each takes seconds to compile this. */
  expect_products((const shape[SHAPES]){{"_Float16", 32, 16, 32, NULL},
                                        {"__bf16", 19, 21, 17, "10, 15"},
                                        {"tf32", 17, 9, 11, "2, 32"},
                                        {"double", 13, 35, 6, "1, 200"},
                                        {"float", 23, 19, 4, "1, 3"},
                                        {"double", 7, 9, 5, "cut, 3 * cut"},
                                        {"float", 1, 70, 3, "2, *width"}},
                  SHAPES);
}

Test(matrix_units, multiply_random_shapes) {
  static const char *const factors[] = {"_Float16", "__bf16", "tf32", "float", "double"};
  static const char *const blocks[] = {NULL,     "1, 32", "1, 64",   "3, 33",
                                       "16, 16", "2, 5",  "cut, 40", "1, *width"};
  const char *wanted = getenv("TEST_MATRIX_KERNELS");
  if (!wanted) leave_out("OpenMP " GPU_MODES);
  unsigned seed = 9;
  for (long kernels = wanted ? strtol(wanted, NULL, 10) : 1; kernels > 0; --kernels) {
    shape shapes[SHAPES];
    for (shape *s = shapes; s < shapes + SHAPES; ++s) {
      s->factor = factors[draw(&seed, COUNT_OF(factors))];
      s->m = 1 + (int)draw(&seed, LARGEST);
      s->n = 1 + (int)draw(&seed, LARGEST);
      s->k = 1 + (int)draw(&seed, LARGEST / 2);
      s->lanes = blocks[draw(&seed, COUNT_OF(blocks))];
    }
    expect_products(shapes, wanted ? SHAPES : 1);
  }
}

/* The body starts on line 4. */
static const char *in_block(const char *body) {
  return format_text("@kernel void run(int n, const float *x, float *y) {\n"
                     "for (int b = 0; b < 1; ++b; @outer) {\n"
                     "@accumulator float sum[2][2]; @shared float s[2][2]; float own = 0;\n%s\n}}\n",
                     body);
}

/* ---- Rounding ---- */

Test(matrix_units, the_plain_form_fuses_each_product_in_turn) {
  leave_out("OpenMP CUDA HIP");
  enum { DEPTH = 50 };
  float x[4 * DEPTH], y[4] = {0};
  for (int i = 0; i < 4 * DEPTH; ++i) x[i] = sinf((float)i);
  for (int e = 0; e < 4; ++e)
    for (int k = 0; k < DEPTH; ++k) y[e] = fmaf(x[e / 2 * DEPTH + k], x[2 * DEPTH + 2 * k + e % 2], y[e]);
  expect_run(in_block("@mma(i < 2, j < 2, k < 50) y[2 * i + j] = x[50 * i + k] * x[100 + 2 * k + j];"),
             VALUE(0), IN_ARRAY(x), OUT_ARRAY(y));
}

Test(matrix_units, tf32_is_only_on_request_and_elements_out_of_range_stay) {
  expect_run(in_block("@mma(i < 1, j < 2, k < 1, tf32) y[2 * i + j] = x[j] * x[2 + i];\n"
                      "@mma(i < 1, j < 2, k < 1) y[2 + 2 * i + j] = x[j] * x[2 + i];\n"
                      "@elements(i < 2, j < 2) sum[i][j] = 5;\n"
                      "@mma(i < min(2, n), j < 2, k < 1) sum[i][j] = (__bf16)x[2 + i] * (__bf16)x[2 + j];\n"
                      "@elements(i < 2, j < 2) y[4 + 2 * i + j] = sum[i][j];"),
             VALUE(1), IN(float, 1 + 0x1p-11F, 1 + 0x1p-12F, 1, INFINITY),
             OUT(float, 1 + 0x1p-10F, 1, 1 + 0x1p-11F, 1 + 0x1p-12F, 1, INFINITY, 5, 5));
}

/* ---- With the rest of the language ---- */

Test(matrix_units, lanes_meet_the_products_in_shared_memory) {
  expect_run("template <class T> T twice(T v) { return 2 * v; }\n"
             "@kernel void run(@specialize int n, float *y) {\n"
             "  for (int b = 0; b < 2; ++b; @outer) {\n"
             "    @shared float a[2][2], c[2][2];\n"
             "    @exclusive int mma;\n"
             "    for (int t = 0; t < 4; ++t; @inner) a[t / 2][t % 2] = mma = b + t;\n"
             "    @mma(i < min(8, n), j < min(8, n), k < min(8, n)) c[i][j] = twice(a[i][k]) * a[k][j];\n"
             "    for (int t = 0; t < 4; ++t; @inner) {\n"
             "      y[4 * b + t] = c[t % 2][t / 2];\n"
             "      @reduce y[8] += mma;\n"
             "    }\n"
             "    @elements(i < 2, j < 2) @atomic y[9] += c[i][j];\n"
             "  }\n"
             "}\n",
             VALUE(2), OUT(float, 4, 12, 6, 22, 14, 30, 20, 44, 16, 152));
}

Test(matrix_units, a_variant_may_have_smaller_bounds_than_its_accumulator) {
  leave_out("OpenMP OpenCL");
  expect_run("@kernel void run(@specialize int n, float *y) {\n"
             "  for (int b = 0; b < 1; ++b; @outer) {\n"
             "    @accumulator float sum[2][2];\n"
             "    @mma(i < min(2, n), j < 2, k < 3) sum[i][j] += (i + 1.0f) * (j + k);\n"
             "    @mma(i < 2, j < 2, k < min(2, n - 1)) sum[i][j] += (i + 1.0f) * j;\n"
             "    @elements(i < 2, j < 2) y[2 * i + j] = sum[i][j];\n"
             "  }\n"
             "}\n",
             VALUE(1), OUT(float, 3, 6, 0, 0));
}

Test(matrix_units, factors_and_targets_may_lie_any_way) {
  leave_out("OpenMP OpenCL");
  expect_run(
      in_block("const float(*rows)[2] = (const float(*)[2])x;\n"
               "@mma(i < 2, j < 2, k < 2) y[i * n + j] = rows[1 - i][k] * x[(long)k * n + j + 1];\n"
               "@mma(i < 2, j < 2, k < 2) y[6 + 2 * i + j] = x[i * i * 2 + k] * x[k * j + j];\n"
               "@mma(i < 2, j < 2, k < 2) y[10 + i + 2 * j] = (x + i)[k] * x[(unsigned char)(255 + j) % 5];"),
      VALUE(3), IN(float, 1, 2, 3, 4, 5, 6), OUT(float, 26, 33, 0, 12, 15, 0, 3, 8, 7, 18, 3, 5, 3, 5));
}

Test(matrix_units, an_empty_range_computes_no_address) {
  leave_out("OpenMP OpenCL");
  expect_run(in_block("@mma(i < min(2, n), j < 2, k < 2) y[8 / n + 2 * i + j] += x[4 / n * i + k] * x[j];\n"
                      "@mma(i < 1, j < 2, k < min(2L, n + 1 - (1L << 32))) {\n"
                      "  y[2 * i + j] = x[(int)y[1L << 40] + k] * x[j];\n"
                      "}"),
             VALUE(0), IN(float, 1, 2), INOUT(LIST(float, 3, 4, 5), LIST(float, 0, 0, 5)));
}

Test(matrix_units, check_mode_finds_a_factor_out_of_bounds) {
  okl_device *device = serial_device();
  okl_kernel *kernel = build_kernel(
      device, in_block("@mma(i < 2, j < 2, k < 2) sum[i][j] += x[n * i + k] * x[j];"), "okl: {check: true}");
  okl_memory *x = guarded_memory(device, OKL_FLOAT, 4, NULL);
  assert_ok(okl_launch(kernel, 2, x, x));
  expect_error(okl_launch(kernel, 3, x, x), OKL_ERROR_LAUNCH, ":4:");
  okl_memory_free(x);
  okl_kernel_free(kernel);
}

Test(matrix_units, misuse_is_refused_at_its_line) {
#define MMA "@mma(i < 2, j < 2, k < 2) "
#define PRODUCT "s[i][k] * s[k][j];"
  static const char *const cases[][2] = {
      {"@mma(i < 2, j < 3, k < 2) sum[i][j] += s[i][k] * x[j];",
       "'sum' has 2 x 2 elements, but this @mma has 2 x 3"},
      {"@mma(i < 2, j < 2, k < 3) sum[i][j] += " PRODUCT, "'k' takes 3 values, but this dimension"},
      {"@mma(i < 2, j < 2, k < n) sum[i][j] += " PRODUCT, "must be a constant, or 'min(constant, ...)'"},
      {"@mma(i < 2, j < 2, k < 0) sum[i][j] += " PRODUCT, "must be from 1 to 1024, not 0"},
      {"@mma(i < 2, j < i, k < 2) sum[i][j] += " PRODUCT, "cannot depend on its indices"},
      {"@mma(i < 2, j < 2) sum[i][j] += 1;", "needs its indices"},
      {"@mma(i < 2, j < 2, k < 2, fast) sum[i][j] += " PRODUCT, "'tf32'"},
      {"@mma(i < 2, j < 2, k < 2, tf32) sum[i][j] += (__bf16)x[i] * (__bf16)x[j];", "is for float factors"},
      {MMA "{ sum[i][j] += " PRODUCT " own = 1; }", "the one statement of @mma"},
      {MMA "sum[i][j] *= " PRODUCT, "needs a statement such as"},
      {MMA "sum[i][j] += s[i][k] + s[k][j];", "needs a statement such as"},
      {MMA "sum[i][j] += 2.0 * " PRODUCT, "this product is 'double', but @mma sums it into 'float'"},
      {MMA "((int *)y)[i + j] += i * j;", "sums into float or double, not 'int'"},
      {MMA "y[i] += " PRODUCT, "must depend on 'i' and 'j', and not on 'k'"},
      {MMA "sum[i][j] += s[i][j] * x[k];", "one factor of @mma must not depend on 'i'"},
      {MMA "sum[i][j] += y[i]++ * x[j];", "must have no side effects"},
      {MMA "s[i][j] += sum[i][k] * x[j];", "can only be the target of @mma"},
      {MMA "sum[i][j] += sum[i][k] * x[j];", "can only be the target of @mma"},
      {MMA "s[i][j] += s[i][k] * x[j];", "reads elements of 's' that this @mma writes"},
      {MMA "sum[j][i] += " PRODUCT, "can only be the target of @mma"},
      {"for (int t = 0; t < 2; ++t; @inner) y[t] = sum[t][t];", "can only be the target of @mma"},
      {"for (int t = 0; t < 2; ++t; @inner) if (t) " MMA "sum[i][j] += " PRODUCT, "outside @inner"},
      {"@atomic " MMA "sum[i][j] += " PRODUCT, "must begin a statement"},
      {"@elements(i < 2, j < 2) own += sum[i][j];", "cannot change 'own'"},
      {"@elements(i < 2, j < 2) @reduce *y += sum[i][j];", "cannot hold @reduce"},
      {"@elements(i < 2, j < 2) return;", "cannot hold a 'return'"},
      {"while (n) @elements(i < 2, j < 2) break;", "'break'"},
      {"@exclusive int e; @elements(i < 2, j < 2) y[i] = e;", "cannot hold an @exclusive"},
      {"for (int t = 0; t < 2; ++t; @inner) own = t; @elements(i < 2, j < 2) y[i] = own;",
       "differs from lane to lane"},
      {"@accumulator double d[2][2]; @elements(i < 2, j < 2) d[i][j] = sum[i][j];", "both float and double"},
      {"@accumulator int d[2][2];", "array of float or double"},
      {"@accumulator float d[n][2];", "two constant sizes"},
      {"@accumulator float d[2][2] = {1};", "starts at zero"},
      {"@accumulator y[0] = 1;", "needs a local array"},
      {"@accumulator float d[2][2000]; @elements(i < 2, j < 2) y[i] = 0;", "at most 1024"}};
  for (size_t i = 0; i < COUNT_OF(cases); ++i) expect_refused(in_block(cases[i][0]), "4", cases[i][1]);
  expect_refused("void f(float *y) {\n@elements(i < 2, j < 2) y[i] = 0; }\n@kernel void run() {}", "2",
                 "helper 'f'");
}

/* ---- Fragment maps. The formulas are those of the PTX ISA's "Matrix Fragments" sections, and of AMD's
 * matrix instruction calculator for CDNA 2 and 3. ---- */

static void expect_element(const char *map, int lanes, int lane, int value, int index) {
  okl_layout layout;
  int64_t found;
  assert_ok(okl_layout_parse(map, &layout));
  assert_ok(okl_layout_indices(&layout, lane + lanes * value, 1, &found));
  cr_assert_eq(found, index, "%s gives %ld to value %d of lane %d, not %d", map, found, value, lane, index);
}

/* The coordinates are expressions of `lane` and `v`. */
#define EXPECT_MAP(unit, map, lanes, major, minor, first, second)                                            \
  for (int lane = 0; lane < (lanes); ++lane)                                                                 \
    for (int v = 0; v < (unit)->shape[major] * (unit)->shape[minor] / (lanes); ++v)                          \
  expect_element((unit)->map, lanes, lane, v, (first) + (unit)->shape[major] * (second))
#define EXPECT_LEFT(unit, lanes, row, depth)                                                                 \
  EXPECT_MAP(unit, factor_maps[0], lanes, OKL_ROW, OKL_DEPTH, row, depth)
#define EXPECT_RIGHT(unit, lanes, depth, column)                                                             \
  EXPECT_MAP(unit, factor_maps[1], lanes, OKL_COLUMN, OKL_DEPTH, column, depth)
#define EXPECT_SUM(unit, lanes, row, column)                                                                 \
  EXPECT_MAP(unit, sum_map, lanes, OKL_ROW, OKL_COLUMN, row, column)

Test(matrix_units, nvidias_fragment_maps_are_as_documented) {
#define GROUP (lane >> 2)
#define MEMBER (lane % 4)
  const okl_matrix_unit *units = okl_nvidia_units, *tf32 = &units[OKL_TF32_FACTORS],
                        *f64 = &units[OKL_DOUBLE_FACTORS];
  for (const okl_matrix_unit *unit = units; unit <= &units[OKL_BFLOAT_FACTORS]; ++unit) {
    EXPECT_LEFT(unit, 32, v < 2 || (v >= 4 && v < 6) ? GROUP : GROUP + 8,
                MEMBER * 2 + (v & 1) + (v < 4 ? 0 : 8));
    EXPECT_RIGHT(unit, 32, MEMBER * 2 + (v & 1) + (v < 2 ? 0 : 8), GROUP);
  }
  EXPECT_LEFT(tf32, 32, v == 0 || v == 2 ? GROUP : GROUP + 8, v < 2 ? MEMBER : MEMBER + 4);
  EXPECT_RIGHT(tf32, 32, v == 0 ? MEMBER : MEMBER + 4, GROUP);
  for (const okl_matrix_unit *unit = units; unit < f64; ++unit)
    EXPECT_SUM(unit, 32, v < 2 ? GROUP : GROUP + 8, MEMBER * 2 + (v & 1));
  EXPECT_LEFT(f64, 32, GROUP, MEMBER);
  EXPECT_RIGHT(f64, 32, MEMBER, GROUP);
  EXPECT_SUM(f64, 32, GROUP, MEMBER * 2 + (v & 1));
}

Test(matrix_units, amds_fragment_maps_are_as_documented) {
  for (int kind = 0; kind < OKL_FACTOR_KINDS; ++kind) {
    const okl_matrix_unit *unit = &okl_amd_units[kind];
    int in_a_lane = kind <= OKL_BFLOAT_FACTORS ? 4 : 1;
    EXPECT_LEFT(unit, 64, lane % 16, in_a_lane * (lane / 16) + v);
    EXPECT_RIGHT(unit, 64, in_a_lane * (lane / 16) + v, lane % 16);
    EXPECT_SUM(unit, 64, kind == OKL_DOUBLE_FACTORS ? 4 * v + lane / 16 : 4 * (lane / 16) + v, lane % 16);
  }
}

/* ---- Binaries ---- */

static const okl_input example = {.path = SOURCE_DIR "/examples/gemm.okl"};
static const okl_input other_types = {.text = "#define MMA(T, ...) @mma(i < 16, j < 16, k < 16 __VA_ARGS__) "
                                              "y[16 * i + j] += (T)x[i + k] * (T)x[k * j];\n"
                                              "@kernel void gemm(const float *x, float *y) {\n"
                                              "  for (int b = 0; b < 1; ++b; @outer) { MMA(_Float16, ) "
                                              "MMA(__bf16, ) MMA(float, ) MMA(float, , tf32) }\n"
                                              "}\n"};

/* `expected` is the matrix instructions in the binary, sorted, each followed by a space. */
static void expect_instructions(const char *arch, okl_input input, const char *expected) {
  bool is_amd = *arch == 'g';
  const char *mode = is_amd ? "HIP" : "CUDA", *disassembler = is_amd ? "llvm-objdump-22" : "nvdisasm";
  require_compiler(mode);
  if (!have_program(disassembler)) cr_skip_test("this needs %s", disassembler);
  okl_json *properties;
  char *path;
  assert_ok(okl_json_parse(format_text("arch: '%s', defines: {TILE: 32, DEPTH: 8}", arch), &properties));
  assert_ok(okl_kernel_precompile(mode, input, "gemm", properties, &path));
  shell(0, format_text("%s %s '%s' > code", disassembler, is_amd ? "-d" : "", path));
  cr_expect_str_eq(shell(0, "grep -oE '([HD]MMA|v_mfma)[^ ]*' code | LC_ALL=C sort -u | tr '\\n' ' '"),
                   expected);
  free(path);
  okl_json_free(properties);
}

Test(matrix_units, cuda_binaries_use_tensor_cores) {
  expect_instructions("sm_80", example, "DMMA.884 ");
  expect_instructions("sm_90", other_types, "HMMA.16816.F32 HMMA.16816.F32.BF16 HMMA.1688.F32.TF32 ");
  expect_instructions("sm_75", other_types, "");
}

Test(matrix_units, hip_binaries_use_matrix_cores) {
  expect_instructions("gfx90a", example, "v_mfma_f64_16x16x4f64 ");
  expect_instructions("gfx942", other_types,
                      "v_mfma_f32_16x16x16_bf16 v_mfma_f32_16x16x16_f16 v_mfma_f32_16x16x4_f32 ");
  expect_instructions("gfx1100", other_types, "");
}
