import { MODE_MEANINGS } from '../../../domain/prompt';
import { oneLine, visible, withTilde } from '../../../domain/text';
import { findAgent } from '../../agents/fleet';
import { clip, type Line, listRow, type Piece, pad, spaced, span } from '../../parts/line';
import { pathLine } from '../../parts/paths';
import { textOf } from '../../parts/typing';
import type { Ui } from '../../ui';
import { filling, isInPrompt, typedHere } from '../filling';
import { addresseeOf, answerTo } from './looking-up';
import { meaningOf, refusalText } from './meaning';
import { type Menu, menuOf, selectedRow } from './menu';

function modeLine(ui: Ui): Line | undefined {
  const { form, extras } = filling.of(ui);
  const { harness } = addresseeOf(ui);
  const [modes, current] = [ui.lookups.modesOf(harness), findAgent(ui, form?.agent)?.mode];
  if (!extras.mode) return modes.length ? [span(current ?? "the harness's usual one", 'faint')] : undefined;
  if (!modes.includes(extras.mode)) return [span(`${extras.mode}, which ${harness} does not have`, 'bad')];
  const from = current && current !== extras.mode ? `${current} → ` : '';
  return spaced([[span(from, 'faint'), span(extras.mode, 'special')], span(MODE_MEANINGS[extras.mode], 'faint')]);
}

/** What goes with the prompt, as rows under it. */
export function extraRows(ui: Ui, width: number): [label: string, line: Line][] {
  const { form, extras } = filling.of(ui);
  if (!form?.drives) return [];
  const rows = extras.images.map((path): [string, Line] => [
    'Image',
    pathLine(visible(withTilde(path, ui.settings.home)), width, 'special'),
  ]);
  const mode = modeLine(ui);
  if (extras.model) rows.push(['Model', [span(extras.model, 'special')]]);
  return mode ? [...rows, ['Mode', mode]] : rows;
}

export function menuLines({ of, rows, at }: Menu, first: number, count: number, width: number): Line[] {
  const column = Math.min(Math.max(...rows.map(({ name }) => span(name).width)), Math.ceil(width * 0.6));
  return rows.slice(first, first + count).map(({ name, detail }, row) => {
    const line =
      of === 'files'
        ? pathLine(visible(name).replaceAll('\n', '↵'), width - 2)
        : spaced([pad([span(name)], column), span(oneLine(detail), 'faint')]);
    return listRow(clip(line, width - 2), width, first + row === at);
  });
}

/** What Enter does where that is not the form's usual verb. */
export function enterVerb(ui: Ui): string | undefined {
  const [row, meaning] = [selectedRow(ui), meaningOf(ui)];
  if (row && !row.goesAhead) return 'choose';
  if (row && menuOf(ui)?.of === 'commands') return `run ${row.name}`;
  if (meaning.kind === 'model') return 'choose';
  if (meaning.kind === 'refused') return '';
  return meaning.kind === 'command' ? `run /${oneLine(meaning.name, 30)}` : undefined;
}

function meaningNote(ui: Ui): Piece | undefined {
  const [row, meaning] = [selectedRow(ui), meaningOf(ui)];
  if (row && menuOf(ui)?.of === 'commands')
    return { text: row.goesAhead ? `Enter runs ${row.name}.` : 'Enter lists the models.', tone: 'good' };
  // A lone slash has only opened the list.
  if (meaning.kind === 'refused' && textOf(typedHere(ui)) === '/') return undefined;
  switch (meaning.kind) {
    case 'plain':
      return undefined;
    case 'loading':
      return { text: 'Listing the commands… Enter runs this if it names one.', tone: 'faint' };
    case 'text':
      return { text: `It is sent as text. ${meaning.why}.`, tone: 'warn' };
    case 'refused':
      return { text: refusalText(meaning.why), tone: 'warn' };
    case 'model': {
      const model = (isInPrompt(ui) && row?.name) || meaning.model;
      return {
        text: model ? `Enter changes the model to ${model}.` : 'Choose a model, or type its name.',
        tone: 'good',
      };
    }
    case 'command': {
      const { name, known, problem } = meaning;
      if (known) return { text: `Enter runs /${`${name} ${known.hint ?? ''}`.trim()}.`, tone: 'good' };
      const text = `Enter tries it as a command; begin with a space to send text. There is no list: ${problem}`;
      return { text, tone: 'warn' };
    }
  }
}

/** Says before Enter what will happen, or why a list is empty. */
export function noteOf(ui: Ui): Piece | undefined {
  const menu = menuOf(ui);
  const found = menu && answerTo(ui, menu.lookup);
  if (menu?.of === 'choices' && !found) return { text: 'Asking gh for issues and pull requests…', tone: 'faint' };
  if (menu?.of === 'choices' && found?.problem)
    return { text: `Only branches are listed: ${oneLine(found.problem)}`, tone: 'faint' };
  if (!menu || menu.rows.length || (menu.of === 'commands' && meaningOf(ui).kind === 'loading')) return meaningNote(ui);
  if (!found) return { text: `Listing the ${menu.of}…`, tone: 'faint' };
  if (found.problem && menu.of !== 'commands') return { text: `There is no list: ${found.problem}`, tone: 'warn' };
  return meaningNote(ui);
}
