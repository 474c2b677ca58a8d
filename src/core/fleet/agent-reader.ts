import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { logError, orLog } from '../../data/os/debug-log';
import { stampOf, statOf } from '../../data/os/files';
import { isAlive } from '../../data/os/processes';
import { AuditTail } from '../../data/store/audit-tail';
import { type AgentChecks, readAgentChecks } from '../../data/store/checks';
import { configPath } from '../../data/store/config';
import { readDevServer } from '../../data/store/dev-server';
import { configOf } from '../../data/store/loaded-agent';
import { type Manifest, manifestEntry, readManifest } from '../../data/store/manifest';
import type { AgentPaths } from '../../data/store/paths';
import { projectSources, withTrusted } from '../../data/store/project';
import { type OpenQuestion, readQuestions } from '../../data/store/questions';
import { readSeen } from '../../data/store/seen';
import { readSpec } from '../../data/store/spec';
import { summaryFold } from '../../data/store/summary-fold';
import { SHADOW_GIT_HARNESS } from '../../domain/agent';
import { type AgentState, isInTurn, waitsForText } from '../../domain/agent-state';
import type { AgentView } from '../../domain/agent-view';
import { type CheckView, commandsOf } from '../../domain/check';
import type { ProcessRef } from '../../domain/process';
import { dialogQuestion, type Question } from '../../domain/question';
import { messageOf } from '../../domain/refusal';
import { isBusy, type Status, statusOf } from '../../domain/status';
import type { Summary } from '../../domain/summary';
import { sumTokens } from '../../domain/usage';
import { loadSummary, type ReaderState, type SpecFacts } from './caches';
import { loadState, stateStamp } from './state';

/** Agents of pi-shadow-git have no spec. */
const NO_SPEC: SpecFacts = {
  harness: SHADOW_GIT_HARNESS,
  targets: [],
  project: null,
  worktree: null,
  base: null,
  request: null,
  port: null,
};

/** The parts of the state that a view shows, and that the log tells otherwise. The rest would only make the caches larger. */
function beyondLog(state: AgentState, ofLog: AgentState): Partial<AgentState> {
  const { checkpoints, conversation, harness, report } = ofLog;
  const inbox = { ...state.inbox, prompt: null, notes: [] };
  const parts = Object.entries({ ...state, inbox, checkpoints, conversation, harness, report });
  return Object.fromEntries(
    parts.filter(([key, part]) => JSON.stringify(part) !== JSON.stringify(Reflect.get(ofLog, key))),
  );
}

/** It has replied, and will go on by itself. A headless one counts as running until then. */
function isAwaiting(status: Status, { waitsFor, launch }: AgentState): boolean {
  return waitsFor.length > 0 && status === (launch.oneShot ? 'running' : 'idle');
}

function detailOf(status: Status, state: AgentState, summary: Summary): string {
  const tool = summary.tool && isInTurn(state) ? `${summary.tool} ${summary.toolSubject}`.trim() : '';
  if (isAwaiting(status, state)) return waitsForText(state) ?? '';
  if (status === 'running') return tool || (state.recording ? 'thinking' : '');
  if (status === 'crashed' || status === 'unknown') return tool ? `in ${tool}` : (state.phase.reason ?? '');
  if (status === 'error') return state.failure ?? '';
  if (status === 'pending') return '';
  return state.phase.reason ?? summary.reply ?? '';
}

function limitOf({ limit, limitWatcher }: AgentState, now: number): AgentView['limit'] {
  if (!limit) return null;
  const { resetsAt, continuedAs } = limit;
  const waits = isAlive(limitWatcher);
  if (limitWatcher && !waits) return { resetsAt, waits, continuedAs, cutOff: true };
  return waits || resetsAt === null || resetsAt > now ? { resetsAt, waits, continuedAs } : null;
}

/** Reads where an agent's checks stand. For one that was never checked, that costs one look at the disk. */
class CheckReader {
  private readonly agent: AgentPaths;
  private stamp = '';
  private checks: AgentChecks | undefined;

  constructor(agent: AgentPaths) {
    this.agent = agent;
  }

  private refresh(project: string | null): void {
    const own = stampOf(statOf(this.agent.file('checks.json')));
    const sources = own ? [configPath(this.agent.root), ...(project ? projectSources(project) : [])] : [];
    const stamp = own && [own, ...sources.map((path) => stampOf(statOf(path)))].join();
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    this.checks = readAgentChecks(this.agent);
    const commands = commandsOf(withTrusted(configOf(this.agent), project ?? undefined).checks);
    if (commands.length && !isDeepStrictEqual(commands, this.checks.latest?.commands)) this.checks.latest = null;
  }

  view(project: string | null): CheckView | null {
    orLog(`reading the checks of ${this.agent.name}`, () => this.refresh(project));
    const run = this.checks?.running.findLast(({ process }) => isAlive(process));
    if (run) return { state: 'running', turn: run.turn };
    const latest = this.checks?.latest;
    return latest ? { state: latest.passed ? 'passed' : 'failed', turn: latest.turn } : null;
  }
}

/** Reads one agent's status from its log and its processes. It never writes. */
export class AgentReader {
  readonly agent: AgentPaths;
  private readonly tail: AuditTail<Summary>;
  private readonly checks: CheckReader;
  private specStamp: string;
  private spec: SpecFacts;
  private saved: ReaderState['saved'];
  private seen: ReaderState['seen'];
  private asked: { stamp: string; open: OpenQuestion[] } = { stamp: '', open: [] };
  private problem: string | null = null;

  constructor(agent: AgentPaths, cached = loadSummary(agent)) {
    this.agent = agent;
    this.checks = new CheckReader(agent);
    this.tail = new AuditTail(agent.audit, summaryFold, cached?.log);
    this.specStamp = cached?.specStamp ?? '';
    this.spec = cached?.spec ?? NO_SPEC;
    this.saved = cached?.saved;
    this.seen = cached?.seen;
  }

  get cache(): ReaderState {
    return { log: this.tail.state, specStamp: this.specStamp, spec: this.spec, saved: this.saved, seen: this.seen };
  }

  /** Returns whether any of its files had changed. */
  refresh(): boolean {
    try {
      this.problem = null;
      const logChanged = this.tail.refresh();
      const specChanged = this.refreshSpec();
      const savedChanged = this.refreshSaved(logChanged || specChanged);
      return this.refreshSeen() || savedChanged || specChanged;
    } catch (error) {
      logError('reading an agent', error);
      this.problem = messageOf(error);
      return true;
    }
  }

  private refreshSpec(): boolean {
    const stamp = stampOf(statOf(this.agent.file('agent.json')));
    if (stamp === this.specStamp) return false;
    const { harness = NO_SPEC.harness, targets = [], run, start, port = null } = readSpec(this.agent) ?? {};
    const worktree = targets[0]?.branches.at(-1) ?? null;
    const project = targets[0]?.project ?? null;
    const own = {
      base: start?.base ?? null,
      request: start?.request?.number ?? null,
      port,
      isManaged: run !== undefined,
    };
    this.spec = { harness, targets: targets.map(({ path }) => path), project, worktree, ...own };
    this.specStamp = stamp;
    return true;
  }

  private get hasUnseenReply(): boolean {
    return (this.tail.value.repliedTurn ?? -1) > (this.seen?.turn ?? -1) && !this.spec.isManaged;
  }

  private refreshSeen(): boolean {
    const stamp = this.hasUnseenReply ? stampOf(statOf(this.agent.file('seen.json'))) : '';
    if (!stamp || stamp === this.seen?.stamp) return false;
    this.seen = { stamp, turn: readSeen(this.agent) };
    return true;
  }

  /** The saved state knows more than the log: an agent can empty that, and it stands still under the killswitch. */
  private refreshSaved(othersChanged: boolean): boolean {
    const ofLog = this.tail.value.state;
    if (!othersChanged && !this.saved && ofLog.recording) return false;
    const unrecorded = this.state.recording ? '' : stampOf(statOf(this.agent.file('unrecorded.jsonl')));
    const stamp = stateStamp(this.agent) + unrecorded;
    if (!othersChanged && stamp === this.saved?.stamp) return false;
    if (stamp || existsSync(this.agent.file('killswitch'))) {
      const { state, older } = loadState(this.agent, ofLog);
      // The agent may have gone on meanwhile, and the counts must not be older than the status.
      const readAt = this.tail.refresh() ? 'outdated' : stamp;
      this.saved = { stamp: readAt, beyondLog: beyondLog(state, this.tail.value.state), older };
    } else this.saved = undefined;
    return true;
  }

  get state(): AgentState {
    return { ...this.tail.value.state, ...this.saved?.beyondLog };
  }

  get hasOlderRecorder(): boolean {
    return this.saved?.older.some((each) => isAlive(each)) ?? false;
  }

  /** It is read again only when its file has changed, so that views of one question are equal. */
  private question(): Question {
    const { since, reason } = this.state.phase;
    const stamp = stampOf(statOf(this.agent.file('questions.json')));
    orLog('reading a question', () => {
      if (stamp !== this.asked.stamp) this.asked = { stamp, open: readQuestions(this.agent).open };
    });
    const first = this.asked.open.find(({ asker }) => isAlive(asker));
    return first?.question ?? dialogQuestion(since.toString(36), reason ?? '');
  }

  private dev(): AgentView['dev'] {
    const hasOne = this.spec.port !== null && existsSync(this.agent.file('dev.json'));
    const server = hasOne && orLog('reading a dev server', () => readDevServer(this.agent));
    return server ? { state: server.state, address: server.address } : null;
  }

  view(manifest: Manifest | undefined, now = Date.now()): AgentView {
    const summary = this.tail.value;
    const { state } = this;
    const { phase, spent, inbox } = state;
    const listedPid = this.specStamp ? undefined : manifestEntry(manifest, this.agent.name)?.pid;
    const harness: ProcessRef | null = state.process ?? (listedPid ? { pid: listedPid, start: null } : null);
    const isOver = phase.name === 'ended' || phase.name === 'crashed';
    const harnessLives = !isOver && isAlive(harness, state.lastAt || now);
    const alive = harness || state.supervisor ? harnessLives || (!isOver && isAlive(state.supervisor)) : null;
    const status = statusOf(state, alive, now);
    return {
      name: this.agent.name,
      status,
      harness: this.spec.harness,
      mode: state.mode,
      model: state.model,
      context: state.context,
      turns: summary.state.stats.turns,
      toolCalls: summary.state.stats.toolCalls,
      errors: summary.state.report.errors,
      cost: spent.cost === null ? null : Math.round(spent.cost * 1e8) / 1e8,
      recording: state.recording,
      pid: harness && harnessLives ? harness.pid : null,
      dir: this.agent.dir,
      targets: this.spec.targets,
      project: this.spec.project ?? manifest?.project ?? null,
      task: summary.task,
      unread: this.hasUnseenReply && !isBusy(status) && status !== 'waiting' && state.recording,
      replyEnd: summary.replyEnd,
      tokens: spent.tokens,
      unpricedTokens: sumTokens(spent.unpriced.map(({ tokens }) => tokens)),
      costEstimated: spent.costEstimated,
      queued: inbox.queued,
      dropped: inbox.dropped,
      waitsFor: isAwaiting(status, state) ? state.waitsFor : [],
      question: status === 'waiting' ? this.question() : null,
      detail: detailOf(status, state, summary).slice(0, 1000),
      limit: limitOf(state, now),
      stopReason: status === 'stopped' ? (phase.stopReason ?? 'user') : null,
      since: phase.since,
      lastActivity: state.lastAt,
      turn: summary.nextTurn ? summary.nextTurn - 1 : null,
      inTurn: isInTurn(state),
      alive: alive === true,
      pauseAsked: state.pause !== null,
      awaitsUser: state.dismissal !== null,
      hasRepo: this.specStamp !== '' || existsSync(`${this.agent.repo}/HEAD`),
      worktree: this.spec.worktree,
      base: this.spec.base,
      request: this.spec.request,
      port: this.spec.port,
      dev: this.dev(),
      isManaged: this.spec.isManaged,
      check: this.checks.view(this.spec.project),
      cells: summary.cells,
      lastCommit: summary.lastCommit,
      recordingError: this.problem ?? state.unobserved ?? summary.recordingError,
      skippedLines: summary.badLines,
    };
  }
}

export function manifestIfReadable(root: string): Manifest | undefined {
  return orLog('reading the manifest', () => readManifest(root));
}

export function freshReader(agent: AgentPaths): AgentReader {
  const reader = new AgentReader(agent);
  reader.refresh();
  return reader;
}

export function viewAgent(agent: AgentPaths): AgentView {
  return freshReader(agent).view(manifestIfReadable(agent.root));
}
