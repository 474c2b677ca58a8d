import { constants, existsSync, statfsSync } from 'node:fs';
import { canAccess, stampOf, statOf } from '../../data/os/files';
import { readConfig } from '../../data/store/config';
import { type Manifest, manifestPath, readManifest } from '../../data/store/manifest';
import { AgentPaths } from '../../data/store/paths';
import { unfinishedOperations } from '../../data/store/unfinished';
import { agentNames } from '../../data/store/workspace';
import type { AgentView, Fleet } from '../../domain/agent-view';
import { errorCode, explanationOf } from '../../domain/refusal';
import { AgentReader } from './agent-reader';
import { loadFleetCache, type ReaderState, saveFleetCache } from './caches';
import { readWithHelper } from './fleet-helper';
import { recordedByOlder } from './state';

/** A small fleet is read faster than its cache is written. */
const CACHE_FROM_BYTES = 1024 * 1024;
const HELPER_FROM_AGENTS = 300;
const NEARLY_FULL_BYTES = 1024 * 1024;

function diskWarnings(root: string): string[] {
  if (!existsSync(root)) return [];
  if (!canAccess(root, constants.W_OK)) return ['The workspace is read-only, so nothing new is recorded.'];
  const { bavail, bsize, blocks } = statfsSync(root);
  return blocks && bavail * bsize < NEARLY_FULL_BYTES ? ["The workspace's disk is full, so recording fails."] : [];
}

/** Reads every agent of a workspace, and on later calls only what changed. */
export class FleetReader {
  readonly root: string;
  private readonly readers = new Map<string, AgentReader>();
  private readonly saved: Map<string, ReaderState>;
  private unsaved = false;
  private manifest: Manifest | undefined;
  private manifestStamp = '';
  private manifestWarnings: string[] = [];

  constructor(root: string) {
    this.root = root;
    this.saved = loadFleetCache(root);
  }

  /** The agents that are there now. Those that vanished are forgotten. */
  list(): string[] {
    this.refreshManifest();
    const names = agentNames(this.root);
    const present = new Set(names);
    for (const name of this.readers.keys()) if (!present.has(name)) this.readers.delete(name);
    return names;
  }

  /** Reads the agents that the cache lacks on two threads, where they are many. */
  async readAhead(): Promise<void> {
    const unread = this.list().filter((name) => !this.saved.has(name));
    if (unread.length < HELPER_FROM_AGENTS) return;
    for (const [name, state] of await readWithHelper(this.root, unread)) this.saved.set(name, state);
    this.unsaved = true;
  }

  read(name: string): AgentView {
    const reader = this.readers.get(name) ?? new AgentReader(new AgentPaths(this.root, name), this.saved.get(name));
    this.readers.set(name, reader);
    this.saved.delete(name);
    if (reader.refresh()) this.unsaved = true;
    return reader.view(this.manifest);
  }

  readAll(): Fleet {
    const agents = this.list().map((name) => this.read(name));
    this.saveCache();
    return { workspace: this.root, agents, warnings: this.warnings() };
  }

  warnings(): string[] {
    const older = [...this.readers.values()].filter((reader) => reader.hasOlderRecorder);
    const warnings = [
      ...this.manifestWarnings,
      ...diskWarnings(this.root),
      ...older.map(({ agent }) => explanationOf(recordedByOlder(agent))),
      ...unfinishedOperations(this.root).map(({ warning }) => warning),
    ];
    try {
      readConfig(this.root);
      return warnings;
    } catch (error) {
      return [...warnings, explanationOf(error)];
    }
  }

  saveCache(): void {
    if (!this.unsaved) return;
    this.unsaved = false;
    const states = [...this.readers].map(([name, reader]): [string, ReaderState] => [name, reader.cache]);
    const bytes = states.reduce((sum, [, { log }]) => sum + log.offset, 0);
    if (bytes >= CACHE_FROM_BYTES) saveFleetCache(this.root, [...this.saved, ...states]);
  }

  private refreshManifest(): void {
    const stamp = stampOf(statOf(manifestPath(this.root)));
    if (stamp === this.manifestStamp) return;
    try {
      this.manifest = readManifest(this.root);
      this.manifestWarnings = [];
    } catch (error) {
      if (errorCode(error) === 'newer_format' || !existsSync(`${this.root}/agents`)) throw error;
      this.manifestWarnings = [explanationOf(error)];
    }
    this.manifestStamp = stamp;
  }
}

export function readFleet(root: string): Fleet {
  return new FleetReader(root).readAll();
}
