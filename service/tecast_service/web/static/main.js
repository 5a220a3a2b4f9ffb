// The page's one loop: state and loaded answers make a scene, and the scene is drawn.

import { Loader } from "./loader.js";
import { nextFrame, sceneOf } from "./scene.js";
import { Session } from "./session.js";
import { render } from "./vendor/lit.js";

import { page, titleOf } from "./view/page.js";

const BEAT_MS = 500; // Moves the clock and the film, and lets the loader renew what has grown old.

let frame = 0;
const loader = new Loader(() => {
  // Answers come in bunches, and one drawing does for all.
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(update);
});
const session = new Session(update);

function update() {
  const scene = loader.serve((read) => sceneOf(session.state, session.activity, read, Date.now()));
  render(page(scene, session), document.body);
  document.title = titleOf(scene);
  return scene;
}

setInterval(() => {
  if (document.hidden) return;
  const scene = update();
  if (scene.activity.playing) session.go({ time: nextFrame(scene) }, "play");
}, BEAT_MS);
update();
