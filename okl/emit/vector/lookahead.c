/* Finds the windows of global memory that a block fills, and the loops that should fetch the next block's. */
#include "okl/emit/vector/lookahead.h"

enum {
  MOST_TERMS = 64, /* In one address. */
  MOST_WINDOWS = 24,
  WIDEST_GAP = 2 * IR_LINE_BYTES,
  SMALLEST_WINDOW = 2 * IR_LINE_BYTES,
  MOST_BYTES = 160 << 10, /* The data of two blocks must fit a core's own cache. */
  GANG_COST_PER_WINDOW = 6,
  LONGEST_BURST = 24 * IR_LINE_BYTES /* About as many misses as a core keeps in flight. */
};

/* ---- Where an access lies ---- */

/* A value as a part that is taken to be the same all through the block, known only by a hash that is linear
 * in its terms, plus a number between two bounds. */
typedef struct spread {
  uint64_t base;
  double low, high;
} spread;

typedef struct spreading {
  const ir_region *region;
  int budget;
  bool failed;
} spreading;

static spread add_multiple(spread sum, spread term, int64_t factor) {
  double low = term.low * (double)factor, high = term.high * (double)factor;
  return (spread){sum.base + term.base * (uint64_t)factor, sum.low + (factor < 0 ? high : low),
                  sum.high + (factor < 0 ? low : high)};
}

static spread range_of(const ir_value *value) {
  return (spread){0, (double)value->shape.low, (double)value->shape.high};
}

/* Fingerprints differ from loop to loop, and variables do not. Loads from one array count as alike. */
static spread opaque_spread(spreading *at, const ir_value *value) {
  const void *variable = value->kind == IR_LOAD ? okl_ir_root_symbol(value->operands[0])
                         : value->kind == IR_INPUT && value->node->kind == OKL_NODE_VARIABLE
                             ? value->node->symbol
                             : NULL;
  spread found = {variable ? okl_ir_mix(0, (uintptr_t)variable) : value->shape.fingerprint, 0, 0};
  at->failed |= ir_is_varying(value);
  return at->failed ? found : add_multiple(found, range_of(at->region->lane), ir_stride(value));
}

static spread spread_of(spreading *at, const ir_value *value) {
  spread none = {0};
  at->failed |= --at->budget < 0;
  if (at->failed || (value->kind == IR_ROW && at->region->is_flat)) return none;
  if (value->bounded || value->kind == IR_CONSTANT) return range_of(value);
  if (value->kind == IR_CONVERT) return spread_of(at, value->operands[0]);
  if (value->kind != IR_OFFSET && value->kind != IR_BINARY) return opaque_spread(at, value);

  spread left = spread_of(at, value->operands[0]), right = spread_of(at, value->operands[1]);
  int64_t factor;
  if (value->kind == IR_OFFSET) return add_multiple(left, right, value->scale);
  if (value->op <= OKL_SUBTRACT) return add_multiple(left, right, value->op == OKL_ADD ? 1 : -1);
  if (okl_ir_multiplier(value, 1, &factor)) return add_multiple(none, left, factor);
  if (okl_ir_multiplier(value, 0, &factor)) return add_multiple(none, right, factor);
  if (!left.base && !right.base) return range_of(value);
  at->failed |= left.low != left.high || right.low != right.high;
  uint64_t hash = okl_ir_mix(value->op, left.base + value->operands[0]->shape.constant);
  return (spread){okl_ir_mix(hash, right.base + value->operands[1]->shape.constant), 0, 0};
}

typedef struct site {
  ir_value *access;
  spread bytes;   /* From the first that it touches to just past the last. */
  double touched; /* By one block, with repeats. */
  bool streams;
} site;

/* An access that runs far more often than its bytes allow moves in some way that we have not seen. */
static bool find_site(okl_survey *survey, const ir_phase *phase, ir_value *access, site *out) {
  const okl_symbol_facts *array = okl_ir_swept_array(survey, access);
  int64_t frequency = okl_ir_frequency(access, 0);
  if (!array || !frequency) return false;
  spreading at = {phase->region, MOST_TERMS, false};
  *out = (site){access, spread_of(&at, access->operands[0]), .streams = access->streams && !array->is_read};
  out->bytes.high += okl_scalar_bytes(access->type);
  out->touched = phase->lanes * (double)frequency * (double)ir_stride(access->operands[0]);
  double span = out->bytes.high - out->bytes.low;
  return !at.failed && span <= MOST_BYTES && out->touched <= 1.5 * span &&
         __builtin_fabs(out->bytes.low) < INT32_MAX;
}

/* ---- Windows ---- */

typedef OKL_LIST(site) sites;

/* Sites of one base stay together, in an order that no address of ours decides. */
static void sort_sites(okl_arena *arena, sites *all) {
  sites sorted = {0};
  for (site *first = all->items; first < all->items + all->count; ++first) {
    int start = sorted.count;
    uint64_t base = first->bytes.base;
    for (site *next = first; next < all->items + all->count && (first->access || sorted.count > start);
         ++next) {
      if (!next->access || next->bytes.base != base) continue;
      okl_push(arena, &sorted, *next);
      int place = sorted.count - 1;
      for (; place > start && sorted.items[place - 1].bytes.low > next->bytes.low; --place)
        sorted.items[place] = sorted.items[place - 1];
      sorted.items[place] = *next;
      next->access = NULL;
    }
  }
  *all = sorted;
}

/* The sites from `first` on whose bytes lie together. Returns the one after them. */
static const site *join_sites(const site *first, const site *end, site *joined) {
  *joined = *first;
  const site *next = first + 1;
  for (; next < end && next->bytes.base == first->bytes.base &&
         next->bytes.low <= joined->bytes.high + WIDEST_GAP;
       ++next) {
    if (next->bytes.high > joined->bytes.high) joined->bytes.high = next->bytes.high;
    joined->touched += next->touched;
    joined->streams &= next->streams;
  }
  return next;
}

/* Returns the windows' bytes. With `marks`, their accesses give the tracks, and fetch nothing themselves. */
static int64_t find_windows(okl_arena *arena, const sites *all, bool marks, ir_lookahead *out) {
  *out = (ir_lookahead){0};
  const site *end = all->items + all->count, *tracked = NULL, *next;
  int64_t total = 0;
  for (const site *first = all->items; first < end && out->windows.count < MOST_WINDOWS; first = next) {
    site joined;
    next = join_sites(first, end, &joined);
    int64_t bytes = (int64_t)(joined.bytes.high - joined.bytes.low);
    if (bytes < SMALLEST_WINDOW || total + bytes > MOST_BYTES || 2 * joined.touched < (double)bytes) continue;
    if (!tracked || tracked->bytes.base != first->bytes.base) tracked = first, ++out->track_count;
    int64_t offset = (int64_t)(joined.bytes.low - tracked->bytes.high);
    okl_push(arena, &out->windows, ((ir_window){out->track_count - 1, offset, bytes, joined.streams}));
    total += bytes;
    if (marks) tracked->access->track = out->track_count;
    for (const site *member = first; marks && member < next; ++member) member->access->prefetch = 0;
  }
  return total;
}

/* ---- Who fetches ---- */

static int64_t gang_lanes(const ir_phase *phase) {
  int64_t lanes = (int64_t)phase->strategy.columns * phase->strategy.width,
          row = ir_count(phase->region->lane);
  return lanes < row ? lanes : row;
}

/* How many rows of whole gangs one block runs. What is left of a row fetches nothing. */
static double gang_rows(const ir_phase *phase) {
  int64_t row = ir_count(phase->region->lane), gangs = row / gang_lanes(phase);
  return phase->lanes / (double)row * (double)gangs;
}

/* The instructions of the loop, if its gangs are long enough to carry the fetches. */
static double fetching_work(const ir_phase *phase, int windows) {
  double lane_cost = (double)phase->strategy.lane_cost / IR_COST_SCALE;
  return (double)(gang_lanes(phase) * phase->strategy.rows) * lane_cost >= GANG_COST_PER_WINDOW * windows
             ? phase->lanes * lane_cost
             : 0;
}

/* The counted loop in which a gang spends most of its time, or NULL. */
static const ir_value *main_loop(const ir_region *region) {
  int64_t total = 0;
  ir_each_within (value, &region->body) total += okl_ir_frequency(value, 1);
  ir_each (loop, &region->body) {
    if (loop->kind != IR_LOOP || loop->divergent || !loop->construct->trips) continue;
    int64_t own = 0;
    ir_each_within (value, &loop->construct->body) own += okl_ir_frequency(value, 1);
    if (2 * own > total) return loop;
  }
  return NULL;
}

void okl_ir_plan_lookahead(okl_survey *survey, const ir_phase *phases, int count, double instructions,
                           ir_lookahead *out) {
  enum { MOST_SITES = 256 };
  okl_arena *arena = &survey->unit->arena;
  const ir_phase *end = phases + count;
  sites all = {0};
  site found;
  for (const ir_phase *phase = phases; phase < end; ++phase)
    ir_each_within (value, &phase->region->body)
      if (all.count < MOST_SITES && find_site(survey, phase, value, &found)) okl_push(arena, &all, found);
  if (!all.count) return;
  sort_sites(arena, &all);
  ir_lookahead trial;
  find_windows(arena, &all, false, &trial);
  double work = 0;
  for (const ir_phase *phase = phases; phase < end; ++phase)
    work += fetching_work(phase, trial.windows.count);
  if (!trial.windows.count || 2 * work < instructions) return;

  int64_t bytes = find_windows(arena, &all, true, out);
  for (const ir_phase *phase = phases; phase < end; ++phase) {
    ir_region *region = phase->region;
    region->fetched_share = fetching_work(phase, out->windows.count) / work / gang_rows(phase);
    region->fetching_lanes = gang_lanes(phase);
    if (region->fetched_share > 0) region->lookahead = out;
    if (region->fetched_share * phase->strategy.rows * (double)bytes > LONGEST_BURST)
      region->fetching_loop = main_loop(region);
  }
}
