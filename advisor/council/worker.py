"""The detached process of one consultation. It holds worker.lock for as long as it lives."""

import os
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor, wait

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__)))))

from advisor.council.record import Record, Status
from utils.errors import UserError
from utils.journal import log_error

CANCEL_POLL_SECONDS = 0.1


def work(record: Record) -> None:
    # The launcher waits for the lock to be taken, and should not wait for these as well.
    from advisor.council.config import load_config
    from advisor.council.deliberation import Deliberation
    from advisor.council.ledger import Ledger
    from advisor.council.model_pool import ModelPool
    from advisor.council.tiers import parse_tier
    from advisor.council.turns import TurnRunner
    from advisor.council.writeup import close_record, conclude, stopped_banner
    from advisor.project import Project

    def stop(status: Status, cause: str) -> None:
        close_record(
            record, ledger, stopped_banner(record, status, cause), {"status": status, "error": cause}
        )

    metadata, ledger = record.stored(), Ledger.open(record.database)
    try:
        tier = parse_tier(metadata["effort"])
        runner = TurnRunner(ModelPool(load_config()), Project(record.cwd), ledger, tier.tool_rounds)
        deliberation = Deliberation(runner, tier, metadata["question"])
        running = ThreadPoolExecutor(1).submit(deliberation.run)
        while not wait([running], CANCEL_POLL_SECONDS).done:
            if os.path.exists(record.path("cancel")):
                return stop("cancelled", "It was stopped on request.")
            if not os.path.isdir(record.folder):
                return None
        return conclude(record, ledger, running.result(), deliberation.checker)
    except (UserError, OSError) as error:
        return stop("failed", str(error))


def main(cwd: str, sid: str) -> None:
    record = Record(cwd, sid)
    with record.lock("worker.lock"):
        try:
            record.save(record.stored() | {"pid": os.getpid()})
            work(record)
        except Exception:  # nobody reads this process's stderr; the run shows as interrupted
            log_error("consultants", traceback.format_exc(-3), f"Try `{record.command('resume')}`.")
        # Threads that are blocked on a call cannot be stopped. Closing their sockets stops the model too.
        os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
