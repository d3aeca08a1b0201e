/* The body of an @inner loop as one lane sees it: single-assignment scalars, explicit loads and stores,
 * helpers inlined, and structured control flow in which every jump leaves an enclosing construct. */
#ifndef OKL_EMIT_VECTOR_IR_H
#define OKL_EMIT_VECTOR_IR_H

#include "okl/tree/tree.h"

typedef enum ir_kind {
  /* Leaves stand in no list. */
  IR_CONSTANT,
  IR_UNDEFINED,
  IR_INPUT,     /* `node`, a block-level expression that the loop cannot change. */
  IR_SYMBOL,    /* The address of `symbol`, which is declared outside the loop. */
  IR_OBJECT,    /* The address of `object`. */
  IR_LANE,      /* The loop's counter. */
  IR_ROW,       /* The counter of the @inner loop around it. */
  IR_QUOTIENT,  /* What a SPLIT gives in the current segment. */
  IR_GANG_LANE, /* The lane's place among those that run together, */
  IR_GANG_SIZE, /* and their number. */

  /* These have no effect. */
  IR_UNARY,   /* op (operand) */
  IR_BINARY,  /* op (left, right). Comparisons are bool, and bools take &, | and !. */
  IR_CONVERT, /* (operand) */
  IR_SELECT,  /* (bool, then, else) */
  IR_MATH,    /* `builtin` (arguments) */
  IR_OFFSET,  /* (pointer, long): pointer + long * `scale` bytes */
  /* What the last SET gave it. The phis of a construct follow it; those that carry values round a LOOP
   * open its body, and have their first value as an operand. */
  IR_PHI,
  IR_REDUCE, /* op (operand), over the active lanes among those that run together. */
  IR_LOAD,   /* (address) */

  IR_STORE,  /* (address, value) */
  IR_ATOMIC, /* `node`, an UPDATE (address, operand) */
  IR_CALL,   /* `node`, a CALL or BUILTIN (arguments) */
  IR_SET,    /* `target`, a phi (value) */
  IR_GUARD,  /* op (left, right) or (bool): the loop runs only the lanes or rows for which it holds. */
  /* (dividend, divisor): the lanes run in segments, in each of which `target` is the quotient. It counts as a
   * guard of the lanes. */
  IR_SPLIT,
  IR_EXIT, /* Leaves `target`, a BLOCK or LOOP. It ends its list. */

  /* Constructs. */
  IR_IF, /* (bool), `body` and `otherwise` */
  IR_BLOCK,
  IR_LOOP,  /* Repeats `body` until an EXIT. */
  IR_SERIAL /* Runs `body` for one lane after the other. No EXIT leaves it. */
} ir_kind;

typedef struct ir_value ir_value;

typedef struct ir_list {
  ir_value *first, *last;
  ir_value *owner; /* NULL for the region's own list. */
} ir_list;

/* A lane's own variable. Most become plain values; the rest get storage. */
typedef struct ir_object {
  const okl_name *name;
  int64_t bytes;
  int id;
  bool escapes; /* Its address is stored, passed on or reinterpreted, so it needs C's layout. */
  bool indexed; /* It is accessed at an offset that is not constant. */
  okl_map cells;
} ir_object;

enum { IR_ACROSS_LANES, IR_ACROSS_ROWS, IR_AXES };
#define IR_IRREGULAR INT64_MIN

/* What is known of a value over all lanes, active or not. */
typedef struct ir_shape {
  /* The step from one lane or row to the next: 0 is uniform. Addresses step in bytes. */
  int64_t stride[IR_AXES];
  int64_t likely_stride; /* Across lanes, where `stride` is irregular: a guess worth testing at run time. */
  bool may_wrap;         /* The stride across lanes holds only modulo the range of the type. */
  bool is_linear;        /* `stride` across lanes is irregular only in that it is not a constant. */
  bool is_distinct;      /* It is irregular too, yet no two lanes have the same value. */
  int64_t low, high;     /* Bounds of an integer. */
  /* The value as a polynomial of its inputs, evaluated at one random point, and its constant term apart.
   * Two addresses with one fingerprint differ by their constants. */
  uint64_t fingerprint, constant;
  uint64_t identity;     /* As `fingerprint`, but it does not trust two loads of one address to agree. */
  bool has_unseen_twins; /* It comes out of a construct or call, so an equal value may have another one. */
} ir_shape;

typedef OKL_LIST(ir_value *) ir_values;

struct ir_value {
  ir_kind kind;
  okl_operator op;
  okl_scalar type; /* A pointer is an OKL_U64. */
  bool is_pointer;
  bool bounded;        /* Its maker set shape.low and shape.high. */
  bool is_index;       /* A CONVERT that widens a subscript. */
  bool is_atomic;      /* An access that is part of an @atomic update which needs no lock. */
  bool divergent;      /* A construct that lanes may leave at different times, or the EXIT that does so. */
  bool leaks;          /* A divergent EXIT passes through this construct. */
  bool is_reduced;     /* An access or ATOMIC that all lanes make as one, with a REDUCE of their operands. */
  bool prefers_recipe; /* A MATH that gains by being inline, even if the library is faster on its own. */
  bool streams;        /* A store that may go past the caches. */
  int prefetch;        /* If not 0, a later block probably wants what lies this many bytes past an access. */
  int track;           /* If not 0, an access gives the track before this number; see lookahead.h. */
  bool live, outlives_serial;
  bool guards[IR_AXES]; /* It is or feeds a GUARD of the lanes or of the rows. */
  int id;
  int operand_count;
  ir_value **operands;
  okl_location location;
  const okl_name *name; /* The variable that it was first given to. */
  union {
    okl_value value;
    okl_node *node;
    okl_symbol *symbol;
    ir_object *object;
    const okl_builtin *builtin;
    int64_t scale;
    ir_value *target;
    struct ir_construct *construct;
    struct ir_phi *phi;
    struct ir_group *group; /* Of an access, or NULL. */
  };
  ir_value *root;        /* For a pointer: the one that OFFSETs started from. */
  ir_value *replacement; /* Stands for a value that a pass removed. */
  ir_value *serial;      /* The SERIAL that it is in. */
  ir_shape shape;
  ir_list *list;
  ir_value *previous, *next;
};

typedef struct ir_construct {
  ir_list body, otherwise;
  ir_values phis, carried; /* After it, and round a LOOP. */
  int exit_count;
  int64_t trips;           /* Of a LOOP, or 0 if that is not constant. */
  const okl_symbol *index; /* Of a LOOP that has `trips`. */
  int unroll;              /* As in okl_loop_attributes. */
} ir_construct;

typedef struct ir_phi {
  ir_value *construct;
  bool carried;
  ir_values sets;
} ir_phi;

enum { IR_MOST_GROUPED = 4, IR_GROUP_BYTES = 16 };

/* Accesses to neighbouring elements, which each lane makes as one short vector. */
typedef struct ir_group {
  int size;
  ir_value *members[IR_MOST_GROUPED]; /* By address. A group of loads may have gaps. */
  ir_value *leader;                   /* The member in whose place all are made. */
  bool is_dense; /* A pair with no gap before the next lane's, as in an array of complex numbers. */
} ir_group;

typedef struct ir_region {
  okl_unit *unit;
  okl_node *loop; /* The innermost INNER. */
  okl_node *rows; /* The INNER whose whole body it is, or NULL. */
  ir_list body;
  ir_value *lane, *row;
  OKL_LIST(ir_object *) objects; /* After okl_ir_promote, those that need storage. */
  int value_count;
  /* The lanes that run lie in [lane->shape.low, lane->shape.high]; these say that they reach its ends. */
  bool constant_start, constant_end;
  bool constant_rows;               /* The same for both ends of the rows. */
  bool narrows_lanes, narrows_rows; /* Fewer run than their loop says. */
  bool ends_row;                    /* No lane of the block lies past its last. */
  bool any_lane_order; /* Only dense pairs could tell in which order a whole vector holds its lanes. */
  bool may_assume_apart;
  bool unrolls_loops;                   /* It is lowered with the loops unrolled that the survey marks. */
  OKL_LIST(okl_symbol *) assumed_apart; /* It runs only where no other argument overlaps these. */
  bool is_split;                        /* It has a SPLIT. */
  bool is_flat;              /* The lanes run on through all the rows, as if the first were that long. */
  bool one_lane;             /* At most one lane of a row runs. */
  const ir_value *wide_loop; /* See okl_ir_find_wide_loop. */
  bool unrolls_gangs;        /* See okl_ir_may_stay_in_registers. */
  bool rows_diverge;         /* Control flow depends on the row. */
  /* If not NULL, each row of a gang of `fetching_lanes` fetches a share of these windows: at its start, or
   * all through the loop. */
  const struct ir_lookahead *lookahead;
  int64_t fetching_lanes;
  double fetched_share;
  const ir_value *fetching_loop;
  OKL_LIST(struct okl_affine_array *) affine_arrays; /* Those that it writes. */
  const char *refusal;                               /* Why the loop has no IR, or NULL. */
  okl_location refusal_location;
} ir_region;

/* Past these a loop runs lane by lane, which keeps every pass linear and the back-end compile bearable. */
enum { IR_MAX_VALUES = 60000, IR_MAX_DEPTH = 48 };

#define ir_each(value, list) for (ir_value *value = (list)->first; value; value = value->next)
/* Every value of a list and of the constructs in it, in the order of the source. */
#define ir_each_within(value, list)                                                                          \
  for (ir_value *value = (list)->first; value; value = okl_ir_next_within(value, list))
ir_value *okl_ir_next_within(const ir_value *value, const ir_list *outermost);

static inline bool ir_is_leaf(const ir_value *value) { return value->kind < IR_UNARY; }
/* Whether it is a leaf, or follows from its operands alone. */
static inline bool ir_is_computed(const ir_value *value) { return value->kind <= IR_OFFSET; }
/* Control flow counts as one. */
static inline bool ir_has_effect(const ir_value *value) { return value->kind > IR_LOAD; }
static inline bool ir_is_library_math(const ir_value *value) {
  return value->kind == IR_MATH && value->builtin->kind == OKL_BUILTIN_MATH;
}
static inline bool ir_is_construct(const ir_value *value) { return value->kind >= IR_IF; }
static inline bool ir_is_access(const ir_value *value) {
  return value->kind == IR_LOAD || value->kind == IR_STORE;
}
static inline bool ir_is_guard(const ir_value *value) {
  return value->kind == IR_GUARD || value->kind == IR_SPLIT;
}
static inline ir_value *ir_last_operand(const ir_value *value) {
  return value->operands[value->operand_count - 1];
}
static inline ir_value *ir_parent(const ir_value *value) { return value->list->owner; }
static inline int64_t ir_stride(const ir_value *value) { return value->shape.stride[IR_ACROSS_LANES]; }
static inline bool ir_is_uniform(const ir_value *value) { return ir_stride(value) == 0; }
static inline bool ir_is_varying(const ir_value *value) { return ir_stride(value) == IR_IRREGULAR; }
/* Addresses wrap too, but only as the longs that we compute them in do. */
static inline bool ir_may_wrap(const ir_value *value) { return value->shape.may_wrap && !value->is_pointer; }
static inline bool ir_varies_by_row(const ir_value *value) {
  return value->shape.stride[IR_ACROSS_ROWS] != 0;
}

static inline int64_t ir_count(const ir_value *counter) {
  return counter->shape.high - counter->shape.low + 1;
}

static inline bool ir_has_constant_lanes(const ir_region *region) {
  return region->constant_start && region->constant_end;
}
static inline int64_t ir_safe_lanes(const ir_region *region) {
  return region->loop->loop->attributes->safe_lanes;
}

/* A number other than 0 as the key of an okl_map. */
static inline const void *ir_key(uint64_t number) { return (okl_value){.u = number}.pointer; }

/* Records the first reason why the region cannot be vectorised. */
void okl_ir_refuse(ir_region *region, okl_location where, const char *reason);

/* Makes a value that stands in no list yet. Further arguments are its operands; NULL ones are left out. */
#define okl_ir_new(region, kind, type, ...)                                                                  \
  okl_ir_from(region, kind, type, (ir_value *[]){__VA_ARGS__},                                               \
              (int)(sizeof((ir_value *[]){__VA_ARGS__}) / sizeof(ir_value *)))
ir_value *okl_ir_from(ir_region *region, ir_kind kind, okl_scalar type, ir_value *const *operands, int count);
ir_value *okl_ir_constant(ir_region *region, okl_scalar type, int64_t bits);
ir_value *okl_ir_binary(ir_region *region, okl_operator op, ir_value *left, ir_value *right);
ir_value *okl_ir_not(ir_region *region, ir_value *condition);
ir_value *okl_ir_offset(ir_region *region, ir_value *pointer, ir_value *index, int64_t scale);

/* Each returns `value`, which must stand in no list. */
ir_value *okl_ir_append(ir_list *list, ir_value *value);
ir_value *okl_ir_insert_before(ir_value *place, ir_value *value);
ir_value *okl_ir_insert_after(ir_value *place, ir_value *value);
/* Inserts a new BINARY. */
ir_value *okl_ir_compute_before(ir_region *region, ir_value *place, okl_operator op, ir_value *left,
                                ir_value *right);
void okl_ir_remove(ir_value *value);
/* Moves the values from `first` to `last` of one list to the end of another. */
void okl_ir_move(ir_value *first, ir_value *last, ir_list *to);
/* Moves all of `list` to just before `place`. */
void okl_ir_hoist(ir_list *list, ir_value *place);
/* Points the operands of `value` past any that were replaced. */
void okl_ir_forward(ir_value *value);

/* Whether a list does nothing but set phis and leave. */
bool okl_ir_only_merges(const ir_list *list);
/* The IF by which alone lanes leave `loop`, if it comes before anything with an effect; else NULL. */
const ir_value *okl_ir_opening_test(const ir_value *loop);
/* The storage of one lane's objects. */
int64_t okl_ir_lane_bytes(const ir_region *region);
/* Whether `construct` is `value` or holds it. NULL stands for the region, which holds everything. */
bool okl_ir_encloses(const ir_value *construct, const ir_value *value);
/* The variable declared outside the loop that `address` points into or was read from, or NULL. */
okl_symbol *okl_ir_root_symbol(const ir_value *address);
/* The same, if that is a pointer among the kernel's arguments. */
okl_symbol *okl_ir_root_argument(const ir_value *address);
/* Whether no other lane can touch what `address` points at. */
bool okl_ir_is_private(const ir_value *address);
/* Whether the two are sure to point into different variables or arrays. */
bool okl_ir_are_apart(const ir_value *first, const ir_value *second);
/* Whether no other block can change it. */
bool okl_ir_is_in_block(const ir_value *address);

#endif
