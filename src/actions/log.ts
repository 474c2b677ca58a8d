import * as v from 'valibot';
import { turnChecks } from '../core/checks/check-history';
import { changesAlong } from '../data/git/trees/compare';
import { folderTree } from '../data/git/trees/tree';
import { readTimeline } from '../data/store/audit-tail';
import type { LoadedAgent } from '../data/store/loaded-agent';
import { loadAgent } from '../data/store/workspace';
import { CHECK_GLYPHS, type CheckView } from '../domain/check';
import { checkpointId } from '../domain/checkpoint';
import { table } from '../domain/table';
import { formatSpend, listSome, oneLine } from '../domain/text';
import { lineOf, type Mark, type Turn } from '../domain/timeline';
import { defineAction } from './action';

/** The logs of pi-shadow-git name neither a turn's commit nor its files. */
function fillFromCheckpoints(agent: LoadedAgent, turns: Turn[]): void {
  const { ledger } = agent;
  const lacking = new Map(turns.filter(({ commit }) => !commit).map((turn) => [turn.turn, turn]));
  const last = ledger.findLastIndex(({ kind, turn }) => kind === 'turn' && lacking.has(turn ?? -1));
  const points = ledger.slice(0, last + 1);
  const changes = changesAlong(
    folderTree(agent),
    points.flatMap(({ trees }) => trees.slice(0, 1)),
  );
  for (const [at, { kind, turn: number, commit }] of points.entries()) {
    const turn = kind === 'turn' && lacking.get(number ?? -1);
    if (turn) Object.assign(turn, { commit, files: changes[at - 1]?.map(({ path }) => path) ?? [] });
  }
}

function row(turn: Turn, undone: boolean, check: CheckView | null): (string | number)[] {
  const tools = turn.tools.map(({ tool, state }) => (state === 'failed' ? `${tool} ✗` : tool)).join(', ');
  const flags = [
    check && `${CHECK_GLYPHS[check.state]} checks ${check.state}`,
    undone && 'undone',
    turn.endedAt === null && 'not ended',
    turn.problem,
    turn.skipped.length > 0 && `skipped ${turn.skipped}`,
    turn.lost.length > 0 && `gone for good: ${listSome(turn.lost)}`,
  ];
  return [
    turn.turn,
    turn.commit?.slice(0, 7) ?? '-',
    oneLine(tools || turn.reply || 'no tools', 48),
    turn.added || turn.removed ? `+${turn.added} −${turn.removed}` : oneLine(listSome(turn.files, 2), 48),
    formatSpend(turn.cost, turn.tokens),
    flags.filter(Boolean).join('; '),
  ];
}

function markText({ kind, text, checkpoint }: Mark): string {
  const id = kind === 'checkpoint' ? ` (${checkpoint})` : ` (what it replaced is ${checkpoint})`;
  return `    └ ${oneLine(text)}${checkpoint ? id : ''}`;
}

function logText(turns: Turn[], marks: Mark[], line: Set<number>, checkOf: (turn: number) => CheckView | null): string {
  const rows = table(turns.map((turn) => row(turn, !line.has(turn.turn), checkOf(turn.turn)))).split('\n');
  const marksAfter = (turn: number | null): string[] => marks.filter(({ after }) => after === turn).map(markText);
  const lines = turns.flatMap(({ turn, prompt, cause }, at) => [
    ...(prompt === null ? [] : [`» ${cause ? `[${oneLine(cause)}] ` : ''}${oneLine(prompt, 100)}`]),
    `  ${rows[at]}`,
    ...marksAfter(turn),
  ]);
  return [...marksAfter(null), ...lines].join('\n') || 'No turns yet.';
}

export const log = defineAction({
  usage: 'log <agent>',
  summary: "List an agent's turns, oldest first",
  examples: ['log auth', 'log auth --json'],
  effect: 'reads',
  input: v.object({ agent: v.string() }),
  apply({ agent: name }, { root }) {
    const agent = loadAgent(root, name);
    const timeline = readTimeline(agent.audit);
    fillFromCheckpoints(agent, timeline.turns);
    const line = lineOf(timeline);
    const checkOf = turnChecks(agent);
    const described = timeline.turns.map((each) => {
      const { turn, commit, startedAt, endedAt, prompt, errors, files, cost } = each;
      const { tokens, cause, reply, problem, skipped, lost } = each;
      const facts = { turn, commit, startedAt, endedAt, prompt, toolCalls: each.tools.length, errors, files, cost };
      return { ...facts, undone: !line.has(turn), check: checkOf(turn), tokens, cause, reply, problem, skipped, lost };
    });
    return {
      get message(): string {
        return logText(timeline.turns, timeline.marks, line, checkOf);
      },
      data: {
        agent: name,
        turns: described.filter(({ endedAt }) => endedAt !== null),
        unfinished: described.filter(({ endedAt }) => endedAt === null),
        checkpoints: agent.ledger
          .filter(({ commit, dropped }) => commit && !dropped)
          .map(({ id, kind, turn, at }) => ({ id: checkpointId({ id }), kind, turn, ts: at })),
      },
    };
  },
});
