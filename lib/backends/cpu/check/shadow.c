/* Finds races and overlaps from the stamps that accesses leave. Stamps are kept by address, in pages that
 * exist only where the launch has been, and only for the kinds of access that it made there. */
#include "lib/backends/cpu/check/checker.h"

#include <string.h>

enum { FIRST_TABLE_SIZE = 64 };

#define BOTH(kind) (1U << (kind) | 1U << (OKL_SECOND + (kind)))
static const unsigned conflicts[OKL_SECOND] = {[OKL_READ] = BOTH(OKL_WRITE) | BOTH(OKL_ATOMIC_WRITE),
                                               [OKL_WRITE] = BOTH(OKL_READ) | BOTH(OKL_WRITE) |
                                                             BOTH(OKL_ATOMIC_READ) | BOTH(OKL_ATOMIC_WRITE),
                                               [OKL_ATOMIC_READ] = BOTH(OKL_WRITE),
                                               [OKL_ATOMIC_WRITE] = BOTH(OKL_READ) | BOTH(OKL_WRITE)};

static okl_check_run *const run = &okl_the_checker.run;
static okl_port *const port = &okl_the_checker.port;

static okl_stamp no_stamps[OKL_PAGE_BYTES];
static okl_page no_page;

/* ---- Pages ---- */

void okl_forget_pages(void) {
  for (int i = 0; i < 1 << OKL_RECENT_BITS; ++i) port->recent[i] = &no_page;
}

static okl_page **place_of_page(uintptr_t number) {
  size_t at = number * 0x9E3779B97F4A7C15 >> 32;
  while (run->pages[at & run->page_mask] && run->pages[at & run->page_mask]->number != number) ++at;
  return &run->pages[at & run->page_mask];
}

static void grow_table(void) {
  okl_page **old = run->pages;
  size_t size = old ? run->page_mask + 1 : 0, larger = old ? 4 * size : FIRST_TABLE_SIZE;
  run->pages = okl_arena_array(&run->arena, okl_page *, larger);
  run->page_mask = larger - 1;
  for (size_t i = 0; i < size; ++i)
    if (old[i]) *place_of_page(old[i]->number) = old[i];
}

/* okl_stamp_quickly looks only at plain reads and writes, and at its own kind. */
static void set_keys(okl_page *page) {
  unsigned heeded = 1U << OKL_READ | 1U << OKL_WRITE | (run->checks->has_excuses ? BOTH(OKL_READ) : 0);
  for (int kind = 0; kind < OKL_SECOND; ++kind) {
    unsigned needed = run->checks->has_excuses && kind != OKL_WRITE ? BOTH(kind) : 1U << kind;
    bool is_quick = (page->present & needed) == needed && !(page->present & conflicts[kind] & ~heeded);
    page->keys[kind] = is_quick ? okl_key_of(page->number * OKL_PAGE_BYTES, 1UL << page->shift) : 0;
  }
}

static okl_stamp *new_stamps(unsigned shift) {
  size_t count = OKL_PAGE_BYTES >> shift;
  if (count > OKL_KEPT_STAMPS - run->kept_stamps) return okl_arena_array(&run->arena, okl_stamp, count);
  run->kept_stamps += count;
  return memset(&okl_the_checker.stamps[run->kept_stamps - count], 0, count * sizeof(okl_stamp));
}

static void split_cells(okl_page *page, unsigned shift) {
  for (int slot = 0; slot < OKL_SLOTS; ++slot) {
    if (!(page->present >> slot & 1)) continue;
    okl_stamp *finer = new_stamps(shift);
    for (int i = 0; i < OKL_PAGE_BYTES >> shift; ++i)
      finer[i] = page->slots[slot][i >> (page->shift - shift)];
    page->slots[slot] = finer;
  }
  page->shift = shift;
  set_keys(page);
}

/* Returns the page of `address`, with cells of at most 1 << shift bytes. */
static okl_page *obtain_page(uintptr_t address, unsigned shift) {
  if (2 * run->page_count >= run->page_mask) grow_table();
  okl_page **place = place_of_page(address / OKL_PAGE_BYTES);
  if (!*place) {
    *place = okl_arena_new(&run->arena, okl_page);
    **place = (okl_page){.number = address / OKL_PAGE_BYTES, .shift = shift};
    for (int slot = 0; slot < OKL_SLOTS; ++slot) (*place)->slots[slot] = no_stamps;
    ++run->page_count;
  }
  if (shift < (*place)->shift) split_cells(*place, shift);
  return *okl_recent_page(port, address) = *place;
}

static okl_stamp *stamp_at(okl_page *page, int slot, size_t cell) {
  if (!(page->present >> slot & 1)) {
    page->slots[slot] = new_stamps(page->shift);
    page->present |= 1U << slot;
    set_keys(page);
  }
  return &page->slots[slot][cell];
}

/* ---- One cell ---- */

typedef struct visit {
  const okl_touch *touch;
  int kind;
  okl_stamp stamp;
  okl_stamp floor; /* Earlier stamps are none, or those of another block's shared memory. */
  okl_page *page;
  size_t cell;
} visit;

/* How an earlier access could run at the same time as the present one. */
static okl_fault_kind race_with(okl_stamp earlier) {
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
static bool repeats_store(const visit *access) {
  const okl_touch *touch = access->touch;
  const okl_check_site *sites = run->checks->sites;
  okl_stamp write = access->page->slots[OKL_WRITE][access->cell];
  if (!touch->value || access->kind != OKL_WRITE || run->checks->settings.is_strict || write < access->floor)
    return false;
  return !((sites[okl_site_of(write)].how | sites[touch->site].how) & OKL_READING) && race_with(write) &&
         memcmp((const void *)touch->address, touch->value, (size_t)sites[touch->site].bytes) == 0;
}

static void judge(const visit *access, int slot) {
  okl_stamp *earlier = &access->page->slots[slot][access->cell];
  if (*earlier < access->floor) return;
  okl_fault_kind fault =
      is_rival(access->touch->object, *earlier) ? OKL_RESTRICT_OVERLAP : race_with(*earlier);
  if (!fault) return;
  if (fault == OKL_RESTRICT_OVERLAP || !repeats_store(access)) okl_add_fault(fault, access->touch, *earlier);
  else if (slot % OKL_SECOND == OKL_READ) *earlier = 0;
}

static void leave_stamp(const visit *access) {
  okl_stamp *stamp = stamp_at(access->page, access->kind, access->cell), earlier = *stamp, second = 0;
  *stamp = access->stamp;
  if (access->kind == OKL_WRITE) return;
  bool has_excuses = run->checks->has_excuses;
  if (earlier >= access->floor) {
    okl_fault_kind race = race_with(earlier);
    bool stays = race == OKL_LANES_RACE || race == OKL_BLOCKS_RACE;
    if (stays) *stamp = earlier;
    if ((race && race != OKL_BLOCKS_RACE && has_excuses) || is_rival(access->touch->object, earlier))
      second = stays ? access->stamp : earlier;
  }
  if (!second && !has_excuses) return;
  stamp = stamp_at(access->page, OKL_SECOND + access->kind, access->cell);
  if (second) *stamp = second;
}

void okl_watch(const okl_touch *touch) {
  const okl_check_site *site = &run->checks->sites[touch->site];
  bool is_global = touch->object->space == OKL_CHECK_GLOBAL;
  visit access = {.touch = touch,
                  .kind = okl_kind_of(site->how | (port->critical > 0 ? OKL_ATOMIC : 0)),
                  .stamp = port->turn | (okl_stamp)okl_reported_site(touch) << OKL_ARGUMENT_BITS |
                           (okl_stamp)touch->object->argument,
                  .floor = is_global ? 1 : port->levels[0].iteration};
  port->marks[is_global] = 1;
  unsigned shift = (unsigned)__builtin_ctzl(touch->address | (uintptr_t)site->bytes | OKL_WIDEST_CELL);
  for (uintptr_t at = touch->address, end = at + (uintptr_t)site->bytes; at < end;
       at += (uintptr_t)1 << access.page->shift) {
    access.page = obtain_page(at, shift);
    access.cell = at % OKL_PAGE_BYTES >> access.page->shift;
    for (unsigned left = conflicts[access.kind] & access.page->present; left; left &= left - 1)
      judge(&access, __builtin_ctz(left));
    leave_stamp(&access);
  }
}
