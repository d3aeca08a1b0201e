/* JSON values, which hold properties. A key is a path: "defines/N". A new value is unset, and becomes an
 * object or an array when it is first written as one. */
#ifndef OCCA_C_JSON_H
#define OCCA_C_JSON_H

#include "types.h"

/* Release these three with occaFree. Keys may be bare, quotes single and an object's braces left out. */
OCCA_API occaJson occaCreateJson(void);
OCCA_API occaJson occaJsonParse(const char *text);
OCCA_API occaJson occaJsonRead(const char *path);
OCCA_API void occaJsonWrite(occaJson json, const char *path);
/* Release the text with free. */
OCCA_API const char *occaJsonDump(occaJson json, int indent);

OCCA_API bool occaJsonIsBoolean(occaJson json);
OCCA_API bool occaJsonIsNumber(occaJson json); /* A boolean is a number too. */
OCCA_API bool occaJsonIsString(occaJson json);
OCCA_API bool occaJsonIsArray(occaJson json);
OCCA_API bool occaJsonIsObject(occaJson json);

/* A value of another kind becomes false, 0, "", [] or {}; only a number converts, to a boolean. */
OCCA_API void occaJsonCastToBoolean(occaJson json);
OCCA_API void occaJsonCastToNumber(occaJson json);
OCCA_API void occaJsonCastToString(occaJson json);
OCCA_API void occaJsonCastToArray(occaJson json);
OCCA_API void occaJsonCastToObject(occaJson json);

/* A value of another kind reads as false, 0 or "". `type` is one of OCCA_BOOL to OCCA_DOUBLE. */
OCCA_API bool occaJsonGetBoolean(occaJson json);
OCCA_API occaType occaJsonGetNumber(occaJson json, int type);
OCCA_API const char *occaJsonGetString(occaJson json);

/* The Get calls lend the value inside `json`, or return occaNull for a null. The calls that store take a
 * scalar, an occaString, occaNull or JSON, and copy it. */
OCCA_API bool occaJsonObjectHas(occaJson json, const char *key);
OCCA_API occaType occaJsonObjectGet(occaJson json, const char *key, occaType otherwise);
OCCA_API void occaJsonObjectSet(occaJson json, const char *key, occaType value);

OCCA_API int occaJsonArraySize(occaJson json);
OCCA_API occaType occaJsonArrayGet(occaJson json, int index);
OCCA_API void occaJsonArrayPush(occaJson json, occaType value);
OCCA_API void occaJsonArrayInsert(occaJson json, int index, occaType value);
OCCA_API void occaJsonArrayPop(occaJson json);
OCCA_API void occaJsonArrayClear(occaJson json);

#endif
