/* The kernel of `okl run` on one device. A function that returns false has printed why. */
#ifndef OKL_BIN_RUN_TRIAL_H
#define OKL_BIN_RUN_TRIAL_H

#include "bin/run/arguments.h"

typedef struct trial_order {
  okl_input input;
  const char *name;
  const okl_json *properties;
  long repeats; /* Of the timed launches, or -1 for as many as are quick. */
} trial_order;

/* Start from zeros, and close it whatever comes of the rest. */
typedef struct trial {
  const trial_order *order;
  okl_device *device;
  okl_kernel *kernel;
  const argument_list *arguments;
  okl_argument *passed; /* For each of those. */
  host_array *results;  /* Of the first launch, with data for the memory that is not const. */
} trial;

/* Builds the kernel; with lists to tune, their first variant. */
bool open_trial(trial *self, const trial_order *order, const okl_json *device_properties);
/* Tunes, launches and times it on a copy of the arguments, and prints what it finds. */
bool run_trial(trial *self, const argument_list *arguments);
/* Gives back the device's memory, and keeps the kernel and the results. */
void release_memory(trial *self);
void close_trial(trial *self);

static inline const char *mode_of(const trial *self) { return okl_device_describe(self->device).mode; }

#endif
