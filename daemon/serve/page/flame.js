// The flame graph, with callers above their callees. A click zooms.
"use strict";

const FRAME_PIXELS = 22;
const THINNEST_FRAME = 0.001;

/**
 * @typedef {object} Frame
 * @property {string} label
 * @property {number} self
 * @property {number} total
 * @property {Frame[]} children
 */

/** @param {FrameData[]} list @returns {Frame} */
function framesOf(list) {
    /** @type {Frame[]} */
    const frames = list.map(([, label, self, total]) => ({label, self, total, children: []}));
    list.forEach(([parent], at) => frames[parent]?.children.push(frames[at]));
    return frames[0];
}

/**
 * With no stacks, functions stand under their files.
 * @param {Row[]} rows @param {"self"|"calls"} field
 */
function framesByFile(rows, field) {
    const files = filesOf(rows), places = new Map(files.map((file, at) => [file.path, at + 1]));
    /** @type {FrameData[]} */
    const list = [[-1, "all", 0, files.reduce((sum, file) => sum + (file[field] ?? 0), 0)]];
    for (const file of files)
        list.push([0, file.label, 0, file[field] ?? 0]);
    for (const row of rows)
        list.push([places.get(row.path) ?? 0, row.label, row[field] ?? 0, row[field] ?? 0]);
    return framesOf(list);
}

/**
 * A warm hue that a name always has.
 * @param {string} label
 */
function hueOf(label) {
    return [...label].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 7) % 44 +
        8;
}

class Flame {
    /**
     * The labels from the root to the frame that fills the width.
     * @type {string[]}
     */
    zoom = [];

    /** @param {Shown} shown @param {string} filter in lower case */
    show(shown, filter) {
        const {flame, summary: {time_unit}} = shown.data;
        const root =
            flame ? framesOf(flame) : framesByFile(shown.rows, time_unit ? "self" : "calls");
        const caption = flame ?
            "Time by stack, with callers on top. Frames under 0.02% are not drawn." :
            `${
                time_unit ?
                    "Time" :
                    "Calls"} by file and function. Stacks need a traced build: profd flags trace.`;
        const area = element("div", "frames");
        byId("flame").replaceChildren(element("p", "caption",
                                              root.total ? `${caption} Click a frame to zoom.` :
                                                           "Nothing was measured in this window."),
                                      area);
        if (!root.total)
            return;
        /** @param {number} value */
        const amount = value => time_unit ? elapsed(value, time_unit) : plural(value, "call");
        const pending = [{frame: root, path: /** @type {string[]} */ ([]), left: 0, width: 1}];
        let deepest = 0;
        for (const {frame, path, left, width} of pending) {
            const box = link(frame.label, () => {
                this.zoom = path;
                this.show(shown, filter);
            });
            box.className =
                filter && !frame.label.toLowerCase().includes(filter) ? "frame faded" : "frame";
            box.title = `${frame.label}\n${amount(frame.total)}, ${
                            percent(frame.total, root.total)} of all` +
                (flame ? `\n${amount(frame.self)} in itself` : "");
            box.style.cssText = `left:${100 * left}%;width:${100 * width}%;top:${
                path.length * FRAME_PIXELS}px;--hue:${hueOf(frame.label)}`;
            area.append(box);
            deepest = Math.max(deepest, path.length);
            pending.push(...this.layOut(frame, path, left, width));
        }
        area.style.height = `${(deepest + 1) * FRAME_PIXELS}px`;
    }

    /**
     * Places a frame's children.
     * @param {Frame} parent @param {string[]} path @param {number} left @param {number} width
     */
    layOut(parent, path, left, width) {
        const children = parent.children.sort((a, b) => b.total - a.total);
        const zoomed = children.find(({label}) => label === this.zoom[path.length]);
        if (zoomed && width === 1)
            return [{frame: zoomed, path: [...path, zoomed.label], left, width}];
        const placed = [];
        for (const frame of children) {
            const share = width * frame.total / parent.total;
            if (!(share >= THINNEST_FRAME))
                break;
            placed.push({frame, path: [...path, frame.label], left, width: share});
            left += share;
        }
        return placed;
    }
}
