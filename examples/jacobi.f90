! Smooths a plate with Jacobi's iteration on arrays with a halo, and checks it against the same statement in Fortran.
! Usage: jacobi_fortran [MODE]
program jacobi
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use okl
  implicit none
  integer, parameter :: n = 200, sweeps = 100
  character(*), parameter :: sweep = "v(1:n, 1:n) = (u(0:n-1, 1:n) + u(2:, 1:n) + u(1:n, 0:n-1) + u(1:n, 2:)) / 4"
  type(okl_device) :: device
  type(okl_array) :: u(0:1)
  real(real64), allocatable, save :: plate(:, :)
  real(real64) :: error
  integer(int64) :: start, finish, rate
  character(200) :: mode
  integer :: i

  call get_command_argument(1, mode)
  call device_open(device, mode)
  call device_select(device)
  allocate(plate(0:n + 1, 0:n + 1), source=0.0_real64)
  plate(0, :) = 1
  do i = 0, 1
    call device_allocate(u(i), lower=lbound(plate), source=plate)
  end do

  call compute(sweep, "v, u, n", u(1), u(0), n) ! The first sweep compiles.
  call device_fence()
  call system_clock(start, rate)
  do i = 2, sweeps
    call compute(sweep, "v, u, n", u(mod(i, 2)), u(mod(i - 1, 2)), n)
  end do
  call device_fence()
  call system_clock(finish)

  do i = 1, sweeps
    plate(1:n, 1:n) = (plate(0:n - 1, 1:n) + plate(2:, 1:n) + plate(1:n, 0:n - 1) + plate(1:n, 2:)) / 4
  end do
  call compute("error = maxval(abs(u - plate))", "error, u, plate", error, u(mod(sweeps, 2)), plate)

  print '("device:  ", a)', device_mode()
  print '("result:  the largest difference is ", es8.2)', error
  print '("speed:   ", f0.1, " microseconds a sweep")', 1d6 * (finish - start) / rate / (sweeps - 1)
  call device_deallocate(u)
  call device_close(device)
  if (.not. error <= 1d-14) error stop "check:   FAILED"
  print '("check:   passed")'
end program
