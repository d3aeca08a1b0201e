/* What the parts of the generator share. Every piece is written twice at once, in OKL and in C. Every integer
 * carries the range that it lies in, which is how overflow and stray subscripts are avoided.
 *
 * C leaves the order of a call's arguments open, so at most one of them may draw random numbers. */
#ifndef OKL_TESTS_RANDOM_GENERATOR_H
#define OKL_TESTS_RANDOM_GENERATOR_H

#include "tests/random/program.h"

typedef struct code {
  const char *okl, *c;
} code;

typedef __int128 wide __attribute__((aligned(8))); /* As an arena is. */
typedef struct range {
  wide low, high;
} range;

typedef struct expression {
  code text;
  okl_scalar type;
  range range;   /* Of an integer. */
  bool compound; /* An operand needs parentheses. */
  bool constant;
  const struct product *product; /* If it is one that an addition fuses with. */
} expression;

/* Code can read the variables of its own level and those before, and write only those of its own. */
typedef enum level { HOST, BLOCK, LANE } level;

/* What the current code may do with a variable. */
typedef enum rights {
  HIDDEN,
  READ,    /* Any element. */
  PRIVATE, /* Read and write any element. */
  OWN,     /* Read and write the elements that are this lane's, or this block's. */
  TALLY    /* Update any element atomically, by `tally_op`. */
} rights;

/* Whose elements lie along a dimension: those of the lanes on axis 0, 1 or 2, or else: */
enum { EVERY_LANE = 3, ANYONE };
enum { MAX_RANK = 4 };

typedef struct variable {
  code name;
  const element *element;
  range range; /* Of a scalar element. */
  level level;
  rights rights;
  int rank;
  struct dimension {
    int length, declared, owner;
    const expression *gap; /* If not NULL, each lane owns the element of its partner, `t ^ gap`. */
  } dimensions[MAX_RANK];
  bool constant, fixed; /* Known to the compiler; never changed. */
  bool sums;            /* Takes small increments, for which its range leaves room. */
  bool is_shared, is_table, is_output, is_exclusive, was_read;
  const struct variable *source; /* The input of which an exclusive keeps one element, or NULL. */
  okl_operator tally_op;         /* OKL_ADD stands for subtraction too. */
  int columns;                   /* Of a flat @shared table, or 0. */
  int layout, copies;            /* How an output's elements are dealt out, and how many each lane has. */
} variable;

/* An lvalue. */
typedef struct place {
  code text;
  const element *element;
  range range;
  bool sums;
} place;

enum { MAX_VARIABLES = 256, MAX_HELPERS = 3, MAX_HELPER_PARAMETERS = 5, TOTALS = 2 };

typedef enum passing { BY_VALUE, BY_REFERENCE, BY_POINTER, AS_ARRAY } passing;

typedef struct helper {
  const char *name;
  const element *result;
  bool pure, is_defined;
  int parameter_count;
  variable parameters[MAX_HELPER_PARAMETERS];
  passing passing[MAX_HELPER_PARAMETERS];
} helper;

/* What the code being written can name, and where it can jump. */
typedef struct scope {
  int first, end; /* In generator.variables. */
  level level;
  int depth, trips; /* How many statements enclose it, and how often it may run in one lane. */
  bool can_break, can_continue;
  const char *label;
  const helper *helper;
} scope;

/* The shape that all the kernel's nests have. */
typedef struct grid {
  int outer_depth, inner_depth; /* Tiled loops count as inner alone. */
  expression blocks[3], lanes[3];
  int block_count, lane_count;
  expression limit; /* Lanes whose `id` is less have elements in the outputs. */
  expression stride, divisor;
  bool numbered, has_exclusives;
  bool is_plain; /* Loops count up from 0 in ints, and their bodies are short, as most real ones are. */
  /* Where the current lane is. */
  expression block, coordinates[3];
  variable *id;
  bool barriers_in_body; /* One @inner nest encloses all the current phases. */
  code reference_head;   /* Then, what opens it in the reference. */
} grid;

typedef struct generator {
  okl_arena *arena;
  program *program;
  uint64_t state;
  const bool *omitted;
  int name_count, budget; /* The budget is in statements. */
  element scalars[OKL_SCALAR_COUNT], records[2];
  okl_scalar favourite_real;
  variable variables[MAX_VARIABLES], *permutation;
  variable *sink;  /* An output that nothing reads, or NULL. */
  variable *pairs; /* An output with two neighbouring numbers for each lane, or NULL. */
  struct totals {
    const element *element; /* NULL if the kernel has no @reduce. */
    int forms[TOTALS + 1];  /* Those of the launch's targets, and then that of the blocks'. */
    const char *own;        /* The current block's variable of that form, or NULL. */
  } totals;
  helper helpers[MAX_HELPERS];
  int helper_count;
  scope scope;
  grid grid;
  code file_scope, parameters, arguments_note;
  code lane_storage; /* The reference's arrays for variables that live across a barrier. */
} generator;

/* code.c */

#define NO_CODE ((code){"", ""})
#define PICK(g, type, ...) ((type[]){__VA_ARGS__})[below(g, sizeof((type[]){__VA_ARGS__}) / sizeof(type))]
#define PICK_TEXT(g, ...) PICK(g, const char *, __VA_ARGS__)

uint64_t random_bits(generator *g);
int below(generator *g, int limit);
int between(generator *g, int low, int high);
bool chance(generator *g, int percent);
void shuffle(generator *g, int *items, int count);
const char *new_name(generator *g, const char *stem);
/* In `format`, $d is an int, $s a string, $c a code, $x an expression and $e one as an operand;
 * `A`B` is A in OKL and B in C. */
code compose(generator *g, const char *format, ...);
#define append(g, text, format, ...) (*(text) = compose(g, "$c" format, *(text), __VA_ARGS__))
const char *indented(generator *g, const char *text);

/* arithmetic.c */

range range_of(okl_scalar type);
static inline bool within(range inner, range outer) {
  return inner.low >= outer.low && inner.high <= outer.high;
}
expression integer(generator *g, int64_t value);
expression real(generator *g, okl_scalar type, double value);
/* Any binary operator but && and ||. The operands are changed if that is needed to keep the result defined.
 */
expression operate(generator *g, okl_operator op, expression left, expression right);
expression negate(generator *g, expression operand);
expression extreme(generator *g, const char *name, expression left, expression right);
expression choose(generator *g, expression condition, expression then, expression otherwise);
expression truth(code text);
/* Makes `value` safe to convert to `type`; cast also converts it. */
expression convertible(generator *g, expression value, okl_scalar type);
expression cast(generator *g, expression value, okl_scalar type);
/* An integer from `low` to `high` that depends on `value`. `high` is not negative. */
expression fit(generator *g, expression value, int low, int high);
/* `target += value` or `-=`, for a real target. */
code accumulate(generator *g, expression target, okl_operator op, expression value);

/* expressions.c */

okl_scalar random_scalar(generator *g);
const element *random_element(generator *g);
expression any_expression(generator *g, int depth);
expression integer_expression(generator *g, int depth);
/* Never constant. */
expression condition(generator *g, int depth);
/* Something that may be stored in `target`. */
code value_for(generator *g, place target, int depth);

/* variables.c */

enum { SUM_START = 1 << 20, SUM_STEP = 100 };

typedef bool variable_test(const generator *g, const variable *candidate, const void *wanted);

static inline bool is_record(const element *type) { return type->field_count > 1; }
static inline okl_scalar scalar_of(const element *type) { return type->fields[0].scalar; }
/* A private variable of the current level, not yet in scope. */
variable new_variable(generator *g, const char *stem, const element *type);
/* Sometimes narrows an integer variable, so that it can hold a subscript or a sum. */
void choose_range(generator *g, variable *v);
void add_dimension(variable *v, int length, int padding, int owner);
/* "[4][5]", from dimension `first` on. */
code declared_dimensions(generator *g, const variable *v, int first);
variable *add_variable(generator *g, variable v);
/* Adds an integer that never changes. */
variable *add_index(generator *g, const char *name, okl_scalar type, range values);
/* A random one among those in scope that pass, or NULL. */
variable *find_variable(generator *g, variable_test *test, const void *wanted);
/* If `wanted` is not NULL, it is the element that the variable must have. */
variable_test is_readable, is_writable;
/* An integer that never changes, preferably the lane's own. There always is one. */
variable *find_index(generator *g);

expression subscript(generator *g, int length, int depth);
expression lane_number(generator *g);
expression own_subscript(generator *g, const struct dimension *dimension);
/* Of one of the lane's elements of an output. */
expression subscript_of_copy(generator *g, const variable *output, expression copy);
/* What `v` holds, under the name `text`. */
place place_in(const variable *v, code text);
place element_of(generator *g, variable *v, int depth);
/* A scalar: `whole` itself, or one of its members. */
place field_of(generator *g, place whole);
expression value_in(place scalar);
expression value_of(generator *g, variable *v, int depth);

/* statements.c */

/* Returns the scope to go back to. */
scope enter_scope(generator *g);
code statements(generator *g, int count);
/* Leaves out `text` if the caller of generate_program asked for that. */
code optional(generator *g, code text);
/* Mixes `value` into something that outlives the variables from `first` on. */
code observe(generator *g, expression value, int first);
/* Observes the variables from `first` on that might otherwise go unseen. */
code observe_variables(generator *g, int first);
code scoped_statements(generator *g, int count);
code declare_scalar(generator *g, bool outlives_barrier);
code update(generator *g, place target, expression value);
okl_operator random_tally_op(generator *g, okl_scalar type);
code atomic_statement(generator *g);

/* idioms.c */

variable_test is_input;
/* `first` is the first variable that the lanes declare. */
typedef code body_maker(generator *g, int first);
/* Sometimes divides the lane's index before the body, or puts all of it under a condition. */
code opened_body(generator *g, int first, body_maker *rest);
/* What goes before a nested @inner loop: a declaration, and perhaps the head of an `if`. */
code between_levels(generator *g, expression row, bool may_skip);
/* Statements for a lane, outside helpers. */
code idiom(generator *g);
/* These two are for a lane that has elements in the outputs. */
code short_statements(generator *g);
code fill_sink(generator *g);
/* A loop by which all the block's lanes together write `table`. Unless it `fills` that, each lane keeps to
 * one element. */
code stride_over(generator *g, const variable *table, bool fills);
/* A short loop over the lane's elements of an output, if one has several. */
code write_record(generator *g);
/* Computes the lane's two elements of `pairs`, often from those alone. */
code mix_pair(generator *g);
/* Each lane reads its row of a flat table, if there is one. */
code read_columns(generator *g);
/* An int below `limit` that is the same in all lanes. */
expression butterfly_gap(generator *g, int limit);

/* reductions.c */

/* Chooses the type and operators of `totals`, which has TOTALS elements and then one for each block. */
void choose_totals(generator *g);
/* For device code outside helpers. */
code reduction(generator *g);
/* These go around a block's code: a variable that is reduced into, and its way to memory. */
code declare_own_total(generator *g);
code store_own_total(generator *g);

/* helpers.c */

/* Returns the result's type, or NULL if no call can be made here. A pure call may be part of any expression.
 */
const element *call_helper(generator *g, bool pure, int depth, code *call);
/* A pointer to `length` readable elements of a one-dimensional `array`. */
code pointer_into(generator *g, variable *array, int length, int depth);
/* Whether it can be read through a `const T *` of that many elements, in the range, as `wanted`, if any. */
variable_test is_readable_array;

/* collectives.c */

/* For a nest whose barriers are in its body. `closing` ends that nest in the reference. */
code declare_collective(generator *g, code closing);

/* nests.c */

code outer_nest(generator *g);
/* One or more @inner nests, at block level. */
code phases(generator *g);

#endif
