/* Prints how a reduction or scan combines its elements. Each merge is associative and commutative, but for
 * rounding. */
#include "lib/array/fusion/folding.h"
#include "lib/array/operations.h"

#include <math.h>

static okl_dtype element_type(const okl_fusion *fusion) { return fusion->steps[fusion->form.result].dtype; }

bool okl_total_is_pair(const okl_fusion *fusion) {
  return fusion->form.how == OKL_REDUCE_ARGMIN || fusion->form.how == OKL_REDUCE_ARGMAX;
}

/* Of the total, or of a pair's value. Sums of integers are unsigned, so that they may wrap around. */
static okl_dtype total_type(const okl_fusion *fusion) {
  okl_dtype dtype = element_type(fusion);
  if (fusion->form.how >= OKL_REDUCE_FIND_FIRST) return OKL_INT64;
  if (fusion->form.how <= OKL_REDUCE_PROD && okl_kind_of(dtype) == OKL_KIND_INTEGER)
    return okl_element_bytes(dtype) == 8 ? OKL_UINT64 : OKL_UINT32;
  return okl_is_16_bit_real(dtype) ? OKL_FLOAT : dtype == OKL_BOOLEAN ? OKL_UINT8 : dtype;
}

size_t okl_total_bytes(const okl_fusion *fusion) {
  return okl_total_is_pair(fusion) ? 2 * sizeof(int64_t) : (size_t)okl_element_bytes(total_type(fusion));
}

static okl_op merging_op(const okl_fusion *fusion) {
  bool of_truth = element_type(fusion) == OKL_BOOLEAN;
  switch (fusion->form.how) {
  case OKL_REDUCE_SUM:
  case OKL_REDUCE_MEAN: return of_truth ? OKL_OP_MAXIMUM : OKL_OP_ADD;
  case OKL_REDUCE_PROD: return OKL_OP_MULTIPLY;
  case OKL_REDUCE_MAX:
  case OKL_REDUCE_ARGMAX:
  case OKL_REDUCE_ANY:
  case OKL_REDUCE_FIND_LAST: return OKL_OP_MAXIMUM;
  default: return OKL_OP_MINIMUM;
  }
}

static okl_term extreme_of(okl_dtype dtype, bool is_greatest) {
  if (dtype == OKL_BOOLEAN) return okl_term_bool(is_greatest);
  if (okl_kind_of(dtype) == OKL_KIND_REAL) return okl_term_double(is_greatest ? INFINITY : -INFINITY);
  uint64_t most = UINT64_MAX >> (64 - 8 * okl_element_bytes(dtype));
  if (okl_is_unsigned_type(dtype)) return okl_term_uint64(is_greatest ? most : 0);
  return okl_term_int64(is_greatest ? (int64_t)(most / 2) : ~(int64_t)(most / 2));
}

okl_term okl_identity_of(okl_reduction how, okl_dtype dtype) {
  switch (how) {
  case OKL_REDUCE_MIN:
  case OKL_REDUCE_ARGMIN: return extreme_of(dtype, true);
  case OKL_REDUCE_MAX:
  case OKL_REDUCE_ARGMAX: return extreme_of(dtype, false);
  case OKL_REDUCE_FIND_FIRST: return okl_term_int64(INT64_MAX);
  case OKL_REDUCE_FIND_LAST: return okl_term_int64(-1);
  default: return okl_term_bool(how == OKL_REDUCE_PROD || how == OKL_REDUCE_ALL);
  }
}

/* A NaN beats any number, and of two that tie the first wins. A lane that meets the places in order needs
 * only the last function; it keeps the identity's place if no element beats that. */
static void write_pair_monoid(FILE *source, const okl_fusion *fusion) {
  char beats = fusion->form.how == OKL_REDUCE_ARGMAX ? '>' : '<';
  fprintf(source,
          "typedef struct { array_value value; long place; } array_total;\n"
          "#define ARRAY_NOWHERE 0x7fffffffffffffff\n"
          "#define ARRAY_IDENTITY {ARRAY_NEUTRAL, ARRAY_NOWHERE}\n"
          "array_total array_pick(const bool second, const array_total a, const array_total b) {\n"
          "  return {second ? b.value : a.value, second ? b.place : a.place};\n"
          "}\n"
          "bool array_beats(const array_value b, const array_value a) { return !(a %c= b) & (a == a); }\n"
          "array_total array_merge(const array_total a, const array_total b) {\n"
          "  const bool tie_wins = !array_beats(a.value, b.value) & (b.place < a.place);\n"
          "  return array_pick(array_beats(b.value, a.value) | tie_wins, a, b);\n"
          "}\n"
          "array_total array_merge_later(const array_total a, const array_total b) {\n"
          "  return array_pick(array_beats(b.value, a.value), a, b);\n"
          "}\n",
          beats);
}

static const char *result_text(const okl_fusion *fusion) {
  if (okl_total_is_pair(fusion)) return "total.place == ARRAY_NOWHERE ? 0 : total.place";
  if (fusion->form.how == OKL_REDUCE_FIND_FIRST) return "total == ARRAY_IDENTITY ? -1 : total";
  if (fusion->form.how != OKL_REDUCE_MEAN) return "total";
  return okl_part_type(total_type(fusion)) == OKL_FLOAT ? "total / (float)count" : "total / (double)count";
}

void okl_write_monoid(FILE *source, const okl_fusion *fusion) {
  okl_term identity = okl_identity_of(fusion->form.how, element_type(fusion));
  fprintf(source, "typedef %s array_value;\n#define ARRAY_NEUTRAL (array_value)(",
          okl_dtype_name(total_type(fusion)));
  okl_write_literal(source, &identity);
  fputs(")\n", source);
  if (okl_total_is_pair(fusion)) {
    write_pair_monoid(source, fusion);
  } else {
    fputs("typedef array_value array_total;\n#define ARRAY_IDENTITY ARRAY_NEUTRAL\n"
          "array_total array_merge(const array_total a, const array_total b) { return ",
          source);
    okl_write_operation(source, merging_op(fusion), total_type(fusion), (const char *[]){"a", "b"});
    fputs("; }\n", source);
  }
  const char *type = okl_dtype_name(fusion->form.dtype);
  fprintf(source, "%s array_result(const array_total total, const long count) { return (%s)(%s); }\n", type,
          type, result_text(fusion));
}

void okl_write_element(FILE *source, const okl_fusion *fusion) {
  const okl_form *form = &fusion->form;
  okl_write_steps(source, fusion, 0);
  if (!okl_gives_place(form->how)) {
    fprintf(source, "const array_total element = v%d;\n", form->result);
    return;
  }
  fputs("const long place = ", source);
  okl_write_access(source, fusion, form->place);
  fprintf(source,
          okl_total_is_pair(fusion) ? ";\nconst array_total element = {v%d, place};\n"
                                    : ";\nconst array_total element = v%d ? place : ARRAY_IDENTITY;\n",
          form->result);
}

void okl_write_element_merge(FILE *source, const okl_fusion *fusion) {
  bool is_in_order = okl_total_is_pair(fusion) && __builtin_popcount(fusion->form.marked) == 1;
  fprintf(source, "own = array_merge%s(own, element);\n", is_in_order ? "_later" : "");
}

/* How @reduce and the collectives spell the merge, which they then do more quickly; or NULL. Their min and
 * max would skip a NaN. */
static const char *own_operator(const okl_fusion *fusion) {
  okl_number_kind kind = okl_kind_of(total_type(fusion));
  okl_op op = merging_op(fusion);
  if (op == OKL_OP_ADD || op == OKL_OP_MULTIPLY)
    return kind == OKL_KIND_COMPLEX ? NULL : op == OKL_OP_ADD ? "+" : "*";
  return kind != OKL_KIND_INTEGER ? NULL : op == OKL_OP_MAXIMUM ? "max" : "min";
}

/* Three reductions of numbers are far quicker than one of structs. */
static void write_pair_merge(FILE *source, const okl_fusion *fusion) {
  fputs("array_value best = ARRAY_NEUTRAL;\nlong first_best = ARRAY_NOWHERE, first_nan = ARRAY_NOWHERE;\n",
        source);
  okl_open_lanes(source, fusion, false);
  fprintf(source, "@reduce best = %s(best, kept);\n", merging_op(fusion) == OKL_OP_MAXIMUM ? "max" : "min");
  fputs("@reduce first_nan = min(first_nan, kept != kept ? kept_place : ARRAY_NOWHERE);\n}\n", source);
  okl_open_lanes(source, fusion, false);
  fprintf(source,
          "@reduce first_best = min(first_best, kept == best ? kept_place : ARRAY_NOWHERE);\n}\n"
          "const bool has_nan = first_nan != ARRAY_NOWHERE;\n"
          "const array_total total = {has_nan ? %s : best, has_nan ? first_nan : first_best};\n",
          okl_kind_of(total_type(fusion)) == OKL_KIND_REAL ? "NAN" : "best");
}

void okl_write_lane_merge(FILE *source, const okl_fusion *fusion) {
  if (okl_total_is_pair(fusion)) {
    write_pair_merge(source, fusion);
    return;
  }
  const char *op = own_operator(fusion);
  fputs("array_total total = ARRAY_IDENTITY;\n", source);
  okl_open_lanes(source, fusion, false);
  if (!op) fputs("@reduce(ARRAY_IDENTITY) total = array_merge(total, kept);\n}\n", source);
  else fprintf(source, op[1] ? "@reduce total = %s(total, kept);\n}\n" : "@reduce total %s= kept;\n}\n", op);
}

void okl_write_lane_scan(FILE *source, const okl_fusion *fusion) {
  const char *op = own_operator(fusion);
  fprintf(source, "@inclusive_scan(%s, own)", op ? op : "array_merge");
}
