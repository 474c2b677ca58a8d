import { quote } from 'shell-quote';
import { bundlePath } from '../../../data/store/paths';
import type { AgentSpec } from '../../../domain/agent';
import type { HookAdapter } from './adapter';

/** Names the agent whose harness got our hooks for one run, so that those from `setup` stand back. */
export const LAUNCHED_VARIABLE = 'MISSION_CONTROL_LAUNCHED';

export interface HookGroup {
  hooks: { type: 'command'; command: string; timeout: number }[];
}

/** Hooks by event, as both harnesses write them. */
export type HookTable = Record<string, HookGroup[]>;

/** It ends with 0 and says nothing, even when our files are gone. */
export function hookGroup(argv: string[], timeout: number): HookGroup {
  return { hooks: [{ type: 'command', command: `${quote(argv)} 2>/dev/null || true`, timeout }] };
}

export function recordingHooks({ events }: HookAdapter, argv: string[]): HookTable {
  return Object.fromEntries(Object.entries(events).map(([event, [seconds]]) => [event, [hookGroup(argv, seconds)]]));
}

/** A container has a Node of its own. */
export function hookOfOneRun({ name }: HookAdapter, { sandbox }: AgentSpec): string[] {
  return [sandbox ? 'node' : process.execPath, bundlePath('hook.js'), name, 'launched'];
}

export function hooksOfOneRun(adapter: HookAdapter, spec: AgentSpec): HookTable {
  return recordingHooks(adapter, hookOfOneRun(adapter, spec));
}
