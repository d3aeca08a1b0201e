/* Launches an element-wise expression: chooses its loops, and prints their nest. */
#include "lib/array/evaluation.h"

#include <stdlib.h>

enum { HOST_LANES = 4096, DEVICE_LANES = 256, HOST_TILE = 32, DEVICE_TILE = 16, MOST_TILES = 4 };

typedef enum variant {
  ROWS,   /* Blocks are runs of the first loop, from several rows where those are short. */
  SQUARES /* Some operand runs along the second loop, so blocks are square tiles. */
} variant;

/* ---- The kernel ---- */

/* Whether an access runs along the second loop, but not the first. */
static bool is_transposed(const okl_fusion *fusion, int access) {
  const uint8_t *strides = fusion->patterns[access].strides;
  return strides[0] >= OKL_STRIDE_OF && strides[1] == 1 + 1 && fusion->accesses[access].step >= 0 &&
         fusion->accesses[access].store;
}

static uint64_t choose_tiled(const okl_fusion *fusion) {
  uint64_t tiled = 0;
  for (int i = 1; i < fusion->form.accesses && i < 64 && __builtin_popcountll(tiled) < MOST_TILES; ++i)
    tiled |= (uint64_t)is_transposed(fusion, i) << i;
  return tiled;
}

static void write_body(FILE *source, const okl_fusion *fusion, uint64_t tiled) {
  okl_write_steps(source, fusion, tiled);
  okl_write_access(source, fusion, 0);
  fprintf(source, " = v%d;\n", fusion->form.result);
}

/* Neighbouring lanes read a transposed operand along its own rows, into shared memory. */
static void write_shared_tiles(FILE *source, const okl_fusion *fusion) {
  int side = DEVICE_TILE;
  uint64_t tiled = choose_tiled(fusion);
  fprintf(source, "for (long b1 = 0; b1 < n1; b1 += %d; @outer)\n", side);
  fprintf(source, "for (long b0 = 0; b0 < n0; b0 += %d; @outer) {\n", side);
  for (uint64_t left = tiled; left; left &= left - 1)
    fprintf(source, "@shared %s tile%d[%d][%d];\n",
            okl_dtype_name(fusion->accesses[__builtin_ctzll(left)].dtype), __builtin_ctzll(left), side,
            side + 1);
  for (int across = 0; across < 2; ++across) {
    for (int loop = across, level = 0; level < 2; ++level, loop = !loop)
      fprintf(source, "for (int t%d = 0; t%d < %d; ++t%d; @inner)\n", loop, loop, side, loop);
    fputs("if (b0 + t0 < n0 && b1 + t1 < n1) {\nconst long i0 = b0 + t0, i1 = b1 + t1;\n", source);
    for (uint64_t left = across ? 0 : tiled; left; left &= left - 1) {
      fprintf(source, "tile%d[t0][t1] = ", __builtin_ctzll(left));
      okl_write_access(source, fusion, __builtin_ctzll(left));
      fputs(";\n", source);
    }
    if (across) write_body(source, fusion, tiled);
    fputs("}\n", source);
  }
  fputs("}\n", source);
}

static void write_tiles(FILE *source, const okl_fusion *fusion) {
  for (int loop = fusion->form.loops > 1; loop >= 0; --loop) {
    fprintf(source, "for (long i%d = 0; i%d < n%d; ++i%d; @tile(", loop, loop, loop, loop);
    if (fusion->form.variant == SQUARES) fprintf(source, "%d", HOST_TILE);
    else fputs(loop ? "rows" : "lanes", source);
    fputs(", @outer, @inner))\n", source);
  }
  fputs("{\n", source);
  write_body(source, fusion, 0);
  fputs("}\n", source);
}

static const char *write_kernel(FILE *source, const void *context) {
  const okl_fusion *fusion = context;
  unsigned slow = ((1u << fusion->form.loops) - 1) & ~3u;
  okl_write_helpers(source, fusion);
  okl_write_head(source, fusion);
  if (slow) {
    fputs("for (long slab = 0; slab < ", source);
    okl_write_count(source, slow);
    fputs("; ++slab; @outer) {\n", source);
    okl_write_indices(source, slow, "slab");
  }
  if (fusion->form.variant == SQUARES && !fusion->is_on_host) write_shared_tiles(source, fusion);
  else write_tiles(source, fusion);
  fputs(slow ? "}\n}\n" : "}\n", source);
  return fusion->form.name;
}

/* ---- Its launch ---- */

/* The loop along which some operand runs that would leap along the first; or 0. */
static int find_transposed_loop(const okl_fusion *fusion) {
  for (const okl_access *at = fusion->accesses + 1; at < fusion->accesses + fusion->form.accesses; ++at) {
    if (!at->store || at->is_lookup || llabs(at->strides[0]) <= OKL_MOST_CONSTANT_STRIDE) continue;
    for (int loop = 1; loop < fusion->form.loops; ++loop)
      if (at->strides[loop] == 1) return loop;
  }
  return 0;
}

static void add_block_shape(okl_fusion *fusion) {
  int64_t most = fusion->is_on_host ? HOST_LANES : DEVICE_LANES, lanes = fusion->sizes[0];
  if (lanes > most) lanes = most;
  okl_add_size(fusion, "const long lanes", lanes);
  if (fusion->form.loops == 1) return;
  int64_t rows = most / lanes;
  okl_add_size(fusion, "const long rows", rows < fusion->sizes[1] ? rows : fusion->sizes[1]);
}

static okl_status launch(okl_evaluation *evaluation, okl_fusion *fusion, const okl_expr *target) {
  okl_arrange_loops(fusion, target->strides, 0);
  int transposed = find_transposed_loop(fusion);
  if (transposed) okl_move_loop(fusion, transposed, 1);
  memcpy(fusion->form.name, "fused", sizeof "fused");
  fusion->form.variant = transposed ? SQUARES : ROWS;
  okl_lay_out_arguments(fusion);
  if (!transposed) add_block_shape(fusion);
  return okl_launch_fusion(evaluation, fusion, write_kernel);
}

typedef struct pass {
  okl_evaluation *evaluation;
  const okl_expr *target, *source;
  okl_fusion *fusion;
  bool *overlaps; /* NULL if that has been ruled out. */
  bool launches;
} pass;

/* Cuts the window at joins until each piece has one expression. So a periodic stencil needs no temporary and
 * no branch, only some small launches for its edges. */
static okl_status run_pieces(const pass *work, okl_window window) {
  okl_fusion *fusion = work->fusion;
  okl_status status;
  while ((status = okl_fuse(fusion, work->target, work->source, &window)) == OKL_OK && fusion->cut_at) {
    okl_window first = window;
    okl_narrow_window(&first, fusion->cut_axis, 0, fusion->cut_at);
    okl_narrow_window(&window, fusion->cut_axis, fusion->cut_at,
                      window.shape.size[fusion->cut_axis] - fusion->cut_at);
    if ((status = run_pieces(work, first)) != OKL_OK) break;
  }
  if (status != OKL_OK || (work->overlaps && (*work->overlaps |= okl_reads_from(fusion, work->target))))
    return status;
  return work->launches ? launch(work->evaluation, fusion, work->target) : OKL_OK;
}

okl_status okl_launch_elementwise(okl_evaluation *evaluation, const okl_expr *target, const okl_expr *source,
                                  bool *overlaps) {
  okl_fusion fusion;
  pass work = {evaluation, target, source, &fusion, overlaps, !(source->traits & OKL_HAS_JOIN)};
  okl_status status = run_pieces(&work, okl_whole_window(&target->shape));
  if (status != OKL_OK || work.launches || *overlaps) return status;
  work.overlaps = NULL;
  work.launches = true;
  return run_pieces(&work, okl_whole_window(&target->shape));
}
