// What a page says back: toasts, dialogs and errors. Text only ever goes in as text.

const TOAST_MS = 5000;
let toastTimer;
let lastId = 0;

export function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), TOAST_MS);
}

export function toastOnNextPage(text) {
  sessionStorage.setItem("toast", text);
}

/** Shows a copy of one of the layout's dialogs, and resolves with its answer once closed. */
export function showDialog(name, fill) {
  const dialog = document.importNode(document.getElementById(`${name}-dialog`).content.firstElementChild, true);
  fill(dialog);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}

export function say(name, text, secret) {
  return showDialog(name, (dialog) => {
    dialog.querySelector("[data-text]").textContent = text;
    if (secret) dialog.querySelector("code").textContent = secret;
  });
}

/** Ties a field's error and hints to its control for screen readers. Ids are made here because names repeat. */
export function describe(control) {
  const notes = control.closest(".field")?.querySelectorAll(":scope > p:not([hidden])") ?? [];
  control.setAttribute("aria-describedby", Array.from(notes, (note) => (note.id ||= `note-${++lastId}`)).join(" "));
}

export function clearErrors(within) {
  for (const note of within.querySelectorAll(".field-error, .form-error")) {
    note.hidden = true;
    note.replaceChildren();
  }
  for (const control of within.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

function showBesideField(form, { field, message }) {
  const named = (name) => [...form.elements].find((control) => name && control.name === name);
  // An error about one member of a list, such as roles[1], belongs to the list's field.
  const control = named(field) ?? named(field?.replace(/\[\d+\]$/, ""));
  const note = control?.closest(".field")?.querySelector(":scope > .field-error");
  if (!note || control.type === "hidden") return false;
  note.textContent = note.hidden ? message : `${note.textContent}；${message}`;
  note.hidden = false;
  control.setAttribute("aria-invalid", "true");
  control.closest("details")?.setAttribute("open", "");
  control.closest(".folded")?.classList.remove("folded");
  if (control.matches("fieldset")) control.tabIndex = -1;
  describe(control);
  return true;
}

/** Puts each detail beside its field and the rest at the top of the form; without a form, in a dialog. */
export function showError(error, form) {
  const unplaced = (error.details ?? []).filter((detail) => !(form && showBesideField(form, detail)));
  const lines = new Set([error.message, ...unplaced.map(({ message }) => message)]);
  if (error.status >= 500 && error.requestId) lines.add(`请求编号：${error.requestId}`);
  const text = [...lines].join("\n");
  const summary = form?.querySelector(".form-error");
  if (!summary) return void say("alert", text);
  summary.textContent = text;
  summary.hidden = false;
  const first = (!unplaced.length && form.querySelector("[aria-invalid]")) || summary;
  first.focus({ preventScroll: true });
  first.scrollIntoView({ block: "center" });
}

const carried = sessionStorage.getItem("toast");
sessionStorage.removeItem("toast");
if (carried) toast(carried);
