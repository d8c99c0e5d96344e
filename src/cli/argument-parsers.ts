// Parsers for the values that are typed on the command line. Commander reports what they throw as a usage error.
import { InvalidArgumentError } from "commander";
import type { Status } from "../protocol/schemas.ts";
import { CLIENTS } from "./client-settings.ts";
import { STATUS_LABELS } from "./conversation-labels.ts";

function invalidChoiceError(choices: readonly string[]): InvalidArgumentError {
  return new InvalidArgumentError(`Choose from ${choices.join(", ")}.`);
}

/** Makes a parser that accepts one of `choices`, in upper or lower case. */
export function createChoiceParser(choices: readonly string[]): (typed: string) => string {
  return (typed) => {
    const name = typed.trim().toLowerCase();
    if (!choices.includes(name)) throw invalidChoiceError(choices);
    return name;
  };
}

/** A status can be typed as its label, such as "ready", or by its name in the protocol, "ready_for_migration". */
function parseStatusName(typed: string): Status {
  const name = typed.trim().toLowerCase();
  const statuses = Object.keys(STATUS_LABELS) as Status[];
  const found = statuses.find((status) => name === status || name === STATUS_LABELS[status].label);
  if (!found) throw invalidChoiceError(statuses.map((status) => STATUS_LABELS[status].label));
  return found;
}

export function parseStatusList(typed: string): Status[] {
  return typed.split(",").map(parseStatusName);
}

/** A Neovim plug-in can also be typed by its repository's name, such as "avante.nvim". */
export function parseClientName(typed: string): string {
  const name = typed.toLowerCase().replace(/\.nvim$/, "");
  if (!Object.hasOwn(CLIENTS, name)) throw invalidChoiceError(Object.keys(CLIENTS));
  return name;
}
