import { listSome } from './text';

/** Two agents whose work would conflict, or one whose work conflicts with the checkout. */
export interface Conflict {
  agents: string[];
  files: string[];
  /** The checkout that the files are in. */
  project: string;
}

export function conflictText({ agents: [one, other = 'the checkout'], files }: Conflict): string {
  return `${one} conflicts with ${other}: ${listSome(files)}`;
}
