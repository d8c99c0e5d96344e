/** Markup that is known to be safe. Anything else that goes into a page is escaped. */
export class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

type HtmlPart = Html | string | number | false | null | undefined | HtmlPart[];

function toMarkup(part: HtmlPart): string {
  if (part instanceof Html) return part.markup;
  if (Array.isArray(part)) return part.map(toMarkup).join("");
  if (!part && part !== 0) return "";
  return String(part).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * A template tag that escapes every value which is not `Html`. False, null and undefined give nothing, so that
 * `condition && part` can be used as a value.
 */
export function html(literals: TemplateStringsArray, ...parts: HtmlPart[]): Html {
  return new Html(literals.map((literal, index) => literal + toMarkup(parts[index])).join(""));
}
