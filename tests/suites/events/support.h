#ifndef TESTS_SUITES_EVENTS_SUPPORT_H
#define TESTS_SUITES_EVENTS_SUPPORT_H

#include "daemon/store/event_writer.h"
#include "daemon/store/writer.h"
#include "tests/support/firmware.h"

#include <criterion/criterion.h>

#define START_US INT64_C(1800000000000000)

#define CHECK(call) cr_assert(call, "%s", error ? error->message : #call)

/* register_tree.c with no tracing: it lends its functions' names to made-up events. */
const char *plain_elf(void);

/* Writes one boot into profd.db, with one stream. */
struct recording {
    struct store *store;
    struct firmware *elf;
    struct firmware_record *firmware;
    struct boot_writer *boot;
    struct event_writer *events;
    int64_t snapshot;
};

/* Takes a first snapshot at `time_us`. Without `knows_elf` the stream is written as with no ELF. */
struct recording recording_start(int64_t time_us, uint64_t stated_rate, bool knows_elf);
/* Flushes, with an anchor. */
void recording_snapshot(struct recording *recording, uint64_t ticks, int64_t time_us,
                        int64_t error_us);
void recording_end(struct recording *recording);

/*
 * Records words of the form TICKS:EVENT at 1 MHz. Events are +function, -function, [loop, *loop,
 * ]loop, (span, )span, <interrupt, >, @task, =value, !lost, |depth limit, `off` and `on`. The
 * others are `snapshot`, and #mark.
 */
void record_script(const char *script);

/* `profd calls --json`, with more arguments. */
#define CALLS(...) run_json(WORDS(PROFD, "calls", "--json", __VA_ARGS__))
/* NULL if there is none. */
json_t *row_of(const json_t *calls, const char *name);
int64_t number_in(const json_t *object, const char *field);
/* "calls total self worst", where ">" marks lower bounds and "-" no worst case. */
void assert_row(const json_t *calls, const char *name, const char *expected);

/* The lines of `profd export folded --ticks`, sorted. */
const char *folded_stacks(void);
const char *sorted_lines(const char *lines);

#endif
