/* The port through which a checked kernel talks to the run time's checker. The text of this file is also the
 * start of each such kernel, so it includes nothing.
 *
 * A checked pointer carries the number of its object in its top bits, its tag. So a pointer's bounds follow
 * it through arithmetic, variables and helpers, and no type changes its size. Tag 0 is no known object.
 *
 * One thread runs the blocks and lanes in order, and counts turns. Each byte that could be raced for keeps
 * stamps of its accesses. An earlier access could run at the same time as the present one just if its turn
 * lies in an earlier iteration of a parallel loop that is still running. */
#ifndef OKL_CHECK_PORT_H
#define OKL_CHECK_PORT_H

#define OKL_INLINE static inline __attribute__((always_inline))
#define OKL_USUALLY(condition) __builtin_expect(!!(condition), 1)

enum {
  OKL_TAG_SHIFT = 49,
  OKL_TAGS = 1 << 15,
  OKL_ARGUMENT_BITS = 8,
  OKL_TURN_SHIFT = 26,
  OKL_PAGE_BYTES = 2048,
  OKL_WIDEST_CELL = 32,
  OKL_RECENT_BITS = 9
};

/* How an access goes. */
enum {
  OKL_READING = 1,
  OKL_WRITING = 2,
  OKL_ATOMIC = 4,
  OKL_UNRACED = 8, /* It is known to need no stamp. */
  OKL_UNUSUAL = 16 /* Only the checker may stamp it. */
};

/* From the top: a turn, a site, and an argument's number. 0 is no access. */
typedef unsigned long okl_stamp;

/* A cell has the stamp of its last write, and for each other kind that of the access most likely to race: the
 * oldest that is not ordered before the rest. Where lanes or arguments matter too, a second has another's. */
enum { OKL_READ, OKL_WRITE, OKL_ATOMIC_READ, OKL_ATOMIC_WRITE, OKL_SECOND };
enum { OKL_SLOTS = 2 * OKL_SECOND };

/* The stamps of OKL_PAGE_BYTES of memory. */
typedef struct okl_page {
  unsigned long
      keys[OKL_SECOND];        /* For each kind, the okl_key_of the accesses that may be stamped quickly. */
  okl_stamp *slots[OKL_SLOTS]; /* Those that are not present are all one array of zeros. */
  unsigned long number;
  unsigned shift;   /* A cell has 1 << shift bytes: the most that no access has split. */
  unsigned present; /* A bit for each slot. */
} okl_page;

/* Of one tag. */
typedef struct okl_view {
  unsigned long start;              /* Tagged. */
  unsigned long readable, writable; /* Within so many bytes of it, nothing more needs checking. */
  unsigned long stampable;          /* Within so many, an argument may be stamped quickly. */
  okl_stamp argument;
  unsigned long address; /* Untagged. */
} okl_view;

/* A running loop. */
typedef struct okl_level {
  okl_stamp began, iteration; /* The turns at which it and its present iteration began. */
  long counter, stride;
} okl_level;

typedef struct okl_port {
  /* Returns where the access may go. `value` is NULL, or what a write will store. */
  void *(*reach)(int site, unsigned long base, long offset, const void *value);
  /* These return a subscript that makes its access miss, and a divisor. */
  long (*refuse_subscript)(int site, long subscript);
  long (*refuse_divisor)(int site);
  /* Returns the tagged address of a variable that the kernel holds itself. */
  unsigned long (*point_at)(int tag, const volatile void *address, unsigned long bytes);
  void (*declare)(int tag, unsigned long bytes);
  void (*begin_block)(int loop);
  void (*begin_loop)(int loop);
  void (*end_loop)(int loop);
  void (*pass_barrier)(void);

  okl_stamp turn;    /* Goes up for each stretch of code that one lane or block runs. */
  okl_stamp settled; /* The block's accesses before this turn are ordered before the present one. */
  okl_stamp began;   /* The turn at which the innermost running loop began. */
  int marks[2];      /* Whether the present row of turns has stamped shared memory, and global memory. */
  long critical;     /* How many critical sections the present lane is in. */
  long call;         /* The site of the last call. */
  long indices[6],
      steps[6];        /* By okl_check_loop.slot: the present value, and how far that is from the last. */
  okl_level levels[4]; /* The grid, and then the @inner loops. */
  okl_page *recent[1 << OKL_RECENT_BITS];
  okl_view views[OKL_TAGS];
} okl_port;

/* It rounds, since a pointer may stray below its object. */
OKL_INLINE unsigned long okl_tag_of(unsigned long pointer) {
  return (pointer + (1UL << (OKL_TAG_SHIFT - 2))) >> OKL_TAG_SHIFT;
}
OKL_INLINE unsigned long okl_untagged(unsigned long pointer) {
  return pointer - (okl_tag_of(pointer) << OKL_TAG_SHIFT);
}
OKL_INLINE int okl_fits(unsigned long offset, unsigned long bytes, unsigned long total) {
  return bytes <= total && offset <= total - bytes;
}

OKL_INLINE int okl_kind_of(int how) {
  return (how & OKL_WRITING ? OKL_WRITE : OKL_READ) + (how & OKL_ATOMIC ? OKL_ATOMIC_READ : 0);
}
OKL_INLINE okl_page **okl_recent_page(okl_port *port, unsigned long address) {
  unsigned long number = address / OKL_PAGE_BYTES;
  return &port->recent[(number ^ number >> OKL_RECENT_BITS) % (1 << OKL_RECENT_BITS)];
}
/* Equal for the accesses to a page that each cover one cell of `bytes`. */
OKL_INLINE unsigned long okl_key_of(unsigned long address, unsigned long bytes) {
  return (address & (-(unsigned long)OKL_PAGE_BYTES | (bytes - 1))) + bytes * OKL_WIDEST_CELL;
}

/* Whether an earlier access may not be ordered before the present one. `global` is all ones for global
 * memory, and 0 for shared memory, in which the stamps of other blocks mean nothing. */
OKL_INLINE int okl_is_suspect(const okl_port *port, okl_stamp earlier, unsigned long global) {
  return (earlier - port->settled < port->turn - port->settled) |
         (earlier - 1 < ((port->levels[0].iteration - 1) & global));
}

/* Stamps the usual access, which plainly races with none and is in no critical section. Returns 0, having
 * done nothing, for any other. `has_seconds` is okl_checks.has_excuses. */
OKL_INLINE int okl_stamp_quickly(okl_port *port, unsigned long address, unsigned long bytes, int how,
                                 okl_stamp site_and_argument, unsigned long global, int has_seconds) {
  const okl_page *page = *okl_recent_page(port, address);
  int kind = okl_kind_of(how);
  if (bytes > OKL_WIDEST_CELL || bytes & (bytes - 1)) return 0;
  if (!OKL_USUALLY(page->keys[kind] == okl_key_of(address, bytes))) return 0;
  unsigned long cell = address % OKL_PAGE_BYTES >> __builtin_ctzl(bytes);
  int is_suspect = okl_is_suspect(port, page->slots[OKL_WRITE][cell], global);
  if (kind != OKL_READ) is_suspect |= okl_is_suspect(port, page->slots[OKL_READ][cell], global);
  if (kind != OKL_READ && has_seconds)
    is_suspect |= okl_is_suspect(port, page->slots[OKL_SECOND + OKL_READ][cell], global);
  if (!OKL_USUALLY(!is_suspect)) return 0;
  okl_stamp *own = &page->slots[kind][cell], earlier = *own;
  if (kind != OKL_WRITE && okl_is_suspect(port, earlier, global)) {
    if (earlier < port->settled) return 1; /* Another block's. */
    if (earlier < port->began && (earlier < port->levels[1].began || earlier >= port->levels[1].iteration))
      return 0;
    if (!has_seconds) return 1;
    own = &page->slots[OKL_SECOND + kind][cell];
  }
  *own = port->turn | site_and_argument;
  port->marks[global & 1] = 1;
  return 1;
}

#endif
