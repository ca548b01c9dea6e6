/* The table of keys as docs/keys.md. */
#include <stdlib.h>

#include "common/memory.h"
#include "master/input/syntax/keys.h"

/* The maps that have a title, in the order in which they are met. */
struct sections {
    const struct form **forms;
    size_t count, capacity;
};

static void collect(struct sections *sections, const struct form *form)
{
    if (form == NULL)
        return;
    if (form->title != NULL) {
        for (size_t i = 0; i < sections->count; i++)
            if (sections->forms[i] == form)
                return;
        GROW(sections->forms, sections->capacity, sections->count + 1);
        sections->forms[sections->count++] = form;
    }
    for (const struct key *key = form->keys; key != NULL && key->name != NULL; key++)
        collect(sections, key->form);
    collect(sections, form->item);
    collect(sections, form->other);
}

static void print_default(const struct key *key, FILE *out)
{
    if (key->role == ROLE_CHOICE)
        fputs("one of these is required", out);
    else if (key->role != ROLE_OPTIONAL)
        fputs("required", out);
    else if (key->fallback != NULL && key->fallback[0] != '\0')
        fprintf(out, "`%s`", key->fallback);
    else if (key->otherwise != NULL)
        fputs(key->otherwise, out);
}

/* The keys of a small map follow its own row, as `sphere.radius`. */
static void print_rows(const struct key *keys, const char *prefix, FILE *out)
{
    for (const struct key *key = keys; key->name != NULL && key->help != NULL; key++) {
        char *value = form_describe(key->form);
        fprintf(out, "| `%s%s` | %s | ", prefix, key->name, value);
        free(value);
        print_default(key, out);
        fprintf(out, " | %s", key->help);
        if (key->only != NULL)
            fprintf(out, " For %s.", key->only);
        fputs(" |\n", out);
        if (key->form->kind == FORM_MAP && key->form->title == NULL) {
            char *inner = text_new("%s%s.", prefix, key->name);
            print_rows(key->form->keys, inner, out);
            free(inner);
        }
    }
}

void reference_print(FILE *out)
{
    fputs("# Keys of the run file\n\n"
          "`steadmd schema --markdown` prints this page from the parser's own table. "
          "[run-file.md](run-file.md) is the guide.\n"
          "Values are in the run's units. A name is " NAME_RULE ".\n",
          out);
    struct sections sections = {0};
    collect(&sections, &run_file_form);
    for (size_t i = 0; i < sections.count; i++) {
        const char *title = sections.forms[i]->title;
        fprintf(out, "\n## %c%s keys\n\n| key | value | default | meaning |\n| --- | --- | --- | --- |\n",
                title[0] - 'a' + 'A', title + 1);
        print_rows(sections.forms[i]->keys, "", out);
    }
    free(sections.forms);
}
