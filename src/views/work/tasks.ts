import { ownerOf, type Task } from '../../domain/automation/items';
import { holderText } from '../../domain/automation/words';
import type { FeedData } from '../../domain/feed';
import type { Request } from '../../domain/request';
import { ago, itemLine, statusSpan } from '../board/marks';
import { confirming, type List, paragraphs, performing, prose, type Row, tally, visiting } from '../board/rows';
import { keeper } from '../parts/kept';
import { type Line, span } from '../parts/line';

function taskDetail(task: Task, now: number, width: number): Line[] {
  const { title, description, scope, by, loop, createdAt, completedAt } = task;
  const holder = holderText(task, now);
  const source = loop === undefined ? by : `loop ${loop}`;
  const facts = [
    `For ${ownerOf(task) ?? 'any agent'}, scope ${scope}`,
    `Added ${ago(createdAt, now)}${source ? ` by ${source}` : ''}`,
    completedAt !== null && `Last completed ${ago(completedAt, now)}`,
  ];
  return paragraphs(
    [...prose(title, width, 'strong'), [statusSpan(task), span(holder && `: ${holder}`)]],
    prose(description, width),
    facts.flatMap((fact) => prose(fact, width, 'faint')),
  );
}

function taskRow(task: Task): Row {
  const { id, title, status, claimedBy } = task;
  const owner = ownerOf(task);
  const isDone = status === 'completed';
  const reopen: Request = { action: 'task reopen', input: { id } };
  return {
    key: `task ${id}`,
    title: `Task ${id}`,
    line({ state }, width): Line {
      const who = holderText(task, state.now) || (owner ? `for ${owner}` : '');
      return itemLine(task, [span(title, isDone ? 'faint' : 'plain')], [span(who, 'faint'), statusSpan(task)], width);
    },
    detail: ({ state }, width) => taskDetail(task, state.now, width),
    acts: {
      agent: visiting(claimedBy ?? owner),
      toggle: isDone ? performing('reopen', reopen) : performing('done', { action: 'task done', input: { id } }),
      pause: status === 'in_progress' ? performing('release', reopen) : undefined,
      remove: confirming('remove', { action: 'task rm', input: { id } }),
    },
  };
}

/** Tasks can be many, and the feed changes with every event of an agent. */
const lists = keeper<List>();

/** A run's tasks are its stories, which stand under its goal. */
export function taskList(data: FeedData): List {
  const all = data.automation.tasks;
  return lists(all, [], () => {
    const tasks = all.filter(({ run }) => run === undefined);
    return { title: 'Tasks', summary: tally(tasks), empty: 'No tasks. n adds one.', rows: tasks.map(taskRow) };
  });
}
