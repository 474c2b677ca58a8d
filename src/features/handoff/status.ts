import { configOrDefaults } from '../../data/store/config';
import { type HandoffStatus, tokensOf } from '../../domain/handoff';
import { parseHandoff, plainText, updatedAt } from './document';
import { copyFailure, homeMemory, readMemory } from './memory';
import { fileIn, findProject, type Project } from './project';
import { blobText, forkOf, isSaved, type Local, readFileIn, readLocal, remoteTip } from './versions';

export function isPushed(project: Project, { tip, committedBlob }: Local): boolean {
  const { history } = project;
  const remote = remoteTip(project);
  if (!tip || !committedBlob) return true;
  if (!remote) return !history.hasUnpushedChange(tip);
  if (remote === tip || history.blobAt(remote) === committedBlob) return true;
  const fork = forkOf(project, tip, remote);
  return fork
    ? history.blobAt(fork) === committedBlob
    : readMemory(homeMemory(project)).base === blobText(project, committedBlob);
}

/** `shown` stands in for the local text, as when the remote's is newer. */
export function statusOf(project: Project, shown?: string): HandoffStatus | null {
  const local = readLocal(project);
  const found = shown ?? local.text ?? readFileIn(project.here);
  if (found === undefined) return null;
  const handoff = parseHandoff(found);
  const text = plainText(handoff);
  const saved = isSaved(project, local) && (shown ?? local.text) !== undefined;
  const pushed = project.hasRemote ? isPushed(project, local) : null;
  // A failure counts as mended once all is committed and pushed, by whatever means.
  const failure = saved && pushed !== false ? undefined : readMemory(homeMemory(project)).failure;
  return {
    path: fileIn(project.home ?? project.here),
    text,
    updatedAt: updatedAt(handoff),
    bytes: Buffer.byteLength(text),
    tokens: tokensOf(text),
    saved,
    pushed,
    upstream: project.upstream?.name ?? null,
    failure: failure ?? copyFailure(project) ?? null,
  };
}

/**
 * The hand-off of the repo that holds `folder`, with the settings of the workspace at `root`. null where there is no
 * repo or no hand-off. It writes nothing and asks no remote, and refuses a file that cannot be read.
 */
export function readHandoffStatus(folder: string, root: string): HandoffStatus | null {
  const project = findProject(folder, configOrDefaults(root).handoff);
  return project ? statusOf(project) : null;
}
