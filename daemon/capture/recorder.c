#include "daemon/capture/recorder.h"

#include "daemon/capture/drift.h"
#include "daemon/capture/errors.h"
#include "daemon/capture/mailbox.h"
#include "daemon/capture/plain_read.h"
#include "daemon/capture/sampler.h"
#include "daemon/capture/second_reads.h"
#include "daemon/capture/sleep.h"
#include "daemon/capture/tracer.h"
#include "daemon/store/changes.h"
#include "daemon/store/writer.h"

#include <inttypes.h>

/* A reset may cost one try and another reset the next. More is a board in a reset loop. */
#define MAX_TRIES 3
#define LEAST_CLOCK_STEP G_TIME_SPAN_SECOND

struct recorder {
    struct link *link;
    struct pacer *pacer;
    struct store *store;
    struct status *status;
    struct attach_options attach;
    struct trace_plan trace;
    struct trace_receipt receipt;
    struct snapshot *snapshot;
    bool thorough; /* of the snapshot being taken */

    /* While attached. */
    struct target *target;
    struct firmware_record *firmware;
    struct boot_writer *writer;
    struct mailbox *mailbox; /* NULL unless the firmware has profd_poll() */
    struct second_reads *second_reads;
    struct tracer *tracer;   /* NULL unless it is traced, and until its first snapshot */
    struct sampler *sampler; /* NULL without --sample */

    bool counters_fell; /* with no token: the next attachment is to a new boot */
    uint64_t still;     /* snapshots in a row in which no counter moved */
    int64_t last_boot;
    int64_t clock_offset; /* of UTC from the monotonic clock */
    char *gap_cause;      /* NULL while recording runs */
    int64_t gap_time_us;
    bool gap_stored;
};

static int64_t clock_offset(void)
{
    return g_get_real_time() - g_get_monotonic_time();
}

struct recorder *recorder_new(struct link *link, struct pacer *pacer, struct store *store,
                              struct attach_options attach, struct trace_plan trace,
                              struct status *status)
{
    struct recorder *recorder = g_new(struct recorder, 1);
    *recorder = (struct recorder){.link = link,
                                  .pacer = pacer,
                                  .store = store,
                                  .status = status,
                                  .attach = attach,
                                  .trace = trace,
                                  .snapshot = snapshot_new(),
                                  .clock_offset = clock_offset(),
                                  .gap_cause = g_strdup("profd was not running"),
                                  .gap_time_us = g_get_real_time()};
    return recorder;
}

static void detach(struct recorder *recorder)
{
    g_clear_pointer(&recorder->tracer, tracer_free);
    g_clear_pointer(&recorder->sampler, sampler_free);
    g_clear_pointer(&recorder->mailbox, mailbox_free);
    g_clear_pointer(&recorder->second_reads, second_reads_free);
    g_clear_pointer(&recorder->writer, boot_writer_free);
    g_clear_pointer(&recorder->firmware, firmware_record_free);
    g_clear_pointer(&recorder->target, target_free);
}

void recorder_free(struct recorder *recorder)
{
    detach(recorder);
    link_close(recorder->link);
    snapshot_free(recorder->snapshot);
    g_free(recorder->gap_cause);
    g_free(recorder);
}

static uint32_t boot_token(const struct recorder *recorder)
{
    const struct agent *agent = recorder->target->agent;
    return agent ? agent->block.boot_token : 0;
}

/* A token that is there already is kept: this store, or another recorder, may know it. */
static bool join_boot(struct recorder *recorder, GError **error)
{
    struct agent *agent = recorder->target->agent;
    bool untouched = agent && boot_token(recorder) == 0 && !link_is_image(recorder->link);
    if (untouched && !agent_write_token(agent, recorder->link, error))
        return false;
    uint32_t token = boot_token(recorder);
    recorder->writer = untouched || (token == 0 && recorder->counters_fell)
                           ? boot_writer_new(recorder->store, recorder->firmware, token)
                           : boot_writer_resume(recorder->store, recorder->firmware, token, error);
    return recorder->writer != NULL;
}

static bool attach(struct recorder *recorder, GError **error)
{
    if (!link_open(recorder->link, error))
        return false;
    struct target *target =
        target_attach(recorder->link, recorder->pacer, &recorder->attach, error);
    if (!target)
        return false;
    recorder->target = target;
    recorder->mailbox = mailbox_new(recorder->link, target, recorder->status);
    unsigned rate = recorder->attach.sample_rate;
    if (rate &&
        !(recorder->sampler = sampler_new(recorder->link, target, rate, recorder->status, error)))
        return false;
    if (target->layout.count == 0 && !rate && !target_is_traced(target))
        return fail(error, "the firmware has no counters; compile it with the flags from "
                           "`profd flags coverage --cc COMPILER`, or add --sample 1000");
    recorder->firmware =
        store_add_firmware(recorder->store, &target->identity, &target->layout, error);
    if (!recorder->firmware ||
        (target->elf &&
         !store_save_elf(recorder->store, recorder->firmware->id, target->elf, error)))
        return false;
    recorder->second_reads =
        second_reads_new(recorder->store, recorder->firmware, target->elf, error);
    return recorder->second_reads && join_boot(recorder, error);
}

static bool read_range(void *context, uint32_t offset, uint32_t size, struct snapshot *snapshot,
                       GError **error)
{
    struct recorder *recorder = context;
    return plain_read_range(recorder->link, &recorder->target->layout, offset, size, snapshot,
                            error);
}

/* Sets `current` unless a reset or a reflash came first, or during the read. */
static bool read_plainly(struct recorder *recorder, bool *current, GError **error)
{
    const struct layout *layout = &recorder->target->layout;
    const uint8_t *known = boot_writer_image(recorder->writer);
    g_autoptr(GError) cause = NULL;
    bool read =
        plain_read(recorder->link, layout, known, recorder->snapshot, &cause) &&
        second_reads_take(recorder->second_reads, (struct range_reader){read_range, recorder},
                          known, recorder->thorough, recorder->snapshot, &cause);
    /* What other firmware keeps at these addresses is no fault of the link. */
    if ((read || cause->domain == CAPTURE_ERROR) &&
        (!target_confirm(recorder->target, recorder->link, current, error) || !*current))
        return !*error;
    if (!read)
        g_propagate_error(error, g_steal_pointer(&cause));
    return read;
}

/* A second round costs little, and shows whether the firmware is at rest. */
static enum packed_outcome read_packed(struct recorder *recorder, const uint8_t *known,
                                       GError **error)
{
    struct snapshot *snapshot = recorder->snapshot;
    enum packed_outcome outcome = mailbox_read(recorder->mailbox, known, snapshot, error);
    if (outcome != PACKED_READ || !recorder->thorough)
        return outcome;
    uint32_t size = recorder->target->layout.size;
    g_autofree uint8_t *image = g_memdup2(known, size);
    snapshot_apply(snapshot, image);
    g_autoptr(Snapshot) second = snapshot_new();
    outcome = mailbox_read(recorder->mailbox, image, second, error);
    if (outcome == PACKED_READ &&
        snapshot->bytes->len + second->bytes->len <= (uint64_t)size * CHANGES_MAX_PASSES)
        snapshot_join(snapshot, second);
    return outcome == PACKED_LINK_FAILED ? outcome : PACKED_READ;
}

static bool read_counters(struct recorder *recorder, bool *current, GError **error)
{
    const struct layout *layout = &recorder->target->layout;
    const uint8_t *known = boot_writer_image(recorder->writer);
    enum packed_outcome outcome =
        recorder->mailbox ? read_packed(recorder, known, error) : PACKED_NOT_READ;
    *current = outcome == PACKED_READ;
    if (outcome == PACKED_LINK_FAILED || (!*current && !read_plainly(recorder, current, error)))
        return false;
    if (!*current)
        return true;

    g_autofree uint8_t *image = g_memdup2(known, layout->size);
    snapshot_apply(recorder->snapshot, image);
    if (drift_is_junk(layout, image)) {
        g_set_error(error, CAPTURE_ERROR, CAPTURE_ERROR_NOT_READY,
                    "the counters hold junk; if start-up does not clear them, add the agent with "
                    "`profd init`; " SLEEP_CURE);
        return false;
    }
    if (!drift_is_reset(layout, known, image))
        return true;
    if (boot_token(recorder) != 0) {
        g_set_error(
            error, CAPTURE_ERROR, CAPTURE_ERROR_NOT_READY,
            "the counters fell with no reset; check that nothing else writes to them; " SLEEP_CURE);
        return false;
    }
    recorder->counters_fell = true;
    *current = false;
    return true;
}

static bool store_gap(struct recorder *recorder, GError **error)
{
    if (recorder->gap_cause && !recorder->gap_stored)
        recorder->gap_stored =
            store_add_gap(recorder->store, recorder->gap_time_us, recorder->gap_cause, error);
    return !*error;
}

/* A gap keeps its first cause. */
static void open_gap(struct recorder *recorder, const char *cause)
{
    if (recorder->gap_cause)
        return;
    recorder->gap_cause = g_strdup(cause);
    recorder->gap_time_us = g_get_real_time();
    recorder->gap_stored = false;
    /* If the disk is the cause, the gap is stored with the next snapshot. */
    g_autoptr(GError) deferred = NULL;
    store_gap(recorder, &deferred);
}

/* Times on the two sides of a step cannot be compared, so it stands in the log. */
static void notice_clock_step(struct recorder *recorder)
{
    int64_t step = clock_offset() - recorder->clock_offset;
    recorder->clock_offset += step;
    if (ABS(step) < LEAST_CLOCK_STEP)
        return;
    g_autofree char *cause = g_strdup_printf("the host's clock jumped by %+.1f s, or it slept",
                                             (double)step / G_TIME_SPAN_SECOND);
    status_notice(recorder->status, "%s", cause);
    open_gap(recorder, cause);
}

static void announce(struct recorder *recorder)
{
    const struct target *target = recorder->target;
    int64_t boot = boot_writer_boot(recorder->writer);
    status_notice(recorder->status, "%s boot %" PRId64 " of %s%s%s through %s",
                  boot == recorder->last_boot ? "resumed" : "recording", boot,
                  target->elf ? firmware_name(target->elf) : "firmware ",
                  target->elf ? "" : target->identity.name, target->agent ? "" : " (no agent)",
                  link_probe(recorder->link)->name);
    if (!target->verified)
        status_notice(recorder->status,
                      "this RAM image cannot show which firmware wrote it; the ELF is taken on "
                      "trust");
    if (!target->elf && recorder->attach.elf_paths && !recorder->firmware->elf_name)
        status_notice(recorder->status, "no --elf file is this firmware; give its ELF at export");
    recorder->last_boot = boot;
}

static int64_t store_snapshot(struct recorder *recorder, GError **error)
{
    int64_t number = store_gap(recorder, error)
                         ? boot_writer_append(recorder->writer, recorder->snapshot, error)
                         : 0;
    if (number == 0 || !sampler_store(recorder->sampler, recorder->store,
                                      boot_writer_boot(recorder->writer), number, error))
        return 0;
    /* Exports can do without the proofs, and the next snapshot reports a store that fails. */
    g_autoptr(GError) unsaved = NULL;
    second_reads_learn(recorder->second_reads, boot_writer_boot(recorder->writer), number,
                       recorder->snapshot, boot_writer_image(recorder->writer), &unsaved);
    if (recorder->gap_cause || boot_writer_boot(recorder->writer) != recorder->last_boot)
        announce(recorder);
    g_clear_pointer(&recorder->gap_cause, g_free);
    recorder->counters_fell = false;
    recorder->attach.elf_may_differ = true;
    status_snapshot(recorder->status, number, recorder->last_boot, &recorder->target->layout,
                    boot_writer_image(recorder->writer),
                    g_get_real_time() - recorder->snapshot->time_us);
    return number;
}

/* Clears `current` if the counters stand still because other firmware has taken over. */
static bool check_handover(struct recorder *recorder, bool *current, GError **error)
{
    size_t size = recorder->target->layout.size;
    const uint8_t *known = boot_writer_image(recorder->writer);
    g_autofree uint8_t *latest = g_memdup2(known, size);
    snapshot_apply(recorder->snapshot, latest);
    recorder->still = size == 0 || memcmp(known, latest, size) == 0 ? recorder->still + 1 : 0;
    bool handed_over = false;
    if (recorder->still > 0 &&
        !target_handed_over(recorder->target, recorder->link, recorder->still, &handed_over, error))
        return false;
    *current = !handed_over;
    return true;
}

/* A change of boot is left for the counters' read to find. */
static bool store_events(struct recorder *recorder, GError **error)
{
    bool same = true;
    if (recorder->tracer && tracer_catch_up(recorder->tracer, &same, error) && !same)
        g_clear_pointer(&recorder->tracer, tracer_free);
    return !*error;
}

/* Events belong to a boot, which enters the store with its first snapshot. */
static bool start_tracer(struct recorder *recorder, GError **error)
{
    if (recorder->tracer || !target_is_traced(recorder->target))
        return true;
    struct tracer_setup setup = {recorder->link,    recorder->store,
                                 recorder->status,  recorder->target,
                                 &recorder->trace,  boot_writer_boot(recorder->writer),
                                 &recorder->receipt};
    recorder->tracer = tracer_new(&setup, error);
    return recorder->tracer && store_events(recorder, error);
}

static int64_t take_snapshot(struct recorder *recorder, GError **error)
{
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        bool current = false;
        bool attached = recorder->target != NULL;
        if ((!attached && !attach(recorder, error)) || !store_events(recorder, error) ||
            !read_counters(recorder, &current, error) ||
            (attached && current && !check_handover(recorder, &current, error)))
            return 0;
        if (current) {
            int64_t number = store_snapshot(recorder, error);
            return number && start_tracer(recorder, error) ? number : 0;
        }
        detach(recorder);
    }
    g_set_error(error, CAPTURE_ERROR, CAPTURE_ERROR_NOT_READY,
                "the board resets faster than its counters can be read; check its watchdog and "
                "its power");
    return 0;
}

void recorder_wait(struct recorder *recorder, int64_t deadline)
{
    sampler_wait(recorder->sampler, recorder->pacer, deadline);
}

void recorder_release(struct recorder *recorder, const char *cause)
{
    detach(recorder);
    link_close(recorder->link);
    open_gap(recorder, cause);
}

int64_t recorder_snapshot(struct recorder *recorder, bool thorough, GError **error)
{
    recorder->thorough = thorough;
    notice_clock_step(recorder);
    int64_t number = take_snapshot(recorder, error);
    /* Closing too: a target that lost power needs its debug port started again. */
    if (number == 0)
        recorder_release(recorder, (*error)->message);
    return number;
}

int64_t recorder_drain_due(const struct recorder *recorder)
{
    return recorder->tracer ? tracer_due(recorder->tracer) : INT64_MAX;
}

bool recorder_drain(struct recorder *recorder)
{
    g_autoptr(GError) error = NULL;
    bool same = true;
    if (recorder->tracer && !tracer_drain(recorder->tracer, &same, &error))
        recorder_release(recorder, error->message);
    else if (!same)
        g_clear_pointer(&recorder->tracer, tracer_free);
    return !error && same;
}

bool recorder_set_trace(struct recorder *recorder, uint32_t setting, GError **error)
{
    if (!recorder->tracer)
        return fail(error, "the firmware is not traced; compile it with the flags from "
                           "`profd flags trace --cc COMPILER`");
    recorder->trace.has_setting = true;
    recorder->trace.setting = setting;
    return tracer_set(recorder->tracer, setting, error);
}
