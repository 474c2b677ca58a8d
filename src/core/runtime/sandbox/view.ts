import { dirname } from 'node:path';
import { statOf } from '../../../data/os/files';
import { routeOf } from '../../../data/os/links';
import { isAtOrUnder } from '../../../domain/checkpoint';
import type { Mount } from './mounts';

interface Layer {
  /** Whether the machine's files show here. */
  isShown: boolean;
  args: string[];
}

/** The files of a bubblewrap sandbox, which begins with none. A deeper path lies over those above it. */
export class View {
  private readonly layers = new Map<string, Layer>();
  private readonly links = new Map<string, string>();

  /** Read-only, with the links that lead to it. A path that leads nowhere is left out. */
  show(path: string): void {
    const real = this.reach(path);
    if (real && !this.shows(real)) this.layers.set(real, { isShown: true, args: ['--ro-bind', real, real] });
  }

  mount({ from, to, isWritable }: Mount): void {
    const real = this.reach(to) ?? to;
    this.layers.set(real, { isShown: true, args: [isWritable ? '--bind' : '--ro-bind', from, real] });
  }

  /** An empty folder of the sandbox's own. */
  empty(path: string): void {
    const real = this.reach(path) ?? path;
    this.layers.set(real, { isShown: false, args: ['--tmpfs', real] });
  }

  /** For a path that lies inside a shown folder, but is not meant with it. */
  cover(path: string): void {
    const real = routeOf(path)?.real;
    if (!real || !this.shows(real)) return;
    if (statOf(real)?.isDirectory()) this.empty(real);
    else this.layers.set(real, { isShown: false, args: ['--dev-bind', '/dev/null', real] });
  }

  /** `own` are the arguments for /dev and /proc, which must lie over a shown `/`. */
  args(own: string[]): string[] {
    const [root, below] = [this.layers.get('/'), [...this.layers].filter(([path]) => path !== '/')];
    return [
      ...(root?.args ?? []),
      ...own,
      ...below.sort(([one], [other]) => one.length - other.length).flatMap(([, { args }]) => args),
      ...[...this.links].flatMap(([path, target]) =>
        this.shows(path) || isAtOrUnder(path, '/dev') ? [] : ['--symlink', target, path],
      ),
    ];
  }

  private reach(path: string): string | undefined {
    const route = routeOf(path);
    // These lead to our own processes, and the sandbox has its own.
    if (route?.links.some((link) => isAtOrUnder(link.path, '/proc'))) return undefined;
    for (const link of route?.links ?? []) this.links.set(link.path, link.target);
    return route?.real;
  }

  private shows(real: string): boolean {
    return this.layers.get(real)?.isShown ?? (real !== '/' && this.shows(dirname(real)));
  }
}
