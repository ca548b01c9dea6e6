/** An orthographic camera that turns about the z axis, moved by mouse, touch and keys. */

const HOME = {yaw: 0.5, pitch: 0.36};
const ABOVE = {yaw: 0, pitch: Math.PI / 2};
const RADIANS_PER_PIXEL = 0.008;

/**
 * @param {Vector} a
 * @param {Vector} b
 */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/**
 * To the right, up, and towards the viewer.
 * @param {{yaw: number, pitch: number}} angles
 */
function directions({yaw, pitch}) {
    const c = Math.cos(yaw), s = Math.sin(yaw), level = Math.cos(pitch), rise = Math.sin(pitch);
    return [[c, s, 0], [-s * rise, c * rise, level], [s * level, -c * level, rise]];
}

/**
 * @param {Projection} projection
 * @param {Vector} point
 * @returns {Vector} CSS pixels from the top left, and the height towards the viewer
 */
export function project({rows, centre, scale, shift, width, height}, point) {
    const from = point.map((value, axis) => value - centre[axis]);
    return [width / 2 + shift[0] + scale * dot(rows[0], from), height / 2 - shift[1] - scale * dot(rows[1], from),
        dot(rows[2], from)];
}

export class Camera {
    /**
     * @param {HTMLElement} element
     * @param {() => void} onChange
     */
    constructor(element, onChange) {
        this.element = element;
        this.onChange = onChange;
        this.flat = false;
        this.angles = {...HOME};
        this.zoom = 1;
        this.shift = [0, 0];
        this.centre = [0, 0, 0];
        this.halves = [0, 0, 0];
        /** @type {Map<number, PointerEvent>} */
        this.pointers = new Map();

        element.addEventListener('pointerdown', event => {
            element.setPointerCapture(event.pointerId);
            this.pointers.set(event.pointerId, event);
        });
        element.addEventListener('pointermove', event => this.followPointer(event));
        element.addEventListener('lostpointercapture', event => this.pointers.delete(event.pointerId));
        element.addEventListener('keydown', event => this.followKey(event));
        element.addEventListener('dblclick', () => this.reset());
        element.addEventListener('wheel', event => {
            event.preventDefault();
            this.magnify(Math.exp(-event.deltaY * (event.deltaMode === 0 ? 0.0015 : 0.05)));
        }, {passive: false});
    }

    reset() {
        Object.assign(this, {angles: {...HOME}, zoom: 1, shift: [0, 0]});
        this.onChange();
    }

    /** @param {number} factor */
    magnify(factor) {
        const zoom = Math.min(Math.max(this.zoom * factor, 0.3), 200);
        this.shift = this.shift.map(pixels => pixels * zoom / this.zoom);
        this.zoom = zoom;
        this.onChange();
    }

    /**
     * @param {number} right
     * @param {number} down
     * @param {boolean} slide
     */
    drag(right, down, slide) {
        if (slide || this.flat) {
            this.shift = [this.shift[0] + right, this.shift[1] - down];
        } else {
            this.angles.yaw -= right * RADIANS_PER_PIXEL;
            const pitch = this.angles.pitch + down * RADIANS_PER_PIXEL;
            this.angles.pitch = Math.min(Math.max(pitch, -Math.PI / 2), Math.PI / 2);
        }
        this.onChange();
    }

    /** @param {PointerEvent} event */
    followPointer(event) {
        const before = this.pointers.get(event.pointerId);
        if (!before) return;
        this.pointers.set(event.pointerId, event);
        const other = [...this.pointers.values()].find(pointer => pointer !== event);
        const share = other ? 0.5 : 1;
        this.drag(share * (event.clientX - before.clientX), share * (event.clientY - before.clientY),
            event.shiftKey || other !== undefined);
        if (!other) return;
        const [was, is] = [before, event].map(at => Math.hypot(at.clientX - other.clientX, at.clientY - other.clientY));
        if (was > 0) this.magnify(is / was);
    }

    /** @param {KeyboardEvent} event */
    followKey(event) {
        /** @type {Record<string, number[]>} */
        const arrows = {ArrowLeft: [-16, 0], ArrowRight: [16, 0], ArrowUp: [0, -16], ArrowDown: [0, 16]};
        if (!(event.key in arrows)) return;
        event.preventDefault();
        this.drag(arrows[event.key][0], arrows[event.key][1], event.shiftKey);
    }

    /**
     * Takes in these points. A small change is ignored, so that the picture stands still.
     * @param {Vector[]} points
     * @param {number} margin
     */
    fit(points, margin) {
        const along = [0, 1, 2].map(axis => points.map(point => point[axis]));
        const centre = along.map(values => (Math.min(...values) + Math.max(...values)) / 2);
        const halves = along.map(values => (Math.max(...values) - Math.min(...values)) / 2 + margin);
        const change = Math.max(...[0, 1, 2].map(axis =>
            Math.abs(halves[axis] - this.halves[axis]) + Math.abs(centre[axis] - this.centre[axis])));
        if (change > 0.04 * Math.max(...halves)) Object.assign(this, {centre, halves});
    }

    /** @returns {Projection} */
    projection() {
        const {clientWidth: width, clientHeight: height} = this.element;
        const [across, up] = directions(this.flat ? ABOVE : HOME).map(row => dot(row.map(Math.abs), this.halves));
        const rows = directions(this.flat ? ABOVE : this.angles);
        return {rows, centre: this.centre, shift: this.shift, width, height,
            scale: this.zoom * Math.min(0.46 * width / across, 0.485 * height / up), reach: Math.hypot(...this.halves)};
    }
}
