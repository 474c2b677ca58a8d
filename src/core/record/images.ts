import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { imageSize } from 'image-size';
import { makeFolder, sizeOf, statOf, writePrivate } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import { MAX_IMAGE_BYTES } from '../../domain/bounds';
import type { Image } from '../../domain/prompt';
import { Refusal } from '../../domain/refusal';

/** Where a JPEG's own picture begins. A camera puts a whole thumbnail into a segment before it. */
function scanOf(bytes: Buffer): number {
  let at = bytes.indexOf(0xff, 2);
  while (at >= 0 && at + 4 <= bytes.length && bytes[at + 1] !== 0xda)
    at = bytes.indexOf(0xff, at + (bytes[at + 1] === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2)));
  return at < 0 ? bytes.length : at;
}

/** `isWhole` looks for the file's end, since a header outlasts a download that was cut short. */
const FORMATS: Record<string, { mediaType: string; isWhole(bytes: Buffer): boolean }> = {
  png: { mediaType: 'image/png', isWhole: (bytes) => bytes.includes('IEND') },
  // A phone may add a video after the picture's end.
  jpg: { mediaType: 'image/jpeg', isWhole: (bytes) => bytes.includes('ffd9', scanOf(bytes), 'hex') },
  gif: { mediaType: 'image/gif', isWhole: (bytes) => bytes.includes('003b', -64, 'hex') },
  webp: { mediaType: 'image/webp', isWhole: (bytes) => bytes.length >= bytes.readUInt32LE(4) + 8 },
};

function headerOf(bytes: Buffer): Partial<ReturnType<typeof imageSize>> {
  try {
    return imageSize(bytes);
  } catch {
    return {};
  }
}

function requireRoom(bytes: number, subject: string): void {
  if (bytes <= MAX_IMAGE_BYTES) return;
  const message = `${subject} over the ${MAX_IMAGE_BYTES / 2 ** 20} MiB that a message can carry.`;
  throw new Refusal('image_too_large', message, 'Send fewer or smaller images.');
}

/** Goes by the file's bytes, since a provider refuses an image whose name tells another type. */
export function imageAt(path: string): Image {
  const stat = statOf(path);
  if (!stat?.isFile()) throw new Refusal('no_such_image', `${path} is not a file.`, 'Give the path of an image.');
  requireRoom(stat.size, `${path} is`);
  const bytes = readFileSync(path);
  const { type = '', width, height } = headerOf(bytes);
  const format = FORMATS[type];
  if (!format)
    throw new Refusal('not_an_image', `${path} is not a PNG, JPEG, GIF or WebP image.`, 'Save it as one of those.');
  if (width && height && format.isWhole(bytes)) return { path, mediaType: format.mediaType };
  throw new Refusal('not_an_image', `The image ${path} is cut short or empty.`, 'Save it again.');
}

export function imagesAt(paths: readonly string[]): Image[] {
  const images = paths.map(imageAt);
  const bytes = paths.reduce((sum, path) => sum + sizeOf(path), 0);
  requireRoom(bytes, 'Together these images are');
  return images;
}

/** The agent's own copies of images that its log names. The log has old paths after a branch, or a move of the workspace. */
export function keptImages(agent: AgentPaths, logged: readonly Image[] = []): Image[] {
  return logged
    .map(({ path, mediaType }) => ({ path: join(agent.file('images'), basename(path)), mediaType }))
    .filter(({ path }) => existsSync(path));
}

/** Makes copies of ours. One that is there may be being read, so it is left alone. */
export function keepImages(agent: AgentPaths, images: readonly Image[] | undefined): Image[] | undefined {
  return images?.map(({ path, mediaType }) => {
    const bytes = readFileSync(path);
    const name = `${hash('sha256', bytes).slice(0, 16)}.${mediaType.replace('image/', '')}`;
    const copy = join(makeFolder(agent.file('images')), name);
    if (!existsSync(copy)) writePrivate(copy, bytes);
    return { path: copy, mediaType };
  });
}
