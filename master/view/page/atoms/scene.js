/** Paints the balls between the far and the near edges of the cell and the domains. */

import {Camera, dot, project} from 'page/atoms/camera.js';
import {Impostors} from 'page/atoms/impostors.js';
import {corners, fromFraction} from 'page/atoms/picture.js';
import {onThemeChange, themeColour} from 'page/support/theme.js';

/** @typedef {{low: Vector, high: Vector}} Brick */

export const WHOLE_CELL = {low: [0, 0, 0], high: [1, 1, 1]};

/**
 * For a browser without WebGL: flat discs, the farthest first.
 * @param {CanvasRenderingContext2D} context
 * @param {Balls} balls
 * @param {Projection} projection
 */
function drawDiscs(context, {count, centres, colours}, projection) {
    const discs = Array.from({length: count}, (_, i) =>
        [...project(projection, [centres[4 * i], centres[4 * i + 1], centres[4 * i + 2]]), 4 * i]);
    context.strokeStyle = '#0006';
    context.lineWidth = 0.75;
    for (const [x, y, height, at] of discs.sort((a, b) => a[2] - b[2])) {
        const light = 0.85 + 0.3 * height / projection.reach;
        context.fillStyle = `rgb(${[0, 1, 2].map(k => Math.round(colours[at + k] * light)).join()})`;
        context.beginPath();
        context.arc(x, y, centres[at + 3] * projection.scale, 0, 2 * Math.PI);
        context.fill();
        context.stroke();
    }
}

/**
 * Along each axis, the fraction (0 or 1) of the cell's face that looks at the viewer.
 * @param {Vector[]} cell
 * @param {Vector} towardsViewer
 */
function nearFaces(cell, towardsViewer) {
    return [0, 1, 2].map(axis => {
        const a = cell[(axis + 1) % 3], b = cell[(axis + 2) % 3];
        const normal = [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
        return dot(normal, towardsViewer) > 0 ? 1 : 0;
    });
}

export class Scene {
    /** @param {HTMLCanvasElement} canvas */
    constructor(canvas) {
        this.canvas = canvas;
        this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
        this.impostors = new Impostors();
        this.camera = new Camera(canvas, () => this.drawSoon());
        /** @type {{balls: Balls, cell: Vector[], bricks: Brick[]} | null} */
        this.content = null;
        this.request = 0;
        this.size = '';
        new ResizeObserver(() => this.size === this.presentSize() || this.drawSoon()).observe(canvas);
        onThemeChange(() => this.draw());
    }

    presentSize() {
        return `${this.canvas.clientWidth} ${this.canvas.clientHeight}`;
    }

    drawSoon() {
        cancelAnimationFrame(this.request);
        this.request = requestAnimationFrame(() => this.draw());
    }

    /**
     * @param {Brick[]} bricks
     * @param {Vector[]} cell
     * @param {Projection} projection
     */
    edgesOf(bricks, cell, projection) {
        const faces = nearFaces(cell, projection.rows[2]);
        const near = new Path2D(), far = new Path2D();
        for (const {low, high} of bricks) {
            const fractions = corners(low, high).map(at => at.map(value => Math.min(Math.max(value, 0), 1)));
            const points = fractions.map(at => project(projection, fromFraction(cell, at)));
            fractions.forEach((at, corner) => [0, 1, 2].filter(along => !(corner >> along & 1)).forEach(along => {
                const path = at.some((value, axis) => axis !== along && value === faces[axis]) ? near : far;
                path.moveTo(points[corner][0], points[corner][1]);
                path.lineTo(points[corner | 1 << along][0], points[corner | 1 << along][1]);
            }));
        }
        return {near, far};
    }

    /**
     * @param {Path2D} path
     * @param {string} colour
     * @param {number} width
     * @param {number} opacity
     */
    stroke(path, colour, width, opacity) {
        Object.assign(this.context, {strokeStyle: themeColour(colour), lineWidth: width, globalAlpha: opacity});
        this.context.stroke(path);
        this.context.globalAlpha = 1;
    }

    /** @param {Projection} projection */
    drawAxes({rows, height}) {
        const path = new Path2D();
        Object.assign(this.context, {fillStyle: themeColour('soft'), font: '11px system-ui, sans-serif',
            textAlign: 'center', textBaseline: 'middle'});
        [...this.camera.flat ? 'xy' : 'xyz'].forEach((name, axis) => {
            path.moveTo(30, height - 30);
            path.lineTo(30 + 17 * rows[0][axis], height - 30 - 17 * rows[1][axis]);
            this.context.fillText(name, 30 + 25 * rows[0][axis], height - 30 - 25 * rows[1][axis]);
        });
        this.stroke(path, 'soft', 1, 1);
    }

    draw() {
        cancelAnimationFrame(this.request);
        const projection = this.camera.projection();
        if (!this.content || !(projection.scale > 0)) return;
        const {canvas, context, content: {balls, cell, bricks}} = this;
        this.size = this.presentSize();
        const [width, height] = [projection.width, projection.height].map(size => Math.round(size * devicePixelRatio));
        if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
        context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
        context.clearRect(0, 0, projection.width, projection.height);
        context.imageSmoothingQuality = 'high';

        const edges = this.edgesOf(bricks, cell, projection);
        this.stroke(edges.far, 'soft', 1, 0.45);
        if (!this.impostors.draw(context, balls, projection)) drawDiscs(context, balls, projection);
        this.stroke(edges.near, 'card', 3, 0.45);
        this.stroke(edges.near, 'text', 1.1, 0.9);
        this.drawAxes(projection);
    }
}
