/* The types, values and elements of actual arguments. */
#include "lib/fortran/okl/binding.h"

#include <inttypes.h>
#include <stdio.h>

/* The standard has a code only for logical(c_bool). */
#ifdef CFI_type_Logical /* GNU */
#define LOGICAL_TYPE(bits) (CFI_type_Logical + ((bits) / 8 << CFI_type_kind_shift))
#else /* LLVM */
#define LOGICAL_TYPE(bits) CFI_type_int_least##bits##_t
#endif

/* ---- Types ---- */

static bool is_logical(CFI_type_t type) {
  return type == CFI_type_Bool || type == LOGICAL_TYPE(16) || type == LOGICAL_TYPE(32) ||
         type == LOGICAL_TYPE(64);
}

/* OKL_BYTE unless it is a number or a logical. */
static okl_dtype number_type(CFI_type_t type) {
  switch (type) {
  case CFI_type_Bool: return OKL_BOOLEAN;
  case CFI_type_int8_t: return OKL_INT8;
  case CFI_type_int16_t:
  case LOGICAL_TYPE(16): return OKL_INT16;
  case CFI_type_int32_t:
  case LOGICAL_TYPE(32): return OKL_INT32;
  case CFI_type_int64_t:
  case LOGICAL_TYPE(64): return OKL_INT64;
  case CFI_type_float: return OKL_FLOAT;
  case CFI_type_double: return OKL_DOUBLE;
  case CFI_type_float_Complex: return OKL_COMPLEX_FLOAT;
  case CFI_type_double_Complex: return OKL_COMPLEX_DOUBLE;
  default: return OKL_BYTE;
  }
}

static okl_status dtype_of(okl_actual *actual, okl_dtype *out) {
  if (!actual->base_addr) return okl_refuse("a value is not allocated");
  if ((*out = number_type(actual->type))) return OKL_OK;
  if (actual->type != CFI_type_struct || !actual->elem_len || actual->elem_len > INT32_MAX)
    return okl_refuse(
        "devices have no such type: they take logicals, integers of up to 64 bits, real and complex "
        "numbers of single or double precision, and derived types of those");
  *out = okl_tuple(OKL_BYTE, (uint32_t)actual->elem_len);
  return OKL_OK;
}

okl_status okl_form_of(okl_actual *actual, okl_form *out) {
  okl_status status = dtype_of(actual, &out->dtype);
  if (status != OKL_OK) return status;
  if (actual->rank > OKL_MAX_RANK)
    return okl_refuse("an array has rank %d; the limit is %d", actual->rank, OKL_MAX_RANK);
  out->shape = (okl_shape){.rank = actual->rank};
  for (int axis = 0; axis < actual->rank; ++axis)
    if ((out->shape.size[axis] = actual->dim[axis].extent) < 0)
      return okl_refuse("an assumed-size array has no last extent; pass a section of it");
  return OKL_OK;
}

okl_form_text okl_spell_form(const okl_form *form) {
  okl_form_text text;
  char *end = text.chars;
  if (okl_is_derived(form->dtype)) end += sprintf(end, "type(%zu bytes)", okl_dtype_count(form->dtype));
  else end = stpcpy(end, okl_array_dtype_name(form->dtype));
  for (int axis = 0; axis < form->shape.rank; ++axis)
    end += sprintf(end, "%s%" PRId64 "%s", axis ? "" : "(", form->shape.size[axis],
                   axis + 1 < form->shape.rank ? ", " : ")");
  return text;
}

/* ---- Scalars ---- */

static int64_t load_integer(const void *address, size_t bytes) {
  switch (bytes) {
  case 1: return *(const int8_t *)address;
  case 2: return *(const int16_t *)address;
  case 4: return *(const int32_t *)address;
  default: return *(const int64_t *)address;
  }
}

okl_status okl_term_of_scalar(okl_actual *actual, okl_term *out) {
  okl_dtype dtype;
  okl_status status = dtype_of(actual, &dtype);
  if (status != OKL_OK) return status;
  const float *single = actual->base_addr;
  const double *wide = actual->base_addr;
  if (dtype == OKL_DOUBLE) *out = okl_term_double(*wide);
  else if (dtype == OKL_FLOAT) *out = okl_term_float(*single);
  else if (dtype == OKL_COMPLEX_DOUBLE) *out = okl_term_complex(dtype, wide[0], wide[1]);
  else if (dtype == OKL_COMPLEX_FLOAT) *out = okl_term_complex(dtype, single[0], single[1]);
  else if (okl_is_derived(dtype)) *out = okl_term_bytes(actual->base_addr, (uint32_t)actual->elem_len);
  else if (is_logical(actual->type)) *out = okl_term_bool(load_integer(actual->base_addr, actual->elem_len));
  else *out = (okl_term){OKL_TERM_NUMBER, dtype, {.i = load_integer(actual->base_addr, actual->elem_len)}, 0};
  return OKL_OK;
}

static bool has_integers(okl_actual *actual) {
  okl_dtype dtype = number_type(actual->type);
  return dtype >= OKL_INT8 && dtype <= OKL_INT64 && !is_logical(actual->type) && actual->base_addr;
}

bool okl_integer_of(okl_actual *actual, int64_t *out) {
  if (actual->rank || !has_integers(actual)) return false;
  *out = load_integer(actual->base_addr, actual->elem_len);
  return true;
}

okl_status okl_integers_of(okl_actual *actual, const char *name, int most, okl_shape *out) {
  CFI_index_t count = actual->rank ? actual->dim[0].extent : 1, stride = actual->rank ? actual->dim[0].sm : 0;
  if (actual->rank > 1 || !has_integers(actual) || count < 0 || count > most)
    return okl_refuse("%s must be an integer, or a vector of at most %d", name, most);
  *out = (okl_shape){.rank = (int)count};
  for (int i = 0; i < count; ++i)
    out->size[i] = load_integer((char *)actual->base_addr + i * stride, actual->elem_len);
  return OKL_OK;
}

/* ---- Elements ---- */

size_t okl_packed_bytes(okl_actual *actual) {
  size_t bytes = actual->elem_len;
  for (int axis = 0; axis < actual->rank; ++axis) bytes *= (size_t)actual->dim[axis].extent;
  return bytes;
}

bool okl_is_contiguous(okl_actual *actual) {
  CFI_index_t stride = (CFI_index_t)actual->elem_len;
  bool is_packed = true;
  for (int axis = 0; axis < actual->rank; stride *= actual->dim[axis++].extent)
    is_packed &= actual->dim[axis].extent == 1 || actual->dim[axis].sm == stride;
  return is_packed || !stride;
}

/* Gives the element after `element`, whose subscripts from 0 are `place`. */
static char *next_element(okl_actual *actual, char *element, CFI_index_t *place) {
  for (int axis = 0; axis < actual->rank; ++axis) {
    if (++place[axis] < actual->dim[axis].extent) return element + actual->dim[axis].sm;
    element -= (place[axis] - 1) * actual->dim[axis].sm;
    place[axis] = 0;
  }
  return element;
}

void okl_pack(okl_actual *actual, char *packed) {
  size_t total = okl_packed_bytes(actual), run = okl_is_contiguous(actual) ? total : actual->elem_len;
  CFI_index_t place[OKL_MAX_RANK] = {0};
  char *element = actual->base_addr;
  for (size_t done = 0; done < total; done += run, element = next_element(actual, element, place))
    memcpy(packed + done, element, run);
}

void okl_unpack(okl_actual *actual, const char *packed, const char *old) {
  size_t total = okl_packed_bytes(actual), bytes = actual->elem_len;
  CFI_index_t place[OKL_MAX_RANK] = {0};
  char *element = actual->base_addr;
  for (size_t done = 0; done < total; done += bytes, element = next_element(actual, element, place))
    if (!old || memcmp(packed + done, old + done, bytes) != 0) memcpy(element, packed + done, bytes);
}
