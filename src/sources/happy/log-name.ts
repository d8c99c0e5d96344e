/** A log's name holds the local time at which it was begun, as in "2026-03-01-14-30-00-pid-123.log". */
export const HAPPY_LOG_NAME = /^(\d{4})-(\d\d)-(\d\d)-(\d\d)-(\d\d)-(\d\d)-pid-\d+\.log$/;
