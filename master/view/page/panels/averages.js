/** averages.csv, with a row for each stage. */

import {byId, fill, inputById, tableRow} from 'page/support/dom.js';
import {count, estimate, quantity} from 'page/support/words.js';

const MAIN = ['temperature', 'potential_energy', 'total_energy', 'pressure', 'volume'];
const MOST_STAGES = 500;

/**
 * @param {Table} table
 * @param {About | null} about
 */
export function showAverages(table, about) {
    const all = inputById('all-averages');
    all.onchange = () => showAverages(table, about);
    const names = [...new Set(table.rows.map(row => row[1]))].filter(name => all.checked || MAIN.includes(name));
    /** @type {Map<string, Map<string, string>>} */
    const stages = new Map();
    let doubtful = false;
    for (const [stage, name, mean, error, samples, note] of table.rows.filter(row => names.includes(row[1]))) {
        const cells = stages.get(stage) || new Map([['samples', count(Number(samples))]]);
        stages.set(stage, cells.set(name, estimate(Number(mean), Number(error)) + (note ? ' *' : '')));
        doubtful = doubtful || Boolean(note);
    }
    const columns = ['samples', ...names];
    fill(byId('averages'), tableRow('th', ['stage', ...columns.map(name => quantity(name, about))]),
        ...[...stages].slice(-MOST_STAGES).map(([stage, cells]) =>
            tableRow('td', [stage, ...columns.map(name => cells.get(name) || '')])));
    fill(byId('averages-note'), 'Energies are totals of the system. Errors are from block averages.',
        doubtful ? ' * The stage is too short, or drifts too much, for this error to be trusted.' : '',
        table.whole && stages.size <= MOST_STAGES ? '' : ' The other stages are in averages.csv.');
    byId('averages-card').hidden = stages.size === 0;
}
