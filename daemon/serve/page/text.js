// Building elements and wording figures. Names reach the document only as text nodes.
"use strict";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {(Node|string)[]} children
 */
function element(tag, classes, ...children) {
    const made = document.createElement(tag);
    if (classes)
        made.className = classes;
    made.append(...children);
    return made;
}

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function control(id) {
    return /** @type {HTMLSelectElement} */ (byId(id));
}

/** @param {string} label @param {() => void} act */
function link(label, act) {
    const made = element("button", "link", label);
    made.title = label;
    made.onclick = act;
    return made;
}

/** @param {unknown} error */
function sentence(error) {
    const message = (error instanceof Error ? error.message : String(error)).trim();
    return message.replace(/^[a-z]+ /, word => word[0].toUpperCase() + word.slice(1)) + ".";
}

const WHOLE_NUMBERS = new Intl.NumberFormat("en-US");

/** @param {number|null} value */
function count(value) {
    return value === null ? "–" : WHOLE_NUMBERS.format(value);
}

/** @param {number} value @param {string} noun */
function plural(value, noun) {
    return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * Rounds down, so that only all is 100%.
 * @param {number} part @param {number} whole
 */
function percent(part, whole) {
    const tenths = Math.floor(part * 1000 / whole);
    return part && !tenths ? "<0.1%" : `${(tenths / 10).toFixed(part === whole ? 0 : 1)}%`;
}

/** @param {number|null} value @param {TimeUnit|null} unit */
function elapsed(value, unit) {
    if (value === null || unit !== "ns")
        return value === null ? "–" : `${count(value)} ${unit}`;
    /** @type {[number, string][]} */
    const units =
        [[864e11, "d"], [36e11, "h"], [6e10, "min"], [1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
    const [size, name] = units.find(([size]) => value >= size) ?? [1, "ns"];
    return `${Number((value / size).toPrecision(3))} ${name}`;
}

/**
 * In the viewer's zone, as "2027-01-02 14:06:11.250".
 * @param {number} time_us
 */
function localTime(time_us) {
    const time = new Date(Math.floor(time_us / 1000));
    const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60000);
    return shifted.toISOString().replace("T", " ").replace("Z", "");
}

/** @param {number} time_us */
function timeZone(time_us) {
    const parts =
        new Intl.DateTimeFormat("en-GB", {timeZoneName: "short"}).formatToParts(time_us / 1000);
    return parts.find(({type}) => type === "timeZoneName")?.value;
}

/**
 * As a POINT, to the microsecond.
 * @param {number} time_us
 */
function exactTime(time_us) {
    const second = new Date(Math.floor(time_us / 1e6) * 1000).toISOString().slice(0, -4);
    return `${second}${String(time_us % 1e6).padStart(6, "0")}Z`;
}

/** @param {string} path */
function baseName(path) {
    return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}
