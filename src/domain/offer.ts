import * as v from 'valibot';

/** What a harness lets its user choose from. */
export const OfferSchema = v.object({
  /** The commands and skills that we can run in it. A `name` has no slash, and a `hint` shows the arguments. */
  commands: v.array(v.object({ name: v.string(), description: v.string(), hint: v.optional(v.string()) })),
  /** An `id` is what `--model` takes. One that `isTextOnly` takes no image. */
  models: v.array(v.object({ id: v.string(), title: v.optional(v.string()), isTextOnly: v.optional(v.boolean()) })),
});
export type Offer = v.InferOutput<typeof OfferSchema>;
