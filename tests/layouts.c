/* okl/layout.h and `okl layout`: known results, messages, and views of arrays. */
#include "okl/layout.h"
#include "tests/support/support.h"

#define TEXT_OF(layout) okl_layout_print(layout, (char[OKL_LAYOUT_TEXT_BYTES]){0})

static okl_layout parsed(const char *text) {
  okl_layout value;
  assert_ok(okl_layout_parse(text, &value));
  return value;
}

Test(layouts, expressions_have_their_known_values) {
  static const char *const cases[][2] = {
      {" ( 2 ,\t(3,4) )\r\n: (1,(2,6))", "(2,(3,4)):(1,(2,6))"},
      {"(_4,_8):(_1,_-4)", "(4,8):(1,-4)"},
      {"((4),(8,))", "(4,(8,))"},
      {"(3:3,_,2)", "(3:3,_,2)"},
      {"layout((2,(3,4)))", "(2,(3,4)):(1,(2,6))"},
      {"layout((2:1,3:8))", "(2,3):(1,8)"},
      {"row_major((2,(3,4)))", "(2,(3,4)):(12,(4,1))"},
      {"(size((2,(3,4)),1,0),rank((2,(3,4))),depth((2,(3,4))),cosize((4,4):(1,5)))", "(3,2,2,19)"},
      {"shape((2,3):(3,1)):stride((5,5):(7,0))", "(2,3):(7,0)"},
      {"index((3,(2,3)):(3,(12,1)),(1,5))", "17"},
      {"coordinate((3,(2,3)):(3,(12,1)),17)", "(1,(1,2))"},
      {"slice((3,(2,3)):(3,(12,1)),(_,(1,_)))", "offset((3,3):(3,1),12)"},
      {"flatten((2,(3,4)))", "(2,3,4):(1,2,6)"},
      {"coalesce((2,(1,6)):(1,(6,2)))", "12:1"},
      {"coalesce((2,(1,6)):(1,(6,2)),(1,1))", "(2,6):(1,2)"},
      {"filter((4,2,3):(1,0,4))", "12:1"},
      {"composition((6,2):(8,2),(4,3):(3,1))", "((2,2),3):((24,2),8)"},
      {"composition((12,(4,8)):(59,(13,1)),(3:4,8:2))", "(3,(2,4)):(236,(26,1))"},
      {"complement(4:2,24)", "(2,3):(1,8)"},
      {"right_inverse((4,8):(8,1))", "(8,4):(4,1)"},
      {"left_inverse((4,4):(1,5))", "(5,4):(1,4)"},
      {"logical_divide((4,2,3):(2,1,8),4:2)", "((2,2),(2,3)):((4,1),(2,8))"},
      {"logical_divide(10,4)", "(4,3):(1,4)"},
      {"zipped_divide((4,9),(2,3))", "((2,3),(2,3)):((1,4),(2,12))"},
      {"tiled_divide((4,9,5),(2,3))", "((2,3),2,3,5):((1,4),2,12,36)"},
      {"logical_product((2,2):(4,1),6:1)", "((2,2),(2,3)):((4,1),(2,8))"},
      {"blocked_product((2,5):(5,1),(3,4))", "((2,3),(5,4)):((5,10),(1,30))"},
      {"blocked_product((4,4):(1,5),2)", "((4,2),(4,1)):((1,20),(5,0))"},
      {"raked_product((2,5):(5,1),(3,4))", "((3,2),(4,5)):((10,5),(30,1))"},
      {"index(swizzle((8,8):(8,1),3,0,3),(2,1))", "19"},
      {"cosize(swizzle(offset(1,-2),1,0,1))", "0"},
      {"tile(swizzle((8,8):(8,1),3,0,3),(4,4),(1,1))", "swizzle(offset((4,4):(8,1),36),3,0,3)"},
      {"tile((6,8),(3,4),(1,_))", "offset((3,4,2):(1,6,24),3)"},
      {"tile((6,8),(_,2),3)", "offset((6,2):(1,6),36)"},
      {"partition((2,4):(1,10),4,3)", "offset(2:20,11)"},
      {"partition((4,6),(2,3):(3,1),5)", "offset((2,2):(2,12),9)"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    okl_layout value = parsed(cases[i][0]), again = parsed(cases[i][1]);
    cr_expect(okl_layout_equal(&value, &again), "%s is %s", cases[i][0], TEXT_OF(&value));
    cr_expect(!strcmp(TEXT_OF(&again), cases[i][1]), "%s prints as %s", cases[i][1], TEXT_OF(&again));
  }
}

Test(layouts, a_fault_is_shown_with_both_sides) {
  static const char *const cases[][2] = {
      {"composition((6,2):(8,2),4:4)",
       "composition((6,2):(8,2), 4:4): the stride 4 does not divide the extent"},
      {"composition((4,4):(1,10),6)", "4:1 holds 4 steps of 1, which does not divide the extent 6"},
      {"composition((4,4):(1,10),(4,4):(1,1))", "together reach 6 in the mode 4:1"},
      {"complement((2,2):(1,3),12)", "2:1 spans 2, which does not divide the next stride, 3"},
      {"left_inverse((4,4):(1,2))", "the modes 4:1 and 4:2 overlap"},
      {"left_inverse(4:0)", "many coordinates one index"},
      {"right_inverse(4:-1)", "negative stride"},
      {"tile((6,8),(4,4),0)", "tile((6,8), (4,4), 0): 4:1 spans 4, which does not divide 6"},
      {"tile((6,8),(3,4),(2,0))", "the coordinate 2 is outside"},
      {"tile((6,8),(3,4,1),0)", "(3,4,1) has 3 modes, but (6,8):(1,6) has only 2"},
      {"partition((4,4),(2,2):(1,4),0)", "does not number its 4 workers"},
      {"coordinate((4,4):(1,5),4)", "no coordinate of (4,4):(1,5) has the index 4"},
      {"index((4,4),(1,2,3))", "(1,2,3) has rank 3, but (4,4):(1,4) has rank 2"},
      {"(2,(3,4)):(1,2)", "the shape (2,(3,4)) and the stride (1,2) are not nested alike"},
      {"(2,0):(1,2)", "each must be at least 1"},
      {"swizzle(64,3,0,2)", "overlap"},
      {"complement(swizzle(64,3,0,3))", "cannot have a swizzle"},
      {"layout((4294967296,4294967296))", "does not fit in 64 bits"},
      {"3:9223372036854775807", "does not fit in 64 bits"},
      {"99999999999999999999", "does not fit in 64 bits"},
      {"(2,3):(1 2)", "expected ',' or ')'\n  (2,3):(1 2)\n           ^"},
      {"", "expected a number"},
      {"4:1 x", "expected the end"},
      {"coalese(4)", "did you mean 'coalesce'?"},
      {"tile(4,2)", "it takes 3 arguments"},
      {"((((((((((((((((((((((((((((((1", "nest at most"},
  };
  okl_layout value = parsed("7");
  for (size_t i = 0; i < COUNT_OF(cases); ++i)
    expect_error(okl_layout_parse(cases[i][0], &value), OKL_ERROR_ARGUMENT, cases[i][1]);
  cr_expect(okl_layout_equal(&value, OKL_TUPLE(7)));

  okl_status status = OKL_OK;
  while (status == OKL_OK) status = okl_layout_tuple(2, (const okl_layout *[]){&value, &value}, &value);
  expect_error(status, OKL_ERROR_ARGUMENT, "at most 64 modes");
  expect_error(okl_layout_coalesce(NULL, &value), OKL_ERROR_ARGUMENT, "NULL");
  expect_error(okl_layout_coalesce(&(okl_layout){{0}}, &value), OKL_ERROR_ARGUMENT, "never set");
  expect_error(okl_layout_indices(OKL_TUPLE(4), 2, 3, (int64_t[3]){0}), OKL_ERROR_ARGUMENT, "of size 4");
}

Test(layouts, the_deepest_value_can_be_read_back) {
  okl_layout value = parsed("4:1");
  int depth = 0;
  while (okl_layout_tuple(1, (const okl_layout *[]){&value}, &value) == OKL_OK) ++depth;
  expect_contains(okl_error_message(), "at most 23 deep");
  cr_expect_eq(depth, 23);
  assert_ok(okl_layout_apply("offset", 2, (const okl_layout *[]){&value, OKL_TUPLE(1)}, &value));
  assert_ok(okl_layout_swizzle(&value, 1, 0, 1, &value));
  okl_layout again = parsed(TEXT_OF(&value));
  cr_expect(okl_layout_equal(&value, &again));
}

Test(layouts, an_excerpt_ends_between_characters) {
  const char *spaced = format_text("?%58s", "");
  expect_error(okl_layout_parse(format_text("%s\u00d7", spaced), &(okl_layout){{0}}), OKL_ERROR_ARGUMENT,
               format_text("%s\n", spaced));
}

/* ---- Arrays ---- */

/* 1, 2, 3, ... in column-major order. */
static okl_array *counting(okl_device *device, int rows, int columns) {
  okl_array *run, *matrix;
  assert_ok(okl_array_range(device, OKL_INT32, okl_term_of(1), okl_term_of(rows * columns + 1),
                            okl_term_of(1), &run));
  assert_ok(okl_array_evaluate(run));
  assert_ok(okl_array_reshape(run, OKL_SHAPE(rows, columns), OKL_FORTRAN_ORDER, &matrix));
  okl_array_free(run);
  return matrix;
}

static void expect_rows_array(const okl_array *array, const int *expected, size_t count) {
  int values[64];
  cr_assert_eq(okl_array_describe(array).count, (int64_t)count);
  assert_ok(okl_array_read(array, OKL_INT32, values));
  cr_expect_arr_eq(values, expected, count * sizeof *values);
}
#define expect_rows(array, ...)                                                                              \
  expect_rows_array(array, LIST(int, __VA_ARGS__), COUNT_OF(LIST(int, __VA_ARGS__)))

Test(layouts, tiles_and_shares_view_an_array) {
  for_each_device(device) {
    okl_array *a = counting(device, 6, 8), *tile, *share, *column;
    assert_ok(okl_array_tile(a, OKL_TUPLE(3, 4), OKL_TUPLE(0, 1), &tile));
    expect_rows(tile, 25, 31, 37, 43, 26, 32, 38, 44, 27, 33, 39, 45);
    assert_ok(okl_array_tile(tile, OKL_TUPLE(3, 1), OKL_TUPLE(0, 1), &column));
    expect_rows(column, 31, 32, 33);
    assert_ok(okl_array_partition(tile, OKL_TUPLE(3, 2), OKL_TUPLE(0, 0), &share));
    expect_rows(share, 25, 37);
    assert_ok(okl_array_fill(share, -1));
    int values[6][8];
    assert_ok(okl_array_read(a, OKL_INT32, values));
    cr_expect_arr_eq(values[0], LIST(int, 1, 7, 13, 19, -1, 31, -1, 43), sizeof values[0]);
    for (okl_array **each = (okl_array *[]){a, tile, share, column, NULL}; *each; ++each)
      okl_array_free(*each);
  }
}

Test(layouts, tiles_come_in_column_major_order) {
  static const int firsts[] = {1, 3, 13, 15, 25, 27};
  okl_array *a = counting(serial_device(), 4, 9), *tile;
  okl_layout layout;
  int64_t count;
  assert_ok(okl_layout_of(a, &layout));
  assert_ok(okl_layout_tile_count(&layout, OKL_TUPLE(2, 3), &count));
  cr_assert_eq(count, 6);
  for (int i = 0; i < count; ++i) {
    int x = firsts[i];
    assert_ok(okl_array_tile(a, OKL_TUPLE(2, 3), OKL_TUPLE(i), &tile));
    expect_rows(tile, x, x + 4, x + 8, x + 1, x + 5, x + 9);
    okl_array_free(tile);
  }
  int64_t indices[12];
  assert_ok(okl_layout_zipped_divide(&layout, OKL_TUPLE(2, 3), &layout));
  assert_ok(okl_layout_indices(&layout, 0, 12, indices));
  cr_expect_arr_eq(indices, LIST(int64_t, 0, 1, 4, 5, 8, 9, 2, 3, 6, 7, 10, 11), sizeof indices);
  okl_array_free(a);
}

Test(layouts, any_layout_gathers_and_scatters) {
  okl_layout swizzled = parsed("swizzle((2,(2,2)):(4,(1,2)),1,0,2)");
  for_each_device(device) {
    okl_array *a = counting(device, 8, 1), *seen;
    assert_ok(okl_layout_gather(a, &swizzled, &seen));
    cr_expect_eq(okl_array_describe(seen).shape.rank, 2);
    expect_rows(seen, 1, 2, 3, 4, 6, 5, 8, 7);
    okl_layout plain = parsed("(2,4)");
    assert_ok(okl_layout_scatter(a, &plain, okl_term_of(seen)));
    expect_rows(a, 1, 6, 2, 5, 3, 8, 4, 7);
    assert_ok(okl_layout_scatter(a, &swizzled, okl_term_of(9)));
    expect_rows(a, 9, 9, 9, 9, 9, 9, 9, 9);
    okl_array_free(seen);
    okl_array_free(a);
  }
}

Test(layouts, a_view_stays_within_its_array) {
  okl_array *a = counting(serial_device(), 4, 2), *view, *other;
  okl_layout nested = parsed("((2,2),2):((4,1),2)"), windows = parsed("(3,2):(1,1)");
  assert_ok(okl_layout_view(a, &nested, &view));
  cr_expect(okl_array_describe(view).shape.rank == 3 && !okl_array_describe(view).read_only);
  expect_rows(view, 1, 3, 2, 4, 5, 7, 6, 8);
  okl_array_free(view);
  assert_ok(okl_layout_view(a, &windows, &view));
  expect_rows(view, 1, 2, 2, 3, 3, 4);
  expect_error(okl_array_fill(view, 0), OKL_ERROR_ARGUMENT, "read-only");
  okl_array_free(view);

  expect_error(okl_layout_view(a, OKL_TUPLE(3, 3), &view), OKL_ERROR_ARGUMENT,
               "index 8, but the array has only 0 to 7");
  cr_expect_null(view);
  expect_error(okl_layout_gather(a, OKL_TUPLE(9), &view), OKL_ERROR_ARGUMENT, "reaches the index 8");
  okl_layout swizzled = parsed("swizzle(8,1,0,2)");
  expect_error(okl_layout_view(a, &swizzled, &view), OKL_ERROR_ARGUMENT, "gather or scatter");
  assert_ok(okl_formula(&other, "a[::2]", a));
  expect_error(okl_layout_view(other, OKL_TUPLE(2), &view), OKL_ERROR_ARGUMENT, "has gaps");
  okl_array_free(other);
  assert_ok(okl_formula(&other, "a[::-1]", a));
  assert_ok(okl_array_tile(other, OKL_TUPLE(2, 1), OKL_TUPLE(1, 1), &view));
  expect_rows(view, 6, 5);
  okl_array_free(view);
  okl_array_free(other);
  assert_ok(okl_array_read_only(a, &other));
  expect_error(okl_layout_scatter(other, OKL_TUPLE(2), okl_term_of(0)), OKL_ERROR_ARGUMENT, "read-only");
  okl_array_free(other);
  assert_ok(okl_formula(&other, "a + 1", a));
  expect_error(okl_array_tile(other, OKL_TUPLE(2), OKL_TUPLE(0), &view), OKL_ERROR_ARGUMENT, "lazy");
  okl_array_free(other);
  okl_array_free(a);
}

/* ---- The command ---- */

static const char *command(int status, const char *arguments) {
  return shell(status, format_text("'%s' layout %s", built_file("bin/okl"), arguments));
}

Test(layouts, the_command_prints_tables_and_values) {
  cr_expect_str_eq(command(0, "'(2,3):(8,1)' 'size((2,3))'"),
                   "(2,3):(8,1)\n     0  1  2\n  +---------\n0 |  0  1  2\n1 |  8  9 10\n6\n");
  cr_expect_str_eq(command(0, "-q 'complement(4:2, 24)'"), "(2,3):(1,8)\n");
  expect_contains(command(0, "'layout((2,2,2))'"), "(_,_,1)\n    0 1\n  +----\n0 | 4 6\n");
  expect_contains(command(0, "--threads '(2,3)' '(2,2):(2,1)'"), "0 | T0V0 T1V0    .\n1 | T0V1 T1V1    .\n");
  expect_contains(command(1, "--threads 3 '(2,2)'"), "the tile has only 3");
  expect_contains(command(1, "'layout((1024,1024))'"), "at most 65536 cells");
  expect_contains(command(1, "'(2,3'"), "expected ',' or ')'");
}

Test(layouts, a_picture_gives_each_thread_a_colour) {
  const char *fills =
      command(0, "--svg -t '(2,2)' '(2,2):(2,1)' | grep -o 'fill=\"#......\" stroke' | sort | uniq -c");
  cr_expect_str_eq(fills, "      2 fill=\"#c6dbf7\" stroke\n      2 fill=\"#ffdcb8\" stroke\n");
  expect_contains(command(0, "--svg 4:2"), ">6</text>\n</svg>\n");
}
