// Prints one line with the totals of the vitest JSON reports named as arguments.
import { readFileSync } from 'node:fs'

const totals = { passed: 0, failed: 0, skipped: 0 }
for (const path of process.argv.slice(2)) {
  const report = JSON.parse(readFileSync(path, 'utf8'))
  totals.passed += report.numPassedTests
  totals.skipped += report.numPendingTests + report.numTodoTests
  // A file that fails to load, or fails in a hook, has no failed test of its own.
  for (const file of report.testResults) {
    const failed = file.assertionResults.filter((test) => test.status === 'failed').length
    totals.failed += file.status === 'failed' ? Math.max(failed, 1) : failed
  }
}
console.log(
  `${totals.passed} passed, ${totals.failed} failed${totals.skipped ? `, ${totals.skipped} skipped` : ''}`,
)
