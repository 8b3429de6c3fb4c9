// The replay page. It builds elements and text nodes, and never parses a string as HTML.
"use strict";

const COLOURS = ["#d1495b", "#2e86de", "#f0a030", "#1a9e77", "#8e6bd1", "#17b3c9", "#8c6d4f", "#e377c2",
  "#8fb339", "#708090", "#3d4db7"];
const MENUS = ["hook", "rule", "project"];
const SEARCHED = ["title", "subject", "whole", "reason", "prompt", "tool", "session_id", ...MENUS];
const PAGE_SIZE = 100, NARROWEST_BAR = 26, DAY = 86400000;

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const hooks = report.hooks.map((row) => row.hook);
const dayOf = (time) => Date.parse(time.slice(0, 10)) / DAY;
// What the report counted but did not keep has the same shape, so that the timeline shows it too.
const omitted = report.omitted_by_day.map((row) => ({...row, day: dayOf(row.day)}));
const findings = report.findings.map((finding) => ({
  ...finding,
  day: dayOf(finding.time),
  count: 1,
  uncertain: Boolean(finding.caveat),
  text: SEARCHED.map((key) => finding[key]).join("\n").toLowerCase(),
})).reverse();
let listed = [];

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const total = (items) => items.reduce((sum, item) => sum + item.count, 0);
const dateOf = (day) => new Date(day * DAY).toISOString().slice(0, 10);
const spanOf = (from, to) => (from === to ? dateOf(from) : `${dateOf(from)} to ${dateOf(to)}`);
const distinct = (items, key) => [...new Set(items.map((item) => item[key]))].sort();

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

// ---- The filters live in the address, so that Back, Forward and a reload keep controls and list in step.

const filters = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function setFilters(changes, method = "pushState") {
  const chosen = Object.entries({...filters(), ...changes}).filter(([, value]) => value);
  const hash = new URLSearchParams(chosen).toString();
  if (hash === location.hash.slice(1)) return;
  history[method](null, "", `#${hash}`);
  draw();
}

function showFilters() {
  const chosen = filters();
  for (const key of MENUS) {
    byId(key).value = chosen[key] ?? "";
    if (byId(key).selectedIndex < 0) byId(key).value = ""; // an address from an earlier report
  }
  if (byId("search").value !== (chosen.search ?? "")) byId("search").value = chosen.search ?? "";
  byId("certain").checked = Boolean(chosen.certain);
  for (const button of byId("hooks").querySelectorAll("button")) button.ariaPressed = button.value === chosen.hook;
}

function matching(items) {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const menus = MENUS.map((key) => [key, byId(key).value]).filter(([, value]) => value);
  const certainOnly = byId("certain").checked;
  return items.filter((item) => menus.every(([key, value]) => item[key] === value)
    && !(certainOnly && item.uncertain) && words.every((word) => item.text?.includes(word)));
}

// A group of buttons is one stop for Tab, and the arrow keys move within it.
function makeTabStop(group, at) {
  group.querySelectorAll("button").forEach((button, index) => { button.tabIndex = index === at ? 0 : -1; });
}

function moveWithArrows(group) {
  group.onkeydown = (event) => {
    const buttons = [...group.querySelectorAll("button")], at = buttons.indexOf(event.target);
    const next = {ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0,
      End: buttons.length - 1}[event.key];
    if (!buttons[next] || event.altKey || event.metaKey) return;
    event.preventDefault();
    makeTabStop(group, next);
    buttons[next].focus();
  };
}

// ---- The cards

const projects = distinct([...findings, ...omitted], "project");
// The last part of each project's path, or as many parts as tell it from the others.
const projectNames = new Map(projects.map((path) => {
  const tail = (text, length) => text.split(/[\\/]/).slice(-length).join("/");
  const shared = (length) => projects.some((other) => other !== path && tail(other, length) === tail(path, length));
  let length = 1;
  while (length < 30 && shared(length)) length += 1;
  return [path, tail(path, length) || path];
}));

function marked(text, part) {
  const at = part ? text.lastIndexOf(part) : -1;
  if (at < 0) return make("pre", {}, text);
  return make("pre", {}, text.slice(0, at), make("mark", {}, part), text.slice(at + part.length));
}

function copyable(text) {
  const code = make("code", {}, text), button = make("button", {ariaLive: "polite"}, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected: press Ctrl+C";
    }
  };
  button.onblur = () => { button.textContent = "Copy"; };
  return make("div", {className: "copyable"}, code, button);
}

function silencing(finding) {
  if (finding.action === "saved") return []; // nothing was held up
  if (!finding.silence) {
    return [quiet("p", "No setting silences this. To do without the whole hook, leave it out, or run:"),
      copyable(`hookrack uninstall ${finding.hook}`)];
  }
  const allowing = finding.allow ? [quiet("p", "To allow just this call, run:"), copyable(finding.allow)] : [];
  return [...allowing, quiet("p", "To silence it, merge this into ", make("code", {}, report.config_file), ". ",
    make("strong", {}, finding.silence_effect)), copyable(finding.silence)];
}

function card(finding) {
  const when = finding.time.slice(0, 16).replace("T", " ") || "undated";
  const part = (heading, body) => (body ? [make("h4", {}, heading), body] : []);
  const paragraph = (text) => text && make("p", {}, text);
  return painted(make("article", {tabIndex: -1},
    make("header", {}, make("h3", {}, finding.title), quiet("span", finding.hook),
      quiet("span", `${projectNames.get(finding.project)} · ${when}`)),
    marked(finding.subject, finding.matched),
    finding.caveat ? make("p", {className: "doubt"}, `Uncertain. ${finding.caveat}`) : "",
    make("details", {}, quiet("summary", finding.whole ? "The whole text, why and where" : "Why, and where"),
      ...part(finding.event === "UserPromptSubmit" ? "Your prompt" : "The prompt before it", paragraph(finding.prompt)),
      ...part("The whole text", finding.whole && marked(finding.whole, finding.matched)),
      ...part(`Why (rule: ${finding.rule})`, paragraph(finding.reason)),
      ...part("Where", paragraph(`In ${finding.project}\n${finding.transcript}, line ${finding.line}`))),
    ...silencing(finding)), finding.hook);
}

function showMore() {
  const from = byId("findings").childElementCount, cards = listed.slice(from, from + PAGE_SIZE).map(card);
  byId("findings").append(...cards);
  byId("more").hidden = listed.length <= from + PAGE_SIZE;
  return cards[0];
}

// ---- The timeline

function timelineBar(from, to, inside, peak) {
  const days = `${dateOf(from)}_${dateOf(to)}`, chosen = filters().days === days;
  const label = `${spanOf(from, to)}: ${counted(total(inside), "finding")}`;
  const pieces = hooks.flatMap((hook) => {
    const count = total(inside.filter((item) => item.hook === hook)), piece = painted(make("span"), hook);
    piece.style.height = `${100 * count / peak}%`;
    return count ? [piece] : [];
  });
  const onclick = () => setFilters({days: chosen ? "" : days});
  return make("button", {title: label, ariaLabel: label, ariaPressed: chosen, onclick}, ...pieces);
}

function drawTimeline() {
  if (!report.first || !report.last) return byId("peak").replaceChildren("There are no dated events.");
  const timeline = byId("timeline"), first = dayOf(report.first), last = dayOf(report.last);
  const width = Math.ceil((last - first + 1) / Math.max(1, Math.floor(timeline.clientWidth / NARROWEST_BAR)));
  const bars = Array.from({length: Math.floor((last - first) / width) + 1}, () => []);
  for (const item of matching([...findings, ...omitted])) bars[Math.floor((item.day - first) / width)]?.push(item);
  const peak = Math.max(...bars.map(total)), focused = [...timeline.children].indexOf(document.activeElement);
  byId("peak").textContent = `A bar is ${width === 1 ? "a day" : `${width} days`}, and the tallest holds `
    + `${number(peak)}. Choose one to see only its findings.`;
  timeline.replaceChildren(...bars.map((inside, at) =>
    timelineBar(first + at * width, Math.min(last, first + (at + 1) * width - 1), inside, peak)));
  const stop = Math.min(Math.max(focused, 0), bars.length - 1);
  makeTabStop(timeline, stop);
  if (focused >= 0) timeline.children[stop].focus();
  byId("axis").replaceChildren(...[...new Set([first, last])].map((day) => make("span", {}, dateOf(day))));
}

function draw() {
  showFilters();
  drawTimeline();
  const [from, to] = (filters().days ?? "").split("_").map(dayOf), dated = from <= to;
  const inPeriod = (item) => !dated || (item.day >= from && item.day <= to);
  listed = matching(findings).filter(inPeriod);
  const unlisted = total(matching(omitted).filter(inPeriod));
  const chosen = [...MENUS.map((key) => byId(key).value), dated && spanOf(from, to)].filter(Boolean);
  byId("count").textContent = [
    `${number(listed.length)} of ${counted(findings.length, "finding")}`,
    chosen.length ? ` (${chosen.join(", ")})` : "",
    listed.length ? ", the latest first." : ". None to list with these filters.",
    unlisted ? ` The timeline also counts ${counted(unlisted, "older one")}, too many to list.` : "",
    omitted.length && byId("search").value ? " A search covers only the findings that were kept." : "",
  ].join("");
  byId("findings").replaceChildren();
  showMore();
}

// ---- What is drawn once

function scope() {
  if (!report.events) return "There is nothing to replay: no prompt, tool call or reply was found, or none that recent.";
  const dates = report.first && report.last ? `, ${spanOf(dayOf(report.first), dayOf(report.last))}` : "";
  const read = `${counted(report.events, "event")} from ${counted(report.transcripts, "transcript")}${dates}`;
  const count = findings.length + report.findings_omitted;
  return count ? `In ${read}, the hooks would have stepped in ${counted(count, "time")}.`
    : `None of these hooks would have stepped in. They found nothing in ${read}.`;
}

function hookRow(row) {
  const onclick = () => setFilters({hook: filters().hook === row.hook ? "" : row.hook});
  const name = painted(make("button", {value: row.hook, title: "Show only its findings", onclick}, row.hook), row.hook);
  const figures = [number(row.events), number(row.interventions), row.events ? row.per_100.toFixed(2) : "-",
    number(row.uncertain)];
  return make("tr", {}, make("td", {}, name, quiet("span", row.recommended ? "recommended" : ""),
    quiet("div", row.summary.replaceAll("`", ""))), ...figures.map((figure) => make("td", {}, figure)));
}

function drawNotReplayed() {
  const [summary, list] = byId("not-replayed").children, all = report.not_replayed;
  byId("not-replayed").hidden = !all.length;
  summary.textContent = `${counted(all.length, "other hook")} cannot be replayed from a transcript`;
  list.append(...distinct(all, "reason").map((reason) => make("li", {},
    make("strong", {}, distinct(all.filter((row) => row.reason === reason), "hook").join(", ")), `: ${reason}`)));
}

function fillMenus() {
  byId("hook").append(...[...hooks].sort().map((hook) => new Option(hook, hook)));
  byId("rule").append(...report.hooks.filter((row) => row.interventions).map((row) =>
    make("optgroup", {label: row.hook}, ...Object.keys(row.rules).sort().map((rule) => new Option(rule, rule)))));
  byId("project").append(...projects.map((path) => make("option", {value: path, title: path}, projectNames.get(path))));
}

byId("scope").textContent = scope();
byId("notes").append(...report.warnings.map((note) => make("p", {}, note)));
byId("hooks").append(...report.hooks.map(hookRow));
byId("results").hidden = !findings.length;
makeTabStop(byId("hooks"), 0);
[byId("hooks"), byId("timeline")].forEach(moveWithArrows);
drawNotReplayed();
fillMenus();
byId("filters").oninput = byId("filters").onchange = ({target}) => {
  const value = target.type === "checkbox" ? target.checked && "yes" : target.value;
  setFilters({[target.id]: value}, target.id === "search" && filters().search ? "replaceState" : "pushState");
};
byId("clear").onclick = () => setFilters(Object.fromEntries(Object.keys(filters()).map((key) => [key, ""])));
byId("more").onclick = () => showMore().focus();
addEventListener("popstate", draw);
addEventListener("pageshow", showFilters);
addEventListener("resize", drawTimeline);
draw();
