/* The parser and type checker. */
#ifndef OKL_FRONT_PARSE_H
#define OKL_FRONT_PARSE_H

#include "okl/front/token.h"
#include "okl/tree/tree.h"

/* Parses and checks a whole file, and expands its @dim accesses. The result may be used only if
 * unit->error_count is 0. Where parallel loops and their variables may stand is left to the passes. */
okl_file *okl_parse(okl_unit *unit, okl_tokens tokens);

#endif
