/* Rank 0's part of a team's build: the only one that reads files. */
#include "lib/base/error.h"
#include "lib/base/surroundings.h"
#include "lib/bundle/attach.h"
#include "lib/bundle/team.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct desk {
  const okl_records *wishes;
  okl_records *answers, *kernels;
  okl_records jobs; /* Each has only its name. */
  int *loads;       /* Of each rank. */
} desk;

okl_rank_text okl_spell_rank(int rank) {
  okl_rank_text text;
  snprintf(text.digits, sizeof text.digits, "%d", rank);
  return text;
}

okl_status okl_read_wish(const okl_record *wish, okl_order *order, okl_json **properties) {
  const char *path = okl_get(wish, OKL_WISH_PATH);
  okl_status status = okl_json_parse(okl_get(wish, OKL_WISH_PROPERTIES), properties);
  *order = (okl_order){.input = {path, NULL},
                       .name = okl_get(wish, OKL_WISH_NAME),
                       .properties = *properties,
                       .is_layered = true};
  if (okl_says(wish, OKL_WISH_FORM, "text"))
    order->input = (okl_input){*path ? path : NULL, okl_get(wish, OKL_WISH_TEXT)};
  return status == OKL_OK ? okl_find_mode(okl_get(wish, OKL_WISH_MODE), &order->mode) : status;
}

/* Not of all the properties, so that a define which the source never reads makes no job. */
static okl_status name_job(const okl_record *wish, const okl_json *properties, const okl_record *kernel,
                           okl_digest *out) {
  const okl_json *options = okl_json_find(properties, "okl");
  char *printed = NULL;
  okl_status status = options ? okl_json_print(options, 0, &printed) : OKL_OK;
  okl_hash hash = {0};
  okl_hash_add_string(&hash, printed ? printed : "");
  okl_hash_add_string(&hash, okl_get(wish, OKL_WISH_HARDWARE));
  okl_hash_add_string(&hash, okl_get(wish, OKL_WISH_MODE));
  okl_hash_add_string(&hash, okl_get(wish, OKL_WISH_NAME));
  okl_hash_add_string(&hash, okl_get(kernel, OKL_KERNEL_SOURCE));
  *out = okl_digest_of_hash(hash);
  free(printed);
  return status;
}

/* The least busy of the wish's volunteers. */
static int choose_builder(desk *self, const okl_record *wish) {
  okl_run volunteers = okl_find_records(self->wishes, OKL_VOLUNTEER_RECORD, okl_get(wish, OKL_WISH_ID), NULL);
  int best = 0;
  okl_each (volunteer, &volunteers) {
    int rank = (int)strtol(okl_get(*volunteer, OKL_VOLUNTEER_RANK), NULL, 10);
    if (volunteer == volunteers.items || self->loads[rank] < self->loads[best]) best = rank;
  }
  ++self->loads[best];
  return best;
}

static okl_status offer_binaries(desk *self, okl_run binaries, const char *job) {
  okl_status status = OKL_OK;
  okl_each (binary, &binaries) {
    okl_field fields[OKL_BINARY_FIELDS];
    memcpy(fields, (*binary)->fields, sizeof fields);
    fields[OKL_BINARY_NAME] = okl_field_of(job);
    if (status == OKL_OK)
      status = okl_add_record(self->answers, OKL_BINARY_RECORD, OKL_BINARY_FIELDS, fields, NULL);
  }
  return status;
}

static okl_status add_answer(desk *self, const okl_record *wish, const okl_lookup *found, const char *job) {
  const okl_record *kernel = found->kernel;
  bool is_new = !okl_find_record(&self->jobs, 0, job);
  okl_rank_text builder = is_new ? okl_spell_rank(choose_builder(self, wish)) : (okl_rank_text){""};
  const okl_field fields[OKL_ANSWER_FIELDS] = {
      wish->fields[OKL_WISH_ID], okl_field_of(job), okl_field_of(builder.digits),
      kernel->fields[OKL_KERNEL_SOURCE], kernel->fields[OKL_KERNEL_PATH]};
  okl_record *source = okl_find_record(&found->set, OKL_SOURCE_RECORD, okl_get(kernel, OKL_KERNEL_SOURCE));
  okl_status status = okl_add_record(&self->jobs, 0, 1, &fields[OKL_ANSWER_JOB], NULL);
  if (status == OKL_OK) status = okl_share_record(self->answers, source);
  if (status == OKL_OK && is_new) status = offer_binaries(self, okl_binaries_found(found), job);
  return status == OKL_OK ? okl_add_record(self->answers, OKL_ANSWER_RECORD, OKL_ANSWER_FIELDS, fields, NULL)
                          : status;
}

static okl_status answer(desk *self, const okl_record *wish) {
  okl_order order;
  okl_json *properties;
  okl_lookup found = {0};
  okl_digest job;
  okl_status status = okl_read_wish(wish, &order, &properties);
  if (status == OKL_OK) status = okl_look_up_source(order, &found);
  if (status == OKL_OK) status = name_job(wish, properties, found.kernel, &job);
  if (status == OKL_OK) status = add_answer(self, wish, &found, job.digits);
  if (status == OKL_OK && okl_variable("OKL_RECORD"))
    status = okl_share_kernel(self->kernels, &found.set, found.kernel);
  okl_clear_records(&found.set);
  okl_json_free(properties);
  return status;
}

okl_status okl_answer_wishes(const okl_records *wishes, int team_size, okl_records *answers,
                             okl_records *kernels) {
  desk self = {wishes, answers, kernels, .loads = calloc((size_t)team_size, sizeof(int))};
  okl_status status = self.loads ? OKL_OK : okl_fail_no_memory();
  okl_run all = okl_find_records(wishes, OKL_WISH_RECORD, NULL, NULL);
  okl_each (wish, &all)
    if (status == OKL_OK) status = answer(&self, *wish);
  okl_clear_records(&self.jobs);
  free(self.loads);
  return status;
}
