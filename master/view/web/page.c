#include "master/view/web/page.h"

#include <resolv.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "master/control/fields.h"
#include "master/view/web/resources.h"

static const struct page_file {
    const char *name, *text;
} files[] = {
#include "page.inc"
};

struct secret secret_new(void)
{
    uint8_t bits[16];
    struct secret secret;
    if (getentropy(bits, sizeof bits) != 0)
        fatal("the system gives no random numbers");
    for (size_t i = 0; i < sizeof bits; i++)
        snprintf(secret.text + 2 * i, 3, "%02x", bits[i]);
    return secret;
}

static const char *file_text(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(files[i].name, name) == 0)
            return files[i].text;
    fatal("the page has no %s", name);
}

static void print_base64(FILE *out, const void *data, size_t size)
{
    size_t room = (size + 2) / 3 * 4 + 1;
    char *text = allocate(room, 1);
    REQUIRE(b64_ntop(data, size, text, room) >= 0);
    fputs(text, out);
    free(text);
}

static void print_as_text(FILE *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<' || text[i] == '&')
            fputs(text[i] == '<' ? "&lt;" : "&amp;", out);
        else
            fputc(text[i], out);
}

/* Only what carries the nonce may run, so text that did become markup would still do nothing. */
static void print_head(FILE *out, const char *nonce, const char *may_ask)
{
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri 'none'; "
            "form-action 'none'; img-src data:; connect-src %s; style-src 'nonce-%s'; script-src "
            "'nonce-%s'\">\n<style nonce=\"%s\">\n%s</style>\n%s",
            may_ask, nonce, nonce, nonce, file_text("style.css"), file_text("page.html"));
}

/* The import map lets the modules import one another with no file or server behind them. */
static void print_scripts(FILE *out, const char *nonce)
{
    const char *separator = "";
    fprintf(out, "<script type=\"importmap\" nonce=\"%s\">{\"imports\": {", nonce);
    for (const struct page_file *file = files; file < files + COUNT_OF(files); file++) {
        if (strcmp(strrchr(file->name, '.'), ".js") != 0)
            continue;
        char *text = text_new("%s\n//# sourceURL=%s\n", file->text, file->name);
        fprintf(out, "%s\n\"page/%s\": \"data:text/javascript;charset=utf-8;base64,", separator, file->name);
        print_base64(out, text, strlen(text));
        fputc('"', out);
        free(text);
        separator = ",";
    }
    fprintf(out, "}}</script>\n<script type=\"module\" nonce=\"%s\">import 'page/main.js';</script>\n",
            nonce);
    fprintf(out, "<script nonce=\"%s\">\n%s</script>\n</html>\n", nonce, file_text("chart.library"));
}

/* For a reader that runs no scripts, such as a mail program. */
static void print_fallback(FILE *out, const char *name, const struct bytes *answer)
{
    const char *text = (const char *)answer->data, *end = text + answer->size;
    if (strcmp(name, "about") == 0) {
        json_t *about = json_loadb(text, answer->size, 0, NULL);
        fputs("<noscript><h2>Input</h2><pre>", out);
        print_as_text(out, text_in(about, "source"), strlen(text_in(about, "source")));
        fputs("</pre></noscript>\n", out);
        json_decref(about);
    } else if (strcmp(name, "averages.csv") == 0) {
        text = (const char *)rawmemchr(text, '\n') + 1;
        fputs("<noscript><h2>Averages</h2><pre>", out);
        print_as_text(out, text, (size_t)(end - text));
        fputs("</pre></noscript>\n", out);
    }
}

static void print_answers(FILE *out, const char *folder)
{
    static const char *const names[] = {"status",  "about",       "atoms",        "thermo.csv",  "msd.csv",
                                        "rdf.csv", "profile.csv", "averages.csv", "events.jsonl"};
    struct question question = question_about(folder);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct bytes answer = {0};
        struct error absent;
        if (resource_get(resource_named(names[i]), &question, &answer, &absent)) {
            print_fallback(out, names[i], &answer);
            fprintf(out, "<script type=\"text/plain\" id=\"saved-%s\">", names[i]);
            print_base64(out, answer.data, answer.size);
            fputs("</script>\n", out);
        }
        bytes_free(&answer);
    }
}

static void build(const char *saved_folder, struct bytes *page)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out != NULL);
    struct secret nonce = secret_new();
    print_head(out, nonce.text, saved_folder != NULL ? "'none'" : "'self'");
    if (saved_folder != NULL)
        print_answers(out, saved_folder);
    print_scripts(out, nonce.text);
    REQUIRE(fclose(out) == 0);
    put_bytes(page, text, size);
    free(text);
}

void page_of_dashboard(struct bytes *out)
{
    build(NULL, out);
}

void page_of_report(const char *folder, struct bytes *out)
{
    build(folder, out);
}
