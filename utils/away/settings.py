"""The settings of `notify` and `remote_approval`, which share one ntfy server."""

from utils.config import Setting, Settings

NOTIFY_TOPIC_VARIABLE = "CLAUDE_NOTIFS_TOPIC"
HOTLINE_TOPIC_VARIABLE = "CLAUDE_HOTLINE_TOPIC"
NTFY_SERVER_VARIABLE = "HOOKRACK_NTFY_SERVER"
PUBLIC_NTFY_SERVER = "https://ntfy.sh"
NOTIFY_REASONS = ("waiting", "idle", "finished", "gave_up", "failed")
LONGEST_APPROVAL_WAIT = 3600  # within the entry's timeout

NOTIFY_SETTINGS = Settings(
    "notify",
    server=Setting(
        "",
        f"The ntfy server, also for remote_approval. Empty means `${NTFY_SERVER_VARIABLE}`, "
        f"or else {PUBLIC_NTFY_SERVER}.",
        user_only=True,
        check=lambda url: (
            None if not url or url.lower().startswith(("http://", "https://")) else "must start with https://"
        ),
    ),
    token=Setting("", "An access token for that server.", user_only=True),
    token_file=Setting("", "A file that holds the token, to keep it out of this one.", user_only=True),
    command=Setting(
        [],
        'A program to run in place of ntfy, such as `["notify-send"]`. '
        "The title and the message are added as its last two arguments.",
        user_only=True,
    ),
    include_content=Setting(
        True, "With false, a message holds only the machine, the project and the reason.", user_only=True
    ),
    reasons=Setting(
        list(NOTIFY_REASONS),
        "What to send a message about.",
        user_only=True,
        check=lambda given: (
            None if set(given) <= set(NOTIFY_REASONS) else f"may only hold {', '.join(NOTIFY_REASONS)}"
        ),
    ),
    long_turn_seconds=Setting(300.0, "A turn that took at least this long is reported when it finishes."),
    fold_seconds=Setting(600.0, "How long the same message about a waiting agent is not sent again."),
)
APPROVAL_SETTINGS = Settings(
    "remote_approval",
    timeout_seconds=Setting(
        120.0,
        "How long to wait for the phone.",
        user_only=True,
        check=lambda seconds: (
            None
            if 0 < seconds <= LONGEST_APPROVAL_WAIT
            else f"must be over 0 and at most {LONGEST_APPROVAL_WAIT}"
        ),
    ),
    reply_token=Setting(
        "",
        "The access token that the buttons carry, which readers of the topic can see. "
        "Empty means notify's token.",
        user_only=True,
    ),
)
