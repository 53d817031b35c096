#include "daemon/capture/sampler.h"

#include "daemon/capture/errors.h"
#include "daemon/capture/sleep.h"
#include "daemon/store/samples.h"
#include "probe/arm.h"
#include "protocol/bytes.h"

#include <elf.h>

#define DWT_PCSR 0xe000101cu

/* The register reads as zero where it is absent, but code can lie at address 0 too. */
#define TRIAL_READS 8
/* Bounds memory however long the time between snapshots is. */
#define MAX_PENDING (16u << 20)

struct sampler {
    struct link *link;
    struct status *status;
    int64_t period; /* in microseconds, as the next two */
    int64_t since;  /* the last snapshot */
    int64_t slot;   /* the start of the period that holds the next sample */
    int64_t due;
    GArray *addresses; /* of uint32_t */
    bool told_rate;
};

static bool refuse(GError **error, const char *why)
{
    g_set_error(error, PROBE_ERROR, PROBE_ERROR_UNSUPPORTED,
                "%s, and profd never halts a core to sample it; drop --sample, and count calls "
                "with `profd flags gprof` or time them with `profd flags trace`",
                why);
    return false;
}

/* On any other core, DEMCR's address could be anything. */
static bool check_core(struct link *link, const struct target *target, GError **error)
{
    static const char other_core[] = "only Cortex-M cores have a PC sample register";
    if (link_is_image(link))
        return refuse(error, "a RAM image has no running core");
    if (target->elf && firmware_machine(target->elf) != EM_ARM)
        return refuse(error, other_core);
    uint32_t id = 0;
    if (!link_read_word(link, CORTEX_M_CPUID, &id, error))
        return link_forgive_fault(error) && refuse(error, other_core);
    if (id == 0) {
        g_set_error(error, CAPTURE_ERROR, CAPTURE_ERROR_NOT_READY,
                    "the core's registers read as zeros; " SLEEP_CURE);
        return false;
    }
    return arm_is_cortex_m(id) || refuse(error, other_core);
}

/* The bit is never cleared again: firmware that counts cycles may have come to rely on it. */
static bool enable(struct link *link, bool *was_enabled, GError **error)
{
    uint32_t control = 0;
    if (!link_read_word(link, CORTEX_M_DEMCR, &control, error))
        return false;
    *was_enabled = control & DEMCR_TRCENA;
    uint8_t bytes[4];
    store_le32(bytes, control | DEMCR_TRCENA);
    return *was_enabled || link_write(link, CORTEX_M_DEMCR, bytes, sizeof bytes, error);
}

static bool check_register(struct link *link, GError **error)
{
    uint32_t address = 0;
    for (int i = 0; i < TRIAL_READS && address == 0; i++)
        if (!link_read_word(link, DWT_PCSR, &address, error) && !link_forgive_fault(error))
            return false;
    return address != 0 || refuse(error, "this core has no PC sample register (DWT_PCSR)");
}

/* At a random point of each period, or a timer of the firmware could hide from every sample. */
static void plan_sample(struct sampler *sampler)
{
    sampler->slot = MAX(sampler->slot + sampler->period, g_get_monotonic_time() - sampler->period);
    sampler->due = sampler->slot + g_random_int_range(0, (int32_t)sampler->period);
}

struct sampler *sampler_new(struct link *link, const struct target *target, unsigned rate,
                            struct status *status, GError **error)
{
    bool was_enabled;
    if (!check_core(link, target, error) || !enable(link, &was_enabled, error) ||
        !check_register(link, error))
        return NULL;
    struct sampler *sampler = g_new(struct sampler, 1);
    *sampler = (struct sampler){.link = link,
                                .status = status,
                                .period = G_TIME_SPAN_SECOND / rate,
                                .addresses = g_array_new(false, false, sizeof(uint32_t))};
    return sampler;
}

void sampler_free(struct sampler *sampler)
{
    g_array_unref(sampler->addresses);
    g_free(sampler);
}

/* False if the link is lost, which the next snapshot will find too. */
static bool take_sample(struct sampler *sampler)
{
    g_autoptr(GError) error = NULL;
    uint32_t address = 0;
    bool read = link_read_word(sampler->link, DWT_PCSR, &address, &error);
    if (!read && !link_forgive_fault(&error))
        return false;
    /* A debug bus that sleeps gives zeros or faults, and that time must not go to any code. */
    address =
        read && address != 0 && address != SAMPLE_NO_ADDRESS ? address & ~1u : SAMPLE_NO_ADDRESS;
    g_array_append_val(sampler->addresses, address);
    plan_sample(sampler);
    return true;
}

void sampler_wait(struct sampler *sampler, struct pacer *pacer, int64_t deadline)
{
    /* On a slow link snapshots come back to back, and each must still get a sample. */
    if (sampler && sampler->addresses->len == 0 && g_get_monotonic_time() >= deadline)
        sampler->due = deadline;
    while (sampler && sampler->addresses->len < MAX_PENDING &&
           sampler->due <= MAX(deadline, g_get_monotonic_time())) {
        if (!pacer_wait(pacer, sampler->due))
            return;
        if (!take_sample(sampler) || g_get_monotonic_time() >= deadline)
            break;
    }
    pacer_wait(pacer, deadline);
}

static void tell_rate(struct sampler *sampler, int64_t duration)
{
    int64_t wanted = duration / sampler->period;
    if (sampler->told_rate || wanted < 20 || sampler->addresses->len >= wanted * 3 / 4)
        return;
    sampler->told_rate = true;
    status_notice(sampler->status,
                  "this link takes about %.0f samples a second; times are true all the same",
                  (double)sampler->addresses->len * G_TIME_SPAN_SECOND / (double)duration);
}

bool sampler_store(struct sampler *sampler, struct store *store, int64_t boot, int64_t snapshot,
                   GError **error)
{
    if (!sampler)
        return true;
    int64_t now = g_get_monotonic_time();
    if (sampler->since == 0) {
        sampler->since = now;
        sampler->slot = now - sampler->period;
        plan_sample(sampler);
    }
    /* With no sample yet, the time goes to those of the next snapshot. */
    if (sampler->addresses->len == 0)
        return true;
    /* Firmware may switch the unit off, and what the register held since then is unknown. */
    bool valid = false;
    if (!enable(sampler->link, &valid, error) ||
        (valid && !store_add_samples(store, boot, snapshot, now - sampler->since,
                                     sampler->addresses, error)))
        return false;
    if (valid)
        tell_rate(sampler, now - sampler->since);
    else
        status_notice(sampler->status, "something cleared DEMCR.TRCENA, so the PC samples of one "
                                       "snapshot are dropped; profd has set it again");
    sampler->since = now;
    g_array_set_size(sampler->addresses, 0);
    return true;
}
