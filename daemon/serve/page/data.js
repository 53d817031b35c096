// Where the data comes from: the files of a report, or the server.
"use strict";

const FOLDER = "profd-report/";
/** @type {Span} */
const ALL = {
    since: null,
    until: null
};

/** What each of a report's scripts has handed over, by its file name. */
const delivered = new Map();

/**
 * Called by those scripts.
 * @param {object} value
 */
function deliver(value) {
    delivered.set(baseName(/** @type {HTMLScriptElement} */ (document.currentScript).src), value);
}

/** @param {Span} span */
function isAll(span) {
    return span.since === null && span.until === null;
}

class ReportData {
    /** @param {Overview} whole */
    constructor(whole) {
        this.whole = whole;
        this.stops = whole.stops ?? [];
    }

    /** @param {string} name @returns {Promise<any>} */
    async load(name) {
        const script = element("script", "");
        script.src = FOLDER + name;
        await new Promise(resolve => {
            script.onload = script.onerror = resolve;
            document.head.append(script);
        });
        script.remove();
        const value = delivered.get(name) ?? {error: `the report lacks its file ${FOLDER}${name}`};
        if (value.error)
            throw new Error(value.error);
        return value;
    }

    async overview() {
        return this.whole;
    }

    /** @param {Span} span @returns {Promise<WindowData>} */
    async window(span) {
        const first = span.since === null ? 0 : this.stops.indexOf(span.since) + 1;
        const last =
            span.until === null ? this.stops.length + 1 : this.stops.indexOf(span.until) + 1;
        if (first >= last || (first === 0 && span.since !== null))
            throw new Error("this report has no such window");
        return this.load(`window-${first}-${last}.js`);
    }

    /** @param {string} path @returns {Promise<SourceData>} */
    source(path) {
        return this.load(`source-${this.whole.window.names?.paths.indexOf(path)}.js`);
    }
}

class ServerData {
    board = "";

    /** @param {string} path @param {Span} span @param {Record<string, string>} more */
    url(path, span, more = {}) {
        const query = new URLSearchParams(more);
        if (this.board)
            query.set("board", this.board);
        if (span.since !== null)
            query.set("since", exactTime(span.since));
        if (span.until !== null)
            query.set("until", exactTime(span.until));
        return `${path}?${query}`;
    }

    /** @param {string} url */
    async get(url) {
        const response = await fetch(url).catch(() => null);
        if (!response?.ok)
            throw new Error(response ? await response.text() : "the server does not answer");
        return response;
    }

    /** @returns {Promise<Board[]>} */
    async boards() {
        return (await this.get("data/boards")).json();
    }

    /** @param {Span} span @returns {Promise<Overview>} */
    async overview(span) {
        return (await this.get(this.url("data/overview", span))).json();
    }

    /** @param {Span} span @returns {Promise<WindowData>} */
    async window(span) {
        return (await this.get(this.url("data/window", span))).json();
    }

    /** @param {string} path @param {Span} span @returns {Promise<SourceData>} */
    async source(path, span) {
        return (await this.get(this.url("data/source", span, {path}))).json();
    }
}

/**
 * @param {WindowData} data
 * @param {WindowData} named a window of the same firmware that has the names
 * @returns {Row[]}
 */
function rowsOf(data, named) {
    const columns = data.columns, names = named.names;
    const places = data === named ? null : new Map(named.columns.id.map((id, at) => [id, at]));
    return columns.id.map((id, at) => {
        const place = places ? places.get(id) ?? -1 : at;
        return {
            label: names?.label[place] ?? "(unknown)",
            path: names?.paths[names.file[place] ?? -1] ?? "",
            line: names?.line[place] ?? 0,
            functions: 1,
            ran: columns.ran[at],
            calls: columns.calls[at],
            regions: columns.regions[at],
            regions_run: columns.regions_run[at],
            undecided: columns.undecided[at],
            self: columns.self[at] ?? null,
            total: columns.total[at] ?? null,
            at_least: Boolean(columns.at_least[at]),
        };
    });
}

/**
 * A row for each file, with the sums of what is known.
 * @param {Row[]} rows
 */
function filesOf(rows) {
    /** @type {Map<string, Row>} */
    const files = new Map();
    for (const row of rows) {
        const file = files.get(row.path);
        if (!file) {
            files.set(row.path, {...row, label: baseName(row.path) || "(no file)", line: 0});
            continue;
        }
        for (const key of /** @type {const} */ (
                 ["functions", "ran", "calls", "regions", "regions_run", "undecided", "self"]))
            if (row[key] !== null)
                file[key] = (file[key] ?? 0) + (row[key] ?? 0);
        file.at_least ||= row.at_least;
    }
    return [...files.values()];
}
