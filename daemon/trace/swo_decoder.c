#include "daemon/trace/swo_decoder.h"

#include "profd/trace_format.h"

void swo_decoder_init(struct swo_decoder *decoder, GArray *events)
{
    *decoder = (struct swo_decoder){
        .words.events = events, .leftover = g_byte_array_new(), .aligned = true};
}

void swo_decoder_clear(struct swo_decoder *decoder)
{
    g_clear_pointer(&decoder->leftover, g_byte_array_unref);
}

static void lose(struct swo_decoder *decoder)
{
    word_decoder_lose(&decoder->words, EVENT_LOSS_UNKNOWN, decoder->ticks);
}

static void release_undated(struct swo_decoder *decoder)
{
    struct itm_packet *packet = &decoder->undated;
    struct word_decoder *words = &decoder->words;
    if (packet->size == 0)
        return;
    packet->size = 0;
    if (packet->port == PROFD_ITM_LOST_PORT) {
        /* The count includes an event whose payload did not fit. */
        words->waiting = 0;
        word_decoder_push_pair(words, PROFD_WORD_LOST, packet->value, decoder->ticks);
        return;
    }
    if (packet->port == PROFD_ITM_EVENT_PORT && words->waiting)
        lose(decoder);
    if (packet->port == PROFD_ITM_EVENT_PORT || words->waiting)
        word_decoder_push(words, packet->value, decoder->ticks);
}

static void fall_out_of_step(struct swo_decoder *decoder)
{
    decoder->undated.size = 0;
    decoder->in_step = decoder->aligned = false;
    decoder->paged_away = false;
    decoder->breaks++;
    lose(decoder);
}

static void take_packet(struct swo_decoder *decoder, const struct itm_packet *packet)
{
    switch (packet->kind) {
    case ITM_STIMULUS:
        release_undated(decoder);
        if (!decoder->paged_away && itm_is_from_agent(packet)) {
            decoder->undated = *packet;
            decoder->packets++;
        }
        break;
    case ITM_TIMESTAMP:
        decoder->ticks += packet->value;
        release_undated(decoder);
        break;
    case ITM_OVERFLOW:
        /* The timestamp of a packet that still waits may be among what is missing. */
        decoder->undated.size = 0;
        lose(decoder);
        break;
    case ITM_SYNC:
    case ITM_PAGE:
        decoder->paged_away = packet->kind == ITM_PAGE && packet->value != 0;
        break;
    case ITM_OTHER:
        break;
    case ITM_INVALID:
        fall_out_of_step(decoder);
        break;
    }
}

static void decode(struct swo_decoder *decoder, bool ended)
{
    const uint8_t *bytes = decoder->leftover->data;
    size_t size = decoder->leftover->len, at = 0;
    while (at < size) {
        size_t length = 0;
        if (!decoder->in_step) {
            decoder->in_step =
                itm_find_start(bytes + at, size - at, ended, &decoder->aligned, &length);
            at += length;
        }
        struct itm_packet packet;
        length = decoder->in_step ? itm_parse(bytes + at, size - at, &packet) : 0;
        if (length == 0)
            break;
        at += length;
        take_packet(decoder, &packet);
    }
    g_byte_array_remove_range(decoder->leftover, 0, (unsigned)at);
}

void swo_decoder_feed(struct swo_decoder *decoder, const uint8_t *bytes, size_t size)
{
    g_byte_array_append(decoder->leftover, bytes, (unsigned)size);
    decode(decoder, false);
}

void swo_decoder_break(struct swo_decoder *decoder)
{
    g_byte_array_set_size(decoder->leftover, 0);
    fall_out_of_step(decoder);
}

void swo_decoder_finish(struct swo_decoder *decoder)
{
    decode(decoder, true);
    /* In a stream with timestamps, a last packet without its own would end a call too early. */
    if (decoder->ticks == 0)
        release_undated(decoder);
}
