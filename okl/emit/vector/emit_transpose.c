/* Prints the transposed copies of @shared arrays, and the code that renews them. */
#include "okl/emit/vector/emit.h"
#include "okl/emit/vector/transpose.h"

static okl_scalar element_of(const okl_transposed *copy) {
  return okl_element_type(copy->array->type)->scalar;
}

void okl_declare_copies(okl_printer *printer, const okl_transposer *transposer, const okl_symbol *array) {
  const okl_transposed_list *copies = okl_map_get(&transposer->copies_of, array);
  if (!copies) return;
  okl_each (entry, copies) {
    const okl_transposed *copy = *entry;
    okl_print_line(printer, "__attribute__((aligned(64))) %s %s[%ld][%ld][%ld];",
                   okl_scalar_text(element_of(copy)), okl_symbol_text(printer, copy->copy),
                   (long)copy->planes, (long)copy->columns, (long)copy->rows);
    okl_print_line(printer, "bool okl_stale%d = 1;", copy->id);
  }
}

/* Swaps the two off-diagonal `half` by `half` squares in each square of twice that size. */
static void print_swap(okl_text *out, const char *type, int side, int half) {
  for (int row = 0; row < side; ++row) {
    okl_text_format(out, "  %s r%d_%d = __builtin_shufflevector(r%d_%d, r%d_%d", type, row, 2 * half,
                    row & ~half, half, row | half, half);
    for (int lane = 0; lane < side; ++lane)
      okl_text_format(out, ", %d", (lane & half ? side : 0) + (lane & ~half) + (row & half));
    okl_text_put(out, ");\n");
  }
}

/* Defines the function that transposes one square of `side` vectors in registers. */
static const char *square_function(okl_printer *printer, okl_scalar element, int side) {
  const char *type = okl_vector_type(printer, element, side), *scalar = okl_scalar_text(element);
  const char *name = okl_format(&printer->unit->arena, "%s_transpose", type);
  if (!okl_first_use(printer, name)) return name;
  okl_text *out = &printer->prelude;
  okl_text_format(out,
                  "__attribute__((always_inline))\nstatic inline void %s(%s *to, long to_step, const %s "
                  "*from, long from_step) {\n",
                  name, scalar, scalar);
  for (int row = 0; row < side; ++row)
    okl_text_format(out, "  %s r%d_1 = *(const %su *)(from + %d * from_step);\n", type, row, type, row);
  for (int half = 1; half < side; half *= 2) print_swap(out, type, side, half);
  for (int row = 0; row < side; ++row)
    okl_text_format(out, "  *(%su *)(to + %d * to_step) = r%d_%d;\n", type, row, row, side);
  okl_text_put(out, "}\n");
  return name;
}

/* The last square on each side steps back to end at the edge, and overlaps the one before. */
static void print_transposition(okl_printer *printer, const okl_transposed *copy) {
  okl_scalar element = element_of(copy);
  long rows = copy->rows, columns = copy->columns;
  int side = printer->unit->request->vector.bytes / okl_scalar_bytes(element);
  while (side > rows || side > columns) side /= 2;
  okl_print_line(printer, "if (okl_stale%d)", copy->id);
  okl_print_line(printer, "  for (long okl_p = 0; okl_p < %ld; ++okl_p)", (long)copy->planes);
  okl_print_line(printer, "    for (long okl_r = 0; okl_r < %ld; okl_r += %d)", rows, side);
  okl_print_line(printer, "      for (long okl_c = 0; okl_c < %ld; okl_c += %d) {", columns, side);
  okl_print_line(printer,
                 "        long okl_row = okl_r < %ld ? okl_r : %ld, okl_column = okl_c < %ld ? okl_c : %ld;",
                 rows - side, rows - side, columns - side, columns - side);
  okl_print_line(printer, "        %s(&%s[okl_p][okl_column][okl_row], %ld,",
                 square_function(printer, element, side), okl_symbol_text(printer, copy->copy), rows);
  okl_print_line(printer, "            (const %s *)&%s + (okl_p * %ld + okl_row) * %ld + okl_column, %ld);",
                 okl_scalar_text(element), okl_symbol_text(printer, copy->array), rows, columns, columns);
  okl_print_line(printer, "      }");
  okl_print_line(printer, "okl_stale%d = 0;", copy->id);
}

void okl_update_copies(okl_printer *printer, const okl_transposer *transposer, const okl_copy_uses *uses) {
  okl_each (copy, &uses->read) print_transposition(printer, *copy);
  okl_each (array, &uses->written) {
    const okl_transposed_list *copies = okl_map_get(&transposer->copies_of, *array);
    if (copies)
      okl_each (copy, copies) okl_print_line(printer, "okl_stale%d = 1;", (*copy)->id);
  }
}
