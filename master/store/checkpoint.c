#include "master/store/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/atoms.h"
#include "common/memory.h"
#include "common/packing.h"
#include "master/store/envelope.h"

/* An open file, and the bytes that were last read from it. */
struct source {
    int descriptor;
    struct bytes buffer;
};

static void source_close(struct source *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    bytes_free(&file->buffer);
}

static bool read_range(struct source *file, int64_t begin, int64_t end, struct reader *out, struct error *err)
{
    size_t size = (size_t)(end - begin);
    file->buffer.size = 0;
    uint8_t *data = bytes_extend(&file->buffer, size);
    for (size_t done = 0; done < size;) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(file->descriptor, data + done, size - done, begin + (int64_t)done));
        if (got <= 0)
            return got == 0 ? error_set(err, "it is cut short") : error_system(err, "it cannot be read");
        done += (size_t)got;
    }
    *out = reader_of(data, size);
    return true;
}

static bool list_blocks(struct source *file, int64_t end, struct block_list *list, struct error *err)
{
    for (int64_t at = HEADER_SIZE; at < end; at = block_list_end(list)) {
        struct reader block;
        if (!read_range(file, at, at + FOOTER_SIZE, &block, err))
            return false;
        int64_t block_end = at + (int64_t)packed_size(block);
        if (!read_range(file, at, block_end < end ? block_end : end, &block, err))
            return false;
        if (!packed_is_sound(block) || !block_list_add(list, block))
            return error_set(err, "the block of atoms at byte %" PRId64 " fails its check", at);
    }
    return true;
}

static enum verdict examine_contents(struct source *file, int64_t size, struct checkpoint *out,
                                     struct error *err)
{
    /* A wrong offset must not make us read a huge file into memory. */
    const int64_t largest_summary = (int64_t)1 << 31;
    struct reader part;
    if (!read_range(file, 0, HEADER_SIZE, &part, err))
        return FILE_DAMAGED;
    enum verdict verdict = header_check(part, err);
    if (verdict != FILE_SOUND)
        return verdict;
    if (!read_range(file, size - FOOTER_SIZE, size, &part, err))
        return FILE_DAMAGED;
    int64_t offset = summary_offset(part);
    if (offset < HEADER_SIZE || offset > size - FOOTER_SIZE || size - offset > largest_summary) {
        error_set(err, "it is cut short, or its end was overwritten");
        return FILE_DAMAGED;
    }
    struct block_list list = {0};
    verdict = list_blocks(file, offset, &list, err) && read_range(file, offset, size, &part, err)
                  ? summary_decode(part, &list, out, err)
                  : FILE_DAMAGED;
    block_list_free(&list);
    return verdict;
}

enum verdict checkpoint_examine(const char *path, struct checkpoint *out, struct error *err)
{
    /* O_NONBLOCK, since opening a pipe would wait for a writer. */
    struct source file = {.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct checkpoint checkpoint = {0};
    struct stat about;
    enum verdict verdict = FILE_UNUSABLE;
    if (file.descriptor < 0 || fstat(file.descriptor, &about) != 0) {
        verdict = errno == ENOENT ? FILE_MISSING : FILE_UNUSABLE;
        error_system(err, "it cannot be opened");
    } else if (!S_ISREG(about.st_mode)) {
        error_set(err, "it is not a file; checkpoints are the .ckpt files in checkpoints/ and snapshots/");
    } else {
        verdict = examine_contents(&file, about.st_size, &checkpoint, err);
    }
    source_close(&file);
    if (verdict == FILE_SOUND) {
        checkpoint.path = text_new("%s", path);
        *out = checkpoint;
    } else {
        error_at(err, path, 0, "%s%s", verdict == FILE_DAMAGED ? "the checkpoint is damaged: " : "",
                 err->text);
        checkpoint_free(&checkpoint);
    }
    return verdict;
}

bool checkpoint_open(const char *path, struct checkpoint *out, struct error *err)
{
    return checkpoint_examine(path, out, err) == FILE_SOUND;
}

static bool species_are_known(const struct columns *atoms, size_t first, int species_count)
{
    const uint8_t *species = columns_data(atoms, COLUMN_SPECIES);
    for (size_t i = first; i < atoms->rows; i++)
        if (species[i] >= species_count)
            return false;
    return true;
}

typedef void block_visitor(const struct columns *block, void *context);

/* With a visitor, `atoms` is emptied after each block. */
static bool read_blocks(const struct checkpoint *checkpoint, struct columns *atoms, block_visitor *visit,
                        void *context, struct error *err)
{
    struct source file = {.descriptor = open(checkpoint->path, O_RDONLY | O_CLOEXEC)};
    bool ok = file.descriptor >= 0 || error_system(err, "it cannot be opened");
    for (int64_t i = 0; ok && i < checkpoint->blocks; i++) {
        struct reader block;
        size_t first = atoms->rows;
        ok = read_range(&file, checkpoint->offsets[i], checkpoint->offsets[i + 1], &block, err);
        if (ok && !(unpack_atoms(atoms, &block) && columns_alike(atoms, &checkpoint->shape) &&
                    species_are_known(atoms, first, checkpoint->job.species_count)))
            ok = error_set(err, "the block of atoms at byte %" PRId64 " is damaged", checkpoint->offsets[i]);
        if (ok && visit != NULL) {
            visit(atoms, context);
            atoms->rows = 0;
        }
    }
    source_close(&file);
    return ok || error_at(err, checkpoint->path, 0, "%s", err->text);
}

bool checkpoint_read_atoms(const struct checkpoint *checkpoint, struct columns *out, struct error *err)
{
    columns_copy(out, &checkpoint->shape);
    columns_resize(out, (size_t)checkpoint->job.atom_count);
    out->rows = 0;
    return read_blocks(checkpoint, out, NULL, NULL, err);
}

bool checkpoint_visit_atoms(const struct checkpoint *checkpoint, block_visitor *visit, void *context,
                            struct error *err)
{
    struct columns block = {0};
    bool ok = read_blocks(checkpoint, &block, visit, context, err);
    columns_free(&block);
    return ok;
}

void checkpoint_free(struct checkpoint *checkpoint)
{
    free(checkpoint->path);
    free(checkpoint->offsets);
    job_free(&checkpoint->job);
    state_free(&checkpoint->state);
    columns_free(&checkpoint->ledger);
    columns_free(&checkpoint->shape);
    *checkpoint = (struct checkpoint){0};
}
