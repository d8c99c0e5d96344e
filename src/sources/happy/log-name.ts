/** It holds the local time at which the log was begun. */
export const LOG_NAME = /^(\d{4})-(\d\d)-(\d\d)-(\d\d)-(\d\d)-(\d\d)-pid-\d+\.log$/;
