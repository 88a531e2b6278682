// Playwright drives only its own build of Firefox, so the one that users have is started on a page that reports back.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { scratchFolder } from '../package/project.js';
import { programPath } from './tools.js';

/** Keeps the browser on loopback: its own traffic, such as updates, goes to a proxy that hangs up. */
const settings = (port) => ({
  'network.proxy.type': 1,
  'network.proxy.http': '127.0.0.1',
  'network.proxy.http_port': port,
  'network.proxy.ssl': '127.0.0.1',
  'network.proxy.ssl_port': port,
  'network.proxy.allow_bypass': false,
  'network.proxy.failover_direct': false,
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
});

/** Shows `url` in a headless Firefox until the promise `done` settles, and gives its value. */
export async function showInFirefox(url, done) {
  const proxy = createServer((socket) => socket.destroy());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const profile = scratchFolder();
  const lines = Object.entries(settings(proxy.address().port)).map(
    ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});`,
  );
  writeFileSync(join(profile, 'user.js'), lines.join('\n'));
  const options = { stdio: 'ignore', timeout: 180_000, env: { ...process.env, HOME: profile } };
  const firefox = spawn(programPath('firefox-esr'), ['--headless', '--no-remote', '--profile', profile, url], options);
  const exited = once(firefox, 'exit');
  try {
    return await Promise.race([done, exited.then(() => Promise.reject(new Error('Firefox ended with no report.')))]);
  } finally {
    firefox.kill();
    await exited;
    proxy.close();
  }
}
