/* Cuts a reduction or scan into tasks, and prints the loops over them. */
#include "lib/array/folding.h"

typedef struct machine {
  int64_t part_elements; /* Fewer do not pay for a part. */
  int64_t block_elements;
  int64_t enough_tasks;
  int64_t least_lanes, across_lanes;
  int64_t scan_columns; /* So many outputs keep it busy with no parts. */
} machine;

static const machine host = {32768, 32768, 512, 8, 1024, 8}, device = {8192, 1, 2048, 16, 128, 4096};
enum { FEWEST_PART_ROWS = 64 }; /* So the partials are small beside the input. */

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

/* On a CPU a task's totals then fill four registers of AVX-512, or one or two if it is short. */
int okl_fold_lanes(const okl_fusion *fusion) {
  bool is_short = fusion->form.variant & OKL_FOLD_SHORT;
  if (okl_folds_across(&fusion->form)) return (int)(fusion->is_on_host ? host : device).across_lanes;
  if (!fusion->is_on_host) return is_short ? 32 : 256;
  return (okl_total_bytes(fusion) <= 4 ? 64 : 32) / (is_short ? 4 : 1);
}

/* ---- The plan ---- */

/* The fastest that fills the lanes, or else the longest. */
static int choose_lane_loop(const okl_fusion *fusion, const machine *kind, bool is_scan) {
  const okl_form *form = &fusion->form;
  int scanned = is_scan ? __builtin_ctz(form->marked) : 0, longest = 0;
  int64_t columns = count_of(fusion, kept_loops(form));
  if (is_scan && columns < kind->scan_columns && columns < fusion->sizes[scanned]) return scanned;
  for (int loop = 0; loop < form->loops; ++loop) {
    if (fusion->sizes[loop] >= kind->least_lanes) return loop;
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

static plan make_plan(const okl_fusion *fusion, const machine *kind, bool is_scan) {
  const okl_form *form = &fusion->form;
  bool across = okl_folds_across(form);
  int64_t length = most(fusion->sizes[0], 1), rows = most(count_of(fusion, form->marked & ~1u), 1);
  plan made = {
      .span = across ? least(length, kind->across_lanes) : length, .share = rows, .row_parts = 1, .parts = 1};
  made.outputs = count_of(fusion, kept_loops(form) & ~1u) * (across ? pieces(length, made.span) : 1);
  int64_t work = made.span * rows,
          wanted = least(work / kind->part_elements, kind->enough_tasks / made.outputs);
  if (across) wanted = is_scan ? 1 : least(wanted, rows / FEWEST_PART_ROWS);
  if (wanted > 1) {
    made.share = pieces(rows, wanted);
    made.parts = made.row_parts = pieces(rows, made.share);
    if (wanted > rows) made.span = pieces(pieces(length, wanted / rows), 256) * 256;
    if (!across) made.parts *= pieces(length, made.span);
  }
  made.each = most(kind->block_elements / (made.span * made.share), 1);
  return made;
}

okl_status okl_launch_folding(okl_evaluation *evaluation, okl_fusion *fusion, const int64_t *pitch,
                              unsigned marked, bool is_scan, okl_source_writer *write) {
  const machine *kind = fusion->is_on_host ? &host : &device;
  okl_form *form = &fusion->form;
  okl_arrange_loops(fusion, pitch, marked);
  okl_move_loop(fusion, choose_lane_loop(fusion, kind, is_scan), 0);
  if (!okl_folds_across(form) && fusion->sizes[0] < 4 * okl_fold_lanes(fusion))
    form->variant |= OKL_FOLD_SHORT;
  plan made = make_plan(fusion, kind, is_scan);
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

static bool is_split(const okl_fusion *fusion) { return fusion->form.variant & OKL_FOLD_SPLIT; }

void okl_open_tasks(FILE *source, const okl_fusion *fusion, bool whole) {
  bool in_parts = is_split(fusion) && !whole;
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
    fputs(in_parts ? "const long first = part / row_parts * span, last = min(first + span, n0);\n"
                   : "const long first = 0, last = n0;\n",
          source);
    return;
  }
  int lanes = okl_fold_lanes(fusion);
  if (slow) fprintf(source, "const long tiles = (n0 + %d) / %d, slab = output / tiles;\n", lanes - 1, lanes);
  okl_write_indices(source, slow, "slab");
  fprintf(source, "const long first = %s * %d;\nconst int count = min(n0 - first, %dl);\n",
          slow ? "output % tiles" : "output", lanes, lanes);
}

void okl_open_rows(FILE *source, const okl_fusion *fusion) {
  unsigned rows = fusion->form.marked & ~1u;
  if (rows) {
    fputs(is_split(fusion) ? "for (long row = part % row_parts * share, end = min(row + share, "
                           : "for (long row = 0, end = (",
          source);
    okl_write_count(source, rows);
    fputs("); row < end; ++row) ", source);
  }
  fputs("{\n", source);
  okl_write_indices(source, rows, "row");
}

void okl_open_lanes(FILE *source, const okl_fusion *fusion) {
  fprintf(source, "for (int t = 0; t < %d; ++t; @inner) ", okl_fold_lanes(fusion));
  fputs(okl_folds_across(&fusion->form) ? "if (t < count) {\nconst long i0 = first + t;\n" : "{\n", source);
}

static void open_total(FILE *source, const okl_fusion *fusion) {
  fputs("array_total total = ARRAY_IDENTITY;\n", source);
  okl_open_lanes(source, fusion);
  fputs("array_total own = ARRAY_IDENTITY;\n", source);
}

static void close_total(FILE *source, const okl_fusion *fusion) {
  okl_write_lane_merge(source, fusion);
  fputs("}\n", source);
}

/* All lanes make the same trips, so whole vectors need no mask. */
void okl_write_part_total(FILE *source, const okl_fusion *fusion) {
  int lanes = okl_fold_lanes(fusion);
  open_total(source, fusion);
  okl_open_rows(source, fusion);
  fprintf(source, "long base = first;\nfor (; base + %d <= last; base += %d) ", lanes, lanes);
  for (int is_rest = 0; is_rest < 2; ++is_rest) {
    fputs(is_rest ? "if (base < last) if (t < (int)(last - base)) " : "", source);
    fputs("{\nconst long i0 = base + t;\n", source);
    okl_write_element(source, fusion);
    fputs("own = array_merge(own, element);\n}\n", source);
  }
  fputs("}\n", source);
  close_total(source, fusion);
}

void okl_write_partials_total(FILE *source, const okl_fusion *fusion, const char *parts) {
  open_total(source, fusion);
  fprintf(source,
          "for (long k = t; k < %s; k += %d) own = array_merge(own, partials[k * outputs + output]);\n",
          parts, okl_fold_lanes(fusion));
  close_total(source, fusion);
}
