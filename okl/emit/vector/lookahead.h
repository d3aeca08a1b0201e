/* Lets a block of several loops fetch the next block's data while it computes.
 *
 * Such a block reads global memory in one loop and works on it in others, so memory and arithmetic would take
 * turns. Here each gang fetches its share of the windows that the next block is likely to touch. A window is
 * a run of bytes at a constant distance from a track, and a track is the last address of one access, whose
 * step from block to block the entry learns as it runs. All this is a guess, and changes no result. */
#ifndef OKL_EMIT_VECTOR_LOOKAHEAD_H
#define OKL_EMIT_VECTOR_LOOKAHEAD_H

#include "okl/emit/print.h"
#include "okl/emit/vector/stages.h"

typedef struct ir_window {
  int track;
  int64_t offset, bytes;
  bool streams; /* It is only written, and past the caches where the launch allows that. */
} ir_window;

typedef struct ir_lookahead {
  OKL_LIST(ir_window) windows;
  int track_count;
} ir_lookahead;

enum { IR_TRACK_BYTES = 32 };

/* A vectorised loop, and how many lanes one block runs in it. */
typedef struct ir_phase {
  ir_region *region;
  ir_strategy strategy;
  double lanes;
} ir_phase;

/* Fills *out, and marks the regions and their accesses. `instructions` are those of the whole block. */
void okl_ir_plan_lookahead(okl_survey *survey, const ir_phase *phases, int count, double instructions,
                           ir_lookahead *out);

/* Opens a block, whose parameter `okl_tracks` is its thread's storage for them. That may start as garbage. */
void okl_ir_emit_aims(okl_printer *printer, const ir_lookahead *lookahead);
/* Fetches the next `share` of each window. */
void okl_ir_emit_fetches(okl_printer *printer, const ir_lookahead *lookahead, double share);
void okl_ir_emit_track(okl_printer *printer, int track, const char *address);

#endif
