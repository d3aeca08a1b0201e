/* The C side of the module okl, which takes Fortran's descriptors apart. It uses only the public headers.
 * Functions called okl_fortran_* are those that okl.f90 declares. */
#ifndef OKL_FORTRAN_BINDING_H
#define OKL_FORTRAN_BINDING_H

#include "okl/fortran.h"

#include <ISO_Fortran_binding.h>
#include <string.h>

/* Any actual argument; NULL if it is absent. For one that is not allocated, gfortran passes a descriptor
 * with no address. */
typedef const CFI_cdesc_t okl_actual;

#define okl_refuse(...) (okl_set_message(__VA_ARGS__), OKL_ERROR_ARGUMENT)
#define okl_no_memory() (okl_set_message("the host is out of memory"), OKL_ERROR_NO_MEMORY)

/* ---- errors.c ---- */

#define OKL_OUTCOME int *stat, okl_actual *errmsg

/* Ends a procedure as ALLOCATE ends. Returns whether it succeeded. */
bool okl_conclude(const char *procedure, okl_status status, OKL_OUTCOME);

/* ---- text.c ---- */

static inline bool okl_is_text(okl_actual *actual) {
  return actual->type == CFI_type_char && !actual->rank && actual->base_addr;
}

static inline size_t okl_trimmed_length(okl_actual *text) {
  const char *chars = text->base_addr;
  size_t length = text->elem_len;
  while (length >= 8 && memcmp(chars + length - 8, "        ", 8) == 0) length -= 8;
  while (length && chars[length - 1] == ' ') --length;
  return length;
}

/* A string with no trailing blanks, and a NUL. */
typedef struct okl_text {
  char *chars; /* NULL if it was absent. */
  char room[248];
} okl_text;

/* Call okl_free_texts after this, even if it fails. */
okl_status okl_take_texts(int count, okl_actual *const *actuals, okl_text *out);
void okl_free_texts(int count, okl_text *texts);

/* ---- actuals.c ---- */

/* An array's type and extents. A derived type is a tuple of bytes, and a wide logical an integer. */
typedef struct okl_form {
  okl_dtype dtype;
  okl_shape shape;
} okl_form;

static inline bool okl_is_derived(okl_dtype dtype) { return okl_dtype_scalar(dtype) == OKL_BYTE; }

typedef struct okl_form_text {
  char chars[64 + OKL_MAX_RANK * 22];
} okl_form_text;
/* "float64(3, 4)" */
okl_form_text okl_spell_form(const okl_form *form);

/* These are not for an okl_array. */
okl_status okl_form_of(okl_actual *actual, okl_form *out);
/* A scalar, as a number or as bytes. */
okl_status okl_term_of_scalar(okl_actual *actual, okl_term *out);
/* Returns false unless it is a scalar integer. */
bool okl_integer_of(okl_actual *actual, int64_t *out);
/* One integer, or a vector of at most `most`. */
okl_status okl_integers_of(okl_actual *actual, const char *name, int most, okl_shape *out);

size_t okl_packed_bytes(okl_actual *actual);
bool okl_is_contiguous(okl_actual *actual);
/* Copy its elements, in array element order. Unless `old` is NULL, only those that differ from it are
 * written. */
void okl_pack(okl_actual *actual, char *packed);
void okl_unpack(okl_actual *actual, const char *packed, const char *old);

/* ---- handles.c ---- */

/* type(okl_device), type(okl_stream) and type(okl_kernel) are each one pointer. */

/* `given` if it is present, or else the selected device. */
okl_status okl_choose_device(okl_device *const *given, okl_device **out);

/* ---- views.c ---- */

/* An array on a device. One of a derived type has its bytes as a first axis. */
typedef struct okl_view {
  okl_form form;
  okl_device *device;
  okl_array *array;
  okl_memory *memory; /* NULL unless it is contiguous. */
} okl_view;

okl_status okl_allocate_view(okl_device *device, const okl_form *form, okl_view *out);
/* Whether okl_wrap_view can use a native array where it is. */
bool okl_can_wrap(const okl_device *device, okl_actual *actual);
okl_status okl_wrap_view(okl_device *device, okl_actual *actual, okl_view *out);
/* Packed elements at a device address, which stay the caller's. */
okl_status okl_wrap_address(okl_device *device, void *address, const okl_form *form, okl_view *out);
/* There is an index for each dimension. */
okl_status okl_slice_view(const okl_view *whole, const okl_index *indices, okl_view *out);
/* Leaves it all zeros, as it is after a failure above. */
void okl_free_view(okl_view *view);
/* Copy the elements, in array element order, and wait. */
okl_status okl_write_view(const okl_view *view, const void *packed);
okl_status okl_read_view(const okl_view *view, void *packed);

/* ---- natives.c ---- */

enum { OKL_MOST_VALUES = OKL_MAX_CAPTURES };

/* A native array that a device cannot use where it is, and its copy there. */
typedef struct okl_loan {
  okl_actual *actual;
  okl_view view;
  char *sent; /* Its elements as they were. */
  bool may_change;
} okl_loan;

/* The native arrays of one call. Start with okl_open_frame. */
typedef struct okl_frame {
  okl_device *device;
  okl_stream *stream;
  uint64_t serial; /* 0 until it uses the thread's views. */
  int loan_count;
  okl_loan loans[OKL_MOST_VALUES];
} okl_frame;

static inline void okl_open_frame(okl_frame *frame, okl_device *device, okl_stream *stream) {
  frame->device = device;
  frame->stream = stream;
  frame->serial = 0;
  frame->loan_count = 0;
}

enum { OKL_MAY_CHANGE = 1, OKL_NEEDS_MEMORY = 2 };
/* Lends a view of a native array, or of a copy, until the frame is closed. */
okl_status okl_view_native(okl_frame *frame, okl_actual *actual, unsigned needs, const okl_view **out);
/* Copies back what has changed, if `status` is OKL_OK. Returns the first failure. */
okl_status okl_close_frame(okl_frame *frame, okl_status status);
/* Drops the views that this thread remembers, which keep their devices open. */
void okl_forget_natives(void);

/* ---- arrays.c ---- */

typedef struct okl_bounded_array {
  okl_view view;
  int64_t lower[OKL_MAX_RANK];
  void *mirror; /* A copy on the host, once one has been needed. */
} okl_bounded_array;

/* type(okl_array). An assumed-type argument does not say which derived type it has, so this one is tagged. */
typedef struct okl_array_variable {
  int64_t tag;
  okl_bounded_array *array;
} okl_array_variable;

/* NULL unless it is a scalar okl_array. */
static inline const okl_array_variable *okl_as_array_variable(okl_actual *actual) {
  const int64_t tag = 0x6f6b6c5f61727261; /* As in okl.f90. */
  bool may_be =
      actual->type == CFI_type_struct && actual->elem_len == sizeof(okl_array_variable) && !actual->rank;
  return may_be && actual->base_addr && memcmp(actual->base_addr, &tag, sizeof tag) == 0 ? actual->base_addr
                                                                                         : NULL;
}

static inline okl_status okl_check_allocated(const okl_array_variable *variable) {
  return variable->array ? OKL_OK : okl_refuse("the array is not allocated");
}

/* ---- inquiries.c ---- */

OKL_API int okl_fortran_bounds(const okl_array_variable *variable, int64_t *lower, int64_t *extents,
                               const int *dim);

/* ---- names.c ---- */

enum { OKL_MOST_NAME = 63 };

typedef struct okl_name {
  int length;
  const char *chars;
} okl_name;

/* A list such as "y, u(0:, first:), type(box) limits", beside the values that it names. */
typedef struct okl_names {
  int count;
  okl_name names[OKL_MOST_VALUES];
  int bound_counts[OKL_MOST_VALUES];
  int64_t bounds[OKL_MOST_VALUES][OKL_MAX_RANK];
  const char *for_c; /* As okl_captures has them: the list itself, or else `room`. */
  char room[OKL_MOST_VALUES * (sizeof "OKL_STRUCT(,), " + 2 * (size_t)OKL_MOST_NAME)];
} okl_names;

/* Fails unless each name has a value and each value a name. */
okl_status okl_read_names(const char *list, okl_actual *const *values, okl_names *out);
/* These give a bit for each name that is the target of an assignment, or a result in "sum(s), max(m)". */
uint32_t okl_find_target(const okl_names *names, const char *statement);
uint32_t okl_find_results(const okl_names *names, const char *reductions);

#endif
