/* The functions that a checked kernel calls; its source has the text of this file. They settle the usual
 * access in line, and take the rest to the checker. Each okl_reach function returns where the access may go,
 * having stored any `value` there. */
#ifndef OKL_CHECK_PORT_H
#include "okl/check_port.h"
#define OKL_HAS_EXCUSES 0
#endif

#define OKL_USUALLY(condition) __builtin_expect(!!(condition), 1)
#define OKL_ACCESS int site, unsigned long offset, unsigned long bytes, int how, const void *value

static okl_port *okl_checker;
void okl_connect(okl_port *port) { okl_checker = port; } /* NOLINT(misc-definitions-in-headers) */

/* ---- Accesses ---- */

OKL_INLINE void *okl_put(void *place, const void *value, unsigned long bytes) {
  return value ? __builtin_memcpy(place, value, bytes) : place;
}

/* For a shared or exclusive variable. Returns whether the access reads only what was written. */
OKL_INLINE int okl_use_flags(unsigned long flags, unsigned long bytes, int how) {
  if (!(how & OKL_READING)) __builtin_memset((char *)flags, 1, bytes);
  return !(how & OKL_READING) || *(const char *)flags;
}

OKL_INLINE void *okl_reach(unsigned long base, OKL_ACCESS) {
  okl_port *port = okl_checker;
  const okl_view *view = &port->views[okl_tag_of(base)];
  unsigned long at = base + offset - view->start, address = okl_untagged(base) + offset;
  if (OKL_USUALLY(
          okl_fits(at, bytes, how & OKL_WRITING ? view->writable : view->readable) ||
          (!(how & OKL_UNUSUAL) && view->global && okl_fits(at, bytes, view->stampable) &&
           okl_stamp_quickly(port, address, bytes, how, (okl_stamp)site << OKL_ARGUMENT_BITS | view->argument,
                             -1UL, OKL_HAS_EXCUSES))))
    return okl_put((void *)address, value, bytes);
  return okl_put(port->reach(site, base, (long)offset, value), value, bytes);
}

OKL_INLINE void *okl_reach_shared(int tag, unsigned long total, OKL_ACCESS) {
  okl_port *port = okl_checker;
  unsigned long address = port->views[tag].address + offset;
  if (OKL_USUALLY(okl_fits(offset, bytes, total) && okl_use_flags(address + total, bytes, how) &&
                  (how & OKL_UNRACED ||
                   (!(how & OKL_UNUSUAL) &&
                    okl_stamp_quickly(port, address, bytes, how, (okl_stamp)site << OKL_ARGUMENT_BITS, 0,
                                      OKL_HAS_EXCUSES)))))
    return okl_put((void *)address, value, bytes);
  return okl_put(port->reach(site, port->views[tag].start, (long)offset, value), value, bytes);
}

/* Each lane's bytes are followed by their flags. */
OKL_INLINE unsigned long okl_point_at_exclusive(int tag, unsigned long total) {
  return okl_checker->views[tag].start + (unsigned long)okl_checker->lane * 2 * total;
}

OKL_INLINE void *okl_reach_exclusive(int tag, unsigned long total, OKL_ACCESS) {
  unsigned long address =
      okl_checker->views[tag].address + (unsigned long)okl_checker->lane * 2 * total + offset;
  if (OKL_USUALLY(okl_fits(offset, bytes, total) && okl_use_flags(address + total, bytes, how)))
    return okl_put((void *)address, value, bytes);
  return okl_put(okl_checker->reach(site, okl_point_at_exclusive(tag, total), (long)offset, value), value,
                 bytes);
}

OKL_INLINE void *okl_reach_local(int tag, unsigned long total, const volatile void *address, OKL_ACCESS) {
  (void)how;
  if (OKL_USUALLY(okl_fits(offset, bytes, total))) return okl_put((char *)address + offset, value, bytes);
  return okl_put(okl_checker->reach(site, okl_checker->point_at(tag, address, total), (long)offset, 0), value,
                 bytes);
}

OKL_INLINE unsigned long okl_point_at_shared(int tag, unsigned long total) {
  (void)total;
  return okl_checker->views[tag].start;
}

OKL_INLINE unsigned long okl_point_at_local(int tag, unsigned long total, const volatile void *address) {
  const okl_view *view = &okl_checker->views[tag];
  if (OKL_USUALLY(view->address == (unsigned long)address && view->readable == total)) return view->start;
  return okl_checker->point_at(tag, address, total);
}

OKL_INLINE long okl_subscript(int site, long subscript, unsigned long length) {
  return OKL_USUALLY((unsigned long)subscript < length) ? subscript
                                                        : okl_checker->refuse_subscript(site, subscript);
}

OKL_INLINE long okl_divisor(int site, long divisor) {
  return OKL_USUALLY(divisor) ? divisor : okl_checker->refuse_divisor(site);
}

/* ---- Events ---- */

OKL_INLINE void okl_note_call(int site) { okl_checker->call = site; }
OKL_INLINE void okl_note_critical(int change) { okl_checker->critical += change; }

OKL_INLINE void okl_note_index(int slot, long value) {
  okl_port *port = okl_checker;
  port->steps[slot] = (long)((unsigned long)value - (unsigned long)port->indices[slot]);
  port->indices[slot] = value;
}

OKL_INLINE void okl_begin_lane(int loop, int depth, long counter) {
  okl_port *port = okl_checker;
  if (!counter) port->begin_loop(loop);
  okl_level *level = &port->levels[depth];
  level->iteration = port->turn += 1UL << OKL_TURN_SHIFT;
  level->counter = counter;
  port->critical = 0;
  port->lane += level->stride;
}
