"""Docker, Kubernetes and similar tools: what they delete, and what they run inside."""

import re

from utils.danger.call import Call, handlers_by_name
from utils.danger.marks import EVERY_ID, UNKNOWN
from utils.shell.options import Options, after_phrase

_DOCKER_RUN_VALUED = (
    "-e -u -w -v -p -l -h -m --env --env-file --user --workdir --volume --publish --name --network "
    "--net --mount "
    "--entrypoint --platform --label --hostname --memory --cpus --add-host --cap-add --device "
    "--gpus --restart "
    "--pull --tmpfs --link --index --volumes-from --security-opt --shm-size --ulimit --pid --ipc"
)
_VOLUME_PHRASES = (
    "volume rm|remove|prune",
    "system prune --volumes",
    "system reset",
    "compose down -v|--volumes|--volume",
    "machine rm|reset",
)
_KUBECTL_VALUED = (
    "-n -l -f -k -o -c -s --namespace --context --kubeconfig --selector --filename --cluster "
    "--grace-period --timeout --cascade"
)
_LASTING_KINDS = frozenset(
    "ns namespace project pv persistentvolume pvc persistentvolumeclaim no node crd customresourcedefinition "
    "sts statefulset cluster helmrelease all".split()
)


def _mounts(call: Call, options: Options) -> dict[str, str]:
    pairs = [volume.split(":")[:2] for volume in options.values("-v --volume") if ":" in volume]
    for mount in options.values("--mount"):
        fields = {key: value for key, _, value in (field.partition("=") for field in mount.split(","))}
        pairs.append(
            [fields.get("source") or fields.get("src", ""), fields.get("target") or fields.get("dst", "")]
        )
    # A bare name is a volume, whose data lies outside any project.
    return {
        inside: call.shell.path(source)
        if source[:1] in ("/", ".", UNKNOWN)
        else f"/var/lib/docker/volumes/{source}"
        for source, inside in pairs
        if inside
    }


def _docker(call: Call) -> str | None:
    arguments = ["compose", *call.arguments] if call.program.endswith("-compose") else call.arguments
    for phrase in ("exec", "container|compose exec", "compose run", "run", "container run"):
        if (rest := after_phrase(arguments, phrase)) is not None:
            options = Options(rest, _DOCKER_RUN_VALUED, leading=True)
            mounts = _mounts(call, options) if phrase.endswith("run") else None
            words = options.value("--entrypoint").split() + options.operands[1:]
            return call.shell.elsewhere(options.value("-w --workdir"), mounts).run_words(words, call.stdin)
    if any(after_phrase(arguments, phrase) is not None for phrase in _VOLUME_PHRASES):
        call.flag("volume-delete")
    elif EVERY_ID in (
        after_phrase(arguments, "rm -f|--force") or after_phrase(arguments, "container rm -f|--force") or ()
    ):
        call.flag("volume-delete", "every container on this machine")
    elif (rest := after_phrase(arguments, "ps") or after_phrase(arguments, "container ls")) is not None:
        return None if Options(rest).has("-f --filter -l -n") else EVERY_ID + "\n"
    return None


def _kubectl(call: Call) -> str | None:
    options = call.options(_KUBECTL_VALUED)
    if after_phrase(call.arguments, "exec|rsh|run|debug") is not None:
        words = options.operands[2 if options.dashes is None else options.dashes :]
        return call.shell.elsewhere(UNKNOWN).run_words(words, call.stdin)
    if options.operands[:1] == ["get"] and options.value("-o") in ("name", "yaml", "json"):
        return f"{''.join(options.operands[1:2])}/{UNKNOWN}\n"
    if (rest := after_phrase(call.arguments, "delete")) is None:
        return None
    names = Options(rest, _KUBECTL_VALUED).operands
    kinds = [name.partition("/")[0] for name in names if "/" in name] or "".join(names[:1]).split(",")
    kinds += [name.rpartition("/")[2] for name in options.values("-f --filename") if name.count(".") < 2]
    if options.value("-f --filename") == "-":
        kinds += re.findall(r"(?m)^(?:kind: *|(?=\w+/))(\w+)", call.stdin)
    plain = {kind.lower().partition(".")[0] for kind in kinds}
    if options.has("--all -A --all-namespaces") or _LASTING_KINDS & (
        plain | {kind.removesuffix("s") for kind in plain}
    ):
        call.flag("infra-destroy")
    return None


def _bundled_kubectl(call: Call) -> str | None:
    rest = after_phrase(call.arguments, "kubectl")
    return (
        None if rest is None else call.shell.run_words(["kubectl", *rest[rest[:1] == ["--"] :]], call.stdin)
    )


CONTAINER_PROGRAMS = handlers_by_name(
    {
        "docker podman nerdctl finch docker-compose podman-compose": _docker,
        "kubectl oc k": _kubectl,
        "microk8s k3s minikube": _bundled_kubectl,
    }
)
