import { quote } from 'shell-quote';
import * as v from 'valibot';
import { cancelChecks, checkAgent } from '../core/checks/check-agent';
import { lastPassingTurn } from '../core/checks/search';
import { requireCommands, suiteOf } from '../core/checks/suite';
import { viewAgent } from '../core/fleet/agent-reader';
import { sendFailure } from '../core/runtime/send-failure';
import { interruptible } from '../data/os/interruption';
import { configPath, readConfig } from '../data/store/config';
import { editConfig } from '../data/store/edit-config';
import { LoadedAgent } from '../data/store/loaded-agent';
import type { AgentPaths } from '../data/store/paths';
import { requireTrusted, withTrusted } from '../data/store/project';
import { findAgent, loadAgent } from '../data/store/workspace';
import { whyOutOfReach } from '../domain/agent';
import { failureText, type Suite } from '../domain/check';
import type { Point } from '../domain/checkpoint';
import type { Plan } from '../domain/plan';
import { refuse, usageError } from '../domain/refusal';
import { lastLines, linesToSay, plural } from '../domain/text';
import { pointName } from '../domain/timeline';
import { type Context, defineAction, type Result } from './action';
import { command, flag, sandboxKind, seconds, turn, words } from './inputs';

const SHOWN_LINES = 60;

const CheckSchema = v.object({
  agent: v.string(),
  turn: v.optional(turn),
  command: v.pipe(
    words,
    v.check((argv) => argv[0]?.trim() !== '', 'it is empty'),
  ),
  force: flag,
  send: flag,
  cancel: flag,
  save: flag,
  auto: v.optional(v.picklist(['on', 'off'], 'expected on or off')),
  timeout: v.optional(seconds),
  sandbox: sandboxKind,
});
type CheckInput = v.InferOutput<typeof CheckSchema>;

/** Finds the turn that "passing" stands for, which may run the checks. An `approved` plan has found it already. */
export function resolvePoint<T extends Point | undefined>(
  name: string,
  point: T | 'passing',
  context: Context,
  approved?: Plan,
): Promise<T | Point> {
  if (point !== 'passing') return Promise.resolve(point);
  const found = approved?.data?.turn;
  if (typeof found === 'number' || found === null) return Promise.resolve(found);
  return interruptible((stop) => lastPassingTurn(loadAgent(context.root, name), { ...context, stop }));
}

/** A single word is a shell line already. */
function lineOf({ command: argv }: CheckInput): string | undefined {
  return argv.length > 1 ? quote(argv) : argv[0];
}

function suiteFor(input: CheckInput, agent: LoadedAgent): Suite {
  const config = requireTrusted(agent.requireConfig(), agent.project);
  const sandbox = input.sandbox ?? config.checks.sandbox;
  const suite = suiteOf({ ...config, checks: { ...config.checks, sandbox } }, agent);
  const line = input.save ? undefined : lineOf(input);
  const timeoutSeconds = input.timeout ?? suite.timeoutSeconds;
  return requireCommands({ ...suite, commands: line ? [line] : suite.commands, timeoutSeconds }, agent);
}

/** Returns what the user must be told of it. */
function saveChoices(input: CheckInput, agent: LoadedAgent): string[] {
  const { save, auto } = input;
  const test = save ? lineOf(input) : undefined;
  if (save && !test)
    throw usageError('--save needs a command.', `For example: ${command('check', agent.name)} --save -- npm test`);
  if (auto === 'on' && !test) requireCommands(suiteOf(withTrusted(readConfig(agent.root), agent.project)), agent);
  if (!test && !auto) return [];
  if (test) editConfig(agent.root, [['checks.test', test]]);
  if (auto) editConfig(agent.root, [['checks.auto', auto === 'on']]);
  return linesToSay([
    test && `Saved \`${test}\` as the test check in ${configPath(agent.root)}.`,
    auto === 'on' && 'From now on, checks run whenever a prompt ends.',
    auto === 'off' && 'Checks run only when you ask.',
  ]);
}

function offerOfAuto({ config, name }: LoadedAgent, input: CheckInput): string[] {
  if (config.checks.auto !== undefined || (input.command.length && !input.save)) return [];
  return [
    `To check each agent whenever its prompt ends, run \`${command('check', name, '--auto', 'on')}\`. That runs its code outside its harness. \`--auto off\` ends this offer.`,
  ];
}

async function cancel(agent: AgentPaths): Promise<Result> {
  const count = await cancelChecks(agent);
  const message = count
    ? `Cancelled ${plural(count, 'check')} of ${agent.name}.`
    : `No check of ${agent.name} is running.`;
  return { message, data: { agent: agent.name, cancelled: count } };
}

async function run(input: CheckInput, paths: AgentPaths, context: Context): Promise<Result> {
  const { name } = paths;
  const unreachable = input.send && whyOutOfReach(viewAgent(paths));
  if (unreachable) refuse(unreachable);
  const saved = saveChoices(input, new LoadedAgent(paths));
  const agent = new LoadedAgent(paths);
  const suite = suiteFor(input, agent);
  const request = { agent, point: input.turn, suite, trust: input.force ? 'none' : 'any' } as const;
  const checked = await interruptible((stop) => checkAgent(request, { ...context, stop }));
  const { passed, isConclusive: conclusive, output, wasKnown: cached, checkpoint } = checked;
  const sent = input.send && !passed;
  if (sent) sendFailure(agent, context.harnesses, checked);
  const place = `${name} at ${pointName(checkpoint.turn)}`;
  const failure = sent
    ? [`Sent the failure of ${place} to it: ${failureText(checked)}`]
    : [
        `The checks fail for ${place}: ${failureText(checked)}`,
        ...lastLines(output, SHOWN_LINES).map((line) => `  ${line}`),
      ];
  const waysOn =
    input.command.length && !input.save ? [] : [command('check', name, '--send'), command('rollback', name, 'passing')];
  return {
    message: [
      ...(passed ? [`The checks pass for ${place}.`] : failure),
      ...(cached && !sent ? ['These files were checked before. --force runs the checks again.'] : []),
      ...saved,
      ...offerOfAuto(agent, input),
    ].join('\n'),
    failed: !passed && !sent,
    data: { agent: name, turn: checkpoint.turn, passed, conclusive, output, cached, sent },
    next: passed ? [command('diff', name)] : sent ? [command('wait', name)] : waysOn,
  };
}

export const check = defineAction({
  usage: 'check <agent> [turn] [command...]',
  summary: "Run the config's checks, or the command after --, on an agent's files, as in a fresh clone",
  examples: [
    'check auth',
    'check auth 12 -- npm run lint',
    'check auth --save --auto on -- npm test',
    'check auth --send',
  ],
  options: {
    '--force': 'run them even if these files were checked before',
    '--send': 'if they fail, send the output to the agent',
    '--cancel': "end the agent's checks, queued or under way",
    '--save': "keep the command as the config's test check",
    '--auto <on|off>': 'from now on, check each agent whenever its prompt ends, or do not',
    '--timeout <seconds>': 'a command that takes longer has failed (0 is no limit)',
    '--sandbox <kind>': 'bwrap, podman or docker: they can write only to the scratch copy',
  },
  effect: 'changes',
  fromWords([agent, point, ...rest], after) {
    if (rest.length || agent === undefined) {
      throw usageError(
        'Give an agent and at most a turn, and then the command after --.',
        'For example: mission-control check auth -- npm test',
      );
    }
    return { agent, turn: point, command: after };
  },
  input: CheckSchema,
  apply(input, context) {
    const agent = findAgent(context.root, input.agent);
    return input.cancel ? cancel(agent) : run(input, agent, context);
  },
});
