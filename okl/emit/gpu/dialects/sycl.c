/* SYCL 2020, with oneAPI's extensions for kernels that are plain functions. A namespace keeps the user's
 * names from all but the headers' macros. lib/backends/sycl declares the names that this table uses. */
#include "okl/emit/gpu/dialect.h"

#define EXPERIMENTAL "sycl::ext::oneapi::experimental::"

static void begin_entry(okl_printer *printer, const okl_entry_frame *frame) {
  const char *shared =
      frame->has_dynamic_shared ? EXPERIMENTAL "work_group_memory<okl_chunk[]> okl_shared" : NULL;
  /* icpx declares each kernel ahead of the source, where an array of a class would be of an unknown one. */
  if (shared && okl_first_use(printer, "okl_chunk"))
    okl_text_put(&printer->prelude, "\ntypedef int okl_chunk __attribute__((vector_size(16)));\n");
  okl_print_line(printer,
                 "extern \"C\" SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((" EXPERIMENTAL "nd_range_kernel<3>))");
  okl_print_line(printer, "%svoid %s(%s) {", frame->attributes, frame->symbol,
                 okl_parameters_text(printer, frame, shared));
  okl_print_line(printer, "  const auto okl_item = sycl::ext::oneapi::this_work_item::get_nd_item<3>();");
}

static const okl_substitute calls[] = {{"__builtin_popcount", "(int)sycl::popcount($1)"},
                                       {"__builtin_popcountll", "(int)sycl::popcount($1)"},
                                       {"__builtin_clz", "(int)sycl::clz($1)"},
                                       {"__builtin_clzll", "(int)sycl::clz($1)"},
                                       {"__builtin_ctz", "(int)sycl::ctz($1)"},
                                       {"__builtin_ctzll", "(int)sycl::ctz($1)"},
                                       {0}};

/* The library stores only through a multi_ptr. */
#define WITH_OUTPUT(type, call, store)                                                                       \
  "  " type " output;\n"                                                                                     \
  "  const auto pointer = sycl::address_space_cast<sycl::access::address_space::private_space,\n"            \
  "                                                sycl::access::decorated::no>(&output);\n"                 \
  "  const $1 result = sycl::" call ";\n" store

static const okl_substitute math[] = {
    {"sincos", WITH_OUTPUT("$1", "sincos(a, pointer)", "  *b = result;\n  *c = output;\n")},
    {"frexp", WITH_OUTPUT("int", "frexp(a, pointer)", "  *b = output;\n  return result;\n")},
    {"modf", WITH_OUTPUT("$1", "modf(a, pointer)", "  *b = output;\n  return result;\n")},
    {"remquo", WITH_OUTPUT("int", "remquo(a, b, pointer)", "  *c = output;\n  return result;\n")},
    {0}};

static const char atomics[] =
    "\n"
    "template <class T> static auto okl_atomic(T *word) {\n"
    "  return sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>(*word);\n"
    "}\n"
    "\n"
    "template <class T> static T okl_compare_exchange(T *word, T expected, T desired) {\n"
    "  okl_atomic(word).compare_exchange_strong(expected, desired);\n"
    "  return expected;\n"
    "}\n";

#define ATOMICS                                                                                              \
  {"okl_atomic($1).fetch_add($2)", "okl_atomic($1).fetch_and($2)",    "okl_atomic($1).fetch_or($2)",         \
   "okl_atomic($1).fetch_xor($2)", "okl_atomic($1).fetch_min($2)",    "okl_atomic($1).fetch_max($2)",        \
   "okl_atomic($1).exchange($2)",  "okl_compare_exchange($1, $3, $2)"}

#define IS_OUTSIDE(space)                                                                                    \
  "sycl::address_space_cast<sycl::access::address_space::" space                                             \
  ", sycl::access::decorated::no>((char *)$1) == nullptr"

const okl_dialect okl_sycl_dialect = {
    .name = "SYCL",
    .syntax = {.is_cplusplus = true},
    .lacks = {.recursion = true, .function_pointers = true, .union_parameters = true, .row_parameters = true},
    .header =
        "/* Every fused multiply-add is written out. For the same bits as on a CPU, give icpx\n"
        "   -ffp-model=precise -foffload-fp32-prec-div -foffload-fp32-prec-sqrt. */\n"
        "#include <sycl/sycl.hpp>\n"
        "#pragma clang diagnostic ignored \"-Wignored-attributes\" /* Those of the kernels do apply. */\n",
    .no_contraction = "#pragma STDC FP_CONTRACT OFF\n",
    .opening = "namespace okl {\n\n",
    .closing = "\n}\n",
    .begin_entry = begin_entry,
    .exact_lanes = "[[sycl::reqd_work_group_size($3, $2, $1)]] ",
    .simd_lanes = "[[sycl::reqd_sub_group_size($1)]] ",
    .helper = "static inline ",
    .constant = "static ",
    .table = "static ",
    .static_shared =
        "auto &$2 = *sycl::ext::oneapi::group_local_memory_for_overwrite<$3>(okl_item.get_group())",
    .dynamic_shared = "(char *)&okl_shared[0]",
    .block_id = {"okl_item.get_group(2)", "okl_item.get_group(1)", "okl_item.get_group(0)"},
    .lane_id = {"okl_item.get_local_id(2)", "okl_item.get_local_id(1)", "okl_item.get_local_id(0)"},
    .lane_count = {"okl_item.get_local_range(2)", "okl_item.get_local_range(1)",
                   "okl_item.get_local_range(0)"},
    .hidden_zero = "__spirv_BuiltInGlobalOffset(0)",
    .barrier = "sycl::group_barrier(okl_item.get_group())",
    .full_barrier = "sycl::group_barrier(okl_item.get_group())",
    .fence = "  sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::device);\n",
    .float_math = "sycl::$1",
    .double_math = "sycl::$1",
    .classify = "sycl::",
    .printf_name = EXPERIMENTAL "printf",
    .calls = calls,
    .math = math,
    .recodings = {"  return sycl::bit_cast<unsigned>(a);\n", "  return sycl::bit_cast<float>(a);\n",
                  "  return a != a ? 0x7e00 : sycl::bit_cast<unsigned short>(sycl::half(a));\n",
                  "  return sycl::bit_cast<sycl::half>((unsigned short)a);\n"},
    .words = {{"unsigned", "int", ATOMICS, OKL_SUMS_REALS, "sycl::bit_cast<float>",
               "sycl::bit_cast<unsigned>", atomics},
              {"unsigned long", "long", ATOMICS, OKL_SUMS_REALS, "sycl::bit_cast<double>",
               "sycl::bit_cast<unsigned long>", atomics}},
    .atomic_type = "$1",
    .first_guess = "okl_atomic($1).load()",
    /* On a CPU every such cast succeeds, so one to the private space would tell nothing. */
    .is_private = IS_OUTSIDE("global_space") " &&\n      " IS_OUTSIDE("local_space"),
    .reserved_words = " sycl std assert errno stdin stdout stderr math_errhandling sched_priority ",
    .reserved_prefixes = " M_ L_ P_ PRI SCN SYS_ si_ sa_ sigev_ st_ ",
    .reserves_capitals = true,
};
