/* Launches an element-wise expression: chooses its loops, and prints their nest. */
#include "lib/array/evaluation.h"

#include <stdlib.h>

enum { HOST_LANES = 4096, DEVICE_LANES = 256, MOST_TILES = 4 };
enum { LINE_BYTES = 64, STREAMED_ROW_BYTES = 8 << 10, STREAMED_BYTES = 8 << 20 };
enum { CACHED_ELEMENTS = 8192 }; /* A CPU reads so few in any order. */

typedef enum variant {
  ROWS,  /* Blocks are runs of the first loop, from several rows where those are short. */
  LINES, /* The same, but a CPU takes each run from the start of a cache line, so that it can stream. */
  TILES /* Some operand runs along the second loop. Blocks have a fixed shape, and transpose it as they go. */
} variant;

typedef struct block_shape {
  int64_t lanes, rows;
} block_shape;

static block_shape tile_shape(const okl_fusion *fusion) {
  return fusion->is_on_host ? (block_shape){256, 32} : (block_shape){16, 16};
}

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

/* The size of a block along each loop. */
static const char *const block_sizes[] = {"lanes", "rows"};

/* The host finds all the counts, so that the launch plan has nothing to compute. */
static void open_blocks(FILE *source, const okl_fusion *fusion) {
  int tiled_loops = fusion->form.loops > 1 ? 2 : 1;
  unsigned slow = ((1u << fusion->form.loops) - 1) & ~3u;
  if (fusion->form.variant == TILES)
    fprintf(source, "enum { lanes = %d, rows = %d };\n", (int)tile_shape(fusion).lanes,
            (int)tile_shape(fusion).rows);
  if (slow) fputs("for (long slab = 0; slab < slabs; ++slab; @outer)\n", source);
  for (int k = tiled_loops; k-- > 0;)
    fprintf(source, "for (long b%d = 0; b%d < blocks%d; ++b%d; @outer)\n", k, k, k, k);
  fputs("{\n", source);
  okl_write_indices(source, slow, "slab");
  for (int k = 0; k < tiled_loops; ++k) {
    fprintf(source, "const long first%d = b%d * %s;\n", k, k, block_sizes[k]);
    fprintf(source, "const int count%d = min(n%d - first%d, (long)%s);\n", k, k, k, block_sizes[k]);
  }
}

/* Neighbouring lanes run along the loop `fastest`. */
static void open_lanes(FILE *source, const okl_fusion *fusion, int fastest) {
  bool has_rows = fusion->form.loops > 1;
  for (int level = has_rows; level >= 0; --level) {
    int k = level ^ fastest;
    fprintf(source, "for (int t%d = 0; t%d < %s; ++t%d; @inner)\n", k, k, block_sizes[k], k);
  }
  fputs(has_rows ? "if (t1 < count1 && t0 < count0) {\nconst long i1 = first1 + t1;\n"
                 : "if (t0 < count0) {\n",
        source);
  fputs("const long i0 = first0 + t0;\n", source);
}

/* Each row has two pieces: its head, up to the target's first whole line, and the rest. */
static void open_lines(FILE *source, const okl_fusion *fusion) {
  if (fusion->form.loops > 1) fputs("for (long i1 = first1; i1 < first1 + count1; ++i1)\n", source);
  fputs("for (int is_rest = 0; is_rest < 2; ++is_rest) {\nlong address;\n{\nconst long i0 = first0;\naddress "
        "= (long)&",
        source);
  okl_write_access(source, fusion, 0);
  fprintf(source,
          ";\n}\nconst int head = min((int)((-address & %d) / sizeof *p0), count0);\n"
          "const long first = first0 + (is_rest ? head : 0);\n"
          "const int count = is_rest ? count0 - head : head;\n"
          "for (int t0 = 0; t0 < lanes; ++t0; @inner)\nif (t0 < count) {\nconst long i0 = first + t0;\n",
          LINE_BYTES - 1);
}

/* Lanes read transposed operands along their own rows, into shared memory. A CPU too gains by that. */
static void write_shared_tiles(FILE *source, const okl_fusion *fusion, uint64_t tiled) {
  for (uint64_t left = tiled; left; left &= left - 1)
    fprintf(source, "@shared %s tile%d[rows][lanes + 1];\n",
            okl_dtype_name(fusion->accesses[__builtin_ctzll(left)].dtype), __builtin_ctzll(left));
  open_lanes(source, fusion, 1);
  for (uint64_t left = tiled; left; left &= left - 1) {
    fprintf(source, "tile%d[t1][t0] = ", __builtin_ctzll(left));
    okl_write_access(source, fusion, __builtin_ctzll(left));
    fputs(";\n", source);
  }
  fputs("}\n", source);
}

static const char *write_kernel(FILE *source, const void *context) {
  const okl_fusion *fusion = context;
  uint64_t tiled = fusion->form.variant == TILES ? choose_tiled(fusion) : 0;
  okl_write_helpers(source, fusion);
  okl_write_head(source, fusion);
  open_blocks(source, fusion);
  if (tiled) write_shared_tiles(source, fusion, tiled);
  bool has_lines = fusion->form.variant == LINES;
  if (has_lines) open_lines(source, fusion);
  else open_lanes(source, fusion, 0);
  okl_write_steps(source, fusion, tiled);
  okl_write_access(source, fusion, 0);
  fprintf(source, " = v%d;\n}\n}\n}\n%s", fusion->form.result, has_lines ? "}\n" : "");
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

static int64_t blocks_of(int64_t count, int64_t size) {
  return count <= size ? 1 : (count + size - 1) / size;
}

/* Some OpenCL drivers compile again for each shape of block, so a GPU gets few. */
static block_shape shape_of_rows(const okl_fusion *fusion) {
  const int64_t *sizes = fusion->sizes;
  bool has_rows = fusion->form.loops > 1;
  if (fusion->is_on_host) {
    int64_t lanes = sizes[0] < HOST_LANES ? sizes[0] : HOST_LANES;
    return (block_shape){lanes, !has_rows                        ? 1
                                : lanes * sizes[1] <= HOST_LANES ? sizes[1]
                                                                 : HOST_LANES / lanes};
  }
  block_shape block = {DEVICE_LANES, 1};
  while (has_rows && block.lanes / 2 >= sizes[0]) block = (block_shape){block.lanes / 2, block.rows * 2};
  return block;
}

static void add_grid(okl_fusion *fusion) {
  int loops = fusion->form.loops;
  bool is_given = fusion->form.variant != TILES;
  block_shape block = is_given ? shape_of_rows(fusion) : tile_shape(fusion);
  int64_t slabs = 1;
  for (int loop = 2; loop < loops; ++loop) slabs *= fusion->sizes[loop];
  if (is_given) okl_add_size(fusion, "const int lanes", block.lanes);
  if (is_given && loops > 1) okl_add_size(fusion, "const int rows", block.rows);
  okl_add_size(fusion, "const long blocks0", blocks_of(fusion->sizes[0], block.lanes));
  if (loops > 1) okl_add_size(fusion, "const long blocks1", blocks_of(fusion->sizes[1], block.rows));
  if (loops > 2) okl_add_size(fusion, "const long slabs", slabs);
}

/* Whether the target is too large to stay in a CPU's caches, and its rows have few lines that they share. */
static bool may_stream(const okl_fusion *fusion) {
  int64_t bytes = okl_element_bytes(fusion->form.dtype);
  return fusion->is_on_host && fusion->form.is_apart && fusion->accesses[0].step < 0 &&
         fusion->accesses[0].strides[0] == 1 && fusion->sizes[0] * bytes >= STREAMED_ROW_BYTES &&
         okl_shape_count(&fusion->shape) * bytes >= STREAMED_BYTES;
}

static okl_status launch(okl_evaluation *evaluation, okl_fusion *fusion, const okl_expr *target) {
  okl_arrange_loops(fusion, target->strides, 0);
  bool is_cached = fusion->is_on_host && okl_shape_count(&fusion->shape) <= CACHED_ELEMENTS;
  int transposed = is_cached ? 0 : find_transposed_loop(fusion);
  if (transposed) okl_move_loop(fusion, transposed, 1);
  memcpy(fusion->form.name, "fused", sizeof "fused");
  okl_lay_out_arguments(fusion);
  fusion->form.variant = transposed ? TILES : may_stream(fusion) ? LINES : ROWS;
  add_grid(fusion);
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
static okl_status run_pieces(const pass *work, okl_window *window) {
  okl_fusion *fusion = work->fusion;
  okl_status status;
  while ((status = okl_fuse(fusion, work->target, work->source, window)) == OKL_OK && fusion->cut_at) {
    int axis = fusion->cut_axis;
    okl_window first = *window;
    okl_narrow_window(&first, axis, 0, fusion->cut_at);
    okl_narrow_window(window, axis, fusion->cut_at, window->shape.size[axis] - fusion->cut_at);
    if ((status = run_pieces(work, &first)) != OKL_OK) break;
  }
  if (status != OKL_OK || (work->overlaps && (*work->overlaps |= okl_reads_from(fusion, work->target))))
    return status;
  return work->launches ? launch(work->evaluation, fusion, work->target) : OKL_OK;
}

okl_status okl_launch_elementwise(okl_evaluation *evaluation, const okl_expr *target, const okl_expr *source,
                                  bool *overlaps) {
  okl_fusion fusion;
  pass work = {evaluation, target, source, &fusion, overlaps, !(source->traits & OKL_HAS_JOIN)};
  okl_window window = okl_whole_window(&target->shape);
  okl_status status = run_pieces(&work, &window);
  if (status != OKL_OK || work.launches || *overlaps) return status;
  work.overlaps = NULL;
  work.launches = true;
  window = okl_whole_window(&target->shape);
  return run_pieces(&work, &window);
}
