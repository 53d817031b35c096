// A sortable table that makes elements only for the rows in sight.
"use strict";

const ROW_PIXELS = 30;
const SPARE_ROWS = 10;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} kind the class of its cells
 * @property {(row: Row) => number|string} key
 * @property {(row: Row) => (Node|string)[]} cell
 */

/**
 * @param {string} title
 * @param {"calls"|"undecided"|"self"|"total"} field
 * @param {(row: Row) => string} word
 * @returns {Column}
 */
function numberColumn(title, field, word = row => count(row[field])) {
    return {title, kind: "number", key: row => row[field] ?? -1, cell: row => [word(row)]};
}

/**
 * @param {string} title @param {"ran"|"regions_run"} part @param {"functions"|"regions"} whole
 * @returns {Column}
 */
function shareColumn(title, part, whole) {
    return {
        title,
        kind: "share",
        key: row => row[whole] ? row[part] / row[whole] : -1,
        cell: row => row[whole] ?
            [
                element("span", "quiet", `${count(row[part])} / ${count(row[whole])}`),
                meter(row[part], row[whole]),
                element("span", "percent", percent(row[part], row[whole]))
            ] :
            ["–"],
    };
}

/**
 * @param {Summary} summary @param {boolean} ofFiles @param {(row: Row) => void} open
 * @returns {Column[]}
 */
function columnsFor({totals, time_unit, time_source}, ofFiles, open) {
    /** @param {string} title @param {"self"|"total"} field */
    const time = (title, field) => numberColumn(
        title, field, row => (row.at_least ? "≥ " : "") + elapsed(row[field], time_unit));
    /** @type {(Column|false)[]} */
    const columns = [
        {
            title: ofFiles ? "File" : "Function",
            kind: "name",
            key: row => row.label.toLowerCase(),
            cell: row => [row.path ? link(row.label, () => open(row)) : row.label]
        },
        {
            title: ofFiles ? "Path" : "File",
            kind: "place",
            key: row => (ofFiles ? row.path : baseName(row.path)) + String(row.line).padStart(9),
            cell: row => [ofFiles || !row.path ? row.path : `${baseName(row.path)}:${row.line}`]
        },
        totals.calls !== null && numberColumn("Calls", "calls"),
        time_unit !== null && time("Self", "self"),
        time_source === "events" && !ofFiles && time("Total", "total"),
        totals.undecided > 0 &&
            numberColumn("Undecided", "undecided",
                         row => row.undecided ? count(row.undecided) : ""),
        ofFiles && totals.regions > 0 && shareColumn("Functions run", "ran", "functions"),
        totals.regions > 0 && shareColumn("Regions run", "regions_run", "regions"),
    ];
    return columns.flatMap(column => column || []);
}

class Table {
    /** @type {Row[]} */
    rows = [];
    /** @type {Column[]} */
    columns = [];
    sortedBy = "";
    rising = false;
    head = element("div", "row head");
    body = element("div", "rows");

    /** @param {HTMLElement} panel */
    constructor(panel) {
        this.scroller = element("div", "scroller", this.head, this.body);
        this.scroller.setAttribute("role", "table");
        this.head.setAttribute("role", "row");
        this.scroller.onscroll = () => this.draw();
        addEventListener("resize", () => this.draw());
        panel.append(this.scroller);
    }

    /** @param {Column[]} columns @param {Row[]} rows which it reorders */
    show(columns, rows) {
        this.columns = columns;
        this.rows = rows;
        const sorted = [this.sortedBy, "Self", "Calls", columns[0].title].flatMap(
            wanted => columns.filter(({title}) => title === wanted))[0];
        const sign = this.rising ? 1 : -1;
        this.rows = rows.map(row => ({row, key: sorted.key(row)}))
                        .sort((a, b) => a.key === b.key ? 0 :
                                  a.key > b.key         ? sign :
                                                          -sign)
                        .map(({row}) => row);
        this.head.replaceChildren(
            ...columns.map(column => this.heading(column, column === sorted)));
        this.body.style.height = `${Math.max(rows.length, 1) * ROW_PIXELS}px`;
        this.draw();
    }

    /** @param {Column} column @param {boolean} sorted */
    heading(column, sorted) {
        const cell =
            element("span", column.kind, link(column.title, () => {
                        this.rising = sorted ? !this.rising :
                                               column.kind === "name" || column.kind === "place";
                        this.sortedBy = column.title;
                        this.scroller.scrollTop = 0;
                        this.show(this.columns, this.rows);
                        this.head.querySelectorAll("button")[this.columns.indexOf(column)].focus();
                    }));
        cell.setAttribute("role", "columnheader");
        if (sorted)
            cell.setAttribute("aria-sort", this.rising ? "ascending" : "descending");
        return cell;
    }

    /** @param {Row} row @param {number} position */
    line(row, position) {
        const cells = this.columns.map(column => element("span", column.kind, ...column.cell(row)));
        const line = element("div", row.ran ? "row" : "row idle", ...cells);
        cells.forEach(cell => cell.setAttribute("role", "cell"));
        cells[1].title = row.path;
        line.setAttribute("role", "row");
        line.style.top = `${position * ROW_PIXELS}px`;
        return line;
    }

    draw() {
        const first = Math.max(Math.floor(this.scroller.scrollTop / ROW_PIXELS) - SPARE_ROWS, 0);
        const inSight =
            this.rows.slice(first, first + Math.ceil(innerHeight / ROW_PIXELS) + 2 * SPARE_ROWS);
        this.body.replaceChildren(...inSight.map((row, at) => this.line(row, first + at)));
        if (this.rows.length === 0)
            this.body.append(element("div", "row quiet", "Nothing to list."));
    }
}
