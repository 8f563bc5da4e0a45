// Turns a program's output into what a terminal would be left showing: colours are drawn, and a
// progress bar that redraws itself is one line. No sequence can do more than style and place text.

/** @typedef {Record<string, string>} Style CSS properties. */
/** @typedef {{characters: string[], styles: Style[]}} Line */
/** @typedef {{text: string, style: Style}} Run */

/** The cursor moves no further to the right than this, unless text takes it there. */
const columns = 200;
const mostParameters = 32;

// prettier-ignore
const palette = [
  "#4a5163", "#f7616d", "#4cc38a", "#e5b23f", "#6ea8fe", "#c993f0", "#4fc4d4", "#d5dbe7",
  "#7d879c", "#ff8f98", "#7be0ad", "#f5d074", "#9cc4ff", "#e0b8fa", "#86e1ec", "#ffffff",
];

/** @type {Record<number, [property: string, value: string]>} An empty value ends the effect. */
const effects = {
  1: ["font-weight", "bold"],
  2: ["font-weight", "lighter"],
  3: ["font-style", "italic"],
  4: ["text-decoration", "underline"],
  22: ["font-weight", ""],
  23: ["font-style", ""],
  24: ["text-decoration", ""],
  39: ["color", ""],
  49: ["background", ""],
};

/** A control sequence, a title or link, another escape, or a movement. The first may be cut off. */
const sequences =
  // eslint-disable-next-line no-control-regex
  /\x1b\[([0-?]*)[ -/]*([@-~]|$)|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\x07\x08\n\r]/g;

/** @param {number} index One of 256. */
function indexedColour(index) {
  if (index < 16) return palette[index];
  if (index >= 232) return `rgb(${Array(3).fill(8 + 10 * (index - 232))})`;
  const levels = [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6);
  return `rgb(${levels.map((level) => level && 55 + 40 * level)})`;
}

/**
 * @param {Style} before
 * @param {number[]} codes Of "select graphic rendition". They are used up.
 */
function restyle(before, codes) {
  let style = { ...before };
  while (codes.length > 0) {
    const [code] = codes.splice(0, 1);
    const [tens, ones] = [Math.floor(code / 10), code % 10];
    const layer = { 3: "color", 9: "color", 4: "background", 10: "background" }[tens];
    if (code === 0) style = {};
    else if (code in effects) style[effects[code][0]] = effects[code][1];
    else if (layer && ones < 8) style[layer] = palette[ones + (tens > 4 ? 8 : 0)];
    else if (layer && codes.shift() === 5) style[layer] = indexedColour(codes.shift() ?? 0);
    else if (layer) style[layer] = `rgb(${codes.splice(0, 3)})`;
  }
  return style;
}

class Screen {
  /** @type {Line[]} */
  lines = [{ characters: [], styles: [] }];
  #row = 0;
  #column = 0;
  /** @type {Style} */
  #style = {};

  /** @param {string} text */
  print(text) {
    const { characters, styles } = this.lines[this.#row];
    for (const character of text) {
      characters[this.#column] = character;
      styles[this.#column++] = this.#style;
    }
  }

  /** @param {string} character */
  control(character) {
    if (character === "\b") this.#column = Math.max(this.#column - 1, 0);
    if (character === "\r" || character === "\n") this.#column = 0;
    if (character === "\n") this.lines[++this.#row] ??= { characters: [], styles: [] };
  }

  /**
   * @param {string} command The last letter of a control sequence.
   * @param {number[]} numbers
   */
  obey(command, numbers) {
    const steps = numbers[0] || 1;
    const { characters } = this.lines[this.#row];
    if (command === "m") this.#style = restyle(this.#style, numbers);
    if (command === "A" || command === "F") this.#row = Math.max(this.#row - steps, 0);
    if (command === "B" || command === "E")
      this.#row = Math.min(this.#row + steps, this.lines.length - 1);
    if (command === "E" || command === "F") this.#column = 0;
    const { length } = this.lines[this.#row].characters;
    this.#column = Math.min(this.#column, Math.max(length, columns));
    if (command === "C")
      this.#column = Math.max(this.#column, Math.min(this.#column + steps, columns));
    if (command === "D") this.#column = Math.max(this.#column - steps, 0);
    if (command === "G") this.#column = Math.min(steps, columns) - 1;
    if (command !== "K") return;
    if (numbers[0] === 1) characters.fill(" ", 0, Math.min(this.#column + 1, columns));
    else characters.length = numbers[0] === 2 ? 0 : Math.min(characters.length, this.#column);
  }
}

/** @param {string} output */
function screenOf(output) {
  const screen = new Screen();
  let end = 0;
  for (const { 0: sequence, 1: numbers, 2: command, index } of output.matchAll(sequences)) {
    screen.print(output.slice(end, index));
    end = index + sequence.length;
    if (command)
      screen.obey(command, numbers.replaceAll("::", ":").split(/[;:]/, mostParameters).map(Number));
    else screen.control(sequence);
  }
  screen.print(output.slice(end));
  return screen.lines;
}

/**
 * The last line has runs of its own, so that those before it only ever grow.
 * @param {string} output
 * @returns {Run[]}
 */
export function styledRuns(output) {
  const lines = screenOf(output);
  /** @type {Run[]} */
  const runs = [{ text: "", style: {} }];
  lines.forEach(({ characters, styles }, row) => {
    let run = runs[runs.length - 1];
    if (row > 0) run.text += "\n";
    if (row === lines.length - 1) runs.push((run = { text: "", style: run.style }));
    for (let column = 0; column < characters.length; ++column) {
      const style = styles[column] ?? run.style;
      if (style !== run.style) runs.push((run = { text: "", style }));
      run.text += characters[column] ?? " ";
    }
  });
  return runs.filter(({ text }) => text);
}

/** @param {string} output Its last line that is not blank, as plain text. */
export function lastLine(output) {
  const texts = screenOf(output).map(({ characters }) =>
    Array.from(characters, (each) => each ?? " ")
      .join("")
      .trim(),
  );
  return texts.findLast(Boolean) ?? "";
}
