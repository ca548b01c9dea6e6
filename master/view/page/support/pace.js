/** The browser may share its processor with the run, so the page rests in proportion to the work it does. */

import {ignoreTrouble} from 'page/support/source.js';

/** Resting this many times as long as it works keeps a loop to half a percent of a core. */
const REST_PER_WORK = 200;

const ATTENTION_MILLISECONDS = 5000;

/** Whether the reader has lately touched an element. The page's opening counts. */
export class Attention {
    /**
     * @param {HTMLElement} element
     * @param {() => void} onReturn
     */
    constructor(element, onReturn) {
        this.last = performance.now();
        for (const kind of ['pointermove', 'pointerdown', 'keydown']) {
            element.addEventListener(kind, () => {
                const wasAway = !this.isPaid();
                this.last = performance.now();
                if (wasAway) onReturn();
            });
        }
    }

    isPaid() {
        return performance.now() - this.last < ATTENTION_MILLISECONDS;
    }
}

/** Repeats a job, never twice at once, and not while the page is hidden. */
export class Loop {
    /**
     * @param {() => Promise<number>} job gives the milliseconds of work that it did, waiting left out
     * @param {() => number} shortestRest in milliseconds
     * @param {() => boolean} isEager whether the reader is waiting for it, so that it rests no longer than that
     */
    constructor(job, shortestRest, isEager = () => false) {
        this.job = job;
        this.shortestRest = shortestRest;
        this.isEager = isEager;
        this.timer = 0;
        this.busy = false;
        this.wanted = false;
        document.addEventListener('visibilitychange', () => document.hidden || this.now());
    }

    /** Runs the job at once, or as soon as it is free. */
    async now() {
        clearTimeout(this.timer);
        this.wanted = true;
        if (this.busy) return;
        this.busy = true;
        let work = 0;
        try {
            while (this.wanted) {
                this.wanted = false;
                work = await this.job().catch(ignoreTrouble) || 0;
            }
        } finally {
            this.busy = false;
            const rest = Math.max(this.shortestRest(), this.isEager() ? work : REST_PER_WORK * work);
            if (rest < Infinity) this.timer = setTimeout(() => document.hidden || this.now(), Math.min(rest, 20000));
        }
    }
}

/** @param {() => void} work */
export function timed(work) {
    const start = performance.now();
    work();
    return performance.now() - start;
}
