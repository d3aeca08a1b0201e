/* Native arrays as the arguments of one call: used where they are, or else copied to the device and back.
 *
 * Wrapping an array costs more than a small kernel does, so each thread remembers its recent views. A view is
 * only an address and a layout, so it is right for whichever array has those next. */
#include "lib/fortran/okl/binding.h"

#include <pthread.h>
#include <stdlib.h>

/* ---- The thread's views ---- */

enum { SLOT_BITS = 7, SLOTS = 1 << SLOT_BITS, PROBES = 4 };

typedef struct slot {
  const void *address;
  size_t element_bytes;
  CFI_type_t type;
  uint64_t serial; /* Of the last frame that used it. */
  CFI_index_t strides[OKL_MAX_RANK];
  okl_view view;
} slot;

typedef struct table {
  uint64_t serial;
  slot slots[SLOTS];
} table;

static _Thread_local table *known;
static pthread_key_t table_owner;

static void free_table(void *own) {
  for (int i = 0; i < SLOTS; ++i) okl_free_view(&((table *)own)->slots[i].view);
  free(own);
  known = NULL;
}

static void make_table_owner(void) { pthread_key_create(&table_owner, free_table); }

static table *make_table(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_table_owner);
  if ((known = calloc(1, sizeof *known)) && pthread_setspecific(table_owner, known) != 0) free_table(known);
  return known;
}

void okl_forget_natives(void) {
  if (!known) return;
  pthread_setspecific(table_owner, NULL);
  free_table(known);
}

static size_t home_of(okl_actual *actual) {
  uint64_t mix = (uintptr_t)actual->base_addr + ((uint64_t)actual->dim[0].extent << 20);
  return mix * 0x9e3779b97f4a7c15u >> (64 - SLOT_BITS);
}

static bool is_view_of(const slot *at, const okl_device *device, okl_actual *actual) {
  bool same = at->address == actual->base_addr && at->view.device == device && at->type == actual->type &&
              at->element_bytes == actual->elem_len && at->view.form.shape.rank == actual->rank;
  for (int axis = 0; same && axis < actual->rank; ++axis)
    same = at->view.form.shape.size[axis] == actual->dim[axis].extent &&
           at->strides[axis] == actual->dim[axis].sm;
  return same;
}

static slot *find_slot(table *own, const okl_device *device, okl_actual *actual) {
  for (size_t home = home_of(actual), i = home; i < home + PROBES; ++i)
    if (is_view_of(&own->slots[i % SLOTS], device, actual)) return &own->slots[i % SLOTS];
  return NULL;
}

/* Takes the least recently used slot near the array's home, but none that this frame has. */
static okl_status fill_slot(table *own, const okl_frame *frame, okl_actual *actual, slot **out) {
  _Static_assert((int)SLOTS > (int)OKL_MOST_VALUES, "no frame has every slot");
  size_t home = home_of(actual);
  slot *oldest = &own->slots[home];
  for (size_t i = home + 1; i < home + PROBES || oldest->serial == frame->serial; ++i)
    if (own->slots[i % SLOTS].serial < oldest->serial) oldest = &own->slots[i % SLOTS];
  okl_free_view(&oldest->view);
  *(*out = oldest) =
      (slot){.address = actual->base_addr, .element_bytes = actual->elem_len, .type = actual->type};
  okl_status status = okl_wrap_view(frame->device, actual, &oldest->view);
  for (int axis = 0; axis < oldest->view.form.shape.rank; ++axis)
    oldest->strides[axis] = actual->dim[axis].sm;
  return status;
}

/* ---- Copies ---- */

static okl_status lend_copy(okl_frame *frame, okl_actual *actual, bool may_change, const okl_view **out) {
  okl_form form;
  okl_status status = okl_form_of(actual, &form);
  if (status != OKL_OK) return status;
  okl_loan *loan = &frame->loans[frame->loan_count++];
  *loan =
      (okl_loan){.actual = actual, .sent = malloc(okl_packed_bytes(actual) + 1), .may_change = may_change};
  if (!loan->sent) return okl_no_memory();
  okl_pack(actual, loan->sent);
  *out = &loan->view;
  status = okl_allocate_view(frame->device, &form, &loan->view);
  return status == OKL_OK ? okl_write_view(&loan->view, loan->sent) : status;
}

/* Only changed elements are written: the array may be a constant, or overlap another of the call. */
static okl_status take_back(const okl_loan *loan) {
  char *returned = malloc(okl_packed_bytes(loan->actual) + 1);
  okl_status status = returned ? okl_read_view(&loan->view, returned) : okl_no_memory();
  if (status == OKL_OK) okl_unpack(loan->actual, returned, loan->sent);
  free(returned);
  return status;
}

/* ---- Frames ---- */

okl_status okl_view_native(okl_frame *frame, okl_actual *actual, unsigned needs, const okl_view **out) {
  table *own = known ? known : make_table();
  if (!own) return okl_no_memory();
  if (!frame->serial) frame->serial = ++own->serial;
  slot *found = find_slot(own, frame->device, actual);
  if (!found && okl_can_wrap(frame->device, actual)) {
    okl_status status = fill_slot(own, frame, actual, &found);
    if (status != OKL_OK) return status;
  }
  if (!found || (needs & OKL_NEEDS_MEMORY && !found->view.memory))
    return lend_copy(frame, actual, needs & OKL_MAY_CHANGE, out);
  found->serial = frame->serial;
  *out = &found->view;
  return OKL_OK;
}

okl_status okl_close_frame(okl_frame *frame, okl_status status) {
  for (okl_loan *loan = frame->loans; loan < frame->loans + frame->loan_count; ++loan) {
    if (status == OKL_OK && loan->may_change) status = take_back(loan);
    okl_free_view(&loan->view);
    free(loan->sent);
  }
  return status;
}
