import * as v from 'valibot';
import { viewAgent } from '../../core/fleet/agent-reader';
import { agentNames, findAgent } from '../../data/store/workspace';
import { whyOutOfReach } from '../../domain/agent';
import { isLiveGoal, isLiveLoop, isOpenWake, type Loop, SIGNALS, type Trigger } from '../../domain/automation/items';
import { dateText, intervalText, nextFireText, triggerText } from '../../domain/automation/words';
import { nearestName } from '../../domain/names';
import { messageOf, usageError } from '../../domain/refusal';
import { listing } from '../../domain/table';
import { oneLine, plural } from '../../domain/text';
import { find } from '../../features/automation/reducers/family';
import { nextTimer } from '../../features/automation/reducers/loops';
import { type Action, defineAction } from '../action';
import { command, optionalText, promptText, wholeNumber } from '../inputs';
import {
  ALL_OPTION,
  change,
  interval,
  lifetime,
  listInput,
  oneItem,
  ownerInputs,
  ownership,
  runnerWarning,
  SCOPE_OPTION,
  self,
  stateOf,
  titleText,
  visible,
} from './shared';

function cronTrigger(cron: string): Trigger {
  const trigger = { cron: cron.trim(), timezone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  let cause = 'it never comes';
  try {
    if (trigger.cron.length <= 200 && nextTimer(trigger, Date.now()) !== null) return trigger;
  } catch (error) {
    cause = oneLine(messageOf(error).replace(/^\w+: |\.$/g, ''), 160);
  }
  throw usageError(
    `--cron: ${JSON.stringify(cron.slice(0, 80))} cannot be used: ${cause}.`,
    'For example: --cron "*/15 9-17 * * 1-5"',
  );
}

function eventTrigger(text: string, given: string | undefined): Trigger {
  const [name = '', ...rest] = text.split(':');
  const on = SIGNALS.find((signal) => signal === name.trim().toLowerCase().replace(/[.-]/, '_'));
  if (on) return { on, filter: given || rest.join(':') || undefined };
  throw usageError(
    `--on: there is no event ${JSON.stringify(name.slice(0, 80))}.`,
    `For example: --on agent_end:builder. The events: ${SIGNALS.join(', ')}.`,
  );
}

function triggerOf(input: { every?: number; cron?: string; on?: string; filter?: string }): Trigger {
  const { every, cron, on, filter } = input;
  if (every !== undefined && cron !== undefined)
    throw usageError('Give --every or --cron, not both.', 'For example: --every 5m');
  if (filter !== undefined && on === undefined)
    throw usageError('--filter needs --on.', 'For example: --on agent_end --filter builder');
  return {
    everyMs: every,
    ...(cron !== undefined && cronTrigger(cron)),
    ...(on !== undefined && eventTrigger(on, filter)),
  };
}

/** Says so where wakes will not reach the agent as things stand. */
export function wakeWarning(root: string, name: string): string {
  const view = viewAgent(findAgent(root, name));
  const problem = whyOutOfReach(view);
  if (problem) return `\n${problem.message} Its wakes will be dropped.`;
  return view.awaitsUser ? `\n${name} was stopped or rolled back. Nothing wakes it until you send it a message.` : '';
}

/** Whether its timer would reach the cap only after its end. The gap between the next two fires stands for all. */
function endsEarly({ trigger, nextFireAt, expiresAt, maxFires }: Loop): boolean {
  if (nextFireAt === null) return false;
  return nextFireAt + ((nextTimer(trigger, nextFireAt) ?? nextFireAt) - nextFireAt) * (maxFires - 1) > expiresAt;
}

function loopText(loop: Loop): string {
  const { id, agent, trigger, maxFires, createdAt, expiresAt, nextFireAt } = loop;
  const end = `It ends after ${intervalText(expiresAt - createdAt)}, on ${dateText(expiresAt)}`;
  const before = (nextFireAt ?? 0) > expiresAt ? 'its first fire' : `it has fired ${plural(maxFires, 'time')}`;
  const ending = endsEarly(loop)
    ? `${end}, before ${before}. --for makes it last longer, as in --for 365d.`
    : `${end}.`;
  return `Loop ${id} wakes ${agent} ${triggerText(trigger)}, at most ${plural(maxFires, 'time')}.\n${ending}`;
}

function filterWarning(root: string, { on, filter }: Trigger): string {
  const names = agentNames(root);
  if (!on?.startsWith('agent_') || filter === undefined || names.includes(filter)) return '';
  const near = nearestName(filter, names);
  return `\nWarning: there is no agent ${oneLine(filter, 80)}, so it fires only once one has that name. The nearest is ${near}.`;
}

const add = defineAction({
  usage: 'loop add <agent> [prompt]',
  summary: 'Wake an agent with a prompt on a timer or an event. An agent may leave out its own name',
  examples: [
    'loop add ops "Check the deploy" --every 5m --max-fires 12',
    'loop add ops "Sum up the night" --cron "0 9 * * 1-5"',
    'loop add reviewer "Review it" --on agent_end:builder',
  ],
  options: {
    '--every <interval>': 'such as 30s, 5m or 2h',
    '--cron <expression>': 'in your time zone',
    '--on <event>': `EVENT or EVENT:FILTER, of ${SIGNALS.join(', ')}`,
    '--filter <text>': "only for this agent's name, this id, or a title or command that holds this text",
    '--max-fires <n>': 'its cap (default 100, or 1 with --on alone)',
    '--for <duration>': 'when it ends at the latest, such as 30d (default 7d)',
    '--task <title>': 'each fire also adds this task',
    ...SCOPE_OPTION,
  },
  effect: 'changes',
  input: v.object({
    agent: promptText,
    prompt: v.optional(promptText),
    every: v.optional(interval),
    cron: optionalText,
    on: optionalText,
    filter: v.optional(titleText),
    maxFires: v.optional(wholeNumber(1)),
    for: v.optional(lifetime),
    task: v.optional(titleText),
    scope: ownerInputs.scope,
  }),
  apply(input, context) {
    const trigger = triggerOf(input);
    const [agent, prompt] = input.prompt === undefined ? [self(), input.agent] : [input.agent, input.prompt];
    if (agent === null || (input.prompt === undefined && agentNames(context.root).includes(prompt))) {
      throw usageError(
        'A loop needs an agent and a prompt.',
        'For example: mission-control loop add ops "Check the deploy" --every 5m',
      );
    }
    const unreachable = wakeWarning(context.root, agent);
    const { maxFires, for: lifetimeMs, task } = input;
    const fields = { ...ownership({ ...input, agent }), agent, prompt, trigger, maxFires, lifetimeMs, task };
    const { state, warning } = change(context, { type: 'add_loop', loop: fields });
    const loop = find(state.loops, state.loops.nextId - 1, 'loop');
    return {
      message: loopText(loop) + filterWarning(context.root, trigger) + unreachable + warning,
      data: loop,
      next: [command('loop', 'list'), command('loop', 'rm', loop.id)],
    };
  },
});

const list = defineAction({
  usage: 'loop list',
  summary: 'List the loops, with their next fire',
  examples: ['loop list'],
  options: ALL_OPTION,
  effect: 'reads',
  input: listInput,
  apply({ all }, context) {
    const state = stateOf(context);
    const loops = visible(state.loops, all);
    const next = (loop: Loop): string => (loop.status === 'active' ? nextFireText(loop, Date.now()) : '');
    const rows = loops.map((loop) => [
      loop.id,
      loop.status,
      loop.agent,
      triggerText(loop.trigger),
      `${loop.fires}/${loop.maxFires}`,
      next(loop),
      isLiveLoop(loop) ? dateText(loop.expiresAt) : '',
      loop.prompt,
    ]);
    const empty = 'No loops. Add one with `mission-control loop add AGENT PROMPT --every 5m`.';
    const header = ['ID', 'STATUS', 'AGENT', 'TRIGGER', 'FIRES', 'NEXT', 'ENDS', 'PROMPT'];
    return { message: listing(header, rows, empty) + runnerWarning(context, state), data: { loops } };
  },
});

function switching<Verb extends 'pause' | 'resume'>(
  verb: Verb,
  opposite: string,
  summary: string,
): Action<unknown, v.InferInput<typeof oneItem>, `loop ${Verb} <id>`> {
  return defineAction({
    usage: `loop ${verb} <id>`,
    summary,
    examples: [`loop ${verb} 2`],
    effect: 'changes',
    input: oneItem,
    apply({ id }, context) {
      const { state, warning } = change(context, { type: `${verb}_loop`, id });
      const loop = find(state.loops, id, 'loop');
      return { message: `Loop ${id} is ${loop.status}.${warning}`, data: loop, next: [command('loop', opposite, id)] };
    },
  });
}

const rm = defineAction({
  usage: 'loop rm <id>',
  summary: 'Remove a loop, and its waiting wake',
  examples: ['loop rm 2 --yes'],
  effect: 'overwrites',
  input: oneItem,
  plan({ id }, context) {
    const { loops, goals, wakes } = stateOf(context);
    const loop = find(loops, id, 'loop');
    const lines = [
      `${loop.agent}, ${triggerText(loop.trigger)}: ${oneLine(loop.prompt)}`,
      ...(wakes.items.some((wake) => wake.loop === id && isOpenWake(wake)) ? ['Its waiting wake goes too.'] : []),
      ...goals.items
        .filter((goal) => isLiveGoal(goal) && goal.loops.includes(id))
        .map((goal) => `Goal ${goal.id} needs it, and will be blocked.`),
    ];
    return { title: `Remove loop ${id}?`, lines, files: [] };
  },
  apply({ id }, context) {
    change(context, { type: 'remove_loop', id });
    return { message: `Removed loop ${id}.`, data: { id, removed: true }, next: [command('loop', 'list')] };
  },
});

export const LOOP_ACTIONS = [
  add,
  list,
  switching('pause', 'resume', 'Hold a loop, and drop its waiting wake'),
  switching('resume', 'pause', 'Let a paused loop go on. Its timer starts afresh'),
  rm,
];
