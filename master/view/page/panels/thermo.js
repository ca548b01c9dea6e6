/** Four plots of thermo.csv, each of any column, over one range of steps. */

import {byId, fill, make, offer} from 'page/support/dom.js';
import {addFigure} from 'page/support/plot.js';
import {isReport} from 'page/support/source.js';
import {count, figure, quantity} from 'page/support/words.js';

const USUAL = ['temperature', 'potential_energy', 'total_energy', 'pressure'];
const OF_HARD_SPHERES = ['temperature', 'pressure', 'collisions', 'volume'];
const FIRST_QUANTITY = 3;

export class ThermoPanel {
    /** @param {() => void} onRange */
    constructor(onRange) {
        /** @type {Table} */
        this.table = {columns: [], rows: [], whole: true};
        /** @type {About | null} */
        this.about = null;
        /** @type {Record<string, string>} */
        this.range = {};
        /** @param {Record<string, string>} range */
        const choose = range => {
            this.range = range;
            byId('whole-run').hidden = !range.to;
            onRange();
        };
        byId('whole-run').addEventListener('click', () => choose({}));
        this.figures = USUAL.map(() => {
            const select = make('select');
            select.setAttribute('aria-label', 'Quantity');
            select.addEventListener('change', () => this.show(this.table, this.about));
            const {plot} = addFigure(byId('thermo'), select);
            plot.onRange((from, to) => choose({from: String(Math.max(Math.floor(from), 0)),
                to: String(Math.max(Math.ceil(to), 0))}));
            return {select, plot};
        });
    }

    /**
     * @param {Table} table
     * @param {About | null} about
     */
    show(table, about) {
        Object.assign(this, {table, about});
        const {from = 0, to = Infinity} = this.range;
        const rows = table.rows.filter(([step]) => Number(step) >= Number(from) && Number(step) <= Number(to));
        const names = table.columns.length > FIRST_QUANTITY ? table.columns.slice(FIRST_QUANTITY) : USUAL;
        this.figures.forEach(({select, plot}, index) => {
            if (select.length !== names.length) select.value = '';
            offer(select, names.map(name => [name, quantity(name, about)]),
                (names.includes('collisions') ? OF_HARD_SPHERES : USUAL)[index]);
            const column = table.columns.indexOf(select.value);
            const points = rows.map(row => ({x: Number(row[0]), y: Number(row[column]), get note() {
                return `${figure(this.y, 8)}, at ${quantity('time', about)} ${figure(Number(row[1]), 6)}`;
            }}));
            plot.show({series: [{label: quantity(select.value, about), points}], xTitle: 'step', empty: 'No rows'});
        });
        const thinned = table.whole ? '' : `${count(rows.length)} evenly spaced rows; `;
        const hint = isReport || table.whole ? 'drag across a plot to zoom' : 'drag across a plot for more';
        fill(byId('thermo-note'), rows.length > 1 ? thinned + hint : '');
    }
}
