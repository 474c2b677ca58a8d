import * as v from 'valibot';
import { flag, knownItems, text } from '../../core/harness/parsing';
import type { Offer } from '../../domain/offer';
import type { PluginCalls } from './protocol';

/** Its terminal has these itself, and its API does not list them. */
export const BUILT_IN = [
  { name: 'compact', description: 'Sum up the conversation, to free the context' },
  { name: 'clear', description: 'Begin a new conversation' },
];

const CommandsSchema = knownItems(v.object({ name: v.string(), description: text, hints: knownItems(v.string()) }));
const ModelSchema = v.object({ name: text, capabilities: v.object({ input: v.object({ image: flag }) }) });
const ProvidersSchema = v.object({
  providers: knownItems(v.object({ id: v.string(), models: v.record(v.string(), ModelSchema) })),
});

/** This runs inside OpenCode. Its list of providers holds their keys, so only what is picked here may leave it. */
export async function askForOffer(callApi: PluginCalls['callApi']): Promise<Offer> {
  async function list<T>(url: string, schema: v.GenericSchema<unknown, T>): Promise<T> {
    const { success, output } = v.safeParse(schema, (await callApi({ method: 'get', url })).data);
    if (!success) throw new Error(`OpenCode gave no list at ${url}`);
    return output;
  }
  const [commands, { providers }] = await Promise.all([
    list('/command', CommandsSchema),
    list('/config/providers', ProvidersSchema),
  ]);
  const others = commands
    .filter(({ name }) => !/\s/.test(name) && !BUILT_IN.some((ours) => ours.name === name))
    .map(({ name, description = '', hints }) => ({
      name,
      description,
      hint: hints.join(' ').replace('$ARGUMENTS', 'ARGUMENTS') || undefined,
    }));
  const models = providers.flatMap(({ id: provider, models }) =>
    Object.entries(models).map(([id, { name, capabilities }]) => ({
      id: `${provider}/${id}`,
      title: name === id ? undefined : name,
      isTextOnly: capabilities.input.image === false || undefined,
    })),
  );
  return { commands: [...BUILT_IN, ...others], models };
}
