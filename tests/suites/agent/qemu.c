/* The agent on the processors that the virtual board lacks. */
#include "tests/suites/agent/common.h"

#include "protocol/bytes.h"
#include "protocol/unpacker.h"
#include "tests/firmware/startup.h"

#include <gio/gunixsocketaddress.h>
#include <glib/gstdio.h>

TestSuite(qemu, .init = scratch_enter, .fini = scratch_leave);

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

/* Starts with junk in RAM, and leaves the RAM of the resting firmware in the file "ram". */
static void run_to_rest(const struct firmware *elf, const struct machine *machine)
{
    g_autofree char *junk = g_strnfill(RAM_SIZE, (char)0xa5);
    write_file("junk", junk, RAM_SIZE);
    run_ok(WORDS(machine->objcopy, "-O", "binary", firmware_name(elf), "flash"));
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
    AWAIT(is_resting(monitor, answers, machine, address_of(elf, "resting")));
    /* That copy may have begun before the rest did. */
    cr_assert(is_resting(monitor, answers, machine, address_of(elf, "resting")));
    process_finish(qemu, SIGTERM);
}

static void check_counts(const char *compiler, enum recipe_cpu cpu, enum recipe_linker linker)
{
    const char *path = FIRMWARE(.sources = WORDS("known_counts.c"), .compiler = compiler,
                                .cpu = cpu, .linker = linker);
    g_autoptr(Firmware) elf = load_elf(path);
    run_to_rest(elf, &machines[cpu]);
    g_remove("profd.db");
    /* With no ELF, so that the block alone must lead to the counters. */
    run_ok(WORDS((PROFD), "--probe", text("dump:ram@%#x", machines[cpu].ram), "--count", "1"));
    assert_known_counts(lcov_of(path));
}

Test(qemu, counts_are_exact_on_cortex_m0)
{
    check_counts("clang-14", CPU_CORTEX_M0, LINKER_LLD);
    check_counts("clang-22", CPU_CORTEX_M0, LINKER_GNU);
    check_counts(ARM_GCC, CPU_CORTEX_M0, LINKER_GNU);
}

Test(qemu, counts_are_exact_on_rv32)
{
    check_counts("clang-19", CPU_RV32, LINKER_LLD);
    check_counts("clang-19", CPU_RV32, LINKER_GNU);
}

Test(qemu, profd_poll_packs_and_copies_the_counters)
{
    for (enum recipe_cpu cpu = CPU_CORTEX_M0; cpu <= CPU_RV32; cpu++) {
        g_autoptr(Firmware) elf = load_elf(FIRMWARE(.sources = WORDS("known_counts.c"), .cpu = cpu,
                                                    .plain_sources = WORDS("poll_itself.c"),
                                                    .agent_flags = WORDS("-DPROFD_NO_POLL")));
        run_to_rest(elf, &machines[cpu]);
        const uint8_t *ram = (const uint8_t *)read_file("ram", NULL);
        uint32_t base = machines[cpu].ram;
        const uint8_t zeros[8 * 12] = {0};
        struct packed_span span = {address_of(elf, "profd_zeros_start"), 12, .known = zeros};
        const uint8_t *counters = ram + (span.address - base);
        cr_assert_arr_neq(counters, zeros, sizeof zeros);
        cr_assert_arr_eq(ram + (address_of(elf, "masked_copy") - base), counters, sizeof zeros);

        uint8_t request[16];
        request_write(request, 0, &span, 1);
        const uint8_t *mailbox = ram + (address_of(elf, "profd_mailbox") - base);
        struct reply reply = {mailbox + 4, load_le32(mailbox) & PROFD_MAILBOX_SIZE, 0};
        size_t answered = 0;
        cr_assert(reply_read(reply, request, &span, 1, &answered) && answered == 1 && span.still);
        cr_assert_arr_eq(span.values, counters, sizeof zeros);
    }
}
