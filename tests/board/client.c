#include "tests/board/client.h"

#include "daemon/error.h"

#include <gio/gio.h>

char *client_send(const char *path, const char *line, GError **error)
{
    g_autoptr(GSocket) socket =
        g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_DEFAULT, error);
    g_autoptr(GSocketAddress) address = g_unix_socket_address_new(path);
    if (!socket || !g_socket_connect(socket, address, NULL, error))
        return NULL;
    g_autoptr(GIOStream) stream =
        G_IO_STREAM(g_socket_connection_factory_create_connection(socket));
    if (!g_output_stream_printf(g_io_stream_get_output_stream(stream), NULL, NULL, error, "%s\n",
                                line))
        return NULL;
    g_autoptr(GDataInputStream) lines =
        g_data_input_stream_new(g_io_stream_get_input_stream(stream));
    g_autofree char *answer = g_data_input_stream_read_line(lines, NULL, NULL, NULL);
    if (answer && g_str_has_prefix(answer, "ok "))
        return g_strdup(answer + strlen("ok "));
    fail(error, "%s", answer ? answer + strlen("error ") : "the board has ended");
    return NULL;
}
