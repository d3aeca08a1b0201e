! Fills two vectors, adds one to the other, takes their dot product and mirrors one, on the best device present.
program axpy_dot
  use okl
  implicit none
  integer, parameter :: n = 1000000
  type(okl_array) :: x, y
  double precision :: dot
  double precision, pointer :: host_y(:)

  call device_allocate(x, n, mold=0d0)
  call device_allocate(y, n, source=1d0)
  call parallel_for(over("i", 1, n), "x(i) = i % 4;", "x", x)
  call compute("y = a * x + y", "y, a, x", y, 2.5d0, x)
  call parallel_reduce(over("i", 1, n), "sum(dot)", "dot += x(i) * y(i);", "dot, x, y", dot, x, y)
  call host_mirror(y, host_y)
  print '(a, ": y(1) = ", f0.1, ", x . y = ", f0.1)', device_mode(), host_y(1), dot
  call device_deallocate(x)
  call device_deallocate(y)
end program
