/* What the lowerings of @mma and @elements share: the statement in hand, and a way to write code for it. */
#ifndef OKL_PASSES_MATRIX_WRITER_H
#define OKL_PASSES_MATRIX_WRITER_H

#include "okl/passes/linear.h"
#include "okl/passes/passes.h"
#include "okl/passes/rewrite.h"
#include "okl/tree/matrix.h"

typedef struct okl_matrix_range {
  okl_symbol *index; /* As the statement's parts name it. */
  okl_symbol *count; /* Holds a number from 0 to `most`; NULL if it is always `most`. */
  int most;
} okl_matrix_range;

/* It is passed by value: a copy with another `block` writes within a loop or a branch. */
typedef struct okl_matrix_writer {
  okl_unit *unit;
  const okl_nest *nest;
  okl_location at;
  const okl_matrix_loops *loops;
  okl_matrix_range ranges[OKL_MATRIX_AXES];
  okl_node *statement;
  okl_node *target;        /* Of an @mma's statement. */
  okl_node *factors[2];    /* The same. Each goes with the axis of its number. */
  okl_symbol *accumulator; /* One that the statement names, or NULL. Any others have its type. */
  okl_node *block;         /* Where statements go. */
} okl_matrix_writer;

/* Variables that stand for the indices; NULL for those that are not needed. */
typedef struct okl_matrix_place {
  okl_symbol *at[OKL_MATRIX_AXES];
} okl_matrix_place;

static inline bool okl_is_product(const okl_matrix_writer *w) { return w->loops->axes > OKL_DEPTH; }
static inline int okl_parts_for(int whole, int part) { return (whole + part - 1) / part; }

/* ---- writer.c: expressions ---- */

okl_node *okl_matrix_number(const okl_matrix_writer *w, int value);
okl_node *okl_matrix_use(const okl_matrix_writer *w, okl_symbol *variable);
/* `variable op value` */
okl_node *okl_matrix_with(const okl_matrix_writer *w, okl_symbol *variable, okl_operator op, int value);
/* `value * size` */
okl_node *okl_matrix_scale(const okl_matrix_writer *w, okl_node *value, int size);
/* `major * size + minor` */
okl_node *okl_matrix_join(const okl_matrix_writer *w, okl_node *major, int size, okl_node *minor);
okl_node *okl_matrix_element(const okl_matrix_writer *w, okl_symbol *array, okl_node *index);
okl_node *okl_matrix_count(const okl_matrix_writer *w, okl_matrix_axis axis);
/* `index < count` */
okl_node *okl_matrix_in_range(const okl_matrix_writer *w, okl_matrix_axis axis, okl_symbol *index);
/* `condition ? value : otherwise`, or `value` if the condition is NULL. */
okl_node *okl_matrix_choice(const okl_matrix_writer *w, okl_node *condition, okl_node *value,
                            okl_node *otherwise);
/* A copy of a part of the statement, for that place. */
okl_node *okl_matrix_part(const okl_matrix_writer *w, const okl_node *part, okl_matrix_place place);
/* `sum = fma(left, right, sum);` with the factors at that place. */
okl_node *okl_matrix_step(const okl_matrix_writer *w, okl_node *sum, okl_matrix_place place);
/* What an @mma's sum starts from. */
okl_node *okl_matrix_start(const okl_matrix_writer *w, okl_matrix_place place);
okl_node *okl_matrix_call(const okl_matrix_writer *w, okl_supplied_builtin function, const okl_type *result,
                          okl_node *const *arguments, int count);
/* Whether it depends on any index. */
bool okl_matrix_varies(const okl_matrix_writer *w, const okl_node *node);

/* ---- writer.c: statements. Each that returns a writer writes a body with it. ---- */

void okl_matrix_add(const okl_matrix_writer *w, okl_node *statement);
void okl_matrix_assign(const okl_matrix_writer *w, okl_node *target, okl_node *value);
okl_symbol *okl_matrix_let(const okl_matrix_writer *w, const char *name, okl_node *value);
okl_symbol *okl_matrix_array(const okl_matrix_writer *w, const char *name, const okl_type *element,
                             int length);
/* These two give a new variable the name of an index. */
okl_symbol *okl_matrix_let_index(const okl_matrix_writer *w, okl_matrix_axis axis, okl_node *value);
okl_symbol *okl_matrix_index(const okl_matrix_writer *w, okl_matrix_axis axis);
okl_symbol *okl_matrix_counter(const okl_matrix_writer *w, const char *name);
/* A NULL condition always holds. `otherwise` may be NULL. */
okl_matrix_writer okl_matrix_if(const okl_matrix_writer *w, okl_node *condition,
                                okl_matrix_writer *otherwise);
/* `unroll` is as in okl_loop_attributes. */
okl_matrix_writer okl_matrix_for(const okl_matrix_writer *w, okl_symbol *counter, okl_node *count,
                                 int unroll);
okl_matrix_writer okl_matrix_inner(const okl_matrix_writer *w, okl_symbol *counter, okl_node *count,
                                   int64_t most, int axis);
/* INNERs over all of a GPU's block. Gives a lane's number, in the order of the warps, and their count. */
okl_matrix_writer okl_matrix_all_lanes(const okl_matrix_writer *w, okl_symbol **lane, okl_node **count);

/* ---- The forms. Each writes the whole statement. ---- */

/* plain.c. On a CPU each element is a lane; on a GPU the lanes stride over the elements. */
void okl_write_lane_per_element(const okl_matrix_writer *w);
void okl_write_strided_elements(const okl_matrix_writer *w);

/* cpu.c: an @mma in the vector form. */
void okl_write_vector_product(const okl_matrix_writer *w);

/* fragments.c, for a GPU's block of a constant number of `lanes`, which keep the elements in registers. */
void okl_write_fragments(const okl_matrix_writer *w, int lanes);
/* The number of elements that a lane keeps of an accumulator. */
int okl_fragment_length(okl_unit *unit, const okl_type *accumulator, int lanes);

#endif
