/* Turns records into a bundle's bytes, and back. */
#include "lib/bundle/format.h"

#include "lib/base/error.h"

#include <stdlib.h>

/* As in PNG, the first byte and the line endings show a transfer that took the file for text. */
static const unsigned char magic[8] = {0x89, 'O', 'K', 'L', '\r', '\n', 0x1a, '\n'};

enum { VERSION = 1 };
enum { WORD = 4, VERSION_AT = sizeof magic, LENGTH_AT = VERSION_AT + WORD, HEADER_BYTES = LENGTH_AT + WORD };
enum { CHECKSUM_BYTES = sizeof(XXH128_canonical_t), MOST_FIELDS = 256 };

static XXH128_canonical_t checksum(const unsigned char *bytes, size_t length) {
  XXH128_canonical_t sum;
  XXH128_canonicalFromHash(&sum, XXH3_128bits(bytes, length));
  return sum;
}

/* ---- Writing ---- */

static size_t measure(const okl_records *set) {
  size_t length = HEADER_BYTES + CHECKSUM_BYTES;
  okl_each (record, set) {
    length += WORD + WORD;
    for (uint32_t i = 0; i < (*record)->count; ++i) length += WORD + (*record)->fields[i].length;
  }
  return length;
}

static unsigned char *put_word(unsigned char *at, size_t number) {
  okl_put_u32(at, (uint32_t)number);
  return at + WORD;
}

static unsigned char *put_record(unsigned char *at, const okl_record *record) {
  at = put_word(put_word(at, record->kind), record->count);
  for (const okl_field *field = record->fields; field < record->fields + record->count; ++field)
    at = mempcpy(put_word(at, field->length), field->bytes, field->length);
  return at;
}

okl_status okl_encode_records(const okl_records *set, okl_bytes *out) {
  *out = (okl_bytes){0};
  size_t length = measure(set);
  if (length > OKL_BUNDLE_LIMIT)
    return okl_fail(OKL_ERROR_UNSUPPORTED, "a bundle must be under 2 GiB, and this one has %zu bytes",
                    length);
  unsigned char *bytes = calloc(length + 1, 1);
  if (!bytes) return okl_fail_no_memory();
  unsigned char *at = put_word(put_word(mempcpy(bytes, magic, sizeof magic), VERSION), length);
  okl_each (record, set) at = put_record(at, *record);
  memcpy(at, checksum(bytes, length - CHECKSUM_BYTES).digest, CHECKSUM_BYTES);
  *out = (okl_bytes){(char *)bytes, length};
  return OKL_OK;
}

/* ---- Reading. A checksum shows accidents only, so every length is checked as well. ---- */

typedef struct reader {
  const unsigned char *at, *end;
} reader;

static bool take_word(reader *in, uint32_t *out) {
  if (in->end - in->at < WORD) return false;
  *out = okl_get_u32(in->at);
  in->at += WORD;
  return true;
}

static bool take_field(reader *in, okl_field *out) {
  uint32_t length;
  if (!take_word(in, &length) || length > (size_t)(in->end - in->at)) return false;
  *out = (okl_field){(const char *)in->at, length};
  in->at += length;
  return true;
}

static uint32_t fewest_fields(uint32_t kind) {
  switch (kind) {
  case OKL_SOURCE_RECORD: return OKL_SOURCE_FIELDS;
  case OKL_KERNEL_RECORD: return OKL_KERNEL_FIELDS;
  case OKL_BINARY_RECORD: return OKL_BINARY_FIELDS;
  default: return 0;
  }
}

static okl_status refuse(const char *origin, const char *fault) {
  return okl_fail(OKL_ERROR_FILE, "%s is damaged: %s", origin, fault);
}

static okl_status take_record(reader *in, const char *origin, okl_records *set) {
  okl_field fields[MOST_FIELDS];
  uint32_t kind, count;
  bool is_whole = take_word(in, &kind) && take_word(in, &count) && count <= MOST_FIELDS;
  for (uint32_t i = 0; is_whole && i < count; ++i) is_whole = take_field(in, &fields[i]);
  if (!is_whole || count < fewest_fields(kind)) return refuse(origin, "a record is incomplete");

  size_t place = set->count;
  okl_record *record;
  okl_status status = okl_add_record(set, kind, count, fields, &record);
  if (status != OKL_OK) return status;
  if (place == set->count || set->items[place] != record)
    return refuse(origin, "its records are out of order");
  if (kind == OKL_KERNEL_RECORD &&
      !okl_find_record(set, OKL_SOURCE_RECORD, okl_get(record, OKL_KERNEL_SOURCE)))
    return refuse(origin, "a kernel lacks its source");
  return OKL_OK;
}

static okl_status check_frame(const unsigned char *bytes, size_t length, const char *origin) {
  if (length < sizeof magic || memcmp(bytes, magic, sizeof magic) != 0)
    return okl_fail(OKL_ERROR_FILE, "%s is %s", origin, length ? "not a bundle of libokl's" : "empty");
  if (length < HEADER_BYTES + CHECKSUM_BYTES) return refuse(origin, "it is cut short");
  uint32_t version = okl_get_u32(bytes + VERSION_AT), stated = okl_get_u32(bytes + LENGTH_AT);
  if (version != VERSION)
    return okl_fail(OKL_ERROR_FILE, "%s has format version %u, and libokl %s reads version %d", origin,
                    version, okl_version(), VERSION);
  if (stated != length)
    return okl_fail(OKL_ERROR_FILE, "%s is damaged: it has %zu bytes, and should have %u", origin, length,
                    stated);
  size_t summed = length - CHECKSUM_BYTES;
  bool is_intact = memcmp(checksum(bytes, summed).digest, bytes + summed, CHECKSUM_BYTES) == 0;
  return is_intact ? OKL_OK : refuse(origin, "its checksum is wrong");
}

okl_status okl_decode_records(const void *bytes, size_t length, const char *origin, okl_records *out) {
  const unsigned char *start = bytes;
  okl_status status = check_frame(start, length, origin);
  if (status != OKL_OK) return status;
  reader in = {start + HEADER_BYTES, start + length - CHECKSUM_BYTES};
  while (status == OKL_OK && in.at < in.end) status = take_record(&in, origin, out);
  if (status != OKL_OK) okl_clear_records(out);
  return status;
}
