/* Makes C strings of Fortran's. */
#include "lib/fortran/okl/binding.h"

#include <stdlib.h>

static okl_status take_text(okl_actual *actual, okl_text *out) {
  if (!okl_is_text(actual)) return okl_refuse("an argument that takes a string was given something else");
  size_t length = okl_trimmed_length(actual);
  if (!(out->chars = length < sizeof out->room ? out->room : malloc(length + 1))) return okl_no_memory();
  memcpy(out->chars, actual->base_addr, length);
  out->chars[length] = '\0';
  return OKL_OK;
}

okl_status okl_take_texts(int count, okl_actual *const *actuals, okl_text *out) {
  okl_status status = OKL_OK;
  for (int i = 0; i < count; ++i) {
    out[i].chars = NULL;
    if (actuals[i] && status == OKL_OK) status = take_text(actuals[i], &out[i]);
  }
  return status;
}

void okl_free_texts(int count, okl_text *texts) {
  for (int i = 0; i < count; ++i)
    if (texts[i].chars && texts[i].chars != texts[i].room) free(texts[i].chars);
}
