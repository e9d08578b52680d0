/* Each GPU has two lines that matter, and the list of processes comes after them all:
 *
 *   |   0  NVIDIA A40            On  |   00000000:31:00.0 Off |                    0 |
 *   |  0%   38C    P0     97W / 300W |    1835MiB /  46068MiB |     29%      Default |
 */
#include "logs/table.h"

#include "base/number.h"
#include "base/text.h"
#include "logs/cell.h"
#include "logs/stamp.h"

/* With more memory in use, a GPU has processes, even if a container hides them. */
#define EMPTY_GPU_BYTES (256 * 1048576.0)

struct table {
    struct cells cells, words;
    struct stamps stamps;
    bool has_dates;
    bool has_names; /* grep may have left only the readings */
    int64_t time_ms;
    struct row named; /* from the line before, if its index is not -1 */
    size_t row_count; /* in this table so far; they are the last ones added */
    enum {
        IN_GPUS,
        IN_MIG,
        IN_PROCESS_TITLE,
        IN_PROCESSES
    } part;
    int processes[NODE_MAX_GPUS];
};

static bool split_boxes(struct table *table, const char *text)
{
    cells_split(&table->cells, text, '|');
    return table->cells.count == 5 && !*table->cells.items[4];
}

static bool read_name(struct table *table, struct row *row)
{
    struct cells *words = &table->words;
    int64_t index;

    cells_split(words, table->cells.items[2], CELLS_BLANKS);
    if (!words->count || !row_set_bus(row, words->items[0]))
        return false;
    cells_split(words, table->cells.items[1], CELLS_BLANKS);
    if (words->count < 3 || !number_parse(words->items[0], 0, NODE_MAX_GPUS - 1, &index))
        return false;
    /* The last word is the persistence mode, or the model of a Windows driver. */
    cells_join(words, 1, words->count - 3);
    text_copy(row->model, sizeof(row->model), words->items[1]);
    row->index = (int)index;
    return true;
}

static bool read_word(const char *word, enum metric metric, struct row *row)
{
    struct quantity number;

    if (!cell_quantity(word, 0, &number) || !number.unit ||
        !text_equal(number.unit->base, metric_info(metric)->unit))
        return cell_is_unknown(word);
    row_set(row, metric, number.value * number.unit->scale);
    return true;
}

/* "97W / 300W", in the last three words. */
static bool read_pair(const struct cells *words, enum metric used, enum metric total,
                      struct row *row)
{
    char *const *end = words->items + words->count;

    return words->count >= 3 && text_equal(end[-2], "/") && read_word(end[-3], used, row) &&
           read_word(end[-1], total, row);
}

static bool read_values(struct table *table, struct row *row)
{
    struct cells *words = &table->words;

    cells_split(words, table->cells.items[1], CELLS_BLANKS);
    if (words->count < 4 || !read_word(words->items[0], METRIC_GPU_FAN, row) ||
        !read_word(words->items[1], METRIC_GPU_TEMPERATURE, row))
        return false;
    read_pair(words, METRIC_GPU_POWER, METRIC_GPU_POWER_LIMIT, row);
    cells_split(words, table->cells.items[2], CELLS_BLANKS);
    if (words->count)
        read_pair(words, METRIC_GPU_MEM_USED, METRIC_GPU_MEM_TOTAL, row);
    cells_split(words, table->cells.items[3], CELLS_BLANKS);
    return words->count >= 2 && read_word(words->items[0], METRIC_GPU_UTIL, row);
}

static bool read_date(struct table *table, const char *text, int64_t *time_ms)
{
    return stamp_parse(&table->stamps, text + strspn(text, " \t"), SECOND_MS, time_ms) ==
           STAMP_DATE;
}

static int survey(struct table *table, const struct strings *head)
{
    int count = 0, date_count = 0;

    vec_each (line, head) {
        struct row row = { 0 };
        int64_t time_ms;

        if (split_boxes(table, *line)) {
            table->has_names |= read_name(table, &row);
            count += read_values(table, &row);
        } else {
            date_count += read_date(table, *line, &time_ms);
        }
    }
    /* A date or two in a long log are a job's own output. */
    table->has_dates = date_count && date_count * 32 >= count;
    stamps_rewind(&table->stamps);
    return count;
}

int table_count_rows(const struct strings *head)
{
    struct table *table = xcalloc(1, sizeof(*table));
    const int count = survey(table, head);

    table_close(table);
    return count;
}

struct table *table_open(const struct strings *head)
{
    struct table *table = xcalloc(1, sizeof(*table));

    survey(table, head);
    table->time_ms = ROW_NO_TIME;
    table->named.index = -1;
    return table;
}

void table_close(struct table *table)
{
    if (!table)
        return;
    cells_free(&table->cells);
    cells_free(&table->words);
    free(table);
}

static void end_table(struct table *table)
{
    table->part = IN_GPUS;
    table->row_count = 0;
}

static void add_processes(struct table *table, struct rows *rows)
{
    for (size_t i = rows->count - table->row_count; i < rows->count; i++) {
        struct row *row = &rows->items[i];

        if (row->index >= 0 &&
            (table->processes[row->index] || (row_has(row, METRIC_GPU_MEM_USED) &&
                                              row->values[METRIC_GPU_MEM_USED] < EMPTY_GPU_BYTES)))
            row_set(row, METRIC_GPU_PROCESSES, table->processes[row->index]);
    }
}

static void read_process(struct table *table, const char *text, struct rows *rows)
{
    int64_t index;

    cells_split(&table->words, text + 1, CELLS_BLANKS);
    if (*text == '+') {
        add_processes(table, rows);
        end_table(table);
    } else if (table->words.count > 4 &&
               number_parse(table->words.items[0], 0, NODE_MAX_GPUS - 1, &index)) {
        table->processes[index]++;
    } else if (!strstr(text, "No running")) {
        end_table(table);
    }
}

static void read_gpu(struct table *table, const struct line *line, struct rows *rows)
{
    struct row found = table->named, *row;

    table->named.index = -1;
    if (!split_boxes(table, line->text) || read_name(table, &table->named))
        return;
    if (!read_values(table, &found))
        return;
    if (table->has_names && found.index < 0) {
        rows_skip(rows, line->number);
        return;
    }
    row = rows_add(rows, line->number);
    row->time_ms = table->time_ms;
    row->index = found.index;
    row->known = found.known;
    memcpy(row->values, found.values, sizeof(row->values));
    memcpy(row->bus, found.bus, sizeof(row->bus));
    memcpy(row->model, found.model, sizeof(row->model));
    table->row_count = table->has_names ? table->row_count % NODE_MAX_GPUS + 1 : 0;
}

void table_read(struct table *table, const struct line *line, struct rows *rows)
{
    const char *text = line->text + strspn(line->text, " \t");
    const size_t length = strlen(text);
    const char *last = text + length - 1;
    int64_t time_ms;

    while (last > text && is_blank(*last))
        last--;
    if (table->has_dates && *text != '|' && *text != '+' && read_date(table, text, &time_ms)) {
        end_table(table);
        table->time_ms = time_ms;
        rows->saw_header = true;
    } else if ((*text != '|' && *text != '+') || (*last != '|' && *last != '+')) {
        rows_skip(rows, line->number);
        table->named.index = -1;
        if (table->part == IN_PROCESSES)
            end_table(table);
    } else if (strstr(text, "NVIDIA-SMI")) {
        end_table(table);
    } else if (table->part == IN_PROCESSES) {
        read_process(table, text, rows);
    } else if (strstr(text, "Processes:")) {
        table->part = IN_PROCESS_TITLE;
        memset(table->processes, 0, sizeof(table->processes));
    } else if (table->part == IN_PROCESS_TITLE) {
        table->part = text[1] == '=' ? IN_PROCESSES : table->part;
    } else if (strstr(text, "MIG devices:")) {
        table->part = IN_MIG;
    } else if (table->part == IN_GPUS && *text == '|') {
        read_gpu(table, line, rows);
    }
}

bool table_is_open(const struct table *table)
{
    return table->row_count && table->row_count < NODE_MAX_GPUS;
}

bool table_has_clock(const struct table *table)
{
    return table->has_dates;
}
