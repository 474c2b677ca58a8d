import * as v from 'valibot';
import { readAs } from '../../core/harness/parsing';
import type { Offer } from '../../domain/offer';
import type { Pi, PiContext, PiModel } from './api';
import { BUILT_INS, RUNNER } from './built-ins';
import { folders } from './folders';

/** An earlier pi runs no command that an extension sends, or makes each model that is set the user's default. */
export function isDrivable(pi: Pi): boolean {
  return 'appendUsage' in pi;
}

export function nameOf({ provider, id }: PiModel): string {
  return `${provider}/${id}`;
}

const BlockingSchema = v.object({ images: v.object({ blockImages: v.literal(true) }) });

/** pi puts a sentence in the place of an image that it may not send. */
export function blocksImages(cwd: string): boolean {
  return [`${cwd}/.pi/settings.json`, folders().settings].some((file) => readAs(BlockingSchema, file));
}

function commandsOf(pi: Pi): Offer['commands'] {
  const all = [...BUILT_INS, ...pi.getCommands().map(({ name, description = '' }) => ({ name, description }))];
  return all.filter(({ name }, at) => name !== RUNNER && all.findIndex((other) => other.name === name) === at);
}

export function offerOf(pi: Pi, { modelRegistry }: PiContext, headless: boolean): Offer {
  return {
    commands: commandsOf(pi).filter(({ name }) => headless || isDrivable(pi) || name === 'compact'),
    models: modelRegistry
      .getAvailable()
      .map((model) => ({ id: nameOf(model), title: model.name, isTextOnly: !model.input.includes('image') })),
  };
}

/** A model is named as PROVIDER/ID, or as an ID that only one provider has. `:LEVEL` after it says how hard it thinks. */
export function chooseModel(ids: readonly string[], name: string): { id: string; level?: string } | undefined {
  const find = (wanted: string): string | undefined => {
    const found = ids.includes(wanted) ? [wanted] : ids.filter((id) => id.slice(id.indexOf('/') + 1) === wanted);
    return found.length === 1 ? found[0] : undefined;
  };
  const [, bare = '', level] = /^(.+):(off|minimal|low|medium|high|xhigh|max)$/.exec(name) ?? [];
  const whole = find(name);
  const id = whole ?? find(bare);
  return id ? { id, level: whole ? undefined : level } : undefined;
}

/** These hold for any `--model`, so one of another provider would be asked for at the wrong place, or get its key. */
export function pinsProvider(args: readonly string[]): boolean {
  return args.includes('--provider') || args.includes('--api-key');
}
