#include "daemon/query/table.h"

#include "daemon/text.h"
#include "daemon/times.h"

static json_t *figure(uint64_t value)
{
    return value == UINT64_MAX ? json_null() : json_integer((json_int_t)MIN(value, INT64_MAX));
}

static void set_figures(json_t *object, const struct figures *figures)
{
    json_object_set_new_nocheck(object, "calls", figure(figures->calls));
    json_object_set_new_nocheck(object, "regions", figure(figures->regions));
    json_object_set_new_nocheck(object, "regions_run", figure(figures->regions_run));
    json_object_set_new_nocheck(object, "undecided", figure(figures->undecided));
    json_object_set_new_nocheck(object, "self", figure(figures->self));
    json_object_set_new_nocheck(object, "total", figure(figures->total));
}

json_t *figures_json(const struct figures *figures)
{
    json_t *object = json_object();
    set_figures(object, figures);
    return object;
}

json_t *function_json(const struct function_name *function)
{
    return json_pack("{ss ss ss ss? so}", "name", function->name, "label", function->label,
                     "symbol", function->symbol, "file", function->file, "line",
                     function->line ? json_integer(function->line) : json_null());
}

json_t *table_row_json(const struct table_row *row)
{
    json_t *object = function_json(row->function);
    set_figures(object, &row->figures);
    json_object_set_new_nocheck(object, "at_least", json_boolean(row->at_least));
    return object;
}

static json_t *text_json(const char *text)
{
    g_autofree char *valid = printable(text);
    return json_string(valid);
}

json_t *table_summary_json(const struct table *table)
{
    json_t *stores = json_array(), *notes = json_array();
    for (const struct subject *part = table->subject; part; part = part->next)
        json_array_append_new(stores, text_json(store_path(part->store)));
    for (unsigned i = 0; i < table->subject->notes->len; i++)
        json_array_append_new(notes, text_json(table->subject->notes->pdata[i]));
    g_autofree char *since = time_format(table->since_us), *until = time_format(table->until_us);
    const struct losses *losses = &table->losses;
    const char *source = table->profile ? "events" : table->time_source ? "samples" : NULL;
    // clang-format off
    return json_pack("{so so so ss? ss? so so so so ss? ss? so so so so so so so}",
                     "firmware", text_json(table->identity), "elf", text_json(table->elf_name),
                     "stores", stores, "since", since, "until", until,
                     "boots", figure(table->boots), "totals", figures_json(&table->totals),
                     "function_count", figure(table->rows->len),
                     "functions_run", figure(table->functions_run),
                     "time_source", source, "time_unit", table_time_unit(table),
                     "events", figure(table->events), "gaps", figure(losses->gaps),
                     "lossy_gaps", figure(losses->lossy_gaps),
                     "lost_events", figure(losses->lost_events),
                     "uncounted_losses", figure(losses->uncounted_losses),
                     "lost_calls", figure(losses->lost_calls), "notes", notes);
    // clang-format on
}
