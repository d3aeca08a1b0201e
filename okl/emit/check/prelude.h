/* The functions that a checked kernel calls; its source has the text of this file. They settle the usual
 * access in line, and take the rest to the checker. Each okl_reach function returns where the access may go,
 * having stored any `value` there. */
#ifndef OKL_CHECK_PORT_H /* For tools that read this file alone. */
#include "okl/check_port.h"
#define OKL_HAS_EXCUSES 0
#define OKL_HAS_CRITICAL_SECTIONS 1
#define OKL_IS_LONG 0
#endif

/* A long kernel would take minutes to compile with all of these in line. */
#if OKL_IS_LONG
#define OKL_AT_EACH_SITE static __attribute__((noinline))
#else
#define OKL_AT_EACH_SITE OKL_INLINE
#endif

#define OKL_ACCESS int site, unsigned long offset, unsigned long bytes, int how, const void *value

static okl_port *okl_checker;
void okl_connect(okl_port *port) { okl_checker = port; }

/* A kernel keeps the port, its variables' addresses and the lane's number in locals. Any store might
 * otherwise have changed them, as far as its compiler knows. */
OKL_INLINE void *okl_find_port(void) { return okl_checker; }
OKL_INLINE unsigned long okl_find_variable(okl_port *port, int tag) { return port->views[tag].address; }

/* ---- Accesses ---- */

OKL_INLINE void *okl_put(void *place, const void *value, unsigned long bytes) {
  return value ? __builtin_memcpy(place, value, bytes) : place;
}

OKL_INLINE unsigned long okl_plain(okl_port *port, unsigned long pointer) {
  (void)port;
  return okl_untagged(pointer);
}

OKL_INLINE int okl_stamp_in_line(okl_port *port, unsigned long address, unsigned long bytes, int how,
                                 int site, okl_stamp argument, unsigned long global) {
  if (how & OKL_UNRACED) return 1;
  return !(how & OKL_UNUSUAL) && !(OKL_HAS_CRITICAL_SECTIONS && port->critical) &&
         okl_stamp_quickly(port, address, bytes, how, (okl_stamp)site << OKL_ARGUMENT_BITS | argument, global,
                           OKL_HAS_EXCUSES);
}

OKL_AT_EACH_SITE void *okl_reach(okl_port *port, unsigned long base, OKL_ACCESS) {
  const okl_view *view = &port->views[okl_tag_of(base)];
  unsigned long at = base + offset - view->start, address = okl_untagged(base) + offset;
  if (OKL_USUALLY(okl_fits(at, bytes, how & OKL_WRITING ? view->writable : view->readable) ||
                  (!(how & OKL_UNUSUAL) && okl_fits(at, bytes, view->stampable) &&
                   okl_stamp_in_line(port, address, bytes, how, site, view->argument, -1UL))))
    return okl_put((void *)address, value, bytes);
  return okl_put(port->reach(site, base, (long)offset, value), value, bytes);
}

/* A "held" variable is a shared one, or a lane's exclusive. Its "written" flags follow its bytes. */
OKL_INLINE unsigned long okl_point_at_held(okl_port *port, int tag, unsigned long total, unsigned long start,
                                           long lane) {
  (void)port;
  return start + (unsigned long)lane * 2 * total + ((unsigned long)tag << OKL_TAG_SHIFT);
}

OKL_AT_EACH_SITE void *okl_reach_held(okl_port *port, int tag, unsigned long total, unsigned long start,
                                      long lane, OKL_ACCESS) {
  unsigned long address = start + (unsigned long)lane * 2 * total + offset;
  char *flags = (char *)address + total;
  unsigned long base = okl_point_at_held(port, tag, total, start, lane);
  if (!OKL_USUALLY(okl_fits(offset, bytes, total)))
    return okl_put(port->reach(site, base, (long)offset, value), value, bytes);
  if (!OKL_USUALLY((!(how & OKL_READING) || *flags) &&
                   okl_stamp_in_line(port, address, bytes, how, site, 0, 0)))
    port->reach(site, base, (long)offset, value);
  if (!(how & OKL_READING)) __builtin_memset(flags, 1, bytes);
  return okl_put((void *)address, value, bytes);
}

/* For an exclusive number that nothing points at. The checker holds only its flags, so that its value may
 * stay in a register. */
OKL_INLINE void *okl_reach_number(okl_port *port, int tag, unsigned long total, unsigned long start,
                                  long lane, const volatile void *address, OKL_ACCESS) {
  const char *flag = (const char *)start + (lane * 2 + 1) * total;
  if (how & OKL_READING && !OKL_USUALLY(*flag)) __builtin_memset((void *)address, 0, bytes);
  okl_reach_held(port, tag, total, start, lane, site, offset, bytes, how, 0);
  return okl_put((void *)address, value, bytes);
}

OKL_INLINE unsigned long okl_point_at_local(okl_port *port, int tag, unsigned long total,
                                            const volatile void *address) {
  const okl_view *view = &port->views[tag];
  if (OKL_USUALLY(view->address == (unsigned long)address && view->readable == total)) return view->start;
  return port->point_at(tag, address, total);
}

OKL_INLINE void *okl_reach_local(okl_port *port, int tag, unsigned long total, const volatile void *address,
                                 OKL_ACCESS) {
  (void)how;
  if (OKL_USUALLY(okl_fits(offset, bytes, total))) return okl_put((char *)address + offset, value, bytes);
  return okl_put(port->reach(site, port->point_at(tag, address, total), (long)offset, 0), value, bytes);
}

OKL_AT_EACH_SITE long okl_subscript(okl_port *port, int site, long subscript, unsigned long length) {
  return OKL_USUALLY((unsigned long)subscript < length) ? subscript : port->refuse_subscript(site, subscript);
}

OKL_INLINE long okl_divisor(okl_port *port, int site, long divisor) {
  return OKL_USUALLY(divisor) ? divisor : port->refuse_divisor(site);
}

/* ---- Events ---- */

OKL_INLINE void okl_note_call(okl_port *port, int site) { port->call = site; }
OKL_INLINE void okl_note_critical(okl_port *port, int change) { port->critical += change; }
OKL_INLINE void okl_note_block(okl_port *port, int loop) { port->begin_block(loop); }
OKL_INLINE void okl_note_end(okl_port *port, int loop) { port->end_loop(loop); }
OKL_INLINE void okl_note_barrier(okl_port *port) { port->pass_barrier(); }

/* Returns the variable's address. */
OKL_INLINE unsigned long okl_note_variable(okl_port *port, int tag, unsigned long bytes) {
  port->declare(tag, bytes);
  return okl_find_variable(port, tag);
}

OKL_INLINE void okl_note_index(okl_port *port, int slot, long value) {
  port->steps[slot] = (long)((unsigned long)value - (unsigned long)port->indices[slot]);
  port->indices[slot] = value;
}

/* Returns the lane's number in its block, given that of the iteration around it. */
OKL_INLINE long okl_note_lane(okl_port *port, int loop, int depth, long counter, long around) {
  if (!counter) port->begin_loop(loop);
  okl_level *level = &port->levels[depth];
  level->iteration = port->turn += 1UL << OKL_TURN_SHIFT;
  level->counter = counter;
  if (OKL_HAS_CRITICAL_SECTIONS) port->critical = 0;
  return around + counter * level->stride;
}
