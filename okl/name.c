/* The table of interned spellings. */
#include "okl/unit.h"

#include <string.h>

typedef struct entry {
  okl_name name;
  struct entry *next;
  uint32_t hash;
  char text[];
} entry;

struct okl_names {
  entry **buckets;
  uint32_t count, bucket_count; /* A power of two. */
};

enum { FIRST_BUCKET_COUNT = 512 };

/* FNV-1a, with the high bits folded in: most spellings are too short for anything wider to pay. */
static uint32_t hash_of(const char *text, size_t length) {
  uint32_t hash = 2166136261u;
  for (size_t i = 0; i < length; ++i) hash = (hash ^ (unsigned char)text[i]) * 16777619u;
  return hash ^ hash >> 16;
}

static void link_entry(struct okl_names *names, entry *item) {
  entry **bucket = &names->buckets[item->hash & (names->bucket_count - 1)];
  item->next = *bucket;
  *bucket = item;
}

static void resize(okl_unit *unit, uint32_t bucket_count) {
  struct okl_names old = *unit->names;
  unit->names->buckets = okl_arena_array(&unit->arena, entry *, bucket_count);
  unit->names->bucket_count = bucket_count;
  for (uint32_t i = 0; i < old.bucket_count; ++i)
    for (entry *item = old.buckets[i], *next; item; item = next) {
      next = item->next;
      link_entry(unit->names, item);
    }
}

okl_name *okl_intern(okl_unit *unit, const char *text, size_t length) {
  if (!unit->names) {
    unit->names = okl_arena_new(&unit->arena, struct okl_names);
    resize(unit, FIRST_BUCKET_COUNT);
  }
  struct okl_names *names = unit->names;
  uint32_t hash = hash_of(text, length);
  for (entry *item = names->buckets[hash & (names->bucket_count - 1)]; item; item = item->next)
    if (item->hash == hash && (size_t)item->name.length == length && !memcmp(item->text, text, length))
      return &item->name;

  entry *item = okl_arena_alloc(&unit->arena, offsetof(entry, text) + length + 1);
  item->name = (okl_name){.text = memcpy(item->text, text, length), .length = (int)length};
  item->hash = hash;
  link_entry(names, item);
  if (++names->count > names->bucket_count) resize(unit, 4 * names->bucket_count);
  return &item->name;
}

okl_name *okl_intern_string(okl_unit *unit, const char *text) { return okl_intern(unit, text, strlen(text)); }
