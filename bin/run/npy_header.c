/* The header of a .npy file: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }. */
#include "bin/run/npy.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char *const type_codes[] = {
    [OKL_BYTE] = "V1",  [OKL_BOOLEAN] = "b1",  [OKL_INT8] = "i1",          [OKL_UINT8] = "u1",
    [OKL_INT16] = "i2", [OKL_UINT16] = "u2",   [OKL_INT32] = "i4",         [OKL_UINT32] = "u4",
    [OKL_INT64] = "i8", [OKL_UINT64] = "u8",   [OKL_FLOAT] = "f4",         [OKL_DOUBLE] = "f8",
    [OKL_HALF] = "f2",  [OKL_BFLOAT16] = "V2", [OKL_COMPLEX_FLOAT] = "c8", [OKL_COMPLEX_DOUBLE] = "c16"};

enum { MOST_ELEMENT_BYTES = 1 << 24, MOST_NESTING = 16, SHOWN_BYTES = 24 };

/* ---- Python's literals ---- */

typedef struct parser {
  const char *path, *at;
  int depth;
} parser;

typedef struct string {
  const char *bytes;
  int length;
} string;

static bool refuse(const parser *p, const char *fault) {
  int shown = 0;
  while (shown < SHOWN_BYTES && isprint((unsigned char)p->at[shown])) ++shown;
  return fail("'%s' has a bad .npy header: %s, at `%.*s`", p->path, fault, shown, p->at);
}

static void skip_blanks(parser *p) { p->at += strspn(p->at, " \t\r\n"); }

static bool take(parser *p, const char *token) {
  skip_blanks(p);
  if (strncmp(p->at, token, strlen(token)) != 0) return false;
  p->at += strlen(token);
  return true;
}

static bool expect(parser *p, const char *token) {
  char fault[sizeof "expected 'x'"];
  snprintf(fault, sizeof fault, "expected '%s'", token);
  return take(p, token) || refuse(p, fault);
}

/* After an item of a list that `closer` ends. */
static bool end_item(parser *p, const char *closer) {
  return take(p, ",") || *p->at == *closer || expect(p, closer);
}

static bool parse_string(parser *p, string *out) {
  if (!take(p, "'") && !take(p, "\"")) return refuse(p, "expected a string");
  const char *end = p->at;
  while (*end && *end != p->at[-1]) end += end[0] == '\\' && end[1] ? 2 : 1;
  if (!*end) return refuse(p, "this string is not closed");
  *out = (string){p->at, (int)(end - p->at)};
  p->at = end + 1;
  return true;
}

static bool is(string text, const char *word) {
  return strlen(word) == (size_t)text.length && memcmp(text.bytes, word, strlen(word)) == 0;
}

static bool parse_shape(parser *p, int *rank, size_t shape[MOST_AXES]) {
  if (!expect(p, "(")) return false;
  for (*rank = 0; !take(p, ")"); ++*rank) {
    if (*rank == MOST_AXES) return refuse(p, "there are too many axes");
    if (!isdigit((unsigned char)*p->at)) return refuse(p, "expected a size that is not negative");
    char *end;
    errno = 0;
    shape[*rank] = strtoull(p->at, &end, 10);
    if (errno) return refuse(p, "this size is too large");
    p->at = end + (*end == 'L'); /* As Python 2 wrote it. */
    if (!end_item(p, ")")) return false;
  }
  return true;
}

/* ---- Types ---- */

static bool parse_type(parser *p, npy_type *out);

static bool parse_type_code(parser *p, npy_type *out) {
  string written;
  if (!parse_string(p, &written)) return false;
  int has_order = written.length && strchr("<>|=", *written.bytes);
  string code = {written.bytes + has_order, written.length - has_order};
  char *end;
  size_t bytes = *code.bytes == 'V' ? strtoull(code.bytes + 1, &end, 10) : 0;
  if (bytes && bytes <= MOST_ELEMENT_BYTES && end == code.bytes + code.length)
    return check(okl_element_of_dtype(okl_tuple(OKL_BYTE, (uint32_t)bytes), &out->element));
  out->big_endian = *written.bytes == '>';
  for (okl_dtype scalar = 0; scalar < COUNT_OF(type_codes); ++scalar)
    if (is(code, type_codes[scalar])) return check(okl_element_of_dtype(scalar, &out->element));
  p->at = written.bytes;
  return refuse(p, "a kernel has no such type");
}

static bool add_run(const parser *p, npy_type *type, okl_element_run run, bool is_big_endian) {
  okl_element *element = &type->element;
  okl_element_run *last = element->run_count ? &element->runs[element->run_count - 1] : NULL;
  if (last && last->scalar == run.scalar && type->big_endian >> (element->run_count - 1) == is_big_endian &&
      last->offset + last->count * okl_dtype_bytes(run.scalar) == run.offset) {
    last->count += run.count;
    return true;
  }
  if (element->run_count == OKL_MOST_ELEMENT_RUNS) return refuse(p, "the record has too many fields");
  type->big_endian |= (uint64_t)is_big_endian << element->run_count;
  element->runs[element->run_count++] = run;
  return true;
}

/* Adds an array of `member` at the end of a record. */
static bool add_field(const parser *p, npy_type *record, const npy_type *member, host_array *extent) {
  extent->element.bytes = member->element.bytes;
  if (!measure_array(extent) || extent->bytes > MOST_ELEMENT_BYTES - record->element.bytes)
    return refuse(p, "the record is too large");
  for (size_t end = record->element.bytes + extent->bytes; record->element.bytes < end;
       record->element.bytes += member->element.bytes)
    for (int i = 0; i < member->element.run_count; ++i) {
      okl_element_run run = member->element.runs[i];
      run.offset += record->element.bytes;
      if (!add_run(p, record, run, member->big_endian >> i & 1)) return false;
    }
  return true;
}

/* A name, or a title and a name. */
static bool parse_field_name(parser *p, string *name) {
  if (!take(p, "(")) return parse_string(p, name);
  return parse_string(p, name) && expect(p, ",") && parse_string(p, name) && expect(p, ")");
}

/* (NAME, TYPE) or (NAME, TYPE, SHAPE). Bytes with no name are padding. */
static bool parse_field(parser *p, npy_type *record) {
  string name;
  npy_type member = {0};
  host_array extent = {0};
  if (!expect(p, "(") || !parse_field_name(p, &name) || !expect(p, ",") || !parse_type(p, &member) ||
      !end_item(p, ")"))
    return false;
  if (!take(p, ")") && !(parse_shape(p, &extent.rank, extent.shape) && end_item(p, ")") && expect(p, ")")))
    return false;
  if (!name.length && is_opaque(&member.element)) member.element.run_count = 0;
  return add_field(p, record, &member, &extent);
}

static bool parse_type(parser *p, npy_type *out) {
  *out = (npy_type){0};
  if (!take(p, "[")) return parse_type_code(p, out);
  if (++p->depth > MOST_NESTING) return refuse(p, "records are nested too deeply");
  while (!take(p, "]"))
    if (!parse_field(p, out) || !end_item(p, "]")) return false;
  --p->depth;
  return out->element.run_count || refuse(p, "the record has no fields");
}

static bool parse_truth(parser *p, bool *out) {
  return (*out = take(p, "True")) || take(p, "False") || refuse(p, "expected True or False");
}

bool parse_npy_header(const char *path, const char *text, npy_header *out) {
  parser p = {path, text, 0};
  bool has_type = false, has_order = false, has_shape = false;
  if (!expect(&p, "{")) return false;
  while (!take(&p, "}")) {
    parser at_key = p;
    string key;
    if (!parse_string(&p, &key) || !expect(&p, ":")) return false;
    bool parsed = is(key, "descr")           ? (has_type = parse_type(&p, &out->type))
                  : is(key, "fortran_order") ? (has_order = parse_truth(&p, &out->fortran_order))
                  : is(key, "shape")         ? (has_shape = parse_shape(&p, &out->rank, out->shape))
                                             : refuse(&at_key, "the format has no such key");
    if (!parsed || !end_item(&p, "}")) return false;
  }
  skip_blanks(&p);
  if (*p.at) return refuse(&p, "text follows the dictionary");
  return (has_type && has_order && has_shape) ||
         fail("'%s' has a bad .npy header: it lacks 'descr', 'fortran_order' or 'shape'", path);
}

/* ---- Writing ---- */

static char *put_code(char *out, okl_dtype scalar) {
  const char *code = type_codes[scalar];
  return out + sprintf(out, "'%c%s'", *code == 'V' || okl_dtype_bytes(scalar) == 1 ? '|' : '<', code);
}

static char *put_padding(char *out, size_t bytes) {
  return bytes ? out + sprintf(out, "('', '|V%zu'), ", bytes) : out;
}

void describe_for_numpy(const okl_element *element, char out[NPY_DESCR_BYTES]) {
  if (is_uniform(element)) {
    if (is_opaque(element)) sprintf(out, "'|V%zu'", element->bytes);
    else put_code(out, element->runs->scalar);
    return;
  }
  size_t end = 0;
  out = stpcpy(out, "[");
  for (int i = 0; i < element->run_count; ++i) {
    const okl_element_run *run = &element->runs[i];
    out = put_padding(out, run->offset - end);
    out = put_code(out + sprintf(out, "('f%d', ", i), run->scalar);
    out += run->count > 1 ? sprintf(out, ", (%zu,)), ", run->count) : sprintf(out, "), ");
    end = run->offset + run->count * okl_dtype_bytes(run->scalar);
  }
  stpcpy(put_padding(out, element->bytes - end) - strlen(", "), "]");
}
