import { type Evidence, type Goal, isLiveGoal, ownerOf, type Task } from '../../domain/automation/items';
import { holderText, progressText } from '../../domain/automation/words';
import type { FeedData } from '../../domain/feed';
import type { StageRecord, Story } from '../../domain/pipeline/run';
import { STORY_GLYPHS, type StoryView } from '../../domain/pipeline/story-view';
import type { Request } from '../../domain/request';
import { formatDuration, formatSpend, oneLine, plural } from '../../domain/text';
import {
  type Act,
  ago,
  confirming,
  itemLine,
  type List,
  liveFirst,
  paragraphs,
  performing,
  prose,
  type Row,
  statusSpan,
  tally,
  visiting,
} from '../board/rows';
import { askToLand } from '../landing/keys';
import { keeper } from '../parts/kept';
import { gap, type Line, pad, type Span, spaced, span, spread, type Tone } from '../parts/line';
import { apply, report } from '../requests';

const TONES: Record<Story['status'], Tone> = { pending: 'faint', running: 'good', passed: 'good', skipped: 'bad' };
const LEAST_TITLE = 24;

/** The stage while it runs, and then the verdict. */
function standing({ status, stage }: StoryView): string {
  if (status === 'skipped') return 'SKIPPED';
  return status === 'running' && stage ? stage : status;
}

/** The facts keep to columns, and the first ones give way in a narrow pane. */
function storyLine(story: StoryView, width: number): Line {
  const { id, title, status, attempts, harness, cost } = story;
  const columns = [
    pad([span(formatSpend(cost, 0), 'faint')], 7),
    pad([span(harness ?? '', 'faint')], 6),
    pad([span(attempts ? `try ${attempts}` : '', attempts > 1 ? 'warn' : 'faint')], 6),
    pad([span(standing(story), TONES[status])], 9),
  ];
  const facts = spaced(columns.slice(-Math.max(1, Math.floor((width - LEAST_TITLE) / 8))), 1);
  const name = span(title, status === 'skipped' ? 'bad' : 'plain');
  return spread([gap(2), span(STORY_GLYPHS[status], TONES[status]), span(` ${id} `, 'faint'), name], facts, width);
}

function stageLines({ stage, attempt, harness, agent, cost, ms, failure }: StageRecord, width: number): Line[] {
  const mark = failure ? span('✗ ', 'bad') : span('✓ ', 'good');
  const facts = [agent && harness, formatDuration(ms), formatSpend(cost, 0)].filter(Boolean).join('  ');
  return [
    spread(
      [mark, span(stage === 'recheck' ? 'recheck: rebase' : `${attempt ? `try ${attempt}` : 'recheck'}: ${stage}`)],
      [span(facts, 'faint')],
      width,
    ),
    ...prose(failure, width - 2, 'faint').map((line) => [gap(2), ...line]),
  ];
}

function storyDetail(story: StoryView, width: number): Line[] {
  const { title, status, stage, attempts, harness, agent, cost, verdict, setAside, criteria, stages } = story;
  const facts = [
    status === 'skipped' ? 'skipped: it needs a person' : status,
    status === 'running' ? `${stage}, attempt ${attempts}` : attempts > 0 && plural(attempts, 'attempt'),
    harness,
    formatSpend(cost, 0),
  ];
  return paragraphs(
    [
      ...prose(title, width, 'strong'),
      ...prose(facts.filter(Boolean).join(' · '), width, TONES[status]),
      ...prose(oneLine(verdict?.split('\n')[0] ?? '', 2000), width),
      ...prose(setAside && `Its commits are on ${setAside}.`, width, 'faint'),
    ],
    stages.flatMap((record) => stageLines(record, width)),
    criteria.flatMap((criterion) => prose(`· ${criterion}`, width)),
    prose(agent && `Its newest agent is ${agent}.`, width, 'faint'),
    prose(verdict?.split('\n').slice(1).join('\n').trim(), width, 'faint'),
  );
}

function storyRow(goal: number, story: StoryView, acts: Row['acts']): Row {
  const agent = visiting(story.agent);
  return {
    key: `story ${goal} ${story.id}`,
    title: `Story ${story.id}`,
    line: (_, width) => storyLine(story, width),
    detail: (_, width) => storyDetail(story, width),
    acts: { ...acts, agent, open: agent && { ...agent, label: 'open' } },
  };
}

const STALLED = { status: 'blocked', reason: 'Nothing drives it. r resumes it.' } as const;

/** Its engine is started by the runner, so with no runner nothing drives it. */
function isStalled({ run, status }: Goal, hasRunner: boolean): boolean {
  return run && status === 'active' && !hasRunner;
}

/** The command's report would stay on screen, and be out of date a moment later. */
function resuming(id: number, retrySkipped: boolean): Act {
  const request: Request = { action: 'goal resume', input: { id, retrySkipped } };
  return {
    label: retrySkipped ? 'retry skipped' : 'resume',
    async run(ui): Promise<void> {
      const reply = await apply(ui, request);
      if (reply.outcome?.data?.outcome === 'active') ui.say(`✓ Goal ${id} goes on.`, 'good');
      else report(ui, request, reply);
    },
  };
}

function landing({ id, status }: Goal): Act {
  const input = { id, commit: true, check: true, resolve: true, rm: status === 'satisfied' };
  return { label: 'land', run: (ui) => askToLand(ui, { action: 'goal merge', input }) };
}

/** What the keys do to a run, on its own row and on those of its stories. */
function runActs(goal: Goal, stories: readonly StoryView[], hasRunner: boolean): Row['acts'] {
  const { id, run, status } = goal;
  if (!run) return {};
  const isOpen = status === 'active' || status === 'blocked';
  const retrySkipped = status === 'failed' && stories.every((story) => story.status !== 'pending');
  const canResume = status === 'blocked' || status === 'failed' || isStalled(goal, hasRunner);
  const hasBuilt = stories.some((story) => story.status === 'passed' && story.stages.length);
  return {
    resume: canResume ? resuming(id, retrySkipped) : undefined,
    cancel: isOpen ? confirming('cancel it', { action: 'goal cancel', input: { id } }) : undefined,
    land: hasBuilt ? landing(goal) : undefined,
  };
}

function evidenceLines({ criterion, holds, detail }: Evidence, width: number): Line[] {
  const mark = holds ? span('✓ ', 'good') : span('· ', 'faint');
  return prose(`${criterion}: ${detail}`, width - 2).map((line, at) => [at ? gap(2) : mark, ...line]);
}

function goalDetail(goal: Goal, width: number): Line[] {
  const { title, status, reason, evidence, lastCheck } = goal;
  return paragraphs(
    [
      ...prose(title, width, 'strong'),
      ...prose(reason ? `${status}: ${reason}` : status, width, statusSpan(goal).tone),
    ],
    evidence.flatMap((one) => evidenceLines(one, width)),
    prose(lastCheck?.output && `The check last printed:\n${lastCheck.output}`, width, 'faint'),
  );
}

function goalRow(goal: Goal, acts: Row['acts']): Row {
  const { id, title, reason, agent } = goal;
  const facts = (): Span[] => [span(reason, 'faint'), span(progressText(goal)), statusSpan(goal)];
  return {
    key: `goal ${id}`,
    title: `Goal ${id}`,
    line: (_, width) => itemLine(goal, [span(title)], facts(), width),
    detail: (_, width) => goalDetail(goal, width),
    acts: {
      ...acts,
      agent: visiting(agent),
      remove: confirming('archive', { action: 'goal archive', input: { id, rm: goal.run } }),
    },
  };
}

export function goalList(data: FeedData): List {
  const shown = data.automation.goals.filter(({ status }) => status !== 'archived');
  const goals = liveFirst(shown, isLiveGoal);
  const { hasRunner } = data.automation;
  const rows = goals.flatMap((goal) => {
    const stories = data.stories[goal.id] ?? [];
    const acts = runActs(goal, stories, hasRunner);
    const stalled = isStalled(goal, hasRunner);
    const storyRows = stories.map((story) =>
      storyRow(goal.id, stalled && story.status === 'running' ? { ...story, status: 'pending' } : story, acts),
    );
    return [goalRow(stalled ? { ...goal, ...STALLED } : goal, acts), ...storyRows];
  });
  return { title: 'Goals', summary: tally(goals), empty: 'No goals. N adds one.', rows };
}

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
