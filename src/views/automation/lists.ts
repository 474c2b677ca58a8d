import { isLiveLoop, isOpenWake, type Loop, type Monitor, type Wake } from '../../domain/automation/items';
import { commandText, nextFireText, triggerText } from '../../domain/automation/words';
import type { FeedData } from '../../domain/feed';
import { formatDuration, oneLine } from '../../domain/text';
import { ago, itemLine, statusSpan } from '../board/marks';
import {
  confirming,
  type List,
  liveFirst,
  paragraphs,
  performing,
  prose,
  type Row,
  tally,
  visiting,
} from '../board/rows';
import { firstLines, type Line, span } from '../parts/line';
import type { Ui } from '../ui';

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

export function automationLists({ automation }: FeedData): List[] {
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
