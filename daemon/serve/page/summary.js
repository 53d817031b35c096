// The header, the totals, and what the window lacks.
"use strict";

/** @param {number} part @param {number} whole */
function meter(part, whole) {
    const filled = element("span", "");
    filled.style.width = `${100 * part / whole}%`;
    return element("span", "meter", filled);
}

/** @param {string} name @param {string} value @param {string} detail @param {Node[]} more */
function figure(name, value, detail, ...more) {
    return element(
        "div", "card figure", element("h2", "", name),
        element("p", "", element("strong", "", value), " ", element("span", "quiet", detail)),
        ...more);
}

/** @param {WindowData} data */
function figuresOf({summary, bounds}) {
    const {regions, regions_run, calls, self} = summary.totals;
    const {function_count, functions_run, time_unit} = summary;
    const figures = [];
    if (regions) {
        figures.push(figure("Regions run", percent(regions_run, regions),
                            `${count(regions_run)} of ${count(regions)}`,
                            meter(regions_run, regions)));
        figures.push(figure("Functions run", percent(functions_run, function_count),
                            `${count(functions_run)} of ${count(function_count)} built in`,
                            meter(functions_run, function_count)));
    } else {
        figures.push(figure("Functions seen", count(functions_run), ""));
    }
    if (calls !== null)
        figures.push(figure("Calls", count(calls), ""));
    if (time_unit)
        figures.push(figure("Time in functions", elapsed(self, time_unit),
                            summary.events ? plural(summary.events, "event") : "by samples"));
    const span = bounds.until_us - bounds.since_us;
    figures.push(figure("Recorded", span ? elapsed(span * 1000, "ns") : "One instant",
                        `${plural(summary.boots, "boot")}, ${plural(summary.gaps, "gap")}`));
    return figures;
}

/** @param {WindowData} data */
function whatIsMissing({summary, contradictory, undescribed, depth_limited}) {
    /** @type {[number, string, string][]} */
    const lacks = [
        [
            summary.totals.undecided, "undecided region",
            "Such a region may have run, but shows as not run until more snapshots decide it."
        ],
        [
            summary.gaps, "gap",
            "Recording broke off. Events in a gap are missing, and so are counts if the board was reset in it."
        ],
        [summary.lost_events, "lost event", "Calls and times from events are lower bounds."],
        [summary.uncounted_losses, "uncounted drop", "Each lost an unknown number of events."],
        [
            summary.lost_calls, "lost call",
            "The table of arcs had no room, so calls are lower bounds."
        ],
        [
            contradictory, "contradictory function",
            "An interrupt or task that shares a function loses counts, unless updates are atomic."
        ],
        [
            undescribed, "undescribed function",
            "With no coverage mapping or .gcno file, only counters are known, not regions."
        ],
        [
            Number(depth_limited), "depth limit",
            "Deeper calls were not traced, and their time counts as their callers'."
        ],
    ];
    const notes =
        summary.notes.filter(note => !/^(the window runs|gaps in|\d+ stores are)/.test(note));
    return [
        ...lacks.filter(([amount]) => amount)
            .map(([amount, noun, effect]) =>
                     element("li", "", element("b", "", `${plural(amount, noun)}.`), " ", effect)),
        ...notes.map(note => element("li", "", sentence(note))),
    ];
}

/**
 * Exact, and as options for the command line.
 * @param {WindowData} data
 */
function describeWindow({summary, bounds}) {
    const [since, until] = bounds.snapshots ?? [0, 0];
    const start = localTime(bounds.since_us);
    let end = localTime(bounds.until_us);
    end = end.startsWith(start.slice(0, 10)) ? end.slice(11) : end;
    end += ` ${timeZone(bounds.until_us)}`;
    if (!bounds.snapshots)
        return [`Showing ${summary.stores.length} stores, summed, from ${
            bounds.from_boot ? "boot, first seen " : ""}${start} to ${end}`];
    const from =
        bounds.from_boot ? `from boot (first seen ${start})` : `after snapshot ${since} (${start})`;
    return [
        `Showing ${from} to snapshot ${until} (${end}) `,
        element("code", "", `${since ? `--since ${since} ` : ""}--until ${until}`)
    ];
}

/**
 * With null, shows nothing.
 * @param {WindowData|null} data
 */
function showSummary(data) {
    const missing = data ? whatIsMissing(data) : [];
    byId("figures").replaceChildren(...data ? figuresOf(data) : []);
    byId("window").replaceChildren(...data ? describeWindow(data) : []);
    byId("missing").replaceChildren(...missing);
    byId("missing").hidden = missing.length === 0;
    if (!data)
        return;
    document.title = `${baseName(data.summary.elf)} – profd`;
    byId("elf").textContent = baseName(data.summary.elf);
    byId("firmware").textContent = data.summary.firmware;
}

/**
 * With none, the server is gone.
 * @param {Board[]} boards
 */
function showStatus(boards) {
    const recording = boards.filter(board => board.state === "recording").length;
    const one = boards[0];
    let label = `${recording} of ${boards.length} recording`;
    if (boards.length === 0)
        label = "No connection";
    else if (boards.length === 1 && one.state === "gap")
        label = `Gap: ${one.gap_cause}`;
    else if (boards.length === 1)
        label = recording ? `Recording, snapshot ${count(one.snapshot ?? 0)}` : "Not recording";
    const status = byId("status");
    status.textContent = label;
    status.classList.toggle("live", recording > 0);
    status.hidden = false;
}
