import * as v from 'valibot';
import type { Goal } from '../../domain/automation/items';
import { progressText } from '../../domain/automation/words';
import type { Plan } from '../../domain/plan';
import { listing } from '../../domain/table';
import { oneLine } from '../../domain/text';
import { find } from '../../features/automation/reducers/family';
import { isDriven } from '../../features/stories/drivers';
import { type Context, defineAction, type Result } from '../action';
import { command, promptText, wholeNumber } from '../inputs';
import {
  ALL_OPTION,
  change,
  interval,
  itemIds,
  listInput,
  ownerInputs,
  ownership,
  SCOPE_OPTION,
  stateOf,
  titleText,
  visible,
} from './shared';

function goalText({ id, title, status, reason, evidence, lastCheck }: Goal): string {
  const lines = evidence.map(({ criterion, holds, detail }) => `  ${holds ? '✓' : '·'} ${criterion}: ${detail}`);
  const output = lastCheck?.output ? ['The check last printed:', lastCheck.output] : [];
  return [`Goal ${id}: ${title}`, reason ? `${status}: ${reason}` : status, ...lines, ...output].join('\n');
}

/** What a run last reported is no longer true once a reboot has ended its engine. */
export function withDriver(root: string, goal: Goal): Goal & { driven?: boolean } {
  if (!goal.run || goal.status !== 'active') return goal;
  if (isDriven(root, String(goal.id))) return { ...goal, driven: true };
  return { ...goal, driven: false, reason: `Nothing drives it. Run \`mission-control goal resume ${goal.id}\`.` };
}

const add = defineAction({
  usage: 'goal add <title>',
  summary: 'Add a goal, which is satisfied when all of its criteria hold',
  examples: ['goal add "Ship login" --task 1 --task 2 --check "npm test"', 'goal add "Green build" --monitor 1'],
  lists: {
    '--task <id>': 'this task is completed',
    '--monitor <id>': 'this monitor exits with status 0',
    '--loop <id>': 'this loop is still there, or has reached its cap',
  },
  options: {
    '--min-done <n>': 'this many of the named tasks are enough; with none named, of all tasks',
    '--check <command>': 'this shell command exits with status 0; it runs here, once the rest holds',
    '--max-failures <n>': 'fail when the check has failed after this many changes (default 10)',
    '--stall <interval>': 'count as blocked when nothing has moved for this long (default 1h)',
    '--agent <name>': 'the agent that it stays with (default: you, in an agent)',
    ...SCOPE_OPTION,
  },
  effect: 'changes',
  input: v.object({
    title: titleText,
    task: itemIds,
    monitor: itemIds,
    loop: itemIds,
    minDone: v.optional(wholeNumber(1)),
    check: v.optional(promptText),
    maxFailures: v.optional(wholeNumber(1)),
    stall: v.optional(interval),
    ...ownerInputs,
  }),
  apply(input, context) {
    const { title, task: tasks, monitor: monitors, loop: loops, minDone, check, maxFailures, stall: stallMs } = input;
    const fields = { title, tasks, monitors, loops, minDone, check, maxFailures, stallMs, cwd: context.cwd };
    const { state, warning } = change(context, { type: 'add_goal', goal: { ...fields, ...ownership(input) } });
    const goal = find(state.goals, state.goals.nextId - 1, 'goal');
    return { message: goalText(goal) + warning, data: goal, next: [command('goal', 'show', goal.id)] };
  },
});

const list = defineAction({
  usage: 'goal list',
  summary: 'List the goals',
  examples: ['goal list'],
  options: ALL_OPTION,
  effect: 'reads',
  input: listInput,
  apply({ all }, context) {
    const goals = visible(stateOf(context).goals, all).map((goal) => withDriver(context.root, goal));
    const rows = goals.map((goal) => [
      goal.id,
      goal.driven === false ? 'stalled' : goal.status,
      progressText(goal),
      goal.title,
      goal.reason,
    ]);
    const empty = 'No goals. Add one with `mission-control goal add TITLE --task ID`.';
    return { message: listing(['ID', 'STATUS', 'HOLD', 'TITLE', 'WHY'], rows, empty), data: { goals } };
  },
});

export function showGoal(id: number, context: Context): Result {
  const goal = find(stateOf(context).goals, id, 'goal');
  return { message: goalText(goal), data: goal };
}

export function planArchive(id: number, context: Context): Plan {
  const { title } = find(stateOf(context).goals, id, 'goal');
  return { title: `Archive goal ${id}?`, lines: [oneLine(title), 'It is no longer judged.'], files: [] };
}

export function archiveGoal(id: number, context: Context): Result {
  const { state } = change(context, { type: 'archive_goal', id });
  return { message: `Archived goal ${id}.`, data: find(state.goals, id, 'goal'), next: [command('goal', 'list')] };
}

export const GOAL_ACTIONS = [add, list];
