/* The files of this folder compile only if our declarations agree with a vendor's headers. */
#include <assert.h>

/* This warning is about just what a call depends on: the number of parameters, and their kinds and sizes. */
#pragma GCC diagnostic error "-Wcast-function-type"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define SAME_CALL(result, name, parameters)                                                                  \
  result(*const ours_##name) parameters = (result(*) parameters)name;
#define SAME_VALUE(name, value) static_assert((name) == (value), #name);
