import { isLiveLoop, isOpenWake, type Loop, type Monitor, type Wake } from '../domain/automation/items';
import { commandText, nextFireText, triggerText } from '../domain/automation/words';
import type { FeedData } from '../domain/feed';
import type { Inputs } from '../domain/request';
import { formatDuration, oneLine } from '../domain/text';
import { Board } from './board/board';
import {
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
} from './board/rows';
import type { Field, Form } from './dialogs/fields';
import type { Entered } from './dialogs/form';
import { firstLines, type Line, span } from './parts/line';
import { startKey } from './starting';
import type { Binding, Screen, Ui } from './ui';

/** How many delivered and dropped wakes are listed below those that wait. */
const PAST_WAKES = 5;

function addressed(agent: string, text: string): Line {
  return [span(agent, 'accent'), span(`  ${oneLine(text, 200)}`)];
}

function loopDetail(loop: Loop, now: number, width: number): Line[] {
  const { status, agent, prompt, trigger, fires, maxFires, lastFiredAt, expiresAt, task, scope } = loop;
  const facts = [
    `Wakes ${agent} ${triggerText(trigger)}`,
    `Fired ${fires} of ${maxFires} times${lastFiredAt === null ? '' : `, last ${ago(lastFiredAt, now)}`}`,
    task && `Each fire adds the task: ${task}`,
    isLiveLoop(loop) && `Expires in ${formatDuration(expiresAt - now)}, scope ${scope}`,
  ];
  const next = status === 'active' ? `, next fire ${nextFireText(loop, now)}` : '';
  return paragraphs(
    [[statusSpan(loop), span(next)], ...facts.flatMap((fact) => prose(fact, width, 'faint'))],
    prose(prompt, width),
  );
}

function loopRow(loop: Loop): Row {
  const { id, status, agent, prompt, trigger, fires, maxFires } = loop;
  const verb = status === 'paused' ? 'resume' : 'pause';
  return {
    key: `loop ${id}`,
    title: `Loop ${id}`,
    line({ state }, width): Line {
      const next = span(nextFireText(loop, state.now), statusSpan(loop).tone);
      const facts = [span(triggerText(trigger), 'faint'), span(`${fires}/${maxFires}`), next];
      return itemLine(loop, addressed(agent, prompt), facts, width);
    },
    detail: ({ state }, width) => loopDetail(loop, state.now, width),
    acts: {
      agent: visiting(agent),
      pause: isLiveLoop(loop) ? performing(verb, { action: `loop ${verb}`, input: { id } }) : undefined,
      remove: confirming('remove', { action: 'loop rm', input: { id } }),
    },
  };
}

function runTime({ startedAt, endedAt }: Monitor, now: number): string {
  return formatDuration((endedAt ?? now) - startedAt);
}

/** The output takes the room that is left, with its newest line last. */
function monitorDetail({ state }: Ui, monitor: Monitor, width: number, height: number): Line[] {
  const { id, agent, onDone, outcome, timeout } = monitor;
  const time = runTime(monitor, state.now);
  const course = outcome ? `: it ${outcome}, in ${time}` : ` for ${time}${timeout ? `, of at most ${timeout}s` : ''}`;
  const most = Math.max(1, Math.floor(height / 8));
  const head = [
    ...firstLines(prose(`$ ${commandText(monitor)}`, width, 'strong'), most),
    [statusSpan(monitor), span(course)],
    ...firstLines(prose(onDone && `Wakes ${agent}: ${onDone}`, width, 'faint'), most),
  ];
  const room = Math.max(1, height - head.length);
  const output = (state.data.outputs[id] ?? []).slice(-room).flatMap((line) => prose(line || ' ', width));
  return [...head, ...(output.length ? output.slice(-room) : [[span('No output.', 'faint')]])];
}

function monitorRow(monitor: Monitor): Row {
  const { id, status, agent, onDone } = monitor;
  const isRunning = status === 'running';
  return {
    key: `monitor ${id}`,
    title: `Monitor ${id}`,
    line({ state }, width): Line {
      const newest = state.data.outputs[id]?.at(-1) ?? '';
      const text = [
        span(oneLine(commandText(monitor), Math.floor(newest ? width / 3 : width))),
        span(`  ${newest}`, 'faint'),
      ];
      const wakes = onDone !== null && span(`wakes ${agent}`, 'faint');
      return itemLine(monitor, text, [wakes, span(runTime(monitor, state.now)), statusSpan(monitor)], width);
    },
    detail: (ui, width, height) => monitorDetail(ui, monitor, width, height),
    acts: {
      agent: visiting(agent),
      remove: isRunning ? confirming('stop', { action: 'monitor stop', input: { id } }) : undefined,
    },
  };
}

function wakeNote({ state: { data } }: Ui, wake: Wake): string {
  if (wake.note || !isOpenWake(wake)) return wake.note ?? '';
  if (!data.automation.hasRunner) return 'no runner is alive';
  const agent = data.agents.find(({ workspace, name }) => workspace === data.workspace && name === wake.agent);
  return agent ? `${agent.name} is ${agent.status}` : '';
}

function wakeRow(wake: Wake): Row {
  const { id, status, agent, cause, text, queuedAt } = wake;
  return {
    key: `wake ${id}`,
    title: `Wake ${id}`,
    line(ui, width): Line {
      const facts = [span(wakeNote(ui, wake), 'faint'), span(ago(queuedAt, ui.state.now)), statusSpan(wake)];
      return itemLine(wake, addressed(agent, cause), facts, width);
    },
    detail(ui, width): Line[] {
      const state = [status, wakeNote(ui, wake)].filter(Boolean).join(': ');
      const origin = `For ${agent}, from ${cause}, ${ago(queuedAt, ui.state.now)}`;
      const head = [...prose(state, width, statusSpan(wake).tone), ...prose(origin, width, 'faint')];
      return paragraphs(head, prose(text, width));
    },
    acts: {
      agent: visiting(agent),
      remove: status === 'waiting' ? confirming('drop', { action: 'wake rm', input: { id } }) : undefined,
    },
  };
}

function automationLists({ automation }: FeedData): List[] {
  const loops = liveFirst(automation.loops, isLiveLoop);
  const monitors = liveFirst(automation.monitors, ({ status }) => status === 'running');
  const open = automation.wakes.filter(isOpenWake);
  const wakes = liveFirst(automation.wakes, isOpenWake).slice(0, open.length + PAST_WAKES);
  return [
    { title: 'Loops', summary: tally(loops), empty: 'No loops. n adds one.', rows: loops.map(loopRow) },
    { title: 'Monitors', summary: tally(monitors), empty: 'No monitors. N runs one.', rows: monitors.map(monitorRow) },
    {
      title: 'Wakes',
      summary: tally(open),
      empty: 'No loop has a prompt waiting for its agent.',
      rows: wakes.map(wakeRow),
    },
  ];
}

const SCOPE: Field<'scope'> = { name: 'scope', label: 'Scope', hint: 'session; or memory, project', kind: 'option' };

const LOOP_FORM: Form<Inputs['loop add']> = {
  title: 'New loop',
  draft: 'loop',
  verb: 'add',
  fields: [
    { name: 'agent', label: 'Agent', hint: 'the one to wake', kind: 'required' },
    { name: 'prompt', label: 'Prompt', hint: 'what it is told each time', kind: 'required' },
    { name: 'every', label: 'Every', hint: 'such as 30s, 5m or 2h', kind: 'asked' },
    { name: 'cron', label: 'Cron', hint: 'such as 0 9 * * 1-5', kind: 'option' },
    { name: 'on', label: 'On event', hint: 'such as agent_end:builder or task_added', kind: 'option' },
    { name: 'maxFires', label: 'Max fires', hint: '100, or 1 for an event alone', kind: 'option' },
    { name: 'task', label: 'Task', hint: 'a task that each fire adds', kind: 'option' },
    SCOPE,
  ],
  request: (input) => ({ action: 'loop add', input }),
};

const MONITOR_FORM: Form<Entered<'monitor add', 'command'>> = {
  title: 'New monitor',
  draft: 'monitor',
  verb: 'run',
  fields: [
    { name: 'command', label: 'Command', hint: 'such as npm test', kind: 'required' },
    { name: 'agent', label: 'Agent', hint: 'the one to wake when it ends', kind: 'option' },
    { name: 'onDone', label: 'Prompt', hint: 'what it is told then', kind: 'option' },
    { name: 'timeout', label: 'Time-out', hint: '300 seconds; 0 for none', kind: 'option' },
    SCOPE,
  ],
  request: ({ command, ...rest }) => ({ action: 'monitor add', input: { ...rest, command: [command] } }),
};

const board = new Board(automationLists);

const KEYS: Binding[] = [
  ...board.browsing("Show the details in full, or a monitor's last 200 lines"),
  startKey({ keys: ['n'], label: 'new loop', help: 'Add a loop' }, LOOP_FORM),
  startKey({ keys: ['N'], label: 'new monitor', help: 'Run a command as a monitor' }, MONITOR_FORM),
  board.acting('pause', 'p', 'Pause or resume a loop', 'Only a loop that has not ended can be paused.'),
  board.acting(
    'remove',
    'x',
    'Remove a loop, stop a monitor or drop a wake, after a question',
    'Select a loop, a running monitor or a waiting wake first. What has ended leaves by itself.',
  ),
  board.acting('agent', 'a', 'Open its agent', 'No agent belongs to this.'),
  startKey(
    {
      keys: ['R'],
      label: (ui) => (ui.state.data.automation.hasRunner ? 'stop runner' : 'start runner'),
      help: 'Start or stop the runner',
      minor: true,
    },
    (ui) => ({ action: 'runner', input: { stop: ui.state.data.automation.hasRunner } }),
  ),
];

export const AUTOMATION: Screen = { ...board.screen('Automation', KEYS), shows: 'outputs' };
