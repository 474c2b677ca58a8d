import { existsSync } from 'node:fs';
import { SPARSE_PATTERNS } from '../../data/git/git-state';
import { changesAlong } from '../../data/git/trees/compare';
import { folderTree, type Tree, targetTree } from '../../data/git/trees/tree';
import { orLog } from '../../data/os/debug-log';
import { isAlive } from '../../data/os/processes';
import { readTimeline } from '../../data/store/audit-tail';
import { readAgentChecks, readResult, resultFolder, updateAgentChecks } from '../../data/store/checks';
import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import type { CheckResult, CheckView, Suite } from '../../domain/check';
import { type Checkpoint, checkpointOf, stateAt, type TreeState } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { checkpointsOnLine } from '../fleet/points';
import { gitStateAt } from '../record/git-record';
import type { FilesAt } from './state-candidate';
import { usualSuite } from './suite';

export function idOfStates(states: readonly (TreeState | undefined)[]): string | undefined {
  if (states.includes(undefined)) return undefined;
  return states.flatMap((state) => [state?.tree, ...Object.entries(state?.submodules ?? {})]).join();
}

/** An agent's checkpoints as things to check, and what is known of each. It only reads. */
export class CheckHistory {
  readonly agent: LoadedAgent;
  readonly ledger: Checkpoint[];
  /** The folders that are checked: its targets, or else its own. */
  readonly sources: Tree[];
  private folderIds: Map<number, string> | undefined;

  constructor(agent: LoadedAgent) {
    const targets = agent.spec.targets.map((target) => targetTree(agent, target));
    this.agent = agent;
    this.ledger = agent.ledger;
    this.sources = targets.length ? targets : [folderTree(agent)];
  }

  /** The start, and the turns that lead to where the agent stands. */
  line(): Checkpoint[] {
    const turns = checkpointsOnLine(readTimeline(this.agent.audit), this.ledger);
    return [checkpointOf(this.ledger, null) ?? [], turns].flat().filter(({ dropped }) => !dropped);
  }

  private statesAt(checkpoint: Checkpoint): (TreeState | undefined)[] {
    return this.sources.map(({ target }, at) => stateAt(this.ledger, checkpoint, target ? at + 1 : 0));
  }

  /** Each of its folders at a checkpoint. */
  moments(checkpoint: Checkpoint): FilesAt[] {
    const states = this.statesAt(checkpoint);
    return this.sources.map((source, at) => {
      const state = states[at];
      if (!state)
        throw new Refusal('no_checkpoint', `No checkpoint holds ${source.root} yet.`, 'Try again after a turn.');
      const index: FilesAt['index'] = () => {
        const git = gitStateAt(this.agent, state);
        return { staged: git?.staged ?? [], isSparse: git?.files[SPARSE_PATTERNS] !== undefined };
      };
      return { source, state, index };
    });
  }

  /** Two checkpoints with the same files and submodules have the same id. */
  filesId(checkpoint: Checkpoint): string | undefined {
    if (this.sources[0]?.target) return idOfStates(this.statesAt(checkpoint));
    this.folderIds ??= this.idsWithoutStateFile();
    return this.folderIds.get(checkpoint.id);
  }

  /** The tree of an agent's own folder holds state.json, which differs at every checkpoint. */
  private idsWithoutStateFile(): Map<number, string> {
    const states = this.ledger.flatMap(({ trees }) => trees.slice(0, 1));
    const changes = changesAlong(folderTree(this.agent), states);
    let current = '';
    return new Map(
      this.ledger.map(({ id }, at) => {
        if (changes[at - 1]?.length !== 0) current = states[at]?.tree ?? '';
        return [id, current];
      }),
    );
  }

  resultOf(checkpoint: Checkpoint, suite: Suite): CheckResult | undefined {
    const id = this.filesId(checkpoint);
    return id === undefined ? undefined : readResult(this.agent.root, id, suite);
  }

  /** The newest result that holds for the agent: that of its files now, or else of a turn that led to them. */
  latest(suite: Suite): { checkpoint: Checkpoint; result: CheckResult } | undefined {
    const withResult = (checkpoint: Checkpoint | undefined): ReturnType<CheckHistory['latest']> => {
      const result = checkpoint && this.resultOf(checkpoint, suite);
      return result && { checkpoint, result };
    };
    return withResult(this.ledger.at(-1)) ?? withResult(this.line().findLast((each) => this.resultOf(each, suite)));
  }
}

/** The checks whose results are shown for an agent: the config's, or without any the command that it was last given. */
function shownSuite(agent: LoadedAgent): Suite {
  const suite = usualSuite(agent);
  return suite.commands.length ? suite : { ...suite, commands: readAgentChecks(agent).latest?.commands ?? [] };
}

/** The result of each turn that has one, also of turns that were undone. */
export function turnResults(agent: LoadedAgent): Map<number, CheckResult> {
  const results = new Map<number, CheckResult>();
  if (!existsSync(resultFolder(agent.root))) return results;
  const [history, suite] = [new CheckHistory(agent), shownSuite(agent)];
  for (const turn of new Set(history.ledger.flatMap((checkpoint) => checkpoint.turn ?? []))) {
    const checkpoint = checkpointOf(history.ledger, turn);
    const result = checkpoint && history.resultOf(checkpoint, suite);
    if (result) results.set(turn, result);
  }
  return results;
}

/** Tells where the checks of each turn stand. */
export function turnChecks(agent: LoadedAgent): (turn: number) => CheckView | null {
  const results = turnResults(agent);
  const running = readAgentChecks(agent).running.filter(({ process }) => isAlive(process));
  return (turn) => {
    if (running.some((run) => run.turn === turn)) return { state: 'running', turn };
    const result = results.get(turn);
    return result ? { state: result.passed ? 'passed' : 'failed', turn } : null;
  };
}

/** Notes the agent's newest result where `status` finds it quickly. Call it after a check, and after a restore. */
export function renewLatestCheck(paths: AgentPaths, suite?: Suite): void {
  // Loaded again, since the agent may have new checkpoints by now.
  const agent = new LoadedAgent(paths);
  if (!existsSync(agent.file('checks.json'))) return;
  orLog(`noting the checks of ${agent.name}`, () => {
    const shown = suite ?? shownSuite(agent);
    updateAgentChecks(agent, (checks) => {
      const found = new CheckHistory(agent).latest(shown);
      const { commands } = shown;
      checks.latest = found ? { passed: found.result.passed, turn: found.checkpoint.turn, commands } : null;
    });
  });
}
