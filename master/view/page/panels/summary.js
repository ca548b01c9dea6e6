/** The head of the page: state, progress and the main figures. */

import {byId, fill, make, withCode} from 'page/support/dom.js';
import {isLive, isReport} from 'page/support/source.js';
import {toneOf} from 'page/support/theme.js';
import {count, counted, duration, figure} from 'page/support/words.js';

const RESUME = 'The same `steadmd run` command resumes it.';

/** @param {Status} status */
function noticeOf({state, error, events}) {
    if (state === 'failed') return `The run failed: ${error || 'see its history below'}`;
    if (state === 'stopped') return `The run was stopped, with a checkpoint. ${RESUME}`;
    if (state === 'interrupted') return `The run is gone: its master ended without a word. ${RESUME}`;
    if (state !== 'recovering') return '';
    /* One loss can bring on others, so the first is the cause. */
    const calm = events.map(({event}) => /^(recovered|started|resumed)$/.test(event)).lastIndexOf(true);
    const cause = events.slice(calm + 1).find(({event}) => event.endsWith('-lost'));
    return `${cause ? `${cause.message}. ` : ''}The run is recovering, and its results will be the same.`;
}

/**
 * A name, a value, and what follows it in small print.
 * @param {Status} status
 */
function figuresOf(status) {
    const {steps_per_second: rate, atom_steps_per_second: work, seconds_left: left} = status;
    const {checkpoint_step: saved, checkpoint_age: age} = status;
    const stage = (status.stages || 0) > 1 ? `, stage ${status.stage} of ${status.stages}` : '';
    const ago = isLive(status) && !isReport && typeof age === 'number' ? `${duration(Math.round(age))} ago` : '';
    return [
        ['Step', count(status.step), `of ${count(status.steps)}${stage}`],
        ['Speed', work ? figure(work / 1e6) : '–', work ? 'M atom-steps/s' : ''],
        ['Elapsed', duration(status.elapsed_seconds || 0), ''],
        ...isLive(status) ? [['Time left', rate && typeof left === 'number' ? duration(left) : '–', '']] : [],
        ['Checkpoint', typeof saved === 'number' ? `step ${count(saved)}` : 'none', ago.replace('.0 ', ' ')],
        ['Recoveries', count(status.recoveries || 0), ''],
        ['Migrations', count(status.migrations || 0), ''],
    ];
}

/**
 * @param {Status} status
 * @param {About | null} about
 */
export function showSummary(status, about) {
    const {state, name = 'run'} = status, tone = toneOf(state);
    const title = `${name} · ${isReport ? 'report' : state} · steadmd`;
    if (document.title !== title) document.title = title;
    fill(byId('name'), name);
    fill(byId('state'), isReport && isLive(status) ? `${state} when reported` : state);
    byId('state').className = `pill ${tone || 'soft'}`;
    const subject = [status.atoms ? counted(status.atoms, 'atom') : '', about ? about.potential : '',
        status.tasks.length > 0 ? counted(status.tasks.length, 'task') : ''];
    fill(byId('subject'), subject.filter(Boolean).join(' · '));

    const notice = noticeOf(status);
    fill(byId('notice'), ...withCode(notice));
    Object.assign(byId('notice'), {hidden: notice === '', className: tone});

    const percent = state === 'finished' ? 100 : Math.floor(1000 * status.step / Math.max(status.steps, 1)) / 10;
    const bar = byId('progress');
    bar.className = `bar ${state === 'running' ? '' : tone}`;
    bar.setAttribute('aria-valuenow', String(percent));
    /** @type {HTMLElement} */ (bar.firstElementChild).style.width = `${percent}%`;
    fill(byId('figures'), ...figuresOf(status).map(([label, value, rest]) =>
        make('div', '', make('dt', '', label), make('dd', '', `${value} `, make('span', 'soft', rest)))));
}
