/* Streams that are being recorded, and what they refuse. */
#include "lib/core/recorder.h"
#include "lib/base/error.h"
#include "lib/profile/profile.h"
#include "okl/foreign.h"

void okl_set_recorder(okl_stream *stream, okl_recorder *recorder) {
  stream->recorder = recorder;
  stream->is_watched = recorder || okl_is_profiling;
}

okl_status okl_refuse_recorded(okl_recorder *recorder, const char *what) {
  if (!recorder->refused) recorder->refused = what;
  return okl_fail(OKL_ERROR_UNSUPPORTED,
                  "cannot %s while the stream is being recorded: a graph holds only launches, and copies and "
                  "fills that do not wait",
                  what);
}

okl_status okl_stream_admit_foreign(okl_stream *stream, const char *what) {
  if (!stream || !what) return okl_fail_null("stream or what");
  return stream->recorder ? okl_refuse_recorded(stream->recorder, what) : OKL_OK;
}
