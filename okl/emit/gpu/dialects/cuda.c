/* CUDA and HIP. A namespace keeps the user's names from all but the vendor's macros. */
#include "okl/emit/gpu/dialect.h"

static void begin_entry(okl_printer *printer, const okl_entry_frame *frame) {
  okl_print_line(printer, "extern \"C\" __global__ %svoid %s(%s) {", frame->attributes, frame->symbol,
                 okl_parameters_text(printer, frame, NULL));
  if (frame->has_dynamic_shared)
    okl_print_line(printer, "  extern __shared__ __attribute__((aligned(16))) char okl_shared[];");
}

#define CUDA_ATOMICS                                                                                         \
  {"atomicAdd($1, $2)", "atomicAnd($1, $2)", "atomicOr($1, $2)",   "atomicXor($1, $2)",                      \
   "atomicMin($1, $2)", "atomicMax($1, $2)", "atomicExch($1, $2)", "atomicCAS($1, $3, $2)"}

#define CUDA_BIT_CASTS "  return __float_as_uint(a);\n", "  return __uint_as_float(a);\n"

/* clang-format off */
#define LIKE_CUDA                                                                                            \
  .syntax = {.is_cplusplus = true},                                                                          \
  .opening = "namespace okl {\n\n",                                                                          \
  .closing = "\n}\n",                                                                                        \
  .begin_entry = begin_entry,                                                                                \
  .helper = "static __device__ inline ",                                                                     \
  .static_shared = "__shared__ $1",                                                                          \
  .dynamic_shared = "okl_shared",                                                                            \
  .pools_shared = true,                                                                                      \
  .constant = "static __device__ ",                                                                          \
  .table = "static __constant__ ",                                                                           \
  .table_bytes = 48 << 10,                                                                                   \
  .most_lanes = "__launch_bounds__($1) ",                                                                    \
  .block_id = {"blockIdx.x", "blockIdx.y", "blockIdx.z"},                                                    \
  .lane_id = {"threadIdx.x", "threadIdx.y", "threadIdx.z"},                                                  \
  .lane_count = {"blockDim.x", "blockDim.y", "blockDim.z"},                                                  \
  .assume = "__builtin_assume($1)",                                                                          \
  .barrier = "__syncthreads()",                                                                              \
  .full_barrier = "__syncthreads()",                                                                         \
  .fence = "  __threadfence();\n",                                                                           \
  .float_math = "$1f",                                                                                       \
  .double_math = "$1",                                                                                       \
  .classify = "",                                                                                            \
  .printf_name = "printf",                                                                                   \
  .words = {{"unsigned", "int", CUDA_ATOMICS, OKL_SUMS_REALS, "__uint_as_float", "__float_as_uint", NULL},   \
            {"unsigned long long", "long long", CUDA_ATOMICS, OKL_SUMS_REALS, "__longlong_as_double",        \
             "__double_as_longlong", NULL}},                                                                 \
  .atomic_type = "$1",                                                                                       \
  .first_guess = "*$1",                                                                                      \
  .reserved_words =                                                                                          \
      " threadIdx blockIdx blockDim gridDim warpSize assert errno stdin stdout stderr offsetof alloca EOF"   \
      " BUFSIZ FILENAME_MAX RAND_MAX CLOCKS_PER_SEC EXIT_SUCCESS EXIT_FAILURE NAN INFINITY HUGE_VAL"         \
      " MAXFLOAT BYTE_ORDER BIG_ENDIAN LITTLE_ENDIAN MAX_INPUT NAME_MAX PATH_MAX LINE_MAX NZERO ",           \
  .reserved_prefixes = " cuda CUDA hip HIP M_ FP_ FLT_ DBL_ "
/* clang-format on */

static const okl_substitute cuda_calls[] = {{"__builtin_popcount", "__popc($1)"},
                                            {"__builtin_popcountll", "__popcll($1)"},
                                            {"__builtin_clz", "__clz($1)"},
                                            {"__builtin_clzll", "__clzll($1)"},
                                            {"__builtin_ctz", "(__ffs($1) - 1)"},
                                            {"__builtin_ctzll", "(__ffsll($1) - 1)"},
                                            {"__builtin_nontemporal_load", "__ldcs($1)"},
                                            {"__builtin_nontemporal_store", "__stcs($2, $1)"},
                                            {0}};

const okl_dialect okl_cuda_dialect = {
    LIKE_CUDA,
    .name = "CUDA",
    .header = "/* Every fused multiply-add is written out: compile with --fmad=false to get no others. */\n",
    .no_contraction = "",
    .shuffle = "__shfl_sync($3 < 32 ? (1u << $3) - 1 : ~0u, $1, $2)",
    .static_shared_bytes = 48 << 10,
    .is_private = "__isLocal((const void *)$1)",
    .calls = cuda_calls,
    .recodings = {CUDA_BIT_CASTS,
                  "  unsigned short bits;\n"
                  "  asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(a));\n"
                  "  return a != a ? 0x7e00 : bits;\n",
                  "  float real;\n"
                  "  asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(real) : \"h\"((unsigned short)a));\n"
                  "  return real;\n"},
};

const okl_dialect okl_hip_dialect = {
    LIKE_CUDA,
    .name = "HIP",
    .header = "#ifndef __HIPCC_RTC__\n#include <hip/hip_runtime.h>\n#endif\n",
    .no_contraction = "#pragma clang fp contract(off)\n",
    .shuffle = "__shfl($1, $2, 32)",
    .static_shared_bytes = INT64_MAX,
    .is_private = "__builtin_amdgcn_is_private((const __attribute__((address_space(0))) void *)$1)",
    /* The empty asm keeps the conversion from fusing with the operation before it, which would round only
       once. */
    .recodings = {CUDA_BIT_CASTS,
                  "  asm(\"\" : \"+v\"(a));\n"
                  "  return a != a ? 0x7e00 : __builtin_bit_cast(unsigned short, (_Float16)a);\n",
                  "  return __builtin_bit_cast(_Float16, (unsigned short)a);\n"},
};
