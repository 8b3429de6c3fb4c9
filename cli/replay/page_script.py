"""The replay page's script. It builds elements and text nodes, and never parses a string as HTML."""

PAGE_SCRIPT = r"""
"use strict";
const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const findings = [...report.findings].reverse();
const COLOURS = ["#d1495b", "#2e86de", "#f0a030", "#1a9e77", "#8e6bd1", "#17b3c9", "#8c6d4f", "#e377c2",
  "#8fb339", "#708090", "#3d4db7"];
const PAGE_SIZE = 100, MOST_BARS = 90, DAY = 86400000;
const hooks = report.hooks.map((row) => row.hook);
let period = null, limit = PAGE_SIZE;

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const dayOf = (time) => Date.parse(time.slice(0, 10)) / DAY;
const dateOf = (day) => new Date(day * DAY).toISOString().slice(0, 10);
const spanOf = ([from, to]) => (from === to ? dateOf(from) : `${dateOf(from)} to ${dateOf(to)}`);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
const quiet = (tag, ...children) => make(tag, {className: "quiet"}, ...children);

function painted(element, hook) {
  element.style.setProperty("--hook", COLOURS[hooks.indexOf(hook) % COLOURS.length]);
  return element;
}

function hookRow(row) {
  const choose = () => {
    byId("hook").value = byId("hook").value === row.hook ? "" : row.hook;
    refilter();
  };
  const name = painted(make("button", {title: row.summary, onclick: choose}, row.hook), row.hook);
  const figures = [number(row.events), number(row.interventions), row.events ? row.per_100.toFixed(2) : "-",
    row.uncertain ? number(row.uncertain) : ""];
  return make("tr", {}, make("td", {}, name, quiet("span", row.recommended ? "recommended" : ""),
    quiet("div", row.interventions ? row.summary.replaceAll("`", "") : "")),
    ...figures.map((figure) => make("td", {}, figure)));
}

function card(finding) {
  const when = finding.time.slice(0, 16).replace("T", " ") || "undated";
  const what = [report.action_names[finding.action], finding.tool].filter(Boolean).join(" of ");
  const silence = finding.silence ? ["To silence it: ", make("code", {}, finding.silence)]
    : ["No setting silences it: leave the hook out."];
  return painted(make("article", {},
    make("header", {}, make("strong", {}, finding.rule), quiet("span", `${finding.hook} · ${what}`),
      quiet("span", `${finding.project} · ${when}`)),
    make("pre", {}, finding.subject),
    finding.caveat ? make("p", {className: "doubt"}, `Uncertain. ${finding.caveat}`) : "",
    quiet("p", ...silence),
    make("details", {}, quiet("summary", "Why, and where"), make("p", {}, finding.reason),
      quiet("p", finding.transcript))), finding.hook);
}

function passesFilters(finding) {
  const wanted = byId("search").value.trim().toLowerCase();
  const text = [finding.subject, finding.reason, finding.rule, finding.tool, finding.session_id].join("\n");
  return ["hook", "rule", "project"].every((key) => ["", finding[key]].includes(byId(key).value))
    && !(byId("certain").checked && finding.caveat) && text.toLowerCase().includes(wanted);
}

function timelineBar(days, inside, peak) {
  const chosen = period?.[0] === days[0];
  const label = `${spanOf(days)}: ${counted(inside.length, "finding")}`;
  const choose = () => {
    period = chosen ? null : days;
    refilter();
  };
  const pieces = hooks.map((hook) => {
    const piece = painted(make("span"), hook);
    piece.style.height = `${100 * inside.filter((finding) => finding.hook === hook).length / peak}%`;
    return piece;
  });
  return make("button", {title: label, ariaLabel: label, ariaPressed: chosen, onclick: choose}, ...pieces);
}

function drawTimeline(matching) {
  if (!report.first || !report.last) return byId("peak").replaceChildren("There are no dated events.");
  const first = dayOf(report.first), last = dayOf(report.last);
  const width = Math.ceil((last - first + 1) / MOST_BARS);
  const bars = Array.from({length: Math.floor((last - first) / width) + 1}, () => []);
  for (const finding of matching) bars[Math.floor((dayOf(finding.time) - first) / width)]?.push(finding);
  const peak = Math.max(...bars.map((inside) => inside.length));
  const unit = width === 1 ? "a day" : `${width} days`;
  byId("peak").textContent = `A bar is ${unit}, and the tallest holds ${number(peak)}. Click to filter.`;
  byId("timeline").replaceChildren(...bars.map((inside, at) =>
    timelineBar([first + at * width, first + (at + 1) * width - 1], inside, peak || 1)));
  byId("axis").replaceChildren(...[...new Set([first, last])].map((day) => make("span", {}, dateOf(day))));
}

function draw() {
  const matching = findings.filter(passesFilters);
  const inPeriod = (finding) => dayOf(finding.time) >= period[0] && dayOf(finding.time) <= period[1];
  const shown = period ? matching.filter(inPeriod) : matching;
  drawTimeline(matching);
  byId("count").textContent = `${number(shown.length)} of ${counted(findings.length, "finding")}`
    + `${period ? `, ${spanOf(period)}` : ""}, the latest first.`;
  byId("findings").replaceChildren(...shown.slice(0, limit).map(card));
  byId("more").hidden = shown.length <= limit;
}

function refilter() {
  limit = PAGE_SIZE;
  draw();
}

const dates = report.first && report.last ? `, ${spanOf([report.first, report.last].map(dayOf))}` : "";
byId("scope").textContent = `${counted(report.events, "event")} from `
  + `${counted(report.transcripts, "transcript")}${dates}. Nothing was run.`;
byId("hooks").append(...report.hooks.map(hookRow));
for (const key of ["hook", "rule", "project"]) {
  const values = new Set((key === "hook" ? report.hooks : findings).map((item) => item[key]));
  byId(key).append(...[...values].sort().map((value) => new Option(value, value)));
}
const omitted = `Only the table counts ${counted(report.findings_omitted, "earlier finding")}.`;
const notes = [...(report.findings_omitted ? [omitted] : []), ...report.warnings];
byId("notes").append(...notes.map((note) => make("p", {}, note)));
byId("filters").oninput = refilter;
byId("more").onclick = () => {
  limit += PAGE_SIZE;
  draw();
};
byId("clear").onclick = () => {
  for (const key of ["hook", "rule", "project", "search"]) byId(key).value = "";
  byId("certain").checked = false;
  period = null;
  refilter();
};
draw();
"""
