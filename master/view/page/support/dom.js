/** Builds the page from nodes and strings, never from markup, so that a name stays text. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className = '', ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children);
    return element;
}

/**
 * The program's messages put keys and commands in backquotes.
 * @param {string} message
 */
export const withCode = message => message.split(/`([^`]*)`/).map((part, i) => i % 2 ? make('code', '', part) : part);

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const inputById = id => /** @type {HTMLInputElement} */ (byId(id));
/** @param {string} id */
export const selectById = id => /** @type {HTMLSelectElement} */ (byId(id));

/**
 * Touches only what differs, which keeps the reader's selection and spares the browser a repaint.
 * @param {Element} parent
 * @param {(Node | string)[]} children
 */
export function fill(parent, ...children) {
    const fresh = [...make('div', '', ...children).childNodes];
    const old = [...parent.childNodes];
    fresh.forEach((node, i) => {
        if (i >= old.length) parent.append(node);
        else if (!node.isEqualNode(old[i])) old[i].replaceWith(node);
    });
    old.slice(fresh.length).forEach(node => node.remove());
}

/**
 * Keeps the choice if it is still offered.
 * @param {HTMLSelectElement} select
 * @param {string[][]} options a value and its label
 * @param {string} [otherwise] the first by default
 */
export function offer(select, options, otherwise) {
    const chosen = select.value;
    fill(select, ...options.map(([value, label]) => new Option(label, value)));
    const wanted = [chosen, otherwise].find(value => options.some(option => option[0] === value));
    if (options.length > 0) select.value = wanted === undefined ? options[0][0] : wanted;
}

/**
 * @param {string} colour
 * @param {string} shape
 */
export function swatch(colour, shape = '') {
    const element = make('i', `swatch ${shape}`);
    element.style.background = colour;
    return element;
}

/**
 * @param {'th' | 'td'} tag
 * @param {(Node | string)[]} cells
 */
export const tableRow = (tag, cells) => make('tr', '', ...cells.map(cell => make(tag, '', cell)));
