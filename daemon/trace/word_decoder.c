#include "daemon/trace/word_decoder.h"

#include "protocol/trace_word.h"

static void add(struct word_decoder *decoder, enum event_kind kind, uint32_t subject,
                uint32_t value, uint64_t ticks)
{
    struct event event = {.ticks = ticks, .subject = subject, .value = value, .kind = kind};
    g_array_append_val(decoder->events, event);
}

void word_decoder_lose(struct word_decoder *decoder, uint32_t count, uint64_t ticks)
{
    decoder->waiting = 0;
    add(decoder, EVENT_LOSS, 0, count, ticks);
}

static void change_setting(struct word_decoder *decoder, uint32_t setting, uint64_t ticks)
{
    if (setting == decoder->setting)
        return;
    if (setting >= PROFD_SETTING_OFF) {
        add(decoder, EVENT_TRACING_OFF, 0, 0, ticks);
    } else {
        if (decoder->setting >= PROFD_SETTING_OFF)
            add(decoder, EVENT_TRACING_ON, 0, 0, ticks);
        add(decoder, EVENT_DEPTH_LIMIT, 0, setting, ticks);
    }
    decoder->setting = setting;
}

void word_decoder_push_pair(struct word_decoder *decoder, uint32_t word, uint32_t payload,
                            uint64_t ticks)
{
    if (word == PROFD_WORD_TASK) {
        add(decoder, EVENT_TASK_SWITCH, payload, 0, ticks);
    } else if (word == PROFD_WORD_SETTING) {
        change_setting(decoder, payload, ticks);
    } else if ((word & PROFD_ACTION_MASK) == PROFD_ACTION_VALUE) {
        add(decoder, EVENT_VALUE, trace_site_offset(word), payload, ticks);
    } else if (word != PROFD_WORD_LOST) {
        word_decoder_lose(decoder, EVENT_LOSS_UNKNOWN, ticks);
    } else if (payload != decoder->lost) {
        add(decoder, EVENT_LOSS, 0, payload - decoder->lost, ticks);
        decoder->lost = payload;
    }
}

static void push_site(struct word_decoder *decoder, uint32_t word, uint64_t ticks)
{
    static const enum event_kind kinds[] = {
        [PROFD_ACTION_LOOP_END] = EVENT_LOOP_END,
        [PROFD_ACTION_LOOP_BEGIN] = EVENT_LOOP_BEGIN,
        [PROFD_ACTION_LOOP_ITERATION] = EVENT_LOOP_ITERATION,
        [PROFD_ACTION_SPAN_END] = EVENT_SPAN_END,
        [PROFD_ACTION_SPAN_BEGIN] = EVENT_SPAN_BEGIN,
        [PROFD_ACTION_INTERRUPT_END] = EVENT_INTERRUPT_EXIT,
        [PROFD_ACTION_INTERRUPT_BEGIN] = EVENT_INTERRUPT_ENTER,
    };
    uint32_t action = word & PROFD_ACTION_MASK;
    uint32_t site = trace_site_offset(word);
    if (action >= G_N_ELEMENTS(kinds) || site < sizeof(struct profd_trace_build))
        word_decoder_lose(decoder, EVENT_LOSS_UNKNOWN, ticks);
    else if (action == PROFD_ACTION_LOOP_ITERATION)
        add(decoder, kinds[action], site - (uint32_t)sizeof(struct profd_site), 0, ticks);
    else
        add(decoder, kinds[action], site, 0, ticks);
}

void word_decoder_push(struct word_decoder *decoder, uint32_t word, uint64_t ticks)
{
    if (decoder->waiting) {
        word_decoder_push_pair(decoder, decoder->waiting, word, ticks);
        decoder->waiting = 0;
    } else if (!trace_word_is_site(word)) {
        add(decoder, word & 1 ? EVENT_FUNCTION_ENTER : EVENT_FUNCTION_EXIT, word & ~1u, 0, ticks);
    } else if (trace_word_has_payload(word)) {
        decoder->waiting = word;
    } else if (word != PROFD_WORD_TICK) {
        push_site(decoder, word, ticks);
    }
}
