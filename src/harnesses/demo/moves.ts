import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { makeFolder } from '../../data/os/files';
import type { Mode } from '../../domain/prompt';
import { type Asking, permissionFor } from '../../domain/question';
import type { Memory } from './memory';
import type { DemoCall } from './scripts';

const MARKERS = /^([<|=>])\1{6}.*\n/gm;
const EDITS = ['write', 'edit', 'remove', 'resolve'];

/** The move as a real harness would report it. */
export function callOf(move: DemoCall): { tool: string; input: object } {
  if (move.tool === 'test') return { tool: 'bash', input: { command: 'node check.js' } };
  if (move.tool === 'remove') return { tool: 'bash', input: { command: `rm ${move.path}` } };
  if (move.tool === 'permit') return { tool: 'bash', input: { command: move.command } };
  if (move.tool === 'resolve') return { tool: 'edit', input: { path: move.path } };
  const { tool, ...input } = move;
  return { tool, input };
}

const PLAN_CHOICES = {
  allow: 'Go on, and edit without asking',
  edit: 'Go on, and edit without asking',
  ask: 'Go on, and ask before each edit',
  deny: 'Stay in plan mode',
};

/** The commands that "always" allows along with this one. */
export function ruleFor(command: string): string {
  return `${command.split(' ', 2).join(' ')} *`;
}

/** What the user must answer before the move is made. */
export function questionFor(move: DemoCall, mode: Mode, memory: Memory): Asking | undefined {
  const call = callOf(move);
  if (move.tool === 'permit') {
    const always = { allows: ruleFor(move.command), lasts: "in this agent's conversation, until /clear" };
    return memory.allows(always.allows) ? undefined : permissionFor(call.tool, call.input, always);
  }
  if (mode === 'ask' && EDITS.includes(move.tool))
    return permissionFor(call.tool, call.input, {
      allows: 'all edits',
      lasts: 'for this agent, until its mode changes',
    });
  if (move.tool === 'plan') {
    const [choices, descriptions] = [Object.keys(PLAN_CHOICES), Object.values(PLAN_CHOICES)];
    return { ...call, kind: 'plan', text: move.plan, summary: 'Approve its plan?', choices, descriptions };
  }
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
