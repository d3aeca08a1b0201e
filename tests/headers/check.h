/* The files of this folder compile only if our declarations agree with a vendor's headers. */
#include <assert.h>

/* This warning is about just what a call depends on: the number of parameters, and their kinds and sizes. */
#pragma GCC diagnostic error "-Wcast-function-type"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define SAME_CALL(result, name, parameters)                                                                  \
  result(*const ours_##name) parameters = (result(*) parameters)name;
#define SAME_VALUE(name, value) static_assert((name) == (value), #name);
#define SAME_PLACE(theirs, their_member, ours, our_member)                                                   \
  static_assert(sizeof(theirs) == sizeof(ours) &&                                                            \
                    offsetof(theirs, their_member) == offsetof(ours, our_member) &&                          \
                    sizeof(((theirs *)0)->their_member) == sizeof(((ours *)0)->our_member),                  \
                #their_member);
