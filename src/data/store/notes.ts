import { existsSync, readFileSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import { type Note, NoteSchema } from '../../domain/note';
import { ProcessRefSchema } from '../../domain/process';
import { readIfKnown, writeDocument } from '../os/documents';
import { listFolder, makeFolder, remove, writePrivate } from '../os/files';
import { slugOf, stateFolder } from '../os/user-folders';
import { AgentPaths } from './paths';
import { readSpecFile } from './spec';
import { listTrashFolder } from './trash';
import { trashRows } from './trash-index';
import { agentNames } from './workspace';

/**
 * One file for each note, so that two dashboards never write over each other. They lie outside the workspace, since a
 * first prompt is typed before there is one.
 */

const StoredSchema = v.object({
  version: v.literal(1),
  note: NoteSchema,
  /** Unlike the agent's name, this is never used again. */
  agentId: v.optional(v.string()),
  writer: v.optional(ProcessRefSchema),
});
export type StoredNote = v.InferOutput<typeof StoredSchema>;

export function notesFolder(root: string): string {
  return stateFolder('notes', slugOf(root));
}

function notePath(root: string, id: string): string {
  return join(notesFolder(root), `${encodeURIComponent(id)}.json`);
}

export function agentIdOf(root: string, agent: string | undefined): string | undefined {
  return agent && readSpecFile(new AgentPaths(root, agent))?.id;
}

/** One that is damaged or newer is passed over, and left as it is. */
export function readNotes(root: string): StoredNote[] {
  const names = listFolder(notesFolder(root)).filter((name) => name.endsWith('.json'));
  return names.flatMap((name) => readIfKnown(join(notesFolder(root), name), StoredSchema) ?? []);
}

export function writeNote(root: string, note: Note, writer?: StoredNote['writer']): void {
  const stored: StoredNote = { version: 1, note, agentId: agentIdOf(root, note.agent), writer };
  makeFolder(notesFolder(root), 0o700);
  writeDocument(notePath(root, note.id), stored);
}

export function removeNotes(root: string, ids: readonly string[]): void {
  for (const id of ids) remove(notePath(root, id));
}

function imagesFolder(root: string): string {
  return join(notesFolder(root), 'images');
}

/** A copy that lasts while a draft has it. */
export function keepDraftImage(root: string, path: string): string {
  const copy = join(makeFolder(join(imagesFolder(root), crypto.randomUUID().slice(0, 8)), 0o700), basename(path));
  writePrivate(copy, readFileSync(path));
  return copy;
}

function tidyDraftImages(root: string): void {
  const folders = listFolder(imagesFolder(root)).map((name) => join(imagesFolder(root), name));
  if (!folders.length) return;
  const images = readNotes(root).flatMap(({ note }) => (note.kind === 'draft' && note.extras?.images) || []);
  for (const folder of folders) if (!images.some((path) => dirname(path) === folder)) remove(folder);
}

/** Whether its agent is gone, or has given its name to another. */
export function isOrphan(root: string, { note: { agent }, agentId }: StoredNote): boolean {
  if (!agent) return false;
  return !existsSync(new AgentPaths(root, agent).dir) || (!!agentId && agentId !== agentIdOf(root, agent));
}

/** An agent comes back under another name if its own was taken. Gives the notes whose agent is still not there. */
function followAgents(root: string, orphans: readonly StoredNote[]): StoredNote[] {
  const names = new Map(agentNames(root).map((name) => [agentIdOf(root, name), name]));
  return orphans.filter(({ note, agentId, writer }) => {
    const agent = agentId && names.get(agentId);
    if (agent) writeNote(root, { ...note, agent }, writer);
    return !agent;
  });
}

/** undefined where that is not sure: an item that is on its way in or out has no row, and a damaged one has no name. */
export function namesInTrash(root: string): string[] | undefined {
  const names = trashRows(root).map(({ name }) => name);
  return names.includes('') || names.length !== listTrashFolder(root).ids.length ? undefined : names;
}

/** The notes of an agent in the trash wait for its return. */
function removePurged(root: string): void {
  const orphans = readNotes(root).filter((stored) => isOrphan(root, stored));
  if (!orphans.length || !existsSync(root)) return;
  const trash = namesInTrash(root);
  for (const { note } of followAgents(root, orphans))
    if (trash?.includes(note.agent ?? '') === false) remove(notePath(root, note.id));
}

/** Deletes the notes of purged agents, and the images that no draft has any more. */
export function tidyNotes(root: string): void {
  removePurged(root);
  tidyDraftImages(root);
}

/** Their folder is named after the workspace's path. */
export function moveNotes(oldRoot: string, root: string): void {
  // A workspace that was copied keeps its own.
  if (existsSync(oldRoot)) return;
  for (const name of listFolder(notesFolder(oldRoot)))
    renameSync(join(notesFolder(oldRoot), name), join(makeFolder(notesFolder(root), 0o700), name));
  remove(notesFolder(oldRoot));
}
