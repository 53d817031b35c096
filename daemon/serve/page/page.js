// Joins the parts. The address after its # holds what is shown, so that links and Back work.
"use strict";

const POLL_MS = 2000;
const TABS = ["functions", "files", "flame", "source", "downloads"];

/** @type {Record<string, (row: Row) => boolean>} */
const ROW_TESTS = {
    ran: row => row.ran > 0,
    idle: row => !row.ran,
    partly: row => row.ran > 0 && row.regions_run < row.regions,
    undecided: row => row.undecided > 0,
};

function address() {
    return new URLSearchParams(location.hash.slice(1));
}

/** @param {string} since @param {string} until keys of the address @returns {Span} */
function addressedSpan(since, until) {
    return {
        since: Number(address().get(since)) || null,
        until: Number(address().get(until)) || null
    };
}

class Page {
    origin = delivered.has("overview.js") ? new ReportData(delivered.get("overview.js")) :
                                            new ServerData();
    timeline = new Timeline(span => this.go({...span}));
    tables = {functions: new Table(byId("functions")), files: new Table(byId("files"))};
    flame = new Flame();
    source = new SourceView();
    /** @type {Overview|null} */
    overview = null;
    /** @type {Shown|null} */
    shown = null;
    /** What each part was last loaded for. */
    loaded = {overview: "", window: "", source: ""};
    /** Differs whenever a recorder has added something. */
    edition = "";
    /** Updates run one after another, so that a slow answer cannot replace a newer one. */
    queue = Promise.resolve();
    /** Counting lines is slow, so it runs beside the queue. */
    counting = Promise.resolve();
    waiting = 0;

    start() {
        for (const tab of document.querySelectorAll("button"))
            if (tab.dataset.tab)
                tab.onclick = () => this.go({tab: tab.dataset.tab});
        byId("filter").oninput = byId("only").onchange = () => this.update();
        byId("since").onchange = () => this.go({since: control("since").value});
        byId("until").onchange = () => this.go({until: control("until").value});
        byId("board").onchange = () =>
            this.go({...ALL, from: null, to: null, board: control("board").value});
        byId("whole").onclick = () => this.go({...ALL, from: null, to: null});
        byId("zoom").onclick = () =>
            this.go({...ALL, from: this.shown?.span.since, to: this.shown?.span.until});
        addEventListener("popstate", () => this.update());
        if (this.origin instanceof ServerData)
            this.follow(this.origin);
        else
            this.update();
    }

    /** @param {Record<string, string|number|null|undefined>} changes */
    go(changes) {
        const next = address();
        for (const [key, value] of Object.entries(changes))
            value ? next.set(key, String(value)) : next.delete(key);
        if (String(next) !== String(address()))
            history.pushState(null, "", `#${next}`);
        this.update();
    }

    /** @param {ServerData} server */
    async follow(server) {
        if (!document.hidden || !this.edition) {
            const boards = await server.boards().catch(() => []), chosen = address().get("board");
            const followed = boards.filter(({board}) => !chosen || board === chosen);
            showStatus(followed);
            if (boards.length > 1 && byId("board").hidden) {
                byId("board").append(new Option("All boards", ""),
                                     ...boards.map(({board}) => new Option(board, board)));
                byId("board").hidden = false;
            }
            const edition = JSON.stringify(followed.map(board => [board.snapshot, board.gaps]));
            if (edition !== this.edition && !this.timeline.drag &&
                (boards.length || !this.edition)) {
                const quietly = this.edition !== "";
                this.edition = edition;
                await this.update(quietly);
                await this.counting;
            }
        }
        setTimeout(() => this.follow(server), POLL_MS);
    }

    /**
     * Shows the page as busy until `work` ends.
     * @param {Promise<void>} work
     */
    async busyWith(work) {
        document.body.setAttribute("aria-busy", String(++this.waiting > 0));
        await work;
        document.body.setAttribute("aria-busy", String(--this.waiting > 0));
    }

    update(quietly = false) {
        this.queue = this.queue.then(() => this.load())
                         .then(() => this.showTab(quietly))
                         .catch(error => this.fail(error));
        return quietly ? this.queue : this.busyWith(this.queue);
    }

    /**
     * Leaves no figure of another window in sight.
     * @param {unknown} error
     */
    fail(error) {
        this.shown = null;
        this.loaded.window = "";
        showSummary(null);
        byId("plot").hidden = byId("legend").hidden = !this.overview;
        byId("history").hidden = !this.overview && isAll(addressedSpan("from", "to"));
        byId("details").hidden = true;
        byId("failure").textContent = sentence(error);
        byId("failure").hidden = false;
    }

    /** @param {Span} span */
    keyOf(span) {
        return JSON.stringify([address().get("board"), span, span.until ?? this.edition]);
    }

    async load() {
        const charted = addressedSpan("from", "to"), chosen = addressedSpan("since", "until");
        const span = {since: chosen.since ?? charted.since, until: chosen.until ?? charted.until};
        byId("whole").toggleAttribute("disabled", isAll(span));
        if (this.origin instanceof ServerData)
            control("board").value = this.origin.board = address().get("board") ?? "";
        if (!this.overview || this.keyOf(charted) !== this.loaded.overview) {
            const key = this.keyOf(charted);
            this.overview = null;
            this.overview = await this.origin.overview(charted);
            byId("history").hidden = byId("plot").hidden = byId("legend").hidden = false;
            this.loaded.overview = key;
            this.timeline.show(this.overview);
        }
        this.showChoices(this.overview, chosen);
        const key = this.keyOf(span);
        if (key === this.loaded.window)
            return;
        this.timeline.shade(null);
        const data = isAll(chosen) ? this.overview.window : await this.origin.window(span);
        this.loaded.window = key;
        this.shown = {data, span, rows: rowsOf(data, data.names ? data : this.overview.window)};
        this.timeline.shade(isAll(chosen) ? null : [data.bounds.since_us, data.bounds.until_us]);
        showSummary(data);
        byId("failure").hidden = true;
        byId("details").hidden = false;
    }

    /** @param {Overview} overview @param {Span} chosen */
    showChoices({stops, landmarks, landmarks_left_out}, chosen) {
        const marks = new Map(
            landmarks.filter(({kind}) => kind === "mark").map(mark => [mark.time_us, mark.label]));
        const times = [
            ...new Set([...stops ?? marks.keys(), chosen.since ?? 0, chosen.until ?? 0])
        ].filter(Boolean).sort((a, b) => a - b);
        /** @param {number[]} allowed */
        const options = allowed => allowed.map(
            time => new Option(marks.get(time) ?? localTime(time).slice(5), String(time)));
        const since = [
            new Option("the start", ""),
            ...options(times.filter(time => time < (chosen.until ?? Infinity)))
        ];
        const until = [
            ...options(times.filter(time => time > (chosen.since ?? 0))),
            new Option(stops ? "the end" : "the newest", "")
        ];
        for (const [id, list] of /** @type {const} */ ([["since", since], ["until", until]])) {
            /* Replacing them would close a list that is open. */
            if (list.length !== control(id).length ||
                list.some((option, at) => option.value !== control(id).options[at].value))
                control(id).replaceChildren(...list);
            control(id).value = String(chosen[id] ?? "");
        }
        byId("zoom").hidden = Boolean(stops) || isAll(chosen);
        const drag = `Drag to choose a window${stops ? "; it snaps to the notches" : ""}`;
        const older = `${count(landmarks_left_out)} older boots, marks and gaps are not drawn. `;
        byId("hint").textContent =
            (landmarks_left_out ? older : "") + (stops?.length === 0 ? "" : drag);
    }

    /** @param {boolean} quietly */
    showTab(quietly) {
        const tab = TABS.find(name => name === address().get("tab")) ?? TABS[0], shown = this.shown;
        const filter = control("filter").value.trim().toLowerCase();
        for (const name of TABS) {
            byId(name).hidden = name !== tab;
            document.querySelector(`[data-tab=${name}]`)
                ?.setAttribute("aria-selected", String(name === tab));
        }
        byId("only").hidden = byId("shown").hidden = tab !== "functions" && tab !== "files";
        byId("filter").hidden = tab === "source" || tab === "downloads";
        if (!shown)
            return;
        /* With the end fixed, what is asked for later is of the same snapshots. */
        const fixed = {
            since: shown.span.since,
            until: shown.span.until ?? shown.data.bounds.until_us
        };
        if (tab === "functions" || tab === "files")
            this.showTable(tab, shown, filter);
        else if (tab === "flame")
            this.flame.show(shown, filter);
        else if (tab === "downloads")
            showDownloads(this.origin, shown.data, shown.span);
        else if (quietly)
            this.counting = this.showSource(shown, fixed, quietly);
        else
            this.counting = this.busyWith(this.showSource(shown, fixed, quietly));
    }

    /** @param {"functions"|"files"} tab @param {Shown} shown @param {string} filter */
    showTable(tab, shown, filter) {
        const all = tab === "files" ? filesOf(shown.rows) : shown.rows;
        const test = ROW_TESTS[control("only").value] ?? (() => true);
        /* A folder's name would match nearly every row, unless it is asked for with a slash. */
        const place = filter.includes("/") || tab === "files" ? String : baseName;
        const rows = all.filter(
            row => test(row) &&
                (!filter || `${row.label} ${place(row.path)}`.toLowerCase().includes(filter)));
        const columns = columnsFor(shown.data.summary, tab === "files",
                                   row => this.go({tab: "source", path: row.path, line: row.line}));
        this.tables[tab].show(columns, rows);
        byId("shown").textContent = (rows.length < all.length ? `${count(rows.length)} of ` : "") +
            plural(all.length, tab.slice(0, -1));
    }

    /** @param {Shown} shown @param {Span} span @param {boolean} quietly */
    async showSource(shown, span, quietly) {
        const path = address().get("path"), line = Number(address().get("line"));
        const key = JSON.stringify([this.loaded.window, path, line]);
        if (key === this.loaded.source)
            return;
        this.loaded.source = key;
        if (!path)
            return this.source.tell("Choose a function or a file to see its source.");
        const whole = this.origin instanceof ReportData ? this.origin.whole.window : null;
        const rows = (whole ? rowsOf(whole, whole) : shown.rows).filter(row => row.path === path);
        if (!quietly)
            this.source.tell("Counting lines…");
        const source = await this.origin.source(path, span).catch(sentence);
        if (key !== this.loaded.source)
            return;
        if (typeof source === "string")
            this.source.tell(source);
        else
            this.source.show(source, path, line, rows,
                             whole ? "in the whole report" : "in this window");
    }
}

new Page().start();
