/* The parts of the CPU back end, which serves the Serial and OpenMP modes. */
#ifndef OKL_CPU_CPU_H
#define OKL_CPU_CPU_H

#include "lib/cache/cache.h"
#include "lib/core/build.h"

enum { OKL_CACHE_LINE = 64 };

/* ---- host.c: instruction sets ---- */

typedef struct okl_isa {
  const char *name; /* As in okl/cpu. */
  const char *arch; /* As in -march. */
  okl_vector_unit unit;
} okl_isa;

typedef struct okl_host {
  const okl_isa *isa; /* The best that it runs; NULL if we know none. */
  bool fast_gather;
  int glibc_version;    /* 36 for 2.36. */
  uint64_t identity[8]; /* Equal on machines for which -march=native means the same. */
} okl_host;

const okl_host *okl_describe_host(void);
bool okl_host_runs(const okl_isa *isa);
/* These return NULL for a name that they do not know. */
const okl_isa *okl_isa_named(const char *name);
const okl_isa *okl_isa_of_arch(const char *arch);

/* ---- target.c: what to compile for, and with which flags ---- */

typedef enum okl_toolchain { OKL_PLUGIN, OKL_CLANG, OKL_GCC } okl_toolchain;

typedef struct okl_cpu_compiler {
  okl_toolchain toolchain; /* OKL_GCC stands for any compiler that is not Clang. */
  const char *path;
  okl_words words; /* Those that follow the path in every command. */
  okl_hash identity;
  bool takes_vectors; /* It is Clang 22 or later. */
} okl_cpu_compiler;

typedef struct okl_cpu_target {
  okl_cpu_compiler compiler;
  bool native;
  const okl_isa *isa; /* Unless it is native. */
  okl_words flags;
  const char *linker_flags; /* A native kernel's own, or NULL. */
  okl_words folders;        /* Where a native kernel's headers are looked for. */
  const char *passes;       /* For the plug-in. */

} okl_cpu_target;

/* The instruction set that okl/cpu, -march or the order's binary limits a build to, or NULL. */
okl_status okl_choose_isa(okl_build *build, const okl_isa **out);
okl_status okl_cpu_choose_target(okl_build *build);

/* ---- in_process.c and external.c: the compilers. Each makes the bytes of a shared object. ---- */

/* Returns false if the plug-in is not installed. Does not load it. */
bool okl_find_plugin(okl_cpu_compiler *out);
okl_status okl_compile_in_process(okl_build *build, okl_words flags, okl_bytes *out);

/* Unless `headers` is NULL, it gets the paths of the files that were included. */
okl_status okl_compile_externally(okl_build *build, okl_words flags, okl_bytes *out, okl_words *headers);

typedef struct okl_compiler_job {
  const okl_cpu_compiler *compiler;
  okl_words flags;
  const char *source;
  bool is_cpp;
  char *const *environment; /* NULL for the build's own. */
  okl_bytes *log;           /* Gets what the compiler printed, unless it is NULL. */
  okl_bytes *rule;          /* Likewise, a Make rule that lists the headers. */
} okl_compiler_job;

/* Runs `PROGRAM -o OUTPUT INPUT FLAGS`, and reads the output. */
okl_status okl_run_compiler(okl_arena *arena, okl_compiler_job work, okl_bytes *out);

/* ---- compilers.c: finding one that runs as a program ---- */

/* `name` is a program, or NULL for the best one on the PATH. */
okl_status okl_find_external_compiler(okl_build *build, const char *name, okl_cpu_compiler *out);
/* `command` is a program and any first arguments. `origin` tells the user where to name another. */
okl_status okl_find_named_compiler(okl_build *build, okl_words command, const char *origin,
                                   okl_cpu_compiler *out);

/* Where a compiler looks for a "header", then for that or a <header>, and where it would if the folder were
 * there. */
typedef struct okl_search_folders {
  okl_words quoted, bracketed, missing;
} okl_search_folders;
/* For a native kernel's command. */
okl_status okl_ask_search_folders(okl_build *build, okl_search_folders *out);

/* ---- native_files.c: what a C++ or C kernel depends on ---- */

/* These add to the key of the command the files that it looked for: when it last ran, or as it runs now. */
void okl_add_native_files(const okl_build *build, okl_hash *key);
okl_status okl_compile_native(okl_build *build, okl_hash *key, okl_bytes *out);

/* ---- native.c: the command of a C++ or C kernel, and its launch ---- */

okl_status okl_choose_native_target(okl_build *build);
/* Its steps after the compiler has been chosen. */
okl_status okl_complete_native_target(okl_build *build, okl_cpu_target *target, const char *linker_variable);
okl_status okl_cpu_launch_native(const okl_call *call, const okl_grid *grid, int count,
                                 const okl_native_argument *arguments);

/* ---- program.c: the recipe of a shared object, and its loading ---- */

struct okl_program {
  void *library;
  okl_cpu_function *functions[];
};

okl_status okl_cpu_write_recipe(okl_build *build);
okl_status okl_cpu_load(const okl_build *build, okl_bytes binary, const char *path, okl_program **out);
void okl_cpu_unload(okl_program *program);

/* ---- liberties.c ---- */

enum { OKL_OWN_CACHE_BYTES = 1 << 20 };

/* Spares a small launch the look at its arguments. */
static inline bool okl_may_want_liberties(const okl_entry *entry, int64_t blocks) {
  return entry->defers_atomics || entry->reorders ||
         (double)blocks * (double)entry->streamed_bytes >= OKL_OWN_CACHE_BYTES;
}
/* Takes the arguments as the launch plan leaves them. */
int64_t okl_grant_liberties(const okl_call *call, const okl_entry *entry, const okl_value *arguments,
                            int64_t blocks);

/* ---- run.c ---- */

okl_launcher okl_serial_launch, okl_openmp_launch;

typedef struct okl_cpu_job {
  okl_cpu_function *function;
  const okl_value *arguments;
  const okl_grid *grid;
  int64_t first, blocks;
  size_t scratch_bytes;
  int64_t liberties;
} okl_cpu_job;

/* A launch that may be run many times. It points at its grid and arguments. */
typedef struct okl_cpu_launch {
  okl_cpu_job job;
  double team_picoseconds; /* Its estimated work, or 0 if it stays on one thread. */
} okl_cpu_launch;

/* `arguments` is room for the planned ones with addresses, which *out then points at. */
void okl_prepare_launch(const okl_call *call, int entry, const okl_grid *grid, const okl_value *planned,
                        okl_value *arguments, okl_cpu_launch *out);
/* The caller holds the floating-point exceptions, which is most of the cost of a short launch. */
okl_status okl_run_prepared(const okl_cpu_launch *launch);

/* ---- replay.c ---- */

okl_status okl_cpu_replay(okl_tape *tape);
void okl_cpu_release_tape(okl_tape *tape);

/* ---- storage.c: the memory functions of okl_backend ---- */

okl_status okl_cpu_allocate(okl_device *device, const okl_json *properties, okl_allocation *out);
void okl_cpu_release(okl_device *device, okl_allocation allocation);
okl_status okl_cpu_write(okl_queue queue, okl_buffer to, const void *from, size_t bytes, bool wait);
okl_status okl_cpu_read(okl_queue queue, void *to, okl_buffer from, size_t bytes, bool wait);
okl_status okl_cpu_copy(okl_queue queue, okl_buffer to, okl_buffer from, size_t bytes);
okl_status okl_cpu_fill(okl_queue queue, okl_buffer to, size_t bytes, const void *element,
                        size_t element_bytes);

#endif
