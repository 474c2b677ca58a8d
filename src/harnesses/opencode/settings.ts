import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as jsonc from 'jsonc-parser';
import * as v from 'valibot';
import { flag, readAs, text } from '../../core/harness/parsing';
import { readText } from '../../data/os/files';
import { bundlePath } from '../../data/store/paths';
import { lenient } from '../../domain/events';
import { configFolder, xdgFolder } from './folders';
import { type Model, ModelSchema } from './schemas';

export const CONFIG_VARIABLE = 'OPENCODE_CONFIG_CONTENT';
const USUAL_WINDOW = 128_000;

const LimitSchema = v.object({ limit: v.optional(v.object({ context: v.optional(v.number()) })) });
const ProvidersSchema = v.fallback(
  v.record(v.string(), v.object({ models: v.optional(v.record(v.string(), LimitSchema)) })),
  {},
);
const AgentsSchema = lenient(v.record(v.string(), v.looseObject({ model: text, disable: flag })));
const SettingsSchema = v.fallback(
  v.looseObject({
    model: text,
    agent: AgentsSchema,
    provider: v.optional(v.unknown()),
    plugin: v.fallback(v.array(v.unknown()), []),
  }),
  { plugin: [] },
);
type Settings = v.InferOutput<typeof SettingsSchema>;

function parse(source: string | undefined): unknown {
  return jsonc.parse(source?.trim() ?? '');
}

function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

/** The user's settings, and those of the project at `cwd`. The first that has a value counts. */
export function allSettings(cwd?: string): Settings[] {
  const places = [
    ...(cwd ? foldersUpFrom(cwd) : []).flatMap((folder) => [join(folder, '.opencode'), folder]),
    configFolder(),
  ];
  const files = places.flatMap((folder) => ['opencode.jsonc', 'opencode.json'].map((name) => join(folder, name)));
  const named = process.env.OPENCODE_CONFIG ? [process.env.OPENCODE_CONFIG] : [];
  const sources = [process.env[CONFIG_VARIABLE], ...files.toSpliced(-2, 0, ...named).map((file) => readText(file))];
  return sources.flatMap((source) => (source ? v.parse(SettingsSchema, parse(source)) : []));
}

/** OpenCode quotes settings that it cannot read, with their keys filled in. A pane may show only the end of that. */
export function settingsFailure(output: string): string | undefined {
  if (!/Config file at |Configuration is invalid|^--- End ---|^↳ /m.test(output)) return undefined;
  const [, file] = /(?:Config file|is invalid) at (.+?\.(?:jsonc?|md))(?: |$)/m.exec(output) ?? [];
  return `OpenCode cannot read its settings${file ? ` in ${file}` : ''}. \`opencode models\` shows the fault.`;
}

/** A model is named as PROVIDER/ID, and the id may have slashes of its own. */
export function modelNamed(name: unknown): Model | undefined {
  const [, providerID, modelID] = /^([^/]+)\/(.+)$/.exec(String(name)) ?? [];
  return providerID && modelID ? { providerID, modelID } : undefined;
}

export function nameOf(model: Model | undefined): string | undefined {
  return model && `${model.providerID}/${model.modelID}`;
}

/** Where its terminal keeps the models that were last chosen, and the variant of each. */
export function modelMemory(): string {
  return join(xdgFolder('XDG_STATE_HOME', '.local/state'), 'model.json');
}

export function rememberedVariant(model = ''): string | undefined {
  return readAs(v.object({ variant: v.record(v.string(), text) }), modelMemory())?.variant[model];
}

/** The one in its settings, or else the one that was last chosen in its terminal. */
export function defaultModel(cwd?: string): Model | undefined {
  const { recent = [] } = readAs(v.object({ recent: v.array(ModelSchema) }), modelMemory()) ?? {};
  return modelNamed(allSettings(cwd).find(({ model }) => model)?.model) ?? recent[0];
}

export function contextWindow(name: string | undefined): number {
  const { providerID = '', modelID = '' } = modelNamed(name) ?? defaultModel() ?? {};
  const catalogue = parse(readText(join(xdgFolder('XDG_CACHE_HOME', '.cache'), 'models.json')));
  const windows = [...allSettings().map(({ provider }) => provider), catalogue].map(
    (providers) => v.parse(ProvidersSchema, providers)[providerID]?.models?.[modelID]?.limit?.context,
  );
  return windows.find(Boolean) ?? USUAL_WINDOW;
}

/** A value for CONFIG_VARIABLE: the settings that it holds, and our plugin. OpenCode adds these to all others. */
export function withPlugin(given: string | undefined, options: object, bundle = 'opencode-plugin.js'): string {
  const settings = v.parse(SettingsSchema, parse(given));
  // An agent that spawns another passes its own variables on.
  const others = settings.plugin.filter((entry) => !JSON.stringify(entry).includes('/opencode-plugin.js"'));
  const ours = [pathToFileURL(bundlePath(bundle)).href, options];
  return JSON.stringify({ ...settings, plugin: [...others, ours] });
}
