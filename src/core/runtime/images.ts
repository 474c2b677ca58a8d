import { hash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { imageSize } from 'image-size';
import { makeFolder, statOf } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import { MAX_IMAGE_BYTES } from '../../domain/bounds';
import type { Image, Prompt } from '../../domain/prompt';
import { Refusal } from '../../domain/refusal';

const MEDIA_TYPES: Record<string, string> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  gif: 'image/gif',
  webp: 'image/webp',
};

function mediaTypeOf(path: string): string | undefined {
  const bytes = readFileSync(path);
  try {
    return MEDIA_TYPES[imageSize(bytes).type ?? ''];
  } catch {
    return undefined;
  }
}

/** Goes by the file's bytes, since a provider refuses an image whose name tells another type. */
export function imageAt(path: string): Image {
  const stat = statOf(path);
  if (!stat?.isFile()) throw new Refusal('no_such_image', `${path} is not a file.`, 'Give the path of an image.');
  if (stat.size > MAX_IMAGE_BYTES)
    throw new Refusal('image_too_large', `${path} is over ${MAX_IMAGE_BYTES} bytes.`, 'Scale it down.');
  const mediaType = mediaTypeOf(path);
  if (mediaType) return { path, mediaType };
  throw new Refusal('not_an_image', `${path} is not a PNG, JPEG, GIF or WebP image.`, 'Save it as one of those.');
}

/** The agent's own copies of images that its log names. The log has old paths after a branch, or a move of the workspace. */
export function keptImages(agent: AgentPaths, logged: readonly Image[] = []): Image[] {
  return logged
    .map(({ path, mediaType }) => ({ path: join(agent.file('images'), basename(path)), mediaType }))
    .filter(({ path }) => existsSync(path));
}

/** Puts copies of ours in the place of the prompt's images. */
export function keepImages(agent: AgentPaths, prompt: Prompt): Prompt {
  const images = prompt.images?.map(({ path, mediaType }) => {
    const bytes = readFileSync(path);
    const name = `${hash('sha256', bytes).slice(0, 16)}.${mediaType.replace('image/', '')}`;
    const copy = join(makeFolder(agent.file('images')), name);
    writeFileSync(copy, bytes, { mode: 0o600 });
    return { path: copy, mediaType };
  });
  return { ...prompt, images };
}
