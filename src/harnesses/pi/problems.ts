import { explanationOf, messageOf, type Problem, Refusal } from '../../domain/refusal';

/** What pi cannot take. Each is told when a prompt is sent, or else when pi is about to get it. */

export const MODEL_IS_FIXED: Problem = {
  code: 'not_supported',
  message: 'Before version 1.8, a pi in a pane would also make that model your default.',
  hint: 'Upgrade pi. Or stop the agent, and send --model with no text.',
};

export const IMAGES_BLOCKED: Problem = {
  code: 'no_images',
  message: 'pi is set to send no images.',
  hint: 'Turn off images.blockImages in its settings, or leave the image out.',
};

export const IMAGE_NOT_SCALED: Problem = {
  code: 'image_too_large',
  message: 'Before version 1.8, pi may not scale down an image of over 3.75 MB or 8,000 pixels.',
  hint: 'Scale it down, or upgrade pi.',
};

export function takesNoImages(model: string): Problem {
  const hint = 'Choose another with --model, or leave the image out.';
  return { code: 'no_images', message: `The model ${model} takes no images.`, hint };
}

/** pi's own errors say what to do, or nothing can be done. */
export function reasonOf(error: unknown): string {
  return error instanceof Refusal ? explanationOf(error) : messageOf(error);
}
