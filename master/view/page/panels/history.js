/** What happened to the run: the imbalance, a timeline, and the list of events. */

import {byId, fill, inputById, make, tableRow, withCode} from 'page/support/dom.js';
import {Plot} from 'page/support/plot.js';
import {isLive, isReport} from 'page/support/source.js';
import {toneOf} from 'page/support/theme.js';
import {count} from 'page/support/words.js';

const MOST_LISTED = isReport ? Infinity : 200;
const MOST_MARKS = 500;

/** From the bottom up. */
const LANES = [
    {label: 'checkpoints', kinds: /^checkpoint$/, colour: 'soft', marker: 'rect'},
    {label: 'balance', kinds: /^(migrated|rebalanced|host-added|host-drained)$/, colour: 'accent', marker: 'rectRot'},
    {label: 'recoveries', kinds: /^(recovered|resumed)$/, colour: 'good', marker: 'circle'},
    {label: 'faults', kinds: /-lost$|^(mismatch|host-excluded|failed)$/, colour: 'bad', marker: 'triangle'},
];

const CLOCK = new Intl.DateTimeFormat('en-GB', {hour: '2-digit', minute: '2-digit', second: '2-digit'});
const DAY = new Intl.DateTimeFormat('en-GB', {day: 'numeric', month: 'short', year: 'numeric'});

/**
 * A line that a crash left unfinished is passed over.
 * @param {string[]} lines
 * @returns {RunEvent[]}
 */
function parseEvents(lines) {
    return lines.flatMap(line => {
        try {
            const event = JSON.parse(line);
            return Math.abs(event.time) < 1e12 && typeof event.event === 'string' ? [event] : [];
        } catch {
            return [];
        }
    });
}

export class HistoryPanel {
    constructor() {
        this.imbalance = new Plot(byId('imbalance'));
        this.timeline = new Plot(byId('timeline'));
        /** @type {RunEvent[]} */
        this.events = [];
        this.whole = true;
        byId('list-checkpoints').addEventListener('change', () => this.list());
    }

    /** @param {Status} status */
    showImbalance({imbalance_history: history = [], tasks}) {
        const empty = tasks.length === 1 ? 'One task has nothing to balance' : 'Not measured yet';
        this.imbalance.show({series: [{label: 'imbalance', points: history.map(([x, y]) => ({x, y}))}], xTitle: 'step',
            y: {min: 1, suggestedMax: 1.2, ticks: {maxTicksLimit: 4}}, empty});
    }

    /**
     * @param {{lines: string[], whole: boolean}} log
     * @param {Status} status
     */
    showEvents({lines, whole}, status) {
        Object.assign(this, {events: parseEvents(lines), whole});
        const {events} = this;
        const start = events.length > 0 ? events[0].time : 0;
        const end = events.length > 0 ? events[events.length - 1].time : 0;
        const seconds = Math.max(end - start, isLive(status) ? 10 : 0.1);
        const [unit, size] = seconds < 600 ? ['seconds', 1] : seconds < 36000 ? ['minutes', 60] : ['hours', 3600];
        const series = LANES.map(({label, kinds, colour, marker}, y) => {
            /* Of marks that would lie on one another, one is drawn. */
            const marks = new Map(events.filter(event => kinds.test(event.event)).map(event =>
                [Math.round((event.time - start) / seconds * MOST_MARKS), event]));
            const points = [...marks.values()].map(({time, step, event, message}) =>
                ({x: (time - start) / size, y, note: `step ${count(step)}: ${message || event}`}));
            return {label, colour, marker, points};
        });
        /** @param {number} lane */
        const callback = lane => LANES[lane].label;
        /** @param {{ticks: object[]}} axis */
        const afterBuildTicks = axis => { axis.ticks = LANES.map((_, value) => ({value})); };
        this.timeline.show({series, x: {min: 0, max: 1.01 * seconds / size},
            xTitle: `${unit} from ${CLOCK.format(1000 * start)}, ${DAY.format(1000 * start)}`,
            y: {min: -0.5, max: LANES.length - 0.5, afterBuildTicks, ticks: {autoSkip: false, callback}}});
        this.list();
    }

    list() {
        const withCheckpoints = inputById('list-checkpoints').checked;
        const events = this.events.filter(event => withCheckpoints || event.event !== 'checkpoint').reverse();
        const days = new Set([...events.slice(0, 1), ...events.slice(-1)].map(({time}) => DAY.format(1000 * time)));
        const rows = events.slice(0, MOST_LISTED).map(({time, step, event, message}) => tableRow('td', [
            `${days.size > 1 ? DAY.format(1000 * time) : ''} ${CLOCK.format(1000 * time)}`, count(step),
            make('span', toneOf(event), ...withCode(message || event))]));
        fill(byId('events'), tableRow('th', ['time', 'step', 'event']), ...rows);
        const complete = this.whole && rows.length === events.length;
        fill(byId('events-note'), complete ? '' : 'Older events are in events.jsonl.');
    }
}
