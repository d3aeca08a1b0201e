/* The GPU lowering: one for all the languages in dialects/. */
#ifndef OKL_EMIT_GPU_GPU_H
#define OKL_EMIT_GPU_GPU_H

#include "okl/passes/passes.h"

/* A pass for just before okl_plan_launches. In a GPU mode, it chooses a block size for the axes whose counts
 * have no bound; each lane there runs many iterations. */
void okl_choose_gpu_lanes(okl_unit *unit, okl_nest *nest);
/* For check mode: gives a nest that a CPU will run the BARRIERs that it would have on a GPU, or a few more.
 */
void okl_show_gpu_barriers(okl_unit *unit, okl_nest *nest);
/* Returns the source of the program's entries, and completes their okl_entry. */
okl_text okl_emit_gpu(okl_unit *unit, okl_program *program);

#endif
