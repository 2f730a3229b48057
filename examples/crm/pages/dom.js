/** @typedef {Node | string | false | undefined} Child */

/**
 * Makes an element. Strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties or its class
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  Object.assign(element, typeof properties === 'string' ? { className: properties } : properties);
  return element;
}

/** @param {Child[]} headings @param {HTMLElement} body */
export const table = (headings, body) =>
  h('div', 'card', h('table', {}, h('thead', {}, h('tr', {}, ...headings)), body));

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * A button that waits for its work, and says in `problem` what went wrong.
 * @param {string} label @param {HTMLElement} problem @param {() => unknown} work
 */
export function button(label, problem, work, className = '') {
  const element = h('button', { type: 'button', className }, label);
  element.onclick = async () => {
    element.disabled = true;
    await reporting(problem, work);
    element.disabled = false;
  };
  return element;
}

/** @param {HTMLElement} problem @param {() => unknown} work */
export async function reporting(problem, work) {
  problem.textContent = '';
  try {
    await work();
  } catch (error) {
    problem.textContent = messageOf(error);
  }
}

export const problemLine = () => h('p', { className: 'problem', role: 'alert' });

/** @param {string} url */
export function go(url) {
  history.pushState(null, '', url);
  dispatchEvent(new PopStateEvent('popstate'));
}
