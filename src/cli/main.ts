import { exit, exitWith } from './exit.ts'
import { createProgram } from './program.ts'

process.on('uncaughtException', exitWith)
createProgram()
  .parseAsync()
  .then(() => exit(Number(process.exitCode ?? 0)), exitWith)
