/** The hosts, each with its tasks and their load. */

import {byId, fill, make, swatch} from 'page/support/dom.js';
import {categoryColour, toneOf} from 'page/support/theme.js';
import {counted} from 'page/support/words.js';

/** A task that gets less of a core than this, while it has work, shares the core with something else. */
const CROWDED = 0.75;
/** Below this imbalance, no host is worth pointing at. */
const UNEVEN = 1.15;

/**
 * @param {string} kind
 * @param {(Node | string)[]} label
 * @param {number | undefined} busy nothing if it has not been measured
 * @param {string} tone
 */
function loadRow(kind, label, busy, tone) {
    if (!busy) return make('div', kind, make('div', '', ...label));
    const percent = `${Math.round(100 * busy)}%`, filled = make('div');
    filled.style.width = percent;
    return make('div', `load ${kind}`, make('div', '', ...label), make('div', `bar ${tone}`, filled),
        make('span', '', percent));
}

/**
 * @param {Task} task
 * @param {string} tone
 */
function taskRow({id, atoms, busy = 0, cpu_share: cpu = 0}, tone) {
    const crowded = cpu < CROWDED * busy ? ` · gets ${Math.round(100 * cpu / busy)}% of a core` : '';
    const label = [swatch(categoryColour(id), 'square'), `task ${id} `,
        make('span', 'soft', counted(atoms || 0, 'atom') + crowded)];
    return loadRow('task', label, busy, tone);
}

/** @param {Status} status */
export function showCluster({hosts, tasks, imbalance = 1}) {
    const slowest = imbalance >= UNEVEN && tasks.length > 1
        ? tasks.reduce((a, b) => (b.busy || 0) > (a.busy || 0) ? b : a) : null;
    const blocks = hosts.map((host, index) => {
        const own = tasks.filter(task => task.host === host.name);
        const isSlow = slowest !== null && own.includes(slowest) && own.length < tasks.length;
        const facts = [host.cores ? counted(host.cores, 'core') : '', host.simd, own.length === 0 ? 'no tasks' : ''];
        const label = [swatch(categoryColour(index)), make('b', '', host.name), ' ',
            host.state === 'up' ? '' : make('span', `pill ${toneOf(host.state) || 'soft'}`, host.state),
            isSlow ? make('span', 'pill warning', 'slowest') : '', ' ',
            make('span', 'soft small', facts.filter(Boolean).join(' · '))];
        return make('div', 'host', loadRow('', label, host.busy, isSlow ? 'warning' : ''),
            ...own.map(task => taskRow(task, task === slowest ? 'warning' : '')));
    });
    fill(byId('cluster'), ...blocks.length > 0 ? blocks : [make('p', 'soft small', 'No host has joined.')]);
}
