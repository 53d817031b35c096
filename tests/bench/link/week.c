/* What a long recording costs: disk, export time, and the recorder's memory and idle time. */
#include "tests/bench/link/workloads.h"

#include "daemon/store/replay.h"
#include "daemon/store/writer.h"

#include <criterion/criterion.h>
#include <glib/gstdio.h>
#include <sys/resource.h>

TestSuite(week, .init = scratch_enter, .fini = scratch_leave);

#define WEEK (7 * 24 * 3600)
/* Past the first snapshots, which read more because they have more to prove. */
#define FIRST_STEADY 8
#define CYCLE 16

static void add_words(uint8_t *bytes, const uint8_t *growth, size_t size)
{
    for (size_t at = 0; at < size; at += 8)
        image_set_word(bytes, at, image_word(bytes, at) + image_word(growth, at));
}

/* Repeats the last CYCLE real snapshots, each time higher by what the cycle counted. */
static void extend(int64_t until)
{
    GError *error = NULL;
    g_autoptr(Store) store = store_open("profd.db", STORE_RECORD, &error);
    g_autoptr(FirmwareRecord) firmware = store_firmware(store, 1, &error);
    g_autoptr(Replay) replay = replay_new(store, &firmware->layout);
    cr_assert(replay_seek(replay, FIRST_STEADY, &error));
    g_autofree uint8_t *growth = g_memdup2(replay->image, firmware->layout.size);
    struct snapshot *cycle[CYCLE];
    for (int i = 0; i < CYCLE; i++) {
        cr_assert(replay_seek(replay, FIRST_STEADY + 1 + i, &error));
        cycle[i] = replay->snapshot;
        replay->snapshot = snapshot_new();
    }
    for (uint32_t at = 0; at < firmware->layout.size; at += 8)
        image_set_word(growth, at, image_word(replay->image, at) - image_word(growth, at));

    g_autoptr(BootWriter) writer = boot_writer_resume(store, firmware, 0, &error);
    int64_t time_us = cycle[CYCLE - 1]->time_us;
    for (int64_t i = 0, number = 0; number < until; i++) {
        struct snapshot *snapshot = cycle[i % CYCLE];
        for (unsigned k = 0; k < snapshot->reads->len; k++) {
            struct snapshot_read read = g_array_index(snapshot->reads, struct snapshot_read, k);
            add_words(snapshot->bytes->data + read.position, growth + read.offset, read.size);
        }
        snapshot->time_us = time_us += G_USEC_PER_SEC;
        number = boot_writer_append(writer, snapshot, &error);
        cr_assert_gt(number, 0);
    }
    for (int i = 0; i < CYCLE; i++)
        snapshot_free(cycle[i]);
}

static double children_ms(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return 1e3 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static double slowest_export_ms(const struct bench *bench, int64_t snapshots)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    double slowest = 0;
    run_ok(WORDS(PROFD, "export", bench->format, "-o", "out", "--elf", bench->elf));
    for (int i = 0; i < 20; i++) {
        int32_t since = g_rand_int_range(random, 1, (int32_t)snapshots - 1);
        int32_t until = g_rand_int_range(random, since + 1, (int32_t)snapshots);
        double before = children_ms();
        run_ok(WORDS(PROFD, "export", bench->format, "-o", "out", "--until", text("%d", until),
                     i ? "--since" : NULL, text("%d", since)));
        slowest = MAX(slowest, children_ms() - before);
    }
    return slowest;
}

static void measure(enum workload workload, bool polls, bool give_elf, int64_t snapshots)
{
    struct bench bench = bench_start(workload, polls, BOARD_STLINK_V3);
    bench_attach(&bench, give_elf);
    for (int i = 1; i < FIRST_STEADY + CYCLE; i++)
        bench_snapshot(&bench, G_USEC_PER_SEC);
    int64_t memory_kib = process_status(bench.recorder, "VmHWM:");
    bench_detach(&bench);
    board_stop(bench.board);

    /* With no token, the writer goes on with the store's last boot. */
    run_ok(WORDS("sqlite3", "profd.db", "UPDATE boot SET token = 0"));
    GStatBuf before, after;
    g_stat("profd.db", &before);
    extend(snapshots);
    g_stat("profd.db", &after);
    g_print("| %s | %s, %s | %.1f KiB | %ld | %.1f%% | %.0f ms | %.1f MiB |\n", bench.name,
            polls ? "Polling" : "Plain", give_elf ? "with ELF" : "no ELF",
            bench.counters.size / 1024.0, snapshots,
            100.0 * (double)(after.st_size - before.st_size) / (double)snapshots /
                bench.counters.size,
            slowest_export_ms(&bench, snapshots), (double)memory_kib / 1024);
}

static int64_t snapshots_wanted(void)
{
    const char *snapshots = g_getenv("PROFD_BENCH_SNAPSHOTS");
    return snapshots ? g_ascii_strtoll(snapshots, NULL, 10) : WEEK;
}

Test(week, a_plain)
{
    g_print("| Program | Recording | Counters | Snapshots | Store of raw | Slowest export | Memory "
            "|\n");
    measure(WORKLOAD_GRAPHICS_CLANG, false, true, snapshots_wanted());
}

/* An hour tells the size as well as a week does. */
Test(week, b_others)
{
    measure(WORKLOAD_GRAPHICS, false, true, 3600);
    measure(WORKLOAD_GRAPHICS, false, false, 3600);
    measure(WORKLOAD_GRAPHICS, true, true, 3600);
}

static double processor_ms(const struct process *process)
{
    clockid_t clock;
    struct timespec used;
    cr_assert(clock_getcpuclockid(process_id(process), &clock) == 0 &&
              clock_gettime(clock, &used) == 0);
    return 1e3 * (double)used.tv_sec + 1e-6 * (double)used.tv_nsec;
}

static double percent_of_a_core(const struct process *process, unsigned seconds)
{
    double before = processor_ms(process);
    g_usleep((gulong)seconds * G_USEC_PER_SEC);
    return (processor_ms(process) - before) / seconds / 10;
}

Test(week, c_processor)
{
    struct bench bench = bench_start(WORKLOAD_GRAPHICS, false, BOARD_STLINK_V3);
    bench_attach(&bench, true);
    double idle = percent_of_a_core(bench.recorder, 5);
    bench_detach(&bench);
    bench.recorder =
        recording_start(WORDS("--probe", "stlink", "--elf", bench.elf, "--every", "1s"));
    g_print("Of a core: %.3f%% between snapshots, %.2f%% with one a second\n", idle,
            percent_of_a_core(bench.recorder, 20));
    bench_detach(&bench);
    board_stop(bench.board);
}
