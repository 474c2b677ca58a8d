import type { Harness } from '../../core/harness/harness';
import { configPath, readConfig } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import type { Problem } from '../../domain/refusal';

/**
 * Why a harness cannot edit files with nobody there to approve. It goes by the settings alone, or by what happened
 * to an `agent` that changed nothing.
 */
export function whyDenied(
  root: string,
  { name: harness, permissions: rules }: Harness,
  project: string,
  agent?: AgentPaths,
): Problem | undefined {
  if (!rules) return undefined;
  const obstacle = agent && rules.otherObstacle?.(agent);
  if (obstacle) return obstacle;
  const seemsReadOnly = rules.seemsReadOnly((readConfig(root).args[harness] ?? []).join(' '), project);
  if (!(agent ? rules.wasDenied(agent, seemsReadOnly) : seemsReadOnly)) return undefined;
  return {
    code: 'cannot_edit',
    message: `${harness} ${agent ? 'has' : 'seems to have'} no permission to edit files as it is set up, and nobody is there to approve.`,
    hint: `Put "args": ${JSON.stringify({ [harness]: rules.grant })} in ${configPath(root)}, or ${rules.setting}.`,
  };
}
