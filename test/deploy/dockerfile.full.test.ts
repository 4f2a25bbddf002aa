import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { parse, parseAllDocuments } from 'yaml'
import { CHECKOUT } from '../cli/project.ts'
import { endCommands, freshFolder } from '../support/millrace.ts'
import { run } from '../support/run.ts'

afterAll(endCommands)

/** Follows a Dockerfile with a folder for each stage's root, and this machine's Node for the base image. */
async function build(context, images) {
  let image = null
  for (const line of readFileSync(join(context, 'Dockerfile'), 'utf8').match(/^[A-Z].*/gm)) {
    const [instruction, ...words] = line.split(' ')
    const text = words.join(' ')
    if (instruction === 'FROM') {
      image = images[words[0]] ?? { root: freshFolder() }
      if (words[2]) images[words[2]] = image
    } else if (instruction === 'WORKDIR') {
      image.cwd = join(image.root, text)
      mkdirSync(image.cwd, { recursive: true })
    } else if (instruction === 'COPY') {
      const from = words[0].startsWith('--from=') ? images[words.shift().slice(7)].root : context
      const to = words.pop()
      for (const name of words) {
        const target = resolve(image.cwd, to, to.endsWith('/') ? basename(name) : '')
        cpSync(join(from, name), target, { recursive: true, verbatimSymlinks: true })
      }
    } else if (instruction === 'RUN') {
      const command = text.replace('1000:1000', `${process.getuid()}:${process.getgid()}`)
      await run('sh', ['-c', command], {
        cwd: image.cwd,
        env: { ...process.env, npm_config_prefer_offline: 'true' },
      })
    } else image[instruction] = text
  }
  return image
}

test("the Dockerfiles' steps give an application that runs, with the dashboard's files", async () => {
  const millrace = await build(CHECKOUT, {})
  const { root, cwd, USER, ENTRYPOINT, CMD, EXPOSE } = await build(join(CHECKOUT, 'deploy/app'), { millrace })
  expect(USER).toBe('1000:1000')
  const entry = join(root, JSON.parse(ENTRYPOINT)[1])
  writeFileSync(join(cwd, 'views.csv'), 'page\na\nb\na\n')
  const flags = [
    '--input=views=views.csv',
    '--key=page',
    "--query=select views::int from page_views where page = 'a'",
  ]
  expect(await run(process.execPath, [entry, 'dev', JSON.parse(CMD)[1], ...flags], { cwd })).toBe(
    '{"views":2}\n',
  )

  const paths = ['/', '/page/style.css', '/page/main.js', '/lib/uplot.js', '/lib/dagre.js']
  const script = `const { assetAt } = await import('${join(entry, '../../dist/admin/assets.js')}')
    for (const path of ${JSON.stringify(paths)}) console.log((await assetAt(path)).status)`
  expect(await run(process.execPath, ['--input-type=module', '-e', script])).toBe(
    '200\n'.repeat(paths.length),
  )

  const read = (name) => readFileSync(join(CHECKOUT, 'deploy', name), 'utf8')
  const [container] = parseAllDocuments(read('statefulset.yaml'))[1].toJS().spec.template.spec.containers
  expect(container.ports[0].containerPort).toBe(Number(EXPOSE))
  const { worker } = parse(read('compose.yaml')).services
  const help = await run(process.execPath, [entry, 'run', '--help'])
  const names = [
    ...container.env.map(({ name }) => name),
    ...Object.keys(worker.environment),
    ...millrace.ENV.match(/\w+(?==)/g),
  ]
  expect(names.filter((name) => !help.includes(name))).toEqual(['POD_NAME', 'NODE_ENV'])
}, 240_000)
