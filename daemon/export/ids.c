#include "daemon/trace/ids.h"

#include "daemon/export/export.h"

#include <csv.h>

static void write_text(FILE *stream, const char *text)
{
    putc(',', stream);
    if (text && strpbrk(text, ",\""))
        csv_fwrite(stream, text, strlen(text));
    else if (text)
        fputs(text, stream);
}

static bool write_ids(const struct export_job *job, GError **error)
{
    g_autoptr(TraceIds) ids = trace_ids_new(job->subject->firmware, error);
    if (!ids)
        return false;
    fputs("value,event,kind,name,file,line\n", job->stream);
    for (unsigned i = 0; i < ids->list->len; i++) {
        const struct trace_id *id = &g_array_index(ids->list, struct trace_id, i);
        struct scope_name name = {.kind = id->word == PROFD_WORD_TASK ? "task" : "agent"};
        if (!id->is_agents)
            name = *name_of(ids->names, id->scope);
        fprintf(job->stream, "0x%0*x,%s,%s", (int)ids->build.width / 4, id->value, id->event,
                name.kind);
        write_text(job->stream, name.name);
        write_text(job->stream, name.file);
        fprintf(job->stream, ",%.0u\n", name.line);
    }
    return true;
}

const struct export_format ids_format = {
    .name = "ids",
    .summary = "The value that each function and loop writes to the trace register, as CSV",
    .shape = EXPORT_TEXT,
    .elf_suffices = true,
    .write = write_ids,
};
