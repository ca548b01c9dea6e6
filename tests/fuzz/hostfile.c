/* The hostfile reader, and the single line that `add-host` takes. */
#include <stdlib.h>
#include <string.h>

#include "master/cluster/hostfile.h"
#include "tests/fuzz/memory_file.h"

static void check_entry(const struct host_entry *host)
{
    REQUIRE(host->name[0] != '\0' && strnlen(host->name, HOST_TEXT_SIZE) < HOST_TEXT_SIZE);
    REQUIRE(host->speed > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = memory_file(data, size);
    struct hostfile file;
    struct error err = {""};
    if (hostfile_read(path, &file, &err)) {
        REQUIRE(file.count > 0 && file.count <= MAX_HOSTS);
        for (int i = 0; i < file.count; i++)
            check_entry(&file.hosts[i]);
        hostfile_free(&file);
    } else {
        REQUIRE(strstr(err.text, path) != NULL);
    }

    char *line = text_new("%.*s", (int)size, (const char *)data);
    struct host_entry host;
    if (hostfile_parse_line(line, &host, &err))
        check_entry(&host);
    free(line);
    return 0;
}
