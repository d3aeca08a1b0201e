/* The plain form of @mma and @elements, in which an accumulator is a shared array. */
#include "okl/passes/matrix/writer.h"

typedef okl_matrix_writer writer;

enum { MOST_UNROLLED_TRIPS = 32 }; /* Unrolled, a lane's loads overlap. */

static void write_element(const writer *w, okl_symbol *row, okl_symbol *column) {
  okl_matrix_place place = {{row, column}};
  if (!okl_is_product(w)) {
    okl_matrix_add(w, okl_matrix_part(w, w->statement, place));
    return;
  }
  okl_symbol *sum = okl_matrix_let(w, "sum", okl_matrix_start(w, place));
  place.at[OKL_DEPTH] = okl_matrix_index(w, OKL_DEPTH);
  writer step = okl_matrix_for(w, place.at[OKL_DEPTH], okl_matrix_count(w, OKL_DEPTH), 0);
  okl_matrix_add(&step, okl_matrix_step(w, okl_matrix_use(w, sum), place));
  okl_matrix_assign(w, okl_matrix_part(w, w->target, place), okl_matrix_use(w, sum));
}

void okl_write_lane_per_element(const writer *w) {
  okl_symbol *row = okl_matrix_index(w, OKL_ROW), *column = okl_matrix_index(w, OKL_COLUMN);
  writer rows = okl_matrix_inner(w, row, okl_matrix_count(w, OKL_ROW), w->ranges[OKL_ROW].most, 1);
  writer lane =
      okl_matrix_inner(&rows, column, okl_matrix_count(w, OKL_COLUMN), w->ranges[OKL_COLUMN].most, 0);
  write_element(&lane, row, column);
}

void okl_write_strided_elements(const writer *w) {
  okl_unit *unit = w->unit;
  okl_symbol *lane, *trip = okl_matrix_counter(w, "trip");
  okl_node *lanes;
  int length = w->ranges[OKL_COLUMN].most, total = w->ranges[OKL_ROW].most * length;
  writer all = okl_matrix_all_lanes(w, &lane, &lanes);
  okl_node *trips = okl_arithmetic(unit, okl_plus(unit, okl_clone(unit, lanes), total - 1), OKL_DIVIDE,
                                   okl_clone(unit, lanes));
  int64_t known;
  bool is_short = okl_integer_value(trips, &known) && known <= MOST_UNROLLED_TRIPS;
  bool is_even = okl_integer_value(lanes, &known) && total % known == 0;
  writer body = okl_matrix_for(&all, trip, trips, is_short ? OKL_UNROLL_FULLY : 0);
  okl_node *first = okl_arithmetic(unit, okl_matrix_use(w, trip), OKL_MULTIPLY, lanes);
  okl_symbol *element =
      okl_matrix_let(&body, "element", okl_arithmetic(unit, first, OKL_ADD, okl_matrix_use(w, lane)));
  okl_symbol *at[2];
  okl_node *exists = NULL;
  for (int axis = 0; axis < 2; ++axis) {
    at[axis] = okl_matrix_let_index(&body, axis,
                                    okl_matrix_with(w, element, axis ? OKL_REMAINDER : OKL_DIVIDE, length));
    if (w->ranges[axis].count || (axis == OKL_ROW && !is_even))
      exists = okl_make_and(unit, exists, okl_matrix_in_range(w, axis, at[axis]));
  }
  writer inside = okl_matrix_if(&body, exists, NULL);
  write_element(&inside, at[OKL_ROW], at[OKL_COLUMN]);
}
