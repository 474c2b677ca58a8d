import * as v from 'valibot';
import { readSettings, type Settings } from '../../data/os/settings-files';
import { configOrDefaults } from '../../data/store/config';
import {
  HARNESS_TITLES,
  PARITY_HARNESSES,
  type ParityHarness,
  type ParityRow,
  type ParityState,
  type ParityTable,
} from '../../domain/parity';
import { type Problem, problemOf, Refusal } from '../../domain/refusal';
import { type Place, type Scope, type Setting, serverFiles, settingOf, skillFolders } from './places';
import { differingFields, parseServer, type Server, whyUnsupported } from './servers';
import { isSameSkill, skillsIn } from './skills';

export interface Found<T> {
  scope: Scope;
  value: T;
  /** A project's server that Claude Code keeps in the user's own file. */
  isPrivate?: boolean;
}

interface Holdings {
  servers: Map<string, Found<Server>>;
  /** Real paths by name. */
  skills: Map<string, Found<string>>;
  files: Partial<Record<Scope, Settings>>;
  /** Why its servers are not known. */
  problem?: Problem;
}

export interface Survey {
  setting: Setting;
  holdings: Record<ParityHarness, Holdings>;
  /** The skills that every harness should have: the chosen folder's, and the project's `.claude/skills`. */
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
const ProjectsSchema = v.object({ projects: v.record(v.string(), v.unknown()) });
const ProjectSchema = v.object({ mcpServers: ListSchema });

export function serversKey(harness: ParityHarness): string {
  return harness === 'codex' ? 'mcp_servers' : 'mcpServers';
}

function listIn({ path, value }: Settings, harness: ParityHarness): Record<string, unknown> {
  const list = v.safeParse(ListSchema, value[serversKey(harness)]);
  if (list.success) return list.output;
  throw new Refusal('bad_settings', `${serversKey(harness)} in ${path} is not a table of servers.`, 'Correct it.');
}

/** Claude Code keeps a user's private servers for one project in the user's file. */
function privateList({ value }: Settings, project: string | undefined): Record<string, unknown> {
  const entry = v.safeParse(ProjectSchema, project && v.is(ProjectsSchema, value) && value.projects[project]);
  return entry.success ? entry.output.mcpServers : {};
}

/** A user's own item comes before a project's of the same name. */
function skillsAt(places: readonly Place[]): Map<string, Found<string>> {
  const all = places.flatMap(({ scope, path }) =>
    [...skillsIn(path)].map(([name, value]) => [name, { scope, value }] as const),
  );
  return new Map(all.reverse());
}

function holdingsOf(harness: ParityHarness, setting: Setting): Holdings {
  const holdings: Holdings = { servers: new Map(), skills: skillsAt(skillFolders(harness, setting)), files: {} };
  const add = (scope: Scope, list: Record<string, unknown>, isPrivate = false): void => {
    for (const [name, entry] of Object.entries(list)) {
      const value = parseServer(entry);
      if (value && !holdings.servers.has(name)) holdings.servers.set(name, { scope, value, isPrivate });
    }
  };
  for (const { scope, path } of serverFiles(harness, setting)) {
    try {
      const file = readSettings(path);
      holdings.files[scope] = file;
      add(scope, listIn(file, harness));
      if (harness === 'claude') add('project', privateList(file, setting.project), true);
    } catch (error) {
      holdings.problem = problemOf(error);
    }
  }
  return holdings;
}

type Verdict = [state: ParityState, note?: string];

function rowOf(
  kind: ParityRow['kind'],
  name: string,
  { only }: Setting,
  judge: (harness: ParityHarness) => Verdict,
): ParityRow {
  const owner = only.get(name);
  const notes = new Set(owner ? [`for ${HARNESS_TITLES[owner]} only`] : []);
  const stateOf = (harness: ParityHarness): ParityState => {
    const [state, note] = judge(harness);
    if (owner && (harness !== owner || state === 'different')) {
      return state === 'present' || state === 'different' ? 'present' : 'exempt';
    }
    if (note) notes.add(note);
    return state;
  };
  const states = { pi: stateOf('pi'), claude: stateOf('claude'), codex: stateOf('codex') };
  return { kind, name, ...states, note: [...notes].join('; ') };
}

function serverRow(name: string, setting: Setting, holdings: Survey['holdings']): ParityRow {
  const holder = [setting.source, ...PARITY_HARNESSES].find((one) => holdings[one].servers.has(name)) ?? setting.source;
  const model = holdings[holder].servers.get(name)?.value;
  return rowOf('server', name, setting, (harness) => {
    const title = HARNESS_TITLES[harness];
    const own = holdings[harness].servers.get(name)?.value;
    if (!model || (!own && holdings[harness].problem)) return ['unknown'];
    if (own) {
      const fields = differingFields(own, model);
      if (fields.length) return ['different', `${title} has another ${fields.join(', ')}`];
      return ['present', own.enabled ? undefined : `turned off in ${title}`];
    }
    if (!model.enabled) return ['exempt'];
    const why = whyUnsupported(name, model, harness);
    if (why) return ['unsupported', why];
    return ['missing', holder === setting.source ? undefined : `add it with --source ${holder}`];
  });
}

function skillRow(name: string, { setting, holdings, wanted }: Omit<Survey, 'rows'>): ParityRow {
  const pathIn = (harness: ParityHarness): string | undefined => holdings[harness].skills.get(name)?.value;
  const model = wanted.get(name)?.value ?? PARITY_HARNESSES.map(pathIn).find(Boolean) ?? '';
  return rowOf('skill', name, setting, (harness) => {
    const own = pathIn(harness);
    if (!own) return ['missing', wanted.has(name) ? undefined : 'not in the shared skills folder'];
    return isSameSkill(own, model) ? ['present'] : ['different', `${HARNESS_TITLES[harness]} has other files`];
  });
}

export function survey(setting: Setting): Survey {
  const of = (harness: ParityHarness): Holdings => holdingsOf(harness, setting);
  const holdings = { pi: of('pi'), claude: of('claude'), codex: of('codex') };
  const inProject = skillFolders('claude', setting).filter(({ scope }) => scope === 'project');
  const found = { setting, holdings, wanted: skillsAt([{ scope: 'user', path: setting.skills }, ...inProject]) };
  const names = (kind: 'skills' | 'servers', more: Iterable<string> = []): string[] =>
    [...new Set([...more, ...Object.values(holdings).flatMap((held) => [...held[kind].keys()])])].sort();
  const skills = names('skills', found.wanted.keys()).map((name) => skillRow(name, found));
  return { ...found, rows: [...skills, ...names('servers').map((name) => serverRow(name, setting, holdings))] };
}

export function tableOf({ rows, holdings }: Survey): ParityTable {
  return { rows, warnings: Object.values(holdings).flatMap(({ problem }) => problem?.message ?? []) };
}

/** What the harnesses have when started in `folder`, with the settings of the workspace at `root`. It writes nothing. */
export function readParity(folder: string, root: string): ParityTable {
  return tableOf(survey(settingOf(folder, configOrDefaults(root).parity)));
}
