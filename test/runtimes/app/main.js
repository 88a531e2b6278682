import { runSuite } from './suite.js';

function inWorker(setting) {
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  worker.postMessage(setting);
  return new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => resolve({ failures: [`The worker failed: ${message}`] });
  });
}

// Started by the page itself: what a debugger evaluates is exempt from the page's policy.
const setting = JSON.parse(new URLSearchParams(location.search).get('setting'));
(setting.inWorker ? inWorker : runSuite)(setting).then((report) => {
  document.body.append(Object.assign(document.createElement('output'), { textContent: JSON.stringify(report) }));
});
