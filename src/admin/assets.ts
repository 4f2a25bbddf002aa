import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { dirname, extname, join } from 'node:path'
import type { Reply } from './reply.ts'

const { resolve } = createRequire(import.meta.url)
const PACKAGE = join(import.meta.dirname, '../..')

const FILES = new Map<string, () => string>([
  ['/', () => join(PACKAGE, 'src/admin/page/index.html')],
  ['/page/style.css', () => join(PACKAGE, 'src/admin/page/style.css')],
  ['/page/icon.svg', () => join(PACKAGE, 'src/admin/page/icon.svg')],
  ['/lib/uplot.css', () => resolve('uplot/dist/uPlot.min.css')],
  ['/lib/uplot.js', () => resolve('uplot/dist/uPlot.iife.min.js')],
  ['/lib/dagre.js', () => join(dirname(resolve('@dagrejs/dagre')), 'dagre.min.js')],
])

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
}

/** One of the dashboard's files, if the path names one. */
export async function assetAt(path: string): Promise<Reply | undefined> {
  const file = /^\/page\/[a-z-]+\.js$/.test(path) ? join(PACKAGE, 'dist/admin', path) : FILES.get(path)?.()
  if (file === undefined) return undefined
  try {
    return { status: 200, type: TYPES[extname(file)]!, body: await readFile(file) }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}
