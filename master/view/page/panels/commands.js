/** The buttons that act on a live run. All but adding a host ask first. */

import {byId, fill, inputById, make, offer} from 'page/support/dom.js';
import {Refused, isTrouble, send} from 'page/support/source.js';

/**
 * @typedef {object} Proposal what a dialog would do, with the choices made so far
 * @property {Record<string, string[][]>} fields the options of each list
 * @property {string} text
 * @property {string} verb
 * @property {object} command
 */

/**
 * @typedef {object} Action
 * @property {string} title
 * @property {boolean} harmful
 * @property {(status: Status, chosen: Record<string, string>) => Proposal} propose
 */

/** @param {Status} status */
const hostsUp = status => status.hosts.filter(host => host.state === 'up').map(host => [host.name, host.name]);
/** @param {Status} status */
const allTasks = status => status.tasks.map(task => [String(task.id), `task ${task.id}, on ${task.host}`]);

/** @type {Record<string, string[]>} */
const FAULTS = {
    'kill-host': ['Kill a host', 'Its daemon and its tasks are killed. The run goes back a little, and on without it.'],
    'kill-task': ['Kill a task', 'Its process is killed. The run goes back a little, and starts another.'],
    'freeze-host': ['Freeze a host', 'It stops answering. The run waits, gives it up, and goes on without it.'],
    'slow-host': ['Slow a host', 'Its tasks run three times slower, until the balancer moves the work away.'],
};

/** @type {Record<string, Action>} */
const ACTIONS = {
    stop: {title: 'Stop the run?', harmful: true, propose: () => ({
        fields: {},
        text: 'It writes a checkpoint and ends. The same “steadmd run” command resumes it.',
        verb: 'Stop the run',
        command: {command: 'stop'},
    })},
    migrate: {title: 'Move a task', harmful: false, propose: (status, {Task: id, To: host}) => ({
        fields: {Task: allTasks(status), To: hostsUp(status).filter(([name]) =>
            !status.tasks.some(task => String(task.id) === id && task.host === name))},
        text: host ? 'The run pauses for a moment, and repeats no step.' : 'There is no other host to move it to.',
        verb: 'Migrate',
        command: {command: 'migrate', task: Number(id), host},
    })},
    drain: {title: 'Drain a host', harmful: true, propose: (status, {Host: host}) => ({
        fields: {Host: hostsUp(status).reverse()},
        text: `All work moves off ${host}, and the run lets it go.`,
        verb: 'Drain',
        command: {command: 'drain', host},
    })},
    inject: {title: 'Cause a real fault', harmful: true, propose(status, {Fault: kind = 'kill-host', Target: target}) {
        return {
            fields: {Fault: Object.entries(FAULTS).map(([name, [label]]) => [name, label]),
                Target: kind === 'kill-task' ? allTasks(status) : hostsUp(status).reverse()},
            text: FAULTS[kind][1],
            verb: FAULTS[kind][0].replace(' a ', ' the '),
            command: {command: 'inject', fault: `${kind}:${target}${kind === 'slow-host' ? ':3' : ''}`},
        };
    }},
};

export class Commands {
    /** @param {() => void} onDone */
    constructor(onDone) {
        this.onDone = onDone;
        this.dialog = /** @type {HTMLDialogElement} */ (byId('dialog'));
        /** @type {Status | null} */
        this.status = null;
        for (const [id, action] of Object.entries(ACTIONS)) byId(id).addEventListener('click', () => this.ask(action));
        byId('add-host').addEventListener('click', () => this.carryOut({command: 'add-host'}));
        byId('cancel').addEventListener('click', () => this.dialog.close());
    }

    /** @param {Status} status */
    update(status) {
        this.status = status;
        for (const id of ['migrate', 'drain', 'inject', 'add-host'])
            inputById(id).disabled = status.state !== 'running';
        if (!status.can_add_local_host) inputById('add-host').disabled = true;
    }

    /**
     * The lists are of the moment when the dialog opens, so nothing changes under the reader's hand.
     * @param {Action} action
     */
    ask({title, harmful, propose}) {
        const {status} = this;
        if (!status) return;
        const lists = Object.keys(propose(status, {}).fields).map(name => Object.assign(make('select'), {name}));
        const proposal = () =>
            propose(status, Object.fromEntries(lists.filter(list => list.value).map(list => [list.name, list.value])));
        const confirm = inputById('confirm');
        const refresh = () => {
            for (const list of lists) offer(list, proposal().fields[list.name]);
            byId('dialog-text').textContent = proposal().text;
            confirm.textContent = proposal().verb;
            confirm.disabled = lists.some(list => !list.value);
        };
        byId('dialog-title').textContent = title;
        byId('dialog-fields').replaceChildren(...lists.map(list => make('label', '', list.name, list)));
        byId('dialog-fields').onchange = refresh;
        confirm.className = harmful ? 'bad' : '';
        confirm.onclick = () => {
            this.dialog.close();
            this.carryOut(proposal().command);
        };
        refresh();
        this.dialog.showModal();
    }

    /** @param {object} command */
    async carryOut(command) {
        const outcome = byId('outcome');
        /**
         * @param {string} text
         * @param {string} tone
         */
        const say = (text, tone) => fill(Object.assign(outcome, {hidden: false, className: `small ${tone}`}), text);
        say('Working…', 'soft');
        try {
            say(await send(command) || 'Done.', 'soft');
        } catch (problem) {
            if (!isTrouble(problem)) throw problem;
            say(problem instanceof Refused ? `Refused: ${problem.message}` : 'No answer came.', 'bad');
        }
        this.onDone();
    }
}
