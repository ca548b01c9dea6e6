/** The atoms as the server sends them, and their geometry. */

/** The floats of a `struct dot`, after x, y and z. */
export const DOT = {diameter: 3, species: 4, speed: 5, energy: 6, task: 7, size: 8};

/**
 * @param {ArrayBuffer} buffer
 * @returns {Picture}
 */
export function decodePicture(buffer) {
    const length = new DataView(buffer).getInt32(0, true);
    const facts = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
    const dots = new Float32Array(buffer, 4 + length);
    return {...facts, dots, count: dots.length / DOT.size};
}

/**
 * @param {Picture} picture
 * @param {number} field
 */
export const pictureHas = (picture, field) => picture.count > 0 && !Number.isNaN(picture.dots[field]);

/**
 * @param {Vector[]} cell
 * @param {Vector} fraction
 */
export const fromFraction = (cell, fraction) =>
    [0, 1, 2].map(axis => fraction[0] * cell[0][axis] + fraction[1] * cell[1][axis] + fraction[2] * cell[2][axis]);

/**
 * @param {Picture} picture
 * @param {number} atom
 */
export function fractionOf({cell, dots}, atom) {
    const at = atom * DOT.size;
    const z = dots[at + 2] / cell[2][2];
    const y = (dots[at + 1] - z * cell[2][1]) / cell[1][1];
    return [(dots[at] - y * cell[1][0] - z * cell[2][0]) / cell[0][0], y, z];
}

/**
 * Bit k of a corner's index says whether it is high along axis k.
 * @param {Vector} low
 * @param {Vector} high
 */
export const corners = (low, high) =>
    [0, 1, 2, 3, 4, 5, 6, 7].map(bits => [0, 1, 2].map(axis => (bits >> axis & 1 ? high : low)[axis]));

/**
 * The least and the greatest coordinates of the atoms.
 * @param {Picture} picture
 */
export function boundsOf({dots}) {
    const low = [Infinity, Infinity, Infinity];
    const high = [-Infinity, -Infinity, -Infinity];
    for (let at = 0; at < dots.length; at += DOT.size) {
        for (let axis = 0; axis < 3; axis++) {
            if (dots[at + axis] < low[axis]) low[axis] = dots[at + axis];
            if (dots[at + axis] > high[axis]) high[axis] = dots[at + axis];
        }
    }
    return {low, high};
}

/**
 * A usual distance to the nearest atom, from a few of them.
 * @param {Picture} picture
 */
export function spacingOf({dots, count, cell}) {
    const probes = Math.min(count, 25);
    const nearest = Array.from({length: probes}, (_, probe) => {
        const own = Math.floor(probe * count / probes) * DOT.size;
        let least = Infinity;
        for (let at = 0; at < dots.length; at += DOT.size) {
            const x = dots[at] - dots[own], y = dots[at + 1] - dots[own + 1], z = dots[at + 2] - dots[own + 2];
            if (at !== own) least = Math.min(least, x * x + y * y + z * z);
        }
        return Math.sqrt(least);
    });
    return Math.min(nearest.sort((a, b) => a - b)[probes >> 1] || Infinity, Math.max(cell[0][0], cell[1][1]) / 2);
}
