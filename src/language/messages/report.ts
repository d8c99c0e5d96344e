// The report.
import type { Translations } from "../../shared/language.ts";

export const REPORT_MESSAGES = {} satisfies Record<string, Translations>;
