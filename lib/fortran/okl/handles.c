/* Devices, streams and kernels: opening and closing them. */
#include "lib/fortran/okl/binding.h"

#include <stdatomic.h>

static _Atomic(okl_device *) selected; /* It is an owner. */

static okl_status check_unused(const void *handle, const char *what) {
  return handle ? okl_refuse("the %s is already in use; release it first", what) : OKL_OK;
}

/* ---- Devices ---- */

okl_status okl_choose_device(okl_device *const *given, okl_device **out) {
  if ((*out = given ? *given : selected)) return OKL_OK;
  if (given) return okl_refuse("the device is not open");
  okl_device *best;
  okl_status status = okl_device_open(NULL, &best);
  if (atomic_compare_exchange_strong(&selected, out, best)) *out = best;
  else okl_device_free(best);
  return status;
}

OKL_API void okl_fortran_device_open(okl_device **device, okl_actual *properties, OKL_OUTCOME) {
  okl_text text;
  okl_status status = okl_take_texts(1, &properties, &text);
  if (status == OKL_OK) status = check_unused(*device, "device");
  if (status == OKL_OK) status = okl_device_open(text.chars && *text.chars ? text.chars : NULL, device);
  okl_free_texts(1, &text);
  okl_conclude("device_open", status, stat, errmsg);
}

OKL_API void okl_fortran_device_select(okl_device *const *device, OKL_OUTCOME) {
  okl_device *chosen;
  if (okl_conclude("device_select", okl_choose_device(device, &chosen), stat, errmsg))
    okl_device_free(atomic_exchange(&selected, okl_device_retain(chosen)));
}

OKL_API void okl_fortran_device_close(okl_device **device) {
  okl_device *expected = *device;
  if (atomic_compare_exchange_strong(&selected, &expected, NULL)) okl_device_free(*device);
  okl_forget_natives();
  okl_device_free(*device);
  *device = NULL;
}

OKL_API void okl_fortran_device_fence(okl_device *const *device, OKL_OUTCOME) {
  okl_device *chosen;
  okl_status status = okl_choose_device(device, &chosen);
  okl_conclude("device_fence", status == OKL_OK ? okl_device_finish(chosen) : status, stat, errmsg);
}

OKL_API const char *okl_fortran_device_mode(okl_device *const *device, size_t *length) {
  okl_device *chosen;
  okl_conclude("device_mode", okl_choose_device(device, &chosen), NULL, NULL);
  const char *mode = okl_device_describe(chosen).mode;
  *length = strlen(mode);
  return mode;
}

OKL_API int okl_fortran_device_count(okl_actual *mode) {
  okl_text text;
  okl_conclude("device_count", okl_take_texts(1, &mode, &text), NULL, NULL);
  int count = okl_device_count(text.chars);
  okl_free_texts(1, &text);
  return count;
}

/* ---- Streams ---- */

OKL_API void okl_fortran_stream_open(okl_stream **stream, okl_device *const *device, OKL_OUTCOME) {
  okl_device *chosen;
  okl_status status = check_unused(*stream, "stream");
  if (status == OKL_OK) status = okl_choose_device(device, &chosen);
  if (status == OKL_OK) status = okl_stream_new(chosen, NULL, stream);
  okl_conclude("stream_open", status, stat, errmsg);
}

OKL_API void okl_fortran_stream_fence(okl_stream *const *stream, OKL_OUTCOME) {
  okl_conclude("stream_fence", *stream ? okl_stream_finish(*stream) : okl_refuse("the stream is not open"),
               stat, errmsg);
}

OKL_API void okl_fortran_stream_close(okl_stream **stream) {
  okl_stream_free(*stream);
  *stream = NULL;
}

/* ---- Kernels ---- */

OKL_API void okl_fortran_kernel_build(okl_kernel **kernel, okl_actual *name, okl_actual *file,
                                      okl_actual *source, okl_actual *properties, okl_device *const *device,
                                      OKL_OUTCOME) {
  enum { NAME, PATH, SOURCE, PROPERTIES, TEXTS };
  okl_text texts[TEXTS];
  okl_device *chosen;
  okl_status status = okl_take_texts(TEXTS, (okl_actual *[]){name, file, source, properties}, texts);
  if (status == OKL_OK) status = check_unused(*kernel, "kernel");
  if (status == OKL_OK && !file == !source) status = okl_refuse("give either file= or source=");
  if (status == OKL_OK) status = okl_choose_device(device, &chosen);
  if (status == OKL_OK)
    status = (file ? okl_kernel_from_file : okl_kernel_from_string)(
        chosen, texts[file ? PATH : SOURCE].chars, texts[NAME].chars, texts[PROPERTIES].chars, kernel);
  okl_free_texts(TEXTS, texts);
  okl_conclude("kernel_build", status, stat, errmsg);
}

OKL_API void okl_fortran_kernel_free(okl_kernel **kernel) {
  okl_kernel_free(*kernel);
  *kernel = NULL;
}
