import { join } from 'node:path';
import { type Origin, readOrigin } from '../../data/git/copy-repo';
import { includedFiles } from '../../data/git/status';
import type { TreeStore } from '../../data/git/trees/tree';
import { digest } from '../../data/os/digest';
import { stampOf, statOf } from '../../data/os/files';
import type { Target } from '../../domain/agent';
import type { Suite } from '../../domain/check';
import { isNamedLikeOurs } from '../../domain/names';
import { namedFiles } from './local-files';

/** What a prepared copy is made from. */

/** The files of a commit that is, or may come to be. */
export interface Candidate {
  /** The checkout that it comes from. null for an agent's own folder. */
  repo: Target | null;
  tree: string;
  /** A commit of that repo: the candidate itself if it has this tree, or else its parent. */
  head?: { commit: string; tree: string };
  branch?: string;
  /** Where the objects are that the repo lacks. */
  source?: TreeStore;
  /** A ref that is newer than the repo's own. */
  fetched?: { ref: string; commit: string };
  /** The files that it should have and cannot, each with the reason. */
  lacking?: string[];
}

/** All beside a candidate that a copy is made from. */
export interface Surroundings {
  origin: Origin | undefined;
  included: string[];
  /** Each changes whenever the included files do, or the refs. */
  stamps: { included: string; refs: string };
}

export function readSurroundings({ repo, fetched }: Candidate, { sandbox }: Suite): Surroundings {
  const origin = repo ? readOrigin(repo) : undefined;
  if (origin && fetched)
    origin.refs = [...origin.refs.filter(([, name]) => name !== fetched.ref), [fetched.commit, fetched.ref]];
  const project = origin?.repo.project ?? '';
  const listed = statOf(project) ? includedFiles(project) : [];
  const included = [...listed, ...(statOf(project) && !sandbox ? namedFiles(project, listed).small : [])];
  const files = included.map((path) => [path, stampOf(statOf(join(project, path)))]);
  // Our own branches move all day, and no check is about them.
  const refs = origin?.refs.filter(([, name = '']) => !isNamedLikeOurs(name.replace(/^refs\/heads\//, '')));
  return { origin, included, stamps: { included: digest([project, files]), refs: digest(refs ?? []) } };
}
