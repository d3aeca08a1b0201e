! The procedures of linalg.c. Each array is an okl_array or a native one. See docs/linalg.md.
interface
  subroutine blas_axpy(alpha, x, y, stream, stat, errmsg) bind(c, name='okl_fortran_blas_axpy')
    import
    type(*), dimension(..), intent(in) :: alpha, x
    type(*), dimension(..) :: y
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine blas_scal(alpha, x, stream, stat, errmsg) bind(c, name='okl_fortran_blas_scal')
    import
    type(*), dimension(..), intent(in) :: alpha
    type(*), dimension(..) :: x
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine blas_copy(x, y, stream, stat, errmsg) bind(c, name='okl_fortran_blas_copy')
    import
    type(*), dimension(..), intent(in) :: x
    type(*), dimension(..) :: y
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine blas_dot(x, y, result, stream, stat, errmsg) bind(c, name='okl_fortran_blas_dot')
    import
    type(*), dimension(..), intent(in) :: x, y
    type(*), dimension(..) :: result
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine blas_nrm2(x, result, stream, stat, errmsg) bind(c, name='okl_fortran_blas_nrm2')
    import
    type(*), dimension(..), intent(in) :: x
    type(*), dimension(..) :: result
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine blas_gemv(alpha, a, x, beta, y, trans, stream, stat, errmsg) bind(c, name='okl_fortran_blas_gemv')
    import
    type(*), dimension(..), intent(in) :: alpha, a, x, beta
    type(*), dimension(..) :: y
    type(*), dimension(..), intent(in), optional :: trans
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine blas_gemm(alpha, a, b, beta, c, transa, transb, stream, stat, errmsg) &
      bind(c, name='okl_fortran_blas_gemm')
    import
    type(*), dimension(..), intent(in) :: alpha, a, b, beta
    type(*), dimension(..) :: c
    type(*), dimension(..), intent(in), optional :: transa, transb
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine fft_plan(plan, signal, dims, norm, measure, stream, stat, errmsg) bind(c, name='okl_fortran_fft_plan')
    import
    type(okl_fft), intent(inout) :: plan
    type(*), dimension(..), intent(in) :: signal
    type(*), dimension(..), intent(in), optional :: dims, norm, measure
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine fft_forward(plan, signal, spectrum, stream, stat, errmsg) bind(c, name='okl_fortran_fft_forward')
    import
    type(okl_fft), intent(in) :: plan
    type(*), dimension(..), intent(in) :: signal
    type(*), dimension(..) :: spectrum
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine fft_inverse(plan, spectrum, signal, stream, stat, errmsg) bind(c, name='okl_fortran_fft_inverse')
    import
    type(okl_fft), intent(in) :: plan
    type(*), dimension(..), intent(in) :: spectrum
    type(*), dimension(..) :: signal
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine fft_free(plan) bind(c, name='okl_fortran_fft_free')
    import
    type(okl_fft), intent(inout) :: plan
  end subroutine

  subroutine lu_factor(lu, a, lower, upper, stream, stat, errmsg) bind(c, name='okl_fortran_lu_factor')
    import
    type(okl_lu), intent(inout) :: lu
    type(*), dimension(..), intent(in) :: a
    integer(c_int), intent(in), optional :: lower, upper
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine lu_refactor(lu, a, stream, stat, errmsg) bind(c, name='okl_fortran_lu_refactor')
    import
    type(okl_lu), intent(in) :: lu
    type(*), dimension(..), intent(in) :: a
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine lu_solve(lu, b, x, stream, stat, errmsg) bind(c, name='okl_fortran_lu_solve')
    import
    type(okl_lu), intent(in) :: lu
    type(*), dimension(..), intent(in) :: b
    type(*), dimension(..) :: x
    type(okl_stream), intent(in), optional :: stream
    include 'outcome.inc'
  end subroutine

  subroutine lu_free(lu) bind(c, name='okl_fortran_lu_free')
    import
    type(okl_lu), intent(inout) :: lu
  end subroutine
end interface
