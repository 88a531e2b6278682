import { parentPort } from 'node:worker_threads';
import { type Assignment, serve } from './board.js';

parentPort?.once('message', (assignment: Assignment) => {
  serve(assignment, (report) => parentPort?.postMessage(report));
  parentPort?.close();
});
