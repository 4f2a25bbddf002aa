// Makes objects of a CSV file with Papa Parse alone, in a process that has run nothing else.
import { createReadStream } from 'node:fs'
import Papa from 'papaparse'

const began = performance.now()
let rows = 0

Papa.parse(createReadStream(process.argv[2]!, 'utf8'), {
  header: true,
  // Whole chunks are the parser's quickest way to stream.
  chunk: ({ data }) => {
    rows += data.length
  },
  complete: () => console.log(JSON.stringify({ rows, seconds: (performance.now() - began) / 1000 })),
})
