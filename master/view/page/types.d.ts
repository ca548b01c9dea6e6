// What the server's resources hold. docs/dashboard.md lists them.

type Vector = number[];

interface Host {
    name: string;
    state: string;
    tasks: number[];
    cores?: number;
    simd?: string;
    local?: boolean;
    busy?: number;
}

interface Task {
    id: number;
    host: string;
    atoms?: number;
    busy?: number;
    cpu_share?: number;
    brick?: {low: Vector, high: Vector};
}

interface RunEvent {
    time: number;
    step: number;
    event: string;
    message?: string;
}

interface Status {
    state: string;
    step: number;
    steps: number;
    hosts: Host[];
    tasks: Task[];
    events: RunEvent[];
    files: Record<string, number>;
    name?: string;
    error?: string;
    atoms?: number;
    stage?: number;
    stages?: number;
    imbalance?: number;
    imbalance_history?: number[][];
    steps_per_second?: number;
    atom_steps_per_second?: number;
    seconds_left?: number;
    elapsed_seconds?: number;
    checkpoint_age?: number;
    checkpoint_step?: number;
    recoveries?: number;
    migrations?: number;
    can_add_local_host?: boolean;
}

interface About {
    units: Record<string, string>;
    species: {name: string, count: number, diameter: number}[];
    potential: string;
    dimensions: number;
    source?: string;
}

interface Picture {
    source: string;
    cell: Vector[];
    count: number;
    dots: Float32Array;
    step?: number;
    time?: number;
    frame?: number;
    start?: number;
    end?: number;
    species?: string[];
}

/** Four numbers to a ball in each array: x, y, z and radius; red, green, blue and a spare. */
interface Balls {
    count: number;
    centres: Float32Array;
    colours: Uint8Array;
}

/** A point p lands at (rows[0] . (p - centre), rows[1] . (p - centre)) * scale + shift, in CSS pixels from the middle,
 * with y up. rows[2] points at the viewer, and nothing is farther than `reach` from the centre. */
interface Projection {
    rows: Vector[];
    centre: Vector;
    scale: number;
    shift: Vector;
    reach: number;
    width: number;
    height: number;
}

interface Table {
    columns: string[];
    rows: string[][];
    whole: boolean;
}

interface Series {
    label: string;
    points: {x: number, y: number, note?: string}[];
    colour?: string;
    marker?: string;
}

/** Chart.js; Debian's package has no types. */
declare const Chart: any;
