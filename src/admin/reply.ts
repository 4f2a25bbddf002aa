export interface Reply {
  status: number
  type: string
  body: string | Buffer
  headers?: Record<string, string>
}

export function textReply(status: number, line: string): Reply {
  return { status, type: 'text/plain; charset=utf-8', body: `${line}\n` }
}

export function jsonReply(status: number, json: string): Reply {
  return { status, type: 'application/json', body: json }
}
