import * as v from 'valibot';
import { FleetReader } from '../core/agent/fleet-reader';
import { sizeWarnings } from '../core/agent/size-warning';
import { unfinishedOperations } from '../data/store/unfinished';
import type { AgentView, Fleet } from '../domain/agent';
import { fleetLine, STATUS_GLYPHS, totalsOf } from '../domain/fleet';
import { table } from '../domain/table';
import { formatSpend, oneLine, plural } from '../domain/text';
import { formatCost } from '../domain/usage';
import { defineAction } from './action';
import { flag } from './inputs';

/** The fields that programs can rely on. */
export function publicView(agent: AgentView): Partial<AgentView> {
  const { name, status, harness, turns, toolCalls, errors, cost, recording, pid, dir, targets } = agent;
  const {
    tokens,
    unpricedTokens,
    costEstimated,
    queued,
    detail,
    stopReason,
    lastActivity,
    recordingError,
    skippedLines,
  } = agent;
  const more = {
    tokens,
    unpricedTokens,
    costEstimated,
    queued,
    detail,
    stopReason,
    lastActivity,
    recordingError,
    skippedLines,
  };
  return { name, status, harness, turns, toolCalls, errors, cost, recording, pid, dir, targets, ...more };
}

/** What the cost column means. */
function costNotes(agents: readonly AgentView[]): string[] {
  const { cost, unpricedTokens, costEstimated } = totalsOf(agents);
  const notes = [
    cost !== null && "Costs are at the API's prices, which a subscription does not charge.",
    costEstimated && '~ marks an estimate, for a model that the price list lacks.',
    unpricedTokens > 0 &&
      `${formatSpend(null, unpricedTokens)} have no price, and are in no cost: add one under "prices" in config.json.`,
  ];
  return notes.flatMap((note) => note || []);
}

function remarks({ recording, recordingError, queued, skippedLines, detail }: AgentView): string {
  const all = [
    !recording && 'recording off',
    recordingError && `recording failed: ${recordingError}`,
    queued > 0 && `${queued} queued`,
    skippedLines > 0 && `${plural(skippedLines, 'bad log line')} skipped`,
    oneLine(detail, 60),
  ];
  return all.filter(Boolean).join('; ');
}

export function statusText({ workspace, agents, warnings }: Fleet): string {
  const rows = agents.map((agent) => [
    agent.name,
    `${STATUS_GLYPHS[agent.status]} ${agent.status}`,
    agent.harness,
    agent.turns,
    agent.toolCalls,
    agent.errors,
    formatCost(agent),
    remarks(agent),
  ]);
  const body = agents.length
    ? [
        table([['AGENT', 'STATUS', 'HARNESS', 'TURNS', 'TOOLS', 'ERRORS', 'COST', ''], ...rows]),
        '',
        fleetLine(agents),
        ...costNotes(agents),
      ]
    : [
        `No agents in ${workspace} yet.`,
        'Start one with `mission-control spawn NAME PROMPT`, or try `mission-control demo`.',
      ];
  return [...body, ...warnings.map((warning) => `Warning: ${warning}`)].join('\n');
}

export const status = defineAction({
  usage: 'status',
  group: 'Look',
  summary: 'List every agent with its status, turns and cost',
  examples: ['status', 'status --line'],
  options: { '--line': 'one short line, for a tmux status bar' },
  effect: 'reads',
  input: v.object({ line: flag }),
  async apply({ line }, { root }) {
    const reader = new FleetReader(root);
    await reader.readAhead();
    const fleet = reader.readAll();
    if (!line) fleet.warnings.push(...sizeWarnings(fleet));
    return {
      get message(): string {
        if (!line) return statusText(fleet);
        const unfinished = unfinishedOperations(root).map(({ name }) => `⚠ unfinished ${name}: redo or undo it`);
        return [fleetLine(fleet.agents), ...unfinished].join('  ');
      },
      data: { ...fleet, agents: fleet.agents.map(publicView), ...totalsOf(fleet.agents) },
    };
  },
});
