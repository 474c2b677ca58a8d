import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { parse } from 'smol-toml';
import * as v from 'valibot';
import { knownItems, parseAs, text } from '../../core/harness/parsing';
import { orLog } from '../../data/os/debug-log';
import { readText, withScratch } from '../../data/os/files';
import { folders } from './folders';

const OPTIONS = {
  config: { type: 'string', short: 'c', multiple: true },
  profile: { type: 'string', short: 'p' },
  model: { type: 'string', short: 'm' },
  oss: { type: 'boolean' },
} as const;

const SettingsSchema = v.object({
  model: text,
  model_provider: v.fallback(v.string(), 'openai'),
  /** By default, what Codex reports for a model that it does not know. */
  model_context_window: v.fallback(v.pipe(v.unknown(), v.transform(Number), v.finite()), 258_400),
  oss: v.fallback(v.boolean(), false),
});
type ModelSettings = v.InferOutput<typeof SettingsSchema>;

const CatalogSchema = v.object({ models: knownItems(v.object({ slug: v.string(), tool_mode: text })) });
const CATALOG = { encoding: 'utf8', timeout: 20_000, maxBuffer: 64 * 1024 * 1024 } as const;

function settingsIn(file: string): object | undefined {
  // Codex itself will say what is wrong with the file.
  return orLog("reading Codex's settings", () => parse(readText(file) ?? ''));
}

/** What a Codex with these arguments would take: each of its profile, `-c` and the model goes before the one before. */
export function modelSettings(model?: string, args: readonly string[] = []): ModelSettings {
  const { values } = parseArgs({ args: [...args], options: OPTIONS, strict: false });
  const { home, settings } = folders();
  const overrides = (values.config ?? []).map((pair) => /^\s*(\w+)\s*=\s*(["']?)(.*?)\2\s*$/.exec(String(pair)) ?? []);
  const chosen = model ?? values.model;
  return v.parse(SettingsSchema, {
    ...settingsIn(settings),
    ...(values.profile && settingsIn(join(home, `${values.profile}.config.toml`))),
    ...Object.fromEntries(overrides.map(([, key, , value]) => [key, value])),
    ...(chosen && { model: chosen }),
    oss: values.oss,
  });
}

/** Whether the model calls its tools from scripts, as Codex's default does. One that Codex does not list calls them itself. */
export function writesScripts({ model, oss }: ModelSettings): boolean {
  if (!model) return !oss;
  // Codex writes into its home as it starts.
  const { stdout } = withScratch((home) =>
    spawnSync('codex', ['debug', 'models', '--bundled'], { ...CATALOG, env: { ...process.env, CODEX_HOME: home } }),
  );
  const known = parseAs(CatalogSchema, stdout ?? '')?.models.filter(({ slug }) =>
    model.replace(/^.*\//, '').startsWith(slug),
  );
  return known?.some(({ tool_mode }) => tool_mode === 'code_mode_only') ?? false;
}
