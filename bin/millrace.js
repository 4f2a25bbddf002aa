#!/usr/bin/env node
// Plain JavaScript that any Node can parse, so that an old one is told which it needs.
const [major, minor] = process.versions.node.split('.').map(Number)

if ((major === 22 && minor >= 22) || (major === 24 && minor >= 6) || major > 24) {
  void import('../dist/cli/main.js')
} else {
  console.error(
    `millrace: this is Node ${process.versions.node}, and Millrace needs Node 22.22, or 24.6 or later`,
  )
  process.exitCode = 1
}
