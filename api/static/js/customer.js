// The customer's statement: reports that it was seen, and gathers the lines of a dispute.
import { call } from "./api.js";
import { on } from "./widgets.js";

// After a form, the page reloads with its news at the top.
history.scrollRestoration = "manual";

// A link preview runs no script, and a page that is only preloaded is not visible.
function reportOpening() {
  const address = document.querySelector("[data-opened]")?.dataset.opened;
  if (!address || document.hidden) return;
  document.removeEventListener("visibilitychange", reportOpening);
  // Reloading, as every form does, is the same visit.
  if (sessionStorage.getItem(address)) return;
  // A count that is lost is no concern of the customer's.
  call("POST", address).then(() => sessionStorage.setItem(address, "reported"), () => {});
}
document.addEventListener("visibilitychange", reportOpening);
reportOpening();

const dialog = document.getElementById("dispute");
// Each tapped button, and its row in the form.
const rows = new Map();

function addRow() {
  dialog.querySelector("[data-add-line]").click();
  return dialog.querySelector(".line:last-child");
}

on("click", "#objections", () => {
  dialog.showModal();
  if (!dialog.querySelector(".line")) addRow();
});

on("click", "[data-subject]", (button) => {
  dialog.showModal();
  if (rows.get(button)?.isConnected) return rows.get(button).querySelector("textarea").focus();
  const row = addRow();
  row.querySelector(".field-label").textContent = button.dataset.subject;
  for (const name of ["entry", "goods"]) row.querySelector(`[name$=${name}]`).value = button.dataset[name] ?? "null";
  rows.set(button, row);
});

// Closing the sheet sends nothing, so the page shows what still waits in it.
dialog?.addEventListener("close", () => {
  for (const row of dialog.querySelectorAll(".line")) {
    const general = row.querySelector("[name$=entry]").value === "null";
    if (general && !row.querySelector("textarea").value.trim()) row.querySelector("[data-remove-line]").click();
  }
  for (const [button, row] of rows) button.toggleAttribute("data-chosen", row.isConnected);
  const waiting = dialog.querySelectorAll(".line").length;
  document.getElementById("objections").textContent = waiting ? `${waiting} 项异议待提交` : "有异议";
});
