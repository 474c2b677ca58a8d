import * as v from 'valibot';
import { readConfig } from '../../data/store/config';
import { isLiveGoal, ownerOf, type Task } from '../../domain/automation/items';
import { holderText } from '../../domain/automation/words';
import { listing } from '../../domain/table';
import { oneLine, plural } from '../../domain/text';
import { coordinate } from '../../features/automation/coordinator';
import type { Event } from '../../features/automation/events';
import { find } from '../../features/automation/reducers/family';
import { backlogOf, prunable } from '../../features/automation/rules';
import type { State } from '../../features/automation/state';
import { type Context, defineAction, type Result } from '../action';
import { command, promptText } from '../inputs';
import {
  ALL_OPTION,
  agentName,
  change,
  itemId,
  listInput,
  oneItem,
  ownerInputs,
  ownership,
  SCOPE_OPTION,
  self,
  stateOf,
  titleText,
  visible,
} from './shared';

const AS_OPTION = { '--agent <name>': 'act as this agent (default: you, in an agent)' };
const oneTask = v.object({ id: itemId, agent: agentName });
type OneTask = v.InferOutput<typeof oneTask>;
const MOST_PLANNED = 20;

function named({ id, title }: Task): string {
  return `task ${id}: ${oneLine(title, 200)}`;
}

function backlogNote({ root }: Context, state: State, task: Task, events: Event[]): string {
  const { backlog } = readConfig(root);
  const owner = ownerOf(task);
  const worker = state.loops.items.find((loop) => loop.backlog?.owner === owner);
  if (!backlog || backlogOf(state, owner) < backlog.threshold) return '';
  if (!worker)
    return '\nThe backlog is at its threshold, but no agent is named to work on it: set backlog.agent in config.json.';
  return events.some(({ type }) => type === 'add_loop')
    ? `\nThe backlog is at its threshold: loop ${worker.id} wakes ${worker.agent} to work on it.`
    : '';
}

function move(type: 'complete_task' | 'reopen_task', { id, agent }: OneTask, context: Context): Result {
  const { state, warning } = change(context, { type, id, by: agent ?? self() });
  const task = find(state.tasks, id, 'task');
  const verb = type === 'complete_task' ? 'Completed' : 'Reopened';
  return { message: `${verb} ${named(task)}${warning}`, data: task, next: [command('task', 'claim')] };
}

/** The first task that these events changed. A loop that waits for new tasks may have added more behind it. */
function changedTask(events: Event[]): number {
  return events.find((event) => event.type === 'task_changed')?.task.id ?? 0;
}

const add = defineAction({
  usage: 'task add <title>',
  summary: 'Add a task',
  examples: ['task add "Fix the login test"', 'task add "Update the docs" --scope project'],
  options: {
    '--description <text>': 'what whoever takes it should know',
    '--agent <name>': 'the agent that it stays with (default: you, in an agent)',
    ...SCOPE_OPTION,
  },
  effect: 'changes',
  input: v.object({ title: titleText, description: v.optional(promptText), ...ownerInputs }),
  apply(input, context) {
    const task = { title: input.title, description: input.description, ...ownership(input) };
    const { state, events, warning } = change(context, { type: 'add_task', task });
    const added = find(state.tasks, changedTask(events), 'task');
    const message = `Added ${named(added)}${backlogNote(context, state, added, events)}${warning}`;
    return { message, data: added, next: [command('task', 'claim', added.id)] };
  },
});

const list = defineAction({
  usage: 'task list',
  summary: 'List the tasks',
  examples: ['task list'],
  options: ALL_OPTION,
  effect: 'reads',
  input: listInput,
  apply({ all }, context) {
    const tasks = visible(stateOf(context).tasks, all);
    const rows = tasks.map((task) => [
      task.id,
      task.status,
      ownerOf(task) ?? 'anyone',
      holderText(task, Date.now()),
      task.title,
    ]);
    const empty = 'No tasks. Add one with `mission-control task add TITLE`.';
    return { message: listing(['ID', 'STATUS', 'FOR', 'CLAIM', 'TITLE'], rows, empty), data: { tasks } };
  },
});

const show = defineAction({
  usage: 'task show <id>',
  summary: 'Show a task',
  examples: ['task show 3'],
  effect: 'reads',
  input: oneItem,
  apply({ id }, context) {
    const task = find(stateOf(context).tasks, id, 'task');
    const holder = holderText(task, Date.now());
    const lines = [
      `Task ${id}: ${task.title}`,
      `${task.status}${holder && ` (${holder})`}, for ${ownerOf(task) ?? 'anyone'}, scope ${task.scope}`,
      task.completedAt && `last completed ${new Date(task.completedAt).toISOString()}`,
      task.description,
    ];
    return { message: lines.filter(Boolean).join('\n'), data: task };
  },
});

const claim = defineAction({
  usage: 'task claim [id]',
  summary: 'Take a task, or with no id the oldest free one. The claim lapses after 30 minutes without activity',
  examples: ['task claim 3', 'task claim'],
  options: AS_OPTION,
  effect: 'changes',
  input: v.object({ id: v.optional(itemId), agent: agentName }),
  apply({ id, agent }, context) {
    const { state, events, warning } = change(context, { type: 'claim_task', id, by: agent ?? self() });
    const task = find(state.tasks, id ?? changedTask(events), 'task');
    const message = [`Claimed task ${task.id}: ${task.title}`, task.description].filter(Boolean).join('\n');
    return { message: message + warning, data: task, next: [command('task', 'done', task.id)] };
  },
});

const done = defineAction({
  usage: 'task done <id>',
  summary: 'Complete a task',
  examples: ['task done 3'],
  options: AS_OPTION,
  effect: 'changes',
  input: oneTask,
  apply: (input, context) => move('complete_task', input, context),
});

const reopen = defineAction({
  usage: 'task reopen <id>',
  summary: 'Make a completed or claimed task pending again',
  examples: ['task reopen 3'],
  options: AS_OPTION,
  effect: 'changes',
  input: oneTask,
  apply: (input, context) => move('reopen_task', input, context),
});

const rm = defineAction({
  usage: 'task rm <id>',
  summary: 'Remove a task. A goal that names it fails',
  examples: ['task rm 3 --yes'],
  effect: 'overwrites',
  input: oneItem,
  plan({ id }, context) {
    const state = stateOf(context);
    // A removal that would be refused is refused before the question.
    coordinate(state, { type: 'remove_task', id, by: self() }, { at: Date.now(), leaseMs: 0 });
    const goals = state.goals.items.filter((goal) => isLiveGoal(goal) && goal.tasks.includes(id));
    const lines = goals.map((goal) => `Goal ${goal.id} names it, and will fail: ${oneLine(goal.title, 100)}`);
    return { title: `Remove task ${id}?`, lines: [oneLine(find(state.tasks, id, 'task').title), ...lines], files: [] };
  },
  apply({ id }, context) {
    change(context, { type: 'remove_task', id, by: self() });
    return { message: `Removed task ${id}.`, data: { id, removed: true }, next: [command('task', 'list')] };
  },
});

const prune = defineAction({
  usage: 'task prune',
  summary: 'Remove the completed tasks, except those that a live goal rests on',
  examples: ['task prune --yes'],
  effect: 'overwrites',
  input: v.object({}),
  plan(_, context) {
    const tasks = prunable(stateOf(context), self());
    const rest = tasks.length > MOST_PLANNED ? [`and ${tasks.length - MOST_PLANNED} more`] : [];
    const title = tasks.length ? `Remove ${plural(tasks.length, 'completed task')}?` : 'No task can be pruned.';
    return {
      title,
      lines: [...tasks.slice(0, MOST_PLANNED).map(named), ...rest],
      files: [],
      nothingToDo: !tasks.length,
    };
  },
  apply(_, context) {
    const { events } = change(context, { type: 'prune_tasks', by: self() });
    const pruned = events.flatMap((event) => (event.type === 'drop_tasks' ? event.ids : []));
    return { message: `Pruned ${plural(pruned.length, 'task')}.`, data: { pruned }, next: [command('task', 'list')] };
  },
});

export const TASK_ACTIONS = [add, list, show, claim, done, reopen, rm, prune];
