import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { delimiter, join, resolve } from 'node:path'
import { cached } from './cache.ts'
import { type RunOptions, run } from './run.ts'
import { javaHome, kafkaClassPath } from './tools.ts'

/** For a JVM that lives for seconds and does little: no optimising compiler and no collector threads. */
export const FAST_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData', '-Xmx1g']

export interface JavaOptions {
  /** Source files, relative to `test/support/java` or absolute. The default is `<main class>.java`. */
  sources?: string[]
  /** Replaces {@link FAST_START}. */
  jvmFlags?: string[]
  /** The default is `warn`. Logs go to standard error. */
  logLevel?: 'info' | 'warn' | 'error'
}

/** The command line for a class of ours, compiled on first use, or of Kafka's if its name has a package. */
export async function javaCommand(
  mainClass: string,
  args: string[],
  options: JavaOptions = {},
): Promise<[command: string, args: string[]]> {
  const { jvmFlags = FAST_START, logLevel = 'warn' } = options
  const { sources = mainClass.includes('.') ? [] : [`${mainClass}.java`] } = options
  const classPath = [await kafkaClassPath()]
  if (sources.length > 0) classPath.push(await compile(sources))
  const flags = [
    ...jvmFlags,
    '--enable-native-access=ALL-UNNAMED',
    `-Dorg.slf4j.simpleLogger.defaultLogLevel=${logLevel}`,
  ]
  return [
    join(await javaHome(), 'bin/java'),
    [...flags, '-cp', classPath.join(delimiter), mainClass, ...args],
  ]
}

/** Runs a Java program to its end, with Kafka's jars on the class path, and returns its standard output. */
export async function runJava(
  mainClass: string,
  args: string[] = [],
  options: JavaOptions & RunOptions = {},
): Promise<string> {
  return run(...(await javaCommand(mainClass, args, options)), options)
}

async function compile(sources: string[]): Promise<string> {
  const files = sources.map((source) => resolve(import.meta.dirname, 'java', source))
  const jars = await kafkaClassPath()
  const hash = createHash('sha256').update(jars)
  for (const file of files) hash.update(readFileSync(file))
  return cached(`classes-${hash.digest('hex').slice(0, 12)}`, async (dir) => {
    const flags = ['--release', '17', '-encoding', 'UTF-8', '-proc:none', '-cp', jars, '-d', dir]
    await run(join(await javaHome(), 'bin/javac'), [...flags, ...files])
  })
}
