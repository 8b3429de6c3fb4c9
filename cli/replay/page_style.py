"""The replay page's style sheet."""

PAGE_STYLE = """
:root { color-scheme: light dark; --page: #f6f7f9; --panel: #fff; --ink: #1c2128; --quiet: #59636e;
  --line: #d9dee4; --doubt: #8a5a00; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161c; --panel: #1b212a; --ink: #e6eaf0; --quiet: #9aa5b1; --line: #343d49;
    --doubt: #e3b341; }
}
* { box-sizing: border-box; }
body { max-width: 64rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 1.6rem 0 .5rem; font-size: 1.1rem; }
p { margin: .4rem 0 .8rem; }
.quiet { color: var(--quiet); font-size: .875rem; }
.panel, article { background: var(--panel); border: 1px solid var(--line); border-radius: 8px;
  padding: .6rem .9rem; }
.panel { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .4rem; text-align: right; white-space: nowrap; }
th:first-child, td:first-child { text-align: left; }
th { color: var(--quiet); font-size: .8rem; }
td { border-top: 1px solid var(--line); }
td div { white-space: normal; }
td button { padding: 0 .5rem 0 0; border: 0; background: none; }
td button:hover { text-decoration: underline; }
td button::before { content: ""; display: inline-block; width: .7rem; height: .7rem; margin-right: .5rem;
  border-radius: 2px; background: var(--hook); }
button, select, input { max-width: 100%; padding: .3rem .6rem; border: 1px solid var(--line);
  border-radius: 6px; background: var(--panel); color: inherit; font: inherit; }
button { cursor: pointer; }
#timeline { display: flex; gap: 2px; height: 9rem; margin: .3rem 0; border-bottom: 1px solid var(--line); }
#timeline button { display: flex; flex: 1; flex-direction: column-reverse; min-width: 0; padding: 0;
  border: 0; border-radius: 0; background: none; }
#timeline button:hover, #timeline [aria-pressed=true] { background: var(--line); }
#timeline span { width: 100%; max-width: 4rem; margin: 0 auto; background: var(--hook); }
#axis { display: flex; justify-content: space-around; }
#axis:has(:nth-child(2)) { justify-content: space-between; }
#filters { display: flex; flex-wrap: wrap; align-items: center; gap: .5rem; }
#filters select { width: 11rem; }
#search { flex: 1; min-width: 8rem; }
article { margin-bottom: .6rem; border-left: 4px solid var(--hook); overflow-wrap: anywhere; }
article header { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 .7rem; }
article header :last-child { margin-left: auto; }
article p { margin: .3rem 0 0; white-space: pre-wrap; }
pre, code { font: .85rem/1.4 ui-monospace, monospace; }
pre { margin: .4rem 0; padding: .45rem .6rem; border-radius: 6px; background: var(--page);
  white-space: pre-wrap; }
article code { user-select: all; }
summary { cursor: pointer; }
.doubt, #notes { color: var(--doubt); font-size: .875rem; }
@media (max-width: 40rem) { td .quiet { display: none; } table { font-size: .85rem; } }
#notes { overflow-wrap: anywhere; }
"""
