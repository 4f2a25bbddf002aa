import { join } from 'node:path'
import { chromium } from 'playwright-core'
import { expect, onTestFinished, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { freePort } from '../support/free-port.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { endCommands, WorkerProcess } from '../support/millrace.ts'
import { startPostgres } from '../support/postgres-server.ts'
import { produce } from '../support/produce.ts'
import { run } from '../support/run.ts'
import { sharedBrokers } from '../support/shared-servers.ts'

const HTML = '<img src="page/icon.svg" onload="document.title=1"><b>bold</b>'
/** Where to leave screenshots, if anywhere. */
const { SCREENSHOTS } = process.env

function orders(count) {
  return Array.from({ length: count }, (_, index) => ({
    key: `customer-${Math.floor(1 / (0.002 + Math.random()))}`,
    value: JSON.stringify({
      status: index % 10 ? 'paid' : 'cancelled',
      product: `p${Math.floor(40 * Math.random())}`,
      cents: 250,
    }),
  }))
}

test('the dashboard follows a real run through an outage, and shows what records hold as text', async () => {
  const brokers = sharedBrokers()
  const [postgres, port] = await Promise.all([startPostgres(), freePort()])
  const browser = await chromium.launch({ executablePath: '/usr/bin/chromium' })
  onTestFinished(() => Promise.all([browser.close(), endCommands(), postgres.stop()]))
  const topic = await createTopic(brokers, { name: 'purchases', partitions: 4 })
  const env = {
    KAFKA_BROKERS: brokers.join(),
    DATABASE_URL: await postgres.createDatabase(),
    MILLRACE_HTTP_TOKEN: 'sesame',
  }
  const module = 'test/support/topologies/shop.ts'
  await new WorkerProcess([module, `--port=${port}`], { env }).logged(/serving the dashboard/)
  new WorkerProcess([module], { env })

  const page = await browser.newPage({
    viewport: { width: 1280, height: 800 },
    httpCredentials: { username: 'any', password: 'sesame' },
  })
  const problems = []
  page.on('pageerror', ({ message }) => problems.push(message))
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()))
  page.on(
    'request',
    (request) => new URL(request.url()).host !== `127.0.0.1:${port}` && problems.push(request.url()),
  )
  await page.goto(`http://127.0.0.1:${port}/`)
  const textOf = (selector) => page.locator(selector).allTextContents()
  const shoot = async (name, colorScheme) => {
    await page.emulateMedia({ colorScheme })
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}.png`), fullPage: true })
  }

  await produce(brokers, topic, [{ key: HTML, value: HTML }])
  const rates = new Set()
  const whileSending = (check) =>
    eventually(() => produce(brokers, topic, orders(600)).then(check), { intervalMs: 150, timeoutMs: 45_000 })
  await whileSending(async () => {
    rates.add((await textOf('[data-role=sink] .rate'))[0])
    expect(rates.size).toBeGreaterThan(SCREENSHOTS ? 10 : 4)
    expect(await textOf('.worker .badge')).toEqual(['healthy', 'healthy'])
    expect(await textOf('#hot-keys code')).toContain('customer-1')
    expect(await textOf('#letters code')).toEqual([HTML, HTML])
    expect(await textOf('.bottleneck')).toEqual([])
  })
  expect(await page.locator('main img, main b').count()).toBe(0)
  expect(await page.locator('canvas').count()).toBe(3)

  await page.selectOption('#store', 'totals')
  await page.fill('[name=key]', 'customer-1')
  await page.click('button')
  await eventually(async () => expect((await textOf('#answer pre'))[0]).toMatch(/"orders": \d+/))
  await shoot('light', 'light')

  const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()
  await run('promtool', ['check', 'metrics'], { input: metrics })

  await postgres.kill()
  await whileSending(async () => {
    expect(await textOf('#sentence')).toEqual(['Paused, as Postgres cannot be reached.'])
    expect(await textOf('.bottleneck .name')).toEqual(['customer_totals', 'product_counts'])
    expect((await textOf('[data-role=source] .rate'))[0]).toMatch(/lag \d/)
  })
  await shoot('dark', 'dark')

  await postgres.start()
  await eventually(async () => expect(await textOf('#sentence')).toEqual(['Keeping up with its input.']))
  expect(problems).toEqual([])
})
