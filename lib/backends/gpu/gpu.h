/* What the CUDA, HIP, OpenCL and SYCL back ends share. */
#ifndef OKL_GPU_GPU_H
#define OKL_GPU_GPU_H

#include "lib/base/error.h"
#include "lib/core/build.h"

/* The type of the function that an entry of the table points at. */
#define OKL_ENTRY_TYPE(name) __typeof__(*((okl_backend *)NULL)->name)

/* ---- device.c ---- */

/* Reads the property `key`, a device's or platform's number. Leaves *out alone if it is not set. */
okl_status okl_read_id(const okl_device *device, const char *key, int *out);
/* The index of the device that platform_id and device_id name; by default the first GPU, or else the first.
 */
okl_status okl_find_on_platform(const okl_device *device, int platform_count, int *out);
/* Whether a device of the platform with this name needs okl_request.hide_negations. */
bool okl_loses_negations(const char *platform, const okl_hardware *hardware);
/* A GPU's driver needs a device file. */
bool okl_has_gpu_file(void);

/* The shortest length, `bytes` halved some times, at which an element repeats itself. */
size_t okl_fill_period(const void *element, size_t bytes);
/* For elements that the vendor's own fill does not take, which must take bytes and aligned 32-bit words. */
okl_status okl_fill_by_copying(okl_queue queue, okl_buffer to, size_t bytes, const void *element,
                               size_t element_bytes);

/* ---- options.c: a compiler's command line ---- */

/* An option that is passed on from `compiler_flags`, where it may have one more dash. */
typedef struct okl_option {
  const char *name;
  enum { OKL_SWITCH, OKL_SETTING, OKL_REPEATED_SETTING } kind;
  bool only_native; /* The language of generated source is ours to choose. */
} okl_option;

typedef struct okl_option_table {
  /* What we ask for, where the user does not say otherwise. Native source gets the vendor's arithmetic. */
  const char *generated, *native, *exact_math, *fast_math, *debug, *line_tables;
  const okl_option *understood; /* Ends with a NULL name. */
} okl_option_table;

/* Each comes once, and a setting as NAME=VALUE. */
okl_words okl_choose_options(okl_build *build, const okl_option_table *table);

/* ---- native.c ---- */

/* Where a native kernel's #include lines look. */
okl_words okl_native_folders(okl_build *build);
/* Adds every file that the native source might include. Returns false if those cannot be told. */
bool okl_hash_native_headers(okl_build *build, okl_hash *hash);

/* ---- binary.c: what recipes share ---- */

/* Sets the key of a recipe that has its code and all its options. */
void okl_key_gpu_recipe(okl_build *build, okl_hash compiler);

/* With OKL_ERROR_SOURCE, which no other failure gives, *out is the compiler's log. */
typedef okl_status okl_gpu_compiler(const okl_build *build, const char *source, okl_bytes *out);
okl_status okl_compile_for_gpu(okl_build *build, okl_gpu_compiler *compile, okl_bytes *out);

/* ---- grid.c: a device's limits ---- */

typedef struct okl_gpu_limits {
  int64_t blocks[3], lanes[3], block_lanes;
  int64_t span; /* Of blocks times lanes along one axis. */
  size_t shared_bytes;
} okl_gpu_limits;
/* OpenCL and SYCL state no limit on a grid, but GPUs have the same ones as under CUDA and HIP. */
okl_gpu_limits okl_usual_limits(const int64_t lanes[3], int64_t block_lanes, size_t shared_bytes);

/* What every GPU program knows of itself. */
typedef struct okl_gpu_program {
  const okl_gpu_limits *limits;
  char name[OKL_NAME_BYTES];
} okl_gpu_program;

/* Fails if an entry's shared storage cannot fit. */
okl_status okl_check_shared_storage(const okl_build *build, const okl_gpu_limits *limits);
void okl_start_gpu_program(const okl_build *build, const okl_gpu_limits *limits, okl_gpu_program *out);

/* `most_lanes` is what the compiled entry allows in a block, and `sized_bytes` are those of its @shared
 * arrays of run-time size. */
okl_status okl_check_entry(const okl_gpu_program *program, const okl_entry *entry, const okl_grid *grid,
                           int64_t most_lanes, size_t sized_bytes);
/* The same for a native kernel, whose grid must also be one piece. */
okl_status okl_check_native_grid(const okl_gpu_program *program, const okl_grid *grid, int64_t most_lanes);
okl_status okl_check_native_count(const okl_gpu_program *program, int wanted, int given);

/* Vector types have their natural alignment on a GPU, which faults on any other. */
__attribute__((cold)) okl_status okl_refuse_misaligned(const okl_gpu_program *program,
                                                       const okl_parameter *memory);
static inline bool okl_is_aligned(const okl_parameter *memory, uint64_t address) {
  return !memory->alignment || !(address & (memory->alignment - 1));
}

/* A part of a grid that the device takes as one launch. */
typedef struct okl_grid_piece {
  int64_t first[3], blocks[3], most[3];
} okl_grid_piece;
void okl_first_piece(const okl_gpu_limits *limits, const okl_grid *grid, okl_grid_piece *out);
/* Returns false after the last. */
bool okl_next_piece(const okl_grid *grid, okl_grid_piece *piece);

/* A kernel's fault shows only when something waits for it. So a launch leaves its name with the thread, and
 * okl_blame_last_launch adds that to the message of a failed wait. It returns `status`. */
void okl_note_launch(const okl_gpu_program *program);
okl_status okl_blame_last_launch(okl_status status);

/* Where a pointer of the launch plan points. */
static inline okl_buffer okl_buffer_at(const okl_call *call, okl_value pointer) {
  int argument = okl_pointer_argument(pointer);
  okl_buffer buffer = argument < 0 ? (okl_buffer){0} : call->buffers[argument];
  buffer.offset += (size_t)okl_pointer_offset(pointer);
  return buffer;
}

#endif
