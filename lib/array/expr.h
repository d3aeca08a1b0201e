/* Expressions: the immutable graphs that array handles stand for. A stored array is one of a single node.
 *
 * A builder takes over the expressions that it is given, and returns a new reference. On failure it sets the
 * message and okl_expr_failure and returns NULL, and given NULL it returns NULL. So calls nest, with one
 * check at the end. */
#ifndef OKL_ARRAY_EXPR_H
#define OKL_ARRAY_EXPR_H

#include "lib/array/captures.h"
#include "lib/array/dtypes.h"
#include "lib/array/shapes.h"
#include "lib/array/storage.h"
#include "lib/base/error.h"

typedef enum okl_expr_kind {
  OKL_EXPR_STORED,
  OKL_EXPR_INDEX, /* The offsets themselves that a stored array with its strides would have. */
  OKL_EXPR_NUMBER,
  /* The inputs of these four have the node's own shape, or are uniform. */
  OKL_EXPR_OPERATION,
  OKL_EXPR_CAST,
  OKL_EXPR_MAP,
  OKL_EXPR_LOOKUP, /* A stored array, with its input added to each offset. */
  OKL_EXPR_VIEW,
  OKL_EXPR_JOIN,
  /* The rest are phases: they take launches of their own before what uses them can be fused. */
  OKL_EXPR_GATHER, /* Of an array and its indices. */
  OKL_EXPR_RESHAPE,
  OKL_EXPR_REDUCE,
  OKL_EXPR_SCAN
} okl_expr_kind;

enum {
  /* A node has these if an input does. */
  OKL_HAS_ARRAY = 1, /* Without it the node is uniform: one number. */
  OKL_HAS_JOIN = 2,
  OKL_HAS_PHASE = 4,
  OKL_HAS_SHARED = 8,
  OKL_INHERITED = 15,

  OKL_IS_WEAK = 16,
  OKL_IS_READ_ONLY = 32,
  OKL_IS_LITERAL = 64 /* A number that is printed, and is no argument. */
};

enum { OKL_MOST_DEPTH = 1000 };

/* A user's operation. Each string ends in a NUL. */
typedef struct okl_map_code {
  uint64_t hash[2]; /* Of the strings. */
  const char *preamble, *body;
  const char *names; /* One after another. */
} okl_map_code;

typedef struct okl_expr {
  atomic_size_t references;
  okl_expr_kind kind;
  unsigned traits;
  okl_dtype dtype;
  okl_device *device;
  okl_shape shape;
  int64_t strides[OKL_MAX_RANK]; /* If it is lazy, these only say which order of axes suits it. */
  int depth;
  int weight;               /* Its nodes, with each use of a shared one counted. It stops at INT_MAX / 2. */
  _Atomic(uint64_t) serial; /* 0 until keys.c gives it one. */
  union {
    struct { /* STORED, INDEX and LOOKUP */
      okl_store *store;
      int64_t offset;
    };
    struct {
      okl_term number; /* It converts to `dtype`, as a kernel's argument does. */
      int capture;     /* Its place among a formula's captures, or -1. */
      bool was_read;   /* Its value has decided the form of some other node. */
    };
    okl_op op;
    const okl_map_code *code;
    const okl_window *window;
    struct { /* JOIN, and without `starts` SCAN */
      int axis;
      const int64_t *starts; /* Of each input along the axis, and then the end. */
    };
    okl_array_order order; /* RESHAPE */
    unsigned axes;         /* REDUCE: a bit for each of the input's. */
  };
  okl_reduction how; /* REDUCE and SCAN */
  okl_scan_kind scan;
  int count;
  struct okl_expr *inputs[];
} okl_expr;

extern _Thread_local okl_status okl_expr_failure;
/* These give NULL. */
#define okl_expr_fail(status) (okl_expr_failure = (status), (okl_expr *)NULL)
#define okl_refuse(...) okl_expr_fail(okl_fail(OKL_ERROR_ARGUMENT, __VA_ARGS__))

static inline okl_expr *okl_expr_retain(const okl_expr *expr) {
  if (expr) atomic_fetch_add_explicit(&((okl_expr *)expr)->references, 1, memory_order_relaxed);
  return (okl_expr *)expr;
}
void okl_expr_free(okl_expr *expr);
/* Frees `inputs`, and returns `result`. */
okl_expr *okl_instead_of(int count, okl_expr **inputs, okl_expr *result);
#define okl_replacing(input, result) okl_instead_of(1, (okl_expr *[]){input}, result)
/* `expr`; or if `status` is a failure, that instead. */
static inline okl_expr *okl_unless_failed(okl_expr *expr, okl_status status) {
  return status == OKL_OK ? expr : okl_replacing(expr, okl_expr_fail(status));
}
static inline bool okl_all_built(int count, okl_expr *const *inputs) {
  for (int i = 0; i < count; ++i)
    if (!inputs[i]) return false;
  return true;
}

static inline const char *okl_type_name_of(const okl_expr *expr) { return okl_array_dtype_name(expr->dtype); }
static inline size_t okl_bytes_of(const okl_expr *expr) {
  return (size_t)(okl_shape_count(&expr->shape) * okl_element_bytes(expr->dtype));
}
static inline bool okl_is_uniform(const okl_expr *expr) { return !(expr->traits & OKL_HAS_ARRAY); }

/* ---- expr.c: nodes, leaves and views ---- */

/* The caller fills in the union, and may use `extra` bytes at okl_expr_extra. */
okl_expr *okl_expr_new(okl_expr_kind kind, okl_dtype dtype, const okl_shape *shape, int count,
                       okl_expr **inputs, size_t extra);
static inline void *okl_expr_extra(okl_expr *expr) { return expr->inputs + expr->count; }
/* A node like `model`, which it borrows from and must not outlive, with other inputs of the same shapes. */
okl_expr *okl_expr_rebuild(const okl_expr *model, okl_expr **inputs);

/* Takes over `store`. If that is NULL it makes an INDEX. */
okl_expr *okl_expr_strided(okl_store *store, okl_dtype dtype, const okl_shape *shape, const int64_t *strides,
                           int64_t offset);
/* New memory, with its axes in the order of the strides `like`. */
okl_expr *okl_expr_allocate(okl_device *device, okl_dtype dtype, const okl_shape *shape, const int64_t *like);
/* Each element's index along one axis. */
okl_expr *okl_expr_iota(okl_device *device, const okl_shape *shape, int axis);
/* These are weak. */
okl_expr *okl_expr_number(okl_term number);
okl_expr *okl_expr_literal(okl_term number);

okl_expr *okl_expr_view(okl_expr *input, const okl_window *window);
okl_expr *okl_expr_broadcast(okl_expr *input, const okl_shape *shape);
okl_expr *okl_expr_reshape(okl_expr *input, okl_shape shape, okl_array_order order);

/* ---- elementwise.c ---- */

/* The result is not weak. It is the input itself if that has the type. */
okl_expr *okl_expr_cast(okl_expr *input, okl_dtype dtype);
/* The same, but it refuses a weak integer that does not fit. */
okl_expr *okl_expr_convert(okl_expr *input, okl_dtype dtype);
/* The same values, but never stored. */
okl_expr *okl_expr_lazy(okl_expr *input);
okl_expr *okl_expr_apply_all(okl_op op, okl_expr **inputs);
#define okl_expr_apply(op, ...) okl_expr_apply_all(op, (okl_expr *[]){__VA_ARGS__})
/* Broadcasts each input that is not uniform to the common shape, which it gives: an input's own, or `room`.
 * On failure it frees them, and gives NULL. */
const okl_shape *okl_broadcast_inputs(int count, okl_expr **inputs, okl_shape *room);
okl_expr *okl_expr_map(okl_dtype dtype, const char *preamble, const char *body, int count,
                       const okl_word *names, okl_expr **inputs);

/* ---- algorithms.c ---- */

/* As NumPy calls it: "argmax". NULL past the last. */
const char *okl_reduction_name(okl_reduction how);
static inline bool okl_gives_place(okl_reduction how) {
  return how == OKL_REDUCE_ARGMIN || how == OKL_REDUCE_ARGMAX || how >= OKL_REDUCE_FIND_FIRST;
}
okl_expr *okl_expr_reduce(okl_reduction how, okl_expr *input, okl_axes axes, bool keep_axes, okl_dtype dtype);
okl_expr *okl_expr_dot(okl_expr *a, okl_expr *b, okl_axes axes);
okl_expr *okl_expr_variance(okl_expr *input, okl_axes axes, bool keep_axes, double correction);
okl_expr *okl_expr_scan(okl_reduction how, okl_expr *input, int axis, okl_scan_kind kind, okl_dtype dtype);

/* ---- rearrange.c ---- */

okl_expr *okl_expr_concatenate(int count, okl_expr **inputs, int axis);
okl_expr *okl_expr_stack(int count, okl_expr **inputs, int axis);
okl_expr *okl_expr_roll(okl_expr *input, int64_t distance, int axis);
okl_expr *okl_expr_shift(okl_expr *input, int64_t distance, int axis, okl_expr *fill);
/* The inputs are an array, and an index for each of its axes. */
okl_expr *okl_expr_gather(int count, okl_expr **inputs);
okl_expr *okl_expr_take(okl_expr *input, okl_expr *indices, int axis);

#endif
