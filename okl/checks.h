/* The tables that describe a kernel which was translated for check mode to the run time's checker. */
#ifndef OKL_CHECKS_H
#define OKL_CHECKS_H

#include "okl/check_port.h"
#include "okl/compiler.h"

/* The function, of an okl_port *, that connects a loaded kernel. */
#define OKL_CHECK_CONNECTOR "okl_connect"

enum {
  OKL_MOST_SITES = 1 << (OKL_TURN_SHIFT - OKL_ARGUMENT_BITS),
  OKL_FIRST_VARIABLE_TAG = 1 + OKL_MAX_PARAMETERS, /* Tags from 1 are the kernel's arguments. */
  OKL_FIRST_LANE_SLOT = 3
};

/* An access, subscript, division or call. */
typedef struct okl_check_site {
  int64_t bytes; /* Of an access; of a subscript, those between neighbours. */
  int how;       /* With OKL_UNRACED, a later site checks the same access. */
  bool is_record, holds_pointer;
  bool is_in_helper;
  /* In a built-in such as memcpy. Its call's site, plus the bits of reading and writing, is one that stands
   * for this at that place. */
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
