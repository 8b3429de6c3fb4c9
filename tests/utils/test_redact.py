import base64
import io
import json
import random
import subprocess
import sys

import pytest

from tests.support.fake_secrets import ALNUM, BASE64, HEX, fake_private_key, fake_tokens, noise
from tests.support.parts import ROOT
from tests.support.secret_forms import leaks, secret_forms
from utils.backup.copying import copy_for_backup
from utils.backup.json_lines import redact_bytes, redact_json_lines
from utils.redact import contains_secret, redact
from utils.secrets.names import SECRET_NAME_TAILS, SECRET_NAME_TRAILERS
from utils.secrets.shapes import TOKEN_SHAPES

RNG = random.Random(4)
TOKENS = fake_tokens(RNG)
KEY = fake_private_key(RNG)
RANDOM, AWS_SECRET, DIGEST = noise(RNG, 30) + "42", noise(RNG, 40, BASE64), noise(RNG, 32, HEX)
SURROUNDINGS = ["{}", "use {}.", "a\n{}\nb", "é{}é", '"{}"', "a\\n{}\\n", "q%3D{}&b", "\x1b[32m{}\x1b[0m"]
PLACED = [
    ("aws_secret_access_key = {}", AWS_SECRET),
    ('"SecretAccessKey": "{}",', AWS_SECRET),
    ("AccountName=a;AccountKey={}", noise(RNG, 86, BASE64) + "=="),
    ("https://a.blob.core.windows.net/c?sv=2024&sig={}&se=1", RANDOM + "%3D"),
    ("TWILIO_AUTH_TOKEN={}", DIGEST),
    ("export DB_PASSWORD={} && run", "swordfish"),
    ("PGPASSWORD={} psql", "p@ss!w0rd#1"),
    ("DB_PASS={}", "a(b7*xQ"),
    ("DB_PASSWORD={}", "back\\slash9"),
    ("API_TOKEN={}", "plainwords"),
    ("SECRET_KEY_BASE={}", DIGEST),
    ("OPENAI_API_KEY_2={}", RANDOM),
    ("MAPS_KEY={}", RANDOM),
    ("db:\n  password: {}\n  port: 1", "swordfish"),
    ("password = '{}'", "correct horse battery staple"),
    ('password = "{}"', 'say \\"when\\" twice'),
    ('{{"clientSecret":"{}"}}', "mot-de-passé"),
    ('{{\\"api_key\\": \\"{}\\"}}', RANDOM),
    ('api_key: str = "{}"', RANDOM),
    ("os.environ['API_KEY'] = '{}'", RANDOM),
    (":token => '{}'", RANDOM),
    ('token := "{}"', RANDOM),
    ("password\t= {}", "hunter22"),
    ("secret\t\t: {}", "hunter22"),
    ("api_key=\t{}", "123e4567-e89b-12d3-a456-426614174000"),
    ("<password>{}</password>", "swordfish"),
    ("- name: DB_PASSWORD\n  value: {}", "hunter22"),
    ('{{"name": "API_KEY", "value": "{}"}}', RANDOM),
    ("**Password:** {}", "hunter22"),
    ("//registry.example/:_authToken={}", RANDOM),
    ("login --password {} -v", "hunter22"),
    ("login --api-key={} -v", RANDOM),
    ("curl -u admin:{} localhost", "swordfish"),
    ("mysqldump -h db -uroot -p{} shop", "swordfish"),
    ("git clone https://{}@example.org/a.git", DIGEST),
    ("GET /v1?access_token={}&page=2", RANDOM),
    ("postgres://app:{}@db/main", "p@ss/w:rd"),
    ("redis://:{}@cache:6379", "x"),
    ("curl -H 'Authorization: Bearer {}' x", RANDOM),
    ("authorization: basic {}", base64.b64encode(b"user:pass").decode()),
    ('{{"Proxy-Authorization": "Token {}"}}', DIGEST),
    ("X-Api-Key: {}", RANDOM),
    ("send Bearer {} along", RANDOM),
    ("Authorization: Bearer {}", f"00D5g0000{RANDOM[:6]}!{RANDOM}"),
    ("machine api.example.com login bob password {}", "swordfish"),
    ("machine localhost password {} login bob", "p@ss#1"),
    ("machine a.example\r\n\tlogin bob@a.example\r\n\tpassword\t{}\r\n", "swordfish"),
    ("     1→machine a.example\n     2→  login bob\n     3→  password {}\n", "swordfish"),
    ("1\tmachine a.example\n2\tlogin bob\n3\tpassword {}\n4\t", "swordfish"),
    ('machine a.example login bob password "{}"', "two words"),
    ("echo 'default login bob password {}' > ~/.netrc", "swordfish"),
    ("password: {} # production\n", "swordfish"),
    ("password: {}\r\n", "MyVeryOwnWord"),
    ("POSTGRES_PASSWORD: {}\n", "my_db_password"),
    ("spring.datasource.password={}\n", "SwordFish"),
    ("DB_PASSWORD={}\n", "Summer.Winter1"),
    ("DB_PASSWORD={}\n", "Xy7k'2#Lm9q"),
    ("SECRET_KEY={}\n", "k(2)x!z@9#q$w%e"),
    ('const apiKey =\n  "{}";', RANDOM),
    ("     7→SECRET_KEY = (\n     8→    '{}'\n     9→)", RANDOM),
    ("api_key: >-\n  {}\nport: 1", RANDOM),
    ('API_KEY = """{}"""', RANDOM),
    ('api_key: str | None = "{}"', RANDOM),
    ("azure_openai_key = '{}'", DIGEST),
    ("API key: {}", RANDOM),
    ("Secret access key: {}", AWS_SECRET),
    ("Cookie: session={}", RANDOM + "; theme=dark"),
    ('requests.get(url, auth=("admin", "{}"))', "xK9(mQ2)vL7!p4"),
    ('"routing_key": "{}"', DIGEST),
    ('"SecretBinary": "{}"', AWS_SECRET),
    ("https://app.example/api/run?code={}&name=a", RANDOM),
    ("RABBITMQ_ERLANG_COOKIE={}", RANDOM),
    ("TOTP_SEED={}", RANDOM.upper()),
    ("SEED_PHRASE={}", " ".join(noise(RNG, size, "abcdef") for size in range(3, 15))),
    ("bindpw {}", "hunter22"),
    ("    [password] => {}", "hunter22"),
    ('10.0.0.1 10.0.0.2 : PSK "{}"', RANDOM),
    ("$ echo $API_TOKEN\n{}", DIGEST),
]
HARMLESS = [
    "task-management-dashboard-v2",
    f"RANDOM_SEED=1234567890 ?code=404 cache_key={DIGEST}",
    "mysql -u root -p shop; mysql -p$DB_PASSWORD; docker run mysql -p 3306:3306",
    "sk-learn-pipeline-tutorial-v2 and disk-usage-0123456789abcdefghijkl",
    "commit " + noise(RNG, 40, HEX),
    "123e4567-e89b-12d3-a456-426614174000",
    "token = get_token()",
    "token = tokens[0]",
    "machine learning login page password reset",
    "the default login and password are printed on it; machine a.example login me password $TOKEN",
    "--- PASS: TestParse/case_01_02 (0.00s)\nPASS: tests/test_1234.sh",
    '"generate-password": "^1.7.1", "google-auth": "2.23.4.post1", tiktoken = "^0.5.1,<0.6"',
    'errors.password = "Password is required"; label_password: "Enter your password"',
    "docker run -v /etc/passwd:/etc/passwd:ro image",
    "privateKey: Uint8Array;\nDB_PASSWORD: SecretStr\npassword: HashedPassword\n",
    "DB_PASSWORD=settings.db\nDB_PASSWORD=load(1).text\n",
    "API key: configured\nPrimary key: order_2024_01",
    'if not password:\n    "Ask for it in 2024."\nPASSWORD=\nBUILD=20240101',
    "TOKEN=$(cat file)",
    "API_KEY=${API_KEY} PASSWORD=$DB_PASSWORD",
    "API_KEY=your-key-here\nAPI_TOKEN=<token>\nPASSWORD=\nNEXT=1",
    "api_key = os.environ['API_KEY']",
    "connect(password=password, api_key=settings.api_key)",
    "self.password = passwd",
    "password: string;",
    "def sign(private_key: Ed25519PrivateKey, password: bytes):",
    'post([{"client_secret": client.client_secret}])',
    "password: Optional[str] = None",
    "const secret = await loadSecret();",
    "password: hashedPassword,",
    "if password == other1:",
    'getpass("Password: ") or fail("no")',
    'API_KEY_HEADER = "X-Api-Key"; PASSWORD = "DB_PASSWORD"',
    '{"input_tokens": 123456789, "max_token": 4096, "token": "identifier"}',
    "next_page_token: " + RANDOM,
    "secret: ${{ secrets.DEPLOY }}",
    "password: the one that you chose",
    "PWD=/home/dev/project2024 OLDPWD=/tmp",
    "sorted(rows, key=itemgetter(10, 20))",
    "Authorization: Bearer $TOKEN",
    'headers = {"Authorization": f"Bearer {token}"}',
    "Authorization: required for all routes",
    "docker run -u 1000:1000 --password-stdin image",
    "usage: login --password PASSWORD; the --token option",
    "http://localhost:3000/@scope/pkg ssh://git@host:22/repo",
    "postgres://app:${PASSWORD}@db",
    "hf_hub_download npm_config_registry task_test_configurationmanager",
    f'if pem.startswith("{KEY[0]}") and pem.endswith("{KEY[-1]}"):',
    "-----BEGIN CERTIFICATE-----\n" + "\n".join(KEY[1:-1]) + "\n-----END CERTIFICATE-----",
    "mkdir -p build/Out2024Final; ssh -p 2222 host; gofmt -w main2024.go; git commit -a -m Fix2024",
    "The password is hashed with argon2id, and the token is base64url.",
    "| password | required | string |\n| token | optional | int64 |",
    f"Rotate the secret after commit {noise(RNG, 40, HEX)}; request id: {RANDOM}; see toolu_{RANDOM}",
    'fields = ["password", "username"]; os.getenv("DB_PASSWORD", "postgres"); ${DB_PASSWORD:?unset}',
    "kind: ConfigMap\ndata:\n  mode: production\n---\nkind: Secret\nmetadata:\n  name: application\n",
    'TestEnsureAuth_NoHelperIsNoOp token c.httpClient; access_token: "new-token"',
    "data:image/png;base64," + base64.b64encode(RNG.randbytes(300_000)).decode(),
]


def as_line(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def through_transcript(text):
    return json.loads(redact_json_lines(as_line({"text": text})))["text"]


def survivors(secret, text):
    return [secret[i : i + 8] for i in range(len(secret) - 7) if secret[i : i + 8] in text]


@pytest.mark.slow
@pytest.mark.parametrize("vendor", TOKENS)
def test_a_token_goes_whole_wherever_it_stands(vendor):
    for seed in range(20):
        token = fake_tokens(random.Random(seed))[vendor]
        for around in SURROUNDINGS:
            assert redact(around.format(token)) == around.format("[REDACTED]")
            assert through_transcript(around.format(token)) == around.format("[REDACTED]")


def test_a_token_of_any_length_is_found():
    token = f"eyJ{noise(RNG, 5000)}.{noise(RNG, 5000)}.{noise(RNG, 43)}"
    assert through_transcript(f"use {token} now") == "use [REDACTED] now"


@pytest.mark.slow
@pytest.mark.parametrize(("place", "secret"), PLACED, ids=[place for place, _ in PLACED])
def test_a_secret_is_known_by_what_holds_it(place, secret):
    assert redact(place.format(secret)) == place.format("[REDACTED]")
    assert through_transcript(place.format(secret)) == place.format("[REDACTED]")
    assert redact_bytes(place.format(secret).encode()).decode() == place.format("[REDACTED]")
    assert not contains_secret(place.format("[REDACTED]"))


def test_an_aws_secret_key_is_known_by_the_id_beside_it():
    assert redact(f"dev,{TOKENS['aws id']},{AWS_SECRET}\n") == "dev,[REDACTED],[REDACTED]\n"


@pytest.mark.parametrize("text", HARMLESS, ids=lambda text: text[:40])
def test_harmless_text_is_left_alone(text):
    assert redact(text) == text
    assert redact_json_lines(as_line({"text": text})) == as_line({"text": text})


WRAPPINGS = {
    "plain": "\n".join,
    "crlf": "\r\n".join,
    "one line": " ".join,
    "numbered": lambda lines: "\n".join(f"{n:6}\t{line}" for n, line in enumerate(lines, 98)),
    "arrows": lambda lines: "\n".join(f"{n:6}→{line}" for n, line in enumerate(lines, 1)),
    "grep": lambda lines: "\n".join(f"deploy/key.pem:{n}:{line}" for n, line in enumerate(lines, 1)),
    "diff": lambda lines: "\n".join("-" + line for line in lines),
    "yaml": lambda lines: "\n".join("    " + line for line in lines),
    "source": lambda lines: "\n".join(f'    "{line}\\n"' for line in lines),
    "json": lambda lines: json.dumps({"pem": "\n".join(lines)}),
    "php json": lambda lines: json.dumps({"pem": "\n".join(lines)}).replace("/", "\\/"),
    "json twice": lambda lines: json.dumps(json.dumps({"pem": "\n".join(lines)})),
}
CUTS = {
    "whole": KEY,
    "encrypted": [KEY[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + DIGEST.upper(), "", *KEY[1:]],
    "no end line": KEY[:-1],
    "cut in a row": [*KEY[:3], KEY[3][:20]],
    "cut in the first row": [KEY[0], KEY[1][:20]],
    "no start": [KEY[3][-20:], *KEY[4:]],
}


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_no_row_of_a_private_key_survives(wrapping, cut):
    text = f"The file:\n\n{WRAPPINGS[wrapping](CUTS[cut])}\n\nThat was it."
    for result in (redact(text), through_transcript(text)):
        assert [survivors(row, result) for row in KEY[1:-1]] == [[]] * 7
        assert result.startswith("The file:") and result.endswith("That was it.")


def test_lines_can_be_kept():
    assert redact("\n".join(["a", *KEY, "b"]), keep_lines=True).split("\n") == ["a", *["[REDACTED]"] * 9, "b"]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"input": {"password": "swordfish", "n": 1}}, {"input": {"password": "[REDACTED]", "n": 1}}),
        ({"Authorization": f"Basic {RANDOM}"}, {"Authorization": "[REDACTED]"}),
        ({"name": "API_KEY", "value": RANDOM}, {"name": "API_KEY", "value": "[REDACTED]"}),
        ({"args": ["--password", "hunter22"]}, {"args": ["--password", "[REDACTED]"]}),
        (
            {"lines": ["+machine a.example", "+  login bob", "+  password swordfish"]},
            {"lines": ["+machine a.example", "+  login bob", "+  password [REDACTED]"]},
        ),
        (
            {"lines": ["+const apiKey =", f'+  "{RANDOM}";']},
            {"lines": ["+const apiKey =", '+  "[REDACTED]";']},
        ),
        ({TOKENS["npm"]: 1}, {"[REDACTED]": 1}),
        (
            {"lines": [" a", *("+" + line for line in KEY)]},
            {"lines": [" a", "+[REDACTED]", *["[REDACTED]"] * 8]},
        ),
    ],
)
def test_the_structure_of_a_record_is_read(record, expected):
    assert json.loads(redact_json_lines(as_line(record))) == expected


@pytest.mark.parametrize("field", ["data", "base64", "signature"])
def test_images_and_signatures_are_kept_even_if_they_happen_to_spell_a_token(field):
    line = as_line({field: f"{KEY[1]}/{TOKENS['aws id']}/{KEY[2]}"})
    assert redact_json_lines(line) == line


def test_only_the_string_with_the_secret_changes():
    line = b'{ "a" : 1.50, "b":"\\u00e9\xff", "c":"\\ud83d %s" }\r\n'
    assert redact_json_lines(line % TOKENS["npm"].encode()) == line % b"[REDACTED]"


def test_needless_escapes_hide_nothing():
    line = b'{"a":"\\u0068' + TOKENS["hugging face"][1:].encode() + b'"}\n'
    assert redact_json_lines(line) == b'{"a":"[REDACTED]"}\n'


def test_a_torn_line_is_redacted_too():
    assert redact_json_lines(b'{"a":"x\\n' + TOKENS["github"].encode()) == b'{"a":"x\\n[REDACTED]'


@pytest.mark.slow
def test_the_prefilter_misses_no_prefix_and_no_name_that_the_finders_know():
    prefixes = " ".join(prefixes for prefixes, _ in TOKEN_SHAPES.values()).split()
    texts = [prefix + body for prefix in prefixes for body in (RANDOM * 2, DIGEST, f"{RANDOM}.{RANDOM}")]
    names = [f"API_{tail.upper()}" for tail in SECRET_NAME_TAILS] + ["X-Amz-Signature", "?sig"]
    names += [f"secret{trailer.title()}" for trailer in (*SECRET_NAME_TRAILERS, "2", "_2024", "_prod_1")]
    joints = ["=", " := ", "': '", '"] = "', " => ", "\t=\t", ": str = ", "**: ", "`: ", "\r\n  value: "]
    texts += [name + joint + RANDOM for name in names for joint in joints]
    assert sum(map(contains_secret, texts)) > 350
    for text in texts:
        assert through_transcript(text) == redact_bytes(text.encode()).decode() == redact(text)


@pytest.mark.slow
def test_any_mixture_stays_json_and_a_second_pass_changes_nothing():
    rng = random.Random(1)
    parts = [*TOKENS.values(), *KEY, *HARMLESS[:-1], *(place.format(secret) for place, secret in PLACED)]
    joints = ["\n", " ", "", '"', "'", "\\", "\t", "=", ":", "é", "\r\n"]
    for _ in range(600):
        texts = ["".join(rng.choice(parts) + rng.choice(joints) for _ in range(3)) for _ in range(2)]
        once = redact_json_lines(b"".join(as_line({"text": text}) for text in texts))
        assert redact_json_lines(once) == once
        for text, line in zip(texts, once.splitlines(), strict=True):
            assert json.loads(line)["text"] == redact(text)
            assert redact(redact(text)) == redact(text)


def test_a_plain_command_compiles_no_pattern(box):
    script = (
        "import re, utils.redact as r; re.purge(); r.redact('git log -n 3 | tail'); print(len(re._cache))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "0\n"


def test_an_aws_secret_key_given_as_an_argument():
    key = noise(random.Random(3), 40)
    line = json.dumps({"command": f"aws configure set aws_secret_access_key {key} --profile a"}).encode()
    assert json.loads(redact_json_lines(line)) == {"command": "aws configure set [REDACTED] --profile a"}


@pytest.mark.parametrize(
    ("cases", "share"), [("examples", 0.98), ("operations", 0.9), ("unseen", 0.85), ("blind", 0.9)]
)
@pytest.mark.slow
def test_the_forms_that_operations_tools_print(cases, share):
    rng = random.Random(2)
    tries = secret_forms(cases) * 3
    leaked = [form["form"] for form in tries if leaks(form, rng)]
    assert len(leaked) <= (1 - share) * len(tries), leaked


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=§\n",
        "password: §\n",
        'password = "§"',
        "x --password § -v",
        "db://a:§@h",
        "API_KEY=§",
        "https://h/login?user=a&password=§&next=1",
    ],
)
def test_brackets_do_not_make_a_password_look_like_code(text):
    rng, form = random.Random(3), {"text": text, "value": "{16}"}
    assert sum(leaks(form, rng, ALNUM + "()[]{}<>!@#$%^&*") for _ in range(200)) <= 3
    assert "2024" not in redact(text.replace("§", "Summer(2024)!"))
    assert "walker" not in redact(text.replace("§", "Blue(sky)walker"))


@pytest.mark.parametrize("rest", ["&next=1", "&amp;next=1", "&debug", "&", " HTTP/1.1"])
def test_a_password_in_a_query_ends_at_the_next_parameter(rest):
    assert through_transcript(f"/in?password=Salt(and&Pepper7{rest}") == f"/in?password=[REDACTED]{rest}"


@pytest.mark.parametrize(
    "text",
    [
        "ENV DB_PASSWORD §",
        "| user | password |\n|---|---|\n| bob | § |",
        '{"Name": "/db/password", "Type": "SecureString", "Value": "§"}',
        "process.env.DB_PASSWORD || '§'",
        "redis-cli -h cache -a § ping",
        "│ NAME        │ VALUE │\n├─────────────┼───────┤\n│ DB_PASSWORD │ § │",
        "id|email|password\n1|a@example.com|§",
        "$ printenv DB_PASSWORD\n§",
        "A temporary password is generated for root@localhost: §",
        "echo -n '§' | gcloud secrets create db-password --data-file=-",
        "kubectl create secret generic app --from-literal=smtp=§",
        'secret_key: str = Field(default="§")',
        "DB_PASSWORD ?= §",
        "masterauth §",
        "\x1b[1mpassword\x1b[0m: \x1b[32m§\x1b[0m",
        "apiVersion: v1\ndata:\n  a: §\n" + "  b: x\n" * 200 + "kind: Secret\n",
    ],
    ids=lambda text: text[:20],
)
def test_a_password_that_a_person_chose_goes_and_nothing_else_does(text):
    secret = text.replace("§", "hunter22")
    assert redact(secret) == through_transcript(secret) == text.replace("§", "[REDACTED]")


@pytest.mark.slow
@pytest.mark.parametrize("others", [0, 150], ids=["few values", "many values"])
@pytest.mark.parametrize("secret", [RANDOM, "n0t/so&é[1]x", "swordfish"])
def test_a_value_found_once_goes_from_the_whole_file(box, secret, others):
    rng, copy = random.Random(5), box.root / "copy"
    texts = [f"try {secret}.", "x" * 300_000, f"DB_PASSWORD={secret}\n", json.dumps([secret])]
    texts += [f"API_TOKEN={noise(rng, 20)}" for _ in range(others)]
    copy_for_backup(io.BytesIO(b"".join(as_line({"text": text}) for text in texts)), "a.jsonl", copy, True)
    first, _, _, last = [json.loads(line)["text"] for line in copy.read_bytes().splitlines()[:4]]
    assert (first, last) == ("try [REDACTED].", '["[REDACTED]"]')


def test_a_stock_password_is_not_hunted_through_the_text():
    assert redact("PGPASSWORD=postgres psql -U postgres") == "PGPASSWORD=[REDACTED] psql -U postgres"
