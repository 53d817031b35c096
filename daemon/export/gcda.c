#include "daemon/export/gcda.h"

#include "daemon/bytes.h"
#include "daemon/proof/counts.h"

#define GCDA_MAGIC 0x67636461u
#define TAG_SUMMARY 0xa1000000u
#define TAG_FUNCTION 0x01000000u
#define TAG_COUNTERS(kind) (0x01a10000u + ((kind) << 17))
/* With more runs, GCC would take code that ran once as never run. */
#define HARMLESS_RUNS 20u

/* Counters of one function and kind, in the image. */
struct place {
    uint32_t offset;
    uint32_t size;
    enum gcc_counter_kind kind;
};

static bool add_places(const struct subject *subject, const struct gcc_object *object,
                       GArray *places, GError **error)
{
    for (unsigned i = 0; i < object->functions->len; i++) {
        const struct gcc_function *function =
            &g_array_index(object->functions, struct gcc_function, i);
        for (unsigned kind = 0; function->present && kind < GCC_COUNTER_KINDS; kind++) {
            if (!(object->kinds & 1u << kind))
                continue;
            const struct gcc_counters *counters = &function->counters[kind];
            struct place place = {.size = counters->count * 8, .kind = kind};
            if (place.size > 0 && !layout_locate(&subject->window->firmware->layout,
                                                 counters->address, place.size, &place.offset))
                return fail(error,
                            "the recording does not hold the counters for %s; compile every file "
                            "with the flags from `profd flags`, and record again",
                            object->gcda_path);
            g_array_append_val(places, place);
        }
    }
    return true;
}

/* What all files of a program share. `next` walks the places in the order of add_places(). */
struct program {
    const uint8_t *image;
    const struct place *next;
    uint32_t runs;
    uint32_t largest_count;
};

static uint32_t largest_count(const GArray *places, const uint8_t *image)
{
    uint64_t largest = 0;
    for (unsigned i = 0; i < places->len; i++) {
        const struct place *place = &g_array_index(places, struct place, i);
        for (uint32_t at = 0; place->kind == GCC_ARCS && at < place->size; at += 8)
            largest = MAX(largest, load_le(image + place->offset + at, 8));
    }
    return (uint32_t)MIN(largest, UINT32_MAX);
}

/* A length counts words up to GCC 11, and bytes since. */
static void append_tag(GByteArray *file, const struct gcc_object *object, uint32_t tag,
                       int32_t size)
{
    append_le(file, tag, 4);
    append_le(file, (uint32_t)(object->major >= 12 ? size : size / 4), 4);
}

/* From GCC 11, a negative length stands for counters that are all zero. */
static void append_counters(GByteArray *file, const struct gcc_object *object,
                            const struct place *place, const uint8_t *image)
{
    const uint8_t *values = image + place->offset;
    bool omitted = object->major >= 11;
    for (uint32_t at = 0; omitted && at < place->size; at++)
        omitted = values[at] == 0;
    int32_t size = (int32_t)place->size;
    append_tag(file, object, TAG_COUNTERS((uint32_t)place->kind), omitted ? -size : size);
    if (!omitted)
        g_byte_array_append(file, values, place->size);
}

static GBytes *build_file(const struct gcc_object *object, struct program *program)
{
    GByteArray *file = g_byte_array_new();
    append_le(file, GCDA_MAGIC, 4);
    append_le(file, object->version, 4);
    append_le(file, object->stamp, 4);
    if (object->major >= 12)
        append_le(file, object->checksum, 4);
    /* Without a summary, -fprofile-use ignores the file in silence. */
    append_tag(file, object, TAG_SUMMARY, 8);
    append_le(file, program->runs, 4);
    append_le(file, program->largest_count, 4);
    for (unsigned i = 0; i < object->functions->len; i++) {
        const struct gcc_function *function =
            &g_array_index(object->functions, struct gcc_function, i);
        append_tag(file, object, TAG_FUNCTION, function->present ? 12 : 0);
        if (!function->present)
            continue;
        append_le(file, function->ident, 4);
        append_le(file, function->line_checksum, 4);
        append_le(file, function->cfg_checksum, 4);
        for (unsigned kind = 0; kind < GCC_COUNTER_KINDS; kind++)
            if (object->kinds & 1u << kind)
                append_counters(file, object, program->next++, program->image);
    }
    append_le(file, 0, 4);
    return g_byte_array_free_to_bytes(file);
}

/*
 * -fprofile-use warns of a function with no counts whose callers called it more often than there
 * were runs.
 */
static bool lacks_calls(const struct counts *counts)
{
    for (unsigned i = 0; i < counts->functions->len; i++) {
        struct function_counts function =
            g_array_index(counts->functions, struct function_counts, i);
        if (function.calls == 0 && function.undecided > 0)
            return true;
    }
    return false;
}

GPtrArray *gcda_build(const struct subject *subject, const GArray *objects, GError **error)
{
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct place));
    for (unsigned i = 0; i < objects->len; i++)
        if (!add_places(subject, &g_array_index(objects, struct gcc_object, i), places, error))
            return NULL;
    g_autoptr(Counts) counts = counts_of_subject(subject, error);
    if (!counts)
        return NULL;
    counts_tell(counts);
    struct program program = {
        .image = counts->image,
        .next = (const struct place *)places->data,
        .runs = MAX(subject_boots(subject), lacks_calls(counts) ? HARMLESS_RUNS : 0),
        .largest_count = largest_count(places, counts->image),
    };
    GPtrArray *files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (unsigned i = 0; i < objects->len; i++)
        g_ptr_array_add(files, build_file(&g_array_index(objects, struct gcc_object, i), &program));
    return files;
}
