# The programs that survey.py runs.
calls = [executable('calls-c', 'calls.c',
  include_directories: root_include,
  dependencies: [okl_dep, math],
  build_by_default: false,
)]
if add_languages('cpp', native: false, required: false)
  calls += executable('calls-cpp', 'calls.cpp', dependencies: occa_dep, build_by_default: false)
endif
if have_fortran
  calls += executable('calls-fortran', 'calls.f90', link_with: libokl_fortran, build_by_default: false)
endif
alias_target('interface-calls', calls)
