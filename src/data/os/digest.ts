import { hash } from 'node:crypto';

/** Stands for a value that JSON can hold. Stored file names and ids are made of it. */
export function digest(value: unknown): string {
  return hash('sha1', JSON.stringify(value));
}
