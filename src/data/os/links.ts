import { readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { linkStatOf } from './files';

/** The kernel's own limit. */
const MOST_LINKS = 40;

interface Route {
  real: string;
  /** Each link on the way, in a folder that is named by its real path. */
  links: { path: string; target: string }[];
}

/** How an absolute path is resolved. undefined if it leads nowhere, or through a folder that we may not enter. */
export function routeOf(path: string): Route | undefined {
  const route: Route = { real: '/', links: [] };
  const left = path.split('/');
  try {
    for (let name = left.shift(); name !== undefined; name = left.shift()) {
      const next = join(route.real, name);
      const stats = linkStatOf(next);
      if (!stats || route.links.length > MOST_LINKS) return undefined;
      if (stats.isSymbolicLink()) {
        const target = readlinkSync(next);
        route.links.push({ path: next, target });
        left.unshift(...target.split('/'));
        route.real = isAbsolute(target) ? '/' : dirname(next);
      } else route.real = next;
    }
    return route;
  } catch {
    return undefined;
  }
}
