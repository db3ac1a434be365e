#include "plans/tool/bandwidths.h"

#include "plans/text.h"
#include "plans/tool/matrix.h"

#include <stdlib.h>
#include <string.h>

#define MOST_LINES 1024

/* Of a terminal's code for a text style, or 0. Pasting one often loses its escape character. */
static size_t style_length(const char *text)
{
    size_t length = *text == '\033';
    if (text[length] != '[')
        return 0;
    size_t parameters = strspn(text + length + 1, "0123456789;");
    return (length || parameters) && text[length + 1 + parameters] == 'm' ? length + parameters + 2
                                                                          : 0;
}

/* Removes styles and the comment, and makes no-break spaces plain. */
static void clean(char *line)
{
    char *kept = line;
    for (bool quoted = false; *line && (quoted || *line != '#');) {
        quoted ^= *line == '"';
        if (style_length(line)) {
            line += style_length(line);
        } else if (strncmp(line, "\xc2\xa0", 2) == 0) {
            *kept++ = ' ';
            line += 2;
        } else {
            *kept++ = *line++;
        }
    }
    *kept = '\0';
}

static shmemi_status split_lines(char *text, const char *end, shmemi_line *lines, int *count)
{
    for (int number = 1; text < end; number++) {
        char *line = text, *stop = text + strcspn(text, "\r\n");
        if (stop < end && !*stop)
            return shmemi_fail("line %d has a NUL byte; a matrix is text, in UTF-8", number);
        text = stop + (strncmp(stop, "\r\n", 2) == 0 ? 2 : 1);
        *stop = '\0';
        clean(line);
        if (!line[strspn(line, " \t,;\"")])
            continue;
        if (*count == MOST_LINES)
            return shmemi_fail("line %d is beyond the limit of %d lines of text", number,
                               MOST_LINES);
        lines[(*count)++] = (shmemi_line){line, number};
    }
    return *count ? SHMEMI_OK : shmemi_fail("it has no numbers");
}

static shmemi_status read_matrix(char *text, size_t nbytes, shmemi_bandwidths *matrix)
{
    shmemi_line lines[MOST_LINES];
    size_t start;
    int count = 0;
    if (shmemi_plan_check_text(text, nbytes, &start))
        return SHMEMI_FAILED;
    if (shmemi_starts_json(text + start))
        return shmemi_read_measured(text + start, nbytes - start, matrix);
    if (split_lines(text + start, text + nbytes, lines, &count))
        return SHMEMI_FAILED;
    for (int i = 0; i < count; i++)
        if (shmemi_starts_topo(lines + i, count - i))
            return shmemi_read_topo(lines + i, count - i, matrix);
    return shmemi_read_table(lines, count, matrix);
}

shmemi_status shmemi_bandwidths_from_file(const char *path, shmemi_bandwidths *matrix)
{
    char *text;
    size_t nbytes;
    shmemi_status status = shmemi_plan_read_file(path, &text, &nbytes);
    if (status == SHMEMI_OK)
        status = read_matrix(text, nbytes, matrix);
    free(text);
    return status;
}
