/* Marks the accesses to global memory that a launch on large arrays makes differently. */
#include "okl/emit/vector/stages.h"

enum { LONGEST_PIECE = 256, FOLLOWED_STREAMS = 16, LARGEST_TABLE = 1 << 16, MOST_PREFETCHES = 32 };

enum { FEWEST_WIDE_TRIPS = 32, LONGEST_WIDE_BODY = 100, MOST_KEPT = 8 };
enum { ALONG_TILE = 256, PAST_BLOCK = 8192 };

/* The facts of the pointer from outside the loop through which `value` reaches global memory, or NULL. */
static okl_symbol_facts *global_array(okl_survey *survey, const ir_value *value) {
  if (!ir_is_access(value) || okl_ir_is_in_block(value->operands[0])) return NULL;
  const okl_symbol *pointer = okl_ir_root_symbol(value->operands[0]);
  return pointer ? okl_facts_of(survey, pointer) : NULL;
}

static int64_t row_bytes(const ir_region *region, const ir_value *access) {
  return ir_count(region->lane) * okl_scalar_bytes(access->type);
}

/* Rows of any other constant length seldom start on a line, and a few streamed lines among cached ones are
 * slow. */
static bool fills_lines(const ir_region *region, const ir_value *store) {
  int64_t bytes = row_bytes(region, store);
  return bytes >= IR_LINE_BYTES && (!region->constant_end || bytes % IR_LINE_BYTES == 0);
}

/* A store past the caches saves reading the line first, unless the kernel reads it anyway. */
void okl_ir_find_streams(ir_region *region, okl_survey *survey) {
  ir_each_within (value, &region->body) {
    okl_symbol_facts *array = global_array(survey, value);
    if (array) array->is_read |= value->kind == IR_LOAD;
  }
  ir_each_within (value, &region->body) {
    okl_symbol_facts *array = global_array(survey, value);
    value->streams = array && !array->is_read && !value->serial &&
                     okl_ir_access_kind(value) == IR_CONTIGUOUS && fills_lines(region, value);
    if (value->streams) array->is_streamed = true;
  }
}

static bool is_sequential(const ir_value *access) {
  return okl_ir_access_kind(access) == IR_CONTIGUOUS || ir_is_likely_contiguous(access);
}

/* Whether it touches one short piece in each of several rows of an array, as a tile does. */
static bool is_of_tile(const ir_region *region, const ir_value *access) {
  int64_t pitch = region->rows ? access->operands[0]->shape.stride[IR_ACROSS_ROWS] : IR_IRREGULAR;
  return is_sequential(access) && row_bytes(region, access) <= LONGEST_PIECE &&
         (pitch == IR_IRREGULAR || pitch > 2 * LONGEST_PIECE || pitch < -2 * LONGEST_PIECE);
}

static bool sweeps(const ir_value *access) {
  int64_t stride = ir_stride(access->operands[0]);
  return stride > 0 && stride <= 2 * IR_LINE_BYTES;
}

/* A processor follows only a few streams by itself, and a tile has one for each row; the next block most
 * likely goes on along those rows. It also fetches nothing while a block works in its own memory, so a block
 * of several loops asks for what the blocks after it will read, unless lookahead.c can tell better. */
static int prefetch_distance(const ir_region *region, const ir_value *access, ir_block_form block,
                             int64_t streams) {
  if (block.has_rows && is_of_tile(region, access)) return ALONG_TILE;
  if (!block.has_phases && streams > FOLLOWED_STREAMS && is_sequential(access)) return ALONG_TILE;
  return block.has_phases && sweeps(access) ? PAST_BLOCK : 0;
}

/* A small array that all blocks read alike stays in the cache. */
static bool is_table(const ir_value *access) {
  const ir_value *address = access->operands[0];
  if (address->kind != IR_OFFSET || address->operands[0]->kind != IR_INPUT) return false;
  const ir_shape *index = &address->operands[1]->shape;
  return index->low >= 0 && index->high < LARGEST_TABLE;
}

const okl_symbol_facts *okl_ir_swept_array(okl_survey *survey, const ir_value *value) {
  const okl_symbol_facts *array = global_array(survey, value);
  return array && !value->serial && sweeps(value) && !is_table(value) ? array : NULL;
}

static bool share_lines(const ir_value *a, const ir_value *b) {
  const ir_shape *first = &a->operands[0]->shape, *second = &b->operands[0]->shape;
  return first->fingerprint == second->fingerprint &&
         first->constant - second->constant + IR_LINE_BYTES < 2 * IR_LINE_BYTES;
}

void okl_ir_find_prefetches(ir_region *region, okl_survey *survey, ir_block_form block) {
  int64_t streams = 0;
  ir_each_within (value, &region->body)
    if (global_array(survey, value) && is_sequential(value) && !is_table(value))
      streams += okl_ir_frequency(value, 1);
  const ir_value *chosen[MOST_PREFETCHES];
  int count = 0;
  ir_each_within (value, &region->body) {
    if (count == MOST_PREFETCHES) return;
    if (!global_array(survey, value) || value->serial || is_table(value)) continue;
    int i = 0;
    while (i < count && !share_lines(chosen[i], value)) ++i;
    if (i == count && (value->prefetch = prefetch_distance(region, value, block, streams)))
      chosen[count++] = value;
  }
}

void okl_ir_leave_sweeps_to_processor(ir_region *region) {
  int streams = 0;
  ir_each_within (value, &region->body) {
    if (value->kind == IR_LOOP) return;
    streams += value->prefetch != 0;
  }
  ir_each_within (value, &region->body)
    if (value->prefetch == PAST_BLOCK && streams <= FOLLOWED_STREAMS / 2) value->prefetch = 0;
}

/* What goes before the loop is run again for each pass, so the loop must not change what that reads. */
static bool may_run_in_passes(const ir_region *region, const ir_value *loop) {
  bool reads_before = false;
  for (const ir_value *value = region->body.first; value != loop; value = value->next)
    reads_before |= value->kind == IR_LOAD;
  int size = 0;
  ir_each_within (value, &loop->construct->body)
    if (value->serial || value->kind == IR_REDUCE || (value->kind == IR_STORE && reads_before) ||
        ++size > LONGEST_WIDE_BODY)
      return false;
  return !region->objects.count && loop->construct->carried.count <= MOST_KEPT && okl_ir_opening_test(loop);
}

void okl_ir_find_wide_loop(ir_region *region, okl_survey *survey) {
  ir_value *loop = region->body.first;
  while (loop && (!ir_has_effect(loop) || ir_is_guard(loop))) loop = loop->next;
  if (!loop || loop->kind != IR_LOOP ||
      (loop->construct->trips && loop->construct->trips < FEWEST_WIDE_TRIPS) ||
      !may_run_in_passes(region, loop))
    return;
  ir_each_within (value, &loop->construct->body) {
    if (!global_array(survey, value) || okl_ir_access_kind(value) != IR_CONTIGUOUS ||
        row_bytes(region, value) <= LONGEST_PIECE)
      continue;
    region->wide_loop = loop;
    value->prefetch = 0; /* Its trips often lie a power of two apart, where they would evict each other. */
  }
}

int64_t okl_ir_marked_bytes(const ir_region *region) {
  int64_t bytes = 0;
  ir_each_within (value, &region->body)
    if (value->streams || value->prefetch ||
        (ir_is_access(value) && region->wide_loop && okl_ir_encloses(region->wide_loop, value)))
      bytes += okl_ir_frequency(value, IR_ASSUMED_TRIPS) * okl_scalar_bytes(value->type);
  return bytes;
}
