/** The picture of the atoms, with its controls. */

import {canColour, channels, colouring, speciesFinder} from 'page/atoms/colouring.js';
import {emptyBalls} from 'page/atoms/impostors.js';
import {DOT, boundsOf, corners, decodePicture, fromFraction, pictureHas, spacingOf} from 'page/atoms/picture.js';
import {PRESENT, Player} from 'page/atoms/player.js';
import {Scene, WHOLE_CELL} from 'page/atoms/scene.js';
import {byId, fill, inputById, selectById} from 'page/support/dom.js';
import {Attention, Loop, timed} from 'page/support/pace.js';
import {Absent, getBytes, isLive, isReport} from 'page/support/source.js';
import {NO_COLOUR} from 'page/support/theme.js';
import {count, figure} from 'page/support/words.js';

const LIVE_MILLISECONDS = 200;
const PLAYING_MILLISECONDS = 60;

export class AtomsPanel {
    constructor() {
        /** @type {Status | null} */
        this.status = null;
        /** @type {About | null} */
        this.about = null;
        /** @type {Picture | null} */
        this.picture = null;
        this.spacing = 0;
        /** While the reader handles the picture, it is redrawn as fast as it can be. */
        this.attention = new Attention(byId('atoms-card'), () => this.showsLive() && this.loop.now());
        /** Asked for before WebGL starts, which takes as long. */
        this.first = /** @type {Promise<ArrayBuffer> | null} */ (getBytes(PRESENT));
        this.first && this.first.catch(() => {});
        this.scene = new Scene(/** @type {HTMLCanvasElement} */ (byId('atoms')));
        /** @type {Loop} */
        this.loop = new Loop(() => this.fetch(), () => this.rest(),
            () => this.player.playing || this.attention.isPaid());
        /** @type {Player} */
        this.player = new Player(() => this.loop.now());
        this.colour = selectById('colour');

        for (const id of ['colour', 'domains', 'slice', 'slice-axis'])
            byId(id).addEventListener('input', () => this.compose(false));
        this.colour.addEventListener('change', () => this.colour.value === 'energy' && this.loop.now());
        byId('zoom-in').addEventListener('click', () => this.scene.camera.magnify(1.4));
        byId('zoom-out').addEventListener('click', () => this.scene.camera.magnify(1 / 1.4));
        byId('zoom-reset').addEventListener('click', () => this.scene.camera.reset());
    }

    showsLive() {
        return !isReport && !this.player.isOn() && this.status !== null && isLive(this.status);
    }

    rest() {
        if (this.player.playing) return PLAYING_MILLISECONDS;
        if (this.showsLive()) return this.status && this.status.state === 'running' ? LIVE_MILLISECONDS : 1000;
        return Infinity;
    }

    /**
     * @param {Status} status
     * @param {About | null} about
     */
    update(status, about) {
        /** @param {Status | null} one */
        const phase = one => one && [one.state, isLive(one) || one.step, one.tasks.map(task => task.host)].join();
        const changed = phase(status) !== phase(this.status), learnt = about !== this.about;
        Object.assign(this, {status, about});
        this.player.update(status);
        if (changed) this.loop.now();
        else if (learnt) this.compose(false);
    }

    async fetch() {
        const source = this.player.select.value || PRESENT;
        const {at} = this.player;
        const query = {at: String(at), ...this.colour.value === 'energy' ? {energy: '1'} : {}};
        const asked = this.first || getBytes(source, query);
        this.first = null;
        try {
            const picture = decodePicture(await asked);
            if (source !== this.player.select.value) return 0;
            this.picture = picture;
            if (at === this.player.at) this.player.noteShown(picture);
        } catch (problem) {
            this.player.setPlaying(false);
            if (!(problem instanceof Absent)) throw problem;
            fill(byId('no-atoms'), this.showsLive() ? 'Waiting for the atoms…' : 'The run saved no atoms.');
            if (source !== PRESENT) fill(byId('caption'), problem.message);
            return 0;
        }
        return timed(() => this.compose(true));
    }

    /**
     * Hard spheres have their true size. Other atoms grow where they are thinned, so that matter looks as dense.
     * @param {Picture} picture
     * @param {number} thinning
     * @returns {(atom: number) => number}
     */
    diameters(picture, thinning) {
        if (pictureHas(picture, DOT.diameter)) return atom => picture.dots[atom * DOT.size + DOT.diameter];
        const {about} = this;
        if (about && about.species.every(one => one.diameter > 0)) {
            const sizes = about.species.map(one => one.diameter * thinning ** (1 / about.dimensions));
            const speciesOf = speciesFinder(picture, about.species.map(one => one.name));
            return atom => sizes[speciesOf(atom)] || sizes[0];
        }
        this.spacing = this.spacing || spacingOf(picture);
        return () => this.spacing;
    }

    /**
     * @param {Picture} picture
     * @param {number} atoms
     */
    caption(picture, atoms) {
        const {source, step, time, frame = 0} = picture;
        const parts = [step === undefined ? `frame ${count(frame)}` : `step ${count(step)}`];
        if (source === 'checkpoint' && this.status && this.status.state !== 'finished')
            parts[0] = `checkpoint of ${parts[0]}`;
        if (time !== undefined && this.about) parts.push(`${figure(time, 6)} ${this.about.units.time}`);
        if (picture.count < atoms) parts.push(`thinned to ${count(picture.count)} atoms`);
        return parts.join(' · ');
    }

    /** @param {boolean} atOnce */
    compose(atOnce) {
        const {picture, status, about, scene} = this;
        if (!picture || !status) return;
        const {dots, cell} = picture;
        const atoms = status.atoms || picture.count;
        const {palette, indexOf, legend} = colouring(this.colour.value, picture, status, about);
        const diameterOf = this.diameters(picture, atoms / picture.count), unknown = channels(NO_COLOUR);
        const {low, high} = boundsOf(picture);
        const axis = selectById('slice-axis').selectedIndex, kept = inputById('slice').valueAsNumber;
        /* The cut comes from the side that faces the viewer at first. */
        const sign = axis === 1 ? -1 : 1;
        const limit = kept < 1 ? sign * (sign > 0 ? low : high)[axis] + kept * (high[axis] - low[axis]) : Infinity;

        const balls = emptyBalls(picture.count);
        for (let atom = 0; atom < picture.count; atom++) {
            if (sign * dots[atom * DOT.size + axis] > limit) continue;
            const to = 4 * balls.count++, colour = palette[indexOf(atom)] || unknown;
            for (let k = 0; k < 3; k++) {
                balls.centres[to + k] = dots[atom * DOT.size + k];
                balls.colours[to + k] = colour[k];
            }
            balls.centres[to + 3] = diameterOf(atom) / 2;
        }

        const bricks = inputById('domains').checked ? status.tasks.flatMap(task => task.brick || []) : [];
        scene.content = {balls, cell, bricks: bricks.length > 0 ? bricks : [WHOLE_CELL]};
        scene.camera.flat = about !== null && about.dimensions === 2;
        const outline = corners(WHOLE_CELL.low, WHOLE_CELL.high).map(at => fromFraction(cell, at));
        if (picture.count > 0) scene.camera.fit([...outline, low, high], diameterOf(0) / 2);

        const mayAskEnergy = this.showsLive() && !pictureHas(picture, DOT.diameter);
        for (const option of this.colour.options)
            option.disabled = !canColour(option.value, picture, status) && !(option.value === 'energy' && mayAskEnergy);
        byId('no-atoms').hidden = true;
        fill(byId('legend'), ...legend);
        fill(byId('caption'), this.caption(picture, atoms));
        if (atOnce) scene.draw();
        else scene.drawSoon();
    }
}
