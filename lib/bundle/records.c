/* Sorted sets of records. */
#include "lib/bundle/records.h"

#include "lib/base/error.h"

#include <stdlib.h>

static int compare_numbers(size_t a, size_t b) { return (a > b) - (a < b); }

static int compare_fields(const okl_field *a, const okl_field *b, uint32_t count) {
  int order = 0;
  for (; !order && count; --count, ++a, ++b) {
    order = memcmp(a->bytes, b->bytes, a->length < b->length ? a->length : b->length);
    if (!order) order = compare_numbers(a->length, b->length);
  }
  return order;
}

/* The start of a record, or with `is_whole` all of one. */
typedef struct probe {
  uint32_t kind, count;
  const okl_field *fields;
  bool is_whole;
} probe;

static probe probe_for(const okl_record *record) {
  return (probe){record->kind, record->count, record->fields, true};
}

static int compare(const okl_record *record, probe sought) {
  if (record->kind != sought.kind) return compare_numbers(record->kind, sought.kind);
  bool is_shorter = record->count < sought.count;
  int order = compare_fields(record->fields, sought.fields, is_shorter ? record->count : sought.count);
  return order || !(is_shorter || sought.is_whole) ? order : compare_numbers(record->count, sought.count);
}

static int compare_records(const okl_record *a, const okl_record *b) {
  return a == b ? 0 : compare(a, probe_for(b));
}

/* How many records come before `sought`; with `and_equal`, or match it. */
static size_t count_before(const okl_records *set, probe sought, bool and_equal) {
  size_t low = 0;
  for (size_t high = set->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (compare(set->items[middle], sought) < and_equal) low = middle + 1;
    else high = middle;
  }
  return low;
}

okl_run okl_find_records(const okl_records *set, uint32_t kind, const char *first, const char *second) {
  okl_field fields[] = {okl_field_of(first ? first : ""), okl_field_of(second ? second : "")};
  probe sought = {kind, !first ? 0 : !second ? 1 : 2, fields, false};
  size_t start = count_before(set, sought, false), end = count_before(set, sought, true);
  return (okl_run){start < end ? set->items + start : NULL, end - start};
}

okl_record *okl_find_record(const okl_records *set, uint32_t kind, const char *first) {
  okl_run run = okl_find_records(set, kind, first, NULL);
  return run.items ? *run.items : NULL;
}

static okl_record *retain(okl_record *record) {
  ++record->references;
  return record;
}

static void release(okl_record *record) {
  if (--record->references == 0) free(record);
}

static okl_record *new_record(probe contents) {
  size_t bytes = sizeof(okl_record) + contents.count * sizeof(okl_field);
  for (uint32_t i = 0; i < contents.count; ++i) bytes += contents.fields[i].length + 1;
  okl_record *record = malloc(bytes);
  if (!record) return NULL;
  *record = (okl_record){.references = 1, .kind = contents.kind, .count = contents.count};
  char *room = (char *)(record->fields + contents.count);
  for (uint32_t i = 0; i < contents.count; ++i) {
    record->fields[i] = (okl_field){room, contents.fields[i].length};
    room = mempcpy(room, contents.fields[i].bytes, contents.fields[i].length);
    *room++ = '\0';
  }
  return record;
}

static bool make_room(okl_records *set) {
  if (set->count < set->capacity) return true;
  size_t capacity = 2 * set->capacity + 8;
  okl_record **items = reallocarray(set->items, capacity, sizeof(okl_record *));
  if (items) *set = (okl_records){items, set->count, capacity};
  return items != NULL;
}

/* Returns the set's record with these contents: the one that it had, `made` unless that is NULL, or a new
 * one. */
static okl_record *insert(okl_records *set, probe contents, okl_record *made) {
  size_t at = count_before(set, contents, false);
  if (at < set->count && compare(set->items[at], contents) == 0) return set->items[at];
  okl_record *record = !make_room(set) ? NULL : made ? retain(made) : new_record(contents);
  if (!record) return NULL;
  memmove(set->items + at + 1, set->items + at, (set->count++ - at) * sizeof(okl_record *));
  return set->items[at] = record;
}

okl_status okl_add_record(okl_records *set, uint32_t kind, uint32_t count, const okl_field *fields,
                          okl_record **out) {
  okl_record *record = insert(set, (probe){kind, count, fields, true}, NULL);
  if (out) *out = record;
  return record ? OKL_OK : okl_fail_no_memory();
}

okl_status okl_share_record(okl_records *set, okl_record *record) {
  return insert(set, probe_for(record), record) ? OKL_OK : okl_fail_no_memory();
}

okl_status okl_share_run(okl_records *set, okl_run run) {
  okl_status status = OKL_OK;
  for (size_t i = 0; i < run.count && status == OKL_OK; ++i) status = okl_share_record(set, run.items[i]);
  return status;
}

okl_status okl_merge_records(okl_records *set, const okl_records *other) {
  if (!other->count) return OKL_OK;
  okl_records both = {.capacity = set->count + other->count};
  if (!(both.items = calloc(both.capacity, sizeof(okl_record *)))) return okl_fail_no_memory();
  for (size_t ours = 0, theirs = 0; ours < set->count || theirs < other->count;) {
    int order = ours == set->count       ? 1
                : theirs == other->count ? -1
                                         : compare_records(set->items[ours], other->items[theirs]);
    both.items[both.count++] = order <= 0 ? set->items[ours++] : retain(other->items[theirs]);
    theirs += order >= 0;
  }
  free(set->items);
  *set = both;
  return OKL_OK;
}

void okl_clear_records(okl_records *set) {
  for (size_t i = 0; i < set->count; ++i) release(set->items[i]);
  free(set->items);
  *set = (okl_records){0};
}
