/* Finds and opens headers, through the request's reader. */
#include "okl/front/preprocess/preprocessor.h"

#include <errno.h>

/* Counted for each search, so that tiny headers cannot include each other for minutes. */
enum { SEARCH_BYTES = 1024 };

const char *okl_take_header_name(okl_preprocessor *pp, okl_token_span *tokens, okl_location where) {
  const okl_token *first = tokens->first, *last = first;
  okl_text name = {.arena = &pp->unit->arena};
  if (first != tokens->end && first->kind == OKL_TOKEN_STRING) {
    okl_text_add(&name, first->name->text + 1, (size_t)first->name->length - 2);
  } else if (first != tokens->end && first->kind == '<') {
    while (last != tokens->end && last->kind != '>') ++last;
    if (last != tokens->end) okl_spell(pp, (okl_token_span){first + 1, last}, &name);
  }
  if (!name.length) {
    okl_error(pp->unit, where, "expected a header's name, as \"name\" or <name>");
    return NULL;
  }
  tokens->first = last + 1;
  return name.bytes;
}

static int read_header(okl_preprocessor *pp, const char *name, const char *includer, okl_included *out) {
  const okl_request *request = pp->unit->request;
  okl_spend_bytes(pp, SEARCH_BYTES + strlen(name));
  *out = (okl_included){.path = name};
  if (!request->read_include) return ENOENT;
  int failure = request->read_include(request->reader_context, name, includer, out);
  if (failure == ENOMEM) longjmp(*pp->unit->arena.escape, OKL_ESCAPE_NO_MEMORY);
  return failure;
}

bool okl_has_include(okl_preprocessor *pp, const char *name, const char *includer) {
  if (okl_is_standard_header(name)) return true;
  okl_included header;
  int failure = read_header(pp, name, includer, &header);
  if (!failure) okl_spend_bytes(pp, header.length);
  return failure != ENOENT;
}

/* A file is known by its text, since many paths may lead to it. */
static const okl_name *identity_of(okl_preprocessor *pp, const okl_source *source) {
  return okl_intern(pp->unit, source->text, source->length);
}

void okl_include_only_once(okl_preprocessor *pp, const okl_source *source) {
  if (okl_map_get(&pp->read_once, source)) return;
  okl_map_put(&pp->unit->arena, &pp->read_once, source, source);
  okl_map_put(&pp->unit->arena, &pp->read_once, identity_of(pp, source), source);
}

static void report_missing(okl_unit *unit, const char *name, okl_location where) {
  if (!unit->request->skip_missing_headers) okl_fatal(unit, where, "cannot find the header '%s'", name);
  okl_warning(unit, where, "cannot find the header '%s', so it is skipped", name);
}

void okl_include(okl_preprocessor *pp, const char *name, const char *includer, okl_location where) {
  okl_unit *unit = pp->unit;
  okl_check_nesting(pp, pp->text_depth, where, "includes");
  okl_included header;
  int failure = read_header(pp, name, includer, &header);
  if (failure == ENOENT) {
    if (okl_is_standard_header(name)) okl_include_standard_header(pp, name);
    else report_missing(unit, name, where);
    return;
  }
  if (failure) okl_fatal(unit, where, "cannot read the header '%s': %s", header.path, strerror(failure));

  const char *path = okl_intern_string(unit, header.path)->text;
  okl_source *source = okl_load_text(pp, path, header.text, header.length);
  if (pp->read_once.count && okl_map_get(&pp->read_once, identity_of(pp, source))) return;
  source->included_at = where;
  okl_push_text(pp, source, path);
}
