// The report's style sheet.
import { Html } from "./html.ts";

const COLOURS_CSS = `
:root {
  color-scheme: light dark;
  --page: #f4f5f8; --card: #fff; --ink: #1b2027; --faint: #566070; --line: #d9dee5;
  --good: #15753a; --wait: #935300; --ask: #7335dc; --gap: #c02a36; --done: #1b5fca;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #111418; --card: #1a1f26; --ink: #e6e9ee; --faint: #9aa5b3; --line: #323b47;
    --good: #4ec77b; --wait: #e9ab42; --ask: #b596f8; --gap: #f4767f; --done: #6fa8ff;
  }
}
[data-status="ready_for_migration"], .whole, .remembered { --tone: var(--good); }
[data-status="resolved"], .partial, .quoted { --tone: var(--wait); }
[data-status="ambiguous"], .doubtful { --tone: var(--ask); }
[data-status="missing"], .lost { --tone: var(--gap); }
[data-status="migrated"] { --tone: var(--done); }`;

const PAGE_CSS = `
* { box-sizing: border-box; }
[hidden] { display: none !important; }
main :is(button, summary) { scroll-margin-top: 6.5rem; }
body { max-width: 58rem; margin: 0 auto; padding: 1.6rem 1rem 4rem; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.5rem; }
h2 { margin: 0; font-size: 1.05rem; unicode-bidi: isolate; }
p { margin: .4rem 0 0; }
ul { margin: .2rem 0 0; padding-inline-start: 1.2rem; }
code, pre { font: .82rem/1.5 ui-monospace, monospace; }
time { white-space: nowrap; }
.faint, summary { color: var(--faint); font-size: .87rem; }
details { margin-top: .35rem; }
summary { padding: .2rem 0; cursor: pointer; }
button { min-width: 2.3rem; padding: .35rem .7rem; border: 1px solid var(--line); border-radius: .4rem; background: var(--card); color: inherit; font: inherit; font-size: .87rem; white-space: nowrap; cursor: pointer; }
button:hover { border-color: var(--faint); }
:focus-visible, nav label:has(:focus-visible) { outline: 2px solid var(--done); outline-offset: 2px; }
aside, nav label, article { border: 1px solid var(--line); border-radius: .6rem; background: var(--card); }
aside { margin-top: 1rem; padding: .9rem 1rem; border-color: var(--done); }
aside .command code { font-size: 1.05rem; font-weight: 600; }
.command { display: flex; align-items: center; gap: .5rem; margin-top: .35rem; padding: .3rem .3rem .3rem .7rem; border-radius: .5rem; background: var(--page); }
.command code { flex: 1; min-width: 0; user-select: all; }
.command span, header + p code { display: inline-block; }
nav { display: grid; grid-template-columns: repeat(6, 1fr); gap: .5rem; margin: 1rem 0 .2rem; }
nav label { position: relative; padding: .4rem .7rem; font-size: .87rem; cursor: pointer; }
nav b { display: block; color: var(--tone, var(--ink)); font-size: 1.3rem; line-height: 1.3; }
nav input { position: absolute; opacity: 0; }
nav label:has(:checked) { border-color: var(--tone, var(--ink)); box-shadow: inset 0 -3px var(--tone, var(--ink)); }`;

const SEARCH_CSS = `
search { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; align-items: center; gap: .3rem .6rem; padding: .5rem 0; background: var(--page); }
search input { flex: 1 1 100%; min-width: 0; padding: .5rem .8rem; border: 1px solid var(--line); border-radius: .5rem; background: var(--card); color: inherit; font: inherit; font-size: 1rem; }
search:has(#steps:not([hidden])) { border-bottom: 1px solid var(--line); margin-bottom: .5rem; }
#place { display: flex; flex: 1; flex-wrap: wrap; align-items: baseline; gap: 0 .8rem; min-width: 0; }
#chat { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
#chat:empty { display: none; }
mark { border-radius: 2px; background: #ffe27a; color: #1b2027; }
mark.current { background: #ffab40; outline: 2px solid var(--ink); }
.excerpt { padding-inline-start: .7rem; border-inline-start: 3px solid #e5c040; }
.excerpt:empty { display: none; }`;

// For speed, a card that is off the screen is not laid out. The class "reached" lifts that for the card of the current
// match, which the search has to scroll to.
const CARD_CSS = `
article { margin-bottom: .7rem; padding: .8rem 1rem; content-visibility: auto; contain-intrinsic-size: auto 16rem; }
article.reached { content-visibility: visible; }
article header { display: flex; justify-content: space-between; align-items: baseline; gap: .8rem; }
article header + p { margin-top: .1rem; }
.status { flex: none; color: var(--tone); font-size: .87rem; font-weight: 600; }
.cause, .cause summary { color: var(--wait); }
.result { margin-top: .6rem; padding-inline-start: .7rem; border-inline-start: 3px solid var(--tone); }
.result b { margin-inline-end: .3rem; color: var(--tone); }
.result ul { font-size: .87rem; }
.candidates ol { margin: 0; padding: 0; list-style: none; }
.candidates li { margin-top: .6rem; padding-inline-start: .7rem; border-inline-start: 3px solid var(--ask); }
.lanes { display: grid; grid-template-columns: auto 1fr; gap: 0 .8rem; align-items: center; }
.lane { position: relative; height: .7rem; margin: .3rem 0; }
.lane i { position: absolute; height: 100%; min-width: 2px; }
.key { display: flex; flex-wrap: wrap; gap: 0 1rem; margin: 0; }
.key i { display: inline-block; width: 1.2rem; height: .7rem; margin-inline-end: .3rem; }
i { border-radius: 2px; background: var(--tone); }
i.lost { background: repeating-linear-gradient(135deg, var(--tone) 0 2px, transparent 2px 5px); }
i.quoted { border: 2px solid var(--tone); background: none; }
i.doubtful { background: repeating-linear-gradient(90deg, var(--tone) 0 4px, transparent 4px 6px); }`;

const TURNS_CSS = `
section { margin: .7rem 0; padding-inline-start: .7rem; border-inline-start: 3px solid var(--line); }
section:not(.remembered) { border-inline-start: 3px dashed var(--tone); }
h3 { margin: 0; color: var(--faint); font-size: .8rem; font-weight: 400; }
h3 b { margin-inline-start: .4rem; color: var(--tone); white-space: nowrap; }
.text .own { padding: .4rem .7rem; border-radius: .4rem; white-space: pre-wrap; }
.text .own::before { content: attr(data-speaker); display: block; color: var(--faint); font-size: .75rem; font-weight: 600; }
.user { background: var(--page); }
.error { color: var(--gap); }
.tools { padding: 0 .7rem; }
pre { margin: .3rem 0; padding: .4rem .6rem; border: 1px solid var(--line); border-radius: .4rem; white-space: pre-wrap; }
pre em { color: var(--gap); }`;

const PHONE_CSS = `
@media (max-width: 40rem) {
  body { padding-inline: .6rem; }
  aside, article { padding-inline: .75rem; }
  nav { grid-template-columns: repeat(3, 1fr); }
  button { min-height: 2.4rem; }
}`;

export const REPORT_STYLE: Html = new Html(
  [COLOURS_CSS, PAGE_CSS, SEARCH_CSS, CARD_CSS, TURNS_CSS, PHONE_CSS].join(""),
);
