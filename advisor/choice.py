"""Which model to use. A cloud model is used only by name, because project files leave the machine."""

from collections.abc import Iterator

from advisor.chat import Model
from advisor.client import OllamaClient, is_cloud_entry
from advisor.errors import AdvisorError
from advisor.preferences import Preferences

SMALLEST_USEFUL_WINDOW = 8192


def window_warning(model: Model, window: int) -> str:
    """Ollama's default on most machines is 4096, which nobody chose for reading code."""
    if not model.server_sets_window or window >= SMALLEST_USEFUL_WINDOW:
        return ""
    return (
        f"Ollama gives {model.name} a window of {window} tokens, which holds little code. "
        f"If memory allows, raise it: claude-advisor set-model {model.name} 16k"
    )


def local_models(client: OllamaClient, window: int = 0) -> Iterator[Model]:
    """In the server's order, which is the most recently pulled first."""
    for entry in [] if client.is_cloud else client.installed():
        if is_cloud_entry(entry["name"], entry):
            continue
        try:
            model = client.model(entry["name"], window)
        except AdvisorError as error:
            if error.kind not in ("unknown_model", "runner_failed"):  # one damaged model hides no other
                raise
            continue
        if not model.cloud:
            yield model


def chat_model(client: OllamaClient, preferences: Preferences, name: str = "") -> Model:
    """The model `name`, else the configured one, else a local one, with tools if any has them."""
    if name := name or preferences.model:
        model = client.model(name, preferences.context if name == preferences.model else 0)
        if "completion" not in model.capabilities:
            raise AdvisorError("bad_request", f"{name} cannot chat.", "Choose another with set-model.")
        return model
    without_tools = []
    for model in local_models(client, preferences.context):
        if "completion" in model.capabilities:
            if model.has_tools:
                return model
            without_tools.append(model)
    if without_tools:
        return without_tools[0]
    raise AdvisorError(
        "no_model",
        f"{client.address} has no local chat model. Run `ollama pull qwen3:8b`, or name a cloud model with "
        "`claude-advisor set-model NAME`, which sends project files off this machine.",
    )


def embedding_model(client: OllamaClient, preferences: Preferences, name: str = "") -> Model:
    """A chat model returns vectors too, but poor ones, so it is refused."""
    name = name or preferences.embed_model
    for model in [client.model(name)] if name else local_models(client):
        if "embedding" in model.capabilities:
            return model
    problem = f"{name} is not an embedding model" if name else f"{client.address} has no embedding model"
    raise AdvisorError("no_model", f"{problem}. Run `ollama pull nomic-embed-text`, or name another.")
