#include "node/target/image.h"

#include <unistd.h>

#include "node/target/arch.h"
#include "symbols/linkage.h"

static const struct elf_file *file_of(struct image *image)
{
    return image->binary ? binary_file(image->binary) : NULL;
}

bool image_is_installed(const struct image *image)
{
    static const char *const folders[] = { "/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", NULL };
    return text_starts_with_one_of(image->path, folders);
}

bool image_is_loader(const struct image *image)
{
    return image->role == LIBRARY_SYSTEM && text_starts_with(path_base(image->path), "ld-");
}

bool image_has_dwarf(struct image *image)
{
    const struct elf_file *file = file_of(image);
    return file && elf_file_has_dwarf(file);
}

bool image_exports(struct image *image, const char *symbol)
{
    const struct elf_file *file = file_of(image);
    return file && linkage_exports(file, symbol);
}

Dwarf_Frame *image_unwind_rules(struct image *image, uint64_t address)
{
    const struct elf_file *file = file_of(image);
    Dwarf_Frame *rules;
    if (!file)
        return NULL;
    if (dwarf_cfi_addrframe(image->eh_frame, address, &rules) == 0)
        return rules;

    /* With -fno-asynchronous-unwind-tables, the rules are among the debugging data. */
    if (!image->dwarf && elf_file_has_section(file, ".debug_frame"))
        image->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    return dwarf_cfi_addrframe(dwarf_getcfi(image->dwarf), address, &rules) == 0 ? rules : NULL;
}

/* From the file, since a core has no code and a process may have breakpoints in it. */
static bool read_code(struct image *image, uint64_t address, uint8_t *code, size_t size)
{
    const struct elf_file *file = file_of(image);
    VEC_EACH(segment, &image->code)
        if (file && address - segment->p_vaddr < segment->p_filesz)
            return pread(file->fd, code, size, (off_t)(address - segment->p_vaddr + segment->p_offset)) ==
                   (ssize_t)size;
    return false;
}

static struct branch call_before(struct image *image, uint64_t address)
{
    uint8_t code[CALL_BYTES];
    return read_code(image, address - sizeof code, code, sizeof code) ? arch_decode_call(code, address)
                                                                      : (struct branch){ BRANCH_NONE, 0 };
}

bool image_is_after_call(struct image *image, uint64_t address)
{
    return call_before(image, address).kind != BRANCH_NONE;
}

static const char *find_callee(struct image *image, uint64_t address)
{
    struct branch branch = call_before(image, address);
    uint8_t stub[STUB_BYTES];
    if (branch.kind == BRANCH_DIRECT && read_code(image, branch.address, stub, sizeof stub))
        branch = arch_decode_stub(stub, branch.address);
    const struct elf_file *file = file_of(image);
    return file && branch.kind == BRANCH_BY_SLOT ? linkage_import_at(file, branch.address) : NULL;
}

const char *image_callee(struct image *image, uint64_t address)
{
    struct span key = { &address, sizeof address };
    const char *name = pool_find(&image->callees, key);
    if (!name) {
        const char *found = find_callee(image, address);
        name = pool_adopt(&image->callees, key, xstrdup(found ? found : ""));
    }
    return *name ? name : NULL;
}
