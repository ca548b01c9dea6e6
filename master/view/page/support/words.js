/** Numbers, times and quantities as the page writes them. */

const GROUPED = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});

/** @param {number} value */
export const count = value => GROUPED.format(value);

/**
 * @param {number} value
 * @param {string} noun
 */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

/**
 * @param {number} value
 * @param {number} digits significant ones
 */
export function figure(value, digits = 3) {
    const size = Math.abs(value);
    const rounded = Number(value.toPrecision(digits));
    if (size >= 1e9 || (size < 1e-4 && size > 0)) return rounded.toExponential();
    if (size >= 10 ** digits) return count(value);
    const [whole, fraction] = String(Math.abs(rounded)).split('.');
    return `${rounded < 0 ? '-' : ''}${count(Number(whole))}${fraction ? `.${fraction}` : ''}`;
}

/**
 * To the second digit of the error.
 * @param {number} mean
 * @param {number} error
 */
export function estimate(mean, error) {
    if (!(error > 0)) return figure(mean, 6);
    const digits = Math.floor(Math.log10(Math.abs(mean))) - Math.floor(Math.log10(error)) + 2;
    /**
     * @param {number} value
     * @param {number} kept
     */
    const rounded = (value, kept) => figure(Number(value.toPrecision(kept)), kept);
    return `${rounded(mean, Math.min(Math.max(digits, 1), 15))} ± ${rounded(error, 2)}`;
}

/** @param {number} seconds */
export function duration(seconds) {
    const whole = Math.round(seconds);
    if (seconds < 10) return `${Math.max(seconds, 0).toFixed(1)} s`;
    if (whole < 60) return `${whole} s`;
    if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
    if (whole < 86400) return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
    return `${Math.floor(whole / 86400)} d ${Math.floor(whole / 3600) % 24} h`;
}

/**
 * @param {string} name a column of thermo.csv, or another quantity that the page shows
 * @param {About | null} about
 */
function unitOf(name, about) {
    if (!about) return '';
    const {length, time, energy, temperature, pressure} = about.units;
    const power = about.dimensions === 2 ? '²' : '³';
    if (/energy$|^conserved$/.test(name)) return energy;
    if (/^pressure$|^p[xyz]{2}$/.test(name)) return pressure.replace('³', power);
    if (/^l[xyz]$|^r$|^position$/.test(name)) return length;
    /** @type {Record<string, string>} */
    const others = {temperature, time, volume: length + power, msd: `${length}²`, speed: `${length}/${time}`,
        density: `1/${length}${power}`};
    return others[name] || '';
}

/**
 * "potential energy (eV)"
 * @param {string} name
 * @param {About | null} about
 */
export function quantity(name, about) {
    const unit = unitOf(name, about);
    const words = name === 'conserved' ? 'conserved energy' : name.replace(/_/g, ' ');
    return unit ? `${words} (${unit})` : words;
}
