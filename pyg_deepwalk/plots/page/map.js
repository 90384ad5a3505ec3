"use strict";
// The map: drawing, zooming, panning and hovering. Users' text enters only through textContent.

const byId = (id) => document.getElementById(id);
const nodes = JSON.parse(byId("nodes").textContent);
const [canvas, ring, tip] = ["map", "ring", "tip"].map(byId);
const context = canvas.getContext("2d");
const count = nodes.ids.length;
const names = nodes.names ?? nodes.ids;
const rgb = nodes.colours.map((hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)));
const shown = nodes.colours.map(() => true);
const [MIN_ZOOM, MAX_ZOOM] = [0.5, 500];
const HOVER_PIXELS = 10;

const view = { x: 0, y: 0, zoom: 1, width: 0, height: 0 };
const state = { hovered: -1, selected: -1, matches: null, drag: null, pending: false };
let image, pinch;

const scale = () => 0.94 * Math.min(view.width, view.height) * view.zoom;
const screenX = (node) => view.width / 2 + (nodes.x[node] - view.x) * scale();
const screenY = (node) => view.height / 2 + (nodes.y[node] - view.y) * scale();

function redraw() {
  if (state.pending) return;
  state.pending = true;
  requestAnimationFrame(() => {
    state.pending = false;
    draw();
  });
}

// Dots go straight into pixels: a canvas path for each would be many times slower.
function draw() {
  const ratio = devicePixelRatio;
  const [width, height] = [view.width, view.height].map((side) => Math.round(side * ratio) || 1);
  if (image?.width !== width || image.height !== height) {
    Object.assign(canvas, { width, height });
    image = context.createImageData(width, height);
  }
  image.data.fill(255);
  const radius = Math.min(5, Math.max(1.2, 190 / Math.sqrt(count)) * view.zoom ** 0.4) * ratio;
  const dot = disc(radius, state.matches ? 0.12 : 0.9);
  const paint = (node, shape) =>
    stamp(shape, screenX(node) * ratio, screenY(node) * ratio, rgb[nodes.codes[node]]);
  for (let node = 0; node < count; node++) if (shown[nodes.codes[node]]) paint(node, dot);
  const bold = disc(radius + ratio, 1);
  for (const node of state.matches ?? []) if (shown[nodes.codes[node]]) paint(node, bold);
  context.putImageData(image, 0, 0);
  showTip();
}

// A soft-edged disc, as an offset and an opacity for each of its pixels.
function disc(radius, opacity) {
  const reach = Math.ceil(radius);
  const [offsets, alphas] = [[], []];
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(x, y));
      if (cover <= 0) continue;
      offsets.push(4 * (y * image.width + x));
      alphas.push(Math.round(256 * cover * opacity));
    }
  }
  return { reach, offsets, alphas };
}

function stamp({ reach, offsets, alphas }, x, y, colour) {
  const { data, width, height } = image;
  if (x < reach || y < reach || x >= width - reach || y >= height - reach) return;
  const centre = 4 * ((y | 0) * width + (x | 0));
  for (let i = 0; i < offsets.length; i++) {
    const at = centre + offsets[i];
    for (let c = 0; c < 3; c++) data[at + c] += ((colour[c] - data[at + c]) * alphas[i]) >> 8;
  }
}

function showTip() {
  const node = state.hovered >= 0 ? state.hovered : state.selected;
  const [x, y] = [screenX(node), screenY(node)];
  ring.hidden = tip.hidden = !(node >= 0 && x > 0 && y > 0 && x < view.width && y < view.height);
  if (tip.hidden) return;
  const lines = [names[node], nodes.labels?.[node], nodes.names && `id ${nodes.ids[node]}`];
  if (!shown[nodes.codes[node]]) lines.push("Its class is hidden.");
  tip.replaceChildren(...lines.filter(Boolean).map((line) => textElement("div", line)));
  const left = beside(x, tip.offsetWidth, view.width);
  const top = beside(y, tip.offsetHeight, view.height);
  Object.assign(tip.style, { left: `${left}px`, top: `${top}px` });
  Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
}

// Where a box starts that lies next to a place, on the side with more room, and inside the map.
function beside(place, size, room) {
  const start = place > 0.55 * room ? place - 12 - size : place + 12;
  return Math.max(0, Math.min(start, room - size));
}

function textElement(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent, dir: "auto" });
}

function nodeAt(x, y) {
  let [best, least] = [-1, HOVER_PIXELS ** 2];
  for (let node = 0; node < count; node++) {
    const distance = (screenX(node) - x) ** 2 + (screenY(node) - y) ** 2;
    if (distance <= least && shown[nodes.codes[node]]) [best, least] = [node, distance];
  }
  return best;
}

function pan(right, down) {
  view.x -= right / scale();
  view.y -= down / scale();
  redraw();
}

// Keeps the place at (x, y) on the screen where it is.
function zoom(factor, x = view.width / 2, y = view.height / 2) {
  pan(view.width / 2 - x, view.height / 2 - y);
  view.zoom = Math.min(MAX_ZOOM, Math.max(MIN_ZOOM, view.zoom * factor));
  pan(x - view.width / 2, y - view.height / 2);
}

function goTo(node) {
  Object.assign(view, { x: nodes.x[node], y: nodes.y[node], zoom: Math.max(view.zoom, 8) });
  Object.assign(state, { selected: node, hovered: -1 });
  redraw();
}

function onWheel(event) {
  if (event.deltaY > 0 && view.zoom <= MIN_ZOOM) return; // The browser scrolls the page.
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  zoom(Math.exp(-pixels / 400), event.offsetX, event.offsetY);
}

// Two fingers zoom and pan the map. One finger is left to the browser, which scrolls the page.
function onTouch(event) {
  const [a, b] = event.targetTouches;
  const before = pinch;
  pinch = null;
  if (!b) return;
  if (event.cancelable) event.preventDefault();
  const { left, top } = canvas.getBoundingClientRect();
  const [x, y] = [(a.clientX + b.clientX) / 2 - left, (a.clientY + b.clientY) / 2 - top];
  pinch = { x, y, span: Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1 };
  state.drag = null;
  if (!before || event.type !== "touchmove") return;
  pan(x - before.x, y - before.y);
  zoom(pinch.span / before.span, x, y);
}

for (const type of ["touchstart", "touchmove", "touchend", "touchcancel"]) {
  canvas.addEventListener(type, onTouch, { passive: false });
}
canvas.addEventListener("wheel", onWheel, { passive: false });
canvas.onpointerdown = ({ pointerId, offsetX: x, offsetY: y }) => {
  canvas.setPointerCapture(pointerId);
  state.drag = { pointerId, x, y, travel: 0 };
};
canvas.onpointermove = ({ pointerId, pointerType, offsetX: x, offsetY: y }) => {
  const { drag } = state;
  if (pointerType === "touch") {
    if (drag) drag.travel = Math.max(drag.travel, Math.hypot(x - drag.x, y - drag.y));
  } else if (!drag) {
    state.hovered = nodeAt(x, y);
    showTip();
  } else if (drag.pointerId === pointerId) {
    pan(x - drag.x, y - drag.y);
    Object.assign(drag, { x, y, travel: drag.travel + Math.hypot(x - drag.x, y - drag.y) });
  }
};
canvas.onpointerup = ({ offsetX, offsetY }) => {
  if (state.drag?.travel < 4) state.selected = nodeAt(offsetX, offsetY);
  state.drag = null;
  showTip();
};
canvas.onpointerleave = canvas.onpointercancel = () => {
  Object.assign(state, { hovered: -1, drag: null });
  showTip();
};
byId("zoom-in").onclick = () => zoom(2);
byId("zoom-out").onclick = () => zoom(0.5);
byId("reset").onclick = () => {
  Object.assign(view, { x: 0, y: 0, zoom: 1 });
  redraw();
};
new ResizeObserver(() => {
  Object.assign(view, { width: canvas.clientWidth, height: canvas.clientHeight });
  draw();
}).observe(canvas);
