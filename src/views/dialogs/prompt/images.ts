import { errorCode, problemOf } from '../../../domain/refusal';
import type { Ui } from '../../ui';
import { filling, isInPrompt, setExtras } from '../filling';
import { addresseeOf } from './looking-up';

const LONGEST_PASTE = 20_000;
/** Only a plain space parts two paths: the name of a screenshot on macOS has a narrow one, which is not escaped. */
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^ \t\n'"\\])+/g;
const QUOTING = /'([^']*)'|"([^"]*)"|\\(.)/g;
const WHOLE_PATH = /^~?\//;
const IMAGE_NAME = /\.(png|jpe?g|gif|webp|heic|avif|bmp|tiff?)$/i;

function withoutScheme(word: string): string {
  const [, path] = /^file:\/\/(?:localhost)?(\/.*)$/.exec(word) ?? [];
  try {
    return path === undefined ? word : decodeURIComponent(path);
  } catch {
    return path ?? word;
  }
}

/** The ways to read a paste as paths: one on each line as it stands, or quoted for a shell, as terminals drop them. */
function readingsOf(text: string): string[][] {
  const lines = text.trim().split('\n');
  const words = text.match(WORD)?.map((word) => word.replace(QUOTING, '$1$2$3')) ?? [];
  return [lines, words].map((paths) => paths.map(withoutScheme));
}

/**
 * Attaches the images that a paste names, if it is nothing but their paths. Returns whether that used it up. A relative
 * path stays in the text too, since it may well be meant as a name.
 */
export function attachImages(ui: Ui, pasted: string): boolean {
  const { form, extras } = filling.of(ui);
  if (!form?.drives || !isInPrompt(ui) || pasted.length > LONGEST_PASTE) return false;
  const isPath = (path: string): boolean => WHOLE_PATH.test(path) || IMAGE_NAME.test(path);
  for (const paths of readingsOf(pasted).filter((each) => each.length && each.every(isPath))) {
    try {
      const images = paths.map((path) => ui.lookups.imageAt(path, addresseeOf(ui)));
      setExtras(ui, { images: [...new Set([...extras.images, ...images])] });
      ui.set({ message: null });
      return paths.every((path) => WHOLE_PATH.test(path));
    } catch (error) {
      const isMeant = paths.every((path) => WHOLE_PATH.test(path) && IMAGE_NAME.test(path));
      const isKnown = errorCode(error) !== 'no_such_image' || paths.length === 1;
      if (isMeant && isKnown) ui.say(`It is pasted as text. ${problemOf(error).message}`);
    }
  }
  return false;
}
