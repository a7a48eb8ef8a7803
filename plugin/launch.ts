// The `bin` entry. It runs the plugin's bundle from V8's code cache, which spares each run most of its start-up.
import { accessSync, constants, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

const filename = join(__dirname, 'plugin.bundle');
const cacheFile = `${filename}.${process.version}-${process.platform}-${process.arch}.cache`;
const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });

function saveCache(): void {
  try {
    accessSync(__dirname, constants.W_OK);
    writeFileSync(`${cacheFile}.${process.pid}`, script.createCachedData());
    renameSync(`${cacheFile}.${process.pid}`, cacheFile);
  } catch {
    // A read-only install works without it.
  }
}

// At exit, so that it holds the functions that ran. The build makes the first; another Node.js needs its own.
if (!cachedData || script.cachedDataRejected) process.on('exit', saveCache);
(script.runInThisContext() as (load: NodeJS.Require) => void)(require);
