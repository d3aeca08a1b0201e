/* The objects that tags stand for, and the bounds of each access to them. */
#include "lib/backends/cpu/check/checker.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  MOST_INSTANCES = 64,   /* Of one local variable. */
  MOST_STRAYS = 1 << 22, /* In one turn; more are a loop that will not end. */
  ALIGNMENT = 64
};
/* A refused subscript moves its access this far. */
static const long far_away = (long)1 << 56;

static okl_check_run *const run = &okl_the_checker.run;
static okl_port *const port = &okl_the_checker.port;
static okl_object *const objects = okl_the_checker.objects;

static uintptr_t tagged(int tag, uintptr_t address) { return address + ((uintptr_t)tag << OKL_TAG_SHIFT); }

static uintptr_t lane_count(void) {
  const int64_t *lanes = run->grid->lanes;
  return (uintptr_t)(lanes[0] * lanes[1] * lanes[2]);
}

static uintptr_t take_aligned(size_t bytes) {
  return ((uintptr_t)okl_arena_alloc(&run->arena, bytes + ALIGNMENT) + ALIGNMENT - 1) & -(uintptr_t)ALIGNMENT;
}

/* ---- Making objects ---- */

uintptr_t okl_set_object(int tag, okl_object object) {
  object.space = object.about->space;
  bool is_local = object.space == OKL_CHECK_LOCAL, is_global = object.space == OKL_CHECK_GLOBAL;
  bool is_freely_read = is_local || (is_global && !object.is_watched);
  objects[tag] = object;
  port->views[tag] =
      (okl_view){.start = tagged(tag, object.start),
                 .readable = is_freely_read ? object.bytes : 0,
                 .writable = is_local ? object.bytes : 0,
                 .stampable = is_global && object.is_watched && !object.has_rival ? object.bytes : 0,
                 .argument = (okl_stamp)object.argument,
                 .address = object.start};
  return tagged(tag, object.origin);
}

static const okl_check_object *variable_of(int tag) {
  return &run->checks->variables[tag - OKL_FIRST_VARIABLE_TAG];
}

unsigned long okl_point_at(int tag, const volatile void *address, unsigned long bytes) {
  okl_object object = {variable_of(tag), .start = (uintptr_t)address, bytes, .origin = (uintptr_t)address};
  for (int instance = 1; objects[tag].about && objects[tag].start != object.start; ++instance) {
    if (instance == MOST_INSTANCES || (!objects[tag].next_instance && run->tag_count == OKL_TAGS))
      return object.start;
    if (!objects[tag].next_instance) objects[tag].next_instance = run->tag_count++;
    tag = objects[tag].next_instance;
  }
  object.next_instance = objects[tag].next_instance;
  return okl_set_object(tag, object);
}

/* The bytes of a shared variable, or of each lane's exclusive, are followed by a "written" flag for each. */
void okl_declare_object(int tag, unsigned long bytes) {
  okl_object object = objects[tag];
  object.about = variable_of(tag);
  bool is_shared = object.about->space == OKL_CHECK_SHARED;
  uintptr_t room;
  object.bytes = (long)bytes < 0 ? 0 : bytes;
  if (__builtin_mul_overflow(object.bytes, 2 * (is_shared ? 1 : lane_count()), &room) ||
      room > PTRDIFF_MAX / 2)
    longjmp(*run->arena.escape, OKL_ESCAPE_NO_MEMORY);
  if (room > object.room || !object.start) {
    object.start = object.origin = take_aligned(room);
    object.room = room;
  }
  object.is_watched = is_shared;
  okl_set_object(tag, object);
  for (uintptr_t flags = object.bytes; flags < room; flags += 2 * object.bytes)
    memset((char *)object.start + flags, 0, object.bytes);
}

/* ---- Accesses that go wrong ---- */

static void begin_straying(void) {
  if (run->stray_turn != port->turn) run->strays = 0;
  run->stray_turn = port->turn;
}

static void *discard(const okl_touch *touch) {
  begin_straying();
  if (++run->strays > MOST_STRAYS) okl_abandon_launch("a lane keeps going out of bounds");
  if (!run->dump) run->dump = (void *)take_aligned((size_t)run->checks->largest_access);
  return memset(run->dump, 0, (size_t)run->checks->sites[touch->site].bytes);
}

static __attribute__((noinline)) void *refuse(okl_touch touch, long offset) {
  bool is_reported = run->stray_turn == port->turn && offset > far_away / 2 && offset < 8 * far_away;
  if (!is_reported && !(run->checks->sites[touch.site].how & OKL_UNRACED))
    okl_add_fault(OKL_OUT_OF_BOUNDS, &touch, 0);
  return discard(&touch);
}

long okl_refuse_subscript(int site, long subscript) {
  okl_touch touch = {.address = (uintptr_t)subscript, .site = site};
  okl_add_fault(OKL_BAD_SUBSCRIPT, &touch, 0);
  begin_straying();
  return far_away / run->checks->sites[site].bytes + 1;
}

long okl_refuse_divisor(int site) {
  okl_add_fault(OKL_ZERO_DIVISOR, &(okl_touch){.site = site}, 0);
  return 1;
}

/* ---- Pointers with no tag: null, made from an integer, or read from global memory ---- */

static int find_tag(uintptr_t address) {
  for (int tag = 1; tag < OKL_FIRST_VARIABLE_TAG + run->checks->variable_count; ++tag) {
    const okl_object *object = &objects[tag];
    uintptr_t bytes = object->bytes * (object->space == OKL_CHECK_EXCLUSIVE ? 2 * lane_count() : 1);
    if (object->start && object->space != OKL_CHECK_LOCAL && address - object->start < bytes) return tag;
  }
  return 0;
}

static bool is_mapped(uintptr_t address) {
  uintptr_t size = (uintptr_t)getpagesize(), start = address & -size;
  uintptr_t *known = &run->probed[start / size % OKL_PROBED_PAGES];
  if (!start || (*known != start && msync((void *)start, 1, MS_ASYNC) != 0)) return false;
  *known = start;
  return true;
}

static __attribute__((noinline)) void *reach_untagged(int site, uintptr_t base, long offset,
                                                      const void *value) {
  okl_touch touch = {.address = base + (uintptr_t)offset, .site = site};
  int tag = find_tag(touch.address);
  if (tag) return okl_check_access(site, tagged(tag, touch.address), 0, value);
  bool exists =
      is_mapped(touch.address) && is_mapped(touch.address + (uintptr_t)run->checks->sites[site].bytes - 1);
  return base && exists ? (void *)touch.address : refuse(touch, offset);
}

/* A tag means nothing once its launch has ended. */
static void untag_stored_pointers(const okl_touch *touch) {
  char *words = (char *)touch->value;
  for (int64_t at = 0; at < run->checks->sites[touch->site].bytes; at += (int64_t)sizeof(uintptr_t)) {
    uintptr_t word;
    memcpy(&word, words + at, sizeof word);
    uintptr_t address = okl_untagged(word);
    const okl_object *object = &objects[okl_tag_of(word)];
    if (object->about && address - object->start <= object->bytes)
      memcpy(words + at, &address, sizeof address);
  }
}

/* ---- Every access that a kernel cannot settle itself ---- */

/* A record has padding, and may be copied before all its members are set. */
static void use_flags(const okl_touch *touch, const okl_check_site *site) {
  char *flags = (char *)touch->address + touch->object->bytes;
  size_t bytes = (size_t)site->bytes;
  if (site->how & OKL_READING && !*flags && !(site->is_record && memchr(flags, 1, bytes)))
    okl_add_fault(OKL_UNWRITTEN, touch, 0);
  if (site->how & OKL_WRITING) memset(flags, 1, bytes);
}

void *okl_check_access(int site, unsigned long base, long offset, const void *value) {
  const okl_check_site *about = &run->checks->sites[site];
  const okl_object *object = &objects[okl_tag_of(base)];
  if (!object->about) return reach_untagged(site, base, offset, value);
  okl_touch touch = {object, okl_untagged(base) + (uintptr_t)offset, site, value};
  uintptr_t bytes = (uintptr_t)about->bytes;
  if (!okl_fits(touch.address - object->start - okl_lane_offset(object), bytes, object->bytes))
    return refuse(touch, offset);
  if (about->how & OKL_UNRACED) return (void *)touch.address;
  if (object->space == OKL_CHECK_SHARED || object->space == OKL_CHECK_EXCLUSIVE) use_flags(&touch, about);
  if (about->holds_pointer && value && object->space == OKL_CHECK_GLOBAL) untag_stored_pointers(&touch);
  if (!object->is_watched) return (void *)touch.address;
  okl_stamp origin = (okl_stamp)okl_reported_site(&touch) << OKL_ARGUMENT_BITS | (okl_stamp)object->argument;
  if (object->has_rival || port->critical ||
      !okl_stamp_quickly(port, touch.address, bytes, about->how, origin,
                         object->space == OKL_CHECK_GLOBAL ? ~0UL : 0, run->checks->has_excuses))
    okl_watch(&touch);
  return (void *)touch.address;
}
