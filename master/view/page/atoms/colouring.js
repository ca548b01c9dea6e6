/** The ways to colour atoms, each with its legend. */

import {DOT, fractionOf, pictureHas} from 'page/atoms/picture.js';
import {make, swatch} from 'page/support/dom.js';
import {NO_COLOUR, RAMP, categoryColour} from 'page/support/theme.js';
import {figure, quantity} from 'page/support/words.js';

const SHADES = 64;
const LONGEST_LEGEND = 32;

/** @typedef {{palette: number[][], indexOf: (atom: number) => number, legend: Node[]}} Colouring */

/** @param {string} colour */
export const channels = colour => [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));

/**
 * @param {string[]} labels
 * @param {(atom: number) => number} indexOf
 * @returns {Colouring}
 */
function byCategory(labels, indexOf) {
    const legend = labels.slice(0, LONGEST_LEGEND).map((text, i) => make('span', '', swatch(categoryColour(i)), text));
    return {palette: labels.map((_, i) => channels(categoryColour(i))), indexOf, legend};
}

/**
 * The scale leaves out a hundredth at each end, so that one outlier does not flatten it.
 * @param {Picture} picture
 * @param {number} field
 * @param {string} label
 * @returns {Colouring}
 */
function byValue({dots, count}, field, label) {
    const size = Math.min(count, 2000);
    const sample = Float32Array.from({length: size}, (_, i) => dots[Math.floor(i * count / size) * DOT.size + field]);
    sample.sort();
    const low = sample[Math.floor(size / 100)], high = sample[size - 1 - Math.floor(size / 100)];
    const span = Math.max(high - low, 1e-4 * Math.abs(high), 1e-30); /* rounding is not shown as a pattern */
    const stops = RAMP.map(channels);
    const palette = Array.from({length: SHADES}, (_, shade) => {
        const place = shade / SHADES * (stops.length - 1), below = Math.floor(place);
        return stops[below].map((value, k) => value + (place - below) * (stops[below + 1][k] - value));
    });
    const ramp = make('i', 'ramp');
    ramp.style.background = `linear-gradient(to right, ${RAMP.join()})`;
    return {
        palette,
        indexOf: atom => Math.min(Math.max((dots[atom * DOT.size + field] - low) / span * SHADES, 0), SHADES - 1) | 0,
        legend: [make('span', '', label), make('span', '', figure(low), ramp, figure(low + span))],
    };
}

/**
 * An atom's index among the run's species.
 * @param {Picture} picture
 * @param {string[]} names
 * @returns {(atom: number) => number}
 */
export function speciesFinder({dots, species}, names) {
    const renumbered = species && species.map(name => names.indexOf(name));
    return atom => renumbered ? renumbered[dots[atom * DOT.size + DOT.species]] : dots[atom * DOT.size + DOT.species];
}

/**
 * Files do not say who held an atom, so there it is the task whose domain it is in now.
 * @param {Picture} picture
 * @param {Task[]} tasks
 * @returns {(atom: number) => number}
 */
function taskFinder(picture, tasks) {
    if (pictureHas(picture, DOT.task)) return atom => picture.dots[atom * DOT.size + DOT.task];
    return atom => {
        const at = fractionOf(picture, atom);
        return tasks.findIndex(({brick}) => brick && at.every((value, axis) =>
            (value >= brick.low[axis] || brick.low[axis] <= 0) && (value < brick.high[axis] || brick.high[axis] >= 1)));
    };
}

/**
 * @param {string} way
 * @param {Picture} picture
 * @param {Status} status
 */
export function canColour(way, picture, status) {
    if (way === 'speed') return pictureHas(picture, DOT.speed);
    if (way === 'energy') return pictureHas(picture, DOT.energy);
    return way === 'species' || status.tasks.length > 0;
}

/**
 * @param {string} way
 * @param {Picture} picture
 * @param {Status} status
 * @param {About | null} about
 * @returns {Colouring}
 */
export function colouring(way, picture, status, about) {
    if (!canColour(way, picture, status)) {
        const legend = [make('span', 'soft', `This picture has no ${way}.`)];
        return {palette: [channels(NO_COLOUR)], indexOf: () => 0, legend};
    }
    if (way === 'speed') return byValue(picture, DOT.speed, quantity('speed', about));
    if (way === 'energy') return byValue(picture, DOT.energy, quantity('potential_energy', about));
    if (way === 'species') {
        const names = about ? about.species.map(one => one.name) : picture.species || [];
        return byCategory(names, speciesFinder(picture, names));
    }
    const taskOf = taskFinder(picture, status.tasks);
    if (way === 'task') return byCategory(status.tasks.map(task => `task ${task.id}`), taskOf);
    const hosts = status.hosts.map(host => host.name);
    const hostOfTask = status.tasks.map(task => hosts.indexOf(task.host));
    return byCategory(hosts, atom => hostOfTask[taskOf(atom)]);
}
