/* What reductions and scans share: how their work is cut into tasks, and the OKL that combines elements.
 *
 * The marked loops are those that are folded. The lanes run along loop 0. If that is marked, a task makes one
 * output, and its lanes' totals are combined at the end. Otherwise they go *across*, each with an output of
 * its own. Where that gives too few tasks the marked loops are *split* into parts, each of which stores a
 * partial total for a second nest. The grouping depends only on the shape and the strides, so
 * every device gives the same bits. */
#ifndef OKL_ARRAY_FUSION_FOLDING_H
#define OKL_ARRAY_FUSION_FOLDING_H

#include "lib/array/evaluation.h"

/* The bits of a form's variant. */
enum { OKL_FOLD_SPLIT = 1, OKL_FOLD_SHORT = 2 /* Loop 0 is, so a task has fewer lanes. */ };

static inline bool okl_is_split(const okl_form *form) { return form->variant & OKL_FOLD_SPLIT; }
static inline bool okl_folds_across(const okl_form *form) { return !(form->marked & 1); }

/* ---- folding.c ---- */

/* Launches a fusion whose form has its name and `how`, and whose `marked` axes are folded. `pitch` orders the
 * axes. */
okl_status okl_launch_folding(okl_evaluation *evaluation, okl_fusion *fusion, const int64_t *pitch,
                              unsigned marked, okl_source_writer *write);
int okl_fold_lanes(const okl_fusion *fusion);
/* Opens the loop over tasks, or with `whole` over outputs, and declares the indices of the loops that are not
 * marked. */
void okl_open_tasks(FILE *source, const okl_fusion *fusion, bool whole);
/* Opens two braces, within which the task goes through its elements a strip at a time: `count` of loop 0,
 * from `first`. */
void okl_open_strips(FILE *source, const okl_fusion *fusion);
/* Opens the loop over a task's lanes, `t`; or over those with an element of the strip, which is at `i0`. */
void okl_open_lanes(FILE *source, const okl_fusion *fusion, bool with_elements);
/* Declare each lane's total, `kept`: of the task's part, or of the partials before part number `parts`. */
void okl_write_part_totals(FILE *source, const okl_fusion *fusion);
void okl_write_totals_of_partials(FILE *source, const okl_fusion *fusion, const char *parts);
/* Opens the code that runs once for each output, with the `total` of its lanes. */
void okl_open_result(FILE *source, const okl_fusion *fusion);
/* All up to the last nest: the helpers, the head, and if it is split the nest that stores the partials. */
void okl_open_folding_kernel(FILE *source, const okl_fusion *fusion);

/* ---- monoid.c ---- */

size_t okl_total_bytes(const okl_fusion *fusion);
/* Defines the type `array_total`, the macro `ARRAY_IDENTITY`, `array_merge(a, b)`, and `array_result(total,
 * count)`. */
void okl_write_monoid(FILE *source, const okl_fusion *fusion);
/* Declares the steps, and then their `element`, which is a total. */
void okl_write_element(FILE *source, const okl_fusion *fusion);
/* Merges that into `own`. */
void okl_write_element_merge(FILE *source, const okl_fusion *fusion);
/* Declares `total`, the merge of what the lanes have `kept`. */
void okl_write_lane_merge(FILE *source, const okl_fusion *fusion);
/* The running merge of the lanes' `own`. */
void okl_write_lane_scan(FILE *source, const okl_fusion *fusion);
/* Whether a total is a struct of `value` and `place`. */
bool okl_total_is_pair(const okl_fusion *fusion);
okl_term okl_identity_of(okl_reduction how, okl_dtype dtype);

#endif
