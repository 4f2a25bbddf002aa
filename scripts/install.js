// Runs `npm ci` unless node_modules already matches the lock file. It runs on the machine's own Node,
// however old: the Node that every other script uses is one of the packages that it installs.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

function packagesIn(lockFile) {
  return existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')).packages : {}
}

function isInstalled() {
  const installed = packagesIn('node_modules/.package-lock.json')
  const matches = ([path, wanted]) =>
    path === '' || wanted.optional || installed[path]?.version === wanted.version
  return (
    existsSync('node_modules/.bin/node') && Object.entries(packagesIn('package-lock.json')).every(matches)
  )
}

if (!isInstalled()) {
  // The Node that started npm, since `npm ci` deletes the one in node_modules.
  const { npm_node_execpath: node, npm_execpath: npm } = process.env
  // Its warnings would be about that Node being too old for packages that it will never run.
  const args = [npm, 'ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error']
  console.error('Installing dependencies, among them a current Node, into node_modules')
  process.exitCode = spawnSync(node, args, { stdio: 'inherit' }).status ?? 1
}
