/* Keeps transposed copies of @shared arrays whose lanes read down a column, so that they load vectors. */
#ifndef OKL_EMIT_VECTOR_TRANSPOSE_H
#define OKL_EMIT_VECTOR_TRANSPOSE_H

#include "okl/emit/print.h"
#include "okl/emit/vector/stages.h"

/* The array seen as [planes][rows][columns] is copied to [planes][columns][rows]. */
typedef struct okl_transposed {
  okl_symbol *array, *copy;
  int64_t planes, rows, columns;
  int id;
} okl_transposed;

typedef OKL_LIST(okl_transposed *) okl_transposed_list;

typedef struct okl_transposer {
  okl_survey *survey;
  okl_map copies_of; /* From an array to its okl_transposed_list. */
  int64_t bytes;     /* Of all copies. */
  int count;
} okl_transposer;

/* What an outermost @inner loop has to do with the copies. */
typedef struct okl_copy_uses {
  OKL_LIST(okl_symbol *) written; /* The @shared arrays that it stores to. */
  okl_map is_written;
  okl_transposed_list read;
} okl_copy_uses;

void okl_find_written_arrays(okl_unit *unit, okl_node *outermost, okl_copy_uses *uses);
/* Points the column reads of `region`, which runs `row_count` times, at copies where that pays.
 * Returns whether there were any; their shapes are then out of date. */
bool okl_transpose_reads(okl_transposer *transposer, ir_region *region, int64_t row_count,
                         okl_copy_uses *uses);

/* Goes before the declaration of `array`. */
void okl_declare_copies(okl_printer *printer, const okl_transposer *transposer, const okl_symbol *array);
/* Goes before an outermost @inner loop: renews the stale copies that it reads, and marks as stale those of
 * the arrays that it writes. */
void okl_update_copies(okl_printer *printer, const okl_transposer *transposer, const okl_copy_uses *uses);

#endif
