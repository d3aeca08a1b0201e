/* The state of the launch that is being checked, which the checker's files share. okl/check_port.h explains
 * tags, turns and stamps. */
#ifndef OKL_CPU_CHECK_CHECKER_H
#define OKL_CPU_CHECK_CHECKER_H

#include "okl.h"
#include "okl/base/arena.h"
#include "okl/checks.h"

static inline int okl_site_of(okl_stamp stamp) {
  return (int)((stamp >> OKL_ARGUMENT_BITS) % OKL_MOST_SITES);
}
static inline int okl_argument_of(okl_stamp stamp) { return (int)(stamp % (1 << OKL_ARGUMENT_BITS)); }

/* What a tag stands for. */
typedef struct okl_object {
  const okl_check_object *about; /* NULL while the tag is not in use. */
  uintptr_t start, bytes;        /* An exclusive has that many bytes for each lane. */
  uintptr_t origin;              /* Of element 0. */
  uintptr_t room;                /* The bytes that the checker holds for it. */
  int argument;                  /* For stamps. */
  int next_instance;             /* Of a local variable: the tag of one at another address, or 0. */
  okl_check_space space;
  bool is_watched; /* Its accesses leave stamps. */
  bool has_rival;  /* It overlaps another argument, and one of the two is @restrict. */
} okl_object;

/* Who had a turn. */
typedef struct okl_actor {
  int loop; /* The innermost around it. */
  int counters[3];
  long indices[6];
} okl_actor;

/* Consecutive turns of one loop, as far as they left stamps. */
typedef struct okl_row {
  okl_stamp last;
  long step;       /* Of its index. */
  okl_actor actor; /* Of the last. */
  bool is_lasting; /* Global memory has its stamps. */
} okl_row;

/* An access, with its address untagged. */
typedef struct okl_touch {
  const okl_object *object; /* NULL if it has none. */
  uintptr_t address;
  int site;
  const void *value; /* What it is about to store, if that is known. */
} okl_touch;

typedef enum okl_fault_kind {
  OKL_NO_FAULT,
  OKL_LANES_RACE,
  OKL_BLOCKS_RACE,
  OKL_MISSING_BARRIER,
  OKL_RESTRICT_OVERLAP,
  OKL_OUT_OF_BOUNDS,
  OKL_BAD_SUBSCRIPT,
  OKL_UNWRITTEN,
  OKL_ZERO_DIVISOR
} okl_fault_kind;

/* One access of a fault. */
typedef struct okl_party {
  int site;
  okl_object object;
  long offset; /* From the object's origin; or the subscript, or the address. */
  okl_actor actor;
} okl_party;

typedef struct okl_fault {
  okl_fault_kind kind;
  okl_party present, earlier;
  int call; /* The site of the call that led to the present access, or -1. */
  long count;
} okl_fault;

enum { OKL_MOST_FAULTS = 20, OKL_PROBED_PAGES = 64, OKL_KEPT_ROWS = 1 << 13, OKL_KEPT_STAMPS = 1 << 19 };

/* What begins each launch as zeros. */
typedef struct okl_check_run {
  okl_arena arena; /* Its escape also leaves the kernel. */
  const okl_checks *checks;
  const okl_grid *grid;
  int tag_count;
  void *dump; /* Where faulty accesses go. */

  int loop, depth;   /* The innermost running loop, and its place in port.levels. */
  okl_stamp barrier; /* No access before this turn lacks a barrier. */
  OKL_LIST(okl_row) rows;
  int sifted_rows; /* So many are known to be lasting. */

  okl_page **pages; /* A hash table. */
  size_t page_count, page_mask, kept_stamps;
  uintptr_t probed[OKL_PROBED_PAGES]; /* Memory that no object covers, but that exists. */

  int fault_count;
  bool has_more_faults;
  const char *abandoned; /* Why the kernel was left early, or NULL. */
  okl_stamp stray_turn;
  long strays; /* The accesses out of bounds in that turn. */
} okl_check_run;

typedef struct okl_checker {
  okl_check_run run;
  okl_port port;
  okl_fault faults[OKL_MOST_FAULTS];
  okl_object objects[OKL_TAGS];
  /* A launch uses these before its arena, which spares a small one the page faults. */
  okl_row rows[OKL_KEPT_ROWS];
  okl_stamp stamps[OKL_KEPT_STAMPS];
} okl_checker;

/* Whoever holds the lock of launch.c owns it. */
extern okl_checker okl_the_checker __attribute__((visibility("hidden")));

/* From an object's start to the present lane's part of it. */
static inline uintptr_t okl_lane_offset(const okl_object *object) {
  const okl_level *levels = okl_the_checker.port.levels;
  long lane = 0;
  for (int depth = 1; object->space == OKL_CHECK_EXCLUSIVE && depth <= okl_the_checker.run.depth; ++depth)
    lane += levels[depth].counter * levels[depth].stride;
  return (uintptr_t)lane * 2 * object->bytes;
}

static inline _Noreturn void okl_abandon_launch(const char *why) {
  okl_the_checker.run.abandoned = why;
  longjmp(*okl_the_checker.run.arena.escape, OKL_ESCAPE_STOPPED);
}

/* ---- objects.c and turns.c hold the port's functions ---- */

void *okl_check_access(int site, unsigned long base, long offset, const void *value);
long okl_refuse_subscript(int site, long subscript);
long okl_refuse_divisor(int site);
unsigned long okl_point_at(int tag, const volatile void *address, unsigned long bytes);
void okl_declare_object(int tag, unsigned long bytes);
/* Makes `tag` stand for the object, and gives it its view. Returns the tagged origin. */
uintptr_t okl_set_object(int tag, okl_object object);

void okl_begin_block(int loop);
void okl_begin_loop(int loop);
void okl_end_loop(int loop);
void okl_pass_barrier(void);
okl_actor okl_present_actor(void);
/* For a stamp that a race could still involve. */
okl_actor okl_actor_of(okl_stamp stamp);
/* Whether a GPU could leave an access of this block, since the last barrier, unordered with the present one.
 */
bool okl_lacks_barrier(okl_stamp earlier);

/* ---- shadow.c ---- */

/* Holds an access in bounds against the earlier ones, and stamps its bytes. */
void okl_watch(const okl_touch *touch);
void okl_forget_pages(void);

/* ---- report.c ---- */

/* `earlier` is the other access of a race or an overlap, or 0. */
void okl_add_fault(okl_fault_kind kind, const okl_touch *touch, okl_stamp earlier) __attribute__((cold));
/* Fails with the launch's faults, or prints them. */
okl_status okl_report_faults(void);

static inline int okl_use_in(const okl_check_site *site) { return site->how & (OKL_READING | OKL_WRITING); }

/* The site that stamps and reports give for an access. */
static inline int okl_reported_site(const okl_touch *touch) {
  const okl_check_site *site = &okl_the_checker.run.checks->sites[touch->site];
  return site->is_in_library ? (int)okl_the_checker.port.call + okl_use_in(site) : touch->site;
}

#endif
