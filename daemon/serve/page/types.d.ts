// What daemon/serve/page_data.c and sources.c send. Times are microseconds since 1970.

interface Failure {
    error: string;
}

interface Figures {
    calls: number|null;
    regions: number;
    regions_run: number;
    undecided: number;
    self: number|null;
    total: number|null;
}

type TimeUnit = "ns"|"ticks";

interface Summary {
    firmware: string;
    elf: string;
    stores: string[];
    since: string;
    until: string;
    boots: number;
    totals: Figures;
    function_count: number;
    functions_run: number;
    time_unit: TimeUnit|null;
    time_source: "events"|"samples"|null;
    events: number;
    gaps: number;
    lost_events: number;
    uncounted_losses: number;
    lost_calls: number;
    notes: string[];
}

/** The parent's position, or -1; the label; self time; total time. */
type FrameData = [number, string, number, number];

interface WindowData {
    summary: Summary;
    bounds: {
        since_us: number; until_us: number; from_boot: boolean;
        snapshots: [number, number] | null;  // null for several stores
    };
    /** An element for each function. The last three are empty if no time was measured. */
    columns: {
        id: number[]; ran: number[]; calls: (number | null)[]; regions: number[];
        regions_run: number[];
        undecided: number[];
        self: (number | null)[];
        total: (number | null)[];
        at_least: number[];
    };
    /** In a report, only the whole window has these. `file` is a position in `paths`. */
    names?: {paths: string[]; label: string[]; file: (number | null)[]; line: number[]};
    flame: FrameData[]|null;
    downloads: {format: string; file: string; summary: string}[];
    contradictory: number;
    undescribed: number;
    depth_limited: boolean;
}

interface Landmark {
    kind: "boot"|"mark"|"gap";
    label: string;
    board: string;
    time_us: number;
    end_us: number;  // of a gap; 0 while it lasts
}

interface Overview {
    /** The time, the regions run and the functions run. */
    points: [number, number, number][];
    landmarks: Landmark[];
    landmarks_left_out: number;
    window: WindowData;
    /** A report has a window for each pair of these and its two ends. */
    stops?: number[];
    failed_downloads?: Record<string, Failure>;
}

interface SourceData {
    /** The line, its count, its branches taken and its branches. */
    lines: [number, number, number, number][];
    why_no_counts?: string;
    text?: string;
    why_no_text?: string;
    found_at?: string;
    state?: "same"|"changed"|"newer"|"unknown";
}

interface Board {
    board: string;
    state?: "recording"|"gap"|"stopped";
    gap_cause?: string|null;
    snapshot?: number;
    gaps?: number;
    error?: string;
}

// The page's own.

/** Each end is a time, or null for that end of the recording. */
interface Span {
    since: number|null;
    until: number|null;
}

/** A function, or the sum of a file's. */
interface Row extends Figures {
    label: string;
    path: string;
    line: number;
    functions: number;
    ran: number;
    at_least: boolean;
}

interface Shown {
    data: WindowData;
    rows: Row[];
    span: Span;
}

// The part of Chart.js 3 that the page uses.

interface ChartScale {
    getPixelForValue(value: number): number;
    getValueForPixel(pixel: number): number;
}

declare class Chart {
    constructor(canvas: HTMLElement, configuration: object);
    ctx: CanvasRenderingContext2D;
    chartArea: {left: number; right: number; top: number; bottom: number};
    scales: {x: ChartScale};
    data: object;
    options: object;
    update(): void;
    draw(): void;
}
