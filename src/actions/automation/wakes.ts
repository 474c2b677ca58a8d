import * as v from 'valibot';
import { listing } from '../../domain/table';
import { formatDuration, oneLine } from '../../domain/text';
import { find } from '../../features/automation/reducers/family';
import { defineAction } from '../action';
import { command } from '../inputs';
import { change, oneItem, runnerWarning, stateOf } from './shared';

const list = defineAction({
  usage: 'wake list',
  summary: 'List the wakes that wait, and what became of the last 50',
  examples: ['wake list'],
  effect: 'reads',
  input: v.object({}),
  apply(_, context) {
    const state = stateOf(context);
    const wakes = state.wakes.items;
    const rows = wakes.map(({ id, status, agent, cause, queuedAt, note }) => [
      id,
      status,
      agent,
      cause,
      formatDuration(Date.now() - queuedAt),
      note ?? '',
    ]);
    const header = ['ID', 'STATUS', 'AGENT', 'CAUSE', 'AGE', 'NOTE'];
    const empty = 'No wakes. Loops and monitors make them.';
    return { message: listing(header, rows, empty) + runnerWarning(context, state), data: { wakes } };
  },
});

const rm = defineAction({
  usage: 'wake rm <id>',
  summary: 'Drop a wake that waits',
  examples: ['wake rm 4 --yes'],
  effect: 'overwrites',
  input: oneItem,
  plan({ id }, context) {
    const { agent, cause, text } = find(stateOf(context).wakes, id, 'wake');
    return { title: `Drop the wake of ${agent} by ${cause}?`, lines: [oneLine(text)], files: [] };
  },
  apply({ id }, context) {
    change(context, { type: 'remove_wake', id });
    return { message: `Dropped wake ${id}.`, data: { id, removed: true }, next: [command('wake', 'list')] };
  },
});

export const WAKE_ACTIONS = [list, rm];
