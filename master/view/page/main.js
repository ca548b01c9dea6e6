/** Follows the run's status, and passes what has changed to the panels. */

import {ANALYSES, AnalysisFigure} from 'page/panels/analysis.js';
import {AtomsPanel} from 'page/panels/atoms.js';
import {showAverages} from 'page/panels/averages.js';
import {showCluster} from 'page/panels/cluster.js';
import {Commands} from 'page/panels/commands.js';
import {HistoryPanel} from 'page/panels/history.js';
import {showSummary} from 'page/panels/summary.js';
import {ThermoPanel} from 'page/panels/thermo.js';
import {byId, fill} from 'page/support/dom.js';
import {Attention, Loop, timed} from 'page/support/pace.js';
import {Absent, Refused, getJson, getLines, getTable, ignoreTrouble, isLive, isReport, isTrouble}
    from 'page/support/source.js';

const STATUS_MILLISECONDS = 1000;
/** Without a graphics card, each repaint takes about 25 ms from the run. */
const UNATTENDED_MILLISECONDS = 3000;
const PLOT_MILLISECONDS = 1000;
/** A server that has not answered for this long counts as gone. */
const SILENCE_MILLISECONDS = 8000;

/** @type {Status | null} */
let status = null;
/** @type {About | null} */
let about = null;
/** What each part of the page was last drawn from. @type {Map<string, string>} */
const drawn = new Map();

const statusLoop = new Loop(followStatus, statusRest, () => true);
const plotLoop = new Loop(followFiles, () => isReport ? Infinity : PLOT_MILLISECONDS, () => attention.isPaid());
/** @type {Attention} */
const attention = new Attention(document.body, () => isReport || [statusLoop, plotLoop].forEach(loop => loop.now()));
const atoms = new AtomsPanel();
const commands = new Commands(() => statusLoop.now());
const thermo = new ThermoPanel(() => plotLoop.now());
const analyses = ANALYSES.map(analysis => new AnalysisFigure(analysis));
const past = new HistoryPanel();

/** @returns {number} */
function statusRest() {
    if (isReport) return Infinity;
    return status && status.state === 'running' && !attention.isPaid() ? UNATTENDED_MILLISECONDS : STATUS_MILLISECONDS;
}

/** @param {string} text empty if all is well */
function showBanner(text) {
    fill(byId('banner'), text);
    byId('banner').hidden = text === '';
    document.body.classList.toggle('stale', text !== '');
    document.body.classList.toggle('live', text === '' && !isReport && status !== null && isLive(status));
}

/** @param {unknown} problem */
function explain(problem) {
    if (problem instanceof Absent) return `The run is gone: ${problem.message}`;
    if (problem instanceof Refused) return `The connection is refused. ${problem.message}`;
    return 'The connection to “steadmd view” is gone, so this page is out of date. The run does not depend on it.';
}

async function learnAbout() {
    const fresh = /** @type {About | undefined} */ (await getJson('about').catch(ignoreTrouble));
    if (!fresh || JSON.stringify(fresh) === JSON.stringify(about)) return;
    about = fresh;
    fill(byId('input'), fresh.source || '');
    byId('input-card').hidden = !fresh.source;
}

async function followStatus() {
    const silence = setTimeout(() => showBanner(explain(null)), SILENCE_MILLISECONDS);
    const before = status;
    try {
        const [answer] = await Promise.all([getJson('status'), about || learnAbout()]);
        const fresh = status = /** @type {Status} */ ({hosts: [], tasks: [], events: [], ...answer});
        showBanner('');
        byId('page').hidden = false;
        showSummary(fresh, about);
        showCluster(fresh);
        commands.update(fresh);
        atoms.update(fresh, about);
        if (before && isLive(before) !== isLive(fresh)) await learnAbout();
        /** @param {Status} one */
        const news = one => JSON.stringify([one.state, one.events.filter(({event}) => event !== 'checkpoint').pop()]);
        if (!before || news(before) !== news(fresh)) plotLoop.now();
    } catch (problem) {
        if (!isTrouble(problem)) throw problem;
        showBanner(explain(problem));
    } finally {
        clearTimeout(silence);
    }
    return 0;
}

/** Gives the milliseconds spent drawing. */
async function followFiles() {
    if (!status) return 0;
    const now = status;
    let work = 0;
    /**
     * @template Data
     * @param {string} part
     * @param {unknown} version
     * @param {() => Promise<Data>} get
     * @param {(data: Data) => void} show
     */
    async function refresh(part, version, get, show) {
        const key = JSON.stringify([version, about !== null]);
        if (drawn.get(part) === key) return;
        const data = await get();
        work += timed(() => show(data));
        drawn.set(part, key);
    }
    /**
     * @param {string} file
     * @param {(table: Table) => void} show
     * @param {Record<string, string>} range
     */
    const refreshTable = (file, show, range = {}) => refresh(file, [now.files[file], range],
        async () => now.files[file] ? getTable(file, range) : {columns: [], rows: [], whole: true}, show);

    await Promise.all([
        refreshTable('thermo.csv', table => thermo.show(table, about), thermo.range),
        refreshTable('averages.csv', table => showAverages(table, about)),
        ...[...new Set(analyses.map(({file}) => file))].map(file => refreshTable(file, table =>
            analyses.filter(analysis => analysis.file === file).forEach(analysis => analysis.show(table, about)))),
        refresh('imbalance', [now.imbalance_history, now.tasks.length], async () => now,
            data => past.showImbalance(data)),
        refresh('events', now.files['events.jsonl'], () => getLines('events.jsonl'), log => past.showEvents(log, now)),
    ]);
    return work;
}

document.body.classList.toggle('report', isReport);
byId('input-card').toggleAttribute('open', isReport);
statusLoop.now();
