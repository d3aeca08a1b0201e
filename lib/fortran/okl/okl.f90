! Devices, kernels, arrays, formulas and parallel loops for Fortran 2018. See docs/fortran.md.
!
! Most procedures are C functions of this folder, which a program calls directly with descriptors of its
! arguments. So they take any type, kind and rank, and see a section where it is. Optional strings have an
! assumed type too, since gfortran 12 crashes where a caller forwards its own optional string to a character dummy.
module okl
  use, intrinsic :: iso_c_binding
  implicit none (type, external)
  private

  public :: okl_device, device_open, device_select, device_fence, device_close, device_count, device_mode
  public :: okl_stream, stream_open, stream_fence, stream_close
  public :: okl_kernel, kernel_build, kernel_launch, kernel_free
  public :: okl_array, device_allocate, device_associate, device_section, device_wrap, device_deallocate
  public :: device_copy, host_mirror
  public :: device_allocated, device_shape, device_lbound, device_ubound, device_size, device_loc
  public :: compute, okl_range, over, parallel_for, parallel_reduce
  public :: blas_axpy, blas_scal, blas_copy, blas_dot, blas_nrm2, blas_gemv, blas_gemm
  public :: okl_fft, fft_plan, fft_forward, fft_inverse, fft_free
  public :: okl_lu, lu_factor, lu_refactor, lu_solve, lu_free

  ! The values of stat=, as okl_status has them.
  integer(c_int), parameter, public :: okl_error_argument = 1, okl_error_property = 2, okl_error_file = 3, &
    okl_error_source = 4, okl_error_compiler = 5, okl_error_device = 6, okl_error_launch = 7, &
    okl_error_no_memory = 8, okl_error_unsupported = 9

  integer, parameter :: most_rank = 8

  ! Each handle is the pointer of that name in okl.h.
  type, bind(c) :: okl_device
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: okl_stream
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: okl_kernel
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! It has no final or bound procedures, since an assumed-type argument cannot take a type that has.
  type, bind(c) :: okl_array
    private
    integer(c_int64_t) :: tag = int(z'6f6b6c5f61727261', c_int64_t)
    type(c_ptr) :: array = c_null_ptr
  end type

  type, bind(c) :: okl_range
    private
    character(kind=c_char) :: index(64)
    integer(c_int64_t) :: start, stop, step
    type(c_ptr) :: indices
    integer(c_int) :: tile
    logical(c_bool) :: is_valid
  end type

  type, bind(c) :: okl_fft
    private
    type(c_ptr) :: handle = c_null_ptr, device = c_null_ptr
  end type

  type, bind(c) :: okl_lu
    private
    type(c_ptr) :: handle = c_null_ptr, device = c_null_ptr
    integer(c_int) :: batch_rank = 0
  end type

  include 'linalg.inc'

  interface host_mirror
    include 'mirror_names.inc'
  end interface

  interface device_lbound
    module procedure lower_bounds, lower_bound
  end interface

  interface device_ubound
    module procedure upper_bounds, upper_bound
  end interface

  ! Devices and streams
  interface
    subroutine device_open(device, properties, stat, errmsg) bind(c, name='okl_fortran_device_open')
      import
      type(okl_device), intent(inout) :: device
      type(*), dimension(..), intent(in), optional :: properties
      include 'outcome.inc'
    end subroutine

    subroutine device_select(device, stat, errmsg) bind(c, name='okl_fortran_device_select')
      import
      type(okl_device), intent(in) :: device
      include 'outcome.inc'
    end subroutine

    subroutine device_fence(device, stat, errmsg) bind(c, name='okl_fortran_device_fence')
      import
      type(okl_device), intent(in), optional :: device
      include 'outcome.inc'
    end subroutine

    subroutine device_close(device) bind(c, name='okl_fortran_device_close')
      import
      type(okl_device), intent(inout) :: device
    end subroutine

    function device_count(mode) bind(c, name='okl_fortran_device_count')
      import
      character(*, c_char), intent(in) :: mode
      integer(c_int) :: device_count
    end function

    subroutine stream_open(stream, device, stat, errmsg) bind(c, name='okl_fortran_stream_open')
      import
      type(okl_stream), intent(inout) :: stream
      type(okl_device), intent(in), optional :: device
      include 'outcome.inc'
    end subroutine

    subroutine stream_fence(stream, stat, errmsg) bind(c, name='okl_fortran_stream_fence')
      import
      type(okl_stream), intent(in) :: stream
      include 'outcome.inc'
    end subroutine

    subroutine stream_close(stream) bind(c, name='okl_fortran_stream_close')
      import
      type(okl_stream), intent(inout) :: stream
    end subroutine
  end interface

  ! Kernels
  interface
    subroutine kernel_build(kernel, name, file, source, properties, device, stat, errmsg) &
        bind(c, name='okl_fortran_kernel_build')
      import
      type(okl_kernel), intent(inout) :: kernel
      character(*, c_char), intent(in) :: name
      type(*), dimension(..), intent(in), optional :: file, source, properties
      type(okl_device), intent(in), optional :: device
      include 'outcome.inc'
    end subroutine

    subroutine kernel_launch(kernel, &
        v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15, v16, &
        v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29, v30, v31, v32, &
        stream, blocks, lanes, stat, errmsg) bind(c, name='okl_fortran_kernel_launch')
      import
      type(okl_kernel), intent(in) :: kernel
      include 'values.inc'
      type(*), dimension(..), intent(in), optional :: blocks, lanes
      include 'outcome.inc'
    end subroutine

    subroutine kernel_free(kernel) bind(c, name='okl_fortran_kernel_free')
      import
      type(okl_kernel), intent(inout) :: kernel
    end subroutine
  end interface

  ! Arrays
  interface
    subroutine device_allocate(array, upper, lower, source, mold, device, stat, errmsg) &
        bind(c, name='okl_fortran_device_allocate')
      import
      type(okl_array), intent(inout) :: array
      type(*), dimension(..), intent(in), optional :: upper, lower, source, mold
      type(okl_device), intent(in), optional :: device
      include 'outcome.inc'
    end subroutine

    subroutine device_associate(array, target, lower, device, stat, errmsg) &
        bind(c, name='okl_fortran_device_associate')
      import
      type(okl_array), intent(inout) :: array
      type(*), dimension(..), target :: target
      type(*), dimension(..), intent(in), optional :: lower
      type(okl_device), intent(in), optional :: device
      include 'outcome.inc'
    end subroutine

    subroutine device_section(array, whole, first, last, step, lower, stat, errmsg) &
        bind(c, name='okl_fortran_device_section')
      import
      type(okl_array), intent(inout) :: array
      type(okl_array), intent(in) :: whole
      type(*), dimension(..), intent(in), optional :: first, last, step, lower
      include 'outcome.inc'
    end subroutine

    subroutine device_wrap(array, address, upper, mold, lower, device, stat, errmsg) &
        bind(c, name='okl_fortran_device_wrap')
      import
      type(okl_array), intent(inout) :: array
      type(c_ptr), intent(in) :: address
      type(*), dimension(..), intent(in) :: upper, mold
      type(*), dimension(..), intent(in), optional :: lower
      type(okl_device), intent(in), optional :: device
      include 'outcome.inc'
    end subroutine

    function device_loc(array) bind(c, name='okl_fortran_device_loc')
      import
      type(okl_array), intent(in) :: array
      type(c_ptr) :: device_loc
    end function

    subroutine device_copy(to, from, stat, errmsg) bind(c, name='okl_fortran_device_copy')
      import
      type(*), dimension(..) :: to
      type(*), dimension(..), intent(in) :: from
      include 'outcome.inc'
    end subroutine
  end interface

  ! Formulas and loops
  interface
    subroutine compute(statement, names, &
        v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15, v16, &
        v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29, v30, v31, v32, &
        stream, device, stat, errmsg) bind(c, name='okl_fortran_compute')
      import
      character(*, c_char), intent(in) :: statement, names
      include 'values.inc'
      type(okl_device), intent(in), optional :: device
      include 'outcome.inc'
    end subroutine

    function over(index, first, last, step, tile) bind(c, name='okl_fortran_over')
      import
      character(*, c_char), intent(in) :: index
      type(*), dimension(..), intent(in) :: first
      type(*), dimension(..), intent(in), optional :: last, step
      integer(c_int), intent(in), optional :: tile
      type(okl_range) :: over
    end function

    subroutine parallel_for(ranges, body, names, &
        v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15, v16, &
        v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29, v30, v31, v32, &
        preamble, properties, schedule, stream, device, stat, errmsg) bind(c, name='okl_fortran_parallel_for')
      import
      type(okl_range), intent(in) :: ranges(..)
      character(*, c_char), intent(in) :: body, names
      include 'values.inc'
      type(*), dimension(..), intent(in), optional :: preamble, properties, schedule
      type(okl_device), intent(in), optional :: device
      include 'outcome.inc'
    end subroutine

    subroutine parallel_reduce(ranges, reductions, body, names, &
        v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15, v16, &
        v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29, v30, v31, v32, &
        preamble, properties, stream, device, stat, errmsg) bind(c, name='okl_fortran_parallel_reduce')
      import
      type(okl_range), intent(in) :: ranges(..)
      character(*, c_char), intent(in) :: reductions, body, names
      include 'values.inc'
      type(*), dimension(..), intent(in), optional :: preamble, properties
      type(okl_device), intent(in), optional :: device
      include 'outcome.inc'
    end subroutine
  end interface

  ! For this module's own procedures
  interface
    function mode_of(device, length) bind(c, name='okl_fortran_device_mode')
      import
      type(okl_device), intent(in), optional :: device
      integer(c_size_t), intent(out) :: length
      type(c_ptr) :: mode_of
    end function

    subroutine free_array(array) bind(c, name='okl_fortran_device_deallocate')
      import
      type(okl_array), intent(inout) :: array
    end subroutine

    function get_bounds(array, first, extents, dim) bind(c, name='okl_fortran_bounds')
      import
      type(okl_array), intent(in) :: array
      integer(c_int64_t), intent(out) :: first(most_rank), extents(most_rank)
      integer(c_int), intent(in), optional :: dim
      integer(c_int) :: get_bounds
    end function

    function mirror_address(array, mold, rank, first, extents, stat, errmsg) bind(c, name='okl_fortran_mirror')
      import
      type(okl_array), intent(in) :: array
      type(*), dimension(..), intent(in) :: mold
      integer(c_int), value :: rank
      integer(c_int64_t), intent(out) :: first(most_rank), extents(most_rank)
      type(c_ptr) :: mirror_address
      include 'outcome.inc'
    end function
  end interface

contains

  subroutine stop_with(chars, length) bind(c, name='okl_fortran_stop')
    integer(c_size_t), value :: length
    character(kind=c_char), intent(in) :: chars(length)
    character(length) :: message
    message = transfer(chars, message)
    error stop message
  end subroutine

  function device_mode(device) result(mode)
    type(okl_device), intent(in), optional :: device
    character(:), allocatable :: mode
    character(kind=c_char), pointer :: chars(:)
    integer(c_size_t) :: length
    type(c_ptr) :: address
    address = mode_of(device, length)
    call c_f_pointer(address, chars, [length])
    allocate(character(length) :: mode)
    mode(:) = transfer(chars, mode)
  end function

  impure elemental subroutine device_deallocate(array)
    type(okl_array), intent(inout) :: array
    call free_array(array)
  end subroutine

  elemental logical function device_allocated(array)
    type(okl_array), intent(in) :: array
    device_allocated = c_associated(array%array)
  end function

  function device_shape(array) result(values)
    type(okl_array), intent(in) :: array
    integer(c_int64_t), allocatable :: values(:)
    integer(c_int64_t) :: first(most_rank), extents(most_rank)
    integer(c_int) :: rank
    rank = get_bounds(array, first, extents)
    allocate(values, source=extents(:rank))
  end function

  function lower_bounds(array) result(values)
    type(okl_array), intent(in) :: array
    integer(c_int64_t), allocatable :: values(:)
    integer(c_int64_t) :: first(most_rank), extents(most_rank)
    integer(c_int) :: rank
    rank = get_bounds(array, first, extents)
    allocate(values, source=first(:rank))
  end function

  integer(c_int64_t) function lower_bound(array, dim)
    type(okl_array), intent(in) :: array
    integer(c_int), intent(in) :: dim
    integer(c_int64_t) :: first(most_rank), extents(most_rank)
    integer(c_int) :: rank
    rank = get_bounds(array, first, extents, dim)
    lower_bound = first(dim)
  end function

  function upper_bounds(array) result(values)
    type(okl_array), intent(in) :: array
    integer(c_int64_t), allocatable :: values(:)
    allocate(values, source=lower_bounds(array) + device_shape(array) - 1)
  end function

  integer(c_int64_t) function upper_bound(array, dim)
    type(okl_array), intent(in) :: array
    integer(c_int), intent(in) :: dim
    upper_bound = lower_bound(array, dim) + device_size(array, dim) - 1
  end function

  integer(c_int64_t) function device_size(array, dim)
    type(okl_array), intent(in) :: array
    integer(c_int), intent(in), optional :: dim
    integer(c_int64_t) :: first(most_rank), extents(most_rank)
    integer(c_int) :: rank
    rank = get_bounds(array, first, extents, dim)
    device_size = product(extents(:rank))
    if (present(dim)) device_size = extents(dim)
  end function

  include 'mirror_procedures.inc'
end module
