// The exports that apply.
"use strict";

/**
 * Fetches it first, so that a failure can be told.
 * @param {ServerData} server @param {HTMLAnchorElement} anchor @param {HTMLElement} remark
 */
async function download(server, anchor, remark) {
    remark.textContent = "Exporting…";
    try {
        const saver = element("a", "");
        saver.href = URL.createObjectURL(await (await server.get(anchor.href)).blob());
        saver.download = anchor.download;
        saver.click();
        setTimeout(() => URL.revokeObjectURL(saver.href), 60000);
        remark.textContent = "";
    } catch (error) {
        remark.textContent = sentence(error);
    }
}

/** @param {ReportData|ServerData} origin @param {WindowData} data @param {Span} span */
function showDownloads(origin, data, span) {
    const live = origin instanceof ServerData;
    const cards = (live ? data : origin.whole.window).downloads.map(({format, file, summary}) => {
        const failure = live ? undefined : origin.whole.failed_downloads?.[format];
        const remark = element("span", "remark", failure ? sentence(failure.error) : "");
        const card = element("a", "download", element("b", "", format), element("code", "", file),
                             element("span", "quiet", summary), remark);
        card.download = file;
        if (!failure)
            card.href = live ? origin.url(`export/${format}`, span) : FOLDER + file;
        if (live)
            card.onclick = () => (download(origin, card, remark), false);
        return card;
    });
    const scope = live ?
        "Each covers the window shown above." :
        "Each covers the whole report. For another window, give profd export the options shown under the chart.";
    byId("downloads")
        .replaceChildren(element("p", "caption", cards.length ? scope : "No export applies."),
                         element("div", "cards", ...cards));
}
