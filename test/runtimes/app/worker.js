import { runSuite } from './suite.js';

self.onmessage = async ({ data }) => self.postMessage(await runSuite(data));
