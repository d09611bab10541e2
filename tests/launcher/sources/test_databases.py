import json
import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import launcher
from launcher.sources.databases.address import Database
from tests import databases
from tests.databases import ENCODED, PASSWORD
from tests.running import ROOT, ask, cli, table
from tests.scripted import ScriptedModel, code

TOTAL = code("""final_answer(f"It is {load_dataset('orders')['amount'].sum():.2f}.")""")
SHOP = (
    "CREATE TABLE customers (id int PRIMARY KEY, name text)",
    "INSERT INTO customers VALUES (1, 'Al'), (2, 'Bo')",
    "CREATE TABLE orders (id int PRIMARY KEY, buyer int, amount decimal(8, 2),"
    " FOREIGN KEY (buyer) REFERENCES customers (id))",
    "INSERT INTO orders VALUES (1, 1, 10.10), (2, 2, 20.20)",
)


@pytest.fixture(scope="module")
def postgresql():
    with databases.postgresql() as server:
        server.run(
            *SHOP,
            "COMMENT ON TABLE orders IS 'Paid orders'; COMMENT ON COLUMN orders.amount IS 'Net of tax'",
            "CREATE SCHEMA bulk",
            "CREATE VIEW bulk.many AS SELECT n, repeat('x', 200) AS pad FROM generate_series(1, 100000) n",
        )
        yield server


@pytest.fixture(scope="module")
def mysql():
    with databases.mysql() as server:
        server.run(
            *SHOP,
            "ALTER TABLE orders COMMENT 'Paid orders', MODIFY amount decimal(8, 2) COMMENT 'Net of tax'",
            "CREATE TABLE digits (n int)",
            f"INSERT INTO digits VALUES {', '.join(f'({n})' for n in range(320))}",
            "CREATE VIEW many AS SELECT a.n, repeat('x', 200) AS pad FROM digits a, digits b",
        )
        yield server


@pytest.fixture(params=["postgresql", "mysql"])
def server(request):
    return request.getfixturevalue(request.param)


def texts(catalog, name):
    """Each column's type and values, as DuckDB has them."""
    types = catalog.sql(f"DESCRIBE {name}").set_index("column_name")["column_type"]
    frame = catalog.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {name}").astype(object)
    return {c: (types[c], *frame[c].where(frame[c].notna(), None)) for c in frame}


def test_postgresql_values_arrive_right(postgresql, load):
    postgresql.run(
        "CREATE DOMAIN price AS numeric; CREATE DOMAIN fee AS price",
        """CREATE TABLE "Odd ""one"" 5%" ("a ""b"" {c}" text, exact fee, id numeric, big int8, real float8,
            at timestamptz, naive timestamp, day date, doc jsonb, list int[], ok bool, span interval, raw bytea,
            cash money, zip char(7))""",
        r"""INSERT INTO "Odd ""one"" 5%" VALUES
            (E'x,"y"\r\n☃', 12345678901234567890.123456789, 18446744073709551615, 9007199254740993, 0.1,
             '2024-03-31 23:30-02', '2024-01-02 03:04:05.678', '2024-02-01', '{"a": [1, null]}', '{1,NULL}',
             true, '1 day 1 s', '\x00ff', 12.5, '00123'),
            ('', 'NaN', 1, NULL, '-Infinity', NULL, NULL, 'infinity', 'null', NULL, false, NULL, NULL, NULL, 'NA'),
            (DEFAULT, -1, NULL, -1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'Total')""",
    )
    catalog = load(postgresql.url(), table='odd "one" 5%')
    assert texts(catalog, "Odd_one_5") == {
        'a "b" {c}': ("VARCHAR", 'x,"y"\r\n☃', "", None),
        "exact": ("DECIMAL(38,9)", "12345678901234567890.123456789", None, "-1.000000000"),
        "id": ("UBIGINT", "18446744073709551615", "1", None),
        "big": ("BIGINT", "9007199254740993", None, "-1"),
        "real": ("DOUBLE", "0.1", "-inf", None),
        "at": ("TIMESTAMP", "2024-04-01 01:30:00", None, None),
        "naive": ("TIMESTAMP", "2024-01-02 03:04:05.678", None, None),
        "day": ("DATE", "2024-02-01", None, None),
        "doc": ("VARCHAR", '{"a": [1, null]}', "null", None),
        "list": ("VARCHAR", "[1,null]", None, None),
        "ok": ("BOOLEAN", "true", "false", None),
        "span": ("DOUBLE", "86401.0", None, None),
        "raw": ("VARCHAR", "00ff", None, None),
        "cash": ("DECIMAL(18,2)", "12.50", None, None),
        "zip": ("VARCHAR", "00123", "NA", "Total"),
    }
    [profile] = catalog.profile.tables
    assert [caveat.columns for caveat in profile.caveats] == [["day"]]
    assert '"at": times are in UTC' in profile.notes


def test_mysql_values_arrive_right(mysql, load):
    mysql.run(
        "SET time_zone = '-02:00', sql_mode = ''",
        """CREATE TABLE `Odd ``one`` 5%` (`a "b" {c}` text, exact decimal(30, 9), id bigint unsigned,
            at timestamp NULL, naive datetime(3), day date, doc json, flag bit(1), raw blob, span time)""",
        r"""INSERT INTO `Odd ``one`` 5%` VALUES
            ('x,"y"\r\n😀', 12345678901234567890.123456789, 18446744073709551615, '2024-03-31 23:30',
             '2024-01-02 03:04:05.678', '2024-02-01', '{"a": [1, null]}', 1, x'00ff', '25:00'),
            ('', NULL, 1, NULL, NULL, '0000-00-00', NULL, 0, repeat('x', 3000), NULL),
            (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)""",
    )
    assert texts(load(mysql.url(), table="odd*"), "Odd_one_5") == {
        'a "b" {c}': ("VARCHAR", 'x,"y"\r\n😀', "", None),
        "exact": ("DECIMAL(38,9)", "12345678901234567890.123456789", None, None),
        "id": ("UBIGINT", "18446744073709551615", "1", None),
        "at": ("TIMESTAMP", "2024-04-01 01:30:00", None, None),
        "naive": ("TIMESTAMP", "2024-01-02 03:04:05.678", None, None),
        "day": ("DATE", "2024-02-01", None, None),
        "doc": ("VARCHAR", '{"a": [1, null]}', None, None),
        "flag": ("BIGINT", "1", "0", None),
        "raw": ("VARCHAR", "00ff", "(3000 bytes)", None),
        "span": ("VARCHAR", "25:00:00", None, None),
    }


def test_a_question_is_answered_with_keys_and_comments_and_the_password_goes_nowhere(
    server, tmp_path, copies
):
    own_launcher = """
rows = []
for n in range(3):
    status = open(f"/proc/{rows[-1][0] if rows else 'self'}/status").read()
    parent = status.split("PPid:")[1].split()[0]
    rows.append((parent, open(f"/proc/{parent}/cmdline").read()[-700:]))
print(rows[-1][1])"""
    with ScriptedModel([code(own_launcher), TOTAL]) as model:
        flags = ["--data", server.url(), "--table", "ord*", "--table", "Customers", "--base-url", model.url]
        done = cli(tmp_path, "Total?", *flags, "--verbose")
    assert done.returncode == 0 and "30.30" in done.stdout and "Copying orders" in done.stderr
    assert "--table" in model.last_turn(), "the code should have read the launcher's command line"
    for fact in ("Paid orders", "Net of tax", "primary key", "refers to"):
        assert fact in model.prompt(0)
    stored = [path.read_text(errors="replace") for path in tmp_path.rglob("*") if path.is_file()]
    assert not any("s3cr" in text for text in (done.stdout, done.stderr, model.prompt(), *stored))
    assert not list(copies.iterdir())


def test_an_answer_is_reused_and_confirmed_until_the_table_changes(postgresql, tmp_path):
    postgresql.run("CREATE SCHEMA live; CREATE TABLE live.orders AS SELECT 1.5 AS amount")
    total = TOTAL.replace("orders", "live_orders")
    with ScriptedModel([total] * 2) as model:
        source = {"data": postgresql.url(), "table": "live.*", "backend": "process", "out": tmp_path}
        first = launcher.ask("Total?", base_url=model.url, **source)
        assert launcher.ask("Total?", base_url=model.url, **source).reused
        postgresql.run("INSERT INTO live.orders VALUES (1)")
        assert launcher.ask("Total?", base_url=model.url, **source).findings == ["It is 2.50."]
    assert launcher.replay(first.run_dir, **source).replay == "recomputed"
    with pytest.raises(launcher.UsageError, match="--data"):
        launcher.replay(first.run_dir, backend="process", out=tmp_path)
    with pytest.raises(launcher.UsageError, match="--data"):
        launcher.Sandbox(resume=first.run_dir, backend="process", out=tmp_path)


def test_every_table_is_seen_as_it_was_at_one_moment(server, load):
    server.run(*(f"CREATE TABLE moment_{n} AS SELECT 1 AS n" for n in (1, 2)))

    def write_meanwhile(event):
        if event.text == "Copying moment_2":
            server.run("INSERT INTO moment_1 VALUES (2)", "INSERT INTO moment_2 VALUES (2)")

    catalog = load(server.url(), write_meanwhile, table="moment_?")
    assert [table.rows for table in catalog.profile.tables] == [1, 1]
    assert len(server.run("SELECT * FROM moment_2")) == 2


def test_a_view_cannot_write_and_its_error_leaves_no_partial_table(postgresql, load):
    postgresql.run(
        "CREATE SCHEMA bad; CREATE SEQUENCE bad.counter; GRANT ALL ON bad.counter TO ann",
        "CREATE VIEW bad.writes AS SELECT nextval('bad.counter')",
        "CREATE VIEW bad.late AS SELECT 1 / (5000 - n) AS n FROM generate_series(1, 5000) n",
    )
    for name, reason in (("writes", "read-only transaction"), ("late", "division by zero")):
        with pytest.raises(launcher.UsageError, match=reason):
            load(postgresql.url(), table=name)


def test_by_default_partitions_count_once_and_what_may_not_be_read_is_named(postgresql, load):
    postgresql.run(
        f"CREATE USER bob PASSWORD '{PASSWORD}'",
        "CREATE TABLE sales (year int, secret text) PARTITION BY LIST (year)",
        "CREATE TABLE sales_24 PARTITION OF sales FOR VALUES IN (2024); INSERT INTO sales VALUES (2024, 'x')",
        "GRANT SELECT (year) ON sales, sales_24 TO bob",
    )
    [sales] = load(postgresql.url(user="bob")).profile.tables
    assert (sales.name, sales.rows, [column.name for column in sales.columns]) == ("sales", 1, ["year"])
    assert "sales.secret" in sales.caveats[0].text and "bulk.many" in sales.caveats[0].text
    assert load(postgresql.url(user="bob"), table="sales_24").profile.tables[0].name == "sales_24"
    with pytest.raises(launcher.UsageError, match="may not read customers"):
        load(postgresql.url(user="bob"), table=["sales", "customers"])


def test_the_password_may_come_from_the_drivers_variable_or_file(server, load, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setenv("PGPASSWORD" if server.system == "postgresql" else "MYSQL_PWD", PASSWORD)
        assert load(server.url(""), table="orders").profile.tables
    table(tmp_path, ".pgpass", f"*:*:*:ann:{PASSWORD}\n").chmod(0o600)
    table(tmp_path, ".my.cnf", f'!includedir /none\n[client]\npassword = "{PASSWORD}"\n')
    assert load(server.url(""), table="orders").profile.tables


def test_a_wrong_password_or_table_is_a_clear_error(server, load):
    with pytest.raises(launcher.UsageError, match=r"authentication failed|Access denied") as raised:
        load(server.url("wr0ng"))
    assert "wr0ng" not in str(raised.value) and f"127.0.0.1:{server.port}/shop" in str(raised.value)
    with pytest.raises(launcher.UsageError, match=r"--table 'order' matches no table.*orders"):
        load(server.url(), table=["customers", "order"])


@contextmanager
def cut_after(size, port):
    """A relay to the server that hangs up once it has passed on `size` bytes."""

    def relay(source, target, left):
        with suppress(OSError):
            while left > 0 and (data := source.recv(65536)):
                target.sendall(data)
                left -= len(data)
            target.shutdown(socket.SHUT_RDWR)

    def serve():
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", port)) as server:
            threading.Thread(target=relay, args=(client, server, 1 << 30), daemon=True).start()
            relay(server, client, size)
            with suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_dropped_connection_gives_no_answer_and_leaves_no_copy(server, tmp_path, copies):
    with cut_after(2 << 20, server.port) as port, pytest.raises(launcher.UnavailableError, match="was lost"):
        ask(tmp_path, [TOTAL], data=server.url(port=port), table="many")
    assert not list(copies.iterdir()) and not (tmp_path / "outputs").exists()


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_too_much_is_refused_before_the_copy_or_for_a_view_during_it(server, load):
    analyse = "ANALYZE large" if server.system == "postgresql" else "ANALYZE TABLE large"
    many = "bulk.many" if server.system == "postgresql" else "many"
    server.run(f"CREATE TABLE large AS SELECT * FROM {many} LIMIT 12000", analyse)
    for name, started in (("large", []), ("many", [f"Copying {many}"])):
        events = []
        with pytest.raises(launcher.UsageError, match=r"limit of 1 MB.*--table.*--max-copy"):
            load(server.url(), events.append, table=name, max_copy=1)
        assert [event.text for event in events][:1] == started


def test_a_batch_copies_once_and_its_lines_choose_no_server(postgresql, tmp_path):
    table(tmp_path, "q.jsonl", '{"question": "One?"}\n{"question": "Two?"}\n')
    with ScriptedModel([TOTAL] * 2) as model:
        done = cli(
            tmp_path,
            "batch",
            "q.jsonl",
            "--data",
            postgresql.url(),
            "--table=orders",
            "--base-url",
            model.url,
        )
        assert done.returncode == 0 and done.stderr.count("Copying orders") == 1
        table(tmp_path, "q.jsonl", json.dumps({"question": "One?", "data": postgresql.url()}))
        done = cli(tmp_path, "batch", "q.jsonl", "--base-url", model.url)
    assert done.returncode == 2 and "files only" in done.stderr and "s3cr" not in done.stderr


def test_policy_shows_the_connection_and_a_denial_of_its_host_holds(postgresql, tmp_path, load):
    shown = cli(tmp_path, "policy", "--data", postgresql.url()).stdout
    assert f"allow  --data {postgresql.url('')} (database)" in shown and "s3cr" not in shown
    denial = (
        '\n  - {name: no-db, hosts: [127.0.0.1], methods: [GET], paths: ["/**"], decision: deny, reason: x}\n'
    )
    rules = table(tmp_path, "rules.yaml", (ROOT / "network-allowlist.yaml").read_text() + denial)
    with pytest.raises(launcher.UsageError, match="no-db"):
        load(postgresql.url(), policy=rules, table="orders")


@pytest.mark.parametrize(
    "words",
    [
        ["Total?", "URL"],
        ["URL"],
        ["replay", "URL"],
        ["--docs", "URL", "Total?"],
        ["--data", "mssql://ann:s3cret@127.0.0.1/shop", "Total?"],
    ],
)
def test_an_address_in_the_wrong_place_is_refused_without_its_password(words, tmp_path):
    url = f"postgresql://ann:{ENCODED}@127.0.0.1/shop"
    done = cli(tmp_path, *(url if word == "URL" else word for word in words))
    assert done.returncode == 2 and "s3cr" not in done.stderr + done.stdout


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("@:/?#&=[]%1a ", max_size=6), st.text("@:/?#&=[]%1a ", max_size=6), st.booleans())
def test_no_password_is_shown_whether_or_not_it_was_encoded(before, after, in_query):
    def url(password):
        return (
            f"postgresql://db/shop?password={password}" if in_query else f"postgresql://u:{password}@db/shop"
        )

    password = f"{before}ZZ{after}"
    assert Database.parse(url(quote(password, safe=""))).password == password
    try:
        shown = f"{(database := Database.parse(url(password)))} {database!r}"
    except launcher.UsageError as error:
        shown = str(error)
    assert "zz" not in shown.lower()
