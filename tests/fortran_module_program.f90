! Uses the module okl as an application does, and compares it with what the Fortran compiler computes.
! Usage: fortran_module_program MODE [PART]
program module_program
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env
  use okl
  implicit none
  type, bind(c) :: particle
    real(c_double) :: mass
    integer(c_int) :: id
  end type
  character(*), parameter :: particle_in_okl = "typedef struct { double mass; int id; } particle;"
  type(okl_device) :: device
  character(40) :: mode, part
  character(400) :: message
  integer :: stat

  call get_command_argument(1, mode)
  call get_command_argument(2, part)
  call device_open(device, mode)
  call device_select(device)
  call expect(device_mode() == mode .and. device_mode(device) == mode, "the mode")
  call expect(device_count(mode) > 0, "the count of devices")
  if (part == "" .or. part == "arrays") call arrays()
  if (part == "" .or. part == "arrays") call parts_of_arrays()
  if (part == "" .or. part == "kernels") call kernels()
  if (part == "" .or. part == "loops") call loops()
  if (part == "" .or. part == "statements") call statements()
  if (part == "linalg") call linalg()
  if (part == "formulas") call formulas()
  if (part == "sections") call sections()
  if (part == "errors") call errors()
  if (part == "stop") call stop_at_error()
  if (part == "body") call parallel_for(over("i", 1, 3), "int k = unknown;", "n", 3)
  call device_close(device)
  print '(a, " passed in ", a)', trim(part), trim(mode)

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop "wrong: " // what
  end subroutine

  subroutine expect_error(status, words)
    integer, intent(in) :: status
    character(*), intent(in) :: words
    call expect(stat == status .and. index(message, words) > 0, words // ", not " // trim(message))
    message = ""
  end subroutine

  subroutine linalg()
    double precision :: a(3, 3, 2), b(3, 2, 2), c(3, 2, 2), signal(4, 2), total
    complex(real64) :: spectrum(3, 2), z(2, 2), w(2)
    type(okl_array) :: x
    type(okl_fft) :: plan
    type(okl_lu) :: lu
    call random_number(a)
    call random_number(b)
    call blas_gemm(2, a, b, 0, c, transa="T")
    call expect(all(abs(c(:, :, 2) - 2 * matmul(transpose(a(:, :, 2)), b(:, :, 2))) < 1d-14), "gemm")
    z = reshape([(1, 2), (3, 4), (5, 6), (7, 8)], [2, 2])
    call blas_gemv(1, z, z(2, :), 0, w, trans="c")
    call expect(all(w == matmul(conjg(transpose(z)), z(2, :))), "gemv")

    call device_allocate(x, mold=b)
    call lu_factor(lu, a)
    call lu_solve(lu, b, x)
    call blas_copy(b, c)
    call blas_scal(0.5, c)
    call blas_axpy(-1.5d0, b, c)
    call blas_gemm(1, a, x, 1, c)
    call blas_nrm2(c, total)
    call expect(total < 1d-11, "the residual")
    call blas_dot(b, b, total)
    call expect(abs(total - sum(b * b)) < 1d-14, "dot")
    a(:, 3, 2) = 0
    call lu_refactor(lu, a, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "matrix 1 of the batch is singular")
    call lu_free(lu)
    call device_deallocate(x)

    signal = spread([2, 3, -1, 4], 2, 2)
    call fft_plan(plan, signal, dims=1)
    call fft_forward(plan, signal, spectrum)
    call expect(all(spectrum(:, 2) == [(8, 0), (3, 1), (-6, 0)]), "the spectrum")
    call fft_inverse(plan, spectrum, signal(4:1:-1, :))
    call expect(all(signal(:, 1) == [4, -1, 3, 2]), "the inverse")
    call fft_free(plan)
  end subroutine

  logical function is_on_host()
    is_on_host = mode == "Serial" .or. mode == "OpenMP"
  end function

  subroutine arrays()
    type(okl_array) :: a(7)
    real(real64), target :: values(4, 3)
    real(real64), pointer :: seen(:, :), again(:, :)
    complex(real32), pointer :: z(:, :, :)
    logical, pointer :: flags(:)
    integer(int8), pointer :: byte
    type(particle) :: sent(4), returned(2)
    integer :: i

    values = reshape([(i, i=1, 12)], shape(values))
    call device_allocate(a(1), [2_int64, 1_int64], lower=-1, source=values)
    call device_allocate(a(2), source=a(1), stat=stat)
    call expect(stat == 0 .and. all(device_allocated(a(:2))) .and. .not. device_allocated(a(3)), "allocated")
    call expect(all(device_lbound(a(2)) == -1), "lbound")
    call expect(all(device_ubound(a(2)) == [2, 1]), "ubound")
    call expect(device_size(a(2)) == 12, "size")
    call host_mirror(a(2), seen)
    call expect(all(lbound(seen) == -1) .and. all(seen == values), "a mirror")
    seen(0, 1) = -5
    call device_copy(a(2), seen)
    call device_copy(values(4:1:-1, :), a(2))
    call host_mirror(a(2), again)
    call expect(values(3, 3) == -5 .and. values(4, 1) == 1 .and. associated(seen, again), "a copy to a section")

    call device_allocate(a(3), [2, 3, 2], source=(1.0, -2.0))
    call host_mirror(a(3), z)
    call device_allocate(a(4), source=[.true., .false., .true.], lower=[5])
    call host_mirror(a(4), flags)
    call device_allocate(a(5), source=-7_int8)
    call host_mirror(a(5), byte)
    call expect(all(z == (1, -2)) .and. size(z) == 12 .and. flags(7) .and. .not. flags(6) .and. byte == -7, "kinds")

    sent = [(particle(i, -i), i=1, 4)]
    call device_allocate(a(6), source=sent(::2))
    call device_copy(returned, a(6))
    call expect(all(returned%id == [-1, -3]), "a derived type")
    call device_copy(a(6), sent(4))
    call device_copy(returned, a(6))
    call expect(all(returned%mass == 4), "a derived type's fill")

    call device_allocate(a(7), [3, -2], source=0d0)
    call host_mirror(a(7), seen)
    call device_copy(values(:3, 2:1), a(7))
    call expect(all(shape(seen) == [3, 0]), "an empty array")
    call device_deallocate(a)

    call device_associate(a(1), values(::2, 3:1:-1), lower=0, stat=stat, errmsg=message)
    if (is_on_host()) then
      values(3, 1) = 99
      call host_mirror(a(1), seen)
      call expect(stat == 0 .and. seen(1, 2) == 99, "an associated section")
      call device_copy(a(1), 8)
      call expect(all(values(::2, :) == 8) .and. count(values == 8) == 6, "a fill of it")
    else
      call expect_error(okl_error_unsupported, "cannot see the host's memory")
    end if
    call device_deallocate(a(1))
  end subroutine

  subroutine parts_of_arrays()
    type(okl_array) :: whole, a(5)
    real(real64) :: values(0:3, -1:1), column(4), corners(2, 2)
    type(particle) :: returned(2)
    integer :: i

    values = reshape([(i, i=1, 12)], shape(values))
    call device_allocate(whole, source=values, lower=lbound(values))
    call expect(device_size(whole, 2) == 3, "one extent")
    call expect(device_lbound(whole, 2) == -1, "one lower bound")
    call expect(device_ubound(whole, dim=1) == 3, "one upper bound")
    call device_section(a(1), whole, first=[0, 1], step=[1, 0], lower=5)
    call device_section(a(2), whole, first=[3, -1], last=[-2, 1], step=[-3, 2])
    call device_section(a(3), whole, first=9)
    call device_wrap(a(4), device_loc(whole), 4, mold=0d0)
    call expect(all(device_ubound(a(1)) == [8]), "a section's bounds")
    call expect(all(device_shape(a(3)) == [0, 0]), "an empty section")
    call device_copy(a(1), -1d0)
    call device_copy(corners, a(2))
    call device_copy(column, a(4))
    call expect(all(corners == reshape([4, 1, -1, -1], [2, 2])) .and. all(column == values(:, -1)), "shared elements")
    call device_section(a(5), whole, last=[4, 1], stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "the section 0:4 is outside dimension 1, which is 0:3")
    call device_deallocate(a)
    call device_deallocate(whole)

    call device_allocate(whole, source=[(particle(i, -i), i=1, 4)])
    call device_section(a(1), whole, first=2, step=2)
    call device_deallocate(whole)
    call device_copy(returned, a(1))
    call expect(all(returned%id == [-2, -4]), "a section of a derived type, which outlives the whole")
    call device_deallocate(a(1))
  end subroutine

  subroutine kernels()
    real(real32), parameter :: weights(3) = [1, 2, 3]
    character(500) :: source
    type(okl_kernel) :: kernel
    type(okl_stream) :: stream
    type(okl_array) :: on_device
    type(particle) :: particles(3)
    complex(real64) :: z(6)
    logical :: flags(3)
    integer(int16) :: shorts(3)

    source = particle_in_okl // "@kernel void mix(long n, char k, bool flag, double _Complex c, particle p," // &
      "float *w, particle *ps, double _Complex *z, int *flags, short *s) {" // &
      "for (int i = 0; i < n; ++i; @tile(4, @outer, @inner)) {" // &
      "z[i] = c * w[i]; ps[i].mass += p.mass * s[i]; ps[i].id = p.id + k; flags[i] = flag && i; } }"
    call kernel_build(kernel, "mix   ", source=source, properties="defines: {UNUSED: 1}")
    call stream_open(stream)
    call device_allocate(on_device, source=[10_int16, 20_int16, 30_int16])
    particles = particle(1, 0)
    z = 0
    flags = .true.
    call kernel_launch(kernel, 3, 2_int8, .true., (0.0, 1.0), particle(0.5d0, 40), weights, particles, z(6:1:-2), &
      flags, on_device, stream=stream)
    call stream_fence(stream)
    call expect(all(z == [0, 3, 0, 2, 0, 1] * (0, 1)), "a reversed section")
    call expect(all(particles%mass == [6, 11, 16]) .and. all(particles%id == 42), "derived types")
    call expect(all(flags .eqv. [.false., .true., .true.]), "logicals")

    call kernel_launch(kernel, 3, 2, .true., 1, particles(1), z, particles, z, flags, on_device, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "parameter 6, 'w', is float *")
    call kernel_free(kernel)

    source = "extern ""C"" __global__ void count(short *s, float a) { s[blockIdx.x] = a; }"
    if (mode == "OpenCL") source = "kernel void count(global short *s, float a) { s[get_group_id(0)] = a; }"
    if (mode == "dpcpp") source = "#include <sycl/sycl.hpp>"//new_line("a")// &
      "extern ""C"" void count(sycl::queue *q, sycl::nd_range<3> *r, short *s, float &a) {"// &
      "q->parallel_for(*r, [=](sycl::nd_item<3> i) { s[i.get_group(2)] = a; }); }"
    if (is_on_host()) source = "extern ""C"" void count(short *s, const float &a) { s[0] = s[1] = a; }"
    call kernel_build(kernel, "count", source=source, properties="okl: {enabled: false}")
    call kernel_launch(kernel, on_device, 7.0, blocks=[2, 1], lanes=1)
    call device_copy(shorts, on_device)
    call expect(all(shorts == [7, 7, 30]), "a native kernel")
    call device_deallocate(on_device)
    call stream_close(stream)
    call kernel_free(kernel)
  end subroutine

  subroutine loops()
    integer, parameter :: n = 5, halo = -1
    type(okl_array) :: v, picks
    type(particle) :: heaviest
    real(real64) :: u(0:n + 1, halo:3), expected(n, 0:2), total
    real(real64), pointer :: seen(:, :)
    integer :: i, counts(2 * n), most
    logical :: found

    u = reshape([(mod(i * i, 17), i=1, size(u))], shape(u))
    call device_allocate(v, [n, 2], lower=[1, 0], source=-1d0)
    counts = 0
    call parallel_for([over("i", n, 1, -2), over("j", 0_int64, 2, tile=2)], &
      "v(i, j) = u(i - 1, j) - u(i + 1, j - 1); if (j == 1) odd(i) = i, even(i) = -i;", &
      "v, u(0:, halo:), halo, odd, even", v, u, halo, counts(1::2), counts(2::2))
    expected = -1
    expected(::2, :) = u(0:n - 1:2, 0:2) - u(2::2, -1:1)
    call host_mirror(v, seen)
    call expect(all(seen == expected), "a stencil")
    call expect(all(counts == [1, -1, 0, 0, 3, -3, 0, 0, 5, -5]), "two sections of one array")

    call device_allocate(picks, source=[4, 1, 6])
    call parallel_reduce(over("i", picks), "sum(total), max(most), any(found), heavier(best, {-1, 0})", &
      "total += x(i) * p.mass; most = i; found = i == p.id; best = (particle){x(i), (int)i};", &
      "total, most, found, type(particle) best, type(particle) p, x(0:)", &
      total, most, found, heaviest, particle(2, 6), u(:, 0), &
      preamble=particle_in_okl // "particle heavier(particle a, particle b) { return b.mass > a.mass ? b : a; }")
    call expect(total == 2 * sum(u([4, 1, 6], 0)) .and. most == 6 .and. found, "reductions")
    call expect(heaviest%mass == maxval(u([4, 1, 6], 0)) .and. u(heaviest%id, 0) == heaviest%mass, "a monoid")
    call device_deallocate(v)
    call device_allocate(v, source=5d0)
    call parallel_reduce(over("i", 1, 0), "product(v)", "v *= x(i);", "v, x", v, u(1:0, 0))
    call device_copy(total, v)
    call expect(total == 1, "an empty range, reduced on the device")
    call device_deallocate(v)
    call device_deallocate(picks)
  end subroutine

  subroutine statements()
    type(okl_array) :: x
    type(particle) :: particles(4)
    real(real64) :: y(9), expected(9), host_x(-3:5), total
    integer :: i, n

    host_x = [(i * i, i=1, 9)]
    call device_allocate(x, source=host_x, lower=-3)
    y = 1
    expected = y
    do n = 1, 3 ! A statement that is remembered must see new numbers.
      call compute("Y(2:8) = n * x(-3:3) + y(1:7) + n / 2", "y, x, n", y, x, n)
      expected(2:8) = n * host_x(-3:3) + expected(1:7) + n / 2
    end do
    call expect(all(y == expected), "overlapping sections")
    particles = particle(1, 7)
    call compute("mass = mass + x(5:-1:-2)", "particles%mass, x", particles%mass, x)
    call expect(all(particles%mass == 1 + host_x(5:-1:-2)) .and. all(particles%id == 7), "a component")
    call compute("total = dot_product(x, y)", "x, y, total", x, y, total)
    call expect(total == dot_product(host_x, y), "a scalar target")
    call compute("WHERE (mod(x(lbound(x, 1) + 1:), 2d0) > 0) y(:8) = ubound(x, dim=1)", "x, y", x, y)
    where (mod(host_x(-2:), 2d0) > 0) expected(:8) = 5
    call expect(all(y == expected), "a masked assignment")
    call device_deallocate(x)
  end subroutine

  subroutine formulas()
    integer, parameter :: wp = real64
    character(*), parameter :: names = "r, k, x, s, a, z, m, wp"
    real(real64) :: x(6), a(2, 3), r(6), one
    real(real32) :: s(6)
    complex(real64) :: z(6), w(6)
    integer :: k(6), j(6), place(2), i
    logical :: m(6), flags(6)
    logical(c_bool) :: flag

    x = [-2.5, -0.5, 0.5, 1.5, 3.25, 7.0]
    s = real(x) / 3
    k = [-7, -3, 1, 2, 5, 9]
    a = reshape([3, 9, 4, 9, -1, 2], shape(a))
    z = cmplx(x, k, wp)
    m = k > 1
    call compute("r = k / 2 + mod(k, 4) * 10 + modulo(k, -4) * 100 + sign(k, -k) - 2**3**2 + (-k**2)", names, &
      r, k, x, s, a, z, m, wp)
    call expect(all(r == [(k(i) / 2, i=1, 6)] + mod(k, 4) * 10 + modulo(k, -4) * 100 + sign(k, -k) - 2**3**2 + (-k**2)), &
      "integers")
    call compute("r = s * k / 0.1 + x * 1.e-1_wp + 1d-1 + dble(s) + real(x) + real(k, kind=real64) / 3", names, &
      r, k, x, s, a, z, m, wp)
    call expect(all(abs(r - (s * k / 0.1 + x * 1.e-1_wp + 1d-1 + dble(s) + real(x) + real(k, kind=real64) / 3)) < 1d-13), &
      "kinds")
    call compute("j = x + 10 * nint(x) + 100 * floor(x) + 1000 * ceiling(x) + mod(x, 2d0) + max(k, 0, int(x))", &
      "j, x, k", j, x, k)
    call expect(all(j == int(x + 10 * nint(x) + 100 * floor(x) + 1000 * ceiling(x) + mod(x, 2d0) + max(k, 0, int(x)))), &
      "roundings")
    call compute("flags = .NOT. m .and. 1.lt.x .or. k /= -3 .eqv. x >= 0 .neqv. .true.", "flags, m, x, k", flags, m, x, k)
    call expect(all(flags .eqv. (.not. m .and. 1 < x .or. k /= -3 .eqv. x >= 0 .neqv. .true.)), "logicals")
    call compute("w = conjg(z) * (0, 1.5) + z%im * c + cmplx(x, real(z), 8) + exp(z / 9)", "w, z, x, c", w, z, x, (2.0, 1.0))
    call expect(all(abs(w - (conjg(z) * (0, 1.5) + z%im * (2, 1) + cmplx(x, real(z), 8) + exp(z / 9))) < 1d-13), "complex")
    call compute("r = merge(x, 2 * x, m) + cshift(x, 2) + eoshift(x, -1, 4d0) + x(abs(k) / 2 + 1) + x(k(4))", names, &
      r, k, x, s, a, z, m, wp)
    call expect(all(r == merge(x, 2 * x, m) + cshift(x, 2) + eoshift(x, -1, 4d0) + x(abs(k) / 2 + 1) + x(k(4))), "moves")
    call compute("r(:size(a, 2)) = sum(a * spread(x(:2), 2, 3), dim=1) + maxloc(transpose(a), 2)", names, &
      r, k, x, s, a, z, m, wp)
    call expect(all(r(:3) == sum(a * spread(x(:2), 2, 3), dim=1) + maxloc(transpose(a), 2)), "dimensions")
    call compute("one = minval(x, m) + count(m) + product(k, mask=k > 0) + norm2(x) + sum(x(3:2))", "one, x, m, k", &
      one, x, m, k)
    call expect(abs(one - (minval(x, m) + count(m) + product(k, mask=k > 0) + norm2(x))) < 1d-13, "reductions")
    call compute("one = maxval(x(1:0))", "one, x", one, x)
    call expect(one == -huge(one), "an empty maxval")
    call compute("place = maxloc(a)", "place, a", place, a)
    call expect(all(place == maxloc(a)), "maxloc")
    call compute("place = maxloc(a, a < 9) + 10 * findloc(a, 9) + 100 * minloc(a, mask=a > 9) + findloc(a, 0)", &
      "place, a", place, a)
    call expect(all(place == maxloc(a, a < 9) + 10 * findloc(a, 9d0)), "locations under masks")
    call compute("j(:3) = minloc(a, 1, a > 2.5 .and. a /= 4) + 10 * findloc(a, 9, dim=1)", "j, a", j, a)
    call expect(all(j(:3) == minloc(a, 1, a > 2.5 .and. a /= 4) + 10 * findloc(a, 9d0, dim=1)), "locations along a dimension")
    call compute("r = dim(k, 2) + gamma(x) + log_gamma(x) + epsilon(s) + tiny(x) * huge(x) + real(huge(k), kind(x)) / 1d9", &
      names, r, k, x, s, a, z, m, wp)
    call expect(all(abs(r - (dim(k, 2) + gamma(x) + log_gamma(x) + epsilon(s) + tiny(x) * huge(x) + &
      real(huge(k), kind(x)) / 1d9)) < 1d-11), "inquiries")
    call compute("flag = any(m) .and. .not. all(m)", "flag, m", flag, m)
    call expect(logical(flag), "any and all")
  end subroutine

  ! OKL_TEST_ROUNDS makes a long run.
  subroutine sections()
    integer :: a(-2:9, 0:7), expected(-2:9, 0:7), rounds, round, i, rows, from, to, step, column
    integer(int64) :: seed
    character(20) :: setting

    call get_environment_variable("OKL_TEST_ROUNDS", setting)
    rounds = 200
    if (setting /= "") read (setting, *) rounds
    seed = 1
    a = reshape([(i, i=1, size(a))], shape(a))
    expected = a
    do round = 1, rounds
      step = merge(1, -1, draw(seed, 2) == 0)
      rows = draw(seed, 7)
      from = draw(seed, 6) + merge(-2, 4, step > 0)
      to = draw(seed, 6) - 2
      column = draw(seed, 8)
      expected(to:to + rows - 1, column) = expected(from:from + (rows - 1) * step:step, 7 - column) + round
      if (mod(round, 2) == 0) then
        call compute("a(to:to + rows - 1, j) = a(from:from + (rows - 1) * step:step, 7 - j) + k", &
          "a(-2:, 0:), to, from, rows, step, j, k", a, to, from, rows, step, column, round)
      else
        call compute("a = b + k", "a, b, k", a(to:to + rows - 1, column), &
          a(from:from + (rows - 1) * step:step, 7 - column), round)
      end if
      call expect(all(a == expected), "a random section")
    end do
  end subroutine

  integer function draw(seed, limit)
    integer(int64), intent(inout) :: seed
    integer, intent(in) :: limit
    seed = mod(seed * 48271, 2147483647_int64)
    draw = int(mod(seed / 16, int(limit, int64)))
  end function

  subroutine refuse(statement, names, words)
    character(*), intent(in) :: statement, names, words
    real(real64) :: y(4), a(2, 4)
    y = 0
    a = 0
    call compute(statement, names, y, a, 2, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, words)
  end subroutine

  subroutine errors()
    type(okl_device) :: other
    type(okl_stream) :: closed
    type(okl_kernel) :: kernel
    type(okl_array) :: x, y
    real(real32), pointer :: seen(:)
    real(real64), allocatable, save :: nothing(:)
    real(real64) :: host(4)
    character(8) :: short

    call refuse("y = a", "y, a, n", "the shapes (4,) and (2, 4) do not conform")
    call refuse("a = a + y", "y, a, n", "the shapes (2, 4) and (4,) do not conform")
    call refuse("y(0:3) = 1", "y, a, n", "index 0 is outside dimension 1 of 'y', which is 1:4")
    call refuse("y = a(n, :)", "y, a(0:, :), n", "index 2 is outside dimension 1 of 'a', which is 0:1")
    call refuse("y = a(n)", "y, a, n", "'a' has rank 2")
    call refuse("y(::n - 2) = 1", "y, a, n", "stride is 0")
    call refuse("y(:n / 0) = 1", "y, a, n", "expected an integer")
    call refuse("y = y(int(y) - 1)", "y, a, n", "a vector subscript is outside the bounds")
    call refuse("y = sum(a, 3)", "y, a, n", "dim is 3, but the rank is 2")
    call refuse("y = y + b", "y, a, n", "'b' is not among the captured names (y, a, n)" // new_line("") // &
      "  y = y + b" // new_line("") // "          ^")
    call refuse("y = bessel_j0(y)", "y, a, n", "nor an intrinsic")
    call refuse("where (a > 0) y = 1", "y, a, n", "the shapes (4,) and (2, 4) do not conform")
    call refuse("where (y > 0 y = 1", "y, a, n", "a target is")
    call refuse("y = lbound(a)", "y, a, n", "and then a dim")
    call refuse("y = ubound(a, 3)", "y, a, n", "dim is 3, but the rank is 2")
    call refuse("y = tiny(n)", "y, a, n", "not defined for int32")
    call refuse("y = 1.0_3", "y, a, n", "no kind 3")
    call refuse("y = " // repeat("(", 1000), "y, a, n", "nests over 100 deep")
    call refuse("y = 1", "y, a", "more values than the 2 names")
    call refuse("y = 1", "y, a, n, b", "'b' in ""y, a, n, b"" has no value")
    call refuse("y = 1", "y a n", "but found ""a n""")
    call refuse("y = 1", "y(0:3), a, n", "the bounds of 'y'")
    call refuse("y = 1", "y, a(0:), n", "'a': it has rank 2, but is named with 1 bounds")
    call compute("y = 1", "y", x, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "compute: 'y': it is not allocated")
    call compute("y = 1", "y", nothing, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "not allocated")
    call compute("y = c", "y, c", host, "text", stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "'c': devices have no such type")
    call compute("y = 1", "y", host, stream=closed, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "the stream is not open")

    call device_allocate(x, 3, stat=stat, errmsg=short)
    call expect(stat /= 0 .and. short == "device_a", "a short errmsg")
    call device_allocate(x, [3, 3], lower=[1], mold=0d0, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "lower has 1 elements, but the rank is 2")
    call device_allocate(x, huge(1_int64), mold=0d0, stat=stat, errmsg=message)
    call expect(stat /= 0 .and. .not. device_allocated(x), "a huge array")
    call device_allocate(x, 3, source=0d0)
    call device_allocate(x, 3, source=0d0, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "already allocated")
    call device_copy(host, x, stat, message)
    call expect_error(okl_error_argument, "cannot copy float64(3) to float64(4)")
    call host_mirror(x, seen, stat, message)
    call expect_error(okl_error_argument, "the array is float64(3), but the pointer is float32 of rank 1")
    call expect(.not. associated(seen), "a failed mirror")

    call parallel_for(over("i", 1, 2.5), "x(i) = 1;", "x", x, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "range 1 must be")
    call parallel_for(over("i", 1, 3), "x(i) = j;", "x", x, schedule="dynamic", stat=stat, errmsg=message)
    call expect_error(okl_error_source, "'j'")
    call kernel_build(kernel, "none", file="absent.okl", stat=stat, errmsg=message)
    call expect_error(okl_error_file, "absent.okl")
    call kernel_launch(kernel, 1, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "the kernel is not built")
    call device_open(other, "Abacus", stat, message)
    call expect_error(okl_error_device, "Abacus")
    call device_open(other, mode)
    call device_allocate(y, mold=x, device=other)
    call compute("y = x", "y, x", y, x, stat=stat, errmsg=message)
    call expect_error(okl_error_argument, "device")
    call device_close(other)
    call device_deallocate(x)
    call device_deallocate(y)
  end subroutine

  subroutine stop_at_error()
    integer :: three(3)
    call compute("a = b", "a, b", three, [1, 2, 3, 4])
  end subroutine
end program
