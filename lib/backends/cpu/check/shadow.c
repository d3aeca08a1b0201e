/* Finds races, overlaps and reads of unwritten shared data, from the stamps that accesses leave. Stamps are
 * kept by address, in pages that exist only where the launch has been, and only for the kinds of access that
 * it made there. */
#include "lib/backends/cpu/check/checker.h"

#include <string.h>

enum { PAGE_BYTES = 2048, WIDEST_CELL = 8, FIRST_TABLE_SIZE = 64 };

/* A cell has a stamp for its last write, and for each other kind that of the access most likely to race: the
 * oldest that is not ordered before the rest. Where lanes or arguments matter too, a SECOND has another's. */
enum { READ, WRITE, ATOMIC_READ, ATOMIC_WRITE, SECOND, SLOTS = 2 * SECOND };
#define BOTH(kind) (1U << (kind) | 1U << (SECOND + (kind)))
static const unsigned conflicts[SECOND] = {[READ] = BOTH(WRITE) | BOTH(ATOMIC_WRITE),
                                           [WRITE] = BOTH(READ) | BOTH(WRITE) | BOTH(ATOMIC_READ) |
                                                     BOTH(ATOMIC_WRITE),
                                           [ATOMIC_READ] = BOTH(WRITE),
                                           [ATOMIC_WRITE] = BOTH(READ) | BOTH(WRITE)};

typedef struct okl_page {
  uintptr_t number;
  unsigned shift;   /* A cell has 1 << shift bytes: the most that no access has split. */
  unsigned present; /* A bit for each slot that has stamps. */
  okl_stamp *slots[SLOTS];
} page;

static okl_check_run *const run = &okl_the_checker.run;
static okl_check_port *const port = &okl_the_checker.port;

/* ---- Pages ---- */

static inline page **place_of_page(uintptr_t number) {
  size_t at = number * 0x9E3779B97F4A7C15 >> 32;
  while (run->pages[at & run->page_mask] && run->pages[at & run->page_mask]->number != number) ++at;
  return &run->pages[at & run->page_mask];
}

static void grow_table(void) {
  page **old = run->pages;
  size_t size = old ? run->page_mask + 1 : 0, larger = old ? 4 * size : FIRST_TABLE_SIZE;
  run->pages = okl_arena_array(&run->arena, page *, larger);
  run->page_mask = larger - 1;
  for (size_t i = 0; i < size; ++i)
    if (old[i]) *place_of_page(old[i]->number) = old[i];
}

static okl_stamp *new_stamps(unsigned shift) {
  return okl_arena_array(&run->arena, okl_stamp, PAGE_BYTES >> shift);
}

static void split_cells(page *where, unsigned shift) {
  for (int slot = 0; slot < SLOTS; ++slot) {
    if (!where->slots[slot]) continue;
    okl_stamp *finer = new_stamps(shift);
    for (int i = 0; i < PAGE_BYTES >> shift; ++i) finer[i] = where->slots[slot][i >> (where->shift - shift)];
    where->slots[slot] = finer;
  }
  where->shift = shift;
}

/* Returns the page, with cells of at most 1 << shift bytes. */
static page *obtain_page(uintptr_t number, unsigned shift) {
  if (2 * run->page_count >= run->page_mask) grow_table();
  page **place = place_of_page(number);
  if (!*place) {
    *place = okl_arena_new(&run->arena, page);
    **place = (page){.number = number, .shift = shift};
    ++run->page_count;
  }
  if (shift < (*place)->shift) split_cells(*place, shift);
  return *place;
}

static inline okl_stamp *stamp_at(page *where, int slot, size_t cell) {
  if (!where->slots[slot]) {
    where->slots[slot] = new_stamps(where->shift);
    where->present |= 1U << slot;
  }
  return &where->slots[slot][cell];
}

static inline okl_stamp stamp_in(const page *where, int slot, size_t cell) {
  return where->slots[slot] ? where->slots[slot][cell] : 0;
}

/* ---- One cell ---- */

typedef struct visit {
  const okl_touch *touch;
  const okl_check_site *site;
  int kind;
  okl_stamp stamp;
  okl_stamp floor; /* Earlier stamps are none, or those of another block's shared memory. */
  okl_stamp last_write;
  bool is_repeated; /* Another lane has made the same access. */
} visit;

/* How an earlier access could run at the same time as the present one. */
static inline okl_fault_kind race_with(okl_stamp earlier) {
  if (earlier >= port->turn) return OKL_NO_FAULT;
  if (earlier < port->levels[0].iteration) return OKL_BLOCKS_RACE;
  for (int depth = 1; depth <= run->depth && earlier >= port->levels[depth].began; ++depth)
    if (earlier < port->levels[depth].iteration) return OKL_LANES_RACE;
  return earlier >= run->barrier && okl_lacks_barrier(earlier) ? OKL_MISSING_BARRIER : OKL_NO_FAULT;
}

static bool is_rival(const okl_object *object, okl_stamp earlier) {
  int other = okl_argument_of(earlier);
  return object->has_rival && other != object->argument &&
         (object->about->is_restricted || run->checks->parameters[other].is_restricted);
}

/* Whether the access stores again what a store that it races with has stored. That changes nothing, for it or
 * for whoever read the value in between. */
static bool repeats_store(const visit *access, const page *where, size_t cell) {
  const okl_touch *touch = access->touch;
  okl_stamp write = stamp_in(where, WRITE, cell);
  if (!touch->value || access->kind != WRITE || run->checks->settings.is_strict || write < access->floor)
    return false;
  return !(run->checks->sites[okl_site_of(write)].how & OKL_READING) && race_with(write) &&
         memcmp((const void *)touch->address, touch->value, (size_t)access->site->bytes) == 0;
}

static __attribute__((noinline)) void judge(const visit *access, page *where, int slot, size_t cell) {
  okl_stamp earlier = where->slots[slot][cell];
  okl_fault_kind fault = is_rival(access->touch->object, earlier) ? OKL_RESTRICT_OVERLAP : race_with(earlier);
  if (!fault) return;
  if (fault == OKL_RESTRICT_OVERLAP || !repeats_store(access, where, cell))
    okl_add_fault(fault, access->touch, earlier);
  else if (slot % SECOND == READ) where->slots[slot][cell] = 0;
}

static inline void leave_stamp(visit *access, page *where, size_t cell) {
  okl_stamp *stamp = stamp_at(where, access->kind, cell), earlier = *stamp, second = 0;
  if (access->kind == WRITE || earlier < access->floor) {
    *stamp = access->stamp;
    return;
  }
  const okl_object *object = access->touch->object;
  okl_fault_kind race = race_with(earlier);
  if (race == OKL_LANES_RACE || race == OKL_BLOCKS_RACE) {
    access->is_repeated = true;
    if ((race == OKL_LANES_RACE && run->checks->has_excuses) || is_rival(object, earlier))
      second = access->stamp;
  } else {
    *stamp = access->stamp;
    if (race || is_rival(object, earlier)) second = earlier;
  }
  if (second) *stamp_at(where, SECOND + access->kind, cell) = second;
}

/* Returns whether the cell had been written. */
static inline bool visit_cell(visit *access, page *where, size_t cell) {
  const okl_object *object = access->touch->object;
  okl_stamp written = 0;
  for (unsigned left = conflicts[access->kind] & where->present; left; left &= left - 1) {
    int slot = __builtin_ctz(left);
    okl_stamp earlier = where->slots[slot][cell];
    if (earlier < access->floor) continue;
    if (slot % 2 == WRITE && earlier > written) written = earlier;
    bool is_ordered = earlier >= port->turn || (earlier >= port->levels[0].iteration &&
                                                earlier < run->settled && earlier < run->barrier);
    if (!is_ordered || object->has_rival) judge(access, where, slot, cell);
  }
  if (written > access->last_write) access->last_write = written;
  bool is_written = written >= object->birth || stamp_in(where, ATOMIC_WRITE, cell) >= object->birth;
  leave_stamp(access, where, cell);
  return is_written;
}

/* ---- One access ---- */

static inline okl_stamp stamp_for(const okl_touch *touch) {
  okl_row *row = run->open_row ? run->open_row : okl_open_row();
  row->last = port->turn;
  row->last_index = port->indices[run->checks->loops[run->loop].slot];
  row->is_lasting |= touch->object->space == OKL_CHECK_GLOBAL;
  return port->turn | (okl_stamp)okl_reported_site(touch) << OKL_ARGUMENT_BITS |
         (okl_stamp)touch->object->argument;
}

/* A read need not be watched again until its loop ends, if what it read was written before that began. With
 * missing barriers it matters which lane reads, so two must have. */
static inline void update_seen_reads(const visit *access, uintptr_t pointer) {
  uintptr_t bytes = (uintptr_t)access->site->bytes;
  if (access->kind % 2 == WRITE) {
    for (uintptr_t at = pointer & -(uintptr_t)WIDEST_CELL; at < pointer + bytes; at += 4)
      *okl_seen_at(port, at) = 0;
  } else if (access->kind == READ && bytes <= WIDEST_CELL && access->last_write < run->settled &&
             (access->is_repeated || !run->checks->has_excuses)) {
    *okl_seen_at(port, pointer) = pointer ^ port->salt;
  }
}

void okl_watch(const okl_touch *touch, uintptr_t pointer) {
  const okl_check_site *site = &run->checks->sites[touch->site];
  bool is_shared = touch->object->space == OKL_CHECK_SHARED;
  visit access = {.touch = touch,
                  .site = site,
                  .kind = (site->how & OKL_WRITING ? WRITE : READ) +
                          (site->is_atomic || port->critical > 0 ? ATOMIC_READ : 0),
                  .stamp = stamp_for(touch),
                  .floor = is_shared ? port->levels[0].iteration : 1};
  unsigned shift = (unsigned)__builtin_ctzl(touch->address | (uintptr_t)site->bytes | WIDEST_CELL);
  bool all_written = true, any_written = false;
  for (uintptr_t at = touch->address, end = at + (uintptr_t)site->bytes; at < end;) {
    page *where = run->pages ? *place_of_page(at / PAGE_BYTES) : NULL;
    if (!where || shift < where->shift) where = obtain_page(at / PAGE_BYTES, shift);
    bool is_written = visit_cell(&access, where, at % PAGE_BYTES >> where->shift);
    all_written &= is_written;
    any_written |= is_written;
    at += (uintptr_t)1 << where->shift;
  }
  /* A record has padding, and may be copied before all its members are set. */
  if (site->how & OKL_READING && !(site->is_record ? any_written : all_written))
    okl_add_fault(OKL_UNWRITTEN, touch, 0);
  else update_seen_reads(&access, pointer);
}
