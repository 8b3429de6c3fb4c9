"""Which module handles which program. Each is loaded on first use, since start-up is most of the cost."""

from utils.danger.call import ProgramHandler

PROGRAM_FAMILIES = {
    "clouds": (
        "gcloud az doctl hcloud linode-cli linode oci ibmcloud scw vultr-cli civo openstack exo yc eksctl "
        "kind k3d kops rosa fly flyctl heroku vercel netlify railway render supabase neon neonctl pscale "
        "turso atlas firebase wrangler gh glab tea hub hf huggingface-cli argocd databricks confluent "
        "copilot modal nomad aws gsutil s3cmd s5cmd mc rclone azcopy b2 terraform tofu"
    ),
    "cmdlets": (
        "remove-item ri get-childitem get-item resolve-path convert-path get-content set-content "
        "add-content clear-content out-file tee-object new-item new-temporaryfile copy-item move-item "
        "set-location push-location pop-location get-location join-path split-path test-path select-string "
        "select-object write-output write-host sort-object out-string out-host format-list format-table "
        "convertto-json convertfrom-json out-null invoke-webrequest invoke-restmethod iwr irm "
        "invoke-expression iex start-process get-process stop-process invoke-sqlcmd get-wmiobject "
        "get-ciminstance remove-wmiobject remove-ciminstance format-volume clear-disk initialize-disk "
        "remove-partition stop-computer restart-computer disable-computerrestore remove-wbbackupset "
        "remove-azresourcegroup remove-azvm remove-azsqldatabase remove-azsqlserver remove-azakscluster "
        "remove-ec2instance remove-rdsdbinstance remove-cfnstack remove-vm remove-azstorageaccount "
        "remove-azstoragecontainer remove-s3bucket invoke-cimmethod invoke-wmimethod convertfrom-stringdata"
    ),
    "containers": (
        "docker podman nerdctl finch docker-compose podman-compose kubectl oc k microk8s k3s minikube"
    ),
    "databases": (
        "psql pgcli mysql mariadb mycli sqlcmd sqlplus isql usql cqlsh cockroach ysqlsh vsql clickhouse "
        "clickhouse-client snowsql snow trino presto hive beeline spark-sql cypher-shell bq influx sqlite3 "
        "sqlite duckdb litecli sqlite-utils manage.py rails artisan prisma typeorm wp mongo mongosh "
        "redis-cli valkey-cli keydb-cli"
    ),
    "files": (
        "rm grm unlink shred srm rimraf del-cli cp mv install ln dd dcfldd truncate tar zip ssh-keygen "
        "mkdir create-vite gio"
    ),
    "filters": (
        "cat tac nl less more most bat batcat view sort uniq rev strings xxd od hexdump base64 base32 pv "
        "paste column fold fmt pr expand zcat gunzip dos2unix iconv json.tool head tail diff "
        "sdiff colordiff comm grep egrep fgrep zgrep rg ag ack sed gsed awk gawk mawk cut jq yq gzip xz "
        "bzip2 zstd tr envsubst pbcopy xclip xsel wl-copy tee sponge openssl"
    ),
    "finders": "find gfind fd fdfind ls",
    "git": "git java git-filter-repo git_filter_repo bfg",
    "interpreters": (
        "sh bash zsh dash ash ksh mksh nu fish csh tcsh source . python pypy node nodejs ruby perl php tsx "
        "ts-node tclsh lua rscript osascript bun deno"
    ),
    "network": (
        "curl wget http https xh fetch lynx nc ncat netcat socat telnet mail mailx mutt sendmail pastebinit "
        "ssh autossh pdsh pssh parallel-ssh clush ansible vagrant multipass lxc incus adb scp rsync"
    ),
    "own_commands": "hookrack hookrack.cli.main main.py cli.main launch.sh",
    "permissions": "chmod chown chgrp setfacl chattr",
    "processes": ("kill pkill killall killall5 taskkill tasklist wmic fuser pgrep pidof ps lsof"),
    "system": (
        "mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard pvcreate pvremove ddrescue nwipe fdisk gdisk "
        "cfdisk cgdisk sfdisk wipefs sgdisk parted cryptsetup mdadm nvme hdparm badblocks shutdown reboot "
        "halt poweroff init telinit crontab userdel deluser"
    ),
    "windows": (
        "rd rmdir del erase format format.com diskpart robocopy icacls takeown reg wsl cmd powershell pwsh "
        "setx findstr py cygpath wslpath"
    ),
}
FAMILY_OF_PROGRAM = {name: family for family, names in PROGRAM_FAMILIES.items() for name in names.split()}


def _service_handlers(family: str) -> dict[str, ProgramHandler]:
    match family:
        case "clouds":
            from utils.danger.programs.clouds import CLOUD_PROGRAMS

            return CLOUD_PROGRAMS
        case "cmdlets":
            from utils.danger.programs.cmdlets import CMDLET_PROGRAMS

            return CMDLET_PROGRAMS
        case "containers":
            from utils.danger.programs.containers import CONTAINER_PROGRAMS

            return CONTAINER_PROGRAMS
        case "databases":
            from utils.danger.programs.databases import DATABASE_PROGRAMS

            return DATABASE_PROGRAMS
        case "network":
            from utils.danger.programs.network import NETWORK_PROGRAMS

            return NETWORK_PROGRAMS
    return {}


def family_handlers(family: str) -> dict[str, ProgramHandler]:
    """Spelled out, so that `hookrack export` and the type checker can follow each import."""
    match family:
        case "files":
            from utils.danger.programs.files import FILE_PROGRAMS

            return FILE_PROGRAMS
        case "filters":
            from utils.danger.programs.filters import FILTER_PROGRAMS

            return FILTER_PROGRAMS
        case "finders":
            from utils.danger.programs.finders import FINDER_PROGRAMS

            return FINDER_PROGRAMS
        case "git":
            from utils.danger.programs.git import GIT_PROGRAMS

            return GIT_PROGRAMS
        case "interpreters":
            from utils.danger.programs.interpreters import INTERPRETER_PROGRAMS

            return INTERPRETER_PROGRAMS
        case "own_commands":
            from utils.danger.programs.own_commands import OWN_PROGRAMS

            return OWN_PROGRAMS
        case "permissions":
            from utils.danger.programs.permissions import PERMISSION_PROGRAMS

            return PERMISSION_PROGRAMS
        case "processes":
            from utils.danger.programs.processes import PROCESS_PROGRAMS

            return PROCESS_PROGRAMS
        case "system":
            from utils.danger.programs.system import SYSTEM_PROGRAMS

            return SYSTEM_PROGRAMS
        case "windows":
            from utils.danger.programs.windows import WINDOWS_PROGRAMS

            return WINDOWS_PROGRAMS
    return _service_handlers(family)
