/* Records the launches of statements, and replays them with other memory and numbers. */
#include "lib/array/fusion/replay.h"

#include <pthread.h>
#include <stdlib.h>

enum { SETS = 64, WAYS = 4, MOST_LAUNCHES = 32, MOST_ARGUMENTS = 1024 };
/* A replay has all its temporaries at once. A statement with larger ones takes long enough anyway. */
enum { MOST_TEMPORARY_BYTES = 1 << 20 };

typedef struct launch {
  const okl_kernel *kernel;
  int first, count; /* Of the arguments. */
} launch;

/* An argument that comes from a capture or, counting on from the last of those, from a temporary. */
typedef struct patch {
  uint16_t argument;
  uint8_t source, dtype; /* The type is that of a number's parameter, and OKL_BYTE for memory. */
} patch;

typedef struct script {
  size_t freed_kernels; /* When it was recorded. */
  okl_statement_facts facts;
  int launch_count, argument_count, patch_count, temporary_count;
  size_t temporary_bytes[OKL_MOST_TEMPORARIES];
} script;

/* One allocation. */
typedef struct statement {
  script script;
  const char *text, *names;
  size_t key_length;
  launch *launches;
  okl_argument *arguments;
  okl_term *terms; /* As they were captured. Only the inspected numbers are read. */
  patch *patches;
  uint64_t key[];
} statement;

/* ---- The thread's table ---- */

typedef struct way {
  uint64_t hash;
  statement *statement;
} way;

typedef struct table {
  way sets[SETS][WAYS];       /* The newest first. */
  uint64_t seen[SETS * WAYS]; /* Hashes of assignments that have run and were not recorded. */
} table;

static _Thread_local table *known;
static pthread_key_t table_owner;

static void free_table(void *own) {
  for (int i = 0; i < SETS * WAYS; ++i) free(((table *)own)->sets[i / WAYS][i % WAYS].statement);
  free(own);
  known = NULL;
}

static void make_table_owner(void) { pthread_key_create(&table_owner, free_table); }

static bool make_table(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_table_owner);
  if ((known = calloc(1, sizeof *known)) && pthread_setspecific(table_owner, known) != 0) free_table(known);
  return known;
}

/* ---- Replaying ---- */

/* The first word tells text from nodes. */
static bool has_key(const statement *candidate, const okl_statement_key *key) {
  if (candidate->key_length != key->length) return false;
  for (size_t i = 0; i < key->length; ++i)
    if (candidate->key[i] != key->words[i]) return false;
  return !key->text || (strcmp(candidate->text, key->text) == 0 && strcmp(candidate->names, key->names) == 0);
}

static bool still_holds(const statement *found, const okl_statement_key *key) {
  const okl_statement_facts *facts = &found->script.facts;
  const okl_store *target = key->stores[facts->target];
  if (found->script.freed_kernels != okl_freed_kernels || (key->text && target && target->readers))
    return false;
  for (uint32_t left = facts->inspected; left; left &= left - 1)
    if (found->terms[__builtin_ctz(left)].as.u != key->terms[__builtin_ctz(left)].as.u) return false;
  return true;
}

static statement *find(const okl_statement_key *key) {
  const way *set = key->length && known ? known->sets[key->hash % SETS] : NULL;
  for (int i = 0; set && i < WAYS; ++i) {
    statement *found = set[i].statement;
    if (set[i].hash == key->hash && found && has_key(found, key) && still_holds(found, key)) return found;
  }
  return NULL;
}

/* Returns false if an integer has outgrown its parameter. */
static bool apply_patches(const statement *found, const okl_statement_key *key) {
  for (const patch *at = found->patches; at < found->patches + found->script.patch_count; ++at) {
    okl_argument *argument = &found->arguments[at->argument];
    if (!at->dtype) {
      argument->as.memory = key->stores[at->source]->memory;
      continue;
    }
    const okl_term *number = &key->terms[at->source];
    if (okl_kind_of(at->dtype) == OKL_KIND_INTEGER && !okl_number_fits(number, at->dtype)) return false;
    *argument = okl_number_argument(number);
  }
  return true;
}

static okl_status run_launches(okl_stream *stream, const statement *found) {
  okl_status status = OKL_OK;
  for (const launch *at = found->launches;
       status == OKL_OK && at < found->launches + found->script.launch_count; ++at)
    status = okl_launch_array_on(stream, NULL, at->kernel, at->count, found->arguments + at->first);
  return status;
}

static okl_status read_result(okl_stream *stream, const okl_store *store, const okl_term *result) {
  okl_status status =
      okl_stream_read(stream, store->memory, 0, okl_dtype_bytes(result->dtype), result->as.result);
  return status == OKL_OK ? okl_stream_finish(stream ? stream : okl_device_stream(store->device)) : status;
}

bool okl_replay(okl_stream *stream, okl_statement_key *key, okl_status *status) {
  const statement *found = find(key);
  if (!found) return false;

  const script *plan = &found->script;
  okl_store **temporaries = (okl_store **)key->stores + key->count;
  int made = 0;
  while (made < plan->temporary_count &&
         okl_store_new(plan->facts.device, plan->temporary_bytes[made], &temporaries[made]) == OKL_OK)
    ++made;
  bool runs = made == plan->temporary_count && apply_patches(found, key);
  if (runs) *status = run_launches(stream, found);
  const okl_term *target = &key->terms[plan->facts.target];
  if (runs && *status == OKL_OK && target->kind == OKL_TERM_RESULT)
    *status = read_result(stream, temporaries[0], target);
  while (made) okl_store_free(temporaries[--made]);
  return runs;
}

/* ---- Recording ---- */

struct okl_recording {
  okl_statement_key *key;
  bool is_spoiled;
  script script;
  launch launches[MOST_LAUNCHES];
  okl_argument arguments[MOST_ARGUMENTS];
  patch patches[MOST_ARGUMENTS];
};

/* Recording costs about as much as fusing nodes does, so an assignment must first come again. */
static bool is_worth_recording(const okl_statement_key *key) {
  if (!key->length || (!known && !make_table())) return false;
  if (key->text) return true;
  uint64_t *seen = &known->seen[key->hash % (SETS * WAYS)], before = *seen;
  *seen = key->hash;
  return before == key->hash;
}

okl_recording *okl_start_recording(okl_statement_key *key) {
  okl_recording *recording = is_worth_recording(key) ? malloc(sizeof *recording) : NULL;
  if (!recording) return NULL;
  recording->key = key;
  recording->is_spoiled = false;
  recording->script = (script){.freed_kernels = okl_freed_kernels};
  return recording;
}

void okl_spoil_recording(okl_recording *recording) { recording->is_spoiled = true; }

void okl_record_temporary(okl_recording *recording, const okl_store *store) {
  script *plan = &recording->script;
  recording->is_spoiled |=
      plan->temporary_count == OKL_MOST_TEMPORARIES || store->bytes > MOST_TEMPORARY_BYTES;
  if (recording->is_spoiled) return;
  recording->key->stores[recording->key->count + plan->temporary_count] = store;
  plan->temporary_bytes[plan->temporary_count++] = store->bytes;
}

static int source_of_number(const okl_statement_key *key, const okl_expr *number) {
  if (key->text) return number->capture;
  int source = key->count - 1;
  while (source >= 0 && key->leaves[source] != number) --source;
  return source;
}

/* The capture or temporary that an argument comes from; or -1 if it stays as it is, as does what only a lazy
 * capture reads. A temporary may have the address of an earlier one that is gone, so the latest counts. */
static int source_of(const okl_recording *recording, const okl_fusion *fusion,
                     const okl_fused_parameter *parameter) {
  if (parameter->role == OKL_NUMBER_GIVEN)
    return source_of_number(recording->key, fusion->constants[parameter->index]);
  int source = parameter->store ? recording->key->count + recording->script.temporary_count - 1 : -1;
  while (source >= 0 && recording->key->stores[source] != parameter->store) --source;
  return source;
}

void okl_record_fusion(okl_recording *recording, const okl_kernel *kernel, const okl_fusion *fusion) {
  script *plan = &recording->script;
  recording->is_spoiled |=
      plan->launch_count == MOST_LAUNCHES || plan->argument_count + fusion->argument_count > MOST_ARGUMENTS;
  if (recording->is_spoiled) return;
  recording->launches[plan->launch_count++] = (launch){kernel, plan->argument_count, fusion->argument_count};
  for (int i = 0; i < fusion->argument_count; ++i) {
    const okl_fused_parameter *parameter = &fusion->parameters[i];
    int source = source_of(recording, fusion, parameter);
    okl_dtype dtype =
        parameter->role == OKL_NUMBER_GIVEN ? fusion->constants[parameter->index]->dtype : OKL_BYTE;
    if (source >= 0)
      recording->patches[plan->patch_count++] =
          (patch){(uint16_t)plan->argument_count, (uint8_t)source, (uint8_t)dtype};
    else
      recording->is_spoiled |=
          fusion->arguments[i].kind == OKL_ARGUMENT_BYTES; /* It points into the expression. */
    recording->arguments[plan->argument_count++] = fusion->arguments[i];
  }
}

static void *append(char **end, const void *bytes, size_t size) {
  void *start = *end;
  if (size) *end = mempcpy(start, bytes, size);
  return start;
}

static statement *pack(const okl_recording *recording) {
  const script *plan = &recording->script;
  const okl_statement_key *key = recording->key;
  size_t words = key->length * sizeof(uint64_t), launches = (size_t)plan->launch_count * sizeof(launch);
  size_t arguments = (size_t)plan->argument_count * sizeof(okl_argument),
         patches = (size_t)plan->patch_count * sizeof(patch);
  size_t terms = plan->facts.inspected ? (size_t)key->count * sizeof(okl_term) : 0;
  size_t text = key->text ? strlen(key->text) + 1 : 0, names = key->text ? strlen(key->names) + 1 : 0;
  statement *packed = malloc(sizeof *packed + words + launches + arguments + terms + patches + text + names);
  if (!packed) return NULL;
  *packed = (statement){.script = *plan, .key_length = key->length};
  char *end = (char *)packed->key;
  append(&end, key->words, words);
  packed->launches = append(&end, recording->launches, launches);
  packed->arguments = append(&end, recording->arguments, arguments);
  packed->terms = append(&end, recording->key->terms, terms);
  packed->patches = append(&end, recording->patches, patches);
  packed->text = append(&end, key->text, text);
  packed->names = append(&end, key->names, names);
  return packed;
}

void okl_end_recording(okl_recording *recording, const okl_statement_facts *facts) {
  if (!recording) return;
  for (uint32_t left = facts ? facts->inspected : 0; left; left &= left - 1)
    recording->is_spoiled |= recording->key->terms[__builtin_ctz(left)].kind == OKL_TERM_RESULT;
  if (facts) recording->script.facts = *facts;
  statement *packed = facts && !recording->is_spoiled ? pack(recording) : NULL;
  if (packed) {
    way *set = known->sets[recording->key->hash % SETS];
    free(set[WAYS - 1].statement);
    memmove(set + 1, set, (WAYS - 1) * sizeof *set);
    *set = (way){recording->key->hash, packed};
  }
  free(recording);
}
