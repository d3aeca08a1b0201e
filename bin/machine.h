/* `okl info`, `okl modes` and `okl env`. A function that returns false has printed why. */
#ifndef OKL_BIN_MACHINE_H
#define OKL_BIN_MACHINE_H

#include <stdbool.h>

bool print_info(void);
bool print_present_modes(void);
bool print_variables(void);

#endif
