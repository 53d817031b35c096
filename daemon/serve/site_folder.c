#include "daemon/serve/site_folder.h"

#include "daemon/serve/assets.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* The names of the files that profd wrote beside it, one a line. */
#define LIST_NAME ".written"
#define INDEX_SIGNATURE "<meta name=\"generator\" content=\"profd\">"

struct site_folder {
    char *index, *files;
    FILE *list;
};

void site_folder_close(struct site_folder *folder)
{
    if (folder->list)
        fclose(folder->list);
    g_free(folder->index);
    g_free(folder->files);
    g_free(folder);
}

static bool fail_on(const char *path, GError **error)
{
    if (errno == EEXIST)
        return fail(error, "%s is not from a profd report; move it, or give -o another folder",
                    path);
    return fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

static bool remove_index(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    if (!is_link && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    bool ours = !is_link && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                g_file_get_contents(path, &text, NULL, NULL) && strstr(text, INDEX_SIGNATURE);
    errno = EEXIST;
    return (ours && unlink(path) == 0) || fail_on(path, error);
}

static void remove_listed(const char *files, const char *list)
{
    g_autofree char *text = NULL;
    if (g_file_test(list, G_FILE_TEST_IS_SYMLINK) || !g_file_get_contents(list, &text, NULL, NULL))
        return;
    g_auto(GStrv) names = g_strsplit_set(text, "\r\n", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(files, *name, NULL);
        if (**name && !strchr(*name, '/'))
            unlink(path);
    }
    unlink(list);
}

struct site_folder *site_folder_open(const char *path, GError **error)
{
    g_autoptr(SiteFolder) folder = g_new0(struct site_folder, 1);
    folder->index = g_build_filename(path, ASSET_INDEX, NULL);
    folder->files = g_build_filename(path, ASSET_FOLDER, NULL);
    if (!remove_index(folder->index, error))
        return NULL;
    g_autofree char *list = g_build_filename(folder->files, LIST_NAME, NULL);
    remove_listed(folder->files, list);
    if (g_mkdir_with_parents(folder->files, 0777) != 0)
        fail(error, "cannot make the folder %s: %s", folder->files, g_strerror(errno));
    else if (!(folder->list = fopen(list, "wxe")))
        fail_on(list, error);
    return *error ? NULL : g_steal_pointer(&folder);
}

bool site_folder_add(struct site_folder *folder, const char *name, GBytes *bytes, GError **error)
{
    bool is_index = g_str_equal(name, ASSET_INDEX);
    g_autofree char *path =
        is_index ? g_strdup(folder->index) : g_build_filename(folder->files, name, NULL);
    FILE *file = fopen(path, "wxe");
    if (!file)
        return fail_on(path, error);
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    /* Listed before it is written, so that a report that breaks off can be replaced. */
    bool done =
        (is_index || (fprintf(folder->list, "%s\n", name) > 0 && fflush(folder->list) == 0)) &&
        (size == 0 || fwrite(data, size, 1, file) == 1);
    if (fclose(file) == 0 && done)
        return true;
    fail_on(path, error);
    unlink(path);
    return false;
}
