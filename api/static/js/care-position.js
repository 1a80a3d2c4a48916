// A form with data-locate takes a fresh position each time it is sent. Browsers give WGS-84.
import { clearErrors, showError } from "./feedback.js";

const OPTIONS = { enableHighAccuracy: true, maximumAge: 0, timeout: 20_000 };
// By GeolocationPositionError code.
const TROUBLES = {
  1: "没有定位权限。请在手机设置中允许这个应用使用位置，然后再试。",
  2: "手机找不到位置。请打开定位服务，到窗边或室外再试。",
  3: "定位超时。请到窗边或室外再试。",
};
const UNSUPPORTED = "这个页面不能定位。请用 https 开头的地址打开，或联系管理员。";

let locating = false;
let located = false;

function locate() {
  return new Promise((resolve, reject) => {
    if (!isSecureContext || !navigator.geolocation) return reject(new Error(UNSUPPORTED));
    navigator.geolocation.getCurrentPosition(resolve, ({ code }) => reject(new Error(TROUBLES[code])), OPTIONS);
  });
}

function fill(form, { coords: { latitude, longitude, accuracy }, timestamp }) {
  const fix = { latitude, longitude, accuracy, capturedAt: new Date(timestamp) };
  for (const input of form.querySelectorAll("[data-fix]")) input.value = JSON.stringify(fix[input.dataset.fix]);
}

async function locateAndSend(form) {
  const button = [...form.elements].find((control) => control.type === "submit");
  locating = true;
  button.classList.add("busy");
  clearErrors(form);
  try {
    fill(form, await locate());
    located = true;
  } catch (error) {
    showError(error, form);
  }
  locating = false;
  button.classList.remove("busy");
  // Someone who closed the dialog while waiting has changed their mind.
  if (located && !form.closest("dialog:not([open])")) button.click();
  located = false;
}

// On the form itself, so that this runs before the listener on the document that sends it.
for (const form of document.querySelectorAll("form[data-locate]")) {
  form.addEventListener("submit", (event) => {
    if (located) return;
    event.preventDefault();
    event.stopPropagation();
    if (!locating && !form.hasAttribute("aria-busy")) locateAndSend(form);
  });
}
