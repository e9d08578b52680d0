/* Jansson with this project's habits: unknown is null, and text is always valid UTF-8. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

/* Bad UTF-8 is repaired. */
json_t *json_text(const char *text);

/* null for NAN. Rounded to three decimals, and an integer if that leaves no fraction. */
json_t *json_measure(double value);

/* null for NULL or "". */
void json_put_text(json_t *object, const char *key, const char *text);
void json_put_int(json_t *object, const char *key, int64_t value);

/* null unless known. */
void json_put_int_if(json_t *object, const char *key, bool known, int64_t value);
void json_put_measure(json_t *object, const char *key, double value);
void json_put_bool(json_t *object, const char *key, bool value);

/* These add an empty container and return it, borrowed. */
json_t *json_put_array(json_t *object, const char *key);
json_t *json_put_object(json_t *object, const char *key);
json_t *json_append_object(json_t *array);

/* Follows a path such as "time.start". NULL if any step is missing. */
json_t *json_at(const json_t *value, const char *path);

/* "" unless there is a string at the path. */
const char *json_text_at(const json_t *value, const char *path);

/* NAN unless there is a number at the path. */
double json_number_at(const json_t *value, const char *path);

/* 0 unless there is a number at the path. */
int64_t json_int_at(const json_t *value, const char *path);

/* flags are Jansson's, such as JSON_COMPACT. */
void json_write(struct buf *out, const json_t *value, size_t flags);
