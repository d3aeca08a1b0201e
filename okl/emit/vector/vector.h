/* The vector form: prints @inner loops as explicit Clang vectors. */
#ifndef OKL_EMIT_VECTOR_VECTOR_H
#define OKL_EMIT_VECTOR_VECTOR_H

#include "okl/emit/print.h"
#include "okl/passes/passes.h"

typedef struct okl_vectorizer okl_vectorizer;

/* Does away with the exclusives that are cheaper to compute again. It comes before they get storage. */
void okl_recompute_exclusives(okl_unit *unit, okl_node *block, okl_text *explanation);

/* Studies the loops of a nest whose exclusives are already lane arrays, for either form: it warns of
 * dependences between lanes, adds to `explanation` unless that is NULL, and sets
 * nest->entry->lane_picoseconds. It may add declarations and statements to nest->block. */
okl_vectorizer *okl_vectorizer_new(okl_unit *unit, okl_nest *nest, okl_text *explanation);

/* If not 0, the block needs a parameter `okl_tracks`: so many bytes that last from one block to the next. */
size_t okl_track_bytes(const okl_vectorizer *vectorizer);
void okl_print_block_opening(const okl_vectorizer *vectorizer, okl_printer *printer);

/* Prints the statement `node` and returns true if it is one that the vector form handles. Otherwise the
 * caller prints it, an INNER as a plain loop, and offers the statements within it in turn. */
bool okl_print_vectorized(okl_vectorizer *vectorizer, okl_printer *printer, okl_node *node);

#endif
