/** One plot, in the page's manner. */

import {make} from 'page/support/dom.js';
import {categoryColour, onThemeChange, themeColour} from 'page/support/theme.js';
import {figure} from 'page/support/words.js';

/**
 * Just enough digits to tell a tick from the next.
 * @param {number} value
 * @param {number} _
 * @param {{value: number}[]} ticks
 */
function tickLabel(value, _, ticks) {
    const gap = ticks.length > 1 ? Math.abs(ticks[1].value - ticks[0].value) : 1;
    if (Math.abs(value) < gap / 1000) return '0';
    const digits = Math.min(Math.max(Math.ceil(Math.log10(Math.abs(value) / gap)) + 2, 2), 15);
    if (gap >= 1e5 && Math.abs(value) < 1e12) return `${figure(value / 1e6, digits)}M`;
    return gap >= 1e4 && Math.abs(value) < 1e9 ? `${figure(value / 1e3, digits)}k` : figure(value, digits);
}

/**
 * @param {string} title
 * @param {any} changes
 */
function axis(title, changes = {}) {
    const color = themeColour('soft');
    return {
        type: 'linear',
        title: {display: title !== '', text: title, color, padding: 0},
        grid: {color: themeColour('track'), drawBorder: false, tickLength: 4},
        ...changes,
        ticks: {color, maxTicksLimit: 6, maxRotation: 0, includeBounds: false, callback: tickLabel, ...changes.ticks},
    };
}

/**
 * @param {Series} series
 * @param {number} index among those that have no colour of their own
 */
function dataset(series, index) {
    const colour = series.colour ? themeColour(series.colour) : categoryColour(index);
    const dotted = series.marker !== undefined || series.points.length === 1;
    return {label: series.label, data: series.points, showLine: !series.marker, pointStyle: series.marker,
        pointRadius: dotted ? 4 : 0, borderWidth: 1.5, borderColor: colour, backgroundColor: colour,
        borderJoinStyle: 'round', clip: dotted ? 8 : 2};
}

/**
 * Chart.js would count its ticks from the first point. Given the ends, it puts them on round numbers.
 * @param {Series[]} series
 */
function rangeOfX(series) {
    const all = series.flatMap(one => one.points.map(({x}) => x));
    const min = all.reduce((a, b) => Math.min(a, b)), max = all.reduce((a, b) => Math.max(a, b));
    return min < max ? {min: min > 0 && min < max / 20 ? 0 : min, max} : {};
}

/** @typedef {{series: Series[], xTitle: string, yTitle?: string, x?: object, y?: object, empty?: string}} Content */

export class Plot {
    /** @param {HTMLElement} frame */
    constructor(frame) {
        this.frame = frame;
        this.canvas = make('canvas');
        this.canvas.setAttribute('role', 'img');
        this.empty = make('p', 'soft small');
        frame.append(this.canvas, this.empty);
        /** @type {Content | null} */
        this.content = null;
        /** @type {any} */
        this.chart = null;
        onThemeChange(() => this.content && this.show(this.content));
    }

    /** @param {Content} content */
    show(content) {
        this.content = content;
        const {series, xTitle, yTitle = ''} = content;
        const hasPoints = series.some(one => one.points.length > 0);
        this.empty.textContent = hasPoints ? '' : content.empty || 'Nothing yet';
        this.canvas.style.visibility = hasPoints ? '' : 'hidden';
        this.canvas.setAttribute('aria-label', `${series.map(one => one.label).join(', ')} against ${xTitle}`);
        if (!hasPoints) return;

        /** @param {any} item */
        const label = item => item.raw.note || `${item.dataset.label}: ${figure(item.raw.y, 7)}`;
        /** @param {any[]} items */
        const title = items => `${xTitle}: ${figure(items[0].raw.x, 6)}`;
        const marked = series.some(one => one.marker);
        const options = {
            animation: false,
            parsing: false,
            maintainAspectRatio: false,
            interaction: {mode: 'nearest', axis: marked ? 'xy' : 'x', intersect: false},
            scales: {x: axis(xTitle, {...rangeOfX(series), ...content.x}), y: axis(yTitle, content.y)},
            plugins: {
                legend: {display: series.length > 1 && series.length < 12 && !marked, align: 'end',
                    labels: {color: themeColour('soft'), boxWidth: 12, boxHeight: 1}},
                tooltip: {displayColors: false, callbacks: {label, title}},
            },
        };
        const plain = series.filter(one => !one.colour);
        const data = {datasets: series.map(one => dataset(one, plain.indexOf(one)))};
        if (this.chart) {
            Object.assign(this.chart, {data, options}).update();
        } else {
            Object.assign(Chart.defaults.font, {family: getComputedStyle(document.body).fontFamily, size: 11});
            this.chart = new Chart(this.canvas, {type: 'scatter', data, options});
        }
    }

    /**
     * Lets the reader drag across a range of x.
     * @param {(from: number, to: number) => void} listener
     */
    onRange(listener) {
        const band = make('div', 'selection');
        let start = NaN;
        const forget = () => {
            band.remove();
            start = NaN;
        };
        this.canvas.addEventListener('pointerdown', event => {
            start = event.offsetX;
            this.canvas.setPointerCapture(event.pointerId);
        });
        this.canvas.addEventListener('pointermove', event => {
            if (Number.isNaN(start)) return;
            band.style.left = `${Math.min(start, event.offsetX)}px`;
            band.style.width = `${Math.abs(start - event.offsetX)}px`;
            this.frame.append(band);
        });
        this.canvas.addEventListener('pointercancel', forget);
        this.canvas.addEventListener('pointerup', event => {
            const ends = [start, event.offsetX].map(pixel => this.chart.scales.x.getValueForPixel(pixel));
            if (Math.abs(start - event.offsetX) > 8) listener(Math.min(...ends), Math.max(...ends));
            forget();
        });
    }
}

/**
 * A plot under a caption.
 * @param {HTMLElement} parent
 * @param {...Node} caption
 */
export function addFigure(parent, ...caption) {
    const frame = make('div', 'plot');
    const element = make('figure', '', make('figcaption', 'row', ...caption), frame);
    parent.append(element);
    return {element, plot: new Plot(frame)};
}
