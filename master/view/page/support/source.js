/** Where the page's facts come from: the server, or in a report the answers saved within it. */

export const isReport = document.getElementById('saved-status') !== null;
const token = new URLSearchParams(location.search).get('token') || '';

/** The server answered, and has no such thing yet or any more. */
export class Absent extends Error {}
/** The server answered, and refused. */
export class Refused extends Error {}

/** @param {string} name */
function saved(name) {
    const holder = document.getElementById(`saved-${name}`);
    if (!holder) throw new Absent('The run had not written this.');
    const text = atob(holder.textContent || '');
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    return bytes.buffer;
}

/**
 * @param {string} name
 * @param {Record<string, string>} query
 * @param {RequestInit} [options]
 */
async function request(name, query, options) {
    const response = await fetch(`${name}?${new URLSearchParams({...query, token})}`, options);
    if (!response.ok) throw new Refused(await response.text());
    if (response.headers.has('Steadmd-Absent')) throw new Absent(await response.text());
    return response;
}

/**
 * @param {string} name
 * @param {Record<string, string>} query
 */
export async function getBytes(name, query = {}) {
    return isReport ? saved(name) : (await request(name, query)).arrayBuffer();
}

/**
 * @param {string} name
 * @param {Record<string, string>} query
 */
const getText = async (name, query = {}) => new TextDecoder().decode(await getBytes(name, query));

/** @param {string} name */
export const getJson = async name => JSON.parse(await getText(name));

/**
 * @param {string} name
 * @param {Record<string, string>} query
 */
export async function getLines(name, query = {}) {
    const [extent, ...lines] = (await getText(name, query)).split('\n').slice(0, -1);
    return {lines, whole: extent === 'whole'};
}

/** @param {string} line */
function splitHeader(line) {
    const cells = [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g)];
    return cells.map(([, quoted, bare]) => quoted === undefined ? bare : quoted.replace(/""/g, '"'));
}

/**
 * @param {string} name
 * @param {Record<string, string>} query
 * @returns {Promise<Table>}
 */
export async function getTable(name, query = {}) {
    const {lines: [header = '', ...rows], whole} = await getLines(name, query);
    return {columns: splitHeader(header), rows: rows.map(row => row.split(',')), whole};
}

/**
 * Gives the master's message.
 * @param {object} command
 */
export async function send(command) {
    return (await request('command', {}, {method: 'POST', body: JSON.stringify(command)})).text();
}

/**
 * Whether a failure is the server's or the network's, which the banner reports, and not a bug in the page.
 * @param {unknown} problem
 */
export const isTrouble = problem => problem instanceof Absent || problem instanceof Refused ||
    (problem instanceof TypeError && /fetch|network|load/i.test(problem.message));

/** @param {unknown} problem */
export function ignoreTrouble(problem) {
    if (!isTrouble(problem)) throw problem;
}

/** @param {Status} status */
export const isLive = status => ['starting', 'running', 'recovering'].includes(status.state);
