/* Turns NAME=VALUE into data. A value may name other parameters, so each is made when it is first needed. */
#include "bin/run/arguments.h"

#include "bin/run/generate.h"
#include "bin/run/npy.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static argument *look_up(const argument_list *list, const char *name, size_t length) {
  for (argument *each = list->items; each < list->items + list->count; ++each)
    if (strlen(each->parameter.name) == length && strncmp(each->parameter.name, name, length) == 0)
      return each;
  return NULL;
}

/* Follows a message about them. Returns false. */
static bool show_parameters(const argument_list *list) {
  fprintf(stderr, "note: the kernel is %s(", okl_kernel_name(list->kernel));
  for (int i = 0; i < list->count; ++i) {
    const okl_parameter_info *parameter = &list->items[i].parameter;
    const char *gap = parameter->type[strlen(parameter->type) - 1] == '*' ? "" : " ";
    fprintf(stderr, "%s%s%s%s", i ? ", " : "", parameter->type, gap, parameter->name);
  }
  fputs(")\n", stderr);
  return false;
}

argument *find_argument(const argument_list *list, const char *name) {
  argument *found = look_up(list, name, strlen(name));
  if (found) return found;
  fail("there is no parameter '%s'", name);
  show_parameters(list);
  return NULL;
}

/* ---- Numbers: sums and products of literals, parameters and defines ---- */

typedef struct reader {
  const argument_list *list;
  const argument *self;
  const char *at;
} reader;

static bool make_argument(const argument_list *list, argument *self);

static bool refuse(const reader *r, const char *wanted) {
  return fail("in %s=%s: expected %s at %s%s%s", r->self->parameter.name, r->self->text, wanted,
              *r->at ? "'" : "the end", r->at, *r->at ? "'" : "");
}

static bool take(reader *r, char sign) {
  r->at += strspn(r->at, " ");
  if (*r->at != sign) return false;
  ++r->at;
  return true;
}

static bool take_literal(const char **at, long double *out) {
  char *end;
  *out = strtold(*at, &end);
  if (end == *at) return false;
  *at = end + (*end == 'f');
  return true;
}

/* Memory stands for its number of elements. */
static bool read_parameter(reader *r, argument *named, long double *out) {
  if (!make_argument(r->list, named)) return false;
  size_t elements = named->value.bytes / named->element.bytes;
  *out = named->parameter.is_memory ? elements
                                    : load_number(part_of(named->element.runs->scalar), named->value.data);
  return true;
}

static const char *text_of_name(const reader *r, const char *name) {
  if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0) return *name == 't' ? "1" : "0";
  return okl_json_text(okl_json_find(okl_json_find(okl_kernel_properties(r->list->kernel), "defines"), name),
                       name);
}

static bool read_factor(reader *r, long double *out) {
  char name[OKL_NAME_BYTES];
  int length;
  r->at += strspn(r->at, " ");
  if (isdigit((unsigned char)*r->at) || sscanf(r->at, "%255[A-Za-z0-9_]%n", name, &length) != 1)
    return take_literal(&r->at, out) || refuse(r, "a number");
  argument *named = look_up(r->list, name, (size_t)length);
  const char *text = text_of_name(r, name);
  if (!named && (!take_literal(&text, out) || *text))
    return refuse(r, "a number, a parameter or a define that is a number");
  r->at += length;
  return !named || read_parameter(r, named, out);
}

static bool read_product(reader *r, long double *out) {
  if (!read_factor(r, out)) return false;
  for (long double factor; take(r, '*'); *out *= factor)
    if (!read_factor(r, &factor)) return false;
  return true;
}

static bool read_sum(reader *r, long double *out) {
  if (!read_product(r, out)) return false;
  for (long double term; take(r, '+') || take(r, '-');) {
    int sign = r->at[-1] == '-' ? -1 : 1;
    if (!read_product(r, &term)) return false;
    *out += sign * term;
  }
  return true;
}

/* The caller frees out->items, whatever comes of it. */
static bool read_numbers(reader *r, number_list *out) {
  if (!(out->items = calloc(strlen(r->at) + 1, sizeof *out->items))) return fail("out of memory");
  do
    if (!read_sum(r, &out->items[out->count++])) return false;
  while (take(r, ','));
  return !*r->at || refuse(r, "a comma");
}

static bool read_shape(reader *r, host_array *array) {
  do {
    reader start = *r;
    long double size;
    if (!read_sum(r, &size)) return false;
    if (array->rank == MOST_AXES) return refuse(&start, "no further axis");
    if (!store_number(OKL_UINT64, (char *)&array->shape[array->rank++], size))
      return refuse(&start, "a size, which is whole and not negative");
  } while (take(r, ','));
  return true;
}

/* ---- Values ---- */

static size_t count_numbers(const okl_element *element) {
  size_t count = 0;
  for (const okl_element_run *run = element->runs; run < element->runs + element->run_count; ++run)
    count += run->count * (part_of(run->scalar) == run->scalar ? 1 : 2);
  return count;
}

static bool make_listed(reader *r, argument *self, recipe *how) {
  const okl_parameter_info *parameter = &self->parameter;
  size_t each = count_numbers(&self->element);
  if (!read_numbers(r, &how->numbers)) return false;
  size_t count = how->numbers.count;
  if (parameter->is_memory ? count % each != 0 : count != each)
    return fail("'%s' is %s, which takes %zu number%s%s, not %zu", parameter->name, parameter->type, each,
                each == 1 ? "" : "s", parameter->is_memory ? " for each element" : "", count);
  self->value.rank = parameter->is_memory;
  *self->value.shape = count / each;
  return allocate_array(&self->value, parameter->name) && fill_with_numbers(&self->value, how);
}

static bool make_generated(reader *r, argument *self, const generator *kind, recipe *how) {
  if (!take(r, ':')) return refuse(r, kind->usage);
  if (!read_shape(r, &self->value) || (take(r, ':') && !read_numbers(r, &how->numbers))) return false;
  if (*r->at) return refuse(r, "a comma or a colon");
  if (how->numbers.count < kind->fewest_numbers || how->numbers.count > kind->most_numbers)
    return fail("in %s=%s: the form is %s", how->name, self->text, kind->usage);
  return allocate_array(&self->value, how->name) && (!kind->fill || kind->fill(&self->value, how));
}

bool read_argument_file(const argument *self, const char *path, host_array *out) {
  if (!read_npy(path, out) || !conform_array(out, path, &self->parameter, &self->element)) return false;
  return self->parameter.is_memory || out->bytes == self->element.bytes ||
         fail("'%s' is one %s, but '%s' holds %zu", self->parameter.name, self->parameter.type, path,
              out->bytes / self->element.bytes);
}

static bool names_file(const char *text) {
  const char *suffix = strrchr(text, '.');
  return *text == '/' || (suffix && (strcasecmp(suffix, ".npy") == 0 || strcasecmp(suffix, ".npz") == 0));
}

static bool make_value(reader *r, argument *self, recipe *how) {
  if (names_file(r->at)) return read_argument_file(self, r->at, &self->value);
  self->value.element = self->element;
  if (!self->parameter.is_memory) return make_listed(r, self, how);
  if (strcmp(r->at, "null") == 0) return true;
  size_t length = strcspn(r->at, ":");
  const generator *kind = find_generator(r->at, length);
  if (!kind && strncmp(r->at, "list:", strlen("list:")) != 0)
    return refuse(r, "FILE.npy, null, list:, zeros:, fill:, ramp:, random: or permutation:");
  r->at += length + !kind;
  return kind ? make_generated(r, self, kind, how) : make_listed(r, self, how);
}

static bool make_argument(const argument_list *list, argument *self) {
  if (self->is_made) return true;
  if (self->is_begun) return fail("the value of '%s' depends on itself", self->parameter.name);
  self->is_begun = true;
  recipe how = {.name = self->parameter.name, .seed = list->seed};
  self->is_made = make_value(&(reader){list, self, self->text}, self, &how);
  free(how.numbers.items);
  return self->is_made;
}

static bool assign(const argument_list *list, char *operand) {
  const char *text = split_assignment(operand);
  if (!text) return fail("expected NAME=VALUE, but got '%s'", operand) || show_parameters(list);
  argument *self = find_argument(list, operand);
  if (!self) return false;
  if (self->text) return fail("'%s' is given twice", operand);
  self->text = text;
  return true;
}

/* A parameter with no name is never read. */
static bool supply_if_unnamed(argument *self) {
  if (!*self->parameter.name) self->text = self->parameter.is_memory ? "null" : "0";
  return self->text;
}

bool make_arguments(argument_list *list, char **operands) {
  int count = okl_kernel_parameter_count(list->kernel);
  if (okl_kernel_is_native(list->kernel))
    return fail("a native kernel cannot be run: its parameters are unknown");
  if (!(list->items = calloc((size_t)count + 1, sizeof *list->items))) return fail("out of memory");
  for (; list->count < count; ++list->count)
    if (!check(okl_kernel_parameter(list->kernel, list->count, &list->items[list->count].parameter)) ||
        !check(okl_element_of_parameter(list->kernel, list->count, &list->items[list->count].element)))
      return false;
  for (; *operands; ++operands)
    if (!assign(list, *operands)) return false;
  for (int i = 0; i < count; ++i)
    if (!list->items[i].text && !supply_if_unnamed(&list->items[i]))
      return fail("no value is given for '%s'", list->items[i].parameter.name) || show_parameters(list);
  for (int i = 0; i < count; ++i)
    if (!make_argument(list, &list->items[i])) return false;
  return true;
}

void free_arguments(argument_list *list) {
  for (int i = 0; i < list->count; ++i) free(list->items[i].value.data);
  free(list->items);
}

okl_argument pass_by_value(const argument *self) {
  if (!self->element.is_plain_number) return okl_arg_bytes(self->value.data, (uint32_t)self->value.bytes);
  okl_dtype scalar = self->element.runs->scalar;
  long double value = load_number(scalar, self->value.data);
  return is_real(scalar) ? okl_arg_real((double)value)
         : value < 0     ? okl_arg_signed((int64_t)value)
                         : okl_arg_unsigned((uint64_t)value);
}
