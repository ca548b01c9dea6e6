/** The plots of rdf.csv, msd.csv and profile.csv, a stage at a time. */

import {byId, make, offer} from 'page/support/dom.js';
import {addFigure} from 'page/support/plot.js';
import {quantity} from 'page/support/words.js';

const MOST_SERIES = 11;

export const ANALYSES = [
    {file: 'rdf.csv', title: 'Radial distribution', column: 'g'},
    {file: 'msd.csv', title: 'Mean square displacement', column: 'msd'},
    {file: 'profile.csv', title: 'Density profile', column: 'density'},
    {file: 'profile.csv', title: 'Temperature profile', column: 'temperature'},
];

export class AnalysisFigure {
    /** @param {{file: string, title: string, column: string}} analysis */
    constructor({file, title, column}) {
        this.file = file;
        this.column = column;
        this.stage = make('select');
        this.stage.setAttribute('aria-label', 'Stage');
        this.chosen = false;
        const {element, plot} = addFigure(byId('analysis'), make('span', 'grow', title), this.stage);
        this.element = Object.assign(element, {hidden: true});
        this.plot = plot;
    }

    /**
     * @param {Table} table
     * @param {About | null} about
     */
    show(table, about) {
        const {columns} = table;
        this.stage.onchange = () => {
            this.chosen = true;
            this.show(table, about);
        };
        const stages = [...new Set(table.rows.map(([stage]) => stage))];
        if (!this.chosen) this.stage.value = '';
        offer(this.stage, stages.map(stage => [stage, `stage ${stage}`]), stages[stages.length - 1]);
        this.element.hidden = stages.length === 0;
        byId('analysis-card').hidden = !byId('analysis').querySelector('figure:not([hidden])');

        const rows = table.rows.filter(([stage]) => stage === this.stage.value);
        const parts = columns.filter(name => name.startsWith(`${this.column}_`));
        const series = [this.column, ...parts.length > 1 ? parts : []].slice(0, MOST_SERIES).map(name => {
            const column = columns.indexOf(name);
            return {label: name.slice(this.column.length + 1) || 'all',
                /* The species then have the colours of their atoms. */
                colour: name === this.column && parts.length > 1 ? 'text' : undefined,
                points: rows.map(row => ({x: Number(row[1]), y: Number(row[column])}))};
        });
        this.plot.show({series, xTitle: quantity(columns[1] || '', about),
            yTitle: this.column === 'g' ? 'g(r)' : quantity(this.column, about)});
    }
}
