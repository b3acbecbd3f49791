// Reload and Back return to the same pixel, and a shared link to the same section. Both are reached only once the
// content has come, which a browser does not wait for.

import { address, write } from "./address.js";

const SETTLED_MILLISECONDS = 120;

/** The last section that starts at or above the top of the window. */
const anchorInView = (main) => [...main.querySelectorAll("[data-anchor]")]
  .filter((section) => getComputedStyle(section).position !== "sticky")
  .findLast((section) => section.getBoundingClientRect().top < 8 && section.getBoundingClientRect().bottom > 0)?.dataset.anchor;

export function keepScrollPosition(main) {
  let [wanted, reached, timer, place] = [null, 0, 0, address.value.place];

  function restore() {
    if (!wanted) return;
    if (wanted.pixels === undefined && wanted.anchor) main.querySelector(`[data-anchor="${CSS.escape(wanted.anchor)}"]`)?.scrollIntoView();
    else scrollTo(0, wanted.pixels ?? 0);
    reached = scrollY;
  }

  function arrive() {
    clearTimeout(timer);
    timer = 0;
    wanted = { pixels: history.state?.pixels, anchor: address.value.anchor };
    if (place !== address.value.place) main.focus({ preventScroll: true });
    place = address.value.place;
    restore();
  }

  function record() {
    clearTimeout(timer);
    timer = 0;
    if (wanted && scrollY === reached) return;
    wanted = null;
    write({ state: { pixels: scrollY }, anchor: anchorInView(main) });
  }

  history.scrollRestoration = "manual";
  new ResizeObserver(restore).observe(main);
  addEventListener("hashchange", arrive);
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(record, SETTLED_MILLISECONDS);
  });
  for (const action of ["wheel", "keydown", "pointerdown", "click"]) {
    addEventListener(action, () => {
      wanted = null;
      if (timer && action === "click") record();
    }, { capture: true, passive: true });
  }
  arrive();
}
