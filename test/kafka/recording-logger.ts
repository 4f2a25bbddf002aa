/** A logger that keeps its lines, each as `level: message`. */
export function recordingLogger() {
  const lines: string[] = []
  const at = (level: string) => (_fields: object, message: string) => void lines.push(`${level}: ${message}`)
  return { lines, logger: { debug() {}, info: at('info'), warn: at('warn'), error: at('error') } }
}
