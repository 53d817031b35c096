#include "daemon/proof/code.h"

#include "daemon/bytes.h"
#include "daemon/firmware/functions.h"

#include <elf.h>

struct instruction {
    unsigned size;
    enum {
        PLAIN,
        RETURN,
        JUMP,
        CALL
    } effect;
    int64_t distance; /* from its address to the target of a jump or call */
};

/* `word` holds the instruction and what follows it, and `before` the four bytes before it. */
typedef struct instruction (*decoder)(uint32_t word, uint32_t before);

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1u << count) - 1);
}

static int64_t extend_sign(uint32_t value, unsigned width)
{
    return (int64_t)value - ((int64_t)bits(value, width - 1, 1) << width);
}

static struct instruction decode_thumb(uint32_t word, uint32_t before)
{
    (void)before;
    uint32_t first = word & 0xffff, second = word >> 16;
    if (first < 0xe800) {
        if ((first & 0xf800) == 0xe000) /* b */
            return (struct instruction){2, JUMP, 4 + extend_sign(bits(first, 0, 11) << 1, 12)};
        /* bx, pop {pc} and mov pc, lr */
        bool returns = (first & 0xff80) == 0x4700 || (first & 0xff00) == 0xbd00 || first == 0x46f7;
        return (struct instruction){2, returns ? RETURN : PLAIN, 0};
    }
    if ((first & 0xf800) == 0xf000 && (second & 0x9000) == 0x9000) { /* b.w and bl */
        uint32_t sign = bits(first, 10, 1);
        uint32_t offset = sign << 24 | (bits(second, 13, 1) ^ sign ^ 1) << 23 |
                          (bits(second, 11, 1) ^ sign ^ 1) << 22 | bits(first, 0, 10) << 12 |
                          bits(second, 0, 11) << 1;
        return (struct instruction){4, second & 0x4000 ? CALL : JUMP, 4 + extend_sign(offset, 25)};
    }
    /* pop.w with pc, or with lr before a tail call, and the same for one register */
    bool returns = (first == 0xe8bd && second & 0xc000) || (first == 0xf85d && second == 0xfb04);
    return (struct instruction){4, returns ? RETURN : PLAIN, 0};
}

static struct instruction decode_riscv(uint32_t word, uint32_t before)
{
    if ((word & 3) != 3) {
        if ((word & 0x6003) != 0x2001) /* neither c.j nor c.jal */
            return (struct instruction){2, (word & 0xffff) == 0x8082 ? RETURN : PLAIN, 0};
        uint32_t offset = bits(word, 12, 1) << 11 | bits(word, 11, 1) << 4 | bits(word, 9, 2) << 8 |
                          bits(word, 8, 1) << 10 | bits(word, 7, 1) << 6 | bits(word, 6, 1) << 7 |
                          bits(word, 3, 3) << 1 | bits(word, 2, 1) << 5;
        return (struct instruction){2, word & 0x8000 ? JUMP : CALL, extend_sign(offset, 12)};
    }
    bool links = bits(word, 7, 5) != 0;
    if (bits(word, 0, 7) == 0x6f) { /* jal */
        uint32_t offset = bits(word, 31, 1) << 20 | bits(word, 21, 10) << 1 |
                          bits(word, 20, 1) << 11 | bits(word, 12, 8) << 12;
        return (struct instruction){4, links ? CALL : JUMP, extend_sign(offset, 21)};
    }
    if (bits(word, 0, 7) == 0x67 && bits(before, 0, 7) == 0x17) /* jalr after auipc */
        return (struct instruction){4, links ? CALL : JUMP,
                                    extend_sign(before & ~0xfffu, 32) - 4 +
                                        extend_sign(word >> 20, 12)};
    return (struct instruction){4, word == 0x8067 ? RETURN : PLAIN, 0};
}

struct call {
    uint32_t caller, callee;
};

struct scan {
    decoder decode;
    GArray *functions;   /* of struct symbol */
    GHashTable *markers; /* from an address to whether data starts there, rather than code */
    GArray *calls;       /* of struct call */
};

static GHashTable *find_markers(const struct firmware *firmware)
{
    GHashTable *markers = g_hash_table_new(g_int64_hash, g_int64_equal);
    const GArray *symbols = firmware_symbols(firmware);
    for (unsigned i = 0; i < symbols->len; i++) {
        struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        if (symbol->name[0] == '$' && symbol->section && symbol->section->flags & SHF_EXECINSTR)
            g_hash_table_insert(markers, &symbol->address,
                                GUINT_TO_POINTER(symbol->name[1] == 'd'));
    }
    return markers;
}

static unsigned scan_function(struct scan *scan, uint32_t index)
{
    const struct symbol *all = (const struct symbol *)scan->functions->data;
    const struct symbol *function = &all[index];
    uint64_t size = function->size;
    if (index + 1 < scan->functions->len)
        size = MIN(size, all[index + 1].address - function->address);
    const uint8_t *code = section_bytes_at(function->section, function->address, size);
    if (!code || size == 0)
        return 0;
    unsigned facts = CODE_FOUND | CODE_ENDLESS;
    void *in_data = NULL;
    uint32_t word = 0;
    for (uint64_t at = 0, step; at + 2 <= size; at += step) {
        uint64_t address = function->address + at;
        uint32_t before = word;
        word = (uint32_t)load_le(code + at, MIN(size - at, 4));
        struct instruction instruction = scan->decode(word, before);
        g_hash_table_lookup_extended(scan->markers, &address, NULL, &in_data);
        step = in_data ? 2 : instruction.size;
        if (in_data || instruction.effect == PLAIN)
            continue;
        uint64_t target = address + (uint64_t)instruction.distance;
        bool leaves = target - function->address >= size;
        if (instruction.effect == RETURN || (instruction.effect == JUMP && leaves))
            facts &= ~(unsigned)CODE_ENDLESS;
        const struct symbol *callee = function_at(scan->functions, target);
        if (callee && callee->address == target && (leaves || instruction.effect == CALL))
            g_array_append_vals(scan->calls, &(struct call){index, (uint32_t)(callee - all)}, 1);
    }
    return facts;
}

/* Takes CODE_RECURSIVE from each function that no cycle leads to; reversed, that leads to none. */
static void peel(const GArray *calls, bool reversed, unsigned *facts, uint32_t count)
{
    g_autofree uint32_t *callers = g_new0(uint32_t, count);
    g_autofree uint32_t *first_call = g_new0(uint32_t, count); /* these two count from 1 */
    g_autofree uint32_t *next_call = g_new(uint32_t, calls->len + 1);
    const struct call *all = (const struct call *)calls->data;
    for (uint32_t i = 0; i < calls->len; i++) {
        uint32_t from = reversed ? all[i].callee : all[i].caller;
        callers[reversed ? all[i].caller : all[i].callee]++;
        next_call[i + 1] = first_call[from];
        first_call[from] = i + 1;
    }
    g_autofree uint32_t *peeled = g_new(uint32_t, count);
    uint32_t peeled_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (callers[i] == 0)
            peeled[peeled_count++] = i;
    for (uint32_t i = 0; i < peeled_count; i++) {
        facts[peeled[i]] &= ~(unsigned)CODE_RECURSIVE;
        for (uint32_t call = first_call[peeled[i]]; call; call = next_call[call]) {
            uint32_t to = reversed ? all[call - 1].caller : all[call - 1].callee;
            if (--callers[to] == 0)
                peeled[peeled_count++] = to;
        }
    }
}

GHashTable *code_facts(const struct firmware *firmware)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    unsigned machine = firmware_machine(firmware);
    bool thumb = machine == EM_ARM;
    if (!thumb && !(machine == EM_RISCV && firmware_pointer_size(firmware) == 4))
        return by_name;
    g_autoptr(GArray) functions = functions_by_address(firmware);
    g_autoptr(GHashTable) markers = find_markers(firmware);
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(struct call));
    struct scan scan = {thumb ? decode_thumb : decode_riscv, functions, markers, calls};
    g_autofree unsigned *facts = g_new(unsigned, functions->len);
    for (uint32_t i = 0; i < functions->len; i++)
        facts[i] = scan_function(&scan, i) | CODE_RECURSIVE;
    peel(calls, false, facts, functions->len);
    peel(calls, true, facts, functions->len);
    for (uint32_t i = 0; i < functions->len; i++) {
        char *name = (char *)g_array_index(functions, struct symbol, i).name;
        unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(by_name, name));
        g_hash_table_insert(by_name, name, GUINT_TO_POINTER(known | facts[i]));
    }
    return by_name;
}

GArray *code_callers(const struct firmware *firmware, const char *name)
{
    g_autoptr(GArray) functions = functions_by_address(firmware);
    g_autoptr(GHashTable) markers = find_markers(firmware);
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(struct call));
    struct scan scan = {firmware_machine(firmware) == EM_ARM ? decode_thumb : decode_riscv,
                        functions, markers, calls};
    const struct symbol *all = (const struct symbol *)functions->data;
    const struct symbol *wanted = firmware_find_symbol(firmware, name);
    GArray *callers = g_array_new(false, false, sizeof(struct symbol));
    for (uint32_t i = 0; wanted && i < functions->len; i++) {
        g_array_set_size(calls, 0);
        scan_function(&scan, i);
        bool found = false;
        for (unsigned k = 0; k < calls->len; k++) {
            const struct symbol *callee = &all[g_array_index(calls, struct call, k).callee];
            found |= callee->address == wanted->address || strstr(callee->name, name);
        }
        if (found && !strstr(all[i].name, name))
            g_array_append_val(callers, all[i]);
    }
    return callers;
}
