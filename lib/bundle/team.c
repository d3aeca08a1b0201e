/* A team's build, in three trips up and down its tree: wishes go up and their sources down; binaries go up
 * from their builders and down to those who want them; and then all agree on the outcome. */
#include "lib/bundle/team.h"

#include "lib/base/error.h"
#include "lib/bundle/attach.h"
#include "lib/bundle/binaries.h"
#include "lib/bundle/exchange.h"

#include <stdlib.h>

/* The least loaded of so many is nearly the least loaded of all. */
enum { MOST_VOLUNTEERS = 16 };

typedef struct member {
  okl_exchange exchange;
  okl_device *device;
  int count;
  okl_record **wishes;                  /* One for each kernel of this rank's list. */
  okl_records own;                      /* Those, and this rank as their volunteer. */
  okl_records below[OKL_MOST_CHILDREN]; /* The wishes of each child's subtree. */
  okl_records answers, binaries;
  okl_records kernels; /* On rank 0, for OKL_RECORD. */
} member;

/* Once a rank has failed it does no more work, but still sends and receives. */
#define attempt(self, call)                                                                                  \
  do {                                                                                                       \
    if ((self)->exchange.status == OKL_OK) okl_note_outcome(&(self)->exchange, call);                        \
  } while (0)

/* ---- Wishes ---- */

typedef struct wishing {
  member *self;
  const okl_wanted_kernel *wanted;
  okl_record **out;
} wishing;

static okl_status volunteer(member *self, okl_field wish, okl_hash lot) {
  okl_rank_text rank = okl_spell_rank(self->exchange.team->rank);
  okl_hash_add_string(&lot, rank.digits);
  okl_digest spelt = okl_digest_of_hash(lot);
  const okl_field fields[OKL_VOLUNTEER_FIELDS] = {wish, {spelt.digits, 8}, okl_field_of(rank.digits)};
  return okl_add_record(&self->own, OKL_VOLUNTEER_RECORD, OKL_VOLUNTEER_FIELDS, fields, NULL);
}

static okl_status add_wish(okl_build *probe, void *context) {
  const wishing *job = context;
  okl_input input = job->wanted->input;
  char *properties;
  okl_status status = okl_json_print(probe->properties, 0, &properties);
  if (status != OKL_OK) return status;
  okl_digest hardware = okl_digest_of_hash(probe->recipe.code);
  okl_field fields[OKL_WISH_FIELDS] = {[OKL_WISH_HARDWARE] = okl_field_of(hardware.digits),
                                       [OKL_WISH_MODE] = okl_field_of(probe->order.mode->name),
                                       [OKL_WISH_NAME] = okl_field_of(job->wanted->name),
                                       [OKL_WISH_PROPERTIES] = okl_field_of(properties),
                                       [OKL_WISH_FORM] = okl_field_of(input.text ? "text" : "file"),
                                       [OKL_WISH_PATH] = okl_field_of(input.path ? input.path : ""),
                                       [OKL_WISH_TEXT] = okl_field_of(input.text ? input.text : "")};
  okl_hash hash = {0};
  for (int i = OKL_WISH_ID + 1; i < OKL_WISH_FIELDS; ++i)
    okl_hash_add(&hash, fields[i].bytes, fields[i].length);
  okl_digest id = okl_digest_of_hash(hash);
  fields[OKL_WISH_ID] = okl_field_of(id.digits);
  status = okl_add_record(&job->self->own, OKL_WISH_RECORD, OKL_WISH_FIELDS, fields, job->out);
  free(properties);
  return status == OKL_OK ? volunteer(job->self, fields[OKL_WISH_ID], hash) : status;
}

/* The code of a fixed kernel, under the wish's properties, sums up all of the hardware that matters to it.
 * Asking for it as if to load a binary looks for no compiler. */
static okl_status make_wish(member *self, const okl_wanted_kernel *wanted, okl_record **out) {
  static const char probe[] = "@kernel void probe(int *x) { for (int b = 0; b < 2; ++b; @outer)"
                              " for (int i = 0; i < 2; ++i; @inner) x[2 * b + i] = 0; }";
  if ((!wanted->input.path && !wanted->input.text) || !wanted->name)
    return okl_fail(OKL_ERROR_ARGUMENT, "okl_team_build: a wanted kernel's source or name is NULL");
  okl_json *properties = NULL;
  okl_status status = wanted->properties ? okl_json_parse(wanted->properties, &properties) : OKL_OK;
  okl_order order = {.mode = self->device->mode,
                     .device = self->device,
                     .input = {.text = probe},
                     .name = "probe",
                     .properties = properties,
                     .binary = &(okl_binary){.target = ""},
                     .is_prepared = true};
  if (status == OKL_OK) status = okl_run_build(order, add_wish, &(wishing){self, wanted, out});
  okl_json_free(properties);
  return status;
}

static okl_status make_wishes(member *self, const okl_wanted_kernel *wanted, okl_kernel **kernels) {
  if (self->count < 0 || (self->count && (!self->device || !wanted || !kernels)))
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "okl_team_build: count is negative, or device, wanted or kernels is NULL");
  if (!(self->wishes = calloc((size_t)self->count + 1, sizeof(okl_record *)))) return okl_fail_no_memory();
  okl_status status = OKL_OK;
  for (int i = 0; i < self->count && status == OKL_OK; ++i)
    status = make_wish(self, &wanted[i], &self->wishes[i]);
  return status;
}

static okl_status drop_surplus_volunteers(const okl_records *all, okl_records *out) {
  okl_run wishes = okl_find_records(all, OKL_WISH_RECORD, NULL, NULL);
  okl_status status = okl_share_run(out, wishes);
  okl_each (wish, &wishes) {
    okl_run volunteers = okl_find_records(all, OKL_VOLUNTEER_RECORD, okl_get(*wish, OKL_WISH_ID), NULL);
    if (volunteers.count > MOST_VOLUNTEERS) volunteers.count = MOST_VOLUNTEERS;
    if (status == OKL_OK) status = okl_share_run(out, volunteers);
  }
  return status;
}

static void gather_wishes(member *self) {
  okl_exchange *exchange = &self->exchange;
  okl_records all = {0}, fewer = {0};
  attempt(self, okl_merge_records(&all, &self->own));
  for (int i = 0; i < exchange->child_count; ++i) {
    okl_receive_records(exchange, exchange->children[i], &self->below[i]);
    attempt(self, okl_merge_records(&all, &self->below[i]));
  }
  attempt(self, drop_surplus_volunteers(&all, &fewer));
  if (exchange->parent >= 0) okl_send_records(exchange, exchange->parent, &fewer);
  else attempt(self, okl_answer_wishes(&fewer, exchange->team->size, &self->answers, &self->kernels));
  okl_clear_records(&all);
  okl_clear_records(&fewer);
}

/* ---- Passing records on ---- */

static okl_record *answer_to(const member *self, const okl_record *wish) {
  return okl_find_record(&self->answers, OKL_ANSWER_RECORD, okl_get(wish, OKL_WISH_ID));
}

static okl_run binaries_for(const okl_records *set, const okl_record *answer) {
  return okl_find_records(set, OKL_BINARY_RECORD, okl_get(answer, OKL_ANSWER_JOB), NULL);
}

/* What `set`, which is the answers or the binaries, has for some wishes. */
static okl_status select_for(const member *self, const okl_records *wishes, const okl_records *set,
                             okl_records *out) {
  okl_status status = OKL_OK;
  okl_run all = okl_find_records(wishes, OKL_WISH_RECORD, NULL, NULL);
  okl_each (wish, &all) {
    const okl_record *answer = answer_to(self, *wish);
    const okl_run runs[] = {
        okl_find_records(set, OKL_SOURCE_RECORD, okl_get(answer, OKL_ANSWER_SOURCE), NULL),
        binaries_for(set, answer),
        okl_find_records(set, OKL_ANSWER_RECORD, okl_get(*wish, OKL_WISH_ID), NULL)};
    for (size_t i = 0; i < sizeof runs / sizeof *runs && status == OKL_OK; ++i)
      status = okl_share_run(out, runs[i]);
  }
  return status;
}

static void gather(member *self, okl_records *set) {
  okl_exchange *exchange = &self->exchange;
  for (int i = 0; i < exchange->child_count; ++i) okl_receive_records(exchange, exchange->children[i], set);
  if (exchange->parent >= 0) okl_send_records(exchange, exchange->parent, set);
}

/* Each subtree gets only its own part, and the largest goes first. */
static void scatter(member *self, okl_records *set) {
  okl_exchange *exchange = &self->exchange;
  if (exchange->parent >= 0) okl_receive_records(exchange, exchange->parent, set);
  for (int i = exchange->child_count; i--;) {
    okl_records part = {0};
    if (set->count) attempt(self, select_for(self, &self->below[i], set, &part));
    okl_send_records(exchange, exchange->children[i], &part);
    okl_clear_records(&part);
  }
}

/* ---- Compiling and loading ---- */

/* Only a job's builder shows its warnings. The caller frees *properties. */
static okl_status order_for(const member *self, const okl_record *wish, okl_order *order,
                            okl_json **properties) {
  const okl_record *answer = answer_to(self, wish);
  okl_status status = okl_read_wish(wish, order, properties);
  *order = okl_with_source(*order, &self->answers, okl_get(answer, OKL_ANSWER_SOURCE),
                           okl_get(answer, OKL_ANSWER_PATH));
  order->device = self->device;
  order->is_quiet = true;
  return status;
}

/* Adds no compile if an attached bundle's binary will do. */
static okl_status plan_job(member *self, const okl_record *wish, okl_compile *compiles, size_t *count) {
  const okl_record *answer = answer_to(self, wish);
  if (!okl_says(answer, OKL_ANSWER_BUILDER, okl_spell_rank(self->exchange.team->rank).digits)) return OKL_OK;
  okl_compile compile = {.name = okl_get(answer, OKL_ANSWER_JOB), .essence = ""};
  okl_kernel *loaded = NULL;
  okl_status status = order_for(self, wish, &compile.order, &compile.properties);
  if (status == OKL_OK) status = okl_load_from(compile.order, binaries_for(&self->answers, answer), &loaded);
  compile.order.is_quiet = false;
  if (loaded) okl_json_free(compile.properties);
  else compiles[(*count)++] = compile;
  okl_kernel_free(loaded);
  return status;
}

static okl_status compile_own_jobs(member *self) {
  okl_run wishes = okl_find_records(&self->own, OKL_WISH_RECORD, NULL, NULL);
  okl_compile *compiles = calloc(wishes.count + 1, sizeof *compiles);
  if (!compiles) return okl_fail_no_memory();
  okl_status status = OKL_OK;
  size_t count = 0;
  okl_each (wish, &wishes)
    if (status == OKL_OK) status = plan_job(self, *wish, compiles, &count);
  return okl_run_compiles(status, compiles, count, &self->binaries);
}

/* A rank that cannot load what it was sent, as with an older C library, compiles for itself. */
static okl_status load(const member *self, const okl_record *wish, okl_kernel **out) {
  const okl_record *answer = answer_to(self, wish);
  okl_run binaries = binaries_for(&self->binaries, answer);
  if (!binaries.count) binaries = binaries_for(&self->answers, answer);
  okl_order order;
  okl_json *properties;
  okl_status status = order_for(self, wish, &order, &properties);
  if (status == OKL_OK) status = okl_load_from(order, binaries, out);
  if (status == OKL_OK && !*out) status = okl_build_kernel(order, out);
  okl_json_free(properties);
  return status == OKL_OK ? okl_kernel_wait(*out) : status;
}

/* ---- The whole ---- */

static void take_part(member *self, const okl_wanted_kernel *wanted, okl_kernel **kernels) {
  attempt(self, make_wishes(self, wanted, kernels));
  gather_wishes(self);
  scatter(self, &self->answers);

  attempt(self, compile_own_jobs(self));
  gather(self, &self->binaries);
  scatter(self, &self->binaries);

  for (int i = 0; i < self->count; ++i) attempt(self, load(self, self->wishes[i], &kernels[i]));
  okl_run recorded = okl_find_records(&self->kernels, OKL_KERNEL_RECORD, NULL, NULL);
  okl_each (kernel, &recorded) attempt(self, okl_record_kernel(&self->kernels, *kernel));
  okl_records nothing = {0};
  gather(self, &nothing);
  scatter(self, &nothing);
}

okl_status okl_team_build(const okl_team *team, okl_device *device, int count,
                          const okl_wanted_kernel *wanted, okl_kernel **kernels) {
  for (int i = 0; kernels && i < count; ++i) kernels[i] = NULL;
  if (!team || !team->send || !team->receive || team->rank < 0 || team->rank >= team->size)
    return okl_fail(OKL_ERROR_ARGUMENT,
                    "okl_team_build: the team is NULL, or lacks its functions or a valid rank");
  member self = {.device = device, .count = count};
  okl_start_exchange(team, &self.exchange);
  take_part(&self, wanted, kernels);

  for (int i = 0; i < self.exchange.child_count; ++i) okl_clear_records(&self.below[i]);
  okl_records *sets[] = {&self.own, &self.answers, &self.binaries, &self.kernels};
  for (size_t i = 0; i < sizeof sets / sizeof *sets; ++i) okl_clear_records(sets[i]);
  free(self.wishes);
  if (self.exchange.status == OKL_OK) return OKL_OK;
  for (int i = 0; kernels && i < count; ++i) {
    okl_kernel_free(kernels[i]);
    kernels[i] = NULL;
  }
  return okl_fail(self.exchange.status, "%s", self.exchange.message);
}
