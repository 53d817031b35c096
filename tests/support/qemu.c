#include "tests/support/qemu.h"

#include "daemon/firmware/firmware.h"
#include "protocol/bytes.h"
#include "tests/firmware/startup.h"
#include "tests/support/board.h"

#include <criterion/criterion.h>
#include <gio/gunixsocketaddress.h>

#define RAM_SIZE 16384u

static const struct machine {
    const char *objcopy;
    const char *emulator;
    const char *name;
    const char *option[2];
    uint32_t flash;
    uint32_t ram;
} machines[] = {
    [CPU_CORTEX_M0] =
        {"arm-none-eabi-objcopy", "qemu-system-arm", "microbit", {NULL}, 0, BOARD_RAM},
    [CPU_RV32] = {"riscv64-unknown-elf-objcopy",
                  "qemu-system-riscv32",
                  "virt",
                  {"-bios", "none"},
                  0x80000000,
                  0x80100000},
};

static void command(GSocketConnection *monitor, GDataInputStream *answers, const char *json)
{
    cr_assert(g_output_stream_write_all(g_io_stream_get_output_stream(G_IO_STREAM(monitor)), json,
                                        strlen(json), NULL, NULL, NULL));
    for (bool done = false; !done;) {
        g_autofree char *line = g_data_input_stream_read_line(answers, NULL, NULL, NULL);
        cr_assert(line && !strstr(line, "\"error\""), "%s", line ? line : "QEMU has ended");
        done = strstr(line, "\"return\"");
    }
}

static bool is_resting(GSocketConnection *monitor, GDataInputStream *answers,
                       const struct machine *machine, uint32_t flag)
{
    command(monitor, answers,
            text("{'execute': 'memsave', 'arguments': {'val': %u, 'size': %u, 'filename': 'ram'}}",
                 machine->ram, RAM_SIZE));
    return load_le32((const uint8_t *)read_file("ram", NULL) + flag - machine->ram) == RESTING;
}

uint32_t qemu_run_to_rest(const char *path, enum recipe_cpu cpu)
{
    const struct machine *machine = &machines[cpu];
    g_autoptr(Firmware) elf = firmware_load(path, NULL);
    uint32_t flag = (uint32_t)firmware_find_symbol(elf, "resting")->address;
    g_autofree char *junk = g_strnfill(RAM_SIZE, (char)0xa5);
    write_file("junk", junk, RAM_SIZE);
    run_ok(WORDS(machine->objcopy, "-O", "binary", path, "flash"));
    struct process *qemu =
        process_start(WORDS(machine->emulator, "-M", machine->name, "-nodefaults", "-display",
                            "none", "-qmp", "unix:monitor,server=on,wait=off", "-device",
                            text("loader,file=flash,force-raw=on,addr=%u", machine->flash),
                            "-device", text("loader,file=junk,force-raw=on,addr=%u", machine->ram),
                            machine->option[0], machine->option[1]));

    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_autoptr(GSocketAddress) address = g_unix_socket_address_new("monitor");
    g_autoptr(GSocketConnection) monitor = NULL;
    AWAIT((monitor = g_socket_client_connect(client, G_SOCKET_CONNECTABLE(address), NULL, NULL)));
    g_autoptr(GDataInputStream) answers =
        g_data_input_stream_new(g_io_stream_get_input_stream(G_IO_STREAM(monitor)));
    command(monitor, answers, "{'execute': 'qmp_capabilities'}");
    AWAIT(is_resting(monitor, answers, machine, flag));
    /* That copy may have begun before the rest did. */
    cr_assert(is_resting(monitor, answers, machine, flag));
    process_finish(qemu, SIGTERM);
    return machine->ram;
}
