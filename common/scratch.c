#include "common/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* pvmd aborts once its folder's path has about 90 characters. */
enum { LONGEST_PLACE = 60, OPEN_FOLDERS = 4 };

char *scratch_folder_new(struct error *err)
{
    const char *places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (places[i] == NULL || places[i][0] != '/' || strlen(places[i]) > LONGEST_PLACE)
            continue;
        char *folder = text_new("%s/steadmd-XXXXXX", places[i]);
        if (mkdtemp(folder) != NULL)
            return folder;
        free(folder);
    }
    error_set(err,
              "cannot make a folder in /tmp; set TMPDIR to a folder with a path of at most %d characters",
              LONGEST_PLACE);
    return NULL;
}

static int erase(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void scratch_folder_remove(char *folder)
{
    if (folder != NULL)
        nftw(folder, erase, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(folder);
}
