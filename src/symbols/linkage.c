#include "symbols/linkage.h"

#include "base/text.h"

static const char *name_of(const struct elf_file *file, const struct elf_section *table,
                           const GElf_Sym *entry)
{
    return entry->st_name ? elf_strptr(file->elf, table->header.sh_link, entry->st_name) : NULL;
}

/* The number of the symbol that a relocation in the section puts at `slot`, or 0. */
static int find_relocation(const struct elf_file *file, const char *section_name, uint64_t slot)
{
    struct elf_section section;
    if (!elf_file_find_section(file, section_name, &section))
        return 0;
    Elf_Data *entries = elf_getdata(section.handle, NULL);
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(entries, i, &entry); i++)
        if (entry.r_offset == slot)
            return (int)GELF_R_SYM(entry.r_info);
    return 0;
}

const char *linkage_import_at(const struct elf_file *file, uint64_t slot)
{
    int number = find_relocation(file, ".rela.plt", slot);
    if (!number)
        number = find_relocation(file, ".rela.dyn", slot);
    struct elf_section table;
    GElf_Sym entry;
    if (number <= 0 || !elf_file_find_section(file, ".dynsym", &table) ||
        !gelf_getsym(elf_getdata(table.handle, NULL), number, &entry))
        return NULL;
    return name_of(file, &table, &entry);
}

bool linkage_exports(const struct elf_file *file, const char *name)
{
    struct elf_section table;
    if (!elf_file_find_section(file, ".dynsym", &table))
        return false;
    Elf_Data *entries = elf_getdata(table.handle, NULL);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(entries, i, &entry); i++) {
        const char *found = entry.st_shndx == SHN_UNDEF ? NULL : name_of(file, &table, &entry);
        if (found && text_equal(found, name))
            return true;
    }
    return false;
}
