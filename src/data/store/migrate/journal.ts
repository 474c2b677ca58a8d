import * as v from 'valibot';
import { TargetSchema } from '../../../domain/agent';
import { TreeStateSchema } from '../../../domain/checkpoint';
import type { AgentPaths } from '../paths';
import { operationLeadingTo, UndoStacksSchema } from './undo-stacks';

/** Release 0.1 named its journal `NAME.json`. */
export const OLDER_ENDING = '.json';

/** It had `head` in place of `git`, and moved only the branch that it had made. */
const PartSchema = v.pipe(
  v.looseObject({ target: v.nullable(TargetSchema), head: v.optional(TreeStateSchema) }),
  v.transform((part) => {
    const { head, branch = '', staged: indexTree } = part.head ?? {};
    const own = part.target?.branches.includes(branch) ? part.target.branches.at(-1) : undefined;
    const after = {
      head,
      branch: own,
      tips: own ? { [own]: head } : {},
      indexTree,
      staged: [],
      intended: [],
      stash: [],
    };
    return { indexChanges: [], git: head && { after }, ...part };
  }),
);

/** In place of its operation, it had the `operations` that it would leave. */
export function journalOfVersion1(agent: AgentPaths): v.GenericSchema {
  return v.pipe(
    v.looseObject({ message: v.string(), trees: v.array(PartSchema), operations: v.optional(UndoStacksSchema) }),
    v.transform(({ message, operations, ...rest }) => {
      return { operation: operations && operationLeadingTo(agent, operations, message), ...rest, version: 2 };
    }),
  );
}
