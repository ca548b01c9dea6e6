/** Chooses what the picture shows: the run as it is, or a frame of one of its trajectories. */

import {byId, inputById, offer, selectById} from 'page/support/dom.js';
import {isLive, isReport} from 'page/support/source.js';

export const PRESENT = 'atoms';

export class Player {
    /** @param {() => void} onChange */
    constructor(onChange) {
        this.onChange = onChange;
        this.select = selectById('source');
        this.seek = inputById('seek');
        /** @type {Record<string, number>} */
        this.sizes = {};
        this.playing = false;
        /** Any byte of the frame that is wanted. */
        this.at = 0;
        this.shown = {start: 0, end: 0};

        this.select.addEventListener('change', () => this.go(0, false, this.select.value));
        this.seek.addEventListener('input', () => this.go(this.seek.valueAsNumber * this.size(), false));
        byId('back').addEventListener('click', () => this.go(this.isOn() ? this.shown.start - 1 : this.size(), false));
        byId('forward').addEventListener('click', () => this.go(this.isOn() ? this.shown.end : 0, false));
        byId('play').addEventListener('click', () => {
            const fromStart = !this.playing && (!this.isOn() || this.shown.end >= this.size());
            this.go(fromStart ? 0 : this.shown.start, !this.playing);
        });
    }

    isOn() {
        return this.select.selectedIndex > 0;
    }

    /** The chosen trajectory, or else the first. */
    file() {
        return this.select.options[Math.max(this.select.selectedIndex, 1)].value;
    }

    size() {
        return this.sizes[this.file()];
    }

    /**
     * @param {number} at
     * @param {boolean} playing
     * @param {string} source
     */
    go(at, playing, source = this.file()) {
        this.select.value = source;
        this.at = Math.max(Math.floor(at), 0);
        this.setPlaying(playing);
        this.onChange();
    }

    /** @param {boolean} playing */
    setPlaying(playing) {
        this.playing = playing;
        byId('play').textContent = playing ? 'Pause' : 'Play';
    }

    /** @param {Status} status */
    update(status) {
        this.sizes = status.files;
        const files = isReport ? [] : Object.keys(status.files).filter(name => name.startsWith('trajectory.'));
        offer(this.select, [[PRESENT, isLive(status) ? 'live' : 'last state'], ...files.map(name => [name, name])]);
        byId('player').hidden = files.length === 0;
        if (!this.isOn()) this.setPlaying(false);
    }

    /**
     * While playing, moves on to the frame after it.
     * @param {Picture} picture
     */
    noteShown({start = 0, end = 0}) {
        this.shown = {start, end};
        if (!this.seek.matches(':active'))
            this.seek.valueAsNumber = this.isOn() ? start / Math.max(this.size() - (end - start), 1) : 1;
        if (!this.playing) return;
        if (end < this.size() && end > this.at) this.at = end;
        else this.setPlaying(false);
    }
}
