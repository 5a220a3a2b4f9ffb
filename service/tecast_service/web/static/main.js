// The page's one loop: state and loaded answers make a scene, and the scene is drawn.

import { Loader } from "./loader.js";
import { nextFrame, sceneOf } from "./scene.js";
import { Session } from "./session.js";
import { render } from "./vendor/lit.js";
import { page, titleOf } from "./view/page.js";

const BEAT_MS = 500; // Moves the clock and the film, and lets the loader renew what has grown old.

const loader = new Loader(drawSoon);
const session = new Session(draw);
let frame = 0;

function currentScene() {
  return loader.serve((read) => sceneOf(session.state, session.activity, read, Date.now()));
}

function draw() {
  const scene = currentScene();
  render(page(scene, session), document.body);
  document.title = titleOf(scene);
  return scene;
}

/** What an answer leads to is asked for at once, but one drawing does for a bunch of answers. */
function drawSoon() {
  currentScene();
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

setInterval(() => {
  if (document.hidden) return;
  const scene = draw();
  if (scene.activity.playing) session.go({ time: nextFrame(scene) }, "play");
}, BEAT_MS);
drawSoon();
