/* OpenCL C 1.2. */
#include "okl/emit/gpu/dialect.h"

static void begin_entry(okl_printer *printer, const okl_entry_frame *frame) {
  const char *shared =
      frame->has_dynamic_shared ? "__local uint4 *okl_shared" : NULL; /* For its alignment. */
  okl_print_line(printer, "__kernel %svoid %s(%s) {", frame->attributes, frame->symbol,
                 okl_parameters_text(printer, frame, shared));
}

static const okl_substitute calls[] = {{"__builtin_popcount", "(int)popcount($1)"},
                                       {"__builtin_popcountll", "(int)popcount($1)"},
                                       {"__builtin_clz", "(int)clz($1)"},
                                       {"__builtin_clzll", "(int)clz($1)"},
                                       {0}};

static const okl_substitute math[] = {{"sincos", "  *b = sincos(a, c);\n"}, {0}};

#define ATOMICS(prefix)                                                                                      \
  {prefix "add($1, $2)", prefix "and($1, $2)", prefix "or($1, $2)",   prefix "xor($1, $2)",                  \
   prefix "min($1, $2)", prefix "max($1, $2)", prefix "xchg($1, $2)", prefix "cmpxchg($1, $3, $2)"}

/* On a GPU, mem_fence reaches only the block. NVIDIA's compiler has no wider fence but in assembly. */
static const char fence[] = "#if defined __NV_CL_C_VERSION\n"
                            "  __asm__ volatile(\"membar.gl;\" ::: \"memory\");\n"
                            "#elif __OPENCL_C_VERSION__ == 200 || (__OPENCL_C_VERSION__ > 200 && "
                            "defined __opencl_c_atomic_scope_device)\n"
                            "  atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, "
                            "memory_order_acq_rel, memory_scope_device);\n"
                            "#else\n"
                            "  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
                            "#endif\n";

const okl_dialect okl_opencl_dialect = {
    .name = "OpenCL",
    .syntax = {.spaces = {"__global ", "__local ", "__constant ", "__private "}},
    .lacks = {.recursion = true, .function_pointers = true, .bit_fields = true},
    .header = "",
    .no_contraction = "#pragma OPENCL FP_CONTRACT OFF\n",
    .opening = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n\n",
    .closing = "",
    .begin_entry = begin_entry,
    .takes_buffers = true,
    /* Not static: LLVM would move a __local argument into the body, where PoCL misses it. */
    .helper = "",
    .constant = "static ",
    .table = "static ",
    .static_shared = "$1",
    .dynamic_shared = "(__local char *)okl_shared",
    .exact_lanes = "__attribute__((reqd_work_group_size($1, $2, $3))) ",
    .block_id = {"get_group_id(0)", "get_group_id(1)", "get_group_id(2)"},
    .lane_id = {"get_local_id(0)", "get_local_id(1)", "get_local_id(2)"},
    .lane_count = {"get_local_size(0)", "get_local_size(1)", "get_local_size(2)"},
    .hidden_zero = "get_global_offset(0)",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE)",
    .full_barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    .fence = fence,
    .float_math = "$1",
    .double_math = "$1",
    .classify = "",
    .integer_abs = "($1)abs",
    .printf_name = "printf",
    .calls = calls,
    .math = math,
    .recodings = {"  return as_uint(a);\n", "  return as_float(a);\n",
                  "  ushort bits;\n"
                  "  vstore_half_rte(a, 0, (__private half *)&bits);\n"
                  "  return a != a ? 0x7e00 : bits;\n",
                  "  const ushort bits = a;\n"
                  "  return vload_half(0, (__private const half *)&bits);\n"},
    .words = {{"uint", "int", ATOMICS("atomic_"), OKL_SUMS_NO_REALS, "as_float", "as_uint", NULL},
              {"ulong", "long", ATOMICS("atom_"), OKL_SUMS_NO_REALS, "as_double", "as_ulong",
               "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
               "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"}},
    .atomic_type = "volatile $1",
    .first_guess = "0", /* A plain load would be a race. */
    .reserved_words =
        " kernel global local constant generic read_only write_only read_write uniform pipe half quad complex"
        " imaginary uchar ushort uint ulong size_t ptrdiff_t intptr_t uintptr_t event_t sampler_t queue_t"
        " ndrange_t clk_event_t reserve_id_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t"
        " uint64_t vec_step kernel_exec barrier mem_fence read_mem_fence write_mem_fence prefetch"
        " wait_group_events"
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
    .reserves_vectors = true,
};
