"""Prints host_mirror for each type and rank: the names for its interface, or the procedures.

One procedure with an assumed-rank pointer would read the bounds that an undefined pointer does not have.
"""

import sys

MOST_RANK = 8
TYPES = {
    "int8": "integer(c_int8_t)",
    "int16": "integer(c_int16_t)",
    "int32": "integer(c_int32_t)",
    "int64": "integer(c_int64_t)",
    "float": "real(c_float)",
    "double": "real(c_double)",
    "complex_float": "complex(c_float)",
    "complex_double": "complex(c_double)",
    "bool": "logical(c_bool)",
    "logical": "logical",
}


def procedure(name: str, spelling: str, rank: int) -> str:
    shape = f"({', '.join(':' * rank)})" if rank else ""
    extents = f", extents(:{rank})" if rank else ""
    bounds = ", ".join(f"first({axis + 1}):" for axis in range(rank))
    return f"""\
subroutine {name}(array, pointer, stat, errmsg)
  type(okl_array), intent(in) :: array
  {spelling}, pointer, intent(out) :: pointer{shape}
  integer(c_int), intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  {spelling}, parameter :: mold = {".false." if "logical" in spelling else 0}
  integer(c_int64_t) :: first(most_rank), extents(most_rank)
  type(c_ptr) :: address
  nullify(pointer)
  address = mirror_address(array, mold, {rank}, first, extents, stat, errmsg)
  if (.not. c_associated(address)) return
  call c_f_pointer(address, pointer{extents})
  {f"pointer({bounds}) => pointer" if rank else ""}
end subroutine"""


def main() -> None:
    for kind, spelling in TYPES.items():
        for rank in range(MOST_RANK + 1):
            name = f"mirror_{kind}_{rank}"
            print(f"module procedure {name}" if sys.argv[1] == "names" else procedure(name, spelling, rank))


if __name__ == "__main__":
    main()
