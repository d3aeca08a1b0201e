/* The typed tree that the parser builds, passes rewrite and emitters print. Every conversion is an
 * explicit node, and no node appears twice in it. */
#ifndef OKL_TREE_TREE_H
#define OKL_TREE_TREE_H

#include "okl/tree/builtin.h"
#include "okl/tree/type.h"

typedef struct okl_node okl_node;
typedef OKL_LIST(okl_node *) okl_node_list;
typedef OKL_LIST(struct okl_symbol *) okl_symbols;

enum { OKL_AXES = 3 }; /* Of a grid, and of a block. */

typedef enum okl_storage {
  OKL_STORAGE_LOCAL,
  OKL_STORAGE_PARAMETER,
  OKL_STORAGE_CONSTANT, /* File-scope data and static locals, which nothing writes. */
  OKL_STORAGE_FUNCTION,
  OKL_STORAGE_SHARED,    /* One per block, visible to all its lanes. */
  OKL_STORAGE_EXCLUSIVE, /* One per lane, kept from one @inner loop to the next. */
  /* On a CPU, a former exclusive: a block-level array whose subscripts include the lane's counters.
   * An element is touched by its own lane alone. */
  OKL_STORAGE_LANE_ARRAY
} okl_storage;

typedef struct okl_symbol {
  const okl_name *name; /* Not unique: the printer resolves clashes. */
  const okl_type *type; /* An array parameter is already a pointer. */
  okl_storage storage;
  okl_location location;
  const char *comment;       /* Of a function or a constant. */
  const struct okl_dim *dim; /* The parser's. */
  okl_node *definition;      /* A constant's initialiser, a function's body; NULL for a prototype. */
  /* The value of a const scalar with a constant initialiser, else NULL. okl_fold looks through it. */
  const okl_value *known_value;
  okl_symbols parameters; /* Of a function. */
  bool is_kernel;
  bool is_specialized; /* A @specialize parameter. */
  bool is_made_shared; /* SHARED by our choice, so the user's own barriers need not cover it. */
  bool is_accumulator; /* An @accumulator: SHARED until okl_lower_matrix_loops. */
  bool is_pure; /* A function that changes nothing but its own variables; see okl_find_pure_functions. */
  const struct okl_helper_effects *effects; /* Of a helper; kept here by okl/passes/effects.c. */
  const struct okl_helper_spans *spans;     /* Likewise, by okl/passes/reduce. */
} okl_symbol;

static inline bool okl_is_local_or_parameter(const okl_symbol *symbol) {
  return symbol->storage == OKL_STORAGE_LOCAL || symbol->storage == OKL_STORAGE_PARAMETER;
}

/* Children are listed in brackets. A condition has any scalar or pointer type. */
typedef enum okl_node_kind {
  OKL_NODE_CONSTANT, /* `value`, of a scalar type, or a null pointer. Enumerators and sizeof too. */
  OKL_NODE_STRING,   /* `string`, of an array type. */
  OKL_NODE_VARIABLE, /* `symbol`. For a reference, it has the type referred to. */
  OKL_NODE_UNARY,    /* op [operand] */
  /* op [left, right], both of one type, except: a shift's count has its own; in `pointer +- integer` the
   * pointer is on the left and the integer is unscaled; `pointer - pointer` is a long. Comparisons give
   * an int. */
  OKL_NODE_BINARY,
  OKL_NODE_AND,         /* [condition, condition], an int */
  OKL_NODE_OR,          /* [condition, condition], an int */
  OKL_NODE_CONDITIONAL, /* [condition, then, else] */
  OKL_NODE_COMMA,       /* [first, second] */
  OKL_NODE_ASSIGN,      /* [target, value of the target's type] */
  /* `target op= value` [target, value]: converts the target to `operation_type`, operates as BINARY does
   * and converts back. `++` and `--` are this too, with the constant 1 and OKL_PREFIX or OKL_POSTFIX. */
  OKL_NODE_UPDATE,
  OKL_NODE_CAST,        /* [operand]; also an array or function decaying to a pointer. */
  OKL_NODE_ADDRESS,     /* [lvalue] */
  OKL_NODE_DEREFERENCE, /* [pointer] */
  OKL_NODE_INDEX,       /* [pointer, integer of any type] */
  OKL_NODE_MEMBER,      /* `member` [record]; `p->m` is a MEMBER of a DEREFERENCE. */
  /* [callee, arguments...]. The callee is a function's VARIABLE or a function pointer. The argument for a
   * reference parameter is an lvalue. */
  OKL_NODE_CALL,
  OKL_NODE_BUILTIN, /* `builtin` [arguments...]. The first argument's type picks the variant. */
  /* [elements or members in order], with all inner braces; the rest is zero. A union's has `member`.
   * As an expression, it is an rvalue of its record type. */
  OKL_NODE_INITIALIZER,
  OKL_NODE_GAP,     /* In an initialiser: skips value.i elements or members, which are zero. */
  OKL_NODE_LITERAL, /* A compound literal, an lvalue: [initialiser] */

  OKL_NODE_EMPTY,      /* `;`, and an absent part of a FOR or IF. */
  OKL_NODE_EXPRESSION, /* [expression] */
  OKL_NODE_DECLARE,    /* `symbol` [initialiser, if any]. One for each declarator. */
  OKL_NODE_BLOCK,      /* [statements...]. Every branch and every loop's body is one. */
  OKL_NODE_IF,         /* [condition, then, else or EMPTY] */
  /* [start, condition, step, body]. The start is a statement: EMPTY, EXPRESSION, DECLARE, or a BLOCK of
   * DECLAREs whose scope is the loop. A `while` is a FOR with OKL_WHILE. */
  OKL_NODE_FOR,
  OKL_NODE_DO,     /* [body, condition] */
  OKL_NODE_SWITCH, /* [promoted integer, body] */
  OKL_NODE_CASE,   /* `value`, in the switch's type. Like DEFAULT and LABEL, a marker with no children. */
  OKL_NODE_DEFAULT,
  OKL_NODE_LABEL, /* `label` */
  OKL_NODE_GOTO,  /* `label` */
  OKL_NODE_BREAK,
  OKL_NODE_CONTINUE,
  OKL_NODE_RETURN,  /* [value, if any] */
  OKL_NODE_BARRIER, /* @barrier */
  OKL_NODE_ATOMIC,  /* @atomic [statement] */
  /* @reduce: `reduction` [statement, merge, identity]. The statement is `target = step`, where the step names
   * the target as reduction->own. The merge combines `own` with `other`. For a 16-bit target all
   * these are floats, and a fourth child, `widen(narrow(own))`, has the two conversions. okl_lower_reductions
   * removes it. */
  OKL_NODE_REDUCE,
  /* At block level: `reduction` [DECLARE of `other`, statement]. The statement merges `other` into `own`, an
   * EXCLUSIVE. Leaves the total of all lanes in lane 0's `own`, in the order of okl/passes/reduce/fold.h. */
  OKL_NODE_FOLD,
  /* Made from marked FORs by okl_lower_loops: `loop` [count, body], which runs the body with
   * loop->counter from 0 to count - 1. The count has no side effect, and may be zero or negative. */
  OKL_NODE_OUTER,
  OKL_NODE_INNER
} okl_node_kind;

enum {
  OKL_IMPLICIT = 1, /* A CAST that the user did not write, and that C would also make. */
  OKL_PREFIX = 2,
  OKL_POSTFIX = 4,
  OKL_WHILE = 8,
  OKL_PARENTHESIZED = 16,
  OKL_AFTER_BLANK_LINE = 32,
  OKL_DEFERRED = 64,  /* An @atomic UPDATE that a CPU thread may hold back. */
  OKL_SUPPLIED = 128, /* A BUILTIN that is an okl_supplied_builtin. */
  OKL_BARE_NAME = 256 /* A vendor BUILTIN that is named, not called. */
};

typedef enum okl_loop_kind { OKL_LOOP_PLAIN, OKL_LOOP_OUTER, OKL_LOOP_INNER } okl_loop_kind;

typedef struct okl_loop_mark {
  okl_loop_kind kind;
  int axis; /* -1 if not written. */
} okl_loop_mark;

/* What the user wrote on a FOR or DO. */
typedef struct okl_loop_attributes {
  okl_loop_mark mark;  /* For @tile, of the loop over tiles. */
  okl_node *tile_size; /* An integer expression, or NULL without @tile. */
  okl_loop_mark within_tile;
  bool unchecked; /* @tile(..., check = false) */
  bool no_barrier;
  int64_t max_inner_dims[OKL_AXES]; /* 0 if not written, as is simd_length. */
  int simd_length;
  int unroll;         /* The count of `#pragma unroll`: 0 without one, 1 for nounroll, or OKL_UNROLL_FULLY. */
  int64_t safe_lanes; /* If not 0, iterations this far apart must run in order, as with OpenMP's safelen. */
  bool is_ours;       /* An INNER that the user did not write, and is not told about. */
  bool runs_blocks;   /* A plain loop of ours, whose trips are the user's blocks. */
  int likely_trips;   /* Of a plain loop of ours, for guessing a launch's time; or 0. */
  const okl_symbol *index;               /* The user's, once okl_lower_loops has made the loop parallel. */
  const struct okl_matrix_loops *matrix; /* On the outermost loop of an @mma or @elements. */
} okl_loop_attributes;

enum { OKL_UNROLL_FULLY = -1 };

typedef struct okl_loop {
  okl_symbol *counter; /* Of an integer type. Nothing writes it. */
  int axis;
  int64_t most; /* A constant upper bound on the count, or -1 if there is none. */
  const okl_loop_attributes *attributes;
} okl_loop;

typedef struct okl_reduction {
  okl_symbol *own, *other; /* In a REDUCE they only hold a place, as CONSTANTs with no definition. */
  bool is_ordered;         /* The merge may not commute. */
} okl_reduction;

struct okl_node {
  okl_node_kind kind;
  okl_operator op;
  unsigned flags;
  int height; /* The parser's, to bound recursion. */
  okl_location location;
  const okl_type *type; /* NULL for a statement. */
  okl_node *first_child, *next;
  union {
    okl_value value;
    okl_symbol *symbol;
    const okl_member *member;
    const okl_builtin *builtin;
    const okl_type *operation_type;
    const okl_name *label;
    const char *string;              /* Its bytes; the type gives their number. */
    okl_loop_attributes *attributes; /* Of a FOR or DO; NULL if there are none. */
    okl_loop *loop;
    const okl_reduction *reduction;
  };
  union {
    const char *spelling; /* Of a CONSTANT that the user wrote as a number, else NULL. */
    const okl_comments
        *comments; /* Of a statement: above it; and after it, to the end of its line or block. */
  };
};

/* A parsed file. */
typedef struct okl_file {
  okl_symbols symbols; /* Functions and constants, in the order of their definitions. */
} okl_file;

/* ---- Parts of nodes ---- */

#define okl_each_child(child, node) for (okl_node *child = (node)->first_child; child; child = child->next)

static inline okl_node *okl_child(const okl_node *node, int position) {
  okl_node *child = node->first_child;
  while (position--) child = child->next;
  return child;
}
/* `node` itself if nothing follows it, or if it is NULL. */
static inline okl_node *okl_last_sibling(okl_node *node) {
  while (node && node->next) node = node->next;
  return node;
}
/* Of a FOR, DO, OUTER or INNER. */
static inline okl_node *okl_loop_body(const okl_node *loop) {
  return okl_child(loop, loop->kind == OKL_NODE_FOR ? 3 : loop->kind == OKL_NODE_DO ? 0 : 1);
}
/* The size of a FOR's @tile, which is no child and so is missed by walks; else NULL. */
static inline okl_node *okl_tile_size_of(const okl_node *node) {
  return node->kind == OKL_NODE_FOR && node->attributes ? node->attributes->tile_size : NULL;
}
/* Of a CALL; of any other node, its first child. */
static inline okl_node *okl_first_argument(const okl_node *call) {
  return call->kind == OKL_NODE_CALL ? call->first_child->next : call->first_child;
}
/* The function that a CALL names. NULL if it goes through a pointer, and for any other node. */
static inline okl_symbol *okl_callee_of(const okl_node *node) {
  const okl_node *callee = node->kind == OKL_NODE_CALL ? node->first_child : NULL;
  bool is_direct =
      callee && callee->kind == OKL_NODE_VARIABLE && callee->symbol->storage == OKL_STORAGE_FUNCTION;
  return is_direct ? callee->symbol : NULL;
}
/* The target of a REDUCE. Its step comes next. */
static inline okl_node *okl_reduced_target(const okl_node *reduce) {
  return reduce->first_child->first_child->first_child;
}

/* ---- What one node is ---- */

static inline bool okl_is_plain_loop(const okl_node *node) {
  return node->kind == OKL_NODE_FOR || node->kind == OKL_NODE_DO;
}
/* Whether it is a constant, a variable, a cast, or an operator that neither stores nor follows a pointer. */
static inline bool okl_is_plain_term(const okl_node *node) {
  return node->kind <= OKL_NODE_CONDITIONAL || node->kind == OKL_NODE_CAST;
}
static inline bool okl_is_store(const okl_node *node) {
  return node->kind == OKL_NODE_ASSIGN || node->kind == OKL_NODE_UPDATE;
}
static inline bool okl_is_implicit_cast(const okl_node *node) {
  return node->kind == OKL_NODE_CAST && node->flags & OKL_IMPLICIT;
}
static inline bool okl_is_array_decay(const okl_node *node) {
  return node->kind == OKL_NODE_CAST && node->first_child->type->kind == OKL_TYPE_ARRAY;
}
static inline bool okl_takes_address(const okl_node *node) {
  return node->kind == OKL_NODE_ADDRESS || okl_is_array_decay(node);
}
static inline bool okl_is_variable(const okl_node *node, const okl_symbol *variable) {
  return node->kind == OKL_NODE_VARIABLE && node->symbol == variable;
}
static inline bool okl_is_bit_field(const okl_node *node) {
  return node->kind == OKL_NODE_MEMBER && node->member->is_bit_field;
}
static inline bool okl_calls_builtin(const okl_node *node, okl_builtin_kind kind) {
  return node->kind == OKL_NODE_BUILTIN && node->builtin->kind == kind;
}
static inline bool okl_calls_min_or_max(const okl_node *node) {
  return okl_calls_builtin(node, OKL_BUILTIN_MIN) || okl_calls_builtin(node, OKL_BUILTIN_MAX);
}

/* ---- tree.c: walks and searches ---- */

/* The one tree walker. Visits `node`, then its children if `visit` returned true. The visitor may
 * rewrite the node that it is given. */
typedef bool okl_visitor(okl_node *node, void *context);
void okl_walk(okl_node *node, okl_visitor *visit, void *context);
/* The first node, in the order of okl_walk, that passes `test`; or NULL. */
typedef bool okl_test(const okl_node *node, const void *context);
okl_node *okl_search(const okl_node *node, okl_test *test, const void *context);

/* Each of these looks at `code` and everything within it. */

bool okl_holds_kind(const okl_node *code, okl_node_kind kind);
/* The same for a kind of statement. It is quicker, since it enters no expression. */
bool okl_holds_statement(const okl_node *code, okl_node_kind kind);
bool okl_holds_expression(const okl_node *code, const okl_node *expression);
bool okl_mentions(const okl_node *code, const okl_symbol *variable);
/* The first use of a variable in the set `variables`, or NULL. */
okl_node *okl_find_mention(const okl_node *code, const okl_map *variables);
/* Maps each variable that it declares to its DECLARE, and each counter to its OUTER or INNER. */
void okl_map_declarations(okl_unit *unit, const okl_node *code, okl_map *declared);
/* Takes one from *budget for each node, and returns whether any is left. It stops early when none is. */
bool okl_spend_nodes(const okl_node *code, int *budget);

static inline bool okl_is_innermost(const okl_node *inner) {
  return !okl_holds_statement(okl_loop_body(inner), OKL_NODE_INNER);
}
bool okl_ends_with_label(const okl_node *block);

/* Whether two expressions are written alike. */
bool okl_same_expression(const okl_node *a, const okl_node *b);
/* The variable that an lvalue is a part of (`s` in `s.a[i]`), or NULL if it is reached by a pointer. */
okl_symbol *okl_variable_of(const okl_node *lvalue);
/* `lvalue` without its subscripts and members: `p` in `p[i].a[k]`, be that a pointer or an array. */
const okl_node *okl_base_of(const okl_node *lvalue);
/* `expression` without the implicit casts around it. */
okl_node *okl_as_written(okl_node *expression);

/* ---- purity.c ---- */

/* Whether evaluating the expression may store, print or call code that does. */
bool okl_has_side_effects(const okl_node *expression);
/* Sets is_pure on the file's functions. The parser calls it last. */
void okl_find_pure_functions(okl_unit *unit, const okl_file *file);

/* ---- fold.c ---- */

/* Evaluates a constant expression of scalar type; returns false if it is not one. */
bool okl_fold(const okl_node *expression, okl_value *out);
/* Also evaluates math such as exp, whose last bit may differ from what a back end would compute, and the
 * elements and members of constants. */
bool okl_fold_inexact(const okl_node *expression, okl_value *out);
/* Whether it is an integer constant that int64_t holds. */
bool okl_integer_value(const okl_node *expression, int64_t *out);
bool okl_is_integer(const okl_node *expression, int64_t value);
/* Finds the initialiser of a part of file-scope or static data. *out is NULL if that part is zero. */
bool okl_find_data(const okl_node *place, const okl_node **out);

#endif
