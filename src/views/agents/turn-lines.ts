import type { AgentView } from '../../domain/agent';
import type { LogLine, TurnPatch } from '../../domain/feed';
import { formatDuration, formatSpend, listSome, oneLine, plural } from '../../domain/text';
import type { ToolUse, Turn } from '../../domain/timeline';
import { firstLines, gap, type Line, spaced, span, spread, toned, wrap } from '../parts/line';
import { patchLines, type RawLine } from '../parts/patch';
import { changeCounts } from './agent-lines';
import type { Entry, Outline } from './turns';

const MOST_TEXT_CHARACTERS = 4000;
const MOST_TOOLS = 200;

/** "read ×3, bash ✗", or the one tool with what it was called on. */
function toolSummary({ tools, reply, problem, closedAt }: Turn): Line {
  const [only] = tools;
  if (problem) return [span(`✗ ${oneLine(problem, 200)}`, 'bad')];
  if (!only) return [span(reply ? oneLine(reply, 200) : closedAt === null ? 'thinking' : 'no tools', 'faint')];
  const failed = tools.some(({ state }) => state === 'failed') && span('✗', 'bad');
  if (tools.length === 1) return spaced([span(only.tool), failed, span(oneLine(only.subject, 200), 'faint')], 1);
  const counts = new Map<string, number>();
  for (const { tool } of tools) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  return spaced([span([...counts].map(([tool, n]) => (n > 1 ? `${tool} ×${n}` : tool)).join(', ')), failed], 1);
}

function commitOf(turn: Turn, agent: AgentView, { namesCommits }: Outline): Line {
  if (turn.commit) return [span(turn.commit.slice(0, 7), 'faint')];
  if (turn.endedAt !== null) return namesCommits ? [span('unsaved', 'warn')] : [];
  const isLive = turn.closedAt === null && (agent.status === 'running' || agent.status === 'waiting');
  return [isLive ? span(agent.status, agent.status === 'running' ? 'good' : 'warn') : span('cut off', 'warn')];
}

function promptLead({ cause }: Turn): string {
  return cause ? `» (${cause}) ` : '» ';
}

export function entryLine(entry: Entry, outline: Outline, agent: AgentView, width: number): Line {
  const digits = String(outline.turns.at(-1)?.turn ?? 0).length;
  if (entry.kind === 'start') return [span('start', 'faint')];
  if (entry.kind === 'mark') {
    const { text, checkpoint = '' } = entry.mark;
    return spread([gap(digits + 1), span(`└ ${oneLine(text, 200)}`, 'special')], [span(checkpoint, 'faint')], width);
  }
  const { turn } = entry;
  const undone = !outline.standing.has(turn.turn);
  if (entry.kind === 'prompt')
    return [span(promptLead(turn) + oneLine(turn.prompt ?? '', 200), undone ? 'faint' : 'strong')];
  const parts = [span(String(turn.turn).padStart(digits)), commitOf(turn, agent, outline), toolSummary(turn)];
  const left = spaced(parts, width < 44 ? 1 : 2);
  return undone ? toned(spread(left, [span('undone')], width), 'faint') : spread(left, changeCounts(turn), width);
}

export function logLine({ graph, commit, refs, subject }: LogLine): Line {
  const branches = refs !== '' && span(`(${refs.replace('HEAD -> ', '')})`, 'accent');
  const tone = /:(turn-\d+|start)\]/.test(subject) || !subject.startsWith('[') ? 'plain' : 'special';
  return [span(graph + commit, 'faint'), gap(1), ...spaced([branches, span(subject, tone)], 1)];
}

export function turnTitle(turn: Turn | undefined): Line {
  if (!turn) return [span('Start', 'strong')];
  const took = turn.endedAt !== null && formatDuration(turn.endedAt - turn.startedAt);
  const facts = [turn.commit?.slice(0, 7), took, formatSpend(turn.cost, turn.tokens)].filter(Boolean);
  return [span(`Turn ${turn.turn}`, 'strong'), span(facts.map((fact) => ` · ${fact}`).join(''), 'faint')];
}

function toolLines({ tool, subject, state, message }: ToolUse, column: number, width: number): Line[] {
  const mark = { ok: span('✓', 'good'), failed: span('✗', 'bad'), running: span('▸', 'accent') }[state];
  const room = width - column - 3;
  const [head = [], ...rest] = firstLines(wrap(oneLine(subject), room), 3);
  const error = state === 'failed' && message ? firstLines(wrap(message.slice(0, 600).trim(), room, 'bad'), 4) : [];
  const more = [...rest, ...error].map((line) => [gap(column + 3), ...line]);
  return [[mark, span(` ${tool.padEnd(column)} `, 'accent'), ...head], ...more];
}

function paragraphs(blocks: Line[][]): Line[] {
  return blocks.filter(({ length }) => length).flatMap((block, at) => (at ? [[], ...block] : block));
}

function turnStory(turn: Turn, width: number): Line[] {
  const text = (words: string | null | false, tone: RawLine['tone'], lead = ''): Line[] =>
    words ? wrap(lead + words.slice(0, MOST_TEXT_CHARACTERS).trim(), width, tone) : [];
  const tools = turn.tools.slice(0, MOST_TOOLS);
  const column = Math.min(12, Math.max(0, ...tools.map(({ tool }) => tool.length)));
  return paragraphs([
    firstLines(text(turn.prompt, 'strong', promptLead(turn)), 12),
    text(turn.reply, 'plain'),
    tools.flatMap((use) => toolLines(use, column, width)),
    text(turn.tools.length > MOST_TOOLS && `and ${plural(turn.tools.length - MOST_TOOLS, 'more tool')}`, 'faint'),
    text(turn.problem, 'bad', '✗ '),
    text(turn.skipped.length > 0 && listSome(turn.skipped), 'warn', 'Not in the checkpoint: '),
  ]);
}

function startStory({ dir, targets }: AgentView, width: number): Line[] {
  const places = [`Folder: ${dir}`, ...targets.map((target) => `Target: ${target}`)];
  return paragraphs([wrap('The state before turn 0.', width), places.flatMap((text) => wrap(text, width, 'faint'))]);
}

const parsed = new WeakMap<TurnPatch, RawLine[]>();

export interface Detail {
  count: number;
  slice(first: number, count: number): Line[];
}

/** What a turn was asked, said, called and changed. */
export function turnDetail(agent: AgentView, turn: Turn | undefined, patch: TurnPatch | null, width: number): Detail {
  const story = turn ? turnStory(turn, width) : startStory(agent, width);
  const own = turn && patch?.turn === turn.turn && (turn.closedAt !== null || patch.text) ? patch : undefined;
  const changes = own ? (parsed.get(own) ?? patchLines(own.text)) : [];
  if (own) parsed.set(own, changes);
  const why = agent.hasRepo ? own?.note : 'This agent has no repo of its own, so it has no checkpoints.';
  const note = own && (why || !changes.length) ? wrap(why ?? 'No files changed.', width, 'faint') : [];
  const head = paragraphs([story, note]);
  if (head.length && changes.length) head.push([]);
  return {
    count: head.length + changes.length,
    slice: (first, count) => [
      ...head.slice(first, first + count),
      ...changes
        .slice(Math.max(0, first - head.length), Math.max(0, first + count - head.length))
        .map(({ text, tone }) => [span(text, tone)]),
    ],
  };
}
