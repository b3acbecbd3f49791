// A table's places, on a grid of degrees.

import { link } from "../lib/address.js";
import { useCaptions } from "../lib/load.js";
import { html, useMemo, useState } from "../lib/view.js";
import { counted, number } from "../lib/words.js";
import { Failure } from "../parts/feedback.js";
import { EntityLink } from "../parts/text.js";

const [WIDTH, HEIGHT, MARGIN] = [800, 340, 1.2];
const GRID_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60];

/** Closer than so many degrees, the coast is too rough to help. */
const LEAST_SPAN_WITH_LAND = 6;

/** How far from a dot the pointer may be. */
const REACH = 16;

const eastOf = (longitude, seam) => ((((longitude - seam) % 360) + 360) % 360) + seam;

const extent = (values) => [Math.min(...values), Math.max(...values)];

/** Fits the places in, with shapes true at their middle latitude. Places around the Pacific are not torn apart. */
function projection(places) {
  const [usual, pacific] = [-180, 0].map((seam) => extent(places.map((place) => eastOf(place[2], seam))));
  const [seam, [west, east]] = pacific[1] - pacific[0] < (usual[1] - usual[0]) / 2 ? [0, pacific] : [-180, usual];
  const [south, north] = extent(places.map((place) => place[1]));
  const [latitude, longitude] = [(south + north) / 2, (west + east) / 2];
  const squeeze = Math.max(0.3, Math.cos((latitude * Math.PI) / 180));
  const scale = Math.min(WIDTH / ((east - west) * squeeze || 1), HEIGHT / (north - south || 1)) / MARGIN;
  return {
    seam, latitude, longitude, spans: [HEIGHT / scale, WIDTH / scale / squeeze],
    x: (degrees) => WIDTH / 2 + (degrees - longitude) * scale * squeeze,
    y: (degrees) => HEIGHT / 2 - (degrees - latitude) * scale,
  };
}

function gridLines(middle, span) {
  const step = GRID_STEPS.find((step) => span / step <= 6) ?? 90;
  const [first, last] = [Math.ceil((middle - span / 2) / step), Math.floor((middle + span / 2) / step)];
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

const angle = (degrees, [positive, negative]) => `${Number(Math.abs(degrees).toFixed(2))}°${degrees > 0 ? positive : degrees < 0 ? negative : ""}`;

const Background = ({ map: { x, y, latitude, longitude, spans } }) => html`
  ${spans[0] >= LEAST_SPAN_WITH_LAND && [-540, -180, 180].map((west) => html`
    <image href="assets/vendor/land.svg" x=${x(west)} y=${y(90)} width=${x(360) - x(0)} height=${y(0) - y(180)} preserveAspectRatio="none" />`)}
  ${gridLines(latitude, spans[0]).filter((degrees) => Math.abs(degrees) <= 90).map((degrees) => html`
    <path class="line" d="M0 ${y(degrees)}H${WIDTH}" /><text x="4" y=${y(degrees) - 4}>${angle(degrees, "NS")}</text>`)}
  ${gridLines(longitude, spans[1]).map((degrees) => html`
    <path class="line" d="M${x(degrees)} 0V${HEIGHT}" /><text x=${x(degrees) + 4} y=${HEIGHT - 5}>${angle(eastOf(degrees, -180), "EW")}</text>`)}`;

export function Plot({ points: { count, shown }, isStale }) {
  const [near, setNear] = useState();
  const { dots, picture } = useMemo(() => {
    const map = projection(shown);
    const dots = shown.map(([id, latitude, longitude]) => ({ id, x: map.x(eastOf(longitude, map.seam)), y: map.y(latitude) }));
    const line = dots.map(({ x, y }) => `M${x.toFixed(1)} ${y.toFixed(1)}h0`).join("");
    return { dots, picture: html`<${Background} map=${map} /><path class="dots" stroke-width=${dots.length > 500 ? 3 : 7} d=${line} />` };
  }, [shown]);
  const dot = dots.includes(near) && near;
  const caption = useCaptions(dot ? [dot.id] : []);

  function dotAt({ clientX, clientY, currentTarget }) {
    const pointer = new DOMPoint(clientX, clientY).matrixTransform(currentTarget.getScreenCTM().inverse());
    const distance = ({ x, y }) => Math.hypot(x - pointer.x, y - pointer.y);
    const nearest = dots.reduce((best, other) => (distance(other) < distance(best) ? other : best));
    return distance(nearest) < REACH && nearest;
  }
  const point = (event) => setNear(dotAt(event) || near);
  // A finger has no way to point, so its first touch only names the dot.
  const open = (event) => (dot && dotAt(event) === dot ? location.assign(link(dot.id)) : point(event));

  return html`
    <figure id="plot" class=${isStale ? "stale" : ""} data-anchor="plot">
      <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="The places of the table's rows" onClick=${open}
        onPointerMove=${(event) => event.pointerType === "mouse" && point(event)}>
        ${picture}${dot && html`<circle cx=${dot.x} cy=${dot.y} r="8" />`}
      </svg>
      <figcaption>
        <small>${counted(count, "row has", "rows have")} a place on Earth${shown.length < count && `, and ${number(shown.length)} are drawn`}.</small>
        ${dot && html` <${EntityLink} id=${dot.id} />`}
      </figcaption>
      <${Failure} error=${caption.error} retry=${caption.retry} />
    </figure>`;
}
