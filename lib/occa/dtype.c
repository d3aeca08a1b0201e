/* The built-in dtypes. */
#include "lib/occa/handles.h"

/* What an occaDtype points at. */
typedef struct description {
  const char *name;
  okl_dtype scalar;
  uint32_t count;
} description;

#define DTYPE(suffix, name, scalar, count)                                                                   \
  const occaDtype occaDtype##suffix = {.type = OCCA_DTYPE,                                                   \
                                       .value.ptr = (char *)&(const description){name, scalar, count}}
#define VECTORS(suffix, name, scalar)                                                                        \
  DTYPE(suffix##2, name "2", scalar, 2);                                                                     \
  DTYPE(suffix##3, name "3", scalar, 3);                                                                     \
  DTYPE(suffix##4, name "4", scalar, 4)

DTYPE(Byte, "byte", OKL_BYTE, 1);
DTYPE(Bool, "bool", OKL_BOOLEAN, 1);
DTYPE(Char, "char", OKL_INT8, 1);
DTYPE(Short, "short", OKL_INT16, 1);
DTYPE(Int, "int", OKL_INT32, 1);
DTYPE(Long, "long", OKL_INT64, 1);
DTYPE(Float, "float", OKL_FLOAT, 1);
DTYPE(Double, "double", OKL_DOUBLE, 1);

/* As in OCCA, a sized integer is the C type of that size, whatever its sign. */
DTYPE(Int8, "char", OKL_INT8, 1);
DTYPE(Uint8, "char", OKL_INT8, 1);
DTYPE(Int16, "short", OKL_INT16, 1);
DTYPE(Uint16, "short", OKL_INT16, 1);
DTYPE(Int32, "int", OKL_INT32, 1);
DTYPE(Uint32, "int", OKL_INT32, 1);
DTYPE(Int64, "long", OKL_INT64, 1);
DTYPE(Uint64, "long", OKL_INT64, 1);

VECTORS(Char, "char", OKL_INT8);
VECTORS(Uchar, "uchar", OKL_UINT8);
VECTORS(Short, "short", OKL_INT16);
VECTORS(Ushort, "ushort", OKL_UINT16);
VECTORS(Int, "int", OKL_INT32);
VECTORS(Uint, "uint", OKL_UINT32);
VECTORS(Long, "long", OKL_INT64);
VECTORS(Ulong, "ulong", OKL_UINT64);
VECTORS(Float, "float", OKL_FLOAT);
VECTORS(Double, "double", OKL_DOUBLE);

okl_dtype okl_occa_dtype(const char *call, occaDtype dtype) {
  const description *about = object_of(call, dtype, OCCA_DTYPE);
  return okl_tuple(about->scalar, about->count);
}

const char *occaDtypeName(occaDtype dtype) {
  const description *about = object_of(__func__, dtype, OCCA_DTYPE);
  return about->name;
}

int occaDtypeBytes(occaDtype dtype) { return (int)okl_dtype_bytes(okl_occa_dtype(__func__, dtype)); }

bool occaDtypesAreEqual(occaDtype a, occaDtype b) {
  return okl_occa_dtype(__func__, a) == okl_occa_dtype(__func__, b);
}
