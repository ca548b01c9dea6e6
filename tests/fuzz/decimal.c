/* Decimal conversion, against the C library's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/formats/decimal.h"

static void check_printing(double value, int digits)
{
    char ours[DECIMAL_ROOM];
    char theirs[DECIMAL_ROOM];
    *print_rounded(ours, value, digits) = '\0';
    (void)snprintf(theirs, sizeof theirs, "%.*g", digits, value);
    REQUIRE(strcmp(ours, theirs) == 0);
    *print_exact(ours, value) = '\0';
    REQUIRE(strtod(ours, NULL) == value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_new("%.*s", (int)size, (const char *)data);
    double value = 0;
    size_t length = scan_double(text, &value);
    if (length > 0) {
        text[length] = '\0';
        char *fortran = strpbrk(text, "dD");
        if (fortran != NULL)
            *fortran = 'e';
        char *end = NULL;
        REQUIRE(strtod(text, &end) == value && *end == '\0');
        check_printing(value, (int)(size % 17) + 1);
    }
    free(text);
    return 0;
}
