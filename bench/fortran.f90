! Times repeated calls through the Fortran module, beside the same statement compiled by the Fortran compiler.
! Usage: fortran-speed [MODE [ELEMENTS]]
program speed
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use okl
  implicit none
  character(*), parameter :: cases(*) = [character(36) :: "Fortran's own y = a * x + y", "kernel_launch, okl_arrays", &
    "kernel_launch, native arrays", "compute, okl_arrays", "compute, native arrays", "compute, native sections", &
    "compute, a stencil with bounds", "compute, dot_product", "parallel_for, okl_arrays", &
    "parallel_for, native arrays", "parallel_reduce, okl_arrays", "kernel_launch of a dot product"]
  type(okl_device) :: device
  type(okl_kernel) :: axpy, inner
  type(okl_array) :: x, y, cell
  real(real64), allocatable, save :: host_x(:), host_y(:)
  real(real64) :: a = 1d-9, dot
  character(200) :: word
  integer :: n = 16, which

  call get_command_argument(2, word)
  if (word /= "") read (word, *) n
  call get_command_argument(1, word)
  call device_open(device, word)
  call device_select(device)
  allocate(host_x(n), host_y(n), source=1d0)
  call device_allocate(x, source=host_x)
  call device_allocate(y, source=host_y)
  call kernel_build(axpy, "axpy", source="@kernel void axpy(int n, double a, const double *x, double *y) {" // &
    "for (int i = 0; i < n; ++i; @tile(1024, @outer, @inner)) y[i] += a * x[i]; }")
  call kernel_build(inner, "inner", source="@kernel void inner(int n, const double *x, const double *y, double *dot) {" // &
    "for (int b = 0; b < 1; ++b; @outer) for (int i = 0; i < 1; ++i; @inner) *dot = 0;" // &
    "for (int i = 0; i < n; ++i; @tile(1024, @outer, @inner)) @reduce dot[0] += x[i] * y[i]; }")
  call device_allocate(cell, mold=dot)

  print '(a, ", ", i0, " elements: nanoseconds a call")', device_mode(), n
  do which = 1, size(cases)
    print '(a, f12.0)', cases(which), best_time()
  end do
  call kernel_free(axpy)
  call kernel_free(inner)
  call device_deallocate(cell)
  call device_deallocate(x)
  call device_deallocate(y)
  call device_close(device)

contains

  real(real64) function best_time()
    integer(int64) :: start, finish, rate
    integer :: round, repeats, i
    repeats = max(1, min(2000, 10000000 / max(n, 1)))
    best_time = huge(best_time)
    do round = 1, merge(40, 5, n < 1000)
      call system_clock(start, rate)
      do i = 1, repeats
        call run()
      end do
      call device_fence()
      call system_clock(finish)
      best_time = min(best_time, 1d9 * (finish - start) / rate / repeats)
    end do
  end function

  subroutine run()
    select case (which)
    case (1)
      host_y(:) = a * host_x + host_y
    case (2)
      call kernel_launch(axpy, n, a, x, y)
    case (3)
      call kernel_launch(axpy, n, a, host_x, host_y)
    case (4)
      call compute("y = a * x + y", "y, a, x", y, a, x)
    case (5)
      call compute("y = a * x + y", "y, a, x", host_y, a, host_x)
    case (6)
      call compute("y = a * x + y", "y, a, x", host_y(::2), a, host_x(n:1:-2))
    case (7)
      call compute("y(1:n-2) = a * (x(0:n-3) - x(2:))", "y(0:), x(0:), a, n", y, x, a, n)
    case (8)
      call compute("dot = dot_product(x, y)", "dot, x, y", dot, x, y)
    case (9)
      call parallel_for(over("i", 1, n), "y(i) += a * x(i);", "y, a, x", y, a, x)
    case (10)
      call parallel_for(over("i", 1, n), "y(i) += a * x(i);", "y, a, x", host_y, a, host_x)
    case (11)
      call parallel_reduce(over("i", 1, n), "sum(dot)", "dot += x(i) * y(i);", "dot, x, y", dot, x, y)
    case (12)
      call kernel_launch(inner, n, x, y, cell)
    end select
  end subroutine
end program
