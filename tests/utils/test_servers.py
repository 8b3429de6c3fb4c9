"""Which background tasks never end by themselves."""

import pytest

from utils.background.servers import never_ends


@pytest.mark.parametrize(
    "command",
    [
        *("python3 app.py", "node dist/main.js", "go run .", "go run ./cmd/api", "cargo run", "rails s"),
        *("mvn spring-boot:run", "php -S localhost:8000", "docker run --rm -p 5432:5432 postgres:16"),
        *("tsc -w", "cargo watch -x test", "jest --watchAll", "npm run test:watch", "kubectl get pods -w"),
        *("sh -c 'cd web && npm start'", "while true; do date; sleep 5; done", "php artisan queue:work"),
        "python -m http.server 8000 -d public",
    ],
)
def test_a_server_or_watcher(command):
    assert never_ends(command)


@pytest.mark.parametrize(
    "command",
    [
        *("npm run e2e", "python train.py", "mypy src/server", "uv sync --dev", "jest --watchAll=false"),
        *("gh run watch 12", "bash -c 'make all'", "curl -O localhost:8080/dump", "cargo nextest run"),
        *("while true; do check && break; sleep 5; done", "ssh box make", "sleep 120"),
        "docker compose up -d",
    ],
)
def test_a_job(command):
    assert not never_ends(command, "compiling 3 of 90\n")


@pytest.mark.parametrize(
    "output",
    [
        "  ➜  \x1b[1mLocal\x1b[22m:   \x1b[36mhttp://localhost:\x1b[1m5173\x1b[22m/\x1b[39m\n",
        '{"level":"info","msg":"listening","addr":":8080"}\n',
        "Tomcat started on port(s): 8080\n",
        "LOG:  database system is ready to accept connections\n",
    ],
)
def test_an_unknown_program_shows_itself_by_its_output(output):
    assert never_ends("./thing", output)
