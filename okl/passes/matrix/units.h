/* The matrix instructions of NVIDIA and AMD. Each adds the product of an m × k and a k × n matrix to an m × n
 * one, which a warp's lanes hold between them. A fragment map is a layout from (lane, value) to an element:
 * to `row + m * depth` of the left factor, `column + n * depth` of the right, and `row + m * column` of the
 * sum. tests/matrix_units.c holds them against the vendors' tables. */
#ifndef OKL_PASSES_MATRIX_UNITS_H
#define OKL_PASSES_MATRIX_UNITS_H

#include "okl/tree/matrix_kinds.h"

typedef struct okl_matrix_unit {
  const char *name;
  int shape[OKL_MATRIX_AXES];
  const char *factor_maps[2];
  const char *sum_map; /* One vendor's units with one type of sum agree on it, and so share accumulators. */
  /* Statements that add to the values `c[]`, given `a[]` and `b[]`. 16-bit floats are unsigned shorts. */
  const char *code;
} okl_matrix_unit;

/* clang-format off */

/* ---- NVIDIA ---- */

#define OKL_HAS_NVIDIA_UNITS "__CUDA_ARCH__ >= 800"

#define OKL_NVIDIA_FLOAT_SUMS "((4,8),(2,2)):((32,1),(16,8))"
#define OKL_NVIDIA_INTO_FLOAT(shape_and_types)                                                               \
  "  asm volatile(\"mma.sync.aligned." shape_and_types " \"\n"                                               \
  "      \"{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};\"\n"                              \
  "      : \"+f\"(c[0]), \"+f\"(c[1]), \"+f\"(c[2]), \"+f\"(c[3])\n"                                         \
  "      : \"r\"(word(a, 0)), \"r\"(word(a, 1)), \"r\"(word(a, 2)), \"r\"(word(a, 3)),\n"                    \
  "        \"r\"(word(b, 0)), \"r\"(word(b, 1)));\n"
#define OKL_NVIDIA_16_BITS(type)                                                                             \
  {"okl_mma_" type, {16, 8, 16},                                                                             \
   {"((4,8),(2,2,2)):((32,1),(16,8,128))", "((4,8),(2,2)):((16,1),(8,64))"}, OKL_NVIDIA_FLOAT_SUMS,          \
   "  auto word = [](const unsigned short *x, int i) { return x[2 * i] | (unsigned)x[2 * i + 1] << 16; };\n" \
   OKL_NVIDIA_INTO_FLOAT("m16n8k16.row.col.f32." type "." type ".f32")}

/* Floats have no instruction, and only share the others' accumulators. */
static const okl_matrix_unit okl_nvidia_units[OKL_FACTOR_KINDS] = {
    [OKL_HALF_FACTORS] = OKL_NVIDIA_16_BITS("f16"),
    [OKL_BFLOAT_FACTORS] = OKL_NVIDIA_16_BITS("bf16"),
    [OKL_TF32_FACTORS] = {"okl_mma_tf32", {16, 8, 8},
        {"((4,8),(2,2)):((16,1),(8,64))", "((4,8),2):((8,1),32)"}, OKL_NVIDIA_FLOAT_SUMS,
        "  auto word = [](const float *x, int i) { return __float_as_uint(x[i]); };\n"
        OKL_NVIDIA_INTO_FLOAT("m16n8k8.row.col.f32.tf32.tf32.f32")},
    [OKL_FLOAT_FACTORS] = {.shape = {16, 8, 1}, .sum_map = OKL_NVIDIA_FLOAT_SUMS},
    [OKL_DOUBLE_FACTORS] = {"okl_mma_f64", {8, 8, 4},
        {"((4,8),1):((8,1),0)", "((4,8),1):((8,1),0)"}, "((4,8),2):((16,1),8)",
        "  asm volatile(\"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};\"\n"
        "      : \"+d\"(c[0]), \"+d\"(c[1]) : \"d\"(a[0]), \"d\"(b[0]));\n"}};

/* ---- AMD ---- */

#define OKL_HAS_AMD_UNITS "defined __gfx90a__ || defined __gfx942__ || defined __gfx950__"

#define OKL_AMD_FLOAT_SUMS "((16,4),4):((16,4),1)"
#define OKL_AMD_CALL(sum, instruction, operands)                                                             \
  "  typedef " sum " sums __attribute__((ext_vector_type(4)));\n"                                            \
  "  const sums d = __builtin_amdgcn_mfma_" instruction "(\n"                                                \
  "      " operands ", sums{c[0], c[1], c[2], c[3]}, 0, 0, 0);\n"                                            \
  "  c[0] = d[0], c[1] = d[1], c[2] = d[2], c[3] = d[3];\n"
#define OKL_AMD_16_BITS(type, element, instruction)                                                          \
  {"okl_mma_" type, {16, 16, 16}, {"((16,4),4):((1,64),16)", "((16,4),4):((1,64),16)"}, OKL_AMD_FLOAT_SUMS,  \
   "  typedef " element " factors __attribute__((ext_vector_type(4)));\n"                                    \
   "  factors left, right;\n"                                                                                \
   "  __builtin_memcpy(&left, a, sizeof left), __builtin_memcpy(&right, b, sizeof right);\n"                 \
   OKL_AMD_CALL("float", instruction, "left, right")}
#define OKL_AMD_REALS(type, real, sum_map)                                                                   \
  {"okl_mma_" type, {16, 16, 4}, {"((16,4),1):((1,16),0)", "((16,4),1):((1,16),0)"}, sum_map,                \
   OKL_AMD_CALL(real, type "_16x16x4" type, "a[0], b[0]")}

static const okl_matrix_unit okl_amd_units[OKL_FACTOR_KINDS] = {
    [OKL_HALF_FACTORS] = OKL_AMD_16_BITS("f16", "_Float16", "f32_16x16x16f16"),
    [OKL_BFLOAT_FACTORS] = OKL_AMD_16_BITS("bf16", "short", "f32_16x16x16bf16_1k"),
    [OKL_TF32_FACTORS] = OKL_AMD_REALS("f32", "float", OKL_AMD_FLOAT_SUMS),
    [OKL_FLOAT_FACTORS] = OKL_AMD_REALS("f32", "float", OKL_AMD_FLOAT_SUMS),
    [OKL_DOUBLE_FACTORS] = OKL_AMD_REALS("f64", "double", "((16,4),4):((16,1),4)")};

/* clang-format on */

#endif
