/* OCCA's C API: what a program written for OCCA expects of occa.h. */
#include "occa.h"
#include "occa/internal/c/cli.h"
#include "tests/support/output.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static const char scale_source[] = "@kernel void scale(const int n, const double a, double *x) {\n"
                                   "  for (int i = 0; i < n; ++i; @tile(4, @outer, @inner)) x[i] *= a;\n"
                                   "}\n";

static occaType member(occaJson json, const char *key) { return occaJsonObjectGet(json, key, occaUndefined); }
static int int_of(occaJson json) { return occaJsonGetNumber(json, OCCA_INT32).value.int32_; }

Test(occa_c, a_program_runs_in_every_mode) {
  const char *path = write_test_file("my kernels/scale.okl", scale_source);
  for (int m = 0; okl_mode_at(m); ++m) {
    if (!is_tested(okl_mode_at(m))) continue;
    occaDevice device = occaCreateDeviceFromString(format_text("{mode: '%s'}", okl_mode_at(m)));
    cr_expect_str_eq(occaDeviceMode(device), okl_mode_at(m));
    double x[] = {1, 2, 3, 4, 5, 6};
    occaMemory memory = occaDeviceTypedMalloc(device, 6, occaDtypeDouble, x, occaDefault);
    occaKernel scale = occaDeviceBuildKernel(device, path, "scale", occaDefault);
    occaKernelRun(scale, occaInt(5), occaDouble(0.5), memory);
    occaDeviceFinish(device);
    occaCopyMemToPtr(x, memory, occaAllBytes, 0, occaDefault);
    cr_expect_arr_eq(x, LIST(double, 0.5, 1, 1.5, 2, 2.5, 6), sizeof x);
    occaFree(&device); /* Before what was made on it, as OCCA's programs may. */
    occaFree(&memory);
    occaFree(&scale);
    cr_expect(occaIsUndefined(device) && occaIsUndefined(memory) && occaIsUndefined(scale));
    occaFree(&memory);
  }
}

static void run_through_va_list(occaKernel kernel, int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  occaKernelVaRun(kernel, count, arguments);
  va_end(arguments);
}

Test(occa_c, every_way_to_launch_passes_the_same_arguments) {
  double x = 1;
  occaMemory memory = occaWrapMemory(&x, sizeof x, occaDefault);
  occaKernel scale = occaBuildKernelFromString(scale_source, "scale", occaDefault);
  int evaluations = 0;
  occaKernelRun(scale, occaInt(++evaluations), occaDouble(2), memory);
  occaKernelRunN(scale, 3, occaInt(1), occaFloat(3), memory);
  occaKernelRunWithArgs(scale, 3, LIST(occaType, occaLong(1), occaInt(5), memory));
  run_through_va_list(scale, 3, occaUChar(1), occaDouble(7), memory);

  occaKernelPushArg(scale, occaNull);
  occaKernelClearArgs(scale);
  occaKernelPushArg(scale, occaInt(1));
  occaKernelPushArg(scale, occaDouble(11));
  occaKernelPushArg(scale, memory);
  occaKernelRunFromArgs(scale);
  occaKernelRunFromArgs(scale);
  occaFinish();
  cr_expect_eq(x, 2 * 3 * 5 * 7 * 11 * 11);
  cr_expect_eq(evaluations, 1);
  occaFree(&scale);
  occaFree(&memory);
}

Test(occa_c, every_kind_of_argument_keeps_its_value) {
  const char *source =
      "typedef struct { int tag; double weight; } item;\n"
      "@kernel void run(bool b, char c, unsigned char uc, short s, unsigned short us, int i, unsigned ui,\n"
      "                 long l, unsigned long ul, float f, item it, int *null, int *empty, double *y) {\n"
      "  for (int k = 0; k < 1; ++k; @tile(1, @outer, @inner)) {\n"
      "    y[0] = b; y[1] = c; y[2] = uc; y[3] = s; y[4] = us; y[5] = i; y[6] = ui; y[7] = l; y[8] = ul;\n"
      "    y[9] = f; y[10] = it.tag * it.weight; y[11] = !null + !empty;\n"
      "  }\n"
      "}\n";
  struct {
    int tag;
    double weight;
  } item = {3, 1.5};
  double y[12] = {0};
  occaMemory out = occaTypedWrapMemory(y, 12, occaDtypeDouble, occaDefault);
  occaMemory empty = occaTypedMalloc(0, occaDtypeFloat, NULL, occaDefault);
  occaKernel kernel = occaBuildKernelFromString(source, "run", occaDefault);
  occaKernelRun(kernel, occaTrue, occaChar(-1), occaUInt8(255), occaShort(-2), occaUShort(65535),
                occaInt32(-3), occaUInt(1U << 31), occaInt64(-(1L << 40)), occaULong(1UL << 63),
                occaFloat(0.25f), occaStruct(&item, sizeof item), occaNull, empty, out);
  occaFinish();
  cr_expect_arr_eq(y, LIST(double, 1, -1, 255, -2, 65535, -3, 0x1p31, -0x1p40, 0x1p63, 0.25, 4.5, 2),
                   sizeof y);
  occaFree(&kernel);
  occaFree(&out);
}

Test(occa_c, a_bare_pointer_passes_once_type_validation_is_off) {
  occaJson unchecked = occaJsonParse("{type_validation: false}");
  occaKernel scale = occaBuildKernelFromString(scale_source, "scale", unchecked);
  double x = 3;
  occaKernelRun(scale, occaInt(1), occaDouble(2), occaPtr(&x));
  occaFinish();
  cr_expect_eq(x, 6);
  occaFree(&scale);
  occaFree(&unchecked);
}

Test(occa_c, check_mode_stops_an_unchanged_program_at_its_fault) {
  setenv("OKL_CHECK", "1", 1);
  occaDevice device = occaCreateDeviceFromString("{mode: 'CUDA', device_id: 0}");
  occaMemory x = occaDeviceTypedMalloc(device, 2, occaDtypeDouble, LIST(double, 1, 2), occaDefault);
  occaKernel scale = occaDeviceBuildKernelFromString(device, scale_source, "scale", occaDefault);
  occaKernelRun(scale, occaInt(2), occaDouble(3), x);
  expect_exit(occaKernelRun(scale, occaInt(3), occaDouble(3), x), ":2:57: error: out of bounds");
  double got[2];
  occaCopyMemToPtr(got, x, occaAllBytes, 0, occaDefault);
  cr_expect_arr_eq(got, LIST(double, 3, 6), sizeof got);
  occaFree(&scale);
  occaFree(&x);
  occaFree(&device);
}

Test(occa_c, defines_come_from_settings_then_the_device_then_the_call) {
  const char *source = "@kernel void run(double *y) {\n"
                       "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) {\n"
                       "    y[0] = A; y[1] = B; y[2] = C; y[3] = D; y[4] = sizeof(D);\n"
                       "  }\n"
                       "}\n";
  occaJsonObjectSet(occaSettings(), "kernel/defines/A", occaInt(1));
  occaJsonObjectSet(occaSettings(), "kernel/defines/B", occaInt(1));
  occaSetDeviceFromString("mode: 'Serial', kernel: {defines: {B: 2, C: 2}}");
  occaJson shared = occaDeviceGetKernelProperties(occaGetDevice()), own = occaCreateJson();
  cr_expect_eq(int_of(member(shared, "defines/A")), 1);
  occaJsonObjectSet(shared, "defines/D", occaFloat(0.1f));
  occaJsonObjectSet(own, "defines/C", occaString("(1 + 2)"));

  double y[5] = {0};
  occaMemory out = occaWrapMemory(y, sizeof y, occaDefault);
  occaKernel kernel = occaBuildKernelFromString(source, "run", own);
  occaKernelRun(kernel, out);
  occaFinish();
  cr_expect_arr_eq(y, LIST(double, 1, 2, 3, 0.1f, sizeof(float)), sizeof y);
  cr_expect_eq(int_of(member(occaKernelGetProperties(kernel), "defines/B")), 2);
  occaFree(&kernel);
  occaFree(&out);
  occaFree(&own);
}

Test(occa_c, a_kernel_describes_itself) {
  const char *path = write_test_file("scale.okl", scale_source);
  occaKernel scale = occaBuildKernel(path, "scale", occaDefault);
  cr_expect(occaKernelIsInitialized(scale));
  cr_expect_str_eq(occaKernelName(scale), "scale");
  cr_expect_str_eq(occaKernelSourceFilename(scale), path);
  cr_expect_eq(access(occaKernelBinaryFilename(scale), R_OK), 0);
  cr_expect_str_eq(occaDeviceMode(occaKernelGetDevice(scale)), "Serial");
  cr_expect_str_eq(occaJsonGetString(member(occaKernelGetProperties(scale), "mode")), "Serial");
  cr_expect_eq(occaKernelMaxDims(scale), 3);
  const char *hash = occaKernelHash(scale), *full = occaKernelFullHash(scale);
  cr_expect_eq(strlen(hash), 16);
  cr_expect_eq(strstr(full, hash), full);
  free((void *)hash);
  free((void *)full);
  occaFree(&scale);
  cr_expect_not(occaKernelIsInitialized(scale));
  cr_expect_null(occaKernelHash(scale));
}

Test(occa_c, silent_turns_bad_source_into_an_uninitialised_kernel) {
  occaJson silent = occaJsonParse("{silent: true}");
  occaKernel kernel = occaBuildKernelFromString("@kernel void run(", "run", silent);
  cr_expect_not(occaKernelIsInitialized(kernel));
  expect_exit(occaKernelRun(kernel), "expected a kernel, but got an uninitialised one");
  occaFree(&kernel);
  occaFree(&silent);
}

Test(occa_c, an_unknown_or_absent_mode_warns_and_gives_serial) {
  const char *warnings = capture(stderr);
  const char *requests[] = {"{mode: 'sERIAL', id: 7}", "{mode: 'Abacus', id: 7}", "{id: 7}"};
  const char *expected[] = {"", "no mode \"Abacus\"; using Serial", "no mode was given; using Serial"};
  for (int i = 0; i < 3; ++i) {
    occaDevice device = occaCreateDevice(occaString(requests[i]));
    cr_expect_str_eq(occaDeviceMode(device), "Serial");
    cr_expect_eq(int_of(member(occaDeviceGetProperties(device), "id")), 7);
    const char *said = contents(warnings);
    if (i == 0) cr_expect_str_empty(said);
    else expect_contains(said, expected[i]);
    occaFree(&device);
    cr_expect_not(occaDeviceIsInitialized(device));
    cr_expect_str_eq(occaDeviceMode(device), "No Mode");
  }
}

Test(occa_c, the_environment_can_choose_an_absent_mode) {
  const char *mode = okl_device_describe(test_forms()->device).mode;
  setenv("OKL_MODE", mode, 1);
  const char *warnings = capture(stderr);
  occaDevice device = occaCreateDeviceFromString("{}");
  cr_expect_str_eq(occaDeviceMode(device), mode);
  cr_expect_eq(*contents(warnings), 0);
  occaFree(&device);
}

static void *background_has_a_name(void *answer) {
  *(bool *)answer = occaJsonObjectHas(occaDeviceProperties(), "name");
  occaSetDeviceFromString("{mode: 'Serial', name: 'worker'}");
  return NULL;
}

Test(occa_c, each_thread_has_a_background_device_that_outlives_its_handle) {
  occaJson properties = occaJsonParse("{mode: 'Serial', name: 'main'}");
  occaDevice device = occaCreateDevice(properties);
  occaSetDevice(device);
  occaFree(&properties);
  occaFree(&device);
  occaDevice lent = occaGetDevice();
  occaFree(&lent);

  pthread_t thread;
  bool inherited = true;
  cr_assert_eq(pthread_create(&thread, NULL, background_has_a_name, &inherited), 0);
  pthread_join(thread, NULL);
  cr_expect_not(inherited);
  cr_expect_str_eq(occaJsonGetString(member(occaDeviceProperties(), "name")), "main");

  occaMemory memory = occaTypedMalloc(5, occaDtypeShort3, NULL, occaDefault);
  cr_expect_eq(occaDeviceMemoryAllocated(occaGetDevice()), 30);
  cr_expect_eq(occaDeviceMemoryAllocated(occaHost()), 0);
  occaFree(&memory);
  cr_expect_eq(occaDeviceMemoryAllocated(occaGetDevice()), 0);
}

Test(occa_c, sizes_counts_and_offsets_are_in_entries) {
  occaMemory typed = occaTypedMalloc(4, occaDtypeInt, LIST(int, 0, 1, 2, 3), occaDefault);
  occaMemory untyped = occaMalloc(4 * sizeof(int), LIST(int, 10, 11, 12, 13), occaDefault);
  cr_expect_eq(occaMemorySize(typed), 4);
  cr_expect_eq(occaMemorySize(untyped), 16);

  occaCopyPtrToMem(typed, LIST(int, 7), 1, 3, occaDefault);
  occaCopyMemToMem(typed, untyped, 2, 1, 2 * sizeof(int), occaDefault);
  occaCopyMemToMem(untyped, typed, sizeof(int), sizeof(int), 3, occaDefault);
  cr_expect_arr_eq(occaMemoryPtr(typed), LIST(int, 0, 12, 13, 7), 16);
  cr_expect_arr_eq(occaMemoryPtr(untyped), LIST(int, 10, 7, 12, 13), 16);

  occaMemory tail = occaMemorySlice(typed, 2, -1);
  occaFree(&typed);
  int got[3] = {0};
  occaCopyMemToPtr(got, tail, occaAllBytes, 0, occaDefault);
  cr_expect_arr_eq(got, LIST(int, 13, 7, 0), sizeof got);

  expect_exit(occaCopyMemToPtr(got, tail, occaAllBytes, 1, occaDefault), "occaCopyMemToPtr");
  expect_exit(occaCopyPtrToMem(tail, got, 3, 0, occaDefault), "occaCopyPtrToMem");
  expect_exit(occaMemorySlice(tail, -1, 1), "occaMemorySlice");
  occaFree(&tail);
  occaFree(&untyped);
}

Test(occa_c, a_clone_has_the_type_and_properties_but_its_own_storage) {
  occaJson properties = occaJsonParse("{label: 'mine'}");
  occaMemory original = occaTypedMalloc(2, occaDtypeFloat2, LIST(float, 1, 2, 3, 4), properties);
  occaFree(&properties);
  occaMemory clone = occaMemoryClone(original);
  occaCopyPtrToMem(original, LIST(float, 0, 0), 1, 0, occaDefault);
  occaFree(&original);
  cr_expect_eq(occaMemorySize(clone), 2);
  cr_expect_arr_eq(occaMemoryPtr(clone), LIST(float, 1, 2, 3, 4), 16);
  cr_expect_str_eq(occaJsonGetString(member(occaMemoryGetProperties(clone), "label")), "mine");
  cr_expect_str_eq(occaDeviceArch(occaMemoryGetDevice(clone)), "CPU");
  occaFree(&clone);
}

Test(occa_c, detaching_keeps_the_storage) {
  static const int *volatile kept; /* Static, so that it is no leak. */
  occaMemory memory = occaMalloc(sizeof(int), LIST(int, 42), occaDefault);
  kept = occaMemoryPtr(memory);
  occaMemoryDetach(memory);
  cr_expect_eq(*kept, 42);
}

Test(occa_c, an_empty_memory_is_uninitialised_and_ignores_host_copies) {
  occaMemory empty = occaMalloc(0, NULL, occaDefault), full = occaMalloc(4, NULL, occaDefault);
  int value = 5;
  occaCopyPtrToMem(empty, &value, sizeof value, 0, occaDefault);
  occaCopyMemToPtr(&value, empty, sizeof value, 0, occaDefault);
  occaCopyMemToMem(empty, empty, occaAllBytes, 0, 0, occaDefault);
  cr_expect_eq(value, 5);
  cr_expect_eq(occaMemorySize(empty), 0);
  cr_expect_not(occaMemoryIsInitialized(empty));
  cr_expect_not(occaMemoryIsInitialized(occaMemorySlice(empty, 0, -1)));
  cr_expect_not(occaMemoryIsInitialized(occaMemoryClone(empty)));
  expect_exit(occaCopyMemToMem(full, empty, 4, 0, 0, occaDefault), "an uninitialised one");
  occaFree(&empty);
  occaFree(&full);
}

Test(occa_c, dtypes_have_names_and_sizes) {
  cr_expect_str_eq(occaDtypeName(occaDtypeUshort3), "ushort3");
  cr_expect_eq(occaDtypeBytes(occaDtypeDouble4), 32);
  cr_expect_eq(occaDtypeBytes(occaDtypeByte), 1);
  cr_expect(occaDtypesAreEqual(occaDtypeInt64, occaDtypeLong));
  cr_expect_not(occaDtypesAreEqual(occaDtypeFloat, occaDtypeFloat2));
}

Test(occa_c, json_values_survive_a_file) {
  occaJson json = occaCreateJson();
  occaJsonObjectSet(json, "numbers/big", occaUInt64(UINT64_MAX - 1));
  occaJsonObjectSet(json, "numbers/small", occaInt8(-7));
  occaJsonObjectSet(json, "numbers/real", occaDouble(0.1));
  occaJsonObjectSet(json, "flag", occaTrue);
  occaJsonObjectSet(json, "text", occaString("a \"café\""));
  occaJsonObjectSet(json, "nothing", occaNull);
  occaJsonObjectSet(json, "copy", member(json, "numbers"));
  occaJsonWrite(json, test_path("saved.json"));
  occaFree(&json);

  json = occaJsonRead(test_path("saved.json"));
  cr_expect_eq(occaJsonGetNumber(member(json, "copy/big"), OCCA_UINT64).value.uint64_, UINT64_MAX - 1);
  cr_expect_eq(occaJsonGetNumber(member(json, "numbers/small"), OCCA_DOUBLE).value.double_, -7);
  cr_expect_eq(occaJsonGetNumber(member(json, "numbers/real"), OCCA_DOUBLE).value.double_, 0.1);
  cr_expect(occaJsonIsBoolean(member(json, "flag")) && occaJsonGetBoolean(member(json, "flag")));
  cr_expect_str_eq(occaJsonGetString(member(json, "text")), "a \"café\"");
  cr_expect_eq(member(json, "nothing").type, OCCA_NULL);
  cr_expect(occaIsDefault(occaJsonObjectGet(json, "numbers/absent", occaDefault)));

  const char *text = occaJsonDump(member(json, "numbers"), 0);
  occaJson parsed = occaJsonParse(text);
  cr_expect_eq(int_of(member(parsed, "small")), -7);
  free((void *)text);
  occaFree(&parsed);
  occaFree(&json);
}

Test(occa_c, json_arrays_grow_and_shrink) {
  occaJson array = occaCreateJson();
  occaJsonArrayPush(array, occaInt(2));
  occaJsonArrayPush(array, occaString("last"));
  occaJsonArrayInsert(array, 0, occaInt(1));
  cr_expect(occaJsonIsArray(array) && occaJsonIsString(occaJsonArrayGet(array, 2)));
  occaJsonArrayPop(array);
  cr_assert_eq(occaJsonArraySize(array), 2);
  cr_expect_eq(10 * int_of(occaJsonArrayGet(array, 0)) + int_of(occaJsonArrayGet(array, 1)), 12);
  expect_exit(occaJsonArrayGet(array, 2), "an array of 2 items has no item 2");
  expect_exit(occaJsonArrayInsert(array, -1, occaTrue), "has no place -1");
  expect_exit(occaJsonObjectSet(array, "key", occaTrue), "is not an object");
  occaJsonArrayClear(array);
  expect_exit(occaJsonArrayPop(array), "the array is empty");
  occaFree(&array);
}

Test(occa_c, a_json_cast_changes_only_a_value_of_another_kind) {
  occaJson json = occaJsonParse("{kept: [1], flag: 3, emptied: 'text'}");
  occaJsonCastToObject(json);
  occaJsonCastToArray(member(json, "kept"));
  occaJsonCastToBoolean(member(json, "flag"));
  occaJsonCastToNumber(member(json, "emptied"));
  cr_expect_eq(occaJsonArraySize(member(json, "kept")), 1);
  cr_expect(occaJsonIsBoolean(member(json, "flag")) && occaJsonGetBoolean(member(json, "flag")));
  cr_expect(occaJsonIsNumber(member(json, "emptied")) && int_of(member(json, "emptied")) == 0);
  occaJsonCastToString(json);
  cr_expect(occaJsonIsString(json) && !occaJsonIsObject(json));
  occaFree(&json);
}

Test(occa_c, values_and_modes_can_be_printed) {
  const char *printed = capture(stdout);
  occaPrintTypeInfo(occaShort(-4));
  occaPrintTypeInfo(occaHost());
  occaPrintModeInfo();
  const char *said = contents(printed);
  expect_contains(said, "an int16: -4\na device\n");
  expect_contains(said, "Serial: 1 device\n");
}

Test(occa_c, a_bad_build_prints_its_cause_and_exits) {
  const char *path = write_test_file("bad.okl", "@kernel void run(float *x) {\n"
                                                "  for (int i = 0; i < 4; ++i; @tile(4, @outer, @inner))\n"
                                                "    x[i] = missing;\n"
                                                "}\n");
  expect_exit(occaBuildKernel(path, "run", occaDefault), "bad.okl:3:12: error:");
  expect_exit(occaBuildKernel("absent.okl", "run", occaDefault), "absent.okl");
  expect_exit(occaBuildKernel(path, "run", occaInt(1)), "expected a JSON value, but got an int32");
  expect_exit(occaDeviceBuildKernel(occaUndefined, path, "run", occaDefault), "an undefined or freed handle");
  expect_exit(occaCreateDeviceFromString("{mode: "), "occaCreateDeviceFromString");
  expect_exit(occaJsonObjectSet(occaSettings(), "key", occaHost()), "JSON cannot hold a device");
}

Test(occa_c, a_bad_launch_prints_its_cause_and_exits) {
  occaKernel scale = occaBuildKernelFromString(scale_source, "scale", occaDefault);
  occaMemory floats = occaTypedMalloc(4, occaDtypeFloat, NULL, occaDefault);
  occaKernelRun(scale, occaInt(0), occaDouble(1), occaNull); /* No compilation may be under way at a fork. */
  expect_exit(occaKernelRun(scale, occaInt(4)), "scale");
  expect_exit(occaKernelRun(scale, occaInt(4), occaDouble(1), floats), "double *");
  expect_exit(occaKernelRun(scale, occaInt(4), occaHost(), floats), "argument 2 is a device");
  expect_exit(occaKernelRun(scale, occaInt(0), occaDouble(1), occaPtr(&floats)), "double *");
  expect_exit(occaKernelRunN(scale, -1), "a launch takes 0 to 256 arguments, not -1");
  expect_exit(occaKernelRun(floats), "expected a kernel, but got a memory");
  occaFree(&floats);
  occaFree(&scale);
}

Test(occa_c, streams_tags_and_asynchronous_copies) {
  for_each_device(present) {
    occaSetDeviceFromString(format_text("{mode: '%s'}", okl_device_describe(present).mode));
    occaJson async = occaJsonParse("{async: true, nonblocking: true}");
    occaStream first = occaGetStream(), second = occaCreateStream(async);
    occaKernel scale = occaBuildKernelFromString(scale_source, "scale", occaDefault);
    occaMemory memory = occaTypedMalloc(2, occaDtypeDouble, NULL, occaDefault);
    double x[] = {1, 2}, y[2];

    occaSetStream(second);
    cr_expect_eq(occaGetStream().value.ptr, second.value.ptr);
    occaStreamTag start = occaTagStream();
    occaCopyPtrToMem(memory, x, occaAllBytes, 0, async);
    occaKernelRun(scale, occaInt(2), occaDouble(3), memory);
    occaCopyMemToPtr(y, memory, occaAllBytes, 0, async);
    occaStreamTag end = occaTagStream();
    occaSetStream(first);
    occaWaitForTag(end);
    cr_expect_arr_eq(y, LIST(double, 3, 6), sizeof y);
    cr_expect_gt(occaTimeBetweenTags(start, end), 0);
    void **addresses[] = {occaStreamUnwrap(first), occaStreamUnwrap(second)};
    bool is_handle = strcmp(occaDeviceMode(occaGetDevice()), "dpcpp") == 0; /* That of a sycl::queue. */
    for (int i = 0; i < 2; ++i)
      cr_expect_eq(is_handle ? (void *)addresses[i] : *addresses[i],
                   okl_stream_unwrap((void *)(i ? second : first).value.ptr));
    occaType made[] = {async, first, second, scale, memory, start, end};
    for (size_t i = 0; i < COUNT_OF(made); ++i) occaFree(&made[i]);
  }
  occaSetDevice(occaHost());
  expect_exit(occaSetStream(occaHost()), "expected a stream, but got a device");
}

Test(occa_c, a_pool_counts_bytes_and_reservations) {
  cr_expect_not(occaMemoryPoolIsInitialized(occaUndefined));
  occaMemoryPool pool = occaCreateMemoryPool(occaDefault);
  cr_expect_str_eq(occaMemoryPoolMode(pool), "Serial");
  occaMemoryPoolSetAlignment(pool, 24);
  occaMemoryPoolResize(pool, 100);
  occaMemory a = occaMemoryPoolTypedReserve(pool, 4, occaDtypeDouble), b = occaMemoryPoolReserve(pool, 3);
  cr_expect_not(occaMemoryIsInitialized(occaMemoryPoolReserve(pool, 0)));
  cr_expect_eq(occaMemorySize(a), 4);
  cr_expect_eq(occaMemoryPoolSize(pool), 100);
  cr_expect_eq(occaMemoryPoolReserved(pool), 48 + 24);
  cr_expect_eq(occaMemoryPoolNumReservations(pool), 2);
  occaFree(&a);
  occaFree(&b);
  occaMemoryPoolShrinkToFit(pool);
  cr_expect_eq(occaDeviceMemoryAllocated(occaMemoryPoolGetDevice(pool)), 0);
  occaFree(&pool);
}

Test(occa_c, a_native_kernel_gets_each_scalar_in_its_own_type) {
  occaJson native = occaJsonParse("{okl: {enabled: false}}");
  occaKernel sum = occaBuildKernelFromString(
      "extern \"C\" void sum(const short &a, const float &b, double *x) { *x += a + b; }", "sum", native);
  double x = 0;
  occaMemory memory = occaWrapMemory(&x, sizeof x, occaDefault);
  occaKernelRun(sum, occaShort(-3), occaFloat(0.5f), memory);
  occaKernelSetRunDims(sum, (occaDim){4, 1, 1}, (occaDim){8, 1, 1});
  occaKernelRun(sum, occaShort(1), occaFloat(0), memory);
  occaKernelSetRunDims(sum, (occaDim){4, 1, 1}, (occaDim){0, 1, 1});
  occaKernelRun(sum, occaShort(100), occaFloat(0), memory);
  cr_expect_eq(x, -1.5);
  occaFree(&memory);
  occaFree(&sum);
  occaFree(&native);
}

Test(occa_c, a_binary_is_loaded_only_as_what_it_was_built_from) {
  const char *path =
      write_test_file("set.okl", "@kernel void set(int *x) {\n"
                                 "  for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) x[i] = N;\n}");
  occaJson seven = occaJsonParse("defines: {N: 7}"), eight = occaJsonParse("defines: {N: 8}");
  occaKernel built = occaBuildKernel(path, "set", seven);
  const char *binary = occaKernelBinaryFilename(built);
  occaKernel loaded = occaBuildKernelFromBinary(binary, "set", seven);
  int x = 0;
  occaMemory memory = occaWrapMemory(&x, sizeof x, occaDefault);
  occaKernelRun(loaded, memory);
  cr_expect_eq(x, 7);
  expect_exit(occaBuildKernelFromBinary(binary, "set", eight), "is not what kernel 'set'");
  expect_exit(occaBuildKernelFromBinary(binary, "set", occaDefault), "needs the file and the properties");
  expect_exit(occaBuildKernelFromBinary(path, "set", seven), "is no binary in the cache");

  shell(0, format_text("echo \"[{file: 'set.okl', name: 'set'}]\" >list && '%s' bundle build list -D N=8 "
                       "--for Serial -o set.oklb && rm set.okl",
                       built_file("bin/okl")));
  occaKernel bundled = occaBuildKernelFromBinary(test_path("set.oklb"), "set", occaDefault);
  occaKernelRun(bundled, memory);
  cr_expect_eq(x, 8);
  expect_exit(occaBuildKernelFromBinary(test_path("set.oklb"), "set", seven),
              "no kernel with these properties");
  occaType handles[] = {seven, eight, built, loaded, bundled, memory};
  for (size_t i = 0; i < COUNT_OF(handles); ++i) occaFree(&handles[i]);
}

static const char *redirected = "";
static void redirect(const char *text) { redirected = format_text("%s%s", redirected, text); }

Test(occa_c, overrides_take_the_output_until_they_are_removed) {
  occaOverrideStdout(redirect);
  occaOverrideStderr(redirect);
  occaPrintTypeInfo(occaInt(3));
  occaSetDeviceFromString("mode: 'Abacus'");
  occaOverrideStderr(NULL);
  const char *path = capture(stderr);
  occaSetDeviceFromString("mode: 'Slide rule'");
  cr_expect_str_eq(redirected, "an int32: 3\nocca: warning: there is no mode \"Abacus\"; using Serial\n");
  const char *printed = contents(path);
  expect_contains(printed, "Slide rule");
}

Test(occa_c, a_command_line_is_read_by_its_description) {
  const char *usage = "options: [{name: 'device', shortname: 'd', with_arg: true},"
                      "{name: 'size', with_arg: true, default_value: 4}, {name: 'verbose', shortname: 'v'}]";
  occaJson read = occaCliParseArgs(5, LIST(const char *, "main", "-d", "-x", "file", "--verbose"), usage);
  cr_expect_str_eq(occaJsonGetString(member(read, "options/device")), "-x");
  cr_expect(int_of(member(read, "options/size")) == 4 && occaJsonGetBoolean(member(read, "options/verbose")));
  cr_expect_str_eq(occaJsonGetString(occaJsonArrayGet(member(read, "arguments"), 0)), "file");
  occaFree(&read);
  expect_exit(occaCliParseArgs(2, LIST(const char *, "main", "-q"), usage), "there is no option -q");
  expect_exit(occaCliParseArgs(2, LIST(const char *, "main", "--size"), usage), "--size needs a value");
}
