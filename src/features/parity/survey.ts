import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import type { Harnesses } from '../../core/harness/harness';
import type { McpServer } from '../../core/harness/mcp';
import { canAccess, listFolder, readRange, realPath, statOf } from '../../data/os/files';
import { readSettings, type SettingsFile } from '../../data/os/settings-files';
import { configOrDefaults } from '../../data/store/config';
import type { ParityRow, ParityState, ParityTable } from '../../domain/parity';
import { type Problem, problemOf, Refusal } from '../../domain/refusal';
import {
  type Location,
  type ParityHarness,
  type ParityOptions,
  parityOptions,
  type Scope,
  serverFiles,
  skillFolders,
} from './places';

const UNCOMPARED = new Set(['.git', '.DS_Store', 'node_modules', '__pycache__', '.venv']);
const MAX_FILES = 5000;
const MAX_READ_BYTES = 1024 * 1024;

/** The skills in a folder by name, each with its real path. */
function skillsIn(folder: string): Map<string, string> {
  const names = listFolder(folder).filter(
    (name) => !name.startsWith('.') && canAccess(join(folder, name, 'SKILL.md'), 0),
  );
  return new Map(names.sort().map((name) => [name, realPath(join(folder, name))]));
}

function digestOf(skill: string): string {
  const hash = createHash('sha256');
  const folders = [''];
  let count = 0;
  for (const folder of folders) {
    const entries = readdirSync(join(skill, folder), { withFileTypes: true }).filter(
      ({ name }) => !UNCOMPARED.has(name),
    );
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (++count > MAX_FILES) {
        throw new Refusal('too_large', `The skill ${skill} has over ${MAX_FILES} files.`, 'Move its data elsewhere.');
      }
      const [name, path] = [join(folder, entry.name), join(skill, folder, entry.name)];
      const stats = statOf(path);
      hash.update(`\0${name}\0`);
      if (entry.isDirectory()) folders.push(name);
      else if (!stats?.isFile()) hash.update(entry.isSymbolicLink() ? readlinkSync(path) : '');
      else if (stats.size > MAX_READ_BYTES)
        for (let at = 0; at < stats.size; at += MAX_READ_BYTES) hash.update(readRange(path, at, at + MAX_READ_BYTES));
      else hash.update(readFileSync(path, 'latin1').replace(/^\xef\xbb\xbf|\r(?=\n)/g, ''));
    }
  }
  return hash.digest('hex');
}

/** Whether two skills hold the same files, whatever their line ends. */
export function isSameSkill(a: string, b: string): boolean {
  return a === b || digestOf(a) === digestOf(b);
}

interface Found<T> {
  scope: Scope;
  value: T;
  /** A project's server that the harness keeps in the user's own file. */
  isPrivate?: boolean;
}

/** What one harness has. */
export interface Inventory {
  harness: ParityHarness;
  servers: Map<string, Found<McpServer>>;
  /** Real paths by name. */
  skills: Map<string, Found<string>>;
  files: Partial<Record<Scope, SettingsFile>>;
  /** Why its servers are not known. */
  problem?: Problem;
}

export interface Survey {
  options: ParityOptions;
  inventories: Inventory[];
  /** The skills that every harness should have, by name. */
  wanted: Map<string, Found<string>>;
  rows: ParityRow[];
}

const ListSchema = v.nullish(
  v.pipe(
    v.unknown(),
    v.check((list) => !Array.isArray(list)),
    v.record(v.string(), v.unknown()),
  ),
  {},
);
const COMPARED = ['transport', 'command', 'args', 'cwd', 'url', 'env', 'headers'] as const;

function serversIn({ path, value }: SettingsFile, key: string): Record<string, unknown> {
  const list = v.safeParse(ListSchema, value[key]);
  if (list.success) return list.output;
  throw new Refusal('bad_settings', `${key} in ${path} is not a table of servers.`, 'Correct it.');
}

/** A user's own item comes before a project's of the same name. */
function skillsAt(places: readonly Location[]): Map<string, Found<string>> {
  const all = places.flatMap(({ scope, path }) =>
    [...skillsIn(path)].map(([name, value]) => [name, { scope, value }] as const),
  );
  return new Map(all.reverse());
}

function inventoryOf(harness: ParityHarness, options: ParityOptions): Inventory {
  const { mcp } = harness;
  const inventory: Inventory = {
    harness,
    servers: new Map(),
    skills: skillsAt(skillFolders(harness, options)),
    files: {},
  };
  const add = (scope: Scope, list: Record<string, unknown>, isPrivate = false): void => {
    for (const [name, entry] of Object.entries(list)) {
      const value = mcp.parse(entry);
      if (value && !inventory.servers.has(name)) inventory.servers.set(name, { scope, value, isPrivate });
    }
  };
  for (const { scope, path } of serverFiles(harness, options)) {
    try {
      const file = readSettings(path);
      inventory.files[scope] = file;
      add(scope, serversIn(file, mcp.key));
      if (options.project) add('project', mcp.privateServers?.(file.value, options.project) ?? {}, true);
    } catch (error) {
      inventory.problem = problemOf(error);
    }
  }
  return inventory;
}

type Finding = [state: ParityState, note?: string];

type Inventories = Omit<Survey, 'rows'>;

function rowOf(
  kind: ParityRow['kind'],
  name: string,
  { options, inventories }: Inventories,
  judge: (inventory: Inventory) => Finding,
): ParityRow {
  const owner = options.only.get(name);
  const notes = new Set(owner ? [`for ${owner.title} only`] : []);
  const stateOf = (inventory: Inventory): ParityState => {
    const [state, note] = judge(inventory);
    if (owner && (inventory.harness !== owner || state === 'different')) {
      return state === 'present' || state === 'different' ? 'present' : 'exempt';
    }
    if (note) notes.add(note);
    return state;
  };
  const states = Object.fromEntries(inventories.map((inventory) => [inventory.harness.name, stateOf(inventory)]));
  return { kind, name, states, note: [...notes].join('; ') };
}

function whyNotCopied(server: McpServer, { harnesses }: ParityOptions): string | undefined {
  if (server.transport === 'unknown') return 'its entry cannot be read';
  return harnesses.map(({ mcp }) => mcp.whyNotPortable?.(server)).find(Boolean);
}

function serverRow(name: string, found: Inventories): ParityRow {
  const { options, inventories } = found;
  const holders = inventories.filter(({ servers }) => servers.has(name));
  const holder = holders.find(({ harness }) => harness === options.source) ?? holders[0];
  const model = holder?.servers.get(name)?.value;
  return rowOf('server', name, found, ({ harness: { title, mcp }, servers, problem }) => {
    const own = servers.get(name)?.value;
    if (!model || (!own && problem)) return ['unknown'];
    if (own) {
      const fields = COMPARED.filter((field) => !isDeepStrictEqual(own[field], model[field]));
      if (fields.length) return ['different', `${title} has another ${fields.join(', ')}`];
      return ['present', own.enabled ? undefined : `turned off in ${title}`];
    }
    if (!model.enabled) return ['exempt'];
    const why = whyNotCopied(model, options) ?? mcp.whyUnsupported(name, model);
    if (why) return ['unsupported', why];
    return ['missing', holder.harness === options.source ? undefined : `add it with --source ${holder.harness.name}`];
  });
}

function skillRow(name: string, found: Inventories): ParityRow {
  const { inventories, wanted } = found;
  const pathIn = ({ skills }: Inventory): string | undefined => skills.get(name)?.value;
  const model = wanted.get(name)?.value ?? inventories.map(pathIn).find(Boolean) ?? '';
  return rowOf('skill', name, found, (inventory) => {
    const own = pathIn(inventory);
    if (!own) return ['missing', wanted.has(name) ? undefined : 'not in the shared skills folder'];
    return isSameSkill(own, model) ? ['present'] : ['different', `${inventory.harness.title} has other files`];
  });
}

export function survey(options: ParityOptions): Survey {
  const inventories = options.harnesses.map((harness) => inventoryOf(harness, options));
  const inProject: Location[] = options.projectSkills ? [{ scope: 'project', path: options.projectSkills }] : [];
  const found = { options, inventories, wanted: skillsAt([{ scope: 'user', path: options.skills }, ...inProject]) };
  const names = (kind: 'skills' | 'servers', more: Iterable<string> = []): string[] =>
    [...new Set([...more, ...inventories.flatMap((inventory) => [...inventory[kind].keys()])])].sort();
  const skills = names('skills', found.wanted.keys()).map((name) => skillRow(name, found));
  return { ...found, rows: [...skills, ...names('servers').map((name) => serverRow(name, found))] };
}

export function tableOf({ options, rows, inventories }: Survey): ParityTable {
  const harnesses = options.harnesses.map(({ name, title }) => ({ name, title }));
  return { harnesses, rows, warnings: inventories.flatMap(({ problem }) => problem?.message ?? []) };
}

/** What the harnesses have when started in `folder`, with the config of the workspace at `root`. It writes nothing. */
export function readParity(harnesses: Harnesses, folder: string, root: string): ParityTable {
  return tableOf(survey(parityOptions(harnesses, folder, configOrDefaults(root).parity)));
}
