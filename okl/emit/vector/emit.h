/* The state that the parts of the vector printer share.
 *
 * A uniform value is a C scalar. An affine one is a long (or a char pointer) that holds the gang's first
 * lane. A varying one is a Clang vector for each column. A value that depends on the row exists once for
 * each row. A bool is a mask: a vector of integers, all ones or all zeros. */
#ifndef OKL_EMIT_VECTOR_EMIT_H
#define OKL_EMIT_VECTOR_EMIT_H

#include "okl/emit/print.h"
#include "okl/emit/vector/stages.h"

/* One vector of a gang. */
typedef struct ir_place {
  int row, column;
} ir_place;

/* The lanes that are active. Control flow never depends on the row, so all rows have the same. */
typedef struct ir_mask {
  int id;     /* Of the variables that hold it, or 0 for all the lanes that exist. */
  int prefix; /* If not 0, the active lanes are known to be the gang's first so many. */
  bool dead;  /* Control does not reach this point. */
} ir_mask;

typedef struct ir_emitter {
  okl_printer *printer;
  okl_arena *arena;
  const ir_region *region;
  const okl_vector_unit *cpu;
  int width, columns, rows;
  int last_lanes;            /* How many lanes of the last column exist. */
  bool aligned;              /* Vectors start at multiples of their width in the row. */
  int64_t start;             /* The counter of the gang's first lane if that is a constant, else -1. */
  const char *first_lane;    /* The counter of the gang's first lane, as a long. */
  const ir_value *wide_loop; /* The region's, while its gangs go on from passes. */
  const ir_value *serial;    /* The SERIAL being printed. */
  bool all_serial;           /* The whole region is printed for one lane. */
  int *next_id;              /* For masks and labels. */
  okl_map targets;
  int recipe_instructions; /* Of the calls printed so far. */
} ir_emitter;

#define ir_format(emitter, ...) okl_format((emitter)->arena, __VA_ARGS__)
#define ir_line(emitter, ...) okl_print_line((emitter)->printer, __VA_ARGS__)
/* These print a line that opens a brace, and the line that closes it. */
#define ir_open(emitter, ...) (ir_line(emitter, __VA_ARGS__), ++(emitter)->printer->indent)
void okl_ir_close(ir_emitter *emitter);

/* Whether `value` is printed for a single lane, as plain C. */
static inline bool ir_is_lone(const ir_emitter *emitter, const ir_value *value) {
  return emitter->all_serial || (emitter->serial && value->serial == emitter->serial);
}
static inline bool ir_is_vector(const ir_emitter *emitter, const ir_value *value) {
  return ir_is_varying(value) && !ir_is_lone(emitter, value);
}
static inline int ir_lanes_in(const ir_emitter *emitter, int column) {
  return column == emitter->columns - 1 ? emitter->last_lanes : emitter->width;
}

/* In one row of the gang. */
static inline int ir_gang_lanes(const ir_emitter *emitter) {
  return (emitter->columns - 1) * emitter->width + emitter->last_lanes;
}

/* Runs its body for each place at which `value` has a C variable of its own. */
#define ir_each_place(place, emitter, value)                                                                 \
  for (ir_place place = {0, 0}; place.row < (ir_varies_by_row(value) ? (emitter)->rows : 1);                 \
       place = ir_is_vector(emitter, value) && place.column + 1 < (emitter)->columns                         \
                   ? (ir_place){place.row, place.column + 1}                                                 \
                   : (ir_place){place.row + 1, 0})

/* Defines the vector type on first use. With a `u` after it, the name is that of an unaligned twin. */
const char *okl_vector_type(okl_printer *printer, okl_scalar element, int lanes);
/* `first, first + step, ...` */
const char *okl_number_list(okl_arena *arena, int count, int64_t first, int64_t step);

okl_scalar okl_ir_mask_element(const ir_emitter *emitter);
const char *okl_ir_vector_type(ir_emitter *emitter, okl_scalar type);
const char *okl_ir_converted(ir_emitter *emitter, const char *vector, okl_scalar type);
/* `count` lanes of the two vectors end to end: number `first`, `first + step`, ... */
const char *okl_ir_shuffled(ir_emitter *emitter, const char *a, const char *b, int count, int first,
                            int step);
const char *okl_ir_type(ir_emitter *emitter, const ir_value *value);
const char *okl_ir_name(ir_emitter *emitter, const ir_value *value, ir_place place);
/* Prints the definition of `value` at `place`. */
void okl_ir_define(ir_emitter *emitter, const ir_value *value, ir_place place, const char *text);

/* A value as an operand: a scalar for the lane being printed, or else for the gang's first; the first
 * lane as a long or a pointer; one lane of a vector, given as C; a whole vector. */
const char *okl_ir_scalar(ir_emitter *emitter, const ir_value *value, int row);
const char *okl_ir_base(ir_emitter *emitter, const ir_value *value, int row);
const char *okl_ir_lane(ir_emitter *emitter, const ir_value *value, ir_place place, const char *lane);
const char *okl_ir_vector(ir_emitter *emitter, const ir_value *value, ir_place place);
/* Whichever of those fits the C variable of `like`. */
const char *okl_ir_operand_like(ir_emitter *emitter, const ir_value *value, const ir_value *like,
                                ir_place place);

/* Whether every lane of a column is active. */
bool okl_ir_is_full(const ir_emitter *emitter, ir_mask mask, int column);
const char *okl_ir_mask(ir_emitter *emitter, ir_mask mask, int column);
/* A mask as a vector of bools, which `?:` and the masked built-ins take. */
const char *okl_ir_bits(ir_emitter *emitter, const char *mask);
/* `vector` in the active lanes and `filler` in the others. */
const char *okl_ir_blend(ir_emitter *emitter, ir_mask mask, int column, const char *vector,
                         const char *filler);

/* Each prints one value, or all of a list. */
void okl_ir_emit_operation(ir_emitter *emitter, const ir_value *value, ir_mask mask);
void okl_ir_emit_reduction(ir_emitter *emitter, const ir_value *value, ir_mask mask);
void okl_ir_emit_call(ir_emitter *emitter, const ir_value *value);
void okl_ir_emit_access(ir_emitter *emitter, const ir_value *value, ir_mask mask);
/* For the accesses from `first` to the end of its list, which have been printed. */
void okl_ir_emit_prefetches(ir_emitter *emitter, const ir_value *first, ir_mask mask);
/* Runs the start of the wide loop in passes, each of which takes all `gangs` a few trips further. */
void okl_ir_emit_passes(ir_emitter *emitter, const char *gang_loop, int gangs);
void okl_ir_emit_body(ir_emitter *emitter, ir_mask mask);
/* Prints the storage of the lanes' own variables, for one gang. */
void okl_ir_declare_objects(ir_emitter *emitter);

const char *okl_ir_vector_math(ir_emitter *emitter, const ir_value *value, ir_place place, ir_mask mask);
/* The call to the recipe (recipes.h) for a MATH that has one. */
const char *okl_ir_call_recipe(ir_emitter *emitter, const ir_value *value, const char *const *arguments);

static inline bool ir_prints_rows(const ir_region *region, ir_strategy strategy) {
  return strategy.rows > 1 || region->is_flat || region->narrows_rows;
}
/* Prints the loops over a region's lanes and, if the above says so, over its rows. */
void okl_ir_emit_region(okl_printer *printer, const ir_region *region, ir_strategy strategy, int *next_id);

#endif
