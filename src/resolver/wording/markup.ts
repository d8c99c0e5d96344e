// The parts of a text that a host may drop or add as it renders, strips or decorates it.
import { uniq } from "es-toolkit";
import { firstMatches } from "./matches.ts";

/** A part of a text that the other text may lack. `isContent` is true if the part says something, and is not markup. */
export type OptionalSpan = { start: number; end: number; isContent: boolean };

/** The other text may lack each group of `pattern`. With no group, or with `isContent`, it may lack the whole match. */
type MarkupRule = { pattern: RegExp; isContent?: true };

/** At most this many matches of one pattern are used. The rest of the text has to be the same as it stands. */
const MOST_OF_A_KIND = 5000;

const HTML_TAGS =
  "a|b|blockquote|br|code|del|div|em|h[1-6]|hr|i|img|li|ol|p|pre|s|span|strong|t[dhr]|table|tbody|thead|ul";
const HTML_TAG = new RegExp(`</?(?:${HTML_TAGS})(?: [^<>\\n]{0,2000})?/?>`, "dgi");
const MARKDOWN_LINK_PATTERN = /(!?\[)[^\]\n]{0,500}(\]\(<?([^\n)>[\]]{1,2000}?)>?(?: "[^"\n]{0,200}")?\))/dg;
/** Matches a tag, but not the parameter of a type, as in `List<String>`. */
const ANY_TAG = /(?:(?<!\w)<|<\/)[a-z][^<>\n]{0,2000}>/dgi;
const EMOJI = /(?:\p{Extended_Pictographic}|\p{Emoji_Modifier})+/dgu;

const MARKDOWN_RULES: MarkupRule[] = [
  { pattern: /^(?:```|~~~)[\w+#.-]*$/dgm },
  { pattern: /(`)[^`\n]+(`)/dg },
  { pattern: /(\*)(\*)(?=[^\s*])[^\n]{1,500}?(\*)(\*)/dg },
  { pattern: /(?<![\w*])(\*)(?=[^\s*])[^*\n]{1,500}(\*)(?!\*)/dg },
  { pattern: /(?<!\w)(__?)(?=[^\s_])[^\n]{1,500}?(__?)(?!\w)/dg },
  { pattern: /(~~)[^~\n]{1,500}(~~)/dg },
  // One `#` before a small letter or a digit begins a comment, and not a heading.
  { pattern: /^(?:#{2,6} |# (?![a-z\d]))/dgm },
  { pattern: /^>+(?: |$)/dgm },
  { pattern: /^([-*+] )(\[[ x]\] )?/dgm },
  { pattern: /^\d{1,3}[.)] /dgm },
  { pattern: /^(?:[-*_]{3,}|\|?[-:| ]*-{3}[-:| ]*)$/dgm },
  { pattern: /(?<=^|[ ])\|(?= |$)(?<=^\|[^\n]{0,2000})/dgm },
  { pattern: /(<)https?:[^\s>]{1,2000}(>)/dg },
  { pattern: /(\\)[*_`#>|~[\]]/dg },
];

const STRIPPED_RULES: MarkupRule[] = [
  { pattern: /`/dg },
  { pattern: /\*/dg },
  { pattern: /@/dg },
  { pattern: EMOJI },
  { pattern: ANY_TAG, isContent: true },
  { pattern: HTML_TAG, isContent: true },
  { pattern: /<([a-z][\w-]{0,40})[^<>\n]{0,2000}>(?:(?!<\1)[\s\S]){0,20000}?<\/\1>/dgi, isContent: true },
  { pattern: /^```[^\n]*\n[\s\S]*?^```$/dgm, isContent: true },
  { pattern: /!\[[^\]\n]{0,500}\]\([^)\n]*\)/dg, isContent: true },
  { pattern: /<!--(?:(?!<!--)[\s\S])*?-->/dg, isContent: true },
  // The query of an address, such as its tracking parameters.
  { pattern: /(?<=\/[\w.%-]{0,200})[?&][\w-]+=[^\s)>]*[^\s)>.,]/dg, isContent: true },
  { pattern: /[?&](?:utm_\w+|fbclid|gclid)=[^\s)>&]*[^\s)>&.,]/dg, isContent: true },
  { pattern: /\[\^\w{1,20}\]:?/dg },
  { pattern: /【[^】\n]{1,500}】/dg, isContent: true },
  { pattern: /https?:\/\/[^\s)>\]]*[^\s)>\].,]/dg, isContent: true },
];
/** Matches a secret key, which a host may have deleted or blanked with spaces. */
const SECRET_KEY_RULE: MarkupRule = { pattern: /(?<![\w+=-])(?=[\w+=-]{0,200}\d)[\w+=-]{20,}/dg, isContent: true };

/** A host that strips markup may delete these signs wherever they stand. In a text with no markup they have to stay. */
const MARKUP_SIGNS: MarkupRule[] = [/_/dg, /#/dg, /~/dg, />/dg, /\|/dg, /[[\]]/dg].map((pattern) => ({ pattern }));
const ANY_SIGN: MarkupRule = { pattern: /[^\p{L}\p{M}\p{N}\s]/dgu };
const SENTENCE_SIGN = /[.,:;!?。、]/;

const ADDED_RULES: MarkupRule[] = [
  { pattern: /[•◦·▪‣☐☑☒✓✔✅⬜] ?/dg },
  { pattern: /@/dg },
  { pattern: /(?<=^|\s)\[[^[\]\n]{1,60}\](?!\()|\(edited\)/dg, isContent: true },
  { pattern: /(?<=\w)\[\d{1,2}\](?=[\s.,]|$)|^\[\d{1,2}\]:? \S+$/dgm, isContent: true },
  // A title in brackets, which a host adds after an address or the number of an issue.
  { pattern: /(?<=(?:https?:\S{1,500}|#\d{1,9}) )\([^()\n]{1,200}\)/dg, isContent: true },
  { pattern: /[│─┌┐└┘├┤┬┴┼]+/dg },
  { pattern: /(<)https?:[^\s>]{1,2000}(>)/dg },
];

/**
 * The signs that other kinds of markup put at the start of a line and around words. The patterns match neither a sign
 * between two spaces nor one inside a word.
 */
const OTHER_MARKUP: MarkupRule[] = [
  /^(?:[-*+#=>|]+|h[1-6]\.|bq\.|\d{1,3}[.)]) /dgm,
  /(?<![\p{L}\p{N}*_~`{[])[*_~`{[]+(?=\S)|(?<=\p{sc=Han})[*_~`{[]+/dgu,
  /(?<=\S)[*_~`}\]]+(?![\p{sc=Latin}\p{N}])/dgu,
  /\[\/?(?:[biu*]|code|url|list|quote|h\d|size)(?:=[^\]\n]*)?\]|\{(?:code|noformat|quote)(?::\w+)?\}/dg,
  /^[-=_*]{3,}$/dgm,
].map((pattern) => ({ pattern }));

function findRuleSpans(text: string, { pattern, isContent }: MarkupRule): OptionalSpan[] {
  return firstMatches(text, pattern, MOST_OF_A_KIND).flatMap(({ indices: [whole, ...groups] = [] }) => {
    const ranges = groups.length > 0 && !isContent ? groups : [whole];
    return ranges.flatMap((range) => (range ? { start: range[0], end: range[1], isContent: isContent ?? false } : []));
  });
}

/**
 * Finds the spans of `text` that the `other` text may lack. A host treats all of a kind alike, so a rule applies only
 * if the other text has nothing of that kind left. One link, tag or block of code can thus never pass for another.
 */
function findSpansLackingIn(other: string, text: string, rules: MarkupRule[]): OptionalSpan[] {
  const isLacking = ({ pattern }: MarkupRule): boolean => text.search(pattern) !== -1 && other.search(pattern) === -1;
  return rules.filter(isLacking).flatMap((rule) => findRuleSpans(text, rule));
}

type MarkdownLink = {
  start: number;
  end: number;
  textStart: number;
  textEnd: number;
  target: string;
  targetStart: number;
};

function findMarkdownLinks(text: string): MarkdownLink[] {
  return firstMatches(text, MARKDOWN_LINK_PATTERN, MOST_OF_A_KIND).map(
    ({ 0: whole, 1: opening = "", 2: closing = "", 3: target = "", index }) => ({
      start: index,
      end: index + whole.length,
      textStart: index + opening.length,
      textEnd: index + whole.length - closing.length,
      target,
      targetStart: index + whole.lastIndexOf(target),
    }),
  );
}

function markupSpan(start: number, end: number): OptionalSpan {
  return { start, end, isContent: false };
}

/** A host renders a link as its text or as its target, so everything around either of them may be lacking. */
function spansOfLink({ start, end, textStart, textEnd, target, targetStart }: MarkdownLink): OptionalSpan[] {
  return [
    markupSpan(start, textStart),
    markupSpan(textEnd, end),
    markupSpan(start, targetStart),
    markupSpan(targetStart + target.length, end),
  ];
}

type DroppingHabits = {
  /** The host has kept no punctuation anywhere. */
  hasNoSigns: boolean;
  /** The host leaves a placeholder where it has redacted something. */
  leavesMarks: boolean;
};

function findRenderedSpans(sent: string, stored: string): OptionalSpan[] {
  const links = findMarkdownLinks(stored).length === 0 ? findMarkdownLinks(sent).flatMap(spansOfLink) : [];
  return [...links, ...findSpansLackingIn(stored, sent, MARKDOWN_RULES)];
}

/** Finds the spans that a host may have dropped from the text that Codex has. */
export function findDroppableSpans(
  sent: string,
  stored: string,
  { hasNoSigns, leavesMarks }: DroppingHabits,
): OptionalSpan[] {
  const rendered = findRenderedSpans(sent, stored);
  const signs = [
    ...(rendered.length > 0 ? MARKUP_SIGNS : []),
    ...(hasNoSigns && SENTENCE_SIGN.test(sent) ? [ANY_SIGN] : []),
  ];
  const respelled = rendered.length > 0 ? OTHER_MARKUP.flatMap((rule) => findRuleSpans(sent, rule)) : [];
  return [
    ...rendered,
    ...respelled,
    ...findSpansLackingIn(stored, sent, [...STRIPPED_RULES, ...signs, ...(leavesMarks ? [] : [SECRET_KEY_RULE])]),
  ];
}

/**
 * Finds a link's target where it is written beside its text: `docs (https://…)`, `docs: https://…` or
 * `<https://…|docs>`.
 */
function spansOfTarget(stored: string, target: string): OptionalSpan[] {
  const spans: OptionalSpan[] = [];
  for (
    let at = stored.indexOf(target);
    at !== -1 && spans.length < MOST_OF_A_KIND;
    at = stored.indexOf(target, at + 1)
  ) {
    const end = at + target.length;
    const before = /(?: ?[(<[|]|: | - | -> | → )$/.exec(stored.slice(Math.max(0, at - 4), at))?.[0] ?? "";
    const after = /^[)>\]|]/.exec(stored.slice(end, end + 1))?.[0] ?? "";
    spans.push(markupSpan(at - before.length, end + after.length), markupSpan(at - before.length, end));
    const textEnd = after === "|" ? stored.indexOf(">", end) : -1;
    if (textEnd !== -1) spans.push(markupSpan(textEnd, textEnd + 1));
  }
  return spans;
}

/** Finds the spans that a host may have added to the text that it stored. */
export function findAddableSpans(stored: string, sent: string): OptionalSpan[] {
  const targets = findMarkdownLinks(sent).map(({ target }) => target);
  const leadsWhereSent = (tag: string): boolean => {
    const address = /(?:href|src)="([^"]*)"/.exec(tag)?.[1];
    return (
      address === undefined ||
      targets.length === 0 ||
      sent.includes(address) ||
      targets.some((each) => address.includes(each))
    );
  };
  const tags = findRuleSpans(stored, { pattern: HTML_TAG }).filter(({ start, end }) =>
    leadsWhereSent(stored.slice(start, end)),
  );
  const madeLinks = targets.length === 0 ? findMarkdownLinks(stored).flatMap(spansOfLink) : [];
  const respelled =
    findRenderedSpans(sent, stored).length > 0 ? OTHER_MARKUP.flatMap((rule) => findRuleSpans(stored, rule)) : [];
  return [
    ...tags,
    ...respelled,
    ...madeLinks,
    ...uniq(targets).flatMap((target) => spansOfTarget(stored, target)),
    ...findSpansLackingIn(sent, stored, ADDED_RULES),
  ];
}
