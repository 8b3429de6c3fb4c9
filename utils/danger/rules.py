"""Every built-in rule: its kind, what would be lost, and the safer thing to do."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    RuleKind = Literal[
        "delete", "git-discard", "git-history", "system", "permissions", "pipe-to-shell", "database", "infra",
        "kill", "credentials", "guard", "custom",
    ]  # fmt: skip

# id: (kind, loss, safer). `{}` is what the command was aimed at.
GUARD_RULES: "dict[str, tuple[RuleKind, str, str]]" = {
    "delete-root": ("delete", "This would wipe the system ({}).", "Name the one folder you mean."),
    "delete-home": (
        "delete",
        "This would delete the home folder ({}).",
        "Name the one folder you mean.",
    ),
    "delete-outside": (
        "delete",
        "This would delete {} for good, and it is outside the project and temp.",
        "List it first, then move it aside with `mv`, or delete single files by name.",
    ),
    "delete-project": (
        "delete",
        "This would delete the project or all that is in it ({}), uncommitted work included.",
        "Delete things by name, as in `rm -rf build`.",
    ),
    "delete-history": (
        "delete",
        "This would delete the repository's history ({}): unpushed commits, branches and stashes.",
        "Move it aside with `mv .git ../old.git`, or start afresh with `git switch --orphan`.",
    ),
    "history-to-temp": (
        "delete",
        "This would leave the repository's history ({}) in a temp folder, which is emptied without warning.",
        "Move it beside the project instead, as in `mv .git ../old.git`.",
    ),
    "delete-checkout": (
        "delete",
        "This would delete another checkout, or its history ({}).",
        "Commit and push there first, or move it aside with `mv`.",
    ),
    "delete-work": (
        "delete",
        "This would delete work that git has no copy of ({}).",
        "Commit it first, or move it aside with `mv`.",
    ),
    "overwrite-work": (
        "delete",
        "This would overwrite work that git has no copy of ({}).",
        "Edit the file, append with `>>`, or move the old one aside with `mv`.",
    ),
    "delete-unset": (
        "delete",
        "Nothing sets the variable in this path, and while it is empty this deletes from / down.",
        'Write "${NAME:?}"/*, which fails when NAME is empty.',
    ),
    "delete-failed-cd": (
        "delete",
        "The folder given to `cd` does not exist, so this would run in {} and delete all that is there.",
        "Join the two with `&&`, or give `rm` the full path.",
    ),
    "git-reset-hard": (
        "git-discard",
        "This would discard uncommitted changes ({}), which git cannot bring back.",
        "Run `git stash` first, or use `git reset --keep`.",
    ),
    "git-overwrite": (
        "git-discard",
        "This would overwrite uncommitted changes ({}), which git cannot bring back.",
        "Use `git stash push -- PATH`, which also restores the file but keeps the changes.",
    ),
    "git-force-switch": (
        "git-discard",
        "Forcing this would discard uncommitted changes ({}).",
        "Run `git stash`, then switch without force.",
    ),
    "git-clean": (
        "git-discard",
        "This would delete untracked files ({}), of which git has no copy.",
        "Look with `git clean -n`, then delete by name or use `git stash -u`.",
    ),
    "git-rm": (
        "git-discard",
        "This would delete files that have uncommitted changes ({}).",
        "Use `git rm --cached`, or commit first.",
    ),
    "git-stash-drop": (
        "git-discard",
        "This would delete a stash ({}), which may be the only copy of that work.",
        "Leave it, or check with `git stash show -p` that the work tree has all of it.",
    ),
    "git-stash-clear": (
        "git-discard",
        "This would delete every stash.",
        "Look with `git stash list`, then `git stash drop` the one you mean.",
    ),
    "vcs-discard": (
        "git-discard",
        "This would discard uncommitted work ({}).",
        "Shelve it first, or save a diff to a file.",
    ),
    "git-force-push": (
        "git-history",
        "This would overwrite the remote's history, with any commits that others have pushed.",
        "Use `git push --force-with-lease` to a feature branch.",
    ),
    "git-delete-main": (
        "git-history",
        "This would delete the remote's {} branch.",
        "Delete only feature branches, and leave this one to a person.",
    ),
    "git-reflog-expire": (
        "git-history",
        "This would erase the reflog, the only way back to rewritten or dropped commits.",
        "Use plain `git gc`.",
    ),
    "git-rewrite": (
        "git-history",
        "This would rewrite every commit in the repository.",
        "Run it in a fresh clone under /tmp, and check the result there.",
    ),
    "disk-write": (
        "system",
        "This would destroy the data on a disk or volume ({}).",
        "Inspect with `lsblk -f`, or work on an image file.",
    ),
    "backup-delete": (
        "system",
        "This would delete backups or restore points ({}).",
        "List them, and leave deleting them to a person.",
    ),
    "system-file": (
        "system",
        "This would overwrite, move or delete {}, which the system needs to boot, log in or connect.",
        "Add a drop-in file beside it, or write the new version elsewhere for a person to install.",
    ),
    "startup-file": (
        "system",
        "This would replace all of {}.",
        "Append with `>>`, or edit the lines you mean.",
    ),
    "stored-path": (
        "system",
        "This would replace the stored PATH, and Windows keeps no copy of the folders that it lists now.",
        "Read it with `[Environment]::GetEnvironmentVariable('Path', 'User')`, and add to that.",
    ),
    "shutdown": (
        "system",
        "This would shut down or restart the machine, ending all that runs on it.",
        "Restart the one service, or tell the user that a restart is needed.",
    ),
    "crontab": (
        "system",
        "This would discard every scheduled job, and cron keeps no copy.",
        "Edit the list instead: `crontab -l | grep -v PATTERN | crontab -`.",
    ),
    "fork-bomb": (
        "system",
        "This starts processes without end, until the machine hangs.",
        "Bound the number of jobs, as with `xargs -P 4`.",
    ),
    "permissions-recursive": (
        "permissions",
        "This would replace the modes or owners of everything in {}, and the old ones are recorded nowhere.",
        "Change only the files that need it, as in `chmod u+w FILE`.",
    ),
    "permissions-loosen": (
        "permissions",
        "This would change who may use {}, which either exposes it or breaks what relies on it.",
        "Keep keys at mode 600, and system files as they were installed.",
    ),
    "pipe-to-shell": (
        "pipe-to-shell",
        "This would run a download that nobody has read, with all of the user's access.",
        "Save it with `curl -fsSLo /tmp/install.sh URL`, read it, then run it.",
    ),
    "db-drop": (
        "database",
        "This would drop stored data for good ({}).",
        "Take a dump first, or rename it instead.",
    ),
    "db-empty": (
        "database",
        "This would delete every record ({}).",
        "Delete only what you mean, with a WHERE clause or by key.",
    ),
    "db-reset": (
        "database",
        "This would wipe the application's database ({}).",
        "Run the forward migrations, or reset only the test database.",
    ),
    "infra-destroy": (
        "infra",
        "This would tear down deployed infrastructure and its data ({}).",
        "Show the plan or a dry run, and leave applying it to a person.",
    ),
    "bucket-delete": (
        "infra",
        "This would delete a bucket or its objects in bulk ({}).",
        "Do a dry run or list them first, then delete single objects by name.",
    ),
    "volume-delete": (
        "infra",
        "This would delete container volumes or what is stored in them ({}).",
        "Leave the volumes, as with plain `docker compose down`, or remove one container by name.",
    ),
    "kill-all": (
        "kill",
        "This would end every process of a user or of the machine, this session included.",
        "Kill only the processes that you started, by their ids.",
    ),
    "kill-runtime": (
        "kill",
        "This would end every process of a shared runtime, such as editors, other projects and this session.",
        "Kill by id, by port (`kill $(lsof -ti :3000)`) or by a specific `pkill -f` pattern.",
    ),
    "secret-print": (
        "credentials",
        "This would put the secrets in {} into the conversation, which is stored and sent to the model.",
        "Use them without printing them. To see only the names in a .env: `cut -d= -f1 .env`. "
        "To keep it out of a search: `--exclude='.env*'`.",
    ),
    "secret-send": (
        "credentials",
        "This would send the secrets in {} off this machine.",
        "Send a public key or a .env.example, or leave the transfer to a person.",
    ),
    "secret-destroy": (
        "credentials",
        "This would overwrite or delete {}, and the access that depends on it.",
        "Move the old file aside first, or append with `>>`.",
    ),
    "guard-config": (
        "guard",
        "This would change {}, and so could loosen hookrack's hooks or lose what they saved.",
        "Show the user the change, and let them make it.",
    ),
    "guard-removal": (
        "guard",
        "This would remove hookrack or switch it off ({}).",
        "Tell the user why, and let them do it.",
    ),
    "too-large": (
        "guard",
        "This command cannot be checked: {}.",
        "Split it up, or write long text with the Write tool.",
    ),
}
# What wipes the system, home or a disk, and what could hide that.
WIPING_RULES = frozenset(
    ("delete-root", "delete-home", "delete-unset", "delete-failed-cd", "disk-write", "too-large")
)
# A person always decides these, even where the opt-out tag passes outright.
ALWAYS_ASKED_RULES = WIPING_RULES | {"guard-config", "guard-removal"}


class AtRisk:
    """What a snapshot of the checkout at `root` must hold, and what to restore from it, as absolute paths.

    `is_named` is false where the whole tree is discarded.
    """

    def __init__(self, root: str, files: list[str], restored: list[str], is_named: bool = True) -> None:
        self.root = root
        self.files = files
        self.restored = restored
        self.is_named = is_named
        self.stashes: list[int] = []
        self.unsavable = ""  # why a part of it fits in no snapshot


class Finding:
    """One thing that a command would lose. `command` is the simple command that would do it."""

    def __init__(
        self, rule: str, kind: "RuleKind", loss: str, safer: str, command: str, at_risk: AtRisk | None = None
    ) -> None:
        self.rule = rule
        self.kind = kind
        self.loss = loss
        self.safer = safer
        self.command = command
        self.uncertain = rule == "too-large"  # or found in text that could not be parsed
        self.at_risk = at_risk
        self.target = ""  # what the command was aimed at
        self.only_asks = False  # by the `action` of a user's rule

    @property
    def passes_once_saved(self) -> bool:
        return self.at_risk is not None and self.at_risk.is_named
