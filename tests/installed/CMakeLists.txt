# An application's build, which scripts/test-release points at an installed tree.
cmake_minimum_required(VERSION 3.16)
project(application C Fortran)

find_package(OCCA 3 QUIET)
if(OCCA_FOUND)
  message(FATAL_ERROR "A later version was accepted")
endif()
find_package(OCCA 1.4 REQUIRED)
find_package(OCCA 2.0.0 EXACT REQUIRED)

add_executable(in_c main.c)
add_executable(in_fortran fortran_program.f90)
target_link_libraries(in_c OCCA::libocca)
target_link_libraries(in_fortran OCCA::libocca)

find_package(okl 0.1 REQUIRED)
add_executable(axpy axpy.c)
add_executable(with_module_okl axpy_dot.f90)
target_link_libraries(axpy okl::okl)
target_link_libraries(with_module_okl okl::fortran)
