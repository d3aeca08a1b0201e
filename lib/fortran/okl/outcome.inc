! The last two dummy arguments of a procedure that can fail.
integer(c_int), intent(out), optional :: stat
type(*), dimension(..), intent(inout), optional :: errmsg
