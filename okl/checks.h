/* What a kernel that was translated for check mode and the run time's checker agree on: the tables that
 * describe its code, and the port through which that code talks.
 *
 * A checked pointer carries the number of its object in its top bits, its tag. So a pointer's bounds follow
 * it through arithmetic, variables and helpers, and no type changes its size. Tag 0 is no known object. */
#ifndef OKL_CHECKS_H
#define OKL_CHECKS_H

#include "okl/compiler.h"

/* Generated code gets the text of these declarations, so they name no type of ours. */
#define OKL_CHECK_INTERFACE                                                                                  \
  enum {                                                                                                     \
    OKL_TAG_SHIFT = 49,                                                                                      \
    OKL_TAGS = 1 << 15,                                                                                      \
    OKL_TURN_SHIFT = 26,                                                                                     \
    OKL_SEEN_READS = 1 << 13,                                                                                \
    OKL_READING = 1,                                                                                         \
    OKL_WRITING = 2                                                                                          \
  };                                                                                                         \
  /* Of one tag. Within so many bytes of `start`, an access needs no more than its bounds checked. */        \
  typedef struct okl_check_view {                                                                            \
    unsigned long start, readable, writable;                                                                 \
    char *written; /* Of an exclusive: a flag for each byte of each lane. */                                 \
  } okl_check_view;                                                                                          \
  /* A running loop: the turns at which it and its present iteration began. */                               \
  typedef struct okl_check_level {                                                                           \
    unsigned long began, iteration;                                                                          \
    long counter, stride;                                                                                    \
  } okl_check_level;                                                                                         \
  typedef struct okl_check_port {                                                                            \
    /* Returns where the access may go. `value` is NULL, or what a write will store. */                      \
    void *(*reach)(int site, unsigned long base, long offset, const void *value);                            \
    /* Return a subscript that makes the access miss, and a divisor. */                                      \
    long (*refuse_subscript)(int site, long subscript);                                                      \
    long (*refuse_divisor)(int site);                                                                        \
    /* Returns the tagged address of a variable that the kernel holds itself. */                             \
    unsigned long (*point_at)(int tag, const volatile void *address, unsigned long bytes);                   \
    void (*declare)(int tag, unsigned long bytes);                                                           \
    void (*begin_block)(int loop);                                                                           \
    void (*begin_loop)(int loop);                                                                            \
    void (*end_loop)(int loop);                                                                              \
    void (*pass_barrier)(void);                                                                              \
    unsigned long turn;        /* Goes up for each stretch of code that one lane or block runs. */           \
    long critical;             /* How many critical sections it is in. */                                    \
    unsigned long salt;        /* See `seen`. */                                                             \
    long lane, call;           /* The lane's number in its block, and the site of the last call. */          \
    long indices[6];           /* By okl_check_loop.slot. */                                                 \
    okl_check_level levels[4]; /* The grid, and then the @inner loops. */                                    \
    /* Tagged addresses, xor `salt`, whose reading again can show nothing new. */                            \
    unsigned long seen[OKL_SEEN_READS];                                                                      \
    okl_check_view views[OKL_TAGS];                                                                          \
  } okl_check_port;                                                                                          \
  /* Rounds, since a pointer may stray below its object. */                                                  \
  static inline unsigned long okl_tag_of(unsigned long pointer) {                                            \
    return (pointer + (1UL << (OKL_TAG_SHIFT - 2))) >> OKL_TAG_SHIFT;                                        \
  }                                                                                                          \
  static inline unsigned long okl_untagged(unsigned long pointer) {                                          \
    return pointer - (okl_tag_of(pointer) << OKL_TAG_SHIFT);                                                 \
  }                                                                                                          \
  static inline int okl_fits(unsigned long offset, unsigned long bytes, unsigned long total) {               \
    return offset < total && bytes <= total - offset;                                                        \
  }                                                                                                          \
  static inline unsigned long *okl_seen_at(okl_check_port *port, unsigned long pointer) {                    \
    return &port->seen[pointer / 4 % OKL_SEEN_READS];                                                        \
  }

OKL_CHECK_INTERFACE

/* The function, of an okl_check_port *, that connects a loaded kernel. */
#define OKL_CHECK_CONNECTOR "okl_connect"

enum {
  OKL_ARGUMENT_BITS = 8, /* Below its turn, a stamp has a site and an argument. */
  OKL_MOST_SITES = 1 << (OKL_TURN_SHIFT - OKL_ARGUMENT_BITS),
  OKL_FIRST_VARIABLE_TAG = 1 + OKL_MAX_PARAMETERS, /* Tags from 1 are the kernel's arguments. */
  OKL_FIRST_LANE_SLOT = 3
};

/* An access, subscript, division or call. */
typedef struct okl_check_site {
  int64_t bytes; /* Of an access; of a subscript, those between neighbours. */
  unsigned char how;
  bool is_atomic, is_record, holds_pointer;
  bool is_in_helper;
  /* In a built-in such as memcpy. Its call's site, plus `how`, is one that stands for this at that place. */
  bool is_in_library;
  const char *name;    /* The variable that it starts from, or NULL. */
  int64_t length;      /* Of the array that it subscripts. */
  const char *place;   /* "file:line:column" */
  const char *excerpt; /* The line, and a caret under it. */
} okl_check_site;

typedef enum okl_check_space {
  OKL_CHECK_GLOBAL,
  OKL_CHECK_SHARED,
  OKL_CHECK_EXCLUSIVE,
  OKL_CHECK_LOCAL /* Also tables. */
} okl_check_space;

/* A kernel's parameter, or a variable. */
typedef struct okl_check_object {
  const char *name;
  okl_check_space space;
  bool is_restricted, is_read_only;
  int64_t bytes;          /* Of a variable, if that is a constant. */
  int rank;               /* How many subscripts lead to an element. */
  const int64_t *strides; /* The bytes between neighbours, for each. */
} okl_check_object;

/* An @outer or @inner loop. */
typedef struct okl_check_loop {
  const char *index; /* The user's name for it; NULL if its slot holds the number of the iteration. */
  int parent;        /* The loop around it, or -1. */
  int slot;          /* How many of its kind are around it; for an @inner loop, from OKL_FIRST_LANE_SLOT. */
  int axis;
  bool is_innermost;
  bool is_excused; /* A GPU adds no barrier for the sake of its accesses. */
} okl_check_loop;

struct okl_checks {
  const char *kernel;
  const okl_check_site *sites;
  const okl_check_loop *loops;
  const okl_check_object *parameters, *variables; /* By tag, from 1 and from OKL_FIRST_VARIABLE_TAG. */
  int parameter_count, variable_count;
  int64_t largest_access;
  bool has_excuses; /* Some loop is excused. */
  okl_checking settings;
};

#endif
