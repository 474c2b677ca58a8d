import { whyOutOfReach } from './agent';
import type { CheckView } from './check';
import type { DevView } from './dev-server';
import type { ContextUse, StopReason } from './events';
import type { Failure } from './note';
import type { Question } from './question';
import type { Status } from './status';
import type { LastCommit } from './summary';
import type { Spend } from './usage';
import type { LimitView } from './usage-limit';

/** One agent, as `status` and the dashboard show it. */
export interface AgentView extends Spend {
  name: string;
  status: Status;
  harness: string;
  /** `plan`, `ask` or `edit`, or the harness's own name for another mode. */
  mode: string | null;
  model: string | null;
  context: ContextUse | null;
  turns: number;
  toolCalls: number;
  errors: number;
  recording: boolean;
  pid: number | null;
  dir: string;
  targets: string[];
  /** The checkout of the repo that it works on. */
  project: string | null;
  /** Its first prompt. */
  task: string | null;
  /** It has a reply that the user has neither seen nor answered. */
  unread: boolean;
  /** The end of its last reply, where a question would be. */
  replyEnd: string | null;
  queued: number;
  /** Messages that never reached it, since a person last sent one. */
  dropped: number;
  /** Once it has replied: what goes on in the background, and will set it going again. */
  waitsFor: readonly string[];
  /** Set while the status is `waiting`. */
  question: Question | null;
  /** The question, the failure, the tool at work or the last reply. */
  detail: string;
  /** Set while a provider's usage limit holds it. */
  limit: LimitView | null;
  /** Set while the status is `stopped`. */
  stopReason: StopReason | null;
  since: number;
  lastActivity: number;
  /** The number of the newest turn. */
  turn: number | null;
  inTurn: boolean;
  alive: boolean;
  pauseAsked: boolean;
  awaitsUser: boolean;
  hasRepo: boolean;
  /** The git branch of its own worktree. */
  worktree: string | null;
  /** The whole name of the branch that it keeps up with. */
  base: string | null;
  /** The number of the pull request that it began on. */
  request: number | null;
  port: number | null;
  dev: DevView | null;
  /** How many commits of its base its worktree lacks. Only git can tell, so it is there only where it was asked for. */
  behind?: number | null;
  /** In the dashboard: what was tried on it and failed, until the user has seen that. */
  failedActions?: readonly Failure[];
  /** A run drives it, and not a person. */
  isManaged?: boolean;
  check: CheckView | null;
  cells: string;
  lastCommit: LastCommit | null;
  recordingError: string | null;
  skippedLines: number;
}

export interface Fleet {
  workspace: string;
  agents: AgentView[];
  warnings: string[];
}

/** Its process ended in the middle of its work, as at a reboot. A managed agent is left to its run. */
export function wasCutOff(view: AgentView): boolean {
  return view.status === 'crashed' && !view.isManaged && !view.pauseAsked && !whyOutOfReach(view);
}
