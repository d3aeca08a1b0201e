/* Reads and writes .npy files: a magic string, a version, the header's length, the header and the data. */
#include "bin/run/npy.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = sizeof MAGIC - 1, MOST_HEADER_BYTES = 1 << 20, DATA_ALIGNMENT = 64 };

/* ---- Reading ---- */

static bool read_part(FILE *file, const char *path, const char *part, void *out, size_t bytes) {
  size_t got = fread(out, 1, bytes, file);
  if (ferror(file)) return fail("cannot read '%s': %s", path, strerror(errno));
  return got == bytes || fail("'%s' is cut short: its %s has %zu of %zu bytes", path, part, got, bytes);
}

static bool read_header_length(FILE *file, const char *path, uint32_t *length) {
  char magic[MAGIC_BYTES] = "";
  unsigned char version[2];
  if (fread(magic, 1, MAGIC_BYTES, file) < MAGIC_BYTES && ferror(file))
    return fail("cannot read '%s': %s", path, strerror(errno));
  if (memcmp(magic, MAGIC, MAGIC_BYTES) != 0)
    return fail("'%s' is %s; write it with numpy.save", path,
                strncmp(magic, "PK", 2) == 0 ? "an archive of arrays (.npz)" : "not a .npy file");
  if (!read_part(file, path, "version", version, sizeof version)) return false;
  if (version[0] < 1 || version[0] > 3 || version[1])
    return fail("'%s' has version %d.%d of the .npy format; 1.0, 2.0 and 3.0 can be read", path, version[0],
                version[1]);
  *length = 0;
  return read_part(file, path, "header's length", length, version[0] == 1 ? 2 : 4) &&
         (*length <= MOST_HEADER_BYTES ||
          fail("'%s' claims a header of %u bytes; the limit is %d", path, *length, MOST_HEADER_BYTES));
}

static bool read_header(FILE *file, const char *path, npy_header *out) {
  uint32_t length;
  if (!read_header_length(file, path, &length)) return false;
  char *text = calloc(length + 1, 1);
  bool read = text ? read_part(file, path, "header", text, length) && parse_npy_header(path, text, out)
                   : fail("out of memory");
  free(text);
  return read;
}

/* A header cannot make us allocate more than its file holds. */
static bool read_data(FILE *file, const char *path, host_array *array) {
  struct stat status;
  if (measure_array(array) && fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)) {
    size_t left = (size_t)(status.st_size - ftello(file));
    if (left < array->bytes)
      return fail("'%s' is cut short: its data has %zu of %zu bytes", path, left, array->bytes);
  }
  return allocate_array(array, path) && read_part(file, path, "data", array->data, array->bytes);
}

static void swap_bytes(const host_array *array, uint64_t runs) {
  number_cursor cursor = {.array = array};
  for (int run = 0; next_number(&cursor); run = cursor.run)
    for (char *low = cursor.at, *high = low + okl_dtype_bytes(cursor.scalar) - 1;
         (runs >> run & 1) && low < high;) {
      char byte = *low;
      *low++ = *high;
      *high-- = byte;
    }
}

static bool put_in_c_order(host_array *array, const char *path) {
  char *columns = array->data;
  size_t bytes = array->element.bytes, index[MOST_AXES] = {0}, strides[MOST_AXES] = {0}, from = 0;
  for (int axis = 0; axis < array->rank; ++axis)
    strides[axis] = axis ? strides[axis - 1] * array->shape[axis - 1] : bytes;
  bool allocated = allocate_array(array, path);
  for (size_t to = 0; allocated && to < array->bytes; to += bytes) {
    memcpy(array->data + to, columns + from, bytes);
    for (int axis = array->rank - 1; axis >= 0; --axis) {
      from += strides[axis];
      if (++index[axis] < array->shape[axis]) break;
      from -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
  free(columns);
  return allocated;
}

bool read_npy(const char *path, host_array *out) {
  FILE *file = fopen(path, "rb");
  if (!file) return fail("cannot read '%s': %s", path, strerror(errno));
  npy_header header = {0};
  bool read = read_header(file, path, &header);
  *out = (host_array){.element = header.type.element, .rank = header.rank};
  memcpy(out->shape, header.shape, sizeof out->shape);
  read = read && read_data(file, path, out);
  fclose(file);
  if (read && header.type.big_endian) swap_bytes(out, header.type.big_endian);
  return read && (!header.fortran_order || put_in_c_order(out, path));
}

/* ---- Writing ---- */

static void write_header(FILE *file, const host_array *array) {
  enum { PREFIX_BYTES = MAGIC_BYTES + 4, AXIS_BYTES = sizeof "18446744073709551615, " };
  const okl_element *element = &array->element;
  char descr[NPY_DESCR_BYTES], text[NPY_DESCR_BYTES + (MOST_AXES + 4) * AXIS_BYTES];
  describe_for_numpy(element, descr);
  char *end = text + sprintf(text, "{'descr': %s, 'fortran_order': False, 'shape': (", descr);
  for (int axis = 0; axis < array->rank; ++axis) end += sprintf(end, "%zu, ", array->shape[axis]);
  if (is_uniform(element) && !is_opaque(element) && element->runs->count > 1)
    end += sprintf(end, "%zu, ", element->runs->count);
  int used = PREFIX_BYTES + (int)(stpcpy(end, "), }") - text) + 1;
  int length = (used + DATA_ALIGNMENT - 1) / DATA_ALIGNMENT * DATA_ALIGNMENT - PREFIX_BYTES;
  fprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, length & 0xff, length >> 8, length - 1, text);
}

bool write_npy(const char *path, const host_array *array) {
  FILE *file = fopen(path, "wb");
  if (file) {
    write_header(file, array);
    bool is_whole = fwrite(array->data, 1, array->bytes, file) == array->bytes && !ferror(file);
    if (fclose(file) == 0 && is_whole) return true;
  }
  return fail("cannot write '%s': %s", path, strerror(errno));
}
