/* The algebra keeps its laws on random layouts, and kernels compute what the host does. LAYOUT_CASES sets the
 * number of cases for each law. */
#include "okl/layout.h"
#include "tests/support/support.h"

#include <stdlib.h>

#define TEXT_OF(layout) okl_layout_print(layout, (char[OKL_LAYOUT_TEXT_BYTES]){0})

enum { MOST_LEAVES = 4, MOST_SIZE = 1 << 16 };

static int below(int bound) {
  static uint64_t state = 9;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (int)(state >> 33) % bound;
}

static int rounds(void) {
  const char *text = getenv("LAYOUT_CASES");
  return text ? (int)strtol(text, NULL, 10) : 500;
}

static okl_layout nested(int count, const int64_t *numbers, int inner) {
  okl_layout first, rest;
  if (!inner) return *okl_layout_numbers(count, numbers, &first);
  const okl_layout *items[] = {okl_layout_numbers(inner, numbers, &first),
                               okl_layout_numbers(count - inner, numbers + inner, &rest)};
  assert_ok(okl_layout_tuple(2, items, &first));
  return first;
}

typedef enum spacing { PACKED, GAPPED, ANY } spacing;

static okl_layout random_layout(spacing kind, int most_leaves) {
  int64_t shape[MOST_LEAVES] = {0}, stride[MOST_LEAVES] = {0}, next = 1;
  int count = 1 + below(most_leaves), inner = below(count);
  for (int placed = 0; placed < count; ++placed) {
    int leaf = below(count);
    while (shape[leaf]) leaf = (leaf + 1) % count;
    if (kind != PACKED && !below(4)) next *= 2 + below(2);
    shape[leaf] = LIST(int, 1, 2, 2, 3, 4, 4, 6)[below(7)];
    stride[leaf] = kind == ANY && !below(3) ? below(9) : next;
    next *= shape[leaf];
  }
  okl_layout layout = nested(count, shape, inner), strides = nested(count, stride, inner);
  assert_ok(okl_layout_make(&layout, &strides, &layout));
  return layout;
}

typedef struct table {
  int64_t size, at[MOST_SIZE];
} table;

/* It is valid until four more are made. */
static const table *tabulate(const okl_layout *layout) {
  static table tables[4];
  static int next;
  table *t = &tables[next++ % 4];
  okl_layout_info info;
  assert_ok(okl_layout_describe(layout, &info));
  cr_assert_leq(t->size = info.size, MOST_SIZE);
  assert_ok(okl_layout_indices(layout, 0, t->size, t->at));
  return t;
}

static int compare(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static const table *sorted(const okl_layout *layout) {
  table *t = (table *)tabulate(layout);
  qsort(t->at, (size_t)t->size, sizeof *t->at, compare);
  return t;
}

static bool same(const table *a, const table *b) {
  return a->size == b->size && !memcmp(a->at, b->at, (size_t)a->size * sizeof *a->at);
}

/* Whether outer(inner(i)) is result(i), or i if that is NULL, wherever `outer` is defined. */
static bool composes(const table *outer, const table *inner, const table *result) {
  for (int64_t i = 0; i < inner->size; ++i) {
    if (inner->at[i] >= outer->size && result) continue;
    if (inner->at[i] >= outer->size || outer->at[inner->at[i]] != (result ? result->at[i] : i)) return false;
  }
  return !result || result->size == inner->size;
}

#define expect_law(holds, a, b) cr_assert(holds, "%s fails for %s and %s", #holds, TEXT_OF(a), TEXT_OF(b))

Test(layout_laws, printing_and_coalescing_keep_the_function) {
  for (int round = rounds(); round--;) {
    okl_layout a = random_layout(ANY, MOST_LEAVES), b;
    assert_ok(okl_layout_parse(TEXT_OF(&a), &b));
    expect_law(okl_layout_equal(&a, &b), &a, &b);
    assert_ok(okl_layout_coalesce(&a, &b));
    expect_law(same(tabulate(&a), tabulate(&b)), &a, &b);
  }
}

Test(layout_laws, a_composition_is_right_or_refused) {
  int composed = 0;
  for (int round = rounds(); round--;) {
    okl_layout a = random_layout(ANY, MOST_LEAVES), b = random_layout(ANY, 3), result;
    if (okl_layout_composition(&a, &b, &result) != OKL_OK) continue;
    expect_law(composes(tabulate(&a), tabulate(&b), tabulate(&result)), &a, &b);
    ++composed;
  }
  cr_expect_gt(composed, rounds() / 3);
}

Test(layout_laws, a_layout_and_its_complement_cover_each_index_once) {
  for (int round = rounds(); round--;) {
    okl_layout a = random_layout(GAPPED, 3), rest, both;
    int bound = 1 + below(300);
    assert_ok(okl_layout_complement(&a, bound, &rest));
    assert_ok(okl_layout_tuple(2, (const okl_layout *[]){&a, &rest}, &both));
    const table *all = sorted(&both);
    expect_law(all->size >= bound && same(all, tabulate(OKL_TUPLE(all->size))), &a, &rest);
    expect_law(same(tabulate(&rest), sorted(&rest)), &a, &rest);
  }
}

Test(layout_laws, inverses_and_coordinates_undo_a_layout) {
  for (int round = rounds(); round--;) {
    okl_layout a = random_layout(ANY, 3), inverse, place;
    assert_ok(okl_layout_right_inverse(&a, &inverse));
    expect_law(composes(tabulate(&a), tabulate(&inverse), NULL), &a, &inverse);
    if (okl_layout_left_inverse(&a, &inverse) == OKL_OK)
      expect_law(composes(tabulate(&inverse), tabulate(&a), NULL), &a, &inverse);

    a = random_layout(GAPPED, 3);
    assert_ok(okl_layout_left_inverse(&a, &inverse));
    assert_ok(okl_layout_swizzle(&a, below(3), below(2), below(2) ? 2 : -3, &a));
    const table *t = tabulate(&a);
    int64_t index = t->at[below((int)t->size)], again;
    okl_layout_info info;
    assert_ok(okl_layout_coordinate(&a, index, &place));
    assert_ok(okl_layout_index(&a, &place, &again));
    assert_ok(okl_layout_describe(&a, &info));
    expect_law(again == index && index < info.cosize, &a, &place);
  }
}

Test(layout_laws, products_repeat_a_block_without_overlap) {
  for (int round = rounds(); round--;) {
    okl_layout a = random_layout(GAPPED, 3), b = random_layout(PACKED, 2), product, other;
    if (okl_layout_logical_product(&a, &b, &product) != OKL_OK) continue;
    const table *all = sorted(&product);
    bool is_distinct = all->size == tabulate(&a)->size * tabulate(&b)->size;
    for (int i = 1; i < all->size; ++i) is_distinct &= all->at[i - 1] < all->at[i];
    expect_law(is_distinct, &a, &b);
    assert_ok(okl_layout_mode_at(&product, 0, &other));
    expect_law(okl_layout_equal(&a, &other), &a, &b);
    assert_ok((round % 2 ? okl_layout_blocked_product : okl_layout_raked_product)(&a, &b, &other));
    expect_law(same(sorted(&product), sorted(&other)), &a, &b);
  }
}

Test(layout_laws, tiles_and_shares_are_the_slices_of_a_divide) {
  for (int round = rounds(); round--;) {
    int rows = 1 + below(4), columns = 1 + below(4), worker = below(rows * columns);
    const okl_layout *tiler = OKL_TUPLE(rows, columns);
    okl_layout a, divided, part, slice;
    assert_ok(okl_layout_make(OKL_TUPLE(rows * (1 + below(3)), columns * (1 + below(3))),
                              OKL_TUPLE(below(20) - 5, below(20)), &a));
    assert_ok((round % 2 ? okl_layout_logical_divide : okl_layout_tiled_divide)(&a, tiler, &divided));
    expect_law(same(sorted(&a), sorted(&divided)), &a, tiler);
    assert_ok(okl_layout_zipped_divide(&a, tiler, &divided));
    int64_t count;
    assert_ok(okl_layout_tile_count(&a, tiler, &count));
    int which = below((int)count);
    assert_ok(okl_layout_tile(&a, tiler, OKL_TUPLE(which), &part));
    assert_ok(okl_layout_slice(&divided, OKL_TUPLE(OKL_BLANK, which), &slice));
    expect_law(same(tabulate(&part), tabulate(&slice)), &a, tiler);
    assert_ok(okl_layout_partition(&a, tiler, OKL_TUPLE(worker), &part));
    assert_ok(okl_layout_slice(&divided, OKL_TUPLE(worker, OKL_BLANK), &slice));
    expect_law(same(tabulate(&part), tabulate(&slice)), &a, tiler);
  }
}

/* Each kernel gets the extent and the strides of its matrix at run time. */
Test(layout_laws, kernels_compute_the_indices_that_the_host_does) {
  enum { CASES = 24, SAMPLES = 32 };
  for (int round = 0; round < rounds(); round += 500) {
    static int64_t expected[CASES * SAMPLES];
    const char *body = "";
    for (int c = 0; c < CASES;) {
      okl_layout a = random_layout(ANY, MOST_LEAVES), b = random_layout(GAPPED, 2), result;
      const char *forms[] = {format_text("swizzle(%s,2,%d,%d)", TEXT_OF(&a), below(2), below(2) ? 2 : -2),
                             format_text("composition((n,12):(s,t),(_,%s))", TEXT_OF(&b)),
                             format_text("zipped_divide((n,n):(s,t),(%s,3))", TEXT_OF(&b)),
                             format_text("partition(tile((n,n):(t,s),(6,12),(s,1)),row_major((%d,%d)),s)",
                                         2 + below(2), 2 + below(3))};
      char *known = (char *)format_text("%s", forms[c % 4]);
      for (char *at = known; *at; ++at) /* The host's text has the numbers in place of the names. */
        if (at > known && strchr("(,", at[-1]) && strchr("nst", *at) && strchr(",)", at[1])) {
          known = (char *)format_text("%.*s%d%s", (int)(at - known), known,
                                      *at == 'n'   ? 24
                                      : *at == 's' ? 2
                                                   : 50,
                                      at + 1);
          at = known;
        }
      assert_ok(okl_layout_parse(known, &result));
      const table *t = tabulate(&result);
      for (int i = 0; i < SAMPLES; ++i) expected[c * SAMPLES + i] = t->at[(int64_t)i * 37 % t->size];
      body = format_text("%s{ @layout l = %s; y[%d + i] = l(i * 37 %% @size(l)); }\n", body, forms[c % 4],
                         c * SAMPLES);
      ++c;
    }
    expect_run(format_text("@kernel void run(int n, int s, int t, long *y) {\n"
                           "for (int i = 0; i < %d; ++i; @tile(16, @outer, @inner)) {\n%s} }",
                           SAMPLES, body),
               VALUE(24), VALUE(2), VALUE(50), OUT_ARRAY(expected));
  }
}
