/* The code that precedes a checked kernel. It settles the usual access in line, and takes the rest to the
 * checker. Each okl_reach function returns where the access may go, having stored any `value` there. */
#include "okl/emit/check/instrumenter.h"

#define SPELT(...) #__VA_ARGS__
#define EXPANDED(...) SPELT(__VA_ARGS__)

/* clang-format off */
static const char support[] =
    EXPANDED(OKL_CHECK_INTERFACE) "\n"
    "static okl_check_port *okl_port;\n"
    "void " OKL_CHECK_CONNECTOR "(okl_check_port *port) { okl_port = port; }\n"
    "#define okl_inline static inline __attribute__((always_inline))\n"
    "#define okl_usually(condition) __builtin_expect(!!(condition), 1)\n"
    "#define okl_access int site, long offset, unsigned long bytes, int how, const void *value\n"

    "okl_inline void *okl_put(void *place, const void *value, unsigned long bytes) {\n"
    "  return value ? __builtin_memcpy(place, value, bytes) : place;\n"
    "}\n"
    "okl_inline void *okl_reach_watched(unsigned long base, okl_access) {\n"
    "  unsigned long pointer = base + offset;\n"
    "  if (how == OKL_READING && okl_usually(*okl_seen_at(okl_port, pointer) == (pointer ^ okl_port->salt)))\n"
    "    return (void *)(okl_untagged(base) + offset);\n"
    "  return okl_port->reach(site, base, offset, value);\n"
    "}\n"
    "okl_inline void *okl_reach(unsigned long base, okl_access) {\n"
    "  const okl_check_view *view = &okl_port->views[okl_tag_of(base)];\n"
    "  if (okl_usually(okl_fits(base + offset - view->start, bytes, how == OKL_READING ? view->readable : view->writable)))\n"
    "    return okl_put((void *)(okl_untagged(base) + offset), value, bytes);\n"
    "  return okl_put(okl_port->reach(site, base, offset, value), value, bytes);\n"
    "}\n"
    "okl_inline unsigned long okl_point_at_shared(int tag) { return okl_port->views[tag].start; }\n"
    "okl_inline void *okl_reach_shared(int tag, okl_access) {\n"
    "  return okl_put(okl_reach_watched(okl_point_at_shared(tag), site, offset, bytes, how, value), value, bytes);\n"
    "}\n"
    "okl_inline unsigned long okl_point_at_exclusive(int tag, unsigned long total) {\n"
    "  return okl_port->views[tag].start + okl_port->lane * total;\n"
    "}\n"
    "okl_inline void *okl_reach_exclusive(int tag, unsigned long total, okl_access) {\n"
    "  unsigned long base = okl_point_at_exclusive(tag, total);\n"
    "  char *written = okl_port->views[tag].written + okl_port->lane * total;\n"
    "  if (!okl_usually(okl_fits(offset, bytes, total) && (how == OKL_WRITING || written[offset])))\n"
    "    return okl_put(okl_port->reach(site, base, offset, value), value, bytes);\n"
    "  if (how == OKL_WRITING) __builtin_memset(written + offset, 1, bytes);\n"
    "  return okl_put((void *)(base + offset - ((unsigned long)tag << OKL_TAG_SHIFT)), value, bytes);\n"
    "}\n"
    "okl_inline unsigned long okl_point_at_local(int tag, unsigned long total, const volatile void *address) {\n"
    "  unsigned long pointer = (unsigned long)address + ((unsigned long)tag << OKL_TAG_SHIFT);\n"
    "  const okl_check_view *view = &okl_port->views[tag];\n"
    "  return okl_usually(view->start == pointer && view->readable == total) ? pointer : okl_port->point_at(tag, address, total);\n"
    "}\n"
    "okl_inline void *okl_reach_local(int tag, unsigned long total, const volatile void *address, okl_access) {\n"
    "  if (okl_usually(okl_fits(offset, bytes, total))) return okl_put((char *)address + offset, value, bytes);\n"
    "  return okl_put(okl_port->reach(site, okl_port->point_at(tag, address, total), offset, 0), value, bytes);\n"
    "}\n"

    "okl_inline long okl_subscript(int site, long subscript, unsigned long length) {\n"
    "  return okl_usually((unsigned long)subscript < length) ? subscript : okl_port->refuse_subscript(site, subscript);\n"
    "}\n"
    "okl_inline long okl_divisor(int site, long divisor) {\n"
    "  return okl_usually(divisor) ? divisor : okl_port->refuse_divisor(site);\n"
    "}\n"
    "okl_inline void okl_note_call(int site) { okl_port->call = site; }\n"
    "okl_inline void okl_note_index(int slot, long value) { okl_port->indices[slot] = value; }\n"
    "okl_inline void okl_note_critical(int change) { okl_port->critical += change; }\n"
    "okl_inline void okl_begin_lane(int loop, int depth, long counter) {\n"
    "  if (!counter) okl_port->begin_loop(loop);\n"
    "  okl_check_level *level = &okl_port->levels[depth];\n"
    "  level->iteration = okl_port->turn += 1UL << OKL_TURN_SHIFT;\n"
    "  level->counter = counter;\n"
    "  okl_port->critical = 0;\n"
    "  okl_port->lane += level->stride;\n"
    "}\n";
/* clang-format on */

const char *okl_check_support(void) { return support; }

okl_node *okl_name_support(okl_unit *unit, const char *name, okl_node *call) {
  okl_builtin *function = okl_arena_new(&unit->arena, okl_builtin);
  *function = (okl_builtin){name, OKL_BUILTIN_VENDOR, ""};
  call->builtin = function;
  return call;
}
