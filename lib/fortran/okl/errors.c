/* stat= and errmsg=, and where in the user's program a call failed. */
#include "lib/fortran/okl/binding.h"

/* In okl.f90, so that the Fortran run time flushes its units and shows where the program was. */
void okl_fortran_stop(const char *message, size_t length);

#ifdef OKL_HAS_BACKTRACE
#include <backtrace.h>
#include <dlfcn.h>
#include <pthread.h>

static struct backtrace_state *debug_information;

static void ignore(void *context, const char *message, int code) { (void)context, (void)message, (void)code; }

static void find_debug_information(void) {
  debug_information = backtrace_create_state(NULL, true, ignore, NULL);
}

static void *library_at(const void *address) {
  Dl_info found;
  return dladdr(address, &found) ? found.dli_fbase : NULL;
}

/* Stops at the first frame that is not ours. */
static int name_frame(void *own, uintptr_t address, const char *file, int line, const char *function) {
  (void)function;
  if (library_at((const void *)address) == own) return 0; /* NOLINT(performance-no-int-to-ptr) */
  if (file && line) okl_set_message("%s:%d: %s", file, line, okl_error_message());
  return 1;
}

/* Fortran has no macro to pass a call's place, but a program that was compiled with -g knows it. */
static void name_the_call(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_debug_information);
  if (debug_information)
    backtrace_full(debug_information, 0, name_frame, ignore, library_at(&debug_information));
}
#else
static void name_the_call(void) {}
#endif

bool okl_conclude(const char *procedure, okl_status status, OKL_OUTCOME) {
  if (stat) *stat = (int)status;
  if (status == OKL_OK) return true;
  okl_set_message("%s: %s", procedure, okl_error_message());
  /* A program that handles a failure knows where it was, but must still find a body among its sources. */
  if (!stat || (errmsg && status == OKL_ERROR_SOURCE)) name_the_call();
  const char *message = okl_error_message();
  size_t length = strlen(message);
  if (!stat) okl_fortran_stop(message, length);
  if (errmsg && okl_is_text(errmsg)) {
    memset(errmsg->base_addr, ' ', errmsg->elem_len);
    memcpy(errmsg->base_addr, message, length < errmsg->elem_len ? length : errmsg->elem_len);
  }
  return false;
}
