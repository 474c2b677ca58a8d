import { type ReactElement, useEffect } from 'react';
import type { FeedAgent } from '../../domain/feed';
import { ALWAYS } from '../../domain/question';
import { findAgent } from '../agents/fleet';
import { Modal, modalRoom } from '../dialogs/modal';
import { closing, movement } from '../keys';
import {
  BLANK,
  type Block,
  type Document,
  documentOf,
  endOf,
  isBefore,
  moved,
  type Page,
  type Position,
  pageAt,
  pageEndingAt,
  startOf,
} from '../parts/document';
import { gap, span, toned } from '../parts/line';
import { within } from '../parts/scroll';
import { hangingBlocks } from '../parts/wrapping';
import { type Binding, type Dialog, type Place, Slice, type Ui, type ViewProps } from '../ui';
import { askedBlocks, headingOf, optionBlocks, optionsOf, questionBlocks } from './question-blocks';
import { type Askers, answer, askForOwnWords, askForReason } from './replies';

/** A question that needs more than one key: it is longer than its pane, it has options, or several agents ask. */

const WIDEST = 120;
const END = 'end';

interface Asked {
  /** As they were when the dialog opened. A later question does not take the place of one. */
  agents: readonly FeedAgent[];
  /** The questions are its first section, and each option is one more. */
  document: Document;
  top: Position;
  option: number;
  /** The options that are ticked, where several can be. */
  ticked: readonly number[];
  /** The last block of each question. */
  ends: readonly number[];
  /** The lines that have been on screen, and `END` once the last has. */
  drawn: Set<string>;
  /** Among them are the end of each question, and all that `always` would allow. */
  isRead: boolean;
}

const asked = new Slice<Asked>({
  agents: [],
  ends: [],
  drawn: new Set(),
  document: documentOf([]),
  top: startOf(0),
  option: 0,
  ticked: [],
  isRead: false,
});

function hasOptions(ui: Ui): boolean {
  return asked.of(ui).document.sections > 1;
}

function roomIn(ui: Ui, { width, height } = ui.state.size): ReturnType<typeof modalRoom> {
  return modalRoom(ui, place, { width, height: Math.min(height, ui.state.size.height - 2) }, WIDEST);
}

function pageIn(ui: Ui): Page {
  return pageAt(asked.of(ui).document, asked.of(ui).top, roomIn(ui));
}

function selectOption(ui: Ui, wanted: number): void {
  const { document } = asked.of(ui);
  const option = within(wanted, document.sections - 2);
  const showing = pageEndingAt(document, endOf(option + 1), roomIn(ui));
  const { top } = pageIn(ui);
  const start = startOf(option + 1);
  asked.set(ui, { option, top: isBefore(top, showing) ? showing : isBefore(start, top) ? start : top });
}

function move(ui: Ui, by: number): void {
  const { document, option } = asked.of(ui);
  const { top, rows } = pageIn(ui);
  const showsOptions = rows.some(({ at }) => at.section > 0);
  if (showsOptions && Math.abs(by) === 1 && option + by >= 0) selectOption(ui, option + by);
  else asked.set(ui, { top: moved(document, top, by, roomIn(ui).width) });
}

function isOutdated(ui: Ui): boolean {
  return asked.of(ui).agents.some((agent) => findAgent(ui, agent)?.question?.id !== agent.question?.id);
}

function questionIn(ui: Ui): FeedAgent['question'] | undefined {
  return asked.of(ui).agents[0]?.question;
}

/** An option of a question allows nothing, so it may be chosen at once. */
function whyUnread(ui: Ui): string | undefined {
  if (asked.of(ui).isRead || questionIn(ui)?.kind === 'choice') return undefined;
  return asked.of(ui).drawn.has(END)
    ? 'You have not seen all of it. g goes to its start.'
    : 'There is more below. Space shows it.';
}

export function whyNotAlways(agents: readonly FeedAgent[]): string | undefined {
  const lacking = agents.find(({ question }) => !question?.always);
  return lacking && `${lacking.label} is offered no “always allow” for this by its harness. y answers it once.`;
}

function answering(binding: Omit<Binding, 'run'>, run: (ui: Ui, agents: Askers, key: string) => void): Binding {
  return {
    ...binding,
    dangerous: true,
    unavailable: (ui) => (isOutdated(ui) ? 'This question is no longer open.' : binding.unavailable?.(ui)),
    run(ui, key): void {
      const [first, ...others] = asked.of(ui).agents;
      if (first) run(ui, [first, ...others], key);
    },
  };
}

function takesSeveral(ui: Ui): boolean {
  return questionIn(ui)?.multiple === true;
}

function tick(ui: Ui, option: number): void {
  const { ticked, document } = asked.of(ui);
  if (option >= document.sections - 1) return;
  asked.set(ui, { ticked: ticked.includes(option) ? ticked.filter((other) => other !== option) : [...ticked, option] });
}

function choose(ui: Ui, agents: Askers, option: number): void {
  const [{ question }] = agents;
  const { ticked } = asked.of(ui);
  const choice = ticked.length > 1 ? ticked.map((at) => at + 1).join() : optionsOf(question)[ticked[0] ?? option];
  if (choice !== undefined) void answer(ui, agents, { choice });
}

const place: Place = {
  title: 'In a question',
  bindings: [
    answering(
      {
        keys: ['y'],
        label: 'allow',
        help: 'Allow it, once its end has been on screen',
        when: (ui) => questionIn(ui)?.kind !== 'choice',
        unavailable: whyUnread,
      },
      (ui, agents) => void answer(ui, agents, { choice: 'allow' }),
    ),
    answering(
      {
        keys: ['Y'],
        label: 'always',
        help: 'Always allow it, once what that allows has been on screen',
        when: (ui) => asked.of(ui).agents.some(({ question }) => question?.always),
        unavailable: (ui) => whyNotAlways(asked.of(ui).agents) ?? whyUnread(ui),
      },
      (ui, agents) => void answer(ui, agents, { choice: ALWAYS }),
    ),
    answering({ keys: ['N'], label: 'deny', help: 'Deny it, with a reason' }, askForReason),
    answering(
      {
        keys: ['enter'],
        label: 'choose',
        help: 'Choose the selected option',
        when: hasOptions,
        unavailable: whyUnread,
      },
      (ui, agents) => choose(ui, agents, asked.of(ui).option),
    ),
    answering(
      { keys: [...'123456789'], help: 'Choose that option', when: hasOptions, unavailable: whyUnread },
      (ui, agents, key) => (takesSeveral(ui) ? tick(ui, Number(key) - 1) : choose(ui, agents, Number(key) - 1)),
    ),
    answering(
      {
        keys: ['i'],
        label: 'own words',
        help: 'Answer in your own words',
        when: (ui) => questionIn(ui)?.freeText === true,
      },
      askForOwnWords,
    ),
    {
      keys: [' '],
      label: 'tick',
      help: 'Tick an option, where several can be chosen',
      when: takesSeveral,
      run: (ui) => tick(ui, asked.of(ui).option),
    },
    { keys: [' '], label: 'more', help: 'A page down', run: (ui) => move(ui, Math.max(2, roomIn(ui).height - 1)) },
    ...movement((ui) => roomIn(ui).height - 1, move),
    closing(['esc', 'q'], 'later'),
  ],
};

/** A jump to the end passes over lines, so each one that counts must have been drawn. */
function noteDrawn(ui: Ui, { rows, isLast }: Page, width: number): void {
  const { agents, document, ends, drawn, isRead } = asked.of(ui);
  for (const { at } of rows) if (!at.section) drawn.add([width, at.block, at.line].join());
  if (isLast) drawn.add(END);
  const isShown = (block: number, index: number): boolean => {
    const lines = document.blocks(0)[block]?.lines(width) ?? [];
    const numbers = [...lines.keys()].slice(agents[index]?.question?.always ? 0 : -1);
    return numbers.every((line) => drawn.has([width, block, line].join()));
  };
  if (!isRead && drawn.has(END) && ends.every(isShown)) asked.set(ui, { isRead: true });
}

function QuestionView({ ui, ...size }: ViewProps): ReactElement {
  const { agents, document, top, option, ticked } = asked.of(ui);
  const room = roomIn(ui, size);
  const page = pageAt(document, top, room);
  const { rows, isLast } = page;
  useEffect(() => noteDrawn(ui, page, room.width));
  const lines = rows.map(({ at, line }) => {
    if (!at.section || at.line || at.block) return line;
    const isSelected = at.section === option + 1;
    const marks = [span(isSelected ? '▸' : ' '), span(ticked.includes(at.section - 1) ? '✓' : ' ', 'good')];
    return isSelected ? toned([...marks, ...line.slice(1)], 'selected') : [...marks, ...line.slice(1)];
  });
  const [agent] = agents;
  const title =
    agents.length === 1 && agent?.question
      ? headingOf(agent.label, agent.question)
      : `${agents.length} marked agents ask`;
  const aside = isOutdated(ui) ? [span('no longer open', 'warn')] : isLast ? [] : [span('more ↓', 'warn')];
  return <Modal room={{ ...room, within: size }} title={title} aside={aside} lines={lines} />;
}

export const QUESTION: Dialog = { place, View: QuestionView };

export function openQuestions(ui: Ui, agents: Askers): void {
  const text: Block[] = [];
  const ends = agents.map((agent) => {
    const { question } = agent;
    if (agents.length > 1) text.push(...(text.length ? [BLANK] : []), ...questionBlocks(agent));
    else if (question) text.push(...askedBlocks(question));
    return text.length - 1;
  });
  const [{ question }] = agents;
  const own = agents.length === 1 && question ? optionBlocks(question) : [];
  const options = own.map((blocks) => hangingBlocks([gap(2)], blocks));
  const document = documentOf([options.length || !text.length ? [...text, BLANK] : text, ...options]);
  asked.reset(ui, { agents, document, ends, drawn: new Set() });
  ui.set({ dialog: QUESTION });
}
