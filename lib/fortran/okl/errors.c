/* stat= and errmsg=. */
#include "lib/fortran/okl/binding.h"

/* In okl.f90, so that the Fortran run time flushes its units and shows where the program was. */
void okl_fortran_stop(const char *message, size_t length);

bool okl_conclude(const char *procedure, okl_status status, OKL_OUTCOME) {
  if (stat) *stat = (int)status;
  if (status == OKL_OK) return true;
  okl_set_message("%s: %s", procedure, okl_error_message());
  const char *message = okl_error_message();
  size_t length = strlen(message);
  if (!stat) okl_fortran_stop(message, length);
  if (errmsg && okl_is_text(errmsg)) {
    memset(errmsg->base_addr, ' ', errmsg->elem_len);
    memcpy(errmsg->base_addr, message, length < errmsg->elem_len ? length : errmsg->elem_len);
  }
  return false;
}
