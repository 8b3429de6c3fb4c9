"""The verbs of `claude-consultants`. Each returns its JSON, and prints for people unless `--json`."""

import json
import os
from argparse import Namespace
from dataclasses import asdict

from advisor.client import is_cloud_entry
from advisor.council import launch
from advisor.council.briefs import ROLE_PROMPTS
from advisor.council.config import (
    NUMBERS,
    ROLES,
    config_path,
    load_config,
    parse_role,
    save_effort,
    save_role,
)
from advisor.council.display import PROGRESS_COLUMNS, Progress, follow, progress_rows, show_table
from advisor.council.ledger import KINDS, Ledger
from advisor.council.model_pool import ModelPool
from advisor.council.record import Record, Status, find_record, newest_first, real_folder, remove_old_records
from advisor.council.tiers import parse_tier
from advisor.council.writeup import recovery_command, transcript
from advisor.errors import AdvisorError
from advisor.retry import LOOKUP_POLICY, report_on_stderr
from advisor.verbs import CLOUD_NOTICE, given_text
from utils.errors import UserError
from utils.jsontypes import JsonObject
from utils.text import printable, shorten

FILTER_VALUES: dict[str, tuple[str, ...]] = {"role": tuple(ROLE_PROMPTS), "kind": KINDS}
FILTER_KEYS = ("role", "kind", "round", "lane", "model", "tool", "status", "node")
LISTED_FIELDS = ("sid", "status", "effort", "parent", "created_at", "question")


def say(options: Namespace, text: str) -> None:
    if not options.json:
        print(printable(text), flush=True)


def next_step(record: Record, status: Status) -> str:
    if status == "degraded":
        return recovery_command(record)
    if status == "completed":
        return record.command("result")
    return record.command("result" if status == "running" else "resume", "--wait")


def described(record: Record) -> JsonObject:
    metadata = {
        key: value for key, value in record.metadata().items() if key not in ("version", "unanswered")
    }
    return metadata | {
        "sid": record.sid,
        "folder": record.folder,
        "next": next_step(record, metadata["status"]),
    }


def consult(options: Namespace) -> JsonObject:
    tier = parse_tier(options.effort) if options.effort else load_config().tier
    return launched(
        options, launch.start(real_folder(options.cwd), given_text(options.message, "message"), tier)
    )


def follow_up(options: Namespace) -> JsonObject:
    parent = find_record(options.cwd, options.sid)
    tier = parse_tier(options.effort or parent.stored()["effort"])
    message = given_text(options.message, "message")
    return launched(options, launch.start(parent.cwd, message, tier, parent, research=options.research))


def resume(options: Namespace) -> JsonObject:
    launch.resume(record := find_record(options.cwd, options.sid))
    return launched(options, record)


def launched(options: Namespace, record: Record) -> JsonObject:
    answer = described(record)
    for warning in [] if options.json else answer["warnings"]:
        report_on_stderr(f"Warning: {warning}")
    if options.wait:
        report_on_stderr(f"Consultation {record.sid}, at effort {answer['effort']}")
        return outcome(options, record)
    say(options, record.sid)
    if not options.json:
        report_on_stderr(f"Follow it: {record.command('result', '--wait')}")
    return answer


def result(options: Namespace) -> JsonObject:
    return outcome(options, find_record(options.cwd, options.sid))


def outcome(options: Namespace, record: Record) -> JsonObject:
    try:
        if options.wait:
            follow(record)
    except KeyboardInterrupt:
        report_on_stderr(f"\nIt goes on in the background. To stop it: {record.command('cancel')}")
        raise
    answer = described(record)
    if answer["status"] in ("running", "interrupted"):
        error = f"{record.sid} is {answer['status']}, and has no answer yet. Run: {answer['next']}"
        if not options.json:
            raise UserError(error)
        return answer | {"ok": False, "kind": answer["status"], "error": error}
    summary = record.read("summary.md") or answer.get("answer", "")
    say(options, summary.rstrip())
    problem = {} if answer["status"] == "completed" else {"ok": False, "kind": answer["status"]}
    return answer | {"summary": summary} | problem


def status(options: Namespace) -> JsonObject:
    record = find_record(options.cwd, options.sid)
    answer = described(record)
    answer["nodes"] = []
    answer.pop("answer", None)
    if os.path.exists(record.database):
        progress = Progress(Ledger.open(record.database))
        progress.update()
        answer |= {"nodes": progress.states(answer["status"] == "running"), "usage": progress.ledger.usage()}
    cause = "Its process died." if answer["status"] == "interrupted" else answer.get("error", "")
    say(options, f"{record.sid}: {answer['status']}, at effort {answer['effort']}. {cause}".strip())
    say(options, f"{shorten(answer['question'], 200)}\n")
    if answer["nodes"] and not options.json:
        show_table(PROGRESS_COLUMNS, progress_rows(answer["nodes"]))
    say(options, f"\nNext: {answer['next']}")
    return answer


def cancel(options: Namespace) -> JsonObject:
    record = find_record(options.cwd, options.sid)
    stopped, answer = launch.cancel(record), described(record)
    news = "is cancelled" if stopped else f"was not running: it is {answer['status']}"
    say(options, f"{record.sid} {news}. Next: {answer['next']}")
    return {"sid": record.sid, "cancelled": stopped, "status": answer["status"], "next": answer["next"]}


def list_all(options: Namespace) -> JsonObject:
    records = newest_first(options.cwd)
    rows: list[JsonObject] = []
    for record in records[: options.limit]:
        try:
            metadata = record.metadata()
        except UserError as error:
            metadata = {"status": "unreadable", "question": str(error)}
        rows.append({key: metadata.get(key) for key in LISTED_FIELDS} | {"sid": record.sid})
    if not rows:
        say(options, 'No consultations here yet. Start one: claude-consultants consult --message "..."')
    elif not options.json:
        show_table(
            ("sid", "status", "effort", "follows", "question"),
            (
                [r["sid"], r["status"], r["effort"] or "", r["parent"] or "", shorten(r["question"], 70)]
                for r in rows
            ),
        )
    if len(records) > len(rows):
        say(options, f"{len(records) - len(rows)} older ones are left out. Raise --limit to see them.")
    return {"consultations": rows, "total": len(records)}


def cleanup(options: Namespace) -> JsonObject:
    sids, warnings = remove_old_records(options.cwd, options.days, options.dry_run)
    done = "Would remove" if options.dry_run else "Removed"
    say(
        options,
        "\n".join([*sids, f"{done} {len(sids)} that ended over {options.days:g} days ago.", *warnings]),
    )
    return {"removed": len(sids), "sids": sids, "dry_run": options.dry_run, "warnings": warnings}


def parse_filters(filters: list[str]) -> dict[str, str]:
    parsed: dict[str, str] = {}
    for given in filters:
        key, equals, value = (part.strip() for part in given.lower().partition("="))
        if not equals or key not in FILTER_KEYS:
            raise UserError(
                f"{given!r} is not a filter. Write KEY=VALUE, with one of: {', '.join(FILTER_KEYS)}."
            )
        if key in FILTER_VALUES and (value := value.replace("-", "_")) not in FILTER_VALUES[key]:
            raise UserError(f"{value!r} is not a {key}. There are: {', '.join(FILTER_VALUES[key])}.")
        if parsed.setdefault(key, value) != value:
            raise UserError(f"A row must pass every filter, so give {key} only once.")
    return parsed


def show(options: Namespace) -> JsonObject:
    record, filters = find_record(options.cwd, options.sid), parse_filters(options.filter)
    question = record.stored()["question"]
    if not (os.path.exists(record.database) or options.raw or filters or options.limit):
        text = record.read("transcript.md") or record.read("summary.md")
    else:
        events = Ledger.open(record.database).events(options.limit or -1, **filters)
        if options.raw:
            for event in [] if options.json else events:
                print(json.dumps(event))
            return {"sid": record.sid, "events": events}
        text = transcript(record.sid, question, events) + ("" if events else "\nNo rows match.")
    say(options, text.rstrip())
    return {"sid": record.sid, "transcript": text}


def config_show(options: Namespace) -> JsonObject:
    """The settings are worth reporting even when the server cannot name the advisor's model."""
    config = load_config()
    pool, warnings, advisors_model = ModelPool(config, LOOKUP_POLICY), [], None
    try:
        if not all(block.model for block in config.roles.values()):
            advisors_model = pool.advisors_model
    except AdvisorError as error:
        warnings.append(str(error))
    roles: JsonObject = {
        role: asdict(block) | {"model": block.model or advisors_model, "from_advisor": not block.model}
        for role, block in config.roles.items()
    }
    names = dict.fromkeys(name for role in roles.values() for name in (role["model"], *role["extra_models"]))
    warnings += [f"{name} {CLOUD_NOTICE}" for name in names if name and is_cloud_entry(name, {})]
    numbers = {key: getattr(config, key) for key in ("context", *NUMBERS)}
    say(
        options,
        f"{config_path()}\nEffort: {config.tier.name}. Calls in flight: {config.max_in_flight or 'any'}.\n",
    )
    if not options.json:
        rows = [
            (
                role,
                block.model or f"{advisors_model or 'unknown'} (the advisor's)",
                ", ".join(block.extra_models),
            )
            for role, block in config.roles.items()
        ]
        show_table(("role", "model", "extra_models"), rows)
        for warning in warnings:
            report_on_stderr(f"Warning: {warning}")
    return {
        "path": config_path(),
        "effort": config.tier.name,
        **numbers,
        "roles": roles,
        "warnings": warnings,
    }


def config_set_effort(options: Namespace) -> JsonObject:
    save_effort(parse_tier(options.tier))
    return config_show(options)


def config_set_role(options: Namespace) -> JsonObject:
    role = parse_role(options.role)
    if options.model is None and not (options.add_model or options.remove_model or options.clear_extras):
        raise UserError("Say what to change: --model, --add-model, --remove-model or --clear-extras.")
    save_role(role, options.model, options.add_model, options.remove_model, options.clear_extras)
    return config_show(options)


def config_check(options: Namespace) -> JsonObject:
    pool, problems = ModelPool(load_config(), LOOKUP_POLICY), []
    pool.client.installed()
    for role in ROLES:
        for name in pool.of(role):
            try:
                if not pool.model(name).has_tools and role == "researcher":
                    cause = f"The researcher's model {name} cannot call tools, so it reads no files."
                    problems.append(
                        {"message": cause, "fix": "Choose another with `config set-role researcher`."}
                    )
            except AdvisorError as error:
                fix = f"Pull it, or replace it with `claude-consultants config set-role {role}`."
                problems.append(
                    {"message": f"The {role}'s model {name} is not usable: {error.cause}", "fix": fix}
                )
    say(options, "\n".join(f"{one['message']} {one['fix']}" for one in problems) or "Every model is there.")
    return {"ok": not problems, "problems": problems}


def evaluate(options: Namespace) -> JsonObject:
    from advisor.council.evaluation import evaluate_models, matrix

    roles = list(dict.fromkeys(map(parse_role, options.role))) or list(ROLES)
    names = list(dict.fromkeys(" ".join(options.models).replace(",", " ").split()))
    answer = evaluate_models(ModelPool(load_config()), names, roles, options.questions)
    if not options.json:
        show_table(("model", *roles, "tokens", "seconds", "verdict"), matrix(answer))
    say(
        options,
        f"\nQuestions asked: {answer['questions']}. Scored by facts and citations. No model gave a grade.",
    )
    for model in answer["models"]:
        for error in model["errors"]:
            say(options, f"{model['model']}: {error}")
    return answer
