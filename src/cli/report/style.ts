import { STATUSES } from "../advice.ts";
import { Html } from "./html.ts";

// The filter needs no script: each total is a radio button's label.
const FILTERS = Object.keys(STATUSES)
  .map((status) => `body:has(#show-${status}:checked) article:not(.${status}) { display: none; }`)
  .join("\n");

export const STYLE: Html = new Html(`
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1b2027; --faint: #5b6572; --line: #dde1e7;
  --good: #17803d; --wait: #a15c00; --ask: #7c3aed; --gap: #c62f3b; --done: #1d63d1;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #111418; --card: #1a1f26; --ink: #e6e9ee; --faint: #9aa5b3; --line: #2e3641;
    --good: #4ec77b; --wait: #e9ab42; --ask: #b596f8; --gap: #f4767f; --done: #6fa8ff;
  }
}
* { box-sizing: border-box; }
body { max-width: 62rem; margin: 0 auto; padding: 2rem 1rem; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 1.5rem; }
h2 { margin: 0; font-size: 1rem; overflow-wrap: anywhere; unicode-bidi: isolate; }
p { margin: .4rem 0 0; overflow-wrap: anywhere; }
code, .name { font: .82rem ui-monospace, monospace; }
.faint, summary { color: var(--faint); font-size: .85rem; }
.ready_for_migration { --tone: var(--good); } .resolved { --tone: var(--wait); } .ambiguous { --tone: var(--ask); }
.missing { --tone: var(--gap); } .migrated { --tone: var(--done); }
article.partial { --tone: var(--wait); border-left: 4px solid var(--wait); }
search { display: flex; align-items: center; margin-bottom: .6rem; } output:not(:empty) { margin-left: .8rem; }
search input { flex: 1; padding: .55rem .8rem; border: 1px solid var(--line); border-radius: .5rem; background: var(--card); color: inherit; font: inherit; }
.match[data-line=""] { display: none; } .match::before { content: "“" attr(data-line) "”"; font-style: italic; }
.text p { padding: .4rem .7rem; border-radius: .4rem; white-space: pre-wrap; }
.text .you { background: var(--page); font-weight: 500; }
.text p::before { display: block; color: var(--faint); font-size: .75rem; font-weight: 400; }
.you::before { content: "You"; } .codex::before { content: "Codex"; }
nav { display: grid; grid-template-columns: repeat(auto-fit, minmax(6.5rem, 1fr)); gap: .6rem; margin: 1.2rem 0 .8rem; }
nav label, article { background: var(--card); border: 1px solid var(--line); border-radius: .5rem; }
nav label { padding: .6rem .8rem; cursor: pointer; }
nav b { display: block; font-size: 1.5rem; color: var(--tone, var(--ink)); }
nav input { position: absolute; opacity: 0; }
nav label:has(:checked) { border-color: var(--tone, var(--ink)); box-shadow: inset 0 -3px var(--tone, var(--ink)); }
nav label:has(:focus-visible) { outline: 2px solid var(--done); }
article { margin-top: .7rem; padding: .8rem 1rem; content-visibility: auto; contain-intrinsic-size: auto 11rem; }
article header { display: flex; justify-content: space-between; align-items: baseline; gap: 1rem; }
.status { color: var(--tone); font-weight: 600; white-space: nowrap; }
.lanes { display: grid; grid-template-columns: minmax(0, 13rem) 1fr; gap: .25rem .8rem; align-items: center; margin: .6rem 0; }
.name { color: var(--faint); white-space: nowrap; overflow: hidden; }
.lane { position: relative; height: .85rem; }
.lane i { position: absolute; height: 100%; min-width: 2px; border-radius: 2px; background: var(--fill); }
.key { display: inline-block; width: 1.4rem; height: .7rem; margin: 0 .3rem 0 .8rem; border-radius: 2px; background: var(--fill); }
.held { --fill: var(--faint); } .link { --fill: var(--good); }
.gap { --fill: repeating-linear-gradient(135deg, var(--gap) 0 3px, transparent 3px 6px); }
.lost { color: var(--wait); } progress { width: 10rem; accent-color: var(--wait); }
.candidate { --fill: repeating-linear-gradient(90deg, var(--ask) 0 5px, transparent 5px 7px); }
.blocker, .blocker summary { color: var(--wait); }
.command { padding: .15rem .4rem; border-radius: .25rem; background: var(--page); user-select: all; }
details { margin-top: .4rem; } summary { cursor: pointer; } ul { margin: .2rem 0; }
${FILTERS}
`);
