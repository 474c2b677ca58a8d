import { join } from 'node:path';
import { parse } from 'smol-toml';
import * as v from 'valibot';
import { logError } from '../../data/os/debug-log';
import { readText } from '../../data/os/files';
import { folders } from './folders';

const SettingsSchema = v.object({
  model_provider: v.fallback(v.string(), 'openai'),
  /** By default, what Codex reports for a model that it does not know. */
  model_context_window: v.fallback(v.number(), 258_400),
});

export function modelSettings(): v.InferOutput<typeof SettingsSchema> {
  try {
    return v.parse(SettingsSchema, parse(readText(join(folders().home, 'config.toml')) ?? ''));
  } catch (error) {
    // Codex itself will say what is wrong with the file.
    logError("reading Codex's settings", error);
    return v.parse(SettingsSchema, {});
  }
}
