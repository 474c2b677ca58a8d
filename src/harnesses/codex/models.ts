import { join } from 'node:path';
import { parse } from 'smol-toml';
import * as v from 'valibot';
import { logError } from '../../data/os/debug-log';
import { readText } from '../../data/os/files';
import { folders } from './folders';

/** What Codex reports for its models, and for one that it does not know. */
const USUAL_WINDOW = 258_400;

const SettingsSchema = v.object({ model_context_window: v.number() });

export function contextWindow(): number {
  try {
    const settings = parse(readText(join(folders().home, 'config.toml')) ?? '');
    return v.is(SettingsSchema, settings) ? settings.model_context_window : USUAL_WINDOW;
  } catch (error) {
    logError("reading Codex's context window", error);
    return USUAL_WINDOW;
  }
}
