/* Runs an entry's blocks, on the calling thread or over the OpenMP team. */
#include "lib/backends/cpu/check/check.h"
#include "lib/backends/cpu/cpu.h"
#include "lib/backends/cpu/exceptions.h"
#include "lib/backends/cpu/team.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>

/* In picoseconds of estimated work. */
#define WORTH_NEW_THREADS 2e9 /* See run_before_team. */
#define SURELY_LONG (32 * WORTH_NEW_THREADS)
#define WORTH_THREADS 3e6  /* Waking and joining a team takes about a microsecond. */
#define WORTH_A_CHUNK 4e6  /* Taking one costs a cache miss, and a stolen one's data many more. */
#define WORTH_SETTLING 2e8 /* A chunk that defers atomics ends by making them. */
enum { MOST_CHUNKS = 64, FEWEST_VICTIMS = 3 };

/* ---- Scratch: each thread keeps the largest that it has needed, until it ends ---- */

static _Thread_local struct {
  void *bytes;
  size_t size;
} scratch;
static pthread_key_t scratch_owner;

static void free_scratch(void *bytes) {
  free(bytes);
  scratch.size = 0;
}

static void make_scratch_key(void) { pthread_key_create(&scratch_owner, free_scratch); }

__attribute__((cold)) static void *grow_scratch(size_t size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_scratch_key);
  free_scratch(pthread_getspecific(scratch_owner));
  if (size <= PTRDIFF_MAX && posix_memalign(&scratch.bytes, OKL_CACHE_LINE, size) == 0) scratch.size = size;
  else scratch.bytes = NULL;
  pthread_setspecific(scratch_owner, scratch.bytes);
  return scratch.bytes;
}

/* Returns false if memory runs out. */
static bool get_scratch(size_t size, void **out) {
  *out = size == 0 ? NULL : size <= scratch.size ? scratch.bytes : grow_scratch(size);
  return size == 0 || *out;
}

/* ---- One launch ---- */

typedef okl_cpu_job job;

/* Fills `arguments` from `planned`, which may be the same array, with addresses for the plan's pointers. */
static inline job prepare(const okl_call *call, int index, const okl_grid *grid, const okl_value *planned,
                          okl_value *arguments) {
  const okl_entry *entry = &call->entries[index];
  int64_t blocks = grid->blocks[0] * grid->blocks[1] * grid->blocks[2];
  int64_t liberties =
      okl_may_want_liberties(entry, blocks) ? okl_grant_liberties(call, entry, planned, blocks) : 0;
  const okl_buffer *buffers = call->buffers;
  const okl_parameter *parameters = entry->parameters;
  for (int i = 0, count = entry->parameter_count; i < count; ++i) {
    okl_value value = planned[i];
    int source = parameters[i].passing == OKL_PASS_MEMORY ? okl_pointer_argument(value) : -1;
    if (source >= 0)
      value.u = (uintptr_t)okl_buffer_address(buffers[source]) + (uint64_t)okl_pointer_offset(value);
    arguments[i] = value;
  }
  size_t bytes = entry->scratch_bytes + okl_run_time_shared_bytes(entry, arguments), lane_bytes;
  if (entry->scratch_per_lane &&
      (__builtin_mul_overflow(entry->scratch_per_lane, okl_padded_lanes(grid), &lane_bytes) ||
       __builtin_add_overflow(bytes, lane_bytes, &bytes)))
    bytes = SIZE_MAX;
  return (job){call->program->functions[index], arguments, grid, 0, blocks, bytes, liberties};
}

static okl_status fail_for_scratch(const job *work) {
  return okl_fail(OKL_ERROR_NO_MEMORY, "no memory for the %zu bytes of a block's arrays",
                  work->scratch_bytes);
}

static inline void run_blocks(const job *work, int64_t first, int64_t end, void *bytes) {
  okl_exceptions before = okl_hold_exceptions();
  work->function(work->arguments, work->grid, work->first + first, work->first + end, bytes, work->liberties);
  okl_restore_exceptions(&before);
}

static inline okl_status run_alone(const job *work) {
  void *bytes;
  if (!get_scratch(work->scratch_bytes, &bytes)) return fail_for_scratch(work);
  run_blocks(work, 0, work->blocks, bytes);
  return OKL_OK;
}

static inline int launch_alone(void *context, int entry, const okl_grid *grid, okl_value *arguments) {
  job work = prepare(context, entry, grid, arguments, arguments);
  return run_alone(&work);
}

int okl_serial_launch(void *context, int entry, const okl_grid *grid, okl_value *arguments) {
  const okl_call *call = context;
  if (call->entries[entry].checks) return okl_launch_checked(call, entry, grid, arguments, launch_alone);
  return launch_alone(context, entry, grid, arguments);
}

/* ---- Over the team. Each thread has a contiguous share of the blocks, the same in every launch of that
 * size, so its data stays in its own cache and memory. It takes its share in chunks, and then helps others.
 */

typedef struct cursor {
  alignas(OKL_CACHE_LINE) atomic_int taken; /* Chunks, beyond the first, which is always its owner's. */
} cursor;

typedef struct team_job {
  job work;
  int chunks; /* In each share. */
  bool is_long;
  cursor *cursors;
  atomic_bool failed;
} team_job;

/* Runs what is left of the share of thread `owner`, starting with `chunk`, which is already taken. */
static void drain(const team_job *team, int owner, int threads, int chunk, void *bytes) {
  const job *work = &team->work;
  int64_t start = okl_part_start(work->blocks, owner, threads);
  int64_t size = okl_part_start(work->blocks, owner + 1, threads) - start;
  while (chunk < team->chunks) {
    int64_t first = okl_part_start(size, chunk, team->chunks),
            end = okl_part_start(size, chunk + 1, team->chunks);
    if (first < end) run_blocks(work, start + first, start + end, bytes);
    if (chunk + 1 == team->chunks) return;
    chunk = 1 + atomic_fetch_add_explicit(&team->cursors[owner].taken, 1, memory_order_relaxed);
  }
}

static void run_share(void *context, int thread, int threads) {
  team_job *team = context;
  void *bytes;
  if (!get_scratch(team->work.scratch_bytes, &bytes)) {
    team->failed = true;
    return;
  }
  drain(team, thread, threads, 0, bytes);
  if (team->chunks == 1) return;
  /* Each look at a cursor is a cache miss, so a short launch on many cores looks only at its neighbours. */
  int victims = team->is_long ? threads : FEWEST_VICTIMS + team->chunks;
  for (int i = 1; i < threads && i <= victims; ++i) {
    int owner = (thread + i) % threads;
    atomic_int *taken = &team->cursors[owner].taken;
    if (1 + atomic_load_explicit(taken, memory_order_relaxed) < team->chunks)
      drain(team, owner, threads, 1 + atomic_fetch_add_explicit(taken, 1, memory_order_relaxed), bytes);
  }
}

/* A team takes milliseconds when its threads lack cores of their own, since each spins for another that waits
 * for the scheduler's tick. That is so while workers compile, and for a thread's first team, whose threads
 * may be born on their creator's core. So then the caller works alone until that has cost it as much: a short
 * program starts no team. The estimate may be far out, so the clock is read between pieces that double.
 * Leaves in `work` what remains. */
static okl_status run_before_team(job *work, double estimate) {
  static _Thread_local double spent;
  if (estimate >= SURELY_LONG) return OKL_OK;
  if (okl_running_tasks) spent = 0;
  int64_t start = okl_nanoseconds();
  double before = spent;
  for (job piece = *work; work->blocks && spent < WORTH_NEW_THREADS; piece.first = work->first) {
    piece.blocks = work->first < work->blocks ? work->first + 1 : work->blocks;
    okl_status status = run_alone(&piece);
    if (status != OKL_OK) return status;
    work->first += piece.blocks;
    work->blocks -= piece.blocks;
    spent = before + 1e3 * (double)(okl_nanoseconds() - start);
  }
  return OKL_OK;
}

static okl_status run_on_team(job *work, double picoseconds) {
  int threads = okl_team_limit();
  if (threads == 1) return run_alone(work);
  okl_status status = okl_is_team_ready() ? OKL_OK : run_before_team(work, picoseconds);
  if (status != OKL_OK || !work->blocks) return status;
  cursor cursors[threads];
  for (int i = 0; i < threads; ++i) atomic_init(&cursors[i].taken, 0);
  double chunks = picoseconds / threads / (work->liberties & OKL_MAY_DEFER ? WORTH_SETTLING : WORTH_A_CHUNK);
  bool is_long = chunks >= MOST_CHUNKS;

  int64_t share = (work->blocks + threads - 1) / threads;
  if (chunks > (double)share) chunks = (double)share;
  team_job team = {.work = *work,
                   .chunks = chunks < 1             ? 1
                             : chunks > MOST_CHUNKS ? MOST_CHUNKS
                                                    : (int)chunks,
                   .is_long = is_long,
                   .cursors = cursors};
  okl_team_run(run_share, &team);
  return team.failed ? fail_for_scratch(work) : OKL_OK;
}

/* 0 if threads would not pay. */
static inline double estimate(const okl_entry *entry, const job *work) {
  const int64_t *lanes = work->grid->lanes;
  double picoseconds =
      (double)work->blocks * (double)(lanes[0] * lanes[1] * lanes[2]) * (double)entry->lane_picoseconds;
  return work->blocks == 1 || picoseconds < WORTH_THREADS ? 0 : picoseconds;
}

int okl_openmp_launch(void *context, int entry, const okl_grid *grid, okl_value *arguments) {
  const okl_call *call = context;
  if (call->entries[entry].checks) return okl_serial_launch(context, entry, grid, arguments);
  job work = prepare(call, entry, grid, arguments, arguments);
  double picoseconds = estimate(&call->entries[entry], &work);
  return picoseconds > 0 ? run_on_team(&work, picoseconds) : run_alone(&work);
}

/* ---- The same in two halves ---- */

void okl_prepare_launch(const okl_call *call, int entry, const okl_grid *grid, const okl_value *planned,
                        okl_value *arguments, okl_cpu_launch *out) {
  out->job = prepare(call, entry, grid, planned, arguments);
  bool has_team = call->queue.device->mode->mode == OKL_MODE_OPENMP;
  out->team_picoseconds = has_team ? estimate(&call->entries[entry], &out->job) : 0;
}

okl_status okl_run_prepared(const okl_cpu_launch *launch) {
  const job *work = &launch->job;
  if (launch->team_picoseconds > 0) {
    job rest = *work;
    return run_on_team(&rest, launch->team_picoseconds);
  }
  void *bytes;
  if (!get_scratch(work->scratch_bytes, &bytes)) return fail_for_scratch(work);
  work->function(work->arguments, work->grid, 0, work->blocks, bytes, work->liberties);
  return OKL_OK;
}
