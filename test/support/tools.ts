import { createHash } from 'node:crypto'
import { existsSync, globSync, readFileSync, realpathSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { cacheDir, cached } from './cache.ts'
import { run } from './run.ts'

const OLDEST_JAVA = 17
const TRUST_STORE = '/etc/ssl/certs/java/cacerts'
const POM = join(import.meta.dirname, 'java/pom.xml')

/** The path of a program on the PATH. */
export function onPath(program: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter)
  return folders.map((folder) => join(folder, program)).find((path) => existsSync(path))
}

/** The home of the newest JDK on this machine. */
export async function javaHome(): Promise<string> {
  const javac = onPath('javac')
  const homes = [
    ...(process.env.JAVA_HOME ? [process.env.JAVA_HOME] : []),
    ...(javac ? [dirname(dirname(realpathSync(javac)))] : []),
    ...globSync(['/usr/lib/jvm/*', '/Library/Java/JavaVirtualMachines/*/Contents/Home']),
  ]
  const [newest] = homes
    .filter((home) => jdkVersion(home) >= OLDEST_JAVA)
    .sort((a, b) => jdkVersion(b) - jdkVersion(a))
  return newest ?? join(await install('openjdk', 'default-jdk-headless'), 'lib/jvm')
}

/** The major version of the JDK in `home`, or 0 if there is none. */
export function jdkVersion(home: string): number {
  const release = join(home, 'release')
  if (!existsSync(release) || !existsSync(join(home, 'bin/javac'))) return 0
  return Number(/JAVA_VERSION="(\d+)/.exec(readFileSync(release, 'utf8'))?.[1] ?? 0)
}

/** The class path of Kafka, Kafka Streams and the other jars in `java/pom.xml`. */
export function kafkaClassPath(): Promise<string> {
  return classPathOf(POM)
}

/** The class path of the jars that a Maven file lists. */
export async function classPathOf(pom: string): Promise<string> {
  const digest = createHash('sha256').update(readFileSync(pom)).digest('hex').slice(0, 12)
  const jars = await cached(`jars-${digest}`, async (dir) => {
    const maven = onPath('mvn') ?? join(await install('maven', 'maven'), 'bin/mvn')
    const env: NodeJS.ProcessEnv = { ...process.env, JAVA_HOME: await javaHome() }
    // A JDK from conda-forge does not know the certificates that this machine trusts, such as a proxy's.
    if (existsSync(TRUST_STORE)) env.MAVEN_OPTS ??= `-Djavax.net.ssl.trustStore=${TRUST_STORE}`
    console.error(`Fetching the jars of ${pom} into ${dir}`)
    await run(
      maven,
      ['-B', '-q', '-U', '-f', pom, 'dependency:copy-dependencies', `-DoutputDirectory=${dir}`],
      {
        env,
      },
    )
  })
  return join(jars, '*')
}

/** The path of a Python that has these packages, each named as pip takes it. */
export async function pythonWith(packages: string[]): Promise<string> {
  const digest = createHash('sha256').update(packages.join()).digest('hex').slice(0, 12)
  const home = await cached(`python-${digest}`, async (dir) => {
    const python = onPath('python3') ?? join(await install('python', 'python3-venv'), 'bin/python3')
    console.error(`Installing ${packages.join(', ')} into ${dir}`)
    await run(python, ['-m', 'venv', dir])
    await run(join(dir, 'bin/pip'), ['install', '--quiet', ...packages])
  })
  return join(home, 'bin/python')
}

/** The folder that holds `postgres`, `initdb` and `pg_basebackup`. */
export async function postgresBin(): Promise<string> {
  const postgres = onPath('postgres')
  const debian = globSync('/usr/lib/postgresql/*/bin/postgres').sort().at(-1)
  const found = postgres ? realpathSync(postgres) : debian
  return found ? dirname(found) : join(await install('postgresql', 'postgresql'), 'bin')
}

/** The path of `pgbouncer`. conda-forge has no build of it, so it cannot be installed into the cache. */
export function pgbouncerProgram(): string {
  const found = onPath('pgbouncer') ?? globSync('/usr/sbin/pgbouncer')[0]
  if (found === undefined) throw notInstalled('pgbouncer', 'pgbouncer')
  return found
}

function notInstalled(name: string, debianPackage: string): Error {
  const line =
    process.platform === 'darwin' ? `brew install ${name}` : `sudo apt-get install ${debianPackage}`
  return new Error(`The tests need ${name}, which is not installed. Run: ${line}`)
}

function install(condaPackage: string, debianPackage: string): Promise<string> {
  return cached(condaPackage, (dir) => {
    const micromamba = onPath('micromamba')
    if (!micromamba) throw notInstalled(condaPackage, debianPackage)
    console.error(`Installing ${condaPackage} from conda-forge into ${dir}`)
    const place = ['--root-prefix', join(cacheDir, 'micromamba'), '--prefix', dir]
    return run(micromamba, [
      'create',
      '-y',
      ...place,
      '--override-channels',
      '-c',
      'conda-forge',
      condaPackage,
    ])
  })
}
