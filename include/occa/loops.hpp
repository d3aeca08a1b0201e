// OCCA keeps forLoop in this header. Here occa.hpp has it.
#include <occa.hpp>
