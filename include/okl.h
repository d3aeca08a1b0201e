/* libokl: builds OKL kernels at run time and launches them on a device.
 *
 * Whatever can fail returns an okl_status. On failure okl_error_message() says why, a result pointer is set
 * to NULL, and every object stays usable. Objects may be freed in any order, and each _free accepts NULL.
 * Any number of threads may share an object, but a JSON value only for reading. */
#ifndef OKL_H
#define OKL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OKL_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct okl_json okl_json;
typedef struct okl_device okl_device;
typedef struct okl_stream okl_stream;
typedef struct okl_event okl_event;
typedef struct okl_memory okl_memory;
typedef struct okl_pool okl_pool;
typedef struct okl_kernel okl_kernel;

/* ---- Errors ---- */

typedef enum okl_status {
  OKL_OK,
  OKL_ERROR_ARGUMENT,  /* Of a call or a launch. */
  OKL_ERROR_PROPERTY,  /* Bad JSON, or a property or environment variable with a bad value. */
  OKL_ERROR_FILE,      /* A file cannot be found, read or written. */
  OKL_ERROR_SOURCE,    /* The OKL has errors, or lacks the kernel. */
  OKL_ERROR_COMPILER,  /* The back-end compiler is missing or failed. */
  OKL_ERROR_DEVICE,    /* An unknown or absent mode, or a driver's failure. */
  OKL_ERROR_LAUNCH,    /* A kernel's host-side code failed: a division by zero, a zero step. */
  OKL_ERROR_NO_MEMORY, /* On the host or the device. */
  OKL_ERROR_UNSUPPORTED
} okl_status;

/* Why this thread's last failed call failed; "" if none has. Valid until its next failure. */
OKL_API const char *okl_error_message(void);
/* Sets that message, for a layer over this header that fails in the same way. The arguments may point into
 * the present message. */
OKL_API void okl_set_message(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

/* Warnings and verbose output go to stderr, or to this function unless it is NULL. Any thread may call it. */
OKL_API void okl_set_log_handler(void (*handler)(const char *text));
/* Prints there. */
OKL_API void okl_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The library's version: "0.1.0". */
OKL_API const char *okl_version(void);

/* ---- Element types ---- */

/* One of the scalars below, or a tuple of them. OKL_BYTE is no type at all, and fits any pointer. */
typedef uint64_t okl_dtype;
enum {
  OKL_BYTE,
  OKL_BOOLEAN,
  OKL_INT8,
  OKL_UINT8,
  OKL_INT16,
  OKL_UINT16,
  OKL_INT32,
  OKL_UINT32,
  OKL_INT64,
  OKL_UINT64,
  OKL_FLOAT,
  OKL_DOUBLE,
  OKL_HALF,     /* IEEE 754's binary16: _Float16. */
  OKL_BFLOAT16, /* The upper half of a float: __bf16. */
  OKL_COMPLEX_FLOAT,
  OKL_COMPLEX_DOUBLE
};

static inline okl_dtype okl_dtype_scalar(okl_dtype dtype) { return dtype & 0xff; }
static inline size_t okl_dtype_count(okl_dtype dtype) { return (size_t)(dtype >> 8) + 1; }
/* okl_tuple(OKL_FLOAT, 4) is float4; okl_tuple(OKL_BYTE, sizeof(T)) is an unchecked struct. */
static inline okl_dtype okl_tuple(okl_dtype dtype, uint32_t count) {
  return okl_dtype_scalar(dtype) | (okl_dtype)(okl_dtype_count(dtype) * count - 1) << 8;
}
/* Returns 0 for a value that is no dtype. */
OKL_API size_t okl_dtype_bytes(okl_dtype dtype);
/* How a kernel spells its scalar: "unsigned int", "_Float16", "double _Complex". It is "byte" for OKL_BYTE,
 * and NULL for a value that is no dtype. */
OKL_API const char *okl_dtype_name(okl_dtype dtype);

/* The bits of 16-bit floats, for hosts that lack the types. These round to nearest even, as kernels do. */
OKL_API uint16_t okl_half_from_real(double real);
OKL_API float okl_half_to_real(uint16_t bits);
OKL_API uint16_t okl_bfloat16_from_real(double real);
OKL_API float okl_bfloat16_to_real(uint16_t bits);

/* ---- JSON: properties as values ----
 * A value that a call returns through `out` is a root, which the caller frees. The values inside it belong
 * to it, and keep their addresses until they are removed or something that holds them is overwritten. A
 * path is keys joined by `/`. Functions that read accept NULL as an unset value. */

typedef enum okl_json_kind {
  OKL_JSON_UNSET,
  OKL_JSON_NULL,
  OKL_JSON_BOOLEAN,
  OKL_JSON_NUMBER,
  OKL_JSON_STRING,
  OKL_JSON_ARRAY,
  OKL_JSON_OBJECT
} okl_json_kind;

/* Makes the empty value of a kind: false, 0, "", [] or {}. */
OKL_API okl_status okl_json_new(okl_json_kind kind, okl_json **out);
/* Reads relaxed JSON: bare keys, single quotes, comments, trailing commas, C's numbers, and an object's
 * members without their braces. Blank text is {}. An error gives the line and column. */
OKL_API okl_status okl_json_parse(const char *text, okl_json **out);
OKL_API okl_status okl_json_read(const char *path, okl_json **out);
OKL_API okl_status okl_json_copy(const okl_json *json, okl_json **out);
OKL_API void okl_json_free(okl_json *root);
/* Prints text that okl_json_parse reads back, on one line if `indent` is 0. Release *out with free. */
OKL_API okl_status okl_json_print(const okl_json *json, int indent, char **out);
OKL_API okl_status okl_json_write(const okl_json *json, const char *path);

OKL_API okl_json_kind okl_json_kind_of(const okl_json *json);
/* A number or boolean, converted as by a C cast; `otherwise` for any other kind. */
OKL_API bool okl_json_boolean(const okl_json *json, bool otherwise);
OKL_API int64_t okl_json_integer(const okl_json *json, int64_t otherwise);
OKL_API double okl_json_real(const okl_json *json, double otherwise);
/* A string's text, a number as spelt, or "true" or "false"; `otherwise` for any other kind. */
OKL_API const char *okl_json_text(const okl_json *json, const char *otherwise);
/* The type that a number was stored or spelt with, OKL_BOOLEAN for a boolean, and OKL_BYTE for the rest. */
OKL_API okl_dtype okl_json_dtype(const okl_json *json);

/* These return NULL where there is no such value. As with strchr, the result is as writable as `json`. */
OKL_API okl_json *okl_json_find(const okl_json *json, const char *path);
OKL_API okl_json *okl_json_at(const okl_json *json, size_t index);
OKL_API okl_json *okl_json_next(const okl_json *member);
/* The name of an object's member. */
OKL_API const char *okl_json_key(const okl_json *member);
/* How many members or items an object or array has. */
OKL_API size_t okl_json_size(const okl_json *json);

/* Finds `path`, first making what is missing of it; a new value is unset. *out belongs to `json`. */
OKL_API okl_status okl_json_make(okl_json *json, const char *path, okl_json **out);
/* Puts an unset value before item `index` of an array, or at the end. An unset `json` becomes an array. */
OKL_API okl_status okl_json_insert(okl_json *json, size_t index, okl_json **out);
/* Frees a member or item of `json`. Does nothing for NULL. */
OKL_API void okl_json_remove(okl_json *json, okl_json *member);

/* These overwrite the value at `path`, making it if need be; a NULL path is `json` itself. */
OKL_API okl_status okl_json_set(okl_json *json, const char *path, const okl_json *value); /* A copy. */
OKL_API okl_status okl_json_set_empty(okl_json *json, const char *path, okl_json_kind kind);
OKL_API okl_status okl_json_set_boolean(okl_json *json, const char *path, bool value);
OKL_API okl_status okl_json_set_string(okl_json *json, const char *path, const char *value);
OKL_API okl_status okl_json_set_integer(okl_json *json, const char *path, int64_t value);
OKL_API okl_status okl_json_set_real(okl_json *json, const char *path, double value);
/* Stores the scalar at `value`, spelt as OCCA spells a define: 3, 3L, 5.00000000e-01f. */
OKL_API okl_status okl_json_set_scalar(okl_json *json, const char *path, okl_dtype dtype, const void *value);
/* Lays `layer` over `json`: objects merge member by member, and any other set value replaces. */
OKL_API okl_status okl_json_merge(okl_json *json, const okl_json *layer);

/* The process's settings, a layer of all properties, which the caller may edit while no other
 * thread uses the library. The file that OCCA_CONFIG names is read when a device is opened, and lies under
 * them. Never NULL, and never freed. */
OKL_API okl_json *okl_settings(void);

/* ---- Devices ---- */

/* `properties` is JSON text, or just a mode's name in any case. With no mode, or NULL, opens the best device
 * present. An unknown mode is OKL_ERROR_DEVICE, with a message that lists the known ones. */
OKL_API okl_status okl_device_open(const char *properties, okl_device **out);
OKL_API okl_status okl_device_open_json(const okl_json *properties, okl_device **out);
/* Adds an owner, who calls okl_device_free in turn. Returns `device`. */
OKL_API okl_device *okl_device_retain(okl_device *device);
OKL_API void okl_device_free(okl_device *device);
/* Waits for all its streams. */
OKL_API okl_status okl_device_finish(okl_device *device);

/* The vendor's handles: a device's number as an intptr_t and a CUcontext (NULL in HIP); a cl_device_id
 * and a cl_context; or a sycl::device * and a sycl::context *. On a CPU both are NULL. Devices of one mode
 * with equal handles share their memory. */
typedef struct okl_handles {
  void *device, *context;
} okl_handles;
/* Opens a device on the application's context, which must outlive it. `properties` names the mode. */
OKL_API okl_status okl_device_wrap(const char *properties, okl_handles handles, okl_device **out);
OKL_API okl_handles okl_device_unwrap(const okl_device *device);

/* The known modes, present or not, then NULL: "CUDA", "HIP", "OpenMP", "Serial", "OpenCL", "dpcpp". */
OKL_API const char *okl_mode_at(int index);
/* The one of those that `name` means, in any case, or NULL. "SYCL" means "dpcpp". */
OKL_API const char *okl_mode_named(const char *name);
/* How many devices of a mode are present. If none, okl_error_message() says why. */
OKL_API int okl_device_count(const char *mode);

enum { OKL_NAME_BYTES = 256 };

/* A device that is present, open or not. */
typedef struct okl_hardware {
  char name[OKL_NAME_BYTES], arch[OKL_NAME_BYTES];
  size_t memory_bytes;
  int platform_id, device_id; /* The properties that open it. */
  bool is_gpu;
} okl_hardware;
/* `index` is below okl_device_count(mode). */
OKL_API okl_status okl_hardware_at(const char *mode, int index, okl_hardware *out);
/* One line, for people, on what compiles a mode's kernels here. Release *out with free. */
OKL_API okl_status okl_describe_compiler(const char *mode, char **out);

typedef struct okl_device_info {
  const char *mode;       /* "OpenMP" */
  const char *arch;       /* "CPU", "sm_90" */
  size_t memory_bytes;    /* Installed. */
  size_t allocated_bytes; /* Now, and the most there has been. Wrapped memory does not count. */
  size_t peak_bytes;
  bool separate_memory; /* The host cannot follow a memory's address. */
} okl_device_info;
OKL_API okl_device_info okl_device_describe(const okl_device *device);

/* With all their layers applied. They belong to the device, which reads "kernel" and "memory" at each use. */
OKL_API const okl_json *okl_device_properties(const okl_device *device);
/* What an `object` ("kernel", "memory" or "stream") that is made with `properties` (or NULL) would get. */
OKL_API okl_status okl_device_layer(const okl_device *device, const char *object, const okl_json *properties,
                                    okl_json **out);

/* ---- Streams and events ----
 * A stream does its work in order, perhaps after the call has returned; on a CPU always before. Calls that
 * take no stream use the device's current one. */

/* `properties` (nonblocking) may be NULL. */
OKL_API okl_status okl_stream_new(okl_device *device, const okl_json *properties, okl_stream **out);
/* Uses a CUstream, hipStream_t or in-order cl_command_queue, which must outlive the result; or a copy of
 * the in-order sycl::queue that `handle` points at. */
OKL_API okl_status okl_stream_wrap(okl_device *device, void *handle, okl_stream **out);
OKL_API void *okl_stream_unwrap(const okl_stream *stream);
OKL_API okl_stream *okl_stream_retain(okl_stream *stream);
/* The last owner waits for the stream's work. */
OKL_API void okl_stream_free(okl_stream *stream);
OKL_API okl_status okl_stream_finish(okl_stream *stream);
OKL_API okl_device *okl_stream_device(const okl_stream *stream);
OKL_API const okl_json *okl_stream_properties(const okl_stream *stream);

/* The current stream, which the device owns while it is current. NULL sets the one that it was opened with.
 * Threads that share a device should name their streams: a stream must outlive every call that uses it. */
OKL_API okl_stream *okl_device_stream(const okl_device *device);
OKL_API okl_status okl_device_set_stream(okl_device *device, okl_stream *stream);

/* An event happens when the work that was in `stream` before it is done. */
OKL_API okl_status okl_event_record(okl_stream *stream, okl_event **out);
OKL_API void okl_event_free(okl_event *event);
/* These hold back the host, or the later work of `stream`. An event of another device holds back the host. */
OKL_API okl_status okl_event_wait(const okl_event *event);
OKL_API okl_status okl_stream_follow(okl_stream *stream, const okl_event *event);
/* Waits for two events of one device, and gives the time from `start` to `end`. */
OKL_API okl_status okl_event_seconds(const okl_event *start, const okl_event *end, double *out);
/* The CUevent, hipEvent_t, cl_event or sycl::event *. */
OKL_API void *okl_event_unwrap(const okl_event *event);

/* ---- Memory ----
 * Counts and offsets are in elements, which for untyped memory are bytes. A range that is not inside its
 * memory is OKL_ERROR_ARGUMENT, and nothing is written. Memory of no elements is valid, at a null address. */

/* As a count: from the offset to the end. */
#define OKL_ALL SIZE_MAX

/* Allocates a copy of `initial`, or zeros if that is NULL. */
OKL_API okl_status okl_memory_new(okl_device *device, size_t bytes, const void *initial, okl_memory **out);
/* The same, with an element type that launches check. `properties` (host, unified) may be NULL. */
OKL_API okl_status okl_memory_new_typed(okl_device *device, okl_dtype dtype, size_t count,
                                        const void *initial, const okl_json *properties, okl_memory **out);
/* Uses a device address or a cl_mem that the caller owns, and keeps valid while it is in use. */
OKL_API okl_status okl_memory_wrap(okl_device *device, okl_dtype dtype, size_t count, void *address,
                                   okl_memory **out);
/* The device address or cl_mem of the storage, in which the memory starts at byte *offset. */
OKL_API void *okl_memory_unwrap(const okl_memory *memory, size_t *offset);
/* Make views, which keep the storage alive: of a range, and of the whole as another type. */
OKL_API okl_status okl_memory_slice(okl_memory *memory, size_t offset, size_t count, okl_memory **out);
OKL_API okl_status okl_memory_cast(okl_memory *memory, okl_dtype dtype, okl_memory **out);
OKL_API void okl_memory_free(okl_memory *memory);
/* Gives up the storage: it is never released, so its address outlives every handle. */
OKL_API void okl_memory_detach(okl_memory *memory);
/* Whether no other view, and no graph, has its storage. */
OKL_API bool okl_memory_is_only_view(const okl_memory *memory);

/* These four take their turn among all the streams that are not nonblocking, as calls on CUDA's null stream
 * do, unless only pinned and host memory take part. The first two return when the copy is done. */
OKL_API okl_status okl_memory_write(okl_memory *to, size_t offset, size_t count, const void *from);
OKL_API okl_status okl_memory_read(const okl_memory *from, size_t offset, size_t count, void *to);
/* `count` is in the elements of `to`, and each offset in its own memory's. The ranges may overlap. Within
 * a device's own storage this does not wait; to or from pinned memory or another device it waits. */
OKL_API okl_status okl_memory_copy(okl_memory *to, size_t to_offset, const okl_memory *from,
                                   size_t from_offset, size_t count);
/* Sets each element of the range to the one at `element`. */
OKL_API okl_status okl_memory_fill(okl_memory *memory, size_t offset, size_t count, const void *element);

/* The same on `stream` alone, or the current one if NULL, without waiting: the host's bytes are in use until
 * the stream has got that far. A copy between devices takes a stream of either, and still waits. */
OKL_API okl_status okl_stream_write(okl_stream *stream, okl_memory *to, size_t offset, size_t count,
                                    const void *from);
OKL_API okl_status okl_stream_read(okl_stream *stream, const okl_memory *from, size_t offset, size_t count,
                                   void *to);
OKL_API okl_status okl_stream_copy(okl_stream *stream, okl_memory *to, size_t to_offset,
                                   const okl_memory *from, size_t from_offset, size_t count);
OKL_API okl_status okl_stream_fill(okl_stream *stream, okl_memory *memory, size_t offset, size_t count,
                                   const void *element);

/* These give 0 or NULL for NULL. */
OKL_API size_t okl_memory_count(const okl_memory *memory);
OKL_API size_t okl_memory_bytes(const okl_memory *memory);
OKL_API okl_dtype okl_memory_dtype(const okl_memory *memory);
/* Where the host sees a CPU's, pinned or unified memory; NULL for any other. */
OKL_API void *okl_memory_host(const okl_memory *memory);
/* That, or else the device's address; in OpenCL, the cl_mem. */
OKL_API void *okl_memory_address(const okl_memory *memory);
OKL_API okl_device *okl_memory_device(const okl_memory *memory);
OKL_API const okl_json *okl_memory_properties(const okl_memory *memory);

/* ---- Pools ----
 * A pool keeps the storage of freed reservations for later ones. Reservations never move. */

/* `properties` (or NULL) are those of its memory. */
OKL_API okl_status okl_pool_new(okl_device *device, const okl_json *properties, okl_pool **out);
OKL_API void okl_pool_free(okl_pool *pool);
/* Makes a memory that `stream` may use at once, or any stream if that is NULL. It may be freed with work in
 * flight on any stream: the next user of its storage is ordered after that work. It is not zeroed. */
OKL_API okl_status okl_pool_reserve(okl_pool *pool, okl_stream *stream, okl_dtype dtype, size_t count,
                                    okl_memory **out);
/* Gives back each allocation that holds no reservation, then grows to `bytes`. With 0 it only trims. */
OKL_API okl_status okl_pool_resize(okl_pool *pool, size_t bytes);
/* Later reservations are padded to a multiple of this, 128 at first, and start at one. */
OKL_API okl_status okl_pool_set_alignment(okl_pool *pool, size_t bytes);

typedef struct okl_pool_info {
  okl_device *device;
  const okl_json *properties;
  size_t bytes, reserved_bytes; /* Taken from the device, and in reservations with their padding. */
  size_t reservations, alignment;
} okl_pool_info;
OKL_API okl_pool_info okl_pool_describe(okl_pool *pool);

/* ---- Kernels ---- */

/* Build the @kernel called `name`. `properties` is JSON text or NULL. For OKL_ERROR_SOURCE the message holds
 * every error, with its line. Warnings go to stderr unless the property okl/warnings is false.
 * If okl/enabled is false the source is native: C++ or C on a CPU, and otherwise CUDA, HIP, OpenCL C or SYCL.
 * The back end's compile may go on after the call, unless okl/background is false; see okl_kernel_wait. */
OKL_API okl_status okl_kernel_from_file(okl_device *device, const char *path, const char *name,
                                        const char *properties, okl_kernel **out);
OKL_API okl_status okl_kernel_from_string(okl_device *device, const char *text, const char *name,
                                          const char *properties, okl_kernel **out);

/* OKL source: the file at `path` if `text` is NULL; otherwise `text`, which messages call `path` if set. */
typedef struct okl_input {
  const char *path, *text;
} okl_input;
OKL_API okl_status okl_kernel_build(okl_device *device, okl_input input, const char *name,
                                    const okl_json *properties, okl_kernel **out);
/* Waits until the kernel is compiled and loaded, and fails if that did. So does every launch; its binary's
 * path and okl_kernel_free wait too. Changing, visiting or clearing the cache, and exit, wait for all. */
OKL_API okl_status okl_kernel_wait(const okl_kernel *kernel);
OKL_API void okl_kernel_free(okl_kernel *kernel);
/* Compiles into the cache with no device; for a GPU the property `arch` says which, such as "sm_90". Unless
 * `path` is NULL it gets the binary's, to be released with free. */
OKL_API okl_status okl_kernel_precompile(const char *mode, okl_input input, const char *name,
                                         const okl_json *properties, char **path);
/* The same for a device, and for every kernel of the source if `name` is NULL or "". Unless `hash` is NULL
 * it has 33 bytes, and gets what okl_kernel_hash would give. */
OKL_API okl_status okl_device_precompile(okl_device *device, okl_input input, const char *name,
                                         const okl_json *properties, char *hash);

/* What these return belongs to the kernel. They give 0 or NULL for NULL. */
OKL_API okl_device *okl_kernel_device(const okl_kernel *kernel);
OKL_API const char *okl_kernel_name(const okl_kernel *kernel);
OKL_API bool okl_kernel_is_native(const okl_kernel *kernel);       /* If so, its parameters are unknown. */
OKL_API const char *okl_kernel_warnings(const okl_kernel *kernel); /* "" if there were none. */
OKL_API const okl_json *okl_kernel_properties(const okl_kernel *kernel);
OKL_API const char *okl_kernel_source_path(const okl_kernel *kernel); /* "" for a string. */
OKL_API const char *okl_kernel_binary_path(const okl_kernel *kernel); /* "" if it is not in the cache. */
/* 32 hexadecimal digits that name the request: the text, the mode and the properties. */
OKL_API const char *okl_kernel_hash(const okl_kernel *kernel);

typedef struct okl_parameter_info {
  const char *name;
  const char *type; /* "const double *" */
  bool is_memory, read_only;
  okl_dtype dtype; /* Of the value or the element: a tuple of bytes unless it holds one kind of scalar. */
} okl_parameter_info;
OKL_API int okl_kernel_parameter_count(const okl_kernel *kernel);
OKL_API okl_status okl_kernel_parameter(const okl_kernel *kernel, int index, okl_parameter_info *out);

/* ---- Paths ---- */

/* Makes occa://NAME/FILE stand for FILE in `folder`, in the path of any kernel, header or other file. A later
 * call for the same name replaces the folder. */
OKL_API okl_status okl_add_library_folder(const char *name, const char *folder);
/* Expands occa://NAME, ~ and $VARIABLE as the library does. The file need not exist, but an unknown library
 * is OKL_ERROR_FILE. Release *out with free. */
OKL_API okl_status okl_path_expand(const char *path, char **out);

/* ---- The cache ---- */

/* Makes `path` the cache folder, ahead of any environment variable; NULL undoes that. */
OKL_API okl_status okl_set_cache_folder(const char *path);
/* The one in force. Release *out with free. */
OKL_API okl_status okl_get_cache_folder(char **out);

/* What an entry tells of the build that made it. All are "" unless it is an intact kernel. */
typedef struct okl_cache_notes {
  const char *kernel, *file;
  const char *command;  /* The compiler and its flags. */
  const char *source;   /* What that compiled. */
  const char *warnings; /* The translator's. */
  const char *log;      /* What a compiler that runs as a program printed. */
} okl_cache_notes;

typedef struct okl_cache_item {
  const char *key, *path;
  size_t bytes;
  int64_t last_use; /* In seconds since 1970; up to an hour early. */
  bool is_intact, is_in_layer;
  okl_cache_notes notes;
} okl_cache_item;

/* The item lasts until the visitor returns. */
typedef void okl_cache_visitor(const okl_cache_item *item, void *context);
/* Verifies and visits each entry whose key starts with `key`, or all if that is NULL: those of the cache
 * folder and then of each read-only layer, the least recently used first. This does not count as a use. */
OKL_API okl_status okl_cache_visit(const char *key, okl_cache_visitor *visitor, void *context);
/* Removes libokl's files, and no others, from the cache folder. Programs that are running carry on. */
OKL_API okl_status okl_cache_clear(void);

/* ---- Translation, with no device ---- */

typedef struct okl_listing {
  const char *source;      /* For people to read; it compiles on its own. */
  const char *warnings;    /* "" if there were none. They are not printed. */
  const char *explanation; /* For each @inner loop: what was vectorised, what was not, and why. */
} okl_listing;

/* Translates the kernel `name`, or all if NULL, for `mode`, which need not be present; NULL is Serial. */
OKL_API okl_status okl_listing_new(const char *mode, okl_input input, const char *name,
                                   const okl_json *properties, okl_listing **out);
OKL_API void okl_listing_free(okl_listing *listing);

/* ---- Launching ---- */

typedef enum okl_argument_kind {
  OKL_ARGUMENT_SIGNED,
  OKL_ARGUMENT_UNSIGNED,
  OKL_ARGUMENT_REAL,
  OKL_ARGUMENT_MEMORY,  /* NULL is a null pointer. */
  OKL_ARGUMENT_BYTES,   /* A struct, vector or complex number, by value. */
  OKL_ARGUMENT_POINTER, /* A bare pointer: NULL, or on a CPU any, if type_validation is false. */
  OKL_ARGUMENT_NAMED    /* See okl/graph.h. */
} okl_argument_kind;

/* Made by the okl_arg_ functions of okl/launch.h. */
typedef struct okl_argument {
  okl_argument_kind kind;
  uint32_t bytes; /* Of a struct; or of a number's own type, in which a native kernel gets it. */
  union {
    int64_t i;
    uint64_t u;
    double real;
    const okl_memory *memory;
    const void *pointer;
  } as;
} okl_argument;

/* Converts each scalar to its parameter's type, and runs the kernel. A wrong count, kind, element type or
 * device, or a number that an integer parameter cannot hold, is OKL_ERROR_ARGUMENT and names the parameter.
 * The usual way to call this is okl_launch(kernel, n, a, x, y). */
OKL_API okl_status okl_launch_array(const okl_kernel *kernel, int count, const okl_argument *arguments);

/* The size of a native kernel's launch along x, y and z. With no blocks nothing runs. */
typedef struct okl_launch_size {
  size_t blocks[3], lanes[3];
} okl_launch_size;

/* The same on `stream`, or the current one if NULL. `size` is only for native kernels, and may be NULL on a
 * CPU, which calls the function once. The usual ways to call this are okl_launch_on(stream, kernel, ...) and
 * okl_launch_sized(stream, &size, kernel, ...). */
OKL_API okl_status okl_launch_array_on(okl_stream *stream, const okl_launch_size *size,
                                       const okl_kernel *kernel, int count, const okl_argument *arguments);

#ifdef __cplusplus
}
#endif

#include "okl/launch.h"

#endif
