import { isDeepStrictEqual } from 'node:util';
import { orLog } from '../../data/os/debug-log';
import { stampOf, statOf } from '../../data/os/files';
import { isAlive } from '../../data/os/processes';
import { type AgentChecks, readAgentChecks } from '../../data/store/checks';
import { configPath } from '../../data/store/config';
import { configOf } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { type CheckView, commandsOf } from '../../domain/check';

/** Reads where an agent's checks stand. For one that was never checked, that costs one look at the disk. */
export class CheckReader {
  private readonly agent: AgentPaths;
  private stamp = '';
  private checks: AgentChecks | undefined;

  constructor(agent: AgentPaths) {
    this.agent = agent;
  }

  private refresh(): void {
    const own = stampOf(statOf(this.agent.file('checks.json')));
    const stamp = own && `${own} ${stampOf(statOf(configPath(this.agent.root)))}`;
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    this.checks = readAgentChecks(this.agent);
    const commands = commandsOf(configOf(this.agent).checks);
    if (commands.length && !isDeepStrictEqual(commands, this.checks.latest?.commands)) this.checks.latest = null;
  }

  view(): CheckView | null {
    orLog(`reading the checks of ${this.agent.name}`, () => this.refresh());
    const run = this.checks?.running.findLast(({ process }) => isAlive(process));
    if (run) return { state: 'running', turn: run.turn };
    const latest = this.checks?.latest;
    return latest ? { state: latest.passed ? 'passed' : 'failed', turn: latest.turn } : null;
  }
}
