import type { Sandbox } from '../../domain/agent';
import type { Preparation } from '../checkout/prepare-worktree';
import { runCheck } from '../checks/run-check';
import type { OperationContext } from '../runtime/context';

/** A worktree gets the settings of every harness, since an agent can be continued in another. */
export function preparationFor(
  { root, harnesses }: Pick<OperationContext, 'root' | 'harnesses'>,
  sandbox?: Sandbox | null,
): Pick<Preparation, 'root' | 'localFiles'> {
  return { root, localFiles: sandbox ? null : harnesses.flatMap(({ localFiles = [] }) => localFiles) };
}

/** For a worktree with files that an agent wrote in a sandbox. Its `setup` may run any of them. */
export function confined(preparation: Preparation, sandbox: Sandbox | undefined): Preparation {
  if (!sandbox) return preparation;
  const { root } = preparation;
  return {
    ...preparation,
    localFiles: null,
    runConfined: (worktree, request) => runCheck({ ...request, confinement: { root, sandbox, worktree } }),
  };
}
