#include "adapters/drivers/stand_in.h"

#ifdef __APPLE__

void stand_in_load(Arena *arena, const char *path, const char *prefix)
{
    (void)arena;
    (void)path;
    (void)prefix;
}

#else

#include "base/text.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SYMBOL_BYTES = 1024, /* more than a Python type takes */
    LARGEST_TABLE = 64 << 20,
};

/* With a NUL after it. NULL where the file ends sooner. */
static const void *read_part(Arena *arena, FILE *file, uint64_t offset, uint64_t size)
{
    void *part = size <= LARGEST_TABLE ? arena_alloc(arena, size + 1) : NULL;
    return part && pread(fileno(file), part, size, (off_t)offset) == (ssize_t)size ? part : NULL;
}

static Strings imports_of(Arena *arena, FILE *file, const Elf64_Ehdr *header, const char *prefix)
{
    Strings imports = {0};
    const Elf64_Shdr *sections = read_part(arena, file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        if (sections[i].sh_type != SHT_DYNSYM || sections[i].sh_link >= header->e_shnum) {
            continue;
        }
        const Elf64_Shdr *texts = &sections[sections[i].sh_link];
        const Elf64_Sym *symbols = read_part(arena, file, sections[i].sh_offset, sections[i].sh_size);
        const char *names = read_part(arena, file, texts->sh_offset, texts->sh_size);
        for (size_t j = 0; symbols && names && j < sections[i].sh_size / sizeof(Elf64_Sym); j++) {
            const char *name = symbols[j].st_name < texts->sh_size ? names + symbols[j].st_name : "";
            if (symbols[j].st_shndx == SHN_UNDEF && text_starts_with(name + strspn(name, "_"), prefix)) {
                LIST_PUSH(arena, &imports, name);
            }
        }
    }
    return imports;
}

/* The start of the smallest library that the loader takes. Its symbols, their hash table and their names follow. */
typedef struct {
    Elf64_Ehdr file;
    Elf64_Phdr segments[3];
    Elf64_Dyn dynamic[6];
} Front;

static bool write_library(Arena *arena, FILE *out, const Elf64_Ehdr *like, Strings names)
{
    uint32_t count = (uint32_t)names.count + 1; /* symbol 0 is none */
    Elf64_Sym *symbols = ARENA_ARRAY(arena, Elf64_Sym, count);
    /* One bucket, whose chain runs from the last symbol down to none. */
    uint32_t *hash = ARENA_ARRAY(arena, uint32_t, 3 + count);
    memcpy(hash, (uint32_t[]){1, count, count - 1}, 3 * sizeof(uint32_t));
    Text texts = {.arena = arena};
    text_add_char(&texts, '\0');
    for (uint32_t i = 1; i < count; i++) {
        symbols[i] = (Elf64_Sym){
            .st_name = (uint32_t)texts.length, .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT), .st_shndx = 1};
        hash[3 + i] = i - 1;
        text_add_bytes(&texts, names.items[i - 1], strlen(names.items[i - 1]) + 1);
    }
    size_t hash_at = sizeof(Front) + count * sizeof(Elf64_Sym);
    size_t texts_at = hash_at + (3 + count) * sizeof(uint32_t);
    size_t size = texts_at + texts.length;
    size_t last_block = size / SYMBOL_BYTES;
    for (size_t i = 1; i < count; i++) {
        symbols[i].st_value = (last_block + i) * SYMBOL_BYTES; /* past the file's end, where memory is zeroed */
    }

    Front front = {
        .file = {.e_type = ET_DYN,
                 .e_machine = like->e_machine,
                 .e_version = EV_CURRENT,
                 .e_phoff = offsetof(Front, segments),
                 .e_ehsize = sizeof(Elf64_Ehdr),
                 .e_phentsize = sizeof(Elf64_Phdr),
                 .e_phnum = COUNT_OF(front.segments)},
        .segments = {{.p_type = PT_LOAD,
                      .p_flags = PF_R | PF_W,
                      .p_filesz = size,
                      .p_memsz = (last_block + count) * SYMBOL_BYTES,
                      .p_align = (uint64_t)sysconf(_SC_PAGESIZE)},
                     {.p_type = PT_DYNAMIC,
                      .p_flags = PF_R | PF_W,
                      .p_offset = offsetof(Front, dynamic),
                      .p_vaddr = offsetof(Front, dynamic),
                      .p_filesz = sizeof(front.dynamic),
                      .p_memsz = sizeof(front.dynamic)},
                     {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W}}, /* without it, stacks become executable */
        .dynamic = {{DT_SYMTAB, {sizeof(Front)}},
                    {DT_SYMENT, {sizeof(Elf64_Sym)}},
                    {DT_HASH, {hash_at}},
                    {DT_STRTAB, {texts_at}},
                    {DT_STRSZ, {texts.length}}},
    };
    memcpy(front.file.e_ident, like->e_ident, EI_NIDENT);
    return fwrite(&front, sizeof(front), 1, out) && fwrite(symbols, count * sizeof(Elf64_Sym), 1, out) &&
           fwrite(hash, texts_at - hash_at, 1, out) && fwrite(texts.bytes, texts.length, 1, out) && fflush(out) == 0;
}

void stand_in_load(Arena *arena, const char *path, const char *prefix)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return;
    }
    const Elf64_Ehdr *header = read_part(arena, file, 0, sizeof(Elf64_Ehdr));
    bool is_elf = header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64;
    Strings imports = is_elf ? imports_of(arena, file, header, prefix) : (Strings){0};
    fclose(file);

    /* Once loaded it stays open, as the loader would take another file with this name for the same library. */
    FILE *library = imports.count ? tmpfile() : NULL;
    if (library && !(write_library(arena, library, header, imports) &&
                     dlopen(arena_printf(arena, "/proc/self/fd/%d", fileno(library)), RTLD_NOW | RTLD_GLOBAL))) {
        fclose(library);
    }
}

#endif
