/* The thread's error message. */
#include "lib/core/error.h"

#include <pthread.h>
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

const char *okl_version(void) { return OKL_LIBRARY_VERSION; }
