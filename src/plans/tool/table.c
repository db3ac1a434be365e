/* A square table of numbers, as people and spreadsheets write it. */
#include "common/basics.h"
#include "plans/tool/matrix.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define MOST_CELLS (SHMEMX_PLAN_MAX_PES + 1)
/* In a smaller table, bandwidths can too easily be 0, 1 or 1, 2. */
#define FEWEST_BARE_INDICES 3

typedef struct {
    int line;
    int width; /* up to the last cell that is not empty; only MOST_CELLS are kept */
    const char *cells[MOST_CELLS];
} table_row;

typedef struct {
    char separator;    /* ' ' stands for any run of blanks */
    char decimal_mark; /* once one has been seen */
    const table_row *heading, *rows;
    int height;
    bool labelled; /* the rows are */
} table;

/* A comma is a decimal one if blanks part the numbers too, as in "1,5 2". */
static char separator_of(const char *text)
{
    bool quoted = false, comma = false, spaced = false;
    for (; *text; text++) {
        quoted ^= *text == '"';
        if (quoted)
            continue;
        if (*text == ';')
            return ';';
        comma |= *text == ',';
        size_t blanks = strspn(text + 1, BLANKS);
        spaced |=
            blanks && isdigit((unsigned char)*text) && isdigit((unsigned char)text[1 + blanks]);
    }
    if (comma && !spaced)
        return ',';
    return ' ';
}

static char *trimmed(char *text)
{
    text += strspn(text, BLANKS "\"");
    for (size_t end = strlen(text); end > 0 && strchr(BLANKS "\"", text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

static shmemi_status split(shmemi_line line, char separator, table_row *row)
{
    bool tabbed = strchr(line.text, '\t');
    row->line = line.number;
    char *rest = line.text;
    for (int index = 0; *(rest += strspn(rest, BLANKS)); index++) {
        char *cell = rest;
        const char *ends = (char[]){separator, '\0'};
        if (separator == ' ') /* between tabs, a label may be "GPU 0" */
            ends = tabbed && isalpha((unsigned char)*cell) ? "\t" : BLANKS;
        bool quoted = false;
        for (; *rest && (quoted || !strchr(ends, *rest)); rest++)
            quoted ^= *rest == '"';
        if (quoted)
            return shmemi_fail("line %d: a quote is not closed", line.number);
        if (*rest)
            *rest++ = '\0';
        cell = trimmed(cell);
        if (index < MOST_CELLS)
            row->cells[index] = cell;
        if (*cell)
            row->width = index + 1;
    }
    return SHMEMI_OK;
}

static const char *cell_of(const table_row *row, int index)
{
    return index < row->width && index < MOST_CELLS ? row->cells[index] : "";
}

/* With either decimal mark. NAN if the cell is no finite number. */
static double value_of(const char *cell)
{
    char text[128], *end;
    if (strlen(cell) >= sizeof text)
        return NAN;
    memcpy(text, cell, strlen(cell) + 1);
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    double value = strtod(text, &end);
    return end == text || *end || !isfinite(value) ? NAN : value;
}

static bool is_number(const char *cell)
{
    return !isnan(value_of(cell));
}

/* What people put on the diagonal. */
static bool is_placeholder(const char *cell)
{
    static const char *const marks[] = {"", "-", "X", "N/A", "NA", "NaN", "inf"};
    for (size_t i = 0; i < SHMEMI_COUNT_OF(marks); i++)
        if (strcasecmp(cell, marks[i]) == 0)
            return true;
    return false;
}

/* A title, or the names of the columns. */
static bool is_prose(const table_row *row)
{
    int numbers = 0;
    for (int i = 0; i < row->width; i++)
        numbers += is_number(cell_of(row, i));
    const char *second = cell_of(row, 1);
    return numbers == 0 || (!is_number(cell_of(row, 0)) && isalpha((unsigned char)*second) &&
                            !is_placeholder(second));
}

/* Whether `cell` is at that place in a count from 0 or 1, which starts at `first`. */
static bool continues_count(const char *first, const char *cell, int place)
{
    double start = value_of(first);
    return (start == 0 || start == 1) && value_of(cell) == start + place;
}

/* Whether the first row numbers the columns of the others. */
static bool has_index_row(const table *t)
{
    const table_row *row = t->rows;
    int n = t->height - 1, corner = row->width - n;
    const char *first = cell_of(row, 0);
    if (n < 1 || corner != !is_number(first) || (*first && is_placeholder(first)))
        return false;
    for (int i = 0; i < n; i++)
        if (!continues_count(cell_of(row, corner), cell_of(row, corner + i), i))
            return false;
    return row[1].width == n + 1 || (!corner && n >= FEWEST_BARE_INDICES);
}

static bool has_row_labels(const table *t)
{
    bool named = true, counted = t->rows->width == t->height + 1 &&
                                 (t->heading || t->height >= FEWEST_BARE_INDICES);
    for (int i = 0; i < t->height; i++) {
        named &= !is_number(cell_of(&t->rows[i], 0));
        counted &= continues_count(cell_of(t->rows, 0), cell_of(&t->rows[i], 0), i);
    }
    return named || counted;
}

static void skip_heading(table *t)
{
    t->heading = t->rows++;
    t->height--;
}

/* Ranks go by position, so rows in another order than the columns would give wrong links. */
static shmemi_status check_label(const table *t, int from, int n)
{
    const char *label = cell_of(&t->rows[from], 0);
    if (!t->labelled || !t->heading || t->heading->width < n || !*label)
        return SHMEMI_OK;
    int first = t->heading->width - n;
    if (strcmp(label, cell_of(t->heading, first + from)) == 0)
        return SHMEMI_OK;
    for (int to = 0; to < n; to++)
        if (strcmp(label, cell_of(t->heading, first + to)) == 0)
            return shmemi_fail("line %d: \"%.40s\" is row %d but column %d; put both in one order",
                               t->rows[from].line, label, from, to);
    return SHMEMI_OK;
}

static shmemi_status read_cell(table *t, int from, int to, double *value)
{
    int line = t->rows[from].line;
    const char *cell = cell_of(&t->rows[from], t->labelled + to), *mark = strpbrk(cell, ".,");
    *value = from == to && is_placeholder(cell) ? 0 : value_of(cell);
    if (isnan(*value))
        return shmemi_fail("line %d: \"%.40s\" is not a number; give the bandwidth from rank %d to "
                           "rank %d with no unit, or 0 for no link",
                           line, cell, from, to);
    if (*value < 0)
        return shmemi_fail("line %d: the bandwidth from rank %d to rank %d is %g; it must be 0 or "
                           "more",
                           line, from, to, *value);
    if (!mark)
        return SHMEMI_OK;
    if (*mark == ',' && t->separator != ';')
        return shmemi_fail("line %d: \"%.40s\" is not a number; a decimal comma needs semicolons "
                           "between the cells, and thousands take no mark",
                           line, cell);
    /* One of the two could be a mark of thousands. */
    if (t->decimal_mark && *mark != t->decimal_mark)
        return shmemi_fail("line %d: \"%.40s\" has '%c' where earlier numbers have '%c'; use one "
                           "decimal mark, and none for thousands",
                           line, cell, *mark, t->decimal_mark);
    t->decimal_mark = *mark;
    return SHMEMI_OK;
}

static shmemi_status read_rows(table *t, shmemi_bandwidths *matrix)
{
    int n = t->rows->width - t->labelled;
    if (n > SHMEMX_PLAN_MAX_PES)
        return shmemi_fail("line %d has more numbers than the limit of %d", t->rows->line,
                           SHMEMX_PLAN_MAX_PES);
    bool empty_diagonal = !*cell_of(t->rows, t->labelled);
    for (int from = 0; from < t->height; from++) {
        const table_row *row = &t->rows[from];
        int count = row->width - t->labelled;
        if (from == n)
            return shmemi_fail("line %d does not fit a square matrix of %d columns, which line "
                               "%d begins; if it is a note, put # before it",
                               row->line, n, t->rows->line);
        if (count != n && !(empty_diagonal && from == n - 1 && count == from))
            return shmemi_fail("line %d does not fit: it has %d cells, and line %d has %d",
                               row->line, row->width, t->rows->line, t->rows->width);
        if (empty_diagonal && is_number(cell_of(row, t->labelled + from)))
            return shmemi_fail(
                "line %d: only part of the diagonal is empty; if line %d has labels, "
                "make them names, or count from 0 or 1",
                row->line, t->rows->line);
        if (check_label(t, from, n))
            return SHMEMI_FAILED;
        for (int to = 0; to < n; to++)
            if (read_cell(t, from, to, &matrix->values[from * n + to]))
                return SHMEMI_FAILED;
    }
    if (t->height < n)
        return shmemi_fail("lines %d to %d have %d rows of %d numbers, and must be square",
                           t->rows->line, t->rows[t->height - 1].line, t->height, n);
    matrix->n_pes = n;
    return SHMEMI_OK;
}

static shmemi_status read_table(table *t, shmemi_bandwidths *matrix)
{
    int last_line = t->rows[t->height - 1].line;
    while (t->height > 0 && is_prose(t->rows))
        skip_heading(t);
    if (t->height == 0)
        return shmemi_fail("it has no row of numbers up to line %d, its last; they take no units, "
                           "and blanks, commas or semicolons go between them",
                           last_line);
    if (has_index_row(t))
        skip_heading(t);
    t->labelled = has_row_labels(t);
    return read_rows(t, matrix);
}

/* Most lines decide, since a title or a bad row may have other separators. */
static char common_separator(const shmemi_line *lines, int count)
{
    int semicolons = 0, commas = 0;
    for (int i = 0; i < count; i++) {
        semicolons += separator_of(lines[i].text) == ';';
        commas += separator_of(lines[i].text) == ',';
    }
    if (2 * semicolons > count)
        return ';';
    if (2 * commas > count)
        return ',';
    return separator_of(lines[count - 1].text);
}

shmemi_status shmemi_read_table(const shmemi_line *lines, int count, shmemi_bandwidths *matrix)
{
    table_row *rows = shmemi_new(count, sizeof *rows);
    table t = {common_separator(lines, count), .rows = rows, .height = count};
    shmemi_status status = SHMEMI_OK;
    for (int i = 0; i < count && status == SHMEMI_OK; i++)
        status = split(lines[i], t.separator, &rows[i]);
    if (status == SHMEMI_OK)
        status = read_table(&t, matrix);
    free(rows);
    return status;
}
