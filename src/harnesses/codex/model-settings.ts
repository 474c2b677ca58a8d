import { spawnSync } from 'node:child_process';
import * as v from 'valibot';
import { knownItems, parseAs, text } from '../../core/harness/parsing';
import { withScratch } from '../../data/os/files';
import { settingOf } from './arguments';

/** What Codex reports for a model that it does not know. */
const USUAL_WINDOW = 258_400;

interface ModelSettings {
  model: string | undefined;
  model_provider: string;
  model_context_window: number;
  oss: boolean;
}

const CatalogSchema = v.object({ models: knownItems(v.object({ slug: v.string(), tool_mode: text })) });
const CATALOG = { encoding: 'utf8', timeout: 20_000, maxBuffer: 64 * 1024 * 1024 } as const;

/** What a Codex with these arguments would take. */
export function modelSettings(model?: string, args: readonly string[] = []): ModelSettings {
  return {
    model: model ?? settingOf(args, 'model'),
    model_provider: settingOf(args, 'model_provider') ?? 'openai',
    model_context_window: Number(settingOf(args, 'model_context_window')) || USUAL_WINDOW,
    oss: args.includes('--oss'),
  };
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
