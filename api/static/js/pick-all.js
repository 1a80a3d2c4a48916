// A button that ticks every box of one name in its form or, if they are all ticked, none.
import { on } from "./widgets.js";

on("click", "[data-pick-all]", ({ form, dataset }) => {
  const boxes = [...form.elements].filter(({ name }) => name === dataset.pickAll);
  const tick = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = tick;
});
