/* Describes a checked kernel's sites and objects, for the run time's reports. */
#include "okl/emit/check/instrumenter.h"

#include <string.h>

/* The other tags are for the further instances of local variables, as in a recursion. */
enum { MOST_VARIABLES = OKL_TAGS / 2 };

static const char *keep_string(okl_unit *unit, const char *string) {
  return string ? okl_arena_copy(unit->kept, string, strlen(string)) : NULL;
}

bool okl_is_library_helper(const okl_symbol *helper) {
  /* All its tokens have the place of its first use. */
  const okl_node *body = helper->definition;
  return body && memcmp(&body->location, &helper->location, sizeof(okl_location)) == 0;
}

okl_node *okl_add_site(okl_instrumenter *state, okl_check_site site, okl_location at) {
  okl_unit *unit = state->unit;
  if (state->sites.count == OKL_MOST_SITES)
    okl_fatal(unit, at, "check mode takes at most %d accesses and subscripts in a kernel", OKL_MOST_SITES);
  okl_citation citation = okl_cite(unit, at);
  site.place = keep_string(unit, citation.place);
  site.excerpt = keep_string(unit, citation.excerpt);
  site.name = keep_string(unit, site.name);
  site.is_in_helper = state->helper;
  site.is_in_library = state->helper && okl_is_library_helper(state->helper);
  if (site.how && site.bytes > state->largest_access) state->largest_access = site.bytes;
  okl_push(&unit->arena, &state->sites, site);
  return okl_make_integer(unit, OKL_I32, state->sites.count - 1, at);
}

/* What the passes made shared, they also made free of races. */
okl_check_space okl_space_of(const okl_symbol *variable) {
  if (variable->is_made_shared) return OKL_CHECK_LOCAL;
  if (variable->storage == OKL_STORAGE_SHARED) return OKL_CHECK_SHARED;
  return variable->storage == OKL_STORAGE_EXCLUSIVE ? OKL_CHECK_EXCLUSIVE : OKL_CHECK_LOCAL;
}

/* `type` is subscripted once if `is_pointer`, and then for as long as it is an array. */
static okl_check_object describe(okl_unit *unit, const okl_symbol *symbol, bool is_pointer) {
  const okl_type *type = symbol->type;
  OKL_LIST(int64_t) strides = {0};
  for (; is_pointer || type->kind == OKL_TYPE_ARRAY; is_pointer = false) {
    type = type->base;
    okl_push(unit->kept, &strides, okl_size_of(type) ? okl_size_of(type) : 1);
  }
  return (okl_check_object){.name = keep_string(unit, symbol->name ? symbol->name->text : ""),
                            .space = okl_space_of(symbol),
                            .is_restricted = symbol->type->qualifiers & OKL_RESTRICT,
                            .is_read_only = type->qualifiers & OKL_CONST,
                            .bytes = okl_size_of(symbol->type),
                            .rank = strides.count,
                            .strides = strides.items};
}

okl_node *okl_tag_for(okl_instrumenter *state, const okl_symbol *variable) {
  okl_unit *unit = state->unit;
  int *tag = okl_map_record(&unit->arena, &state->tags, variable, sizeof *tag);
  if (!*tag) {
    if (state->variables.count == MOST_VARIABLES)
      okl_fatal(unit, variable->location, "check mode takes at most %d arrays in a kernel", MOST_VARIABLES);
    *tag = OKL_FIRST_VARIABLE_TAG + state->variables.count;
    okl_push(&unit->arena, &state->variables, describe(unit, variable, false));
  }
  return okl_make_integer(unit, OKL_I32, *tag, variable->location);
}

okl_node *okl_bytes_of(okl_unit *unit, const okl_symbol *variable) {
  const okl_type *type = variable->type;
  okl_location at = variable->location;
  if (!type->length_symbol) return okl_make_integer(unit, OKL_I64, okl_size_of(type), at);
  return okl_make_binary(unit, OKL_MULTIPLY, okl_make_variable(unit, type->length_symbol, at),
                         okl_make_integer(unit, OKL_I64, okl_size_of(type->base), at));
}

#define KEEP_LIST(unit, list)                                                                                \
  ((void *)okl_arena_copy((unit)->kept, (list).items, sizeof *(list).items * (size_t)(list).count))

okl_checks okl_keep_tables(okl_instrumenter *state) {
  okl_unit *unit = state->unit;
  bool has_excuses = false;
  okl_each (loop, &state->loops) {
    loop->index = keep_string(unit, loop->index);
    has_excuses |= loop->is_excused;
  }
  return (okl_checks){.sites = KEEP_LIST(unit, state->sites),
                      .loops = KEEP_LIST(unit, state->loops),
                      .variables = KEEP_LIST(unit, state->variables),
                      .variable_count = state->variables.count,
                      .largest_access = state->largest_access,
                      .has_excuses = has_excuses,
                      .settings = unit->request->check};
}

const okl_checks *okl_checks_for(okl_unit *unit, okl_checks tables, const okl_lowered_kernel *kernel) {
  const okl_symbol *function = kernel->function;
  int count = function->parameters.count + (kernel->workspace != NULL);
  okl_check_object *parameters = okl_arena_array(unit->kept, okl_check_object, count);
  for (int i = 0; i < count; ++i) {
    const okl_symbol *parameter =
        i < function->parameters.count ? function->parameters.items[i] : kernel->workspace;
    parameters[i] = describe(unit, parameter, parameter->type->kind == OKL_TYPE_POINTER);
    parameters[i].space = OKL_CHECK_GLOBAL;
  }
  okl_checks *checks = okl_arena_new(unit->kept, okl_checks);
  *checks = tables;
  checks->kernel = keep_string(unit, function->name->text);
  checks->parameters = parameters;
  checks->parameter_count = count;
  return checks;
}
