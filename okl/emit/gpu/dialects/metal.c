/* The Metal Shading Language, version 3.2. A namespace keeps the user's names from those of its library. */
#include "okl/emit/gpu/dialect.h"

enum { MOST_BUFFERS = 31 };

/* ---- Entries. Buffer 0 is a struct of all the values, so that the memories have the rest. ---- */

typedef struct entry_head {
  okl_printer *printer;
  okl_arena *arena;
  okl_text members, preparations;
  OKL_LIST(const char *) parameters;
} entry_head;

static void add_value(entry_head *head, const okl_gpu_parameter *value) {
  okl_printer *printer = head->printer;
  okl_text_format(&head->members, "  %s;\n",
                  okl_declaration_text(printer, okl_unqualified(printer->unit, value->type), value->name));
  okl_text_format(&head->preparations, "  %s = okl_values.%s;\n",
                  okl_declaration_text(printer, value->type, value->name), value->name);
}

/* A buffer cannot be declared as one of pointers. */
static void add_buffer(entry_head *head, const okl_gpu_parameter *memory) {
  const char *declaration = okl_declaration_text(head->printer, memory->type, memory->name);
  if (okl_holds_pointer(memory->type->base)) {
    okl_text_format(&head->preparations, "  %s = (%s)okl_%s_bytes;\n", declaration,
                    okl_declaration_text(head->printer, memory->type, ""), memory->name);
    declaration = okl_format(head->arena, "device char *okl_%s_bytes", memory->name);
  }
  const char *parameter = okl_format(head->arena, "%s [[buffer(%d)]]", declaration, head->parameters.count);
  okl_push(head->arena, &head->parameters, parameter);
}

static void begin_entry(okl_printer *printer, const okl_entry_frame *frame) {
  okl_arena *arena = &printer->unit->arena;
  entry_head head = {printer, arena, .members = {.arena = arena}, .preparations = {.arena = arena}};
  okl_push(arena, &head.parameters,
           okl_format(arena, "constant %s_values &okl_values [[buffer(0)]]", frame->symbol));
  okl_each (parameter, &frame->parameters)
    (parameter->type->kind == OKL_TYPE_POINTER ? add_buffer : add_value)(&head, parameter);
  if (head.parameters.count > MOST_BUFFERS)
    okl_error(printer->unit, frame->location, "this loop uses %d pointers, and Metal has buffers for only %d",
              head.parameters.count - 1, MOST_BUFFERS - 1);
  if (frame->has_dynamic_shared)
    okl_push(arena, &head.parameters, "threadgroup uint4 *okl_shared [[threadgroup(0)]]");
  okl_push(arena, &head.parameters, "uint3 okl_block [[threadgroup_position_in_grid]]");
  okl_push(arena, &head.parameters, "uint3 okl_lane [[thread_position_in_threadgroup]]");
  okl_push(arena, &head.parameters, "uint3 okl_lanes [[threads_per_threadgroup]]");

  okl_text_format(&printer->prelude, "\nstruct %s_values {\n%s};\n", frame->symbol,
                  okl_text_string(&head.members));
  okl_print_line(printer, "%s[[host_name(\"%s\")]]", frame->attributes, frame->symbol);
  okl_print_line(printer, "kernel void %s(%s) {", frame->symbol,
                 okl_list_text(printer, head.parameters.items, head.parameters.count));
  okl_text_put(&printer->out, okl_text_string(&head.preparations));
}

/* ---- Built-ins ---- */

static const okl_substitute calls[] = {{"__builtin_popcount", "(int)popcount($1)"},
                                       {"__builtin_popcountll", "(int)popcount($1)"},
                                       {"__builtin_clz", "(int)clz($1)"},
                                       {"__builtin_clzll", "(int)clz($1)"},
                                       {"__builtin_ctz", "(int)ctz($1)"},
                                       {"__builtin_ctzll", "(int)ctz($1)"},
                                       {"__builtin_expect", "($1)"},
                                       {"__builtin_nontemporal_load", "(*($1))"},
                                       {"__builtin_nontemporal_store", "(void)(*($2) = $1)"},
                                       {0}};

static const okl_substitute math[] = {
    {"sincos", "  float cosine;\n"
               "  *b = precise::sincos(a, cosine);\n"
               "  *c = cosine;\n"},
    {"frexp", "  int exponent;\n"
              "  const float fraction = frexp(a, exponent);\n"
              "  *b = exponent;\n"
              "  return fraction;\n"},
    {"modf", "  float whole;\n"
             "  const float fraction = modf(a, whole);\n"
             "  *b = whole;\n"
             "  return fraction;\n"},
    {"fmod", "  return precise::fmod(a, b);\n"},
    {"logb", "  return a == 0 ? -INFINITY : isfinite(a) ? (float)ilogb(a) : fabs(a);\n"},
    /* In these two, the quotient undoes the rounding of u. */
    {"log1p", "  const float u = 1 + a;\n"
              "  return u == 1 || u == INFINITY ? a : precise::log(u) * (a / (u - 1));\n"},
    {"expm1", "  const float u = precise::exp(a);\n"
              "  return u == 1 ? a : fabs(a) > 1 ? u - 1 : (u - 1) * (a / precise::log(u));\n"},
    {"cbrt", "  if (a == 0 || !isfinite(a)) return a;\n"
             "  const float root = copysign(precise::pow(fabs(a), 1.0f / 3), a);\n"
             "  return root - (root - a / (root * root)) / 3;\n"},
    {"hypot",
     "  const float x = fabs(a), y = fabs(b), most = x > y ? x : y, ratio = (x > y ? y : x) / most;\n"
     "  if (isinf(x) || isinf(y)) return INFINITY;\n"
     "  return most == 0 ? x : most * precise::sqrt(fma(ratio, ratio, 1.0f));\n"},
    {0}};

/* The library's compare-exchange may fail for no reason. */
static const char compare_exchange[] =
    "\n"
    "template <class P> static inline uint okl_compare_exchange(P word, uint expected, uint desired) {\n"
    "  for (uint found = expected;;) {\n"
    "    const bool is_done = atomic_compare_exchange_weak_explicit(word, &found, desired,\n"
    "                                                               memory_order_relaxed, "
    "memory_order_relaxed);\n"
    "    if (is_done || found != expected) return found;\n"
    "  }\n"
    "}\n";

#define UPDATE(name) "atomic_" #name "_explicit($1, $2, memory_order_relaxed)"

const okl_dialect okl_metal_dialect = {
    .name = "Metal",
    .syntax = {.is_cplusplus = true,
               .spaces = {"device ", "threadgroup ", "constant ", "thread "},
               .infinity = "INFINITY",
               .not_a_number = "NAN"},
    .names_private_space = true,
    .lacks = {.recursion = true,
              .function_pointers = true,
              .doubles = true,
              .gotos = true,
              .row_parameters = true, /* [[buffer]] would follow a bound, and so be the type's. */
              .negative_remainders = true,
              .builtins = " printf erf erfc tgamma lgamma remainder remquo "},
    .header = "#include <metal_stdlib>\nusing namespace metal;\n",
    .no_contraction = "#pragma METAL fp math_mode(safe)\n#pragma METAL fp contract(off)\n",
    .opening = "\nnamespace okl {\n",
    .closing = "\n}\n",
    .begin_entry = begin_entry,
    .most_lanes = "[[max_total_threads_per_threadgroup($1)]] ",
    .helper = "static inline ",
    .constant = "static ",
    .table = "static ",
    .static_shared = "$1",
    .dynamic_shared = "(threadgroup char *)okl_shared",
    .block_id = {"okl_block.x", "okl_block.y", "okl_block.z"},
    .lane_id = {"okl_lane.x", "okl_lane.y", "okl_lane.z"},
    .lane_count = {"okl_lanes.x", "okl_lanes.y", "okl_lanes.z"},
    .barrier = "threadgroup_barrier(mem_flags::mem_threadgroup)",
    .full_barrier = "threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device)",
    .float_math = "$1",
    .accurate_math = "precise::$1",
    .classify = "",
    .calls = calls,
    .math = math,
    .recodings = {"  return as_type<uint>(a);\n", "  return as_type<float>(a);\n",
                  "  return a != a ? 0x7e00 : as_type<ushort>((half)a);\n",
                  "  return as_type<half>((ushort)a);\n"},
    .words = {{"uint",
               "int",
               {UPDATE(fetch_add), UPDATE(fetch_and), UPDATE(fetch_or), UPDATE(fetch_xor), UPDATE(fetch_min),
                UPDATE(fetch_max), UPDATE(exchange), "okl_compare_exchange($1, $3, $2)"},
               OKL_SUMS_REALS_IN_GLOBAL,
               "as_type<float>",
               "as_type<uint>",
               compare_exchange}},
    .atomic_type = "atomic_$1",
    .first_guess = "atomic_load_explicit($1, memory_order_relaxed)",
    .reserved_words =
        " kernel vertex fragment device constant thread threadgroup threadgroup_imageblock ray_data"
        " object_data coherent half bfloat uchar ushort uint ulong metal precise mem_flags as_type"
        " threadgroup_barrier popcount clz ctz assert ",
    .reserved_prefixes = " atomic_ memory_order_ ",
    .reserves_vectors = true,
    .reserves_capitals = true,
};
