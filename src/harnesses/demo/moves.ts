import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { makeFolder } from '../../data/os/files';
import { type Asking, permissionFor } from '../../domain/question';
import type { DemoCall } from './scripts';

const MARKERS = /^([<|=>])\1{6}.*\n/gm;

/** The move as a real harness would report it. */
export function callOf(move: DemoCall): { tool: string; input: object } {
  if (move.tool === 'test') return { tool: 'bash', input: { command: 'node check.js' } };
  if (move.tool === 'remove') return { tool: 'bash', input: { command: `rm ${move.path}` } };
  if (move.tool === 'permit') return { tool: 'bash', input: { command: move.command } };
  if (move.tool === 'resolve') return { tool: 'edit', input: { path: move.path } };
  const { tool, ...input } = move;
  return { tool, input };
}

/** What the user must answer before the move is made. */
export function questionFor(move: DemoCall): Asking | undefined {
  const call = callOf(move);
  if (move.tool === 'permit') return permissionFor(call.tool, call.input);
  if (move.tool !== 'choose') return undefined;
  const [choices, descriptions] = [Object.keys(move.options), Object.values(move.options)];
  return { ...call, kind: 'choice', text: move.question, choices, descriptions, freeText: true };
}

/** Gives the tool's output. */
export function perform(move: DemoCall): string {
  if (move.tool === 'test') {
    const { status, stdout, stderr } = spawnSync(process.execPath, ['check.js'], { encoding: 'utf8' });
    if (status !== 0) throw new Error(/^\w*Error.*/m.exec(stderr)?.[0] ?? `exit ${status}`);
    return stdout;
  }
  if (move.tool === 'read') return readFileSync(move.path, 'utf8');
  if (move.tool === 'remove') rmSync(move.path);
  if (move.tool === 'write') {
    makeFolder(dirname(move.path));
    writeFileSync(move.path, move.content);
  }
  if (move.tool === 'resolve') writeFileSync(move.path, readFileSync(move.path, 'utf8').replace(MARKERS, ''));
  if (move.tool === 'edit') {
    const edited = readFileSync(move.path, 'utf8').replace(move.from, () => move.to);
    writeFileSync(move.path, edited);
  }
  return '';
}
