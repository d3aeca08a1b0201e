/* What an okl_array is: a handle that stands for an expression. */
#ifndef OKL_ARRAY_HANDLE_H
#define OKL_ARRAY_HANDLE_H

#include "lib/array/expr.h"

/* One of the held arrays that read a store. */
typedef struct okl_reader {
  okl_array *array;
  okl_store *store;
  struct okl_reader *previous, *next;
} okl_reader;

/* Until it is stored, what can change in it is under the lock of held.c. */
struct okl_array {
  atomic_size_t owners;
  atomic_bool is_stored, is_held;
  bool read_only; /* It will be, once it is stored. */
  okl_expr *expr; /* NULL while it follows a lazy `base`. */
  int reader_count;
  okl_reader *readers;
  okl_array *base;     /* The held array that it views, ... */
  okl_window window[]; /* ... through this. */
};

/* ---- handle.c ---- */

/* These are builders. */
okl_expr *okl_expr_of(const okl_array *array);
okl_expr *okl_expr_of_term(const okl_term *term);
/* Takes over `expr`, and hands it to the user; or, if it is NULL, the failure. */
okl_status okl_publish(okl_expr *expr, okl_array **out);
#define okl_publish_failure(status, out) okl_publish(okl_expr_fail(status), out)

/* ---- held.c ---- */

okl_expr *okl_expr_of_lazy(okl_array *array);
/* The same as okl_expr_of, but it first evaluates a held array. For calls that read all its values. */
okl_expr *okl_expr_to_read(const okl_array *array);
/* Whether it is lazy, and is held or views one that is. */
bool okl_is_pending(const okl_array *array);
/* Publishes a view of such an array. */
okl_status okl_follow(const okl_array *array, const okl_window *window, okl_array **out);
/* Ends a hold, whoever owns the array. */
void okl_stop_holding(okl_array *array);
/* Between these no other thread evaluates a held array, so none gets to write what one reads. They nest. */
void okl_lock_held(void);
void okl_unlock_held(void);
/* Readies an array to be written on `stream`. It is then stored. */
okl_status okl_open_for_writing(okl_array *array, okl_stream *stream);

#endif
