#include "daemon/export/boot_images.h"

#include "daemon/store/replay.h"

static bool visit_part(const struct subject *subject, boot_visitor visit, void *context,
                       GError **error)
{
    const struct layout *layout = &subject->window->firmware->layout;
    g_autofree uint8_t *blank = layout_new_image(layout);
    g_autoptr(Replay) since = replay_new(subject->store, layout);
    g_autoptr(Replay) until = replay_new(subject->store, layout);
    for (unsigned i = 0; i < subject->window->spans->len; i++) {
        const struct span *span = &g_array_index(subject->window->spans, struct span, i);
        if ((span->since && !replay_seek(since, span->since, error)) ||
            !replay_seek(until, span->until, error) ||
            !visit(context, span->since ? since->image : blank, until->image, error))
            return false;
    }
    return true;
}

bool boot_images_visit(const struct subject *subject, boot_visitor visit, void *context,
                       GError **error)
{
    for (const struct subject *part = subject; part; part = part->next)
        if (!visit_part(part, visit, context, error))
            return false;
    return true;
}
