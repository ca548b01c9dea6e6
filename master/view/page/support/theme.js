/** Colours. The style sheet has those that differ between light and dark. */

/** Told apart with the common kinds of colour blindness, on light and on dark. */
const PALETTE = ['#4a8fdc', '#ee9336', '#3fb08c', '#d2668f', '#9a82dd', '#d9c23e', '#5cc3e0', '#a9764f', '#8bbd4a',
    '#8792a3', '#dc5a4b', '#c79fe8'];
export const RAMP = ['#35469c', '#2f86c5', '#3cb8a5', '#c5d455', '#f7b036', '#e2572f'];
export const NO_COLOUR = '#9aa1ab';

/** @param {number} index */
export const categoryColour = index => PALETTE[index % PALETTE.length] || NO_COLOUR;

/** @type {Map<string, string>} */
const known = new Map();

/** @param {string} name */
export function themeColour(name) {
    if (!known.has(name)) known.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
    return /** @type {string} */ (known.get(name));
}

const scheme = matchMedia('screen and (prefers-color-scheme: dark)');

/** @param {() => void} listener */
export function onThemeChange(listener) {
    scheme.addEventListener('change', listener);
}
onThemeChange(() => known.clear());

const TONES = {
    good: ['running', 'finished', 'up', 'recovered'],
    warning: ['recovering', 'stopped', 'draining', 'warning'],
    bad: ['failed', 'interrupted', 'lost', 'excluded', 'task-lost', 'host-lost', 'host-excluded', 'mismatch'],
};

/** @param {string} word the state of a run or a host, or the kind of an event */
export function toneOf(word) {
    const [tone] = Object.entries(TONES).find(([, words]) => words.includes(word)) || [''];
    return tone;
}
