// OCCA's C++ API, for programs that were written against it. It needs C++17; link with -locca.
//
// Whatever fails throws an occa::exception. Handles count their references, and their copies are one object.
#ifndef OCCA_HPP
#define OCCA_HPP

#if __cplusplus < 201703L
#error "occa.hpp needs C++17: compile with -std=c++17 or later"
#endif

// Programs lean on the standard headers that OCCA's brings in.
#include <algorithm>
#include <cmath>
#include <functional>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <stdlib.h>

#include "occa/cpp/array.hpp"
#include "occa/cpp/background.hpp"
#include "occa/cpp/for_loop.hpp"
#include "occa/cpp/scope.hpp"

#endif
