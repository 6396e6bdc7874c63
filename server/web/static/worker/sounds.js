// Each sound is a list of [hertz, seconds]; 0 Hz is a rest. High square waves carry over engines.
import { language } from "./texts.js";

const SOUNDS = {
  warning: { wave: "square", notes: [[1400, 0.18], [0, 0.12], [1400, 0.18]], buzz: [180, 120, 180] },
  danger: { wave: "square", notes: Array(4).fill([[2800, 0.12], [2000, 0.12]]).flat(), buzz: [950] },
  lost: { wave: "triangle", notes: [[900, 0.3], [650, 0.3], [420, 0.6]], buzz: [80, 200, 80, 200, 80] },
  ride_ended: { wave: "triangle", notes: [[1100, 0.2], [750, 0.2], [1100, 0.2], [750, 0.4]], buzz: [400, 150, 400] },
  back: { wave: "sine", notes: [[650, 0.12], [980, 0.2]], buzz: [60] },
};

let audio;
let busyUntil = 0;
let busyWith;

export function unlock() {
  audio ??= new AudioContext();
  // Where it exists, this asks to be heard even with the ringer switched off.
  if (navigator.audioSession) navigator.audioSession.type = "playback";
  return audio.resume();
}

export const canSound = () => audio?.state === "running";

/** True if it was played. A sound that is still playing is not started again. */
export function play(name) {
  const { wave, notes, buzz } = SOUNDS[name];
  if (!canSound()) {
    navigator.vibrate?.(buzz);
    return false;
  }
  if (busyWith === name && audio.currentTime < busyUntil) return true;
  navigator.vibrate?.(buzz);
  let at = audio.currentTime;
  for (const [frequency, seconds] of notes) {
    if (frequency) {
      const tone = new OscillatorNode(audio, { type: wave, frequency });
      tone.connect(audio.destination);
      tone.start(at);
      tone.stop(at + seconds);
    }
    at += seconds;
  }
  [busyWith, busyUntil] = [name, name === "warning" ? at + 0.4 : at];
  return true;
}

export function say(words, { interrupts = true } = {}) {
  if (!window.speechSynthesis || !document.getElementById("speak").checked) return;
  if (interrupts) speechSynthesis.cancel();
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(words), { lang: language }));
}
