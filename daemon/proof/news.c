#include "daemon/proof/news.h"

#include "daemon/bytes.h"

/* An item is 32 bits: an index, and below it two bits of these. */
enum item_kind {
    COUNT_PROVEN,
    COUNT_REFUTED,
    FUNCTION_BROKEN,
};

static void append_item(GByteArray *news, uint32_t index, enum item_kind kind)
{
    append_le(news, (uint64_t)index << 2 | kind, 4);
}

GBytes *news_take(struct evidence *evidence)
{
    g_autoptr(GByteArray) news = g_byte_array_new();
    for (uint32_t i = 0; i < evidence->model->functions->len; i++) {
        const struct model_function *function = model_function_at(evidence->model, i);
        struct function_evidence *known = &evidence->functions[i];
        if (known->broken && !known->told_broken)
            append_item(news, i, FUNCTION_BROKEN);
        known->told_broken = known->broken;
        for (uint32_t k = 0; function->flow && k < function->flow->counts->len; k++) {
            struct count_evidence *count = &known->counts[k];
            const struct flow_count *source = flow_count_at(function->flow, k);
            if (count->told == (count->floor > 0) || source->minus == FLOW_ZERO || !source->shown)
                continue;
            count->told = !count->told;
            append_item(news, function->first_count + k,
                        count->told ? COUNT_PROVEN : COUNT_REFUTED);
        }
    }
    return news->len ? g_byte_array_free_to_bytes(g_steal_pointer(&news)) : NULL;
}

void news_apply(struct evidence *evidence, GBytes *news, bool after_window)
{
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(news, &size);
    for (size_t at = 0; at + 4 <= size; at += 4) {
        uint32_t item = (uint32_t)load_le(bytes + at, 4), index = item >> 2, kind = item & 3;
        if (kind == FUNCTION_BROKEN && index < evidence->model->functions->len)
            evidence->functions[index].broken |= !after_window;
        else if (kind == COUNT_PROVEN && index < evidence->model->count_total)
            evidence->counts[index].told |= !after_window;
        else if (kind == COUNT_REFUTED && index < evidence->model->count_total)
            evidence->counts[index].told = false;
    }
}

void news_finish(struct evidence *evidence)
{
    const struct model *model = evidence->model;
    for (uint32_t i = 0, at = 0; i < model->functions->len; i++) {
        uint32_t end = i + 1 < model->functions->len ? model_function_at(model, i + 1)->first_count
                                                     : model->count_total;
        for (; at < end; at++) {
            struct count_evidence *count = &evidence->counts[at];
            if (!count->told || count->floor > 0)
                continue;
            count->floor = 1;
            evidence->functions[i].judged_open = -1;
        }
    }
}
