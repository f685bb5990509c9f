// Finding and making elements.

export const byId = (id) => document.getElementById(id);
export const onClick = (id, action) => byId(id).addEventListener("click", action);

/** Text that may break after an underscore, as the parts to append. */
export function breakable(text) {
  return text.split(/(?<=_)/).flatMap((part) => [part, make("wbr", "")]);
}

/** Text is only ever appended as text, so no name can become markup. */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}
