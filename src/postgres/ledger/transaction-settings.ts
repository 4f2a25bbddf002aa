/**
 * A statement that sets the server's timeouts until the transaction ends. It also makes the commit wait for
 * the disk where the server's default would not, and leaves a stronger default alone.
 */
export function transactionSettings(lockTimeout: string, statementTimeout = '120s'): string {
  return `select set_config('lock_timeout', '${lockTimeout}', true),
    set_config('statement_timeout', '${statementTimeout}', true),
    set_config('idle_in_transaction_session_timeout', '60s', true),
    set_config('jit', 'off', true),
    case when current_setting('synchronous_commit') = 'off' then set_config('synchronous_commit', 'on', true) end`
}
