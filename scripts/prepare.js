// npm runs this after an install, and to build the package from a git URL. It is JavaScript because tsx may not be there yet.
import { execSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { cwd, env, platform } from 'node:process';

const run = (command) => execSync(command, { stdio: 'inherit' });

// For `npm install --global GIT-URL`, npm means to install our build tools in a temporary clone, but passes --global on. So it
// installs none, and leaves a link to that clone where the package is about to be unpacked.
if (env.npm_config_global === 'true' && !existsSync('node_modules')) {
  const installed = join(env.npm_config_global_prefix, platform === 'win32' ? '' : 'lib', 'node_modules', env.npm_package_name);
  const isStrayLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(installed) === realpathSync(cwd());
  if (isStrayLink && cwd().includes('git-clone')) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
  run('npm ci --global=false --location=project --prefix=. --include=dev --ignore-scripts --no-audit --no-fund');
}
run('npm run --silent build');
