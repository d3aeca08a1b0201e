/* Cuts a reduction or scan into tasks, and prints the loops over them. */
#include "lib/array/fusion/folding.h"

#include <math.h>

/* These decide how sums are grouped, so they are the same on every device. */
enum {
  FEWEST_LANES = 16,
  MOST_LANES = 64,
  ENOUGH_LANES = 1 << 18, /* In all, to fill a GPU. */
  PART_ELEMENTS = 8192,   /* Fewer do not pay for a part. */
  PART_ROWS = 64          /* So the partials are small beside the input. */
};
/* These do not. */
enum { HOST_BLOCK_ELEMENTS = 32768, HOST_ACROSS_LANES = 4096, DEVICE_ACROSS_LANES = 128 };

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
static int64_t pieces(int64_t count, int64_t size) { return (count + size - 1) / size; }

static unsigned kept_loops(const okl_form *form) {
  return ((1u << form->loops) - 1) & ~(unsigned)form->marked;
}

static int64_t count_of(const okl_fusion *fusion, unsigned loops) {
  int64_t count = 1;
  for (; loops; loops &= loops - 1) count *= fusion->sizes[__builtin_ctz(loops)];
  return count;
}

int okl_fold_lanes(const okl_fusion *fusion) {
  if (okl_folds_across(&fusion->form)) return fusion->is_on_host ? HOST_ACROSS_LANES : DEVICE_ACROSS_LANES;
  return fusion->form.variant & OKL_FOLD_SHORT ? FEWEST_LANES : MOST_LANES;
}

/* ---- The plan ---- */

/* The fastest that fills the lanes, or else the longest. */
static int choose_lane_loop(const okl_fusion *fusion) {
  int longest = 0;
  for (int loop = 0; loop < fusion->form.loops; ++loop) {
    if (fusion->sizes[loop] >= FEWEST_LANES) return loop;
    if (fusion->sizes[loop] > fusion->sizes[longest]) longest = loop;
  }
  return longest;
}

typedef struct plan {
  int64_t outputs;          /* Across, these are tiles of loop 0. */
  int64_t parts, row_parts; /* The first is the second times the pieces of loop 0. */
  int64_t share, span;      /* A part's rows, and its elements of loop 0. */
  int64_t each;             /* Tasks in a block. */
} plan;

/* Across, each lane goes through its partials alone, so there are no more of them than a part has rows. */
static int64_t parts_wanted(const okl_fusion *fusion, int64_t length, int64_t rows) {
  int64_t outputs = count_of(fusion, kept_loops(&fusion->form)), wanted = length * rows / PART_ELEMENTS;
  if (wanted <= 1) return 1;
  if (!okl_folds_across(&fusion->form)) return least(wanted, ENOUGH_LANES / MOST_LANES / outputs);
  return least(least(wanted, ENOUGH_LANES / outputs), least(rows / PART_ROWS, (int64_t)sqrt((double)rows)));
}

static plan make_plan(const okl_fusion *fusion) {
  const okl_form *form = &fusion->form;
  bool across = okl_folds_across(form);
  int64_t length = most(fusion->sizes[0], 1), rows = most(count_of(fusion, form->marked & ~1u), 1);
  plan made = {.span = across ? least(length, okl_fold_lanes(fusion)) : length,
               .share = rows,
               .row_parts = 1,
               .parts = 1};
  made.outputs = count_of(fusion, kept_loops(form) & ~1u) * (across ? pieces(length, made.span) : 1);
  int64_t wanted = parts_wanted(fusion, length, rows);
  if (wanted > 1) {
    made.share = pieces(rows, wanted);
    made.parts = made.row_parts = pieces(rows, made.share);
    if (wanted > rows) made.span = pieces(pieces(length, wanted / rows), MOST_LANES) * MOST_LANES;
    if (!across) made.parts *= pieces(length, made.span);
  }
  made.each = fusion->is_on_host ? most(HOST_BLOCK_ELEMENTS / (made.span * made.share), 1) : 1;
  return made;
}

okl_status okl_launch_folding(okl_evaluation *evaluation, okl_fusion *fusion, const int64_t *pitch,
                              unsigned marked, okl_source_writer *write) {
  okl_form *form = &fusion->form;
  okl_arrange_loops(fusion, pitch, marked);
  okl_move_loop(fusion, choose_lane_loop(fusion), 0);
  if (!okl_folds_across(form) && fusion->sizes[0] < 2 * MOST_LANES) form->variant |= OKL_FOLD_SHORT;
  plan made = make_plan(fusion);
  okl_lay_out_arguments(fusion);
  okl_add_size(fusion, "const long outputs", made.outputs);
  okl_add_size(fusion, "const long each", made.each);
  okl_add_size(fusion, "const long blocks", pieces(made.outputs * made.parts, made.each));
  if (made.parts == 1) return okl_launch_fusion(evaluation, fusion, write);

  form->variant |= OKL_FOLD_SPLIT;
  int64_t totals = made.parts * made.outputs * (okl_folds_across(form) ? made.span : 1);
  okl_expr *partials =
      okl_new_temporary(evaluation, OKL_UINT8, &OKL_SHAPE(totals * (int64_t)okl_total_bytes(fusion)), NULL);
  if (!partials) return okl_expr_failure;
  okl_add_size(fusion, "const long parts", made.parts);
  okl_add_size(fusion, "const long row_parts", made.row_parts);
  okl_add_size(fusion, "const long share", made.share);
  okl_add_size(fusion, "const long span", made.span);
  okl_add_store(fusion, "@restrict array_total *partials", partials->store);
  okl_status status = okl_launch_fusion(evaluation, fusion, write);
  okl_expr_free(partials);
  return status;
}

/* ---- Its OKL ---- */

void okl_open_tasks(FILE *source, const okl_fusion *fusion, bool whole) {
  bool in_parts = okl_is_split(&fusion->form) && !whole;
  if (whole) fputs("for (long task = 0; task < outputs; ++task; @outer) {\n", source);
  else
    fprintf(source,
            "for (long block = 0; block < blocks; ++block; @outer)\n"
            "for (long task = block * each, stop = min(task + each, %soutputs); task < stop; ++task) {\n",
            in_parts ? "parts * " : "");
  fputs(in_parts ? "const long part = task / outputs, output = task % outputs;\n"
                 : "const long output = task;\n",
        source);
  unsigned slow = kept_loops(&fusion->form) & ~1u;
  if (!okl_folds_across(&fusion->form)) {
    okl_write_indices(source, slow, "output");
    fputs(in_parts ? "const long start = part / row_parts * span, last = min(start + span, n0);\n"
                   : "const long start = 0, last = n0;\n",
          source);
    return;
  }
  int lanes = okl_fold_lanes(fusion);
  if (slow) fprintf(source, "const long tiles = (n0 + %d) / %d, slab = output / tiles;\n", lanes - 1, lanes);
  okl_write_indices(source, slow, "slab");
  fprintf(source, "const long first = %s * %d;\nconst int count = min(n0 - first, %dl);\n",
          slow ? "output % tiles" : "output", lanes, lanes);
}

/* The part's share of the marked loops after the first, if there are any. */
static void open_rows(FILE *source, const okl_fusion *fusion) {
  unsigned rows = fusion->form.marked & ~1u;
  if (rows) {
    fputs(okl_is_split(&fusion->form) ? "for (long row = part % row_parts * share, end = min(row + share, "
                                      : "for (long row = 0, end = (",
          source);
    okl_write_count(source, rows);
    fputs("); row < end; ++row) ", source);
  }
  fputs("{\n", source);
  okl_write_indices(source, rows, "row");
}

void okl_open_strips(FILE *source, const okl_fusion *fusion) {
  int lanes = okl_fold_lanes(fusion);
  open_rows(source, fusion);
  if (!okl_folds_across(&fusion->form))
    fprintf(
        source,
        "for (long first = start; first < last; first += %d) {\nconst int count = min(last - first, %dl);\n",
        lanes, lanes);
  else fputs("{\n", source);
}

void okl_open_lanes(FILE *source, const okl_fusion *fusion, bool with_elements) {
  fprintf(source, "for (int t = 0; t < %d; ++t; @inner) ", okl_fold_lanes(fusion));
  fputs(with_elements ? "if (t < count) {\nconst long i0 = first + t;\n" : "{\n", source);
}

/* ---- Each lane keeps a total between strips, so memory is read in one sweep. A pair's members are kept
 * apart, as vectors. ---- */

static void start_own(FILE *source, const okl_fusion *fusion) {
  fputs("@exclusive array_value kept;\n", source);
  if (okl_total_is_pair(fusion)) fputs("@exclusive long kept_place;\n", source);
  okl_open_lanes(source, fusion, okl_folds_across(&fusion->form));
  fputs("array_total own = ARRAY_IDENTITY;\n", source);
}

static void keep_own(FILE *source, const okl_fusion *fusion) {
  fputs(okl_total_is_pair(fusion) ? "kept = own.value;\nkept_place = own.place;\n}\n" : "kept = own;\n}\n",
        source);
}

static void resume_own(FILE *source, const okl_fusion *fusion) {
  fputs(okl_total_is_pair(fusion) ? "array_total own = {kept, kept_place};\n" : "array_total own = kept;\n",
        source);
}

static void add_to_own(FILE *source, const okl_fusion *fusion) {
  resume_own(source, fusion);
  okl_write_element(source, fusion);
  okl_write_element_merge(source, fusion);
  keep_own(source, fusion);
}

/* With no test for the row's end, the totals can stay in registers. Opens the ragged strip that is left. */
static void write_whole_strips(FILE *source, const okl_fusion *fusion) {
  int lanes = okl_fold_lanes(fusion);
  fprintf(source,
          "{\nconst int count = (last - start) & %d;\nconst long first = last - count;\n"
          "for (long whole = start; whole < first; whole += %d)\n",
          lanes - 1, lanes);
  okl_open_lanes(source, fusion, false);
  fputs("const long i0 = whole + t;\n", source);
  add_to_own(source, fusion);
  fputs("if (count) {\n", source);
}

void okl_write_part_totals(FILE *source, const okl_fusion *fusion) {
  start_own(source, fusion);
  keep_own(source, fusion);
  if (fusion->form.marked == 1) write_whole_strips(source, fusion);
  else okl_open_strips(source, fusion);
  okl_open_lanes(source, fusion, true);
  add_to_own(source, fusion);
  fputs("}\n}\n", source);
}

void okl_write_totals_of_partials(FILE *source, const okl_fusion *fusion, const char *parts) {
  start_own(source, fusion);
  if (okl_folds_across(&fusion->form))
    fprintf(source,
            "for (long k = 0; k < %s; ++k) own = array_merge(own, partials[(k * outputs + output) * span + "
            "t]);\n",
            parts);
  else
    fprintf(source,
            "for (long k = t; k < %s; k += %d) own = array_merge(own, partials[k * outputs + output]);\n",
            parts, okl_fold_lanes(fusion));
  keep_own(source, fusion);
}

void okl_open_result(FILE *source, const okl_fusion *fusion) {
  if (okl_folds_across(&fusion->form)) {
    okl_open_lanes(source, fusion, true);
    resume_own(source, fusion);
    fputs("const array_total total = own;\n", source);
  } else {
    fputs("{\n", source);
    okl_write_lane_merge(source, fusion);
  }
}

void okl_open_folding_kernel(FILE *source, const okl_fusion *fusion) {
  okl_write_helpers(source, fusion);
  okl_write_monoid(source, fusion);
  okl_write_head(source, fusion);
  if (!okl_is_split(&fusion->form)) return;
  okl_open_tasks(source, fusion, false);
  okl_write_part_totals(source, fusion);
  okl_open_result(source, fusion);
  fprintf(source, "partials[task%s] = total;\n}\n}\n", okl_folds_across(&fusion->form) ? " * span + t" : "");
}
