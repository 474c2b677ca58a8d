import { existsSync } from 'node:fs';
import { readText, stampOf, statOf } from '../../data/os/files';
import { isAlive } from '../../data/os/processes';
import { AuditTail, type TailState } from '../../data/store/audit-tail';
import { type Manifest, manifestEntry, readManifest } from '../../data/store/manifest';
import type { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import { summaryFold } from '../../data/store/summary-fold';
import type { AgentView } from '../../domain/agent';
import { parseEvent, parseJson } from '../../domain/events';
import type { ProcessRef } from '../../domain/process';
import { messageOf } from '../../domain/refusal';
import { applyLife, type Life, type Status, statusOf } from '../../domain/status';
import type { Summary } from '../../domain/summary';

type SpecFacts = Pick<AgentView, 'harness' | 'targets' | 'worktree' | 'isStage'>;

/** What a reader knows of an agent's files. It can be saved, and taken up by a later process. */
export interface ReaderState {
  log: TailState<Summary>;
  specStamp: string;
  spec: SpecFacts;
}

/** Agents of pi-shadow-git have no spec. */
const NO_SPEC: SpecFacts = { harness: 'pi', targets: [], worktree: null };

function detailOf(status: Status, life: Life, summary: Summary): string {
  const tool = summary.tool && life.inTurn ? `${summary.tool} ${summary.toolSubject}`.trim() : '';
  if (status === 'running') return tool || (summary.recording ? 'thinking' : '');
  if (status === 'crashed' || status === 'unknown') return tool ? `in ${tool}` : (life.reason ?? '');
  if (status === 'error') return life.failure ?? '';
  if (status === 'pending') return '';
  return life.reason ?? summary.reply ?? '';
}

/** Reads one agent's status from its log and its processes. It never writes. */
export class AgentReader {
  readonly agent: AgentPaths;
  private readonly tail: AuditTail<Summary>;
  private specStamp: string;
  private spec: SpecFacts;
  private problem: string | null = null;

  constructor(agent: AgentPaths, saved?: ReaderState) {
    this.agent = agent;
    this.tail = new AuditTail(agent.audit, summaryFold, saved?.log);
    this.specStamp = saved?.specStamp ?? '';
    this.spec = saved?.spec ?? NO_SPEC;
  }

  get state(): ReaderState {
    return { log: this.tail.state, specStamp: this.specStamp, spec: this.spec };
  }

  /** Returns whether any of its files had changed. */
  refresh(): boolean {
    try {
      this.problem = null;
      const changed = this.tail.refresh();
      return this.refreshSpec() || changed;
    } catch (error) {
      this.problem = messageOf(error);
      return true;
    }
  }

  private refreshSpec(): boolean {
    const stamp = stampOf(statOf(this.agent.file('agent.json')));
    if (stamp === this.specStamp) return false;
    const { harness = NO_SPEC.harness, targets = [], run } = readSpec(this.agent) ?? {};
    const worktree = targets[0]?.branches.at(-1) ?? null;
    this.spec = { harness, targets: targets.map(({ path }) => path), worktree, isStage: run !== undefined };
    this.specStamp = stamp;
    return true;
  }

  /** While recording is off the log stands still, and a side file with no content keeps the status true. */
  life(): Life {
    const { life, recording } = this.tail.value;
    if (recording) return life;
    const current = { ...life };
    for (const line of (readText(this.agent.file('unrecorded.jsonl')) ?? '').split('\n')) {
      const event = parseEvent(parseJson(line));
      if (event) applyLife(current, event);
    }
    return current;
  }

  view(manifest: Manifest | undefined, now = Date.now()): AgentView {
    const summary = this.tail.value;
    const life = this.life();
    const listedPid = this.specStamp ? undefined : manifestEntry(manifest, this.agent.name)?.pid;
    const harness: ProcessRef | null = life.process ?? (listedPid ? { pid: listedPid, start: null } : null);
    const isOver = life.phase === 'ended' || life.phase === 'crashed';
    const harnessLives = !isOver && isAlive(harness, life.lastAt || now);
    const alive = harness || life.supervisor ? harnessLives || (!isOver && isAlive(life.supervisor)) : null;
    const status = statusOf(life, alive, now);
    return {
      name: this.agent.name,
      status,
      harness: this.spec.harness,
      turns: summary.turns,
      toolCalls: summary.toolCalls,
      errors: summary.errors,
      cost: summary.cost === null ? null : Math.round(summary.cost * 1e8) / 1e8,
      recording: summary.recording,
      pid: harness && harnessLives ? harness.pid : null,
      dir: this.agent.dir,
      targets: this.spec.targets,
      tokens: summary.tokens,
      queued: life.queued,
      detail: detailOf(status, life, summary).slice(0, 1000),
      since: life.since,
      lastActivity: life.lastAt,
      turn: summary.nextTurn ? summary.nextTurn - 1 : null,
      inTurn: life.inTurn,
      alive: alive === true,
      pauseAsked: life.pauseAsked,
      awaitsUser: life.awaitsUser,
      hasRepo: this.specStamp !== '' || existsSync(`${this.agent.repo}/HEAD`),
      worktree: this.spec.worktree,
      isStage: this.spec.isStage,
      cells: summary.cells,
      lastCommit: summary.lastCommit,
      recordingError: this.problem ?? summary.recordingError,
      skippedLines: summary.badLines,
    };
  }
}

export function manifestIfReadable(root: string): Manifest | undefined {
  try {
    return readManifest(root);
  } catch {
    return undefined;
  }
}

export function freshReader(agent: AgentPaths): AgentReader {
  const reader = new AgentReader(agent);
  reader.refresh();
  return reader;
}

export function viewAgent(agent: AgentPaths): AgentView {
  return freshReader(agent).view(manifestIfReadable(agent.root));
}
