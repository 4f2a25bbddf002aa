export const SCHEDULE: string = 'alter table millrace.tasks add schedule jsonb;'
