/* The OKL compiler: text in; target source, a signature and a launch plan out. It knows no device, cache
 * or environment variable, and keeps no global state, so any number of threads may call it. */
#ifndef OKL_COMPILER_H
#define OKL_COMPILER_H

#include "okl/number.h"

#include <stddef.h>

typedef enum okl_mode {
  OKL_MODE_SERIAL,
  OKL_MODE_OPENMP,
  OKL_MODE_CUDA,
  OKL_MODE_HIP,
  OKL_MODE_OPENCL,
  OKL_MODE_SYCL,
  OKL_MODE_METAL
} okl_mode;
enum { OKL_MODE_COUNT = OKL_MODE_METAL + 1 };

static inline bool okl_is_cpu_mode(okl_mode mode) {
  return mode == OKL_MODE_SERIAL || mode == OKL_MODE_OPENMP;
}

/* What the vector form may assume of a CPU. All zeros asks for the lane-by-lane form, which is plain C
 * for any compiler; the vector form needs Clang 22. */
typedef struct okl_vector_unit {
  int bytes;           /* Of one register: 16, 32 or 64. */
  int registers;       /* 16 or 32. */
  bool mask_registers; /* Masked loads and stores cost little more than plain ones (AVX-512). */
  bool fast_gather;    /* The gather instruction beats scalar loads. */
  bool always;         /* Vectorise even the loops that are likely to run faster lane by lane. */
  char math_isa;       /* The letter in libmvec's names (`d` in _ZGVdN4v_exp), or 0 for no vector math. */
  int math_version;    /* The minor version of the glibc that provides libmvec: 36 for 2.36. */
} okl_vector_unit;

typedef struct okl_define {
  const char *name; /* May have parameters: "SQUARE(v)". */
  const char *value;
} okl_define;

typedef struct okl_strings {
  const char *const *items;
  int count;
} okl_strings;

/* A file that an #include found. Both strings belong to the reader, and must last until its next call. */
typedef struct okl_included {
  const char *path; /* For messages, nested includes and `#pragma once`. */
  const char *text;
  size_t length;
} okl_included;

/* Looks for the header `name`, as written in the file `includer`. Returns 0 and fills *out, ENOENT if
 * there is no such header, or another errno value (and out->path) if it cannot be read. */
typedef int okl_include_reader(void *context, const char *name, const char *includer, okl_included *out);

/* Spares a long kernel its vector form, which is most of its translation. Questions and answers are bytes
 * that only this very build of the compiler understands. */
typedef struct okl_memo {
  /* Returns what was kept for the question, which must last until the translation ends, or NULL. */
  const char *(*recall)(struct okl_memo *memo, const char *question, size_t length, size_t *answer_length);
  /* May follow a NULL, with the answer to that question. */
  void (*keep)(struct okl_memo *memo, const char *answer, size_t length);
} okl_memo;

/* Check mode, which is for the CPU modes. */
typedef struct okl_checking {
  bool is_on;
  bool only_warns; /* A launch prints its faults, and succeeds. */
  bool is_strict;  /* Stores of one same value race too. */
} okl_checking;
typedef struct okl_checks okl_checks; /* See okl/checks.h. */

typedef struct okl_request {
  const char *path; /* The name of `text` in messages. */
  const char *text;
  size_t length;
  const char *kernel; /* NULL translates every kernel of the file. */

  /* These go before the text, in this order. */
  const okl_define *defines;
  int define_count;
  okl_strings includes, headers;
  const char *hash; /* The value of OKL_KERNEL_HASH. */
  /* NULL; or for a variant of `kernel`, which has no memo, the value of each @specialize parameter in turn.
   */
  const okl_value *special_values;

  okl_include_reader *read_include;
  void *reader_context;
  okl_memo *memo; /* May be NULL. */

  /* The bytes from `mode` to `is_preprocessed` are part of a memo's question, so new settings go between. */
  okl_mode mode;
  okl_vector_unit vector;
  int simd_length;           /* For the nests with no @simd_length; or 0. */
  okl_checking check;        /* It needs the lane-by-lane form. */
  bool skip_barriers;        /* okl/add_barriers: false */
  bool skip_missing_headers; /* okl/strict_headers: false */
  bool skip_validation;      /* okl/validate: false */
  bool ignore_restrict;      /* okl/restrict: "disabled" */
  bool fast_math;
  bool generic_pointers; /* OpenCL: the compiler has the generic address space of OpenCL C 2.0. */
  bool hide_negations;   /* OpenCL, SYCL: the driver would lose a negated real at a barrier. */
  bool launcher;         /* GPU: prints the kernels' host code instead of their entries. */
  bool standalone;       /* For people: keeps comments, and on a CPU adds a callable function per kernel. */
  bool line_markers;     /* Prints #line, for debuggers. */
  bool explain;          /* Fills okl_translation.explanation. */
  bool color;            /* In messages. */
  bool preprocess_only;  /* The source that comes out is OKL, with #line and no macro or #include. */
  bool is_preprocessed;  /* The text is such a source, so no macro is predefined. */
} okl_request;

typedef enum okl_passing {
  OKL_PASS_SCALAR,
  OKL_PASS_MEMORY, /* A pointer to device memory. */
  OKL_PASS_BYTES   /* A record or array by value. okl_value.pointer points at it. */
} okl_passing;

/* A run of equal numbers within a flattened type, with no padding between them. */
typedef struct okl_scalar_run {
  okl_number scalar;
  int64_t count;
  int64_t offset; /* In bytes. */
} okl_scalar_run;

typedef struct okl_parameter {
  const char *name;
  const char *type_name; /* For messages: "const double *". */
  okl_passing passing;
  okl_scalar scalar;   /* OKL_PASS_SCALAR only. */
  size_t bytes;        /* Of the value, or of a memory's element; 0 for void. */
  size_t alignment;    /* Of a GPU entry's memory: what its address must be a multiple of, or 0. */
  bool read_only;      /* A pointer to const. */
  bool is_specialized; /* A kernel's @specialize parameter. */
  /* The value or element, flattened. No runs: any memory fits (void, unions, structs with pointers). */
  const okl_scalar_run *runs;
  int run_count;
} okl_parameter;

/* One outermost @outer loop, which becomes one function of the generated source. A memo keeps its bytes, so a
 * new pointer here needs a line in okl/memo.c. */
typedef struct okl_entry {
  const char *symbol;
  const okl_parameter *parameters; /* The arguments and host-side locals that the loop reads. */
  int parameter_count;
  /* CPU: a thread's scratch needs scratch_bytes + scratch_per_lane * okl_padded_lanes(grid) bytes. */
  size_t scratch_bytes, scratch_per_lane;
  /* CPU: a guess at one lane's time in picoseconds, to tell whether threads pay. */
  int64_t lane_picoseconds;
  /* CPU: what decides a launch's liberties. A bit for each parameter that should overlap no other; a guess at
   * the bytes that a block could stream or fetch ahead; and whether it defers atomics, which it must make
   * before it returns. */
  uint64_t hoped_apart;
  int64_t streamed_bytes;
  bool defers_atomics;
  bool reorders;            /* CPU: it has faster code for OKL_MAY_REORDER. */
  const okl_checks *checks; /* CPU: NULL but in check mode, which uses no memo. */
  /* GPU: the bytes of shared storage in a block, and how many of them the launch itself must ask for. */
  size_t shared_bytes, dynamic_shared_bytes;
  /* If not 0: the parameter, counted from 1, that holds the bytes of the @shared arrays of run-time size.
   * They follow the rest of a CPU's scratch, or of a GPU's dynamic shared storage. */
  int shared_size_parameter;
  int simd_length; /* GPU: what @simd_length asks for, or 0. */
  bool takes_lock; /* GPU: see below. */
} okl_entry;

static inline size_t okl_run_time_shared_bytes(const okl_entry *entry, const okl_value *arguments) {
  return entry->shared_size_parameter ? arguments[entry->shared_size_parameter - 1].u : 0;
}

/* A GPU entry takes, in order: its parameters (in OpenCL each memory is followed by a 64-bit byte offset);
 * three 64-bit integers that it adds to the block's number along x, y and z, so that a grid past the
 * device's limits runs as several launches; and, if `takes_lock`, a pointer to a zeroed int in device
 * memory, which it leaves zeroed. In OpenCL and SYCL, one with a `shared_size_parameter` then takes that many
 * bytes of local memory. A block has exactly grid->lanes lanes; in SYCL, x is their last dimension. */

/* The size of one launch along x, y and z. Each is at least 1. */
typedef struct okl_grid {
  int64_t blocks[3], lanes[3];
} okl_grid;

/* Rows of per-lane storage in scratch are padded to a multiple of this many lanes. */
enum { OKL_ROW_PADDING = 16 };
static inline int64_t okl_padded_lanes(const okl_grid *grid) {
  return (grid->lanes[0] + OKL_ROW_PADDING - 1) / OKL_ROW_PADDING * OKL_ROW_PADDING * grid->lanes[1] *
         grid->lanes[2];
}

/* What a CPU entry may do in one launch. All but the last need all of `hoped_apart` to hold. */
enum {
  OKL_MAY_DEFER = 1,   /* Sum its @atomic updates of an address before it makes them. */
  OKL_MAY_STREAM = 2,  /* Store past the caches. */
  OKL_MAY_REORDER = 4, /* Move its stores past loads from other arguments. */
  OKL_MAY_PREFETCH = 8 /* Fetch ahead; its arrays are unlikely to be in the nearer caches. */
};

/* A CPU entry runs the blocks numbered [first, end) out of the product of grid->blocks. `arguments`
 * follows okl_entry.parameters, with memories as addresses. `scratch` is aligned to 64 bytes. */
typedef void okl_cpu_function(const okl_value *arguments, const okl_grid *grid, int64_t first, int64_t end,
                              void *scratch, int64_t liberties);

/* Bundles keep binaries across releases, and use one wherever the generated source is still the same. Change
 * this whenever such a binary would be wrong: when entries are called differently, or it was miscompiled. */
#define OKL_ENTRY_ABI "1"

typedef struct okl_plan okl_plan;

typedef struct okl_signature {
  const char *name;
  const okl_parameter *parameters;
  int parameter_count; /* At most OKL_MAX_PARAMETERS, as is each entry's. */
  const okl_entry *entries;
  int entry_count;
  /* If not 0, the plan takes one more argument: a memory of this size, with any contents, that nothing else
   * uses until the launch is done. */
  size_t workspace_bytes;
  const okl_plan *plan; /* See okl/plan.h. */
} okl_signature;

enum { OKL_MAX_PARAMETERS = 256 };

typedef enum okl_outcome {
  OKL_TRANSLATED,
  OKL_BAD_SOURCE,
  OKL_NO_SUCH_KERNEL,
  OKL_OUT_OF_MEMORY
} okl_outcome;

typedef struct okl_translation {
  okl_outcome outcome;
  const char *messages; /* Errors and warnings, ready to show; "" if none. */
  const char *source;   /* This and the rest are set only for OKL_TRANSLATED. */
  size_t source_length;
  const char *explanation; /* One line for each @inner loop: what was vectorised, what was not and why. */
  /* If the one kernel asked for can have variants: the preprocessed text to make them from. Else NULL. */
  const char *variant_source;
  const okl_signature *kernels;
  int kernel_count;
  bool calls_unknown_code; /* The source uses names that only the back-end compiler can check. */
  unsigned unfit_modes;    /* preprocess_only: bit `mode` is set if the text might differ in that mode. */
} okl_translation;

/* Never returns NULL. The result holds no pointer into `request`, and none of the compilation's working
 * memory, so a kernel may keep it. Release it with okl_translation_free, which accepts NULL. */
const okl_translation *okl_translate(const okl_request *request);
void okl_translation_free(const okl_translation *translation);

#endif
