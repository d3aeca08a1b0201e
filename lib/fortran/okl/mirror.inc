! The rest of host_mirror, for a `pointer` and a `mold` of any one type.
type(okl_array), intent(in) :: array
integer(c_int), intent(out), optional :: stat
character(*), intent(inout), optional :: errmsg
integer(c_int64_t) :: first(most_rank), extents(most_rank)
integer(c_int) :: dimensions
type(c_ptr) :: address

address = mirror_address(array, mold, rank(pointer), stat, errmsg)
if (.not. c_associated(address)) return
dimensions = get_bounds(array, first, extents)
select rank (pointer)
rank (0)
  call c_f_pointer(address, pointer)
rank (1)
  call c_f_pointer(address, pointer, extents(:1))
  pointer(first(1):) => pointer
rank (2)
  call c_f_pointer(address, pointer, extents(:2))
  pointer(first(1):, first(2):) => pointer
rank (3)
  call c_f_pointer(address, pointer, extents(:3))
  pointer(first(1):, first(2):, first(3):) => pointer
rank (4)
  call c_f_pointer(address, pointer, extents(:4))
  pointer(first(1):, first(2):, first(3):, first(4):) => pointer
rank (5)
  call c_f_pointer(address, pointer, extents(:5))
  pointer(first(1):, first(2):, first(3):, first(4):, first(5):) => pointer
rank (6)
  call c_f_pointer(address, pointer, extents(:6))
  pointer(first(1):, first(2):, first(3):, first(4):, first(5):, first(6):) => pointer
rank (7)
  call c_f_pointer(address, pointer, extents(:7))
  pointer(first(1):, first(2):, first(3):, first(4):, first(5):, first(6):, first(7):) => pointer
rank (8)
  call c_f_pointer(address, pointer, extents(:8))
  pointer(first(1):, first(2):, first(3):, first(4):, first(5):, first(6):, first(7):, first(8):) => pointer
end select
