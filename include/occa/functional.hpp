// OCCA keeps array, range and OCCA_FUNCTION in this header. Here occa.hpp has them.
#include <occa.hpp>
