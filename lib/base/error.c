/* The thread's error message, and the process's log. */
#include "lib/base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local const char *message = "";
static pthread_key_t owned_message; /* Frees a thread's message when the thread ends. */
static pthread_once_t key_once = PTHREAD_ONCE_INIT;

static void make_key(void) { pthread_key_create(&owned_message, free); }

void okl_set_message(const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&text, format, arguments) < 0) text = NULL;
  va_end(arguments);

  pthread_once(&key_once, make_key);
  free(pthread_getspecific(owned_message));
  pthread_setspecific(owned_message, text);
  message = text ? text : "out of host memory";
}

const char *okl_error_message(void) { return message; }

static void (*_Atomic log_handler)(const char *text);

void okl_set_log_handler(void (*handler)(const char *text)) { atomic_store(&log_handler, handler); }

void okl_log(const char *format, ...) {
  void (*handler)(const char *text) = atomic_load(&log_handler);
  char *text;
  va_list arguments;
  va_start(arguments, format);
  if (!handler) vfprintf(stderr, format, arguments);
  else if (vasprintf(&text, format, arguments) >= 0) {
    handler(text);
    free(text);
  }
  va_end(arguments);
}

const char *okl_version(void) { return OKL_LIBRARY_VERSION; }
