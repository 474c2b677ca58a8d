import { existsSync } from 'node:fs';
import { configuredHarness } from '../../data/store/config';
import { AgentPaths } from '../../data/store/paths';
import { rememberedHarness } from '../../data/store/preferences';
import { DEFAULT_HARNESS } from '../../domain/config';
import { freeName, nameFromPrompt } from '../../domain/names';
import type { Harnesses } from '../harness/harness';
import { isInstalled } from '../harness/lookup';

/** What is chosen for a user who gives a prompt alone. */

export function nameFor(root: string, prompt: string, taken: readonly string[]): string {
  return freeName(nameFromPrompt(prompt), (name) => taken.includes(name) || existsSync(new AgentPaths(root, name).dir));
}

/** The installed harnesses, the one to use first: the config's, else the last that the user chose, else a real one. */
export function harnessChoices(root: string, harnesses: Harnesses): string[] {
  const installed = harnesses.filter(isInstalled);
  const names = installed.map(({ name }) => name);
  const remembered = names.find((name) => name === rememberedHarness());
  const real = installed.find(({ program }) => program)?.name;
  return [...new Set([configuredHarness(root) ?? remembered ?? real ?? DEFAULT_HARNESS, ...names])];
}
