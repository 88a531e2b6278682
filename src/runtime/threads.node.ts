import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Threads } from './threads.js';

export function findThreads(): Threads | undefined {
  return {
    cores: availableParallelism(),
    start(assignment, onReport): void {
      // The program's own flags, such as loaders, are not wanted here.
      const worker = new Worker(new URL('./worker.node.js', import.meta.url), { execArgv: [] });
      worker.on('message', onReport);
      for (const event of ['error', 'exit']) worker.on(event, () => onReport('gone'));
      worker.postMessage(assignment);
      worker.unref();
    },
  };
}
