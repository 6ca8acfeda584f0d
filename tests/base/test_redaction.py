"""Fake secrets are built by concatenation, so that scanners do not flag the repository."""

import base64
import hashlib
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnledger.base.redaction import redact, redact_text
from turnledger.base.roles import Caller
from turnledger.base.settings import Settings

GONE = "[REDACTED]"
NOISE = base64.b64encode(hashlib.shake_128(b"noise").digest(30_000)).decode()
RANDOM = NOISE.replace("+", "").replace("/", "")
SHA = hashlib.sha1(b"commit").hexdigest()
UUID = "0b9c7f0e-3d55-4c1a-9d6e-2f8a41c7b3aa"

TOKENS = [
    "tl_" + SHA[:16] + "_" + RANDOM[:41] + "-_",
    "AKIA" + RANDOM[:16].upper(),
    "AIza" + RANDOM[:35],
    "ghp" + "_" + RANDOM[:36],
    "github" + "_pat_" + RANDOM[:22] + "_" + RANDOM[:59],
    "glpat" + "-" + RANDOM[:20],
    "sk-" + "ant-api03-" + RANDOM[:90] + "-AA",
    "sk-" + "proj-" + RANDOM[:60],
    "sk-" + RANDOM[:48],
    "sk_" + "live_" + RANDOM[:24],
    "xox" + "b-1234567890-1234567890-" + RANDOM[:24],
    "npm" + "_" + RANDOM[:36],
    "hf" + "_" + RANDOM[:34],
    "ABSK" + NOISE[:120],
    "1//" + "0" + RANDOM[:60],
    *(prefix + SHA for prefix in ("dapi", "pul-", "lsv2_pt_")),
    *(prefix + RANDOM[:48] for prefix in ("ATATT3", "sntrys_", "dp.pt.", "nfp_", "glsa_", "fm2_")),
    *(prefix + RANDOM[:48] for prefix in ("figd_", "sq0atp-", "pscale_pw_", "nvapi-", "HRKU-")),
    "eyJ" + RANDOM[:20] + ".eyJ" + RANDOM[:40] + "." + RANDOM[:43],
]

BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
BODY = [NOISE[start : start + 64] for start in range(0, 640, 64)] + ["Zq9w=="]
KEY = [BEGIN, *BODY, END]

# Each form has {} where the secret goes.
FORMS = [
    "DB_PASSWORD={}",
    "export API_KEY={} # staging",
    'export CLIENT_SECRET="{}"',
    "   12→SERVICE_TOKEN='{}'\r\n",
    "+PGPASSWORD={} psql -h db",
    "-  MYSQL_PWD={}",
    "deploy.sh:4:SMTP_PASS={}",
    "password={}",
    "db:\n  password: {}\n  host: db",
    "  POSTGRES_PASSWORD: {}",
    "- name: DB_PASSWORD\n  value: {}",
    '{{"password": "{}", "user": "ann"}}',
    '"{{\\"apiKey\\":\\"{}\\"}}"',
    'password: str = "{}"',
    "os.environ['API_KEY'] = '{}'",
    "host=db password={} user=ann",
    "Server=db;Password={};Encrypt=true",
    "https://example.com/x?api_key={}&page=2",
    "postgres://ann:{}@db:5432/app",
    "redis://:{}@cache",
    "curl -H 'Authorization: Bearer {}' https://example.com",
    "curl -s \\\n  -u ann:{} https://example.com",
    "<password>{}</password>",
    "docker login example.com -u ann -p {}",
    "sshpass -p '{}' ssh box",
    "redis-cli -h db -a {} ping",
    "sqlcmd -U sa -P {}",
    "unzip -P {} a.zip",
    "htpasswd -bc users ann {}",
    "db.example.com:5432:shop:ann:{}",
    '"SecretString": "{}",',
    "gh secret set DEPLOY --body {}",
    "aws configure set aws_secret_access_key {}",
    "ENV API_TOKEN {}",
    "define('DB_PASSWORD', '{}');",
    "CREATE USER ann WITH PASSWORD '{}';",
    "jdbc:oracle:thin:ann/{}@db",
    "ann:{}@tcp(db:3306)/app",
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("form", ["{}", "é {}.", '"a\\n{}"', "a\n{}\n", "x%3D{}", "\x1b[1m{}"])
def test_token_is_removed_wherever_it_stands(token, form):
    assert redact_text(form.format(token)) == form.format(GONE)
    assert redact({"output": [form.format(token)]}) == {"output": [form.format(GONE)]}


@pytest.mark.parametrize("secret", ["swordfish", "hunter2", RANDOM[:40]])
@pytest.mark.parametrize("form", FORMS)
def test_named_secret_is_removed_and_its_surroundings_stay(form, secret):
    assert redact_text(form.format(secret)) == form.format(GONE)
    assert redact([form.format(secret)]) == [form.format(GONE)]


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("DB_PASSWORD={}", "p@$$w0rd!#&x;y"),
        ("DB_PASSWORD={}", "it's.a.secret"),
        ("DB_PASSWORD={}", "пароль"),
        ("DB_PASSWORD={}", RANDOM[:5000]),
        ('DB_PASSWORD="{}"', 'correct horse \\"battery\\" staple'),
        ('secret = "{}"', "+" + NOISE[:39]),
        ("aws_secret_access_key = {}", NOISE[:40]),
        ("DB_PASSWORD={}", "ab(cd"),
        ("DB_PASSWORD={}", "Pa55(w0rd)"),
        ("DB_PASSWORD={}", "$ecretPass!"),
        ("DB_PASSWORD: {}", "CorrectHorse"),
        ("password: {}", "my_secret"),
        ("password={}", "password1"),
        ("password: ${{DB_PASSWORD:-{}}}", "hunter2"),
        ("API_KEY_MAPS={}", RANDOM[:24]),
        ('"auth": "{}"', NOISE[:24]),
        ("https://{}@example.com/app.git", RANDOM[:24]),
        ("mysql -u root -p{} app", "swordfish"),
        ("STRIPE_KEY={}", RANDOM[:24]),
        ("GITHUB_TOKEN={}", SHA),
        ("token: {}", UUID),
        ("PASS={}", "hunter2"),
        ("machine db\nlogin ann\npassword {}", "hunter2"),
        ("Your API key is {}", RANDOM[:32]),
        ("bot123456789:{}/getMe", "AA" + RANDOM[:33]),
        ("mysql://root:{}@db/app", "p@ss#1"),
        ("mysql://root:{}@db/app", "ab/cd+ef"),
        ("login --password {} --verbose", "hunter2"),
    ],
)
def test_awkward_secret_is_removed_whole(form, secret):
    assert redact([form.format(secret)]) == [form.format(GONE)]


@pytest.mark.parametrize(
    "text",
    [
        f"commit {SHA}",
        f"sessionId={UUID}",
        f"sha256:{hashlib.sha256(b'').hexdigest()}",
        f"data:image/png;base64,{NOISE}",
        f"CACHE_KEY={SHA}",
        "token = get_token()",
        "TOKEN=get_token()",
        "max_tokens=100",
        "MAX_TOKENS=4096",
        "password: str",
        "password: SecretStr",
        "privateKey: Uint8Array;",
        "privateKey: ed25519Seed,",
        "password: hashedPassword",
        "TOKEN=$TOKEN",
        'API_KEY="${API_KEY}"',
        "API_KEY=$(cat key.txt)",
        "API_KEY=<your key>",
        "API_KEY=\nDEBUG=1",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "connect(password=given, token=token)",
        "    password=password\n",
        "const apiKey = process.env.API_KEY;",
        'SECRET_KEY = os.environ["SECRET_KEY"]',
        "if password == other or token === 'x':",
        'token = "identifier"',
        'print("Password: ", name, "!")',
        "password: 'The password is required'",
        "password: the one that the user typed",
        "SORT_KEY=name",
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:app2-a1B2c3",
        "private_key = Ed25519PrivateKey.generate()",
        'token = r"[0-9a-z]+"',
        f"SECRET_ID={UUID}",
        "API_KEY: SecretStr",
        "self.password = password2",
        "token = token_v2",
        "    password=db_password\n",
        "mysql -u root -p app && find . -print",
        "PWD=/srv/app",
        "PASS=$((PASS+1))",
        "ENV CACHE_KEY v1",
        "docker run -p 80:80 app",
        "the login page password reset",
        "Authorization: `Bearer ${token}`",
        "postgres://ann:${PASSWORD}@db/app",
        "http://localhost:5173/@vite/client",
        "git@github.com:ann/app.git",
        "docker run -u node:node app",
        "pass --token to log in",
        "task-" + "a" * 30,
        f'if pem.startswith("{BEGIN}"):\n    return\n',
        "\n".join(KEY).replace("RSA PRIVATE", "PUBLIC"),
    ],
    ids=lambda text: text[:40],
)
def test_ordinary_text_stays(text):
    value = {"text": text}
    assert redact_text(text) is text
    assert redact(value) is value


@pytest.mark.parametrize("lines", [KEY, KEY[:5], KEY[5:]], ids=["whole", "head", "tail"])
@pytest.mark.parametrize("margin", ["{}", "+{}", "  14→{}", "14\t{}", '  "{}" +', "a/k.txt:3:{}"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n"])
def test_private_key_is_removed_whole_or_cut_off(lines, margin, newline):
    text = f"See this:{newline}{newline.join(map(margin.format, lines))}{newline}And so on."
    cleaned = redact_text(text)
    assert not any(line[1:] in cleaned for line in BODY)
    assert cleaned.startswith("See this:")
    assert cleaned.endswith("And so on.")
    assert cleaned.count(newline) == text.count(newline)
    assert redact_text(cleaned) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        " ".join(KEY),
        "".join(KEY),
        json.dumps({"private_key": "\n".join(KEY)}),
        'PRIVATE_KEY="' + "\n".join(KEY) + '"',
        "\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,00FF", "", *BODY]),
        "\n".join(KEY[:4]) + "... (output cut)",
        "\n".join(KEY[:4]) + " and then some words",
        "\n".join([*KEY[:3], "[3 lines cut]", *KEY[6:]]),
        "\n".join(f"# key line: {line}" for line in KEY),
    ],
    ids=range(9),
)
def test_private_key_is_removed_in_other_layouts(text):
    assert not any(line[1:] in redact_text(text) for line in BODY)


@pytest.mark.parametrize("header", ["password: |", "api_key: >-", '"secret": |+2 # rotated'])
@pytest.mark.parametrize("margin", ["{}", "+{}", "-{}", "  14→{}", "14\t{}", "3:{}", "    {}"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\\n"])
def test_yaml_block_is_removed_line_by_line(header, margin, newline):
    def document(one, two):
        lines = ["users:", f"- {header}", f"    {one}", "", f"    {two}", "  port: 5", "- a: b"]
        return newline.join(map(margin.format, lines))

    assert redact_text(document("sword fish", "12-" + RANDOM)) == document(GONE, GONE)


@pytest.mark.parametrize(
    "text",
    [
        "token: >-\n  ${{ secrets.TOKEN }}\n",
        "password: |\n  The password of the account\n",
        "password: |\n---\nname: a\n",
        "  | password: |\n  | other |\n",
        "CACHE_KEY: |\n  one per branch\n",
        'if a: password = """\n',
    ],
)
def test_block_that_holds_no_secret_stays(text):
    assert redact_text(text) is text


MANIFESTS = {
    "written": "---\nkind: Secret\nmetadata:\n  name: db\ndata:\n  url: @\n\n  tls.crt: @\ntype: x",
    "printed": "apiVersion: v1\ndata:\n  url: @\nimmutable: true\nkind: Secret\ntype: x",
    "a block": "\nkind: Secret # the app's\nstringData:\n  app.ini: |\n    @\n  url: ${URL}",
    "two": "\nkind: Secret\ndata:\n  a: @\n---\nkind: ConfigMap\ndata:\n  zone: eu\n---\n"
    "data:\n  b: @\nkind: Secret",
    "a list": "items:\n- data:\n    a: @\n  kind: Secret\n- data:\n    zone: eu\n  kind: ConfigMap",
    "json": '{\n  "data": {\n    "a": @\n    "b": @\n  },\n  "kind": "Secret"\n}',
    "first": "kind: Secret\ndata:\n  a: @",
    "one line": '{"data":{"a":"@"},"kind":"Secret","spec":{"name":"db"},"stringData":{"b":"@"}}',
    "a hunk": "\n  name: db\ntype: Opaque\ndata:\n  a: @",
    "a type": "\nkind: Secret\ndata:\n  a: @\ntype: Opaque\nstringData:\n  b: @",
    "a comment": "\nkind: Secret\ndata:\n  a: @\n# rotated\n  b: @",
    "braces": "\nkind: Secret\nstringData: {@\ndata: {}",
    "a reference": "ref:\n  kind: Secret\nkind: ConfigMap\ndata:\n  zone: eu",
}


@pytest.mark.parametrize("manifest", MANIFESTS.values(), ids=MANIFESTS)
@pytest.mark.parametrize("margin", ["{}", "+{}", "-{}", "  14→{}", "    {}", "k8s/db.yaml-3-{}"])
@pytest.mark.parametrize("saved", [str, json.dumps, lambda text: text.replace("\n", "\r\n")])
def test_entries_of_a_kubernetes_secret_are_removed(manifest, margin, saved):
    text = saved("\n".join(map(margin.format, manifest.split("\n"))).replace("→", "\t"))
    assert redact([text.replace("@", "c3dvcmQ=")]) == [text.replace("@", GONE)]


def test_kubernetes_secret_is_removed_from_a_patch_and_from_an_object():
    def forms(value):
        lines = [" kind: Secret", " data:", *(f"{mark}  a: {value}" for mark in " -+ "), " type: x"]
        manifest = {"kind": "Secret", "data": {"a": value}, "stringData": {"b": value}}
        return [{"lines": lines}, "\n".join(["@@ -1,5 +1,5 @@", *lines]), {"manifest": manifest}]

    assert list(map(redact, forms("c3dvcmQ="))) == forms(GONE)
    config = {"kind": "ConfigMap", "data": {"zone": "eu"}, "ref": {"kind": "Secret"}}
    assert redact(config) is config


@pytest.mark.parametrize("quote", ['"""', "'''"])
def test_value_in_triple_quotes_is_removed(quote):
    assert redact_text(f"password = {quote}swordfish{quote}") == f"password = {quote}{GONE}{quote}"


def test_private_key_spread_over_a_list_of_lines_is_removed():
    assert redact(KEY) == [BEGIN, *[GONE] * len(BODY), END]


def test_yaml_block_spread_over_the_lines_of_a_patch_is_removed():
    lines = [" password: |", "-  swordfish", "+  marlin", " port: 5"]
    assert redact(lines) == [" password: |", f"-  {GONE}", f"+  {GONE}", " port: 5"]


def test_fields_are_judged_by_their_key():
    value = {
        "password": "correct horse",
        "headers": {"X-Api-Key": ["abc"], "Authorization": "Basic " + RANDOM[:20]},
        "env": [{"name": "DB_PASSWORD", "value": "swordfish"}, {"name": "TZ", "value": "UTC"}],
        "token": "comma",
        "inputTokens": 12,
        "secret": None,
    }
    assert redact(value) == value | {
        "password": GONE,
        "headers": {"X-Api-Key": [GONE], "Authorization": GONE},
        "env": [{"name": "DB_PASSWORD", "value": GONE}, {"name": "TZ", "value": "UTC"}],
    }
    assert value["password"] == "correct horse"


def test_keys_that_are_secrets_stay_distinct():
    assert redact({TOKENS[0]: 1, TOKENS[1]: 2}) == {GONE: 1, f"{GONE}#1": 2}


FRAGMENTS = st.sampled_from(
    [*TOKENS[:4], *KEY[:2], END, *"\"'\\\n\t =:@é", "PASSWORD", "token", "://", "hunter2", "a"]
    + [": |\n "] * 2
)
TEXTS = st.lists(FRAGMENTS, max_size=12).map("".join)


@given(TEXTS)
def test_redaction_is_idempotent_and_keeps_lines(text):
    cleaned = redact_text(text)
    assert redact_text(cleaned) == cleaned
    assert cleaned.count("\n") == text.count("\n")


@given(TEXTS)
def test_redaction_only_puts_the_marker_in_place_of_parts_of_lines(text):
    kept = redact_text(text).split(GONE)
    assert re.fullmatch(".*".join(map(re.escape, kept)), text)


@given(TEXTS)
def test_a_string_is_redacted_alike_alone_and_inside_json(text):
    assert redact({"a": [1, {"b": text}]}) == {"a": [1, {"b": redact_text(text)}]}


@pytest.mark.parametrize("secret", ["swordfish", RANDOM[:24]])
@pytest.mark.parametrize(
    "form",
    [
        'printf "%s" "{}" | gh secret set DEPLOY_KEY',
        "printf '%s\\n' '{} ' | tr -d ' ' | npx wrangler secret put API".replace("{} ", "{}"),
        "cd app && echo -n {}|docker login -u dev --password-stdin && echo done",
        'echo "{}" \\\n  | vercel env add DATABASE production',
        '{{"cmd": "echo \\"{}\\" | gcloud secrets versions add db --data-file=-"}}',
        "echo {} | sudo -S apt update",
        "gh auth login --with-token <<< '{}'",
        "gh secret set DEPLOY <<'EOF'\n{}\nEOF\ngit push",
        "cat <<EOF | fly secrets import\n{}\nEOF",
        "gh secret set DEPLOY --repo ann/app --body '{}'",
        "kubectl create secret generic db --from-literal=main={}",
        "aws secretsmanager create-secret --name db --secret-string {}",
        "openssl enc -pass pass:{} -in a",
        'SECRET_KEY = os.getenv("SECRET_KEY", "{}")',
        "key = os.environ.get(\n    'DB_PASSWORD',\n    '{}',\n)",
        'config("API_KEY", default="{}")',
        "const key = process.env.JWT_SECRET || '{}';",
        'os.getenv("DB_PASSWORD") or "{}"',
        "ENV['DB_PASSWORD'] ?? '{}'",
        "[db]\nuser = ann\npassword = {}\nport = 5",
        "[a]\npassword = {0}\n[b]\npassword = {0}\r\n",
        "     3\t\tpassword = {}",
        "+spring.datasource.password = {} # staging",
        "app.ini:4:db_password   = {}",
        '"[db]\\npassword = {}\\n"',
        "<clientSecret>{}</clientSecret>",
        "printf '%s\\n' '{0}' '{0}' | passwd ann",
        '"{}" | gh secret set DEPLOY',
        "echo {} | acme login --user ann",
        "printf %s '{}' | ./bin/set-password ann",
        "echo {} | tr -d x | npx acme vault unlock",
        "acme db connect --password-file - <<< {}",
        "pwd = {}",
        "[db]\nPwd={}\n",
        "db:\n  pwd: {}\n",
        '{{"pwd": "{}"}}',
        'gh secret set DEPLOY -b"{}"',
        "fly secrets set -a app STRIPE={0} MAPS='{0}'",
        'ENV.fetch("DB_PASSWORD") {{ "{}" }}',
        'var("API_KEY").unwrap_or_else(|_| "{}".into())',
        'password: str = Field(default="{}")',
        'parser.add_argument("--password", default="{}")',
        "${{DB_PASSWORD:={}}}",
        "\ufeffpassword = {} ; old\r\n",
    ],
)
def test_secret_that_is_piped_or_a_default_or_a_setting_is_removed(form, secret):
    assert redact([form.format(secret)]) == [form.format(GONE)]


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("A=1\nDB_PASSWORD={}\nB=2", "correct horse battery"),
        ("  12→export DB_PASSWORD={} # old", "to be or n0t!"),
        ('docker run -e "DB_PASSWORD={}" app', "correct horse battery"),
        ("password = {}", "correct horse battery"),
        ("db:\n  password: {}\n", "correct horse battery"),
        ("DB_PASSWORD={}", "12 red horses"),
        ("password = {}", "a.b"),
        ("[db]\npassword={}\n", "correct.horse.battery"),
        ("db:\n  password: {}\n", "Correct.horse42"),
        ("pwd = {}", "x"),
        ("Logging in (password={}", "hunter2):"),
        ("sshpass -p '{}' ssh box", "correct horse"),
        ('login --password "{}" --verbose', "correct horse"),
        ("echo '{}' | chpasswd", "ann:correct horse"),
        ('DB_PASSWORD="{0}\n{0}"\nB=2', "horse"),
        ("const apiKey =\n  '{}';", RANDOM[:32]),
        ("Invalid header value b'token {}\\n'", SHA),
        ("Illegal header value b'{} '", RANDOM[:20]),
        ("The password is {}.", "hunter2"),
        ("maps_key = '{}'", SHA),
        ("acme_api_{}", SHA),
        ("Use {}.", SHA[:32] + "-us14"),
    ],
)
def test_secret_of_several_words_or_in_another_place_is_removed_whole(form, secret):
    assert redact([form.format(secret)]) == [form.format(GONE)]


@pytest.mark.parametrize(
    "text",
    [
        'echo "$TOKEN" | docker login --password-stdin',
        "echo $(cat key) | gh secret set A",
        "echo y | gh secret set A",
        "echo starting; cat key | gh secret set A",
        "echo starting || gh secret set A",
        "echo hello | grep secret",
        "echo hello | tee login",
        "echo hello | python tokenizer.py",
        "echo hello | node src/auth/index.js",
        "password = form.data",
        "    password = account.password\n",
        "def login(given):\n    password = given.first\n",
        "pwd = os.getcwd()",
        "def read(name, pwd=None):",
        "OLDPWD=/srv\npwd: ~/app",
        "pwd: error retrieving current directory",
        'os.getenv("SECRET_KEY", "")',
        'fields = ["password", "email"]',
        'check("password", "email")',
        "def login(given):\n    password = given\n",
        "    password = new_value\n",
        "    self.password = hashed\n",
        "password = first or second",
        "password = await prompt",
        "The password is required.",
        "queryKey: 'orders-by-customer-2024'",
        "\x1b[32mpassword\x1b[0m: str",
    ],
)
def test_text_that_resembles_those_places_stays(text):
    assert redact_text(text) is text


@pytest.mark.parametrize("command", ["npm test", "pytest", "./run.sh", "mytool --fast", "A=1 b"])
def test_command_after_a_secret_variable_stays(command):
    assert redact_text(f"DB_PASSWORD=swordfish {command}") == f"DB_PASSWORD={GONE} {command}"


@pytest.mark.parametrize("escape", ["\x1b", "\\u001b"])
@pytest.mark.parametrize("line", [f"DB_PASSWORD={SHA}", f'"apiKey": "{SHA}"', f"ghp_{SHA}"])
def test_colour_anywhere_in_a_line_hides_no_secret(line, escape):
    red, other = f"{escape}[01;31m{escape}[K", f"{escape}[32mok{escape}[m\n"
    for at in range(len(line)):
        (cleaned,) = redact([other + line[:at] + red + line[at:]])
        assert cleaned.replace(red, "") == other.replace(red, "") + redact_text(line)


def test_a_caller_or_the_settings_show_no_secret_when_printed():
    held = Caller("owner", secret="hunter2"), Settings(opensearch_login="admin:hunter2")
    assert "hunter2" not in f"{held} {held[0]} {held[1]}"


@pytest.mark.parametrize(
    ("prefix", "length"), [("vault login s.", 24), ("vcp_", 56), ("rnd_", 28), ("npg_", 12)]
)
def test_token_is_known_by_what_comes_before_it(prefix, length):
    secret = ("a1B2c3D4e5F6" * 5)[:length]
    assert secret not in redact(f"see {prefix}{secret} there")
