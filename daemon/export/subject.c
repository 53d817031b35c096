#include "daemon/export/subject.h"

#include "daemon/proof/counts.h"
#include "daemon/times.h"

#include <inttypes.h>

void subject_free(struct subject *subject)
{
    g_clear_pointer(&subject->firmware, firmware_free);
    g_clear_pointer(&subject->window, window_free);
    g_clear_pointer(&subject->store, store_close);
    g_free(subject);
}

struct subject *subject_of_elf(const char *elf_path, GError **error)
{
    g_autoptr(Subject) subject = g_new0(struct subject, 1);
    subject->firmware = firmware_load(elf_path, error);
    return subject->firmware ? g_steal_pointer(&subject) : NULL;
}

/* The id of the recorded firmware that the subject's ELF is, or 0. */
static int64_t match_firmware(const struct subject *subject, GError **error)
{
    g_autoptr(GPtrArray) records = store_firmwares(subject->store, error);
    if (!records)
        return 0;
    for (unsigned i = 0; i < records->len; i++) {
        const struct firmware_record *record = records->pdata[i];
        if (identity_matches(&record->identity, subject->firmware))
            return record->id;
    }
    fail(error,
         "%s is not the firmware that was recorded; give the ELF of the build that the board ran "
         "(`profd log` shows its identity)",
         firmware_name(subject->firmware));
    return 0;
}

static void tell_what_is_missing(const struct window *window, bool windowed)
{
    if (windowed) {
        g_autofree char *since =
            window->since ? time_format(window->since_us) : g_strdup("the first boot");
        g_autofree char *until = time_format(window->until_us);
        g_printerr("profd: the window runs from %s to %s\n", since, until);
    }
    if (window->spans->len > 1)
        g_printerr("profd: %u boots are summed; what ran between a boot's last snapshot and its "
                   "reset is missing\n",
                   window->spans->len);
    if (window->gaps)
        g_printerr("profd: gaps in the recording: %" PRId64 "; see `profd log`\n", window->gaps);
    if (window->other_boots)
        g_printerr("profd: boots of other firmware left out: %" PRId64 "; choose one with --elf\n",
                   window->other_boots);
}

struct subject *subject_open(const char *store_path, const struct subject_query *query,
                             GError **error)
{
    g_autoptr(Subject) subject = g_new0(struct subject, 1);
    subject->store = store_open(store_path, STORE_READ, error);
    if (!subject->store)
        return NULL;
    int64_t firmware = 0;
    if (query->elf_path) {
        subject->firmware = firmware_load(query->elf_path, error);
        firmware = subject->firmware ? match_firmware(subject, error) : 0;
        if (firmware == 0 || (store_is_writable(subject->store) &&
                              !store_save_elf(subject->store, firmware, subject->firmware, error)))
            return NULL;
    }
    subject->window = window_resolve(subject->store, query->since, query->until, firmware, error);
    if (subject->window && !subject->firmware)
        subject->firmware = store_load_elf(subject->store, subject->window->firmware, error);
    if (*error)
        return NULL;
    tell_what_is_missing(subject->window, query->since || query->until);
    return g_steal_pointer(&subject);
}

uint8_t *subject_counts(const struct subject *subject, GError **error)
{
    g_autoptr(Counts) counts =
        counts_prove(subject->store, subject->window, subject->firmware, error);
    if (!counts)
        return NULL;
    counts_tell(counts);
    return g_steal_pointer(&counts->image);
}
