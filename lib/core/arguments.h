/* The checks of a launch, which a graph makes apart from running it. */
#ifndef OKL_CORE_ARGUMENTS_H
#define OKL_CORE_ARGUMENTS_H

#include "lib/core/objects.h"

/* The value of an okl_named argument, or else the argument itself. */
const okl_argument *okl_without_name(const okl_argument *argument);

/* These check and convert the argument at `index`. A result may point into the argument's bytes, or into
 * `buffer` or `room`. */
okl_status okl_take_argument(const okl_kernel *kernel, int index, const okl_argument *argument,
                             okl_buffer *buffer, okl_value *out);
okl_status okl_take_native_argument(const okl_kernel *kernel, int index, const okl_argument *argument,
                                    okl_value *room, okl_native_argument *out);

okl_usual_argument okl_usual_argument_of(const okl_parameter *parameter);

/* The steps of okl_take_argument, for a launch to inline. The first takes only what needs no conversion. */
static inline bool okl_take_usual(const okl_kernel *kernel, int index, const okl_argument *argument,
                                  okl_buffer *buffer, okl_value *out) {
  const okl_usual_argument *usual = &kernel->usual[index];
  if ((int)argument->kind != usual->kind) return false;
  if (usual->kind != OKL_ARGUMENT_MEMORY) {
    out->u = argument->as.u;
    return argument->as.u - usual->least <= usual->range;
  }
  const okl_memory *memory = argument->as.memory;
  if (!memory || memory->device != kernel->device || !memory->buffer.handle) return false;
  *buffer = memory->buffer;
  *out = okl_plan_pointer(index);
  return memory->dtype == usual->least || memory->dtype == OKL_BYTE;
}

bool okl_take_any(const okl_kernel *kernel, int index, const okl_argument *argument, okl_buffer *buffer,
                  okl_value *out);
__attribute__((cold)) okl_status okl_refuse_argument(const okl_kernel *kernel, int index,
                                                     const okl_argument *argument);

/* Of a native kernel. A grid with no blocks is not to be launched. */
okl_status okl_take_size(const okl_kernel *kernel, const okl_launch_size *size, okl_grid *out);
static inline bool okl_has_blocks(const okl_grid *grid) {
  return grid->blocks[0] && grid->blocks[1] && grid->blocks[2];
}

/* okl_plan_run, with a status and a message. */
static inline okl_status okl_run_plan(const okl_plan *plan, const okl_value *values, okl_launcher *launch,
                                      void *context) {
  const char *why;
  int result = okl_plan_run(plan, values, launch, context, &why);
  if (result < 0) okl_set_message("%s", why);
  return result < 0 ? OKL_ERROR_LAUNCH : (okl_status)result;
}

#endif
