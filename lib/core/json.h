/* How JSON values are stored. An okl_json is a cJSON node, and an unset one is cJSON_Invalid. A number is
 * cJSON_Raw, with its spelling in valuestring and its okl_dtype in valueint: a double would lose 64-bit
 * integers, and the difference between the defines 1, 1.0 and 1.0f. */
#ifndef OKL_CORE_JSON_H
#define OKL_CORE_JSON_H

#include "okl.h"
#include "okl/value.h"

#include <cJSON.h>

static inline cJSON *okl_json_node(const okl_json *json) { return (cJSON *)json; }
static inline okl_json *okl_json_of(const cJSON *node) { return (okl_json *)node; }

#define okl_each_member(member, json)                                                                        \
  for (const okl_json *member = okl_json_at(json, 0); member; member = okl_json_next(member))

/* Reads a whole C number with an optional sign, or INFINITY or NAN. Returns false for anything else. */
bool okl_read_number(const char *spelling, okl_value *value, okl_scalar *scalar);

enum { OKL_SPELLING_BYTES = 32 };
void okl_spell_number(okl_value value, okl_scalar scalar, char out[OKL_SPELLING_BYTES]);

#endif
