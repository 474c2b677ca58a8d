import type { Driving } from '../../core/harness/driving';
import type { Offer } from '../../domain/offer';
import type { Problem } from '../../domain/refusal';
import { listAll } from '../../domain/text';

const USUAL = { id: 'scripted', title: 'The usual one', window: 128_000, seesImages: true };
export const SMALL_MODEL = { id: 'scripted-mini', title: 'A small context, and no images', window: 32_000 };
const MODELS = [USUAL, { ...SMALL_MODEL, seesImages: false }];

/** A model that it was started with and does not know plays as the usual one. */
export function modelNamed(name: string | undefined): typeof USUAL {
  return MODELS.find(({ id }) => id === name) ?? { ...USUAL, id: name ?? USUAL.id };
}

export const DEMO_OFFER: Offer = {
  commands: [
    { name: 'compact', description: 'Sum up the conversation, to free its context', hint: '[what to keep]' },
    { name: 'clear', description: 'Forget the conversation' },
    { name: 'recall', description: 'Say what the conversation holds' },
    { name: 'publish', description: 'Publish the shop, which needs a permission' },
    { name: 'review', description: 'A skill: read a file, and run the checks', hint: '[path]' },
  ],
  models: MODELS.map(({ id, title }) => ({ id, title })),
};

export const DEMO_DRIVING: Driving = {
  modes: { plan: 'plan', ask: 'ask', edit: 'edit' },
  survey: async () => DEMO_OFFER,
  refuse({ model, images }, seat): Problem | undefined {
    const ids = MODELS.map(({ id }) => id);
    if (model && !ids.includes(model))
      return { code: 'no_such_model', message: `demo has no model ${model}.`, hint: `It has ${listAll(ids, 'and')}.` };
    const { id, seesImages } = modelNamed(model ?? seat.model);
    if (!images?.length || seesImages) return undefined;
    return { code: 'no_images', message: `The model ${id} takes no images.`, hint: `Add --model ${USUAL.id}.` };
  },
};
