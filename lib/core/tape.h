/* A graph as a back end sees it: steps whose arguments are checked and whose launch plans have run. */
#ifndef OKL_CORE_TAPE_H
#define OKL_CORE_TAPE_H

#include "lib/core/copy.h"

typedef enum okl_tape_kind {
  OKL_TAPE_ENTRY,    /* What an okl_launcher takes. */
  OKL_TAPE_NATIVE,   /* What launch_native takes. */
  OKL_TAPE_TRANSFER, /* One for which okl_is_on_device holds. */
  OKL_TAPE_OTHER     /* Only okl_play can run it. */
} okl_tape_kind;

typedef struct okl_tape_step {
  okl_tape_kind kind;
  bool has_changed; /* In its arguments or grid. This is the back end's to clear, as is the tape's. */
  const okl_call *call;
  int entry, count;
  okl_grid grid;
  okl_value *arguments; /* `count` of these, or of the next. */
  const okl_native_argument *native;
  char *room; /* For the bytes that an entry's arguments point at, or NULL. */
  const okl_transfer *transfer;
  const okl_plan *plan; /* Of an OKL_TAPE_OTHER that is no transfer. `arguments` are then the kernel's. */
} okl_tape_step;

struct okl_tape {
  const okl_stream *stream;
  okl_tape_step **steps;
  int count;
  bool has_changed; /* Some step has. */
  bool is_revised;  /* The graph had other steps before, and so may soon have others again. */
  void *prepared;   /* The back end's, and NULL at first. It is released when the steps become other ones. */
};

/* Runs a step through the back end's ordinary functions. Unless it is NULL, `capture` goes into the okl_call.
 */
okl_status okl_play(const okl_tape *tape, const okl_tape_step *step, struct okl_capture *capture);

#endif
