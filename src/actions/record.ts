import * as v from 'valibot';
import { type Recording, recordSafely, withRecording } from '../core/record/recording';
import { isReportable, recordReported } from '../core/record/reported';
import {
  createAgentDir,
  isDisabledByVariable,
  register,
  targetBranchByVariable,
  targetsByVariable,
  usableTargets,
} from '../core/record/sessions';
import { inspectTarget, requireCommit } from '../data/git/repo';
import { LineSplitter, textLines } from '../data/os/lines';
import { AgentPaths } from '../data/store/paths';
import type { Workspace } from '../data/store/workspace';
import { EXTERNAL_HARNESS, type Target } from '../domain/agent';
import { parseEvent, parseJson } from '../domain/events';
import { messageOf, Refusal } from '../domain/refusal';
import { plural } from '../domain/text';
import { defineAction } from './action';
import { command, words } from './inputs';

interface Counts {
  events: number;
  skipped: number;
  failed: number;
}

function registerExternal(recording: Recording, named: Target[], { checkout }: Workspace): void {
  const { agent, isNew, spec, state } = recording;
  if (!isNew && spec.harness !== EXTERNAL_HARNESS && state.launch.ours) {
    const message = `${agent.name} is a ${spec.harness} agent that records itself.`;
    throw new Refusal('name_taken', message, 'Choose another name.');
  }
  const paths = [targetsByVariable(), isNew && checkout ? [checkout] : []].find((list) => list.length) ?? [];
  const targets = named.length ? named : usableTargets(recording, paths);
  // Another call of `record` took the last checkpoint.
  recording.note({ event: 'gap' });
  register(recording, { harness: EXTERNAL_HARNESS, headless: true, targets, targetBranch: targetBranchByVariable() });
}

async function recordInput(agent: AgentPaths, prepare: (recording: Recording) => void): Promise<Counts> {
  const counts = { events: 0, skipped: 0, failed: 0 };
  /** Returns how many checkpoints failed. */
  const recordLines = (recording: Recording, lines: string[]): number => {
    prepare(recording);
    const before = recording.state.stats.commitErrors;
    for (const value of lines.map(parseJson)) {
      const event = parseEvent(value);
      const isGood = event !== null && isReportable(event);
      if (isGood) recordReported(recording, event, Object(value));
      counts[isGood ? 'events' : 'skipped']++;
    }
    return recording.state.stats.commitErrors - before;
  };
  const splitter = new LineSplitter({
    lines(bytes) {
      counts.failed += recordSafely(agent, (recording) => recordLines(recording, textLines(bytes))) ?? 1;
    },
    overlong: () => counts.skipped++,
  });
  if (!process.stdin.isTTY) for await (const chunk of process.stdin) splitter.push(chunk);
  if (splitter.pending) splitter.push(Buffer.from('\n'));
  return counts;
}

export const record = defineAction({
  usage: 'record <name>',
  summary: 'Record any other agent from its events, given as JSON lines on standard input',
  examples: ['record my-bot --target . < events.jsonl'],
  lists: { '--target <dir>': 'a git checkout that it edits' },
  effect: 'changes',
  input: v.object({ name: v.string(), target: words }),
  async apply({ name, target }, { workspace }) {
    if (isDisabledByVariable()) {
      if (!process.stdin.isTTY) for await (const _ of process.stdin);
      return {
        message: 'PI_SHADOW_GIT_DISABLED is set, so nothing was recorded.',
        data: { agent: name, events: 0, skipped: 0, failed: 0 },
      };
    }
    const named = target.map(inspectTarget);
    for (const repo of named) requireCommit(repo);
    const agent = new AgentPaths(workspace.root, name);
    let isRegistered = false;
    const registerOnce = (recording: Recording): void => {
      if (!isRegistered) registerExternal(recording, named, workspace);
      isRegistered = true;
    };
    let trouble: string | undefined;
    try {
      withRecording(createAgentDir(workspace, name), registerOnce);
    } catch (error) {
      // The disk failed. Leaving now would break the pipe of the agent that feeds us.
      if (error instanceof Refusal) throw error;
      trouble = `The workspace could not be written: ${messageOf(error)}.`;
    }
    const counts = await recordInput(agent, registerOnce);
    if (trouble) counts.failed ||= 1;
    const problems = [
      trouble,
      counts.skipped > 0 &&
        `Skipped ${plural(counts.skipped, 'line')}: each must be a JSON object with an "event" that an agent can report.`,
      counts.failed > 0 && `${plural(counts.failed, 'checkpoint')} failed: see \`${command('log', name)}\`.`,
    ];
    return {
      message: [`Recorded ${plural(counts.events, 'event')} for ${name}.`, ...problems.filter(Boolean)].join(' '),
      data: { agent: name, dir: agent.dir, ...counts },
      next: [command('log', name)],
    };
  },
});
