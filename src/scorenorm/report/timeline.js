// A click plays a turn to its end, and a second click stops it.
let playing = null;

function stop() {
  if (!playing) return;
  clearInterval(playing.timer);
  playing.audio.pause();
  playing.turn.classList.remove("playing");
  playing = null;
}

function play(turn) {
  const channel = turn.closest(".channel"), audio = channel.querySelector("audio");
  const start = Number(turn.dataset.start), end = Number(turn.dataset.end);
  const timer = setInterval(() => {
    turn.style.setProperty("--played", `${100 * (audio.currentTime - start) / (end - start)}%`);
    if (audio.currentTime >= end || audio.ended) stop();
  }, 30);
  playing = { turn, audio, timer };
  turn.classList.add("playing");
  audio.currentTime = start;
  audio.play().catch(error => {
    if (error.name === "AbortError") return; // another click came first
    stop();
    channel.querySelector(".problem").textContent =
      "This browser cannot play the recording, or its file has moved.";
  });
}

addEventListener("click", event => {
  const turn = event.target.closest(".turn"), again = playing?.turn === turn;
  if (!turn) return;
  stop();
  if (!again) play(turn);
});
