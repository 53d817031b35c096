#include "tests/board/target/image.h"

#include "daemon/error.h"

#include <gelf.h>

static void program_segments(struct target *target, Elf *elf, const char *file, size_t size)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        uint8_t *flash = target_memory(target, (uint32_t)segment.p_paddr, segment.p_filesz);
        if (segment.p_type == PT_LOAD && flash && segment.p_paddr < ROM_BASE &&
            segment.p_offset + segment.p_filesz <= size)
            memcpy(flash, file + segment.p_offset, segment.p_filesz);
    }
}

static void learn_symbols(struct target *target, Elf *elf)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                symbol.st_value &= ~UINT64_C(1);
            if (name && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) != STT_FILE)
                g_hash_table_insert(target->symbols, g_strdup(name),
                                    GSIZE_TO_POINTER(symbol.st_value));
        }
    }
}

bool image_flash(struct target *target, const char *path, bool erase_first, GError **error)
{
    g_autofree char *file = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &file, &size, error))
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(file, size);
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_machine != EM_ARM) {
        elf_end(elf);
        return fail(error, "%s is not an ELF file for Arm", path);
    }
    if (erase_first) {
        memset(target->flash, 0xff, FLASH_SIZE);
        g_hash_table_remove_all(target->symbols);
    }
    program_segments(target, elf, file, size);
    learn_symbols(target, elf);
    elf_end(elf);
    core_close(target);
    core_open(target);
    target_reset(target);
    return true;
}

bool image_find(const struct target *target, const char *place, uint32_t *address, GError **error)
{
    g_auto(GStrv) terms = g_strsplit(place, "+", 0);
    *address = 0;
    for (char **term = terms; *term; term++) {
        char *end = NULL;
        void *value = GSIZE_TO_POINTER(g_ascii_strtoull(*term, &end, 0));
        if (*end && !g_hash_table_lookup_extended(target->symbols, *term, NULL, &value))
            return fail(error, "the firmware has no symbol %s", *term);
        *address += GPOINTER_TO_UINT(value);
    }
    return true;
}
