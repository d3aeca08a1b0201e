/* Collects a launch's faults, one for each place or pair of places, and puts them in words. */
#include "lib/backends/cpu/check/checker.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "okl/base/text.h"

enum { REMEMBERED_WARNINGS = 4096 };

static okl_check_run *const run = &okl_the_checker.run;
static okl_fault *const faults = okl_the_checker.faults;

/* ---- Collecting ---- */

static okl_party party_of(const okl_object *object, uintptr_t address, int site, okl_actor actor) {
  okl_party party = {.site = site, .offset = (long)address, .actor = actor};
  if (!object) return party;
  party.object = *object;
  party.offset = (long)(address - object->origin - okl_lane_offset(object));
  return party;
}

/* Which of two sites came first in a race is chance. */
static okl_fault *find_fault(okl_fault_kind kind, int site, const okl_check_object *about, int other) {
  for (okl_fault *fault = faults; fault < faults + run->fault_count; ++fault) {
    if (fault->kind != kind) continue;
    const okl_party *a = &fault->present, *b = &fault->earlier;
    if ((a->site == site && a->object.about == about && b->site == other) ||
        (a->site == other && b->site == site))
      return fault;
  }
  return NULL;
}

void okl_add_fault(okl_fault_kind kind, const okl_touch *touch, okl_stamp earlier) {
  const okl_object *object = touch->object;
  int site = okl_reported_site(touch), other = earlier ? okl_site_of(earlier) : -1;
  okl_fault *fault = find_fault(kind, site, object ? object->about : NULL, other);
  if (fault) ++fault->count;
  else run->has_more_faults |= run->fault_count == OKL_MOST_FAULTS;
  if (fault || run->has_more_faults) return;

  fault = &faults[run->fault_count++];
  *fault = (okl_fault){kind, party_of(object, touch->address, site, okl_present_actor()), .earlier.site = -1,
                       .call = run->checks->sites[touch->site].is_in_helper && site == touch->site
                                   ? (int)okl_the_checker.port.call
                                   : -1,
                       .count = 1};
  if (!earlier || !object) return;
  if (object->space == OKL_CHECK_GLOBAL) object = &okl_the_checker.objects[1 + okl_argument_of(earlier)];
  fault->earlier = party_of(object, touch->address, other, okl_actor_of(earlier));
}

/* ---- Words ---- */

static const okl_check_site *site_of(const okl_party *party) { return &run->checks->sites[party->site]; }

/* "block e = 3, lane j = 0, i = 7" */
static void put_actor(okl_text *text, const okl_actor *actor, int number) {
  const okl_check_loop *loop = &run->checks->loops[number];
  if (loop->parent >= 0) put_actor(text, actor, loop->parent);
  okl_text_put(text, loop->parent < 0 ? "block " : loop->slot == OKL_FIRST_LANE_SLOT ? ", lane " : ", ");
  if (loop->index) okl_text_format(text, "%s = ", loop->index);
  okl_text_format(text, "%ld", actor->indices[loop->slot]);
}

/* "write of s[2][5]" */
static void put_access(okl_text *text, const okl_party *party) {
  static const char *const verbs[] = {
      [OKL_READING] = "read", [OKL_WRITING] = "write", [OKL_READING | OKL_WRITING] = "update"};
  const okl_check_site *site = site_of(party);
  const okl_check_object *about = party->object.about;
  okl_text_format(text, "%s%s ", site->how & OKL_ATOMIC ? "atomic " : "", verbs[okl_use_in(site)]);
  if (!about) {
    okl_text_format(text, "of address %#lx", (unsigned long)party->offset);
    return;
  }
  okl_text_format(text, "of %s", about->name);
  long rest = party->offset;
  for (int i = 0; i < about->rank; ++i) {
    long stride = about->strides[i], index = rest / stride - (rest % stride < 0);
    okl_text_format(text, "[%ld]", index);
    rest = (long)((unsigned long)rest - (unsigned long)index * (unsigned long)stride);
  }
}

static void put_bounds(okl_text *text, const okl_party *party) {
  const okl_check_object *about = party->object.about;
  const char *name = site_of(party)->name;
  long bytes = (long)party->object.bytes, stride = about && about->rank ? about->strides[0] : 0;
  if (!about) okl_text_format(text, "'%s' is null or points to no memory", name ? name : "the pointer");
  else if (!stride || bytes % stride) okl_text_format(text, "'%s' has %ld bytes", about->name, bytes);
  else
    okl_text_format(text, "'%s' has %ld %s%s", about->name, bytes / stride,
                    about->rank > 1 ? "row" : "element", bytes == stride ? "" : "s");
}

static void put_cause(okl_text *text, const okl_fault *fault) {
  static const char *const titles[] = {[OKL_LANES_RACE] = "race between lanes",
                                       [OKL_BLOCKS_RACE] = "race between blocks",
                                       [OKL_MISSING_BARRIER] = "missing barrier",
                                       [OKL_RESTRICT_OVERLAP] = "overlapping @restrict arguments",
                                       [OKL_OUT_OF_BOUNDS] = "out of bounds",
                                       [OKL_BAD_SUBSCRIPT] = "out of bounds",
                                       [OKL_UNWRITTEN] = "unwritten",
                                       [OKL_ZERO_DIVISOR] = "integer division by zero"};
  const okl_party *party = &fault->present;
  const okl_check_site *site = site_of(party);
  okl_text_put(text, titles[fault->kind]);
  if (fault->kind == OKL_UNWRITTEN)
    okl_text_put(text, party->object.space == OKL_CHECK_SHARED ? " @shared data" : " @exclusive data");
  if (fault->kind == OKL_BAD_SUBSCRIPT) {
    okl_text_format(text, ": subscript %ld of %s", party->offset, site->name ? site->name : "an array");
  } else if (fault->kind != OKL_ZERO_DIVISOR) {
    okl_text_put(text, ": ");
    put_access(text, party);
  }
  okl_text_put(text, " by ");
  put_actor(text, &party->actor, party->actor.loop);
  if (fault->kind == OKL_BAD_SUBSCRIPT) okl_text_format(text, "; that dimension has %ld", (long)site->length);
  if (fault->kind != OKL_OUT_OF_BOUNDS) return;
  okl_text_put(text, "; ");
  put_bounds(text, party);
}

static void put_earlier(okl_text *text, const okl_fault *fault) {
  const okl_party *party = &fault->earlier;
  okl_text_format(text, "%s: note: it %s the ", site_of(party)->place,
                  fault->kind == OKL_RESTRICT_OVERLAP ? "touches the same memory as" : "races with");
  put_access(text, party);
  okl_text_put(text, " by ");
  put_actor(text, &party->actor, party->actor.loop);
  if (fault->kind == OKL_LANES_RACE || fault->kind == OKL_MISSING_BARRIER)
    okl_text_put(text, "; no barrier comes between");
  okl_text_format(text, "\n%s", site_of(party)->excerpt);
}

static void put_fault(okl_text *text, const okl_fault *fault, const char *severity) {
  const okl_check_site *sites = run->checks->sites, *place = site_of(&fault->present);
  okl_text_format(text, "%s: %s: ", place->place, severity);
  put_cause(text, fault);
  if (fault->count > 1) okl_text_format(text, " (%ld times)", fault->count);
  okl_text_format(text, "\n%s", place->excerpt);
  if (fault->call >= 0) okl_text_format(text, "%s: note: within this call\n", sites[fault->call].place);
  if (fault->earlier.site >= 0) put_earlier(text, fault);
}

/* ---- Reporting ---- */

/* Whether the process has not warned of it yet. */
static bool is_news(const okl_fault *fault) {
  static uint64_t shown[REMEMBERED_WARNINGS];
  static int count;
  okl_hash hash = {.low64 = fault->kind};
  okl_hash_add_string(&hash, run->checks->kernel);
  okl_hash_add_string(&hash, site_of(&fault->present)->place);
  if (fault->earlier.site >= 0) okl_hash_add_string(&hash, site_of(&fault->earlier)->place);
  for (int i = 0; i < count; ++i)
    if (shown[i] == hash.low64) return false;
  if (count < REMEMBERED_WARNINGS) shown[count++] = hash.low64;
  return true;
}

okl_status okl_report_faults(void) {
  bool only_warns = run->checks->settings.only_warns && !run->abandoned;
  okl_text text = {.arena = &run->arena};
  for (const okl_fault *fault = faults; fault < faults + run->fault_count; ++fault)
    if (!only_warns || is_news(fault)) put_fault(&text, fault, only_warns ? "warning" : "error");
  if (text.length && run->has_more_faults) okl_text_put(&text, "note: further faults are not shown\n");
  if (run->abandoned) okl_text_format(&text, "note: the launch was stopped, since %s\n", run->abandoned);
  if (!text.length) return OKL_OK;
  if (!only_warns)
    return okl_fail(OKL_ERROR_LAUNCH, "kernel '%s' failed its check:\n%.*s", run->checks->kernel,
                    text.length - 1, text.bytes);
  okl_log("kernel '%s' failed its check:\n%s", run->checks->kernel, okl_text_string(&text));
  return OKL_OK;
}
