/* Duktape runs a script that sorts, formats, matches and parses. Link with Debian's duktape.c. */
#include "tests/firmware/workloads/workload.h"

#include <duktape.h>

static const char script[] =
    "(function (seed) {"
    "  var list = [];"
    "  for (var i = 0; i < 3 + seed % 4; i++) list.push(seed * (i + 7) % 1000);"
    "  list.sort(function (a, b) { return a - b; });"
    "  var text = JSON.stringify({name: 'sensor' + seed % 9, values: list});"
    "  return /sensor(\\d)/.exec(text)[1] + JSON.parse(text).values.join('/').toUpperCase();"
    "})";

void workload(uint32_t random)
{
    static duk_context *context;
    if (!context) {
        context = duk_create_heap_default();
        duk_eval_string(context, script);
    }
    duk_dup_top(context);
    duk_push_uint(context, random);
    duk_call(context, 1);
    duk_pop(context);
}
