/* The messages of a team. A transfer is a header, with a status and a length; and then either an error's
 * text, or the receiver's word that it has room and the records. */
#include "lib/bundle/exchange.h"

#include "lib/base/error.h"
#include "lib/bundle/format.h"

#include <stdio.h>
#include <stdlib.h>

enum { STATUS_AT = 0, LENGTH_AT = 4, HEADER_BYTES = 8 };

/* A rank's children differ from it in one bit below its lowest, so each subtree is a run of neighbours. */
void okl_start_exchange(const okl_team *team, okl_exchange *out) {
  int rank = team->rank;
  *out = (okl_exchange){.team = team, .parent = rank ? rank & (rank - 1) : -1};
  for (int64_t bit = 1; !(rank & bit) && rank + bit < team->size; bit *= 2)
    out->children[out->child_count++] = (int)(rank + bit);
}

void okl_note_outcome(okl_exchange *exchange, okl_status status) {
  if (status == OKL_OK || exchange->status != OKL_OK) return;
  exchange->status = status;
  snprintf(exchange->message, sizeof exchange->message, "rank %d: %s", exchange->team->rank,
           okl_error_message());
}

static bool check_transport(okl_exchange *exchange, int other, bool succeeded) {
  if (!succeeded)
    okl_note_outcome(exchange, okl_fail(OKL_ERROR_DEVICE, "cannot exchange bytes with rank %d", other));
  return succeeded;
}

static bool put(okl_exchange *exchange, int to, const void *bytes, size_t length) {
  return check_transport(exchange, to, exchange->team->send(exchange->team->context, to, bytes, (int)length));
}

static bool get(okl_exchange *exchange, int from, void *bytes, size_t length) {
  return check_transport(exchange, from,
                         exchange->team->receive(exchange->team->context, from, bytes, (int)length));
}

void okl_send_records(okl_exchange *exchange, int to, const okl_records *set) {
  okl_bytes encoded = {0};
  if (exchange->status == OKL_OK && set->count) okl_note_outcome(exchange, okl_encode_records(set, &encoded));
  bool has_failed = exchange->status != OKL_OK;
  okl_field body = has_failed ? okl_field_of(exchange->message) : (okl_field){encoded.bytes, encoded.length};
  unsigned char header[HEADER_BYTES], has_room = has_failed;
  okl_put_u32(header + STATUS_AT, exchange->status);
  okl_put_u32(header + LENGTH_AT, (uint32_t)body.length);
  if (put(exchange, to, header, sizeof header) && body.length &&
      (has_room || get(exchange, to, &has_room, 1)) && has_room)
    put(exchange, to, body.bytes, body.length);
  free(encoded.bytes);
}

static void receive_failure(okl_exchange *exchange, int from, okl_status status, size_t length) {
  char message[OKL_TEAM_MESSAGE_BYTES] = "";
  if (!check_transport(exchange, from, length < sizeof message) || !get(exchange, from, message, length))
    return;
  if (exchange->status != OKL_OK && from != exchange->parent) return;
  exchange->status = status;
  memcpy(exchange->message, message, sizeof message);
}

static void receive_body(okl_exchange *exchange, int from, size_t length, okl_records *set) {
  void *bytes = exchange->status == OKL_OK ? malloc(length) : NULL;
  if (!bytes && exchange->status == OKL_OK) okl_note_outcome(exchange, okl_fail_no_memory());
  okl_records received = {0};
  if (put(exchange, from, &(unsigned char){bytes != NULL}, 1) && bytes && get(exchange, from, bytes, length))
    okl_note_outcome(exchange, okl_decode_records(bytes, length, "a message from another rank", &received));
  free(bytes);
  okl_note_outcome(exchange, okl_merge_records(set, &received));
  okl_clear_records(&received);
}

void okl_receive_records(okl_exchange *exchange, int from, okl_records *set) {
  unsigned char header[HEADER_BYTES];
  if (!get(exchange, from, header, sizeof header)) return;
  okl_status status = okl_get_u32(header + STATUS_AT);
  size_t length = okl_get_u32(header + LENGTH_AT);
  if (status != OKL_OK) receive_failure(exchange, from, status, length);
  else if (length) receive_body(exchange, from, length, set);
}
