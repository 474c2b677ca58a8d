import { join } from 'node:path';
import * as v from 'valibot';
import { readAs } from '../../core/harness/parsing';
import { folders } from './folders';

/** What pi takes for a model that names none. Most of its built-in models have more. */
const USUAL_WINDOW = 128_000;

const SettingsSchema = v.object({ defaultModel: v.string() });
const ModelSchema = v.object({ id: v.string(), contextWindow: v.optional(v.number()) });
const ModelsSchema = v.object({
  providers: v.record(v.string(), v.object({ models: v.optional(v.array(ModelSchema), []) })),
});

export function contextWindow(model: string | undefined): number {
  const { home, settings } = folders();
  const chosen = readAs(SettingsSchema, settings);
  const wanted = model ?? chosen?.defaultModel ?? '';
  const { providers = {} } = readAs(ModelsSchema, join(home, 'models.json')) ?? {};
  // A model is named as ID or PROVIDER/ID, with or without `:THINKING` after it.
  const found = Object.entries(providers).flatMap(([provider, { models }]) =>
    models.filter(({ id }) => [id, `${provider}/${id}`].some((name) => `${wanted}:`.startsWith(`${name}:`))),
  );
  return found[0]?.contextWindow ?? USUAL_WINDOW;
}
