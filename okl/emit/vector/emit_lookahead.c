/* Prints what follows a block's tracks, and fetches the windows of the next. */
#include "okl/emit/vector/lookahead.h"

/* A step counts once it has been taken twice running, and outlasts a single jump, as in a list of elements
 * with gaps. With no steady step the aim is at what the last block touched, which costs no traffic. */
static const char tracking_code[] =
    "\ntypedef struct okl_track { unsigned long last, before, moved, step; } okl_track;\n"
    "static inline unsigned long okl_aim(okl_track *track) {\n"
    "  unsigned long at = track->last, moved = at - track->before;\n"
    "  unsigned long step = moved == track->moved ? moved : track->step;\n"
    "  bool is_steady = (moved == step) | (track->moved == step);\n"
    "  *track = (okl_track){at, at, moved, step};\n"
    "  return at + 2 * step * is_steady;\n"
    "}\n"
    "__attribute__((always_inline))\n"
    "static inline void okl_fetch(unsigned long *next, long bytes) {\n"
    "  for (long past = 0; past < bytes; past += 64) __builtin_prefetch((char *)*next + past, 0, 2);\n"
    "  *next += bytes;\n"
    "}\n";

void okl_ir_emit_aims(okl_printer *printer, const ir_lookahead *lookahead) {
  if (okl_first_use(printer, "okl_track")) okl_text_put(&printer->prelude, tracking_code);
  okl_print_line(printer, "unsigned long okl_ahead[%d] = {0};", lookahead->windows.count);
  okl_print_line(printer, "if (okl_liberties & %d) {", OKL_MAY_PREFETCH);
  for (int i = 0; i < lookahead->windows.count; ++i) {
    const ir_window *window = &lookahead->windows.items[i];
    if (i && window[-1].track == window->track)
      okl_print_line(printer, "  okl_ahead[%d] = okl_ahead[%d] + %ld;", i, i - 1,
                     (long)(window->offset - window[-1].offset));
    else
      okl_print_line(printer, "  okl_ahead[%d] = okl_aim((okl_track *)okl_tracks + %d) + %ld;", i,
                     window->track, (long)window->offset);
  }
  okl_print_line(printer, "}");
}

void okl_ir_emit_fetches(okl_printer *printer, const ir_lookahead *lookahead, double share) {
  const char *unless_streamed =
      okl_format(&printer->unit->arena, "if (!(okl_liberties & %d)) ", OKL_MAY_STREAM);
  okl_print_line(printer, "if (okl_liberties & %d) {", OKL_MAY_PREFETCH);
  for (int i = 0; i < lookahead->windows.count; ++i) {
    const ir_window *window = &lookahead->windows.items[i];
    okl_print_line(printer, "  %sokl_fetch(okl_ahead + %d, %ld);", window->streams ? unless_streamed : "", i,
                   (long)(share * (double)window->bytes) + 1);
  }
  okl_print_line(printer, "}");
}

void okl_ir_emit_track(okl_printer *printer, int track, const char *address) {
  okl_print_line(printer, "((okl_track *)okl_tracks)[%d].last = (unsigned long)%s;", track, address);
}
