#include "daemon/import/skew.h"

#include "daemon/import/bus.h"
#include "daemon/import/register_decoder.h"
#include "protocol/trace_word.h"

#include <inttypes.h>

#define PAYLOAD_DWELLS 64u     /* values, passing ones too, that a payload may take */
#define WIRE_SKEW_NS 10u       /* no core writes two events as close as this */
#define SLOWEST_SAMPLE_NS 100u /* that is assumed of an analyser that does not tell its rate */

/* A piece of a payload is no id either, and it can lie between the passing values around it. */
static bool is_false(const struct skew_survey *survey, uint64_t value)
{
    return !register_value_is_known(survey->ids, value) &&
           !(survey->count - survey->payload_at <= PAYLOAD_DWELLS &&
             register_value_may_be_piece(survey->ids, value));
}

void skew_survey_add(struct skew_survey *survey, const struct dwell *dwell)
{
    const struct dwell *middle = &survey->middle;
    uint64_t before = survey->before.value, after = dwell->value;
    if (survey->count++ >= 2 && (before | middle->value | after) < BUS_UNKNOWN) {
        bool between = ((middle->value ^ before) & ~(before ^ after)) == 0;
        if (!between &&
            (!survey->any_true || middle->length_ns < survey->shortest_true.length_ns)) {
            survey->shortest_true = *middle;
            survey->any_true = true;
        } else if (between && middle->length_ns >= survey->longest_false.length_ns &&
                   is_false(survey, middle->value)) {
            survey->longest_false = *middle;
            survey->any_false = true;
        }
    }
    const struct trace_id *id =
        after < BUS_UNKNOWN ? trace_id_find(survey->ids, (uint32_t)after) : NULL;
    if (id && trace_word_has_payload(id->word))
        survey->payload_at = survey->count;
    survey->before = *middle;
    survey->middle = *dwell;
}

bool skew_survey_result(const struct skew_survey *survey, uint64_t sample_rate, uint64_t *skew_ns,
                        GError **error)
{
    const struct dwell *passing = &survey->longest_false, *written = &survey->shortest_true;
    uint64_t shortest = survey->any_true ? written->length_ns : UINT64_MAX;
    uint64_t sample_ns = sample_rate ? 1000000000 / sample_rate + 1 : 0;
    if (shortest == 0)
        return fail(error,
                    "line %" PRIu64
                    ": the next value has the same time, as when a spreadsheet has rounded the "
                    "times or sigrok did not know the rate; export the capture as VCD",
                    written->line);
    /* One more nanosecond is the rounding of times. */
    if (survey->any_false && passing->length_ns + 1 >= shortest)
        return fail(error,
                    "line %" PRIu64 ": 0x%" PRIx64 " is no id of this firmware, yet at %" PRIu64
                    " ns it lasts too long for skew between wires, since the value in line %" PRIu64
                    " lasts %" PRIu64 " ns; check the ELF and the order of the bits in --bus, or "
                    "sample faster, or give --strobe or --skew",
                    passing->line, passing->value, passing->length_ns, written->line, shortest);
    /* Passing values may all happen to be ids, so what is far shorter than a write goes too. */
    *skew_ns = MAX(MIN(WIRE_SKEW_NS, shortest / 2), MIN(SLOWEST_SAMPLE_NS, shortest / 8));
    if (survey->any_true && shortest > sample_ns * 5 / 2)
        *skew_ns = MAX(*skew_ns, sample_ns);
    if (survey->any_false)
        *skew_ns = MAX(*skew_ns, passing->length_ns + MIN(passing->length_ns / 2 + 1,
                                                          (shortest - passing->length_ns) / 2));
    if (shortest <= sample_ns)
        g_printerr("profd: line %" PRIu64 ": a value lasts a single sample, so shorter ones may be "
                   "missing; sample faster\n",
                   written->line);
    return true;
}
