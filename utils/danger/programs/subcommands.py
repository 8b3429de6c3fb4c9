"""Programs for which a subcommand alone says what would be lost. See `after_phrase` for the notation."""

from utils.danger.call import Call
from utils.danger.effects import reveal_secret
from utils.danger.marks import SECRET_PART
from utils.shell.options import after_phrase

_RAILS_RESETS = (
    "db:drop*|db:reset*|db:purge*|db:migrate:reset|db:truncate_all|"
    "db:schema:load|db:structure:load|db:seed:replant"
)


def _own_removals(verb: str) -> str:
    """hookrack may be one of several packages."""
    return ", ".join(f"{verb} {'* ' * earlier}hookrack" for earlier in range(4))


# programs: {rule: phrases, separated by commas}. An empty phrase is the program itself.
_SUBCOMMAND_RULES = {
    "terraform tofu opentofu terragrunt tf": {
        "infra-destroy": "destroy, apply -destroy|--destroy, run-all|run|stack destroy, destroy-all, "
        "run-all|run apply -destroy, workspace delete -force"
    },
    "pulumi": {"infra-destroy": "destroy|down, stack rm -f|--force"},
    "aws-nuke": {"infra-destroy": "--no-dry-run"},
    "cloud-nuke": {"infra-destroy": "aws"},
    "ceph": {"infra-destroy": "osd pool delete|rm, fs rm"},
    "hdfs hadoop": {"bucket-delete": "dfs|fs -rm -r|-R -skipTrash"},
    "cdk aws-cdk cdktf vagrant nixops qm pct lando": {"infra-destroy": "destroy"},
    "serverless sls sst": {"infra-destroy": "remove"},
    "sam amplify minikube colima limactl multipass lxc incus skaffold ddev": {"infra-destroy": "delete"},
    "azd": {"infra-destroy": "down"},
    "eb": {"infra-destroy": "terminate"},
    "helm": {"infra-destroy": "uninstall|delete|del|un"},
    "helmfile": {"infra-destroy": "destroy|delete"},
    "flux istioctl": {"infra-destroy": "uninstall"},
    "kubeadm talosctl": {"infra-destroy": "reset"},
    "virsh": {"infra-destroy": "undefine|vol-delete|vol-wipe|pool-delete"},
    "vboxmanage": {"infra-destroy": "unregistervm --delete"},
    "wsl": {"infra-destroy": "--unregister"},
    "railway": {"infra-destroy": "delete"},
    "vercel": {"infra-destroy": "remove|rm"},
    "fly flyctl": {"infra-destroy": "destroy"},
    "heroku": {
        "infra-destroy": "destroy|addons:destroy",
        "db-reset": "pg:reset",
        "secret-print": "auth:token",
    },
    "gcloud": {
        "bucket-delete": "storage rm -r|-R|--recursive, storage rm *[*]*, "
        "storage rsync --delete-unmatched-destination-objects",
        "secret-print": "auth print-*-token, auth application-default print-access-token",
    },
    "az": {
        "bucket-delete": "storage blob|file delete-batch, storage remove --recursive",
        "secret-print": "account get-access-token",
    },
    "aws": {
        "secret-print": "configure export-credentials, configure get *secret_access_key|*session_token, "
        "ecr get-login-password"
    },
    "gh": {"secret-print": "auth token, auth status -t|--show-token", "git-force-push": "repo sync --force"},
    "kubectl": {"secret-print": "config view --raw|--flatten"},
    "gpg gpg2": {
        "secret-print": "--export-secret-keys|--export-secret-key|--export-secret-subkeys !-o|--output",
        "secret-destroy": "--delete-secret-keys|--delete-secret-key|--delete-secret-and-public-key",
    },
    "security": {"secret-print": "find-*-password -w|-g, dump-keychain", "secret-destroy": "delete-keychain"},
    "dropdb pg_dropcluster pg_resetwal": {"db-drop": ""},
    "mysqladmin mariadb-admin": {"db-drop": "drop"},
    "pg_restore": {"db-drop": "-c|--clean -d|--dbname"},
    "mongorestore": {"db-drop": "--drop"},
    "bq": {"db-drop": "rm"},
    "cbt": {"db-drop": "deletetable|deleteinstance|deleteallrows"},
    "influx": {"db-drop": "bucket delete"},
    "etcdctl": {"db-empty": "del --prefix|--from-key"},
    "kafka-topics kafka-topics.sh": {"db-drop": "--delete"},
    "rabbitmqctl": {"db-reset": "reset|force_reset"},
    "firebase": {"db-empty": "firestore:delete -r|--recursive|--all-collections, database:remove /"},
    "supabase": {"db-reset": "db reset, stop --no-backup"},
    "prisma": {"db-reset": "migrate reset, db push --force-reset|--accept-data-loss"},
    "drizzle-kit": {"db-reset": "push --force"},
    "manage.py django-admin django": {"db-reset": "flush|reset_db|reset_schema, migrate * zero"},
    "rails rake": {
        "db-reset": ", ".join(f"{'*:* ' * earlier}{_RAILS_RESETS} !-T|-D" for earlier in range(4))
        + ", db:migrate VERSION=0"
    },
    "airflow": {"db-reset": "db reset"},
    "dotnet-ef": {"db-reset": "database drop, database update 0"},
    "sqlite-utils": {"db-drop": "drop-table"},
    "artisan": {"db-reset": "migrate:fresh|migrate:refresh|migrate:reset|db:wipe"},
    "ace": {"db-reset": "migration:fresh|migration:refresh|migration:reset|db:wipe|db:truncate"},
    "console symfony": {
        "db-reset": "doctrine:database:drop|doctrine:schema:drop|d:d:d, console doctrine:*:drop"
    },
    "mix": {"db-reset": "ecto.drop|ecto.reset, ecto.rollback --all"},
    "alembic": {"db-reset": "downgrade base"},
    "flask": {"db-reset": "db downgrade base"},
    "sequelize sequelize-cli": {"db-reset": "db:drop|db:migrate:undo:all"},
    "typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm": {
        "db-reset": "schema:drop|schema:fresh|migration:fresh"
    },
    "knex": {"db-reset": "migrate:rollback --all"},
    "dotnet": {"db-reset": "ef database drop, ef database update 0"},
    "flyway": {"db-reset": "clean"},
    "mvn mvnw gradle gradlew": {"db-reset": "flyway:clean|flywayClean|liquibase:dropAll"},
    "liquibase": {"db-reset": "dropAll|drop-all"},
    "diesel sqlx": {"db-reset": "database|db reset|drop"},
    "dbmate migrate": {"db-reset": "drop, down -all"},
    "goose": {"db-reset": "reset, * * reset"},
    "atlas": {"db-reset": "schema clean"},
    "wp": {"db-reset": "db reset|drop|clean, site empty"},
    "drush": {"db-reset": "sql-drop|sql:drop"},
    "hg": {
        "vcs-discard": "revert -a|--all|-C|--no-backup, update|up -C|--clean, purge|clean !-p|--print",
    },
    "svn": {"vcs-discard": "revert, cleanup --remove-unversioned"},
    "diskutil": {
        "disk-write": "erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat, apfs delete*|erase*"
    },
    "vssadmin wbadmin": {"backup-delete": "delete, resize shadowstorage"},
    "bcdedit": {"system-file": "/delete|//delete"},
    "tmutil": {"backup-delete": "delete|deletelocalsnapshots"},
    "timeshift": {"backup-delete": "--delete|--delete-all"},
    "snapper": {"backup-delete": "delete|remove|rm|delete-config"},
    "restic": {"backup-delete": "forget !--keep-*|-l|-d|-w|-m|-y|-H, forget --unsafe-allow-remove-all"},
    "borg": {"backup-delete": "delete|repo-delete !-n|--cache-only"},
    "velero": {"backup-delete": "backup delete, delete backup"},
    "pgbackrest": {"backup-delete": "stanza-delete"},
    "lvremove vgremove lvreduce format-volume clear-disk": {"disk-write": "!-t|--test"},
    "gpart": {"disk-write": "destroy|delete"},
    "zfs": {"disk-write": "destroy !-n"},
    "zpool": {"disk-write": "destroy|labelclear|create !-n"},
    "btrfs": {"disk-write": "subvolume delete"},
    "systemctl": {
        "shutdown": "reboot|poweroff|halt|kexec|soft-reboot|rescue|emergency, isolate poweroff*|reboot*|halt*"
    },
    "kexec": {"shutdown": "-e|--exec"},
    "launchctl": {"shutdown": "reboot"},
    "loginctl": {"kill-all": "terminate-user|kill-user"},
    "uv": {"guard-removal": f"tool uninstall --all, {_own_removals('tool|pip uninstall')}"},
    "pip pip3 pipx": {"guard-removal": f"uninstall-all, {_own_removals('uninstall')}"},
    "claude": {
        "guard-removal": "plugin|plugins disable -a|--all, plugin|plugins marketplace remove|rm hookrack, "
        "plugin|plugins disable|uninstall|remove hookrack|hookrack@*"
    },
}
_ANY_CASE = ("vssadmin", "wbadmin", "bcdedit")
_RULES_BY_PROGRAM = {name: rules for names, rules in _SUBCOMMAND_RULES.items() for name in names.split()}


def _is_for_tests(call: Call) -> bool:
    from utils.danger.environments import resets_test_database

    return resets_test_database(call)


def judge_subcommand(call: Call) -> str | None:
    """Returns output only for a subcommand that prints a secret."""
    for rule, phrases in _RULES_BY_PROGRAM.get(call.program, {}).items():
        arguments = [word.lower() for word in call.arguments] if call.program in _ANY_CASE else call.arguments
        if all(after_phrase(arguments, p) is None for p in phrases.split(",")):
            continue
        if rule == "secret-print":
            return reveal_secret(call, f"the output of `{call.text}`", SECRET_PART)
        if rule != "db-reset" or not _is_for_tests(call):
            call.flag(rule)
    return None
