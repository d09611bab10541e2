"""Real PostgreSQL and MariaDB servers on loopback, each with a database `shop` and a user `ann`."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import psycopg
import pymysql
import pytest

PASSWORD = "s3cr/t@ Ünï#côde"
ENCODED = quote(PASSWORD, safe="")


@dataclass
class Server:
    system: str
    port: int
    connect: object
    """Gives a new connection to `shop`, as its administrator."""

    def url(self, password=ENCODED, port=None, user="ann"):
        return f"{self.system}://{user}{password and ':'}{password}@127.0.0.1:{port or self.port}/shop"

    def run(self, *statements):
        with closing(self.connect()) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else None


def program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    if not (path := shutil.which(name, path=os.pathsep.join(folders))):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            f"{name} is missing: run tests/set-up"
        )
    return path


@contextmanager
def _serving(prepare, serve, connect):
    """Neither server runs as root. `prepare` and `serve` take the folder and the port, and give a command."""
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="quill-db-") as folder:
        if user:
            shutil.chown(folder, "nobody")
        quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **user}
        subprocess.run(prepare(folder), check=True, **quiet)
        with subprocess.Popen(serve(folder, port), **quiet) as process:
            try:
                while not _accepts(lambda: connect(folder, port)):
                    assert process.poll() is None, "the server did not start"
                    time.sleep(0.05)
                yield folder, port
            finally:
                process.terminate()


def _accepts(connect):
    try:
        connect().close()
    except (psycopg.Error, pymysql.Error):
        return False
    return True


@contextmanager
def postgresql():
    def prepare(folder):
        access = ["--auth-local=trust", "--auth-host=scram-sha-256", "--username=admin"]
        return [program("initdb"), "--no-sync", "--no-locale", "--encoding=UTF8", *access, f"{folder}/data"]

    def serve(folder, port):
        settings = ["--TimeZone=Asia/Tokyo", "--DateStyle=German", "--fsync=off"]
        return [program("postgres"), f"-D{folder}/data", f"-k{folder}", "-h127.0.0.1", f"-p{port}", *settings]

    def connect(folder, port, name="postgres"):
        return psycopg.connect(host=folder, port=port, user="admin", dbname=name, autocommit=True)

    with _serving(prepare, serve, connect) as (folder, port):
        Server("postgresql", port, lambda: connect(folder, port)).run(
            "CREATE DATABASE shop", f"CREATE USER ann PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data"
        )
        yield Server("postgresql", port, lambda: connect(folder, port, "shop"))


@contextmanager
def mysql():
    """MariaDB, or the MySQL server that TEST_MYSQLD names."""
    mysqld = os.environ.get("TEST_MYSQLD")

    def prepare(folder):
        if mysqld:
            return [mysqld, "--no-defaults", "--initialize-insecure", f"--datadir={folder}/data"]
        access = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"]
        return [program("mariadb-install-db"), "--no-defaults", f"--datadir={folder}/data", *access, *small]

    def serve(folder, port):
        places = [f"--datadir={folder}/data", f"--socket={folder}/socket", "--bind-address=127.0.0.1"]
        settings = [f"--port={port}", "--default-time-zone=+09:00", "--loose-mysqlx=0", *small]
        return [mysqld or program("mariadbd"), "--no-defaults", *places, *settings]

    def connect(folder, port, name=None):
        return pymysql.connect(unix_socket=f"{folder}/socket", user="root", database=name, autocommit=True)

    small = ["--loose-innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
    with _serving(prepare, serve, connect) as (folder, port):
        Server("mysql", port, lambda: connect(folder, port)).run(
            "CREATE DATABASE shop CHARACTER SET utf8mb4",
            f"CREATE USER ann IDENTIFIED BY '{PASSWORD}'",
            "GRANT SELECT ON shop.* TO ann",
        )
        yield Server("mysql", port, lambda: connect(folder, port, "shop"))
