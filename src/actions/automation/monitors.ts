import * as v from 'valibot';
import { sandboxingHarness } from '../../core/harness/lookup';
import { SHOWN_LINES, shownOutput } from '../../data/os/command-output';
import { findAgent } from '../../data/store/workspace';
import { commandText } from '../../domain/automation/words';
import { usageError } from '../../domain/refusal';
import { listing } from '../../domain/table';
import { formatDuration, oneLine } from '../../domain/text';
import { addMonitor } from '../../features/automation/access';
import { monitorFile } from '../../features/automation/paths';
import { find } from '../../features/automation/reducers/family';
import { endMonitor } from '../../features/automation/runner/keeper';
import { defineAction } from '../action';
import { command, promptText, seconds } from '../inputs';
import { wakeWarning } from './loops';
import {
  ALL_OPTION,
  change,
  listInput,
  oneItem,
  ownerInputs,
  ownership,
  runnerWarning,
  SCOPE_OPTION,
  sandboxWarning,
  stateOf,
  visible,
} from './shared';

/** A timer cannot be set much further ahead. */
const MOST_SECONDS = 2_000_000;

const add = defineAction({
  usage: 'monitor add <command...>',
  summary: 'Run a command in the background, and wake an agent when it ends. A single argument is a line for the shell',
  examples: [
    'monitor add --agent auth --on-done "Fix what failed" -- npm test',
    'monitor add --timeout 0 -- "make 2>&1 | tail"',
  ],
  options: {
    '--on-done <prompt>': 'wake the agent with this, the outcome and the end of the output',
    '--agent <name>': 'the agent to wake (default: you, in an agent)',
    '--timeout <seconds>': 'end it after this long; 0 for never (default 300)',
    ...SCOPE_OPTION,
  },
  effect: 'changes',
  input: v.object({
    command: v.pipe(
      v.array(v.string()),
      v.check(([program]) => Boolean(program?.trim()), 'it is empty'),
    ),
    onDone: v.optional(promptText),
    timeout: v.optional(
      v.pipe(seconds, v.maxValue(MOST_SECONDS, `it is over ${MOST_SECONDS} seconds: use 0 for none`)),
      300,
    ),
    ...ownerInputs,
  }),
  apply(input, context) {
    const { root, cwd } = context;
    const owned = ownership(input);
    const { onDone = null, timeout } = input;
    if (onDone && !owned.agent) throw usageError('--on-done needs an agent to wake.', 'Name one with --agent.');
    if (input.agent) findAgent(root, input.agent);
    const unreachable = onDone && owned.agent ? wakeWarning(root, owned.agent) : '';
    const fields = { ...owned, command: input.command, cwd, onDone, timeout };
    const applied = addMonitor(context.workspace, fields, process.env);
    const { monitors } = applied.state;
    const monitor = find(monitors, monitors.nextId - 1, 'monitor');
    const wakes = onDone ? `\n${owned.agent} is woken when it ends.` : '';
    return {
      message: `Monitor ${monitor.id} runs ${oneLine(commandText(monitor))}${wakes}${unreachable}${sandboxWarning(applied)}`,
      data: monitor,
      next: [command('monitor', 'show', monitor.id), command('monitor', 'stop', monitor.id)],
    };
  },
});

const list = defineAction({
  usage: 'monitor list',
  summary: 'List the monitors. Those that ended stay for an hour',
  examples: ['monitor list'],
  options: ALL_OPTION,
  effect: 'reads',
  input: listInput,
  apply({ all }, context) {
    const state = stateOf(context);
    const monitors = visible(state.monitors, all);
    const rows = monitors.map((monitor) => {
      const { id, status, agent, startedAt, endedAt, outcome } = monitor;
      const time = formatDuration((endedAt ?? Date.now()) - startedAt);
      return [id, status, agent ?? '', time, commandText(monitor), outcome ?? ''];
    });
    const empty = 'No monitors. Add one with `mission-control monitor add -- COMMAND`.';
    const header = ['ID', 'STATUS', 'AGENT', 'TIME', 'COMMAND', 'OUTCOME'];
    return { message: listing(header, rows, empty) + runnerWarning(context, state), data: { monitors } };
  },
});

const show = defineAction({
  usage: 'monitor show <id>',
  summary: `Show a monitor, and the last ${SHOWN_LINES} lines of its output`,
  examples: ['monitor show 1'],
  effect: 'reads',
  input: oneItem,
  apply({ id }, context) {
    const monitor = find(stateOf(context).monitors, id, 'monitor');
    const lines = shownOutput(monitorFile(context.root, monitor.tag, 'log'));
    const status = [monitor.status, monitor.outcome].filter(Boolean).join(': it ');
    return {
      message: [`Monitor ${id}: ${commandText(monitor)}`, status, ...lines].join('\n'),
      data: { ...monitor, output: lines.join('\n') },
    };
  },
});

const stop = defineAction({
  usage: 'monitor stop <id>',
  summary: 'End a monitor and all that it started: TERM, then KILL after 5 seconds. Nobody is woken',
  examples: ['monitor stop 1'],
  effect: 'changes',
  input: oneItem,
  plan({ id }, context) {
    const monitor = find(stateOf(context).monitors, id, 'monitor');
    return {
      title: `Stop monitor ${id}?`,
      lines: [oneLine(commandText(monitor)), 'Ends all that it started. Nobody is woken.'],
      files: [],
    };
  },
  async apply({ id }, context) {
    const { state, warning } = change(context, { type: 'stop_monitor', id });
    const monitor = find(state.monitors, id, 'monitor');
    context.progress(`Stopping monitor ${id}`);
    // The runner does the same. From a sandbox, only the runner can.
    if (!sandboxingHarness(context.harnesses)) await endMonitor(context.root, monitor.tag, monitor.keeper);
    return { message: `Stopped monitor ${id}.${warning}`, data: monitor, next: [command('monitor', 'show', id)] };
  },
});

export const MONITOR_ACTIONS = [add, list, show, stop];
