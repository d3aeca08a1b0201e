/* Prints how a reduction or scan combines its elements. Each merge is associative and commutative, but for
 * rounding. */
#include "lib/array/folding.h"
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

/* A NaN beats any number, and of two that tie the first wins. */
static void write_pair_monoid(FILE *source, const okl_fusion *fusion) {
  fprintf(source,
          "typedef struct { array_value value; long place; } array_total;\n"
          "#define ARRAY_IDENTITY {ARRAY_NEUTRAL, 0x7fffffffffffffff}\n"
          "array_total array_merge(const array_total a, const array_total b) {\n"
          "  const bool a_nan = a.value != a.value, b_nan = b.value != b.value;\n"
          "  const bool tie = (a.value == b.value) | (a_nan & b_nan);\n"
          "  const bool wins = (b.value %c a.value) | (b_nan & !a_nan) | (tie & (b.place < a.place));\n"
          "  const array_total both = {wins ? b.value : a.value, wins ? b.place : a.place};\n"
          "  return both;\n"
          "}\n",
          fusion->form.how == OKL_REDUCE_ARGMAX ? '>' : '<');
}

static const char *result_text(const okl_fusion *fusion) {
  if (okl_total_is_pair(fusion)) return "total.place";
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

/* The language's own operators may combine lanes in any order, which is quicker. Its min and max skip a NaN.
 */
void okl_write_lane_merge(FILE *source, const okl_fusion *fusion) {
  okl_number_kind kind = okl_kind_of(total_type(fusion));
  okl_op op = merging_op(fusion);
  if ((op == OKL_OP_ADD || op == OKL_OP_MULTIPLY) && kind != OKL_KIND_COMPLEX)
    fprintf(source, "@reduce total %c= own;\n", op == OKL_OP_ADD ? '+' : '*');
  else if (kind == OKL_KIND_INTEGER && !okl_total_is_pair(fusion))
    fprintf(source, "@reduce total = %s(total, own);\n", op == OKL_OP_MAXIMUM ? "max" : "min");
  else fputs("@reduce(ARRAY_IDENTITY) total = array_merge(total, own);\n", source);
}
