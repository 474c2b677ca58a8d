import { join } from 'node:path';
import * as v from 'valibot';
import type { Installer, Obstacle } from '../../core/harness/install/installer';
import { listOf, pluginEntries } from '../../core/harness/install/plugin-entries';
import {
  formatServer,
  type McpSupport,
  parseServer,
  valuesOf,
  whyNotPlainName,
  whyNotPlainServer,
} from '../../core/harness/mcp';
import { readAs } from '../../core/harness/parsing';
import { listFolder } from '../../data/os/files';
import { readSettings } from '../../data/os/settings-files';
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

const file = (): string => folders().settings;

export const PI_INSTALLER: Installer = {
  file,
  ...pluginEntries('extensions', { recording: 'pi-extension.js', handoff: 'pi-handoff.js' }),
  obstacles(): Obstacle[] {
    const settings = readSettings(file());
    const folder = join(folders().home, 'extensions');
    const isOld = (entry: unknown): boolean => JSON.stringify(entry).includes('shadow-git');
    const isListed = [...listOf(settings, 'extensions'), ...listOf(settings, 'packages')].some(isOld);
    const place = isListed ? file() : listFolder(folder).some(isOld) && folder;
    const cause = 'pi also loads pi-shadow-git, and the two would write to the same agent.';
    return place ? [[cause, `Take it out of ${place}. Its workspaces open as they are.`]] : [];
  },
};

export const PI_MCP: McpSupport = {
  userFile: () => join(folders().home, 'mcp.json'),
  projectFile: '.pi/mcp.json',
  key: 'mcpServers',
  parse: parseServer,
  format: formatServer,
  whyUnsupported: (name, server) =>
    whyNotPlainName(name) ??
    whyNotPlainServer(server) ??
    (valuesOf(server).some((value) => /\$\{\w+:-/.test(value)) ? 'a variable has a default' : undefined),
  whyNotPortable: (server) =>
    valuesOf(server).some((value) => value.startsWith('!'))
      ? 'a value starts with "!", which pi runs as a command'
      : undefined,
};
