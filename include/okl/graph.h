/* Graphs: launches, copies and fills that are recorded once and replayed many times.
 *
 *   okl_graph_begin(okl_device_stream(device), &step);
 *   okl_launch(advance, n, okl_named("t", t), u, v);
 *   okl_graph_end(step);
 *   for (; t < end; t += dt) {
 *     okl_graph_set(step, "t", t);
 *     okl_graph_replay(step);
 *     okl_graph_swap(step, u, v);
 *   }
 *
 * One thread at a time may use a graph, or a stream that is being recorded. A call that fails changes
 * nothing. */
#ifndef OKL_GRAPH_H
#define OKL_GRAPH_H

#include "../okl.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct okl_graph okl_graph;

/* Until okl_graph_end, the launches, copies and fills on `stream` are checked and go into *out instead of
 * running. What would wait for the stream is OKL_ERROR_UNSUPPORTED. The graph keeps the stream, and its
 * kernels and memories, alive; the host's bytes of an okl_stream_write or _read are used at each replay. */
OKL_API okl_status okl_graph_begin(okl_stream *stream, okl_graph **out);
/* After such a refusal this fails too, and leaves a graph that can only be freed. */
OKL_API okl_status okl_graph_end(okl_graph *graph);
/* Abandons the recording, if that has not ended. Replays in flight still get done. */
OKL_API void okl_graph_free(okl_graph *graph);

/* Puts the recorded calls in their stream. If a changed argument makes a kernel's host-side code fail, that
 * is OKL_ERROR_LAUNCH, and nothing runs. */
OKL_API okl_status okl_graph_replay(okl_graph *graph);

/* For later replays, changes each argument that was recorded as okl_named(name, ...). The value is checked
 * and converted as in a launch. The usual way to call this is okl_graph_set(graph, "dt", dt). */
OKL_API okl_status okl_graph_set_argument(okl_graph *graph, const char *name, okl_argument value);
#define okl_graph_set(graph, name, value) okl_graph_set_argument(graph, name, okl_arg(value))

/* For later replays, makes each call that uses `a` or a part of it use `b` instead, and the other way round.
 * The graph must use at least one. They have the same device, element type and count, and do not overlap. */
OKL_API okl_status okl_graph_swap(okl_graph *graph, const okl_memory *a, const okl_memory *b);

/* What an OKL_ARGUMENT_NAMED points at. Outside a recording, a launch just takes its value. */
typedef struct okl_named_argument {
  const char *name;
  okl_argument value;
} okl_named_argument;

static inline okl_argument okl_arg_named(const okl_named_argument *named) {
  okl_argument argument = {OKL_ARGUMENT_NAMED, 0, {0}};
  argument.as.pointer = named;
  return argument;
}

#ifdef __cplusplus
}

inline okl_argument okl_arg(const okl_named_argument &named) { return okl_arg_named(&named); }
template <typename Value> okl_named_argument okl_named(const char *name, const Value &value) {
  return {name, okl_arg(value)};
}
#else
#define okl_named(name, value) okl_arg_named(&(const okl_named_argument){name, okl_arg(value)})
#endif

#endif
