// Draws a tmux pane as an SVG. pictures.sh uses it, as in:
//   tmux capture-pane -e -p -t PANE | node scripts/picture.mjs > picture.svg
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import stringWidth from 'string-width';

const THEMES = {
  dark: { paper: '#16181d', ink: '#d7dae0', 31: '#f0717a', 32: '#8fce7a', 33: '#e8c070', 35: '#c792ea', 36: '#62c4d8' },
  light: {
    paper: '#ffffff',
    ink: '#24292f',
    31: '#c4232d',
    32: '#1a7f37',
    33: '#9a6700',
    35: '#8250df',
    36: '#0b7a8c',
  },
};
const [CELL, ROW, MARGIN] = [9, 19, 14];
const theme = THEMES[parseArgs({ options: { light: { type: 'boolean' } } }).values.light ? 'light' : 'dark'];

/** Borders are drawn and not typeset, so they join whatever font the viewer has. Each is relative to its cell. */
const [X, Y] = [CELL / 2, ROW / 2];
const LIGHT_BORDERS = {
  '─': `m0 ${Y}h${CELL}`,
  '│': `m${X} 0v${ROW}`,
  '╭': `m${X} ${ROW}v${X - Y}q0 ${-X} ${X} ${-X}`,
  '╮': `m${X} ${ROW}v${X - Y}q0 ${-X} ${-X} ${-X}`,
  '╰': `m${X} 0v${Y - X}q0 ${X} ${X} ${X}`,
  '╯': `m${X} 0v${Y - X}q0 ${X} ${-X} ${X}`,
};
const HEAVY_BORDERS = Object.fromEntries(Object.values(LIGHT_BORDERS).map((path, at) => ['━┃┏┓┗┛'[at], path]));

const PLAIN = { colour: theme.ink, bold: false, dim: false, inverse: false };
const CODES = {
  0: PLAIN,
  1: { bold: true },
  2: { dim: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  27: { inverse: false },
  39: { colour: theme.ink },
};

/** Runs of characters in one style, each with its place. */
function runsOf(lines) {
  let style = PLAIN;
  return lines.flatMap((line, row) => {
    let column = 0;
    return line.split('\u001b').flatMap((piece, at) => {
      const [, codes, characters] = at ? /^\[([\d;]*)m(.*)/.exec(piece) : [piece, undefined, piece];
      for (const code of codes?.split(';') ?? []) {
        style = { ...style, ...(theme[code] ? { colour: theme[code] } : CODES[Number(code)]) };
      }
      const cells = [...characters].map((character) => {
        const x = MARGIN + column * CELL;
        column += stringWidth(character);
        return { character, x };
      });
      return cells.length ? [{ ...style, cells, y: MARGIN + row * ROW, end: MARGIN + column * CELL }] : [];
    });
  });
}

function draw({ cells, y, end, colour, bold, dim, inverse }) {
  const shade = dim ? ' opacity=".55"' : '';
  const stroke = (borders, width) => {
    const path = cells
      .map(({ character, x }) => (borders[character] ? `M${x} ${y}${borders[character]}` : ''))
      .join('');
    return path && `<path d="${path}" fill="none" stroke="${colour}" stroke-width="${width}"${shade}/>`;
  };
  const isLetter = ({ character }) => character !== ' ' && !LIGHT_BORDERS[character] && !HEAVY_BORDERS[character];
  const words = [];
  for (const [at, cell] of cells.entries()) {
    if (!isLetter(cell)) continue;
    const joins = at > 0 && /^[!-~]{2}$/.test(cells[at - 1].character + cell.character);
    if (joins) words.at(-1).text += cell.character;
    else words.push({ x: cell.x, text: cell.character });
  }
  const escaped = (word) => word.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  const spans = words.map(({ x, text: word }) => `<tspan x="${x}">${escaped(word)}</tspan>`).join('');
  const look = `fill="${inverse ? theme.paper : colour}"${bold ? ' font-weight="bold"' : ''}${shade}`;
  return [
    inverse ? `<rect x="${cells[0].x}" y="${y}" width="${end - cells[0].x}" height="${ROW}" fill="${colour}"/>` : '',
    stroke(LIGHT_BORDERS, 1),
    stroke(HEAVY_BORDERS, 2),
    spans && `<text y="${y + 14}" ${look}>${spans}</text>`,
  ].join('');
}

const lines = (await text(process.stdin)).replace(/\n$/, '').split('\n');
const runs = runsOf(lines);
const [width, height] = [Math.max(...runs.map(({ end }) => end)) + MARGIN, lines.length * ROW + 2 * MARGIN];
const font = 'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15"';
console.log(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" ${font}>
<title>The mission-control dashboard</title>
<rect width="${width}" height="${height}" rx="8" fill="${theme.paper}"/>
${runs.map(draw).filter(Boolean).join('\n')}
</svg>`);
