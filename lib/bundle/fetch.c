/* Chooses a bundle's kernel by its name and properties, and builds it. */
#include "lib/base/error.h"
#include "lib/bundle/attach.h"
#include "lib/bundle/binaries.h"
#include "lib/bundle/bundle.h"
#include "lib/bundle/source.h"
#include "lib/core/json.h"

#include <stdlib.h>

static bool are_equal(const okl_json *a, const okl_json *b) {
  if (okl_json_size(a) != okl_json_size(b) || strcmp(okl_json_text(a, ""), okl_json_text(b, "")) != 0)
    return false;
  for (a = okl_json_at(a, 0), b = okl_json_at(b, 0); a; a = okl_json_next(a), b = okl_json_next(b))
    if (!are_equal(a, b)) return false;
  return true;
}

/* Not okl_json_find, to which a `/` in a macro's name would be part of a path. */
static bool has_member(const okl_json *object, const okl_json *sought) {
  okl_each_member(member, object) {
    if (okl_json_key(member) && okl_json_key(sought) &&
        strcmp(okl_json_key(member), okl_json_key(sought)) == 0)
      return are_equal(member, sought);
  }
  return false;
}

static bool agrees(const okl_json *asked, const okl_json *held, const okl_record *kernel) {
  okl_each_member(define, okl_json_find(asked, "defines")) {
    if (!has_member(okl_json_find(held, "defines"), define)) return false;
  }
  const okl_json *includes = okl_json_find(asked, "includes"), *headers = okl_json_find(asked, "headers");
  const char *file = okl_json_text(okl_json_find(asked, "file"), NULL);
  return (!includes || has_member(held, includes)) && (!headers || has_member(held, headers)) &&
         (!file || okl_path_likeness(file, okl_get(kernel, OKL_KERNEL_FILE)));
}

/* How many of the values in `held` were not asked for. */
static int count_extras(const okl_json *held, const okl_json *asked) {
  int count = 0;
  okl_each_member(member, held) {
    if (okl_json_kind_of(member) != OKL_JSON_OBJECT) count += !has_member(asked, member);
    else if (okl_json_key(member)) count += count_extras(member, okl_json_find(asked, okl_json_key(member)));
  }
  return count;
}

typedef struct choice {
  okl_record *kernel;
  okl_json *properties; /* Its own. */
  bool has_asked_defines, is_ambiguous;
  int extras;
} choice;

/* Leaves the better in *best. Kernels with just the defines that were asked for hide those that have more. */
static void weigh(choice *best, choice *other) {
  if (best->kernel && best->has_asked_defines > other->has_asked_defines) return;
  if (best->kernel && best->has_asked_defines == other->has_asked_defines) {
    other->is_ambiguous = best->is_ambiguous |=
        !okl_says(best->kernel, OKL_KERNEL_ESSENCE, okl_get(other->kernel, OKL_KERNEL_ESSENCE));
    if (best->extras <= other->extras) return;
  }
  choice worse = *best;
  *best = *other;
  *other = worse;
}

static okl_status consider(okl_record *kernel, const okl_json *asked, choice *best) {
  choice other = {.kernel = kernel};
  okl_status status = okl_json_parse(okl_get(kernel, OKL_KERNEL_PROPERTIES), &other.properties);
  if (status == OKL_OK && agrees(asked, other.properties, kernel)) {
    other.has_asked_defines =
        !count_extras(okl_json_find(other.properties, "defines"), okl_json_find(asked, "defines"));
    other.extras = count_extras(other.properties, asked);
    weigh(best, &other);
  }
  okl_json_free(other.properties);
  return status;
}

static okl_status refuse(okl_order order, const okl_records *set, const char *fault) {
  enum { MOST_LISTED = 8 };
  okl_set_message("the bundle has %s; it has:", fault);
  int count = 0;
  okl_run kernels = okl_find_records(set, OKL_KERNEL_RECORD, order.name, NULL);
  okl_each (kernel, &kernels) {
    if (!okl_stands_for_mode(set, *kernel, order.mode->name) || count++ > MOST_LISTED) continue;
    if (count > MOST_LISTED) okl_set_message("%s\n  and more", okl_error_message());
    else
      okl_set_message("%s\n  %s of '%s' with %s", okl_error_message(), order.name,
                      okl_get(*kernel, OKL_KERNEL_FILE), okl_get(*kernel, OKL_KERNEL_PROPERTIES));
  }
  return OKL_ERROR_SOURCE;
}

static okl_status choose(okl_order order, const okl_records *set, choice *best) {
  okl_run kernels = okl_find_records(set, OKL_KERNEL_RECORD, order.name, NULL);
  if (!kernels.count) return okl_fail(OKL_ERROR_SOURCE, "the bundle has no kernel named '%s'", order.name);
  okl_json *asked;
  okl_status status = okl_device_layer(order.device, "kernel", order.properties, &asked);
  okl_each (kernel, &kernels)
    if (status == OKL_OK && okl_stands_for_mode(set, *kernel, order.mode->name))
      status = consider(*kernel, asked, best);
  if (status == OKL_OK && !best->kernel) status = refuse(order, set, "no kernel with these properties");
  else if (status == OKL_OK && best->is_ambiguous)
    status = refuse(order, set, "several kernels with these properties");
  if (status == OKL_OK) status = okl_json_merge(best->properties, asked);
  okl_json_free(asked);
  return status == OKL_OK ? okl_check_mode(best->kernel, order.mode) : status;
}

static okl_status fetch(okl_order order, const okl_records *set, okl_kernel **out) {
  choice best = {0};
  okl_status status = choose(order, set, &best);
  order.properties = best.properties;
  order.is_layered = true;
  if (status == OKL_OK)
    status = okl_load_or_rebuild(okl_with_source_of(order, set, best.kernel),
                                 okl_binaries_of(set, best.kernel), out);
  okl_json_free(best.properties);
  return status;
}

okl_status okl_bundle_kernel(okl_bundle *bundle, okl_device *device, const char *name, const char *properties,
                             okl_kernel **out) {
  if (out) *out = NULL;
  if (!bundle || !device || !name || !out) return okl_fail_null("bundle, device, name or out");
  okl_json *own = NULL;
  okl_status status = properties ? okl_json_parse(properties, &own) : OKL_OK;
  if (status != OKL_OK) return status;
  pthread_rwlock_rdlock(&bundle->lock);
  status = fetch((okl_order){.mode = device->mode, .device = device, .name = name, .properties = own},
                 &bundle->set, out);
  pthread_rwlock_unlock(&bundle->lock);
  okl_json_free(own);
  return status;
}
