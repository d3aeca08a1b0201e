/* The spellings of CUDA, HIP and OpenCL C 1.2. */
#include "okl/emit/gpu/dialect.h"

#include <string.h>

/* ---- CUDA and HIP. A namespace keeps the user's names from all but the vendor's macros. ---- */

#define CUDA_ATOMICS                                                                                         \
  {"atomicAdd", "atomicAnd", "atomicOr", "atomicXor", "atomicMin", "atomicMax", "atomicExch", "atomicCAS"}

#define CUDA_BIT_CASTS "  return __float_as_uint(a);\n", "  return __uint_as_float(a);\n"

/* clang-format off */
#define LIKE_CUDA                                                                                            \
  .is_cplusplus = true,                                                                                      \
  .opening = "namespace okl {\n\n",                                                                          \
  .closing = "\n}\n",                                                                                        \
  .entry = "extern \"C\" __global__ ",                                                                       \
  .helper = "static __device__ inline ",                                                                     \
  .shared = "__shared__ ",                                                                                   \
  .dynamic_shared = "extern __shared__ __attribute__((aligned(16))) char $1[]",                              \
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
  .float_suffix = "f",                                                                                       \
  .words = {{"unsigned", "int", CUDA_ATOMICS, "atomicAdd", "__uint_as_float", "__float_as_uint", NULL},      \
            {"unsigned long long", "long long", CUDA_ATOMICS, "atomicAdd", "__longlong_as_double",           \
             "__double_as_longlong", NULL}},                                                                 \
  .word_qualifier = "",                                                                                      \
  .first_guess = "*$1",                                                                                      \
  .reserved_words =                                                                                          \
      " threadIdx blockIdx blockDim gridDim warpSize assert errno stdin stdout stderr offsetof alloca EOF"   \
      " BUFSIZ FILENAME_MAX RAND_MAX CLOCKS_PER_SEC EXIT_SUCCESS EXIT_FAILURE NAN INFINITY HUGE_VAL"         \
      " MAXFLOAT BYTE_ORDER BIG_ENDIAN LITTLE_ENDIAN MAX_INPUT NAME_MAX PATH_MAX LINE_MAX NZERO ",           \
  .reserved_prefixes = " cuda CUDA hip HIP M_ FP_ FLT_ DBL_ "
/* clang-format on */

static const okl_substitute cuda_substitutes[] = {{"__builtin_popcount", "__popc($1)"},
                                                  {"__builtin_popcountll", "__popcll($1)"},
                                                  {"__builtin_clz", "__clz($1)"},
                                                  {"__builtin_clzll", "__clzll($1)"},
                                                  {"__builtin_ctz", "(__ffs($1) - 1)"},
                                                  {"__builtin_ctzll", "(__ffsll($1) - 1)"},
                                                  {"__builtin_nontemporal_load", "__ldcs($1)"},
                                                  {"__builtin_nontemporal_store", "__stcs($2, $1)"},
                                                  {0}};

static const okl_dialect cuda = {
    LIKE_CUDA,
    .name = "CUDA",
    .header = "/* Every fused multiply-add is written out: compile with --fmad=false to get no others. */\n",
    .no_contraction = "",
    .shuffle = "__shfl_sync($3 < 32 ? (1u << $3) - 1 : ~0u, $1, $2)",
    .static_shared_bytes = 48 << 10,
    .is_private = "__isLocal((const void *)$1)",
    .substitutes = cuda_substitutes,
    .recodings = {CUDA_BIT_CASTS,
                  "  unsigned short bits;\n"
                  "  asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(a));\n"
                  "  return a != a ? 0x7e00 : bits;\n",
                  "  float real;\n"
                  "  asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(real) : \"h\"((unsigned short)a));\n"
                  "  return real;\n"},
};

static const okl_dialect hip = {
    LIKE_CUDA,
    .name = "HIP",
    .header = "#ifndef __HIPCC_RTC__\n#include <hip/hip_runtime.h>\n#endif\n",
    .no_contraction = "#pragma clang fp contract(off)\n",
    .shuffle = "__shfl($1, $2, 32)",
    .static_shared_bytes = INT64_MAX,
    .is_private = "__builtin_amdgcn_is_private((const __attribute__((address_space(0))) void *)$1)",
    .substitutes = (const okl_substitute[]){{0}},
    /* The empty asm keeps the conversion from fusing with the operation before it, which would round only
       once. */
    .recodings = {CUDA_BIT_CASTS,
                  "  asm(\"\" : \"+v\"(a));\n"
                  "  return a != a ? 0x7e00 : __builtin_bit_cast(unsigned short, (_Float16)a);\n",
                  "  return __builtin_bit_cast(_Float16, (unsigned short)a);\n"},
};

/* ---- OpenCL ---- */

static const okl_substitute opencl_substitutes[] = {{"__builtin_popcount", "(int)popcount($1)"},
                                                    {"__builtin_popcountll", "(int)popcount($1)"},
                                                    {"__builtin_clz", "(int)clz($1)"},
                                                    {"__builtin_clzll", "(int)clz($1)"},
                                                    {0}};

#define OPENCL_ATOMICS(prefix)                                                                               \
  {prefix "add", prefix "and", prefix "or",   prefix "xor",                                                  \
   prefix "min", prefix "max", prefix "xchg", prefix "cmpxchg"}

/* On a GPU, mem_fence reaches only the block. NVIDIA's compiler has no wider fence but in assembly. */
static const char opencl_fence[] = "#if defined __NV_CL_C_VERSION\n"
                                   "  __asm__ volatile(\"membar.gl;\" ::: \"memory\");\n"
                                   "#elif __OPENCL_C_VERSION__ == 200 || (__OPENCL_C_VERSION__ > 200 && "
                                   "defined __opencl_c_atomic_scope_device)\n"
                                   "  atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, "
                                   "memory_order_acq_rel, memory_scope_device);\n"
                                   "#else\n"
                                   "  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
                                   "#endif\n";

static const okl_dialect opencl = {
    .name = "OpenCL",
    .has_address_spaces = true,
    .lacks_bit_fields = true,
    .header = "",
    .no_contraction = "#pragma OPENCL FP_CONTRACT OFF\n",
    .opening = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n\n",
    .closing = "",
    .entry = "__kernel ",
    /* Not static: LLVM would move a __local argument into the body, where PoCL misses it. */
    .helper = "",
    .shared = "",
    .constant = "static ",
    .table = "static ",
    .exact_lanes = "__attribute__((reqd_work_group_size($1, $2, $3))) ",
    .block_id = {"get_group_id(0)", "get_group_id(1)", "get_group_id(2)"},
    .lane_id = {"get_local_id(0)", "get_local_id(1)", "get_local_id(2)"},
    .lane_count = {"get_local_size(0)", "get_local_size(1)", "get_local_size(2)"},
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE)",
    .full_barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    .fence = opencl_fence,
    .float_suffix = "",
    .integer_abs = "($1)abs",
    .sincos = "*$2 = sincos($1, $3)",
    .substitutes = opencl_substitutes,
    .recodings = {"  return as_uint(a);\n", "  return as_float(a);\n",
                  "  ushort bits;\n"
                  "  vstore_half_rte(a, 0, (__private half *)&bits);\n"
                  "  return a != a ? 0x7e00 : bits;\n",
                  "  const ushort bits = a;\n"
                  "  return vload_half(0, (__private const half *)&bits);\n"},
    .words = {{"uint", "int", OPENCL_ATOMICS("atomic_"), NULL, "as_float", "as_uint", NULL},
              {"ulong", "long", OPENCL_ATOMICS("atom_"), NULL, "as_double", "as_ulong",
               "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
               "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"}},
    .word_qualifier = "volatile ",
    .first_guess = "0", /* A plain load would be a race. */
    .reserved_words =
        " kernel global local constant generic read_only write_only read_write uniform pipe half quad complex"
        " imaginary uchar ushort uint ulong size_t ptrdiff_t intptr_t uintptr_t event_t sampler_t queue_t"
        " ndrange_t clk_event_t reserve_id_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t "
        "uint64_t"
        " vec_step kernel_exec barrier mem_fence read_mem_fence write_mem_fence prefetch wait_group_events"
        " abs_diff add_sat sub_sat mad_sat hadd rhadd clamp clz ctz mad mad24 mul24 mad_hi mul_hi rotate"
        " upsample popcount acospi asinpi atanpi atan2pi cospi sinpi tanpi fract lgamma_r maxmag minmag nan"
        " pown powr rootn rsqrt degrees radians mix step smoothstep sign cross dot distance length normalize"
        " fast_distance fast_length fast_normalize isequal isnotequal isgreater isgreaterequal isless"
        " islessequal islessgreater isnormal isordered isunordered any all select bitselect shuffle shuffle2"
        " to_global to_local to_private enqueue_kernel read_pipe write_pipe MAXFLOAT HUGE_VAL HUGE_VALF"
        " INFINITY NAN CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX"
        " INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX MAX_WORK_DIM ",
    .reserved_prefixes = " get_ convert_ as_ vload vstore native_ half_ atomic_ atom_ memory_ async_work_"
                         " work_group_ sub_group_ image1d image2d image3d read_image write_image intel_ amd_"
                         " cl_ CL_ CLK_ M_ FP_ FLT_ DBL_ HALF_ ATOMIC_ POCL_ LLVM_ ",
};

const okl_dialect *okl_dialect_for(okl_mode mode) {
  return mode == OKL_MODE_CUDA     ? &cuda
         : mode == OKL_MODE_HIP    ? &hip
         : mode == OKL_MODE_OPENCL ? &opencl
                                   : NULL;
}

const char *okl_fill(okl_unit *unit, const char *pattern, const char *const *operands) {
  okl_text text = {.arena = &unit->arena};
  for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 2) {
    okl_text_add(&text, pattern, (size_t)(mark - pattern));
    okl_text_put(&text, operands[mark[1] - '1']);
  }
  okl_text_put(&text, pattern);
  return okl_text_string(&text);
}
