#include "daemon/firmware/firmware.h"

#include "daemon/bytes.h"

#include <errno.h>
#include <gelf.h>
#include <sys/stat.h>

struct firmware {
    char *name;
    GBytes *file;
    Elf *elf;
    GElf_Ehdr header;
    GArray *sections;
    GArray *symbols;
    GHashTable *symbols_by_name;
    GArray *constant_bytes;
    struct stored_bytes build_id;
    unsigned other_owners;
};

static bool fail_damaged(const struct firmware *firmware, GError **error)
{
    return fail(error, "%s is truncated or damaged; link or copy it again", firmware->name);
}

static bool fail_too_large(const char *name, GError **error)
{
    return fail(error, "%s is larger than %u MiB; shrink it with `objcopy --strip-debug`", name,
                FIRMWARE_MAX_SIZE >> 20);
}

static const char *describe_other_file(const char *bytes, size_t size)
{
    if (size == 0)
        return "is empty";
    if (size >= 8 && (memcmp(bytes, "!<arch>\n", 8) == 0 || memcmp(bytes, "!<thin>\n", 8) == 0))
        return "is a library, not a linked ELF";
    if (size >= 8 && bytes[0] == ':' && g_ascii_isxdigit(bytes[1]) && g_ascii_isxdigit(bytes[7]))
        return "is an Intel HEX file, not an ELF";
    if (size >= 8 && bytes[0] == 'S' && g_ascii_isdigit(bytes[1]) && g_ascii_isxdigit(bytes[7]))
        return "is an S-record file, not an ELF";
    if (size >= 4 && memcmp(bytes, "UF2\n", 4) == 0)
        return "is a UF2 image, not an ELF";
    return "is not an ELF (a .bin image has no symbols or sections)";
}

static bool read_header(struct firmware *firmware, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(firmware->file, &size);
    if (size > FIRMWARE_MAX_SIZE)
        return fail_too_large(firmware->name, error);
    if (size < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return fail(error, "%s %s; give the ELF file that the linker wrote", firmware->name,
                    describe_other_file(bytes, size));
    if (size > EI_DATA && bytes[EI_DATA] == ELFDATA2MSB)
        return fail(error, "%s is big-endian; profd reads only little-endian firmware",
                    firmware->name);
    elf_version(EV_CURRENT);
    firmware->elf = elf_memory((char *)bytes, size);
    if (!firmware->elf || !gelf_getehdr(firmware->elf, &firmware->header))
        return fail_damaged(firmware, error);
    if (firmware->header.e_type != ET_EXEC && firmware->header.e_type != ET_DYN)
        return fail(error, "%s is %s, not linked firmware; give the ELF file that the linker wrote",
                    firmware->name,
                    firmware->header.e_type == ET_REL ? "an object file" : "a core dump");
    if (firmware->header.e_shoff == 0)
        return fail(error, "%s has no section headers; give the ELF as it was before stripping",
                    firmware->name);
    return true;
}

static uint64_t load_address(const struct firmware *firmware, const GElf_Shdr *section)
{
    if (!(section->sh_flags & SHF_ALLOC) || section->sh_type == SHT_NOBITS)
        return section->sh_addr;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(firmware->elf, i, &segment); i++) {
        uint64_t offset = section->sh_offset - segment.p_offset;
        if (segment.p_type == PT_LOAD && offset < segment.p_filesz)
            return segment.p_paddr + offset;
    }
    return section->sh_addr;
}

static bool read_sections(struct firmware *firmware, GError **error)
{
    size_t size, count, names;
    const uint8_t *file = g_bytes_get_data(firmware->file, &size);
    if (elf_getshdrnum(firmware->elf, &count) != 0 || count == 0 ||
        elf_getshdrstrndx(firmware->elf, &names) != 0)
        return fail_damaged(firmware, error);
    for (size_t i = 0; i < count; i++) {
        GElf_Shdr header;
        if (!gelf_getshdr(elf_getscn(firmware->elf, i), &header))
            return fail_damaged(firmware, error);
        struct section section = {
            .name = elf_strptr(firmware->elf, names, header.sh_name),
            .type = header.sh_type,
            .flags = header.sh_flags,
            .address = header.sh_addr,
            .load_address = load_address(firmware, &header),
            .size = header.sh_type == SHT_NULL ? 0 : header.sh_size,
        };
        bool in_file = section.type != SHT_NOBITS && section.size > 0;
        if (!section.name ||
            (in_file && (header.sh_offset > size || section.size > size - header.sh_offset)))
            return fail_damaged(firmware, error);
        section.bytes = in_file ? file + header.sh_offset : NULL;
        g_array_append_val(firmware->sections, section);
    }
    return true;
}

static bool read_symbol_table(struct firmware *firmware, Elf_Scn *table, GError **error)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(table, NULL);
    if (!data || !gelf_getshdr(table, &header))
        return fail_damaged(firmware, error);
    GElf_Sym entry;
    const char *file = "";
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        struct symbol symbol = {
            .name = elf_strptr(firmware->elf, header.sh_link, entry.st_name),
            .address = entry.st_value,
            .size = entry.st_size,
            .type = GELF_ST_TYPE(entry.st_info),
            .binding = GELF_ST_BIND(entry.st_info),
        };
        if (!symbol.name)
            return fail_damaged(firmware, error);
        if (symbol.type == STT_FILE)
            file = symbol.name;
        symbol.file = symbol.binding == STB_LOCAL ? file : "";
        if (entry.st_shndx == SHN_UNDEF || !symbol.name[0] || symbol.type == STT_FILE)
            continue;
        if (entry.st_shndx < MIN(firmware->sections->len, SHN_LORESERVE))
            symbol.section = &g_array_index(firmware->sections, struct section, entry.st_shndx);
        if (symbol.type == STT_FUNC && firmware->header.e_machine == EM_ARM)
            symbol.address &= ~UINT64_C(1);
        g_array_append_val(firmware->symbols, symbol);
    }
    /* Global symbols come last in the table, so they replace local ones. */
    for (unsigned i = 0; i < firmware->symbols->len; i++) {
        struct symbol *symbol = &g_array_index(firmware->symbols, struct symbol, i);
        g_hash_table_insert(firmware->symbols_by_name, (char *)symbol->name, symbol);
    }
    return true;
}

static bool read_symbols(struct firmware *firmware, GError **error)
{
    for (unsigned i = 0; i < firmware->sections->len; i++)
        if (g_array_index(firmware->sections, struct section, i).type == SHT_SYMTAB)
            return read_symbol_table(firmware, elf_getscn(firmware->elf, i), error);
    return true;
}

/* By its header, since a linker script may fold the note into a section of another type. */
static void find_build_id(struct firmware *firmware, const struct section *section)
{
    enum {
        HEADER_SIZE = 16
    };
    if (!section->bytes || (section->type != SHT_NOTE && !strstr(section->name, "build")))
        return;
    for (uint64_t at = 0; at + HEADER_SIZE <= section->size; at += 4) {
        const uint8_t *note = section->bytes + at;
        uint64_t size = load_le(note + 4, 4);
        if (load_le(note, 4) != 4 || load_le(note + 8, 4) != NT_GNU_BUILD_ID || size == 0 ||
            memcmp(note + 12, "GNU", 4) != 0 || size > section->size - at - HEADER_SIZE)
            continue;
        uint64_t address = section->load_address + at + HEADER_SIZE;
        firmware->build_id = (struct stored_bytes){section->flags & SHF_ALLOC ? address : 0,
                                                   note + HEADER_SIZE, size};
        return;
    }
}

static int compare_stored(const void *left, const void *right)
{
    const struct stored_bytes *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void find_stored_bytes(struct firmware *firmware)
{
    for (unsigned i = 0; i < firmware->sections->len; i++) {
        const struct section *section = &g_array_index(firmware->sections, struct section, i);
        find_build_id(firmware, section);
        bool changes = (section->flags & SHF_WRITE) && section->load_address == section->address;
        if (section->bytes && (section->flags & SHF_ALLOC) && !changes) {
            struct stored_bytes stored = {section->load_address, section->bytes, section->size};
            g_array_append_val(firmware->constant_bytes, stored);
        }
    }
    g_array_sort(firmware->constant_bytes, compare_stored);
}

struct firmware *firmware_parse(GBytes *elf, const char *name, GError **error)
{
    g_autoptr(Firmware) firmware = g_new(struct firmware, 1);
    *firmware = (struct firmware){
        .name = g_strdup(name),
        .file = g_bytes_ref(elf),
        .sections = g_array_new(false, false, sizeof(struct section)),
        .symbols = g_array_new(false, false, sizeof(struct symbol)),
        .symbols_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .constant_bytes = g_array_new(false, false, sizeof(struct stored_bytes)),
    };
    if (!read_header(firmware, error) || !read_sections(firmware, error) ||
        !read_symbols(firmware, error))
        return NULL;
    find_stored_bytes(firmware);
    return g_steal_pointer(&firmware);
}

static bool check_file(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error, "cannot read %s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is not a file; give the ELF file that the linker wrote", path);
    return status.st_size <= FIRMWARE_MAX_SIZE || fail_too_large(path, error);
}

/* A copy and not a mapping, since the user may rebuild while profd records. */
struct firmware *firmware_load(const char *path, GError **error)
{
    char *contents;
    size_t size;
    if (!check_file(path, error) || !g_file_get_contents(path, &contents, &size, error))
        return NULL;
    g_autoptr(GBytes) elf = g_bytes_new_take(contents, size);
    return firmware_parse(elf, path, error);
}

struct firmware *firmware_ref(struct firmware *firmware)
{
    firmware->other_owners++;
    return firmware;
}

void firmware_free(struct firmware *firmware)
{
    if (!firmware || firmware->other_owners-- > 0)
        return;
    g_array_unref(firmware->constant_bytes);
    g_hash_table_unref(firmware->symbols_by_name);
    g_array_unref(firmware->symbols);
    g_array_unref(firmware->sections);
    elf_end(firmware->elf);
    g_bytes_unref(firmware->file);
    g_free(firmware->name);
    g_free(firmware);
}

const char *firmware_name(const struct firmware *firmware)
{
    return firmware->name;
}

GBytes *firmware_elf(const struct firmware *firmware)
{
    return firmware->file;
}

unsigned firmware_pointer_size(const struct firmware *firmware)
{
    return firmware->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

unsigned firmware_machine(const struct firmware *firmware)
{
    return firmware->header.e_machine;
}

uint64_t firmware_entry(const struct firmware *firmware)
{
    return firmware->header.e_entry;
}

struct Elf *firmware_libelf(const struct firmware *firmware)
{
    return firmware->elf;
}

const GArray *firmware_sections(const struct firmware *firmware)
{
    return firmware->sections;
}

const GArray *firmware_symbols(const struct firmware *firmware)
{
    return firmware->symbols;
}

const struct symbol *firmware_find_symbol(const struct firmware *firmware, const char *name)
{
    return g_hash_table_lookup(firmware->symbols_by_name, name);
}

const struct stored_bytes *firmware_build_id(const struct firmware *firmware)
{
    return firmware->build_id.bytes ? &firmware->build_id : NULL;
}

const GArray *firmware_constant_bytes(const struct firmware *firmware)
{
    return firmware->constant_bytes;
}
