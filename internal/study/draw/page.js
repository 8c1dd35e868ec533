"use strict";
// The page holds a panel of the ring for each stage or unit of time. This script
// shows one of them, and marks its part of the space-time diagram.

const element = (id) => document.getElementById(id);
const panels = [...document.querySelectorAll(".panel")];
const last = panels.length - 1;
const slider = element("slider");
const speed = element("speed");
const snapshot = element("snapshot");
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

let current = 0;
let timer = null; // while playing

function show(index) {
  const previous = current;
  current = Math.max(0, Math.min(index, last));
  const panel = panels[current];
  panels[previous].hidden = true;
  panel.hidden = false;

  slider.value = current;
  slider.setAttribute("aria-valuetext", panel.querySelector(".heading").textContent);
  element("position").textContent = `${current + 1} of ${panels.length}`;
  markDiagram(Number(panel.dataset.top), Number(panel.dataset.bottom));
  if (current === previous + 1 && !stillness.matches) {
    slideTokens(panel, panels[previous]);
  }
}

// markDiagram lights the present, fades the future, and scrolls to where they meet.
function markDiagram(top, bottom) {
  const lanes = element("lanes");
  const height = lanes.viewBox.baseVal.height;
  element("present").setAttribute("y", top);
  element("present").setAttribute("height", bottom - top);
  element("future").setAttribute("y", bottom);
  element("future").setAttribute("height", Math.max(height - bottom, 0));

  const diagram = element("diagram");
  const scale = lanes.getBoundingClientRect().height / height;
  const visible = diagram.clientHeight - element("names").getBoundingClientRect().height;
  diagram.scrollTop = Math.min(top * scale, bottom * scale - 0.75 * visible);
}

// slideTokens moves the label of each new message out from its sender.
function slideTokens(panel, previous) {
  const tooltip = (token) => token.parentNode.querySelector("title").textContent;
  const underWay = new Set([...previous.querySelectorAll(".token")].map(tooltip));
  for (const token of panel.querySelectorAll(".token")) {
    if (!underWay.has(tooltip(token))) {
      const [x, y] = token.dataset.from.split(" ");
      const moves = { transform: [`translate(${x}px, ${y}px)`, "none"] };
      token.animate(moves, { duration: speed.value / 2, easing: "ease-out" });
    }
  }
}

function pause() {
  clearTimeout(timer);
  timer = null;
  element("play").textContent = "Play";
}

// play shows a panel, and goes on from it until the end of the run.
function play(index) {
  show(index);
  if (current === last) {
    pause();
    return;
  }
  timer = setTimeout(() => play(current + 1), speed.value);
  element("play").textContent = "Pause";
}

function playOrPause() {
  if (timer !== null) {
    pause();
  } else {
    play(current === last ? 0 : current + 1);
  }
}

function goTo(index) {
  pause();
  show(index);
}

function changeSpeed(by) {
  speed.selectedIndex = Math.max(0, Math.min(speed.selectedIndex + by, speed.length - 1));
}

function showSnapshot() {
  document.body.classList.toggle("no-snapshot", !snapshot.checked);
}

// A presenter's remote control sends Page Up and Page Down.
const keys = new Map([
  [" ", playOrPause],
  ["arrowright", () => goTo(current + 1)],
  ["pagedown", () => goTo(current + 1)],
  ["arrowleft", () => goTo(current - 1)],
  ["pageup", () => goTo(current - 1)],
  ["home", () => goTo(0)],
  ["end", () => goTo(last)],
  ["+", () => changeSpeed(1)],
  ["=", () => changeSpeed(1)],
  ["-", () => changeSpeed(-1)],
  ["s", () => snapshot.click()],
]);

document.addEventListener("keydown", (event) => {
  const action = keys.get(event.key.toLowerCase());
  const forBrowser = event.ctrlKey || event.metaKey || event.altKey;
  const forControl = event.key === " " && event.target.matches("button, select, #snapshot");
  if (action && !forBrowser && !forControl) {
    event.preventDefault();
    action();
  }
});

element("lanes").addEventListener("click", (event) => {
  const toDiagram = element("lanes").getScreenCTM().inverse();
  const y = new DOMPoint(event.clientX, event.clientY).matrixTransform(toDiagram).y;
  goTo(panels.findLastIndex((panel) => Number(panel.dataset.top) <= y));
});

element("back").addEventListener("click", () => goTo(current - 1));
element("step").addEventListener("click", () => goTo(current + 1));
element("play").addEventListener("click", playOrPause);
slider.addEventListener("input", () => goTo(Number(slider.value)));
snapshot.addEventListener("change", showSnapshot);
window.addEventListener("resize", () => show(current));

const hasSnapshot = document.querySelector(".snapshot") !== null;
snapshot.parentNode.hidden = !hasSnapshot;
element("snapshot-key").hidden = !hasSnapshot;
slider.max = last;
showSnapshot();
show(0);
