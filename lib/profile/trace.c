/* Writes a trace as it happens, in the JSON array form of the Trace Event Format. Readers of that do without
 * the closing bracket, and the file always ends with a whole event, so the trace of a program that crashes
 * opens too. */
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/workers.h"
#include "lib/profile/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/file.h>
#include <unistd.h>

/* An event has two strings, each of whose bytes may take six. */
enum { LONGEST_STRING = PATH_MAX, LONGEST_EVENT = 2 * 6 * LONGEST_STRING + 512 };
_Static_assert((int)LONGEST_EVENT < (int)OKL_TRACE_BUFFER, "an event fits the buffer");

/* ---- Text ---- */

static void flush(okl_trace *trace) {
  if (!trace->error) trace->error = okl_write_all(trace->descriptor, trace->buffer, trace->length);
  trace->length = 0;
}

static OKL_PRINTF(2, 3) void put(okl_trace *trace, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  trace->length += (size_t)vsnprintf(trace->buffer + trace->length, sizeof trace->buffer - trace->length,
                                     format, arguments);
  va_end(arguments);
}

/* Of the character that `text` starts with, or 0 if that is not UTF-8, as a path need not be. */
static int character_bytes(const unsigned char *text) {
  unsigned first = text[0];
  if (first < 0x80) return 1;
  if (first < 0xc2 || first > 0xf4) return 0;
  unsigned least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  unsigned most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
  if (text[1] < least || text[1] > most) return 0;
  int bytes = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  for (int i = 2; i < bytes; ++i)
    if (text[i] >> 6 != 2) return 0;
  return bytes;
}

/* Without its quotes. Perfetto shows a numbered escape in an argument as it is written, so those come last.
 */
static void put_string(okl_trace *trace, const char *string) {
  const unsigned char *start = (const unsigned char *)string;
  for (const unsigned char *at = start; *at && at - start < LONGEST_STRING;) {
    int bytes = character_bytes(at);
    if (*at == '"' || *at == '\\') put(trace, "\\");
    if (!bytes || *at < ' ') {
      if (bytes) put(trace, "\\u%04x", *at);
      else put(trace, "\xef\xbf\xbd"); /* The replacement character. */
      ++at;
    } else
      while (bytes--) trace->buffer[trace->length++] = (char)*at++;
  }
}

/* ---- Events ---- */

static void end_event(okl_trace *trace) {
  put(trace, "}}");
  if (trace->length + LONGEST_EVENT > sizeof trace->buffer) flush(trace);
}

/* Asking the system each time would cost more than a launch. */
static int this_thread(const okl_trace *trace) {
  static _Thread_local int process, thread;
  if (process != trace->process.id) thread = gettid();
  process = trace->process.id;
  return thread;
}

/* Times are microseconds, spelt from integers since a locale may have another decimal point. */
void okl_trace_sample(okl_trace *trace, const okl_sample *sample, int64_t end, int track) {
  static const char *const builds[] = {[OKL_TRANSLATING] = "translate", [OKL_COMPILING] = "compile"};
  static const char *const kinds[] = {
      [OKL_OF_KERNEL] = "kernel", [OKL_OF_TRANSFER] = "transfer", [OKL_OF_REPLAY] = "graph"};
  const okl_subject *subject = &sample->row->subject;
  const char *build = builds[sample->activity];
  int64_t length = end - sample->start;
  put(trace,
      ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ".%03d,\"dur\":%" PRId64
      ".%03d,\"cat\":\"%s\",\"name\":\"%s%s",
      trace->process.id, track == OKL_THIS_THREAD ? this_thread(trace) : track, sample->start / 1000,
      (int)(sample->start % 1000), length / 1000, (int)(length % 1000),
      build ? "build" : kinds[subject->kind], build ? build : "", build ? " " : "");
  put_string(trace, subject->name);
  put(trace, "\",\"args\":{\"mode\":\"%s\"", subject->mode);
  if (subject->kind == OKL_OF_TRANSFER) put(trace, ",\"bytes\":%zu", sample->bytes);
  if (subject->kind == OKL_OF_KERNEL) {
    put(trace, ",\"file\":\"");
    put_string(trace, subject->file);
    put(trace, "\"");
  }
  end_event(trace);
}

void okl_trace_track(okl_trace *trace, int track, const char *name) {
  put(trace, ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"thread_name\",\"args\":{\"name\":\"",
      trace->process.id, track);
  put_string(trace, name);
  put(trace, "\"");
  end_event(trace);
}

static void name_process(okl_trace *trace) {
  put(trace, "[{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"", trace->process.id);
  put_string(trace, program_invocation_short_name);
  if (trace->process.rank >= 0) put(trace, ", rank %ld", trace->process.rank);
  put(trace, "\"");
  end_event(trace);
}

/* ---- The file ---- */

/* Gives EWOULDBLOCK if another process is writing it. Where there are no locks, the names have to do. */
static int open_own(okl_trace *trace, const char *path, bool has_id) {
  const char *suffix = strrchr(path, '.');
  char rank[32] = "", id[32] = "";
  if (trace->process.rank >= 0) snprintf(rank, sizeof rank, ".rank%ld", trace->process.rank);
  if (has_id) snprintf(id, sizeof id, ".pid%d", trace->process.id);
  if (snprintf(trace->path, PATH_MAX, "%.*s%s%s%s", (int)(suffix - path), path, rank, id, suffix) >= PATH_MAX)
    return ENAMETOOLONG;
  if ((trace->descriptor = open(trace->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) < 0) return errno;
  int error = flock(trace->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK ? errno : 0;
  if (!error && ftruncate(trace->descriptor, 0) != 0 && errno != EINVAL) error = errno; /* Or it is a pipe. */
  if (error) close(trace->descriptor);
  return error;
}

int okl_open_trace(okl_trace *trace, okl_process process, const char *path) {
  trace->process = process;
  trace->length = 0;
  trace->error = open_own(trace, path, okl_is_forked);
  if (trace->error == EWOULDBLOCK) trace->error = open_own(trace, path, true);
  trace->is_open = !trace->error;
  if (trace->is_open) name_process(trace);
  return trace->error;
}

int okl_close_trace(okl_trace *trace) {
  if (!trace->is_open) return trace->error;
  trace->is_open = false;
  put(trace, "]\n");
  flush(trace);
  return close(trace->descriptor) != 0 && !trace->error ? errno : trace->error;
}
