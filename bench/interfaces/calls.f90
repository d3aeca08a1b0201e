! calls-fortran ELEMENTS KERNEL_FILE: times the calls of the module okl, for survey.py.
program calls
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use okl
  implicit none
  character(*), parameter :: cases(*) = [character(32) :: "Open a device", "Build a cached kernel", "Make a stream", &
    "Allocate from the host", "Slice", "Write", "Read", "Copy", "Fill", "Axpy: a kernel", "Axpy: a statement", &
    "Axpy: a loop", "A dot product's value", "A real FFT", "Multiply 8 x 8 matrices", "Factor and solve them"]
  real(real64), parameter :: a = 1d-9
  type(okl_device) :: device
  type(okl_kernel) :: axpy
  type(okl_array) :: x, y, spectrum, matrices, results
  type(okl_fft) :: plan
  type(okl_lu) :: lu
  real(real64), allocatable :: host(:)
  character(4096) :: word, file
  integer :: n, which

  call get_command_argument(1, word)
  call get_command_argument(2, file)
  read (word, *) n
  call device_open(device, "OpenMP")
  call device_select(device)
  allocate(host(n))
  call random_number(host)
  call device_allocate(x, source=host)
  call device_allocate(y, source=host)
  call device_allocate(spectrum, n / 2 + 1, mold=(0d0, 0d0))
  call device_allocate(matrices, source=reshape(host, [8, 8, n / 64]))
  call device_allocate(results, mold=matrices)
  call kernel_build(axpy, "axpy", file=file)
  call fft_plan(plan, x)
  call lu_factor(lu, matrices)
  do which = 1, size(cases)
    print '(2a, es12.5)', trim(cases(which)), achar(9), least_microseconds()
  end do

contains

  real(real64) function least_microseconds() result(least)
    integer(int64) :: start, finish, rate
    integer :: round, repeats, i
    least = huge(least)
    repeats = 1
    round = -1
    do while (round < 5)
      call system_clock(start, rate)
      do i = 1, repeats
        call run()
      end do
      call device_fence()
      call system_clock(finish)
      least = min(least, 1d6 * (finish - start) / rate / repeats)
      if (finish - start < rate / 200) then
        repeats = 2 * repeats
      else
        round = round + 1
      end if
    end do
  end function

  subroutine run()
    type(okl_device) :: other
    type(okl_kernel) :: kernel
    type(okl_stream) :: stream
    type(okl_array) :: made
    real(real64) :: dot
    select case (which)
    case (1)
      call device_open(other, "OpenMP")
      call device_close(other)
    case (2)
      call kernel_build(kernel, "axpy", file=file)
      call kernel_free(kernel)
    case (3)
      call stream_open(stream)
      call stream_close(stream)
    case (4)
      call device_allocate(made, source=host)
      call device_deallocate(made)
    case (5)
      call device_section(made, x, first=[2])
      call device_deallocate(made)
    case (6)
      call device_copy(y, host)
    case (7)
      call device_copy(host, y)
    case (8)
      call device_copy(y, x)
    case (9)
      call device_copy(y, a)
    case (10)
      call kernel_launch(axpy, n, a, x, y)
    case (11)
      call compute("y = y + a * x", "y, a, x", y, a, x)
    case (12)
      call parallel_for(over("i", 1, n), "y(i) += a * x(i);", "y, a, x", y, a, x)
    case (13)
      call blas_dot(x, y, dot)
    case (14)
      call fft_forward(plan, x, spectrum)
    case (15)
      call blas_gemm(1d0, matrices, matrices, 0d0, results)
    case (16)
      call lu_refactor(lu, matrices)
      call lu_solve(lu, matrices, results)
    end select
  end subroutine
end program
