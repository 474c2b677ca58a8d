import prettyBytes from 'pretty-bytes';
import * as v from 'valibot';
import { withBehind } from '../core/fleet/behind';
import { FleetReader } from '../core/fleet/fleet-reader';
import { sizeWarnings } from '../core/fleet/size-warning';
import { quotasOf } from '../data/store/quotas';
import { type TrashTotals, trashTotals } from '../data/store/trash-index';
import { unfinishedOperations } from '../data/store/unfinished';
import { keepPrivate, knownWorkspaces, mainProject, workspaceIfAny } from '../data/store/workspace';
import type { AgentView, Fleet } from '../domain/agent-view';
import { contextText } from '../domain/context-use';
import { fleetLine, folderLabels, STATUS_GLYPHS, totalsOf } from '../domain/fleet';
import { accountName, currentQuotas, isNearlyUsed, ownerOf, percentOf, type Quota, quotaText } from '../domain/quota';
import { explanationOf } from '../domain/refusal';
import { table } from '../domain/table';
import { formatSpend, linesToSay, oneLine, plural } from '../domain/text';
import { formatCost } from '../domain/usage';
import { limitText } from '../domain/usage-limit';
import { defineAction, type Result } from './action';
import { flag } from './inputs';
import type { Place } from './place';

/** The fields that programs can rely on. */
const PUBLIC_FIELDS = [
  'name',
  'status',
  'harness',
  'turns',
  'toolCalls',
  'errors',
  'cost',
  'recording',
  'pid',
  'dir',
  'targets',
  'tokens',
  'unpricedTokens',
  'costEstimated',
  'queued',
  'detail',
  'stopReason',
  'lastActivity',
  'recordingError',
  'skippedLines',
  'project',
  'task',
  'unread',
  'question',
  'dropped',
  'waitsFor',
  'limit',
  'check',
  'mode',
  'model',
  'context',
  'port',
  'dev',
  'behind',
] as const;

export function publicView(agent: AgentView): Partial<AgentView> {
  return Object.fromEntries(PUBLIC_FIELDS.map((field) => [field, agent[field]]));
}

/** What the cost column means. */
function costNotes(agents: readonly AgentView[]): string[] {
  const { cost, unpricedTokens, costEstimated } = totalsOf(agents);
  return linesToSay([
    cost !== null && "Costs are at the API's prices, which a subscription does not charge.",
    costEstimated && '~ marks an estimate, for a model that the price list lacks.',
    unpricedTokens > 0 &&
      `${formatSpend(null, unpricedTokens)} have no price, and are in no cost: add one under "prices" in config.json.`,
  ]);
}

function remarks(agent: AgentView): string {
  const { recording, recordingError, queued, dropped, skippedLines, detail, unread, limit, check, dev, behind } = agent;
  const all = [
    limit && limitText(limit, Date.now()),
    unread && 'unread',
    check && `checks ${check.state}`,
    !!behind && `${behind} behind`,
    dev && (dev.state === 'running' ? dev.address : `server ${dev.state}`),
    !recording && 'recording off',
    recordingError && `recording failed: ${recordingError}`,
    queued > 0 && `${queued} queued`,
    dropped > 0 && `${plural(dropped, 'message')} not delivered`,
    skippedLines > 0 && `${plural(skippedLines, 'bad log line')} skipped`,
    oneLine(detail, 60),
  ];
  return all.filter(Boolean).join('; ');
}

export function trashText({ agents, bytes }: TrashTotals): string[] {
  const holds = `The trash holds ${plural(agents, 'agent')} in ${prettyBytes(bytes)}.`;
  return agents ? [`${holds} \`mission-control rm --purge\` empties it for good.`] : [];
}

type Status = Fleet & { trash?: TrashTotals };

/** These columns are there only if some agent's harness has told. */
const READINGS: [title: string, cell: (agent: AgentView) => string][] = [
  ['MODE', ({ mode }) => oneLine(mode ?? '', 20)],
  ['MODEL', ({ model }) => oneLine(model ?? '', 40)],
  ['CONTEXT', ({ context }) => contextText(context)],
];

export function statusText({ workspace, agents, warnings, trash }: Status): string {
  const readings = READINGS.filter(([, cell]) => agents.some(cell));
  const titles = [
    'AGENT',
    'STATUS',
    'HARNESS',
    'TURNS',
    'TOOLS',
    'ERRORS',
    'COST',
    ...readings.map(([title]) => title),
    '',
  ];
  const rows = agents.map((agent) => [
    agent.name,
    `${STATUS_GLYPHS[agent.status]} ${agent.status}`,
    agent.harness,
    agent.turns,
    agent.toolCalls,
    agent.errors,
    formatCost(agent),
    ...readings.map(([, cell]) => cell(agent)),
    remarks(agent),
  ]);
  const body = agents.length
    ? [table([titles, ...rows]), '', fleetLine(agents), ...costNotes(agents)]
    : [
        `No agents in ${workspace} yet.`,
        'Start one with `mission-control spawn NAME PROMPT`, or try `mission-control demo`.',
      ];
  return [...body, ...(trash ? trashText(trash) : []), ...warnings.map((warning) => `Warning: ${warning}`)].join('\n');
}

function publicQuotas(quotas: readonly Quota[]): object[] {
  return quotas.map((quota) => {
    const { harness, provider, window, usedPercent, resetsAt, seenAt } = quota;
    return { harness, provider, account: accountName(quota, quotas), window, usedPercent, resetsAt, seenAt };
  });
}

/** A status bar has room only for those that are nearly used up. */
function withQuotas(text: string, quotas: readonly Quota[], line: boolean): string {
  const brief = (quota: Quota): string => `⚠ ${ownerOf(quota, quotas)} ${quota.window} ${percentOf(quota)}`;
  const whole = (quota: Quota): string =>
    (isNearlyUsed(quota) ? 'Warning: ' : '') + quotaText(quota, Date.now(), quotas);
  const parts = line ? quotas.filter(isNearlyUsed).map(brief) : quotas.map(whole);
  return [text, ...parts.map((part) => oneLine(part))].join(line ? '  ' : '\n');
}

/** A status bar goes without the sizes, and without what only git can tell. */
async function read(root: string, isWhole: boolean): Promise<Status> {
  const reader = new FleetReader(root);
  await reader.readAhead();
  const fleet = reader.readAll();
  if (!isWhole) return fleet;
  const trash = trashTotals(root);
  return {
    ...fleet,
    agents: withBehind(fleet.agents),
    warnings: [...fleet.warnings, ...sizeWarnings(fleet, trash.bytes)],
    trash,
  };
}

function lineOf({ workspace, agents }: Fleet): string {
  const unfinished = unfinishedOperations(workspace).map(({ name }) => `⚠ unfinished ${name}: redo or undo it`);
  return [fleetLine(agents), ...unfinished].join('  ');
}

/** One workspace that cannot be read hides no other. */
async function readOrWarn(workspace: string, isWhole: boolean): Promise<Status> {
  return read(workspace, isWhole).catch((error) => ({ workspace, agents: [], warnings: [explanationOf(error)] }));
}

async function statusOfAll(line: boolean, place: Place): Promise<Result> {
  const fleets: Status[] = [];
  for (const root of knownWorkspaces(workspaceIfAny(() => place.workspace))) {
    keepPrivate(root);
    fleets.push(await readOrWarn(root, !line));
  }
  const shown = fleets.filter(({ agents, warnings, trash }) => agents.length || warnings.length || trash?.agents);
  const places = shown.map(({ workspace }) => mainProject(workspace) ?? workspace);
  const labels = folderLabels(places);
  const parts = shown.map((fleet, at) =>
    line ? `${labels[at]}: ${lineOf(fleet)}` : `${places[at]}\n${statusText(fleet)}`,
  );
  const quotas = currentQuotas(
    fleets.flatMap(({ workspace }) => quotasOf(workspace)),
    Date.now(),
  );
  return {
    message: withQuotas(parts.join(line ? '  |  ' : '\n\n') || 'no agents', quotas, line),
    data: {
      workspaces: fleets.map(({ workspace }) => workspace),
      agents: fleets.flatMap(({ workspace, agents }) => agents.map((agent) => ({ ...publicView(agent), workspace }))),
      warnings: fleets.flatMap(({ warnings }) => warnings),
      quotas: publicQuotas(quotas),
      trash: {
        agents: fleets.reduce((sum, { trash }) => sum + (trash?.agents ?? 0), 0),
        bytes: fleets.reduce((sum, { trash }) => sum + (trash?.bytes ?? 0), 0),
      },
      ...totalsOf(fleets.flatMap(({ agents }) => agents)),
    },
  };
}

export const StatusSchema = v.object({ line: flag, all: flag });

export async function readStatus({ line, all }: v.InferOutput<typeof StatusSchema>, place: Place): Promise<Result> {
  if (all) return statusOfAll(line, place);
  const fleet = await read(place.root, !line);
  const quotas = quotasOf(place.root);
  return {
    get message(): string {
      return withQuotas(line ? lineOf(fleet) : statusText(fleet), quotas, line);
    },
    data: { ...fleet, agents: fleet.agents.map(publicView), quotas: publicQuotas(quotas), ...totalsOf(fleet.agents) },
  };
}

export const status = defineAction({
  usage: 'status',
  summary: 'List every agent with its status, turns, cost and context, and the quotas',
  examples: ['status', 'status --all --line'],
  options: { '--line': 'one short line, for a tmux status bar', '--all': 'the agents of all your repos, by project' },
  effect: 'reads',
  input: StatusSchema,
  apply: readStatus,
});
