#include "daemon/proof/memo.h"

#include "daemon/store/outline.h"

GPtrArray *memo_keys(const struct subject *subject, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GChecksum) so_far = g_checksum_new(G_CHECKSUM_SHA256);
    for (const struct subject *part = subject; part; part = part->next) {
        for (unsigned i = 0; i < part->window->spans->len; i++) {
            const struct span *span = &g_array_index(part->window->spans, struct span, i);
            struct span_times times;
            if (!outline_span(part->store, span, &times, error))
                return NULL;
            const int64_t facts[] = {span->boot,     span->since,    span->until,   times.token,
                                     times.first_us, times.since_us, times.until_us};
            g_checksum_update(so_far, (const uint8_t *)facts, sizeof facts);
            g_autoptr(GChecksum) ended = g_checksum_copy(so_far);
            g_ptr_array_add(keys, g_strdup(g_checksum_get_string(ended)));
        }
    }
    return g_steal_pointer(&keys);
}

unsigned memo_recall(const struct memo *memo, const GPtrArray *keys,
                     const struct memo_field *fields)
{
    for (unsigned count = 1; memo->key && count < keys->len; count++) {
        if (!g_str_equal(memo->key, keys->pdata[count - 1]))
            continue;
        for (const uint8_t *at = memo->bytes->data; fields->data; at += fields->size, fields++)
            memcpy(fields->data, at, fields->size);
        return count;
    }
    return 0;
}

void memo_keep(struct memo *memo, const GPtrArray *keys, unsigned count,
               const struct memo_field *fields)
{
    memo_clear(memo);
    *memo = (struct memo){g_strdup(keys->pdata[count - 1]), g_byte_array_new()};
    for (; fields->data; fields++)
        g_byte_array_append(memo->bytes, fields->data, (unsigned)fields->size);
}

void memo_clear(struct memo *memo)
{
    g_clear_pointer(&memo->key, g_free);
    g_clear_pointer(&memo->bytes, g_byte_array_unref);
}
