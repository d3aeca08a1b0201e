/* A graph's insides. Its calls keep their converted arguments, and each is lowered to steps of a tape. What
 * can change is an input, which lists its uses, so a change costs only as much as the calls that it touches.
 */
#ifndef OKL_GRAPH_GRAPH_H
#define OKL_GRAPH_GRAPH_H

#include "lib/core/recorder.h"
#include "lib/core/tape.h"
#include "lib/core/workspace.h"
#include "okl/graph.h"

/* A named argument, or a distinct view of a memory. */
typedef struct okl_graph_input {
  struct okl_graph_input *next;
  struct okl_graph_use *uses;
  okl_memory memory; /* Held, unless its device is NULL. */
  okl_hash first;    /* Of the value that a name was recorded with. */
  char name[];       /* "" for a view. */
} okl_graph_input;

/* An argument of a call. A transfer has two: its `to` and `from`. */
typedef struct okl_graph_use {
  struct okl_graph_call *call;
  int index;
  okl_graph_input *input; /* NULL if it never changes. */
  struct okl_graph_use *next;
  bool steers; /* A change of it may need another run of the plan. */
  void *room;  /* For a value that is passed by its address. */
  struct {     /* A value that has been checked, and is not yet the call's. */
    okl_value value;
    okl_buffer buffer;
    okl_native_argument native;
  } offer;
} okl_graph_use;

/* How much of a call's steps is out of date. */
typedef enum okl_staleness {
  OKL_FRESH,
  OKL_STALE_BUFFERS,
  OKL_STALE_ARGUMENTS,
  OKL_STALE_STEPS
} okl_staleness;

typedef struct okl_graph_call {
  struct okl_graph_call *next;
  okl_kernel *kernel;        /* NULL for a transfer. */
  const okl_kernel *variant; /* That, or the @specialize variant which the steps are of. */
  okl_staleness staleness;
  bool is_planned_late; /* Its plan runs at each replay, since it prints or starts very many entries. */

  int count; /* Each of these arrays has one more, for the workspace. */
  okl_graph_use *uses;
  okl_argument *arguments;
  okl_buffer *buffers;
  okl_value *values;
  okl_native_argument *native;

  okl_call context;
  okl_grid grid; /* Of a native kernel. */
  okl_transfer transfer;

  okl_tape_step *steps;
  int step_count, step_capacity;
} okl_graph_call;

struct okl_graph {
  okl_recorder recorder; /* First, so that it leads back here. */
  okl_stream *stream;
  okl_graph_call *calls, **end;
  okl_graph_input *names, *views;
  void *view_tree; /* Finds a view while the graph is recorded. */
  bool is_recording;
  bool is_stale;    /* Some call is, or the tape. */
  bool is_reshaped; /* The tape no longer lists the calls' steps. */
  bool has_replayed;
  okl_tape tape;
  okl_workspace workspace; /* The calls run one after another, so one serves them all. */
};

/* ---- change.c ---- */

/* NULL if no call has it. */
okl_graph_input *okl_find_name(const okl_graph *graph, const char *name);
/* Makes an input hold a copy of `memory`, or nothing if that is NULL. */
void okl_hold_input(okl_graph_input *input, const okl_memory *memory);
/* Checks a value for a launch's argument. Once the use's input holds any memory, it may be accepted. */
okl_status okl_make_offer(okl_graph_use *use, const okl_argument *argument);
void okl_accept_offer(okl_graph_use *use, const okl_argument *argument);

/* ---- replay.c ---- */

/* Brings a call's steps up to date. */
okl_status okl_update_steps(okl_graph *graph, okl_graph_call *call);
void okl_free_steps(okl_graph_call *call);
void okl_release_tape(okl_graph *graph);

/* Fails unless it is a graph whose recording has ended well. `verb` completes "cannot ... a graph". */
okl_status okl_refuse_graph(const okl_graph *graph, const char *verb);
static inline okl_status okl_check_graph(const okl_graph *graph, const char *verb) {
  return graph && !graph->is_recording && !graph->recorder.refused ? OKL_OK : okl_refuse_graph(graph, verb);
}

#endif
