import { orLog } from '../../data/os/debug-log';
import { readTimeline } from '../../data/store/audit-tail';
import { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import { agentNames } from '../../data/store/workspace';
import { MAX_LOGGED_ITEMS } from '../../domain/bounds';
import { viewAgent } from '../fleet/agent-reader';
import { Claim, type TimedChange, workplaceOf } from './claims';

/** A stretch of time in which another agent, or an action on it, could write to a shared tree. */
export interface Activity {
  agent: string;
  since: number;
  until: number;
  /** Whether it is known to have made this change. */
  names(change: TimedChange): boolean;
  /** All that changed in that time, where it is known. */
  changed: string[] | null;
}

function activitiesOf(agent: AgentPaths, root: string): Activity[] {
  const spec = orLog("reading another agent's record", () => readSpec(agent));
  const targets = spec?.targets.filter(({ path, project }) => path === root || project === root) ?? [];
  if (!spec || !targets.length) return [];
  const worksThere = targets.some(({ path }) => path === root);
  const { turns, marks } = readTimeline(agent.audit);
  const actions = marks
    .filter(({ kind }) => kind === 'merge' || (worksThere && ['rollback', 'undo', 'redo'].includes(kind)))
    .map(
      ({ at, files }): Activity => ({ agent: agent.name, since: at - 1, until: at, names: () => true, changed: files }),
    );
  if (!worksThere) return actions;
  const { status, lastActivity } = viewAgent(agent);
  const openUntil = status === 'crashed' ? lastActivity : Number.POSITIVE_INFINITY;
  const place = workplaceOf(spec, root, false);
  const work = turns.map(({ startedAt, closedAt, tools, commit, files }): Activity => {
    let claims: Claim[] | undefined;
    return {
      agent: agent.name,
      since: startedAt,
      until: closedAt ?? openUntil,
      names(change): boolean {
        claims ??= tools.map((use) => new Claim(use, place));
        return claims.some((claim) => claim.names(change));
      },
      changed: commit && closedAt !== null && files.length < MAX_LOGGED_ITEMS ? files : null,
    };
  });
  return [...actions, ...work];
}

export function neighboursIn(agent: AgentPaths, root: string): Activity[] {
  const others = agentNames(agent.root).filter((name) => name !== agent.name);
  return others.flatMap((name) => activitiesOf(new AgentPaths(agent.root, name), root));
}
