/*
 * The simplex method for bounded variables, without an objective (Dutertre and de Moura, 2006).
 * Counts are flows in a graph, so coefficients stay -1, 0 or 1, and values stay whole.
 */
#include "daemon/proof/balance.h"

#define MAX_CELLS (UINT64_C(1) << 24)
#define MAX_WORK (UINT64_C(1) << 28)
#define NONE UINT32_MAX

struct variable {
    int64_t value, lower, upper;
    uint32_t counter; /* NONE for a count */
    uint32_t rank;    /* always choosing the lowest guarantees an end */
};

/* Each row's variable is the sum of its cells times the columns' variables. */
struct tableau {
    uint32_t row_count, column_count;
    struct variable *rows, *columns;
    int8_t *cells;
    uint32_t *used_columns; /* scratch */
    uint64_t work;
};

static int8_t *row_cells(const struct tableau *tableau, uint32_t row)
{
    return tableau->cells + (size_t)row * tableau->column_count;
}

/* How far a column's variable may go in the direction that raises (1) or lowers (-1) a row. */
static int64_t room(const struct variable *column, int cell, int direction)
{
    return cell * direction > 0 ? column->upper - column->value : column->value - column->lower;
}

/* Changing the largest counter distorts the profile least. */
static bool is_better(const struct variable *a, const struct variable *b, bool by_rank)
{
    if (by_rank)
        return a->rank < b->rank;
    if ((a->counter == NONE) != (b->counter == NONE))
        return a->counter != NONE;
    return a->value > b->value;
}

static uint32_t choose_column(const struct tableau *tableau, uint32_t row, int direction,
                              bool by_rank)
{
    const int8_t *cells = row_cells(tableau, row);
    uint32_t best = NONE;
    for (uint32_t i = 0; i < tableau->column_count; i++)
        if (abs(cells[i]) == 1 && room(&tableau->columns[i], cells[i], direction) > 0 &&
            (best == NONE || is_better(&tableau->columns[i], &tableau->columns[best], by_rank)))
            best = i;
    return best;
}

/* Gives up the least of what holds the row out of bounds. False if there is nothing to give up. */
static bool relax(struct tableau *tableau, uint32_t row, int direction)
{
    struct variable *chosen = direction > 0 ? &tableau->rows[row] : NULL;
    const int8_t *cells = row_cells(tableau, row);
    for (uint32_t i = 0; i < tableau->column_count; i++)
        if (cells[i] * direction < 0 && (!chosen || tableau->columns[i].lower > chosen->lower))
            chosen = &tableau->columns[i];
    if (!chosen || chosen->lower == 0)
        return false;
    chosen->lower = chosen->lower > 1;
    return true;
}

/* Moves the row to `target` by the column, and swaps the two. False on overflow. */
static bool pivot(struct tableau *tableau, uint32_t row, uint32_t column, int64_t target)
{
    int8_t *cells = row_cells(tableau, row);
    int sign = cells[column] > 0 ? 1 : -1;
    int64_t change = (target - tableau->rows[row].value) * sign;
    struct variable moved = tableau->columns[column];
    moved.value += change;
    tableau->columns[column] = tableau->rows[row];
    tableau->columns[column].value = target;
    tableau->rows[row] = moved;

    uint32_t used = 0;
    for (uint32_t i = 0; i < tableau->column_count; i++) {
        if (cells[i])
            tableau->used_columns[used++] = i;
        cells[i] = (int8_t)(i == column ? sign : -sign * cells[i]);
    }
    bool fits = llabs(moved.value) < FLOW_LIMIT;
    for (uint32_t other = 0; other < tableau->row_count && fits; other++) {
        int8_t *other_cells = row_cells(tableau, other);
        int factor = (int)other_cells[column];
        if (other == row || factor == 0)
            continue;
        other_cells[column] = 0;
        for (uint32_t i = 0; i < used; i++) {
            uint32_t at = tableau->used_columns[i];
            other_cells[at] = (int8_t)(other_cells[at] + factor * cells[at]);
            fits &= abs(other_cells[at]) <= 3;
        }
        tableau->rows[other].value += factor * change;
        fits &= llabs(tableau->rows[other].value) < FLOW_LIMIT;
        tableau->work += used;
    }
    return fits;
}

static bool is_out_of_bounds(const struct variable *variable)
{
    return variable->value < variable->lower || variable->value > variable->upper;
}

static uint32_t find_violation(const struct tableau *tableau)
{
    uint32_t found = NONE;
    for (uint32_t i = 0; i < tableau->row_count; i++) {
        const struct variable *row = &tableau->rows[i];
        if (is_out_of_bounds(row) && (found == NONE || row->rank < tableau->rows[found].rank))
            found = i;
    }
    return found;
}

static bool solve(struct tableau *tableau)
{
    uint64_t size = (uint64_t)tableau->row_count + tableau->column_count;
    for (uint64_t round = 0; tableau->work < MAX_WORK; round++) {
        uint32_t row = find_violation(tableau);
        if (row == NONE)
            return true;
        const struct variable *variable = &tableau->rows[row];
        int direction = variable->value < variable->lower ? 1 : -1;
        uint32_t column = choose_column(tableau, row, direction, round > 4 * size);
        if (column == NONE
                ? !relax(tableau, row, direction)
                : !pivot(tableau, row, column, direction > 0 ? variable->lower : variable->upper))
            return false;
        tableau->work += 2 * size;
    }
    return false;
}

/* False for a count that needs no row, since all its counters are zero. */
static bool make_row(const struct flow *flow, uint32_t index, const int64_t *least,
                     const int64_t *nodes, struct variable *row)
{
    const struct flow_count *count = flow_count_at(flow, index);
    *row = (struct variable){flow_value(count, nodes), MAX(least[index], 0),
                             least[index] == BALANCE_ZERO ? 0 : FLOW_LIMIT, NONE,
                             flow->counter_count + index};
    return nodes[count->plus] || nodes[count->minus];
}

static bool is_balanced(const struct flow *flow, const int64_t *least, const int64_t *nodes)
{
    struct variable row;
    for (uint32_t i = 0; i < flow->counts->len; i++)
        if (make_row(flow, i, least, nodes, &row) && is_out_of_bounds(&row))
            return false;
    return true;
}

/* Counters that are zero stay so, and need no column. */
static void add_variables(struct tableau *tableau, const struct flow *flow, const int64_t *least,
                          const int64_t *nodes, uint32_t *row_counts)
{
    for (uint32_t i = 0; i < flow->counter_count; i++) {
        int64_t value = nodes[FLOW_COUNTER(i)];
        if (value)
            tableau->columns[tableau->column_count++] = (struct variable){value, 0, value, i, i};
    }
    for (uint32_t i = 0; i < flow->counts->len; i++)
        if (make_row(flow, i, least, nodes, &tableau->rows[tableau->row_count]))
            row_counts[tableau->row_count++] = i;
}

static bool fill_cells(struct tableau *tableau, const struct flow *flow, const uint32_t *row_counts)
{
    g_autofree int64_t *unit = g_new0(int64_t, flow->counter_count);
    g_autofree int64_t *nodes = g_new(int64_t, flow_node_count(flow));
    for (uint32_t column = 0; column < tableau->column_count; column++) {
        unit[tableau->columns[column].counter] = 1;
        flow_evaluate(flow, unit, nodes);
        unit[tableau->columns[column].counter] = 0;
        for (uint32_t row = 0; row < tableau->row_count; row++) {
            int64_t cell = flow_value(flow_count_at(flow, row_counts[row]), nodes);
            if (llabs(cell) > 3)
                return false;
            row_cells(tableau, row)[column] = (int8_t)cell;
        }
    }
    return true;
}

static void take_counters(const struct variable *variables, uint32_t count, int64_t *counters)
{
    for (uint32_t i = 0; i < count; i++)
        if (variables[i].counter != NONE)
            counters[variables[i].counter] = variables[i].value;
}

static bool lower_counters(const struct flow *flow, const int64_t *least, const int64_t *nodes,
                           int64_t *counters)
{
    g_autofree struct variable *rows = g_new(struct variable, flow->counts->len);
    g_autofree struct variable *columns = g_new(struct variable, flow->counter_count);
    g_autofree uint32_t *row_counts = g_new(uint32_t, flow->counts->len);
    g_autofree uint32_t *used_columns = g_new(uint32_t, flow->counter_count);
    struct tableau tableau = {.rows = rows, .columns = columns, .used_columns = used_columns};
    add_variables(&tableau, flow, least, nodes, row_counts);
    uint64_t cell_count = (uint64_t)tableau.row_count * tableau.column_count;
    tableau.work = cell_count + (uint64_t)tableau.column_count * flow_node_count(flow);
    if (cell_count > MAX_CELLS || tableau.work > MAX_WORK)
        return false;
    g_autofree int8_t *cells = g_malloc(cell_count);
    tableau.cells = cells;
    if (!fill_cells(&tableau, flow, row_counts) || !solve(&tableau))
        return false;
    take_counters(rows, tableau.row_count, counters);
    take_counters(columns, tableau.column_count, counters);
    return true;
}

void flow_balance(const struct flow *flow, const int64_t *least, int64_t *counters)
{
    g_autofree int64_t *nodes = g_new(int64_t, flow_node_count(flow));
    if (!flow_evaluate(flow, counters, nodes) ||
        (!is_balanced(flow, least, nodes) && !lower_counters(flow, least, nodes, counters)))
        memset(counters, 0, flow->counter_count * sizeof *counters);
}
