import { type FSWatcher, watch } from 'chokidar';
import { logError } from './debug-log';

/** Tells at once when one of a list of files changes. Events can be lost, so its user must also look now and then. */
export class FileWatcher {
  private readonly watcher: FSWatcher;
  private readonly watched = new Set<string>();

  constructor(changed: (path: string) => void) {
    const tell = (path: unknown): void => {
      if (typeof path === 'string' && this.watched.has(path)) changed(path);
    };
    this.watcher = watch([], { ignoreInitial: true, depth: 0 })
      // `raw` comes at once; `all` comes later, but also covers a file that was replaced or did not exist.
      .on('raw', (_event, _name, details) => tell(Reflect.get(Object(details), 'watchedPath')))
      .on('all', (_event, path) => tell(path))
      // With no watches left, looking now and then still finds every change.
      .on('error', (error) => logError('watching files', error));
  }

  add(path: string): void {
    if (this.watched.has(path)) return;
    this.watched.add(path);
    this.watcher.add(path);
  }

  remove(path: string): void {
    if (this.watched.delete(path)) this.watcher.unwatch(path);
  }

  close(): Promise<void> {
    return this.watcher.close();
  }
}
